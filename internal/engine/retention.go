package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/domain/plan"
	"github.com/foray/foray/internal/engine/store"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// expiringLog lists the runs of a pool that are being deleted, each with its key
// and, as the entry's time, the cutoff that it fell under. It is what finds a
// run's journals after a crash, once the run's own log is gone.
func expiringLog(pool string) string { return "expiring." + pool }

// expire deletes the pool's runs that ended more than Config.Retention before
// now, then the blobs that no run of any pool needs. It returns how many runs
// this call deleted. Replicas may call it at once, and it finishes what an
// interrupted call began. A run that is resumed first is kept whole.
func (o *Orchestrator) expire(ctx context.Context, now time.Time) (deleted int, err error) {
	if o.cfg.Retention <= 0 {
		return 0, nil
	}
	cutoff := now.Add(-o.cfg.Retention)
	// A run that cannot be read does not keep the others from going.
	listing := o.listExpired(ctx, cutoff)
	deleted, err = o.deleteListed(ctx)
	err = errors.Join(listing, err)
	if err == nil {
		err = o.bus.CollectBlobs(ctx, cutoff, func(before time.Time, keep func([]byte)) error {
			return o.oldRecords(ctx, before, keep)
		})
	}
	if err != nil {
		return deleted, fmt.Errorf("delete old runs: %w", err)
	}
	return deleted, nil
}

// expireHourly begins once the sweep has had time to wrap up what a crash left.
func (o *Orchestrator) expireHourly(ctx context.Context) {
	for wait := resendEvery * o.cfg.Sweep; o.cfg.Retention > 0; wait = time.Hour {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		deleted, err := o.expire(ctx, time.Now())
		if deleted > 0 {
			o.bus.Logger().Info("deleted old runs", "runs", deleted)
		}
		if err != nil && ctx.Err() == nil {
			o.bus.Logger().Warn("cannot delete old runs; will try again in an hour", "error", err)
		}
	}
}

// indexedBefore returns the ids that an index first listed before t.
func (o *Orchestrator) indexedBefore(ctx context.Context, index string, t time.Time) (ids []string, err error) {
	seen := map[string]bool{}
	_, err = store.Events(ctx, o.store, index, func(at time.Time, e *forayv1.Event) {
		if id := e.GetIndexed().GetRunId(); at.Before(t) && !seen[id] {
			seen[id] = true
			ids = append(ids, id)
		}
	})
	return ids, err
}

func (o *Orchestrator) expired(s *plan.State, cutoff time.Time) bool {
	return s.Finished() && s.Created().Pool == o.cfg.Pool && s.Summary().FinishedAt.AsTime().Before(cutoff)
}

func (o *Orchestrator) listExpired(ctx context.Context, cutoff time.Time) error {
	ids, err := o.indexedBefore(ctx, poolLog(o.cfg.Pool), cutoff)
	if err != nil {
		return err
	}
	var runs errgroup.Group
	runs.SetLimit(8)
	for _, id := range ids {
		runs.Go(func() error {
			return o.with(ctx, id, func(r *run) error {
				if !o.expired(r.state, cutoff) {
					return nil
				}
				listed := &forayv1.Event_Created{Id: id, Key: r.state.Created().Key}
				entry := store.Entry(cutoff, &forayv1.Event{Event: &forayv1.Event_Created_{Created: listed}})
				return o.store.Add(ctx, expiringLog(o.cfg.Pool), entry)
			})
		})
	}
	return runs.Wait()
}

// deleteListed works through the expiring log, and empties it.
func (o *Orchestrator) deleteListed(ctx context.Context) (deleted int, err error) {
	for {
		var entries []*forayv1.LogEntry
		cursor, err := o.store.Read(ctx, expiringLog(o.cfg.Pool), store.Cursor{}, func(e *forayv1.LogEntry) {
			entries = append(entries, e)
		})
		if errors.Is(err, store.ErrRewound) {
			continue
		}
		if err != nil || len(entries) == 0 {
			return deleted, err
		}
		for _, entry := range entries {
			did, err := o.deleteRun(ctx, entry.Events[0].GetCreated(), entry.Time.AsTime())
			if did {
				deleted++
			}
			if err != nil {
				return deleted, err
			}
		}
		if err := o.store.Delete(ctx, expiringLog(o.cfg.Pool), cursor); !errors.Is(err, store.ErrConflict) {
			return deleted, err
		}
	}
}

// deleteRun removes a run's log and then its journals. The log goes by
// compare-and-swap, so either this or a resume wins, and the other sees it.
func (o *Orchestrator) deleteRun(
	ctx context.Context, listed *forayv1.Event_Created, cutoff time.Time,
) (did bool, err error) {
	gone := false
	err = o.with(ctx, listed.Id, func(r *run) error {
		gone = r.state.Created().GetKey() != listed.Key
		if gone || !o.expired(r.state, cutoff) {
			return nil
		}
		// A study's history outlives the run, also if no one has opened the study since an upgrade.
		history, err := o.recordState(ctx, r.state)
		if err != nil {
			return err
		}
		err = o.store.Delete(ctx, logOf(r.id), r.cursor)
		did = err == nil
		r.reset()
		if did && history != nil {
			return history.MarkDeleted(ctx, history.Record(listed.Key))
		}
		return err
	})
	if err != nil || !did && !gone {
		return did, err
	}
	return did, o.bus.DeleteJournals(ctx, listed.Key)
}

// oldRecords passes on the log entries of every pool's runs from before a time.
func (o *Orchestrator) oldRecords(ctx context.Context, before time.Time, keep func([]byte)) error {
	ids, err := o.indexedBefore(ctx, runsLog, before)
	if err != nil {
		return err
	}
	for _, id := range ids {
		var encoding error
		_, err := o.store.Read(ctx, logOf(id), store.Cursor{}, func(entry *forayv1.LogEntry) {
			data, err := proto.Marshal(entry)
			encoding = errors.Join(encoding, err)
			keep(data)
		})
		// It may have been deleted meanwhile, or have lost its tail and kept the rest.
		if errors.Is(err, store.ErrRewound) {
			return o.oldRecords(ctx, before, keep)
		}
		if err := errors.Join(err, encoding); err != nil {
			return err
		}
	}
	return nil
}
