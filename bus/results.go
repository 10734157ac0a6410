package bus

import (
	"context"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Report queues the result of an attempt.
func (b *Bus) Report(ctx context.Context, r *forayv1.Result) error {
	msg, err := b.pack(ctx, resultSubject(r.Address.Pool, r.Address.Kind), r)
	if err != nil {
		return err
	}
	_, _, err = b.publish(ctx, resultStream, msg)
	return err
}

// Results hands a pool's results to apply in batches, until ctx ends. The
// results of a run for which apply fails are delivered again. Calls for
// different runs are concurrent.
func (b *Bus) Results(ctx context.Context, pool string, apply func(runID string, results []*forayv1.Result) error) {
	q := b.resultQueue(pool)
	for ctx.Err() == nil {
		q.pull(ctx, 512, func(msgs []jetstream.Msg) { b.applyResults(ctx, pool, msgs, apply) })
	}
}

func (b *Bus) applyResults(
	ctx context.Context, pool string, msgs []jetstream.Msg, apply func(string, []*forayv1.Result) error,
) {
	results := map[string][]*forayv1.Result{}
	sources := map[string][]jetstream.Msg{}
	for _, msg := range msgs {
		r := &forayv1.Result{}
		err := b.unpack(ctx, msg.Headers(), msg.Data(), r)
		// Permissions tie a worker to its subject, so it cannot answer for another kind.
		if err == nil && msg.Subject() != resultSubject(pool, r.Address.GetKind()) {
			err = errUnreadable
		}
		if err != nil {
			b.reject(msg, err)
			continue
		}
		run := r.Address.RunId
		results[run] = append(results[run], r)
		sources[run] = append(sources[run], msg)
	}
	var runs sync.WaitGroup
	for run := range results {
		runs.Go(func() {
			err := apply(run, results[run])
			for _, msg := range sources[run] {
				if err == nil {
					_ = msg.Ack()
				} else {
					_ = msg.NakWithDelay(redeliveryPause(msg, time.Second))
				}
			}
		})
	}
	runs.Wait()
}

// ResultsWaiting returns the positions of a pool's first and last result that have not been applied, or zeros.
// Positions rise, so a result has been applied once the first is past it.
func (b ops) ResultsWaiting(ctx context.Context, pool string) (first, last uint64, err error) {
	newest, err := b.getLast(ctx, resultStream, resultSubject(pool, "*"))
	if newest == nil {
		return 0, 0, err
	}
	oldest, err := b.get(ctx, resultStream, resultSubject(pool, "*"), 1)
	if oldest == nil {
		return 0, 0, err
	}
	return oldest.Sequence, newest.Sequence, nil
}
