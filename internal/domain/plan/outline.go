package plan

import (
	"fmt"
	"slices"

	"github.com/foray/foray/internal/domain/brief"
	"github.com/foray/foray/internal/domain/budget"
	"github.com/foray/foray/internal/domain/studyfield"
	"github.com/foray/foray/internal/domain/subject"
	"github.com/foray/foray/internal/text/cut"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// usualSections is how many sections a brief is expected to have before its outline is made, the opening included.
const usualSections = 4

// outlines reports whether a task makes the brief's outline. The others of its role each write a section.
func (t *task) outlines() bool { return t.role == Reporting && t.spec.Section == nil }

// followOutline plans a task for each section of an outline, and research for the questions that it asks.
func (b *Batch) followOutline(t *task) {
	s := b.s
	if !t.outlines() || t.status != done {
		return
	}
	plans := t.output.GetWritten().GetOutline()
	plans = plans[:min(len(plans), 1+brief.MaxSections+brief.MaxRivalPages)]
	p := s.outlineResearch(plans)
	for i, plan := range plans {
		about := fmt.Sprintf("Write the section %q.", cut.Line(plan.Heading, 200))
		if plan.Opening {
			about = "Write the answer."
		} else if plan.Rival != "" {
			about = "Write the page on " + cut.Line(plan.Rival, 200) + "."
		}
		// An id is never used again, since its journal belongs to the section that had it.
		p.Tasks = append(p.Tasks, &forayv1.TaskSpec{
			Id: fmt.Sprint(KindReport, "_", s.sectionsPlanned+i+1), Kind: KindReport, Brief: about,
			Final: true, Section: plan, Optional: plan.Rival != "",
		})
	}
	if p.Tasks != nil {
		b.plan(p)
	}
}

// mayResearch reports whether an outline may still ask for research. It may once, and never adds to questions that
// the user chose.
func (s *State) mayResearch() bool {
	if s.researchedForOutline || s.study.Find != nil || len(s.created.Study.Aspects)+len(s.study.Tasks) > 0 {
		return false
	}
	return len(s.study.Aspects) == 0 || s.matrix() && len(s.proposal.GetAspects()) > 0
}

// outlineResearch plans the research for an outline's new questions. In a matrix, each is asked of every subject.
func (s *State) outlineResearch(plans []*forayv1.SectionPlan) *forayv1.Event_Planned {
	p := &forayv1.Event_Planned{}
	aspects := s.newQuestions(plans)
	if !s.mayResearch() || aspects == nil {
		return p
	}
	if s.matrix() {
		p.Subjects = s.study.Subjects
		p.Aspects = slices.Concat(s.study.Aspects, aspects)
		for i, row := range p.Subjects {
			about := &forayv1.TaskSpec{Subject: row.Name, Brief: researchBrief(row.Name), Aspects: questions(aspects)}
			p.Tasks = append(p.Tasks, research(fmt.Sprint("_outline_", i+1), about)...)
		}
	} else {
		for i, aspect := range aspects {
			pair := research(fmt.Sprint("_outline_", i+1), &forayv1.TaskSpec{Brief: aspect.Question})
			pair[0].Words = aspect.Words
			p.Tasks = append(p.Tasks, pair...)
		}
	}
	for _, spec := range p.Tasks {
		spec.Optional = true
		spec.ForOutline = true
	}
	return p
}

// newQuestions returns the first few of an outline's questions that the run has not asked.
func (s *State) newQuestions(plans []*forayv1.SectionPlan) (aspects []*forayv1.Aspect) {
	asked := map[string]bool{"": true}
	for _, aspect := range s.study.Aspects {
		asked[subject.Fold(aspect.Question)] = true
	}
	for _, t := range s.order {
		if t.role == Research && !t.replaced {
			asked[subject.Fold(t.spec.Brief)] = true
		}
	}
	for _, plan := range plans {
		question := cut.Line(plan.Question, maxBriefChars)
		if !asked[subject.Fold(question)] && len(aspects) < brief.MaxQuestions {
			asked[subject.Fold(question)] = true
			aspects = append(aspects, &forayv1.Aspect{Question: question, Words: studyfield.UsableWords(plan.Words)})
		}
	}
	return aspects
}

// dropSections takes the sections out of the plan when their outline is to be made again. None of them is running.
func (s *State) dropSections() {
	s.formerBrief = slices.Concat(s.Written(), s.formerBrief)
	s.withdraw(s.last, func(w *wait) bool { return w.task != nil && w.task.spec.Section != nil })
	for _, t := range s.sections {
		s.forgetNotices(t)
		t.replaced = true
		if !t.ended() {
			t.err = "replaced by a new outline"
			s.move(t, skipped)
		}
	}
	s.sections = nil
	s.dropForgottenNotices()
}

// dispatchWriting offers the outline, or else its sections in order, so that the opening is paid for first.
func (b *Batch) dispatchWriting() {
	s := b.s
	for _, t := range slices.Concat(s.reports, s.sections) {
		if !s.reportDue() || s.busy[KindReport] >= b.window(KindReport) {
			return
		}
		decided := b.offer(t)
		if !decided {
			return
		}
	}
}

// writingDemand is what the sections that are still to start typically spend. A required one leaves room for the
// optional ones only if there is plenty.
func (b *Batch) writingDemand(t *task, left budget.Amount) budget.Amount {
	all, required := 0, 0
	for _, other := range b.s.sections {
		if other.status == pending {
			all++
		}
		if other.status == pending && !other.spec.Optional {
			required++
		}
	}
	demand := b.claim(KindReport, all, 0).Typical
	if _, scarce := left.Lacks(demand.Times(3)); scarce && !t.spec.Optional {
		return b.claim(KindReport, required, 0).Typical
	}
	return demand
}

// sectionsToCome is how many tasks an outline that has not been made is likely to add.
func (s *State) sectionsToCome() int {
	if s.us() == "" {
		return usualSections
	}
	return usualSections + min(len(s.study.Subjects)-1, brief.MaxRivalPages)
}

// us returns the name of the subject that is the user's own product, or "".
func (s *State) us() string { return s.Subject(s.study.Us).GetName() }

// noticeUs tells of an own product that planning did not make a subject.
func (b *Batch) noticeUs() {
	if s := b.s; s.study.Us != "" && s.us() == "" {
		b.Notice(fmt.Sprintf("The report has no pages on rivals, because %q (us) is not one of its subjects.", s.study.Us))
	}
}

// writing is what a task of the brief is told besides its findings.
func (b *Batch) writing(t *task) *forayv1.Writing {
	s := b.s
	w := &forayv1.Writing{
		Section: t.spec.Section, Us: s.us(), Earlier: s.earlierPart(t),
		SharedSources: len(s.study.Sources) > 0 && !slices.ContainsFunc(s.study.Subjects, subject.IsPlaced),
	}
	for _, row := range s.study.Subjects {
		w.Subjects = append(w.Subjects, row.Name)
	}
	if t.spec.Section.GetRival() == "" {
		w.MatrixSuffices = brief.MatrixSuffices(len(s.study.Subjects), s.findings(true))
	}
	if t.outlines() {
		c := b.claim(KindReport, 1+usualSections, 0)
		_, w.LowBudget = t.grant.Lacks(c.Floor.Plus(c.Typical))
		w.MayResearch = s.mayResearch() && !w.LowBudget
	}
	for _, other := range s.sections {
		if heading := other.spec.Section.Heading; other != t && heading != "" {
			w.Headings = append(w.Headings, heading)
		}
	}
	return w
}

// narrowToSection leaves a section's brief only the findings and changes that the section is about.
func (s *State) narrowToSection(b *forayv1.Brief, plan *forayv1.SectionPlan) {
	if plan == nil || plan.Opening {
		return
	}
	question := subject.Fold(cut.Line(plan.Question, maxBriefChars))
	us := s.us()
	kept := map[cellKey]bool{}
	b.Findings = slices.DeleteFunc(b.Findings, func(f *forayv1.Finding) bool {
		keep := slices.Contains(plan.Aspects, f.Aspect) || slices.Contains(plan.Findings, f.Id) ||
			question != "" && subject.Fold(f.Aspect) == question
		if plan.Rival != "" {
			keep = f.Subject == plan.Rival || f.Subject == us
		}
		if keep {
			kept[keyOf(f.Subject, f.Aspect)] = true
		}
		return !keep
	})
	b.Changes = slices.DeleteFunc(b.Changes, func(c *forayv1.Change) bool {
		return !kept[keyOf(c.GetAfter().GetSubject(), c.GetAfter().GetAspect())]
	})
}
