package bus

import (
	"context"

	"github.com/nats-io/nats.go"
)

// Cached returns what any worker last gave Cache for key, or nil.
func (b *Bus) Cached(ctx context.Context, key string) ([]byte, error) {
	msg, err := b.get(ctx, cacheStream, cacheSubject(key), 1)
	if msg == nil {
		return nil, err
	}
	return msg.Data, nil
}

// Cache keeps a value for up to 90 days. One above 512 KiB is not kept.
func (b *Bus) Cache(ctx context.Context, key string, value []byte) error {
	if len(value) > chunkBytes {
		return nil
	}
	_, _, err := b.publish(ctx, cacheStream, &nats.Msg{Subject: cacheSubject(key), Data: value})
	return err
}

func cacheSubject(key string) string { return "foray.cache." + digest([]byte(key))[:32] }
