// Package similar tells which remembered questions are like a new one.
package similar

import (
	"context"
	"math"
	"strings"

	"github.com/foray/foray/internal/text/token"
)

// A candidate must score above these to count as alike. A wrong match costs a
// fetch or two, since memory only says where to look.
const (
	minWordCosine      = 0.4
	minEmbeddingCosine = 0.55
)

// Words returns the cosine of two texts' sets of words.
func Words(a, b string) float64 {
	x, y := wordSet(a), wordSet(b)
	shared := 0.0
	for word := range x {
		if y[word] {
			shared++
		}
	}
	return shared / max(1, math.Sqrt(float64(len(x)*len(y))))
}

func wordSet(text string) map[string]bool {
	words := map[string]bool{}
	token.Each(text, func(word string) { words[word] = true })
	return words
}

// Embedder returns a vector of unit length for each text.
type Embedder func(ctx context.Context, texts []string) ([][]float32, error)

// Best returns the index of the candidate that is most like text, the first of
// equals, or -1 if none is alike. It compares embeddings if embed is not nil
// and works, and otherwise words.
func Best(ctx context.Context, embed Embedder, text string, candidates []string) int {
	for i, c := range candidates {
		if strings.EqualFold(c, text) {
			return i
		}
	}
	if embed != nil && len(candidates) > 0 {
		vectors, err := embed(ctx, append([]string{text}, candidates...))
		if err == nil && len(vectors) == len(candidates)+1 {
			return highest(len(candidates), minEmbeddingCosine, func(i int) float64 { return dot(vectors[0], vectors[i+1]) })
		}
	}
	return highest(len(candidates), minWordCosine, func(i int) float64 { return Words(text, candidates[i]) })
}

// highest returns the first of n indexes with the highest score, or -1 if none scores above threshold.
func highest(n int, threshold float64, score func(i int) float64) int {
	best := -1
	for i := range n {
		if s := score(i); s > threshold {
			best = i
			threshold = s
		}
	}
	return best
}

func dot(a, b []float32) (sum float64) {
	for i := range min(len(a), len(b)) {
		sum += float64(a[i] * b[i])
	}
	return sum
}
