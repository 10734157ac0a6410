package fetch

import (
	"context"
	"errors"
	"net/netip"
	"net/url"
	"time"
)

// Request names a page.
type Request struct {
	URL string
	// ETag and LastModified, from an earlier Response, make the request conditional.
	ETag, LastModified string
	// Permit, if set, is asked about the URL and about every redirect.
	Permit func(*url.URL) error
}

// Response is a page as the server sent it.
type Response struct {
	// URL is the final address, after redirects.
	URL                string
	ContentType        string
	Body               []byte
	ETag, LastModified string
	// NotModified means that the earlier copy is current; Body is empty.
	NotModified bool
}

// Pacer spaces requests.
type Pacer interface {
	Wait(ctx context.Context, host string, gap time.Duration) error
}

// Client fetches pages.
type Client struct{ cfg Config }

// New returns a client.
func New(cfg Config) *Client { return &Client{cfg.withDefaults()} }

// Close ends idle connections.
func (c *Client) Close() {}

// Get reads a page.
func (c *Client) Get(context.Context, Request) (Response, error) {
	return Response{}, errors.ErrUnsupported
}

// Render draws a page in Chromium and returns its HTML as UTF-8.
func (c *Client) Render(context.Context, Request) (Response, error) {
	return Response{}, errors.ErrUnsupported
}

// CanRender reports whether rendering is turned on.
func (c *Client) CanRender() bool { return c.cfg.Render }

// Sitemaps returns the sitemaps that the robots.txt of the request's site names.
func (c *Client) Sitemaps(context.Context, Request) ([]string, error) {
	return nil, errors.ErrUnsupported
}

// Public reports whether an address is on the public internet.
func Public(netip.Addr) bool { return false }

// MatchDomain reports whether host (port optional) is one of domains or under one.
func MatchDomain(host string, domains ...string) bool { return false }

// SameSite reports whether two hosts (URL.Host) share a registrable domain.
func SameSite(a, b string) bool { return a == b }
