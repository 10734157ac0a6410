package pagediff

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/foray/foray/internal/domain/value"
)

// The shapes of the terms that are no words.
const (
	shapePrice  = "#price"
	shapeFigure = "#figure"
	shapeDate   = "#date"
	// shapeLive is for what changes by itself and is no figure or date: a time of day, an age, an id.
	shapeLive = "#live"
)

// term is a word, a figure or a date of a unit.
type term struct {
	// spelling is the same however it is written, and shape the same for all of its sort.
	spelling, shape string
	// volatile says that another value in its place is no edit.
	volatile bool
	figure   value.Figure
}

// word matches a word, or a sign that means something. Scripts without spaces go by the character.
var word = regexp.MustCompile(`(?:[^\P{L}\p{Han}\p{Hiragana}\p{Katakana}]|[\pN\pM])+|[\pL\p{So}\p{Sm}\p{Sc}%*†&]`)

var sameSigns = strings.NewReplacer("✔", "✓", "✅", "✓", "✘", "✗", "❌", "✗", "✕", "✗", "\ufe0f", "", "&", " and ",
	"★", "", "☆", "", "®", "", "™", "", "|", " ", "→", " ", "'", "", "’", "", "\u00ad", "", "\u200b", "")

func words(text string) []string {
	return word.FindAllString(strings.ToLower(sameSigns.Replace(text)), -1)
}

// mention is a term with its extent in a text.
type mention struct {
	start, end int
	term
}

func (u *unit) read() []term {
	if u.terms != nil {
		return u.terms
	}
	u.terms = []term{}
	at := 0
	addWords := func(end int) {
		for _, w := range words(u.text[at:end]) {
			u.terms = append(u.terms, term{spelling: w, shape: w})
		}
	}
	for _, m := range u.mentions() {
		if m.start < at {
			at = max(at, m.end)
			continue
		}
		addWords(m.start)
		at = m.end
		// A stamp may gain a weekday or a time of day, so volatile terms in a row are one.
		if last := len(u.terms) - 1; last < 0 || !m.volatile || !u.terms[last].volatile {
			u.terms = append(u.terms, m.term)
		}
	}
	addWords(len(u.text))
	return u.terms
}

// mentions returns what is no plain word, in order. Of two that start together the longer is first.
func (u *unit) mentions() []mention {
	read := value.Read(u.text)
	var all []mention
	stamped := u.isStamp()
	for _, d := range read.Dates {
		volatile := u.isStampDate(d)
		stamped = stamped || volatile
		all = append(all, mention{d.Start, d.End, term{spelling: d.String(), shape: shapeDate, volatile: volatile}})
	}
	for _, span := range u.liveSpans(stamped) {
		all = append(all, mention{span[0], span[1], term{spelling: shapeLive, shape: shapeLive, volatile: true}})
	}
	for _, f := range read.Figures {
		if f.Incidental || f.InName {
			continue
		}
		t := term{spelling: f.String() + f.Unit, shape: shapeFigure, volatile: u.isCounter(f), figure: f}
		if value.IsCurrency(f.Unit) {
			t.shape = shapePrice
		}
		all = append(all, mention{f.Start, f.End, t})
	}
	slices.SortStableFunc(all, func(a, b mention) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	return all
}

func (u *unit) each(of func(term) string) []string {
	list := make([]string, len(u.read()))
	for i, t := range u.read() {
		list[i] = of(t)
	}
	return list
}

func (u *unit) shapes() []string { return u.each(func(t term) string { return t.shape }) }

func (u *unit) spellings() []string { return u.each(func(t term) string { return t.spelling }) }

func (t term) steady() string {
	if t.volatile {
		return shapeLive
	}
	return t.spelling
}

// steadyKey is the same for texts that differ only in typography, and in what changes by itself.
func (u *unit) steadyKey() string { return strings.Join(u.each(term.steady), " ") }
