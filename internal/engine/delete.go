package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/domain/plan"
	"github.com/foray/foray/internal/engine/memory"
	"github.com/foray/foray/internal/engine/store"
	"github.com/foray/foray/internal/runtime/busops"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Deleting frees space before it needs any, so that it works on a full store. What it
// writes beforehand may fail, and what it must write comes last.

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
	blobs, err := busops.Of(o.bus).RunBlobs(ctx, run.Key, logOf(id), entries)
	if err != nil {
		return 0, err
	}
	o.finishWrapUp(ctx, run)
	// A caller that hangs up must not leave half a run.
	ctx = context.WithoutCancel(ctx)
	// Once the log is gone no second call can finish the work, so from then on a fault skips only its own step.
	removed, removing := o.removeRuns(ctx, []*forayv1.Run{run}, (*plan.State).Finished)
	if len(removed) == 0 {
		return 0, cmp.Or(removing, refuse("run %s was resumed or deleted just now (see foray status %[1]s)", id))
	}
	o.bus.Logger().Info("deleted a run", "run_id", id, "user", user)
	forgetting := memory.DropRun(ctx, o.store, run)
	blobsInDoubt, err = busops.Of(o.bus).ReleaseBlobs(ctx, blobs, func(before time.Time, keep func([]byte)) error {
		return o.oldRecords(ctx, before, keep)
	})
	if err := o.recordRemovals(ctx, removed); err != nil {
		o.bus.Logger().Warn("a run is deleted, but that could not be recorded", "run_id", id, "error", err)
	}
	return blobsInDoubt, errors.Join(removing, forgetting, err)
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

// oldRecords passes on the log entries of every pool's runs from before a time, and the names of
// the blobs that memory needs, which outlives runs.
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
	remembered, err := memory.NeededBlobs(ctx, o.store)
	for _, name := range remembered {
		keep([]byte(name))
	}
	return err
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
