package engine

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/foray/foray/internal/runtime/health"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// A saved study starts in three steps. A claim in the pool's log fixes the run's
// id and the study, the run is submitted, and the claim is settled. If a process
// dies on the way, another renews the claim, and the id keeps it to one run.

const (
	// lease is how long a claim is left to its process. Two submissions at once
	// would make one run, but each would hold a part of the day's budget.
	lease = 15 * time.Second
	// missedAfter is how late an occurrence may be taken up under the rule "skip".
	missedAfter = time.Minute
)

// fireSchedules starts the pool's scheduled runs until ctx ends.
func (o *Orchestrator) fireSchedules(ctx context.Context) {
	if o.private() || o.cfg.StudyPool != o.cfg.Pool {
		return
	}
	o.repeat(ctx, func() error {
		err := o.fireDue(ctx, time.Now)
		if err != nil && ctx.Err() == nil && health.FaultOf(err) == nil {
			o.bus.Logger().Warn("cannot start a saved study; will try again", "error", err)
		}
		return err
	})
}

// fireDue starts what is due, and what another process left half started. A
// fault with one run does not keep the others from starting.
func (o *Orchestrator) fireDue(ctx context.Context, clock func() time.Time) (faults error) {
	// Each is tried once, even if that outlasts its lease or its interval, and
	// none counts as missed for having waited its turn.
	began := clock()
	tried := map[string]bool{}
	for {
		var next *forayv1.TriggerEvent_Claimed
		var c *claim
		now := clock()
		err := o.updateTriggers(ctx, now, func() (*forayv1.TriggerEvent, error) {
			next = o.nextDue(began, tried)
			return claimEvent(next), nil
		}, func() { c = o.triggers.claims[next.GetRunId()] })
		if err != nil || next == nil {
			return errors.Join(faults, err)
		}
		tried[next.Name] = true
		if next.Skipped {
			o.bus.Logger().Warn("skipped a missed time of a saved study", "study", next.Name, "due", next.DueAt.AsTime())
		} else if err := o.launch(ctx, c, now); !errors.As(err, &Refusal{}) {
			faults = errors.Join(faults, err)
		}
	}
}

func claimEvent(c *forayv1.TriggerEvent_Claimed) *forayv1.TriggerEvent {
	if c == nil {
		return nil
	}
	return &forayv1.TriggerEvent{Event: &forayv1.TriggerEvent_Claimed_{Claimed: c}}
}

// nextDue returns something to claim for a study that has not been tried, or nil.
func (o *Orchestrator) nextDue(now time.Time, tried map[string]bool) *forayv1.TriggerEvent_Claimed {
	for _, c := range o.triggers.claims {
		if !tried[c.Name] && !c.refused && now.Sub(c.renewed) >= lease {
			return c.TriggerEvent_Claimed
		}
	}
	for name, st := range o.triggers.studies {
		due := st.times.Latest(st.after, now)
		if due.IsZero() || st.paused || tried[name] {
			continue
		}
		id := name + due.UTC().Format("-20060102-150405")
		if o.cfg.Pool != "default" { // pools share the names of runs
			id += fmt.Sprintf("-%.3x", sha256.Sum256([]byte(o.cfg.Pool)))
		}
		skipped := st.Missed == forayv1.Missed_MISSED_SKIP && now.Sub(due) > missedAfter
		return &forayv1.TriggerEvent_Claimed{Name: name, RunId: id, DueAt: timestamppb.New(due), Skipped: skipped}
	}
	return nil
}

// launch submits a claimed run and settles the claim, unless the store fails.
func (o *Orchestrator) launch(ctx context.Context, c *claim, now time.Time) error {
	settled := &forayv1.TriggerEvent_Settled{RunId: c.RunId}
	log := o.bus.Logger().With("study", c.Name, "run_id", c.RunId)
	err := o.submitClaimed(ctx, c, now)
	switch {
	case err == nil:
		log.Info("started a saved study", "by", c.cause())
	case errors.Is(err, ErrExists):
		err = nil
	case errors.As(err, &Refusal{}):
		settled.Error = err.Error()
		log.Warn("a saved study was not started", "error", err)
	default:
		return fmt.Errorf("start run %s: %w", c.RunId, err)
	}
	return cmp.Or(o.updateTriggers(ctx, now, func() (*forayv1.TriggerEvent, error) {
		return &forayv1.TriggerEvent{Event: &forayv1.TriggerEvent_Settled_{Settled: settled}}, nil
	}, nil), err)
}

func (c *claim) cause() string {
	if c.Delivery != "" {
		return webhookUser(c.Delivery)
	}
	return "schedule:" + c.Name
}

func (o *Orchestrator) submitClaimed(ctx context.Context, c *claim, now time.Time) error {
	// No run is deleted before its claim is this old. After that, a missing one may have come and gone.
	if o.cfg.Retention > 0 && now.Sub(c.first) > o.cfg.Retention {
		if _, err := o.Summary(ctx, c.RunId); !errors.Is(err, ErrNotFound) {
			return cmp.Or(err, ErrExists)
		}
		return refuse("the start of run %s was cut short longer ago than runs are kept, so it is not tried again", c.RunId)
	}
	sub := Submission{ID: c.RunId, Study: c.saved.Study, User: c.saved.User, Unattended: true}
	sub.authors = []string{c.saved.SavedBy}
	return o.submitSaved(ctx, sub, c.study, c.cause(), c.earlier)
}
