package store

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"google.golang.org/protobuf/proto"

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
	// replicaWait is how long an append waits for a replica. Past it the append
	// stands, so that a lost replica slows runs down but does not stop them.
	replicaWait = time.Second
	// replicaCheck is how long the presence of replicas is remembered.
	replicaCheck = 10 * time.Second
)

type redisStore struct {
	client *redis.Client

	mu       sync.Mutex
	replicas bool
	checked  time.Time
}

// The client's own logger writes past ours; its errors reach us anyway.
var silence = sync.OnceFunc(logging.Disable)

func openRedis(ctx context.Context, address string, log *slog.Logger) (Store, error) {
	silence()
	if !strings.Contains(address, "://") {
		address = "redis://" + address
	}
	opts, err := redis.ParseURL(address)
	if bad, ok := errors.AsType[*url.Error](err); ok {
		err = bad.Err // without the URL, which may hold a password
	}
	if err != nil {
		return nil, fmt.Errorf("read the Redis URL: %w (write it as redis://HOST:PORT)", err)
	}
	opts.ContextTimeoutEnabled, opts.DialerRetries = true, 1
	s := &redisStore{client: redis.NewClient(opts)}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	if err := s.client.Ping(ctx).Err(); err != nil {
		_ = s.Close()
		return nil, fmt.Errorf("reach Redis at %s: %w (start it, or leave out --redis to use the embedded store)", opts.Addr, err)
	}
	for _, risk := range Risks(ctx, s) {
		log.Warn(risk)
	}
	return s, nil
}

// Risks names the settings under which a store can lose logs. A Redis that
// hides its configuration has none that can be seen.
func Risks(ctx context.Context, s Store) (risks []string) {
	r, ok := s.(*redisStore)
	if !ok {
		return nil
	}
	setting := func(name string) string { return r.client.ConfigGet(ctx, name).Val()[name] }
	if setting("appendonly") == "no" {
		risks = append(risks, "Redis has appendonly off, so a restart loses runs (set appendonly yes and appendfsync always)")
	} else if sync := setting("appendfsync"); sync != "" && sync != "always" {
		risks = append(risks, "Redis has appendfsync "+sync+", so a power loss can lose the latest results (set appendfsync always)")
	}
	if policy := setting("maxmemory-policy"); strings.HasPrefix(policy, "allkeys") {
		risks = append(risks, "Redis has maxmemory-policy "+policy+", so it may delete runs (set noeviction)")
	}
	return risks
}

func key(name string) string { return "foray:{" + name + "}" }

func (s *redisStore) Append(ctx context.Context, name string, at Cursor, entry *forayv1.LogEntry) (Cursor, error) {
	if err := s.append(ctx, name, int64(at.position), at.token, entry); err != nil {
		return at, err
	}
	return Cursor{at.position + 1, entry.Token}, nil
}

func (s *redisStore) Add(ctx context.Context, name string, entry *forayv1.LogEntry) error {
	return s.append(ctx, name, -1, "", entry)
}

func (s *redisStore) append(ctx context.Context, name string, at int64, token string, entry *forayv1.LogEntry) error {
	data, err := proto.Marshal(entry)
	if err != nil {
		return err
	}
	var reply *redis.Cmd
	keys, args := []string{key(name)}, []any{at, token, entry.Token, data}
	if s.replicated(ctx) {
		// A failover must not forget a grant that a worker is spending. WAIT
		// covers the writes of its own connection, hence the pipeline.
		pipe := s.client.Pipeline()
		reply = appendScript.Eval(ctx, pipe, keys, args...)
		pipe.Do(ctx, "wait", 1, replicaWait.Milliseconds())
		_, _ = pipe.Exec(ctx) // the append's error is in reply
	} else {
		reply = appendScript.Run(ctx, s.client, keys, args...)
	}
	added, err := reply.Bool()
	if err != nil {
		return fmt.Errorf("append to %s in Redis: %w", name, err)
	}
	if !added {
		return ErrConflict
	}
	return nil
}

// replicated reports whether the server has a replica that is in step.
func (s *redisStore) replicated(ctx context.Context) bool {
	s.mu.Lock()
	replicas, fresh := s.replicas, time.Since(s.checked) < replicaCheck
	s.mu.Unlock()
	if fresh {
		return replicas
	}
	replicas = strings.Contains(s.client.Info(ctx, "replication").Val(), "state=online")
	s.mu.Lock()
	defer s.mu.Unlock()
	s.replicas, s.checked = replicas, time.Now()
	return replicas
}

func (s *redisStore) Read(ctx context.Context, name string, after Cursor, visit func(*forayv1.LogEntry)) (Cursor, error) {
	for {
		// The page starts at the cursor's own entry, to see that it is still there.
		page, err := s.client.XRangeN(ctx, key(name), fmt.Sprint("0-", after.position), "+", readPage).Result()
		if err != nil {
			return after, fmt.Errorf("read %s from Redis: %w", name, err)
		}
		more := len(page) == readPage
		if after.position > 0 {
			if len(page) == 0 || page[0].Values["t"] != after.token {
				return after, ErrRewound
			}
			page = page[1:]
		}
		for _, item := range page {
			data, _ := item.Values["e"].(string)
			entry := &forayv1.LogEntry{}
			if err = proto.Unmarshal([]byte(data), entry); err == nil {
				err = forayv1.CheckFormat(entry.Format)
			}
			if err != nil {
				return after, fmt.Errorf("read %s from Redis: %w", name, err)
			}
			after = Cursor{after.position + 1, entry.Token}
			visit(entry)
		}
		if !more {
			return after, nil
		}
	}
}

func (s *redisStore) Close() error { return s.client.Close() }
