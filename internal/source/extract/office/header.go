package office

import (
	"regexp"
	"slices"
	"strings"

	"github.com/foray/foray/internal/source/extract/table"
)

var (
	cellValue = regexp.MustCompile(`^(?i:(?:\pL{3} ?)?[^\pL\d]*\d[^\pL]*\pL{0,2}|.*\p{Sc} ?\d.*|` +
		`[✓✔✗✘×x–-]|\[.*|yes|no|true|false)$`)
	year = regexp.MustCompile(`^(?:\pL+[ -]?)?(?:19|20)\d\d$`)
)

// isValue reports whether a cell is a figure or an answer, and so not the name of a column.
func isValue(c table.Cell) bool {
	text := strings.TrimPrefix(c.Text, hiddenLabel+" ")
	return cellValue.MatchString(text) && !year.MatchString(text)
}

// presumeHeader marks the first row as a header if it could be one, since people seldom mark
// it. Two columns are as often pairs of a name and a value, so there only figures may follow it.
func presumeHeader(rows []table.Row) {
	first := slices.IndexFunc(rows, func(r table.Row) bool { return len(r.Cells) > 1 })
	if first < 0 || first+1 == len(rows) || slices.ContainsFunc(rows[first].Cells, isValue) {
		return
	}
	endsInWords := func(r table.Row) bool { return len(r.Cells) > 1 && r.Cells[1].Text != "" && !isValue(r.Cells[1]) }
	hasNames := slices.ContainsFunc(rows[first].Cells[1:], func(c table.Cell) bool { return c.Text != "" })
	if hasNames && (len(rows[first].Cells) > 2 || !slices.ContainsFunc(rows[first+1:], endsInWords)) {
		rows[first].Header = true
	}
}
