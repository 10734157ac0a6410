package bus

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/runtime/busops"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// handoverTimeout is how long a peer may take to apply results, before their sender does.
const handoverTimeout = 5 * time.Second

// peers is how the orchestrators of a pool reach each other. It uses core NATS, and nothing depends on it but speed.
type peers struct {
	bus *Bus
	// subject lies under the roll call's, to which an orchestrator's user may subscribe and a worker's may not.
	subject string
}

// Peers returns those of a pool.
func (b ops) Peers(pool string) busops.Peers { return peers{b.Bus, rollCallSubject(pool) + ".peer"} }

// Announce tells all peers, its sender too.
func (p peers) Announce(presence *forayv1.Presence) {
	if data, err := proto.Marshal(presence); err == nil {
		_ = p.bus.nc.Publish(p.subject, data)
	}
}

// Listen passes on what peers announce, and the results that they hand to a name, until ctx ends.
// It does not block. Calls of apply are concurrent, and have ended when wait returns.
func (p peers) Listen(
	ctx context.Context, name string, hear func(*forayv1.Presence), apply func(*forayv1.Handover) error,
) (wait func(), err error) {
	handovers := make(chan *nats.Msg, 4096)
	sub, err := p.bus.nc.ChanSubscribe(p.subject+"."+name, handovers)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = sub.Unsubscribe() })
	err = p.bus.listen(ctx, p.subject, func(m *nats.Msg) {
		presence := &forayv1.Presence{}
		if proto.Unmarshal(m.Data, presence) == nil && presence.Name != name {
			hear(presence)
		}
	})
	if err != nil {
		return nil, err
	}
	var applying sync.WaitGroup
	applying.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case m := <-handovers:
				applying.Go(func() { p.answer(ctx, m, apply) })
			}
		}
	})
	return applying.Wait, nil
}

// answer replies with nothing once the results are in the log, and otherwise with the error.
func (p peers) answer(ctx context.Context, m *nats.Msg, apply func(*forayv1.Handover) error) {
	h := &forayv1.Handover{}
	err := p.bus.unpack(ctx, m.Header, m.Data, h)
	if err == nil {
		err = apply(h)
	}
	var reply []byte
	if err != nil {
		reply = []byte(err.Error())
	}
	_ = m.Respond(reply) // without a reply, the sender applies them again
}

// HandOver has a peer apply results, and returns when it has. After an error it may have applied some.
func (p peers) HandOver(ctx context.Context, to, runID string, results []*forayv1.Result) error {
	h := &forayv1.Handover{Format: forayv1.Format, RunId: runID, Results: results}
	// In halves, since a larger message would be stored as a blob.
	if half := len(results) / 2; half > 0 && proto.Size(h) > chunkBytes {
		if err := p.HandOver(ctx, to, runID, results[:half]); err != nil {
			return err
		}
		return p.HandOver(ctx, to, runID, results[half:])
	}
	ctx, cancel := p.bus.requestContext(ctx, handoverTimeout)
	defer cancel()
	msg, err := p.bus.pack(ctx, p.subject+"."+to, h)
	if err != nil {
		return err
	}
	reply, err := p.bus.nc.RequestMsgWithContext(ctx, msg)
	if err == nil && len(reply.Data) > 0 {
		return errors.New(string(reply.Data))
	}
	return err
}
