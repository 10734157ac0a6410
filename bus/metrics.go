package bus

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/metric/noop"
)

// Metrics returns the meter provider of everything on this bus.
func (b *Bus) Metrics() metric.MeterProvider {
	if b.cfg.Metrics == nil {
		return noop.NewMeterProvider()
	}
	return b.cfg.Metrics
}

// Arrival says how a task came.
type Arrival struct {
	// SentBy is the traceparent of the span that sent it.
	SentBy string
	// First is false for a message that was delivered before.
	First bool
	// Waited is the time since the message was queued.
	Waited time.Duration
}

func arrivalOf(msg jetstream.Msg) Arrival {
	how := Arrival{SentBy: header(msg.Headers(), traceHeader)}
	if meta, err := msg.Metadata(); err == nil {
		how.First = meta.NumDelivered == 1
		how.Waited = max(0, time.Since(meta.Timestamp))
	}
	return how
}

// Backlog is the state of a kind's queue.
type Backlog struct {
	// Queued tasks have not been delivered. Those InFlight have, and are not finished.
	Queued, InFlight int
	// Oldest is how long the first queued task has waited.
	Oldest time.Duration
}

// Backlog returns the state of a kind's queue, whether or not it ever had a worker.
func (b *Bus) Backlog(ctx context.Context, pool, kind string) (Backlog, error) {
	var backlog Backlog
	var delivered uint64
	q := b.taskQueue(pool, kind)
	err := b.try(ctx, func(ctx context.Context) error {
		consumer, err := b.js.Consumer(ctx, taskStream, q.name)
		if err == nil {
			info := consumer.CachedInfo()
			backlog.Queued = int(info.NumPending)
			backlog.InFlight = info.NumAckPending
			delivered = info.Delivered.Stream
		}
		if !errors.Is(err, jetstream.ErrConsumerNotFound) {
			return err
		}
		state, err := b.streamState(ctx, taskStream, q.filter)
		backlog.Queued = len(state.Subjects)
		return err
	})
	if err == nil && backlog.Queued > 0 {
		var first *jetstream.RawStreamMsg
		first, err = b.get(ctx, taskStream, q.filter, delivered+1)
		if first != nil {
			backlog.Oldest = max(0, time.Since(first.Time))
		}
	}
	if err != nil {
		return Backlog{}, fmt.Errorf("read the %s queue: %w", kind, err)
	}
	return backlog, nil
}
