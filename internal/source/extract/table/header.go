package table

import (
	"slices"
	"strings"
)

// maxHeaderRows is the depth of the deepest header. More marked rows are data in the style of a header.
const maxHeaderRows = 4

// markHeaders completes what the document says about which lines name the columns.
func markHeaders(lines []line) {
	first := slices.IndexFunc(lines, func(l line) bool { return !l.isGroup() })
	if first < 0 {
		return
	}
	lines = lines[first:]
	if !slices.ContainsFunc(lines, func(l line) bool { return l.Header && !l.isGroup() }) {
		lines[0].Header = standsOut(lines) || namesColumns(lines[0], lines[1:])
	}
	if isUpperHeader(lines) {
		lines[0].Header = true
		lines[1].Header = true
		spreadNames(lines[0].slots, lines[1].slots)
	}
	depth := 0
	for depth < len(lines) && (lines[depth].Header || depth > 0 && lines[depth].subdivides(lines[depth-1])) {
		lines[depth].Header = true
		depth++
	}
	if depth > maxHeaderRows || depth == len(lines) && depth > 1 && !lines[1].subdivides(lines[0]) {
		for _, l := range lines[1:depth] {
			l.Header = false
		}
	}
}

// isUpperHeader reports whether the first line has names for groups of columns, with a name for each column under them.
func isUpperHeader(lines []line) bool {
	if len(lines) < 3 || !lines[0].onlyNames() || !lines[1].onlyNames() {
		return false
	}
	upper, lower := lines[0].slots, lines[1].slots
	// A name may stand over the first column of its group without spanning the others.
	hasGaps := false
	for i := 1; i < min(len(upper), len(lower)); i++ {
		if upper[i].Text == "" && lower[i].Text == "" {
			return lines[1].subdivides(lines[0])
		}
		hasGaps = hasGaps || upper[i].Text == ""
	}
	return lines[1].subdivides(lines[0]) || hasGaps && (upper[0].Text == "") != (lower[0].Text == "")
}

// spreadNames gives a group's name to the columns on its right that lack one. It
// does not if the upper line could be the tops of names that wrap.
func spreadNames(upper, lower []slot) {
	names := map[string]bool{}
	for _, s := range lower {
		names[s.Text] = true
	}
	if lower[0].Text != "" && len(names) == len(lower) {
		return
	}
	for i := 2; i < min(len(upper), len(lower)); i++ {
		if upper[i].Text == "" && lower[i].Text != "" && lower[i-1].Text != "" && !lower[i-1].repeat {
			upper[i] = upper[i-1]
			upper[i].shown = shorten(upper[i].Text, maxRepeatChars)
		}
	}
}

func (l line) onlyNames() bool {
	return !slices.ContainsFunc(l.slots, func(s slot) bool { return s.Text != "" && !isWords(s.Text) })
}

// subdivides reports whether a line divides a header's cell that spans columns. Only one of the two has a label.
func (l line) subdivides(header line) bool {
	hasLabel := !l.slots[0].repeat && l.slots[0].Text != ""
	if hasLabel && (header.slots[0].Text != "" || !l.onlyNames()) {
		return false
	}
	for i := 2; i < min(len(header.slots), len(l.slots)); i++ {
		spans := header.slots[i].Text != "" && header.slots[i].Cell == header.slots[i-1].Cell
		if spans && l.slots[i].Cell != l.slots[i-1].Cell {
			return true
		}
	}
	return false
}

// cornerWords start the first cell of a header, and hardly ever that of a row of values.
var cornerWords = []string{"feature", "features", "plan", "plans", "compare", "tier", "tiers"}

// valueWords name the second of two columns, and are hardly ever a value in it.
var valueWords = []string{
	"price", "prices", "cost", "fee", "rate", "amount", "value", "limit", "seats", "users", "description", "details",
	"preis", "prix", "precio",
}

// standsOut reports whether the first line is bold, unlike some line below it.
func standsOut(lines []line) bool {
	isPlain := func(l line) bool {
		return slices.ContainsFunc(l.slots, func(s slot) bool { return s.Text != "" && !s.Bold })
	}
	return len(lines[0].slots) > 1 && !isPlain(lines[0]) && slices.ContainsFunc(lines[1:], isPlain)
}

// namesColumns reports whether an unmarked first line is plainly a header: it has
// different names over the columns, and either no label or values unlike itself below it.
func namesColumns(first line, rest []line) bool {
	if len(rest) == 0 || len(first.slots) < 2 {
		return false
	}
	cells := map[string]*Cell{}
	allWords := true
	for _, s := range first.slots[1:] {
		other, seen := cells[s.name()]
		if s.Text == "" || seen && other != s.Cell || strings.ContainsAny(s.name(), "✓✗") {
			return false
		}
		cells[s.name()] = s.Cell
		allWords = allWords && isWords(s.name())
	}
	corner, _, _ := strings.Cut(strings.ToLower(first.slots[0].Text), " ")
	if corner == "" {
		return true
	}
	if len(first.slots) < 3 {
		word, _, _ := strings.Cut(strings.ToLower(first.slots[1].Text), " ")
		return allWords && slices.Contains(valueWords, word)
	}
	hasValues := func(l line) bool {
		return slices.ContainsFunc(l.slots[1:], func(s slot) bool { return s.Text != "" && !isWords(s.Text) })
	}
	return slices.Contains(cornerWords, corner) || allWords && slices.ContainsFunc(rest, hasValues)
}
