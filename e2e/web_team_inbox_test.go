//go:build unix

package e2e

import (
	"fmt"
	"strings"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func sendsTo(destinations ...string) map[string]any {
	var sends []map[string]string
	for _, name := range destinations {
		sends = append(sends, map[string]string{"destination": name})
	}
	return map[string]any{"deliver": sends}
}

// countPosts has the page count the forms that it sends from now on.
func (m office) countPosts() {
	m.eval(`(window.posts = 0, addEventListener("submit", () => window.posts++, true))`)
}

// press presses the mouse at a point, as the first click of a series or a later one.
func (m office) press(x, y float64, nth int64) {
	m.t.Helper()
	for _, kind := range []input.DispatchMouseEventType{
		input.DispatchMouseEventTypeMousePressed, input.DispatchMouseEventTypeMouseReleased,
	} {
		_, err := chromedp.Call(m.ctx, input.DispatchMouseEvent, input.DispatchMouseEventParams{
			Type: kind, X: x, Y: y, Button: input.MouseButtonLeft, ClickCount: nth,
		})
		must(m.t, err)
	}
}

func (m office) doubleClick() {
	for _, id := range []string{"send1", "send2", "send3"} {
		m.submit(id, m.vendors[:1], sendsTo("sales"))
	}
	const first = `document.querySelector("[value=approve]")`
	_, err := chromedp.Call(m.ctx, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{
		Source: `addEventListener("DOMContentLoaded", () => window.heldAtLoad = ` + first + `?.disabled)`,
	})
	must(m.t, err)
	m.open("/inbox")
	m.is("window.heldAtLoad", "true")
	m.await("!" + first + ".disabled")
	var x, y float64
	_, err = fmt.Sscan(m.eval(`(r => r.x + 9 + " " + (r.y + 9))(`+first+`.getBoundingClientRect())`), &x, &y)
	must(m.t, err)
	m.press(x, y, 1)
	m.await(`document.querySelectorAll(".wait").length === 2 && document.readyState === "complete"`)
	m.await("!" + first + ".disabled")
	m.is(fmt.Sprintf("document.elementFromPoint(%f, %f) === %s", x, y, first), "true")
	m.countPosts()
	m.press(x, y, 2)
	m.is("window.posts", "0")

	// The refresh slides the third card into that place, and a click lands in the same instant.
	m.eval(`new MutationObserver(() => document.querySelector("#wait-send2-w1") || (` + first + `.click(), ` +
		`window.clicked = true)).observe(document.querySelector("main"), {childList: true})`)
	m.call("ann", "AnswerWait", `{"run_id": "send2", "verdict": "VERDICT_REJECTED"}`)
	m.await("window.clicked")
	m.is("window.posts", "0")
	m.wantStatus("send1", runCompleted)
	m.wantStatus("send3", runWaits)
	m.inbox.want(m.t, 1, 1)
}

func (m office) staleCard() {
	m.submit("stale", m.vendors[:1], reviewedPlan)
	m.open("/inbox")
	m.shows(".estimate", "cap $5.00")
	// A hidden tab is not refreshed, so the card stays as it was.
	m.eval(`Object.defineProperty(document, "hidden", {value: true, configurable: true}) && 1`)
	m.call("ann", "ResumeRun", `{"run_id": "stale", "limits": {"cost_micros": 500000000}}`)
	m.click("#wait-stale-w1 [value=approve]")
	m.awaitText(".toast", "it was withdrawn, because ann changed the cap from $5.00 to $500.00")
	m.wantStatus("stale", runWaits)
	m.eval("delete document.hidden")
	m.awaitText("#wait-stale-w2 .estimate", "cap $500.00")
	m.shows(".again", "changed the cap")
	m.isPlain()
	m.follow("[value=approve]")
	m.wantStatus("stale", runCompleted)
}

func (m office) pinWhileASendWaits() {
	m.submit("pinned", m.vendors[:1], sendsTo("crm"))
	m.open("/runs/pinned")
	m.shows(".wait .message", "$12 per seat")
	m.call("ann", "PinCell", `{"run_id": "pinned", "pin": {"subject": "Acme", "aspect": %q, "value": "$99 by contract"}}`,
		topics[0].question)
	m.awaitText("#wait-pinned-w2 .message", "$99 by contract")
	m.shows(".again", "a cell was pinned")
	m.awaitText("#c1", "$99 by contract")
	m.follow("[value=approve]")
	m.wantStatus("pinned", runCompleted)
	m.inbox.mu.Lock()
	defer m.inbox.mu.Unlock()
	if sent := m.inbox.effects[len(m.inbox.effects)-1].body; !strings.Contains(sent, `"value":"$99 by contract"`) {
		m.t.Errorf("it sent %s", sent)
	}
}

func (m office) reviewOfASend() {
	m.submit("read", m.vendors, sendsTo("board", "sales", "crm"))
	m.open("/inbox")
	m.awaitCount(".wait", 3)
	for _, text := range []string{"Send the report to board?", "Send the report to sales?"} {
		m.shows(".wait h3", text)
	}
	for _, text := range []string{"board@corp.test", "Report: Acme, Birch, Cedar", "matrix.xlsx", "Slack at 127.0.0.1"} {
		m.shows(".wait .plan", text)
	}
	m.is(`[...document.querySelectorAll(".wait .message")].filter(e => e.innerText.includes("$7 per seat")).length`, "3")
	m.isPlain()

	const exact = `document.querySelector(".exact pre")`
	m.click(".exact summary")
	m.eval(exact + `.style.maxHeight = "4rem"`)
	m.eval(exact + ".scrollTop = 40")
	m.submit("another", m.vendors[:1], reviewedPlan)
	m.awaitCount(".wait", 4)
	m.is(exact+".scrollTop", "40")
}

func (m office) submitGoal(id string) {
	m.submit(id, nil, map[string]any{
		"goal": "Tell me about Acme", "aspects": nil, "sources": []string{m.vendors[0].url}, "review": reviewedPlan["review"],
	})
}

func (m office) addedQuestion() {
	m.submitGoal("goal")
	m.open("/inbox")
	m.follow(".wait a.button")
	m.fill("[name=question]", topics[1].question)
	m.follow(".study .primary")
	m.awaitText(".again", "ops edited the plan")
	m.follow("[value=approve]")
	m.awaitCount(".pill .complete", 1)
	for _, answer := range []string{"$12 per seat", "14 days", "hosted in Lisbon"} {
		m.awaitText("#run-below", answer)
	}
}

func (m office) editApprovesNothing() {
	m.submit("edited", m.vendors, reviewedPlan)
	before := m.vendors.requests()
	m.open("/runs/edited")
	estimate := m.eval(`document.querySelector(".estimate b").textContent`)
	m.follow(".wait a.button")
	m.fill("[name=question]", kb.Enter)
	m.awaitCount("#wait-edited-w2", 1)

	m.follow(".wait a.button")
	m.set("list", "")
	m.follow(".study .primary")
	m.awaitText("#wait-edited-w3 .again", "edited the plan")
	if m.eval(`document.querySelector(".estimate b").textContent`) == estimate {
		m.t.Errorf("without subjects, it still says %q", estimate)
	}
	m.wantStatus("edited", runWaits)
	if n := m.vendors.requests() - before; n > 0 {
		m.t.Errorf("%d pages were read, and nobody had approved", n)
	}
}

func (m office) rejection() {
	m.submitGoal("rejected")
	m.open("/runs/rejected")
	m.fill(".reject input[name=text]", "Ask about backups")
	m.follow("[value=reject]")
	m.awaitText(".again", "This is a revised plan. The one before was rejected by ops: Ask about backups")
	m.shows(".plan", topics[3].question)
	m.fill(".reject input[name=text]", "Too dear")
	m.follow("[value=end]")
	m.wantStatus("rejected", runCancelled)
	m.awaitText("#run-why", "rejected by ops: Too dear")
}
