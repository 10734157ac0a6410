// Package store keeps named logs that grow by compare-and-swap, in Redis or in
// a JetStream stream.
package store

import (
	"context"
	"crypto/rand"
	"errors"
	"iter"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/foray/foray/bus"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

var (
	// ErrConflict means that the log does not end at the cursor; read, and decide again.
	ErrConflict = bus.ErrConflict
	// ErrRewound means that the log has lost what the cursor names, as after a
	// Redis failover; read it from the start.
	ErrRewound = errors.New("the log has lost entries")
)

// Cursor names the last entry that a reader has seen. The zero value is the start.
type Cursor struct {
	position uint64
	token    string
}

// Store holds logs. A name is made of letters, digits, "-" and "_", in parts
// joined by dots.
type Store interface {
	// Append adds an entry if the log ends at the cursor. With an error, it
	// returns that cursor.
	Append(ctx context.Context, name string, at Cursor, entry *forayv1.LogEntry) (Cursor, error)
	// Read visits the entries after the cursor. Even with an error, it returns
	// the cursor of the last one visited.
	Read(ctx context.Context, name string, after Cursor, visit func(*forayv1.LogEntry)) (Cursor, error)
	// Backward yields the entries, the last first, and takes time by how many are asked for.
	Backward(ctx context.Context, name string) iter.Seq2[*forayv1.LogEntry, error]
	// Add adds an entry whatever the log holds. After a lost reply it may add it twice.
	Add(ctx context.Context, name string, entry *forayv1.LogEntry) error
	// Delete empties a log if it ends at the cursor. A reader with an older
	// cursor then gets ErrRewound.
	Delete(ctx context.Context, name string, at Cursor) error
	// Drop removes the entries with these tokens, which readers must be able to do without: one with an
	// older cursor may get ErrRewound, or may go on. The last entry of a log that grows by Append must stay.
	// Like Delete, it works on a full store.
	Drop(ctx context.Context, name string, tokens []string) error
	Close() error
}

// Open returns the store on the Redis at redisURL, or without one, on the bus.
func Open(ctx context.Context, b *bus.Bus, redisURL string) (Store, error) {
	if redisURL == "" {
		return stream{b}, nil
	}
	return openRedis(ctx, redisURL, b.Logger())
}

// Entry wraps events for one append.
func Entry(at time.Time, events ...*forayv1.Event) *forayv1.LogEntry {
	return &forayv1.LogEntry{Format: forayv1.Format, Token: rand.Text(), Time: timestamppb.New(at), Events: events}
}

// Events visits every event of a log, with its time.
func Events(ctx context.Context, s Store, name string, visit func(time.Time, *forayv1.Event)) (Cursor, error) {
	entries, end, err := Entries(ctx, s, name)
	for _, entry := range entries {
		for _, e := range entry.Events {
			visit(entry.Time.AsTime(), e)
		}
	}
	return end, err
}
