package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/foray/foray/internal/domain/budget"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const noticeSkipped = "The budget is low: optional tasks were skipped."

// unannounced stands in for the announcement of a kind that has made none.
var unannounced = &forayv1.Announcement{
	Typical: &forayv1.Amount{CostMicros: 30_000, Tokens: 10_000, ToolCalls: 20},
	Floor:   &forayv1.Amount{CostMicros: 100_000, Tokens: 26_000, ToolCalls: 1},
}

// grant dispatches a task with a part of the budget, or skips an optional one
// for which there is none. It returns false if the task must wait for refunds.
func (b *Batch) grant(t *task, probe bool) bool {
	answer := b.decide(t)
	switch {
	case answer.Refused != "":
		b.skip(t, answer.Refused, fmt.Sprintf("optional, and the run's cap on %s was too low", answer.Refused))
		b.Notice(noticeSkipped)
	case answer.Wait:
		return false
	default:
		e := &forayv1.Event_Dispatched{
			TaskId: t.spec.Id, Grant: answer.Grant.Proto(), Share: answer.Share.Proto(), Probe: probe,
		}
		b.emit(&forayv1.Event{Event: &forayv1.Event_Dispatched_{Dispatched: e}})
	}
	return true
}

// decide answers a task's claim on the budget.
func (b *Batch) decide(t *task) budget.Answer {
	if !t.paid {
		return budget.Answer{}
	}
	if t.spec.Optional && b.late(t) {
		return budget.Answer{Refused: "time"}
	}
	claim := b.claim(t.spec.Kind, 1, t.aspects)
	claim.Optional = t.spec.Optional
	claim.All = b.s.extraPasses == maxExtraPasses && !t.spec.Optional && t.stage != StageReport
	return b.escrow(t).Decide(claim)
}

// claim is what so many tasks of a kind ask for, covering so many aspects in all.
func (b *Batch) claim(kind string, tasks, aspects int) budget.Claim {
	a := cmp.Or(b.env.Kinds[kind], unannounced)
	// A kind whose usual calls are free may still meet a fallback that is not.
	least := budget.Amount{budget.Cost: int64(tasks)}
	return budget.Claim{
		Typical:     typical(a, tasks, aspects).Max(least),
		Floor:       budget.Of(a.Floor),
		Reservation: budget.Of(a.Reservation),
	}
}

// typical is what so many tasks of an announced kind usually spend.
func typical(a *forayv1.Announcement, tasks, aspects int) budget.Amount {
	forTasks := budget.Of(a.GetTypical()).Times(int64(tasks))
	return forTasks.Plus(budget.Of(a.GetTypicalPerAspect()).Times(int64(aspects)))
}

// escrow returns the budget as t sees it, with the tasks that t must leave room for.
func (b *Batch) escrow(t *task) budget.Escrow {
	s := b.s
	e := budget.Escrow{Cap: s.cap(), Spent: s.spent, Granted: s.granted, Promised: s.promised}
	switch t.stage {
	case StageReport:
		e.Demand = b.writingDemand(t, e.Left())
		return e
	case StagePlan:
		// A planner gets a quarter, since the plan that it makes needs the rest.
		e.Demand = b.claim(t.spec.Kind, 4, 4).Typical
	}
	e.SetAside = budget.ForReport(e.Cap, b.claim(KindReport, 1, 0))
	if t.role == Finding {
		e.SetAside = e.Cap.Minus(s.findCap())
	}
	for _, l := range s.lanes {
		if !l.paid || l.optional && !t.spec.Optional {
			continue
		}
		toCome := b.claim(l.kind, l.unstarted, l.aspects)
		started := b.claim(l.kind, l.planned-l.unstarted, l.plannedAspects-l.aspects)
		e.Demand = e.Demand.Plus(toCome.Typical)
		e.Floor = e.Floor.Max(toCome.Floor)
		e.Started = e.Started.Plus(started.Typical)
	}
	return e
}

// Estimate returns what the rest of the plan typically spends, with all tokens
// counted as input. Until a model has made its plan, that is taken to be of three questions.
func (b *Batch) Estimate() *forayv1.Usage {
	total := b.estimateFinding()
	unpriced := false
	lacksPrice := func(m *forayv1.Announcement_Model) bool { return m.InputPrice == nil }
	add := func(kind string, tasks, aspects int) {
		a := b.env.Kinds[kind]
		total = total.Plus(typical(a, tasks, aspects))
		unpriced = unpriced || slices.ContainsFunc(a.GetModels(), lacksPrice)
	}
	for _, t := range b.s.order {
		if t.paid && !t.ended() {
			add(t.spec.Kind, 1, t.aspects)
		}
		if t.outlines() && !t.ended() {
			add(KindReport, b.s.sectionsToCome(), 0)
		}
	}
	if spec := b.wordsSpec(); spec != nil {
		add(spec.Kind, 1, len(spec.Aspects))
	}
	if p := b.s.planner; p != nil && p.role == Planning {
		add(KindSearch, 3, 3)
		add(KindSummarize, 3, 3)
		add(KindReport, 1+usualSections, 1)
	}
	return &forayv1.Usage{
		CostMicros: total[budget.Cost], InputTokens: total[budget.Tokens], ToolCalls: total[budget.ToolCalls],
		CostUnknown: unpriced && b.s.study.Model != forayv1.NoModel,
	}
}

// alertOnSpend warns once for each threshold of the money cap that spend has passed.
func (b *Batch) alertOnSpend() {
	limit := b.s.cap()[budget.Cost]
	spent := b.s.spent[budget.Cost]
	for _, percent := range b.s.created.Alerts {
		if spent > 0 && spent*100 >= limit*int64(percent) {
			b.Alert(fmt.Sprintf("the run has spent %d%% of its cap of %s.", percent, budget.Dollars(limit)))
		}
	}
}
