package summarize

import (
	"slices"
	"strings"

	"github.com/foray/foray/internal/domain/value"
	"github.com/foray/foray/internal/text/tidy"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// table makes a finding of claims that are the cells of a table. Rows keep the order in which the model gave them.
func (j *job) table(c *cell, claims []*claim) *forayv1.Finding {
	f := j.answered(c, supported)
	table := &forayv1.TypedValue_Table{}
	columns := value.Columns(c.aspect)
	for _, column := range columns {
		table.Columns = append(table.Columns, column.Question)
	}
	rows := map[string]*forayv1.TypedValue_Table_Row{}
	for _, cl := range claims {
		p := addPart(f, cl)
		row := rows[tidy.Fold(cl.row)]
		if row == nil {
			row = newRow(cl.row, p.Evidence, columns)
			rows[tidy.Fold(cl.row)] = row
			table.Rows = append(table.Rows, row)
		}
		if i := slices.Index(table.Columns, cl.column.Question); i > 0 {
			row.Cells[i] = joinParts(row.Cells[i], p)
		}
	}
	value.CompleteTable(c.aspect, table)
	f.TypedValue = &forayv1.TypedValue{Value: &forayv1.TypedValue_Table_{Table: table}}
	f.Value = value.Format(f.TypedValue)
	f.Reason = j.caveat(f)
	if cl := disputed(claims); cl != nil {
		f.Status = conflicting
		f.Reason = "the sources disagree on " + cl.row + ", " + cl.column.Question
	}
	return f
}

// disputed returns a claim that another about the same cell contradicts, or nil.
func disputed(claims []*claim) *claim {
	for i, a := range claims {
		for _, b := range claims[i+1:] {
			if a.sameCell(b) && contradict(a, b, a.conflict || b.conflict) {
				return a
			}
		}
	}
	return nil
}

// newRow returns a row that has only its name. The quotes of each of its cells hold that name.
func newRow(name string, evidence []int32, columns []*forayv1.Aspect) *forayv1.TypedValue_Table_Row {
	row := &forayv1.TypedValue_Table_Row{}
	for range columns {
		row.Cells = append(row.Cells, &forayv1.Part{})
	}
	row.Cells[0] = &forayv1.Part{Value: name, Evidence: evidence, TypedValue: value.Parse(columns[0], name)}
	return row
}

// joinParts puts two values into one cell. If they differ, neither stands as its typed value.
func joinParts(a, b *forayv1.Part) *forayv1.Part {
	if a.Value == "" {
		return b
	}
	joined := &forayv1.Part{Value: a.Value, TypedValue: a.TypedValue}
	joined.Formula = strings.Trim(a.Formula+"; "+b.Formula, "; ")
	joined.Evidence = slices.Compact(slices.Sorted(slices.Values(slices.Concat(a.Evidence, b.Evidence))))
	if a.Value != b.Value {
		joined.Value += "; " + b.Value
	}
	if same, _ := value.Same(a.TypedValue, b.TypedValue); !same {
		joined.TypedValue = nil
	}
	return joined
}
