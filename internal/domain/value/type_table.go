package value

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/foray/foray/internal/text/cut"
	"github.com/foray/foray/internal/text/token"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

var tableType = &Type{
	Enum: forayv1.AspectType_ASPECT_TYPE_TABLE, Name: "table", Label: "Table", HasColumns: true,
	field:   "table",
	columns: (*forayv1.Aspect).GetColumns,
	parse:   unparsed,
}

// A table's functions call those of its cells' types through Types, which an initializer may not refer to.
func init() {
	for _, t := range []*Type{tableType, plansType} {
		t.form = tableForm
		t.format = formatTable
		t.check = checkTable
		t.same = sameTable
		t.show = showTable
	}
}

// Columns returns the columns that a model fills for an aspect, each as an aspect whose question is the column's name.
// The first names the row. It returns nil unless the aspect is a table.
func Columns(aspect *forayv1.Aspect) []*forayv1.Aspect {
	t := TypeOf(aspect)
	if !t.IsTable() {
		return nil
	}
	var columns []*forayv1.Aspect
	for _, c := range t.columns(aspect) {
		columns = append(columns, OfColumn(c))
	}
	return columns
}

// OfColumn returns the aspect that a column's cells answer.
func OfColumn(c *forayv1.Aspect_Column) *forayv1.Aspect {
	return &forayv1.Aspect{Question: c.GetName(), Type: c.GetType(), Choices: c.GetChoices(), Unit: c.GetUnit()}
}

// IsTable reports whether the type's answers are rows.
func (t *Type) IsTable() bool { return t.columns != nil }

// CompleteTable appends the columns that code works out from the checked cells of those that Columns returns.
// A second call changes nothing.
func CompleteTable(aspect *forayv1.Aspect, table *forayv1.TypedValue_Table) {
	if complete := TypeOf(aspect).complete; complete != nil && len(table.GetColumns()) == len(Columns(aspect)) {
		complete(table)
	}
}

func tableForm(aspect *forayv1.Aspect) string {
	lines := []string{"a table with these columns, of which the first names the row; leave out a cell that is not stated"}
	for _, c := range Columns(aspect) {
		var notes []string
		if meaning := TypeOf(aspect).meanings[c.Question]; meaning != "" {
			notes = append(notes, meaning)
		}
		if TypeOf(c) != Text {
			notes = append(notes, Form(c))
		}
		if notes == nil {
			notes = []string{"a few words"}
		}
		lines = append(lines, fmt.Sprintf("- %q: %s", cut.OneLine(c.Question), strings.Join(notes, "; ")))
	}
	return strings.Join(lines, "\n")
}

// maxTableChars bounds a table's one-line text. The table itself is kept whole.
const maxTableChars = 600

// formatTable ends with an ellipsis if it leaves rows out.
func formatTable(v *forayv1.TypedValue) string {
	const more = "; …"
	table := v.GetTable()
	text := ""
	for i, row := range table.GetRows() {
		next := FormatRow(table, row)
		if i > 0 {
			next = text + "; " + next
		}
		if utf8.RuneCountInString(next+more) > maxTableChars {
			if i == 0 {
				text = PrefixChars(next, maxTableChars-utf8.RuneCountInString(more))
			}
			return text + more
		}
		text = next
	}
	return text
}

// FormatRow writes one row of a table on a line, without the cells that only repeat others.
func FormatRow(table *forayv1.TypedValue_Table, row *forayv1.TypedValue_Table_Row) string {
	var fields []string
	for i := 1; i < statedColumns(table); i++ {
		label := table.Columns[i]
		if BillingUnstated(table, i, cellAt(row, i)) {
			label = "Billing not stated"
		}
		if text := cellAt(row, i).GetValue(); text != "" {
			fields = append(fields, label+": "+text)
		}
	}
	text := cellAt(row, 0).GetValue()
	if fields != nil {
		text += " (" + strings.Join(fields, ", ") + ")"
	}
	return cut.OneLine(text)
}

// cellAt returns nil for a cell that a row lacks.
func cellAt(row *forayv1.TypedValue_Table_Row, i int) *forayv1.Part {
	if i < 0 || i >= len(row.GetCells()) {
		return nil
	}
	return row.Cells[i]
}

// checkTable checks a table's shape. Each cell is checked apart, as an answer to its column.
func checkTable(c Claim) error {
	table := c.TypedValue.GetTable()
	absent := func(i int32) bool { return i < 0 || int(i) >= len(c.Evidence) }
	for _, row := range table.GetRows() {
		if len(row.GetCells()) != len(table.Columns) || cellAt(row, 0).GetValue() == "" {
			return errors.New("a row of the table has no name, or not one cell for each column")
		}
		for _, cell := range row.Cells {
			if cell.GetValue() != "" && len(cell.Evidence) == 0 || slices.ContainsFunc(cell.GetEvidence(), absent) {
				return errors.New("a cell of the table has no evidence")
			}
		}
	}
	return nil
}

// FieldChange is a difference between two tables.
type FieldChange struct {
	// Row is the row's name. Column is empty if the whole row came or went.
	Row, Column string
	// Before and After are the field, or the whole row as one. One of them may be nil or have no value.
	Before, After *forayv1.Part
}

// CompareTables lists what differs, row by row and field by field. Rows pair by name, in any order.
func CompareTables(before, after *forayv1.TypedValue_Table) []FieldChange {
	return CompareTablesFunc(before, after, func(_, _ *forayv1.Part) bool { return false })
}

// CompareTablesFunc is CompareTables, and also lists the fields of one value that differ tells apart.
func CompareTablesFunc(before, after *forayv1.TypedValue_Table, differ func(a, b *forayv1.Part) bool) []FieldChange {
	fields := func(a, b *forayv1.TypedValue_Table_Row) []FieldChange {
		return compareRows(before, after, a, b, differ)
	}
	named := func(a, b *forayv1.TypedValue_Table_Row) bool { return sameName(cellAt(a, 0), cellAt(b, 0)) }
	// Equal rows pair off first, because several rows may have one name.
	gone, added := pairOff(before.GetRows(), slices.Clone(after.GetRows()), func(a, b *forayv1.TypedValue_Table_Row) bool {
		return named(a, b) && fields(a, b) == nil
	})
	var changes []FieldChange
	for _, old := range gone {
		i := slices.IndexFunc(added, func(row *forayv1.TypedValue_Table_Row) bool { return named(old, row) })
		if i < 0 {
			changes = append(changes, FieldChange{Row: cellAt(old, 0).GetValue(), Before: wholeRow(before, old)})
			continue
		}
		changes = append(changes, fields(old, added[i])...)
		added = slices.Delete(added, i, i+1)
	}
	for _, row := range added {
		changes = append(changes, FieldChange{Row: cellAt(row, 0).GetValue(), After: wholeRow(after, row)})
	}
	return changes
}

func wholeRow(table *forayv1.TypedValue_Table, row *forayv1.TypedValue_Table_Row) *forayv1.Part {
	var evidence []int32
	for _, cell := range row.GetCells() {
		evidence = append(evidence, cell.GetEvidence()...)
	}
	slices.Sort(evidence)
	return &forayv1.Part{Value: FormatRow(table, row), Evidence: slices.Compact(evidence)}
}

// compareRows leaves out the columns that only one table has, because a new question is no news of the subject.
func compareRows(
	before, after *forayv1.TypedValue_Table, old, row *forayv1.TypedValue_Table_Row,
	differ func(a, b *forayv1.Part) bool,
) []FieldChange {
	var changes []FieldChange
	for i := 1; i < statedColumns(after); i++ {
		j := slices.Index(before.Columns, after.Columns[i])
		a, b := cellAt(old, j), cellAt(row, i)
		if j >= 0 && (!sameCell(a, b) || differ(a, b)) {
			changes = append(changes, FieldChange{cellAt(row, 0).GetValue(), after.Columns[i], a, b})
		}
	}
	return changes
}

func sameTable(a, b *forayv1.TypedValue) bool {
	return CompareTables(a.GetTable(), b.GetTable()) == nil
}

// sameName tells "Pro" from "Pro+", which the words alone would not.
func sameName(a, b *forayv1.Part) bool {
	if same, known := Same(a.GetTypedValue(), b.GetTypedValue()); known {
		return same
	}
	x, y := a.GetValue(), b.GetValue()
	return token.Same(x, y) && strings.Count(x, "+") == strings.Count(y, "+")
}

func sameCell(a, b *forayv1.Part) bool {
	if same, known := Same(a.GetTypedValue(), b.GetTypedValue()); known {
		return same
	}
	x, y := a.GetValue(), b.GetValue()
	return slices.Equal(textTerms(x), textTerms(y)) && signs(x) == signs(y)
}

// signs returns the ticks, crosses and other signs of a text that say something, but are no words.
func signs(text string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune("✓✗+<>∞", r) {
			return r
		}
		return -1
	}, text)
}

type tableJSON struct {
	Columns []string     `json:"columns"`
	Rows    [][]cellJSON `json:"rows"`
}

type cellJSON struct {
	Value      string  `json:"value"`
	TypedValue any     `json:"typed_value"`
	Formula    string  `json:"formula"`
	Evidence   []int32 `json:"evidence"`
}

func showTable(v *forayv1.TypedValue) Display {
	table := v.GetTable()
	out := tableJSON{Columns: append([]string{}, table.GetColumns()...), Rows: [][]cellJSON{}}
	for _, row := range table.GetRows() {
		cells := make([]cellJSON, len(table.Columns))
		for i := range cells {
			c := cellAt(row, i)
			cells[i] = cellJSON{c.GetValue(), Show(c.GetTypedValue()).JSON, c.GetFormula(), []int32{}}
			cells[i].Evidence = append(cells[i].Evidence, c.GetEvidence()...)
		}
		out.Rows = append(out.Rows, cells)
	}
	return Display{Text: formatTable(v), JSON: out}
}
