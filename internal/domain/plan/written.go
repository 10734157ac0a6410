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

// writing is the tasks of one brief, and the findings that they cite by id.
type writing struct {
	tasks    []*task
	findings []*forayv1.Finding
}

// setBriefAside keeps the brief of a run that is reopened, in case it ends again without writing another.
func (s *State) setBriefAside() {
	w := &writing{findings: s.findings(true)}
	for _, t := range slices.Concat(s.reports, s.sections) {
		w.tasks = append(w.tasks, &task{spec: t.spec, role: t.role, status: t.status, output: t.output, began: t.began})
	}
	run := &forayv1.Run{Findings: w.findings}
	s.describeWriting(run, w.tasks, nil)
	if len(run.Takeaways) > 0 {
		s.lastBrief = w
	}
}

// describeBrief sets a run's brief and takeaways from the tasks that wrote them, and needs its findings.
func (s *State) describeBrief(run *forayv1.Run) {
	tasks := slices.Concat(s.reports, s.sections)
	outdated := s.describeWriting(run, tasks, nil)
	if s.lastBrief != nil && s.over() && len(run.Takeaways) == 0 {
		s.describeLastBrief(run)
	}
	if outdated > 0 {
		const format = "Sentences left out of the brief, because a finding behind them was pinned or unpinned since: %d."
		run.Notices = append(run.Notices, fmt.Sprintf(format, outdated))
	}
}

// describeLastBrief gives a run that wrote no new brief what still holds of its last.
func (s *State) describeLastBrief(run *forayv1.Run) {
	now := byCell(run.Findings)
	changed := map[cellKey]bool{}
	for key, then := range byCell(s.lastBrief.findings) {
		if !slices.EqualFunc(then, now[key], saysTheSame) {
			changed[key] = true
		}
	}
	last := &forayv1.Run{Findings: s.lastBrief.findings}
	outdated := s.describeWriting(last, s.lastBrief.tasks, changed)
	if len(last.Takeaways) == 0 {
		return
	}
	run.Brief = last.Brief
	run.Takeaways = last.Takeaways
	if run.Brief != nil && len(changed) > 0 {
		run.Brief.OpenQuestions = nil // some may have their answers now
	}
	notice := "No new brief was written after the run was resumed, so this is the one from before."
	if outdated > 0 {
		notice += fmt.Sprintf(" Sentences left out, because a finding behind them has changed since: %d.", outdated)
	}
	run.Notices = append(run.Notices, notice)
}

// saysTheSame reports whether what was written of one finding, and cites its id, holds of another.
func saysTheSame(a, b *forayv1.Finding) bool {
	if !brief.IsAnswer(a) && !brief.IsAnswer(b) && a.Status != notFound && b.Status != notFound {
		return a.Id == b.Id && a.Value == b.Value
	}
	return a.Id == b.Id && a.Status == b.Status && a.Value == b.Value && a.Stale == b.Stale
}

// describeWriting sets a run's brief and takeaways from some tasks, without the sentences that rest on
// a cell that has changed or been pinned since. It returns how many those are.
func (s *State) describeWriting(run *forayv1.Run, tasks []*task, changed map[cellKey]bool) (outdated int) {
	cells := map[string]cellKey{}
	for _, f := range run.Findings {
		cells[f.Id] = keyOf(f.Subject, f.Aspect)
	}
	whole := &forayv1.WrittenBrief{}
	for _, t := range tasks {
		if t.status != done {
			continue
		}
		since := revisions{cells, func(key cellKey) bool { return changed[key] || s.repinned[key] > t.began }}
		for _, takeaway := range t.output.GetTakeaways() { // of a v0.1.0 worker
			if since.unrevised(takeaway.Findings) {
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
			kept := since.standing(section)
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
	return outdated
}

// revisions says which cells are no longer as they were when a part of the brief was begun.
type revisions struct {
	// cells is by the ids of their findings.
	cells   map[string]cellKey
	revised func(cellKey) bool
}

// standing returns a copy of a section without the sentences that are outdated.
func (r revisions) standing(section *forayv1.BriefSection) *forayv1.BriefSection {
	// A count or a rank also speaks of the subjects that had no value.
	recounted := func(c *forayv1.Citation) bool {
		d := brief.DerivedOf(section, c)
		revised := func(name string) bool { return r.revised(keyOf(name, d.Aspect)) }
		return slices.ContainsFunc(d.GetUnknown(), revised)
	}
	kept := proto.CloneOf(section)
	kept.Sentences = nil
	for i, sentence := range section.Sentences {
		if r.unrevised(brief.FindingIDs(section, sentence)) && !slices.ContainsFunc(sentence.Citations, recounted) {
			kept.Sentences = append(kept.Sentences, sentence)
		} else {
			kept.Thinned = append(kept.Thinned, sentence.Paragraph)
			kept.LostFirst = kept.LostFirst || i == 0
		}
	}
	return kept
}

// unrevised reports whether there are findings with the given ids, none of which is revised.
func (r revisions) unrevised(ids []string) bool {
	outdated := func(id string) bool {
		key, known := r.cells[id]
		return !known || r.revised(key)
	}
	return len(ids) > 0 && !slices.ContainsFunc(ids, outdated)
}
