package pdf

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/foray/foray/internal/source/extract/line"
)

// speller turns lines into text.
type speller struct {
	// known holds the document's words, in lower case, that are not broken at the end of a line.
	known map[string]bool
	// hyphenates says that the document breaks words, so that a hyphen at the end of a line is seldom part of one.
	hyphenates bool
	// marks holds the numbers of the footnotes of the page at hand.
	marks map[string]bool
}

func newSpeller(drawnPages []drawnPage) speller {
	s := speller{known: map[string]bool{}}
	var broken [][2]string
	for _, drawn := range drawnPages {
		for i, w := range drawn.words {
			s.known[bare(w.text)] = true
			if i > 0 && isBroken(drawn.words[i-1].text, w.text) {
				broken = append(broken, [2]string{drawn.words[i-1].text, w.text})
			}
		}
	}
	s.hyphenates = slices.ContainsFunc(broken, func(halves [2]string) bool {
		return s.known[bare(strings.TrimSuffix(halves[0], "-")+halves[1])]
	})
	return s
}

func bare(text string) string {
	return strings.ToLower(strings.TrimFunc(text, func(r rune) bool { return !unicode.IsLetter(r) }))
}

// isBroken reports whether two words could be the halves of one.
func isBroken(end, start string) bool {
	stem, ok := strings.CutSuffix(end, "-")
	last, _ := utf8.DecodeLastRuneInString(stem)
	return ok && unicode.IsLetter(last) && startsLower(start)
}

// dropsHyphen reports whether the hyphen between two halves is there only because the line ended.
func (s speller) dropsHyphen(end, start string) bool {
	if s.known[bare(end+start)] || strings.Count(end+start, "-") > 1 {
		return false
	}
	return s.hyphenates || s.known[bare(strings.TrimSuffix(end, "-")+start)]
}

func (s speller) spell(lines []phrase) string {
	var runs []line.Run
	var last word
	for _, l := range lines {
		for _, w := range l.words {
			if len(runs) > 0 {
				runs = s.separate(runs, last, w)
			}
			w.style.Mark = w.style.Raised && s.marks[w.text]
			runs = append(runs, line.Run{Text: w.text, Style: w.style})
			last = w
		}
	}
	return line.Join(runs)
}

// separate adds to runs, which end in a, what stands between a and b.
func (s speller) separate(runs []line.Run, a, b word) []line.Run {
	between := line.Run{Text: " ", Style: line.Style{Struck: a.style.Struck && b.style.Struck}}
	if a.style == b.style {
		between.Style = runs[len(runs)-1].Style
		between.Mark = false
	}
	wrapped := !near(a.base, b.base, 0.5*a.size)
	end, _ := utf8.DecodeLastRuneInString(a.text)
	start, _ := utf8.DecodeRuneInString(b.text)
	switch {
	case wrapped && isBroken(a.text, b.text) && s.dropsHyphen(a.text, b.text):
		runs[len(runs)-1].Text = strings.TrimSuffix(a.text, "-")
		return runs
	case wrapped && (end == '-' && len(a.text) > 1 || isUnspaced(end) && isUnspaced(start)):
		return runs
	case !wrapped && !isSpaced(a, b):
		return runs
	case !isScript(a) && (wrapped || a.x.gapTo(b.x) > 0.8*a.size):
		between.Text = line.Separator(a.text, b.text)
	}
	return append(runs, between)
}

var noteNumber = regexp.MustCompile(`^\(?(\d{1,2})[.)]?$`)

// markNotes returns the numbers of a page's footnotes. It raises the number that starts a note.
func markNotes(rows []row, bodySize float64) map[string]bool {
	raised, marks := map[string]bool{}, map[string]bool{}
	for _, p := range slices.Concat(rows...) {
		for _, w := range p.allWords() {
			raised[w.text] = raised[w.text] || w.style.Raised
		}
	}
	for _, r := range rows {
		for i, p := range r {
			if p.ruled != nil || len(p.words) < 2 || !noteNumber.MatchString(p.words[0].text) {
				continue
			}
			first := &r[i].words[0]
			number := strings.Trim(first.text, "(.)")
			isSentence := first.text == number && !p.bold && strings.HasSuffix(p.text, ".")
			isNote := raised[number] && (p.size < 0.95*bodySize || isSentence) && !startsLower(p.words[1].text)
			if first.style.Raised || isNote {
				first.text = number
				first.style.Raised = true
				marks[number] = true
			}
		}
	}
	return marks
}

// allWords includes those in the cells of a ruled table.
func (p phrase) allWords() []word {
	if p.ruled == nil {
		return p.words
	}
	var words []word
	for _, c := range slices.Compact(slices.Concat(p.ruled.slots...)) {
		for _, l := range c.lines {
			words = append(words, l.words...)
		}
	}
	return words
}
