// Package headroom bounds the memory that documents take, across all tasks of a process, by shares of
// the process's own limit. A document is downloaded, then parsed, and its text is then held by a task.
// Whoever waits for one of these holds room only in those before it, so the waits cannot form a ring.
package headroom

import (
	"context"
	"math"
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"golang.org/x/sync/semaphore"
)

// assumedLimit stands in where neither GOMEMLIMIT nor a cgroup gives one.
const assumedLimit = 2 << 30

// knownLimit returns GOMEMLIMIT, or else most of the cgroup's limit, or else zero.
func knownLimit() int64 {
	if limit := debug.SetMemoryLimit(-1); limit < math.MaxInt64 {
		return limit
	}
	limit, err := memlimit.FromCgroup()
	if err != nil || limit > math.MaxInt64 {
		return 0
	}
	// The rest is for the program's file, the kernel's buffers and child processes.
	return int64(limit) / 5 * 4
}

// LimitRuntime has Go's collector keep to the cgroup's limit, unless GOMEMLIMIT is set. It is for entry points.
func LimitRuntime() {
	if limit := knownLimit(); limit > 0 {
		debug.SetMemoryLimit(limit)
	}
}

// Process returns the room of this process.
var Process = sync.OnceValue(func() *Room {
	if limit := knownLimit(); limit > 0 {
		return New(limit)
	}
	return New(assumedLimit)
})

// Room divides a limit in bytes. It is safe for concurrent use.
type Room struct {
	downloads, parses share
	// cores keeps trees from piling up that could only wait for the processor.
	cores *semaphore.Weighted
	texts texts
}

// share is a number of bytes. What is larger than all of it gets it alone.
type share struct {
	*semaphore.Weighted
	size int64
}

func newShare(size int64) share { return share{semaphore.NewWeighted(size), size} }

// New returns a room that leaves over a third of limit to the rest of the process and to garbage.
func New(limit int64) *Room {
	return &Room{
		downloads: newShare(limit / 8), parses: newShare(limit / 4), texts: texts{size: limit / 4},
		cores: semaphore.NewWeighted(int64(runtime.GOMAXPROCS(0) + 1)),
	}
}

// Download is one caller's room for a large body. It is not safe for concurrent use.
type Download struct {
	share share
	held  int64
}

// Download returns a Download that holds nothing yet.
func (r *Room) Download() *Download { return &Download{share: r.downloads} }

// Try takes room for a body if there is some now, or if it already holds some.
func (d *Download) Try(bytes int64) bool {
	if bytes = min(bytes, d.share.size); d.held == 0 && d.share.TryAcquire(bytes) {
		d.held = bytes
	}
	return d.held > 0
}

// Wait takes room for a body, when it holds none.
func (d *Download) Wait(ctx context.Context, bytes int64) error {
	bytes = min(bytes, d.share.size)
	err := d.share.Acquire(ctx, bytes)
	if err == nil {
		d.held = bytes
	}
	return err
}

// Release gives the room back, once the body is no longer needed.
func (d *Download) Release() {
	d.share.Release(d.held)
	d.held = 0
}

// Parse calls parse once there is room for that many bytes, and a core. It fails only if ctx ends first.
func (r *Room) Parse(ctx context.Context, bytes int64, parse func()) error {
	bytes = min(bytes, r.parses.size)
	if err := r.cores.Acquire(ctx, 1); err != nil {
		return err
	}
	// No core is held through a wait for bytes, since those may be held by one who is Idle.
	if !r.parses.TryAcquire(bytes) {
		var err error
		r.Idle(func() { err = r.parses.Acquire(ctx, bytes) })
		if err != nil {
			r.cores.Release(1)
			return err
		}
	}
	defer r.cores.Release(1)
	defer r.parses.Release(bytes)
	parse()
	return nil
}

// Idle gives up the core of a Parse while it waits for something else, such as the network.
func (r *Room) Idle(wait func()) {
	r.cores.Release(1)
	defer func() { _ = r.cores.Acquire(context.Background(), 1) }() // it fails only if its context ends
	wait()
}
