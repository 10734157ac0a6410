// Package breaker is the circuit breaker that all processes share for one provider.
//
// A few failures in a row do not open the circuit, since they may be the fault of
// one request. A cheap probe settles it: if that fails too, the circuit opens and no
// call is made until a later probe is answered. Each model has a circuit of its
// own, so that a fallback at the same provider can stand in, and the provider
// gets one probe at a time.
package breaker

import (
	"context"
	"sync"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/foray/foray/bus"
	"github.com/foray/foray/internal/runtime/busops"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const (
	// threshold is how many failures in a row call for a probe.
	threshold = 3
	// probeGap is the least time from a failed probe to the next.
	probeGap = time.Second
	// lease is how long a prober that has died keeps others from probing.
	lease = 10 * time.Second
)

// State says what a caller may do.
type State int

const (
	// Closed lets the call through.
	Closed State = iota
	// Probe has the caller Hold the lease, send a probe, and then call Close or Open.
	Probe
	// Undecided means that another's probe is under way: ask again shortly.
	Undecided
	// Open means that the model is away.
	Open
)

// Admission is the answer to Admit.
type Admission struct {
	State State
	// Outage is nil unless the model has failed since it last answered.
	Outage *forayv1.Outage
}

// Breaker is one model's circuit.
type Breaker struct {
	bus            *bus.Bus
	rateKey, model string
}

// New returns the circuit of a model, kept with its provider's shared rate, which rateKey names.
func New(b *bus.Bus, rateKey, model string) Breaker { return Breaker{b, rateKey, model} }

func (b Breaker) update(ctx context.Context, change func(*forayv1.RateState, time.Time) bool) error {
	return busops.Of(b.bus).UpdateRate(ctx, b.rateKey, change)
}

// Admit says whether a call may be made now.
func (b Breaker) Admit(ctx context.Context) (a Admission, err error) {
	err = b.update(ctx, func(s *forayv1.RateState, now time.Time) bool {
		a = admit(s, b.model, now)
		return a.State == Probe
	})
	return a, err
}

// admit takes the lease on probing, in s, if it returns the state Probe.
func admit(s *forayv1.RateState, model string, now time.Time) Admission {
	c := s.Circuits[model]
	a := Admission{Outage: c.GetOutage()}
	probing := now.Before(s.ProbingUntil.AsTime())
	switch {
	case !c.GetOpen() && c.GetFailures() < threshold:
		a.State = Closed
	case c.Open && (probing || now.Before(c.Outage.GetRetryAt().AsTime())):
		a.State = Open
	case probing:
		a.State = Undecided
	default:
		a.State = Probe
		s.ProbingUntil = timestamppb.New(now.Add(lease))
	}
	return a
}

// Failed counts a failed call. With probeNext, the next Admit asks for a probe whatever the count.
func (b Breaker) Failed(ctx context.Context, reason string, probeNext bool) error {
	return b.update(ctx, func(s *forayv1.RateState, now time.Time) bool {
		c := b.failing(s, reason, now)
		c.Failures++
		if probeNext {
			c.Failures = max(c.Failures, threshold)
		}
		return true
	})
}

// Answered resets the count of failures. It leaves an open circuit alone, since
// the call may have been sent before the outage began.
func (b Breaker) Answered(ctx context.Context) error {
	return b.update(ctx, func(s *forayv1.RateState, _ time.Time) bool {
		c := s.Circuits[b.model]
		if c == nil || c.Open {
			return false
		}
		delete(s.Circuits, b.model)
		return true
	})
}

// Open opens the circuit, with no probe for as long as the provider has asked.
func (b Breaker) Open(ctx context.Context, reason string, retryAfter time.Duration) (o *forayv1.Outage, err error) {
	err = b.update(ctx, func(s *forayv1.RateState, now time.Time) bool {
		c := b.failing(s, reason, now)
		c.Open = true
		o = c.Outage
		if at := now.Add(max(retryAfter, probeGap)); at.After(o.RetryAt.AsTime()) {
			o.RetryAt = timestamppb.New(at)
		}
		return true
	})
	return o, err
}

// Close closes the circuit, after a probe was answered.
func (b Breaker) Close(ctx context.Context) error {
	return b.update(ctx, func(s *forayv1.RateState, _ time.Time) bool {
		delete(s.Circuits, b.model)
		return true
	})
}

// Hold renews the lease that Admit gave with Probe, until release is called.
// The lease then runs out by itself if the bus cannot be written.
func (b Breaker) Hold(ctx context.Context) (release func()) {
	extend := func(d time.Duration) {
		_ = b.update(ctx, func(s *forayv1.RateState, now time.Time) bool {
			s.ProbingUntil = timestamppb.New(now.Add(d))
			return true
		})
	}
	done := make(chan struct{})
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for {
			select {
			case <-done:
				extend(0)
				return
			case <-time.After(lease / 3):
				extend(lease)
			}
		}
	})
	return func() {
		close(done)
		renewing.Wait()
	}
}

// failing returns the model's circuit in s, with a new reason.
func (b Breaker) failing(s *forayv1.RateState, reason string, now time.Time) *forayv1.RateState_Circuit {
	c := s.Circuits[b.model]
	if c.GetOutage() == nil {
		c = &forayv1.RateState_Circuit{Outage: &forayv1.Outage{Models: []string{b.model}, Since: timestamppb.New(now)}}
		if s.Circuits == nil {
			s.Circuits = map[string]*forayv1.RateState_Circuit{}
		}
		s.Circuits[b.model] = c
	}
	c.Outage.Reason = reason
	return c
}
