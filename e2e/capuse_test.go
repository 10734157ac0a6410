package e2e

import (
	"fmt"
	"testing"

	"github.com/foray/foray/internal/demo/demomodel"
)

// largestReservation is about the most that one call of the research had to reserve.
func (m model) largestReservation() (micros int64) {
	for _, r := range m.Requests() {
		if !demomodel.Writes(r) {
			micros = max(micros, int64(len(r.Body)+4*r.MaxOutput))
		}
	}
	return micros
}

func TestARunThatStopsAtItsCapHasNearlyUsedIt(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		subjects, aspects int
		micros            int64
		script            script
	}{
		"short answers": {120, 2, 240_000, demomodel.Reader()},
		"long answers":  {40, 2, 320_000, verbose(demomodel.Reader())},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m, limit := newModel(t, c.script), fmt.Sprint(float64(c.micros)/1e6)
			sites := newMarket(t, c.subjects)
			r := newDesk(t).run(3, "run", "--json", "--max-cost", limit, sites.flags(), aspects(c.aspects), m.flags()).result()
			if c.micros < 20*m.largestReservation() {
				t.Fatalf("the cap is below 20 reservations of %d", m.largestReservation())
			}
			t.Logf("%d of %d micro-dollars bought %v", m.micros(), c.micros, r.statuses())
			if r.StopReason != "cost" || m.micros() > c.micros || m.micros()*100 < c.micros*85 {
				t.Errorf("stopped on %q, with %d of %d micro-dollars spent", r.StopReason, m.micros(), c.micros)
			}
			m.wantBill(t, r.Usage)
			if len(r.Takeaways) == 0 {
				t.Errorf("nothing was left for the takeaways: %q", r.Notices)
			}
		})
	}
}

func TestALongRunWithinItsCapDoesNotStepDown(t *testing.T) {
	t.Parallel()
	// A quarter of 400 subjects under $5, with a quarter of the slots.
	m, sites := newModel(t, demomodel.Reader()), newMarket(t, 100)
	r := newDesk(t).run(0, "run", "--json", "--max-cost", "1.25", "--slots", "4", sites.flags(), aspects(8),
		m.flags()).result()
	checks := m.count(asks(demomodel.Check, ""))
	t.Logf("%d micro-dollars bought %v", m.micros(), r.statuses())
	if r.noticed("The budget is low") || checks != len(sites) || r.statuses()["supported"] != 8*len(sites) {
		t.Errorf("%d checks ran, for %d micro-dollars, with the notices %q", checks, m.micros(), r.Notices)
	}
}
