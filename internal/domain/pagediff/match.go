package pagediff

import (
	"slices"
	"strings"
)

// cancel returns the units that have no equal on the other side. Equal units have one key, and pass same.
func cancel(old, now []*unit, key func(*unit) string, same func(a, b *unit) bool) (removed, added []*unit) {
	// maxTries keeps a page of equal cells from costing the square of its size.
	const maxTries = 200
	waiting := map[string][]*unit{}
	for _, u := range old {
		k := key(u)
		waiting[k] = append(waiting[k], u)
	}
	cancelled := map[*unit]bool{}
	for _, u := range now {
		k := key(u)
		equals := waiting[k]
		i := slices.IndexFunc(equals[:min(len(equals), maxTries)], func(o *unit) bool { return same(o, u) })
		if i < 0 {
			added = append(added, u)
			continue
		}
		cancelled[equals[i]] = true
		equals[i] = equals[0]
		waiting[k] = equals[1:]
	}
	return slices.DeleteFunc(slices.Clone(old), func(u *unit) bool { return cancelled[u] }), added
}

// cancelRecut drops the stretches of text that are the same in the same place, and only broken into other lines.
func cancelRecut(removed, added []*unit) (stillRemoved, stillAdded []*unit) {
	before := stretches(removed)
	recut := map[*unit]bool{}
	for key, after := range stretches(added) {
		if before[key] != nil && len(before[key]) != len(after) {
			for _, u := range slices.Concat(before[key], after) {
				recut[u] = true
			}
		}
	}
	isRecut := func(u *unit) bool { return recut[u] }
	return slices.DeleteFunc(removed, isRecut), slices.DeleteFunc(added, isRecut)
}

// stretches joins the units that follow each other in one place, and returns them by that place and their words.
func stretches(units []*unit) map[string][]*unit {
	all := map[string][]*unit{}
	for len(units) > 0 {
		n := 1
		for n < len(units) && units[n].previous == units[n-1] && units[n].placeKey() == units[0].placeKey() {
			n++
		}
		key := []string{units[0].placeKey()}
		for _, u := range units[:n] {
			key = append(key, u.steadyKey())
		}
		all[strings.Join(key, " ")] = units[:n]
		units = units[n:]
	}
	return all
}

// onlyMoved reports whether two units that read the same also say the same, where each of them stands.
// A price, a tick or a feature says something else under another plan.
func onlyMoved(a, b *unit) bool {
	keysA := a.placeKeys()
	keysB := b.placeKeys()
	switch {
	case slices.Equal(keysA, keysB):
		return true
	case a.isOpener() != b.isOpener() && (a.inPlan || b.inPlan):
		return false
	case a.opens.level == levelHeading && b.opens.level == levelHeading:
		// What is under it decides.
		return true
	case a.isCell != b.isCell:
		return false
	case staysLast(a, b):
		return true
	case a.inPlan || b.inPlan:
		samePlan := a.inPlan == b.inPlan && a.innermostKey(levelHeading) == b.innermostKey(levelHeading)
		return samePlan && sameDetail(a, b)
	case a.isCell, a.isOpener():
		return sameDetail(a, b) && (isWithin(keysA, keysB) || isWithin(keysB, keysA))
	}
	isProse := !isFragment(a.text) && !hasDigit(a.text) && a.innermost(levelLeadIn)+b.innermost(levelLeadIn) == ""
	return isProse || isWithin(keysA, keysB) || isWithin(keysB, keysA) ||
		a.innermostKey(levelHeading) == b.innermostKey(levelHeading) && sameDetail(a, b)
}

// staysLast reports whether a note is still just before the same heading, or the page's end. It then
// has another heading above it only because the sections before it were reordered, added or removed.
func staysLast(a, b *unit) bool {
	if a.isCell || a.isOpener() || a.innermost(levelLabel) != "" || isPriceLine(a.text) {
		return false
	}
	if a.innermostKey(levelHeading) == b.innermostKey(levelHeading) {
		return false
	}
	if a.nextHeading == nil || b.nextHeading == nil {
		return a.nextHeading == b.nextHeading
	}
	return a.nextHeading.opens.key == b.nextHeading.opens.key
}

// sameDetail reports whether two units agree in their tab, list, label, row and column, where both have one.
func sameDetail(a, b *unit) bool {
	for _, l := range []level{levelTab, levelLeadIn, levelLabel, levelRow, levelColumn} {
		keyA := a.innermostKey(l)
		keyB := b.innermostKey(l)
		if keyA != keyB && keyA != "" && keyB != "" {
			return false
		}
	}
	return true
}

func (u *unit) placeKeys() []string {
	keys := make([]string, len(u.place))
	for i, s := range u.place {
		keys[i] = s.key
	}
	return keys
}

func (u *unit) innermostKey(l level) string {
	for _, s := range slices.Backward(u.place) {
		if s.level == l {
			return s.key
		}
	}
	return ""
}

// isWithin reports whether all of part is in whole, in the same order.
func isWithin(part, whole []string) bool {
	for _, key := range whole {
		if len(part) > 0 && part[0] == key {
			part = part[1:]
		}
	}
	return len(part) == 0
}

// edit is a unit and what replaced it, or else units that were only removed, or only added.
type edit struct {
	before, after []*unit
}

func (e edit) units() []*unit { return slices.Concat(e.after, e.before) }

// position is how far down its page the edit is, from 0 to 1.
func (e edit) position() float64 {
	u := e.units()[0]
	return float64(u.index) / float64(u.count)
}

// pair matches each removed unit with the added one that replaced it in its place, and gathers the others.
func pair(removed, added []*unit) (edits []edit) {
	addedAt := map[string][]*unit{}
	for _, u := range added {
		addedAt[u.placeKey()] = append(addedAt[u.placeKey()], u)
	}
	removedAt := map[string][]*unit{}
	var places []string
	for _, u := range removed {
		key := u.placeKey()
		if removedAt[key] == nil {
			places = append(places, key)
		}
		removedAt[key] = append(removedAt[key], u)
	}
	paired := map[*unit]bool{}
	for _, key := range places {
		for _, m := range bestPairs(removedAt[key], addedAt[key], replaceScore) {
			paired[m.before] = true
			paired[m.after] = true
			edits = append(edits, edit{[]*unit{m.before}, []*unit{m.after}})
		}
	}
	isPaired := func(u *unit) bool { return paired[u] }
	for _, group := range gather(slices.DeleteFunc(removed, isPaired)) {
		edits = append(edits, edit{before: group})
	}
	for _, group := range gather(slices.DeleteFunc(added, isPaired)) {
		edits = append(edits, edit{after: group})
	}
	return edits
}

// replaceScore is zero unless b, which has a's place, may be a new version of it.
func replaceScore(a, b *unit) float64 {
	if a.isOpener() || b.isOpener() {
		if a.opens.key == b.opens.key {
			return 1
		}
		return 0
	}
	score := likeness(a, b)
	inSlot := sameText(a.previous, b.previous) && sameText(a.next, b.next)
	switch {
	case inSlot || a.innermostKey(levelColumn) != "":
		return score + 0.25
	case score >= 0.5:
		return score
	}
	return 0
}

// likeness counts both the words and their shapes, so that "$9" is like "$12", and "5 seats" more like "8 seats".
func likeness(a, b *unit) float64 {
	return 0.9*overlap(a.shapes(), b.shapes()) + 0.1*overlap(a.spellings(), b.spellings())
}

func sameText(a, b *unit) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.text == b.text
}

// gather makes one group of a heading, a row or a column and all that is under it, and one of a paragraph's sentences.
func gather(units []*unit) (groups [][]*unit) {
	// opened holds the groups of each opener's key. Several headings may have one name.
	opened := map[string][]int{}
	holder := func(u *unit) int {
		for _, s := range u.place {
			for _, i := range slices.Backward(opened[s.key]) {
				outer := groups[i][0].placeKeys()
				if len(outer) < len(u.place) && slices.Equal(outer, u.placeKeys()[:len(outer)]) {
					return i
				}
			}
		}
		last := len(groups) - 1
		if last < 0 || u.isCell || u.isOpener() || groups[last][0].isOpener() {
			return -1
		}
		if previous := groups[last][len(groups[last])-1]; previous == u.previous && previous.block == u.block {
			return last
		}
		return -1
	}
	for _, u := range units {
		if i := holder(u); i >= 0 {
			groups[i] = append(groups[i], u)
			continue
		}
		if u.isOpener() {
			opened[u.opens.key] = append(opened[u.opens.key], len(groups))
		}
		groups = append(groups, []*unit{u})
	}
	return groups
}
