package web

import (
	"cmp"
	"slices"

	"github.com/foray/foray/internal/domain/coverage"
)

// shortfall is what a run left undone, by its cause.
type shortfall struct {
	// These count cells. Stale ones are not among the blocked. The unjudged have passages where an answer was asked for.
	Stale, Blocked, Failed, Cancelled, Unjudged, Partial int
	// Unread names the subjects of the stale and the blocked.
	Unread []string
	// Failure is why the first failed cell did, and NoAnswer why the first unjudged one is so.
	Failure, NoAnswer string
}

// Explained reports whether any cell says why the run is not whole.
func (s shortfall) Explained() bool {
	return s.Stale+s.Blocked+s.Failed+s.Cancelled+s.Unjudged+s.Partial > 0
}

// Shortfall needs all of the run.
func (p resultsPage) Shortfall() (s shortfall) {
	for _, f := range p.Run.Findings {
		cause := coverage.Cause(f, p.Run.Model)
		switch cause {
		case coverage.Cancelled:
			s.Cancelled++
		case coverage.Stale:
			s.Stale++
		case coverage.Blocked:
			s.Blocked++
		case coverage.Failed:
			s.Failed++
			s.Failure = cmp.Or(s.Failure, f.Reason)
		case coverage.Excerpt:
			s.Unjudged++
			s.NoAnswer = cmp.Or(s.NoAnswer, f.Reason)
		case coverage.Partial:
			s.Partial++
		}
		unread := cause == coverage.Stale || cause == coverage.Blocked
		if unread && f.Subject != "" && !slices.Contains(s.Unread, f.Subject) {
			s.Unread = append(s.Unread, f.Subject)
		}
	}
	return s
}
