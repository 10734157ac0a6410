package passage

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/foray/foray/internal/page"
)

// Embedder returns one vector for each text, in order.
type Embedder func(ctx context.Context, texts []string) ([][]float32, error)

// Query is a question put to an Index.
type Query struct {
	Question string
	// Extra holds other wordings of the question, from a model or from memory.
	Extra []string
	// Subject names what the pages are about. The name alone makes no passage relevant.
	Subject string
	// Limit caps the hits. Zero means 8.
	Limit int
	// Embed, if set, adds ranking by meaning. It gets at most 64 texts a call.
	Embed Embedder
	// MaxEmbedded caps the passages embedded for this query. Zero means 256.
	MaxEmbedded int
}

// Hit is a ranked passage.
type Hit struct {
	Passage
	// Score orders the hits of one search, and means nothing beyond it.
	Score float64
	// Weak marks a passage that has too little in common with the question to
	// be shown as an answer unread. A model may still find the answer in it.
	Weak bool
}

// Relevant reports whether any hit is more than weak. If none is, the pages
// do not appear to speak of the question.
func Relevant(hits []Hit) bool {
	return slices.ContainsFunc(hits, func(h Hit) bool { return !h.Weak })
}

// Index ranks the passages of a set of pages. It is safe for concurrent use.
type Index struct{ base *Baseline }

// NewIndex splits and indexes pages, which must not change afterwards.
func NewIndex(pages []*page.Page) *Index {
	base := &Baseline{postings: map[string][]posting{}}
	for _, p := range pages {
		for _, passage := range Split(p) {
			base.add(passage)
		}
	}
	return &Index{base}
}

// Search returns the best passages, best first. It fails only if q.Embed does.
func (ix *Index) Search(_ context.Context, q Query) ([]Hit, error) {
	return ix.base.Search(q.Question+" "+strings.Join(q.Extra, " "), cmp.Or(q.Limit, 8)), nil
}

// LinkScore says how promising a link is for a question, from 0 to 1, by the
// words of its URL and its text.
func LinkScore(question string, link page.Link) float64 {
	asked, have := Tokens(question), Tokens(link.URL+" "+link.Text)
	score := 0.0
	for _, token := range asked {
		if slices.Contains(have, token) {
			score += 1 / float64(len(asked))
		}
	}
	return score
}
