package bus

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const (
	taskStream   = "FORAY_TASKS"
	resultStream = "FORAY_RESULTS"
	blobStream   = "FORAY_BLOBS"
	cacheStream  = "FORAY_CACHE"
	rateStream   = "FORAY_RATES"
	logStream    = "FORAY_LOGS"
	// Each kind has a journal stream of its own, since read permissions are by stream.
	journalStreamPrefix = "FORAY_JOURNAL_"

	cacheAge = 90 * 24 * time.Hour
	rateAge  = time.Hour
)

func queueSubject(pool, kind string) string { return "foray.task." + pool + "." + kind }

// taskSubject is unique to an attempt, which lets the server refuse a second
// copy while the first is queued, and accept one after it is gone.
func taskSubject(a *forayv1.Address) string {
	return fmt.Sprintf("%s.%s.%s.%d", queueSubject(a.Pool, a.Kind), a.RunKey, a.TaskId, a.Attempt)
}

func resultSubject(pool, kind string) string { return "foray.result." + pool + "." + kind }

func journalSubject(a *forayv1.Address) string {
	return "foray.journal." + a.Kind + "." + a.RunKey + "." + a.TaskId
}

func (b *Bus) streamConfig(name string) jetstream.StreamConfig {
	cfg := jetstream.StreamConfig{Name: name, Storage: jetstream.FileStorage, Replicas: b.replicas()}
	// The queues can be rebuilt from the logs and journals, and the cache may
	// forget, so the embedded server need not sync them.
	unsynced := jetstream.DefaultPersistMode
	if b.host != nil {
		unsynced = jetstream.AsyncPersistMode
	}
	switch name {
	case taskStream:
		cfg.Subjects = []string{"foray.task.>"}
		cfg.Retention = jetstream.WorkQueuePolicy
		cfg.PersistMode = unsynced
	case resultStream:
		cfg.Subjects = []string{"foray.result.>"}
		cfg.Retention = jetstream.WorkQueuePolicy
		cfg.PersistMode = unsynced
	case cacheStream:
		cfg.Subjects = []string{"foray.cache.>"}
		cfg.MaxMsgsPerSubject = 1
		cfg.MaxAge = cacheAge
		cfg.PersistMode = unsynced
	case rateStream:
		cfg.Subjects = []string{"foray.rate.>"}
		cfg.MaxMsgsPerSubject = 1
		cfg.MaxAge = rateAge
		cfg.PersistMode = unsynced
	case blobStream:
		cfg.Subjects = []string{"foray.blob.>"}
		cfg.MaxMsgsPerSubject = 1 // a renewed chunk replaces the old
		cfg.Compression = jetstream.S2Compression
	case logStream:
		cfg.Subjects = []string{"foray.log.>"}
	default:
		cfg.Subjects = []string{"foray.journal." + strings.TrimPrefix(name, journalStreamPrefix) + ".>"}
	}
	return cfg
}

func (b *Bus) replicas() int {
	switch {
	case b.host != nil:
		return 1
	case b.cfg.Replicas > 0:
		return b.cfg.Replicas
	case b.clustered:
		return 3
	}
	return 1
}

// errMissing is about a stream that this user may not create. It is waited for.
var errMissing = errors.New("it does not exist, and this user may not create it (start foray serve, which does)")

// stream returns a stream, which it creates if need be, or else waits for. One
// that exists keeps the settings that its operator gave it.
func (b *Bus) stream(ctx context.Context, name string) (s jetstream.Stream, err error) {
	err = b.try(ctx, func(ctx context.Context) (err error) {
		s, err = b.openStream(ctx, name)
		return err
	})
	return s, err
}

// openStream is stream without retries.
func (b *Bus) openStream(ctx context.Context, name string) (jetstream.Stream, error) {
	b.mu.Lock()
	s := b.streams[name]
	b.mu.Unlock()
	if s != nil {
		return s, nil
	}
	err := b.request(ctx, "$JS.API.STREAM.INFO."+name, func(ctx context.Context) (err error) {
		s, err = b.js.Stream(ctx, name)
		return err
	})
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		s, err = b.createStream(ctx, name)
	}
	if err != nil {
		return nil, fmt.Errorf("open stream %s: %w", name, err)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.streams[name] = s
	return s, nil
}

func (b *Bus) createStream(ctx context.Context, name string) (s jetstream.Stream, err error) {
	// The server logs each refusal, so it is not asked again for a while.
	if at := b.refusedAt.Load(); at != nil && time.Since(*at) < retryLimit {
		return nil, errMissing
	}
	err = b.request(ctx, "$JS.API.STREAM.CREATE."+name, func(ctx context.Context) (err error) {
		s, err = b.js.CreateStream(ctx, b.streamConfig(name))
		return err
	})
	switch {
	case err == nil:
		b.events.fire(creation)
	case errors.Is(err, jetstream.ErrStreamNameAlreadyInUse): // just made, with other settings
		return b.js.Stream(ctx, name)
	case errors.Is(err, errDenied):
		b.refusedAt.Store(new(time.Now()))
		b.cfg.Logger.Warn("waiting for a stream", "stream", name, "error", errMissing)
		return nil, errMissing
	}
	return s, err
}

// forget makes the next use of a stream check that it still exists.
func (b *Bus) forget(name string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.streams, name)
}

// get returns the first message on subject at or after seq, or nil. It asks
// the stream's leader, so it sees every acknowledged write.
func (b *Bus) get(ctx context.Context, stream, subject string, seq uint64) (*jetstream.RawStreamMsg, error) {
	return b.lookUp(ctx, stream, func(ctx context.Context, s jetstream.Stream) (*jetstream.RawStreamMsg, error) {
		return s.GetMsg(ctx, seq, jetstream.WithGetMsgSubject(subject))
	})
}

// getLast is get for the last message on subject.
func (b *Bus) getLast(ctx context.Context, stream, subject string) (*jetstream.RawStreamMsg, error) {
	return b.lookUp(ctx, stream, func(ctx context.Context, s jetstream.Stream) (*jetstream.RawStreamMsg, error) {
		return s.GetLastMsgForSubject(ctx, subject)
	})
}

// lookUp returns nil for a message or a stream that does not exist.
func (b *Bus) lookUp(
	ctx context.Context, stream string, find func(context.Context, jetstream.Stream) (*jetstream.RawStreamMsg, error),
) (*jetstream.RawStreamMsg, error) {
	var msg *jetstream.RawStreamMsg
	err := b.try(ctx, func(ctx context.Context) error {
		s, err := b.openStream(ctx, stream)
		if err == nil {
			msg, err = find(ctx, s)
		}
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			b.forget(stream)
			return nil
		}
		if errors.Is(err, jetstream.ErrMsgNotFound) || errors.Is(err, errMissing) {
			return nil
		}
		return err
	})
	return msg, err
}

// streamState returns a stream's state with those of its subjects that match a filter. A missing stream is empty.
func (b *Bus) streamState(ctx context.Context, stream, filter string) (state jetstream.StreamState, err error) {
	err = b.try(ctx, func(ctx context.Context) error {
		// A handle of its own, since Info writes to the one that it is called on.
		s, err := b.js.Stream(ctx, stream)
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			return nil
		}
		if err != nil {
			return err
		}
		// Getting the handle has fetched all but the subjects.
		info := s.CachedInfo()
		if filter != "" {
			info, err = s.Info(ctx, jetstream.WithSubjectFilter(filter))
		}
		if err == nil {
			state = info.State
		}
		return err
	})
	return state, err
}

func isConflict(err error) bool {
	var api *jetstream.APIError
	return errors.As(err, &api) && api.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence
}
