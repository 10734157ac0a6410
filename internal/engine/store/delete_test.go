package store

import (
	"errors"
	"testing"
	"time"

	"github.com/foray/foray/bus"
	"github.com/foray/foray/internal/testenv"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

type deletion struct {
	*testing.T
	Store
}

func openForDeletion(t *testing.T, redis bool) deletion {
	t.Parallel()
	b, err := bus.Open(t.Context(), bus.Config{URL: testenv.NATS(t)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(b.Close)
	url := ""
	if redis {
		url = testenv.Redis(t)
	}
	s, err := Open(t.Context(), b, url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return deletion{t, s}
}

func (d deletion) is(err, want error) {
	d.Helper()
	if !errors.Is(err, want) {
		d.Fatalf("got %v, want %v", err, want)
	}
}

func (d deletion) grow(name string, at Cursor) Cursor {
	d.Helper()
	at, err := d.Append(d.Context(), name, at, Entry(time.Now()))
	d.is(err, nil)
	return at
}

func (d deletion) holds(name string, want int) Cursor {
	d.Helper()
	n := 0
	end, err := d.Read(d.Context(), name, Cursor{}, func(*forayv1.LogEntry) { n++ })
	d.is(err, nil)
	if n != want {
		d.Fatalf("%s holds %d entries, want %d", name, n, want)
	}
	return end
}

func TestDeleteIsConditional(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"stream", "redis"} {
		t.Run(name, func(t *testing.T) {
			d, ctx := openForDeletion(t, name == "redis"), t.Context()
			d.grow("run.ab", Cursor{})
			for range 2 {
				first := d.grow("run.a", d.holds("run.a", 0))
				second := d.grow("run.a", first)
				d.is(d.Delete(ctx, "run.a", first), ErrConflict)
				d.holds("run.a", 2)
				d.is(d.Delete(ctx, "run.a", second), nil)
				d.is(d.Delete(ctx, "run.a", second), ErrConflict)
				_, err := d.Read(ctx, "run.a", second, func(*forayv1.LogEntry) {})
				d.is(err, ErrRewound)
				_, err = d.Append(ctx, "run.a", second, Entry(time.Now()))
				d.is(err, ErrConflict)
			}
			d.holds("run.a", 0)
			d.holds("run.ab", 1)
		})
	}
}

func TestALogGoesOnAfterEntriesAreDropped(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"stream", "redis"} {
		t.Run(name, func(t *testing.T) {
			d, ctx := openForDeletion(t, name == "redis"), t.Context()
			first := d.grow("index", Cursor{})
			second := d.grow("index", first)
			third := d.grow("index", second)
			for range 2 {
				d.is(d.Drop(ctx, "index", []string{first.token, "unknown"}), nil)
			}
			_, err := d.Append(ctx, "index", second, Entry(time.Now()))
			d.is(err, ErrConflict)
			d.grow("index", d.holds("index", 2))
			entries, _, err := Entries(ctx, d, "index")
			if err != nil || len(entries) != 3 || entries[0].Token != second.token || entries[1].Token != third.token {
				t.Errorf("the log holds %v, %v", entries, err)
			}
		})
	}
}

func TestAReaderFinishesAnInterruptedDelete(t *testing.T) {
	d := openForDeletion(t, false)
	last := Entry(time.Now())
	last.Token = tombstone + last.Token
	_, err := d.Append(t.Context(), "run.a", d.grow("run.a", Cursor{}), last)
	d.is(err, nil)
	_, err = d.Read(t.Context(), "run.a", Cursor{}, func(*forayv1.LogEntry) {})
	d.is(err, ErrRewound)
	d.holds("run.a", 0)
}

func TestEveryCopyOfAnEntryIsDropped(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"stream", "redis"} {
		t.Run(name, func(t *testing.T) {
			d, twice := openForDeletion(t, name == "redis"), Entry(time.Now())
			for _, entry := range []*forayv1.LogEntry{twice, Entry(time.Now()), twice} {
				d.is(d.Add(t.Context(), "memory", entry), nil)
			}
			d.is(d.Drop(t.Context(), "memory", []string{twice.Token, twice.Token}), nil)
			d.holds("memory", 1)
		})
	}
}
