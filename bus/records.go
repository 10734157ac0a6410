package bus

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go"
	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/runtime/busops"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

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
		data, err = b.Blob(ctx, name)
		if err != nil {
			return err
		}
	}
	if err := proto.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%w: %w", errUnreadable, err)
	}
	if e, ok := into.(*forayv1.JournalEntry); ok && e.GetClaim() != nil && e.Format == busops.GuardedClaimFormat {
		return nil
	}
	return forayv1.CheckFormat(into.GetFormat())
}

// header reads a header in any letter case, which nats.Header does not.
func header(h nats.Header, name string) string {
	for key, values := range h {
		if strings.EqualFold(key, name) && len(values) > 0 {
			return values[0]
		}
	}
	return ""
}
