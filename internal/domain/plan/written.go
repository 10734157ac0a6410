package plan

import (
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/domain/brief"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Written returns the parts of the brief that a later task may keep, each with the section that it was written for.
func (s *State) Written() (parts []*forayv1.WrittenPart) {
	for _, t := range slices.Concat(s.reports, s.sections) {
		if part := t.output.GetWritten(); part.GetBasis() != 0 {
			parts = append(parts, &forayv1.WrittenPart{Section: t.spec.Section, Written: part})
		}
	}
	return parts
}

// earlierPart returns what was last written in a task's place, by this run or the one that it is compared with.
func (s *State) earlierPart(t *task) *forayv1.WrittenBrief {
	plan := t.spec.Section
	for _, part := range slices.Concat(s.formerBrief, s.created.Written) {
		then := part.Section
		sameName := then.GetHeading() == plan.GetHeading() && then.GetRival() == plan.GetRival()
		if sameName && then.GetOpening() == plan.GetOpening() && (then == nil) == (plan == nil) {
			return part.Written
		}
	}
	return nil
}

// describeBrief sets a run's brief and takeaways from the tasks that wrote them, and needs its findings.
func (s *State) describeBrief(run *forayv1.Run) {
	cells := map[string]cellKey{}
	for _, f := range run.Findings {
		cells[f.Id] = keyOf(f.Subject, f.Aspect)
	}
	whole := &forayv1.WrittenBrief{}
	outdated := 0
	for _, t := range slices.Concat(s.reports, s.sections) {
		if t.status != done {
			continue
		}
		for _, takeaway := range t.output.GetTakeaways() { // of a v0.1.0 worker
			if s.stands(t, takeaway.Findings, cells) {
				run.Takeaways = append(run.Takeaways, takeaway)
			}
		}
		part := t.output.GetWritten()
		if t.outlines() {
			whole.Title = part.GetTitle()
		}
		whole.OpenQuestions = append(whole.OpenQuestions, part.GetOpenQuestions()...)
		whole.Dropped = append(whole.Dropped, part.GetDropped()...)
		for _, section := range part.GetSections() {
			kept := s.standing(t, section, cells)
			outdated += len(section.Sentences) - len(kept.Sentences)
			if len(kept.Sentences) > 0 || len(section.Sentences) == 0 && section.Rival != "" {
				whole.Sections = append(whole.Sections, kept)
			}
		}
	}
	if len(whole.Sections)+len(whole.Dropped) > 0 {
		run.Brief = whole
		run.Takeaways = brief.Takeaways(whole)
	}
	if outdated > 0 {
		const format = "Sentences left out of the brief, because a finding behind them was pinned or unpinned since: %d."
		run.Notices = append(run.Notices, fmt.Sprintf(format, outdated))
	}
}

// standing returns a copy of a section without the sentences that a pin has outdated.
func (s *State) standing(t *task, section *forayv1.BriefSection, cells map[string]cellKey) *forayv1.BriefSection {
	// A count or a rank also speaks of the subjects that had no value.
	recounted := func(c *forayv1.Citation) bool {
		d := brief.DerivedOf(section, c)
		pinned := func(name string) bool { return s.repinned[keyOf(name, d.Aspect)] > t.began }
		return slices.ContainsFunc(d.GetUnknown(), pinned)
	}
	kept := proto.CloneOf(section)
	kept.Sentences = nil
	for i, sentence := range section.Sentences {
		if s.stands(t, brief.FindingIDs(section, sentence), cells) && !slices.ContainsFunc(sentence.Citations, recounted) {
			kept.Sentences = append(kept.Sentences, sentence)
		} else {
			kept.Thinned = append(kept.Thinned, sentence.Paragraph)
			kept.LostFirst = kept.LostFirst || i == 0
		}
	}
	return kept
}

// stands reports whether there are findings with the given ids, all of which are as they were when a task began.
func (s *State) stands(t *task, ids []string, cells map[string]cellKey) bool {
	outdated := func(id string) bool {
		key, known := cells[id]
		return !known || s.repinned[key] > t.began
	}
	return len(ids) > 0 && !slices.ContainsFunc(ids, outdated)
}
