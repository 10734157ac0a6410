package workers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/foray/foray/bus"
	"github.com/foray/foray/internal/runtime/llm"
)

const (
	// shortPause follows a 429 that names none.
	shortPause = time.Second
	// longestPause is the longest Retry-After of a model that a task waits out in its slot.
	longestPause = 5 * time.Second
	// longestBackOff is the longest BackOff that Pace waits out.
	longestBackOff = 30 * time.Second
)

// limits are a provider's, by the minute. Zero means none.
type limits struct{ requests, tokens int64 }

// shareLimits gives each model the strictest limits set on any at its server.
func (ms *Models) shareLimits() {
	strictest := func(a, b int64) int64 { return min(cmp.Or(a, b), cmp.Or(b, a)) }
	ms.each(func(_ string, m *model) {
		ms.each(func(_ string, other *model) {
			if other.Endpoint() == m.Endpoint() {
				m.limits.requests = strictest(m.limits.requests, other.limits.requests)
				m.limits.tokens = strictest(m.limits.tokens, other.limits.tokens)
			}
		})
	})
}

// admits reports whether a request can ever fit the token rate.
func (l limits) admits(tokens int64) bool { return l.tokens == 0 || tokens <= l.tokens }

// cost is the part of a minute that a request uses up.
func (l limits) cost(tokens int64) (d time.Duration) {
	if l.tokens > 0 {
		d = time.Duration(float64(time.Minute) * min(1, float64(tokens)/float64(l.tokens)))
	}
	if l.requests > 0 {
		d = max(d, time.Minute/time.Duration(l.requests))
	}
	return d
}

func (m *model) rateKey() string { return "model " + m.Endpoint() }

func (t *Task) rateOf(m *model) bus.Rate { return t.worker.cfg.Bus.Rate(m.rateKey()) }

// awaitRate waits until the provider's rate admits a call, and any pause after a 429 is over.
func (t *Task) awaitRate(ctx context.Context, c modelCall) error {
	for {
		paused, err := t.gate.take(ctx, t.rateOf(c.model), "", c.model.limits.cost(c.tokens))
		if paused == 0 {
			return err
		}
		if err := t.gate.wait(ctx, paused); err != nil {
			return err
		}
	}
}

// updateRate tells the other processes what a call showed about its provider's rate.
func (t *Task) updateRate(ctx context.Context, c modelCall, used llm.Usage, failure error) {
	rate := t.rateOf(c.model)
	limits := c.model.limits
	var err error
	if e, ok := errors.AsType[*llm.Error](failure); ok && (e.Class == llm.Throttled || e.RetryAfter > 0) {
		pause := e.RetryAfter
		// A long pause is most often one model's daily limit. It is left to that
		// model's breaker, so that a fallback at the same provider is free to answer.
		if pause == 0 || pause > longestPause {
			pause = shortPause
		}
		err = rate.Pause(ctx, "", pause)
	} else if over := limits.cost(used.Input+used.Output) - limits.cost(c.tokens); over > 0 {
		err = rate.Charge(ctx, over)
	}
	if err != nil {
		t.Log.Debug("cannot update a shared rate", "error", err)
	}
}

// take is Rate.Take, ended early when no call may start any more. A rate that
// cannot be kept ends the delivery, as a journal that cannot be written does.
func (g *gate) take(
	ctx context.Context, rate bus.Rate, part string, cost time.Duration,
) (paused time.Duration, err error) {
	waiting, cancel := g.whileOpen(ctx)
	defer cancel()
	paused, err = rate.Take(waiting, part, cost)
	if why := g.check(ctx); why != nil {
		return 0, why
	}
	if err == nil || cost == 0 {
		return paused, nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.broken = cmp.Or(g.broken, err)
	g.cancel()
	return 0, err
}

// Pace returns when gap has passed since any task, in any process, had its turn
// at the named service, such as a host. It waits out a BackOff of up to 30 s, and
// fails at once on a longer one. Use it inside a tool, before each request.
func (t *Task) Pace(ctx context.Context, service string, gap time.Duration) error {
	for {
		paused, err := t.gate.take(ctx, t.worker.cfg.Bus.Rate("service "+service), "", gap)
		if paused > longestBackOff {
			return fmt.Errorf("%s asked for a pause, which lasts another %s", service, paused.Round(time.Second))
		}
		if paused == 0 {
			return err
		}
		if err := t.gate.wait(ctx, paused); err != nil {
			return err
		}
	}
}

// BackOff holds back every task's Pace at the named service, for up to an hour.
func (t *Task) BackOff(ctx context.Context, service string, d time.Duration) {
	if err := t.worker.cfg.Bus.Rate("service "+service).Pause(ctx, "", d); err != nil {
		t.Log.Debug("cannot update a shared rate", "error", err)
	}
}
