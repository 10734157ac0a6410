package web

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/foray/foray/internal/domain/discovery"
	"github.com/foray/foray/internal/domain/value"
	"github.com/foray/foray/internal/output/display"
	"github.com/foray/foray/internal/output/render"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const (
	updatesPerPage = 20
	// changesShown is how many changes of a run are shown before the rest fold away. Past maxChanges, its page has them.
	changesShown, maxChanges = 5, 100
	// pagesShown is how many edited pages of a run the feed has.
	pagesShown = 20
)

// feedItem is what one run of a study found changed.
type feedItem struct {
	Run   *forayv1.StudyRun
	Study string
	// Rest starts out folded, and Omitted counts the changes past it.
	First, Rest []cellChange
	Omitted     int
	// Pages are the first of the edited pages, and MoreEdits counts the edits to the others.
	Pages     []render.EditedPage
	MoreEdits int
	// Elsewhere says that the run found changes, but none of the subject that was asked for.
	Elsewhere bool
	// Unchecked names the subjects of the cells that the run could not check.
	Unchecked string
}

// cellChange is a change on a line or, in a table, on one for each field.
type cellChange struct {
	Study, Subject, Aspect string
	// ListHref is set if the subject joined or left the list, which is no cell and has no history.
	ListHref string
	Lines    []changeLine
	// Note says how the change was found, unless code compared its values.
	Note string
	// Orphans are the sides whose run is deleted. The study has kept their quotes.
	Orphans []render.Cell
}

type changeLine struct {
	// Where names the row and the column of a table's field.
	Where         string
	Before, After shown
	// Size says how far a price moved.
	Size string
}

func (p studyPage) feedItem(u *forayv1.StudyUpdate) *feedItem {
	item := &feedItem{Run: u.Run, Study: p.Saved.Name}
	pages := render.NewEditedPages(u.PageChanges)
	item.Pages = pages[:min(len(pages), pagesShown)]
	for _, page := range pages[len(item.Pages):] {
		item.MoreEdits += len(page.Edits)
	}
	item.Omitted = max(0, len(u.Changes)-maxChanges)
	item.Elsewhere = len(u.Changes)+len(u.PageChanges) == 0 && u.Run.Changes+u.Run.PageChanges > 0
	item.Unchecked = someOf(u.UncheckedSubjects)
	var all []cellChange
	for _, c := range u.Changes[:len(u.Changes)-item.Omitted] {
		all = append(all, p.cellChange(u.Run, c))
	}
	item.First = all
	if len(all) > changesShown+changesShown/2 {
		item.First = all[:changesShown]
		item.Rest = all[changesShown:]
	}
	return item
}

// someOf lists the first few names, and counts the others.
func someOf(names []string) string {
	const named = 6
	text := display.Line(strings.Join(names[:min(len(names), named)], ", "))
	if len(names) > named {
		text += " and " + display.Number(len(names)-named) + " more"
	}
	return text
}

func (p studyPage) cellChange(run *forayv1.StudyRun, c *forayv1.Change) cellChange {
	named := cmp.Or(c.After, c.Before)
	out := cellChange{Study: p.Saved.Name, Subject: named.GetSubject(), Aspect: named.GetAspect()}
	if discovery.IsChange(c) {
		out.ListHref = studyPath(p.Saved.Name) + "/runs"
		if p.kept(run.RunId) {
			out.ListHref = runPath(run.RunId) + "#candidates"
		}
		out.Lines = []changeLine{{Before: shownOf(c.Before), After: shownOf(c.After)}}
		return out
	}
	// Each line has its own size.
	out.Note = render.ChangeNote(&forayv1.Change{Kind: c.Kind, DriftedFrom: c.DriftedFrom})
	whole := changeLine{Before: p.side(run.Since, c.Before), After: p.side(run.RunId, c.After), Size: sizeOf(c, "", "")}
	if whole.Before.Href == "" && len(c.Before.GetEvidence()) > 0 {
		out.Orphans = append(out.Orphans, render.NewCell(c.Before))
	}
	if whole.After.Href == "" && len(c.After.GetEvidence()) > 0 {
		out.Orphans = append(out.Orphans, render.NewCell(c.After))
	}
	before, after := c.Before.GetTypedValue().GetTable(), c.After.GetTypedValue().GetTable()
	if before != nil && after != nil {
		for _, field := range value.CompareTables(before, after) {
			line := whole
			line.Where = display.Line(display.Join(" · ", field.Row, value.ColumnLabel(field.Column)))
			line.Before.Value = cmp.Or(display.Line(field.Before.GetValue()), "Not listed")
			line.After.Value = cmp.Or(display.Line(field.After.GetValue()), "Not listed")
			line.Size = sizeOf(c, field.Row, field.Column)
			out.Lines = append(out.Lines, line)
		}
	}
	if out.Lines == nil {
		out.Lines = []changeLine{whole}
	}
	return out
}

// sizeOf says how far the price in one field of a table moved, or with no row the cell's own.
func sizeOf(c *forayv1.Change, row, column string) string {
	elsewhere := func(m *forayv1.PriceMove) bool { return m.Row != row || m.Column != column }
	return render.ChangeSize(&forayv1.Change{Prices: slices.DeleteFunc(slices.Clone(c.Prices), elsewhere)})
}

func (p studyPage) side(run string, f *forayv1.Finding) shown {
	if f == nil {
		return shown{Value: "Not asked"}
	}
	s := shownOf(f)
	if p.kept(run) {
		s.Href = cellPath(run, f.Subject, f.Aspect)
	}
	return s
}

type feedPage struct {
	studyPage
	Subject       string
	Updates       []*feedItem
	Newest, Older string
}

func (v *visit) feed() error {
	head, err := v.visitStudy("changes")
	if err != nil {
		return err
	}
	p := feedPage{studyPage: head, Subject: v.query("subject")}
	res, err := v.ops.ListStudyUpdates(v.ctx, &forayv1.ListStudyUpdatesRequest{
		Name: head.Saved.Name, Subject: p.Subject, PageSize: updatesPerPage, PageToken: v.query("before"),
	})
	if err != nil {
		return err
	}
	for _, u := range res.Updates {
		p.Updates = append(p.Updates, head.feedItem(u))
	}
	first := head.Path() + "/changes?" + cellQuery(p.Subject, "")
	if res.NextPageToken != "" {
		p.Older = first + "&before=" + url.QueryEscape(res.NextPageToken)
	}
	if v.query("before") != "" {
		p.Newest = first
	}
	return v.show("feed.html", p)
}
