package search

import (
	"context"
	"strings"
	"time"

	"github.com/foray/foray/workers"
)

// sharedPacer keeps a host's rate across all workers. The client is only ever
// called for a task.
type sharedPacer struct{}

func (sharedPacer) Wait(ctx context.Context, host string, gap time.Duration) error {
	return workers.TaskOf(ctx).Pace(ctx, strings.ToLower(host), gap)
}

func (sharedPacer) Pause(ctx context.Context, host string, d time.Duration) {
	workers.TaskOf(ctx).BackOff(ctx, strings.ToLower(host), d)
}
