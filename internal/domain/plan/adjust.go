package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/domain/brief"
	"github.com/foray/foray/internal/text/cut"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const (
	maxReplans = 3
	// maxSuggestions is how many of a task's suggestions for further research reach the planner.
	maxSuggestions = 2
)

// adjustPlan decides what an ended task means for the plan.
func (b *Batch) adjustPlan(t *task) {
	switch t.stage {
	case StagePlan:
		if t.role == Wording {
			b.noticeWordless(t)
		} else {
			b.adopt(t)
		}
	case StageResearch:
		if t.role != Finding {
			b.adjustToResearch(t)
		}
	case StageReport:
		b.followOutline(t)
	case StageDelivery:
		if t.status != done {
			b.Notice(sendNotice(t))
		}
	}
}

func (b *Batch) adjustToResearch(t *task) {
	if t.spec.ForOutline { // there is one round of it
		return
	}
	if t.status == failed && !t.spec.Optional {
		b.requestReplan(fmt.Sprintf("Task %s failed for good.", t.spec.Id))
	}
	if t.status != done {
		return
	}
	suggestions := t.output.Leads[:min(len(t.output.Leads), maxSuggestions)]
	for _, text := range suggestions {
		b.requestReplan(fmt.Sprintf("Task %s suggests that the goal also needs: %s", t.spec.Id, cut.Line(text, 300)))
	}
	if brake := b.s.brakeBeforeAnswer(t); brake != "" && b.s.replannable() {
		const format = "Task %s has no answer, and the work for it was stopped by the brake on %s."
		b.requestReplan(fmt.Sprintf(format, t.spec.Id, brake))
		return
	}
	b.followUp(t)
}

// addCheck has the findings of a kind that is not built in held to their evidence.
func (b *Batch) addCheck(t *task) {
	id := t.spec.Id + "__check"
	if t.status != done || !t.needsCheck() || b.s.tasks[id] != nil {
		return
	}
	b.addTasks(&forayv1.TaskSpec{
		Id: id, Kind: KindCheck, Brief: t.spec.Brief, Subject: t.spec.Subject, Aspects: t.spec.Aspects,
		Optional: t.spec.Optional, DependsOn: []string{t.spec.Id},
	})
}

// brakeBeforeAnswer names the brake that stopped a task, or its inputs, short of an answer.
func (s *State) brakeBeforeAnswer(t *task) string {
	if !t.owesFindings() || slices.ContainsFunc(t.output.Findings, brief.IsAnswer) {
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
func (s *State) replannable() bool {
	return s.plans > 0 && s.model != "" && !s.matrix() && len(s.study.Tasks) == 0
}

// requestReplan has the plan made again for a reason, once the running tasks have ended.
func (b *Batch) requestReplan(reason string) {
	if !b.s.replannable() || b.s.outOfReplans {
		return
	}
	// Plans made for a person's feedback do not count against the limit.
	e := &forayv1.Event_Concerned{Reason: reason, Exhausted: b.s.plans-len(b.s.feedback) > maxReplans}
	b.emit(&forayv1.Event{Event: &forayv1.Event_Concerned_{Concerned: e}})
	if e.Exhausted {
		const format = "The plan was made again %d times, which is the limit; the report has what was found by then."
		b.Notice(fmt.Sprintf(format, maxReplans))
	}
}

func (b *Batch) addPlanner() { b.addTasks(b.s.plannerSpec(b.s.plans == 0)) }

// plannerSpec returns the task that makes a whole plan, or what remains of one.
func (s *State) plannerSpec(whole bool) *forayv1.TaskSpec {
	spec := &forayv1.TaskSpec{
		Id: "plan", Kind: KindPlan, Brief: "Plan the research.", DoneWhen: forayv1.DoneWhen_DONE_WHEN_PROPOSAL,
	}
	if s.plans > 0 {
		spec.Id = fmt.Sprint("plan-", s.plans+1)
	}
	if !whole {
		spec.Brief = "Plan what remains."
		spec.Optional = true
	}
	return spec
}

// currentPlan returns the plan as it stands, in the form that would restore it.
func (s *State) currentPlan() *forayv1.Event_Planned {
	p := &forayv1.Event_Planned{Anew: true, Subjects: s.study.Subjects, Aspects: s.study.Aspects}
	for _, t := range s.order {
		if t.planned && !t.replaced {
			p.Tasks = append(p.Tasks, t.spec)
		}
	}
	return p
}

// adopt turns a planner's proposal into tasks. Without a valid one, rules make
// the first plan, and a later one stays as it is.
func (b *Batch) adopt(planner *task) {
	s := b.s
	b.addAnswersToGoal(planner)
	first := len(planner.reasons) == 0
	p, err := Expand(planner.output.GetProposal(), s.study.Goal, b.planning(planner))
	if err == nil {
		p.Anew = s.rejected != nil
		if !first {
			// So that the ids of a later plan cannot collide with those of an earlier one.
			rename(p, fmt.Sprintf("p%d_", s.plans))
		}
		b.plan(p)
		return
	}
	why := cmp.Or(planner.output.GetText(), planner.err, err.Error())
	switch {
	case s.rejected != nil:
		b.Notice(fmt.Sprintf("The model could not use the feedback, so the plan is unchanged (%s).", why))
		b.plan(s.rejected)
	case first:
		b.Notice(fmt.Sprintf("The model gave no usable plan, so rules made one (%s).", why))
		b.plan(byRules(s.study))
	default:
		b.Notice("The model gave no usable new plan, so the run went on with the one it had.")
	}
}

// addAnswersToGoal adds what a person told the planner, since every task must
// know which reading of the goal is meant.
func (b *Batch) addAnswersToGoal(planner *task) {
	for _, w := range planner.asked {
		if w.Answer.GetVerdict() == answered && !strings.Contains(b.s.study.Goal, w.Text) {
			b.addToGoal(w.Text+" "+w.Answer.Text, w.Answer.User)
		}
	}
}

// followUp gives the cells that a model did not find one more search, unless the first left nothing to find.
func (b *Batch) followUp(t *task) {
	s := b.s
	if s.model == "" || !t.owesFindings() || t.spec.FollowUp || len(t.spec.DependsOn) == 0 {
		return
	}
	var aspects []string
	for _, f := range t.output.Findings {
		if rank(f) == rankNotFound && !f.Reused && !slices.Contains(aspects, f.Aspect) {
			aspects = append(aspects, f.Aspect)
		}
	}
	source := s.tasks[t.spec.DependsOn[0]]
	id := "again-" + t.spec.Id
	if len(aspects) == 0 || source.spec.Kind != KindSearch || s.tasks[id] != nil || source.output.GetExhausted() {
		return
	}
	again := func(like *task, id, after string) *forayv1.TaskSpec {
		spec := proto.CloneOf(like.spec)
		spec.Id = id
		spec.DependsOn = []string{after}
		spec.Brief = t.spec.Brief
		spec.Aspects = aspects
		spec.Optional = true
		spec.FollowUp = true
		return spec
	}
	search := again(source, id+"-search", source.spec.Id)
	b.addTasks(search, again(t, id, search.Id))
}
