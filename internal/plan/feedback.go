package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/foray/foray/internal/budget"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const (
	maxAttempts = 3
	maxReplans  = 3
	maxLeads    = 2
)

// Report settles the attempt that a result answers, checks the result against
// what counts as done, and adjusts the plan. It returns false, having done
// nothing, for a result that answers no running attempt.
func (b *Batch) Report(r *forayv1.Result) bool {
	s := b.s
	t := s.active[r.Address.GetTaskId()]
	if t == nil || !proto.Equal(r.Address, s.address(t)) {
		return false
	}
	e := &forayv1.Event_Settled{Result: r, Status: done}
	r.Output = cmp.Or(r.Output, &forayv1.Output{})
	s.confine(t, r.Output)
	if r.Failure == nil {
		r.Failure = s.shortfall(t, r)
	}
	if r.Failure != nil {
		r.Output = &forayv1.Output{Notices: r.Output.Notices}
	}
	switch {
	case r.Failure == nil:
	case s.stopping != nil || r.Capped:
		e.Status = skipped
	case r.Failure.Code == forayv1.CodeRevoked:
		e.Status, e.RetryAt = pending, timestamppb.New(b.env.Now)
	case r.Failure.Permanent || t.failures+1 >= maxAttempts:
		e.Status = failed
	default:
		e.Status, e.RetryAt = pending, timestamppb.New(b.env.Now.Add(b.env.RetryDelay<<(2*t.failures)))
	}
	b.emit(&forayv1.Event{Event: &forayv1.Event_Settled_{Settled: e}})
	b.alert()
	if r.Failure.GetHaltsRun() {
		b.stop(runFailed, r.Failure.Message, "")
	}
	if s.stopping == nil && t.ended() {
		b.review(t)
	}
	return true
}

// confine keeps an output to the cells of its own task, so that nothing read
// for one subject can touch another.
func (s *State) confine(t *task, out *forayv1.Output) {
	asked := map[string]bool{}
	for _, aspect := range s.aspectsOf(t) {
		asked[aspect.Question] = true
	}
	out.Findings = slices.DeleteFunc(out.Findings, func(f *forayv1.Finding) bool {
		f.Subject = t.spec.Subject
		return !asked[f.Aspect]
	})
	for _, h := range out.Hints {
		h.Subject = t.spec.Subject
	}
}

// shortfall says how a result without an error falls short of what counts as done.
func (s *State) shortfall(t *task, r *forayv1.Result) *forayv1.Failure {
	missing := ""
	if t.spec.DoneWhen == forayv1.DoneWhen_DONE_WHEN_ARTIFACT && r.Output.Artifact == "" {
		missing = "the task returned nothing for the tasks after it"
	}
	for _, aspect := range s.aspectsOf(t) {
		if t.finds() && !slices.ContainsFunc(r.Output.Findings, func(f *forayv1.Finding) bool { return f.Aspect == aspect.Question }) {
			missing = fmt.Sprintf("the task returned no finding for %q", aspect.Question)
		}
	}
	switch {
	case missing == "":
		return nil
	case r.StopReason != "": // the same brake would stop another attempt
		return &forayv1.Failure{Code: "incomplete", Permanent: true, Message: fmt.Sprintf("%s (stopped on %s)", missing, r.StopReason)}
	}
	return &forayv1.Failure{Code: "incomplete", Message: missing}
}

// alert warns once for each threshold of the money cap that spend has passed.
func (b *Batch) alert() {
	limit := b.s.cap()[budget.Cost]
	for _, percent := range b.s.created.Alerts {
		if spent := b.s.spent[budget.Cost]; spent > 0 && spent*100 >= limit*int64(percent) {
			b.Notice(fmt.Sprintf("Cost alert: the run has spent %d%% of its cap of $%g.", percent, float64(limit)/1e6))
		}
	}
}

// review decides what an ended task means for the plan: go on, or adjust.
func (b *Batch) review(t *task) {
	switch {
	case t.plans():
		b.adopt(t)
	case t.spec.Final || t.spec.Optional && t.status != done:
	case t.status == failed:
		b.concern(fmt.Sprintf("Task %s failed for good.", t.spec.Id))
	case t.status == done:
		for _, lead := range t.output.Leads[:min(len(t.output.Leads), maxLeads)] {
			b.concern(fmt.Sprintf("Task %s suggests that the goal also needs: %s", t.spec.Id, shorten(lead, 300)))
		}
		if brake := b.s.brakedShort(t); brake != "" && b.s.replannable() {
			b.concern(fmt.Sprintf("Task %s has no answer, and the work for it was stopped by the brake on %s.", t.spec.Id, brake))
		} else {
			b.followUp(t)
		}
	}
}

// brakedShort names the brake that stopped a task, or its inputs, short of an answer.
func (s *State) brakedShort(t *task) string {
	if !t.finds() || slices.ContainsFunc(t.output.Findings, isAnswer) {
		return ""
	}
	for _, id := range append([]string{t.spec.Id}, t.spec.DependsOn...) {
		if other := s.tasks[id]; other.stopReason != "" && other.cap == "" && !other.outOfQuota() {
			return other.stopReason
		}
	}
	return ""
}

// replannable reports whether a model made the plan. A matrix is planned by
// code, and nothing that a page says can change it.
func (s *State) replannable() bool { return s.plans > 0 && s.model != "" && !s.matrix() }

func (b *Batch) concern(reason string) {
	if !b.s.replannable() || b.s.outOfReplans {
		return
	}
	exhausted := b.s.plans > maxReplans
	b.emit(&forayv1.Event{Event: &forayv1.Event_Concerned_{Concerned: &forayv1.Event_Concerned{Reason: reason, Exhausted: exhausted}}})
	if exhausted {
		b.Notice(fmt.Sprintf("The plan was made again %d times, which is the limit; the report has what was found by then.", maxReplans))
	}
}

func (b *Batch) addPlanner() {
	spec := &forayv1.TaskSpec{Id: "plan", Kind: KindPlan, Brief: "Plan the research.", DoneWhen: forayv1.DoneWhen_DONE_WHEN_PROPOSAL}
	if b.s.plans > 0 {
		spec.Id, spec.Brief, spec.Optional = fmt.Sprint("plan-", b.s.plans+1), "Plan what remains.", true
	}
	b.plan(&forayv1.Event_Planned{Tasks: []*forayv1.TaskSpec{spec}})
}

// adopt turns a planner's proposal into tasks. Without a valid one, rules make
// the first plan, and a later one stays as it is.
func (b *Batch) adopt(t *task) {
	first := len(b.s.order) == 1
	p, err := Expand(t.output.GetProposal(), b.s.study.Goal, b.planning(t))
	switch {
	case err == nil:
		if !first { // ids of a later plan cannot collide with those of an earlier one
			rename(p, fmt.Sprintf("p%d_", b.s.plans))
		}
		b.plan(p)
	case first:
		b.Notice(fmt.Sprintf("The model gave no usable plan, so rules made one (%s).", cmp.Or(t.output.GetText(), t.err, err.Error())))
		b.plan(byRules(b.s.study))
	default:
		b.Notice("The model gave no usable new plan, so the run went on with the one it had.")
	}
}

// followUp gives the cells that a model did not find one more search.
func (b *Batch) followUp(t *task) {
	s := b.s
	if s.model == "" || !t.finds() || t.spec.FollowUp || len(t.spec.DependsOn) == 0 {
		return
	}
	source := s.tasks[t.spec.DependsOn[0]]
	var aspects []string
	for _, f := range t.output.Findings {
		if f.Status == notFound && !f.Reused && !slices.Contains(aspects, f.Aspect) {
			aspects = append(aspects, f.Aspect)
		}
	}
	id := "again-" + t.spec.Id
	if len(aspects) == 0 || source.spec.Kind != KindSearch || s.tasks[id] != nil {
		return
	}
	search, summarize := proto.CloneOf(source.spec), proto.CloneOf(t.spec)
	search.Id, search.DependsOn = id+"-search", []string{source.spec.Id}
	summarize.Id, summarize.DependsOn = id, []string{search.Id}
	for _, spec := range []*forayv1.TaskSpec{search, summarize} {
		spec.Brief, spec.Aspects, spec.Optional, spec.FollowUp = t.spec.Brief, aspects, true, true
	}
	b.plan(&forayv1.Event_Planned{Tasks: []*forayv1.TaskSpec{search, summarize}})
}

// shorten returns text as one line of at most n characters.
func shorten(text string, n int) string {
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > n {
		runes = append(runes[:n-1], '…')
	}
	return string(runes)
}
