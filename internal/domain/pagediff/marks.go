package pagediff

import (
	"regexp"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/foray/foray/internal/domain/value"
)

// Span is a stretch of an edit. It has Same, or else Removed, Added or both.
type Span struct{ Same, Removed, Added string }

// piece matches a word with its punctuation apart, or a run of spaces.
var piece = regexp.MustCompile(word.String() + `|\s+|.`)

// pieces cuts a text into words and what is between them. A figure or a date is one piece.
func pieces(text string) (all []string) {
	ends := map[int]int{}
	read := value.Read(text)
	for _, f := range read.Figures {
		ends[f.Start] = f.End
	}
	for _, d := range read.Dates {
		ends[d.Start] = d.End
	}
	for at := 0; at < len(text); {
		end := max(ends[at], at+max(1, len(piece.FindString(text[at:]))))
		all = append(all, text[at:end])
		at = end
	}
	return all
}

func differences(a, b []string) []lcs.Diff { return lcs.DiffLines(a, b) }

// Marks lays the two sides of an edit over each other. The spans' Same and Removed spell before, and
// their Same and Added spell after. Texts that have little in common are one span.
func Marks(before, after string) (spans []Span) {
	if overlap(words(before), words(after)) < 0.3 {
		return []Span{{Removed: before, Added: after}}
	}
	a := pieces(before)
	b := pieces(after)
	at := 0
	for _, d := range differences(a, b) {
		same := strings.Join(a[at:d.Start], "")
		changed := Span{Removed: strings.Join(a[d.Start:d.End], ""), Added: strings.Join(b[d.ReplStart:d.ReplEnd], "")}
		at = d.End
		// Changed words with only a space between them read better as one change.
		if last := len(spans) - 1; last >= 0 && strings.TrimSpace(same) == "" {
			spans[last].Removed += same + changed.Removed
			spans[last].Added += same + changed.Added
			continue
		}
		if same != "" {
			spans = append(spans, Span{Same: same})
		}
		spans = append(spans, changed)
	}
	if at < len(a) {
		spans = append(spans, Span{Same: strings.Join(a[at:], "")})
	}
	return spans
}
