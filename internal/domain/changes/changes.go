// Package changes decides which cells of a matrix differ between two runs. It
// is pure: no I/O, clock or map order.
package changes

import (
	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/domain/subject"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Between returns the cells that differ, in the order of after. Cells are matched
// by subject and aspect, ignoring case. A cell that one side lacks or could not
// read is no change, nor is a rewording that a model has judged to be only that.
// A stale cell of before still holds the last known answer, so it is compared.
// The change of a table holds only the fields that differ.
func Between(before, after []*forayv1.Finding) []*forayv1.Change {
	earlier := make(map[cell]*forayv1.Finding, len(before))
	for _, f := range before {
		if _, seen := earlier[cellOf(f)]; !seen {
			earlier[cellOf(f)] = f
		}
	}
	var changes []*forayv1.Change
	for _, now := range after {
		then := earlier[cellOf(now)]
		delete(earlier, cellOf(now))
		if c := changeOf(then, now); c != nil {
			changes = append(changes, c)
		}
	}
	return changes
}

// changeOf returns nil if a cell has not changed.
func changeOf(before, after *forayv1.Finding) *forayv1.Change {
	switch {
	case !wasRead(before) || !wasRead(after) || after.Stale:
		return nil
	case pinned(before) != pinned(after):
		// Setting or lifting a pin is the user's act, not news about the subject.
		return nil
	}
	switch compare(before, after) {
	case changed:
		return shown(before, after)
	case reworded:
		return judge(before, after)
	case same, incomparable:
	}
	return nil
}

// Obstacle says why a cell that was read cannot be compared with an earlier finding, which may be nil, or is "".
func Obstacle(before, after *forayv1.Finding) string {
	switch {
	case !wasRead(after) || after.Stale:
		return ""
	case before == nil:
		return "the earlier run lacks this subject or this question"
	case !wasRead(before):
		return "the earlier run could not answer it"
	case (excerpt(before) || excerpt(after)) && compare(before, after) == incomparable:
		return "another version of foray picked the earlier passages"
	}
	return ""
}

// IsRewording reports whether a change is an unjudged edit that keeps the answer's names, figures and polarity.
func IsRewording(c *forayv1.Change) bool {
	q := newQuestion(c.After.Subject, c.After.Aspect)
	return c.Kind == forayv1.ChangeKind_CHANGE_KIND_EDIT && sameFacts(q.facts(c.Before.Value), q.facts(c.After.Value))
}

// shown returns a change as a reader is to see it.
func shown(before, after *forayv1.Finding) *forayv1.Change {
	c := &forayv1.Change{Before: before, After: after}
	switch {
	case bothTables(before, after):
		c.Before, c.After = narrowTables(before, after)
	case excerpt(before) && excerpt(after) && before.Value == after.Value:
		c.Before, c.After = narrowExcerpts(before, after)
		before, after = c.Before, c.After
	}
	c.Prices = priceMoves(before, after)
	return c
}

func pinned(f *forayv1.Finding) bool { return f.Origin == forayv1.Origin_ORIGIN_PINNED }

// Carry returns after, unless this run could not read a cell that before
// answers: then it returns a stale copy of before, under after's id and
// spelling, with the reason. It changes neither argument.
func Carry(before, after *forayv1.Finding) *forayv1.Finding {
	var why string
	switch after.GetStatus() {
	case forayv1.FindingStatus_FINDING_STATUS_BLOCKED:
		why = "this run could not read the sources"
	case forayv1.FindingStatus_FINDING_STATUS_OUT_OF_BUDGET:
		why = "this run's budget ran out"
	case forayv1.FindingStatus_FINDING_STATUS_FAILED:
		why = "this run's task failed"
	}
	if why == "" || !answered(before) {
		return after
	}
	if after.Cancelled {
		why = "this run was cancelled"
	} else if after.Reason != "" {
		why += ": " + after.Reason
	}
	kept := proto.CloneOf(before)
	kept.Id = after.Id
	kept.Subject = after.Subject
	kept.Aspect = after.Aspect
	kept.Stale = true
	kept.Cancelled = after.Cancelled
	kept.Reused = false
	kept.Reason = why
	return kept
}

type cell struct{ subject, aspect string }

func cellOf(f *forayv1.Finding) cell {
	return cell{subject.Fold(f.GetSubject()), subject.Fold(f.GetAspect())}
}

func answered(f *forayv1.Finding) bool {
	switch f.GetStatus() {
	case forayv1.FindingStatus_FINDING_STATUS_SUPPORTED, forayv1.FindingStatus_FINDING_STATUS_EXCERPT,
		forayv1.FindingStatus_FINDING_STATUS_CONFLICTING:
		return true
	}
	return false
}

// wasRead reports whether the cell says what the sources hold, even if that is nothing.
func wasRead(f *forayv1.Finding) bool {
	return answered(f) || f.GetStatus() == forayv1.FindingStatus_FINDING_STATUS_NOT_FOUND
}
