package plan

import (
	"github.com/foray/foray/internal/domain/budget"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// answer plays a person, who takes up one open wait.
func (w *world) answer(b *Batch) {
	if len(b.s.unanswered) == 0 {
		return
	}
	open := b.s.unanswered[w.rng.IntN(len(b.s.unanswered))]
	req := &forayv1.AnswerWaitRequest{WaitId: open.Id, Verdict: approved, Text: "because"}
	switch {
	case open.Kind == waitQuestion:
		req.Verdict = answered
	case w.chance(30):
		req.Verdict = rejected
		req.EndRun = open.Kind == waitPlan && w.chance(25)
		if req.EndRun {
			w.met["rejection that ends"]++
		} else if open.Kind == waitPlan {
			w.met["feedback"]++
		}
	case open.Kind == waitPlan && w.finds:
		if w.rng.IntN(2) == 0 {
			req.Edit = w.editList(b.s)
		}
	case open.Kind == waitPlan && w.chance(30):
		req.Edit = matrixStudy(1+w.rng.IntN(3), "c")
		w.met["edit"]++
	}
	if _, err := b.Answer("u", req); err != nil {
		w.fail("%v", err)
	}
	if req.EndRun && b.s.stopping == nil && !b.s.Finished() {
		w.fail("the run goes on after a rejection that was to end it")
	}
	w.met["answer"]++
}

func (w *world) resume(b *Batch) {
	old := b.s.cap()
	r := Resumption{Model: "m", Retry: w.chance(30)}
	cost := old[budget.Cost]/2 + w.rng.Int64N(old[budget.Cost]+20_000)
	r.Limits = limits(cost, old[budget.Tokens], old[budget.ToolCalls]+w.rng.Int64N(20))
	if !b.s.Resumable(r) {
		return
	}
	if b.s.Finished() {
		w.met["reopened"]++
	}
	b.Resume(r)
	w.resumed = true
	w.limit = w.limit.Max(budget.Cap(r.Limits))
	if _, lacks := budget.Cap(r.Limits).Lacks(b.s.Committed()); lacks {
		w.revoke(b)
	}
}

// anyCell returns one of the run's findings, or nil.
func (w *world) anyCell(s *State) *forayv1.Finding {
	findings := s.Researched()
	if len(findings) == 0 {
		return nil
	}
	return findings[w.rng.IntN(len(findings))]
}

// redo has one cell of a run that has ended researched again, with or without more money.
func (w *world) redo(b *Batch) {
	f := w.anyCell(b.s)
	if f == nil {
		return
	}
	old := b.s.cap()
	cost := old[budget.Cost] + w.rng.Int64N(2)*50_000
	r := Resumption{Model: "m", Limits: limits(cost, old[budget.Tokens], old[budget.ToolCalls])}
	tasks := len(b.s.order)
	if b.Redo(r, f.Subject, f.Aspect) != nil {
		return
	}
	w.met["redo"]++
	if len(b.s.order) > tasks {
		w.met["redo afresh"]++
	}
	w.resumed = true
	w.limit = w.limit.Max(budget.Cap(r.Limits))
}

func (w *world) pin(b *Batch) {
	f := w.anyCell(b.s)
	if f != nil && b.Pin(&forayv1.Pin{Subject: f.Subject, Aspect: f.Aspect, Value: "v"}) == nil {
		w.met["pin"]++
	}
}
