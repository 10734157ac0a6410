package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/redis/go-redis/v9"

	"github.com/foray/foray/internal/runtime/busops"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Entries returns a whole log, and where it ends. It starts again if entries are dropped meanwhile.
func Entries(ctx context.Context, s Store, name string) ([]*forayv1.LogEntry, Cursor, error) {
	for {
		var entries []*forayv1.LogEntry
		end, err := s.Read(ctx, name, Cursor{}, func(entry *forayv1.LogEntry) { entries = append(entries, entry) })
		if !errors.Is(err, ErrRewound) {
			return entries, end, err
		}
	}
}

// The entries that stay are numbered again, since the append script goes by the log's length.
// A full Redis lets a script add once it has begun by deleting.
var dropScript = redis.NewScript(`
local drop, kept = {}, {}
for _, token in ipairs(ARGV) do
  drop[token] = true
end
local entries = redis.call('XRANGE', KEYS[1], '-', '+')
for _, entry in ipairs(entries) do
  if not drop[entry[2][2]] then
    kept[#kept + 1] = entry[2]
  end
end
if #kept < #entries then
  redis.call('UNLINK', KEYS[1])
  for i, fields in ipairs(kept) do
    redis.call('XADD', KEYS[1], '0-' .. i, unpack(fields))
  end
end
return 1`)

func (s redisStore) Drop(ctx context.Context, name string, tokens []string) error {
	if len(tokens) == 0 {
		return nil
	}
	if err := dropScript.Run(ctx, s.client, []string{key(name)}, tokens).Err(); err != nil {
		return fmt.Errorf("shorten %s: %w", name, s.explain(err))
	}
	return nil
}

func (s stream) Drop(ctx context.Context, name string, tokens []string) error {
	// An entry that a retry stored twice is listed twice.
	left := map[string]int{}
	for _, token := range tokens {
		left[token]++
	}
	log := s.bus.Log(name)
	for after := uint64(0); len(left) > 0; {
		entry := &forayv1.LogEntry{}
		position, err := log.Next(ctx, after, entry)
		if position == 0 {
			return err
		}
		after = position
		switch left[entry.Token] {
		case 0:
			continue
		case 1:
			delete(left, entry.Token)
		default:
			left[entry.Token]--
		}
		if err := busops.Of(s.bus).DropLogRecord(ctx, position); err != nil {
			return fmt.Errorf("shorten %s: %w", name, err)
		}
	}
	return nil
}
