//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/foray/foray/internal/demo/demomodel"
	"github.com/foray/foray/internal/source/websearch/searchtest"
)

const (
	readmePage   = "README.md"
	analystPage  = "docs/analyst/walkthrough.md"
	operatorPage = "docs/operator/walkthrough.md"
)

var namedReport = regexp.MustCompile(`foray-out/[^/\s]+/report\.html`)

// reportOf requires every output beside the report.html that a command names, and returns its result.json.
func (s *shell) reportOf(o output) (r result) {
	s.t.Helper()
	report := namedReport.FindString(o.text())
	if report == "" {
		s.t.Fatalf("no report is named by %s", o)
	}
	files := s.outputs(filepath.Dir(report))
	must(s.t, json.Unmarshal([]byte(files["result.json"]), &r))
	want := outputNames
	if len(r.Findings) > 0 && r.Findings[0].Subject == "" { // a plain goal has no matrix
		want = []string{"report.html", "report.md", "result.json"}
	}
	if got := slices.Sorted(maps.Keys(files)); !slices.Equal(got, want) {
		s.t.Fatalf("the outputs are %q, of %s", got, o)
	}
	return r
}

// wantFound requires that the subjects are so many of the world's vendors, with all their cells supported.
func (w *world) wantFound(r result, n int) {
	w.t.Helper()
	const defaultAspects = 4
	found := 0
	for _, v := range w.listed {
		if r.Discovery.at(v.url).Subject == v.name {
			found++
		}
	}
	if found != n {
		w.t.Errorf("want %d vendors, but the candidates are %+v", n, r.Discovery)
	}
	r.wantAll(w.t, n*defaultAspects, "supported")
}

func (d desk) writeWorkbook(name string, vendors []*seller) {
	book := excelize.NewFile()
	defer book.Close()
	must(d.t, book.SetSheetRow("Sheet1", "A1", &[]string{"Company", "Website"}))
	for i, v := range vendors {
		must(d.t, book.SetSheetRow("Sheet1", fmt.Sprint("A", i+2), &[]string{v.name, v.url}))
	}
	must(d.t, book.SaveAs(filepath.Join(d.dir, name)))
}

func TestManualREADME(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	sh := newShell(w.desk(), readPage(t, readmePage), departures{
		replace: map[string]string{
			"go run ./cmd/foray": "foray",
			"OPENAI_API_KEY=…":   "OPENAI_API_KEY=" + searchtest.Key,
			"sqlite.org":         w.vendor("SQLite").url,
			"www.postgresql.org": w.vendor("PostgreSQL").url,
			"hsqldb.org":         w.vendor("HyperSQL").url,
		},
		skip: map[string]string{"go test ./...": "this test is one of those that it runs"},
	})

	// No key is set yet.
	if demo := sh.reportOf(sh.through("foray demo")); demo.statuses()["excerpt"] == 0 || len(w.model.Requests()) > 0 {
		t.Errorf("the demo has the cells %v, after %d model calls", demo.statuses(), len(w.model.Requests()))
	}

	databases := sh.reportOf(sh.through("--subject "))
	databases.wantAll(t, 3*2, "supported")
	if len(databases.Takeaways) == 0 {
		t.Errorf("the report has no brief: %q", databases.Notices)
	}

	w.list("Acme", "Birch")
	w.wantFound(sh.reportOf(sh.through("--find")), 2)

	sh.writeWorkbook("vendors.xlsx", w.listed)
	weekly := sh.through("--since last")
	first := sh.reportOf(weekly)
	w.listed[0].edit("$7", "$9")
	second := sh.reportOf(sh.enter(weekly.command))
	if second.Since != first.RunID || len(second.Changes) != 1 || !strings.Contains(second.Changes[0].After, "$9") {
		t.Errorf("a week after %s, the changes since %q are %+v", first.RunID, second.Since, second.Changes)
	}
	sh.finish(0)
}

func TestManualAnalystsWalkthrough(t *testing.T) {
	t.Parallel()
	w, slack, listen := newWorld(t), newScriptedSlack(t), "127.0.0.1:"+sparePort(t)
	calendly, page := w.vendor("Calendly"), readPage(t, analystPage)
	d := w.desk().with("OPENAI_API_KEY="+searchtest.Key, "SLACK_URL="+slack.url+"/services/x", "FORAY_LISTEN="+listen)
	sh := newShell(d, page, departures{replace: map[string]string{
		"calendly.com": calendly.url,
		"Cal.com":      "Cal", // a name that is also a host
		"cal.com":      w.vendor("Cal").url,
		"savvycal.com": w.vendor("SavvyCal").url,
	}}, "cat")
	sh.reportOf(sh.through("foray demo"))

	sh.through("--dry-run").says("search-calendly", "Estimate:")
	if calls := len(w.model.Requests()) + len(w.hosted.Calls()) + calendly.hitsOf("/"); calls > 0 {
		t.Errorf("the dry run made %d calls", calls)
	}
	firstWeek := sh.through("--id week-1").says("foray-out/week-1/report.html")
	r := sh.reportOf(firstWeek)
	r.wantAll(t, 3*10, "supported")
	if len(r.Takeaways) == 0 {
		t.Errorf("the report has no written answer: %q", r.Notices)
	}
	sh.enter(firstWeek.command).says("nothing was done again")

	w.list("Acme", "Birch", "Cedar", "Dunlin", "Elder", "Fir")
	w.wantFound(sh.reportOf(sh.through("--find")), 5)

	saving := sh.through("foray study add").command
	sh.enter(strings.NewReplacer("rivals", "others", "--from week-1", "--from found").Replace(saving))
	wantQuietWeek(sh, w, slack)
	calendly.edit("$18", "$20")
	calendly.edit("$99", "$129")
	wantThirdWeek(sh, slack, page.samples[0])
	searches := w.hosted.Bill().Searches
	sh.reportOf(sh.enter("foray study run rivals --config settings.yaml --search none"))
	if n := w.hosted.Bill().Searches - searches; n > 0 {
		t.Errorf("with --search none, the study made %d searches", n)
	}

	serve := sh.through("foray serve")
	eventually(t, "foray serve is ready", func() bool { return strings.Contains(serve.text(), "msg=ready") })
	(&visitor{t: t, base: "http://" + listen}).get("/studies/rivals").is(http.StatusOK).
		says("Mondays at 08:00", "Europe/Berlin", "price rises and new plans", "Calendly", "$20")
	sh.finish(1)
}

func wantQuietWeek(sh *shell, w *world, slack *scriptedSlack) {
	calls, searches := len(w.model.Requests()), w.hosted.Bill().Searches
	sh.through("--id week-2")
	for _, r := range w.model.Requests()[calls:] {
		if !demomodel.Writes(r) { // the pin has the brief written anew
			sh.t.Errorf("with nothing new on any page, the model was asked:\n%s", clip(r.Text(), 500))
		}
	}
	if n := w.hosted.Bill().Searches - searches; n != 3*10 {
		sh.t.Errorf("the week took %d searches, and the page says one for each cell", n)
	}
	slack.wantPosted("No changes", "against run week-1")
}

// wantThirdWeek requires Calendly's two new prices, in a digest that has the parts of the page's sample.
func wantThirdWeek(sh *shell, slack *scriptedSlack, sample string) {
	r := sh.reportOf(sh.through("--id week-3"))
	pins := slices.DeleteFunc(r.Findings, func(f finding) bool { return f.Origin != "pinned" })
	if len(pins) != 1 || pins[0].Subject != "Calendly" || pins[0].Value != "30 days" {
		sh.t.Errorf("in the third week, the pins are %+v", pins)
	}
	if report := sh.read("foray-out/week-3/report.html"); !holdsAll(report, []string{"costs $18", "costs $20"}) {
		sh.t.Error("the third week's report lacks the quote from before or after the change")
	}
	parts := []string{"1 change, ", "against run week-2", "Changed answers", "+2 USD, +11.1%", "Important page edits"}
	if !holdsAll(sample, parts) {
		sh.t.Errorf("the page's digest lacks one of %q", parts)
	}
	slack.wantPosted(append(parts, "• Calendly · What are its plans", "$18 → $20", "$99 → $129")...)
	sh.through("foray history").says("$18", "$20", "30 days (pinned)")
}

func TestManualOperatorsWalkthrough(t *testing.T) {
	t.Parallel()
	w, api := newWorld(t), sparePort(t)
	d := w.desk().with("OPENAI_API_KEY="+searchtest.Key, "FORAY_LISTEN=127.0.0.1:"+api)
	sh := newShell(d, readPage(t, operatorPage), departures{
		replace: map[string]string{"8080": api, "4222": sparePort(t), "6379": sparePort(t)},
	}, "cat", "chmod", "curl", "mkdir", "openssl", "redis-server")
	wantAnswer := func(run output) result {
		t.Helper()
		r := sh.reportOf(run)
		r.wantAll(t, 1, "supported")
		if !strings.Contains(r.Findings[0].Value, "14 days") {
			t.Errorf("the answer is %+v", r.Findings[0])
		}
		return r
	}

	sh.through("foray doctor").says("ok    openai/").lacks("warn ", "FAIL ")
	wantAnswer(sh.through("foray run"))

	onServer := wantAnswer(sh.through("as_ann run"))
	sh.through("as_ann audit").says("ann", "started")

	inFleet := wantAnswer(sh.through("as_ann run"))
	sh.through("as_ann workers").says(specialists...)
	sh.enter("as_ann list").says(inFleet.RunID).lacks(onServer.RunID)
	if !strings.Contains(filesUnder(t, filepath.Join(d.dir, "redis")), inFleet.RunID) {
		t.Error("the run's log is not in Redis")
	}
	sh.finish(3 + len(specialists)) // with NATS, Redis and foray serve
}

// The commands in sentences are not run, since they are alternatives or take minutes. What they name must exist.
func TestManualMentionsOnlyWhatExists(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	makefile := fileText(t, "../Makefile")
	help := d.run(0, "run", "--help").stdout.String() + d.run(0, "serve", "--help").stdout.String() +
		d.run(0, "study", "add", "--help").stdout.String()
	// The other tests move this address to a free port.
	if !strings.Contains(help, `(default "127.0.0.1:8080")`) {
		t.Error("foray serve does not listen where the walkthroughs look for it")
	}
	manifests := filesUnder(t, "../deploy/k8s")
	for _, name := range []string{readmePage, analystPage, operatorPage} {
		for _, span := range readPage(t, name).spans {
			words, exists := strings.Fields(span), true
			switch first := words[0]; {
			case first == "foray":
				d.run(0, words[1:], "--help").says("foray " + strings.Join(words[1:min(2, len(words))], ""))
			case first == "make":
				exists = strings.Contains(makefile, "\n"+words[1]+":")
			case first == "go", strings.HasPrefix(first, "deploy/"), strings.HasPrefix(first, ".ci/"):
				_, err := os.Stat(filepath.Join("..", words[len(words)-1]))
				exists = err == nil
			case strings.HasPrefix(first, "--"):
				exists = strings.Contains(help, " "+first+" ")
			case strings.HasPrefix(first, "foray-") && !strings.Contains(first, "/"):
				exists = strings.Contains(manifests, first)
			}
			if !exists {
				t.Errorf("%s mentions %q, which does not exist", name, span)
			}
		}
	}
}
