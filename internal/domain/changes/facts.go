package changes

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/foray/foray/internal/domain/value"
)

// question is what a cell asks about.
type question struct {
	terms   set // stems of the aspect's words that carry meaning
	subject set // stems of the subject's name, which a page may swap for "we"
	// These say whether it asks for a price, for a list, and for the latest of something.
	price, list, recent bool
}

var (
	asksList   = regexp.MustCompile(`(?i)\b(which|list)\b|^what \w+s\b|^(\w+ )?\w+s$`)
	asksRecent = regexp.MustCompile(`(?i)\b(latest|newest|recent|recently|last|news)\b`)
	asksPrice  = regexp.MustCompile(`(?i)\b(price|prices|pricing|costs?|fees?)\b`)
)

func newQuestion(subject, aspect string) question {
	q := question{
		terms: set{}, subject: set{},
		price:  asksPrice.MatchString(aspect),
		list:   asksList.MatchString(aspect),
		recent: asksRecent.MatchString(aspect),
	}
	for _, t := range termsOf(subject) {
		q.subject[t.key()] = true
	}
	for _, t := range termsOf(aspect) {
		if !stopWords[t.lower] && !breaks[t.text] && !q.subject[t.key()] {
			q.terms[t.key()] = true
		}
	}
	return q
}

// minScore is the score at which a statement bears on the question by itself.
func (q question) minScore() int { return min(2, max(1, len(q.terms)-1)) }

// facts is what a text states, apart from its wording.
type facts struct {
	words   set // stems, without stop words and the subject's name
	own     set // words that the question does not supply
	numbers set // amounts, measures and dates
	names   set
	// currencies holds ISO 4217 codes, which are among the words too.
	currencies set
	negated    bool
	latest     string // the latest date, as YYYY-MM-DD
	// items holds the short members of an enumeration.
	items set
	// skeleton is the text without its numbers and ticks, which slots holds in
	// order: a table row states different facts when they trade places.
	skeleton string
	slots    []string
	// sequence holds the terms in order, without the subject's name.
	sequence []term
}

func (q question) facts(text string) facts {
	f := facts{words: set{}, numbers: set{}, names: set{}, currencies: set{}, items: enumerated(text)}
	var skeleton strings.Builder
	for _, s := range sentences(text) {
		terms := termsOf(s)
		f.negated = f.negated || q.negates(terms)
		for i, t := range terms {
			if !q.subject[t.key()] {
				f.sequence = append(f.sequence, t)
			}
			switch {
			case t.fact != "":
				f.numbers[t.fact] = true
				f.slots = append(f.slots, t.fact)
				f.latest = max(f.latest, t.day)
				continue
			case negations[t.lower], ticks[t.lower]:
				f.slots = append(f.slots, strconv.FormatBool(negations[t.lower]))
				continue
			}
			skeleton.WriteString(t.stem + " ")
			if breaks[t.text] || q.subject[t.stem] || stopWords[t.lower] && !t.acronym() {
				continue
			}
			f.words[t.stem] = true
			if value.IsCurrency(t.stem) {
				f.currencies[t.stem] = true
			} else if !q.terms[t.stem] && isName(terms, i) {
				f.names[t.stem] = true
			}
		}
	}
	f.own = f.words.without(q.terms)
	f.skeleton = skeleton.String()
	return f
}

// isName reports a capital that the start of a sentence does not explain.
func isName(terms []term, i int) bool {
	t := terms[i]
	if i > 0 || !t.capitalised() {
		return t.capitalised()
	}
	_, size := utf8.DecodeRuneInString(t.text)
	innerCapital := strings.ContainsFunc(t.text[size:], unicode.IsUpper)
	startsList := len(terms) > 2 && terms[1].lower == "and" && terms[2].capitalised()
	return innerCapital || startsList
}

// negates looks at the first clause and at those that mention the question, so
// that a trailing "no card needed" does not negate a free trial.
func (q question) negates(terms []term) bool {
	negative := false
	relevant := true
	for _, t := range terms {
		if t.text == "," || t.text == ";" || t.lower == "without" && !negative {
			negative = false
			relevant = false
		}
		negative = negative || negations[t.lower]
		relevant = relevant || q.terms[t.key()]
		if negative && relevant {
			return true
		}
	}
	return false
}

var (
	enumeration = regexp.MustCompile(`(?:[^,.;:]+, )*[^,.;:]+,? (?:and|or) [^,.;:]+|(?:[^,.;:]+, ){2,}[^,.;:]+`)
	conjunction = regexp.MustCompile(`,? (?:and|or) |, `)
)

// enumerated returns the words of the short members of "a, b and c".
func enumerated(text string) set {
	items := set{}
	for _, list := range enumeration.FindAllString(text, -1) {
		for _, item := range conjunction.Split(list, -1) {
			terms := termsOf(item)
			if len(terms) > 2 {
				continue
			}
			for _, t := range terms {
				if t.fact == "" && !stopWords[t.lower] && !negations[t.lower] && !ticks[t.lower] {
					items[t.stem] = true
				}
			}
		}
	}
	return items
}

// adds reports whether a states a number, name or qualifier that b does not.
func adds(a, b facts) bool {
	missing := a.words.without(b.words)
	longerList := len(a.items.within(missing)) > 0 && len(b.own.without(a.words)) == 0
	return len(a.numbers.without(b.numbers)) > 0 || len(a.names.within(missing)) > 0 ||
		len(qualifiers.within(missing)) > 0 || longerList
}

// clash reports whether one text has put something in the place of what the other says. With
// no model to tell a synonym from a new fact, any word that is exchanged for another counts.
func clash(a, b facts) bool {
	tradedPlaces := a.skeleton == b.skeleton && len(a.slots) == len(b.slots) && !slices.Equal(a.slots, b.slots)
	return a.negated != b.negated || tradedPlaces || exclusive(a.own, b.own) || editedInPlace(a.sequence, b.sequence)
}

// editedInPlace reports whether two texts are alike but for a few words in one place, not all of which are stop words.
func editedInPlace(a, b []term) bool {
	const most = 3
	total := min(len(a), len(b))
	for len(a) > 0 && len(b) > 0 && a[0].key() == b[0].key() {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1].key() == b[len(b)-1].key() {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	kept := total - min(len(a), len(b))
	meaningful := func(terms []term) set {
		words := set{}
		for _, t := range terms {
			if !stopWords[t.lower] && !breaks[t.text] {
				words[t.key()] = true
			}
		}
		return words
	}
	return max(len(a), len(b)) <= min(most, kept) && !maps.Equal(meaningful(a), meaningful(b))
}

// exclusive reports whether each set has a member that the other lacks.
func exclusive(x, y set) bool { return len(x.without(y)) > 0 && len(y.without(x)) > 0 }

func sameFacts(a, b facts) bool { return !adds(a, b) && !adds(b, a) && !clash(a, b) }

// alike reports whether two texts share most of the shorter one's words and a
// third of the longer one's, as two versions of a sentence do.
func alike(a, b facts) bool {
	shared := len(a.words.within(b.words))
	shorter := min(len(a.words), len(b.words))
	longer := max(len(a.words), len(b.words))
	return a.skeleton == b.skeleton || shared > 0 && 5*shared >= 3*shorter && 3*shared >= longer
}

// join returns the facts of two texts together.
func join(a, b facts) facts {
	return facts{
		words: a.words.union(b.words), own: a.own.union(b.own), numbers: a.numbers.union(b.numbers),
		names: a.names.union(b.names), items: a.items.union(b.items), currencies: a.currencies.union(b.currencies),
		negated: a.negated || b.negated, latest: max(a.latest, b.latest),
		skeleton: a.skeleton + b.skeleton, slots: slices.Concat(a.slots, b.slots),
		sequence: slices.Concat(a.sequence, b.sequence),
	}
}
