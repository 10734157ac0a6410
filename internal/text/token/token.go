// Package token cuts text into words, and reduces words to their stems.
package token

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const softHyphen = '\u00ad'

// Split returns the words of text in order, in lower case, with Latin accents
// and full-width forms folded. Chinese, Japanese, Korean and Thai come as
// overlapping pairs of characters. Names such as C++ and C# keep their signs.
func Split(text string) []string {
	var tokens []string
	Each(text, func(token string) { tokens = append(tokens, token) })
	return tokens
}

// Each calls yield with each word that Split would return.
func Each(text string, yield func(string)) {
	text = Fold(text)
	for text != "" {
		size, kind := next(text)
		switch kind {
		case word:
			yield(text[:size])
		case unspacedRun:
			yieldPairs(text[:size], yield)
		}
		text = text[size:]
	}
}

// Verbatim yields the words of text as they are written. Each sign, and each
// character of a script without spaces, comes by itself.
func Verbatim(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := text; rest != ""; {
			size, kind := next(rest)
			pieces := []string{rest[:size]}
			if kind == unspacedRun {
				pieces = strings.Split(rest[:size], "")
			}
			for _, piece := range pieces {
				if strings.TrimSpace(piece) != "" && !yield(piece) {
					return
				}
			}
			rest = rest[size:]
		}
	}
}

// Same reports whether two texts have the same words in the same order.
func Same(a, b string) bool { return slices.Equal(Split(a), Split(b)) }

// SplitsWord reports whether a cut at the given offset falls inside a word. In
// a script without spaces, no cut does.
func SplitsWord(text string, at int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:at])
	after, _ := utf8.DecodeRuneInString(text[at:])
	return inSpacedWord(before) && inSpacedWord(after)
}

type kind int

const (
	sign kind = iota
	word
	unspacedRun
)

// next returns the size and kind of the token that text starts with.
func next(text string) (int, kind) {
	r, size := utf8.DecodeRuneInString(text)
	switch {
	case unspaced(r):
		return runLength(text, unspaced), unspacedRun
	case !inWord(r):
		return size, sign
	}
	size = runLength(text, inSpacedWord)
	switch {
	case size == 1 && strings.HasPrefix(text[1:], "++"):
		size += 2
	case size == 1 && strings.HasPrefix(text[1:], "#"):
		size++
	}
	return size, word
}

func runLength(text string, in func(rune) bool) int {
	for at, r := range text {
		if !in(r) {
			return at
		}
	}
	return len(text)
}

// Fold returns text in lower case and without Latin accents.
func Fold(text string) string {
	text = strings.ToLower(text)
	needsFolding := func(r rune) bool { return r >= utf8.RuneSelf && (inWord(r) || r == softHyphen) }
	if !strings.ContainsFunc(text, needsFolding) {
		return text
	}
	// Decomposition would otherwise glue the letters of a trade mark sign to the name before it.
	text = strings.ReplaceAll(text, "™", " ")
	return norm.NFC.String(strings.Map(func(r rune) rune {
		latinAccent := r >= 0x300 && r <= 0x36f
		if latinAccent || r == softHyphen {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(text)))
}

func inWord(r rune) bool {
	if r < utf8.RuneSelf {
		return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9'
	}
	return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

func inSpacedWord(r rune) bool { return inWord(r) && !unspaced(r) }

var unspacedScripts = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai,
}

// unspaced reports whether r is of a script in which spaces do not delimit words.
func unspaced(r rune) bool { return r >= 0xe00 && (r == 'ー' || unicode.In(r, unspacedScripts...)) }

// IsSpacedLetter reports whether r is a letter of a script that puts spaces between words.
func IsSpacedLetter(r rune) bool { return unicode.IsLetter(r) && !unspaced(r) }

// yieldPairs yields the overlapping pairs of a run's characters, or its only character.
func yieldPairs(run string, yield func(string)) {
	previous := 0
	for i, r := range run {
		if i > 0 {
			yield(run[previous : i+utf8.RuneLen(r)])
		}
		previous = i
	}
	if previous == 0 {
		yield(run)
	}
}
