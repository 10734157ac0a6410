// Package pagediff finds the edits between two readings of a page, and tells them from noise.
//
// A page is cut into units: headings, sentences and table cells, each with its place. Units that are the same in
// the same place cancel out, in any order. What is left is paired, cleared of noise, and reported.
package pagediff

import (
	"cmp"
	"reflect"
	"slices"
	"time"

	"github.com/foray/foray/internal/domain/page"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Reading is a page as it was at a time.
type Reading struct {
	Page *page.Page `json:"page"`
	At   time.Time  `json:"at"`
}

// Compare returns the edits that lead from one reading to another, in the order of the page.
// They have no subject, address or title.
func Compare(before, after Reading) []*forayv1.PageChange {
	if reflect.DeepEqual(before.Page.Blocks, after.Page.Blocks) &&
		reflect.DeepEqual(before.Page.Tables, after.Page.Tables) {
		return nil
	}
	role := RoleOf(after.Page)
	old := unitsOf(before, role)
	now := unitsOf(after, role)
	followRenames(old, now)
	removed, added := cancel(old, now, (*unit).exactKey, func(_, _ *unit) bool { return true })
	removed, added = cancel(removed, added, (*unit).steadyKey, onlyMoved)
	removed, added = cancelRecut(removed, added)
	edits := slices.DeleteFunc(pair(removed, added), edit.isNoise)
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Compare(a.position(), b.position()) })
	changes := make([]*forayv1.PageChange, len(edits))
	for i, e := range edits {
		changes[i] = e.change()
	}
	return changes
}

// Collapsed reports whether a page has lost nearly all of its text, as it does when its site is at fault.
func Collapsed(before, after *page.Page) bool {
	const shortPage = 400
	size := len(before.Text())
	return size > shortPage && 5*len(after.Text()) < size
}

// Fuller reports whether a page was read with something that another reading of it lacked: its
// scripts or its style sheets. Their texts may then differ though the page is the same.
func Fuller(a, b *page.Page) bool {
	return b.Undrawn && !a.Undrawn || len(b.Unstyled) > 0 && len(a.Unstyled) == 0
}
