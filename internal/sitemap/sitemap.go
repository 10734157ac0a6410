// Package sitemap parses sitemaps and RSS and Atom feeds. It does no I/O.
package sitemap

import (
	"errors"
	"time"

	"github.com/foray/foray/internal/page"
)

// Entry is an address that a sitemap lists.
type Entry struct {
	URL string
	// Modified is zero when the sitemap gives no date.
	Modified time.Time
}

// Sitemap is a list of pages, or an index of further sitemaps.
type Sitemap struct {
	Pages, Sitemaps []Entry
}

// Parse reads an XML or text sitemap, gzipped or not, that was fetched from base.
func Parse(base string, data []byte) (Sitemap, error) { return Sitemap{}, errors.ErrUnsupported }

// IsFeed reports whether data is an RSS or Atom feed.
func IsFeed(data []byte) bool { return false }

// ParseFeed reads an RSS or Atom feed that was fetched from base.
func ParseFeed(base string, data []byte) (*page.Page, error) { return nil, errors.ErrUnsupported }
