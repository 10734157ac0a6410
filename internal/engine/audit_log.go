package engine

import (
	"cmp"

	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/domain/budget"
	"github.com/foray/foray/internal/domain/enum"
	"github.com/foray/foray/internal/domain/plan"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// trail is what a run's log gives to its audit.
type trail struct {
	created *forayv1.Event_Created
	records []*forayv1.AuditRecord
	// dispatched holds the tasks that may have a journal.
	dispatched []*auditedTask

	tasks map[string]*auditedTask
	waits map[string]*forayv1.Wait
	// limits are those in force, and askedCost the money cap before the day's budget lowered it.
	limits    *forayv1.Limits
	askedCost int64
}

type auditedTask struct {
	address *forayv1.Address
	// charges has a record for each settled attempt, with all that it was charged.
	charges []*forayv1.AuditRecord
}

func newTrail() *trail {
	return &trail{tasks: map[string]*auditedTask{}, waits: map[string]*forayv1.Wait{}}
}

func (t *trail) apply(entry *forayv1.LogEntry) {
	for _, e := range entry.Events {
		t.follow(entry, e)
		if r := t.record(e); r != nil {
			r.Time = entry.Time
			t.records = append(t.records, r)
		}
	}
}

// follow keeps track of the tasks.
func (t *trail) follow(entry *forayv1.LogEntry, e *forayv1.Event) {
	for _, spec := range e.GetPlanned().GetTasks() {
		if t.tasks[spec.Id] == nil || t.tasks[spec.Id].address.Kind != spec.Kind {
			address := &forayv1.Address{RunKey: t.created.Key, Kind: spec.Kind, TaskId: spec.Id}
			t.tasks[spec.Id] = &auditedTask{address: address}
		}
	}
	if task := t.tasks[e.GetDispatched().GetTaskId()]; task != nil {
		task.address.Attempt++
		if task.address.Attempt == 1 {
			t.dispatched = append(t.dispatched, task)
		}
	}
	result := e.GetSettled().GetResult()
	if task := t.tasks[result.GetAddress().GetTaskId()]; task != nil {
		task.charges = append(task.charges, &forayv1.AuditRecord{
			Time: entry.Time, Action: "charged", Attempt: result.Address.Attempt, Usage: budget.Sum(result.Usage),
			Detail: "the difference between what the worker reported and what its journal shows",
		})
	}
	if corrected := e.GetCorrected(); corrected != nil {
		for _, charge := range t.tasks[corrected.TaskId].charges {
			if charge.Attempt == corrected.Attempt {
				charge.Usage = budget.Sum(corrected.Usage)
			}
		}
	}
}

// record returns what an audit says of an event, or nil.
func (t *trail) record(event *forayv1.Event) *forayv1.AuditRecord {
	switch e := event.Event.(type) {
	case *forayv1.Event_Created_:
		return t.start(e.Created)
	case *forayv1.Event_Asked:
		t.waits[e.Asked.Id] = e.Asked
		r := waitRecord(e.Asked)
		r.Action = "asked"
		r.Detail = e.Asked.Text
		return r
	case *forayv1.Event_Answered_:
		return answerRecord(t.waits[e.Answered.WaitId], e.Answered.Answer)
	case *forayv1.Event_Steered_:
		return &forayv1.AuditRecord{Action: "steered", User: e.Steered.User, Detail: e.Steered.Text}
	case *forayv1.Event_Joined_:
		if e.Joined.Adopted {
			return &forayv1.AuditRecord{Action: "adopted", User: e.Joined.User, Detail: "by study " + e.Joined.Study.GetName()}
		}
	case *forayv1.Event_Paused_:
		return &forayv1.AuditRecord{Action: "paused", User: e.Paused.User}
	case *forayv1.Event_Resumed_:
		if !e.Resumed.ExtraPass {
			return t.resume(e.Resumed)
		}
	case *forayv1.Event_Limited_:
		t.askedCost = e.Limited.AskedCostMicros
		t.limits = proto.CloneOf(t.limits)
		t.limits.CostMicros = &e.Limited.CostMicros
		return &forayv1.AuditRecord{Action: "limited", Limits: t.limits, Detail: "by the daily cap"}
	case *forayv1.Event_Pinned:
		return pinRecord(e.Pinned)
	case *forayv1.Event_Stopping_:
		if e.Stopping.Status == forayv1.RunStatus_RUN_STATUS_CANCELLED {
			return &forayv1.AuditRecord{Action: "cancelled", User: e.Stopping.User}
		}
	case *forayv1.Event_Finished_:
		return &forayv1.AuditRecord{
			Action: "ended", Status: enum.Word(e.Finished.Status), Detail: cmp.Or(e.Finished.Error, e.Finished.StopReason),
		}
	}
	return nil
}

func (t *trail) start(c *forayv1.Event_Created) *forayv1.AuditRecord {
	t.created = c
	t.limits = c.Limits
	t.askedCost = c.AskedCostMicros
	r := &forayv1.AuditRecord{Action: "started", User: c.User, Name: c.Model, Limits: c.Limits, Detail: c.Study.Goal}
	r.Via = c.Labels[plan.LabelVia]
	if c.ForkedFrom != "" {
		r.Action = "forked"
		r.Detail = "from " + c.ForkedFrom
	} else if by := c.Labels[plan.LabelStartedBy]; by != "" && by != c.User {
		r.User = by
		r.Owner = c.User
	}
	return r
}

func answerRecord(w *forayv1.Wait, answer *forayv1.Answer) *forayv1.AuditRecord {
	r := waitRecord(w)
	r.Action = enum.Word(answer.GetVerdict())
	r.User = answer.GetUser()
	r.Via = answer.GetVia()
	r.Detail = answer.GetText()
	if answer.GetEdited() {
		r.Action = "edited"
	}
	if answer.GetExpired() {
		r.Status = "expired"
	}
	return r
}

func pinRecord(pin *forayv1.Pin) *forayv1.AuditRecord {
	cell := pin.Subject + ", " + pin.Aspect
	if pin.Value == "" {
		return &forayv1.AuditRecord{Action: "unpinned", User: pin.User, Detail: cell}
	}
	return &forayv1.AuditRecord{Action: "pinned", User: pin.User, Detail: cell + " = " + pin.Value}
}

func waitRecord(w *forayv1.Wait) *forayv1.AuditRecord {
	return &forayv1.AuditRecord{WaitId: w.GetId(), TaskId: w.GetTaskId(), Name: w.GetTool(), Arguments: w.GetArguments()}
}

// resume tells a user's change of the caps from the daily budget's.
func (t *trail) resume(e *forayv1.Event_Resumed) *forayv1.AuditRecord {
	asked := func() [4]int64 {
		l := t.limits
		return [4]int64{
			cmp.Or(t.askedCost, l.GetCostMicros()), l.GetTokens(), l.GetToolCalls(), int64(l.GetTime().AsDuration()),
		}
	}
	r := &forayv1.AuditRecord{Action: "resumed", User: e.User}
	before := asked()
	if !proto.Equal(t.limits, e.Limits) {
		r.Limits = e.Limits
	}
	t.limits = e.Limits
	t.askedCost = e.AskedCostMicros
	for i, now := range asked() {
		if now > before[i] {
			r.Action = "topped_up"
			r.Limits = e.Limits
		} else if now < before[i] && r.Action == "resumed" {
			r.Action = "limited"
			r.Limits = e.Limits
		}
	}
	return r
}
