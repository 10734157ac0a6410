package studyfield

import (
	"slices"
	"unicode/utf8"

	"github.com/foray/foray/internal/text/tidy"
)

const (
	// MaxWords caps the words of one question.
	MaxWords     = 12
	maxWordChars = 200
)

// UsableWords tidies the words that a model wrote, and leaves out what a study could not hold.
func UsableWords(words []string) []string {
	words = slices.DeleteFunc(tidy.List(words), func(w string) bool { return utf8.RuneCountInString(w) > maxWordChars })
	return words[:min(len(words), MaxWords)]
}
