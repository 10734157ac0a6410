package compute

import (
	"errors"
	"runtime"
	"testing"
	"time"
)

// A loop within a built-in function takes no steps, so only the clock ends it.
func TestChildIsKilledAtItsTimeout(t *testing.T) {
	if _, err := run(t.Context(), Args{Program: "max(range(1000000000000))"}, 300*time.Millisecond); !errors.Is(err, &tooLong) {
		t.Errorf("got %v", err)
	}
}

// This is the only limit on memory outside Linux.
func TestWatchSeesAHugeAllocation(t *testing.T) {
	huge := make([]byte, maxMemoryBytes+1)
	if got := watch(); got.Fault != &tooLarge {
		t.Errorf("got %v", got.Fault)
	}
	runtime.KeepAlive(huge)
}
