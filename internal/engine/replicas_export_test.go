package engine

import (
	"context"
	"time"

	"github.com/foray/foray/internal/runtime/sleep"
)

// AwaitReplicas returns once the orchestrator has heard of so many others.
func (o *Orchestrator) AwaitReplicas(ctx context.Context, n int) {
	for len(o.replicas.live()) < n && ctx.Err() == nil {
		_ = sleep.For(ctx, time.Millisecond)
	}
}
