package engine

import (
	"context"
	"time"

	"github.com/foray/foray/internal/engine/store"
	"github.com/foray/foray/internal/runtime/sleep"
)

// WrapStore lets a test act between the store's operations. Call it before any other method.
func (o *Orchestrator) WrapStore(wrap func(store.Store) store.Store) { o.store = wrap(o.store) }

// Expire is one turn of the deletion of old runs, at a given time.
func (o *Orchestrator) Expire(ctx context.Context, now time.Time) (deleted int, err error) {
	return o.expire(ctx, now, true)
}

// FireDue is one turn of the scheduler, at a given time.
func (o *Orchestrator) FireDue(ctx context.Context, now time.Time) error {
	return o.fireDue(ctx, func() time.Time { return now })
}

// AwaitReplicas returns once the orchestrator has heard of so many others.
func (o *Orchestrator) AwaitReplicas(ctx context.Context, n int) {
	for len(o.replicas.live()) < n && ctx.Err() == nil {
		_ = sleep.For(ctx, time.Millisecond)
	}
}
