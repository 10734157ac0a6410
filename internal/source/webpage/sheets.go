package webpage

import (
	"context"
	"errors"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/foray/foray/internal/runtime/headroom"
	"github.com/foray/foray/internal/source/extract/style"
	"github.com/foray/foray/internal/source/fetch"
)

const (
	// maxSheets and sheetsTimeout bound what one page waits for.
	maxSheets     = 16
	sheetsTimeout = 30 * time.Second
	maxSheetBytes = 4 << 20
	// sheetLifetime lets the pages of one crawl share their sheets.
	sheetLifetime = 5 * time.Minute
	// The cache counts each sheet's length and a fixed cost for its entry.
	cacheBytes = 64 << 20
	entryBytes = 4 << 10
)

var errOffSite = errors.New("a style sheet must be on its page's site, and permitted")

// sheetLoader gets the style sheets of one page, from its own site only. It is called within headroom's Parse.
type sheetLoader struct {
	client *fetch.Client
	cache  *sheetCache
	host   string
	permit func(*url.URL) error
	asked  map[string]bool
	// timeLeft is spent only on getting sheets. A busy processor must not leave a page unstyled.
	timeLeft time.Duration
	// missed holds the site's sheets that were not read, and transient says that another try may read one.
	missed    []string
	transient bool
}

// load returns the sheet at address, after those that it imports.
func (l *sheetLoader) load(ctx context.Context, address string) (sheets []*style.Sheet) {
	u, err := url.Parse(address)
	if err != nil || l.asked[address] || !fetch.SameSite(u.Host, l.host) {
		return nil
	}
	l.asked[address] = true
	if len(l.asked) > maxSheets || !l.permits(u) {
		l.missed = append(l.missed, address)
		return nil
	}
	got, fresh := l.cache.peek(address)
	if !fresh {
		headroom.Process().Idle(func() {
			began := time.Now()
			limited, cancel := context.WithTimeout(ctx, l.timeLeft)
			defer cancel()
			got = l.cache.get(limited, address, func() fetchedSheet { return l.fetch(limited, address) })
			l.timeLeft -= time.Since(began)
		})
	}
	if got.sheet == nil || !l.permits(got.url) {
		l.missed = append(l.missed, address)
		l.transient = l.transient || got.transient
		return nil
	}
	for _, href := range got.sheet.Imports {
		if imported, err := got.url.Parse(href); err == nil {
			sheets = append(sheets, l.load(ctx, imported.String())...)
		}
	}
	return append(sheets, got.sheet)
}

func (l *sheetLoader) permits(u *url.URL) bool {
	return fetch.SameSite(u.Host, l.host) && (l.permit == nil || l.permit(u) == nil)
}

// fetchedSheet is the outcome of a request for a sheet, which is nil if it failed.
type fetchedSheet struct {
	sheet *style.Sheet
	// url is the sheet's address after redirects.
	url       *url.URL
	size      int
	transient bool
	// private says that the outcome is due to one caller's rules or deadline, and is not kept for others.
	private bool
}

func (l *sheetLoader) fetch(ctx context.Context, address string) fetchedSheet {
	refused := false
	permit := func(u *url.URL) error {
		if l.permits(u) {
			return nil
		}
		refused = true
		return errOffSite
	}
	resp, err := l.client.Get(ctx, fetch.Request{URL: address, Permit: permit, MaxBytes: maxSheetBytes})
	if err != nil {
		ended := ctx.Err() != nil
		failure, ok := errors.AsType[*fetch.Error](err)
		return fetchedSheet{transient: !ok || failure.Class == fetch.Transient, private: ended || refused}
	}
	final, err := url.Parse(resp.URL)
	// A site that answers every address with its home page has no such sheet.
	if err != nil || strings.Contains(resp.ContentType, "html") {
		return fetchedSheet{}
	}
	source := strings.TrimPrefix(string(resp.Body), "\ufeff")
	return fetchedSheet{sheet: style.Parse(source), url: final, size: len(source)}
}

// sheetCache has one caller fetch a sheet while the others wait. The zero value is empty.
type sheetCache struct {
	mu      sync.Mutex
	entries map[string]*sheetEntry
	bytes   int
}

type sheetEntry struct {
	// turn holds a token while a caller uses the fields below.
	turn    chan struct{}
	expires time.Time
	fetchedSheet
}

// peek returns a sheet if that takes no wait.
func (c *sheetCache) peek(address string) (_ fetchedSheet, fresh bool) {
	entry := c.entry(address)
	select {
	case entry.turn <- struct{}{}:
		defer func() { <-entry.turn }()
		return entry.fetchedSheet, time.Now().Before(entry.expires)
	default:
		return fetchedSheet{}, false
	}
}

func (c *sheetCache) get(ctx context.Context, address string, fetch func() fetchedSheet) fetchedSheet {
	entry := c.entry(address)
	select {
	case entry.turn <- struct{}{}:
		defer func() { <-entry.turn }()
	case <-ctx.Done():
		return fetchedSheet{transient: true}
	}
	if time.Now().Before(entry.expires) {
		return entry.fetchedSheet
	}
	got := fetch()
	if !got.private {
		entry.fetchedSheet = got
		entry.expires = time.Now().Add(sheetLifetime)
		c.mu.Lock()
		c.bytes += got.size
		c.mu.Unlock()
	}
	return got
}

// entry returns the entry for an address. A full cache starts again, as its entries live only minutes.
func (c *sheetCache) entry(address string) *sheetEntry {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil || c.bytes > cacheBytes {
		c.entries = map[string]*sheetEntry{}
		c.bytes = 0
	}
	if c.entries[address] == nil {
		c.entries[address] = &sheetEntry{turn: make(chan struct{}, 1)}
		c.bytes += entryBytes
	}
	return c.entries[address]
}
