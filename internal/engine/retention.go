package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/foray/foray/internal/domain/plan"
	"github.com/foray/foray/internal/engine/memory"
	"github.com/foray/foray/internal/engine/store"
	"github.com/foray/foray/internal/runtime/sleep"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// collectEvery is how often blobs are collected. Each time reads those that old records name.
const collectEvery = 12 * time.Hour

// expire deletes the runs that ended more than Config.Retention before now, and what memory, the
// indexes and the triggers' log hold from that time. If collect is set or a run went, it also removes
// the blobs that no run of any pool needs. It returns how many runs this call deleted. Replicas may
// call it at once, and it finishes what an interrupted call began. A run that is resumed first is kept whole.
func (o *Orchestrator) expire(ctx context.Context, now time.Time, collect bool) (deleted int, err error) {
	if o.cfg.Retention <= 0 {
		return 0, nil
	}
	cutoff := now.Add(-o.cfg.Retention)
	ids, oldest, err := o.indexedBefore(ctx, cutoff)
	if err != nil {
		return 0, fmt.Errorf("delete old runs: %w", err)
	}
	// No step's fault keeps the next from freeing space.
	runs, gone, listing := o.listExpired(ctx, ids, cutoff)
	removed, removing := o.removeRuns(ctx, runs, func(s *plan.State) bool { return endedBefore(s.Summary(), cutoff) })
	for _, r := range removed {
		gone[r.id] = r.at
	}
	faults := []error{listing, removing, memory.Expire(ctx, o.store, cutoff, now), o.dropDays(ctx, oldest, cutoff)}
	for _, index := range []string{poolLog(o.cfg.Pool), waitsLog, lateLog, runsLog} {
		faults = append(faults, o.shortenIndex(ctx, index, gone))
	}
	if collect || len(removed) > 0 {
		faults = append(faults, o.bus.CollectBlobs(ctx, cutoff, func(before time.Time, keep func([]byte)) error {
			return o.oldRecords(ctx, before, keep)
		}))
	}
	faults = append(faults, o.recordRemovals(ctx, removed), o.shortenTriggers(ctx, cutoff))
	// The mailbox is read a week back, so its requests must be remembered as long as webhooks are.
	faults = append(faults, o.people.Shorten(ctx, cutoff.Add(-triggersLinger)))
	if err := errors.Join(faults...); err != nil {
		return len(removed), fmt.Errorf("delete old runs: %w", err)
	}
	return len(removed), nil
}

// expireHourly begins once the sweep has had time to wrap up what a crash left.
func (o *Orchestrator) expireHourly(ctx context.Context) {
	var collected time.Time
	for wait := resendEvery * o.cfg.Sweep; o.cfg.Retention > 0; wait = time.Hour {
		if sleep.For(ctx, wait) != nil {
			return
		}
		collect := time.Since(collected) > collectEvery
		deleted, err := o.expire(ctx, time.Now(), collect)
		if collect && err == nil {
			collected = time.Now()
		}
		if deleted > 0 {
			o.bus.Logger().Info("deleted old runs", "runs", deleted)
		}
		if err != nil && ctx.Err() == nil {
			o.bus.Logger().Warn("cannot delete old runs; will try again in an hour", "error", err)
		}
	}
}

// indexedBefore returns the ids of the runs of every pool that were first listed before t, and the
// time of the oldest listing, which is t if there is none.
func (o *Orchestrator) indexedBefore(ctx context.Context, t time.Time) (ids []string, oldest time.Time, err error) {
	seen := map[string]bool{}
	oldest = t
	_, err = store.Events(ctx, o.store, runsLog, func(at time.Time, e *forayv1.Event) {
		if id := e.GetIndexed().GetRunId(); at.Before(t) && !seen[id] {
			seen[id] = true
			ids = append(ids, id)
		}
		if at.Before(oldest) {
			oldest = at
		}
	})
	return ids, oldest, err
}

func endedBefore(run *forayv1.Run, cutoff time.Time) bool {
	return run.FinishedAt != nil && run.FinishedAt.AsTime().Before(cutoff)
}

// listExpired returns those of some runs that this pool is to delete. It also returns the ids that
// name no run, each with the time before which an index's entry for it is dead.
func (o *Orchestrator) listExpired(
	ctx context.Context, ids []string, cutoff time.Time,
) (runs []*forayv1.Run, gone map[string]time.Time, faults error) {
	gone = map[string]time.Time{}
	baselines := map[string]string{}
	// The indexes are written first, so a recent entry may be for a run that is yet to come.
	settled := time.Now().Add(-time.Hour)
	for _, id := range ids {
		run, err := o.Summary(ctx, id)
		if errors.Is(err, ErrNotFound) {
			gone[id] = settled
			continue
		}
		due := false
		if err == nil && endedBefore(run, cutoff) {
			due, err = o.mayExpire(ctx, run, baselines)
		}
		if due {
			runs = append(runs, run)
		}
		faults = errors.Join(faults, err)
	}
	return runs, gone, faults
}

// mayExpire reports whether this pool's retention covers a run. It covers the pool's own and those of
// `foray run`, but not one that belongs to another pool's saved study, nor the one that a study's next
// run is to be compared with. baselines remembers those, by the study's id.
func (o *Orchestrator) mayExpire(ctx context.Context, run *forayv1.Run, baselines map[string]string) (bool, error) {
	private := strings.HasPrefix(run.Pool, plan.PrivatePool)
	if run.Pool != o.cfg.Pool && !private {
		return false, nil
	}
	if run.SavedStudy == "" {
		return true, nil
	}
	var named *forayv1.StudyRef
	if err := o.read(ctx, run.Id, func(s *plan.State) { named = s.Home() }); err != nil || named == nil {
		return false, ignoreNotFound(err)
	}
	home, _, err := o.findHome(ctx, named, run.Id)
	if err != nil || home == nil {
		return err == nil, err
	}
	if private && home.Pool != o.cfg.Pool {
		return false, nil
	}
	if _, known := baselines[home.Id]; !known {
		var members []member
		s := o.triggersOf(home.Pool)
		err := s.update(ctx, o.store, time.Now(), nil, func() {
			if st := s.find(home); st != nil {
				members = slices.Clone(st.members)
			}
		})
		if err != nil {
			return false, err
		}
		baseline, err := o.baseline(ctx, home, members)
		if err != nil {
			return false, err
		}
		baselines[home.Id] = baseline
	}
	return baselines[home.Id] != run.Id, nil
}

func ignoreNotFound(err error) error {
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}
