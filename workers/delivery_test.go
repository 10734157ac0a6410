package workers_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"
	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/bus"
	"github.com/foray/foray/internal/domain/budget"
	"github.com/foray/foray/internal/runtime/journal"
	"github.com/foray/foray/internal/runtime/telemetry"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
)

var abc = asks(user("a"), user("b"), user("c"))

// stall is a parrot that holds back its first answer to "b".
type stall struct {
	reached, release chan struct{}
	used             atomic.Bool
}

func newStall() *stall { return &stall{reached: make(chan struct{}), release: make(chan struct{})} }

func (s *stall) wait(ctx context.Context) {
	if !s.used.Swap(true) {
		close(s.reached)
		select {
		case <-s.release:
		case <-ctx.Done():
		}
	}
}

func (s *stall) script(req request) response {
	if req.Messages[0].Text == "b" {
		s.wait(req.Context)
	}
	return parrot(req)
}

func (r *rig) questions(want string) {
	r.t.Helper()
	got := ""
	for _, req := range r.Requests() {
		got += req.Messages[0].Text
	}
	if got != want {
		r.t.Errorf("the model was asked %q; want %q", got, want)
	}
}

// traced checks that the spans form one tree, and which of them failed.
func (r *rig) traced(wantFailed ...string) {
	r.t.Helper()
	root := telemetry.Parse(traceparent)
	spans, ids := r.spans.GetSpans(), map[trace.SpanID]bool{root.SpanID(): true}
	var failed []string
	for _, s := range spans {
		if ids[s.SpanContext.SpanID()] {
			r.t.Errorf("the span %q was emitted twice", s.Name)
		}
		ids[s.SpanContext.SpanID()] = true
		if s.Status.Code == codes.Error {
			failed = append(failed, s.Name)
		}
	}
	for _, s := range spans {
		if !ids[s.Parent.SpanID()] || s.SpanContext.TraceID() != root.TraceID() {
			r.t.Errorf("the span %q is an orphan", s.Name)
		}
	}
	if !slices.Equal(failed, wantFailed) {
		r.t.Errorf("the failed spans are %q; want %q", failed, wantFailed)
	}
}

const processSpan, agentSpan = "process foray.task.{pool}.kind", "invoke_agent kind"

// aside delivers the task to a worker that is on no queue.
func (r *rig) aside() <-chan bus.Verdict {
	w, _ := r.worker()
	verdict := make(chan bus.Verdict, 1)
	background(r.t, func(ctx context.Context) { verdict <- w.Deliver(ctx, r.task) })
	return verdict
}

func TestRedeliveryAfterACrash(t *testing.T) {
	t.Parallel()
	s := newStall()
	r := newRig(t, abc, s.script)
	r.crashWhen(s.reached)
	got := r.result()
	r.ends(got, "abc", "")
	r.questions("abbc")
	if u := budget.Sum(got.Usage); u.ModelCalls != 4 || u.OutputTokens != 3+100 {
		t.Errorf("the usage is %v; want three answers, and the lost call in full", u)
	}
	r.traced(processSpan, agentSpan, "chat strong")
}

func TestAFinishedAttemptOnlySendsItsResultAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t, abc, parrot)
	first := r.run()
	v, again := <-r.aside(), r.result()
	if v != bus.Finished || !proto.Equal(first, again) || len(r.journal().Deliveries) != 1 {
		t.Errorf("the verdict is %v and the result %v; want %v", v, again, first)
	}
	r.questions("abc")
	r.traced()
}

func TestALaterAttemptRepeatsOnlyWhatFailed(t *testing.T) {
	t.Parallel()
	var runs atomic.Int32
	r := newRig(t, func(ctx context.Context, t *workers.Task) (workers.Result, error) {
		res, err := asks(user("a"), user("a"))(ctx, t)
		_, first := workers.Call[string](ctx, t, "look", query{Q: "works"})
		_, second := workers.Call[string](ctx, t, "look", query{Q: "fails once"})
		return res, errors.Join(err, first, second)
	}, replies(says("1"), says("2")), look(func(context.Context, query) (string, error) {
		if runs.Add(1) == 2 {
			return "", errors.New("not now")
		}
		return "", nil
	}))
	r.fails(r.run(), "not now")
	got := r.retry()
	r.ends(got, "12", "")
	r.questions("aa")
	if u := budget.Sum(got.Usage); runs.Load() != 3 || u.ToolCalls != 1 || u.ModelCalls != 0 {
		t.Errorf("the tool ran %d times, and the retry is charged %v", runs.Load(), u)
	}
}

func TestATopUpGoesOnWhereTheGrantEnded(t *testing.T) {
	t.Parallel()
	r := newRig(t, asks(user("a"), workers.Prompt{User: "b", MaxOutput: 5000}), parrot)
	r.task.Grant.Tokens = 2000
	r.ends(r.run(), "a", "tokens")
	r.task.Grant.Tokens = 9000
	r.ends(r.retry(), "ab", "")
	r.questions("ab")
}

func TestAStaleWorkerIsFenced(t *testing.T) {
	t.Parallel()
	for _, where := range []string{"in a call", "after its last call", "with no call"} {
		t.Run(where, func(t *testing.T) {
			t.Parallel()
			s := newStall()
			r := newRig(t, func(ctx context.Context, t *workers.Task) (res workers.Result, err error) {
				if where != "with no call" {
					res, err = abc(ctx, t)
				}
				s.wait(ctx)
				return res, err
			}, map[bool]script{true: s.script, false: parrot}[where == "in a call"])
			stale := r.aside()
			<-s.reached
			got := r.run()
			close(s.release)
			if v := <-stale; v != bus.Fenced || got.Failure != nil {
				t.Errorf("the stale worker's verdict is %v, and its successor's result %v", v, got)
			}
			switch where {
			case "in a call":
				r.questions("abbc")
				r.traced(processSpan, agentSpan, "chat strong")
			case "after its last call":
				r.questions("abc")
				fallthrough
			default:
				r.traced(processSpan, agentSpan)
			}
		})
	}
}

func TestRevocationStopsTheNextCall(t *testing.T) {
	t.Parallel()
	s := newStall()
	r := newRig(t, func(ctx context.Context, t *workers.Task) (workers.Result, error) {
		_, _ = t.Ask(ctx, user("a"))
		s.wait(ctx)
		_, _ = t.Ask(ctx, user("b"))
		return asks(user("c"))(ctx, t)
	}, parrot)
	running := r.aside()
	<-s.reached
	must(t, r.journal().Append(t.Context(), 1,
		&forayv1.JournalEntry{Entry: &forayv1.JournalEntry_Revocation_{Revocation: &forayv1.JournalEntry_Revocation{}}}))
	close(s.release)
	if v, again := <-running, <-r.aside(); v != bus.Finished || again != bus.Finished {
		t.Errorf("the verdict is %v, and %v on redelivery", v, again)
	}
	r.questions("a")
	for range 2 {
		settled := r.result()
		r.fails(settled, "revoked")
		r.billed(settled)
	}
	r.ends(r.retry(), "c", "")
}

func TestACallInFlightAtARevocationIsRecorded(t *testing.T) {
	t.Parallel()
	s := newStall()
	r := newRig(t, abc, s.script)
	running := r.aside()
	<-s.reached
	revocation := &forayv1.JournalEntry_Revocation_{Revocation: &forayv1.JournalEntry_Revocation{}}
	must(t, r.journal().Append(t.Context(), 1, &forayv1.JournalEntry{Entry: revocation}))
	if u := budget.Sum(r.journal().Usage(1)); u.UnconfirmedCalls != 1 || u.UnconfirmedCostMicros == 0 {
		t.Errorf("with a call in flight the usage is %v", u)
	}
	close(s.release)
	<-running
	settled := r.result()
	r.fails(settled, "revoked")
	r.billed(settled)
	r.questions("ab")
	r.ends(r.retry(), "abc", "")
	r.questions("abc")
}

func TestDrainHandsBack(t *testing.T) {
	t.Parallel()
	for drain, want := range map[time.Duration]string{time.Hour: "abc", time.Nanosecond: "abbc"} {
		s := newStall()
		r := newRig(t, abc, s.script)
		r.cfg.Drain = drain
		w, _ := r.worker()
		ctx, terminate := context.WithCancel(t.Context())
		ended := make(chan error, 1)
		go func() { ended <- w.Run(ctx) }()
		r.dispatch()
		<-s.reached
		terminate()
		if drain == time.Hour {
			close(s.release)
		}
		must(t, <-ended)
		if d := r.journal().Last(); !d.Released || len(d.Steps) != 2 {
			t.Errorf("the drained delivery is %+v", d)
		}
		r.ends(r.result(), "abc", "")
		r.questions(want)
	}
}

func TestADrainEndsAWaitBetweenCalls(t *testing.T) {
	t.Parallel()
	waiting := make(chan struct{})
	r := newRig(t, func(ctx context.Context, task *workers.Task) (workers.Result, error) {
		open, cancel := task.WhileOpen(ctx)
		defer cancel()
		close(waiting)
		<-open.Done()
		if !errors.Is(open.Err(), context.Canceled) || ctx.Err() != nil {
			t.Errorf("the wait ended with %v, and the task's context with %v", open.Err(), ctx.Err())
		}
		return workers.Result{}, nil
	}, parrot)
	r.cfg.Drain = time.Hour
	w, _ := r.worker()
	stop := r.serve(w)
	r.dispatch()
	<-waiting
	stop()
}

// A task of another kind that nobody answers for is the clock: it comes back
// each time AckWait has passed.
func TestACallOutlastingAckWaitIsBilledOnce(t *testing.T) {
	t.Parallel()
	s := newStall()
	r := newRig(t, abc, s.script)
	r.conn.AckWait = 2 * time.Second
	conn, clock := r.connect(), proto.CloneOf(r.task)
	clock.Address.Kind = "clock"
	background(t, func(ctx context.Context) {
		select {
		case <-s.reached:
		case <-ctx.Done():
			return
		}
		if err := conn.Dispatch(ctx, clock); err != nil {
			t.Error(err)
		}
		var ticks atomic.Int32
		conn.Tasks(ctx, "default", "clock", 1, func(*forayv1.Task, bus.Arrival) bus.Verdict {
			if ticks.Add(1) == 3 {
				close(s.release)
			}
			return bus.Fenced
		})
	})
	got := r.run()
	r.ends(got, "abc", "")
	r.questions("abc")
	r.billed(got)
}

func TestATaskThatKeepsCrashingFails(t *testing.T) {
	t.Parallel()
	running := make(chan struct{}, 8)
	r := newRig(t, func(ctx context.Context, _ *workers.Task) (workers.Result, error) {
		running <- struct{}{}
		<-ctx.Done()
		return workers.Result{}, ctx.Err()
	}, nil)
	var lost []string
	for range 4 {
		r.crashWhen(running)
		lost = append(lost, processSpan, agentSpan)
	}
	got := r.result()
	r.fails(got, "crashed 4 times")
	if !got.Failure.GetPermanent() {
		t.Errorf("the failure is %v", got.Failure)
	}
	r.traced(append(lost, processSpan, agentSpan)...)
}

func TestAPanicFailsOnlyItsTask(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(_ context.Context, t *workers.Task) (workers.Result, error) {
		if t.Goal == "the brief" {
			panic("oh no")
		}
		return workers.Result{Text: "bad \xff byte"}, nil
	}, nil)
	r.fails(r.run(), "panicked: oh no")
	r.task.Brief.Text = "another"
	r.ends(r.retry(), "bad \uFFFD byte", "")
}

func TestPermanentOfNoErrorIsNoFailure(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(context.Context, *workers.Task) (workers.Result, error) {
		return workers.Result{Text: "done"}, workers.Permanent(nil)
	}, nil)
	r.ends(r.run(), "done", "")
}

func TestCallsLeftBehindEndWithTheirTask(t *testing.T) {
	t.Parallel()
	s, tasks := newStall(), make(chan *workers.Task, 1)
	r := newRig(t, func(ctx context.Context, t *workers.Task) (workers.Result, error) {
		go func() { _, _ = t.Ask(ctx, user("b")) }()
		<-s.reached
		tasks <- t
		return workers.Result{}, nil
	}, s.script)
	r.ends(r.run(), "", "")
	_, err := (<-tasks).Ask(t.Context(), user("c"))
	contains(t, fmt.Sprint(err), "the task has ended")
	r.questions("b")
	if !slices.ContainsFunc(r.journal().Steps, func(s *journal.Step) bool { return s.Outcome != nil }) {
		t.Error("the cut call has no outcome")
	}
}

func TestNoticesPastTheLimitAreCounted(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(_ context.Context, t *workers.Task) (workers.Result, error) {
		for i := range 46 {
			t.Notice(fmt.Sprint("notice ", i%23))
		}
		return workers.Result{}, nil
	}, nil)
	got := r.run().Output.Notices
	if len(got) != 21 || got[19] != "notice 19" || got[20] != "Further notices of the task task left out: 3." {
		t.Errorf("the notices are %q", got)
	}
}
