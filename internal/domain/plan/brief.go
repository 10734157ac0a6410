package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/foray/foray/internal/domain/studyfield"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Running returns the attempts that were dispatched before a time and are not
// settled, in the order of their ids.
func (s *State) Running(before time.Time) (attempts []*forayv1.Address) {
	for _, id := range slices.Sorted(maps.Keys(s.active)) {
		if t := s.active[id]; t.latest().dispatchedAt.Before(before) {
			attempts = append(attempts, s.address(t))
		}
	}
	return attempts
}

func (s *State) address(t *task) *forayv1.Address {
	return &forayv1.Address{
		RunId: s.created.Id, RunKey: s.created.Key, Pool: s.created.Pool,
		Kind: t.spec.Kind, TaskId: t.spec.Id, Attempt: int32(len(t.attempts)),
	}
}

// Task builds the message for a running task: its brief, its grant and its
// declared inputs, and nothing else of the run. It is the same each time it is
// built for one attempt, but for a deadline that a pause has moved.
func (b *Batch) Task(id string) *forayv1.Task {
	s := b.s
	t := s.tasks[id]
	msg := &forayv1.Task{
		Format:       forayv1.Format,
		Address:      s.address(t),
		Brief:        s.brief(t),
		Inputs:       s.inputs(t),
		Grant:        t.grant.Proto(),
		Share:        t.share.Proto(),
		Brakes:       s.study.Workers[t.spec.Kind],
		Traceparent:  s.created.Traceparent,
		Answered:     t.answers(),
		NoQuestions:  s.study.Review.GetNoQuestions(),
		Model:        s.study.Model,
		ModelChoices: s.choices,
		NeedsPrice:   s.study.Limits != nil && s.study.Limits.CostMicros != nil,
		WillRetry:    t.failures+1 < maxAttempts,
	}
	if t.paid {
		msg.Deadline = timestamppb.New(s.deadlineOf(t, b.env.Now))
	}
	if t.outage != nil {
		msg.Probe = t.outage.latest
	}
	if t.reviewable {
		msg.ReviewTools = s.study.Review.GetTools()
	}
	if t.role == Finding {
		s.findBrief(msg, t)
	}
	if t.role == Planning {
		msg.Brief.Planning = b.planning(t)
	}
	if t.role == Reporting {
		msg.Brief.Writing = b.writing(t)
	}
	return msg
}

// inputs returns the outputs of a task's dependencies. The outline and the opening have the merged
// findings in their briefs, and get here whatever else the research had to say.
func (s *State) inputs(t *task) (inputs []*forayv1.Input) {
	for _, id := range t.spec.DependsOn {
		inputs = append(inputs, s.tasks[id].asInput())
	}
	if t.outlines() || t.spec.Section.GetOpening() {
		for _, other := range s.order {
			if other.role == Research && other.output.GetText() != "" {
				inputs = append(inputs, other.asInput())
			}
		}
	}
	return inputs
}

func (t *task) asInput() *forayv1.Input {
	input := &forayv1.Input{TaskId: t.spec.Id, Kind: t.spec.Kind}
	if t.status == done {
		input.Output = t.output
	} else {
		input.Error = cmp.Or(t.err, "not done")
	}
	return input
}

func (s *State) brief(t *task) *forayv1.Brief {
	b := &forayv1.Brief{Goal: t.goal, Text: t.spec.Brief, Language: s.study.Language}
	if t.stage == StageDelivery {
		b.Outgoing = s.outgoing(t)
		return b
	}
	if t.role == Wording {
		b.Aspects = s.aspectsOf(t)
		b.Planning = &forayv1.Planning{WordsOnly: true}
		return b
	}
	b.Subject = s.subjects[t.spec.Subject]
	studyfield.FillBrief(b, s.study)
	b.FollowUp = t.spec.FollowUp
	b.FoundSite = s.foundSites[t.spec.Subject]
	if t.seesFindings {
		b.Aspects = s.study.Aspects
		b.Findings = s.findings(t.stage == StageReport)
		b.Changes = s.changes()
		s.narrowToSection(b, t.spec.Section)
		return b
	}
	b.Aspects = s.aspectsOf(t)
	b.ComparedWith = s.comparedWith(t)
	for _, aspect := range b.Aspects {
		key := keyOf(t.spec.Subject, aspect.Question)
		earlier := s.recalled.earlier[key]
		if c := s.cells[key]; t.owesFindings() && len(c.findings) > 0 && rank(c.findings[0]) >= rankNotFound {
			earlier = c.findings
		}
		if t.spec.Redo {
			earlier = unjudged(earlier)
		}
		b.Earlier = append(b.Earlier, earlier...)
	}
	if t.spec.Kind == KindSearch {
		b.Baseline = s.recalled.baselines[rowKey(t.spec.Subject)]
	}
	if !t.owesFindings() {
		b.Hints = s.recalled.hints[rowKey(t.spec.Subject)]
	}
	return b
}

// aspectsOf returns what a task is to answer. For a plain goal that is its brief.
func (s *State) aspectsOf(t *task) []*forayv1.Aspect { return aspectsAmong(s.study.Aspects, t.spec) }

func aspectsAmong(study []*forayv1.Aspect, spec *forayv1.TaskSpec) []*forayv1.Aspect {
	switch {
	case len(spec.Aspects) > 0:
		aspects := make([]*forayv1.Aspect, len(spec.Aspects))
		for i, question := range spec.Aspects {
			aspects[i] = &forayv1.Aspect{Question: question, Words: spec.Words}
			if at := slices.IndexFunc(study, func(a *forayv1.Aspect) bool { return a.Question == question }); at >= 0 {
				aspects[i] = study[at]
			}
		}
		return aspects
	case spec.Subject != "":
		return study
	}
	return []*forayv1.Aspect{{Question: spec.Brief, Words: spec.Words}}
}

// planning is what a planning task is told, and what its proposal is checked against.
func (b *Batch) planning(planner *task) *forayv1.Planning {
	s := b.s
	p := &forayv1.Planning{Reasons: planner.reasons}
	if s.rejected != nil {
		p.Rejected = asProposal(s.rejected)
		p.Feedback = s.feedback
	} else if len(p.Reasons) == 0 {
		p.Precedents = s.created.Precedents
	}
	for _, kind := range slices.Sorted(maps.Keys(b.env.Kinds)) {
		if !addedByCode(kind) {
			p.Kinds = append(p.Kinds, &forayv1.Announcement{Kind: kind, Description: b.env.Kinds[kind].Description})
		}
	}
	for _, t := range s.order {
		switch {
		case t.role != Research:
		case t.ready() && s.lacksInputs(t) && t.owesFindings():
			// A summary whose search failed is not the planner's to replace: it names the gap.
		case s.survivesReplan(t):
			p.Kept = append(p.Kept, t.spec)
		case t.status == pending:
			p.Replaced = append(p.Replaced, t.spec)
		}
	}
	return p
}

// asProposal returns a plan without the tasks that code added to it.
func asProposal(p *forayv1.Event_Planned) *forayv1.Proposal {
	proposal := &forayv1.Proposal{Subjects: p.Subjects, Aspects: p.Aspects}
	if len(p.Subjects) > 0 {
		return proposal
	}
	for _, spec := range p.Tasks {
		if RoleOf(spec) != Reporting && !strings.HasSuffix(spec.Id, summarySuffix) {
			proposal.Tasks = append(proposal.Tasks, spec)
		}
	}
	return proposal
}

// survivesReplan reports whether to drop a task would waste something: its
// output, its inputs, or what a person was asked about it or its one input.
func (s *State) survivesReplan(t *task) bool {
	deps := t.spec.DependsOn
	hasInputs := t.ready() && len(deps) > 0 && !s.lacksInputs(t)
	readsParked := t.status == pending && len(deps) == 1 && s.tasks[deps[0]].parked()
	return t.status == done || hasInputs || t.parked() || readsParked
}

// Address returns that of a task's latest attempt, or nil if there is no such task.
func (s *State) Address(id string) *forayv1.Address {
	if t := s.tasks[id]; t != nil {
		return s.address(t)
	}
	return nil
}
