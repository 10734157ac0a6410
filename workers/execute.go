package workers

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/trace"
	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/runtime/journal"
	"github.com/foray/foray/internal/runtime/metrics"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// roundTrip is about the least that a request to the bus takes.
const roundTrip = 200 * time.Microsecond

// defaultOvertime is how long past its deadline a task may take to put its
// result together, before its context ends.
const defaultOvertime = 2 * time.Minute

// execution is a delivery that this worker has claimed.
type execution struct {
	*delivery
	// own is this worker's part of the journal.
	own       *journal.Delivery
	claimedAt time.Time
	meter     metrics.Meter
	gate      *gate
}

// execute runs a claimed task, and closes its delivery in the journal.
func (d *delivery) execute(ctx context.Context) (*forayv1.Result, error) {
	e := &execution{delivery: d, own: d.journal.Last(), claimedAt: time.Now()}
	e.meter = d.worker.measureStart(ctx, d.journal)
	e.recordLost(ctx)
	g := newGate(d.task, d.journal, d.brakes, d.worker.tools)
	g.draining = d.draining
	e.gate = g
	brief := d.task.Brief
	t := &Task{Goal: brief.GetText(), Brief: brief, Inputs: d.task.Inputs, Log: d.log, worker: d.worker, gate: g}
	res, err := e.run(ctx, t)

	// Calls that the task left behind are cut and recorded, and no more may start.
	g.cancel()
	g.mu.Lock()
	defer g.mu.Unlock()
	for g.modelCalls > 0 {
		g.refund.Wait()
	}
	defer func() { g.broken = errEnded }()
	if err := e.confirmOwnership(ctx); err != nil {
		return nil, err
	}
	return e.finish(ctx, t, t.result(res, err))
}

// recordLost emits the spans and metrics of the delivery before this one, if its worker died.
func (e *execution) recordLost(ctx context.Context) {
	earlier := e.earlier()
	if len(earlier) == 0 {
		return
	}
	prior := earlier[len(earlier)-1]
	if prior.Attempt == e.task.Address.Attempt && !prior.Closed() {
		e.emit(ctx, prior, prior.Ended, journal.Lost("the worker stopped without a word"))
		e.journal.Measure(ctx, e.meter, e.task.Address.Kind, prior, prior.Ended, metrics.Lost, nil)
	}
}

func (e *execution) earlier() []*journal.Delivery {
	return e.journal.Deliveries[:len(e.journal.Deliveries)-1]
}

func (e *execution) emit(ctx context.Context, d *journal.Delivery, ended time.Time, result *forayv1.Result) {
	d.Emit(ctx, e.worker.cfg.Bus.Tracing(), e.task.Address, e.task.Traceparent, ended, result)
}

// run calls the kind's code, until a little past the deadline.
func (e *execution) run(ctx context.Context, t *Task) (Result, error) {
	g := e.gate
	ctx = context.WithValue(ctx, taskKey{}, t)
	ctx, g.cancel = context.WithTimeout(ctx, max(0, time.Until(g.deadline))+e.worker.overtime)
	e.log.Info("task started", "kind", e.task.Address.Kind, "recorded_steps", len(e.journal.Steps))
	t.halt = e.worker.cfg.Models.unfit(e.task)
	if t.halt != nil {
		return Result{}, t.halt
	}
	if crashes(e.earlier(), e.task.Address.Attempt) >= maxCrashes {
		return Result{}, Permanent(fmt.Errorf("the task's worker crashed %d times", maxCrashes))
	}
	res, err := e.worker.run(trace.ContextWithSpanContext(ctx, e.own.Span(g.root, journal.AgentSpan)), t)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() != nil {
		return res, g.timeStop
	}
	return res, err
}

// confirmOwnership returns nil if this worker may still answer for the attempt.
// If the worker is stopping, it releases its claim. The gate's lock is held.
func (e *execution) confirmOwnership(ctx context.Context) error {
	g := e.gate
	if g.broken == nil && ctx.Err() != nil {
		g.broken = errDraining
	}
	if errors.Is(g.broken, errDraining) {
		release := &forayv1.JournalEntry_Release_{Release: &forayv1.JournalEntry_Release{}}
		if err := g.write(ctx, &forayv1.JournalEntry{Entry: release}); err != nil {
			return err
		}
		e.emit(ctx, e.own, time.Now(), &forayv1.Result{StopReason: "handed_back"})
		e.journal.Measure(ctx, e.meter, e.task.Address.Kind, e.own, time.Now(), metrics.HandedBack, nil)
	}
	if g.broken != nil {
		return g.broken
	}
	// If the claim was acknowledged within a round trip, a read would be no fresher.
	if time.Since(e.claimedAt) <= roundTrip && e.claimedAt.Sub(e.own.Began) <= staleAfter {
		return nil
	}
	// Whoever has fenced this delivery emits its spans and answers for the attempt.
	ctx = context.WithoutCancel(ctx)
	if err := e.journal.Held(ctx); err != nil {
		return g.fail(ctx, err)
	}
	return nil
}

// finish records how the attempt ended: with the task's result, unless it was suspended. The gate's lock is held.
func (e *execution) finish(ctx context.Context, t *Task, result *forayv1.Result) (*forayv1.Result, error) {
	g := e.gate
	if len(g.waits) > 0 {
		slices.SortFunc(g.waits, func(a, b *forayv1.Wait) int {
			return strings.Compare(a.Arguments+a.ActionId, b.Arguments+b.ActionId)
		})
		result = &forayv1.Result{Format: forayv1.Format, Waits: g.waits}
		mendText(result.ProtoReflect(), t.hide)
	} else if g.postponed != nil && t.halt == nil {
		result = g.postponed
	}
	result.Address = e.task.Address
	result.Usage = e.journal.Usage(e.task.Address.Attempt)
	e.log.Info("task ended", "stop_reason", result.StopReason, "error", result.Failure.GetMessage())
	// The spans go first: once the end is recorded, nobody else will emit them.
	e.emit(ctx, e.own, time.Now(), result)
	if len(e.journal.Steps) > 0 {
		if err := g.write(ctx, &forayv1.JournalEntry{Entry: &forayv1.JournalEntry_End{End: result}}); err != nil {
			return nil, err
		}
	}
	e.journal.Measure(ctx, e.meter, e.task.Address.Kind, e.own, time.Now(), outcomeOf(result), result)
	return result, nil
}

func (w *Worker) run(ctx context.Context, t *Task) (res Result, err error) {
	defer func() {
		if p := recover(); p != nil {
			t.Log.Error("the task panicked", "panic", t.Mask(fmt.Sprint(p)), "stack", string(debug.Stack()))
			err = Permanent(fmt.Errorf("the %s worker panicked: %v", w.spec.Kind, p))
		}
	}()
	if outage := t.gate.task.Probe; outage != nil {
		return Result{}, t.probeOutage(ctx, outage)
	}
	return w.spec.Run(ctx, t)
}

func (t *Task) result(res Result, err error) *forayv1.Result {
	if stop, ok := errors.AsType[*Stop](err); ok {
		t.stopped(stop)
		err = nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	r := &forayv1.Result{Format: forayv1.Format, Output: &forayv1.Output{
		Text: res.Text, Findings: res.Findings, Takeaways: res.Takeaways, Artifact: res.Artifact,
		Proposal: res.Proposal, Leads: res.Leads, Hints: res.Hints, Site: res.Site, Notices: t.shownNotices(),
	}}
	proto.Merge(r.Output, res.Extra)
	if t.stop != nil {
		r.StopReason = t.stop.Reason
		r.Capped = t.stop.Capped
	}
	if t.halt != nil {
		r.Failure = &forayv1.Failure{Message: t.line(t.halt.Error()), Code: "setup", Permanent: true, HaltsRun: true}
	} else if err != nil {
		r.Failure = t.failure(err)
	}
	mendText(r.ProtoReflect(), t.hide)
	return r
}

func (t *Task) failure(err error) *forayv1.Failure {
	message := t.line(err.Error())
	call, ofTool := errors.AsType[*ToolError](err)
	if ofTool && (call.Code == forayv1.CodeRejected || call.Code == forayv1.CodeUnknownOutcome) {
		// Another attempt would meet the same answer.
		return &forayv1.Failure{Message: message, Code: call.Code, Permanent: true}
	}
	if _, lost := errors.AsType[lostBlob](err); lost && len(t.Inputs) > 0 {
		return &forayv1.Failure{Message: message, Code: forayv1.CodeInputLost, Permanent: true}
	}
	_, isPermanent := errors.AsType[permanent](err)
	return &forayv1.Failure{Message: message, Code: "failed", Permanent: isPermanent}
}
