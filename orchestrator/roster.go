package orchestrator

import (
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/bus"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// roster is what the pool's workers have announced.
type roster struct {
	mu      sync.Mutex
	workers map[string]heard
	// byKind is replaced, never changed, so that decisions can share it.
	byKind map[string]*forayv1.Announcement
}

type heard struct {
	*forayv1.Announcement
	at time.Time
}

func newRoster() *roster { return &roster{workers: map[string]heard{}} }

func (r *roster) hear(a *forayv1.Announcement) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.workers[a.WorkerId] = heard{a, time.Now()}
	// A kind whose workers have all left keeps its last description.
	byKind := map[string]*forayv1.Announcement{a.Kind: proto.CloneOf(a)}
	for kind, known := range r.byKind {
		if kind != a.Kind {
			byKind[kind] = proto.CloneOf(known)
		}
	}
	for _, kind := range byKind {
		kind.Slots = 0
	}
	for id, w := range r.workers {
		if w.Slots == 0 || time.Since(w.at) > 3*bus.AnnounceEvery {
			delete(r.workers, id)
		} else {
			byKind[w.Kind].Slots += w.Slots
		}
	}
	r.byKind = byKind
}

func (r *roster) kinds() map[string]*forayv1.Announcement {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.byKind
}
