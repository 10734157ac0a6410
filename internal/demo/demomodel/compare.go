package demomodel

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/foray/foray/internal/runtime/llm/llmtest"
	"github.com/foray/foray/internal/text/token"
)

var pairBlock = regexp.MustCompile(`(?m)^Pair (\d+): .*\nEarlier:\n<untrusted>\nAnswer: (.*)\n(?s:.*?)</untrusted>\n` +
	`Today:\n<untrusted>\nAnswer: (.*)`)

// compare takes two answers for the same if they have the same names, and some.
func compare(r llmtest.Request) (all []map[string]any) {
	for _, p := range pairBlock.FindAllStringSubmatch(asked(r), -1) {
		verdict := "changed"
		if earlier := names(p[2]); len(earlier) > 0 && slices.Equal(earlier, names(p[3])) {
			verdict = "same"
		}
		all = append(all, map[string]any{"pair": atoi(p[1]), "difference": "", "verdict": verdict})
	}
	return all
}

// names returns the words of a sentence that have a capital, but for the first, in alphabetical order.
func names(text string) (found []string) {
	for word := range token.Verbatim(text) {
		if strings.ContainsFunc(word, unicode.IsUpper) && !strings.HasPrefix(text, word) {
			found = append(found, word)
		}
	}
	slices.Sort(found)
	return found
}
