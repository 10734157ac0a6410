package plan

import (
	"errors"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/domain/brief"
	"github.com/foray/foray/internal/domain/changes"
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
			if t := s.tasks[id]; covers(t.spec, s.study.Aspects, f) {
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
		b.addTasks(s.researchAfresh(f)...)
	}
	return nil
}

// Redoable returns what research found for a cell, or why Redo would refuse it.
func (s *State) Redoable(name, question string) (*forayv1.Finding, error) {
	run := s.Summary()
	s.describeTasks(run)
	for _, f := range s.Researched() {
		if keyOf(f.Subject, f.Aspect) == keyOf(name, question) {
			return f, CheckRedo(run, f)
		}
	}
	return nil, fmt.Errorf("the run has no cell for subject %q and aspect %q", name, question)
}

// CheckRedo returns why a finding's cell cannot be researched again, or nil. The run may be a View, or a Part
// with the finding's subject.
func CheckRedo(run *forayv1.Run, f *forayv1.Finding) error {
	coveredBy := map[string]bool{}
	for _, t := range run.Tasks {
		if covers(t.Spec, run.Study.Aspects, f) {
			coveredBy[t.Spec.Kind] = true
		}
	}
	unfinished := f.Stale || f.Status == blocked || f.Status == notDone || f.Status == outOfBudget
	switch {
	case run.FinishedAt == nil:
		return errors.New("a cell can be researched again only once the run has ended")
	case run.Status == runCancelled: // it would end as if the rest had been tried, and send that
		return errors.New("the run was cancelled: resume it before you have one cell researched again")
	case len(coveredBy) == 0:
		return errors.New("the run ended before it had a plan: resume it")
	case coveredBy[KindCheck] && !coveredBy[KindSummarize] && !unfinished:
		return errors.New("a specialist of your own answered this cell, and only a new run asks it again")
	}
	return nil
}

// covers reports whether a task of a study with the given aspects researches a finding's cell.
func covers(spec *forayv1.TaskSpec, aspects []*forayv1.Aspect, f *forayv1.Finding) bool {
	asks := func(a *forayv1.Aspect) bool { return a.Question == f.Aspect }
	return StageOf(spec) == StageResearch && spec.Subject == f.Subject &&
		slices.ContainsFunc(aspectsAmong(aspects, spec), asks)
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
			if t.spec.Kind == spec.Kind && covers(t.spec, s.study.Aspects, f) {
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
	if len(before) == 0 || !brief.IsAnswer(before[0]) || brief.IsAnswer(now) || now.Status == notFound {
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
