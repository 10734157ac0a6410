package search

import (
	"context"
	"slices"
	"strings"

	"github.com/foray/foray/internal/domain/page"
	"github.com/foray/foray/internal/domain/passage"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
)

const (
	// perAspect is how many passages the question itself picks.
	perAspect = 8
	// topPassages is how many of them stay ahead of all that other queries pick.
	topPassages = 3
	// perQueries is how many passages an aspect's other queries may add.
	perQueries = 4
	// maxRecalled caps the queries, and the look-ups, that an aspect takes from memory.
	maxRecalled = 16
)

// corpus is a set of pages that can be searched for one subject.
type corpus struct {
	subject string
	index   *passage.Index
	// whole holds the pages that are wholly about the subject.
	whole []*page.Page
	// lenient lets weak matches through. It is set in a follow-up, where a model will judge them.
	lenient bool
	// pages are those of the index: whole ones, and excerpts.
	pages []*page.Page
	// excerpts maps a page that was made of one passage back to that passage.
	excerpts map[*page.Page]passage.Passage
}

// newCorpus indexes all of the pages in whole, and those parts of the shared pages
// that name the subject. A name in base, the prefix of their URLs, does not count.
func newCorpus(brief *forayv1.Brief, whole, shared []*page.Page, base string) *corpus {
	subjectNames := namesOf(brief.GetSubject())
	pages := slices.Clone(whole)
	whole = slices.Clone(whole)
	excerpts := map[*page.Page]passage.Passage{}
	for _, p := range shared {
		if len(subjectNames) == 0 || subjectNames.in(p.Title, readable(strings.TrimPrefix(p.URL, base))) {
			pages = append(pages, p)
			whole = append(whole, p)
			continue
		}
		for _, part := range passage.Split(p) {
			if !subjectNames.in(part.Text, part.Header) && !subjectNames.in(part.Headings...) {
				continue
			}
			excerpt := &page.Page{URL: p.URL, Title: p.Title}
			for i, heading := range part.Headings {
				if !strings.Contains(part.Text, heading) {
					excerpt.Blocks = append(excerpt.Blocks, page.Block{Text: heading, Level: min(i+1, 6)})
				}
			}
			excerpt.Blocks = append(excerpt.Blocks, page.Block{Text: part.Text, Header: part.Header})
			excerpts[excerpt] = part
			pages = append(pages, excerpt)
		}
	}
	c := corpusOf(brief, passage.NewIndex(pages), whole)
	c.excerpts = excerpts
	c.pages = pages
	return c
}

func corpusOf(brief *forayv1.Brief, index *passage.Index, whole []*page.Page) *corpus {
	return &corpus{
		subject: brief.GetSubject().GetName(), index: index, whole: whole, pages: whole, lenient: brief.GetFollowUp(),
	}
}

// search returns the best passages that no quote of skip covers, or none if no
// passage is relevant. It fails only if q.Embed does or ctx ends.
func (c *corpus) search(ctx context.Context, q passage.Query, skip []string) ([]passage.Passage, error) {
	limit := q.Limit
	q.Subject = c.subject
	q.Limit = limit + len(skip)
	hits, err := c.index.Search(ctx, q)
	if err != nil || !c.lenient && !passage.Relevant(hits) {
		return nil, err
	}
	var found []passage.Passage
	for _, hit := range hits {
		p, ok := c.excerpts[hit.Page]
		if !ok {
			p = hit.Passage
		}
		if !covered(skip, p) && !holds(found, p) {
			found = append(found, p)
		}
	}
	return head(found, limit), nil
}

// lexical is search by words alone.
func (c *corpus) lexical(ctx context.Context, q passage.Query, limit int, skip []string) []passage.Passage {
	q.Limit = limit
	// Without an embedder or a deadline, the search cannot fail.
	found, _ := c.search(context.WithoutCancel(ctx), q, skip)
	return found
}

// widen adds what other queries find to the passages of the question itself.
// It drops none of those, so a poor query costs nothing.
func (c *corpus) widen(ctx context.Context, ranked []passage.Passage, queries, skip []string) []passage.Passage {
	var lists [][]passage.Passage
	for _, query := range queries {
		lists = append(lists, c.lexical(ctx, passage.Query{Question: query}, perQueries, skip))
	}
	var added []passage.Passage
	for _, p := range interleave(lists...) {
		if len(added) < perQueries && !holds(ranked, p) && !holds(added, p) {
			added = append(added, p)
		}
	}
	first := head(ranked, topPassages)
	return slices.Concat(first, interleave(added, ranked[len(first):]))
}

// holds reports whether a passage in list already covers p.
func holds(list []passage.Passage, p passage.Passage) bool {
	return slices.ContainsFunc(list, func(q passage.Passage) bool { return covered([]string{q.Text}, p) })
}

// covered reports whether one of quotes contains the middle of p. The ends are
// ignored, because each search cuts a long passage at other places.
func covered(quotes []string, p passage.Passage) bool {
	edge := max(0, len(p.Text)-300) / 4
	middle := p.Text[edge : len(p.Text)-edge]
	return slices.ContainsFunc(quotes, func(quote string) bool { return strings.Contains(quote, middle) })
}

// interleave returns the first of each list, then the second of each, and so on.
func interleave[T any](lists ...[]T) (all []T) {
	longest := 0
	for _, list := range lists {
		longest = max(longest, len(list))
	}
	for rank := range longest {
		for _, list := range lists {
			if rank < len(list) {
				all = append(all, list[rank])
			}
		}
	}
	return all
}

// ranker ranks by meaning as well as by words, until the embedding model fails.
type ranker struct {
	embed passage.Embedder
	// perQuestion caps the passages embedded for a question; zero is the index's own cap.
	perQuestion int
	failure     error
}

func newRanker(t *workers.Task) *ranker {
	r := &ranker{}
	if t.CanEmbed() {
		r.embed = t.Embed
	}
	// A long list of aspects shares what the brake on tokens allows.
	if n := len(t.Brief.GetAspects()); n > 24 {
		r.perQuestion = max(32, 6000/n)
	}
	return r
}

// rank returns the passages for a question, and false if an embedding model failed to help.
func (r *ranker) rank(ctx context.Context, c *corpus, q passage.Query, skip []string) ([]passage.Passage, bool) {
	if r.failure == nil {
		query := q
		query.Limit = perAspect
		query.Embed = r.embed
		query.MaxEmbedded = r.perQuestion
		found, err := c.search(ctx, query, skip)
		if err == nil {
			return found, true
		}
		r.failure = err
	}
	return c.lexical(ctx, q, perAspect, skip), false
}

// notice is the line for the user if the embedding model failed.
func (r *ranker) notice() string {
	if r.failure == nil {
		return ""
	}
	return "Some passages were ranked by their words alone: " + r.failure.Error()
}
