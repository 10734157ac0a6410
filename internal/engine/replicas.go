package engine

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"sync"
	"time"

	"github.com/foray/foray/internal/runtime/busops"
	"github.com/foray/foray/internal/runtime/wake"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Each run has a home among the pool's orchestrators, which sweeps it and applies its results, so
// that replicas seldom meet on a log. Each works the homes out for itself from whom it has heard.
// They need not agree: any replica may advance any run, and the log decides.

// silentSweeps is how many announcements a replica may miss before its runs move.
const silentSweeps = 5

// replicas holds the latest announcement of each of the pool's other orchestrators.
type replicas struct {
	mu     sync.Mutex
	byName map[string]presence
}

type presence struct {
	load *forayv1.Presence_Load
	// until is when it counts as gone, unless it is heard again.
	until time.Time
}

// hear reports whether the replica is new.
func (r *replicas) hear(p *forayv1.Presence, life time.Duration) (isNew bool) {
	if p.Leaving {
		r.forget(p.Name)
		return false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byName == nil {
		r.byName = map[string]presence{}
	}
	_, known := r.byName[p.Name]
	r.byName[p.Name] = presence{p.Load, time.Now().Add(life)}
	return !known
}

func (r *replicas) forget(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.byName, name)
}

func (r *replicas) live() map[string]presence {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.byName, func(_ string, p presence) bool { return time.Now().After(p.until) })
	return maps.Clone(r.byName)
}

// home names the replica of a run, by rendezvous hashing: when one comes or goes, only its own runs move.
func (o *Orchestrator) home(id string) string {
	weight := func(name string) uint64 {
		sum := sha256.Sum256([]byte(name + " " + id))
		return binary.BigEndian.Uint64(sum[:])
	}
	home := o.name
	for name := range o.replicas.live() {
		if weight(name) > weight(home) {
			home = name
		}
	}
	return home
}

// routeResults hands results to their run's home. If that fails, it applies them here.
func (o *Orchestrator) routeResults(ctx context.Context, id string, results []*forayv1.Result) error {
	if home := o.home(id); home != o.name {
		err := busops.Of(o.bus).Peers(o.cfg.Pool).HandOver(ctx, home, id, results)
		if err == nil {
			return nil
		}
		o.bus.Logger().Debug("cannot hand results to the run's home", "run_id", id, "error", err)
		o.replicas.forget(home)
	}
	return o.applyResults(ctx, id, results)
}

// joinReplicas announces this orchestrator while it can work, and takes the results that others hand it.
func (o *Orchestrator) joinReplicas(ctx context.Context) {
	if o.private() {
		return
	}
	peers := busops.Of(o.bus).Peers(o.cfg.Pool)
	newcomer := wake.New()
	hear := func(p *forayv1.Presence) {
		if isNew := o.replicas.hear(p, silentSweeps*o.cfg.Sweep); isNew {
			newcomer.Signal()
		}
	}
	apply := func(h *forayv1.Handover) error { return o.applyResults(ctx, h.RunId, h.Results) }
	wait, err := peers.Listen(ctx, o.name, hear, apply)
	if err != nil {
		o.bus.Logger().Warn("cannot listen for other orchestrators, so runs have no home here", "error", err)
		return
	}
	defer wait()
	for ctx.Err() == nil {
		if len(o.Faults()) == 0 {
			peers.Announce(&forayv1.Presence{Format: forayv1.Format, Name: o.name, Load: o.ownLoad()})
		}
		select {
		case <-ctx.Done():
		case <-newcomer:
		case <-time.After(o.cfg.Sweep):
		}
	}
	peers.Announce(&forayv1.Presence{Format: forayv1.Format, Name: o.name, Leaving: true})
}
