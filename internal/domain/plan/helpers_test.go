package plan

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/foray/foray/internal/domain/budget"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

var epoch = time.Date(2026, 1, 5, 9, 0, 0, 0, time.UTC)

const traceparent = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"

func kinds(slots int32) map[string]*forayv1.Announcement {
	call := budget.Amount{4000, 4000, 0}.Proto()
	all := map[string]*forayv1.Announcement{
		KindPlan:      {Typical: budget.Amount{500, 500, 0}.Proto(), Floor: call},
		KindSearch:    {Typical: budget.Amount{1000, 1000, 10}.Proto(), Floor: budget.Amount{0, 0, 1}.Proto()},
		KindSummarize: {Typical: budget.Amount{1000, 1000, 0}.Proto(), Floor: call},
		KindReport:    {Typical: budget.Amount{1000, 1000, 0}.Proto(), Floor: call},
	}
	for kind, a := range all {
		a.Kind, a.Slots = kind, slots
	}
	return all
}

func limits(cost, tokens, calls int64) *forayv1.Limits {
	return &forayv1.Limits{CostMicros: &cost, Tokens: &tokens, ToolCalls: &calls, Time: durationpb.New(time.Hour)}
}

func matrixStudy(subjects int, aspects ...string) *forayv1.Study {
	st := &forayv1.Study{Goal: "Compare them"}
	for i := range subjects {
		st.Subjects = append(st.Subjects, &forayv1.Subject{Name: fmt.Sprint("S", i+1)})
	}
	for _, question := range aspects {
		st.Aspects = append(st.Aspects, &forayv1.Aspect{Question: question})
	}
	return st
}

func creation(st *forayv1.Study, model string) *forayv1.Event_Created {
	return &forayv1.Event_Created{
		Id: "r", Key: "r-1", Pool: "p", Traceparent: traceparent, Study: st, Model: model, Limits: limits(1e9, 1e9, 1e6),
	}
}

// answers returns the output of a task that gives every aspect one status.
func answers(task *forayv1.Task, status forayv1.FindingStatus) *forayv1.Output {
	out := &forayv1.Output{}
	switch task.Address.Kind {
	case KindSearch:
		out.Artifact = "dossier"
	case KindSummarize, KindCheck, "crm":
		for _, aspect := range task.Brief.Aspects {
			out.Findings = append(out.Findings,
				&forayv1.Finding{Aspect: aspect.Question, Status: status, Value: "by " + task.Address.TaskId})
		}
	}
	return out
}

func searches(briefs ...string) *forayv1.Proposal {
	p := &forayv1.Proposal{}
	for _, brief := range briefs {
		p.Tasks = append(p.Tasks, &forayv1.TaskSpec{Id: brief, Kind: KindSearch, Brief: brief})
	}
	return p
}

// driver plays the orchestrator for one run. After every step it checks that a
// fresh fold of the log gives the same run.
type driver struct {
	*State
	t   *testing.T
	env Env
	log [][]byte
}

func drive(t *testing.T, c *forayv1.Event_Created) *driver {
	d := &driver{State: &State{}, t: t, env: Env{Now: epoch, Kinds: kinds(8), RetryDelay: time.Second}}
	d.step(func(b *Batch) { b.Create(c) })
	return d
}

func encode(b *Batch) []byte {
	data, err := proto.Marshal(&forayv1.LogEntry{Time: timestamppb.New(b.Now()), Events: b.Events})
	if err != nil {
		panic(err)
	}
	return data
}

func foldInto(s *State, log [][]byte) *State {
	for _, data := range log {
		entry := &forayv1.LogEntry{}
		if err := proto.Unmarshal(data, entry); err != nil {
			panic(err)
		}
		s.Apply(entry)
	}
	return s
}

func (d *driver) step(f func(*Batch)) {
	d.t.Helper()
	b := d.Begin(d.env)
	f(b)
	b.Expire()
	b.Advance()
	d.log = append(d.log, encode(b))
	if folded := foldInto(&State{}, d.log).View(); !proto.Equal(folded, d.View()) {
		d.t.Fatalf("the log folds to\n%v\nnot to\n%v", folded, d.View())
	}
}

func (d *driver) wait(time time.Duration) {
	d.env.Now = d.env.Now.Add(time)
	d.step(func(*Batch) {})
}

func (d *driver) running() (ids []string) {
	for _, a := range d.Running(d.env.Now.Add(1)) {
		ids = append(ids, a.TaskId)
	}
	return ids
}

func (d *driver) expect(ids ...string) {
	d.t.Helper()
	if got := d.running(); !slices.Equal(got, ids) {
		d.t.Fatalf("running %q, want %q", got, ids)
	}
}

func (d *driver) task(id string) *forayv1.Task { return d.Begin(d.env).Task(id) }

func (d *driver) report(id string, r *forayv1.Result) {
	d.t.Helper()
	r.Address = d.task(id).Address
	d.step(func(b *Batch) {
		if !b.Report(r) {
			d.t.Fatalf("the result of %s was ignored; running: %q", id, d.running())
		}
	})
}

func (d *driver) succeed(status forayv1.FindingStatus, ids ...string) {
	d.t.Helper()
	for _, id := range ids {
		d.report(id, &forayv1.Result{Output: answers(d.task(id), status)})
	}
}

// finish lets every remaining task succeed.
func (d *driver) finish() *forayv1.Run {
	d.t.Helper()
	for !d.Finished() {
		d.succeed(supported, d.running()[0])
	}
	return d.View()
}

func statuses(run *forayv1.Run) (all []forayv1.FindingStatus) {
	for _, f := range run.Findings {
		all = append(all, f.Status)
	}
	return all
}

// TaskState returns how far a task has come.
func (s *State) TaskState(id string) *forayv1.TaskState { return s.tasks[id].state() }
