package render

import (
	"slices"
	"strconv"

	"github.com/foray/foray/internal/domain/value"
	"github.com/foray/foray/internal/output/display"
)

// tableSubjectsShown is how many subjects a table shows before it folds the rest away.
const tableSubjectsShown = 20

// table joins the tables of all subjects for one aspect.
type table struct {
	Title, Corner string
	Columns       []tableColumn
	// Cells has a cell for each subject. One without records says why.
	Cells []*cell

	plans bool
}

type tableColumn struct {
	Label string
	name  string
	// filled says that some row has a value in it.
	filled bool
}

// tables joins each column of the matrix that has a table in it.
func (r *report) tables() (tables []table) {
	for col, aspect := range r.Matrix.Aspects {
		t := table{Title: aspect, Corner: r.Matrix.Corner}
		for _, row := range r.Matrix.Rows {
			c := row.Cells[col]
			r.addColumns(&t, c)
			// On the web page the matrix fills while this section stands still.
			if c.Status() != "pending" || !Researching(r.run) {
				t.Cells = append(t.Cells, c)
			}
		}
		if t.Columns != nil {
			tables = append(tables, t)
		}
	}
	return tables
}

// addColumns goes by name, because a stale table may have the columns of an earlier study.
func (r *report) addColumns(t *table, c *cell) {
	if c.Records == nil {
		return
	}
	own := c.finding.TypedValue.GetTable()
	t.plans = t.plans || value.IsPlans(own)
	for i, name := range own.Columns {
		at := slices.IndexFunc(t.Columns, func(column tableColumn) bool { return column.name == name })
		if at < 0 {
			at = len(t.Columns)
			t.Columns = append(t.Columns, tableColumn{Label: r.columnLabel(own, i), name: name})
		}
		if slices.ContainsFunc(c.Records, func(row record) bool { return row.field(name) != nil }) {
			t.Columns[at].filled = true
		}
	}
}

// filled returns the table without its empty columns.
func (t table) filled() table {
	t.Columns = slices.DeleteFunc(slices.Clone(t.Columns), func(c tableColumn) bool { return !c.filled })
	return t
}

// Fields returns a row's field for each column, and nil for one that it leaves open.
func (t table) Fields(row record) []*part {
	return each(t.Columns, func(c tableColumn) *part { return row.field(c.name) })
}

// foldedTable is a table whose Rest, if it has any, starts out closed behind the label More.
type foldedTable struct {
	First, Rest table
	More        string
}

// TableList is the tables, folded for the template "tables".
func (r *report) TableList() any {
	return each(r.Tables, func(t table) foldedTable {
		cells := fold(r.labels, t.Cells, tableSubjectsShown)
		out := foldedTable{First: t.filled(), Rest: t.filled(), More: cells.More}
		out.First.Cells = cells.First
		out.Rest.Cells = cells.Rest
		return out
	})
}

func (m markdown) tables() {
	if m.Tables == nil {
		return
	}
	m.section("tables")
	for _, t := range m.Tables {
		t = t.filled()
		m.block("### %s", escape(t.Title))
		labels := each(t.Columns, func(c tableColumn) string { return c.Label })
		m.tableHead(slices.Concat([]string{t.Corner}, labels, []string{m.labels["source"]})...)
		for _, c := range t.Cells {
			if c.Records == nil {
				m.tableRow(append([]string{escape(c.Subject), m.value(c)}, make([]string, len(t.Columns))...)...)
			}
			for _, row := range c.Records {
				cells := append([]string{marked(c.Subject, c.marks())}, each(t.Fields(row), m.field)...)
				m.tableRow(append(cells, refs(row.quotes()))...)
			}
		}
	}
}

func (m markdown) field(p *part) string {
	if p == nil {
		return ""
	}
	return escape(m.withFormula(p.Value, p.Formula))
}

// addTables adds a sheet for each table: Plans, Plans2, Table, Table2 and so on.
func (s sheets) addTables() error {
	counts := map[string]int{}
	for _, t := range s.Tables {
		name := "Table"
		if t.plans {
			name = "Plans"
		}
		counts[name]++
		if counts[name] > 1 {
			name += strconv.Itoa(counts[name])
		}
		if err := s.book.addSheet(name, s.tableColumns(t), s.tableRows(t)); err != nil {
			return err
		}
	}
	return nil
}

func (s sheets) tableColumns(t table) []column {
	columns := []column{{t.Corner, 22}}
	for _, own := range t.Columns {
		width := 14
		for _, c := range t.Cells {
			for _, row := range c.Records {
				if p := row.field(own.name); p != nil {
					width = max(width, s.width(p.typed, "", p.Value), min(30, len(p.Value)+2))
				}
			}
		}
		columns = append(columns, column{own.Label, float64(max(width, min(30, len(own.Label)+4)))})
	}
	return append(columns, column{s.labels["status"], 18}, column{s.labels["source"], 48}, column{s.labels["aspect"], 30})
}

// tableRows gives a subject without a table one row too, with its status and any other answer.
func (s sheets) tableRows(t table) func(func([]entry) bool) {
	return func(yield func([]entry) bool) {
		for _, c := range t.Cells {
			status := entry{value: c.labels(), look: cellLook(c)}
			if c.Records == nil {
				status.value = display.Join(": ", c.labels(), c.Value)
			}
			rows := c.Records
			if rows == nil {
				rows = []record{{}}
			}
			for _, row := range rows {
				fields := each(t.Fields(row), s.fieldEntry)
				about := []entry{status, sourcesEntry(row.quotes()), {value: t.Title}}
				if !yield(slices.Concat([]entry{subjectEntry(c.Subject)}, fields, about)) {
					return
				}
			}
		}
	}
}

func (s sheets) fieldEntry(p *part) entry {
	if p == nil {
		return entry{}
	}
	e := entry{value: s.withFormula(p.Value, p.Formula)}
	marks := ""
	if p.Formula != "" {
		e.look.fill = derivedFill
		marks = s.labels["derived"]
	}
	if p.qualified {
		return e
	}
	return s.typed(e, p.typed, marks)
}
