package bus

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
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
	stored, err := b.send(ctx, blobStream, expectLast(0, msg)).stored(ctx)
	if stored || err != nil {
		return err
	}
	have, err := b.get(ctx, blobStream, msg.Subject, 1)
	if err != nil || have != nil && !b.needsRenewal(have) {
		return err
	}
	return b.rewrite(ctx, msg.Subject, msg.Data)
}

func (b *Bus) needsRenewal(chunk *jetstream.RawStreamMsg) bool {
	return time.Since(chunk.Time) > b.renewal()
}

func (b *Bus) rewrite(ctx context.Context, subject string, data []byte) error {
	_, _, err := b.publish(ctx, blobStream, &nats.Msg{Subject: subject, Data: data})
	return err
}

// RenewBlob does for a stored blob what putting it again would. If there is
// none, the error wraps fs.ErrNotExist.
func (b *Bus) RenewBlob(ctx context.Context, name string) error {
	_, err := b.renew(ctx, name, b.needsRenewal)
	return err
}

// Blob returns a stored blob, checked against its name. If there is none, the
// error wraps fs.ErrNotExist.
func (b *Bus) Blob(ctx context.Context, name string) ([]byte, error) {
	data, err := b.readBlob(ctx, name)
	if err == nil && digest(data) != name {
		return nil, fmt.Errorf("blob %.12s is damaged: its hash differs", name)
	}
	return data, err
}

// readBlob is Blob without the check.
func (b *Bus) readBlob(ctx context.Context, name string) ([]byte, error) {
	return b.renew(ctx, name, func(*jetstream.RawStreamMsg) bool { return false })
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
