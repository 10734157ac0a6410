package office

import (
	"maps"
	"slices"
	"sort"
	"strings"

	"github.com/foray/foray/internal/source/extract/footnote"
)

// This file finds where the tables of a sheet start and end.

// startsTable reports whether the first row has several cells, or names some columns of the next.
func startsTable(rows []sheetRow) bool {
	if rows[0].isWide() || len(rows) == 1 {
		return rows[0].isWide() && !isPreamble(rows)
	}
	next := rows[1]
	isOver := next.number == rows[0].number+1 && rows[0].cells[0].column > next.cells[0].column
	return isOver && next.isWide() && !next.hasValue()
}

// isPreamble reports whether the first row is a name and a value, such as "Exported by, Ann", above a wider header.
func isPreamble(rows []sheetRow) bool {
	const maxPreambleRows = 10
	left := rows[0].cells[0].column
	for i, r := range rows[:min(len(rows), maxPreambleRows)] {
		if r.cells[len(r.cells)-1].column > left+1 {
			isNext := i > 0 && r.number == rows[i-1].number+1
			return isNext && len(r.cells) > 2 && r.cells[0].column == left && !r.hasValue()
		}
	}
	return false
}

// tableEnd returns the number of rows in the table that starts rows. A blank row
// ends it only if another table follows, or nothing but notes.
func tableEnd(rows []sheetRow) int {
	// end is past the last row that surely belongs, and apart says that a blank row has come since.
	end, apart := 1, false
	for i := 1; i < len(rows); i++ {
		apart = apart || rows[i].number > rows[i-1].number+1
		switch {
		case apart && startsTable(rows[i:]) && isNewHeader(rows[i:], rows[0]):
			return end
		case rows[i].isWide(), !apart && !isSentence(rows[i].cells[0].Text):
			end = i + 1
			apart = false
		}
	}
	return end
}

func isSentence(text string) bool {
	return strings.Count(text, " ") > 6 || strings.HasSuffix(text, ".") || footnote.Starts(text)
}

// isNewHeader reports whether the first row, which follows a blank one, names columns anew.
func isNewHeader(rows []sheetRow, earlier sheetRow) bool {
	first := rows[0]
	if first.hasValue() || len(rows) == 1 {
		return false
	}
	sameColumns := slices.EqualFunc(first.cells, earlier.cells, func(a, b sheetCell) bool { return a.column == b.column })
	if earlier.isBold() {
		return first.isBold()
	}
	return first.isBold() || rows[1].hasValue() && (!sameColumns || first.cells[0].Text == earlier.cells[0].Text ||
		namesValues(first, rows[1]))
}

// namesValues reports whether each cell of a row, but for its first, is over a value.
func namesValues(names, values sheetRow) bool {
	return len(values.cells) == len(names.cells) &&
		!slices.ContainsFunc(values.cells[1:], func(c sheetCell) bool { return !isValue(c.Cell) })
}

func usedColumns(rows []sheetRow) []int {
	used := map[int]bool{}
	for _, r := range rows {
		for _, c := range r.cells {
			used[c.column] = true
		}
	}
	return slices.Sorted(maps.Keys(used))
}

// splitSideBySide cuts rows at each empty column that another table, with labels of its own, follows.
func splitSideBySide(rows []sheetRow) (tables [][]sheetRow) {
	const maxTables = 8
	columns := usedColumns(rows)
	hasValues := map[int]bool{}
	for _, r := range rows {
		for _, c := range r.cells {
			hasValues[c.column] = hasValues[c.column] || isValue(c.Cell)
		}
	}
	start := 0
	for i := 2; i+1 < len(columns) && len(tables) < maxTables; i++ {
		isLabels := !hasValues[columns[i]] && hasValues[columns[i+1]] && hasValues[columns[i-1]]
		if columns[i] > columns[i-1]+1 && i-start > 1 && isLabels {
			tables = append(tables, within(rows, columns[start], columns[i-1]))
			start = i
		}
	}
	return append(tables, within(rows, columns[start], columns[len(columns)-1]))
}

func within(rows []sheetRow, first, last int) (cut []sheetRow) {
	for _, r := range rows {
		from := sort.Search(len(r.cells), func(i int) bool { return r.cells[i].column >= first })
		to := sort.Search(len(r.cells), func(i int) bool { return r.cells[i].column > last })
		r.cells = r.cells[from:to]
		if len(r.cells) > 0 {
			cut = append(cut, r)
		}
	}
	return cut
}
