// Package fetchdoc is the stored form of what a search's fetch has read. The document goes into blobs of
// compressed JSON, which journals and the cache only name. So a page that has not changed is stored once,
// however many runs read it.
package fetchdoc

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/foray/foray/internal/domain/page"
)

// Document is the result of a fetch.
type Document struct {
	At time.Time `json:"at"`
	// Stored, as it is recorded, stands for all that was read.
	Stored *Blobs     `json:"stored,omitempty"`
	Page   *page.Page `json:"page,omitempty"`
	// Clipped says that the page was longer than what is recorded.
	Clipped bool `json:"clipped,omitempty"`
	// Listed holds the pages of a sitemap or an llms.txt.
	Listed []Listing `json:"listed,omitempty"`
	// Sitemaps holds those of a sitemap index or, beside a page, of its robots.txt.
	Sitemaps []string `json:"sitemaps,omitempty"`
	// Unread is why there is nothing to read, and Gone says that there is no such page.
	Unread string `json:"unread,omitempty"`
	Gone   bool   `json:"gone,omitempty"`
}

// Listing is a page that a sitemap or an llms.txt names.
type Listing struct {
	URL      string    `json:"url"`
	Modified time.Time `json:"modified,omitzero"`
	// Text is what an llms.txt calls the page.
	Text string `json:"text,omitempty"`
}

// Blobs names the parts of a stored document.
type Blobs struct {
	// URL is the page's, for whoever reads the journal.
	URL string `json:"url,omitempty"`
	// Text holds the bare page, and so is also its copy for the next run. A sitemap has none.
	Text string `json:"text,omitempty"`
	// Links holds the rest of the document.
	Links string `json:"links"`
}

// Bare returns a page without its address, date and links, which change more often than its text.
func Bare(p *page.Page) *page.Page {
	text := *p
	text.URL = ""
	text.Canonical = ""
	text.Links = nil
	text.Feeds = nil
	text.Published = time.Time{}
	return &text
}

// Store passes the JSON of each part of a document to put, which returns its blob's name.
func Store(doc Document, put func(data []byte) (string, error)) (stored *Blobs, err error) {
	encode := func(part any) (string, error) {
		data, err := json.Marshal(part)
		if err != nil {
			return "", fmt.Errorf("encode the document: %w", err)
		}
		return put(data)
	}
	stored = &Blobs{}
	if p := doc.Page; p != nil {
		stored.URL = p.URL
		stored.Text, err = encode(Bare(p))
		if err != nil {
			return nil, err
		}
		doc.Page = &page.Page{URL: p.URL, Canonical: p.Canonical, Links: p.Links, Feeds: p.Feeds, Published: p.Published}
	}
	stored.Links, err = encode(doc)
	return stored, err
}

// Expand returns the whole of a stored document. get returns the JSON in a blob.
func Expand(doc Document, get func(name string) ([]byte, error)) (Document, error) {
	decode := func(name string, into any) error {
		data, err := get(name)
		if err != nil {
			return err
		}
		return json.Unmarshal(data, into)
	}
	// The text comes first, since it has an empty address.
	whole := Document{Stored: doc.Stored}
	if doc.Stored.Text != "" {
		if err := decode(doc.Stored.Text, &whole.Page); err != nil {
			return doc, err
		}
	}
	if err := decode(doc.Stored.Links, &whole); err != nil {
		return doc, err
	}
	whole.At = doc.At
	if p := whole.Page; p != nil {
		whole.Sitemaps = doc.Sitemaps
		// Decoding leaves room to grow, which a task would hold to its end.
		p.Blocks = slices.Clone(p.Blocks)
		p.Links = slices.Clone(p.Links)
	}
	return whole, nil
}
