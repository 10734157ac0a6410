package engine

import (
	"context"
	"time"

	"github.com/foray/foray/internal/engine/store"
)

// WrapStore lets a test act between the store's operations. Call it before any other method.
func (o *Orchestrator) WrapStore(wrap func(store.Store) store.Store) { o.store = wrap(o.store) }

// Expire is one turn of the deletion of old runs, at a given time.
func (o *Orchestrator) Expire(ctx context.Context, now time.Time) (deleted int, err error) {
	return o.expire(ctx, now, true)
}
