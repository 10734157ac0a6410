package fetch

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/language"

	"github.com/foray/foray/internal/runtime/headroom"
	"github.com/foray/foray/internal/runtime/sleep"
	"github.com/foray/foray/internal/text/tidy"
)

const (
	maxRetries = 2
	// maxErrorBytes is how much is read of an answer that is not a page.
	maxErrorBytes = 128 << 10
	// smallBytes is how much is read of a page without room for it.
	smallBytes = 1 << 20
)

// call is the state of one fetch, across its redirects and retries.
type call struct {
	client   *Client
	permit   func(*url.URL) error
	method   string
	header   http.Header
	jar      http.CookieJar
	maxBytes int64
	// keepStart means that the start of a body over maxBytes is still of use.
	keepStart bool
	room      *headroom.Download
	// left is what remains of Config.Timeout.
	left time.Duration
}

func (c *Client) newCall(permit func(*url.URL) error) *call {
	return &call{
		client: c, permit: permit, method: http.MethodGet, header: http.Header{},
		maxBytes: c.cfg.MaxBytes, left: c.cfg.Timeout,
	}
}

// prefer asks for a language, and takes English or any other in its place.
func (c *call) prefer(tag string) {
	parsed, err := language.Parse(tag)
	if err != nil {
		return
	}
	base, _ := parsed.Base()
	choices := tidy.Distinct([]string{parsed.String(), base.String(), "en", "*"})
	for i := 1; i < len(choices); i++ {
		choices[i] += ";q=0." + strconv.Itoa(10-i)
	}
	c.header.Set("Accept-Language", strings.Join(choices, ","))
}

// reply is an answer with any status.
type reply struct {
	url    *url.URL
	status int
	header http.Header
	body   []byte
	// cut means that body is only the start of what was sent.
	cut bool
	// needsRoom, if not zero, is the room for which the body was left unread.
	needsRoom int64
	challenge bool
}

func (r *reply) ok() bool { return r.status/100 == 2 }

// location returns where a redirect leads, or "".
func (r *reply) location() string {
	if r.status/100 != 3 || r.status == http.StatusNotModified {
		return ""
	}
	return r.header.Get("Location")
}

func (r *reply) response() Response {
	return Response{
		URL:          r.url.String(),
		ContentType:  r.header.Get("Content-Type"),
		Body:         r.body,
		ETag:         r.header.Get("ETag"),
		LastModified: r.header.Get("Last-Modified"),
		NotModified:  r.status == http.StatusNotModified,
	}
}

// send makes a request in its turn, and repeats it after a transient failure
// for which there is time. It returns the last outcome.
func (c *call) send(ctx context.Context, u *url.URL, crawlDelay time.Duration) (*reply, error) {
	cfg := &c.client.cfg
	pauser, canPause := cfg.Pacer.(Pauser)
	for try := 0; ; try++ {
		if gap := c.client.gap(u.Host, crawlDelay); gap > 0 || canPause {
			err := cfg.Pacer.Wait(ctx, u.Host, gap)
			if ctx.Err() != nil {
				return nil, ctx.Err()
			}
			if err != nil {
				return nil, failure(Transient, u, "wait for a turn at the host: %v", err)
			}
		}
		r, err := c.exchange(ctx, u)
		// A server would not keep its connection through the wait, so it is asked again.
		if err == nil && r.needsRoom > 0 {
			if err := c.room.Wait(ctx, r.needsRoom); err != nil {
				return nil, err
			}
			try--
			continue
		}
		wait := time.Duration(float64(cfg.RetryWait<<try) * (1 + rand.Float64()/2))
		if err == nil {
			if !retryable(r.status) || r.challenge {
				return r, nil
			}
			wait = max(wait, RetryAfter(r.header, time.Now()))
			if canPause && r.status == http.StatusTooManyRequests {
				pauser.Pause(ctx, u.Host, wait)
			}
		} else if e, ok := errors.AsType[*Error](err); !ok || e.Class != Transient {
			return nil, err
		}
		if try == maxRetries || wait >= c.left {
			return r, err
		}
		if err := sleep.For(ctx, wait); err != nil {
			return nil, err
		}
		c.left -= wait
	}
}

// exchange makes one request within the time that is left.
func (c *call) exchange(ctx context.Context, u *url.URL) (*reply, error) {
	deadline := time.Now().Add(c.left)
	timed, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	r, err := c.roundTrip(timed, u)
	c.left = time.Until(deadline)
	if err != nil && ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		failed := networkError(u, err)
		if timed.Err() != nil {
			failed = failure(Transient, u, "no complete answer within %s", c.client.cfg.Timeout)
		}
		failed.unanswered = !errors.Is(err, errPrivate)
		if failed.unanswered && c.client.transport.ignoresProxy(u) {
			failed.Reason += " (" + UnusedProxy + ")"
		}
		return nil, failed
	}
	// The transport asks for gzip and undoes it. Anything else was not asked for.
	switch coding := strings.ToLower(r.header.Get("Content-Encoding")); coding {
	case "br", "zstd", "deflate":
		if r.ok() {
			return nil, failure(Blocked, u, "the site sent the page in %s compression, which was not asked for", coding)
		}
	}
	r.challenge = r.location() == "" && isChallenge(r.header, r.body)
	return r, nil
}

func (c *call) roundTrip(ctx context.Context, u *url.URL) (*reply, error) {
	req, err := http.NewRequestWithContext(ctx, c.method, u.String(), nil)
	if err != nil {
		return nil, err
	}
	req.Header = c.header.Clone()
	req.Header.Set("User-Agent", c.client.userAgent)
	if c.jar != nil {
		for _, cookie := range c.jar.Cookies(u) {
			req.AddCookie(cookie)
		}
	}
	res, err := c.client.transport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	defer res.Body.Close()
	if c.jar != nil {
		c.jar.SetCookies(u, res.Cookies())
	}
	r := &reply{url: u, status: res.StatusCode, header: res.Header}
	limit := c.maxBytes
	if !r.ok() {
		limit = maxErrorBytes
	} else if res.ContentLength > limit && !c.keepStart {
		r.cut = true
		return r, nil
	}
	// When the status is the whole answer, a broken body does not matter.
	if err := c.readBody(r, res, limit+1); err != nil && r.ok() {
		return nil, err
	}
	if int64(len(r.body)) > limit {
		r.body = r.body[:limit]
		r.cut = true
	}
	return r, nil
}

// readBody reads up to limit bytes, unless the body is large and there is no room for it.
func (c *call) readBody(r *reply, res *http.Response, limit int64) error {
	var body pieces
	err := body.readFrom(res.Body, min(limit, smallBytes))
	if err == nil && body.size == smallBytes {
		// A body is there twice while its pieces are joined.
		room := 2 * limit
		if res.ContentLength > 0 {
			room = 2 * min(res.ContentLength, limit)
		}
		if c.room != nil && !c.room.Try(room) {
			r.needsRoom = room
			return nil
		}
		err = body.readFrom(res.Body, limit)
	}
	r.body = body.join()
	return err
}

// RetryAfter returns the pause that a Retry-After header asks for, in seconds
// or as a date, up to a day. It is zero without one.
func RetryAfter(h http.Header, now time.Time) time.Duration {
	const day = 24 * time.Hour
	value := strings.TrimSpace(h.Get("Retry-After"))
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, day.Seconds()) * float64(time.Second))
	}
	if at, err := http.ParseTime(value); err == nil {
		return min(max(at.Sub(now), 0), day)
	}
	return 0
}
