package store

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/redis/go-redis/v9"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Last returns a log's last entry, or nil.
func Last(ctx context.Context, s Store, name string) (*forayv1.LogEntry, error) {
	for entry, err := range s.Backward(ctx, name) {
		return entry, err
	}
	return nil, nil
}

// Backward reads in pages that grow from one entry, since most callers want only that.
func (s redisStore) Backward(ctx context.Context, name string) iter.Seq2[*forayv1.LogEntry, error] {
	return func(yield func(*forayv1.LogEntry, error) bool) {
		from := "+"
		for size := 1; ; size = min(16*size, readPage) {
			cmd := redis.NewXMessageSliceCmd(ctx, "xrevrange", key(name), from, "-", "count", size)
			if err := s.pipe.do(ctx, cmd); err != nil {
				yield(nil, fmt.Errorf("read %s: %w", name, s.explain(err)))
				return
			}
			for _, item := range cmd.Val() {
				entry, err := decode(name, item)
				if !yield(entry, err) || err != nil {
					return
				}
				from = "(" + item.ID
			}
			if len(cmd.Val()) < size {
				return
			}
		}
	}
}

// Backward reads spans of the stream that double in length, since JetStream only reads forward.
func (s stream) Backward(ctx context.Context, name string) iter.Seq2[*forayv1.LogEntry, error] {
	return func(yield func(*forayv1.LogEntry, error) bool) {
		last := &forayv1.LogEntry{}
		end, err := s.bus.Log(name).Last(ctx, last)
		entries := []*forayv1.LogEntry{last}
		for span := uint64(64); err == nil && end > 0; span *= 2 {
			for _, entry := range slices.Backward(entries) {
				if isTombstone(entry) || !yield(entry, nil) {
					return
				}
			}
			if end == 1 {
				return
			}
			start := end - min(span, end-1)
			entries, err = s.between(ctx, name, start, end)
			end = start
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

// between returns the entries from one position up to, and without, another.
func (s stream) between(ctx context.Context, name string, start, end uint64) (entries []*forayv1.LogEntry, _ error) {
	for after := start - 1; ; {
		entry := &forayv1.LogEntry{}
		position, err := s.bus.Log(name).Next(ctx, after, entry)
		if position == 0 || position >= end {
			return entries, err
		}
		entries = append(entries, entry)
		after = position
	}
}
