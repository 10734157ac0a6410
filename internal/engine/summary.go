package engine

import (
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/foray/foray/internal/domain/plan"
	"github.com/foray/foray/internal/engine/store"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// entryOf wraps events that s has applied. If they leave the run ended, the entry carries its summary.
func entryOf(s *plan.State, at time.Time, events ...*forayv1.Event) *forayv1.LogEntry {
	entry := store.Entry(at, events...)
	if s.Finished() {
		entry.Summary = summaryOf(s)
	}
	return entry
}

func summaryOf(s *plan.State) *forayv1.StoredSummary {
	return &forayv1.StoredSummary{Run: s.Summary(), Revision: s.Revision()}
}

// Summary is Get without the findings and what follows from them, and with only
// the running tasks and the first 100 open waits.
func (o *Orchestrator) Summary(ctx context.Context, id string) (*forayv1.Run, error) {
	stored, err := o.summarize(ctx, id)
	return stored.GetRun(), err
}

// summarize folds a run's log only if the run has not ended, or its last entry has no summary.
func (o *Orchestrator) summarize(ctx context.Context, id string) (stored *forayv1.StoredSummary, err error) {
	if err := CheckID(id); err != nil {
		return nil, err
	}
	if !o.isCached(id) {
		last, err := store.Last(ctx, o.store, logOf(id))
		switch {
		case err != nil:
			return nil, err
		case last == nil:
			return nil, notFound(id)
		case last.Summary != nil:
			return last.Summary, nil
		}
	}
	err = o.with(ctx, id, func(r *run) error {
		if r.state.Created() == nil {
			return notFound(id)
		}
		stored = summaryOf(r.state)
		o.showWaits(stored.Run)
		o.addSummary(ctx, r)
		return nil
	})
	return stored, err
}

// addSummary spares the next reader the fold of a run that v0.1.0 ended. A reader need not be able to write.
func (o *Orchestrator) addSummary(ctx context.Context, r *run) {
	if r.summarized || !r.state.Finished() {
		return
	}
	if err := o.append(ctx, r, entryOf(r.state, time.Now())); err != nil {
		o.bus.Logger().Debug("cannot store a run's summary", "run_id", r.id, "error", err)
	}
}

// Runs yields a summary of every run, the newest first. It loads each only
// when it is asked for. The caller must not change them.
func (o *Orchestrator) Runs(ctx context.Context) iter.Seq2[*forayv1.Run, error] {
	return o.RunsAfter(ctx, "")
}

// RunsAfter is Runs from the run that follows a given one in the list, or with none, from the newest.
func (o *Orchestrator) RunsAfter(ctx context.Context, after string) iter.Seq2[*forayv1.Run, error] {
	return o.summaries(ctx, func(yield func(string, error) bool) {
		reached := after == ""
		seen := map[string]bool{}
		for id, err := range o.indexedSince(ctx, runsLog, time.Time{}) {
			if err != nil || reached && !seen[id] {
				if !yield(id, err) {
					return
				}
			}
			seen[id] = true
			reached = reached || id == after
		}
	})
}

// summaries yields those of the runs that still exist, each once.
func (o *Orchestrator) summaries(ctx context.Context, ids iter.Seq2[string, error]) iter.Seq2[*forayv1.Run, error] {
	return func(yield func(*forayv1.Run, error) bool) {
		seen := map[string]bool{}
		for id, err := range ids {
			if err != nil {
				yield(nil, err)
				return
			}
			if seen[id] {
				continue
			}
			seen[id] = true
			run, err := o.Summary(ctx, id)
			if !errors.Is(err, ErrNotFound) && !yield(run, err) {
				return
			}
		}
	}
}

// indexedSince yields the ids that an index has listed since a time, the latest first.
func (o *Orchestrator) indexedSince(ctx context.Context, index string, t time.Time) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for entry, err := range o.store.Backward(ctx, index) {
			if err != nil {
				yield("", err)
				return
			}
			if entry.Time.AsTime().Before(t) {
				return
			}
			for _, e := range slices.Backward(entry.Events) {
				if !yield(e.GetIndexed().GetRunId(), nil) {
					return
				}
			}
		}
	}
}
