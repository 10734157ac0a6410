package bus

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/foray/foray/internal/runtime/health"
)

// reconcileEvery is how often what Prepare made is checked.
const reconcileEvery = 10 * time.Second

// Prepare creates the shared streams, and the journals and consumers of a
// pool's kinds, so that a backlog can be seen before any worker runs and a
// worker need not be allowed to create a stream. Even if it fails, the bus
// goes on making whatever of these is missing until it is closed. Calls add up.
func (b *Bus) Prepare(ctx context.Context, pool string, kinds []string) error {
	b.mu.Lock()
	if b.prepared == nil {
		b.prepared = map[string][]string{}
		b.background.Go(b.reconcile)
	}
	all := slices.Concat(b.prepared[pool], kinds)
	slices.Sort(all)
	b.prepared[pool] = slices.Compact(all)
	b.mu.Unlock()
	return b.prepare(ctx, pool, kinds)
}

func (b *Bus) prepare(ctx context.Context, pool string, kinds []string) error {
	streams := []string{taskStream, resultStream, blobStream, cacheStream, rateStream}
	queues := []queue{b.resultQueue(pool)}
	for _, kind := range kinds {
		streams = append(streams, journalStreamPrefix+kind)
		queues = append(queues, b.taskQueue(pool, kind))
	}
	for _, name := range streams {
		b.forget(name)
		if _, err := b.stream(ctx, name); err != nil {
			return err
		}
	}
	for _, q := range queues {
		// One that exists keeps its AckWait, which sets its workers' heartbeats.
		err := b.try(ctx, func(ctx context.Context) error {
			_, err := b.js.Consumer(ctx, q.stream, q.name)
			if errors.Is(err, jetstream.ErrConsumerNotFound) {
				_, err = b.js.CreateConsumer(ctx, q.stream, q.config())
			}
			return err
		})
		if err != nil && !errors.Is(err, jetstream.ErrConsumerExists) {
			return fmt.Errorf("create the queue %s: %w", q.name, err)
		}
	}
	return nil
}

func (b *Bus) reconcile() {
	wake, stop := b.events.wakeOn(reconnection, creation)
	defer stop()
	for {
		select {
		case <-b.ctx.Done():
			return
		case <-wake:
		case <-time.After(reconcileEvery):
		}
		b.mu.Lock()
		pools := maps.Clone(b.prepared)
		b.mu.Unlock()
		for pool, kinds := range pools {
			if err := b.prepare(b.ctx, pool, kinds); err != nil && b.ctx.Err() == nil && health.FaultOf(err) == nil {
				b.cfg.Logger.Warn("cannot prepare the pool", "pool", pool, "error", err)
			}
		}
	}
}
