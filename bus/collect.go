package bus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// Blobs are shared and carry no owner, so they are collected: old ones that no
// record names are removed. Two rules keep that cheap, and safe beside writers.
//
//   - Whoever is about to name a blob renews it first (PutBlob, RenewBlob). So
//     a recent record names only recent blobs, and only old records are read.
//   - A chunk is removed by its sequence number, and a renewed chunk has a new one.
//
// Collecting writes nothing, so it works on a full server.

func (b *Bus) renewal() time.Duration { return cmp.Or(b.cfg.BlobRenewal, 12*time.Hour) }

const allBlobs = "foray.blob.*.*"

// CollectBlobs removes the blobs that were last stored well before cutoff (two
// to three times Config.BlobRenewal), unless a queued message, a journal, a log
// on the bus or one of roots names them, directly or through other blobs. roots
// must pass to keep, encoded, every record that the caller holds of the runs
// that began before a time.
func (b *Bus) CollectBlobs(
	ctx context.Context, cutoff time.Time, roots func(before time.Time, keep func(record []byte)) error,
) error {
	// The edge moves in steps, so a caller may skip the calls between them.
	// One renewal is for a blob's age when it is named, and one for slow tasks and clocks.
	edge := cutoff.Truncate(b.renewal())
	old := edge.Add(-2 * b.renewal())
	chunk, err := b.get(ctx, blobStream, allBlobs, 1)
	if err != nil || chunk == nil || !chunk.Time.Before(old) {
		return err
	}
	needed, err := b.neededBlobs(ctx, edge, roots)
	for err == nil && chunk != nil && chunk.Time.Before(old) {
		if !needed.seen[strings.Split(chunk.Subject, ".")[2]] {
			err = b.deleteMessage(ctx, blobStream, chunk.Sequence)
		}
		if err == nil {
			chunk, err = b.get(ctx, blobStream, allBlobs, chunk.Sequence+1)
		}
	}
	return err
}

// RunBlobs returns what may be the names of the blobs that a run needs: those in its journals
// and in the encoded entries of its log, and those in these blobs in turn.
func (b ops) RunBlobs(ctx context.Context, runKey, log string, entries [][]byte) ([]string, error) {
	m := &marks{seen: map[string]bool{}}
	for _, entry := range entries {
		m.scan(entry)
	}
	for _, subject := range []string{runJournals(runKey), b.Log(log).subject} {
		if err := b.markBefore(ctx, subject, farFuture(), m); err != nil {
			return nil, err
		}
	}
	err := b.markNested(ctx, m)
	return m.names, err
}

func farFuture() time.Time { return time.Now().Add(math.MaxInt64) }

// ReleaseBlobs removes those of the named blobs that nothing names any more, as CollectBlobs
// would, but whatever their age. A task under way may be about to name a recent one, so those
// go only while no task is queued. It returns how many stay for that reason.
func (b ops) ReleaseBlobs(
	ctx context.Context, names []string, roots func(before time.Time, keep func(record []byte)) error,
) (inDoubt int, err error) {
	old := time.Now().Add(-2 * b.renewal())
	tasksBefore, err := b.streamState(ctx, taskStream, "")
	if err != nil {
		return 0, err
	}
	needed, err := b.neededBlobs(ctx, farFuture(), roots)
	if err != nil {
		return 0, err
	}
	idle := tasksBefore.Msgs == 0
	for _, name := range slices.DeleteFunc(slices.Clone(names), func(name string) bool { return needed.seen[name] }) {
		chunks, err := b.chunks(ctx, name)
		if err != nil {
			return inDoubt, err
		}
		recent := slices.ContainsFunc(chunks, func(c *jetstream.RawStreamMsg) bool { return !c.Time.Before(old) })
		switch {
		case !recent:
			err = b.deleteChunks(ctx, chunks)
		case idle:
			idle, err = b.deleteIfIdle(ctx, chunks, tasksBefore.LastSeq)
		}
		if err != nil {
			return inDoubt, err
		}
		if recent && !idle {
			inDoubt++
		}
	}
	return inDoubt, nil
}

// deleteIfIdle removes a blob, and puts it back if a task has been queued since lastTask: that task
// may have found it stored. One that is queued later finds it missing, and stores it itself.
func (b *Bus) deleteIfIdle(
	ctx context.Context, chunks []*jetstream.RawStreamMsg, lastTask uint64,
) (deleted bool, err error) {
	ctx = context.WithoutCancel(ctx)
	idle := func() bool {
		tasks, stateErr := b.streamState(ctx, taskStream, "")
		err = errors.Join(err, stateErr)
		return err == nil && tasks.LastSeq == lastTask
	}
	if !idle() {
		return false, err
	}
	err = b.deleteChunks(ctx, chunks)
	if idle() {
		return true, nil
	}
	for _, chunk := range chunks {
		err = errors.Join(err, b.rewrite(ctx, chunk.Subject, chunk.Data))
	}
	return false, err
}

// chunks returns the stored chunks of a blob, which may be none.
func (b *Bus) chunks(ctx context.Context, name string) (chunks []*jetstream.RawStreamMsg, err error) {
	for seq := uint64(1); ; {
		chunk, err := b.get(ctx, blobStream, "foray.blob."+name+".*", seq)
		if chunk == nil {
			return chunks, err
		}
		chunks = append(chunks, chunk)
		seq = chunk.Sequence + 1
	}
}

func (b *Bus) deleteChunks(ctx context.Context, chunks []*jetstream.RawStreamMsg) error {
	for _, chunk := range chunks {
		if err := b.deleteMessage(ctx, blobStream, chunk.Sequence); err != nil {
			return err
		}
	}
	return nil
}

// neededBlobs marks what the records from before edge name.
func (b *Bus) neededBlobs(
	ctx context.Context, edge time.Time, roots func(before time.Time, keep func(record []byte)) error,
) (*marks, error) {
	m := &marks{seen: map[string]bool{}}
	// The streams are read in the order that a result moves through them, so one that moves is still seen.
	for _, subject := range []string{"foray.task.>", "foray.journal.>", "foray.result.>", "foray.log.>"} {
		if err := b.markBefore(ctx, subject, edge, m); err != nil {
			return nil, err
		}
	}
	if err := roots(edge, m.scan); err != nil {
		return nil, err
	}
	return m, b.markNested(ctx, m)
}

// markNested marks what the marked blobs name.
func (b *Bus) markNested(ctx context.Context, m *marks) error {
	for i := 0; i < len(m.names); i++ {
		data, err := b.readBlob(ctx, m.names[i])
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		m.scan(data)
	}
	return nil
}

// markBefore marks what the messages on subject from before edge name.
func (b *Bus) markBefore(ctx context.Context, subject string, edge time.Time, m *marks) error {
	streams, err := b.streamsOf(ctx, subject)
	if err != nil {
		return fmt.Errorf("list the streams of %s: %w", subject, err)
	}
	for _, stream := range streams {
		for seq := uint64(1); ; {
			msg, err := b.get(ctx, stream, subject, seq)
			if err != nil {
				return fmt.Errorf("read %s: %w", stream, err)
			}
			if msg == nil || !msg.Time.Before(edge) {
				break
			}
			m.scan([]byte(msg.Header.Get(blobHeader)))
			m.scan(msg.Data)
			seq = msg.Sequence + 1
		}
	}
	return nil
}

// marks holds whatever looks like a blob's name: 64 hex digits in lower case. Matching by form
// covers the artifacts and tool results of kinds whose formats foray does not know.
type marks struct {
	seen  map[string]bool
	names []string
}

const nameLength = 64

func (m *marks) scan(data []byte) {
	digits := 0
	for i, c := range data {
		digits++
		if (c < '0' || c > '9') && (c < 'a' || c > 'f') {
			digits = 0
		}
		if digits < nameLength {
			continue
		}
		digits = 0
		if name := string(data[i+1-nameLength : i+1]); !m.seen[name] {
			m.seen[name] = true
			m.names = append(m.names, name)
		}
	}
}
