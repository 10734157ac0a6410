package similar_test

import (
	"context"
	"errors"
	"testing"

	"github.com/foray/foray/internal/domain/similar"
)

func TestBest(t *testing.T) {
	t.Parallel()
	candidates := []string{"single sign-on support", "team plan price", "team plan price"}
	nearFirst := func(context.Context, []string) ([][]float32, error) {
		return [][]float32{{1, 0}, {0.8, 0.6}, {0, 1}, {0, 1}}, nil
	}
	broken := func(context.Context, []string) ([][]float32, error) { return nil, errors.New("no server") }
	tooFew := func(context.Context, []string) ([][]float32, error) { return [][]float32{{1, 0}}, nil }
	for _, c := range []struct {
		embed similar.Embedder
		text  string
		want  int
	}{
		{nil, "price of the team plan", 1},
		{nil, "data residency", -1},
		{nil, "", -1},
		{nearFirst, "SAML login", 0},
		{nearFirst, "Team Plan Price", 1},
		{broken, "price of the team plan", 1},
		{tooFew, "price of the team plan", 1},
	} {
		if got := similar.Best(t.Context(), c.embed, c.text, candidates); got != c.want {
			t.Errorf("Best(%q) = %d; want %d", c.text, got, c.want)
		}
	}
}
