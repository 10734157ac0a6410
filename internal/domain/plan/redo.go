package plan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/foray/foray/internal/domain/coverage"
	forayv1 "github.com/foray/foray/proto/foray/v1"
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
			t := s.tasks[id]
			covers := func(a *forayv1.Aspect) bool { return a.Question == f.Aspect }
			if t.stage == StageResearch && t.spec.Subject == f.Subject && slices.ContainsFunc(s.aspectsOf(t), covers) {
				again.add(t)
			}
		}
	}
	afresh := len(again) == 0
	for _, t := range s.reports {
		again[t] = true
	}
	b.resume(r, again.ids(s))
	if afresh {
		about := &forayv1.TaskSpec{Subject: f.Subject, Brief: f.Aspect, Aspects: []string{f.Aspect}}
		if f.Subject != "" {
			about.Brief = researchBrief(f.Subject)
		}
		b.addTasks(research(fmt.Sprint("_redo_", s.epoch), about)...)
	}
	return nil
}

// Redoable returns what research found for a cell, or why Redo would refuse it.
func (s *State) Redoable(name, question string) (*forayv1.Finding, error) {
	if s.finished == nil {
		return nil, errors.New("a cell can be researched again only once the run has ended")
	}
	for _, f := range s.Researched() {
		if keyOf(f.Subject, f.Aspect) == keyOf(name, question) && len(s.reports) > 0 {
			return f, nil
		}
	}
	return nil, fmt.Errorf("the run has no cell for subject %q and aspect %q", name, question)
}
