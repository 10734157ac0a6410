package bus

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/shirou/gopsutil/v4/disk"

	"github.com/foray/foray/internal/runtime/health"
)

// probeSubject holds one message at most, and every role may write to it.
const probeSubject = "foray.rate.probe"

// Ready returns why the bus cannot be used at this moment, or nil. It asks the
// server nothing.
func (b *Bus) Ready() error {
	if !b.nc.IsConnected() {
		return b.whyAway()
	}
	return nil
}

func (b *Bus) whyAway() error {
	if b.host != nil {
		if err := b.host.lastStart(); health.IsFull(err) {
			return err
		}
	}
	return health.NATSAway
}

// awayFor returns how long a separate server has been out of reach. An embedded one is only ever changing hands.
func (b *Bus) awayFor() time.Duration {
	since := b.lostAt.Load()
	if since == nil || b.host != nil || b.nc.IsConnected() {
		return 0
	}
	return time.Since(*since)
}

// CheckWrite returns why the bus cannot store a message at this moment, or nil.
// It writes one, and also knows of any stream that has just refused one for lack of room.
func (b *Bus) CheckWrite(ctx context.Context) error {
	// A small message may still fit into a block that its file has already.
	if b.host != nil {
		if err := b.host.checkRoom(32 << 10); err != nil {
			return err
		}
	}
	_, _, err := b.publish(health.Impatient(ctx), rateStream, &nats.Msg{Subject: probeSubject})
	if err != nil && health.FaultOf(err) == nil {
		return fmt.Errorf("%w: it takes no write: %w", health.NATSAway, err)
	}
	return errors.Join(err, b.refusals.recent())
}

// Capacity returns how many bytes the bus stores, and how many it can, or zero
// if that is not known. For the embedded server they are those of its disk.
func (b *Bus) Capacity(ctx context.Context) (used, limit uint64, err error) {
	if b.host != nil {
		usage, err := disk.UsageWithContext(ctx, b.host.dir)
		if err != nil {
			return 0, 0, err
		}
		return usage.Used, usage.Used + usage.Free, nil
	}
	if err := b.Ready(); err != nil {
		return 0, 0, err
	}
	account, err := b.js.AccountInfo(ctx)
	if err != nil {
		return 0, 0, err
	}
	if account.Limits.MaxStore > 0 {
		return account.Store, uint64(account.Limits.MaxStore), nil
	}
	// The account counts every replica, and a server's limit is for its own copy.
	return account.Store / uint64(b.replicas()), b.cfg.MaxStore, nil
}

// refusals holds the streams that have refused a write for lack of room, and have taken none since.
type refusals struct {
	// any spares the usual write the lock.
	any      atomic.Bool
	mu       sync.Mutex
	byStream map[string]refusal
}

type refusal struct {
	at  time.Time
	err error
}

// note records how a write ended, and reports whether that is the first refusal in a while.
func (r *refusals) note(stream string, err error) (first bool) {
	if !health.IsFull(err) && (err != nil || !r.any.Load()) {
		return false
	}
	first = err != nil && r.recent() == nil
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byStream == nil {
		r.byStream = map[string]refusal{}
	}
	if err == nil {
		delete(r.byStream, stream)
	} else {
		r.byStream[stream] = refusal{time.Now(), err}
	}
	r.any.Store(len(r.byStream) > 0)
	return first
}

// recent returns a refusal that a waiting writer would have renewed by now, if it still held.
func (r *refusals) recent() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, refused := range r.byStream {
		if time.Since(refused.at) < fullPause+time.Second {
			return refused.err
		}
	}
	return nil
}
