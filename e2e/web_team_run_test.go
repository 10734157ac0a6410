//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/chromedp"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// submitWithBirchDown returns a run, compared with a whole one, that could not read Birch. The site is back by then.
func (m office) submitWithBirchDown(id string) *forayv1.Run {
	m.submit(id+"-before", m.vendors, nil)
	m.vendors[1].refuse(http.StatusForbidden)
	defer m.vendors[1].refuse(0)
	since := fmt.Sprintf(`{"no_memory": true, "since": "%s-before",`, id)
	m.call("ann", "SubmitRun", "%s", strings.Replace(m.vendors.studyJSON(id, 1, nil), "{", since, 1))
	return m.run(id)
}

func (m office) vendorIsBack() {
	m.submitWithBirchDown("down")
	m.open("/runs/down")
	m.shows("#run-why", "This run could not check Birch. It shows an earlier run's value, marked Stale, in 1 cell.")
	m.shows("#run-tally", "2 of 3")
	m.shows("#run-tally .stale", "Stale")
	m.is(`document.querySelector("#c2 .tags").textContent.trim()`, "Stale")
	m.isPlain()
	acme := m.vendors[:1].requests()
	m.click("#run-head [data-open=top-up]")
	m.follow("#top-up .primary")
	m.awaitCount(".pill .complete", 1)
	m.awaitText("#run-tally", "3 of 3")
	m.awaitCount("td .stale, #run-why .banner", 0)
	if n := m.vendors[:1].requests() - acme; n > 0 {
		m.t.Errorf("%d pages of Acme were read again", n)
	}
}

func (m office) topUpAdds() {
	h := m.holdBirch()
	m.begin("topped", m.vendors[1:2], nil)
	m.server.await(h.reached)
	m.open("/runs/topped")
	m.click("[data-open=top-up]")
	m.click("#top-up .primary")
	m.awaitText("#top-up .problem", "Give an amount to add")
	m.set("cost", "0")
	m.click("#top-up .primary")
	m.awaitText("#top-up .problem", "must be above zero")
	m.set("cost", "2")
	m.shows("#top-up output", "$7.00")
	again := m.eval(`new URLSearchParams(new FormData(document.querySelector("#top-up form")))`)
	m.follow("#top-up .primary")
	m.shows("#run-spend", "of $7.00")

	// The same form again adds nothing, and one that is out of date is refused.
	const post = `fetch("/runs/topped/resume", {method: "POST", body: new URLSearchParams(%q)}).then(res => res.status)`
	m.is(fmt.Sprintf(post, again), "200")
	m.is(fmt.Sprintf(post, strings.Replace(again, "cost=2", "cost=1", 1)), "400")
	h.release()
	run := m.wantStatus("topped", runCompleted)
	revoked := slices.ContainsFunc(run.Tasks, func(t *forayv1.TaskState) bool { return len(t.Attempts) > 1 })
	if most := run.Study.Limits.GetCostMicros(); most != 7e6 || revoked {
		m.t.Errorf("the cap is %d, and the tasks are %v", most, run.Tasks)
	}
}

func (m office) topUpThenCancel() {
	m.vendors[1].refuse(http.StatusForbidden)
	m.submit("kept", m.vendors, nil)
	m.vendors[1].refuse(0)
	h := m.holdBirch()
	m.open("/runs/kept")
	m.shows("#answer", "The Team plan of Acme")
	m.click("#run-head [data-open=top-up]")
	m.set("cost", "1")
	m.follow("#top-up .primary")
	m.server.await(h.reached)
	m.click("[data-open=cancel]")
	m.follow("#cancel .danger")
	m.awaitCount(".pill .cancelled", 1)
	m.awaitText("#answer", "The Team plan of Acme")
}

func (m office) headSaysWhy() {
	m.submit("capped", m.vendors, map[string]any{"limits": map[string]any{"cost_micros": 6000}})
	m.open("/runs/capped")
	m.shows("#run-why", "of $0.006. A model is asked only if the longest reply it could give fits under the cap")
	m.click("#run-why [data-open=top-up]")
	m.awaitCount("#top-up[open]", 1)

	m.submit("stopped", m.vendors, reviewedPlan)
	m.open("/runs/stopped")
	m.call("ann", "CancelRun", `{"run_id": "stopped"}`)
	m.awaitText("#run-why", "The run was cancelled. It had not researched 3 cells.")
	m.awaitCount("td .not_researched", 3)
	m.awaitCount(":is(td, .gaps, #run-tally) .failed", 0)
	m.isPlain()
	m.follow("#run-why button")
	m.awaitCount(".wait", 1)
}

// leadsTo follows a link of the open cell to a step that has some text, and goes back.
func (m office) leadsTo(link, text string) {
	m.t.Helper()
	m.awaitText("#drawer .work a", link)
	m.eval(fmt.Sprintf(`[...document.querySelectorAll("#drawer .work a")].find(a => a.text.includes(%q)).click()`, link))
	m.awaitText("#drawer .wide", text)
	m.isPlain()
	m.eval("history.back()")
	m.awaitCount("#drawer[open] .work", 1)
}

func (m office) emptyCell() {
	acme := market{newSite(m.t, "Acme")}
	m.submit("empty", acme, map[string]any{"aspects": []any{map[string]string{"question": unanswerable}}})
	m.open("/runs/empty")
	m.click("#c1 a")
	m.awaitText("#drawer .searched a", acme[0].url+"/pricing")
	m.shows("#drawer .searched", "Words tried")
	for link, text := range map[string]string{"/features": "Outlook calendars", "What the model saw": unanswerable} {
		m.leadsTo(link, text)
	}
	acme[0].edit("Outlook calendars can be synced with Acme.", "Yes, Acme sells zeppelins to clinics.")
	m.follow("#drawer .redo button")
	m.awaitText("#c1", "Acme sells zeppelins")
}

func (m office) blockedCell() {
	m.vendors[1].refuse(http.StatusForbidden)
	m.submit("blocked", m.vendors[1:2], nil)
	m.vendors[1].refuse(0)
	m.open("/runs/blocked")
	m.shows("#run-why", "This run could not check Birch. It has no answer in 1 cell")
	m.click("#c1 a")
	m.awaitText("#drawer .searched", "Words tried")
	m.leadsTo(m.vendors[1].url, "HTTP 403")
	m.follow("#drawer .redo button")
	m.awaitText("#c1", "$7 per seat")
}

func (m office) failedCell() {
	m.submit("failed", m.vendors[:1], map[string]any{"review": map[string]any{"kinds": []string{"summarize"}}})
	m.call("ann", "AnswerWait", `{"run_id": "failed", "verdict": "VERDICT_REJECTED", "text": "Not now"}`)
	m.run("failed")
	m.open("/runs/failed")
	m.shows("#run-why", "The run failed. Rejected by ann: Not now.")
	m.click("#c1 a")
	m.awaitText("#drawer .tried", topics[0].question)
	m.leadsTo("/pricing", "$12 per seat")
	m.follow("#drawer .redo button")
	m.follow("[value=approve]")
	m.awaitText("#c1", "$12 per seat")
}

func (m office) modelRefuses() {
	m.refusing.Store(true)
	m.submit("refused", m.vendors[2:], nil)
	m.refusing.Store(false)
	m.open("/runs/refused")
	m.shows("#run-why", "There are only passages, and no answer, in 1 cell")
	m.click("#c1 a")
	m.leadsTo("What the model saw", "400")
	m.follow("#drawer .redo button")
	m.awaitCount("td .supported", 1)
	m.awaitCount("#run-why .banner", 0)
}

func (m office) keepsUp() {
	const order = `[...document.querySelectorAll(".matrix tbody tr:not([hidden]) th .value")].map(e => e.textContent)`
	h := m.holdBirch()
	m.begin("filling", m.vendors, nil)
	m.server.await(h.reached)
	m.open("/runs/filling")
	m.awaitCount("td .supported", 2)
	m.click(".matrix thead th:nth-child(2) button")
	m.is(order, "Acme,Cedar,Birch")
	m.click("#c2 a")
	m.awaitCount("#drawer[open] .tag.pending", 1)
	h.release()
	m.awaitText("#drawer mark", "$7 per seat")
	m.is(order, "Acme,Birch,Cedar")
	m.click("#drawer .close")
	m.await("!history.state?.drawer")

	m.awaitCount(".pill .complete", 1)
	m.click(".matrix thead th:nth-child(2) button")
	m.fill(".matrix input", "$12")
	m.is(order, "Cedar,Acme")
	m.click("#c1 a")
	m.click(".pin summary")
	m.set("value", "Zero, not $12")
	m.follow(".pin .primary")
	m.awaitCount("#c1 .pinned", 1)
	m.is(order, "Acme,Cedar")
	m.is(`document.querySelector(".matrix input").value`, "$12")
}

func (m office) steeredTitle() {
	m.submit("steered", m.vendors[:2], reviewedPlan)
	m.open("/runs/steered")
	m.click("[data-open=steer]")
	m.fill("#steer textarea", "Only in Europe")
	m.follow("#steer .primary")
	m.is(`document.querySelector("h1").textContent`, "Comparison: Acme, Birch")
	m.shows("#run-notes", "Added to the goal: Only in Europe")
	m.open("/runs?q=steered")
	m.shows("#runs a", "Comparison: Acme, Birch")
}

func (m office) everyonesCost() {
	for i := range analysts {
		name := fmt.Sprint("analyst", i)
		m.call(name, "SubmitRun", "%s", m.vendors[2:].studyJSON(name, 1, nil))
	}
	for i := range analysts {
		m.run(fmt.Sprint("analyst", i))
	}
	m.open("/cost")
	for i := range analysts {
		m.shows("[data-by=person] b", fmt.Sprint("analyst", i))
	}
	m.shows("[data-by=run] li:last-child", "other runs")
	// Each bar is a share of the total.
	for _, by := range []string{"person", "run"} {
		m.is(fmt.Sprintf(`Math.round([...document.querySelectorAll("[data-by=%s] rect")]`+
			`.reduce((sum, bar) => sum + parseFloat(bar.getAttribute("width")), 0))`, by), "100")
	}
}

func (m office) search() {
	run := m.submit("bank", nil, map[string]any{"review": reviewedPlan["review"], "subjects": []any{map[string]any{
		"name": "Société Générale", "aliases": []string{"SocGen"}, "site": m.vendors[0].url + "/particuliers",
	}}})
	find := func(want int) {
		m.t.Helper()
		m.follow(".search button")
		m.is(`document.querySelectorAll("#runs tbody tr").length`, fmt.Sprint(want))
	}
	m.open("/runs")
	for _, words := range []string{"societe", "SOCGEN", m.vendors[0].url + "/particuliers/"} {
		m.set("q", words)
		find(1)
	}
	day := func(later int) string {
		return run.CreatedAt.AsTime().Local().AddDate(0, 0, later).Format(time.DateOnly)
	}
	m.set("from", day(0))
	m.set("to", day(0))
	find(1)
	m.set("from", "")
	m.set("to", day(-1))
	find(0)
	m.set("from", day(1))
	m.set("to", "")
	find(0)
}

func (m office) phone() {
	m.submit("phone", m.vendors, sendsTo("sales"))
	m.do(chromedp.EmulateViewport(360, 700))
	defer m.do(chromedp.EmulateViewport(1360, 900))
	for _, path := range []string{"/runs", "/new", "/inbox", "/cost", "/studies", "/fleet", "/runs/phone"} {
		m.open(path)
		m.eval(`document.documentElement.style.fontSize = "200%"`)
		m.is(fmt.Sprintf(`document.documentElement.scrollWidth > innerWidth ? %q : ""`, path), "")
	}
	m.click("#c1 a")
	m.awaitCount("#drawer[open]", 1)
	m.eval("history.back()")
	m.awaitCount("#drawer[open]", 0)
	m.is("location.pathname", "/runs/phone")
}
