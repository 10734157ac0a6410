//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/foray/foray/internal/demo/demomodel"
	"github.com/foray/foray/internal/runtime/llm/llmtest"
)

// edits returns a result's page changes, a line each.
func (r result) edits() (lines []string) {
	for _, c := range r.PageChanges {
		lines = append(lines, fmt.Sprintf("%s %s: %s > %s", c.Subject, c.Kind, c.Before, c.After))
	}
	return lines
}

func (r result) wantEdits(t testing.TB, want ...string) result {
	t.Helper()
	if got := r.edits(); !slices.Equal(got, want) {
		t.Errorf("run %s has the page edits %q, want %q; %+v", r.RunID, got, want, r.PageCheck)
	}
	return r
}

// weeks returns a function that runs a study once more, compared with its last run.
func (d desk) weeks(study ...any) func(code int) result {
	n := 0
	return func(code int) result {
		d.t.Helper()
		n++
		args := append([]any{"run", "--json", "--id", fmt.Sprint("w", n)}, study...)
		if n > 1 {
			args = append(args, "--since", fmt.Sprint("w", n-1))
		}
		return d.run(code, args...).result()
	}
}

func TestAPriceThatNoQuestionAsksAboutIsReportedEvenAcrossAnOutage(t *testing.T) {
	t.Parallel()
	d, sites := newDesk(t), newMarket(t, 1)
	acme := sites[0]
	acme.edit("days long.</p>", "days long.</p><h2>Enterprise</h2><p>$3,600 a year</p>")
	week := d.weeks(sites.flags(), "--aspect", topics[1].question)
	week(0).wantEdits(t)

	acme.edit("$3,600", "$4,200")
	acme.refuse(http.StatusForbidden)
	if r := week(3).wantEdits(t); len(r.PageCheck.Unchecked) < 2 || r.PageCheck.Compared != 0 {
		t.Errorf("while the site refused, the pages were checked as %+v", r.PageCheck)
	}

	acme.refuse(0)
	r := week(0).wantEdits(t, "Acme price: $3,600 a year > $4,200 a year")
	if c := r.PageChanges[0]; !c.Important || !strings.HasSuffix(c.Context, "Enterprise") || c.URL != acme.url+"/pricing" {
		t.Errorf("the edit is %+v", c)
	}
	d.run(0, "diff", "w2", "w3").says("[$3,600 → $4,200] a year", "+600 USD, +16.7%")
	d.run(0, "diff", "w1", "w3").says("Only answers are compared")
	week(0).wantEdits(t)
}

func TestAKeyPageThatGoesOrComesIsReportedOnce(t *testing.T) {
	t.Parallel()
	d, sites := newDesk(t), newMarket(t, 1)
	acme := sites[0]
	week := d.weeks(sites.flags(), "--aspect", topics[1].question)
	week(0)
	pricing := acme.page("/pricing", "")
	acme.page("/terms", "<h1>Terms</h1><p>Either party may leave at any time.</p>")
	acme.edit("about</a></p>", `about</a></p><p><a href="/terms">Terms</a></p>`)
	week(0).wantEdits(t, "Acme page_gone: Acme > ", "Acme page_new:  > Acme")
	week(0).wantEdits(t)
	acme.page("/pricing", strings.Replace(pricing, "$12", "$13", 1))
	if r := week(0); len(r.PageChanges) != 2 || !strings.Contains(r.edits()[0], "$13") {
		t.Errorf("the page came back with %q", r.edits())
	}
}

func TestAPricingPageThatMovesIsStillCompared(t *testing.T) {
	t.Parallel()
	d, sites := newDesk(t), newMarket(t, 1)
	acme := sites[0]
	week := d.weeks(sites.flags(), "--aspect", topics[1].question)
	week(0)
	acme.page("/plans", strings.Replace(acme.page("/pricing", ""), "14 days", "7 days", 1))
	acme.edit(`"/pricing"`, `"/plans"`)
	week(0).wantEdits(t, "Acme figure: The free trial of Acme is 14 days long. > The free trial of Acme is 7 days long.")
}

func TestWhatTheEarlierRunLacksIsNotCalledUnchanged(t *testing.T) {
	t.Parallel()
	team, acme := newReceiver(t, nil), newSite(t, "Acme")
	d := deliveryDesk(t, `  team: {type: slack, url: "%s/services/x", trusted: true}`, team.url)
	d.run(0, "run", "--id", "one", "--allow-private", "--subject", "Acme="+acme.url, aspects(1))
	acme.edit("$12", "$15")
	d.run(0, "run", "--since", "one", "--out", "out", "--allow-private", "--subject", "Acme Inc="+acme.url, aspects(1),
		"--deliver", "team=digest").says("1 answer not compared", "1 not compared")
	told := team.want(t, 1, 1)[0].body + d.read("out/report.md")
	if strings.Contains(told, "No changes") || !strings.Contains(told, "the earlier run lacks this subject") {
		t.Errorf("the team was told %s", told)
	}
}

func TestEditsToAFolderAreFoundWhereverItIsMoved(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.write("may/security.md", "# Security\n\nAll customer data is hosted in Lisbon.\n")
	d.write("may/pricing.md", "# Pricing\n\nThe Team plan is $12 a month.\n")
	d.write("may/terms.md", "# Terms\n\nEither party may leave at any time.\n")
	d.run(0, "run", "--id", "one", "--subject", "Acme=./may", "--aspect", topics[1].question)
	d.write("june/security.md", d.read("may/security.md"))
	d.write("june/pricing.md", "# Pricing\n\nThe Team plan is $14 a month.\n")
	d.write("study.yaml", fmt.Sprintf("subjects: [{name: Acme, folder: june, aliases: [%q]}]", d.dir+"/may"))
	r := d.run(0, "run", "-f", "study.yaml", "--since", "one", "--json", "--aspect", topics[1].question).result()
	r.wantEdits(t, "Acme price: The Team plan is $12 a month. > The Team plan is $14 a month.", "Acme page_gone: Terms > ")
}

func TestEveryPageOfALargeSiteIsReadWithinFourRuns(t *testing.T) {
	t.Parallel()
	d, sites := newDesk(t), newMarket(t, 1)
	acme := sites[0]
	const rooms = 45
	for i := range rooms {
		path := fmt.Sprint("/room-", i)
		acme.page(path, fmt.Sprintf("<h1>Room %d</h1><p>A booking here lasts 20 minutes.</p>", i))
		acme.edit("about</a>", fmt.Sprintf(`about</a> <a href="%s">Room %d</a>`, path, i))
	}
	week := d.weeks(sites.flags(), "--aspect", topics[1].question)
	week(0)
	acme.edit("20 minutes", "25 minutes")
	found := map[string]int{}
	for n := range 4 {
		r := week(0)
		for _, c := range r.PageChanges {
			found[c.URL]++
		}
		if n == 0 && (r.PageCheck.Waiting == 0 || len(found)+r.PageCheck.Waiting < rooms) {
			t.Errorf("the first rerun found %d edits, and left %+v", len(found), r.PageCheck)
		}
	}
	for i := range rooms {
		if n := found[fmt.Sprint(acme.url, "/room-", i)]; n != 1 {
			t.Errorf("the edit to room %d was reported %d times", i, n)
		}
	}
}

func TestWhatTheStudyWatchesForComesFirst(t *testing.T) {
	t.Parallel()
	isWatch := func(r llmtest.Request) bool { return strings.Contains(r.Messages[0].Text, "watches for: hosting") }
	m := newModel(t, when(isWatch, always(llmtest.Response{Text: `{"edits": [2, 99]}`}), demomodel.Reader()))
	d, sites := newDesk(t), newMarket(t, 1)
	week := d.weeks(sites.flags(), m.flags(), "--watch", "hosting", "--aspect", topics[1].question)
	week(0)
	week(0)
	sites[0].edit("$12", "$15")
	sites[0].edit("Lisbon", "Porto")
	r := week(0)
	if got := r.edits(); len(got) != 2 || !strings.Contains(got[0], "Porto") || !r.PageChanges[0].Important {
		t.Errorf("the edits are %q", got)
	}
	if n := m.count(isWatch); n != 1 {
		t.Errorf("%d calls judged edits, want one, in the week that had any", n)
	}
}

func TestAScheduledRunRetriesAnOutageBeforeItReports(t *testing.T) {
	t.Parallel()
	const key = "a key of at least twenty-four bytes"
	team, sites := newReceiver(t, nil), newMarket(t, 3)
	d := deliveryDesk(t, `  team: {type: slack, url: "%s/services/x", trusted: true}`, team.url)
	s := newPageServer(d, "--webhook-secret", whsec(key), "--retry-waits", "10ms,10ms")
	d.run(0, "study", "add", "rivals", sites.flags()[1:], aspects(1), "--deliver", "team=digest")
	ended := func(id string) result {
		reply := incoming{id: id, key: key, body: `{"type": "study.start", "data": {"name": "rivals"}}`}.send(s.daemon)
		eventually(t, "the run has ended", func() bool {
			return strings.Contains(s.call("", "GetRun", fmt.Sprintf(`{"run_id": %q}`, reply.RunID)), "finished_at")
		})
		p := d.start("export", reply.RunID, "--json")
		p.code()
		return p.result()
	}
	ended("one")
	before := sites[0].requests()["/pricing"]

	// Birch is back for the first retry, and Cedar stays down.
	sites[1].edit("$12", "$15")
	sites[2].refuse(http.StatusServiceUnavailable)
	sites[1].refuseUntil(http.StatusServiceUnavailable, func() bool {
		return strings.Contains(s.call("", "ListRuns", "{}"), "Retry 1 of 2")
	})
	r := ended("two")
	r.wantAll(t, 1, "excerpt", "Birch")
	if r.Status != "partial" || !r.noticed("Retry 2 of 2") || sites[0].requests()["/pricing"] != before+1 {
		t.Errorf("the run is %s with the notices %q, and Acme got %v", r.Status, r.Notices, sites[0].requests())
	}
	told := team.want(t, 2, 2)[1].body
	for _, want := range []string{"$15", "1 answer not checked", "Could not be checked", "Cedar", "503"} {
		if !strings.Contains(told, want) {
			t.Errorf("the digest lacks %q: %s", want, told)
		}
	}
}
