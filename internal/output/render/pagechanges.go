package render

import (
	"cmp"
	_ "embed"
	"time"

	"github.com/foray/foray/internal/domain/coverage"
	"github.com/foray/foray/internal/domain/enum"
	"github.com/foray/foray/internal/domain/pagediff"
	"github.com/foray/foray/internal/output/display"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

//go:embed page/pagechanges.css
var pageChangesCSS string

// Lists longer than these fold their remainder away.
const (
	editedPagesShown = 8
	editsShown       = 8
	uncheckedShown   = 6
)

// PageEdit is one PageChange laid out, for the template "page-edit".
type PageEdit struct {
	Context, Size string
	// Label says what was edited.
	Label              string
	Important, Watched bool
	Spans              []pagediff.Span
}

// EditedPage is the edits to one page of a subject, for the template "edited-page".
type EditedPage struct {
	Subject, Name string
	// Link is empty when the URL may not be a link.
	URL, Link string
	// Since says when the earlier text was read.
	Since string
	Edits []PageEdit

	labels labels
}

// EditList is the edits, folded.
func (p EditedPage) EditList() any { return fold(p.labels, p.Edits, editsShown) }

// NewEditedPages groups edits by their page, in English. The page with the first edit comes first.
func NewEditedPages(changes []*forayv1.PageChange) []EditedPage {
	return english().editedPages(changes)
}

func (l labels) editedPages(changes []*forayv1.PageChange) (pages []EditedPage) {
	type key struct{ subject, url string }
	at := map[key]int{}
	for _, c := range changes {
		i, ok := at[key{c.GetSubject(), c.GetUrl()}]
		if !ok {
			i = len(pages)
			at[key{c.GetSubject(), c.GetUrl()}] = i
			p := EditedPage{Subject: display.Line(c.GetSubject()), labels: l}
			p.URL, p.Link = pageLink(c.GetUrl())
			p.Name = cmp.Or(display.Line(c.GetTitle()), p.URL)
			if day := stamp(c.GetBeforeAt(), time.DateOnly); day != "" {
				p.Since = l.format("pages_since", day)
			}
			pages = append(pages, p)
		}
		pages[i].Edits = append(pages[i].Edits, l.pageEdit(c))
	}
	return pages
}

// PageChangeKind is the word for what was edited, such as "price" or "page_gone".
func PageChangeKind(c *forayv1.PageChange) string {
	return enum.Word(cmp.Or(c.GetKind(), forayv1.PageChange_KIND_WORDING))
}

func (l labels) pageEdit(c *forayv1.PageChange) PageEdit {
	return PageEdit{
		Context: display.Line(c.GetContext()), Size: l.editSize(c), Label: l.get("edit_" + PageChangeKind(c)),
		Important: c.GetImportant(), Watched: c.GetWatched(),
		Spans: pagediff.Marks(display.Line(c.GetBefore()), display.Line(c.GetAfter())),
	}
}

func (l labels) editSize(c *forayv1.PageChange) string {
	if c.GetPrice() == nil {
		return ""
	}
	return l.priceMove(c.Price)
}

// CountUnchecked counts the cells of which a run cannot say whether they have changed.
func CountUnchecked(run *forayv1.Run) (n int) {
	for _, f := range run.GetFindings() {
		if coverage.Unchecked(f, run.Model) {
			n++
		}
	}
	return n
}

// NoChanges is what stands in place of the changed cells if there are none.
func (r *report) NoChanges() string {
	if n := CountUnchecked(r.run); n > 0 {
		return r.labels.format("no_changes_but", r.labels.count(n))
	}
	if len(r.run.GetPageChanges()) > 0 {
		return r.labels["no_cell_changes"]
	}
	return r.labels["no_changes"]
}

// pageSection is what a report says of its watched pages, for the template "page-changes".
type pageSection struct {
	Count int
	// Checked counts the pages that were compared, and those that were not.
	Checked string
	// Quiet is set if pages were compared and none was edited.
	Quiet     string
	Pages     folded[EditedPage]
	Unchecked folded[unreadPage]
	// Omitted and UncheckedOmitted say how much was left out of each list.
	Omitted, UncheckedOmitted string
}

// PageSection is nil if the run has nothing to say of watched pages.
func (r *report) PageSection() *pageSection {
	l := r.labels
	check := r.run.GetPageCheck()
	changes := r.run.GetPageChanges()
	unchecked := len(check.GetUnchecked()) + int(check.GetUncheckedOmitted())
	if len(changes)+int(check.GetCompared())+unchecked == 0 {
		return nil
	}
	s := &pageSection{
		Count: len(changes), Checked: l.pair("pages_compared", l.count(int(check.GetCompared()))),
		Pages:     fold(l, l.editedPages(changes), editedPagesShown),
		Unchecked: fold(l, each(check.GetUnchecked(), newUnreadPage), uncheckedShown),
	}
	if unchecked > 0 {
		s.Checked += " · " + l.pair("pages_unchecked", l.count(unchecked))
	}
	if n := check.GetWaiting(); n > 0 {
		s.Checked += " · " + l.pair("pages_waiting", l.count(int(n)))
	}
	if n := check.GetNeverRead(); n > 0 {
		s.Checked += " · " + l.pair("pages_never_read", l.count(int(n)))
	}
	if len(changes) == 0 && check.GetCompared() > 0 {
		s.Quiet = l["pages_quiet"]
	}
	if n := check.GetChangesOmitted(); n > 0 {
		s.Omitted = l.format("edits_omitted", l.count(int(n)))
	}
	if n := check.GetUncheckedOmitted(); n > 0 {
		s.UncheckedOmitted = l.format("more", l.count(int(n)))
	}
	return s
}
