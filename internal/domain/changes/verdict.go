package changes

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/foray/foray/internal/text/tidy"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// IsText reports whether a finding is an answer that a model may have to compare with a later one.
func IsText(f *forayv1.Finding) bool { return answered(f) && !excerpt(f) && f.TypedValue == nil }

// ToJudge returns the findings whose meaning a model must compare with that of after, if any: before,
// and the wording that the reader was last shown as new.
func ToJudge(before, after *forayv1.Finding) (earlier []*forayv1.Finding) {
	if !IsText(before) || !IsText(after) || compare(before, after) != reworded {
		return nil
	}
	earlier = []*forayv1.Finding{before}
	if first := firstWording(before); fingerprint(first) != fingerprint(before) {
		switch compare(first, after) {
		case changed:
			return nil
		case reworded:
			earlier = append(earlier, first)
		case same:
		}
	}
	return earlier
}

// Record returns what to store with after, given a model's verdicts on the findings of ToJudge:
// true for one that means the same, and none where it was unsure or did not answer. It may return nil.
func Record(before, after *forayv1.Finding, verdicts map[*forayv1.Finding]bool) *forayv1.Comparison {
	if !IsText(before) || !IsText(after) {
		return nil
	}
	first := firstWording(before)
	c := &forayv1.Comparison{Finding: fingerprint(after), First: bare(first)}
	switch compare(before, after) {
	case changed:
		return nil
	case same:
		if fingerprint(before) == c.Finding {
			return comparisonOf(before)
		}
		c.SameAs = comparisonOf(before).GetSameAs()
		return c
	case reworded:
	}
	sameAsBefore, judged := verdicts[before]
	sameAsFirst, firstJudged := sameAsBefore, judged
	if fingerprint(first) != fingerprint(before) {
		sameAsFirst, firstJudged = verdicts[first]
		if byCode := compare(first, after); byCode != reworded {
			sameAsFirst, firstJudged = byCode == same, true
		}
	}
	switch {
	case judged && !sameAsBefore:
		c.DiffersFrom = []uint64{fingerprint(before)}
	case firstJudged && !sameAsFirst:
		c.DiffersFrom = []uint64{fingerprint(before), fingerprint(first)}
	case judged && firstJudged:
		c.SameAs = slices.Compact([]uint64{fingerprint(before), fingerprint(first)})
	default:
		return nil
	}
	return c
}

// comparisonOf returns a finding's comparison, unless that was made for another.
func comparisonOf(f *forayv1.Finding) *forayv1.Comparison {
	if c := f.GetComparison(); c != nil && c.Finding == fingerprint(f) {
		return c
	}
	return nil
}

// firstWording returns the finding with which f's meaning was first reported. That may be f.
func firstWording(f *forayv1.Finding) *forayv1.Finding {
	if c := comparisonOf(f); c.GetFirst() != nil && len(c.DiffersFrom) == 0 {
		return c.First
	}
	return f
}

// judge applies the stored verdict on a pair that code could not settle. Without one, the edit is shown.
func judge(before, after *forayv1.Finding) *forayv1.Change {
	c := comparisonOf(after)
	id := fingerprint(before)
	change := &forayv1.Change{Before: before, After: after, Kind: forayv1.ChangeKind_CHANGE_KIND_EDIT}
	switch {
	case slices.Contains(c.GetSameAs(), id):
		return nil
	case slices.Contains(c.GetDiffersFrom(), id):
		change.Kind = forayv1.ChangeKind_CHANGE_KIND_JUDGED
		if first := fingerprint(c.First); first != id && slices.Contains(c.DiffersFrom, first) {
			change.DriftedFrom = c.First.GetValue()
		}
	}
	return change
}

// fingerprint identifies all of a finding that a judge is shown.
func fingerprint(f *forayv1.Finding) uint64 {
	texts := []string{tidy.Fold(f.GetValue())}
	for _, e := range f.GetEvidence() {
		texts = append(texts, tidy.Fold(e.GetQuote()), tidy.Fold(e.GetContext()))
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", texts))
	return binary.BigEndian.Uint64(sum[:])
}

// bare returns what a later comparison needs of a finding. It names no stored page, so it keeps none from expiring.
func bare(f *forayv1.Finding) *forayv1.Finding {
	out := &forayv1.Finding{Status: f.Status, Value: f.Value}
	for _, e := range f.Evidence {
		out.Evidence = append(out.Evidence, &forayv1.Evidence{Quote: e.GetQuote(), Context: e.GetContext()})
	}
	return out
}
