//go:build unix

package e2e

import (
	"math"
	"os"
	"testing"

	"github.com/foray/foray/internal/demo/demomodel"
)

func TestCallsInFlightAtACancelAreChargedTheirBill(t *testing.T) {
	t.Parallel()
	h, d, sites := newHold(5), newDesk(t), newMarket(t, 5)
	m := newModel(t, h.at(afterWords, demomodel.Reader()))
	p := d.start("run", "--id", "r", "--json", sites.flags(), aspects(2), m.flags())
	p.await(h.reached)
	forWords := m.micros()
	d.run(0, "cancel", "r")
	u := d.run(0, "status", "r", "--json").result().Usage
	if u.UnconfirmedCalls != 5 || math.Round(*u.BilledUSD*1e6) != float64(forWords) {
		t.Errorf("with the calls in flight the usage is %+v", u)
	}
	h.release()
	r := p.wait(1).result()
	m.wantBill(t, r.Usage)
	if r.Status != "cancelled" || r.Usage.UnconfirmedCalls > 0 || m.Bill().Calls != 1+5 {
		t.Errorf("the run is %s, with the usage %+v", r.Status, r.Usage)
	}
	r = d.run(0, "resume", "r", "--json", "--allow-private", m.flags()).result()
	m.wantBill(t, r.Usage)
	if m.repeats() > 0 {
		t.Errorf("%d answers were thrown away", m.repeats())
	}
}

func TestCallsInFlightAtCtrlCAreChargedTheirBill(t *testing.T) {
	t.Parallel()
	h, d, sites := newHold(5), newDesk(t), newMarket(t, 5)
	m := newModel(t, h.at(afterWords, demomodel.Reader()))
	p := d.start("run", "--id", "r", sites.flags(), aspects(2), m.flags())
	p.await(h.reached)
	p.signal(os.Interrupt)
	p.awaitSaying("calls in flight")
	h.release()
	p.wait(130)
	m.wantBill(t, d.run(0, "resume", "r", "--json", "--allow-private", m.flags()).result().Usage)
}

func TestCallsInFlightInAFleetAreChargedTheirBill(t *testing.T) {
	t.Parallel()
	for name, command := range map[string][]string{
		"cancel":      {"cancel", "r"},
		"lowered cap": {"resume", "r", "--max-cost", "1"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h, sites := newHold(5), newMarket(t, 5)
			m := newModel(t, h.at(afterWords, demomodel.Reader()))
			f := newDeployment(t, m, "serve", "search", "summarize", "report")
			f.submit("r", sites.study(2, ""))
			f.the("serve").await(h.reached)
			p := f.user().start(command)
			if name == "cancel" {
				p.wait(0)
			} else {
				p.awaitSaying("Run r")
			}
			h.release()
			p.wait(0)
			// The workers report once more, after the run has ended.
			var u usage
			user := f.user()
			eventually(t, "no call is unconfirmed", func() bool {
				u = user.run(0, "status", "r", "--json").result().Usage
				return u.UnconfirmedCalls == 0
			})
			m.wantBill(t, u)
			if m.repeats() > 0 {
				t.Errorf("%d answers were thrown away", m.repeats())
			}
		})
	}
}
