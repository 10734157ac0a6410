//go:build live

package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// TestLiveFind has a real model find the generated market. LIVE_FLAGS choose the model, LIVE_KEY is its key, and
// LIVE_SEED picks the market. The ports are fixed, so that a second run asks the same.
func TestLiveFind(t *testing.T) {
	flags := strings.Fields(os.Getenv("LIVE_FLAGS"))
	seed, err := strconv.ParseUint(os.Getenv("LIVE_SEED"), 10, 64)
	if len(flags) == 0 || err != nil {
		t.Fatal("set LIVE_FLAGS to the flags of a model, and LIVE_SEED to a number")
	}
	m := newClinicMarket(t, seed, 21000)
	key := os.Getenv("LIVE_KEY")
	d := newDesk(t).with("OPENAI_API_KEY="+key, "ANTHROPIC_API_KEY="+key)
	args := []string{"run", "--find", wantedKind, "--criterion", soldHere, "--max-subjects", "40", "--aspect", priceAspect}
	// A desk's process would give up on a slow model.
	run := exec.CommandContext(t.Context(), d.binary(), slices.Concat(args, m.flags(), flags, []string{"--json"})...)
	run.Dir = d.dir
	run.Env = d.env
	run.Stderr = os.Stderr
	out, err := run.Output()
	t.Logf("foray ended with %v, and printed:\n%s", err, out)
	var r result
	must(t, json.Unmarshal(out, &r))
	got := m.tally(r.Discovery)
	t.Logf("%+v; stopped on %s; %+v", got, r.Discovery.StopReason, r.Usage)
	if got.found < 23 || len(got.wrong)+len(got.duplicates) > 0 {
		t.Error("want at least 23 of the 25, no false match and no duplicate")
	}
}
