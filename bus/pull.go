package bus

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/foray/foray/internal/runtime/health"
	"github.com/foray/foray/internal/runtime/sleep"
)

const traceHeader = "traceparent"

// queue is one process's use of a durable consumer.
type queue struct {
	bus                  *Bus
	stream, name, filter string
	consumer             jetstream.Consumer
	// failures counts the pulls that have failed in a row.
	failures int
}

func (b *Bus) taskQueue(pool, kind string) queue {
	return queue{bus: b, stream: taskStream, name: pool + "_" + kind, filter: queueSubject(pool, kind) + ".>"}
}

func (b *Bus) resultQueue(pool string) queue {
	return queue{bus: b, stream: resultStream, name: pool, filter: resultSubject(pool, "*")}
}

// config has no BackOff, which replaces AckWait, and no MaxDeliver, which
// strands a message: attempts are counted in the log, crashes in the journal.
func (q *queue) config() jetstream.ConsumerConfig {
	return jetstream.ConsumerConfig{
		Durable: q.name, FilterSubject: q.filter, AckPolicy: jetstream.AckExplicitPolicy,
		AckWait: q.bus.cfg.AckWait, MaxAckPending: -1, MaxWaiting: 8192,
	}
}

// pull asks for up to n messages, and passes them on as they come, in batches
// of whatever has arrived. After any fault the next pull recreates what is missing.
func (q *queue) pull(ctx context.Context, n int, handle func([]jetstream.Msg)) {
	err := q.fetch(ctx, n, handle)
	if err == nil || ctx.Err() != nil {
		q.failures = 0
		return
	}
	q.failures++
	q.bus.cfg.Logger.Debug("pull interrupted", "queue", q.name, "error", err)
	q.consumer = nil
	q.bus.forget(q.stream)
	_ = q.bus.pause(ctx, sleep.Backoff(q.failures, 50*time.Millisecond, 5*time.Second)) // the caller checks ctx
}

func (q *queue) fetch(ctx context.Context, n int, handle func([]jetstream.Msg)) error {
	if q.consumer == nil {
		if err := q.open(ctx); err != nil {
			if ctx.Err() == nil && health.FaultOf(err) == nil {
				q.bus.cfg.Logger.Warn("cannot open a queue", "queue", q.name, "error", err)
			}
			return err
		}
	}
	ctx, cancel := q.bus.requestContext(ctx, 20*time.Second)
	defer cancel()
	asked := time.Now()
	batch, err := q.consumer.Fetch(n, jetstream.FetchContext(ctx), jetstream.FetchHeartbeat(2*time.Second))
	if err != nil {
		return err
	}
	// What the server sent while this process was suspended may have gone to another
	// worker since. To start on it would fence that worker, and waste its calls.
	arrivals := batch.Messages()
	tick := time.NewTicker(q.bus.cfg.AckWait / 6)
	defer tick.Stop()
	for awake := asked; ; awake = time.Now() {
		var msgs []jetstream.Msg
		select {
		case <-tick.C:
		case first, open := <-arrivals:
			if !open {
				return batch.Error()
			}
			msgs = append(msgs, first)
			for range len(arrivals) {
				msgs = append(msgs, <-arrivals)
			}
		}
		if time.Since(awake) > q.bus.cfg.AckWait/2 {
			return errSuspended
		}
		q.failures = 0
		if len(msgs) > 0 {
			handle(msgs)
		}
	}
}

var errSuspended = errors.New("the process was suspended, so it leaves what it was sent meanwhile")

// open goes straight to the consumer, so that a worker needs no right to the
// stream that all kinds share.
func (q *queue) open(ctx context.Context) error {
	b := q.bus
	return b.try(ctx, func(ctx context.Context) error {
		create := func(ctx context.Context) (err error) {
			q.consumer, err = b.js.CreateOrUpdateConsumer(ctx, q.stream, q.config())
			return err
		}
		subject := "$JS.API.CONSUMER.CREATE." + q.stream + "." + q.name + "." + q.filter
		if err := b.request(ctx, subject, create); !errors.Is(err, jetstream.ErrStreamNotFound) {
			return err
		}
		if _, err := b.createStream(ctx, q.stream); err != nil {
			return fmt.Errorf("open stream %s: %w", q.stream, err)
		}
		return b.request(ctx, subject, create)
	})
}
