package e2e

import (
	"net/http"
	"os"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/foray/foray/internal/config/configtest"
	"github.com/foray/foray/internal/demo/demomodel"
	"github.com/foray/foray/internal/runtime/llm/llmtest"
)

func TestKilledRunRepeatsNoRecordedStep(t *testing.T) {
	t.Parallel()
	onBothStores(t, func(t *testing.T, d desk) {
		// At the kill, Acme is finished, Birch has its answers but not their
		// check, and Cedar has its pages but not the agent's turn.
		h, sites, traces := newHold(2), newMarket(t, 3).lengthen(), newCollector(t)
		m := newModel(t,
			h.at(asks(demomodel.Check, "Birch"), h.at(asks(demomodel.Agent, "Cedar"), wordless(demomodel.Reader()))))
		d = d.with(traces.env)
		command := []any{"run", "--id", "night", "--json", sites.flags(), aspects(2), m.flags()}
		p := d.start(command...)
		p.await(h.reached)
		p.awaitSaying("summarize-acme done")
		p.kill()
		h.release()
		d.run(0, "status", "night").says("No process is working on it", "foray resume night")

		r := d.run(0, command...).result()
		r.wantAll(t, 6, "supported")
		sites.wantNoRefetch(t)
		if got := m.repeats(); got != 2 {
			t.Errorf("%d model calls were made twice, want only the 2 that were in flight", got)
		}
		calls := len(m.Requests())
		if r.Usage.ModelCalls != int64(calls) || r.Usage.micros() < m.micros() {
			t.Errorf("usage of %d calls and %d micro-dollars does not cover the server's %d and %d",
				r.Usage.ModelCalls, r.Usage.micros(), calls, m.micros())
		}
		traces.wantOneTree(t, r.TraceID)
		if got := len(traces.named("chat ")); got != calls {
			t.Errorf("%d spans for %d model calls", got, calls)
		}
		d.run(0, "trace", "night").says("lost with its process")

		again := d.run(0, command...).says("nothing was done again").result()
		if !reflect.DeepEqual(again, r) || len(m.Requests()) != calls {
			t.Error("the same command changed a finished run")
		}
	})
}

func TestInterruptPrintsALineThatResumes(t *testing.T) {
	t.Parallel()
	d, h, sites := newDesk(t), newHold(1), newMarket(t, 2)
	m := newModel(t, h.at(asks(demomodel.Extract, "Birch"), demomodel.Reader()))
	p := d.start("run", "--id", "evening", "--data-dir", "Ann's data", "--out", "my report", sites.flags(),
		aspects(2), m.flags())
	p.await(h.reached)
	p.awaitSaying("summarize-acme done")
	p.signal(os.Interrupt)
	line := p.wait(130).hint("To go on: ")
	h.release()
	if r := d.run(0, "status", "evening", "--data-dir", "Ann's data", "--json").result(); r.Status != "paused" {
		t.Errorf("the interrupted run is %s", r.Status)
	}
	d.run(2, "resume", "evening", "--data-dir", "Ann's data").says("give --model")

	d.paste(line).wait(0).says("is complete: 4 supported")
	sites.wantNoRefetch(t)
	if got := m.repeats(); got != 1 {
		t.Errorf("%d model calls were made twice, want only the one that was cut", got)
	}
	if !strings.Contains(d.read("my report/report.md"), "The Team plan of Birch") {
		t.Error("the report lacks the resumed subject")
	}
}

func TestFailingTaskLeavesAGapThatResumeMends(t *testing.T) {
	t.Parallel()
	var mended atomic.Bool
	cedar := asks(demomodel.Extract, "Cedar")
	d, sites := newDesk(t), newMarket(t, 5)
	m := newModel(t, when(func(r llmtest.Request) bool { return cedar(r) && !mended.Load() },
		always(llmtest.Response{Status: http.StatusInternalServerError}), demomodel.Reader()))
	r := d.run(3, "run", "--id", "five", "--json", sites.flags(), aspects(2), m.flags()).says("after 3 attempts",
		"Gap: Cedar", "foray resume five").result()
	r.wantAll(t, 8, "supported", "Acme", "Birch", "Dunlin", "Elder")
	r.wantAll(t, 2, "failed", "Cedar")
	if r.Status != "partial" || !strings.Contains(r.Findings[4].Reason, "500") ||
		!strings.Contains(d.read("foray-out/five/report.md"), "500") {
		t.Errorf("the run is %s, and the gap's reason is %q", r.Status, r.Findings[4].Reason)
	}
	m.wantBill(t, r.Usage)

	mended.Store(true)
	before := len(m.Requests())
	r = d.run(0, "resume", "five", "--json", "--allow-private", m.flags()).result()
	r.wantAll(t, 10, "supported")
	m.wantBill(t, r.Usage)
	sites.wantNoRefetch(t)
	m.wantOnlyAbout(t, before, "Cedar")
}

// wantOnlyAbout requires that the requests after the first skip are for one subject, or for the takeaways.
func (m model) wantOnlyAbout(t *testing.T, skip int, subject string) {
	t.Helper()
	for _, r := range m.Requests()[skip:] {
		if kind := demomodel.KindOf(r); !demomodel.Writes(r) && !strings.Contains(r.Text(), "Subject: "+subject) {
			t.Errorf("a request to %s is not about %s", kind, subject)
		}
	}
}

func TestRetryRedoesOnlyBlockedSubjects(t *testing.T) {
	t.Parallel()
	for _, status := range []int{http.StatusForbidden, http.StatusNotFound, http.StatusBadGateway} {
		t.Run(http.StatusText(status), func(t *testing.T) {
			t.Parallel()
			d, sites, m := newDesk(t), newMarket(t, 3), newModel(t, demomodel.Reader())
			sites[1].refuse(status)
			p := d.run(3, "run", "--id", "batch", "--json", sites.flags(), aspects(2), m.flags())
			p.result().wantAll(t, 2, "blocked", "Birch")
			line := p.hint("To try those again: ")

			sites[1].refuse(0)
			before := len(m.Requests())
			d.paste(line+" --json").wait(0).result().wantAll(t, 6, "supported")
			market{sites[0], sites[2]}.wantNoRefetch(t)
			m.wantOnlyAbout(t, before, "Birch")
		})
	}
}

func TestKeyRefusedInMidRunHaltsUntilResumed(t *testing.T) {
	t.Parallel()
	var mended atomic.Bool
	d, sites := newDesk(t), newMarket(t, 2)
	m := newModel(t, when(func(llmtest.Request) bool { return mended.Load() }, demomodel.Reader(),
		always(llmtest.Response{Status: http.StatusUnauthorized, Code: "invalid_api_key"})))
	p := d.run(2, "run", "--data-dir", "elsewhere", sites.flags(), aspects(1), m.flags())
	line := p.hint("; then: ")
	mended.Store(true)
	d.paste(line).wait(0).says("2 supported")
}

func TestSameIDWithAnotherStudyIsRefused(t *testing.T) {
	t.Parallel()
	d, sites := newDesk(t), newMarket(t, 2)
	kept := d.run(0, "run", "--id", "weekly", "--json", sites.flags(), aspects(2)).result()
	oneQuote := configtest.Write(t, "study.yaml", "max_quotes: 1\n")
	for cause, args := range map[string][]any{
		"another goal":       {"Something else", sites.flags(), aspects(2)},
		"other subjects":     {sites[:1].flags(), aspects(2)},
		"other aspects":      {sites.flags(), aspects(1)},
		"another language":   {sites.flags(), aspects(2), "--language", "de"},
		"another max_quotes": {sites.flags(), aspects(2), "-f", oneQuote},
	} {
		d.run(2, append([]any{"run", "--id", "weekly"}, args...)...).wantOneLine(cause, "--id")
	}
	again := d.run(0, "run", "--id", "weekly", "--json", "--out", "elsewhere", "--max-tool-calls", "900", sites.flags(),
		aspects(2)).result()
	if !reflect.DeepEqual(again, kept) || d.read("elsewhere/report.md") == "" {
		t.Errorf("the run became %+v", again)
	}
	sites.wantNoRefetch(t)
}
