package pagediff

import (
	"cmp"
	"slices"

	"github.com/foray/foray/internal/text/tidy"
)

// maxPairs bounds the comparisons among things that have no equal. Beyond it they are reported as removed and added.
const maxPairs = 250_000

// named is a step, with all that it holds.
type named struct {
	step
	content []string
	// after is the key of the step that came before it at its level.
	after string
}

func stepsOf(units []*unit) (list []*named, byKey map[string]*named) {
	byKey = map[string]*named{}
	latest := map[level]string{}
	find := func(s step) *named {
		if byKey[s.key] == nil {
			byKey[s.key] = &named{step: s, after: latest[s.level]}
			list = append(list, byKey[s.key])
			latest[s.level] = s.key
		}
		return byKey[s.key]
	}
	for _, u := range units {
		for i, s := range u.place {
			text := tidy.Fold(u.text)
			// A tick says little without the other of its row and its column.
			if last := len(u.place) - 1; s.level == levelRow && i < last {
				text += u.place[last].key
			} else if s.level == levelColumn {
				text += u.place[i-1].key
			}
			n := find(s)
			n.content = append(n.content, text)
		}
		if u.isOpener() {
			find(u.opens)
		}
	}
	return list, byKey
}

// followRenames gives the steps of the old units the keys of their new names, so that what
// is under a renamed heading, row or column does not count as changed too.
func followRenames(old, now []*unit) {
	vanished, inOld := stepsOf(old)
	appeared, inNow := stepsOf(now)
	vanished = slices.DeleteFunc(vanished, func(n *named) bool { return inNow[n.key] != nil })
	appeared = slices.DeleteFunc(appeared, func(n *named) bool { return inOld[n.key] != nil })
	renamed := map[string]string{}
	for _, m := range bestPairs(vanished, appeared, renameScore) {
		renamed[m.before.key] = m.after.key
	}
	for _, u := range old {
		u.opens.key = cmp.Or(renamed[u.opens.key], u.opens.key)
		for i, s := range u.place {
			u.place[i].key = cmp.Or(renamed[s.key], s.key)
		}
	}
}

// renameScore is zero unless one step may be the other under a new name.
func renameScore(a, b *named) float64 {
	if a.level != b.level {
		return 0
	}
	content := overlap(a.content, b.content)
	name := overlap(words(a.name), words(b.name))
	samePosition := a.after == b.after
	var likely bool
	switch {
	case len(a.content)+len(b.content) == 0:
		likely = name >= 0.5 || samePosition
	case a.level == levelRow: // many rows have the same ticks
		likely = content >= 0.5 && (name > 0 || samePosition) || name >= 0.6 && samePosition
	default:
		likely = content >= 0.6 || name >= 0.5 && samePosition
	}
	if !likely {
		return 0
	}
	if samePosition {
		return content + name + 0.25
	}
	return content + name
}

type match[T any] struct {
	before, after T
	score         float64
}

// bestPairs pairs items whose score is above zero, the best first, each item once.
func bestPairs[T comparable](before, after []T, score func(a, b T) float64) []match[T] {
	if len(before)*len(after) > maxPairs {
		return nil
	}
	var all []match[T]
	for _, a := range before {
		for _, b := range after {
			if s := score(a, b); s > 0 {
				all = append(all, match[T]{a, b, s})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b match[T]) int { return cmp.Compare(b.score, a.score) })
	taken := map[T]bool{}
	var best []match[T]
	for _, m := range all {
		if !taken[m.before] && !taken[m.after] {
			taken[m.before] = true
			taken[m.after] = true
			best = append(best, m)
		}
	}
	return best
}

// overlap is the Dice coefficient of two lists: 1 if they have the same items in any order.
func overlap(a, b []string) float64 {
	if len(a) == 0 || len(b) == 0 {
		return 0
	}
	counts := make(map[string]int, len(a))
	for _, item := range a {
		counts[item]++
	}
	shared := 0
	for _, item := range b {
		if counts[item] > 0 {
			counts[item]--
			shared++
		}
	}
	return 2 * float64(shared) / float64(len(a)+len(b))
}
