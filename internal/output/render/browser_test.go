package render

import (
	"context"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/foray/foray/internal/testenv"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// tab is a page in real Chromium.
type tab struct {
	*testing.T
	ctx context.Context
}

func startChromium(t *testing.T) context.Context {
	t.Helper()
	opts := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Program(t, "chromium", "chromium-browser", "google-chrome")),
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
	if os.Geteuid() == 0 {
		opts = append(opts, chromedp.NoSandbox)
	}
	ctx, stopAllocator := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), opts...)
	t.Cleanup(stopAllocator)
	ctx, stop := chromedp.NewContext(ctx)
	t.Cleanup(stop)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatal(err)
	}
	return ctx
}

// openReport shows run's report in a new tab, and fails the test if the page
// writes anything to the console.
func openReport(browser context.Context, t *testing.T, run *forayv1.Run) tab {
	t.Helper()
	ctx, stop := chromedp.NewContext(browser)
	t.Cleanup(stop)
	p := tab{t, ctx}
	p.do(chromedp.EmulateViewport(1440, 900))
	messages := chromedp.Console(ctx)
	address := url.URL{Scheme: "file", Path: filepath.ToSlash(written(t, run, "report.html"))}
	p.do(chromedp.Navigate(address.String()))
	t.Cleanup(func() {
		p.eval(`console.log("end")`)
		for m, err := range messages {
			if err == nil && m.Text == "end" {
				return
			}
			t.Errorf("console: %v (%v)", m, err)
		}
	})
	return p
}

func (p tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	if err := chromedp.Do(p.ctx, steps...); err != nil {
		p.Fatal(err)
	}
}

func (p tab) eval(js string) string {
	p.Helper()
	got, err := chromedp.Run(p.ctx, chromedp.Evaluate[string]("String("+js+")"))
	if err != nil {
		p.Fatal(err)
	}
	return got
}

func (p tab) want(js, want string) {
	p.Helper()
	if got := p.eval(js); got != want {
		p.Errorf("%s = %q, want %q", js, got, want)
	}
}

func (p tab) click(selector string) {
	p.Helper()
	p.do(chromedp.Click(chromedp.CSS(selector)))
}

const (
	shownSubjects = `[...document.querySelectorAll("tbody th .value")]` +
		`.filter(e => e.checkVisibility()).map(e => e.textContent)`
	panelText = `document.querySelector("dialog[open]")?.innerText`
)

func TestPage(t *testing.T) {
	if testing.Short() {
		t.Skip("starts a browser")
	}
	t.Parallel()
	browser := startChromium(t)

	t.Run("a cell opens its quotes", func(t *testing.T) {
		p := openReport(browser, t, weeklyRun())
		p.want(`document.querySelector("#c7 blockquote").checkVisibility()`, "false")
		p.click("#c7 summary")
		wantInOrder(t, p.eval(panelText), "Acme", "Support hours", "The sources disagree.", "Plans > Team",
			"Weekdays, 8:00 to 18:00", "Vendor",
			"around the clock.", "page 3", "Third party", "Published: 2026-01-02", "Fetched: 2026-01-12")
		p.want(`document.querySelector("dialog figure:last-child a").href`, "https://review.example/guide.pdf#page=3")
		p.click("dialog .close")
		p.click(".cites a")
		wantInOrder(t, p.eval(panelText), "Birch", "$59 per seat")
		p.want(`document.querySelector("dialog[open] mark").textContent`, "$59 per seat per month")
	})

	t.Run("a citation opens onto its quote", func(t *testing.T) {
		p := openReport(browser, t, goalRun())
		p.click("#s1 a[href='#q2']")
		p.want(`document.querySelector("dialog[open] blockquote").textContent`, "Quote 1")
		p.click("dialog[open] .close")
		p.want(panelText, "undefined")
	})

	t.Run("a link scrolls to its passage", func(t *testing.T) {
		const passage = "Team – add-ons, R&D & more: it costs $15 (per seat) a month, with 20% off"
		site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/html; charset=utf-8")
			fmt.Fprint(w, `<!doctype html><link rel="icon" href="data:,"><p style="height:9000px">Plans`)
			fmt.Fprintf(w, `<table><tr><td>Price<td>%s</table>`, html.EscapeString(passage))
		}))
		t.Cleanup(site.Close)
		run := plainRun()
		run.Findings[0].Evidence[0] = &forayv1.Evidence{Url: site.URL, Quote: "Price | " + passage}
		p := openReport(browser, t, run)
		// A browser follows a text fragment only on a user's click. This one stays in the tab.
		p.eval(`document.querySelector("figure a").target = ""`)
		if _, err := chromedp.RunResponse(p.ctx, chromedp.Click(chromedp.CSS("figure a"))); err != nil {
			t.Fatal(err)
		}
		if _, err := chromedp.Run(p.ctx, chromedp.Poll[bool]("scrollY > 0")); err != nil {
			t.Error(err)
		}
	})

	t.Run("keyboard", func(t *testing.T) {
		p := openReport(browser, t, weeklyRun())
		p.do(chromedp.Focus(chromedp.CSS("#c1 summary")),
			chromedp.KeyEvent(kb.ArrowDown), chromedp.KeyEvent(kb.ArrowRight), chromedp.KeyEvent(kb.Enter))
		wantInOrder(t, p.eval(panelText), "Birch", "Single sign-on?", "Not found", "Pages read: 14")
		p.do(chromedp.KeyEvent(kb.Escape))
		p.want(`document.activeElement.closest("td").id`, "c10")
	})

	t.Run("sort", func(t *testing.T) {
		run := weeklyRun()
		run.Findings[8].TypedValue = price(120, "USD", "year")
		p := openReport(browser, t, run)
		// A month costs 15 at Acme, 10 at Birch, 103 at Cédar and 141 at Elm; Dune is blocked.
		for _, order := range []string{
			"Birch,Acme,Cédar,Elm,Dune", "Elm,Cédar,Acme,Birch,Dune", "Acme,Birch,Cédar,Dune,Elm",
		} {
			p.click("thead th:nth-child(2) button")
			p.want(shownSubjects, order)
		}
	})

	t.Run("filter", func(t *testing.T) {
		p := openReport(browser, t, weeklyRun())
		p.do(chromedp.SendKeys(chromedp.CSS("input"), "CEDAR dublin"))
		p.want(shownSubjects, "Cédar")
		p.want(`document.querySelector("output").textContent`, "1 of 5")
		p.do(chromedp.SendKeys(chromedp.CSS("input"), "zz"))
		p.want(`document.querySelector(".no-match").checkVisibility()`, "true")
		p.eval(`document.querySelector("input").value = ""`)
		p.do(chromedp.SendKeys(chromedp.CSS("select"), "Bl"))
		p.want(shownSubjects, "Dune")
	})

	t.Run("markup stays text", func(t *testing.T) {
		const markup = `"></title></script><img src=x onerror="console.log(1)"><script>console.log(2)</script>`
		p := openReport(browser, t, runSaying(markup))
		p.click("#c1 summary")
		p.want(`document.title`, markup)
		p.want(`document.querySelector("dialog blockquote").textContent`, markup)
		p.want(`document.querySelectorAll("img, script, a:not([href^='#'])").length`, "1")
	})

	t.Run("without script", func(t *testing.T) {
		p := openReport(browser, t, matrixRun(120, 1))
		disabled := emulation.SetScriptExecutionDisabledParams{Value: true}
		if _, err := chromedp.Call(p.ctx, emulation.SetScriptExecutionDisabled, disabled); err != nil {
			t.Fatal(err)
		}
		p.do(chromedp.Reload())
		p.want(`document.querySelector(".tools").checkVisibility()`, "false")
		p.want(shownSubjects+".length", "120")
		p.click("#c1 summary")
		p.want(`document.querySelector("#c1 blockquote").checkVisibility()`, "true")
	})

	t.Run("on a phone only the matrix scrolls sideways", func(t *testing.T) {
		p := openReport(browser, t, weeklyRun())
		p.do(chromedp.EmulateViewport(360, 400))
		p.want(`document.documentElement.scrollWidth <= innerWidth`, "true")
		p.eval(`document.querySelector(".scroll").scrollTo(500, 100)`)
		offset := `Math.round(document.querySelector(%q).getBoundingClientRect().%[2]s - ` +
			`document.querySelector(".scroll").getBoundingClientRect().%[2]s)`
		p.want(fmt.Sprintf(offset, "tbody th", "left"), "1")
		p.want(fmt.Sprintf(offset, "thead th:last-child", "top"), "1")
	})

	t.Run("1000 subjects", func(t *testing.T) {
		p := openReport(browser, t, matrixRun(1000, 1))
		p.want(shownSubjects+".length", "100")
		p.click(".show-more")
		p.want(shownSubjects+".length", "300")
		p.click("thead th button")
		p.click("thead th button")
		p.want(shownSubjects+".slice(0, 2)", "Vendor 1000,Vendor 999")
		p.do(chromedp.SendKeys(chromedp.CSS("input"), "777"))
		p.want(shownSubjects, "Vendor 777")
	})
}
