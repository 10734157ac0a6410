package engine

import (
	"context"
	"errors"
	"regexp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/foray/foray/internal/domain/plan"
	"github.com/foray/foray/internal/engine/store"
	"github.com/foray/foray/internal/runtime/sleep"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// run is the cached fold of a run's log.
type run struct {
	id string
	// users is guarded by Orchestrator.mu, and what follows mu by mu.
	users int
	load  atomic.Pointer[forayv1.Presence_Load]
	// failures counts the sweeps that have failed in a row, and retryAt is when
	// the next may come. Only the sweep uses them.
	failures int
	retryAt  time.Time

	mu     sync.Mutex
	state  *plan.State
	cursor store.Cursor
	// summarized says that the entry at the cursor carries the run's summary.
	summarized bool
	timer      *time.Timer
	// sharedAt is when another process was last seen to write to the log.
	sharedAt time.Time
	held     holding
	unqueued unqueued
}

var validID = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$`)

// CheckID refuses what cannot be a run's id.
func CheckID(id string) error {
	if !validID.MatchString(id) {
		return refuse("%.80q cannot name a run (use up to 64 letters, digits, dashes and underscores)", id)
	}
	return nil
}

func logOf(id string) string { return "run." + id }

// acquire returns a run's cache entry. It is kept while it is in use or open.
func (o *Orchestrator) acquire(id string) (r *run, release func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	r = o.runs[id]
	if r == nil {
		r = &run{id: id, state: &plan.State{}}
		o.runs[id] = r
	}
	r.users++
	return r, func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		r.users--
		if _, open := o.open[id]; r.users == 0 && !open {
			delete(o.runs, id)
		}
	}
}

func (o *Orchestrator) isCached(id string) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.runs[id] != nil
}

func (r *run) apply(entry *forayv1.LogEntry) {
	r.state.Apply(entry)
	r.summarized = entry.Summary != nil
}

// append adds an entry whose events the run's state has already applied.
func (o *Orchestrator) append(ctx context.Context, r *run, entry *forayv1.LogEntry) (err error) {
	r.cursor, err = o.store.Append(ctx, logOf(r.id), r.cursor, entry)
	if err == nil {
		r.summarized = entry.Summary != nil
	}
	return err
}

func (r *run) reset() {
	r.state = &plan.State{}
	r.cursor = store.Cursor{}
	r.held = holding{}
}

// undo takes back the events of a batch, which the log may lack.
func (r *run) undo(b *plan.Batch) {
	if len(b.Events) == 0 {
		return
	}
	r.held = holding{}
	if undone := b.Undo(); !undone {
		r.reset()
	}
}

// with calls f on a run that has caught up with its log, while holding its lock.
func (o *Orchestrator) with(ctx context.Context, id string, f func(*run) error) error {
	return o.withCached(ctx, id, func(*run) bool { return false }, f)
}

// withCached is with, but if useCache agrees, it first tries f without reading the log. That is
// safe for an f that is sure to append: with a stale state the append conflicts, and f is called again.
func (o *Orchestrator) withCached(ctx context.Context, id string, useCache func(*run) bool, f func(*run) error) error {
	if err := CheckID(id); err != nil {
		return err
	}
	r, release := o.acquire(id)
	defer release()
	r.mu.Lock()
	defer r.mu.Unlock()
	current := useCache(r)
	var lostAt *store.Cursor
	for conflicts := 0; ; current = false {
		var err error
		if !current {
			err = o.catchUp(ctx, r)
		}
		// A log that refuses an append, and shows nothing new, is not the one that was read.
		if err == nil && lostAt != nil && *lostAt == r.cursor && r.cursor != (store.Cursor{}) {
			err = store.ErrRewound
		}
		if err == nil {
			err = f(r)
		}
		switch {
		case errors.Is(err, store.ErrRewound):
			r.reset()
			lostAt = nil
		case errors.Is(err, store.ErrConflict):
			lostAt = new(r.cursor)
			conflicts++
		default:
			return err
		}
		if conflicts > 1 {
			_ = sleep.For(ctx, sleep.Backoff(conflicts-1, time.Millisecond, 50*time.Millisecond)) // the read checks ctx
		}
	}
}

func (o *Orchestrator) catchUp(ctx context.Context, r *run) (err error) {
	before := r.cursor
	r.cursor, err = o.store.Read(ctx, logOf(r.id), before, r.apply)
	if r.cursor != before {
		r.sharedAt = time.Now()
	}
	return err
}
