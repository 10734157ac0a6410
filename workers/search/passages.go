package search

import (
	"context"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/foray/foray/internal/domain/passage"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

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
