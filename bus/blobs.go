package bus

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"google.golang.org/protobuf/proto"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const (
	// chunkBytes keeps a message well under the server's default limit of 1 MiB.
	chunkBytes = 512 << 10
	// blobHeader marks a message whose body went into the blob that it names.
	blobHeader = "Foray-Blob"
)

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

func chunkSubject(name string, i int) string { return fmt.Sprintf("foray.blob.%s.%d", name, i) }

// PutBlob stores data under its hex SHA-256, which it returns. The blob lasts as
// long as a run names it; see CollectBlobs.
func (b *Bus) PutBlob(ctx context.Context, data []byte) (string, error) {
	name := digest(data)
	// A chunk shorter than chunkBytes ends the blob, so the last may be empty.
	for i := 0; i*chunkBytes <= len(data); i++ {
		msg := &nats.Msg{Subject: chunkSubject(name, i), Data: data[i*chunkBytes : min(len(data), (i+1)*chunkBytes)]}
		if err := b.putChunk(ctx, msg); err != nil {
			return "", fmt.Errorf("store blob: %w", err)
		}
	}
	return name, nil
}

func (b *Bus) putChunk(ctx context.Context, msg *nats.Msg) error {
	if stored, err := b.send(ctx, blobStream, following(0, msg)).stored(ctx); stored || err != nil {
		return err
	}
	have, err := b.get(ctx, blobStream, msg.Subject, 1)
	if err != nil || have != nil && !b.aged(have) {
		return err
	}
	return b.rewrite(ctx, msg.Subject, msg.Data)
}

func (b *Bus) aged(chunk *jetstream.RawStreamMsg) bool { return time.Since(chunk.Time) > b.renewal() }

func (b *Bus) rewrite(ctx context.Context, subject string, data []byte) error {
	_, _, err := b.publish(ctx, blobStream, &nats.Msg{Subject: subject, Data: data})
	return err
}

// RenewBlob does for a stored blob what putting it again would. If there is
// none, the error wraps fs.ErrNotExist.
func (b *Bus) RenewBlob(ctx context.Context, name string) error {
	_, err := b.renew(ctx, name, b.aged)
	return err
}

// Blob returns a stored blob, checked against its name. If there is none, the
// error wraps fs.ErrNotExist.
func (b *Bus) Blob(ctx context.Context, name string) ([]byte, error) {
	data, err := b.renew(ctx, name, func(*jetstream.RawStreamMsg) bool { return false })
	if err == nil && digest(data) != name {
		return nil, fmt.Errorf("blob %.12s is damaged: its hash differs", name)
	}
	return data, err
}

// renew reads a blob, and writes again those of its chunks that are due.
func (b *Bus) renew(ctx context.Context, name string, due func(*jetstream.RawStreamMsg) bool) ([]byte, error) {
	if raw, err := hex.DecodeString(name); err != nil || len(raw) != sha256.Size {
		return nil, fmt.Errorf("blob %q: %w", name, fs.ErrNotExist)
	}
	var data []byte
	for i := 0; len(data) == i*chunkBytes; i++ {
		msg, err := b.get(ctx, blobStream, chunkSubject(name, i), 1)
		if err == nil && msg == nil {
			err = fs.ErrNotExist
		}
		if err == nil && due(msg) {
			err = b.rewrite(ctx, msg.Subject, msg.Data)
		}
		if err != nil {
			return nil, fmt.Errorf("blob %.12s: %w", name, err)
		}
		data = append(data, msg.Data...)
	}
	return data, nil
}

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

// Record is a message with a format version, as everything stored and sent is.
type Record interface {
	proto.Message
	GetFormat() uint32
}

var errUnreadable = errors.New("unreadable message")

// pack encodes a record of any size; a large one travels as a blob.
func (b *Bus) pack(ctx context.Context, subject string, r Record) (*nats.Msg, error) {
	data, err := proto.Marshal(r)
	if err != nil {
		return nil, err
	}
	msg := nats.NewMsg(subject)
	if len(data) <= chunkBytes {
		msg.Data = data
		return msg, nil
	}
	name, err := b.PutBlob(ctx, data)
	msg.Header.Set(blobHeader, name)
	return msg, err
}

func (b *Bus) unpack(ctx context.Context, h nats.Header, data []byte, into Record) (err error) {
	if name := header(h, blobHeader); name != "" {
		if data, err = b.Blob(ctx, name); err != nil {
			return err
		}
	}
	if err := proto.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%w: %w", errUnreadable, err)
	}
	return forayv1.CheckFormat(into.GetFormat())
}
