package store

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/runtime/health"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// A log is a Redis stream whose nth entry has the id 0-n, and the fields t (its
// token) and e (the entry).
//
// XADD alone would accept a gap after a failover had lost the tail, so the
// script checks the length and the last token. It also recognises its own
// entry, because the client sends a command again when a reply is lost.
var appendScript = redis.NewScript(`
local n, at = redis.call('XLEN', KEYS[1]), tonumber(ARGV[1])
local function token(i)
  local found = redis.call('XRANGE', KEYS[1], '0-' .. i, '0-' .. i)[1]
  return found and found[2][2]
end
if at < 0 then
  at = n
elseif n > at then
  return token(at + 1) == ARGV[3] and 1 or 0
elseif n < at or (at > 0 and token(at) ~= ARGV[2]) then
  return 0
end
redis.call('XADD', KEYS[1], '0-' .. (at + 1), 't', ARGV[3], 'e', ARGV[4])
return 1`)

const (
	readPage = 256
	// anywhere is the position of an append that does not check where the log ends.
	anywhere = -1
)

type redisStore struct {
	client redis.UniversalClient
	pipe   *pipeline
	// noReplicaAt is when the primary was last seen to have no replica, in Unix nanoseconds.
	noReplicaAt *atomic.Int64
	log         *slog.Logger
	// where names the servers, without credentials.
	where string
}

// The client's own logger would bypass ours, and its errors reach us anyway.
var disableClientLog = sync.OnceFunc(logging.Disable)

func openRedis(ctx context.Context, address string, log *slog.Logger) (Store, error) {
	disableClientLog()
	u, err := parseRedisURL(address)
	if err != nil {
		return nil, err
	}
	s := redisStore{log: log, where: strings.Join(u.addrs, ",")}
	s.client, err = u.client()
	if err != nil {
		return nil, err
	}
	s.pipe = &pipeline{client: s.client}
	s.noReplicaAt = new(atomic.Int64)
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	if err := s.ping(ctx); err != nil {
		_ = s.Close()
		return nil, fmt.Errorf("%w (%s)", err, advice(err))
	}
	for _, risk := range Risks(ctx, s) {
		log.Warn(risk)
	}
	return s, nil
}

// ping names a key, since PING itself succeeds in a cluster that is down.
func (s redisStore) ping(ctx context.Context) error {
	return s.explain(s.client.XLen(ctx, key("runs")).Err())
}

// explain names the servers in an error, and marks one that waiting may mend.
func (s redisStore) explain(err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	// With MISCONF, Redis says that it cannot write its own file.
	if redis.IsOOMError(err) || strings.Contains(err.Error(), "MISCONF") {
		return fmt.Errorf("%w at %s: %w", health.RedisFull, s.where, oneLine{err})
	}
	_, answered := errors.AsType[redis.Error](err)
	busy := redis.IsLoadingError(err) || redis.IsClusterDownError(err) || redis.IsMasterDownError(err) ||
		redis.IsReadOnlyError(err) || redis.IsTryAgainError(err) || redis.IsMaxClientsError(err) ||
		redis.IsNoReplicasError(err)
	if answered && !busy || strings.Contains(err.Error(), "tls: ") {
		return fmt.Errorf("use Redis at %s: %w", s.where, oneLine{err})
	}
	return fmt.Errorf("%w at %s: %w", health.RedisAway, s.where, oneLine{err})
}

// oneLine keeps the first of the errors that several sentinels gave.
type oneLine struct{ error }

func (e oneLine) Unwrap() error { return e.error }

func (e oneLine) Error() string {
	first, _, _ := strings.Cut(e.error.Error(), "\n")
	return first
}

func advice(err error) string {
	_, moved := redis.IsMovedError(err)
	switch {
	case errors.Is(err, health.RedisAway):
		return "start it, or leave out --redis to use the embedded store"
	case moved:
		return "it is a cluster, so use redis+cluster://"
	case errors.Is(err, redis.Nil):
		return "the sentinels know no primary of that name"
	}
	return "check the URL's user, password and TLS files against docs/operator/redis.md"
}

// Risks names the settings under which a store can lose logs. A Redis that
// hides its configuration has none that can be seen.
func Risks(ctx context.Context, s Store) (risks []string) {
	r, ok := s.(redisStore)
	if !ok {
		return nil
	}
	primary, err := r.primary(ctx, key("runs"))
	if err != nil {
		return nil
	}
	setting := func(name string) string { return primary.ConfigGet(ctx, name).Val()[name] }
	if setting("appendonly") == "no" {
		risks = append(risks, "Redis has appendonly off, so a restart loses runs "+
			"(set appendonly yes and appendfsync always)")
	} else if sync := setting("appendfsync"); sync != "" && sync != "always" {
		risks = append(risks, "Redis has appendfsync "+sync+", so a power loss can lose the latest results "+
			"(set appendfsync always)")
	}
	if policy := setting("maxmemory-policy"); strings.HasPrefix(policy, "allkeys") {
		risks = append(risks, "Redis has maxmemory-policy "+policy+", so it may delete runs (set noeviction)")
	}
	return risks
}

func key(name string) string { return "foray:{" + name + "}" }

func (s redisStore) Append(ctx context.Context, name string, at Cursor, entry *forayv1.LogEntry) (Cursor, error) {
	if err := s.append(ctx, name, int64(at.position), at.token, entry); err != nil {
		return at, err
	}
	return Cursor{at.position + 1, entry.Token}, nil
}

func (s redisStore) Add(ctx context.Context, name string, entry *forayv1.LogEntry) error {
	return s.append(ctx, name, anywhere, "", entry)
}

func (s redisStore) append(ctx context.Context, name string, at int64, token string, entry *forayv1.LogEntry) error {
	data, err := proto.Marshal(entry)
	if err != nil {
		return err
	}
	var added bool
	args := []any{at, token, entry.Token, data}
	if at != anywhere && !s.hadNoReplica() && needsReplica(entry) {
		added, err = s.runReplicated(ctx, key(name), args)
	} else {
		added, err = s.run(ctx, key(name), args)
	}
	if err != nil {
		return fmt.Errorf("append to %s: %w", name, s.explain(err))
	}
	if !added {
		return ErrConflict
	}
	return nil
}

// run runs the append script.
func (s redisStore) run(ctx context.Context, key string, args []any) (added bool, err error) {
	cmd := redis.NewCmd(ctx, append([]any{"evalsha", appendScript.Hash(), 1, key}, args...)...)
	cmd.SetFirstKeyPos(3)
	err = s.pipe.do(ctx, cmd)
	if redis.HasErrorPrefix(err, "NOSCRIPT") {
		return appendScript.Eval(ctx, s.client, []string{key}, args...).Bool()
	}
	if err != nil {
		return false, err
	}
	return cmd.Bool()
}

func (s redisStore) Read(
	ctx context.Context,
	name string,
	after Cursor,
	visit func(*forayv1.LogEntry),
) (Cursor, error) {
	for {
		// The page starts at the cursor's own entry, to see that it is still there.
		cmd := redis.NewXMessageSliceCmd(ctx, "xrange", key(name), fmt.Sprint("0-", after.position), "+", "count", readPage)
		if err := s.pipe.do(ctx, cmd); err != nil {
			return after, fmt.Errorf("read %s: %w", name, s.explain(err))
		}
		page := cmd.Val()
		more := len(page) == readPage
		if after.position > 0 {
			if len(page) == 0 || page[0].Values["t"] != after.token {
				return after, ErrRewound
			}
			page = page[1:]
		}
		for _, item := range page {
			entry, err := decode(name, item)
			if err != nil {
				return after, err
			}
			after = Cursor{after.position + 1, entry.Token}
			visit(entry)
		}
		if !more {
			return after, nil
		}
	}
}

func decode(name string, item redis.XMessage) (*forayv1.LogEntry, error) {
	data, _ := item.Values["e"].(string)
	entry := &forayv1.LogEntry{}
	if err := errors.Join(proto.Unmarshal([]byte(data), entry), forayv1.CheckFormat(entry.Format)); err != nil {
		return nil, fmt.Errorf("read %s from Redis: %w", name, err)
	}
	return entry, nil
}

var deleteScript = redis.NewScript(`
local last = redis.call('XREVRANGE', KEYS[1], '+', '-', 'COUNT', 1)[1]
if (last and last[2][2] or '') ~= ARGV[1] then
  return 0
end
redis.call('UNLINK', KEYS[1])
return 1`)

func (s redisStore) Delete(ctx context.Context, name string, at Cursor) error {
	deleted, err := deleteScript.Run(ctx, s.client, []string{key(name)}, at.token).Bool()
	if err != nil {
		return fmt.Errorf("delete %s: %w", name, s.explain(err))
	}
	if !deleted {
		return ErrConflict
	}
	return nil
}

func (s redisStore) Close() error { return s.client.Close() }
