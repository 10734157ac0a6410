package passage

import (
	"cmp"
	"context"
	"slices"

	"github.com/foray/foray/internal/domain/studyfield"
	"github.com/foray/foray/internal/domain/value"
)

// Embedder returns one vector for each text, in order.
type Embedder func(ctx context.Context, texts []string) ([][]float32, error)

// Query is a question put to an Index.
type Query struct {
	Question string
	// Extra holds other wordings of the question.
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

const (
	// maxExtra caps the other wordings of one question. It has room for all its words, and for their translation.
	maxExtra = 2*studyfield.MaxWords + 1
	// minCoverage is the share of a wording, by the rarity of its words, that a relevant passage has.
	minCoverage = 0.2

	// Where there are other wordings, a word of the question counts for questionShare against 1 for
	// theirs, as they are the source's own. A word that comes again gains repeatShare of its weight.
	questionShare = 0.5
	repeatShare   = 0.5

	// candidatesPerHit is how many of the best passages pick weighs for each that it takes.
	candidatesPerHit = 10

	moneyBoost       = 1.5
	namedBoost       = 1.3
	samePageDiscount = 0.92
	restatedDiscount = 0.3
)

// Search returns the best passages, best first, none overlapping another.
// It fails only if q.Embed does or ctx ends.
func (ix *Index) Search(ctx context.Context, q Query) ([]Hit, error) {
	if err := ctx.Err(); err != nil || len(ix.passages) == 0 {
		return nil, err
	}
	wordings := ix.wordings(q)
	scores := ix.lexical(merge(wordings))
	ix.favour(scores, q)
	var m semantic
	if q.Embed != nil && len(wordings[0]) > 0 {
		m = semantic{ix: ix, embed: q.Embed, lexical: scores, similarity: map[int]float64{}}
		if err := m.explore(ctx, q.Question, cmp.Or(q.MaxEmbedded, 256)); err != nil {
			return nil, err
		}
		scores = m.fused()
	}
	picked := ix.pick(scores, cmp.Or(q.Limit, 8))
	taken := slices.Clone(picked)
	var hits []Hit
	for _, i := range picked {
		covered := slices.ContainsFunc(wordings, func(terms []term) bool { return ix.covers(terms, i) })
		hits = append(hits, Hit{Passage: ix.widen(i, &taken), Score: scores[i], Weak: !covered && !m.isClose(i)})
	}
	return ix.repeatsLast(hits), nil
}

// wordings returns the terms of the question, and those of each other wording.
func (v *vocabulary) wordings(q Query) [][]term {
	wordings := [][]term{v.terms(q.Question, q.Subject)}
	for _, extra := range q.Extra[:min(len(q.Extra), maxExtra)] {
		wordings = append(wordings, v.terms(extra, q.Subject))
	}
	return wordings
}

// repeatsLast moves to the end each hit that restates a better one. Two copies of a
// document may be cut in different places, so that only their widened passages agree, or one holds the other.
func (ix *Index) repeatsLast(hits []Hit) []Hit {
	var fresh, repeats []Hit
	var said [][]int32
	for _, h := range hits {
		words := ix.numbers(h.Text)
		repeated := func(earlier []int32) bool { return ix.restates(words, earlier) || isPartOf(words, earlier) }
		if slices.ContainsFunc(said, repeated) {
			repeats = append(repeats, h)
			continue
		}
		fresh = append(fresh, h)
		said = append(said, words)
	}
	return append(fresh, repeats...)
}

// isPartOf reports whether some words stand together, in the same order, among others.
func isPartOf(part, whole []int32) bool {
	for i := 0; i+len(part) <= len(whole); i++ {
		if slices.Equal(part, whole[i:i+len(part)]) {
			return true
		}
	}
	return false
}

// covers reports whether a passage has enough of a wording. A third of its
// words is enough however common they are, as on a small site all words are.
func (ix *Index) covers(terms []term, passage int) bool {
	shared := 0
	for i := range terms {
		if ix.coverage(terms[i:i+1], passage) > 0 {
			shared++
		}
	}
	return shared > 0 && 3*shared >= len(terms) || ix.coverage(terms, passage) >= minCoverage
}

// merge makes one query of a question and its other wordings. Ranked one by one, a wording
// that is on every page would put its best passage level with that of a telling one.
func merge(wordings [][]term) (merged []term) {
	for n, terms := range wordings {
		for _, t := range terms {
			if n == 0 && len(wordings) > 1 {
				t.weight *= questionShare
			}
			i := slices.IndexFunc(merged, func(other term) bool { return other.stem == t.stem })
			if i < 0 {
				merged = append(merged, t)
				continue
			}
			merged[i].weight = max(merged[i].weight, t.weight) + repeatShare*min(merged[i].weight, t.weight)
		}
	}
	return merged
}

// favour raises the passages that name the subject, as those that state what it
// does tend to, and those with an amount of money if the question is about price.
func (ix *Index) favour(scores []float64, q Query) {
	name := ix.terms(q.Subject, "")
	asksPrice := pricing.isAskedIn(contentStems(q.Question, q.Subject))
	top := best(scores, 1000)
	// Reading figures is slow, so it is spared where the boost could not make a candidate for pick.
	least := 0.0
	if n := candidatesPerHit * cmp.Or(q.Limit, 8); q.Embed == nil && 0 < n && n < len(top) {
		least = scores[top[n]]
	}
	for _, i := range top {
		if slices.ContainsFunc(name, func(t term) bool { return slices.Contains(ix.passages[i].words, t.word) }) {
			scores[i] *= namedBoost
		}
		if asksPrice && scores[i]*moneyBoost >= least && value.HasMoney(ix.passages[i].Text) {
			scores[i] *= moneyBoost
		}
	}
	normalize(scores)
}

// pick takes the best passages one by one, each time discounting those that
// would add little: of the same page, or in nearly the same words.
func (ix *Index) pick(scores []float64, limit int) (picked []int) {
	limit = min(limit, len(scores))
	candidates := best(scores, candidatesPerHit*limit)
	for len(picked) < limit && len(candidates) > 0 {
		top := slices.MaxFunc(candidates, func(i, j int) int { return cmp.Compare(scores[i], scores[j]) })
		picked = append(picked, top)
		candidates = slices.DeleteFunc(candidates, func(i int) bool { return i == top })
		for _, i := range candidates {
			if ix.passages[i].page == ix.passages[top].page {
				scores[i] *= samePageDiscount
			}
			if ix.restates(ix.passages[i].words, ix.passages[top].words) {
				scores[i] *= restatedDiscount
			}
		}
	}
	return picked
}

// restates reports whether two passages share four fifths of their words and
// all their numbers. One that differs in a number may be the other side of a conflict.
func (ix *Index) restates(x, y []int32) bool {
	apart := 0
	for _, pair := range [][2][]int32{{x, y}, {y, x}} {
		for _, word := range pair[0] {
			if slices.Contains(pair[1], word) {
				continue
			}
			apart++
			if ix.hasDigit[word] || apart*5 > len(x)+len(y) {
				return false
			}
		}
	}
	return true
}
