package compute

import (
	"errors"
	"runtime"
	"testing"
	"time"
)

// A loop within a built-in function takes no steps, so only the clock ends it.
func TestChildIsKilledAtItsTimeout(t *testing.T) {
	_, err := run(t.Context(), Args{Program: "max(range(1000000000000))"}, 300*time.Millisecond)
	if !errors.Is(err, &tooLong) {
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

// The race detector maps much memory of its own, and crashes with other messages.
func TestMemoryLimitLetsOrdinaryProgramsThrough(t *testing.T) {
	if got, err := run(t.Context(), Args{Program: "sum([i for i in range(10000)])"}, timeout); got != "49995000" {
		t.Errorf("got %q, %v", got, err)
	}
	for _, program := range []string{"[0] * 1000000000", "x = 'ab'\nwhile True:\n  x += x"} {
		if _, err := run(t.Context(), Args{Program: program}, timeout); err == nil || err.Error() != tooLarge.Why {
			t.Errorf("%q: got %v", program, err)
		}
	}
}

// Which allocation meets the limit is a matter of chance, so these were recorded.
func TestCrashesAtTheMemoryLimitAreRecognized(t *testing.T) {
	for _, words := range []string{
		"fatal error: runtime: out of memory", "runtime/cgo: pthread_create failed: Resource temporarily unavailable",
	} {
		if !outOfMemory.MatchString(words) {
			t.Errorf("%q is taken for a crash", words)
		}
	}
}
