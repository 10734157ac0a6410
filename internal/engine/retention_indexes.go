package engine

import (
	"context"
	"slices"
	"time"

	"github.com/foray/foray/internal/engine/store"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// shortenIndex drops the entries for runs that are gone. gone has, by id, the time before which an
// entry is for the run that went, and not for a later one of that id.
func (o *Orchestrator) shortenIndex(ctx context.Context, index string, gone map[string]time.Time) error {
	if len(gone) == 0 {
		return nil
	}
	entries, _, err := store.Entries(ctx, o.store, index)
	if err != nil {
		return err
	}
	var dead []string
	for _, entry := range entries {
		live := func(e *forayv1.Event) bool { return !entry.Time.AsTime().Before(gone[e.GetIndexed().GetRunId()]) }
		if !slices.ContainsFunc(entry.Events, live) {
			dead = append(dead, entry.Token)
		}
	}
	// Redis writes the rest again, and every replica then reads it again, so a few entries wait for more.
	if len(dead) < len(entries)/20 {
		return nil
	}
	return o.store.Drop(ctx, index, dead)
}

// dropDays empties the daily budget's logs up to cutoff. Only today's is ever read.
func (o *Orchestrator) dropDays(ctx context.Context, oldestRun, cutoff time.Time) error {
	const day = 24 * time.Hour
	end := time.Now().Add(-2 * day)
	if cutoff.Before(end) {
		end = cutoff
	}
	// The runs of the days that were too recent last time may be gone by now.
	for t := oldestRun.Add(-7 * day); t.Add(day).Before(end); t = t.Add(day) {
		entries, _, err := store.Entries(ctx, o.store, dayLog(dayOf(t)))
		if err != nil {
			return err
		}
		var tokens []string
		for _, entry := range entries {
			tokens = append(tokens, entry.Token)
		}
		if err := o.store.Drop(ctx, dayLog(dayOf(t)), tokens); err != nil {
			return err
		}
	}
	return nil
}
