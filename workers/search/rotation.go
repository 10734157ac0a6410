package search

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/foray/foray/internal/domain/pagediff"
	"github.com/foray/foray/internal/text/tidy"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const (
	// rotation is the number of reruns within which each page that has been read is read again.
	rotation = 4
	// maxVisits caps the pages that are taken in turn.
	maxVisits = 1000
	// linksPerRole is how many links are tried for each sort of key page.
	linksPerRole = 2
)

// role is what a candidate's address and the links to it say that it is for.
func (c *candidate) role() pagediff.Role { return pagediff.RoleOfLink(c.url.String(), c.anchors...) }

// readKeyPages reads the subject's pages of prices, terms and release notes, whatever is asked:
// those that the compared run had, and the most prominent links that promise one.
func (r *research) readKeyPages(ctx context.Context) error {
	if r.first != nil || r.siteIsDown() {
		return nil
	}
	var known []string
	for _, c := range r.baseline.sorted() {
		if c.KeyPage && !c.Gone {
			known = append(known, c.Url)
		}
	}
	wanted := head(r.untriedCandidates(known), r.task.Limit(toolFetch)/3)
	taken := map[pagediff.Role]int{pagediff.NoRole: linksPerRole}
	for _, c := range r.frontier.candidates {
		if c.page != nil || slices.Contains(wanted, c) {
			taken[c.role()]++
		}
	}
	var promised []*candidate
	isNew := func(c *candidate) bool { return r.isOwn(c.site) && c.linked && !slices.Contains(wanted, c) }
	for _, c := range r.frontier.open(isNew) {
		if role := c.role(); taken[role] < linksPerRole {
			taken[role]++
			promised = append(promised, c)
		}
	}
	slices.SortStableFunc(promised, func(a, b *candidate) int { return cmp.Compare(a.role(), b.role()) })
	return r.visit(ctx, tidy.Distinct(append(wanted, head(promised, r.task.Limit(toolFetch)/8)...)))
}

// siteIsDown reports whether there are sites, and the start page of none could be read.
func (r *research) siteIsDown() bool { return len(r.sites) > 0 && len(r.sitemaps) == 0 }

// readInTurn reads the share of the other pages that has waited longest, so that a rerun misses no change for good.
func (r *research) readInTurn(ctx context.Context) error {
	if r.siteIsDown() {
		return nil
	}
	visits := slices.DeleteFunc(slices.Clone(r.memory.visits), func(v *forayv1.Hint_Visit) bool {
		c := r.frontier.find(v.Url)
		return c != nil && c.tried
	})
	slices.SortStableFunc(visits, func(a, b *forayv1.Hint_Visit) int { return cmp.Compare(b.Age, a.Age) })
	var due []string
	for i, v := range visits {
		if i*rotation < len(visits) || v.Age+1 >= rotation {
			due = append(due, v.Url)
		}
	}
	return r.visit(ctx, tidy.Distinct(r.untriedCandidates(due)))
}

// visits lists the pages of the sites that this search or an earlier one has read, with how long each has waited.
func (r *research) visits() (visits []*forayv1.Hint_Visit) {
	listed := map[string]bool{}
	for _, p := range r.read {
		if !p.fromTool && r.siteOf(p.address) != nil {
			listed[p.id] = true
			visits = append(visits, &forayv1.Hint_Visit{Url: p.URL})
		}
	}
	for _, v := range r.memory.visits {
		u := parseWeb(v.Url)
		if u == nil || listed[identity(u)] || r.siteOf(u) == nil {
			continue
		}
		listed[identity(u)] = true
		switch c := r.frontier.find(v.Url); {
		case c == nil || !c.tried:
			visits = append(visits, &forayv1.Hint_Visit{Url: v.Url, Age: v.Age + 1})
		case !c.gone && c.page == nil: // it could not be read
			visits = append(visits, &forayv1.Hint_Visit{Url: v.Url})
		}
	}
	return head(visits, maxVisits)
}

// noticeOverdue tells the user if the brake on fetches keeps pages from their turn.
func (r *research) noticeOverdue(visits []*forayv1.Hint_Visit) {
	overdue := slices.DeleteFunc(slices.Clone(visits), func(v *forayv1.Hint_Visit) bool { return v.Age < rotation })
	if len(overdue) > 0 && !r.siteIsDown() {
		const format = "%s and %d more pages have not been read again for %d runs. Raise the search's brake on fetch."
		r.task.Notice(fmt.Sprintf(format, overdue[0].Url, len(overdue)-1, rotation))
	}
}
