package fetch

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/chromedp/cdproto/browser"
	cdpfetch "github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/foray/foray/internal/runtime/sleep"
)

// A page is taken as drawn when it has loaded, has text and has not changed for
// steadyPolls, or has asked for nothing for idlePolls.
const (
	pollEvery   = 100 * time.Millisecond
	steadyPolls = 6
	idlePolls   = 30
	enoughText  = 200
)

const (
	// textScript gives the length of the page's text, or -1 while it loads.
	textScript = `document.readyState === "complete" && document.body ? document.body.innerText.length : -1`
	// htmlScript gives the page's HTML, cut just past a limit.
	htmlScript = `document.querySelectorAll("noscript").forEach(n => n.remove());
("<!DOCTYPE html>" + document.documentElement.outerHTML).slice(0, %d).toWellFormed()`
)

// CanRender reports whether rendering is turned on.
func (c *Client) CanRender() bool { return c.cfg.Render }

// Render draws a page in Chromium and returns its HTML as UTF-8; anything but
// HTML is returned as Get would. The browser has no network: this client makes
// its requests, under the rules of Get. A render is never conditional, because
// an unchanged shell may draw new data. Drawing may take twice Config.Timeout.
func (c *Client) Render(ctx context.Context, req Request) (Response, error) {
	u, err := webURL(&url.URL{}, req.URL)
	if err != nil {
		return Response{}, err
	}
	if !c.cfg.Render {
		return Response{}, failure(Blocked, u, "the page is drawn by script; pass --render to read it")
	}
	path, err := FindChromium(c.cfg.Chromium)
	if err != nil {
		return Response{}, failure(Blocked, u, "%v", err)
	}
	req.ETag = ""
	req.LastModified = ""
	first, err := c.readEitherHost(ctx, req)
	if err != nil {
		return Response{}, err
	}
	if !IsHTML(first.header.Get("Content-Type"), first.body) {
		return first.response(), nil
	}
	select {
	case c.browsers <- struct{}{}:
		defer func() { <-c.browsers }()
	case <-ctx.Done():
		return Response{}, ctx.Err()
	}
	// Some sites choose what to draw by the fragment.
	address := first.url.String()
	if _, fragment, ok := strings.Cut(req.URL, "#"); ok {
		address += "#" + fragment
	}
	timed, cancel := context.WithTimeout(ctx, 2*c.cfg.Timeout)
	defer cancel()
	relay := &relay{client: c, permit: req.Permit, language: req.Language, first: first, url: first.url}
	drawn, err := c.draw(timed, path, address, relay)
	switch {
	case ctx.Err() != nil:
		return Response{}, ctx.Err()
	case relay.err != nil:
		return Response{}, relay.err
	case err != nil && timed.Err() != nil:
		return Response{}, failure(Blocked, u, "the page was not drawn within %s", 2*c.cfg.Timeout)
	case err != nil:
		return Response{}, failure(Blocked, u, "Chromium could not draw the page: %v", err)
	case int64(len(drawn)) > c.cfg.MaxBytes:
		return Response{}, tooLarge(u, c.cfg.MaxBytes)
	case isChallenge(first.header, []byte(drawn)):
		return Response{}, challengeError(u, first.status)
	}
	return Response{URL: relay.url.String(), ContentType: "text/html; charset=utf-8", Body: []byte(drawn)}, nil
}

// draw returns the HTML of the page. The browser and the relay have stopped by then.
func (c *Client) draw(ctx context.Context, path, address string, relay *relay) (string, error) {
	tab, stop, err := c.newBrowser(ctx, path)
	if err != nil {
		return "", err
	}
	defer relay.wait()
	defer stop()
	if err := chromedp.Listen(tab, func(event any) { relay.handle(tab, event) }); err != nil {
		return "", err
	}
	deny := browser.SetDownloadBehaviorParams{Behavior: "deny"}
	if _, err := chromedp.CallBrowser(tab, browser.SetDownloadBehavior, deny); err != nil {
		return "", err
	}
	if _, err := chromedp.Call(tab, cdpfetch.Enable, cdpfetch.EnableParams{}); err != nil {
		return "", err
	}
	navigation, err := chromedp.Call(tab, page.Navigate, page.NavigateParams{URL: address})
	if err != nil {
		return "", err
	}
	if navigation.ErrorText != "" {
		return "", fmt.Errorf("load it: %s", navigation.ErrorText)
	}
	if err := waitUntilDrawn(tab, relay, time.Now().Add(c.cfg.Timeout)); err != nil {
		return "", err
	}
	return chromedp.Run(tab, chromedp.Evaluate[string](fmt.Sprintf(htmlScript, c.cfg.MaxBytes+1)))
}

// waitUntilDrawn waits until the page is drawn. One that is still busy at the deadline
// is taken as it stands.
func waitUntilDrawn(tab context.Context, relay *relay, deadline time.Time) error {
	var lastText, lastRequests, steady, idle int
	for steady < steadyPolls && idle < idlePolls && time.Now().Before(deadline) {
		if err := sleep.For(tab, pollEvery); err != nil {
			return err
		}
		text, err := chromedp.Run(tab, chromedp.Evaluate[int](textScript))
		requests, busy := relay.activity()
		idle++
		steady++
		// The script fails while the page moves to another address.
		if err != nil || text < 0 || busy || requests != lastRequests {
			idle = 0
			steady = 0
		}
		if text != lastText || text < enoughText {
			steady = 0
		}
		lastText = text
		lastRequests = requests
	}
	return nil
}
