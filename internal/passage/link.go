package passage

import (
	"net/url"
	"slices"
	"strings"

	"github.com/foray/foray/internal/page"
)

// LinkScore says how promising a link is for a question, from 0 to 1, by the
// words of its text and of its URL's path. It is 0 if they share no word with
// the question. Of two links that match alike, the one that says less else wins.
func LinkScore(question string, link page.Link) float64 {
	words := link.Text
	if u, err := url.Parse(link.URL); err == nil {
		words += " " + u.Path[:strings.LastIndexByte(u.Path, '/')+1] + " " + pathWords(link.URL)
	}
	asked, have := stems(question), stems(clip(words, 500))
	matched := 0.0
	for _, want := range asked {
		if slices.Contains(have, want) {
			matched++
		} else if len(want) >= 4 && slices.ContainsFunc(have, func(s string) bool { return strings.Contains(s, want) }) {
			// Paths run words together, as in "prosupport".
			matched += 0.5
		}
	}
	if matched == 0 {
		return 0
	}
	return matched / float64(len(asked)) * (0.7 + 0.3*min(1, matched/float64(len(have))))
}

func stems(text string) []string {
	words := contentWords(text, nil)
	for i, word := range words {
		words[i] = stem(word)
	}
	slices.Sort(words)
	return slices.Compact(words)
}
