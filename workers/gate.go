package workers

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/foray/foray/bus"
	"github.com/foray/foray/internal/domain/budget"
	"github.com/foray/foray/internal/runtime/journal"
	"github.com/foray/foray/internal/runtime/telemetry"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

type (
	intent  = forayv1.JournalEntry_Intent
	outcome = forayv1.JournalEntry_Outcome
)

// codeCut marks a call that we cut short. It says nothing about the call, so
// it is never replayed.
const codeCut = "cut"

// staleAfter is how late the acknowledgement of an intent may be. A later one,
// as after a freeze or an outage, no longer shows that the task is still ours.
const staleAfter = 500 * time.Millisecond

var (
	errDraining = errors.New("the worker is stopping")
	errRevoked  = errors.New("the attempt was revoked")
	errEnded    = errors.New("the task has ended")
)

// gate is what every call of a delivery passes: brakes, reservation, intent,
// the call, outcome.
type gate struct {
	task     *forayv1.Task
	brakes   *forayv1.Brakes
	root     trace.SpanContext
	deadline time.Time
	// timeStop is what reaching the deadline means.
	timeStop *Stop
	// draining ends when the worker begins to stop.
	draining context.Context
	// cancel cuts the calls in flight.
	cancel context.CancelFunc
	// vectors holds what earlier deliveries embedded, by vectorKey.
	vectors map[string][]byte
	tools   map[string]*Tool

	mu      sync.Mutex
	refund  *sync.Cond
	journal *journal.Journal
	// delivery is this worker's own part of the journal.
	delivery *journal.Delivery
	// recorded holds, by key and in order, the outcomes not yet replayed.
	recorded map[string][]*outcome
	// spent counts this attempt and lifetime all attempts, both with open
	// calls at their reservation.
	spent, lifetime budget.Amount
	toolCalls       map[string]int32
	modelCalls      int
	// occurrences counts this delivery's tool calls by key.
	occurrences map[string]int
	// waits is what a person must answer before the task can go on.
	waits []*forayv1.Wait
	// postponed is the result of an attempt that leaves a model call to a later one.
	postponed *forayv1.Result
	// broken is why this delivery cannot go on; its result is then discarded.
	broken error
}

func newGate(task *forayv1.Task, j *journal.Journal, brakes *forayv1.Brakes, tools map[string]*Tool) *gate {
	g := &gate{
		task: task, brakes: brakes, journal: j, delivery: j.Last(), tools: tools, root: telemetry.Parse(task.Traceparent),
		deadline: time.Now().Add(brakes.Time.AsDuration()), timeStop: &Stop{Reason: reasonTime},
		recorded: map[string][]*outcome{}, toolCalls: map[string]int32{}, occurrences: map[string]int{},
		vectors: recordedVectors(j),
	}
	g.refund = sync.NewCond(&g.mu)
	if task.Deadline != nil && task.Deadline.AsTime().Before(g.deadline) {
		g.deadline = task.Deadline.AsTime()
		g.timeStop.Capped = true
	}
	g.loadJournal()
	return g
}

// lacks returns the Stop that keeps need from being reserved, or nil. g.mu is held.
func (g *gate) lacks(need budget.Amount) *Stop {
	own := budget.Amount{g.brakes.CostMicros, g.brakes.Tokens, budget.Unlimited}
	if part, lacks := own.Minus(g.lifetime).Lacks(need); lacks {
		return &Stop{Reason: budget.Name(part)}
	}
	if part, lacks := budget.Of(g.task.Grant).Minus(g.spent).Lacks(need); lacks {
		return &Stop{Reason: budget.Name(part), Capped: true}
	}
	return nil
}

// afford says why a model call is not possible, or not within the task's fair
// share. A refusal is final only once the calls in flight have been refunded.
func (g *gate) afford(most, likely budget.Amount) (impossible, unfair *Stop) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for {
		impossible = g.lacks(most)
		unfair = nil
		if part, lacks := budget.Of(g.task.Share).Minus(g.spent).Lacks(likely); lacks {
			unfair = &Stop{Reason: budget.Name(part), Capped: true}
		}
		if impossible == nil && unfair == nil || g.modelCalls == 0 {
			return impossible, unfair
		}
		g.refund.Wait()
	}
}

// step makes a new call. do must honour its context, and report what was or
// may have been billed.
func (g *gate) step(
	ctx context.Context, in *intent, timeout time.Duration, do func(context.Context) *outcome,
) (*outcome, error) {
	span, err := g.open(ctx, in)
	if err != nil {
		return nil, err
	}
	task, cancelTask := context.WithDeadline(trace.ContextWithSpanContext(ctx, span), g.deadline)
	defer cancelTask()
	call, cancel := context.WithTimeout(task, timeout)
	defer cancel()
	out := do(call)
	// While draining or suspended, a tool may have failed only because a call of its own was held back.
	cut := out.Failure != nil && (task.Err() != nil || isTool(in) && g.check(task) != nil)
	if cut && g.once(in) && out.Failure.Code == forayv1.CodeUnknownOutcome {
		cut = false
	}
	if cut {
		out.Failure = &forayv1.Failure{Code: codeCut, Message: "cut short by the deadline or a shutdown"}
	}
	if err := g.close(ctx, in, out); err != nil {
		return nil, err
	}
	if !cut {
		return out, nil
	}
	if err := g.check(ctx); err != nil {
		return nil, err
	}
	return nil, g.timeStop
}

// check returns why no call may start now, or nil.
func (g *gate) check(ctx context.Context) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.barred(ctx)
}

// barred is check with g.mu held.
func (g *gate) barred(ctx context.Context) error {
	if g.broken == nil && g.draining.Err() != nil {
		g.broken = errDraining
	}
	switch {
	case g.broken != nil:
		return g.broken
	case g.suspended():
		return errSuspended
	case !time.Now().Before(g.deadline):
		return g.timeStop
	}
	return ctx.Err()
}

// suspended reports whether the task is to go on in a later attempt. g.mu is held.
func (g *gate) suspended() bool { return len(g.waits) > 0 || g.postponed != nil }

// postpone ends the attempt with a failure, whatever the task then returns.
// Calls in flight are recorded, for the next attempt to replay.
func (g *gate) postpone(failure *forayv1.Failure, outage *forayv1.Outage) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.postponed.GetOutage() == nil {
		g.postponed = &forayv1.Result{Format: forayv1.Format, Failure: failure, Outage: outage}
	}
	return errSuspended
}

func (g *gate) open(ctx context.Context, in *intent) (span trace.SpanContext, err error) {
	need := budget.Used(in.Reserved)
	g.mu.Lock()
	defer g.mu.Unlock()
	// Only model calls are waited for: a tool may be the caller of this step.
	for g.lacks(need) != nil && g.modelCalls > 0 {
		g.refund.Wait()
	}
	if err := g.barred(ctx); err != nil {
		return span, err
	}
	if isTool(in) && g.toolCalls[in.Name] >= g.brakes.Tools[in.Name] {
		return span, toolStop(in.Name)
	}
	if stop := g.lacks(need); stop != nil {
		return span, stop
	}
	in.Step = int32(len(g.journal.Steps) + 1)
	if err := g.intend(ctx, in); err != nil {
		return span, err
	}
	g.spent = g.spent.Plus(need)
	g.lifetime = g.lifetime.Plus(need)
	if isTool(in) {
		g.toolCalls[in.Name]++
	} else {
		g.modelCalls++
	}
	return g.delivery.Span(g.root, in.Step), nil
}

func (g *gate) close(ctx context.Context, in *intent, out *outcome) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !isTool(in) {
		g.modelCalls--
		g.refund.Broadcast()
	}
	// Below zero if a server ignored the output limit: the truth is recorded.
	unspent := budget.Used(in.Reserved).Minus(budget.Used(out.Usage))
	g.spent = g.spent.Minus(unspent)
	g.lifetime = g.lifetime.Minus(unspent)
	out.Step = in.Step
	return g.write(ctx, &forayv1.JournalEntry{Entry: &forayv1.JournalEntry_Outcome_{Outcome: out}})
}

// intend journals an intent, and returns nil only if its call may be made. g.mu is held.
func (g *gate) intend(ctx context.Context, in *intent) error {
	// An intent is written even when the task is being cut: its outcome must have one.
	ctx = context.WithoutCancel(ctx)
	began := time.Now()
	entry := &forayv1.JournalEntry{Entry: &forayv1.JournalEntry_Intent_{Intent: in}}
	err := g.journal.Append(ctx, g.task.Address.Attempt, entry)
	if err == nil && time.Since(began) > staleAfter {
		err = g.journal.Held(ctx)
	}
	if err != nil {
		return g.fail(ctx, err)
	}
	return nil
}

// write appends any other entry. A call that was paid for is recorded even when
// the task is being cut or has been revoked. g.mu is held.
func (g *gate) write(ctx context.Context, e *forayv1.JournalEntry) error {
	if g.broken != nil && !errors.Is(g.broken, errDraining) && !errors.Is(g.broken, errRevoked) {
		return g.broken
	}
	ctx = context.WithoutCancel(ctx)
	for {
		err := g.journal.Append(ctx, g.task.Address.Attempt, e)
		if err == nil {
			return nil
		}
		err = g.fail(ctx, err)
		if !errors.Is(err, errRevoked) || e.GetOutcome() == nil {
			return err
		}
	}
}

// fail ends the delivery after an error of its journal, and returns why. A
// revocation lets the calls in flight end, since nobody else owns the task.
// Anything else cuts them. g.mu is held.
func (g *gate) fail(ctx context.Context, err error) error {
	if errors.Is(err, bus.ErrConflict) && g.journal.RevokedUnder(ctx, g.delivery) {
		g.broken = errRevoked
	} else {
		g.broken = err
		g.cancel()
	}
	return g.broken
}

// whileOpen returns a context that also ends at the deadline, or when the worker begins to stop.
func (g *gate) whileOpen(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithDeadline(ctx, g.deadline)
	stop := context.AfterFunc(g.draining, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}

// wait pauses between tries, and ends early when no call may start any more.
func (g *gate) wait(ctx context.Context, d time.Duration) error {
	if d > 0 {
		select {
		case <-time.After(min(d, time.Until(g.deadline))):
		case <-ctx.Done():
		case <-g.draining.Done():
		}
	}
	return g.check(ctx)
}
