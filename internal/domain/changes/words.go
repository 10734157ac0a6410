package changes

import (
	"maps"
	"strings"

	"github.com/foray/foray/internal/domain/value"
	"github.com/foray/foray/internal/text/token"
)

type set map[string]bool

func setOf(words string) set {
	s := set{}
	for word := range strings.FieldsSeq(words) {
		s[word] = true
	}
	return s
}

func stemsOf(words string) set {
	s := set{}
	for word := range strings.FieldsSeq(words) {
		s[stem(word)] = true
	}
	return s
}

func (s set) union(other set) set {
	out := maps.Clone(s)
	maps.Copy(out, other)
	return out
}

func (s set) without(other set) set { return s.filter(other, false) }

func (s set) within(other set) set { return s.filter(other, true) }

func (s set) filter(other set, keep bool) set {
	out := set{}
	for word := range s {
		if other[word] == keep {
			out[word] = true
		}
	}
	return out
}

// The word lists are English. In other languages numbers, currencies and names
// still count, and no word is set aside.
var (
	stopWords = setOf(`a an the and or but of to in on at by for from with as is are was were be been being it its
		this that these those there here we our us you your they their i do does did has have had can could will would
		should may might what which who when where how why much many long any all every each both per so if than then
		also now just still currently about into through via up / s t offer offers offered provide provides provided
		get gets`)
	negations = setOf(`no not never none nor neither without cannot unavailable unsupported discontinued lacks lack
		removed retired excluded ✗ ✕ ✘ ❌ × nicht kein keine pas 不 没 无`)
	ticks = setOf(`yes included ✓ ✔ ✅`)
	// marks are the signs of a table's cell, by what they say.
	marks = map[string]string{"✓": "✓", "✔": "✓", "✅": "✓", "✗": "✗", "✕": "✗", "✘": "✗", "❌": "✗"}
	// breaks end a clause or a cell.
	breaks = setOf(`, ; |`)
	// qualifiers are ordinary words that state a fact by themselves.
	qualifiers = stemsOf(`unlimited beta preview soon planned deprecated extra addon`)
	// exceptions holds the words that their stems would join with the wrong others, or keep from the right ones.
	exceptions = map[string]string{
		"planned": "planned", "optional": "optional",
		"price": "cost", "prices": "cost", "priced": "cost", "pricing": "cost",
		"sec": token.Stem("second"), "min": token.Stem("minute"),
	}
)

// stem gives one spelling to the forms of a word in lower case, and to the names of a period or a currency.
func stem(word string) string {
	if exception, ok := exceptions[word]; ok {
		return exception
	}
	if code := value.Code(word); code != "" {
		return code
	}
	if period := value.Period(word); period != "" {
		return period
	}
	return token.Stem(word)
}
