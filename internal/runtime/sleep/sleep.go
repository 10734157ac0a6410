// Package sleep waits in a way that a context can end.
package sleep

import (
	"context"
	"math/rand/v2"
	"time"
)

// For returns after d, or as soon as ctx ends. The error is that of ctx.
func For(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}

// Backoff returns the pause after so many failures in a row. It doubles from first to
// most, and up to a quarter is taken off at random, so that processes do not retry in step.
func Backoff(failures int, first, most time.Duration) time.Duration {
	pause := first
	for range failures - 1 {
		if pause >= most {
			break
		}
		pause *= 2
	}
	pause = min(pause, most)
	return pause - rand.N(pause/4+1)
}
