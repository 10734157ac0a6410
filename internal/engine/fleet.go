package engine

import (
	"context"
	"slices"
	"time"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// rollCall is how long workers get to answer an orchestrator that is not running.
const rollCall = 500 * time.Millisecond

// Workers returns the pool's live workers, by kind.
func (o *Orchestrator) Workers(ctx context.Context) ([]*forayv1.Announcement, error) {
	// Without a connection, the roster only holds who was there before.
	if err := o.bus.Ready(); err != nil && o.Running() {
		return nil, err
	}
	if !o.listening.Load() {
		ctx, cancel := context.WithTimeout(ctx, rollCall)
		defer cancel()
		if err := o.bus.Announcements(ctx, o.cfg.Pool, o.roster.hear); err != nil {
			return nil, err
		}
		<-ctx.Done()
	}
	return o.roster.live(), nil
}

// showWaits marks the queued tasks of a fresh view for which no worker is alive.
func (o *Orchestrator) showWaits(run *forayv1.Run) *forayv1.Run {
	if !o.listening.Load() || run.Pool != o.cfg.Pool {
		return run
	}
	kinds := o.roster.kinds()
	for _, t := range run.Tasks {
		kind := t.Spec.Kind
		if t.Status == forayv1.TaskStatus_TASK_STATUS_RUNNING && kinds[kind].GetSlots() == 0 {
			t.Status = forayv1.TaskStatus_TASK_STATUS_WAITING
			t.Error = "waiting for a worker of kind " + kind
			if !slices.Contains(run.WaitingFor, kind) {
				run.WaitingFor = append(run.WaitingFor, kind)
			}
		}
	}
	return run
}

// Abandoned reports whether a run has not ended and no process serves its pool.
func (o *Orchestrator) Abandoned(ctx context.Context, run *forayv1.Run) bool {
	if run.FinishedAt != nil {
		return false
	}
	served, err := o.bus.Served(ctx, run.Pool)
	return err == nil && !served
}
