package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/foray/foray/internal/domain/plan"
	"github.com/foray/foray/internal/engine/memory"
	"github.com/foray/foray/internal/engine/store"
	"github.com/foray/foray/internal/engine/studylog"
	"github.com/foray/foray/internal/runtime/health"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// expiringLog lists the runs that a pool's processes are deleting, each with its key.
// It is what finds a run's journals after a crash, once the run's own log is gone.
func expiringLog(pool string) string { return "expiring." + pool }

// removal is a run whose log has been deleted.
type removal struct {
	id string
	// at is a time at which the log still stood.
	at time.Time
	// home is its saved study, or nil.
	home *forayv1.StudyRef
}

// removeRuns deletes the logs and journals of the runs that are still due. A fault with
// one does not keep the others from going. It also finishes what an interrupted call began.
func (o *Orchestrator) removeRuns(
	ctx context.Context, runs []*forayv1.Run, due func(*plan.State) bool,
) (removed []removal, faults error) {
	if len(runs) > 0 {
		note := store.Entry(time.Now())
		for _, run := range runs {
			listed := &forayv1.Event_Created{Id: run.Id, Key: run.Key}
			note.Events = append(note.Events, &forayv1.Event{Event: &forayv1.Event_Created_{Created: listed}})
		}
		_ = o.store.Add(ctx, expiringLog(o.cfg.Pool), note) // without it, a crash leaves some journals behind
	}
	done := map[string]bool{}
	for _, run := range runs {
		gone, err := o.removeLog(ctx, run, due)
		if gone != nil {
			removed = append(removed, *gone)
			err = errors.Join(o.bus.DeleteJournals(ctx, run.Key), o.dropPrivateIndex(ctx, run, gone.at))
			done[run.Key] = err == nil
		}
		faults = errors.Join(faults, err)
	}
	if faults != nil {
		return removed, faults
	}
	return removed, o.finishNoted(ctx, done)
}

// removeLog deletes a log by compare-and-swap, so either this or a resume wins, and the other sees it.
func (o *Orchestrator) removeLog(
	ctx context.Context, listed *forayv1.Run, due func(*plan.State) bool,
) (gone *removal, err error) {
	err = o.with(ctx, listed.Id, func(r *run) error {
		if r.state.Created().GetKey() != listed.Key || !due(r.state) {
			return nil
		}
		// A study's history outlives the run, also if no one has opened the study since an upgrade.
		if err := o.recordState(ctx, r.state); err != nil {
			return fmt.Errorf("run %s must first be written into its study's history: %w", r.id, err)
		}
		if r.state.MadeByV010() {
			// A full store cannot record this, and the run must still be able to go.
			if err := memory.AttributePins(ctx, o.store, listed.Study.Subjects); err != nil && !health.IsFull(err) {
				return fmt.Errorf("the pins of run %s must first be given to their subjects: %w", r.id, err)
			}
		}
		going := &removal{id: r.id, at: time.Now(), home: r.state.Home()}
		err := o.store.Delete(ctx, logOf(r.id), r.cursor)
		r.reset()
		if err == nil {
			gone = going
		}
		return err
	})
	return gone, err
}

// dropPrivateIndex removes the index of the pool that served only this run.
func (o *Orchestrator) dropPrivateIndex(ctx context.Context, run *forayv1.Run, before time.Time) error {
	if run.Pool != plan.PrivatePool+run.Id {
		return nil
	}
	return o.shortenIndex(ctx, poolLog(run.Pool), map[string]time.Time{run.Id: before})
}

// finishNoted deletes the journals of the noted runs that are gone, but for those whose keys are done.
func (o *Orchestrator) finishNoted(ctx context.Context, done map[string]bool) error {
	notes, _, err := store.Entries(ctx, o.store, expiringLog(o.cfg.Pool))
	if err != nil {
		return err
	}
	var finished []string
	for _, note := range notes {
		standing := false
		for _, e := range note.Events {
			listed := e.GetCreated()
			if done[listed.Key] {
				continue
			}
			run, err := o.Summary(ctx, listed.Id)
			if run.GetKey() == listed.Key {
				standing = true
				continue
			}
			if err == nil || errors.Is(err, ErrNotFound) {
				err = o.bus.DeleteJournals(ctx, listed.Key)
			}
			if err != nil {
				return err
			}
		}
		// Another process may be working through a recent note.
		if !standing || time.Since(note.Time.AsTime()) > 24*time.Hour {
			finished = append(finished, note.Token)
		}
	}
	return o.store.Drop(ctx, expiringLog(o.cfg.Pool), finished)
}

// recordRemovals does the writing that follows from deleting runs.
func (o *Orchestrator) recordRemovals(ctx context.Context, removed []removal) error {
	marked := map[string]bool{}
	for _, gone := range removed {
		// A full stream could not take the tombstone that tells other replicas.
		if err := o.store.Delete(ctx, logOf(gone.id), store.Cursor{}); err != nil && !errors.Is(err, store.ErrConflict) {
			return err
		}
		if gone.home == nil {
			continue
		}
		home, _, err := o.findHome(ctx, gone.home, gone.id)
		if home != nil && !marked[home.Id] {
			marked[home.Id] = true
			_, err = o.markDeleted(ctx, home)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// markDeleted records which of a study's runs are gone, and returns the study's log.
func (o *Orchestrator) markDeleted(ctx context.Context, study *forayv1.StudyRef) (*studylog.Log, error) {
	log, err := studylog.Open(ctx, o.store, study.Id)
	if err != nil {
		return nil, err
	}
	for _, r := range log.Records() {
		if r.Run.Deleted {
			continue
		}
		run, err := o.Summary(ctx, r.Run.RunId)
		if errors.Is(err, ErrNotFound) || err == nil && run.Key != r.Key {
			err = log.MarkDeleted(ctx, r)
		}
		if err != nil {
			return nil, err
		}
	}
	return log, nil
}
