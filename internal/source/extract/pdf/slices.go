package pdf

import (
	"cmp"
	"maps"
	"slices"
)

func sortBy[T any](items []T, key func(T) float64) {
	slices.SortStableFunc(items, func(a, b T) int { return cmp.Compare(key(a), key(b)) })
}

func count[T any](items []T, test func(T) bool) (n int) {
	for _, item := range items {
		if test(item) {
			n++
		}
	}
	return n
}

// partition returns the items that pass a test, and the others.
func partition[T any](items []T, test func(T) bool) (passed, others []T) {
	for _, item := range items {
		if test(item) {
			passed = append(passed, item)
		} else {
			others = append(others, item)
		}
	}
	return passed, others
}

// commonest returns the key with the highest count, and the least among equals.
func commonest[K cmp.Ordered](counts map[K]int) (best K) {
	most := 0
	for _, key := range slices.Sorted(maps.Keys(counts)) {
		if counts[key] > most {
			best = key
			most = counts[key]
		}
	}
	return best
}
