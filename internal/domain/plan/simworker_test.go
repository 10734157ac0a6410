package plan

import (
	"fmt"
	"slices"

	"github.com/foray/foray/internal/domain/budget"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// The simulation's workers keep the kit's protocol, and are otherwise as greedy
// and unreliable as a seed makes them.

type simJournal struct {
	owner *simWorker
	// claimed and revoked are the latest attempts that were.
	claimed, revoked int32
	// charged holds each attempt's outcomes, and its open intents in full.
	charged map[int32]budget.Amount
	// open counts each attempt's intents that have no outcome.
	open    map[int32]int64
	results map[int32]*forayv1.Result
}

type simWorker struct {
	task    *forayv1.Task
	journal *simJournal
	// refund is what the call in flight reserved and was not billed.
	refund *budget.Amount
}

func (w *world) journal(a *forayv1.Address) *simJournal {
	name := a.Kind + "." + a.TaskId
	if w.journals[name] == nil {
		w.journals[name] = &simJournal{
			charged: map[int32]budget.Amount{}, open: map[int32]int64{}, results: map[int32]*forayv1.Result{},
		}
	}
	return w.journals[name]
}

func (j *simJournal) settlement(a *forayv1.Address) *forayv1.Result {
	if r := j.results[a.Attempt]; r != nil {
		return r
	}
	c := j.charged[a.Attempt]
	return &forayv1.Result{
		Address: a, Failure: &forayv1.Failure{Code: forayv1.CodeRevoked},
		Usage: map[string]*forayv1.Usage{"m": {
			CostMicros: c[budget.Cost], InputTokens: c[budget.Tokens], ToolCalls: c[budget.ToolCalls],
			UnconfirmedCalls: j.open[a.Attempt],
		}},
	}
}

func (w *world) deliver(task *forayv1.Task) {
	a := task.Address
	j := w.journal(a)
	if j.revoked >= a.Attempt || j.claimed > a.Attempt || j.results[a.Attempt] != nil {
		w.results = append(w.results, j.settlement(a))
		return
	}
	j.owner, j.claimed = &simWorker{task: task, journal: j}, a.Attempt
	w.workers = append(w.workers, j.owner)
}

// work moves one worker on by one journal entry.
func (w *world) work() {
	if len(w.workers) == 0 {
		return
	}
	i := w.rng.IntN(len(w.workers))
	k := w.workers[i]
	j, a := k.journal, k.task.Address
	need := budget.Amount{w.rng.Int64N(6000), w.rng.Int64N(6000), 0}
	if a.Kind == KindSearch && w.rng.IntN(4) > 0 {
		need = budget.Amount{w.rng.Int64N(2) * 500, 0, 1}
	}
	part, lacks := budget.Of(k.task.Grant).Minus(j.charged[a.Attempt]).Lacks(need)
	switch {
	case j.owner != k: // fenced
	case w.chance(4):
		w.met["worker crash"]++
	case k.refund != nil:
		j.charged[a.Attempt] = j.charged[a.Attempt].Minus(*k.refund)
		j.open[a.Attempt]--
		k.refund = nil
		return
	case j.revoked >= a.Attempt:
		w.results = append(w.results, j.settlement(a))
	case k.task.Probe != nil || w.away() && k.task.Deadline != nil:
		r := outageResult(!w.away())
		r.Address, r.Usage = a, j.settlement(a).Usage
		j.results[a.Attempt] = r
		w.results = append(w.results, r)
	case !lacks && w.rng.IntN(3) > 0:
		billed := need.Over(1 + w.rng.Int64N(3)).Max(budget.Amount{0, 0, need[budget.ToolCalls]})
		j.charged[a.Attempt] = j.charged[a.Attempt].Plus(need)
		j.open[a.Attempt]++
		k.refund = new(need.Minus(billed))
		w.bill = w.bill.Plus(billed)
		return
	default:
		r := j.settlement(a)
		w.conclude(k.task, r)
		if lacks {
			r.StopReason, r.Capped = budget.Name(part), true
			w.met["capped"]++
		}
		j.results[a.Attempt], w.results = r, append(w.results, r)
	}
	w.workers = slices.Delete(w.workers, i, i+1)
}

func (w *world) conclude(task *forayv1.Task, r *forayv1.Result) {
	r.Failure = nil
	r.Output = answers(task, []forayv1.FindingStatus{supported, supported, notFound, excerpt, blocked}[w.rng.IntN(5)])
	if task.Address.Kind == KindSearch && w.chance(30) {
		r.Output.Unread = []*forayv1.Unread{{Url: "u", Transient: true}}
	}
	if w.finds {
		w.propose(task, r.Output)
	}
	switch {
	case w.chance(20):
		r.Failure = &forayv1.Failure{Message: "boom", Permanent: w.chance(20), HaltsRun: w.chance(3)}
	case len(task.Inputs) > 0 && w.chance(5):
		r.Failure = &forayv1.Failure{Message: "gone", Code: forayv1.CodeInputLost, Permanent: true}
	case w.chance(15):
		for i := range 1 + w.rng.IntN(2) {
			r.Waits = append(r.Waits, &forayv1.Wait{
				Kind: waitCall + forayv1.WaitKind(w.rng.IntN(2)), ActionId: fmt.Sprint(task.Address.Attempt, i), Text: "?",
			})
		}
	case w.chance(5):
		r.Output = nil
	case w.chance(20):
		r.Output.Leads = []string{"more"}
	case task.Address.Kind == KindReport:
		// Sections propose an outline too, and every outline asks for research, though neither may.
		r.Output.Written = &forayv1.WrittenBrief{Basis: uint64(w.rng.IntN(3))}
		for i := range w.rng.IntN(6) {
			plan := &forayv1.SectionPlan{Heading: fmt.Sprint("h", i), Question: fmt.Sprint("q", w.rng.IntN(20))}
			if w.rng.IntN(4) == 0 {
				plan = &forayv1.SectionPlan{Rival: "S2"}
			}
			r.Output.Written.Outline = append(r.Output.Written.Outline, plan)
		}
	case task.Address.Kind == KindPlan && w.rng.IntN(4) == 0:
		matrix := matrixStudy(2, "a")
		r.Output.Proposal = &forayv1.Proposal{Subjects: matrix.Subjects, Aspects: matrix.Aspects}
	case task.Address.Kind == KindPlan:
		r.Output.Proposal = &forayv1.Proposal{}
		for i := range w.rng.IntN(4) {
			spec := &forayv1.TaskSpec{
				Id: fmt.Sprint("t", i), Kind: KindSearch, Brief: fmt.Sprint("q", w.rng.IntN(9)), Optional: w.chance(30),
			}
			if kept := task.Brief.Planning.Kept; w.chance(30) && len(kept) > 0 {
				spec.DependsOn = []string{kept[w.rng.IntN(len(kept))].Id}
			} else if w.chance(30) {
				spec.DependsOn = []string{fmt.Sprint("t", w.rng.IntN(4))}
			}
			r.Output.Proposal.Tasks = append(r.Output.Proposal.Tasks, spec)
		}
	}
}
