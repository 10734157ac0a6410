package value

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/foray/foray/internal/text/token"
)

// Rate is what a figure is counted by. "$5 per 100 GB a month" has every part. One that is not stated is empty.
type Rate struct {
	// Count is how many things the figure is for: "1" in "per user", and "1000" in "per 1K emails".
	Count string
	// Measure names those things if this package knows them.
	Measure string
	// Time is a measure of time, or a multiple of one such as "6 months".
	Time string

	// stems are those of the words that name the things, with a space between.
	stems string
}

// Agrees reports whether no part of two rates differs. An empty part differs from nothing.
func (r Rate) Agrees(other Rate) bool {
	return agree(r.Count, other.Count) && agree(r.Measure, other.Measure) && agree(r.Time, other.Time)
}

// SameThings reports whether two rates are by things of one name, however many.
func (r Rate) SameThings(other Rate) bool {
	named := func(stem string) bool { return slices.Contains(strings.Fields(other.stems), stem) }
	return r.Measure != "" && r.Measure == other.Measure || slices.ContainsFunc(strings.Fields(r.stems), named)
}

const perPattern = `(?:\b(?:(?i:per|(?:for )?(?:each|every)|an?)|pro|par|por|je|alle|cada|tous les) |/ ?)`

var (
	// perWord matches what introduces a part of a rate. "Pro" with a capital is the name of a plan.
	perWord = regexp.MustCompile(perPattern)
	// surePerWord matches those that do so before any noun, as "a" does not.
	surePerWord = regexp.MustCompile(`^(?i:per|for|each|every|/)`)
	// perCount matches "for each" and "per 1,000", whose "for" and digits do not end a clause.
	perCount  = regexp.MustCompile(perPattern + `(?:\d+(?:[,. ]\d+)*)?`)
	clauseEnd = regexp.MustCompile(`[,;\t\n\d(、。]|\.\s|(?i:\b(?:billed|paid|or|with|for)\b)`)
	// runOn matches the start of a line that only continues the figure above it, as a card's "per month" does.
	runOn = regexp.MustCompile(`(?m)\n(/ ?\pL|per |(?:billed|paid) [\pL-]+\.?$)`)
	// activity matches the period that describes who is paid for in "per monthly active user per year".
	activity = regexp.MustCompile(`(?i)\b(?:daily|weekly|monthly) (active|tracked)\b`)
)

// joinRunOns joins each line of a part of a text to the figure that it continues. If such a line stands above the
// text's first figure, they are all labels of the figures below them, and none is joined.
func joinRunOns(part, text string) string {
	if !strings.Contains(part, "\n") {
		return part
	}
	lines := strings.Split(text[:max(0, strings.IndexAny(text, "0123456789"))], "\n")
	if len(lines) > 1 && runOn.MatchString("\n"+lines[len(lines)-2]) {
		return part
	}
	return runOn.ReplaceAllString(part, " $1")
}

func withoutActivity(clause string) string { return activity.ReplaceAllString(clause, "$1") }

// maxClauseBytes bounds how far from a figure its period or rate is looked for.
const maxClauseBytes = 80

// clauseAt returns the text from an offset to the end of its clause.
func clauseAt(text string, at int) string {
	clause := joinRunOns(text[at:min(len(text), at+maxClauseBytes)], text)
	withoutCounts := perCount.ReplaceAllStringFunc(clause, func(m string) string { return strings.Repeat(" ", len(m)) })
	if m := clauseEnd.FindStringIndex(withoutCounts); m != nil {
		return clause[:m[0]]
	}
	return clause
}

// RateAfter returns the rate that directly follows a figure of a folded text.
func RateAfter(text string, f Figure) Rate {
	var rate Rate
	for _, part := range Rates(withoutActivity(clauseAt(text, f.UnitEnd))) {
		rate.Time = cmp.Or(rate.Time, part.Time)
		rate.Measure = cmp.Or(rate.Measure, part.Measure)
		if rate.Count == "" {
			rate.Count = part.Count
			rate.stems = part.stems
		}
	}
	return rate
}

// Rates returns each "per …" of a folded text as a rate of its own.
func Rates(text string) []Rate {
	var rates []Rate
	for _, m := range perWord.FindAllStringIndex(text, -1) {
		if rate := readRate(text[m[0]:m[1]], text[m[1]:min(len(text), m[1]+maxClauseBytes)]); rate != (Rate{}) {
			rates = append(rates, rate)
		}
	}
	return rates
}

// readRate reads what follows a word such as "per". It returns the zero Rate if that is no rate.
func readRate(per, rest string) Rate {
	count := "1"
	counted := false
	// The count of "per million" is a figure only after "per".
	const lead = "per "
	if figures := Figures(lead + rest); len(figures) > 0 && figures[0].Start == len(lead) {
		if IsCurrency(figures[0].Unit) {
			return Rate{}
		}
		count = figures[0].String()
		counted = true
		rest = strings.TrimLeft(rest[figures[0].End-len(lead):], " -")
	}
	name := rateUnit(per, rest)
	switch {
	case isTime(name) && count != "1":
		return Rate{Time: count + " " + name + "s"}
	case isTime(name):
		return Rate{Time: name}
	case name == "" && !counted && (!surePerWord.MatchString(per) || !startsWithLetter(rest)):
		return Rate{}
	}
	return Rate{Count: count, Measure: name, stems: strings.Join(token.Stems(nounPhrase(rest)), " ")}
}

// rateUnit returns the measure that the words after "per" name, or "".
func rateUnit(per, words string) string {
	first := firstWord(words)
	if first == "s" && strings.HasPrefix(per, "/") {
		return "second"
	}
	if period := Period(first); isTime(period) {
		return period
	}
	// After a slash they may be the rest of another word, as in "CI/CD minutes".
	if surePerWord.MatchString(per) && !strings.HasPrefix(per, "/") {
		return describedMeasure(" " + words)
	}
	return measures.name(first)
}

// nounPhrase returns the few words that name a thing at the start of text, such as "input tokens".
func nounPhrase(text string) string {
	var words []string
	text = " " + text
	for range maxDescribingWords + 1 {
		m := describingWord.FindStringSubmatch(text)
		if m == nil || perWords[strings.ToLower(m[1])] || phraseEnds[strings.ToLower(m[1])] {
			break
		}
		words = append(words, m[1])
		text = text[len(m[0]):]
	}
	return strings.Join(words, " ")
}
