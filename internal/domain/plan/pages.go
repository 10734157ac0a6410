package plan

import (
	"cmp"
	"slices"

	"github.com/foray/foray/internal/domain/changes"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// The most edits, and pages that were not compared, that a run lists.
const (
	maxPageChanges = 2000
	maxUnchecked   = 1000
)

// rows returns the names of the run's subjects, or one empty name for a plain goal.
func (s *State) rows() (names []string) {
	if !s.matrix() {
		names = append(names, "")
	}
	for _, row := range s.study.Subjects {
		names = append(names, row.Name)
	}
	return names
}

// searchesBySubject returns each subject's searches, in the plan's order.
func (s *State) searchesBySubject() map[string][]*task {
	searches := map[string][]*task{}
	for _, t := range s.order {
		if t.spec.Kind == KindSearch && (!t.replaced || t.status == done) {
			searches[t.spec.Subject] = append(searches[t.spec.Subject], t)
		}
	}
	return searches
}

// Baselines returns what the next run compares its pages with. A subject whose
// search did not finish hands on what it was given, so that no edit is lost.
func (s *State) Baselines() (baselines []*forayv1.Baseline) {
	searches := s.searchesBySubject()
	for _, name := range s.rows() {
		b := &forayv1.Baseline{Subject: name}
		carried := false
		for _, t := range searches[name] {
			if copies := t.output.GetPageComparison().GetCopies(); copies != "" {
				b.Copies = append(b.Copies, copies)
				carried = carried || !t.spec.FollowUp && !t.inherited
			}
		}
		if !carried {
			b.Copies = append(b.Copies, s.recalled.baselines[rowKey(name)].GetCopies()...)
		}
		baselines = append(baselines, b)
	}
	return baselines
}

// PageChanges merges the edits that the searches found, the most important first, and says
// how far the pages were compared. Both are nil if the run is compared with none.
func (s *State) PageChanges() (edits []*forayv1.PageChange, check *forayv1.PageCheck) {
	if s.MadeByV010() || s.created.Since == "" {
		return nil, nil
	}
	check = &forayv1.PageCheck{}
	searches := s.searchesBySubject()
	for _, name := range s.rows() {
		if s.recalled.baselines[rowKey(name)] == nil {
			if len(searches[name]) > 0 {
				check.Unchecked = append(check.Unchecked, s.allPagesOf(name, "the earlier run lacks this subject"))
			}
			continue
		}
		merged := mergeComparisons(searches[name])
		edits = append(edits, merged.Changes...)
		check.ChangesOmitted += merged.ChangesOmitted
		check.Compared += int32(len(merged.Compared))
		check.Waiting += int32(len(merged.Waiting))
		check.NeverRead += merged.NeverRead
		check.Unchecked = append(check.Unchecked, merged.Unchecked...)
		if u := s.unsearched(name, searches[name]); u != nil {
			check.Unchecked = append(check.Unchecked, u)
		}
	}
	changes.RankEdits(edits)
	check.ChangesOmitted += int32(max(0, len(edits)-maxPageChanges))
	check.UncheckedOmitted = int32(max(0, len(check.Unchecked)-maxUnchecked))
	check.Unchecked = check.Unchecked[:min(len(check.Unchecked), maxUnchecked)]
	return edits[:min(len(edits), maxPageChanges)], check
}

// allPagesOf is one entry for all of a subject's pages, none of which was compared.
func (s *State) allPagesOf(name, reason string) *forayv1.Unread {
	row := s.subjects[name]
	return &forayv1.Unread{Subject: name, Url: cmp.Or(row.GetSite(), row.GetFolder()), Reason: reason}
}

// unsearched says why a subject's pages were not compared at all, or is nil.
func (s *State) unsearched(name string, searches []*task) *forayv1.Unread {
	for _, t := range searches {
		if !t.spec.Optional && t.ended() && t.status != done {
			return s.allPagesOf(name, "its search did not finish: "+t.err)
		}
	}
	hasCopies := len(s.recalled.baselines[rowKey(name)].Copies) > 0
	if hasCopies && !slices.ContainsFunc(searches, func(t *task) bool { return !t.inherited }) {
		return s.allPagesOf(name, "this run did not search for it")
	}
	return nil
}

// mergeComparisons joins what the searches of one subject found, with each page and each edit once.
func mergeComparisons(searches []*task) *forayv1.PageComparison {
	var all []*forayv1.PageComparison
	for _, t := range searches {
		// An inherited search was compared with another run's baseline.
		if c := t.output.GetPageComparison(); c != nil && !t.inherited {
			all = append(all, c)
		}
	}
	merged := &forayv1.PageComparison{}
	comparedBy := map[string]*forayv1.PageComparison{}
	for _, c := range all {
		for _, url := range c.Compared {
			if comparedBy[url] == nil {
				comparedBy[url] = c
				merged.Compared = append(merged.Compared, url)
			}
		}
	}
	listed := map[string]bool{}
	for _, c := range all {
		merged.ChangesOmitted += c.ChangesOmitted
		merged.NeverRead = max(merged.NeverRead, c.NeverRead)
		for _, edit := range c.Changes {
			if comparedBy[edit.Url] == c {
				merged.Changes = append(merged.Changes, edit)
			}
		}
		for _, u := range c.Unchecked {
			if by := comparedBy[u.Url]; (by == nil || by == c) && !listed[u.Url] {
				listed[u.Url] = true
				merged.Unchecked = append(merged.Unchecked, u)
			}
		}
	}
	for _, c := range all {
		for _, url := range c.Waiting {
			if comparedBy[url] == nil && !listed[url] {
				listed[url] = true
				merged.Waiting = append(merged.Waiting, url)
			}
		}
	}
	return merged
}

func (s *State) hasImportantEdit() bool {
	edits, _ := s.PageChanges()
	return slices.ContainsFunc(edits, (*forayv1.PageChange).GetImportant)
}
