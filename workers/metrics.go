package workers

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/foray/foray/internal/journal"
	"github.com/foray/foray/internal/metrics"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func (w *Worker) meter() metrics.Meter { return metrics.For(w.cfg.Bus.Metrics(), w.cfg.Pool) }

// watchSlots starts the worker's series, and reports its slots until stop is called.
func (w *Worker) watchSlots(ctx context.Context, busy *atomic.Int64) (stop func()) {
	m, kind := w.meter(), w.spec.Kind
	for _, outcome := range []string{metrics.Done, metrics.Failed, metrics.HandedBack, metrics.Lost} {
		m.Add(ctx, metrics.Tasks, 0, kind, outcome)
	}
	for name := range w.tools {
		m.Add(ctx, metrics.ToolCalls, 0, kind, name)
		m.Add(ctx, metrics.ToolErrors, 0, kind, name)
	}
	return m.Watch(func(_ context.Context, set metrics.Set) {
		set(metrics.Slots, float64(w.cfg.Slots), kind)
		set(metrics.BusySlots, float64(busy.Load()), kind)
	}, metrics.Slots, metrics.BusySlots)
}

// measureEnd records the journal's last delivery, which finished its attempt.
func (w *Worker) measureEnd(ctx context.Context, j *journal.Journal, result *forayv1.Result) {
	outcome := metrics.Done
	if result.Failure != nil {
		outcome = metrics.Failed
	}
	j.Measure(ctx, w.meter(), w.spec.Kind, j.Last(), time.Now(), outcome, result)
}
