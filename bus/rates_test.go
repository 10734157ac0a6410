package bus_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/foray/foray/bus"
	"github.com/foray/foray/internal/testenv"
)

func TestAbandonedTurnsAndFreeOnesWriteNothing(t *testing.T) {
	t.Parallel()
	url, ctx := testenv.NATS(t), t.Context()
	rate := dialBus(t, bus.Config{URL: url}).Rate("service")
	if _, err := rate.Take(ctx, "", time.Hour); err != nil {
		t.Fatal(err)
	}
	impatient, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
	defer cancel()
	var callers sync.WaitGroup
	for range 20 {
		callers.Go(func() {
			if _, err := rate.Take(impatient, "", time.Hour); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("a turn before its time: error %v", err)
			}
		})
	}
	callers.Wait()
	if _, err := rate.Take(ctx, "", 0); err != nil {
		t.Fatal(err)
	}
	s, err := dialAdmin(t, url).Stream(ctx, "FORAY_RATES")
	if err != nil {
		t.Fatal(err)
	}
	if writes := s.CachedInfo().State.LastSeq; writes != 1 {
		t.Errorf("%d writes, want only the first turn's", writes)
	}
}

func TestAPauseHoldsItsPartAndIsNeverShortened(t *testing.T) {
	t.Parallel()
	cfg, ctx := bus.Config{URL: testenv.NATS(t)}, t.Context()
	here, there := dialBus(t, cfg).Rate("service"), dialBus(t, cfg).Rate("service")
	paused := func(part string) bool {
		d, err := there.Take(ctx, part, 0)
		if err != nil {
			t.Fatal(err)
		}
		return d > 0
	}
	err := errors.Join(here.Pause(ctx, "a", time.Hour), here.Pause(ctx, "a", 0))
	if err != nil || !paused("a") || paused("b") {
		t.Errorf("error %v; want only the part paused", err)
	}
	if err := here.Pause(ctx, "", time.Hour); err != nil || !paused("b") {
		t.Errorf("error %v; want every part paused", err)
	}
}
