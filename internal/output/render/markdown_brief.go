package render

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/foray/foray/internal/output/display"
)

// passages writes citations as footnotes, which most readers of Markdown show as small numbers.
func (m markdown) passages(passages []passage) string {
	return strings.Join(each(passages, func(p passage) string {
		text := escape(p.Text)
		if p.Mark != nil {
			text += " *(" + p.Mark.Label + ")*"
		}
		if strings.HasSuffix(text, "!") { // or the footnote would be read as an image
			text += " "
		}
		for _, c := range p.Cites {
			text += fmt.Sprintf("[^%d]", c.N)
		}
		return text
	}), " ")
}

func (m markdown) grid(g *grid) {
	m.tableHead(append([]string{""}, g.Columns...)...)
	for _, row := range g.Rows {
		cells := each(row.Cells, func(cell []passage) string { return cmp.Or(m.passages(cell), "–") })
		m.tableRow(append([]string{escape(row.Name)}, cells...)...)
	}
}

func (m markdown) opening() {
	blocks := m.Opening.Blocks
	if blocks != nil {
		m.block("## %s", m.Opening.Heading)
	}
	if m.Written() {
		m.block("%s", m.passages(blocks[0].Passages))
		blocks = blocks[1:]
	}
	if len(blocks) > 0 {
		m.block("- %s", strings.Join(each(blocks, func(b block) string { return m.passages(b.Passages) }), "\n- "))
	}
	coverage := "**" + m.labels.format("pair", m.Coverage.Label, m.Coverage.Value) + "**"
	m.block("%s", display.Join(" · ", coverage, m.InPart, escape(m.Unanswered)))
}

func (m markdown) sections() {
	for _, s := range m.Sections {
		m.block("## %s", escape(s.Heading))
		for _, b := range s.Blocks {
			if b.Grid != nil {
				m.grid(b.Grid)
			} else {
				m.block("%s", m.passages(b.Passages))
			}
		}
	}
}

// barCells is the length of a chart's longest bar, in characters.
const barCells = 20

func (m markdown) charts() {
	if len(m.Charts) > 0 {
		m.section("charts")
	}
	for _, c := range m.Charts {
		m.block("### %s", escape(c.Title))
		m.block("%s", escape(c.Detail))
		if c.Bars != nil {
			m.tableHead(m.labels["subject"], m.labels["value"], "")
		}
		for _, b := range c.Bars {
			if b.Skipped != "" {
				m.tableRow("⋯ "+b.Skipped, "", "")
			}
			notes := append(each(b.Marks, func(t tag) string { return t.Label }), b.Note)
			bar := strings.Repeat("█", int(math.Ceil(barCells*b.length)))
			m.tableRow(escape(b.Name), marked(b.Value, display.Join("; ", notes...)), bar)
		}
		if c.Omitted != "" {
			m.block("%s", escape(c.Omitted))
		}
	}
}

func (m markdown) rivals() {
	for _, page := range m.Rivals {
		m.block("## %s", escape(page.Heading))
		for _, lead := range page.Leads {
			m.block("### %s", escape(lead.Heading))
			if lead.Passages == nil {
				m.block("%s", lead.None)
				continue
			}
			items := each(lead.Passages, func(p passage) string { return m.passages([]passage{p}) })
			m.block("- %s", strings.Join(items, "\n- "))
		}
		if page.Prices != nil {
			m.block("### %s", m.labels["price_gap"])
			m.grid(page.Prices)
		}
		if page.Unknown != nil {
			m.block("### %s", m.labels["not_known"])
			m.openList(page.Unknown)
		}
	}
}

func (m markdown) open() {
	if m.Open != nil {
		m.section("open_questions")
		m.openList(m.Open)
	}
}

func (m markdown) openList(questions []openQuestion) {
	m.line("")
	for _, q := range questions {
		m.line("- %s", marked(q.Question, q.Detail))
	}
}

func (m markdown) method() {
	l := m.labels
	m.section("method")
	if m.HasProse() {
		m.block("%s", l["method_note"])
	}
	m.block("- %s", escape(display.Join(" · ", l.pair("run", m.RunID), l.pair("model", m.Model))))
	coverage := m.Coverage
	shares := each(m.Shares, func(s share) string { return l.format("pair", s.Tag.Label, s.Count) })
	coverage.Detail = strings.Join(shares, " · ")
	for _, f := range append([]figure{coverage}, m.Figures...) {
		m.line("- %s", display.Join(" · ", "**"+l.format("pair", f.Label, f.Value)+"**", f.Detail))
	}
	if questions := m.Researched(); questions != nil {
		m.block("### %s", l["researched"])
		m.block("- %s", strings.Join(each(questions, escape), "\n- "))
	}
	if m.Dropped != nil {
		m.block("### %s", l["dropped"])
		m.block("%s\n", l["dropped_hint"])
	}
	for _, d := range m.Dropped {
		m.line("- %s", marked(d.Value, l.pair("reason", d.Reason)))
	}
}

// footnotes come last, since that is where they are shown wherever they are written.
func (m markdown) footnotes() {
	if m.Citations == nil {
		return
	}
	m.section("quotes")
	for _, c := range m.Citations {
		var blocks []string
		if c.Computed != "" {
			blocks = append(blocks, marked(c.Title+" — "+c.Computed, m.labels["computed"]))
		}
		for _, s := range c.Statements {
			marks := strings.Join(each(s.Tags, func(t tag) string { return t.Label }), ", ")
			blocks = append(blocks, display.Join(" · ", marked(display.Join(" — ", s.About(), s.Text), marks), escape(s.Reason)))
			blocks = append(blocks, each(s.Quotes, footnoteQuote)...)
			if s.Before != nil {
				blocks = append(blocks, m.labels.pair("before", m.value(s.Before)))
				blocks = append(blocks, each(s.Before.Quotes, footnoteQuote)...)
			}
		}
		text := display.Join("\n\n", append(blocks, c.More)...)
		m.block("[^%d]: %s", c.N, strings.ReplaceAll(strings.ReplaceAll(text, "\n", "\n    "), "\n    \n", "\n\n"))
	}
}

func footnoteQuote(q *quote) string {
	source := display.Join(" · ", markdownLink(q.Source.Name(), q.Link), escape(q.Context), q.About)
	return blockquote(q) + "\n> — " + source
}
