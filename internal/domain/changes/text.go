package changes

import (
	"slices"
	"strings"
	"unicode"

	"github.com/foray/foray/internal/domain/value"
	"github.com/foray/foray/internal/text/sentence"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// compareTexts compares two text answers whose evidence differs. Code settles
// only what is certain: the same words are no change, and other figures are one.
func compareTexts(before, after *forayv1.Finding) outcome {
	a, b := wordingOf(before.Value), wordingOf(after.Value)
	switch {
	case a.equals(b):
		return same
	case a.figuresDiffer(b) && !repeatsMore(before, after) && !repeatsMore(after, before):
		return changed
	case len(a.figures) == 0 && quotedFigureChanged(before, after):
		return changed
	}
	return reworded
}

// repeatsMore reports whether an answer has all the figures of another, and more that the other's quotes had too.
func repeatsMore(f, other *forayv1.Finding) bool {
	own, others := wordingOf(f.Value).figures, wordingOf(other.Value).figures
	var quoted []string
	for _, line := range quotedLines(other) {
		quoted = append(quoted, line.figures...)
	}
	return hasAll(own, others) && !hasAll(others, own) && hasAll(slices.Concat(others, quoted), own)
}

func hasAll(list, wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(item string) bool { return !slices.Contains(list, item) })
}

// wording is a text with its figures set apart.
type wording struct {
	// words has a gap where each figure stood.
	words string
	// figures are spelt so that equal ones are alike. Dates, versions and ticks are among them.
	figures []string
	// currencies, periods and bounds are what the figures are in.
	currencies, periods, bounds set
}

func wordingOf(text string) wording {
	w := wording{currencies: set{}, periods: set{}, bounds: set{}}
	var words []string
	for _, t := range termsOf(text) {
		switch {
		case t.fact != "":
			w.figures = append(w.figures, t.fact)
			words = append(words, "_")
		case strings.ContainsFunc(t.text, unicode.IsDigit):
			w.figures = append(w.figures, t.lower)
			words = append(words, "_")
		case marks[t.text] != "":
			w.figures = append(w.figures, marks[t.text])
			words = append(words, "_")
		case value.IsCurrency(t.stem):
			w.currencies[t.stem] = true
			words = append(words, t.stem)
		case t.text == "":
			w.bounds[t.stem] = true
			words = append(words, t.stem)
		case value.Period(t.lower) != "":
			w.periods[t.stem] = true
			words = append(words, t.stem)
		case !breaks[t.text]:
			words = append(words, t.lower)
		}
	}
	// These are no terms, but tell "Pro" from "Pro+".
	for _, r := range text {
		if strings.ContainsRune("+#<>", r) {
			words = append(words, string(r))
		}
	}
	w.words = strings.Join(words, " ")
	return w
}

func (w wording) equals(other wording) bool {
	return w.words == other.words && slices.Equal(w.figures, other.figures)
}

// figuresDiffer reports a figure that only one text has, figures that have traded places, or other units.
func (w wording) figuresDiffer(other wording) bool {
	if w.words == other.words {
		return !slices.Equal(w.figures, other.figures)
	}
	distinct := func(figures []string) []string { return slices.Compact(slices.Sorted(slices.Values(figures))) }
	if !slices.Equal(distinct(w.figures), distinct(other.figures)) {
		return true
	}
	otherUnits := exclusive(w.currencies, other.currencies) || exclusive(w.periods, other.periods)
	return len(w.figures) > 0 && (otherUnits || exclusive(w.bounds, other.bounds))
}

// otherFigureChanged reports a change in a figure that a typed value has no field for, such as the 15 of
// "$3 for a year, then $15". Both the answers and a line that both quote must show it, since either is often reworded.
func otherFigureChanged(before, after *forayv1.Finding) bool {
	a, b := wordingOf(before.Value), wordingOf(after.Value)
	answered := func(e figureEdit) bool {
		if a.words == b.words {
			return slices.Contains(a.editsTo(b), e)
		}
		return slices.Contains(a.figures, e.from) && !slices.Contains(b.figures, e.from) &&
			slices.Contains(b.figures, e.to) && !slices.Contains(a.figures, e.to)
	}
	return slices.ContainsFunc(quotedEdits(before, after), answered)
}

// figureEdit is a figure, and the one that has taken its place.
type figureEdit struct{ from, to string }

// editsTo compares the figures of two wordings that have the same words.
func (w wording) editsTo(other wording) (edits []figureEdit) {
	for i := range min(len(w.figures), len(other.figures)) {
		if w.figures[i] != other.figures[i] {
			edits = append(edits, figureEdit{w.figures[i], other.figures[i]})
		}
	}
	return edits
}

// quotedFigureChanged reports whether a line that both findings quote now has other figures or ticks.
func quotedFigureChanged(before, after *forayv1.Finding) bool {
	return len(quotedEdits(before, after)) > 0
}

func quotedEdits(before, after *forayv1.Finding) (edits []figureEdit) {
	then, now := quotedLines(before), quotedLines(after)
	for _, old := range then {
		if slices.ContainsFunc(now, old.equals) {
			continue
		}
		for _, line := range now {
			if line.words == old.words && !slices.ContainsFunc(then, line.equals) {
				edits = append(edits, old.editsTo(line)...)
			}
		}
	}
	return edits
}

func quotedLines(f *forayv1.Finding) (lines []wording) {
	for _, e := range f.Evidence {
		for _, s := range sentence.Split(e.GetQuote()) {
			if !boilerplate.MatchString(s) {
				lines = append(lines, wordingOf(s))
			}
		}
	}
	return lines
}
