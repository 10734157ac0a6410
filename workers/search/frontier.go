package search

import (
	"cmp"
	"context"
	"math"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/foray/foray/internal/domain/passage"
	"github.com/foray/foray/internal/text/cut"
	"github.com/foray/foray/internal/text/tidy"
	"github.com/foray/foray/internal/text/token"
)

const (
	maxCandidates = 20_000
	maxAnchors    = 8
)

// candidate is a page that may be fetched.
type candidate struct {
	url *url.URL
	id  string
	// site is nil for a page that a search returned from elsewhere.
	site *site
	// anchors holds the distinct texts of the links to it.
	anchors []string
	// weight is the page's PageRank, roughly: the chance that random clicks from the start page reach it.
	weight   float64
	modified time.Time
	tried    bool
	// linked says that a page, a sitemap or a search of this run leads to it, and not just memory.
	linked bool
	// page is what it led to, and gone says that the site has no such page.
	page *readPage
	gone bool

	// link caches its words for ranking. A new anchor clears it.
	link *passage.Link
	// pathID is set if its address has a query.
	pathID string
	// under caches site.under(url), for as long as the site's start is underStart.
	under      bool
	underStart *url.URL
}

func (c *candidate) isStart() bool { return c.site != nil && c.id == identity(c.site.start) }

// frontier holds every page seen, in the order of discovery.
type frontier struct {
	candidates []*candidate
	byID       map[string]*candidate
	// variants is by pathID.
	variants map[string]*variants
	links    *passage.Links
}

func newFrontier() frontier {
	return frontier{byID: map[string]*candidate{}, variants: map[string]*variants{}, links: &passage.Links{}}
}

// add returns the candidate for u, or nil if there is no room for a new one.
func (f *frontier) add(u *url.URL, s *site, anchor string) *candidate {
	id := identity(u)
	c := f.byID[id]
	if c == nil {
		if len(f.candidates) >= maxCandidates && s != nil {
			return nil
		}
		c = &candidate{url: untracked(u), id: id, site: s}
		if c.url.RawQuery != "" {
			c.pathID = pathID(c.url)
		}
		f.candidates = append(f.candidates, c)
		f.byID[id] = c
	}
	anchor = cut.Chars(anchor, 200)
	if anchor != "" && len(c.anchors) < maxAnchors && !slices.Contains(c.anchors, anchor) {
		c.anchors = append(c.anchors, anchor)
		c.link = nil
	}
	return c
}

// find returns the candidate for an address in any of its spellings, or nil.
func (f *frontier) find(address string) *candidate {
	u := parseWeb(address)
	if u == nil {
		return nil
	}
	return f.byID[identity(u)]
}

// open returns the untried candidates that keep accepts, the most prominent first, without copies.
func (f *frontier) open(keep func(*candidate) bool) (open []*candidate) {
	f.mergeVariants()
	type ranked struct {
		prominence float64
		place      int
	}
	var ranks []ranked
	for i, c := range f.candidates {
		if !c.tried && keep(c) {
			ranks = append(ranks, ranked{c.prominence(), i})
		}
	}
	slices.SortFunc(ranks, func(a, b ranked) int {
		return cmp.Or(cmp.Compare(b.prominence, a.prominence), a.place-b.place)
	})
	for _, r := range ranks {
		open = append(open, f.candidates[r.place])
	}
	return f.thin(open)
}

func (c *candidate) prominence() float64 {
	weight := c.weight
	if c.url.RawQuery != "" { // mostly another view of a page
		weight /= 4
	}
	if c.site != nil && c.underStart != c.site.start {
		c.underStart = c.site.start
		c.under = c.site.under(c.url)
	}
	if c.site != nil && !c.under {
		weight /= 4
	}
	return weight
}

// words returns what is known of a page before it is read.
func (c *candidate) words() string {
	name := strings.TrimSuffix(c.url.Path, path.Ext(c.url.Path))
	if c.site != nil {
		name = strings.TrimPrefix(name, c.site.dir)
	}
	words := strings.Join(append(token.Split(name), c.anchors...), " ")
	return cmp.Or(strings.TrimSpace(cut.Chars(words, passage.MaxChars)), "-")
}

// isDocument reports whether a URL may name something that can be read.
func isDocument(u *url.URL) bool {
	ext := path.Ext(strings.ToLower(u.Path))
	return ext == "" || !strings.Contains(notDocuments, ext+" ")
}

const notDocuments = ".png .jpg .jpeg .gif .svg .webp .avif .ico .bmp .css .js .mjs .json .map " +
	".woff .woff2 .ttf .eot .mp3 .mp4 .mov .webm .wav .zip .tar .tgz .bz2 .xz .7z .rar " +
	".exe .msi .dmg .pkg .deb .rpm .apk .jar .iso .bin .sig .asc .ics "

// readable returns a URL with its escapes undone, for matching words in it.
func readable(address string) string {
	if plain, err := url.PathUnescape(address); err == nil {
		return plain
	}
	return address
}

// prioritize orders open candidates, which come most prominent first, and returns the
// first n. Three in five are pages whose link text matches a question. The rest
// are the most prominent, since a question is often not put in the site's words.
func (f *frontier) prioritize(
	ctx context.Context, open []*candidate, subject string, queries []passage.Query, n int,
) []*candidate {
	if len(open) <= n {
		return open
	}
	lists := f.matchLinks(ctx, open, subject, queries, true)
	chosen := head(tidy.Distinct(interleave(lists...)), (3*n+4)/5)
	return head(tidy.Distinct(slices.Concat(chosen, head(open, n))), n)
}

// matchLinks returns, for each query, the candidates whose link text matches it, the best first.
// If weak is false, a word or two in common is not enough.
func (f *frontier) matchLinks(
	ctx context.Context, open []*candidate, subject string, queries []passage.Query, weak bool,
) (lists [][]*candidate) {
	links := make([]*passage.Link, len(open))
	for i, c := range open {
		if c.link == nil {
			c.link = f.links.Read(c.words())
		}
		links[i] = c.link
	}
	queries = slices.Clone(queries)
	for i := range queries {
		queries[i].Subject = subject
		queries[i].Limit = 12
	}
	index, places := f.links.Index(links, queries)
	for _, query := range queries {
		// It fails only if ctx has ended, which the next fetch reports.
		hits, _ := index.Search(ctx, query)
		// Prominence decides between links that match about equally.
		score := func(h passage.Hit) float64 { return h.Score * math.Pow(open[places[h.Page]].prominence()+1e-9, 0.1) }
		slices.SortStableFunc(hits, func(a, b passage.Hit) int { return cmp.Compare(score(b), score(a)) })
		var list []*candidate
		for _, hit := range hits {
			if weak || !hit.Weak {
				list = append(list, open[places[hit.Page]])
			}
		}
		lists = append(lists, list)
	}
	return lists
}
