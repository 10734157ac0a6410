package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/domain/plan"
	"github.com/foray/foray/internal/engine/memory"
	"github.com/foray/foray/internal/engine/store"
	"github.com/foray/foray/internal/engine/studylog"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Deleting frees space before it needs any, so that it works on a full store. What it
// writes beforehand may fail, and what it must write comes last.

// expiringLog lists the runs that a pool's processes are deleting, each with its key.
// It is what finds a run's journals after a crash, once the run's own log is gone.
func expiringLog(pool string) string { return "expiring." + pool }

// Delete removes a run of any pool that has ended: its log, its journals, what memory learnt from it,
// and the blobs that nothing else names. Pins and a study's record of it stay. It returns how many
// blobs stay only because a task under way may be about to name them.
func (o *Orchestrator) Delete(ctx context.Context, id, user string) (blobsInDoubt int, err error) {
	run, err := o.Summary(ctx, id)
	if err != nil {
		return 0, err
	}
	if run.FinishedAt == nil {
		return 0, refuse("run %s has not ended (cancel it first: foray cancel %[1]s)", id)
	}
	var entries [][]byte
	if err := o.encodedLog(ctx, id, func(entry []byte) { entries = append(entries, entry) }); err != nil {
		return 0, err
	}
	blobs, err := o.bus.RunBlobs(ctx, run.Key, logOf(id), entries)
	if err != nil {
		return 0, err
	}
	o.finishWrapUp(ctx, run)
	// A caller that hangs up must not leave half a run.
	ctx = context.WithoutCancel(ctx)
	removed, err := o.removeRuns(ctx, []*forayv1.Run{run}, (*plan.State).Finished)
	if err != nil {
		return 0, err
	}
	if len(removed) == 0 {
		return 0, refuse("run %s was resumed or deleted just now (see foray status %[1]s)", id)
	}
	o.bus.Logger().Info("deleted a run", "run_id", id, "user", user)
	forgetting := memory.DropRun(ctx, o.store, run)
	blobsInDoubt, err = o.bus.ReleaseBlobs(ctx, blobs, func(before time.Time, keep func([]byte)) error {
		return o.oldRecords(ctx, before, keep)
	})
	if err := o.recordRemovals(ctx, removed); err != nil {
		o.bus.Logger().Warn("a run is deleted, but that could not be recorded", "run_id", id, "error", err)
	}
	return blobsInDoubt, errors.Join(forgetting, err)
}

// finishWrapUp gives back the hold of a run whose process died as it ended, which no sweep could do later.
func (o *Orchestrator) finishWrapUp(ctx context.Context, ended *forayv1.Run) {
	open, err := o.openIn(ctx, poolLog(ended.Pool))
	if err == nil && slices.Contains(open, ended.Id) {
		err = o.with(ctx, ended.Id, func(r *run) error {
			if !r.state.Finished() {
				return nil
			}
			return o.wrapUp(ctx, r.state)
		})
	}
	o.warn(ctx, ended.Id, err)
}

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
		if _, err := o.recordState(ctx, r.state); err != nil {
			return err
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

// oldRecords passes on the log entries of every pool's runs from before a time.
func (o *Orchestrator) oldRecords(ctx context.Context, before time.Time, keep func([]byte)) error {
	ids, _, err := o.indexedBefore(ctx, before)
	if err != nil {
		return err
	}
	for _, id := range ids {
		if err := o.encodedLog(ctx, id, keep); err != nil {
			return err
		}
	}
	return nil
}

func (o *Orchestrator) encodedLog(ctx context.Context, id string, visit func(entry []byte)) error {
	entries, _, err := store.Entries(ctx, o.store, logOf(id))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		data, err := proto.Marshal(entry)
		if err != nil {
			return err
		}
		visit(data)
	}
	return nil
}
