package headroom

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// mostAtOnce runs parses of one size that each wait for the network, and returns how many overlapped.
func mostAtOnce(t *testing.T, room *Room, parses int, bytes int64) (most int) {
	var mu sync.Mutex
	running := 0
	count := func(n int) {
		mu.Lock()
		defer mu.Unlock()
		running += n
		most = max(most, running)
	}
	var all sync.WaitGroup
	for range parses {
		all.Go(func() {
			err := room.Parse(t.Context(), bytes, func() {
				count(1)
				room.Idle(func() { time.Sleep(time.Second) })
				count(-1)
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	return most
}

func TestParsesShareAQuarterOfTheLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for bytes, want := range map[int64]int{1: 128, 100: 10, 501: 1, 1 << 40: 1} {
			if got := mostAtOnce(t, New(4000), 128, bytes); got != want {
				t.Errorf("%d parses of %d bytes ran at once, want %d", got, bytes, want)
			}
		}
	})
}

func TestACancelledWaitHoldsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		room := New(4000)
		go func() { _ = room.Parse(t.Context(), 1000, func() { time.Sleep(time.Hour) }) }()
		synctest.Wait()
		for range runtime.GOMAXPROCS(0) + 2 {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			err := room.Parse(ctx, 1, func() { t.Error("parsed without room") })
			cancel()
			if !errors.Is(err, context.DeadlineExceeded) {
				t.Fatalf("got %v, want the context's error", err)
			}
		}
		if got := mostAtOnce(t, room, 10, 100); got != 10 {
			t.Errorf("%d parses ran at once afterwards, want 10", got)
		}
	})
}

func TestTheOldestTaskReadsOnWhileOthersWaitForIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		room := New(4000)
		oldest := room.Holder()
		younger := room.Holder()
		oldest.Add(600)
		younger.Wait(t.Context())
		younger.Add(2000)
		var resumed atomic.Bool
		go func() {
			younger.Wait(t.Context())
			resumed.Store(true)
		}()
		oldest.Wait(t.Context())
		if synctest.Wait(); resumed.Load() {
			t.Fatal("a younger task read on without room")
		}
		oldest.Release()
		if synctest.Wait(); !resumed.Load() {
			t.Fatal("the task that is now the oldest still waits")
		}
	})
}
