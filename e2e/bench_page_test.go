//go:build unix

package e2e

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/foray/foray/internal/demo/demomodel"
)

// BenchmarkPage watches a run of 1,000 subjects and 8 aspects in Chromium, from
// the approval of its plan to its end. The scripted model answers at once.
func BenchmarkPage(b *testing.B) {
	for range b.N {
		d, m := newDesk(b), newModel(b, demomodel.Reader())
		s := newPageServer(d, pageTokens, m.flags())
		ann, tab := s.as("ann"), newBrowserTab(b, "")
		fields := []string{"file", serveVendors(b, 1000), "cost", "1000", "review", "plan"}
		for _, topic := range topics {
			fields = append(fields, "question", topic.question)
		}
		ann.post("/new/start", "name", "big", "study", ann.post("/new", fields...).is(200).field("study")).leads()
		from := ann.awaitPage("/runs/big", "Go ahead").find(`data-from="([^"]+)"`)
		tab.signIn(s.url+"/runs/big", "ann")
		tab.eval(`new PerformanceObserver(list => list.getEntries().forEach(e => ` +
			`(window.longest = Math.max(window.longest ?? 0, e.duration)))).observe({type: "longtask"})`)

		ann.post("/runs/big/answer", "wait", "w1", "verdict", "approve").leads()
		var events, bytes float64
		ann.events("big", from, func(e pageEvent) bool {
			events++
			bytes += float64(len(e.Rows) + len(e.Parts))
			return true
		})
		tab.awaitCount("td .supported", 8000)
		b.ReportMetric(events, "events")
		b.ReportMetric(bytes/1e6, "stream-MB")
		measure := func(unit, js string) {
			var x float64
			_, err := fmt.Sscan(tab.eval(js), &x)
			must(b, err)
			b.ReportMetric(x, unit)
		}
		// timed is the median of five times from an action to the frame after it.
		timed := func(action string) string {
			return `(async () => { const times = [], $ = s => document.querySelector(s),
				frame = () => new Promise(go => requestAnimationFrame(() => setTimeout(go)));
				for (let i = 0; i < 5; i++) { const began = performance.now(); ` + action +
				`; await frame(); times.push(performance.now() - began) }
				return times.sort((x, y) => x - y)[2] })()`
		}
		measure("longest-task-ms", "window.longest ?? 0")
		tab.do(chromedp.Reload())
		const loading = `performance.getEntriesByType("navigation")[0]`
		measure("server-ms", loading+".responseStart")
		measure("load-ms", loading+".domContentLoadedEventEnd")
		measure("page-kB", loading+".encodedBodySize / 1000")
		measure("sort-ms", timed(`$("thead th:nth-child(2) button").click()`))
		measure("filter-ms",
			timed(`$(".matrix input").value = "vend" + "abcab"[i]; $(".matrix input").dispatchEvent(new Event("input"))`))
		measure("cell-ms",
			timed(`$("#drawer").close(); $("#c" + (1 + 1500 * i) + " a").click(); while (!$("#drawer").open) await frame()`))
	}
}
