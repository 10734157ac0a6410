package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/foray/foray/internal/demo/demomodel"
	"github.com/foray/foray/internal/runtime/llm"
	"github.com/foray/foray/internal/runtime/llm/llmtest"
	"github.com/foray/foray/internal/source/websearch"
	"github.com/foray/foray/internal/source/websearch/searchtest"
)

func searchPages(query string) llmtest.Response {
	return llmtest.Response{
		Calls: []llm.Call{{Name: "search_pages", Args: fmt.Sprintf(`{"question":1,"query":%q}`, query)}},
	}
}

// runaways are servers that would spend without end.
func runaways() map[string]script {
	var calls atomic.Int64
	return map[string]script{
		"new calls for ever": func(llmtest.Request) llmtest.Response {
			return searchPages(fmt.Sprint("wording ", calls.Add(1)))
		},
		"the same call": always(searchPages("wording")),
		"endless junk":  always(llmtest.Response{Text: strings.Repeat("}{ <think> ", 20_000)}),
		"throttling": when(func(llmtest.Request) bool { return calls.Add(1)%2 == 0 }, demomodel.Reader(),
			always(llmtest.Response{Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"0"}}})),
	}
}

func TestRunawayModelsStayWithinEveryCap(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		flag, value string
		most        int64
		spent       func(model, market) int64
	}{
		{"--max-cost", "0.04", 40_000, func(m model, _ market) int64 { return m.micros() }},
		{"--max-tokens", "20000", 20_000, func(m model, _ market) int64 { return m.Bill().Input + m.Bill().Output }},
		{"--max-tool-calls", "15", 15, func(_ model, sites market) int64 { return int64(sites.requests()) }},
	} {
		for name, s := range runaways() {
			t.Run(c.flag[2:]+" against "+name, func(t *testing.T) {
				t.Parallel()
				d, sites, m := newDesk(t), newMarket(t, 3), newModel(t, s)
				p := d.start("run", "--json", "--out", "out", c.flag, c.value, sites.flags(), aspects(2), m.flags())
				if code := p.code(); code != 0 && code != 3 {
					t.Fatalf("exit code %d from %s", code, p)
				}
				r := p.result()
				if spent := c.spent(m, sites); spent > c.most || len(m.Requests()) == 0 {
					t.Errorf("%d spent of %d, in %d model calls", spent, c.most, len(m.Requests()))
				}
				if len(r.Findings) != 6 || !strings.Contains(d.read("out/report.html"), "Cedar") {
					t.Errorf("no whole report from %s", p)
				}
				m.wantBill(t, r.Usage)
			})
		}
	}
}

func TestPaidSearchCountsAsMoney(t *testing.T) {
	t.Parallel()
	sites := newMarket(t, 4)
	search := searchtest.New(t, "brave", func(c searchtest.Call) (hits []websearch.Hit) {
		for _, s := range sites {
			if strings.Contains(c.Text, s.name) {
				hits = append(hits, websearch.Hit{URL: s.url + "/pricing", Title: s.name})
			}
		}
		return hits
	})
	d := newDesk(t).with("BRAVE_API_KEY=" + searchtest.Key)
	d.write("names.txt", "Acme\nBirch\nCedar\nDunlin\n")
	r := d.run(3, "run", "--json", "--allow-private", "--subjects", "names.txt", aspects(2),
		"--search-url", search.URL, "--search", "brave", "--search-price", "0.01", "--max-cost", "0.03").result()
	if n := int64(len(search.Calls())); n == 0 || n > 3 || r.Usage.micros() != n*10_000 || r.StopReason != "cost" {
		t.Errorf("%d searches at a cent each were charged %d micro-dollars, and the run stopped on %q",
			n, r.Usage.micros(), r.StopReason)
	}
}

// verbose bills every answer as 1,000 tokens, so that calls cost a fair part of what they reserve.
func verbose(s script) script {
	return func(r llmtest.Request) llmtest.Response {
		res := s(r)
		res.Usage = &llm.Usage{Input: int64(len(r.Text()) / 4), Output: int64(min(r.MaxOutput, 1000))}
		return res
	}
}

func TestSmallCapIsSharedFairly(t *testing.T) {
	t.Parallel()
	d, sites := newDesk(t), newMarket(t, 8).lengthen()
	// Left alone, this agent would spend the later subjects' money on the first.
	var calls atomic.Int64
	m := newModel(t, verbose(when(asks(demomodel.Agent, ""), func(llmtest.Request) llmtest.Response {
		return searchPages(fmt.Sprint("wording ", calls.Add(1)))
	}, wordless(demomodel.Reader()))))
	p := d.run(0, "run", "--json", "--out", "out", "--slots", "1", "--max-cost", "0.13", sites.flags(),
		aspects(2), m.flags())
	r := p.result()
	for _, s := range sites {
		r.wantAll(t, 2, "supported", s.name)
	}
	if m.micros() > 130_000 || !r.noticed("The budget is low") ||
		!strings.Contains(d.read("out/report.md"), "The budget is low") {
		t.Errorf("%d micro-dollars were spent, with the notices %q", m.micros(), r.Notices)
	}
	m.wantBill(t, r.Usage)
}

func TestTopUpRedoesOnlyWhatIsUnfinished(t *testing.T) {
	t.Parallel()
	d, sites, m := newDesk(t), newMarket(t, 6), newModel(t, verbose(demomodel.Reader()))
	r := d.run(3, "run", "--id", "tight", "--json", "--slots", "1", "--max-cost", "0.04", sites.flags(), aspects(2),
		m.flags()).says("a higher --max-cost").result()
	if n := r.statuses()["supported"]; n == 0 || n == 12 || r.StopReason != "cost" || m.micros() > 40_000 {
		t.Fatalf("findings %v for %d micro-dollars, stopped on %q", r.statuses(), m.micros(), r.StopReason)
	}
	r = d.run(0, "resume", "tight", "--json", "--max-cost", "1", "--allow-private", m.flags()).result()
	r.wantAll(t, 12, "supported")
	m.wantBill(t, r.Usage)
	sites.wantNoRefetch(t)
	if got := m.count(asks(demomodel.Extract, "")); got != len(sites) || m.repeats() > 0 || r.StopReason != "" {
		t.Errorf("%d extractions for %d subjects, %d calls repeated, stopped on %q",
			got, len(sites), m.repeats(), r.StopReason)
	}
}

func TestTimeoutHoldsAgainstASilentServer(t *testing.T) {
	t.Parallel()
	d, m := newDesk(t), newModel(t, newHold(0).at(anyRequest, demomodel.Reader()))
	r := d.run(3, "run", "--json", "--out", "out", "--timeout", "3s", "--model-timeout", "1h", newMarket(t, 2).flags(),
		aspects(2), m.flags()).says("--timeout").result()
	if r.StopReason != "time" || len(r.Findings) != 4 || !strings.Contains(d.read("out/report.html"), "Birch") {
		t.Errorf("stopped on %q, with the findings %v", r.StopReason, r.statuses())
	}
}

func TestUnknownPrice(t *testing.T) {
	t.Parallel()
	d, m := newDesk(t), newModel(t, demomodel.Reader())
	command := []any{"run", "--json", "--model", m.name, "--base-url", m.URL, newMarket(t, 1).flags(), aspects(1)}
	for _, flag := range []string{"--max-cost", "--daily-cap"} {
		d.run(2, append(command, flag, "1")...).wantOneLine("--price")
	}
	if len(m.Requests()) > 0 {
		t.Error("a refused run called the model")
	}
	if r := d.run(0, command...).says("is unknown").result(); r.Usage.CostUSD != nil || r.Usage.ModelCalls == 0 {
		t.Errorf("usage is %+v, want calls of no known cost", r.Usage)
	}
}

func TestDryRunSpendsAndStoresNothing(t *testing.T) {
	t.Parallel()
	d, sites, m := newDesk(t), newMarket(t, 2), newModel(t, demomodel.Reader())
	command := []any{"run", "--dry-run", "--id", "dry", sites.flags(), aspects(2), m.flags()}
	d.run(0, command...).says("summarize-birch", "5 tasks", "Estimate:")
	var preview struct {
		Tasks    []any
		Estimate usage
	}
	d.run(0, append(command, "--json")...).decode(&preview)
	if len(preview.Tasks) != 5 || preview.Estimate.micros() <= 0 {
		t.Errorf("the preview is %+v", preview)
	}
	d.run(0, "list").says("There is no run yet")
	if _, err := os.Stat(filepath.Join(d.dir, "foray-out")); err == nil || len(m.Requests())+sites.requests() > 0 {
		t.Error("a dry run made a call or wrote a report")
	}
}

func TestDryRunListsEachSubjectWithItsSite(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	command := []any{"run", "--dry-run", "--subject", "Acme=acme.example/docs", "--subject", "Birch", aspects(1)}
	command = append(command, "--source", t.TempDir())
	d.run(0, command...).says("SITE OR FOLDER", "https://acme.example/docs", "none given")
	var preview struct{ Subjects []struct{ Name, Site string } }
	d.run(0, append(command, "--json")...).decode(&preview)
	if len(preview.Subjects) != 2 || preview.Subjects[0].Site != "https://acme.example/docs" {
		t.Errorf("the preview is %+v", preview)
	}
}

func TestUsageTotalsEqualTheBill(t *testing.T) {
	t.Parallel()
	d, sites, m := newDesk(t), newMarket(t, 2), newModel(t, demomodel.Reader())
	ann := d.run(0, "run", "--json", "--id", "one", "--user", "ann", sites.flags(), aspects(2), m.flags()).result()
	d.run(0, "run", "--id", "two", "--user", "bo", sites[:1].flags(), aspects(1), m.flags())
	var got struct {
		Total   usage
		ByDay   map[string]usage `json:"by_day"`
		ByUser  map[string]usage `json:"by_user"`
		ByModel map[string]usage `json:"by_model"`
		ByKind  map[string]usage `json:"by_kind"`
		ByRun   map[string]usage `json:"by_run"`
	}
	d.run(0, "usage", "--json").decode(&got)
	m.wantBill(t, got.Total)
	m.wantBill(t, got.ByModel[m.name])
	for _, group := range []map[string]usage{got.ByDay, got.ByUser, got.ByKind, got.ByRun} {
		var sum int64
		for _, u := range group {
			sum += u.micros()
		}
		if sum != m.micros() {
			t.Errorf("%v adds up to %d, not %d", group, sum, m.micros())
		}
	}
	if want := ann.Usage.micros(); got.ByUser["ann"].micros() != want || got.ByRun["one"].micros() != want {
		t.Errorf("Ann's run cost %d, but usage says %+v", want, got)
	}
	d.run(0, "usage", "--by", "kind,user").says("summarize", "ann", "total")
}

func TestDailyCapAndAlerts(t *testing.T) {
	t.Parallel()
	d, sites, m := newDesk(t), newMarket(t, 2), newModel(t, verbose(demomodel.Reader()))
	command := []any{"run", "--no-memory", "--alert-at", "10", sites.flags(), aspects(2), m.flags()}
	d.run(0, append(command, "--daily-cap", "0.2")...).says("The daily cap leaves this run $0.2",
		"Cost alert: the run has spent 10%")
	d.run(0, append(command, "--daily-cap", "0.2")...).says("10% of today's cap")
	spent := m.micros()
	d.run(2, append(command, "--daily-cap", fmt.Sprint(float64(spent)/1e6))...).wantOneLine("--daily-cap")
	d.run(3, append(command, "--daily-cap", fmt.Sprint(float64(spent+15_000)/1e6))...).
		says("The daily cap leaves this run $0.015")
	if more := m.micros() - spent; more > 15_000 {
		t.Errorf("%d micro-dollars were spent of the day's last 15,000", more)
	}
}
