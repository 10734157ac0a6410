package render

import (
	"io"
	"slices"
	"strings"
	"time"

	"github.com/foray/foray/internal/domain/pagediff"
	"github.com/foray/foray/internal/output/display"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func (m markdown) pageChanges() {
	s := m.PageSection()
	if s == nil {
		return
	}
	l := m.labels
	m.section("page_changes")
	m.block("%s", escape(s.Checked))
	if s.Quiet != "" {
		m.block("%s", escape(s.Quiet))
	}
	for _, p := range slices.Concat(s.Pages.First, s.Pages.Rest) {
		m.block("### %s", display.Join(" · ", escape(p.Subject), markdownLink(p.Name, p.Link)))
		if p.Since != "" {
			m.block("%s", escape(p.Since))
		}
		m.line("")
		for _, e := range p.Edits {
			m.line("- %s", m.pageEdit(e))
		}
	}
	if s.Omitted != "" {
		m.block("%s", escape(s.Omitted))
	}
	if len(s.Unchecked.First) == 0 {
		return
	}
	m.block("### %s", l["pages_unchecked"])
	m.unreadTable(slices.Concat(s.Unchecked.First, s.Unchecked.Rest), s.UncheckedOmitted)
}

// pageEdit strikes out what was removed, and sets what was added in bold.
func (m markdown) pageEdit(e PageEdit) string {
	var before, after strings.Builder
	for _, s := range e.Spans {
		before.WriteString(s.Same + s.Removed)
		after.WriteString(s.Same + s.Added)
	}
	label := e.Label
	if e.Watched {
		label += ", " + m.labels["edit_watched"]
	}
	text := m.markedEdit(e.Spans)
	switch {
	case before.Len() == 0:
		text = m.labels.pair("edit_added", escape(after.String()))
	case after.Len() == 0:
		text = m.labels.pair("edit_removed", escape(before.String()))
	}
	return display.Join(" · ", "**"+escape(label)+"**", escape(e.Context), text, escape(e.Size))
}

// markedEdit sets each change apart by spaces, without which Markdown's marks do not hold beside a sign.
func (m markdown) markedEdit(spans []pagediff.Span) string {
	var parts []string
	wrap := func(mark, text string) string {
		if strings.TrimSpace(text) == "" {
			return ""
		}
		return mark + escape(strings.TrimSpace(text)) + mark
	}
	for _, s := range spans {
		parts = append(parts, wrap("", s.Same), display.Join(" → ", wrap("~~", s.Removed), wrap("**", s.Added)))
	}
	return display.Join(" ", parts...)
}

func (s sheets) pageEditColumns() []column {
	l := s.labels
	return []column{
		{s.Matrix.Corner, 22},
		{l["edit_kind"], 16},
		{l["edit_important"], 12},
		{l["context"], 34},
		{l["before"], 50},
		{l["after"], 50},
		{l["edit_size"], 20},
		{l["source"], 44},
	}
}

// pageEditRows has a row for each edit and for each page that was not compared, and then the counts.
func (s sheets) pageEditRows(yield func([]entry) bool) {
	l := s.labels
	var rows [][]entry
	for _, c := range s.run.GetPageChanges() {
		mark := ""
		if c.Watched {
			mark = l["edit_watched"]
		} else if c.Important {
			mark = "✓"
		}
		address, link := pageLink(c.Url)
		rows = append(rows, []entry{
			subjectEntry(display.Line(c.Subject)),
			{value: l.get("edit_" + PageChangeKind(c))},
			{value: mark},
			{value: display.Line(c.Context)},
			{value: display.Line(c.Before)},
			{value: display.Line(c.After)},
			{value: l.editSize(c)},
			{value: address, link: link},
		})
	}
	section := s.PageSection()
	blank := entry{value: ""}
	for _, p := range slices.Concat(section.Unchecked.First, section.Unchecked.Rest) {
		source := entry{value: p.URL, link: p.Link}
		rows = append(rows, []entry{
			subjectEntry(p.Subject), {value: l["pages_unchecked"]}, blank, {value: p.Reason}, blank, blank, blank, source,
		})
	}
	notes := display.Join("\n", section.Checked, section.Quiet, section.Omitted)
	slices.Values(append(rows, []entry{blank, blank, blank, {value: notes}}))(yield)
}

type jsonPageChange struct {
	Subject   string         `json:"subject"`
	URL       string         `json:"url"`
	Title     string         `json:"title"`
	Before    string         `json:"before"`
	After     string         `json:"after"`
	Context   string         `json:"context"`
	Important bool           `json:"important"`
	Kind      string         `json:"kind"`
	Price     *jsonPriceMove `json:"price,omitempty"`
	Watched   bool           `json:"watched,omitempty"`
	BeforeAt  string         `json:"before_at,omitempty"`
}

type jsonPageCheck struct {
	Compared         int32        `json:"compared"`
	Unchecked        []jsonUnread `json:"unchecked"`
	UncheckedOmitted int32        `json:"unchecked_omitted,omitempty"`
	ChangesOmitted   int32        `json:"changes_omitted,omitempty"`
	Waiting          int32        `json:"waiting"`
	NeverRead        int32        `json:"never_read"`
}

func pageChangeJSON(c *forayv1.PageChange) jsonPageChange {
	out := jsonPageChange{
		Subject: c.GetSubject(), URL: c.GetUrl(), Title: c.GetTitle(), Before: c.GetBefore(), After: c.GetAfter(),
		Context: c.GetContext(), Important: c.GetImportant(), Kind: PageChangeKind(c),
		Watched: c.GetWatched(), BeforeAt: stamp(c.GetBeforeAt(), time.RFC3339),
	}
	if c.GetPrice() != nil {
		out.Price = new(priceMoveJSON(c.Price))
	}
	return out
}

func pageCheckJSON(check *forayv1.PageCheck) *jsonPageCheck {
	if check == nil {
		return nil
	}
	return &jsonPageCheck{
		Compared: check.Compared, Unchecked: each(check.Unchecked, unreadJSON),
		UncheckedOmitted: check.UncheckedOmitted, ChangesOmitted: check.ChangesOmitted, Waiting: check.Waiting,
		NeverRead: check.NeverRead,
	}
}

type jsonDiff struct {
	Format      int              `json:"format"`
	Changes     []jsonChange     `json:"changes"`
	PageChanges []jsonPageChange `json:"page_changes"`
	PageCheck   *jsonPageCheck   `json:"page_check,omitempty"`
}

func diffJSON(changes []*forayv1.Change, edits []*forayv1.PageChange, check *forayv1.PageCheck) jsonDiff {
	return jsonDiff{jsonFormat, each(changes, changeJSON), each(edits, pageChangeJSON), pageCheckJSON(check)}
}

// DiffJSON writes an object with the "format", "changes", "page_changes" and "page_check" of result.json.
func DiffJSON(w io.Writer, diff *forayv1.DiffRunsResponse) error {
	return encode(w, diffJSON(diff.Changes, diff.PageChanges, diff.PageCheck))
}
