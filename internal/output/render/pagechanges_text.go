package render

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/foray/foray/internal/domain/pagediff"
	"github.com/foray/foray/internal/output/display"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// The most characters of a line's unchanged stretches, and of its changed ones.
const (
	sameChars    = 60
	changedChars = 200
)

// PageChangeLine is an edit as one line of plain text, without its subject or address:
//
//	Pricing › Team: [$27 → $31] per seat, +$4 (+14.8%)
func PageChangeLine(c *forayv1.PageChange) string {
	before := display.Clip(c.GetBefore(), changedChars)
	after := display.Clip(c.GetAfter(), changedChars)
	var text string
	switch kind := c.GetKind(); {
	case kind == forayv1.PageChange_KIND_PAGE_GONE:
		text = "the page “" + before + "” is gone"
	case kind == forayv1.PageChange_KIND_PAGE_NEW:
		text = "the page “" + after + "” is new"
	case before == "":
		text = "added “" + after + "”"
	case after == "":
		text = "removed “" + before + "”"
	default:
		text = markedLine(pagediff.Marks(display.Line(c.GetBefore()), display.Line(c.GetAfter())))
	}
	return display.Join(": ", display.Line(c.GetContext()), display.Join(", ", text, display.Line(c.GetSize())))
}

func markedLine(spans []pagediff.Span) string {
	var line strings.Builder
	for i, s := range spans {
		removed := display.Clip(s.Removed, changedChars)
		added := display.Clip(s.Added, changedChars)
		lead, _, trail := splitSpaces(s.Removed + s.Added)
		switch {
		case s.Same != "":
			line.WriteString(abridge(s.Same, i > 0, i < len(spans)-1))
		case len(spans) == 1:
			line.WriteString(removed + " → " + added)
		case removed == "":
			line.WriteString(lead + "[added: " + added + "]" + trail)
		case added == "":
			line.WriteString(lead + "[removed: " + removed + "]" + trail)
		default:
			line.WriteString(lead + "[" + removed + " → " + added + "]" + trail)
		}
	}
	return line.String()
}

func splitSpaces(text string) (lead, middle, trail string) {
	middle = strings.TrimLeft(text, " ")
	lead = text[:len(text)-len(middle)]
	middle = strings.TrimRight(middle, " ")
	return lead, middle, text[len(lead)+len(middle):]
}

// abridge keeps the ends of a long unchanged stretch that touch a change, in whole words where it has any.
func abridge(text string, keepStart, keepEnd bool) string {
	runes := []rune(text)
	if len(runes) <= 2*sameChars {
		return text
	}
	var start, end string
	if keepStart {
		start = string(runes[:sameChars])
		if space := strings.LastIndex(start, " "); space > 0 {
			start = start[:space+1]
		}
	}
	if keepEnd {
		end = string(runes[len(runes)-sameChars:])
		end = end[max(0, strings.Index(end, " ")):]
	}
	return start + "…" + end
}

// PageCheckLine says how far a run's watched pages were compared, or nothing if it has none.
func PageCheckLine(check *forayv1.PageCheck) string {
	unchecked := len(check.GetUnchecked()) + int(check.GetUncheckedOmitted())
	if int(check.GetCompared())+unchecked == 0 {
		return ""
	}
	line := display.Count(check.GetCompared(), "watched page") + " compared"
	if unchecked > 0 {
		line += ", and " + display.Number(unchecked) + " not"
	}
	return line + "."
}

// PageChangesText writes all edits for a terminal, page by page, and then the pages that were not compared.
func PageChangesText(w io.Writer, changes []*forayv1.PageChange, check *forayv1.PageCheck) error {
	if len(changes) == 0 && PageCheckLine(check) == "" {
		return nil
	}
	b := bufio.NewWriter(w)
	for rest := slices.Clone(changes); len(rest) > 0; {
		first := rest[0]
		onPage := func(c *forayv1.PageChange) bool { return c.Subject == first.Subject && c.Url == first.Url }
		fmt.Fprintf(b, "\n%s\n", display.Join(": ", display.Line(first.Subject), display.Line(first.Url)))
		for _, c := range rest {
			if onPage(c) {
				fmt.Fprintln(b, " ", PageChangeLine(c))
			}
		}
		rest = slices.DeleteFunc(rest, onPage)
	}
	edits := len(changes) + int(check.GetChangesOmitted())
	fmt.Fprintf(b, "\n%s. %s\n", display.Count(edits, "page edit"), PageCheckLine(check))
	if n := check.GetChangesOmitted(); n > 0 {
		fmt.Fprintln(b, english().format("edits_omitted", display.Number(n)))
	}
	for _, u := range check.GetUnchecked() {
		fmt.Fprintln(b, "Not compared:", display.Line(display.Join(": ", u.Subject, u.Url, u.Reason)))
	}
	return b.Flush()
}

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
	m.tableHead(l["subject"], l["source"], l["reason"])
	for _, row := range slices.Concat(s.Unchecked.First, s.Unchecked.Rest) {
		m.tableRow(escape(row.Subject), markdownLink(row.URL, row.Link), escape(row.Reason))
	}
	if s.UncheckedOmitted != "" {
		m.block("%s", escape(s.UncheckedOmitted))
	}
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

type jsonPageChange struct {
	Subject   string `json:"subject"`
	URL       string `json:"url"`
	Title     string `json:"title"`
	Before    string `json:"before"`
	After     string `json:"after"`
	Context   string `json:"context"`
	Important bool   `json:"important"`
	Kind      string `json:"kind"`
	Size      string `json:"size,omitempty"`
	Watched   bool   `json:"watched,omitempty"`
	BeforeAt  string `json:"before_at,omitempty"`
}

type jsonPageCheck struct {
	Compared         int32        `json:"compared"`
	Unchecked        []jsonUnread `json:"unchecked"`
	UncheckedOmitted int32        `json:"unchecked_omitted,omitempty"`
	ChangesOmitted   int32        `json:"changes_omitted,omitempty"`
}

func pageChangeJSON(c *forayv1.PageChange) jsonPageChange {
	return jsonPageChange{
		Subject: c.GetSubject(), URL: c.GetUrl(), Title: c.GetTitle(), Before: c.GetBefore(), After: c.GetAfter(),
		Context: c.GetContext(), Important: c.GetImportant(), Kind: PageChangeKind(c), Size: c.GetSize(),
		Watched: c.GetWatched(), BeforeAt: stamp(c.GetBeforeAt(), time.RFC3339),
	}
}

func pageCheckJSON(check *forayv1.PageCheck) *jsonPageCheck {
	if check == nil {
		return nil
	}
	return &jsonPageCheck{
		Compared: check.Compared, Unchecked: each(check.Unchecked, unreadJSON),
		UncheckedOmitted: check.UncheckedOmitted, ChangesOmitted: check.ChangesOmitted,
	}
}

// DiffJSON writes an object with the "format", "changes", "page_changes" and "page_check" of result.json.
func DiffJSON(w io.Writer, diff *forayv1.DiffRunsResponse) error {
	return encode(w, struct {
		Format      int              `json:"format"`
		Changes     []jsonChange     `json:"changes"`
		PageChanges []jsonPageChange `json:"page_changes"`
		PageCheck   *jsonPageCheck   `json:"page_check,omitempty"`
	}{jsonFormat, each(diff.Changes, changeJSON), each(diff.PageChanges, pageChangeJSON), pageCheckJSON(diff.PageCheck)})
}
