package bus

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go/jetstream"
)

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

func (b *Bus) purge(ctx context.Context, stream, subject string) error {
	s, err := b.stream(ctx, stream)
	if err != nil {
		return err
	}
	err = b.try(ctx, func(ctx context.Context) error { return s.Purge(ctx, jetstream.WithPurgeSubject(subject)) })
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		b.forget(stream)
		return nil
	}
	return err
}

func (b *Bus) deleteConsumer(ctx context.Context, stream, name string) error {
	err := b.try(ctx, func(ctx context.Context) error { return b.js.DeleteConsumer(ctx, stream, name) })
	if errors.Is(err, jetstream.ErrConsumerNotFound) || errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil
	}
	return err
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
