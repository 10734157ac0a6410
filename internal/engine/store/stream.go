package store

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/foray/foray/bus"
	"github.com/foray/foray/internal/runtime/busops"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// stream is the store on JetStream.
type stream struct{ bus *bus.Bus }

func (s stream) Append(ctx context.Context, name string, at Cursor, entry *forayv1.LogEntry) (Cursor, error) {
	position, err := s.bus.Log(name).Append(ctx, at.position, entry)
	if err != nil {
		return at, err
	}
	return Cursor{position, entry.Token}, nil
}

func (s stream) Read(ctx context.Context, name string, after Cursor, visit func(*forayv1.LogEntry)) (Cursor, error) {
	for {
		entry := &forayv1.LogEntry{}
		position, err := s.bus.Log(name).Next(ctx, after.position, entry)
		if position == 0 {
			return after, err
		}
		if isTombstone(entry) && after.position > 0 {
			return after, cmp.Or(s.bus.Log(name).DropBefore(ctx, position), ErrRewound)
		}
		after = Cursor{position, entry.Token}
		if !isTombstone(entry) {
			visit(entry)
		}
	}
}

func (s stream) Add(ctx context.Context, name string, entry *forayv1.LogEntry) error {
	_, err := s.bus.Log(name).Append(ctx, bus.Anywhere, entry)
	return err
}

func (stream) Close() error { return nil }

// JetStream has no conditional purge, so a log is deleted by appending a
// tombstone, an entry whose token has this prefix. What precedes it is then
// purged, by the next reader if the deleter dies. The tombstone stays, to tell
// readers with an older cursor. A full stream takes none until the log is deleted again.
const tombstone = "deleted:"

func isTombstone(entry *forayv1.LogEntry) bool { return strings.HasPrefix(entry.Token, tombstone) }

func (s stream) Delete(ctx context.Context, name string, at Cursor) error {
	entry := Entry(time.Now())
	entry.Token = tombstone + entry.Token
	return busops.Of(s.bus).ReplaceLog(ctx, name, at.position, entry)
}
