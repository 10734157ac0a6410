package search

import (
	"context"
	"slices"
	"strings"

	"github.com/foray/foray/internal/domain/page"
	"github.com/foray/foray/internal/domain/passage"
)

// partBytes is how much of a page the agent opens at a time.
const partBytes = 4000

// lookup is one look of the agent's into what has been read: a query of all pages or of one, or else a part of one.
type lookup struct {
	Query string `json:"query,omitempty"`
	URL   string `json:"url,omitempty"`
	// Part counts from 1.
	Part int32 `json:"part,omitempty"`
}

// lookUp returns the passages that a look-up shows.
func (c *corpus) lookUp(ctx context.Context, l lookup) []passage.Passage {
	if l.Query == "" {
		if parts := c.parts(l.URL); 0 < l.Part && int(l.Part) <= len(parts) {
			return parts[l.Part-1]
		}
		return nil
	}
	if l.URL != "" {
		c = &corpus{subject: c.subject, index: passage.NewIndex(c.pagesAt(l.URL)), lenient: true, excerpts: c.excerpts}
	}
	return c.lexical(ctx, passage.Query{Question: l.Query}, topPassages, nil)
}

// lookUpAll returns the best passage of each look-up, then the second best, and so on.
func (c *corpus) lookUpAll(ctx context.Context, lookups []lookup) []passage.Passage {
	var lists [][]passage.Passage
	for _, l := range lookups {
		lists = append(lists, c.lookUp(ctx, l))
	}
	return interleave(lists...)
}

// pagesAt returns the page at url, or those excerpts of it that are about the subject.
func (c *corpus) pagesAt(url string) []*page.Page {
	return slices.DeleteFunc(slices.Clone(c.pages), func(p *page.Page) bool { return p.URL != url })
}

// parts returns the passages of the page at url, in parts of at most partBytes.
func (c *corpus) parts(url string) (parts [][]passage.Passage) {
	var all []passage.Passage
	for _, p := range c.pagesAt(url) {
		if original, isExcerpt := c.excerpts[p]; isExcerpt {
			all = append(all, original)
		} else {
			all = append(all, passage.Split(p)...)
		}
	}
	room := 0
	for _, p := range all {
		if len(p.Text) > room {
			parts = append(parts, nil)
			room = partBytes
		}
		parts[len(parts)-1] = append(parts[len(parts)-1], p)
		room -= len(p.Text)
	}
	return parts
}

// include adds what the agent found to ranked passages, however many they are. One that the first search
// gave too is among them, since the first packet may have had no room for it. Only the best passages
// of a first search stay ahead of it: those of a follow-up are what the first one passed over.
func (c *corpus) include(ranked, found []passage.Passage) []passage.Passage {
	if len(found) == 0 {
		return ranked
	}
	var all []passage.Passage
	if !c.lenient {
		all = slices.Clone(head(ranked, topPassages))
	}
	for _, p := range slices.Concat(found, ranked) {
		if !hasText(all, p) {
			all = append(all, p)
		}
	}
	return all
}

// hasText reports whether a passage in list has every word of p, in the same place.
// Under another plan's heading, or on its page, the same words say something else.
func hasText(list []passage.Passage, p passage.Passage) bool {
	return slices.ContainsFunc(list, func(q passage.Passage) bool {
		return q.Page.URL == p.Page.URL && slices.Equal(q.Headings, p.Headings) && strings.Contains(q.Text, p.Text)
	})
}
