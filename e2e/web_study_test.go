//go:build unix

package e2e

import (
	"testing"

	"github.com/chromedp/chromedp"
)

func TestAStudyIsSavedEditedRunAndFollowedInThePage(t *testing.T) {
	t.Parallel()
	vendors, m := newMarket(t, 2), newModel(t, planReader())
	s, b := newPageServer(newDesk(t), pageTokens, m.flags()), newBrowserTab(t, "status of 409")
	describe := func() {
		b.fill("[name=list]", "Acme, "+vendors[0].url)
		b.fill(".aspect:nth-child(1) input", topics[0].question)
		b.eval(`[...document.querySelector("[name=type]").options].find(o => /price/i.test(o.text)).selected = true`)
	}
	save := func() {
		b.estimate()
		b.click("[data-open=schedule]")
		b.fill("[name=saved]", "rivals")
	}

	b.signIn(s.url+"/new", "ann")
	describe()
	b.fill("[name=watch]", "price rises")
	save()
	b.set("clock", "08:00")
	b.set("zone", "Asia/Tokyo")
	b.await(`document.querySelector(".outlook").textContent.includes("Mondays at 08:00, Asia/Tokyo")`)
	b.awaitCount(".outlook li", 3)
	b.follow("#schedule .primary")
	b.shows(".byline", "Watching for: price rises")
	b.shows("main", "The study has not run")

	// A name that is taken is asked about, and the study that has it stays.
	b.do(chromedp.Navigate(s.url + "/new"))
	describe()
	b.click("[name=set]")
	save()
	b.shows(".plan", "plans")
	b.click("#schedule .primary")
	b.await(`!document.querySelector("[name=replace]").hidden`)

	b.do(chromedp.Navigate(s.url + "/studies"))
	b.shows("#study-rivals", "1 subject × 1 question")
	b.follow("#study-rivals .edit")
	b.set("list", b.eval(`document.querySelector("[name=list]").value`)+"Birch, "+vendors[1].url)
	b.follow(".study .primary")
	for _, kept := range []string{"Mondays at 08:00", "Asia/Tokyo", "2 subjects × 1 question", "Owner: ann"} {
		b.shows(".byline", kept)
	}

	runNow := func() {
		b.do(chromedp.Navigate(s.url + "/studies/rivals"))
		b.follow(".run-now")
		b.awaitCount(".pill .complete", 1)
	}
	runNow()
	vendors[0].edit("$12", "$15")
	vendors[1].edit("14 days", "7 days")
	runNow()
	b.await(`document.querySelector("#page-changes ins")`)

	b.do(chromedp.Navigate(s.url + "/studies/rivals"))
	b.shows("#changes .moves .size", "+25%")
	b.shows("#changes .edited ins", "7")
	b.awaitCount("td .supported", 2)
	b.follow(`.moves [title="The history of this cell"]`)
	b.awaitCount(".trend a", 2)
	b.shows(".spans", "$12 per seat per month")
	b.click(".spans .opens")
	b.awaitCount("#drawer[open] mark", 1)
	b.shows("#drawer mark", "$15")

	b.do(chromedp.Navigate(s.url + "/studies/rivals/runs"))
	b.awaitCount("#study-runs tbody tr", 2)
	b.shows("#study-runs", "1 change, 2 page edits")
	b.follow(".pause")
	b.shows(".byline", "Paused")

	b.wantFitsAPhone(s.url+"/studies", "", "/rivals", "/rivals/changes", "/rivals/history", "/rivals/runs", "/rivals/edit")
}
