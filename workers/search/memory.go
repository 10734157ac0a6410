package search

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"maps"
	"math"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/domain/passage"
	"github.com/foray/foray/internal/domain/similar"
	"github.com/foray/foray/internal/text/tidy"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const (
	// revisitPercent is the share of the first crawl's fetches that a rerun makes.
	revisitPercent = 52
	// smallSite is the number of fetches up to which a rerun reads a site whole.
	smallSite = 16
	// maxNew caps the fetches that a rerun adds for new pages.
	maxNew = 2 * waveSize
)

// memory is what earlier searches saw of the web.
type memory struct {
	// known holds the fingerprints of the URLs that were seen.
	known map[uint32]bool
	// pages maps the fingerprint of each URL that was read to that of its text.
	pages map[uint32]uint32
	// visits lists the pages that were read, for a rerun to take in turn.
	visits []*forayv1.Hint_Visit
	// fetches is the number of fetches of the last full crawl. It is zero when
	// this search must be a full one too.
	fetches int
	// newPages counts the fetches that this search has set aside for new pages.
	newPages int
}

func fingerprint(parts ...string) uint32 {
	return crc32.ChecksumIEEE([]byte(strings.Join(parts, "\x00")))
}

// fingerprint changes with the date that a sitemap gives, so a page that it says has changed counts as new.
func (c *candidate) fingerprint() uint32 { return fingerprint(c.id, fmt.Sprint(c.modified.Unix())) }

// settingsFingerprint is the fingerprint of this search's questions, words and settings. A survey
// is reused only if it holds the same one, since other settings pick other pages.
func (r *research) settingsFingerprint() uint32 {
	var parts []string
	for _, a := range r.aspects {
		parts = append(parts, strings.Join(append([]string{a.question}, a.words...), "\n"))
	}
	slices.Sort(parts)
	maxAge := r.task.Brief.GetRules().GetMaxAge().AsDuration()
	settings := fmt.Sprint(r.task.Limit(toolFetch), r.task.CanEmbed(), r.rules.named, r.rules.allow, r.rules.deny, maxAge)
	return fingerprint(append(parts, settings+r.task.Brief.GetLanguage())...)
}

// recall gives each aspect the hint for its question, or for one like it.
func (r *research) recall(ctx context.Context) error {
	r.memory = memory{known: map[uint32]bool{}, pages: map[uint32]uint32{}}
	hints := r.task.Brief.GetHints()
	if r.task.Brief.GetFollowUp() || len(hints) == 0 {
		return nil
	}
	var asked []string
	for _, h := range hints {
		asked = append(asked, h.Aspect)
	}
	var surveys []*forayv1.Hint_Survey
	exact := true
	for _, a := range r.aspects {
		i := slices.Index(asked, a.question)
		if i < 0 {
			i = similar.Best(ctx, similar.Embedder(r.ranker.embed), a.question, asked)
			exact = false
		}
		if i >= 0 {
			a.hint = hints[i]
			a.queries = slices.Clone(head(hints[i].Queries, maxRecalled))
			a.lookups = recallLookups(hints[i])
			a.recalled = len(a.queries)
			surveys = append(surveys, a.hint.Survey)
		}
	}
	i := slices.IndexFunc(surveys, func(s *forayv1.Hint_Survey) bool {
		return s.GetFetches() > 0 && slices.Contains(s.Known, r.settingsFingerprint())
	})
	if !exact || i < 0 {
		return nil
	}
	return r.recallSurveys(ctx, surveys, surveys[i])
}

// recallSurveys takes up the survey of a full crawl, and those of its follow-ups, which have no fetches.
// If the store has lost a part of them, this search is a full one.
func (r *research) recallSurveys(ctx context.Context, surveys []*forayv1.Hint_Survey, full *forayv1.Hint_Survey) error {
	m := memory{known: map[uint32]bool{}, pages: map[uint32]uint32{}, fetches: int(full.Fetches)}
	for _, s := range surveys {
		if s != full && s.GetFetches() > 0 {
			continue
		}
		err := loadPrints(ctx, r.task, m.known, s.GetKnown(), s.GetKnownBlob())
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("load the addresses that earlier searches saw: %w", err)
		}
		maps.Copy(m.pages, s.GetPages())
		m.visits = append(m.visits, s.GetVisits()...)
	}
	r.memory = m
	return nil
}

// recallLookups returns the latest look-ups of a hint.
func recallLookups(h *forayv1.Hint) (lookups []lookup) {
	for _, l := range h.Lookups {
		lookups = append(lookups, lookup{Query: l.Query, URL: l.Url, Part: l.Part})
	}
	lookups = tidy.Distinct(lookups)
	return lookups[max(0, len(lookups)-maxRecalled):]
}

// answeredBefore reports whether an earlier run has a finding for every aspect.
func (r *research) answeredBefore() bool {
	for _, a := range r.aspects {
		switch r.earlier(a).GetStatus() {
		case forayv1.FindingStatus_FINDING_STATUS_SUPPORTED, forayv1.FindingStatus_FINDING_STATUS_CONFLICTING,
			forayv1.FindingStatus_FINDING_STATUS_EXCERPT, forayv1.FindingStatus_FINDING_STATUS_NOT_FOUND:
		default:
			// A page that stays unread is tried again by code, and is no reason to pay for the agent every week.
			if r.earlier(a).GetLikeliestUnread() == "" {
				return false
			}
		}
	}
	return true
}

func (r *research) earlier(a *aspect) *forayv1.Finding {
	for _, f := range r.task.Brief.GetEarlier() {
		if f.Aspect == a.question {
			return f
		}
	}
	return nil
}

// resume takes up the first search's dossier in a follow-up.
func (r *research) resume(ctx context.Context) error {
	for _, in := range r.task.Inputs {
		if !r.task.Brief.GetFollowUp() || in.Kind != "search" || in.GetOutput().GetArtifact() == "" {
			continue
		}
		data, err := r.task.Load(ctx, in.Output.Artifact)
		if err == nil {
			r.first = &forayv1.Dossier{}
			r.firstOutput = in.Output
			r.foundSite = in.Output.Site
			err = proto.Unmarshal(data, r.first)
		}
		if err != nil {
			return fmt.Errorf("load the first search's dossier: %w", err)
		}
	}
	for _, a := range r.aspects {
		for _, s := range r.first.GetSelections() {
			if s.Aspect != a.question {
				continue
			}
			a.tried = s.Queries
			for _, e := range s.Passages {
				a.judged = append(a.judged, e.Quote)
			}
		}
	}
	return nil
}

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

// webPassages returns an aspect's passages from the web. With a survey they are
// those of last time, joined only by what new or changed pages bring, because
// the same pages rank differently among fewer others.
func (r *research) webPassages(ctx context.Context, a *aspect) []passage.Passage {
	if len(r.read) == 0 {
		return nil
	}
	if r.memory.fetches == 0 {
		widened := r.pages().widen(ctx, a.ranked, a.queries, a.judged)
		return r.pages().include(widened, r.pages().lookUpAll(ctx, a.lookups))
	}
	var kept []passage.Passage
	for _, earlier := range a.hint.Passages {
		if p, ok := r.locate(earlier); ok && !holds(kept, p) {
			kept = append(kept, p)
		}
	}
	most := max(perAspect, len(kept))
	for rank, p := range r.pages().widen(ctx, a.ranked, a.queries[:a.recalled], nil) {
		changed := slices.ContainsFunc(r.read, func(q *readPage) bool { return q.Page == p.Page && q.changed })
		if changed && !holds(kept, p) {
			kept = slices.Insert(kept, min(rank, len(kept)), p)
		}
	}
	cited := r.earlier(a).GetEvidence()
	uncited := func(p passage.Passage) bool {
		return !slices.ContainsFunc(cited, func(e *forayv1.Evidence) bool { return strings.Contains(p.Text, e.Quote) })
	}
	first := head(kept, min(most, perAspect+perQueries))
	kept = slices.Concat(first, slices.DeleteFunc(kept[len(first):], uncited))
	return r.pages().widen(ctx, kept, a.queries[a.recalled:], nil)
}

// locate finds a passage of an earlier search again, even if it has moved on its page.
func (r *research) locate(earlier *forayv1.Hint_Passage) (found passage.Passage, ok bool) {
	p := r.pageOf(earlier)
	if p == nil || earlier.Length <= 0 {
		return found, false
	}
	start := int(earlier.Start)
	length := int(earlier.Length)
	text := []byte(p.text)
	isAt := func(at int) bool {
		return at >= 0 && at+length <= len(text) && crc32.ChecksumIEEE(text[at:at+length]) == earlier.Text
	}
	if !isAt(start) {
		start = 0
		for start < len(text) && !isAt(start) {
			start++
		}
	}
	// The headings and the header come from the passage of today's page that overlaps it most.
	longestOverlap := 0
	for _, part := range passage.Split(p.Page) {
		overlap := min(start+length, part.Start+len(part.Text)) - max(start, part.Start)
		if overlap > longestOverlap {
			found = part
			longestOverlap = overlap
		}
	}
	if longestOverlap == 0 || !isAt(start) {
		return found, false
	}
	found.Start = start
	found.Text = p.text[start : start+length]
	return found, true
}

// pageOf returns the page of an earlier passage, or nil. If its address is spelt
// otherwise now, that is the page with the same text in the same place.
func (r *research) pageOf(earlier *forayv1.Hint_Passage) (found *readPage) {
	start := int(earlier.Start)
	end := start + int(earlier.Length)
	for _, p := range r.read {
		fits := 0 <= start && start < end && end <= len(p.text)
		switch {
		case p.excluded || p.fromTool:
		case fingerprint(p.URL) == earlier.Page:
			return p
		case found == nil && fits && fingerprint(p.text[start:end]) == earlier.Text:
			found = p
		}
	}
	return found
}

func (r *research) hint(a *aspect, web []passage.Passage) *forayv1.Hint {
	h := &forayv1.Hint{
		Subject: r.task.Brief.GetSubject().GetName(), Aspect: a.question, Queries: a.queries,
		Translation: a.translation, Translated: a.translated,
	}
	for _, l := range a.lookups {
		h.Lookups = append(h.Lookups, &forayv1.Hint_Lookup{Query: l.Query, Url: l.URL, Part: l.Part})
	}
	for _, p := range web {
		h.Urls = append(h.Urls, p.Page.URL)
		h.Passages = append(h.Passages, &forayv1.Hint_Passage{
			Page: fingerprint(p.Page.URL), Text: fingerprint(p.Text), Start: int32(p.Start), Length: int32(len(p.Text)),
		})
	}
	h.Urls = tidy.Distinct(h.Urls)
	return h
}

// survey is nil after a search that was cut short, so that the next is a full one.
func (r *research) survey(ctx context.Context, visits []*forayv1.Hint_Visit) (*forayv1.Hint_Survey, error) {
	if len(r.read) == 0 || r.stopped {
		return nil, nil
	}
	s := &forayv1.Hint_Survey{
		Pages: maps.Clone(r.memory.pages), Fetches: int32(r.memory.fetches), Known: []uint32{r.settingsFingerprint()},
		Visits: visits,
	}
	if s.Fetches == 0 && r.first == nil {
		s.Fetches = int32(r.calls[toolFetch])
	}
	known := maps.Clone(r.memory.known)
	for _, c := range r.frontier.candidates {
		// A page that could not be read is new next time, and so is a new one for which a rerun had no room.
		m, missed := r.unread[c.url.String()]
		passedOver := r.memory.fetches > 0 && !c.tried && !known[c.fingerprint()]
		delete(known, c.fingerprint())
		if missed && !m.gone && !m.partial {
			delete(s.Pages, fingerprint(c.id))
		} else if !passedOver {
			s.Known = append(s.Known, c.fingerprint())
		}
	}
	s.Known = head(tidy.Distinct(append(s.Known, slices.Sorted(maps.Keys(known))...)), maxCandidates+1)
	for _, p := range r.read {
		s.Pages[fingerprint(p.id)] = fingerprint(p.text)
	}
	// The first is the fingerprint of the settings, by which a later search picks a survey before it loads one.
	inline, blob, err := storePrints(ctx, r.task, s.Known[1:])
	s.Known = slices.Concat(s.Known[:1], inline)
	s.KnownBlob = blob
	return s, err
}
