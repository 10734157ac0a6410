package workers

import (
	"context"
	"errors"
	"log/slog"

	"github.com/foray/foray/bus"
	"github.com/foray/foray/internal/runtime/busops"
	"github.com/foray/foray/internal/runtime/journal"
	"github.com/foray/foray/internal/runtime/telemetry"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const (
	// maxCrashes is how many deliveries of an attempt may die without progress.
	maxCrashes = 4
	// suspectCrashes is how many make a task a suspect. A task that kills its
	// worker takes those beside it along, and they come back together, so a
	// worker runs one suspect at a time.
	suspectCrashes = 2
)

// delivery is one arrival of a task's attempt at this worker.
type delivery struct {
	worker  *Worker
	task    *forayv1.Task
	brakes  *forayv1.Brakes
	journal *journal.Journal
	log     *slog.Logger
	// draining ends when no call may start any more.
	draining context.Context
}

// handle takes one delivery from claim to result. ctx ends when calls must be
// cut, and draining when none may start.
func (w *Worker) handle(ctx, draining context.Context, task *forayv1.Task, sentBy string) bus.Verdict {
	a := task.Address
	log := telemetry.RunLogger(w.cfg.Bus.Logger(), a.RunId, task.Traceparent, "task_id", a.TaskId, "attempt", a.Attempt)
	w = w.equippedFor(task)
	d := &delivery{
		worker: w, task: task, brakes: w.brakesFor(task), journal: journal.Open(w.cfg.Bus, a), log: log, draining: draining,
	}
	claim := d.newClaim(sentBy)
	claimed, err := d.journal.Seize(ctx, a.Attempt, claim, func() bool { return d.over() || d.suspect() })
	if err == nil && !claimed && !d.over() {
		// A suspect waits for its turn unclaimed, so that another's crash is not counted against it.
		select {
		case w.suspect <- struct{}{}:
			defer func() { <-w.suspect }()
		case <-draining.Done():
			return bus.HandedBack
		}
		claimed, err = d.journal.Seize(ctx, a.Attempt, claim, d.over)
	}
	if err != nil {
		log.Warn("cannot claim the task", "error", err)
		return bus.HandedBack
	}
	return d.verdict(d.complete(ctx, claimed))
}

func (d *delivery) newClaim(sentBy string) *forayv1.JournalEntry {
	entry := journal.NewClaim(d.worker.id, sentBy)
	claim := entry.GetClaim()
	for _, tool := range d.worker.spec.Tools {
		if d.brakes.Tools[tool.Name] > 0 {
			claim.Tools = append(claim.Tools, tool.Name)
		}
		if tool.Replayable != nil {
			entry.Format = busops.GuardedClaimFormat
		}
	}
	return entry
}

// over reports whether the attempt was revoked, has ended or was followed by another.
func (d *delivery) over() bool {
	j, attempt := d.journal, d.task.Address.Attempt
	superseded := j.Last() != nil && j.Last().Attempt > attempt
	return j.Revoked >= attempt || j.Result(attempt) != nil || superseded
}

func (d *delivery) suspect() bool {
	return crashes(d.journal.Deliveries, d.task.Address.Attempt) >= suspectCrashes
}

// complete runs the attempt if this worker has claimed it, and reports its result.
func (d *delivery) complete(ctx context.Context, claimed bool) error {
	var result *forayv1.Result
	var err error
	if claimed {
		result, err = d.execute(ctx)
	}
	if !claimed || errors.Is(err, errRevoked) {
		// An attempt that is over is reported again: the log may have forgotten it,
		// or have charged its calls in flight at their reservations.
		result = d.journal.Settlement(d.task.Address, errRevoked.Error())
	} else if err != nil {
		return err
	}
	return d.worker.cfg.Bus.Report(context.WithoutCancel(ctx), result)
}

func (d *delivery) verdict(err error) bus.Verdict {
	switch {
	case errors.Is(err, bus.ErrConflict):
		d.log.Info("the task was taken over or revoked")
		return bus.Fenced
	case errors.Is(err, errDraining):
		d.log.Info("the task was handed back")
		return bus.HandedBack
	case err != nil:
		d.log.Warn("the task was handed back", "error", err)
		return bus.HandedBack
	}
	return bus.Finished
}

// crashes counts the deliveries of an attempt that died without finishing a step.
func crashes(deliveries []*journal.Delivery, attempt int32) (n int) {
	for _, d := range deliveries {
		progress := d.Closed()
		for _, s := range d.Steps {
			progress = progress || s.Outcome != nil
		}
		if d.Attempt == attempt && !progress {
			n++
		}
	}
	return n
}
