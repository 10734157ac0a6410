package plan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/foray/foray/internal/domain/changes"
	"github.com/foray/foray/internal/domain/coverage"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"google.golang.org/protobuf/proto"
)

// Redo reopens a run that has ended, to research one cell again and then write the brief again. If the cell's
// work was left unfinished, that work goes on, with the other cells that it covers. Otherwise new tasks do it,
// since the journals of the old ones would only replay the same pages, or the reply that left an excerpt.
func (b *Batch) Redo(r Resumption, name, question string) error {
	s := b.s
	f, err := s.Redoable(name, question)
	if err != nil {
		return err
	}
	again := redo{}
	if coverage.Open(f, r.Model) && f.Status != excerpt {
		for _, id := range s.unfinished(Resumption{Model: r.Model, Retry: true}) {
			if t := s.tasks[id]; s.covers(t, f) {
				again.add(t)
			}
		}
	}
	afresh := len(again) == 0
	if by := s.cells[keyOf(f.Subject, f.Aspect)].by; afresh && by != nil && by.spec.Kind != KindSummarize {
		return errors.New("a specialist of your own answered this cell, and only a new run asks it again")
	}
	for _, t := range s.reports {
		again[t] = true
	}
	b.resume(r, again.ids(s))
	if afresh {
		b.addTasks(s.researchAfresh(f)...)
	}
	return nil
}

// covers reports whether a task researches a finding's cell.
func (s *State) covers(t *task, f *forayv1.Finding) bool {
	asks := func(a *forayv1.Aspect) bool { return a.Question == f.Aspect }
	return t.stage == StageResearch && t.spec.Subject == f.Subject && slices.ContainsFunc(s.aspectsOf(t), asks)
}

// researchAfresh returns new tasks for a cell, with the words and the review that its earlier ones had.
func (s *State) researchAfresh(f *forayv1.Finding) []*forayv1.TaskSpec {
	about := &forayv1.TaskSpec{Subject: f.Subject, Brief: f.Aspect, Aspects: []string{f.Aspect}}
	if f.Subject != "" {
		about.Brief = researchBrief(f.Subject)
	}
	specs := research(fmt.Sprint("_redo_", s.epoch), about)
	for _, spec := range specs {
		spec.Redo = true
		for _, t := range s.order {
			if t.spec.Kind == spec.Kind && s.covers(t, f) {
				spec.Words = t.spec.Words
				spec.Review = spec.Review || t.spec.Review
			}
		}
	}
	return specs
}

// redone returns what a cell holds after a redo. That the pages no longer say it replaces
// an answer. If they could not be read or judged, the answer stays, as stale.
func redone(before, found []*forayv1.Finding) []*forayv1.Finding {
	now := found[0]
	if len(before) == 0 || !isAnswer(before[0]) || isAnswer(now) || now.Status == notFound {
		return found
	}
	if now.Status == excerpt {
		now = &forayv1.Finding{Subject: now.Subject, Aspect: now.Aspect, Status: notDone, Reason: now.Reason}
	}
	var stale []*forayv1.Finding
	for _, f := range before {
		stale = append(stale, changes.Carry(f, now))
	}
	return stale
}

// unjudged returns copies of findings that a worker can compare with, but not keep without asking a model.
func unjudged(findings []*forayv1.Finding) (copies []*forayv1.Finding) {
	for _, f := range findings {
		f = proto.CloneOf(f)
		f.Judged = nil
		copies = append(copies, f)
	}
	return copies
}

// Redoable returns what research found for a cell, or why Redo would refuse it.
func (s *State) Redoable(name, question string) (*forayv1.Finding, error) {
	if s.finished == nil {
		return nil, errors.New("a cell can be researched again only once the run has ended")
	}
	if s.status == runCancelled { // it would end as if the rest had been tried, and send that
		return nil, errors.New("the run was cancelled: resume it before you have one cell researched again")
	}
	for _, f := range s.Researched() {
		if keyOf(f.Subject, f.Aspect) == keyOf(name, question) && len(s.reports) > 0 {
			return f, nil
		}
	}
	return nil, fmt.Errorf("the run has no cell for subject %q and aspect %q", name, question)
}
