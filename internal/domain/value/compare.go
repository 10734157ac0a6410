package value

import (
	"math"
	"slices"
)

// GroupByScale returns the groups of items whose quantities can be compared, the largest first.
// Free is free in every currency and period, so it joins the first.
func GroupByScale[T any](items []T, quantity func(T) *Quantity) (groups [][]T) {
	var free []T
	index := map[Scale]int{}
	for _, item := range items {
		q := quantity(item)
		if q.Money && q.Amount == 0 {
			free = append(free, item)
			continue
		}
		if _, ok := index[q.Scale]; !ok {
			index[q.Scale] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[q.Scale]] = append(groups[index[q.Scale]], item)
	}
	if groups == nil {
		return [][]T{free}
	}
	slices.SortStableFunc(groups, func(a, b []T) int { return len(b) - len(a) })
	groups[0] = append(groups[0], free...)
	return groups
}

// Commonest returns a quantity of a group whose unit has the size that most of the group's have.
func Commonest[T any](group []T, quantity func(T) *Quantity) *Quantity {
	counts := map[float64]int{}
	best := quantity(group[0])
	for _, item := range group {
		q := quantity(item)
		if q.Scale == best.Scale && q.Amount != 0 {
			counts[q.Size]++
		}
		if q.Scale == best.Scale && counts[q.Size] > counts[best.Size] {
			best = q
		}
	}
	return best
}

// In returns the amount in the unit of another quantity of its scale. A converted amount is rounded.
func (q *Quantity) In(target *Quantity) float64 {
	if q.Size == target.Size || q.Amount == 0 {
		return q.Amount
	}
	return Rounded(q.Amount * q.Size / target.Size)
}

// Rounded keeps two decimals, or two digits of a smaller amount.
func Rounded(amount float64) float64 {
	if amount == 0 {
		return 0
	}
	scale := math.Pow(10, max(2, 1-math.Floor(math.Log10(math.Abs(amount)))))
	return math.Round(amount*scale) / scale
}
