package value

import (
	"slices"
	"strings"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// ParsePin reads a user's own value as the type that aspect asks for, or returns nil.
// A table is written as Format writes it: "Solo (Price: $5, Seats: 1); Crew (Price: $9)".
func ParsePin(aspect *forayv1.Aspect, text string) *forayv1.TypedValue {
	columns := Columns(aspect)
	if columns == nil {
		return Parse(aspect, text)
	}
	table := &forayv1.TypedValue_Table{}
	for _, c := range columns {
		table.Columns = append(table.Columns, c.Question)
	}
	hasFields := len(columns) == 1
	for _, line := range splitRows(text) {
		row := parseRow(columns, line)
		if row == nil {
			return nil
		}
		table.Rows = append(table.Rows, row)
		hasFields = hasFields || row.Cells[0].Value != line
	}
	if !hasFields { // a remark, such as "Ask their sales team"
		return nil
	}
	CompleteTable(aspect, table)
	return &forayv1.TypedValue{Value: &forayv1.TypedValue_Table_{Table: table}}
}

// PinForm says how to write a value that ParsePin reads.
func PinForm(aspect *forayv1.Aspect) string {
	if columns := Columns(aspect); len(columns) > 1 {
		return "NAME (" + columns[1].Question + ": VALUE, ...); NAME (...)"
	}
	return Form(aspect)
}

// splitRows splits at line breaks, and at semicolons outside brackets.
func splitRows(text string) (rows []string) {
	depth := 0
	lines := strings.Map(func(r rune) rune {
		switch {
		case r == '(':
			depth++
		case r == ')':
			depth--
		case r == ';' && depth == 0:
			return '\n'
		}
		return r
	}, text)
	for line := range strings.Lines(lines) {
		if row := strings.TrimSpace(line); row != "" {
			rows = append(rows, row)
		}
	}
	return rows
}

// parseRow returns nil for a row that was cut short, has no name, or names a column twice.
func parseRow(columns []*forayv1.Aspect, line string) *forayv1.TypedValue_Table_Row {
	texts := make([]string, len(columns))
	current, from := 0, 0
	for at := 0; at < len(line); at++ {
		opens := " ("
		if current > 0 {
			opens = ", "
		}
		if !strings.HasPrefix(line[at:], opens) {
			continue
		}
		rest := line[at+len(opens):]
		i := slices.IndexFunc(columns, func(c *forayv1.Aspect) bool {
			label := c.Question + ":"
			return strings.EqualFold(rest[:min(len(rest), len(label))], label)
		})
		if i <= 0 {
			continue
		}
		texts[current] = line[from:at]
		if texts[i] != "" {
			return nil
		}
		current = i
		from = at + len(opens) + len(columns[i].Question) + 1
		at = from - 1
	}
	last, closed := strings.CutSuffix(line[from:], ")")
	if current == 0 {
		last, closed = line, true
	}
	texts[current] = last
	if !closed || texts[0] == "" || line == "…" {
		return nil
	}
	row := &forayv1.TypedValue_Table_Row{}
	for i, text := range texts {
		cell := &forayv1.Part{Value: strings.TrimSpace(text)}
		if cell.Value != "" {
			cell.TypedValue = Parse(columns[i], text)
		}
		row.Cells = append(row.Cells, cell)
	}
	return row
}
