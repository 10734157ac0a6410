package changes

import (
	"cmp"
	"slices"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// RankEdits sorts the edits of pages by importance, and otherwise keeps their order.
func RankEdits(edits []*forayv1.PageChange) {
	// A tier is wider than the kinds are many.
	const tier = 100
	rank := func(c *forayv1.PageChange) int {
		switch {
		case c.Watched:
			return int(c.Kind) - tier
		case !c.Important:
			return int(c.Kind) + tier
		}
		return int(c.Kind)
	}
	slices.SortStableFunc(edits, func(a, b *forayv1.PageChange) int { return cmp.Compare(rank(a), rank(b)) })
}
