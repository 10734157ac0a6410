// Package webpage turns a server's response into a page, and fetches what else that takes.
package webpage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/foray/foray/internal/domain/page"
	"github.com/foray/foray/internal/runtime/headroom"
	"github.com/foray/foray/internal/source/extract"
	"github.com/foray/foray/internal/source/extract/style"
	"github.com/foray/foray/internal/source/fetch"
	"github.com/foray/foray/internal/source/sitemap"
)

// maxRedirects caps the redirects by refresh or script that lead to one page.
const maxRedirects = 5

// Reader is safe for concurrent use.
type Reader struct {
	client *fetch.Client
	sheets sheetCache
	// sheetsTimeout is how long one page may spend on getting its sheets.
	sheetsTimeout time.Duration
}

// NewReader returns a reader that makes its requests through client.
func NewReader(client *fetch.Client) *Reader {
	return &Reader{client: client, sheetsTimeout: sheetsTimeout}
}

// Result is a page that was read.
type Result struct {
	Page *page.Page
	// Reusable says that the same response would give the same page, so that it may be kept for a conditional request.
	Reusable bool
}

// Read extracts the response to req, or the page that it redirects to by a refresh or a simple script. If the
// client can render, it has a page that needs scripts drawn. A notice in place of the page, such as one of
// maintenance, is an error.
func (r *Reader) Read(ctx context.Context, req fetch.Request, resp fetch.Response) (Result, error) {
	asked, err := url.Parse(req.URL)
	if err != nil {
		return Result{}, err
	}
	req.ETag = ""
	req.LastModified = ""
	for hops := range maxRedirects + 1 {
		if sitemap.IsFeed(resp.Body) {
			feed, err := readFeed(ctx, resp)
			return Result{Page: feed, Reusable: hops == 0}, err
		}
		read, err := r.extract(ctx, req, resp)
		if err != nil && !errors.Is(err, extract.ErrScriptShell) {
			return Result{}, err
		}
		target, computed := redirectTarget(resp, read.Page)
		if computed && read.Page != nil {
			read.Page.Undrawn = true
		}
		if target == "" {
			// That the redirecting page is unchanged says nothing of its target.
			read.Reusable = read.Reusable && hops == 0
			return r.finish(ctx, req, asked, read)
		}
		req.URL = target
		resp, err = r.client.Get(ctx, req)
		if err != nil {
			return Result{}, err
		}
	}
	return Result{}, fmt.Errorf("the page redirects more than %d times by script or refresh", maxRedirects)
}

func readFeed(ctx context.Context, resp fetch.Response) (feed *page.Page, err error) {
	waitErr := headroom.Process().Parse(ctx, sitemap.Cost(resp.Body), func() {
		feed, err = sitemap.ParseFeed(resp.URL, resp.Body)
	})
	return feed, cmp.Or(waitErr, err)
}

// finish draws a page that needs it, which read lacks if it is an empty shell, and checks that it is the one asked for.
func (r *Reader) finish(ctx context.Context, req fetch.Request, asked *url.URL, read Result) (Result, error) {
	empty := read.Page == nil || isDeadEnd(read.Page)
	switch {
	case r.client.CanRender() && (empty || read.Page.Undrawn):
		drawn, err := r.draw(ctx, req)
		switch {
		case err == nil:
			read.Page = drawn
		case empty || ctx.Err() != nil:
			return Result{}, err
		default:
			read.Page.RenderFailure = err.Error()
		}
		read.Reusable = false
	case empty:
		return Result{}, extract.ErrScriptShell
	case read.Page.Undrawn:
		read.Reusable = false
	}
	if err := checkGenuine(asked, read.Page); err != nil {
		return Result{}, err
	}
	return read, nil
}

// draw reads a page in the browser.
func (r *Reader) draw(ctx context.Context, req fetch.Request) (*page.Page, error) {
	resp, err := r.client.Render(ctx, req)
	if err != nil {
		return nil, err
	}
	read, err := r.extract(ctx, req, resp)
	if err != nil {
		return nil, err
	}
	if read.Page.Undrawn {
		read.Page.RenderFailure = "its prices did not appear, and may be in a frame; " + fetch.SaveACopy
	}
	return read.Page, nil
}

// extract reads a response with the style sheets that it links to.
func (r *Reader) extract(ctx context.Context, req fetch.Request, resp fetch.Response) (Result, error) {
	address, err := url.Parse(resp.URL)
	if err != nil {
		return Result{}, err
	}
	loader := sheetLoader{
		client: r.client, cache: &r.sheets, host: address.Host, permit: req.Permit, asked: map[string]bool{},
		timeLeft: r.sheetsTimeout,
	}
	var p *page.Page
	waitErr := headroom.Process().Parse(ctx, extract.Cost(resp.Body), func() {
		p, err = extract.StyledPage(resp.URL, resp.ContentType, resp.Body, func(sheet string) []*style.Sheet {
			return loader.load(ctx, sheet)
		})
	})
	if err := cmp.Or(waitErr, err); err != nil {
		return Result{}, err
	}
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	p.Unstyled = loader.missed
	return Result{Page: p, Reusable: !loader.transient}, nil
}
