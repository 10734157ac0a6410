//go:build unix

package e2e

import (
	"encoding/csv"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/foray/foray/internal/demo/demomodel"
)

func TestThePageFromSignInToTheWorkbook(t *testing.T) {
	t.Parallel()
	// The markup is in a subject's name, so also in its pages, and in the model's replies that quote them.
	const markup = `<img src=x onerror="console.log(1)">`
	const name = "Birch " + markup
	vendors, slow := market{newSite(t, "Acme"), newSite(t, html.EscapeString(name))}, newHold(1)
	m := newModel(t, slow.at(asks(demomodel.Extract, "Birch"), demomodel.Reader()))
	d := newDesk(t)
	var list strings.Builder
	must(t, csv.NewWriter(&list).WriteAll([][]string{
		{"Company", "Website"}, {"Acme", vendors[0].url}, {name, vendors[1].url},
	}))
	d.write("vendors.csv", list.String())
	s, b := newPageServer(d, pageTokens, m.flags()), newBrowserTab(t, "")
	noMarkup := func() { t.Helper(); b.awaitCount("main img, dialog img", 0) }

	b.signIn(s.url+"/new", "ann")
	b.do(chromedp.SetUploadFiles(chromedp.CSS("[name=file]"), []string{filepath.Join(d.dir, "vendors.csv")}))
	b.fill(".aspect:nth-child(1) input", topics[0].question)
	b.click(".add-aspect")
	b.do(chromedp.KeyEvent(topics[1].question))
	b.fill("[name=cost]", "2")
	b.click("[name=review]")
	b.estimate()
	b.shows("main", "2 subjects × 2 questions")
	b.shows(".figures", "Cap: $2.00")
	b.shows(".plan", name)

	b.follow("#start")
	b.awaitCount(".wait", 1)
	b.shows(".wait", "Estimate: about $0.")
	if n := vendors.requests(); n > 0 {
		t.Errorf("%d pages were read before the plan was approved", n)
	}
	b.follow("[value=approve]")
	b.eval("window.sameLoad = true")

	s.await(slow.reached)
	b.awaitCount("td .supported", 2)
	b.awaitCount("td .pending", 2)
	b.do(chromedp.Focus(chromedp.CSS("#c3 a")))
	slow.release()
	b.awaitCount("td .supported", 4)
	b.awaitCount(".pill .complete", 1)
	b.await("window.sameLoad")
	b.shows("tbody th", name)
	b.shows("#answer", markup)

	// The focus has stayed on the cell while it filled.
	b.do(chromedp.KeyEvent(kb.Enter))
	b.awaitCount("#drawer[open] mark", 1)
	b.shows("#drawer mark", fmt.Sprintf(topics[0].sentence, name))
	b.shows("#drawer .stored", fmt.Sprintf(topics[2].sentence, name)) // what else the page says
	b.shows("#drawer figcaption", "Fetched: ")
	noMarkup()
	b.click(".pin summary")
	b.fill("[name=note]", "Confirmed by phone")
	b.follow(".pin .primary")
	b.awaitCount("#c3 .pinned", 1)
	b.click("#answer .cites a")
	b.shows(".cited[open] blockquote", fmt.Sprintf(topics[0].sentence, "Acme"))
	b.click(".cited[open] [data-panel]")
	b.awaitCount("#drawer[open] mark", 1)
	b.shows("#drawer mark", fmt.Sprintf(topics[0].sentence, "Acme"))
	b.click("#drawer .close")

	workbook := b.downloadWorkbook()
	if sheets := unzip(t, string(workbook)); !strings.Contains(sheets, fmt.Sprintf(topics[1].sentence, "Acme")) {
		t.Errorf("the workbook lacks Acme's answer:\n%s", clip(sheets, 2000))
	}

	b.follow(`.tabs [href$="/work"]`)
	b.awaitCount("#graph a", 6)
	noMarkup()
	b.follow(`.timeline [href*="summarize-birch"]`)
	b.click(".timeline a")
	b.awaitCount("#drawer[open] h2", 2)
	b.shows("#drawer .turn", markup)
	b.shows("#drawer .detail > .message", "<img src=x onerror=")
	noMarkup()

	run := b.eval(`document.querySelector(".crumbs a:nth-child(2)").pathname`)
	b.wantFitsAPhone(s.url, "/", "/new", "/inbox", "/fleet", "/cost", run, run+"/work", run+"/cells/1/1")
}

func (b browserTab) downloadWorkbook() []byte {
	t := b.t
	folder := t.TempDir()
	_, err := chromedp.Call(b.ctx, browser.SetDownloadBehavior,
		browser.SetDownloadBehaviorParams{Behavior: browser.SetDownloadBehaviorBehaviorAllow, DownloadPath: folder})
	must(t, err)
	b.click("#downloads summary")
	b.click(`#downloads [href$=".xlsx"]`)
	var workbook []byte
	eventually(t, "the workbook is saved", func() bool {
		workbook, _ = os.ReadFile(filepath.Join(folder, "matrix.xlsx")) // it gets its name once it is whole
		return len(workbook) > 0
	})
	return workbook
}

func TestThePageCatchesUpAfterTheServerIsKilled(t *testing.T) {
	t.Parallel()
	s, b := newPageServer(newDesk(t), pageTokens), newBrowserTab(t, "net::ERR_|status of 409")
	s.call("ann", "SubmitRun", newMarket(t, 2).studyJSON("r", 2, reviewedPlan))
	b.signIn(s.url+"/runs/r", "ann")
	b.awaitCount("td .pending", 4)
	b.eval("window.sameLoad = true")

	s.kill()
	b.await(`!document.querySelector(".offline").hidden`)
	// The run is done behind the page's back, by a server that the page cannot reach yet.
	p, addrs := s.begin()
	s.process = p
	s.lives = append(s.lives, p)
	s.call("ops", "AnswerWait", `{"run_id": "r", "verdict": "VERDICT_APPROVED"}`)
	eventually(t, "the run is complete", func() bool {
		return strings.Contains(s.call("ann", "GetRun", `{"run_id": "r"}`), "finished_at")
	})
	b.click("[value=approve]")
	b.await(`document.querySelector(".toast:not([hidden])")?.textContent.includes("cannot be reached")`)
	late := b.eval(
		`new URLSearchParams(new FormData(document.querySelector(".wait form"), document.querySelector("[value=approve]")))`)

	s.listen(addrs)
	b.awaitCount("td .excerpt", 4)
	b.awaitCount(".wait", 0)
	b.await(`window.sameLoad && document.querySelector(".offline").hidden && document.querySelector(".pill .complete")`)
	b.shows("#answered", "ops")
	got := b.eval(fmt.Sprintf(`fetch("/runs/r/answer", {method: "POST", headers: {"Foray-Script": "1"}, body: new `+
		`URLSearchParams(%q)}).then(res => res.text())`, late))
	if !strings.Contains(got, "Your answer was not taken") || !strings.Contains(got, "already approved by ops") {
		t.Errorf("the second answer was told %q", got)
	}

	// When someone else answers first, the focus does not pass to the next wait's button.
	s.call("ann", "SubmitRun",
		newMarket(t, 2).studyJSON("two", 1, map[string]any{"review": map[string]any{"kinds": []string{"search"}}}))
	b.do(chromedp.Navigate(s.url + "/runs/two"))
	b.awaitCount(".wait", 2)
	b.awaitCount(".wait button:disabled", 0)
	b.do(chromedp.Focus(chromedp.CSS("#wait-two-w1 [value=approve]")))
	s.call("ops", "AnswerWait", `{"run_id": "two", "wait_id": "w1", "verdict": "VERDICT_REJECTED"}`)
	b.awaitCount(".wait", 1)
	if b.eval(`document.activeElement.matches("button")`) != "false" {
		t.Error("Enter would approve what the user has not chosen")
	}
}

func TestThePageOfAThousandSubjectsIsSentOnlyTheRowsThatChange(t *testing.T) {
	t.Parallel()
	acme := newSite(t, "Acme")
	var vendors market
	for i := range 1000 {
		vendors = append(vendors, &site{name: fmt.Sprint("Vendor ", i+1), url: acme.url})
	}
	// Each search waits for a review, so the test decides which row fills.
	s, b := newPageServer(newDesk(t), pageTokens), newBrowserTab(t, "")
	s.call("ann", "SubmitRun",
		vendors.studyJSON("big", 4, map[string]any{"review": map[string]any{"kinds": []string{"search"}}}))
	ann := s.as("ann")
	from := ann.awaitPage("/runs/big", "1,000 open waits").find(`data-from="([^"]+)"`)
	b.signIn(s.url+"/runs/big", "ann")
	const shown = `[...document.querySelectorAll(".matrix tbody tr")].filter(row => row.checkVisibility()).length`
	b.await(shown + " === 100")
	b.fill(".matrix input", "Vendor 777")
	b.await(shown + " === 1")

	ann.post("/runs/big/answer", "wait", "w777", "verdict", "approve").leads()
	ann.events("big", from, func(e pageEvent) bool {
		rows := regexp.MustCompile(`Vendor \d+<`).FindAllString(e.Rows, -1)
		if len(rows) > 1 || len(rows) == 1 && rows[0] != "Vendor 777<" || e.Reload {
			t.Fatalf("the stream sent the rows %q, and reload is %t", rows, e.Reload)
		}
		return !strings.Contains(e.Rows, "excerpt")
	})
	b.awaitCount("td .excerpt", 4)
	b.click("#c3105 a")
	b.awaitCount("#drawer[open]", 1)
	b.shows("#drawer h1", "Vendor 777")
	b.shows("#drawer mark", "$12 per seat")
	ann.get("/runs/big/work").says("2,001 tasks, folded", "× 1,000", "999 waiting · 1 done", "1 to 60 of 2,001")
	ann.get("/runs/big/work?q=vendor+777&status=done").says("search-vendor-777").lacks("search-vendor-77\"")
}
