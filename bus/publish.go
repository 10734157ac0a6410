package bus

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/foray/foray/internal/runtime/health"
)

// expectLast makes msg conditional on the last message of its subject being at a
// position, or with zero, on there being none.
func expectLast(position uint64, msg *nats.Msg) *nats.Msg {
	if msg.Header == nil {
		msg.Header = nats.Header{}
	}
	msg.Header.Set(jetstream.ExpectedLastSubjSeqHeader, strconv.FormatUint(position, 10))
	return msg
}

var noRetry = []jetstream.PublishOpt{jetstream.WithRetryAttempts(0)}

// pendingPublish is the first try at publishing a message. It takes no goroutine, so
// that many can be under way at once.
type pendingPublish struct {
	bus    *Bus
	stream string
	msg    *nats.Msg
	reply  jetstream.PubAckFuture
	// denied is ready if the server has refused the subject.
	denied <-chan struct{}
	stop   func()
}

func (b *Bus) send(ctx context.Context, stream string, msg *nats.Msg) pendingPublish {
	s := pendingPublish{bus: b, stream: stream, msg: msg, stop: func() {}}
	if ctx.Err() == nil && b.nc.IsConnected() {
		s.denied, s.stop = b.events.wakeOn(msg.Subject)
		s.reply, _ = b.js.PublishMsgAsync(msg, noRetry...) // a later try will meet its error again
	}
	return s
}

// wait returns once the message is stored, and tries again if need be. It also
// returns how often it was sent.
func (s pendingPublish) wait(ctx context.Context) (ack *jetstream.PubAck, tries int, err error) {
	b := s.bus
	defer s.stop()
	defer func() { b.noteWrite(s.stream, err) }()
	if s.reply != nil {
		tries++
		select {
		case ack = <-s.reply.Ok():
			return ack, tries, nil
		case err = <-s.reply.Err():
			err = markFull(err)
			if !isTransient(err) && !health.IsFull(err) && !errors.Is(err, jetstream.ErrAsyncPublishTimeout) {
				return nil, tries, err
			}
		case <-s.denied:
			return nil, tries, fmt.Errorf("%w to %s", errDenied, s.msg.Subject)
		case <-b.ctx.Done():
		case <-ctx.Done():
			return nil, tries, ctx.Err()
		}
	}
	err = b.try(ctx, func(ctx context.Context) error {
		tries++
		err := b.request(ctx, s.msg.Subject, func(ctx context.Context) (err error) {
			ack, err = b.js.PublishMsg(ctx, s.msg, noRetry...)
			return err
		})
		if !errors.Is(err, jetstream.ErrNoStreamResponse) {
			b.noteWrite(s.stream, markFull(err))
			return err
		}
		// The stream is gone or has no leader. Creating one that exists changes
		// nothing, and unlike a look-up needs no answer from that leader.
		b.forget(s.stream)
		_, createErr := b.createStream(ctx, s.stream)
		if health.IsFull(markFull(createErr)) {
			return createErr
		}
		if createErr != nil {
			return fmt.Errorf("%w (stream %s: %s)", err, s.stream, createErr.Error())
		}
		return err
	})
	return ack, tries, err
}

func (b *Bus) noteWrite(stream string, err error) {
	// The embedded server's host says so itself.
	if first := b.refusals.note(stream, err); first && b.host == nil {
		b.cfg.Logger.Error("NATS refuses writes; work waits until it has room", "stream", stream, "error", err)
	}
}

// stored is wait for a message that is only to be stored if its subject holds none.
func (s pendingPublish) stored(ctx context.Context) (bool, error) {
	_, _, err := s.wait(ctx)
	if isConflict(err) {
		return false, nil
	}
	return err == nil, err
}

// publish stores msg in a stream, which it creates if nothing answers.
func (b *Bus) publish(ctx context.Context, stream string, msg *nats.Msg) (ack *jetstream.PubAck, tries int, err error) {
	return b.send(ctx, stream, msg).wait(ctx)
}

// firstTry is how long a first try may take. A request that reaches a server as
// it dies gets no answer, so it is short where another server can take over.
func (b *Bus) firstTry() time.Duration {
	if b.clustered {
		return 2 * time.Second
	}
	return tryTimeout
}

// useJetStream makes the client for b.nc.
func (b *Bus) useJetStream() (err error) {
	b.clustered = b.nc.ConnectedClusterName() != ""
	b.js, err = jetstream.New(b.nc,
		jetstream.WithPublishAsyncTimeout(b.firstTry()), jetstream.WithPublishAsyncMaxPending(1<<20))
	return err
}
