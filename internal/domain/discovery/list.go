// Package discovery decides which of the vendors that pages propose become a study's subjects: which of them are
// one product, which match, what to do next and when to stop. It is pure: no I/O, clock or map order.
package discovery

import (
	"cmp"
	"slices"

	"google.golang.org/protobuf/proto"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// The reasons to stop.
const (
	StopMaxSubjects  = "max_subjects"
	StopNothingNew   = "nothing_new"
	StopNoQueries    = "no_more_queries"
	StopBudget       = "budget"
	StopSearchFailed = "search_failed"
	// StopInterrupted is shown for a run that ended first. It is never stored, since the run may be resumed.
	StopInterrupted = "interrupted"
)

const (
	undecided = forayv1.CandidateVerdict_CANDIDATE_VERDICT_UNSPECIFIED
	match     = forayv1.CandidateVerdict_CANDIDATE_VERDICT_MATCH
	no        = forayv1.CandidateVerdict_CANDIDATE_VERDICT_NO
	unclear   = forayv1.CandidateVerdict_CANDIDATE_VERDICT_UNCLEAR

	added   = forayv1.Candidate_CHOICE_ADDED
	removed = forayv1.Candidate_CHOICE_REMOVED

	defaultMaxSubjects = 25
)

// List is a discovery that is being changed. It works on a copy, and Event says what has changed.
type List struct {
	*forayv1.Discovery
	find *forayv1.Find
	// given are the subjects that the user named.
	given  []*forayv1.Subject
	before map[int32]*forayv1.Candidate
	merged []int32
}

// Open begins a change of d, which may be nil.
func Open(d *forayv1.Discovery, find *forayv1.Find, given []*forayv1.Subject) *List {
	l := &List{
		Discovery: cmp.Or(proto.CloneOf(d), &forayv1.Discovery{}), find: find, given: given,
		before: map[int32]*forayv1.Candidate{},
	}
	for _, c := range d.GetCandidates() {
		l.before[c.Id] = c
	}
	return l
}

// Event returns the event that records the changes.
func (l *List) Event() *forayv1.Event_Discovered {
	d := proto.CloneOf(l.Discovery)
	d.Candidates = slices.DeleteFunc(d.Candidates, func(c *forayv1.Candidate) bool {
		return proto.Equal(c, l.before[c.Id])
	})
	return &forayv1.Event_Discovered{Discovery: d, Merged: l.merged}
}

// Apply returns d as an event leaves it. It changes neither.
func Apply(d *forayv1.Discovery, e *forayv1.Event_Discovered) *forayv1.Discovery {
	next := proto.CloneOf(e.Discovery)
	changed := next.Candidates
	next.Candidates = slices.DeleteFunc(slices.Clone(d.GetCandidates()), func(c *forayv1.Candidate) bool {
		return slices.Contains(e.Merged, c.Id)
	})
	for _, c := range changed {
		at, known := slices.BinarySearchFunc(next.Candidates, c.Id, byID)
		if known {
			next.Candidates[at] = c
		} else {
			next.Candidates = slices.Insert(next.Candidates, at, c)
		}
	}
	return next
}

func byID(c *forayv1.Candidate, id int32) int { return cmp.Compare(c.Id, id) }

// Candidate returns the candidate that has an id, or nil.
func Candidate(d *forayv1.Discovery, id int32) *forayv1.Candidate {
	if at, found := slices.BinarySearchFunc(d.GetCandidates(), id, byID); found {
		return d.Candidates[at]
	}
	return nil
}

// MaxSubjects returns the most subjects that a run may have, those that are given included.
func MaxSubjects(find *forayv1.Find) int {
	return cmp.Or(int(find.GetMaxSubjects()), defaultMaxSubjects)
}

// first returns the first candidate for which is holds, or nil.
func (l *List) first(is func(*forayv1.Candidate) bool) *forayv1.Candidate {
	if at := slices.IndexFunc(l.Candidates, is); at >= 0 {
		return l.Candidates[at]
	}
	return nil
}

// all returns the candidates for which is holds.
func (l *List) all(is func(*forayv1.Candidate) bool) []*forayv1.Candidate {
	return slices.DeleteFunc(slices.Clone(l.Candidates), func(c *forayv1.Candidate) bool { return !is(c) })
}

func (l *List) add(c *forayv1.Candidate) *forayv1.Candidate {
	l.LastId++
	c.Id = l.LastId
	l.Candidates = append(l.Candidates, c)
	return c
}

// drop takes out a candidate that turned out to be another, or a subject that is given.
func (l *List) drop(c *forayv1.Candidate) {
	l.merged = append(l.merged, c.Id)
	l.Candidates = slices.DeleteFunc(l.Candidates, func(other *forayv1.Candidate) bool { return other == c })
}
