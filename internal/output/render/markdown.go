package render

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/foray/foray/internal/output/display"
)

// markdown writes report.md. Its writer is buffered, and reports the first error when flushed.
type markdown struct {
	*report
	w io.Writer
}

func (r *report) markdown(w io.Writer) error {
	m := markdown{r, w}
	m.head()
	m.opening()
	m.changes()
	m.pageChanges()
	if r.MatrixLeads() {
		m.matrix()
	}
	m.sections()
	m.rivals()
	m.tables()
	m.charts()
	if r.FindingsLead() {
		m.findings()
	}
	m.open()
	m.block("---")
	m.block("**%s**", m.labels["appendix"])
	if r.Matrix != nil && !r.MatrixLeads() {
		m.matrix()
	}
	if !r.FindingsLead() {
		m.findings()
	}
	m.candidates()
	m.gaps()
	m.unread()
	if len(r.Notices) > 0 {
		m.section("notices")
		m.line("")
		for _, n := range r.Notices {
			m.line("- %s", escape(n))
		}
	}
	if r.Matrix != nil {
		m.evidence()
	}
	m.method()
	m.sources()
	m.footnotes()
	return nil
}

func (m markdown) line(format string, args ...any) { fmt.Fprintf(m.w, format+"\n", args...) }

func (m markdown) block(format string, args ...any) { m.line("\n"+format, args...) }

func (m markdown) section(key string) { m.block("## %s", m.labels[key]) }

func (m markdown) tableRow(cells ...string) { m.line("| %s |", strings.Join(cells, " | ")) }

func (m markdown) tableHead(cells ...string) {
	m.line("")
	m.tableRow(each(cells, escape)...)
	m.line("|%s", strings.Repeat("---|", len(cells)))
}

func (m markdown) head() {
	m.line("# %s", escape(m.Title))
	if m.Goal != "" {
		m.block("%s", escape(m.Goal))
	}
	m.block("%s", escape(display.Join(" · ", m.Status.Label, m.Date)))
	for _, note := range m.Notes {
		m.block("> %s", escape(note))
	}
}

func (m markdown) changes() {
	if m.Since == "" && len(m.Changes) == 0 {
		return
	}
	m.section("changes")
	if m.Since != "" {
		m.block("%s", escape(m.Since))
	}
	if len(m.Changes) == 0 {
		m.block("%s", m.NoChanges())
	}
	side := func(key string, c *cell) {
		if c == nil {
			m.block("%s", m.labels.format("pair", "**"+m.labels[key]+"**", "–"))
			return
		}
		m.block("%s", m.labels.format("pair", "**"+m.labels[key]+"**", m.value(c)))
		m.quotes(c)
	}
	for _, c := range m.Changes {
		m.block("### %s", escape(display.Join(" · ", c.Subject, c.Aspect)))
		if c.Note != "" {
			m.block("%s", escape(c.Note))
		}
		side("before", c.Before)
		side("after", c.After)
	}
}

func (m markdown) matrix() {
	m.section("matrix")
	m.tableHead(append([]string{m.Matrix.Corner}, m.Matrix.Aspects...)...)
	for _, row := range m.Matrix.Rows {
		cells := []string{escape(row.Name)}
		if row.Taken {
			cells[0] += " (" + escape(row.Site) + ")"
		}
		for _, c := range row.Cells {
			cells = append(cells, display.Join(" ", m.value(c), refs(c.Quotes)))
		}
		m.tableRow(cells...)
	}
	m.line("")
	for _, t := range m.Matrix.Filters {
		if t.Key != "supported" {
			m.line("- %s", m.labels.format("pair", "*"+t.Label+"*", t.Help))
		}
	}
}

func (m markdown) findings() {
	groups := m.FindingGroups()
	if m.FindingsLead() {
		m.section("findings")
		if groups == nil {
			m.block("%s", m.labels["no_findings"])
		}
	} else if groups != nil {
		m.section("other_findings")
	}
	for _, g := range groups {
		m.block("### %s", escape(g.Name))
		for _, c := range g.Cells {
			m.finding(c)
		}
	}
}

func (m markdown) gaps() {
	if len(m.Gaps) == 0 {
		return
	}
	l := m.labels
	m.section("gaps")
	m.tableHead(l["subject"], l["aspect"], l["status"], l["reason"])
	for _, g := range m.Gaps {
		m.tableRow(escape(g.Subject), escape(g.What), g.Tag.Label, escape(g.Reason))
	}
}

func (m markdown) evidence() {
	m.section("evidence")
	for _, row := range m.Matrix.Rows {
		m.block("### %s", escape(row.Name))
		for _, c := range row.Cells {
			m.block("#### %s", escape(c.Aspect))
			m.finding(c)
		}
	}
}

func (m markdown) sources() {
	if len(m.Sources) == 0 {
		return
	}
	m.section("sources")
	m.line("")
	for _, s := range m.Sources {
		link := markdownLink(s.Name(), s.Link)
		m.line("%d. %s", s.N, display.Join(" · ", link, escape(s.Host), s.Party, m.labels.pair("fetched", s.Latest)))
	}
}

func (m markdown) finding(c *cell) {
	m.block("%s", display.Join(" · ", m.value(c), escape(c.Reason), c.PagesRead))
	m.quotes(c)
	l := m.labels
	for _, refused := range c.Refused {
		m.block("%s", escape(display.Join(" · ", l.pair("refused_answer", refused.Value), l.pair("reason", refused.Reason))))
		for _, q := range refused.Quotes {
			m.quote(q)
		}
	}
	links := func(pages []unreadPage) string {
		return strings.Join(each(pages, func(p unreadPage) string { return markdownLink(p.URL, p.Link) }), ", ")
	}
	s := c.Searched
	read := l.pair("pages_read", display.Join(", ", links(s.Read), s.MoreRead))
	list := display.Join("\n- ", read, l.pair("unread", links(s.Unread)), l.pair("words_tried", escape(s.Words)))
	if list != "" {
		m.block("- %s", list)
	}
}

func (m markdown) value(c *cell) string { return marked(c.Value, c.notes()) }

func marked(text, marks string) string {
	if marks == "" {
		return escape(text)
	}
	return display.Join(" ", escape(text), "*("+escape(marks)+")*")
}

// quotes writes each quote once, under the parts that cite it.
// Markdown cannot fold, so it only counts those that report.html folds away.
func (m markdown) quotes(c *cell) {
	shown := map[*quote]bool{}
	parts := slices.Concat(c.Parts, []*part{{Quotes: c.Loose}})
	for _, row := range c.Records {
		parts = append(parts, row.Fields...)
	}
	for _, p := range parts {
		for _, q := range p.Quotes.First {
			shown[q] = true
		}
	}
	var above []string
	for _, q := range c.Quotes {
		if !shown[q] {
			continue
		}
		if q.backs != nil && !slices.Equal(q.backs, above) {
			m.block("- %s", strings.Join(each(q.backs, escape), "\n- "))
		}
		above = q.backs
		m.quote(q)
	}
	if more := len(c.Quotes) - len(shown); more > 0 {
		m.block("%s (report.html)", m.labels.pair("more_quotes", m.labels.count(more)))
	}
}

func (m markdown) quote(q *quote) {
	m.block("%s", blockquote(q))
	link := markdownLink(q.Source.Name(), q.Link)
	m.line(`> — \[%d\] %s`, q.Source.N, display.Join(" · ", link, escape(q.Context), q.About))
}

// blockquote ends each line of a quote with two spaces, Markdown's line break, so that a table's rows stay apart.
func blockquote(q *quote) string {
	return "> " + strings.Join(each(strings.Split(q.Text, "\n"), escape), "  \n> ") + "\n>"
}

// refs cites the sources of quotes by number, each linked to its page.
func refs(quotes []*quote) string {
	var out []string
	cited := map[*source]bool{}
	for _, q := range quotes {
		if !cited[q.Source] {
			cited[q.Source] = true
			out = append(out, markdownLink(fmt.Sprintf("[%d]", q.Source.N), q.Source.Link))
		}
	}
	return strings.Join(out, " ")
}

func markdownLink(text, link string) string {
	if link == "" {
		return escape(text)
	}
	if strings.Contains(link, ";") {
		// A destination's entities are decoded, and this may hold one.
		link = strings.ReplaceAll(link, "&", "&amp;")
	}
	return "[" + escape(text) + "](" + link + ")"
}
