package engine

import (
	"context"
	"strings"
	"unicode/utf8"

	"github.com/foray/foray/internal/domain/plan"
	"github.com/foray/foray/internal/engine/memory"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Cancel stops a run of any pool. When it returns, no worker can start another
// call for the run. Calls in flight count as unconfirmed until they have ended.
// Cancelling again only brings that usage up to date.
func (o *Orchestrator) Cancel(ctx context.Context, id, user string) error {
	return o.update(ctx, id, func(b *plan.Batch, s *plan.State) error {
		// Another process may have finished what this very call began.
		if s.Summary().Status == forayv1.RunStatus_RUN_STATUS_CANCELLED {
			return o.correctUsage(ctx, b, s)
		}
		return refusing(id, b.Cancel(user))
	})
}

// Pause stops dispatch and the run's clock until Resume. Tasks that were handed out go on to their end.
func (o *Orchestrator) Pause(ctx context.Context, id, user string) error {
	return o.update(ctx, id, func(b *plan.Batch, _ *plan.State) error { return refusing(id, b.Pause(user)) })
}

const maxUserText = 2000

func checkText(what, text string) error {
	if !utf8.ValidString(text) || utf8.RuneCountInString(text) > maxUserText {
		return refuse("%s must be UTF-8 text of at most %d characters", what, maxUserText)
	}
	return nil
}

// Steer adds to a run's goal. Finished work is kept; if a model made the plan,
// it plans the rest again.
func (o *Orchestrator) Steer(ctx context.Context, id, text, user string) error {
	text = strings.TrimSpace(text)
	if text == "" {
		return refuse("say what to add to the goal")
	}
	if err := checkText("an addition to the goal", text); err != nil {
		return err
	}
	return o.update(ctx, id, func(b *plan.Batch, _ *plan.State) error { return refusing(id, b.Steer(text, user)) })
}

// PinnedBy returns who set the pin that later runs would get for a cell, or "". The run is as in MemoryOf.
func (o *Orchestrator) PinnedBy(ctx context.Context, id, subject, aspect string) (string, error) {
	known, err := o.MemoryOf(ctx, id, subject)
	return known.Pin(aspect).GetUser(), err
}

// Pin sets a cell by hand, in a run and in later runs with that subject and
// aspect. A pin with no value lifts the run's own, and leaves a newer one to later runs.
func (o *Orchestrator) Pin(ctx context.Context, id string, pin *forayv1.Pin) error {
	if err := checkText("a pin's value and note", pin.Value+pin.Note); err != nil {
		return err
	}
	err := o.update(ctx, id, func(b *plan.Batch, s *plan.State) error {
		pin.SetOn = s.Subject(pin.Subject)
		if pin.SetOn != nil {
			pin.Subject = pin.SetOn.Name
		}
		return refusing(id, b.Pin(pin))
	})
	if err != nil {
		return err
	}
	return memory.Pin(ctx, o.store, pin)
}
