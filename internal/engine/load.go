package engine

import (
	"maps"
	"slices"
	"time"

	"github.com/foray/foray/internal/domain/plan"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func newLoad() *forayv1.Presence_Load {
	return &forayv1.Presence_Load{Held: map[string]int32{}, Deferred: map[string]int32{}}
}

// noteLoad keeps a run's load as the sweep sees it. A scrape reads that, so that it never waits for the store.
func (r *run) noteLoad() {
	s := r.state
	if s.Created() == nil || s.Finished() {
		r.load.Store(nil)
		return
	}
	now := time.Now()
	load := newLoad()
	load.QuietSeconds = s.Quiet(now).Seconds()
	if s.Paused() {
		load.Paused = 1
	} else {
		load.Running = 1
	}
	for kind, n := range s.Held(now) {
		load.Held[kind] = int32(n)
	}
	for _, outage := range s.Outages() {
		load.Deferred[outage.Models[0]] = 1
	}
	r.load.Store(load)
}

func addLoad(total, more *forayv1.Presence_Load) {
	total.Running += more.GetRunning()
	total.Paused += more.GetPaused()
	total.QuietSeconds = max(total.QuietSeconds, more.GetQuietSeconds())
	for kind, n := range more.GetHeld() {
		total.Held[kind] += n
	}
	for model, n := range more.GetDeferred() {
		total.Deferred[model] += n
	}
}

// ownLoad is that of the open runs whose home this is.
func (o *Orchestrator) ownLoad() *forayv1.Presence_Load {
	total := newLoad()
	o.mu.Lock()
	defer o.mu.Unlock()
	for id := range o.open {
		if r := o.runs[id]; r != nil && o.home(id) == o.name {
			addLoad(total, r.load.Load())
		}
	}
	return total
}

// poolLoad adds what the other replicas have announced, so that all report the same.
func (o *Orchestrator) poolLoad() *forayv1.Presence_Load {
	total := o.ownLoad()
	for _, p := range o.replicas.live() {
		addLoad(total, p.load)
	}
	return total
}

// heldTasks counts the tasks that are ready but not dispatched. It lists the
// built-in specialists, the announced kinds and any more, even if they have none.
func (o *Orchestrator) heldTasks(load *forayv1.Presence_Load, more ...string) map[string]int32 {
	held := map[string]int32{plan.KindSearch: 0, plan.KindSummarize: 0, plan.KindReport: 0}
	for _, kind := range slices.AppendSeq(more, maps.Keys(o.roster.kinds())) {
		held[kind] = 0
	}
	maps.Copy(held, load.Held)
	return held
}
