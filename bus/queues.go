package bus

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"go.opentelemetry.io/otel/trace"

	"github.com/foray/foray/internal/runtime/telemetry"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// maxSending bounds the tasks that one Dispatch has under way.
const maxSending = 256

// Dispatch queues attempts, except those that are queued already.
func (b *Bus) Dispatch(ctx context.Context, tasks ...*forayv1.Task) error {
	for batch := range slices.Chunk(tasks, maxSending) {
		if err := b.dispatchBatch(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}

// dispatchBatch sends all the tasks before it waits for any.
func (b *Bus) dispatchBatch(ctx context.Context, tasks []*forayv1.Task) error {
	sends := make([]pendingPublish, 0, len(tasks))
	spans := make([]trace.Span, len(tasks))
	abandon := func(rest []pendingPublish) {
		for _, s := range rest {
			s.stop()
		}
	}
	for i, task := range tasks {
		a := task.Address
		msg, err := b.pack(ctx, taskSubject(a), task)
		if err != nil {
			abandon(sends)
			return err
		}
		sentBy := task.Traceparent
		if telemetry.Traces(b.cfg.Tracing) {
			var sender context.Context
			sender, spans[i] = b.tracer().Start(telemetry.WithTraceparent(ctx, task.Traceparent), telemetry.SendName(a),
				trace.WithSpanKind(trace.SpanKindProducer), trace.WithAttributes(telemetry.Messaging("send", a)...))
			sentBy = telemetry.Traceparent(sender)
		}
		msg.Header.Set(traceHeader, sentBy)
		sends = append(sends, b.send(ctx, taskStream, expectLast(0, msg)))
	}
	for i, s := range sends {
		stored, err := s.stored(ctx)
		if err != nil {
			abandon(sends[i+1:]) // each would be retried for as long
			return fmt.Errorf("queue task %s: %w", tasks[i].Address.TaskId, err)
		}
		// The span of a task that was queued already is never ended, and so never exported.
		if stored && spans[i] != nil {
			spans[i].End()
		}
	}
	return nil
}

// Verdict is what becomes of a delivered task.
type Verdict int

const (
	// Finished removes the task from its queue.
	Finished Verdict = iota
	// HandedBack offers it to another worker.
	HandedBack
	// Fenced leaves the message alone: it belongs to another worker now, and
	// an acknowledgement would delete it under that one.
	Fenced
)

// Tasks hands a kind's tasks to work, at most slots at once. It keeps a task
// alive while work runs. When ctx ends it stops pulling, and returns once all work has.
func (b *Bus) Tasks(ctx context.Context, pool, kind string, slots int, work func(*forayv1.Task, Arrival) Verdict) {
	var running sync.WaitGroup
	defer running.Wait()
	busy := make(chan struct{}, slots)
	working := context.WithoutCancel(ctx)
	// A slot's goroutine stays for the next task, and with it the stack that it has grown.
	next := make(chan jetstream.Msg, slots)
	started := 0
	defer close(next)
	serve := func() {
		for msg := range next {
			b.deliver(working, msg, work)
			<-busy
		}
	}
	q := b.taskQueue(pool, kind)
	for {
		// Ask only for what can start now: a prefetched task would sit here
		// without heartbeats, and be run twice.
		select {
		case busy <- struct{}{}:
			<-busy
		case <-ctx.Done():
			return
		}
		q.pull(ctx, slots-len(busy), func(msgs []jetstream.Msg) {
			for _, msg := range msgs {
				busy <- struct{}{}
				next <- msg
				if started < len(busy) {
					started++
					running.Go(serve)
				}
			}
		})
		if ctx.Err() != nil {
			return
		}
	}
}

func (b *Bus) deliver(ctx context.Context, msg jetstream.Msg, work func(*forayv1.Task, Arrival) Verdict) {
	stop := b.keepAlive(msg)
	task := &forayv1.Task{}
	err := b.unpack(ctx, msg.Headers(), msg.Data(), task)
	if err == nil && task.Address == nil {
		err = errUnreadable
	}
	if err != nil {
		stop()
		b.reject(msg, err)
		return
	}
	verdict := work(task, arrivalOf(msg))
	stop()
	// A lost reply only means a redelivery.
	switch verdict {
	case Finished:
		_ = msg.Ack()
	case HandedBack:
		_ = msg.NakWithDelay(redeliveryPause(msg, 100*time.Millisecond))
	}
}

// keepAlive tells the server that msg is being worked on, until stop is called.
func (b *Bus) keepAlive(msg jetstream.Msg) (stop func()) {
	var mu sync.Mutex
	var beat *time.Timer
	stopped := false
	mu.Lock()
	defer mu.Unlock()
	beat = time.AfterFunc(b.cfg.AckWait/3, func() {
		mu.Lock()
		defer mu.Unlock()
		if !stopped {
			_ = msg.InProgress() // the next beat may get through
			beat.Reset(b.cfg.AckWait / 3)
		}
	})
	return func() {
		mu.Lock()
		defer mu.Unlock()
		stopped = true
		beat.Stop()
	}
}

// reject drops a message that nobody can read or whose blob is missing, and
// leaves any other for a newer build or a better moment.
func (b *Bus) reject(msg jetstream.Msg, err error) {
	b.cfg.Logger.Error("cannot read a message", "subject", msg.Subject(), "error", err)
	if errors.Is(err, errUnreadable) || errors.Is(err, fs.ErrNotExist) {
		_ = msg.Term()
		return
	}
	_ = msg.NakWithDelay(b.cfg.AckWait)
}

// Withdraw removes a run's tasks from the queues of its pool.
func (b *Bus) Withdraw(ctx context.Context, pool, runKey string) error {
	return b.purge(ctx, taskStream, runTasks(pool, runKey))
}

func runTasks(pool, runKey string) string { return queueSubject(pool, "*") + "." + runKey + ".>" }

// ClearPool removes the queues of a pool that no process serves. Nothing is
// lost: an orchestrator rebuilds them from the logs, without waiting for the
// deliveries of a dead process to time out.
func (b *Bus) ClearPool(ctx context.Context, pool string, kinds []string) error {
	b.mu.Lock()
	delete(b.prepared, pool)
	b.mu.Unlock()
	err := errors.Join(b.purge(ctx, taskStream, queueSubject(pool, "*")+".>"),
		b.purge(ctx, resultStream, resultSubject(pool, "*")), b.deleteConsumer(ctx, resultStream, pool))
	for _, kind := range kinds {
		err = errors.Join(err, b.deleteConsumer(ctx, taskStream, b.taskQueue(pool, kind).name))
	}
	return err
}

// Unqueued returns those of a run's attempts that are in no queue: they were lost, or a worker has finished them.
func (b ops) Unqueued(ctx context.Context, attempts []*forayv1.Address) ([]*forayv1.Address, error) {
	if len(attempts) == 0 {
		return nil, nil
	}
	state, err := b.streamState(ctx, taskStream, runTasks(attempts[0].Pool, attempts[0].RunKey))
	queued := func(a *forayv1.Address) bool { return state.Subjects[taskSubject(a)] > 0 }
	return slices.DeleteFunc(slices.Clone(attempts), queued), err
}
