package bus

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/foray/foray/internal/runtime/health"
	"github.com/foray/foray/internal/runtime/sleep"
)

const (
	tryTimeout = 10 * time.Second
	// retryLimit is how long an operation is retried before its caller is told.
	retryLimit = time.Minute
	// reconnectGrace is how long even an impatient caller waits, since a client of a cluster only changes servers.
	reconnectGrace = time.Second
	// fullPause is the longest pause between the tries of a write that waits for room.
	fullPause = 5 * time.Second
)

// requestContext returns a context that also ends with the timeout or the connection.
func (b *Bus) requestContext(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	b.mu.Lock()
	connCtx := b.connCtx
	b.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, timeout)
	stop := context.AfterFunc(connCtx, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}

// try repeats op while the server is away or full, for as long as package health says. op must be safe to repeat.
func (b *Bus) try(ctx context.Context, op func(context.Context) error) error {
	giveUp := time.Now().Add(retryLimit)
	timeout := b.firstTry()
	for failures := 1; ; failures++ {
		var err error
		if b.nc.IsReconnecting() {
			err = b.whyAway()
		} else {
			once, cancel := b.requestContext(ctx, timeout)
			err = markFull(op(once))
			if errors.Is(once.Err(), context.DeadlineExceeded) {
				timeout = min(timeout*3/2, tryTimeout)
			}
			cancel()
		}
		longest := 500 * time.Millisecond
		switch {
		case err == nil:
			return nil
		case health.IsFull(err) && health.IsPatient(ctx):
			giveUp = time.Now().Add(retryLimit)
			longest = fullPause
		case !isTransient(err) || time.Now().After(giveUp):
			return err
		case health.IsImpatient(ctx) && b.awayFor() > reconnectGrace:
			return b.whyAway()
		}
		if err := b.pause(ctx, sleep.Backoff(failures, 10*time.Millisecond, longest)); err != nil {
			return err
		}
	}
}

// pause waits before another try, but no longer than a lost connection takes to come back.
func (b *Bus) pause(ctx context.Context, d time.Duration) error {
	reconnected, stop := b.events.wakeOn(reconnection)
	defer stop()
	select {
	case <-time.After(d):
	case <-reconnected:
	case <-ctx.Done():
	}
	return ctx.Err()
}

// redeliveryPause returns how long a message that is handed back stays in its queue.
func redeliveryPause(msg jetstream.Msg, first time.Duration) time.Duration {
	meta, err := msg.Metadata()
	if err != nil {
		return first
	}
	return sleep.Backoff(int(min(meta.NumDelivered, 64)), first, 10*time.Second)
}

// markFull wraps health.NATSFull around a server's refusal for lack of room.
func markFull(err error) error {
	const (
		accountLimit = 10002
		serverLimit  = 10023
		storageLimit = 10047
		storeFailed  = 10077
	)
	api, ok := errors.AsType[*jetstream.APIError](err)
	if !ok || health.IsFull(err) {
		return err
	}
	// A stream's own limit and a full disk share a code with other failures.
	text := api.Description
	noRoom := api.ErrorCode == storeFailed && (strings.Contains(text, "maximum") || saysNoSpace(text))
	if noRoom || api.ErrorCode == accountLimit || api.ErrorCode == serverLimit || api.ErrorCode == storageLimit {
		return fmt.Errorf("%w: %w", health.NATSFull, err)
	}
	return err
}

// saysNoSpace knows a full disk by the system's words, which are all that the server passes on.
func saysNoSpace(text string) bool {
	return containsAny(text, "no space left", "not enough space", "quota exceeded", "file too large")
}

func containsAny(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// isTransient reports whether err may go away when the server is back.
func isTransient(err error) bool {
	var api *jetstream.APIError
	if errors.As(err, &api) {
		return isTransientCode(api)
	}
	for _, target := range []error{
		health.NATSAway, errMissing, context.Canceled, context.DeadlineExceeded, nats.ErrTimeout,
		nats.ErrNoResponders, nats.ErrDisconnected, nats.ErrConnectionReconnecting, nats.ErrReconnectBufExceeded,
		jetstream.ErrNoStreamResponse,
	} {
		if errors.Is(err, target) {
			return true
		}
	}
	return false
}

func isTransientCode(api *jetstream.APIError) bool {
	const (
		noPeers          = 10005
		notAssigned      = 10007
		unavailable      = 10008
		notLeader        = 10009
		raft             = 10041
		streamOffline    = 10118
		consumerOffline  = 10119
		sequenceNotReady = 10163
	)
	switch api.ErrorCode {
	case noPeers, notAssigned, unavailable, notLeader, raft, streamOffline, consumerOffline, sequenceNotReady:
		return true
	case jetstream.JSErrCodeStreamWrongLastSequenceConstant:
		// Another write to the subject is being replicated. It may be our own
		// earlier try, and it may yet be lost, so this is no conflict so far.
		return true
	}
	if api.Code < http.StatusInternalServerError {
		return api.Code == http.StatusTooManyRequests
	}
	// A server that is stopping or stepping down passes its inner error on, with no code of its own.
	return containsAny(api.Description, "closed", "raft:", "stream not valid", "shutting down")
}
