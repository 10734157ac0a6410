package store

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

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

// JetStream has no conditional purge, so a log is deleted by appending a
// tombstone, an entry whose token has this prefix. What precedes it is then
// purged, by the next reader if the deleter dies. The tombstone stays, to tell
// readers with an older cursor.
const tombstone = "deleted:"

func isTombstone(entry *forayv1.LogEntry) bool { return strings.HasPrefix(entry.Token, tombstone) }

func (s stream) Delete(ctx context.Context, name string, at Cursor) error {
	entry := Entry(time.Now())
	entry.Token = tombstone + entry.Token
	at, err := s.Append(ctx, name, at, entry)
	if err != nil {
		return err
	}
	return s.bus.Log(name).DropBefore(ctx, at.position)
}
