package e2e

import (
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/foray/foray/internal/demo/demomodel"
	"github.com/foray/foray/internal/runtime/llm/llmtest"
)

const waitingLine = "Waiting for openai/scripted"

// outage makes a model fail from the first request that it picks, until it is ended.
type outage struct {
	began, ended atomic.Bool
	// failed counts the requests that met it, and probes those of them that were probes.
	failed, probes atomic.Int64
	// probedTwice is closed by the second probe that fails.
	probedTwice chan struct{}
}

func newOutage() *outage { return &outage{probedTwice: make(chan struct{})} }

func isProbe(r llmtest.Request) bool { return r.Text() == "Say OK." }

func (o *outage) from(picks match, fault llmtest.Response, s script) script {
	return func(r llmtest.Request) llmtest.Response {
		if picks(r) {
			o.began.Store(true)
		}
		if !o.began.Load() || o.ended.Load() {
			return s(r)
		}
		o.failed.Add(1)
		if isProbe(r) && o.probes.Add(1) == 2 {
			close(o.probedTwice)
		}
		return fault
	}
}

// nth picks the nth of the requests that another match picks.
func nth(n int64, picks match) match {
	var seen atomic.Int64
	return func(r llmtest.Request) bool { return picks(r) && seen.Add(1) == n }
}

// answeredTwice counts the requests, probes aside, that a script has answered before.
func answeredTwice(s script) (script, *atomic.Int64) {
	var repeats atomic.Int64
	var seen sync.Map
	return func(r llmtest.Request) llmtest.Response {
		_, before := seen.LoadOrStore(string(r.Body), true)
		if before && !isProbe(r) {
			repeats.Add(1)
		}
		return s(r)
	}, &repeats
}

func TestAnOutageInMidRunIsWaitedOut(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]llmtest.Response{
		"503": {Status: 503},
		"429": {Status: 429, Header: http.Header{"Retry-After": {"1"}}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d, sites, o := newDesk(t), newMarket(t, 40), newOutage()
			reader, repeats := answeredTwice(demomodel.Reader())
			m := newModel(t, o.from(nth(30, anyRequest), fault, reader))
			p := d.start("run", "--id", "r", "--json", sites.flags(), aspects(8), m.flags())
			p.await(o.probedTwice)
			p.awaitSaying(waitingLine)
			d.run(0, "status", "r").says(waitingLine, "answered "+name)
			o.ended.Store(true)
			r := p.wait(0).says("No longer waiting for openai/scripted").result()
			r.wantAll(t, 320, "supported")
			m.wantBill(t, r.Usage)
			sites.wantNoRefetch(t)
			if repeats.Load() > 0 || len(r.Takeaways) == 0 {
				t.Errorf("%d calls were paid for twice, and there are %d takeaways", repeats.Load(), len(r.Takeaways))
			}
		})
	}
}

func TestAnOverloadedCheckIsRetried(t *testing.T) {
	t.Parallel()
	overloaded := llmtest.Response{Status: 529, Code: "overloaded_error", Error: "Overloaded"}
	check := asks(demomodel.Check, "")
	t.Run("with the whole provider", func(t *testing.T) {
		t.Parallel()
		o := newOutage()
		m := newModel(t, o.from(check, overloaded, demomodel.Reader()))
		p := newDesk(t).start("run", "--json", newMarket(t, 1).flags(), aspects(6), m.flags())
		p.await(o.probedTwice)
		o.ended.Store(true)
		p.wait(0).result().wantAll(t, 6, "supported")
		if n := m.count(asks(demomodel.Extract, "")); n != 1 {
			t.Errorf("the answers were paid for %d times", n)
		}
	})
	for name, c := range map[string]struct {
		refusals int64
		code     int
		status   string
	}{"alone": {6, 0, "supported"}, "alone, and for good": {1000, 3, "excerpt"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var checks atomic.Int64
			refused := func(r llmtest.Request) bool { return check(r) && checks.Add(1) <= c.refusals }
			m := newModel(t, when(refused, always(overloaded), demomodel.Reader()))
			r := newDesk(t).run(c.code, "run", "--json", newMarket(t, 1).flags(), aspects(6), m.flags()).result()
			r.wantAll(t, 6, c.status)
			if f := r.Findings[0]; c.status == "excerpt" && !strings.Contains(f.Reason, "could not check") {
				t.Errorf("the cell is %+v", f)
			}
		})
	}
}

func TestAGatewayThatHangsUpIsLeftAloneAndNamed(t *testing.T) {
	t.Parallel()
	d, o := newDesk(t), newOutage()
	m := newModel(t, o.from(anyRequest, llmtest.Response{Drop: true}, demomodel.Reader()))
	const slots = 8
	p := d.start("run", "--json", "--out", "out", "--slots", "8", newMarket(t, 40).flags(), aspects(8), m.flags())
	p.await(o.probedTwice)
	p.awaitSaying(waitingLine)
	o.ended.Store(true)
	r := p.wait(0).says("no whole reply from "+m.URL, "may have been").result()
	r.wantAll(t, 320, "supported")
	// Those in flight when it began, and two second tries before the breaker opened.
	if lost := o.failed.Load() - o.probes.Load(); lost > slots+2 {
		t.Errorf("%d calls were lost", lost)
	}
	u := r.Usage
	if u.UnconfirmedCalls != o.failed.Load() || *u.UnconfirmedUSD > 0.25 || *u.BilledUSD*1e6 > float64(m.micros()) {
		t.Errorf("after %d hang-ups, %d calls and $%f are unconfirmed",
			o.failed.Load(), u.UnconfirmedCalls, *u.UnconfirmedUSD)
	}
	if said := p.stderr.String(); strings.Contains(said, "--max-cost") || r.noticed("budget") {
		t.Errorf("the cap is blamed: %s", p)
	}
	if !strings.Contains(d.read("out/report.html"), "may have been billed") {
		t.Error("the report does not set the unconfirmed spend apart")
	}
}

func TestOneResumeCompletesARunThatAnOutageEnded(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][]string{"resume": {}, "retry": {"--retry"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d, sites, o := newDesk(t), newMarket(t, 3), newOutage()
			m := newModel(t, o.from(nth(2, anyRequest), llmtest.Response{Status: 500, Error: "down"}, demomodel.Reader()))
			p := d.run(3, "run", "--id", "r", "--json", "--timeout", "30s", sites.flags(), aspects(2), m.flags())
			p.says("The run's time ran out while it waited for openai/scripted", "answered 500: down")
			o.ended.Store(true)
			r := d.run(0, "resume", "r", "--json", "--allow-private", m.flags(), flags).result()
			r.wantAll(t, 6, "supported")
			m.wantBill(t, r.Usage)
			if len(r.Takeaways) == 0 || r.StopReason != "" {
				t.Errorf("%d takeaways, and stopped on %q", len(r.Takeaways), r.StopReason)
			}
		})
	}
}
