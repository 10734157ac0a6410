package search

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/foray/foray/internal/domain/page"
	"github.com/foray/foray/internal/domain/passage"
	"github.com/foray/foray/internal/text/tidy"
	"github.com/foray/foray/workers"
)

const (
	// waveSize is how many pages are fetched at once.
	waveSize = 8
	// sitemapsPerTask caps the sitemaps read, indexes and llms.txt included.
	sitemapsPerTask = 6
	// maxEmptyWaves is how many waves in a row may bring no page.
	maxEmptyWaves = 3
	// damping is the share of a page's weight that goes to those it links to, as in PageRank.
	damping = 0.6
)

// firstPass reads without the agent. If the agent may run, an eighth of the fetches are left for it.
func (r *research) firstPass(ctx context.Context) error {
	steps := []func(context.Context) error{
		r.readStartPages, r.readSitemaps, r.translate, r.revisit, r.readKeyPages, r.readInTurn, r.searchWeb,
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	if r.mayWantAgent() {
		return r.crawl(ctx, r.task.Limit(toolFetch)/8, r.aspects)
	}
	return r.crawl(ctx, 0, r.aspects)
}

// lastPass spends what the agent left, on the aspects that have few passages if there are any.
func (r *research) lastPass(ctx context.Context) error {
	if !r.mayWantAgent() {
		return nil
	}
	weak := slices.DeleteFunc(slices.Clone(r.aspects), func(a *aspect) bool { return len(a.ranked) >= topPassages })
	if len(weak) == 0 {
		weak = r.aspects
	}
	return r.crawl(ctx, 0, weak)
}

// readStartPages reads the start of each site.
func (r *research) readStartPages(ctx context.Context) error {
	var starts []*candidate
	for _, s := range r.sites {
		if c := r.frontier.add(s.start, s, ""); c != nil {
			c.weight = 1
			starts = append(starts, c)
		}
	}
	return r.visit(ctx, tidy.Distinct(starts))
}

// crawl follows links until only spare fetches are left, or no page is worth one.
func (r *research) crawl(ctx context.Context, spare int, aspects []*aspect) error {
	for emptyWaves := 0; !r.stopped && r.left(toolFetch) > spare && emptyWaves < maxEmptyWaves; {
		open, room := r.nextCandidates()
		size := min(waveSize, room, r.left(toolFetch)-spare)
		wave := r.frontier.prioritize(ctx, open, r.task.Brief.GetSubject().GetName(), r.wordings(aspects), size)
		if len(wave) == 0 {
			break
		}
		before := len(r.read)
		if err := r.visit(ctx, wave); err != nil {
			return err
		}
		if len(r.read) > before {
			emptyWaves = 0
		} else {
			emptyWaves++
		}
	}
	return nil
}

// wordings returns the queries that links are ranked by. The list is rotated
// with each wave, so that every aspect is at its front at some point.
func (r *research) wordings(aspects []*aspect) (wordings []passage.Query) {
	for _, a := range aspects {
		query := a.query()
		query.Extra = tidy.List(slices.Concat(a.queries, query.Extra))
		wordings = append(wordings, query)
	}
	if len(wordings) == 0 {
		return nil
	}
	turn := (r.waves * waveSize / 2) % len(wordings)
	return head(slices.Concat(wordings[turn:], wordings[:turn]), 2*waveSize)
}

type fetched struct {
	document
	err error
}

// fetchAll fetches as many of urls as the brake allows, in parallel, and returns their results in order.
func (r *research) fetchAll(ctx context.Context, urls []string) []fetched {
	results := make([]fetched, len(head(urls, r.left(toolFetch))))
	if r.stopped || len(results) == 0 {
		return nil
	}
	r.awaitRoom(ctx)
	r.calls[toolFetch] += len(results)
	var calls sync.WaitGroup
	granted := r.task.CallsLeft()
	for i := range results {
		// Pages beyond the grant wait, so that they do not take its last calls from better ones.
		if i == granted {
			calls.Wait()
		}
		calls.Go(func() {
			results[i] = r.fetchOne(ctx, urls[i])
		})
	}
	calls.Wait()
	return results
}

const noticeShortOfMemory = "A search waited for memory and then ran out of time, so pages may have been missed. " +
	"Give the search worker more memory, or fewer slots."

// awaitRoom waits for memory for more pages. If the task must end first, the next call says so.
func (r *research) awaitRoom(ctx context.Context) {
	open, cancel := r.task.WhileOpen(ctx)
	defer cancel()
	if pageStoreOf(ctx).room.Wait(open) {
		r.waitedForRoom = true
	}
}

// fetchOne returns a page that cannot be read as a document that says why, and not as an error.
func (r *research) fetchOne(ctx context.Context, address string) fetched {
	result, err := workers.Call[json.RawMessage](ctx, r.task, toolFetch, fetchArgs{address})
	failure, ok := asToolError(err)
	if ok && (failure.Code == codeUnread || failure.Code == codeGone) {
		return fetched{document: document{Unread: failure.Why, Gone: failure.Code == codeGone}}
	}
	if err != nil {
		return fetched{err: err}
	}
	doc, err := pageStoreOf(ctx).expand(ctx, result)
	return fetched{doc, err}
}

// visit reads candidates, a wave at a time.
func (r *research) visit(ctx context.Context, candidates []*candidate) error {
	for wave := range slices.Chunk(candidates, waveSize) {
		var urls []string
		for _, c := range wave {
			urls = append(urls, c.url.String())
		}
		r.waves++
		for i, result := range r.fetchAll(ctx, urls) {
			wave[i].tried = true
			if failure, ok := asToolError(result.err); ok {
				r.failFetch(wave[i], failure)
			} else if result.err == nil {
				r.addDocument(wave[i], result.document)
			} else if err := r.ignoreStop(result.err); err != nil {
				return err
			}
		}
	}
	return nil
}

// siteOf returns the site that u is on, the subject's before a shared one, or nil.
func (r *research) siteOf(u *url.URL) (found *site) {
	for _, s := range r.sites {
		if s.holds(u) && (found == nil || s.own && !found.own) {
			found = s
		}
	}
	return found
}

// addLink adds an address to the frontier. It returns nil if the address is on none of the sites, or may not be read.
func (r *research) addLink(address, anchor string) *candidate {
	u := parseWeb(address)
	if u == nil || !isDocument(u) {
		return nil
	}
	s := r.siteOf(u)
	if s == nil || r.rules.permit(u) != nil {
		return nil
	}
	return r.frontier.add(u, s, anchor)
}

// follow shares a page's weight among the pages that it links to, the first links getting most.
func (r *research) follow(p *page.Page, weight float64) {
	var targets []*candidate
	for _, feed := range head(p.Feeds, 2) {
		targets = append(targets, r.addLink(feed, "news feed"))
	}
	for _, link := range p.Links {
		targets = append(targets, r.addLink(link.URL, link.Text))
	}
	if canonical := r.addLink(p.Canonical, ""); canonical != nil && !canonical.tried {
		canonical.weight += weight
	}
	targets = slices.DeleteFunc(tidy.Distinct(targets), func(c *candidate) bool { return c == nil })
	for i, c := range targets {
		c.linked = true
		c.weight += damping * weight / (float64(len(targets)) + float64(i)/2) * r.boost(c)
	}
}

// boost is high for a page of a shared source that names the subject, and low for its other pages.
func (r *research) boost(c *candidate) float64 {
	switch {
	case c.site == nil || c.site.own || len(r.names) == 0:
		return 1
	case r.names.in(c.url.Path) || r.names.in(c.anchors...):
		return 100
	}
	return 0.25
}

// queueSitemaps notes those that a site names, or else the usual places, and then its llms.txt.
func (r *research) queueSitemaps(s *site, named []string) {
	var paths []string
	if len(named) == 0 {
		paths = []string{s.dir + "sitemap.xml", "/sitemap.xml"}
	}
	if s.whole {
		paths = append(paths, "/"+llmsFile)
	}
	paths = append(paths, s.dir+llmsFile)
	var guesses []string
	for _, path := range paths {
		guesses = append(guesses, s.start.ResolveReference(&url.URL{Path: path}).String())
	}
	r.guesses = append(r.guesses, guesses...)
	r.sitemaps = tidy.Distinct(slices.Concat(r.sitemaps, named, guesses))
}

// readSitemaps spends at most a quarter of the fetches.
func (r *research) readSitemaps(ctx context.Context) error {
	most := min(sitemapsPerTask, r.task.Limit(toolFetch)/4)
	for done := 0; done < min(most, len(r.sitemaps)); {
		wave := head(r.sitemaps, most)[done:]
		done += len(wave)
		for i, result := range r.fetchAll(ctx, wave) {
			if failure, ok := asToolError(result.err); ok {
				result.Unread = failure.Why
			}
			if c := r.addLink(wave[i], ""); c != nil && result.Page == nil {
				c.tried = true // the site may link to it too
			}
			switch {
			case result.Unread != "":
				if !slices.Contains(r.guesses, wave[i]) {
					r.unread[wave[i]] = miss{reason: result.Unread, gone: result.Gone}
				}
			case result.err != nil:
				if err := r.ignoreStop(result.err); err != nil {
					return err
				}
			case result.Page == nil:
				r.addSitemap(result.document)
			default:
				r.follow(result.Page, 0.1) // a feed, or a page in place of a sitemap
			}
		}
	}
	return nil
}

// addSitemap adds a sitemap's pages to the frontier. Those with shallower paths weigh more.
func (r *research) addSitemap(doc document) {
	// The shortest names come first: those of languages, archives and later parts are longer.
	nested := slices.Clone(doc.Sitemaps)
	slices.SortStableFunc(nested, func(a, b string) int { return len(a) - len(b) })
	r.sitemaps = tidy.Distinct(append(r.sitemaps, nested...))
	for _, entry := range doc.Listed {
		if c := r.addLink(entry.URL, entry.Text); c != nil && c.site != nil {
			depth := strings.Count(strings.Trim(strings.TrimPrefix(c.url.Path, c.site.dir), "/"), "/")
			c.weight += math.Pow(0.25, float64(depth)) / float64(len(doc.Listed)+20) * r.boost(c)
			c.linked = true
			c.modified = cmp.Or(entry.Modified, c.modified)
		}
	}
}
