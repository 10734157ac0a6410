package fetch

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/net/publicsuffix"

	"github.com/foray/foray/internal/runtime/headroom"
)

// Request names a page.
type Request struct {
	URL string
	// ETag and LastModified, from an earlier Response, make the request conditional.
	ETag, LastModified string
	// Language is the BCP 47 tag of the language that is preferred, if any.
	Language string
	// EitherHost has a domain that does not answer tried with "www.", or without it.
	EitherHost bool
	// Permit, if set, is asked about the URL and about every redirect, before
	// anything is sent. Its error makes the page [Blocked]. During a Render it is
	// also asked about all that the page loads, from several goroutines.
	Permit func(*url.URL) error
	// MaxBytes, if not zero, lowers Config.MaxBytes.
	MaxBytes int64
	// Room, if set, must have room before a large body is read. The caller releases it.
	Room *headroom.Download
}

// Response is a page as the server sent it.
type Response struct {
	// URL is the final address, after redirects, without a fragment.
	URL                string
	ContentType        string
	Body               []byte
	ETag, LastModified string
	// NotModified means that the earlier copy is current; Body is empty.
	NotModified bool
}

// Client fetches pages. It is safe for concurrent use, and should be shared, as
// it holds each host's pace and robots.txt.
type Client struct {
	cfg       Config
	userAgent string
	transport *transport
	robots    robotsCache
	// browsers holds a token for each Chromium that is running.
	browsers chan struct{}
}

// New returns a client. It starts nothing.
func New(cfg Config) *Client {
	cfg = cfg.withDefaults()
	return &Client{
		cfg:       cfg,
		userAgent: UserAgent(cfg.Version, cfg.Contact),
		transport: newTransport(cfg),
		browsers:  make(chan struct{}, maxBrowsers),
	}
}

// Close ends idle connections.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// Get reads a page. A failure is an [*Error], or the error of ctx.
func (c *Client) Get(ctx context.Context, req Request) (Response, error) {
	r, err := c.readEitherHost(ctx, req)
	if err != nil {
		return Response{}, err
	}
	res := r.response()
	if res.NotModified {
		res.ETag = cmp.Or(res.ETag, req.ETag)
		res.LastModified = cmp.Or(res.LastModified, req.LastModified)
	}
	return res, nil
}

// Sitemaps returns the sitemaps that the robots.txt of the request's site names.
func (c *Client) Sitemaps(ctx context.Context, req Request) ([]string, error) {
	u, err := webURL(&url.URL{}, req.URL)
	if err != nil {
		return nil, err
	}
	rules, err := c.newCall(req.Permit).rulesFor(ctx, u)
	if err != nil {
		return nil, err
	}
	return slices.Clone(rules.sitemaps), nil
}

// read follows redirects until it gets a page or a 304.
func (c *Client) read(ctx context.Context, req Request) (*reply, error) {
	u, err := webURL(&url.URL{}, req.URL)
	if err != nil {
		return nil, err
	}
	call := c.newCall(req.Permit)
	call.header.Set("Accept", "text/html,application/xhtml+xml,*/*;q=0.8")
	call.prefer(req.Language)
	call.maxBytes = min(call.maxBytes, cmp.Or(req.MaxBytes, call.maxBytes))
	call.room = req.Room
	conditional := false
	for name, value := range map[string]string{"If-None-Match": req.ETag, "If-Modified-Since": req.LastModified} {
		if value != "" && httpguts.ValidHeaderFieldValue(value) {
			call.header.Set(name, value)
			conditional = true
		}
	}
	// Some sites redirect until a cookie comes back. None outlives the call.
	call.jar, err = cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List})
	if err != nil {
		return nil, err
	}
	first := u
	for range c.cfg.MaxRedirects + 1 {
		r, err := call.visit(ctx, u)
		switch {
		case err != nil:
			return nil, err
		case r.ok(), r.status == http.StatusNotModified && conditional:
			return r, nil
		case r.location() == "":
			return nil, statusError(u, r.status)
		}
		u, err = webURL(u, r.location())
		if err != nil {
			return nil, err
		}
	}
	return nil, failure(Blocked, first, "the page redirects more than %d times", c.cfg.MaxRedirects)
}

// visit makes one request under every rule, and follows no redirect.
func (c *call) visit(ctx context.Context, u *url.URL) (*reply, error) {
	rules, err := c.rulesFor(ctx, u)
	if err != nil {
		return nil, err
	}
	if !rules.allows(u.RequestURI()) {
		return nil, failure(Blocked, u, "the site's robots.txt disallows the page; %s", SaveACopy)
	}
	r, err := c.send(ctx, u, rules.crawlDelay)
	switch {
	case err != nil:
		return nil, err
	case r.challenge:
		return nil, challengeError(u, r.status)
	case r.cut && r.ok():
		return nil, tooLarge(u, c.maxBytes)
	}
	return r, nil
}

// rulesFor returns the robots.txt that governs u, if the caller permits u.
func (c *call) rulesFor(ctx context.Context, u *url.URL) (*robots, error) {
	if c.permit != nil {
		asked := *u
		if cause := c.permit(&asked); cause != nil {
			err := failure(Blocked, u, "not permitted: %v", cause)
			err.Err = cause
			return nil, err
		}
	}
	origin := &url.URL{Scheme: u.Scheme, Host: u.Host}
	rules, err := c.client.robots.get(ctx, origin.String(), func() (*robots, error) { return c.readRobots(ctx, origin) })
	if shared, ok := errors.AsType[*Error](err); ok {
		own := *shared
		own.URL = oneLine(u.String())
		return nil, &own
	}
	return rules, err
}
