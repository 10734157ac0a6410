package bus

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/foray/foray/internal/runtime/health"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// ErrConflict means that another writer has appended; read, and decide again.
var ErrConflict = errors.New("another writer appended first")

// Ledger is a sequence of records that grows by compare-and-swap. A position
// is that of a record, or zero for the start; positions rise, with gaps.
type Ledger struct {
	bus             *Bus
	stream, subject string
}

// Journal returns the journal of a task, shared by all its attempts.
func (b *Bus) Journal(a *forayv1.Address) Ledger {
	return Ledger{b, journalStreamPrefix + a.Kind, journalSubject(a)}
}

// Log returns a named log, for deployments without Redis. The name must be
// valid as the end of a NATS subject.
func (b *Bus) Log(name string) Ledger { return Ledger{b, logStream, "foray.log." + name} }

// Anywhere is the position that makes an Append unconditional. After a lost
// reply, such a record may be added twice.
const Anywhere = math.MaxUint64

// Append adds a record if the last one is at position after, and returns its
// position. The record must differ from any that another writer might append.
func (l Ledger) Append(ctx context.Context, after uint64, r Record) (uint64, error) {
	msg, err := l.bus.pack(ctx, l.subject, r)
	if err != nil {
		return 0, err
	}
	if after != Anywhere {
		expectLast(after, msg)
	}
	ack, tries, err := l.bus.publish(ctx, l.stream, msg)
	switch {
	case err == nil:
		return ack.Sequence, nil
	case !isConflict(err):
		return 0, fmt.Errorf("append to %s: %w", l.subject, err)
	case tries == 1:
		return 0, ErrConflict
	}
	// An earlier try may have been stored, with only its reply lost.
	next, err := l.bus.get(ctx, l.stream, l.subject, after+1)
	if err != nil {
		return 0, fmt.Errorf("append to %s: %w", l.subject, err)
	}
	if next != nil && bytes.Equal(next.Data, msg.Data) && next.Header.Get(blobHeader) == msg.Header.Get(blobHeader) {
		return next.Sequence, nil
	}
	return 0, ErrConflict
}

// Last reads the last record, and returns its position, or zero if there is none.
func (l Ledger) Last(ctx context.Context, into Record) (uint64, error) {
	msg, err := l.bus.getLast(ctx, l.stream, l.subject)
	return l.decode(ctx, msg, err, into)
}

// Next reads the record that follows position after, and returns its position,
// or zero if there is none.
func (l Ledger) Next(ctx context.Context, after uint64, into Record) (uint64, error) {
	msg, err := l.bus.get(ctx, l.stream, l.subject, after+1)
	return l.decode(ctx, msg, err, into)
}

func (l Ledger) decode(ctx context.Context, msg *jetstream.RawStreamMsg, err error, into Record) (uint64, error) {
	if err == nil && msg == nil {
		return 0, nil
	}
	if err == nil {
		err = l.bus.unpack(ctx, msg.Header, msg.Data, into)
	}
	if err != nil {
		return 0, fmt.Errorf("read %s: %w", l.subject, err)
	}
	return msg.Sequence, nil
}

// DropBefore removes the records before a position.
func (l Ledger) DropBefore(ctx context.Context, position uint64) error {
	return l.bus.purgeBefore(ctx, l.stream, l.subject, position)
}

// ReplaceLog appends to a named log, and then removes all earlier records. A server that is full
// refuses every writer, so there it only removes them, if the last is still at position after.
func (b ops) ReplaceLog(ctx context.Context, name string, after uint64, entry *forayv1.LogEntry) error {
	l := b.Log(name)
	position, err := l.Append(ctx, after, entry)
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

// DropLogRecord removes the record at a position, if there is one. No two named logs share a position.
func (b ops) DropLogRecord(ctx context.Context, position uint64) error {
	return b.deleteMessage(ctx, logStream, position)
}
