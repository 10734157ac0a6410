package store_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/foray/foray/bus"
	"github.com/foray/foray/internal/engine/store"
	"github.com/foray/foray/internal/testenv"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openBus(t *testing.T) *bus.Bus {
	t.Helper()
	b, err := bus.Open(t.Context(), bus.Config{URL: testenv.NATS(t)})
	must(t, err)
	t.Cleanup(b.Close)
	return b
}

func open(t *testing.T, redisURL string) store.Store {
	t.Helper()
	s, err := store.Open(t.Context(), openBus(t), redisURL)
	must(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

// entry carries text, by which a test knows it again.
func entry(text string) *forayv1.LogEntry {
	return store.Entry(
		time.Unix(1000, 0),
		&forayv1.Event{Event: &forayv1.Event_Created_{Created: &forayv1.Event_Created{Traceparent: text}}},
	)
}

func read(t *testing.T, s store.Store, name string, after store.Cursor) (texts []string, end store.Cursor, err error) {
	end, err = s.Read(
		t.Context(),
		name,
		after,
		func(e *forayv1.LogEntry) { texts = append(texts, e.Events[0].GetCreated().Traceparent) },
	)
	return texts, end, err
}

func write(t *testing.T, s store.Store, name string, at store.Cursor, texts ...string) store.Cursor {
	t.Helper()
	for _, text := range texts {
		var err error
		at, err = s.Append(t.Context(), name, at, entry(text))
		must(t, err)
	}
	return at
}

func holds(t *testing.T, s store.Store, name string, after store.Cursor, want ...string) store.Cursor {
	t.Helper()
	got, end, err := read(t, s, name, after)
	if err != nil || !slices.Equal(got, want) {
		t.Fatalf("log %s holds %.40q, %v; want %.40q", name, got, err, want)
	}
	return end
}

var start store.Cursor

func TestBothStores(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"jetstream", "redis"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			url := ""
			if kind == "redis" {
				url = testenv.Redis(t, "--appendfsync", "no")
			}
			s := open(t, url)
			for name, test := range map[string]func(*testing.T, store.Store, string){
				"swap": compareAndSwap, "race": concurrentAppenders, "pages": paging, "large": largeEntry,
				"format": newerFormat, "add": add, "backward": backward,
			} {
				t.Run(name, func(t *testing.T) {
					t.Parallel()
					test(t, s, "run."+name)
				})
			}
		})
	}
}

func compareAndSwap(t *testing.T, s store.Store, name string) {
	holds(t, s, name, start)
	first := write(t, s, name, start, "a")
	write(t, s, name+".other", start, "x")
	second := write(t, s, name, first, "b")
	for _, stale := range []store.Cursor{start, first} {
		if at, err := s.Append(t.Context(), name, stale, entry("late")); !errors.Is(err, store.ErrConflict) || at != stale {
			t.Errorf("append at %v = %v, %v; want the same cursor and a conflict", stale, at, err)
		}
	}
	holds(t, s, name, start, "a", "b")
	if end := holds(t, s, name, first, "b"); end != second || holds(t, s, name, second) != second {
		t.Errorf("reading ends at %v, appending at %v", end, second)
	}
}

// Each writer appends the length of the log as it knows it.
func concurrentAppenders(t *testing.T, s store.Store, name string) {
	const writers, each = 6, 10
	var all sync.WaitGroup
	for range writers {
		all.Go(func() {
			at, length := start, 0
			for written := 0; written < each; {
				var err error
				at, err = s.Append(t.Context(), name, at, entry(fmt.Sprint(length)))
				if err == nil {
					written, length = written+1, length+1
				} else if errors.Is(err, store.ErrConflict) {
					at, err = s.Read(t.Context(), name, at, func(*forayv1.LogEntry) { length++ })
				}
				if err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	all.Wait()
	holds(t, s, name, start, numbers(writers*each)...)
}

func numbers(n int) (texts []string) {
	for i := range n {
		texts = append(texts, fmt.Sprint(i))
	}
	return texts
}

func paging(t *testing.T, s store.Store, name string) {
	texts, cursors := numbers(512), []store.Cursor{start}
	for i, text := range texts {
		cursors = append(cursors, write(t, s, name, cursors[i], text))
	}
	for _, from := range []int{0, 256, 257, 511} {
		holds(t, s, name, cursors[from], texts[from:]...)
	}
}

func largeEntry(t *testing.T, s store.Store, name string) {
	large := strings.Repeat("0123456789", 500_000)
	write(t, s, name, start, "before", large, "after")
	holds(t, s, name, start, "before", large, "after")
}

func newerFormat(t *testing.T, s store.Store, name string) {
	at, newer := write(t, s, name, start, "old"), entry("new")
	newer.Format++
	_, err := s.Append(t.Context(), name, at, newer)
	must(t, err)
	got, end, err := read(t, s, name, start)
	if err == nil || !strings.Contains(err.Error(), "upgrade foray") || len(got) != 1 || end != at {
		t.Errorf("read = %q, %v, %v; want the old entry, its cursor and advice to upgrade", got, end, err)
	}
}

func add(t *testing.T, s store.Store, name string) {
	must(t, s.Add(t.Context(), name, entry("a")))
	must(t, s.Add(t.Context(), name, entry("b")))
	events := 0
	end, err := store.Events(t.Context(), s, name, func(at time.Time, _ *forayv1.Event) {
		events++
		if at.Unix() != 1000 {
			t.Errorf("event at %v", at)
		}
	})
	if err != nil || events != 2 {
		t.Fatalf("visited %d events, %v", events, err)
	}
	write(t, s, name, end, "c")
	holds(t, s, name, start, "a", "b", "c")
}

func backward(t *testing.T, s store.Store, name string) {
	yields := func(want ...string) {
		t.Helper()
		var got []string
		for e, err := range s.Backward(t.Context(), name) {
			must(t, err)
			got = append(got, e.Events[0].GetCreated().Traceparent)
		}
		if !slices.Equal(got, want) {
			t.Errorf("from its end the log holds %v, want %v", got, want)
		}
	}
	yields()
	var want []string
	at := start
	for i := range 40 {
		want = slices.Insert(want, 0, fmt.Sprint(i))
		at = write(t, s, name, at, want[0])
		for range i % 9 {
			must(t, s.Add(t.Context(), name+".other", entry("between")))
		}
	}
	yields(want...)
	must(t, s.Delete(t.Context(), name, at))
	must(t, s.Add(t.Context(), name, entry("anew")))
	yields("anew")
}
