// Package table lays out a table of any format as the blocks of a page, so that
// every value stays under its column and beside the label of its row.
package table

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/foray/foray/internal/domain/page"
	"github.com/foray/foray/internal/text/tidy"
)

// Cell is a cell as its document gives it. One that a span covers is left out, as in HTML.
type Cell struct {
	// Text is one line, without tabs. It may be empty.
	Text string
	// Name is the start of Text that names a row or a column, if the cell also
	// describes it, as a plan's price does under its name. Empty means all of Text.
	Name string
	// ColumnSpan and RowSpan count the columns and rows that the cell covers. Zero means 1.
	ColumnSpan, RowSpan int
	// Label says that the document marks the cell as naming its row.
	Label bool
	// Bold says that all of the text is bold, which may be all that marks a header.
	Bold bool
}

func (c *Cell) name() string { return cmp.Or(c.Name, c.Text) }

// Row is a row as its document gives it.
type Row struct {
	Cells []Cell
	// Header says that the document marks the row as naming the columns.
	Header bool
	// Group says that the row's first cell heads the rows below it. A cell that spans the table always does.
	Group bool
	// Page and Setting go to the row's block.
	Page    int
	Setting page.Setting
}

// Bounds on what every row of a table repeats: its header, and each label of its path.
const (
	maxHeaderBytes = 1000
	maxLabelChars  = 1000
)

// Append adds a table to the end of p, as a block for each row that is not empty.
// The rows of a header become one line, in which a column reads "Price / Yearly".
// If no row is marked as a header, the first is one only if it plainly names the columns.
// A table that is nearly all spans and padding is added as lines of text.
func Append(p *page.Page, rows []Row) {
	lines, ok := layOut(rows)
	if !ok {
		appendText(p, rows)
		return
	}
	markHeaders(lines)
	w := writer{page: p, table: -1}
	w.write(lines)
}

// Continue is like Append, but rows that have no header, and as many
// columns as the page's last table, go under the header of that table.
func Continue(p *page.Page, rows []Row) {
	lines, ok := layOut(rows)
	last := len(p.Tables) - 1
	hasHeader := slices.ContainsFunc(lines, func(l line) bool { return l.Header && !l.isGroup() })
	fits := ok && last >= 0 && len(lines) > 0 && len(p.Tables[last].Columns) == len(lines[0].slots)
	if !fits || hasHeader || standsOut(lines) {
		Append(p, rows)
		return
	}
	w := writer{page: p, table: last, header: headerLine(p.Tables[last].Columns)}
	w.write(lines)
}

// appendText adds each row as a line that puts no cell in a column.
func appendText(p *page.Page, rows []Row) {
	for _, row := range rows {
		var texts []string
		for _, cell := range row.Cells {
			if cell.Text != "" {
				texts = append(texts, cell.Text)
			}
		}
		if len(texts) > 0 {
			p.Blocks = append(p.Blocks, page.Block{Text: strings.Join(texts, " · "), Page: row.Page, Setting: row.Setting})
		}
	}
}

// writer adds lines to a page, under the header and the group that came last.
type writer struct {
	page *page.Page
	// table is an index into the page's tables, or -1 before the first.
	table  int
	header string
	group  string
}

func (w *writer) write(lines []line) {
	if len(w.header) > maxHeaderBytes {
		w.header = ""
	}
	for len(lines) > 0 {
		taken := 1
		switch first := lines[0]; {
		case first.isGroup():
			w.group = shorten(first.slots[0].name(), maxLabelChars)
			w.add(first, page.Block{Text: first.slots[0].Text})
		case first.Header:
			for taken < len(lines) && lines[taken].Header && !lines[taken].isGroup() {
				taken++
			}
			w.writeHeader(lines[:taken])
		default:
			w.writeRow(first, first.texts(), first.path())
		}
		lines = lines[taken:]
	}
}

func (w *writer) add(from line, b page.Block) {
	b.Page = from.Page
	b.Setting = from.Setting
	w.page.Blocks = append(w.page.Blocks, b)
}

func (w *writer) startTable(columns [][]string) {
	w.table = len(w.page.Tables)
	w.page.Tables = append(w.page.Tables, page.Table{Columns: columns})
}

// writeHeader starts a table. What a header's cells say beyond their names becomes its first row.
func (w *writer) writeHeader(lines []line) {
	width := len(lines[0].slots)
	columns := make([][]string, width)
	details := make([]string, width)
	for i := range width {
		columns[i], details[i] = headerColumn(lines, i)
	}
	w.startTable(columns)
	w.group = ""
	w.header = headerLine(columns)
	w.add(lines[0], page.Block{Text: w.header})
	if len(w.header) > maxHeaderBytes {
		w.header = ""
	}
	if strings.Join(details, "") != "" {
		w.writeRow(lines[0], details, nil)
	}
}

// headerColumn returns the names that a header's lines give a column, and what else they say of it.
func headerColumn(lines []line, column int) (names []string, details string) {
	var rests []string
	for y, l := range lines {
		s := l.slots[column]
		if s.Text == "" || y > 0 && s.Cell == lines[y-1].slots[column].Cell {
			continue
		}
		name := s.shown
		if strings.HasPrefix(s.shown, s.name()) {
			name = s.name()
		}
		names = append(names, name)
		if rest := strings.TrimSpace(s.shown[len(name):]); rest != "" {
			rests = append(rests, rest)
		}
	}
	return tidy.Distinct(names), strings.Join(tidy.Distinct(rests), " ")
}

func headerLine(columns [][]string) string {
	names := make([]string, len(columns))
	for i, path := range columns {
		names[i] = strings.Join(path, " / ")
	}
	return strings.Join(names, "\t")
}

func (w *writer) writeRow(from line, cells, path []string) {
	if w.table < 0 {
		w.startTable(nil)
	}
	if w.group != "" {
		path = slices.Insert(path, 0, w.group)
	}
	row := &page.Row{Table: w.table, Path: path, Cells: cells}
	w.add(from, page.Block{Text: strings.Join(cells, "\t"), Header: w.header, Row: row})
}

// path returns the labels of a line: its first cell, those marked as labels, and
// one that tells apart the rows under a label that spans them.
func (l line) path() (labels []string) {
	for i, s := range l.slots[:max(1, len(l.slots)-1)] {
		if i > 0 {
			if s.Cell == l.slots[i-1].Cell {
				continue
			}
			subdivides := l.slots[i-1].RowSpan > 1 && isWords(s.Text)
			if !s.Label && !subdivides {
				break
			}
		}
		switch {
		case s.Text == "":
		case s.repeat:
			labels = append(labels, shorten(s.name(), maxLabelChars))
		default:
			labels = append(labels, s.name())
		}
	}
	return tidy.Distinct(labels)
}

// isWords reports whether a cell could be a name, and is no figure, tick or answer.
func isWords(text string) bool {
	answers := []string{"yes", "no", "included", "not included", "unlimited", "none", "n/a"}
	return strings.ContainsFunc(text, unicode.IsLetter) && !strings.ContainsFunc(text, unicode.IsDigit) &&
		!strings.ContainsAny(text, "✓✗[") && !slices.Contains(answers, strings.ToLower(text))
}
