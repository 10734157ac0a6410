package evidence

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/foray/foray/internal/text/sentence"
	"github.com/foray/foray/internal/text/token"
)

// Names finds the names of subjects in text: whole words, in any case, the
// longest first. The work does not grow with the number of names.
type Names struct {
	spelling map[string]string
	sizes    []int
	// capitalized says that a name with a capital is not found where it is written without one.
	capitalized bool
}

// NewNames indexes names.
func NewNames(names []string) Names {
	n := Names{spelling: map[string]string{}}
	for _, name := range names {
		if name != "" {
			n.spelling[strings.ToLower(name)] = name
			n.sizes = append(n.sizes, len(name))
		}
	}
	slices.SortFunc(n.sizes, func(a, b int) int { return b - a })
	n.sizes = slices.Compact(n.sizes)
	return n
}

// Capitalized returns names that are not found in lower case, where "close" and "make" are mostly words.
func (n Names) Capitalized() Names {
	n.capitalized = true
	return n
}

// Replace returns text with each name replaced by what with returns for it, as it is written there.
func (n Names) Replace(text string, with func(written string) string) string {
	var out strings.Builder
	from := 0
	for _, s := range n.spans(text) {
		out.WriteString(text[from:s.Start])
		out.WriteString(with(text[s.Start:s.End]))
		from = s.End
	}
	return out.String() + text[from:]
}

// In returns the names that text holds.
func (n Names) In(text string) (names []string) {
	for _, s := range n.spans(text) {
		names = append(names, n.spelling[strings.ToLower(text[s.Start:s.End])])
	}
	return names
}

func (n Names) spans(text string) (all []sentence.Span) {
	for at := 0; at < len(text); {
		size := n.sizeAt(text, at)
		if size > 0 {
			all = append(all, sentence.Span{Start: at, End: at + size})
		} else {
			_, size = utf8.DecodeRuneInString(text[at:])
		}
		at += size
	}
	return all
}

// sizeAt returns the size of the longest name that starts at an offset, or 0.
func (n Names) sizeAt(text string, at int) int {
	if splitsName(text, at) {
		return 0
	}
	for _, size := range n.sizes {
		end := at + size
		if end > len(text) || splitsName(text, end) {
			continue
		}
		lower := strings.ToLower(text[at:end])
		name := n.spelling[lower]
		if isWord := n.capitalized && text[at:end] == lower && name != lower; name != "" && !isWord {
			return size
		}
	}
	return 0
}

// splitsName reports whether a cut falls inside a word, or inside an identifier such as dar_fuse.
func splitsName(text string, at int) bool {
	joinsBefore := strings.HasSuffix(text[:at], "_") && at > 1 && text[at-2] != ' '
	joinsAfter := strings.HasPrefix(text[at:], "_") && at+1 < len(text) && text[at+1] != ' '
	return token.SplitsWord(text, at) || joinsBefore || joinsAfter
}
