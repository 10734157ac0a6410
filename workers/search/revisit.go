package search

import (
	"context"
	"math"

	"github.com/foray/foray/internal/text/tidy"
)

const (
	// revisitPercent is the share of the first crawl's fetches that a rerun makes.
	revisitPercent = 52
	// smallSite is the number of fetches up to which a rerun reads a site whole.
	smallSite = 16
	// maxNew caps the fetches that a rerun adds for new pages.
	maxNew = 2 * waveSize
)

// revisit reads the pages that were of use before. A follow-up reads some of
// the first search's pages again, for their links and for new queries.
func (r *research) revisit(ctx context.Context) error {
	var cited, hinted [][]string
	for _, a := range r.aspects {
		var urls []string
		for _, e := range r.earlier(a).GetEvidence() {
			urls = append(urls, e.Url)
		}
		cited = append(cited, urls)
		hinted = append(hinted, a.hint.GetUrls())
	}
	evidence := r.untriedCandidates(interleave(cited...))
	others := r.untriedCandidates(interleave(hinted...))
	room := r.left(toolFetch) / 2
	switch {
	case r.siteIsDown():
		// No start page could be read. The cited pages are still tried, so that an
		// outage is reported as such and not as evidence that was removed.
		room = 0
	case r.first != nil:
		others = r.untriedCandidates(r.first.Visited)
		room = r.left(toolFetch) / 3
	case r.memory.fetches > 0:
		room = r.revisitsLeft()
	}
	if err := r.visit(ctx, head(tidy.Distinct(append(evidence, others...)), max(room, len(evidence)))); err != nil {
		return err
	}
	for _, c := range r.untriedCandidates(r.first.GetVisited()) {
		c.tried = true
	}
	return nil
}

// untriedCandidates adds addresses to the frontier, and returns those that may be read and have not been tried.
func (r *research) untriedCandidates(addresses []string) (candidates []*candidate) {
	for _, address := range addresses {
		c := r.addLink(address, "")
		if c == nil && (r.hasWeb() || r.hasWikipedia()) {
			c = r.addHit(address, "")
		}
		if c != nil && !c.tried {
			candidates = append(candidates, c)
		}
	}
	return candidates
}

// revisitsLeft is how many more fetches a rerun may spend on pages that it has seen before.
func (r *research) revisitsLeft() int {
	return max(smallSite, r.memory.fetches*revisitPercent/100) + r.memory.newPages - r.calls[toolFetch]
}

// nextCandidates returns the candidates that the next wave may take, and how many of
// them. With a survey, those are the new pages, and then the ones read before.
func (r *research) nextCandidates() ([]*candidate, int) {
	m := &r.memory
	if m.fetches == 0 {
		return r.frontier.open(func(c *candidate) bool { return c.site != nil }), math.MaxInt
	}
	unseen := r.frontier.open(func(c *candidate) bool { return c.site != nil && !m.known[c.fingerprint()] })
	if room := min(len(unseen), waveSize, maxNew-m.newPages); room > 0 {
		m.newPages += room
		return unseen, room
	}
	return r.frontier.open(func(c *candidate) bool {
		_, read := m.pages[fingerprint(c.id)]
		return read && c.site != nil
	}), max(0, r.revisitsLeft())
}
