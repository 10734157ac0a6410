package passage

import (
	"math"
	"slices"
)

const (
	nearnessWeight = 0.5
	// The shares of a score that rest on the page's match, on the page's
	// prominence, and on being near the top of the page.
	pageShare       = 0.25
	prominenceShare = 0.35
	positionShare   = 0.1
)

// score rates every passage for terms, before any prior: BM25F over the
// passage, its headings and its title, the nearness of the terms to each
// other, and BM25 over its page. The best passage gets about 1.
func (ix *Index) score(terms []term) []float64 {
	scores := make([]float64, len(ix.passages))
	pages := make([]float64, len(ix.pages))
	for _, t := range terms {
		if t.stem < 0 {
			continue
		}
		weight := t.weight * ix.rarity(t)
		for _, p := range ix.byStem[t.stem] {
			scores[p.unit] += weight * saturate(float64(p.count))
		}
		for _, p := range ix.pagesByStem[t.stem] {
			pages[p.unit] += weight * saturate(float64(p.count))
		}
	}
	for _, i := range best(scores, 1000) {
		scores[i] += nearnessWeight * ix.nearness(terms, ix.passages[i].words)
	}
	normalize(scores)
	normalize(pages)
	for i, e := range ix.passages {
		if scores[i] > 0 {
			scores[i] = (1-pageShare)*scores[i] + pageShare*pages[e.page]
		}
	}
	return scores
}

func (ix *Index) rarity(t term) float64 {
	if t.stem < 0 {
		return idf(0, ix.population)
	}
	return idf(int(ix.passageFrequency[t.stem]), ix.population)
}

// coverage is the share of terms, by rarity, that a passage or its headings have.
func (ix *Index) coverage(terms []term, passage int) float64 {
	var have, all float64
	for _, t := range terms {
		// The logarithm keeps one word that the site never uses from outweighing the rest.
		weight := math.Log(1.5 + ix.rarity(t))
		all += weight
		if t.stem < 0 {
			continue
		}
		if hasUnit(ix.byStem[t.stem], passage) {
			have += weight
		}
	}
	return have / max(all, 1e-9)
}

// nearness rewards different terms that stand close together, after Büttcher, Clarke and Lushman (2006).
func (ix *Index) nearness(terms []term, words []int32) float64 {
	proximity := make([]float64, len(terms))
	last := -1 // the latest term met
	lastAt := 0
	for at, word := range words {
		i := slices.IndexFunc(terms, func(t term) bool { return t.stem == ix.stemOf[word] })
		if i < 0 {
			continue
		}
		if last >= 0 && last != i {
			distance := float64((at - lastAt) * (at - lastAt))
			proximity[i] += terms[last].weight * ix.rarity(terms[last]) / distance
			proximity[last] += terms[i].weight * ix.rarity(terms[i]) / distance
		}
		last = i
		lastAt = at
	}
	sum := 0.0
	for i, t := range terms {
		sum += t.weight * min(1, ix.rarity(t)) * saturate(proximity[i])
	}
	return sum
}

func normalize(scores []float64) {
	top := 0.0
	for _, score := range scores {
		top = max(top, score)
	}
	for i := range scores {
		if top > 0 {
			scores[i] /= top
		}
	}
}

// prior rates a passage whatever the question, above 0 and up to 1.
func (ix *Index) prior(i int) float64 {
	e := &ix.passages[i]
	p := &ix.pages[e.page]
	byProminence := 1 - prominenceShare + prominenceShare*p.prominence
	byPosition := 1 - positionShare + positionShare/(1+float64(i-p.first)/4)
	return e.quality * byProminence * byPosition
}

// lexical rates every passage for terms, priors included.
func (ix *Index) lexical(terms []term) []float64 {
	scores := ix.score(terms)
	for i := range scores {
		scores[i] *= ix.prior(i)
	}
	normalize(scores)
	return scores
}

// feedback is pseudo-relevance feedback. It returns the terms that set the given
// passages apart from the rest.
func (ix *Index) feedback(passages []int, limit int) []term {
	weights := make([]float64, len(ix.stems))
	shared := make([]int, len(ix.stems))
	for rank, i := range passages {
		counts := map[int32]float64{}
		for _, word := range ix.passages[i].words {
			if !ix.isFunction[word] {
				counts[ix.stemOf[word]]++
			}
		}
		for s, count := range counts {
			weights[s] += saturate(count) * ix.rarity(term{stem: s}) / float64(rank+3)
			shared[s]++
		}
	}
	for s := range weights {
		if shared[s] < 2 {
			weights[s] = 0
		}
	}
	normalize(weights)
	var terms []term
	for _, s := range best(weights, limit) {
		terms = append(terms, term{word: -1, stem: int32(s), weight: weights[s]})
	}
	return terms
}
