package pdf

import (
	"math"
	"slices"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/foray/foray/internal/source/extract/line"
)

// Distances in this package are in ems, multiples of the size of the type, unless they are said to be in points.

// word is text without a space, in one style, on an upright page.
type word struct {
	text string
	x    span
	// base is the y of the line that the word stands on. A raised word has that, and the size, of its neighbour.
	base, size float64
	bold       bool
	style      line.Style
	before     spacing
	// order is the word's place in the file.
	order int
	// turned says that it does not run from left to right. Such a word may hold spaces.
	turned bool
}

func (w word) box() box { return box{w.x, span{w.base - 0.8*w.size, w.base + 0.2*w.size}} }

// place returns a word for each glyph.
func place(glyphs []glyph, view matrix) []word {
	letters := make([]word, len(glyphs))
	for i, g := range glyphs {
		at := view.bounds(g.corners[:]...)
		sin, cos := math.Sincos(float64(g.degrees) * math.Pi / 180)
		letters[i] = word{
			text: line.InFont(g.font, g.text), x: at.x, base: view.apply(g.origin).y, size: g.size,
			bold: g.bold, before: g.before, turned: view.a*cos+view.c*sin < 0.99,
		}
		if letters[i].turned {
			letters[i].base = at.y.middle()
		}
	}
	return letters
}

// dropLeaders removes the rows of dots that lead the eye from a name to its figure, and so leaves a gap.
func dropLeaders(letters []word) []word {
	const minDots = 5
	kept := letters[:0]
	for start := 0; start < len(letters); {
		end := start
		for end < len(letters) && slices.Contains([]string{".", "·", "…"}, letters[end].text) {
			end++
		}
		if end-start < minDots {
			end = max(end, start+1)
			kept = append(kept, letters[start:end]...)
		}
		start = end
	}
	return kept
}

// markStruck marks the letters that a line runs through. It returns the lines that neither strike nor underline.
func markStruck(letters []word, across []box) (rules []box) {
	if len(across) == 0 {
		return nil
	}
	byBase := make([]*word, len(letters))
	for i := range letters {
		byBase[i] = &letters[i]
	}
	sortBy(byBase, func(w *word) float64 { return w.base })
	const reach = 40 // points, for the largest type that is struck out
	for _, rule := range across {
		y := rule.y.middle()
		var through []*word
		var struck, underlined float64
		first := sort.Search(len(byBase), func(i int) bool { return byBase[i].base >= y-reach/4 })
		for _, w := range byBase[first:] {
			if w.base > y+reach {
				break
			}
			switch height := (w.base - y) / w.size; {
			case w.turned || !rule.x.holds(w.x.middle()):
			case height > 0.15 && height < 0.55:
				through = append(through, w)
				struck += w.x.length()
			case height > -0.2 && height <= 0.15:
				underlined += w.x.length()
			}
		}
		switch {
		case struck > 0.6*rule.x.length():
			for _, w := range through {
				w.style.Struck = true
			}
		case underlined < 0.75*rule.x.length():
			rules = append(rules, rule)
		}
	}
	return rules
}

func toWords(letters []word) (words []word) {
	for start, end := 0, 1; end <= len(letters); end++ {
		if end < len(letters) && inOneWord(letters[end-1], letters[end]) {
			continue
		}
		w := letters[start]
		var text strings.Builder
		for i, letter := range letters[start:end] {
			if i > 0 && letter.before != noSpace {
				text.WriteByte(' ')
			}
			text.WriteString(letter.text)
			w.x = w.x.union(letter.x)
		}
		w.text = line.Collapse(text.String())
		if char, size := utf8.DecodeRuneInString(w.text); size == len(w.text) && unicode.Is(unicode.Co, char) {
			w.text = line.Icon(uint32(char))
		}
		w.order = len(words)
		if w.text != "" {
			words = append(words, w)
		}
		start = end
	}
	return slices.Clip(words)
}

func inOneWord(a, b word) bool {
	if a.turned || b.turned {
		return a.turned == b.turned && a.x.gapTo(b.x) < 0.3*a.size && near(a.base, b.base, 1.5*a.size)
	}
	sameType := a.style == b.style && near(a.size, b.size, 0.05*a.size) && near(a.base, b.base, 0.1*a.size)
	return b.before == noSpace && sameType && a.x.gapTo(b.x) < 0.3*a.size
}

// markScripts finds the words that are raised, lowered or small beside a neighbour, and puts them on its line.
func markScripts(words []word) {
	drawn := slices.Clone(words)
	for i := range words {
		w := &words[i]
		switch {
		case w.turned:
		case i > 0 && isScript(words[i-1]) && continuesScript(drawn[i-1], *w):
			w.adopt(words[i-1], words[i-1].style)
		default:
			attached := i > 0 && w.attach(words[i-1], true)
			if !attached && i+1 < len(words) {
				w.attach(words[i+1], false)
			}
		}
	}
}

func isScript(w word) bool { return w.style.Raised || w.style.Lowered }

func continuesScript(a, b word) bool {
	return near(a.base, b.base, 0.05*a.size) && near(a.size, b.size, 0.05*a.size) && a.x.gapTo(b.x) < 0.5*a.size
}

// attach makes w a script of host, if it is set as one.
func (w *word) attach(host word, follows bool) bool {
	gap := w.x.from - host.x.to
	if !follows {
		gap = host.x.from - w.x.to
	}
	gap /= host.size
	rise := (host.base - w.base) / host.size
	smaller := w.size < 0.92*host.size
	switch {
	case host.turned || gap < -0.3 || gap > 0.6 || w.size > 1.05*host.size:
		return false
	case smaller && rise > 0.12 && rise < 0.8, follows && gap < 0.15 && rise > 0.2 && rise < 0.7:
		w.adopt(host, line.Style{Raised: true})
	case smaller && follows && gap < 0.2 && rise < -0.08 && rise > -0.6:
		w.adopt(host, line.Style{Lowered: true})
	case smaller && follows && gap < 0.15 && near(rise, 0, 0.12):
		w.adopt(host, line.Style{Small: true})
	default:
		return false
	}
	return true
}

func (w *word) adopt(host word, style line.Style) {
	style.Struck = w.style.Struck
	w.style = style
	w.base = host.base
	w.size = host.size
	w.bold = host.bold
}
