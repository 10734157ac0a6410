//go:build unix

package e2e

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/foray/foray/internal/testenv"
)

// browserTab is a tab of real Chromium.
type browserTab struct {
	t   testing.TB
	ctx context.Context
}

// newBrowserTab fails the test if a page writes to the console anything that does not match excused.
func newBrowserTab(t testing.TB, excused string) browserTab {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Program(t, "chromium", "chromium-browser", "google-chrome")),
		chromedp.WSURLReadTimeout(patience),
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, stopProcess := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	t.Cleanup(stopProcess)
	ctx, stop := chromedp.NewContext(ctx)
	t.Cleanup(stop)
	must(t, chromedp.Do(ctx, chromedp.EmulateViewport(1360, 900)))
	b, messages := browserTab{t, ctx}, chromedp.Console(ctx)
	t.Cleanup(func() {
		b.eval(`console.log("end")`)
		for m, err := range messages {
			if err == nil && m.Text == "end" {
				return
			}
			if err != nil || excused == "" || !regexp.MustCompile(excused).MatchString(m.Text) {
				t.Errorf("console: %v (%v)", m, err)
			}
		}
	})
	return b
}

func (b browserTab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		b.t.Fatalf("%v, on a page that says:\n%s", err, b.eval("document.body.innerText"))
	}
}

// follow clicks what loads another page, and waits until its script has run.
func (b browserTab) follow(selector string) {
	b.t.Helper()
	b.eval("window.left = true")
	b.click(selector)
	b.await(`!window.left && document.readyState === "complete"`)
}

func (b browserTab) click(selector string) {
	b.t.Helper()
	b.await(fmt.Sprintf(`document.querySelector(%q)?.matches(":not(:disabled)")`, selector))
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

func (b browserTab) fill(selector, text string) {
	b.t.Helper()
	b.do(chromedp.SendKeys(chromedp.CSS(selector), text))
}

func (b browserTab) eval(js string) string {
	b.t.Helper()
	got, err := chromedp.Run(b.ctx,
		chromedp.Evaluate[string]("Promise.resolve("+js+").then(String)", chromedp.EvalAwaitPromise))
	must(b.t, err)
	return got
}

// await outlasts the loading of another page.
func (b browserTab) await(js string) {
	b.t.Helper()
	holds := false
	defer func() {
		if !holds {
			text, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("document.body.innerText"))
			b.t.Logf("the page says: %s", clip(strings.Join(strings.Fields(text), " "), 2500))
		}
	}()
	eventually(b.t, js, func() bool {
		holds, _ = chromedp.Run(b.ctx, chromedp.Evaluate[bool]("!!("+js+")"))
		return holds
	})
}

func (b browserTab) awaitCount(selector string, n int) {
	b.t.Helper()
	b.await(fmt.Sprintf("document.querySelectorAll(%q).length === %d", selector, n))
}

// shows requires a text in the elements that a selector picks.
func (b browserTab) shows(selector, text string) {
	b.t.Helper()
	got := b.eval(fmt.Sprintf(`[...document.querySelectorAll(%q)].map(e => e.textContent).join("\n")`, selector))
	if !strings.Contains(got, text) {
		b.t.Errorf("%s shows %q, want %q in it", selector, got, text)
	}
}

func (b browserTab) signIn(address, token string) {
	b.t.Helper()
	b.do(chromedp.Navigate(address))
	b.fill("[name=token]", token)
	b.follow(".signin button")
}

// set gives a field of a form a value, as choosing one does.
func (b browserTab) set(name, value string) {
	b.t.Helper()
	b.eval(fmt.Sprintf(`(e => { e.value = %q; e.dispatchEvent(new Event("change", {bubbles: true}));
		e.dispatchEvent(new Event("input", {bubbles: true})) })(document.querySelector("[name=%s]"))`, value, name))
}

func (b browserTab) estimate() {
	b.t.Helper()
	b.click(".study .primary")
	b.awaitCount(".review", 1)
}

// wantFitsAPhone requires that none of some pages scrolls sideways on a narrow screen.
func (b browserTab) wantFitsAPhone(base string, paths ...string) {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(360, 700))
	for _, path := range paths {
		b.do(chromedp.Navigate(base + path))
		if b.eval("document.documentElement.scrollWidth <= innerWidth") != "true" {
			b.t.Errorf("%s scrolls sideways on a phone", base+path)
		}
	}
}
