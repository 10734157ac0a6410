package e2e

import (
	"sync/atomic"
	"testing"

	"github.com/foray/foray/internal/demo/demomodel"
	"github.com/foray/foray/internal/runtime/llm/llmtest"
)

func TestACellThatNoModelLookedForIsAGapThatResumeMends(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		fault        llmtest.Response
		limit, topUp []string
		status       string
		code         int
	}{
		"quota": {fault: llmtest.Response{
			Status: 429, Code: "insufficient_quota", Error: "no credit",
		}, status: "out_of_budget", code: 3},
		"fault": {fault: llmtest.Response{Status: 500, Error: "cannot parse this"}, status: "failed", code: 1},
		"cap": {
			limit: []string{"--max-tokens", "100"}, topUp: []string{"--max-tokens", "1000000"}, status: "out_of_budget", code: 3,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var mended atomic.Bool
			d, sites := newDesk(t), newMarket(t, 1)
			m := newModel(t,
				when(func(r llmtest.Request) bool { return !mended.Load() && !isProbe(r) }, always(c.fault), demomodel.Reader()))
			r := d.run(c.code, "run", "--id", "r", "--json", sites.flags(), "--aspect", "Any zeppelins?", m.flags(),
				c.limit).result()
			if f := r.Findings[0]; f.Status != c.status {
				t.Errorf("with no model's word the cell is %+v, want %s", f, c.status)
			}
			mended.Store(true)
			r = d.run(0, "resume", "r", "--json", "--allow-private", m.flags(), c.topUp).result()
			if r.Findings[0].Status != "not_found" || r.Usage.ModelCalls == 0 {
				t.Errorf("after resume: %v, with %d model calls", r.statuses(), r.Usage.ModelCalls)
			}
		})
	}
}

func TestResumeWritesTakeawaysThatQuotaKeptOut(t *testing.T) {
	t.Parallel()
	var mended atomic.Bool
	refused := func(r llmtest.Request) bool { return !mended.Load() && demomodel.Writes(r) }
	d := newDesk(t)
	m := newModel(t, when(refused, always(llmtest.Response{Status: 429, Code: "insufficient_quota", Error: "no credit"}),
		demomodel.Reader()))
	before := d.run(0, "run", "--id", "r", "--json", newMarket(t, 1).flags(), aspects(1), m.flags()).result()
	mended.Store(true)
	after := d.run(0, "resume", "r", "--json", "--allow-private", m.flags()).result()
	if len(before.Takeaways) != 0 || len(after.Takeaways) == 0 {
		t.Errorf("%d takeaways without quota, and %d with it", len(before.Takeaways), len(after.Takeaways))
	}
}

func TestResumeLiftsACapThatTheDayLowered(t *testing.T) {
	t.Parallel()
	d, m := newDesk(t), newModel(t, demomodel.Reader())
	d.run(3, "run", "--id", "r", "--daily-cap", "0.001", newMarket(t, 1).flags(), aspects(1),
		m.flags()).says("raise --daily-cap")
	d.run(0, "resume", "r", "--daily-cap", "50", "--allow-private", m.flags()).says("of $5.00")
}
