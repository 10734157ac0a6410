package bus

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/foray/foray/internal/runtime/health"
)

// DropBefore removes the records before a position.
func (l Ledger) DropBefore(ctx context.Context, position uint64) error {
	return l.bus.purgeBefore(ctx, l.stream, l.subject, position)
}

// Replace is Append, after which it removes all earlier records. A server that is full refuses
// every writer, so there it only removes them, if the last is still at position after.
func (l Ledger) Replace(ctx context.Context, after uint64, r Record) error {
	position, err := l.Append(ctx, after, r)
	if err == nil {
		return l.DropBefore(ctx, position)
	}
	if after == 0 || !health.IsFull(err) {
		return err
	}
	last, err := l.bus.get(ctx, l.stream, l.subject, after)
	if err != nil {
		return err
	}
	next, err := l.bus.get(ctx, l.stream, l.subject, after+1)
	if err != nil {
		return err
	}
	if last == nil || next != nil {
		return ErrConflict
	}
	// With no bound, so that a record which slips in now does not stay behind without those before it.
	return l.bus.purge(ctx, l.stream, l.subject)
}

// Drop removes the record at a position, if there is one.
func (l Ledger) Drop(ctx context.Context, position uint64) error {
	return l.bus.deleteMessage(ctx, l.stream, position)
}

func (b *Bus) deleteMessage(ctx context.Context, stream string, seq uint64) error {
	s, err := b.stream(ctx, stream)
	if err != nil {
		return err
	}
	return b.try(ctx, func(ctx context.Context) error {
		err := s.DeleteMsg(ctx, seq)
		if !errors.Is(err, jetstream.ErrMsgDeleteUnsuccessful) {
			return err
		}
		// The client gives the cause only as text. Another process may have come first.
		if _, missing := s.GetMsg(ctx, seq); errors.Is(missing, jetstream.ErrMsgNotFound) {
			return nil
		}
		return err
	})
}

func (b *Bus) purgeBefore(ctx context.Context, stream, subject string, seq uint64) error {
	s, err := b.stream(ctx, stream)
	if err != nil || seq <= 1 { // the server would take these to mean no bound
		return err
	}
	return b.try(ctx, func(ctx context.Context) error {
		return s.Purge(ctx, jetstream.WithPurgeSubject(subject), jetstream.WithPurgeSequence(seq))
	})
}

func runJournals(runKey string) string { return "foray.journal.*." + runKey + ".*" }

// DeleteJournals removes the journals of all tasks of a run.
func (b *Bus) DeleteJournals(ctx context.Context, runKey string) error {
	streams, err := b.streamsOf(ctx, "foray.journal.>")
	for _, name := range streams {
		err = errors.Join(err, b.purge(ctx, name, runJournals(runKey)))
	}
	return err
}

func (b *Bus) streamsOf(ctx context.Context, subject string) (names []string, err error) {
	err = b.try(ctx, func(ctx context.Context) error {
		names = nil
		list := b.js.StreamNames(ctx, jetstream.WithStreamListSubject(subject))
		for name := range list.Name() {
			names = append(names, name)
		}
		return list.Err()
	})
	return names, err
}
