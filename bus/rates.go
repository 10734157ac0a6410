package bus

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/foray/foray/internal/runtime/sleep"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// rateSlack is how late a turn may be taken without delaying the next. Without
// it, the trips to the server would eat into a high rate.
const rateSlack = 20 * time.Millisecond

// Rate spaces the requests that all processes make to one outside service.
// A turn is taken only once it is due, so a caller that gives up delays nobody.
type Rate struct {
	bus     *Bus
	subject string
}

// Rate returns the rate of the service that key names.
func (b *Bus) Rate(key string) Rate { return Rate{b, "foray.rate." + digest([]byte(key))[:32]} }

// Take waits for a turn, and makes the next one due after cost. If the service
// or the named part of it is paused, Take takes no turn and returns for how
// much longer. With no cost it is a single read that never waits.
func (r Rate) Take(ctx context.Context, part string, cost time.Duration) (paused time.Duration, err error) {
	if cost > 0 {
		leave, err := r.bus.waiters.join(ctx, r.subject)
		if err != nil {
			return 0, err
		}
		defer leave()
	}
	for {
		var early time.Duration
		err := r.update(ctx, func(s *forayv1.RateState, now time.Time) bool {
			paused = max(0, s.Paused[""].AsTime().Sub(now), s.Paused[part].AsTime().Sub(now))
			early = s.Next.AsTime().Sub(now)
			if paused > 0 || early > 0 || cost <= 0 {
				return false
			}
			s.Next = timestamppb.New(later(s.Next.AsTime(), now.Add(-rateSlack)).Add(cost))
			return true
		})
		if err != nil || paused > 0 || early <= 0 || cost <= 0 {
			return paused, err
		}
		// The jitter keeps the process nearest the server from winning every turn.
		if err := sleep.For(ctx, early+rand.N(rateSlack/2)); err != nil {
			return 0, err
		}
	}
}

// Charge puts the next turn off, for a request that cost more than it took.
func (r Rate) Charge(ctx context.Context, cost time.Duration) error {
	return r.update(ctx, func(s *forayv1.RateState, now time.Time) bool {
		s.Next = timestamppb.New(later(s.Next.AsTime(), now).Add(cost))
		return true
	})
}

// Pause stops the turns of a part of the service, or with "" of all of it, for
// up to an hour. It never shortens a pause.
func (r Rate) Pause(ctx context.Context, part string, d time.Duration) error {
	until := time.Now().Add(min(d, rateAge))
	return r.update(ctx, func(s *forayv1.RateState, _ time.Time) bool {
		longer := until.After(s.Paused[part].AsTime())
		s.Paused[part] = timestamppb.New(until)
		return longer
	})
}

// UpdateRate changes the state of the rate that key names; see Rate.update.
func (b ops) UpdateRate(ctx context.Context, key string, change func(*forayv1.RateState, time.Time) bool) error {
	return b.Rate(key).update(ctx, change)
}

// update reads the state, and if change says so stores it by compare-and-swap.
// After a conflict, change is called again.
func (r Rate) update(ctx context.Context, change func(s *forayv1.RateState, now time.Time) bool) error {
	for {
		last, err := r.bus.get(ctx, rateStream, r.subject, 1)
		if err != nil {
			return fmt.Errorf("read a shared rate: %w", err)
		}
		s := &forayv1.RateState{}
		var at uint64
		if last != nil {
			at = last.Sequence
			_ = proto.Unmarshal(last.Data, s) // what cannot be read is overwritten
		}
		s.Format = forayv1.Format
		if s.Paused == nil {
			s.Paused = map[string]*timestamppb.Timestamp{}
		}
		now := time.Now()
		maps.DeleteFunc(s.Paused, func(_ string, until *timestamppb.Timestamp) bool { return until.AsTime().Before(now) })
		if !change(s, now) {
			return nil
		}
		data, err := proto.Marshal(s)
		if err != nil {
			return err
		}
		_, _, err = r.bus.publish(ctx, rateStream, expectLast(at, &nats.Msg{Subject: r.subject, Data: data}))
		if err == nil {
			return nil
		}
		if !isConflict(err) {
			return fmt.Errorf("write a shared rate: %w", err)
		}
	}
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// waitQueues serves a process's callers in order of arrival, so that only the first
// for each rate competes on the server.
type waitQueues struct {
	mu     sync.Mutex
	byName map[string]*waitQueue
}

type waitQueue struct {
	front   chan struct{}
	waiting int
}

// join returns when the caller is first in the named queue.
func (qs *waitQueues) join(ctx context.Context, name string) (leave func(), err error) {
	qs.mu.Lock()
	if qs.byName == nil {
		qs.byName = map[string]*waitQueue{}
	}
	q := qs.byName[name]
	if q == nil {
		q = &waitQueue{front: make(chan struct{}, 1)}
		qs.byName[name] = q
	}
	q.waiting++
	qs.mu.Unlock()
	quit := func() {
		qs.mu.Lock()
		defer qs.mu.Unlock()
		q.waiting--
		if q.waiting == 0 {
			delete(qs.byName, name)
		}
	}
	select {
	case q.front <- struct{}{}:
		return func() {
			<-q.front
			quit()
		}, nil
	case <-ctx.Done():
		quit()
		return nil, ctx.Err()
	}
}
