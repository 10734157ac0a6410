package search

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/foray/foray/internal/domain/passage"
	"github.com/foray/foray/internal/domain/similar"
	"github.com/foray/foray/internal/text/tidy"
	forayv1 "github.com/foray/foray/proto/foray/v1"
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

// hint is what the next run is to remember of an aspect.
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
