package changes

import (
	"maps"
	"slices"

	"github.com/foray/foray/internal/domain/value"
	"github.com/foray/foray/internal/text/tidy"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// outcome is what code can tell of two readings of a cell.
type outcome int

const (
	same outcome = iota
	changed
	// reworded means that only a reader could tell whether the meaning changed.
	reworded
	// incomparable means that the two differ, and that foray itself may be the cause.
	incomparable
)

func changedIf(differs bool) outcome {
	if differs {
		return changed
	}
	return same
}

// compare compares two readings of a cell, each an answer or not_found.
func compare(before, after *forayv1.Finding) outcome {
	switch {
	case !answered(before) && !answered(after):
		return same
	case !answered(before):
		return changedIf(isNews(after, before))
	case !answered(after):
		return changedIf(after.PagesRead > 0 && isNews(before, after))
	case bothTables(before, after):
		return changedIf(len(fieldChanges(before, after)) > 0)
	case sameEvidence(before, after):
		return same
	case before.Partial && seenBy(after, before.Evidence), after.Partial && seenBy(before, after.Evidence):
		// What a partial answer lacks may only have been refused.
		return same
	case excerpt(before) || excerpt(after):
		// Another release may cut or rank the same pages in another way.
		differ := !samePages(before, after) && passagesDiffer(before, after)
		if differ && extractorOf(before) != extractorOf(after) && !quotedFigureChanged(before, after) {
			return incomparable
		}
		return changedIf(differ)
	}
	if _, typed := value.Same(before.TypedValue, after.TypedValue); typed {
		return changedIf(typedDiffer(before, after))
	}
	return compareTexts(before, after)
}

func excerpt(f *forayv1.Finding) bool {
	return f.Status == forayv1.FindingStatus_FINDING_STATUS_EXCERPT
}

// typedDiffer compares two answers of one type. An answer's typed value is that of its first part,
// so where there are several, such as a monthly and a yearly price, all of them count, in any order.
func typedDiffer(before, after *forayv1.Finding) bool {
	if value.Show(after.TypedValue).Quantity != nil && otherFigureChanged(before, after) {
		return true
	}
	equal, _ := value.Same(before.TypedValue, after.TypedValue)
	if len(before.Parts) < 2 || len(after.Parts) < 2 || after.TypedValue.GetList() != nil {
		return !equal || value.ExtentsDiffer(before, after)
	}
	gone, added := partsLacking(before, after), partsLacking(after, before)
	return len(gone) > 0 && len(added) > 0 || !equal && len(gone)+len(added) > 0
}

// partsLacking returns the typed parts of f whose values other lacks.
func partsLacking(f, other *forayv1.Finding) (lacking []*forayv1.Part) {
	for _, p := range f.Parts {
		has := func(o *forayv1.Part) bool {
			equal, _ := value.Same(p.TypedValue, o.TypedValue)
			return equal
		}
		if p.TypedValue != nil && !slices.ContainsFunc(other.Parts, has) {
			lacking = append(lacking, p)
		}
	}
	return lacking
}

// sameQuote reports whether two quotes say the same in the same place. "✓" under
// another column, or "$12" in another card, says something else.
func sameQuote(a, b *forayv1.Evidence) bool {
	if tidy.Fold(a.GetQuote()) != tidy.Fold(b.GetQuote()) || tidy.Fold(a.GetContext()) != tidy.Fold(b.GetContext()) {
		return false
	}
	return a.GetPlace() == nil || b.GetPlace() == nil || slices.Equal(placeOf(a), placeOf(b))
}

// placeOf lists what a page's layout adds to the meaning of a quote.
func placeOf(e *forayv1.Evidence) []string {
	p := e.GetPlace()
	place := slices.Concat(p.GetSection(), []string{owner(e), p.GetLeadIn()}, p.GetNotes())
	for i, text := range place {
		place[i] = tidy.Fold(text)
	}
	return place
}

// owner names what a quote is about by its position: its card, its tabs and its table's columns.
func owner(e *forayv1.Evidence) string {
	p := e.GetPlace()
	name := p.GetCard()
	for _, tab := range p.GetTabs() {
		name += " > " + tab
	}
	for _, column := range p.GetColumns() {
		for _, header := range column.GetPath() {
			name += " | " + header
		}
	}
	return tidy.Fold(name)
}

func cites(f *forayv1.Finding, quote *forayv1.Evidence) bool {
	return slices.ContainsFunc(f.Evidence, func(e *forayv1.Evidence) bool { return sameQuote(e, quote) })
}

func sameEvidence(a, b *forayv1.Finding) bool {
	within := func(f, other *forayv1.Finding) bool {
		return !slices.ContainsFunc(f.Evidence, func(e *forayv1.Evidence) bool { return !cites(other, e) })
	}
	return len(a.Evidence) > 0 && within(a, b) && within(b, a)
}

// seenBy reports whether a finding cites each of some quotes too, or the very page that has it.
func seenBy(f *forayv1.Finding, quotes []*forayv1.Evidence) bool {
	pages := pagesOf(f)
	return !slices.ContainsFunc(quotes, func(q *forayv1.Evidence) bool {
		samePage := q.GetSha256() != "" && pages[q.GetSha256()]
		return !samePage && !cites(f, q)
	})
}

func pagesOf(f *forayv1.Finding) set {
	hashes := set{}
	for _, e := range f.Evidence {
		hashes[e.GetSha256()] = true
	}
	return hashes
}

// samePages reports whether two findings cite the very same stored pages.
func samePages(a, b *forayv1.Finding) bool {
	x, y := pagesOf(a), pagesOf(b)
	return len(x) > 0 && !x[""] && maps.Equal(x, y)
}

// isNews reports whether an answer is news beside a not_found. An excerpt is
// only the closest text, so it must bear on the question, and it cannot overrule
// a model that may have read and rejected it.
func isNews(answer, none *forayv1.Finding) bool {
	if !excerpt(answer) {
		return true
	}
	q := newQuestion(answer.Subject, answer.Aspect)
	return none.Origin != forayv1.Origin_ORIGIN_MODEL && q.read(answer).best >= q.minScore()
}

// passagesDiffer compares two findings of which one or both are excerpts.
func passagesDiffer(before, after *forayv1.Finding) bool {
	q := newQuestion(after.Subject, after.Aspect)
	switch {
	case !excerpt(after):
		return q.contradicts(before, after)
	case !excerpt(before):
		return q.contradicts(after, before)
	}
	return q.excerptsDiffer(before, after)
}
