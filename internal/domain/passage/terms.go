package passage

import (
	"slices"
	"strings"

	"github.com/foray/foray/internal/text/token"
)

// functionWords are the English articles, pronouns, auxiliaries, prepositions,
// conjunctions and question words. In other languages, frequency alone discounts them.
var functionWords = func() map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsSeq(`a about above after again against all also am an and any are as at be because
		been before being below between both but by can cannot could did do does doing down during each either few for
		from further had has have having he her here hers him his how i if in into is it its itself just may me might
		more most must my neither no nor not of off on once only or other our ours out over own s same shall she should
		so some such t than that the their theirs them then there these they this those through to too under until up
		us very was we were what when where whether which while who whom whose why will with within without would you
		your yours`) {
		words[word] = true
	}
	return words
}()

// vocabulary numbers the words of a set of pages and their stems.
type vocabulary struct {
	words      map[string]int32
	stems      map[string]int32
	stemOf     []int32 // by word
	isFunction []bool  // by word
	hasDigit   []bool  // by word
}

// maxWordBytes leaves hashes and encoded data out of the index.
const maxWordBytes = 48

// add returns the numbers of text's words, numbering those that are new.
func (v *vocabulary) add(text string) []int32 {
	ids := make([]int32, 0, len(text)/5)
	token.Each(text, func(word string) {
		if len(word) > maxWordBytes {
			return
		}
		id, ok := v.words[word]
		if !ok {
			word = strings.Clone(word)
			id = int32(len(v.stemOf))
			v.words[word] = id
			root := token.Stem(word)
			if _, ok := v.stems[root]; !ok {
				v.stems[root] = int32(len(v.stems))
			}
			v.stemOf = append(v.stemOf, v.stems[root])
			v.isFunction = append(v.isFunction, functionWords[word])
			v.hasDigit = append(v.hasDigit, strings.ContainsAny(word, "0123456789"))
		}
		ids = append(ids, id)
	})
	return ids
}

// numbers returns the numbers of those words of text that the pages use.
func (v *vocabulary) numbers(text string) (ids []int32) {
	token.Each(text, func(word string) {
		if id, ok := v.words[word]; ok {
			ids = append(ids, id)
		}
	})
	return ids
}

// term is a word of a query. A number is -1 if the pages never use the word, or its stem.
type term struct {
	word, stem int32
	weight     float64
}

// maxTerms bounds the work of one query.
const maxTerms = 64

// terms returns the words of query that carry its meaning, without the subject's name if there are others.
func (v *vocabulary) terms(query, subject string) []term {
	var terms []term
	var seen []string
	for _, word := range contentWords(query, token.Split(subject)) {
		root := token.Stem(word)
		if slices.Contains(seen, root) || len(terms) == maxTerms {
			continue
		}
		seen = append(seen, root)
		t := term{word: -1, stem: -1, weight: 1}
		if id, ok := v.words[word]; ok {
			t.word = id
		}
		if id, ok := v.stems[root]; ok {
			t.stem = id
		}
		terms = append(terms, t)
	}
	return terms
}

func contentWords(text string, name []string) []string {
	words := token.Split(text)
	for _, drop := range []func(string) bool{
		func(word string) bool { return functionWords[word] },
		func(word string) bool { return slices.Contains(name, word) },
	} {
		if rest := slices.DeleteFunc(slices.Clone(words), drop); len(rest) > 0 {
			words = rest
		}
	}
	return words
}
