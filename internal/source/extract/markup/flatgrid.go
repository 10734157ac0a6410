package markup

import (
	"cmp"
	"slices"
)

// wrapRows puts the cells of a CSS grid, which has no element for a row, into rows, if they then read as a table.
func wrapRows(grid *node) {
	var rows []candidateRow
	var children []*node
	size, track := 0, grid.columns
	for c := range grid.elements() {
		size += c.size
		start, end := tracksOf(c, track, grid.columns)
		if start < track || end > grid.columns {
			start, end = tracksOf(c, 0, grid.columns)
			if start == 0 && end >= grid.columns {
				children = append(children, c)
				track = grid.columns
				continue
			}
			row := newRow(grid)
			rows = append(rows, candidateRow{node: row})
			children = append(children, row)
		}
		rows[len(rows)-1].cells = append(rows[len(rows)-1].cells, c)
		track = end
	}
	if track != grid.columns || len(rows) < 2 || size != grid.size {
		return
	}
	rows = flatTable(grid, aligned(rows))
	if rows == nil {
		return
	}
	for _, row := range rows {
		row.adopt(row.cells...)
		row.markAsRow()
	}
	grid.adopt(children...)
	grid.oneLine = false
}

func newRow(grid *node) *node {
	row := newSpan(grid, "")
	row.across = true
	row.block = true
	row.columns = grid.columns
	return row
}

// flatTable returns rows if they are a table, or else nil. It asks for more than
// readsAsTable does, as any set of like boxes may be laid out in a grid.
func flatTable(grid *node, rows []candidateRow) []candidateRow {
	for _, row := range rows {
		if len(row.cells) < 2 || len(row.cells) != len(rows[0].cells) {
			return nil
		}
		for _, cell := range row.cells {
			row.holds |= cell.holds
		}
	}
	lacksLabel := func(row candidateRow) bool {
		first := row.cells[0]
		if first.has(hasDigit) {
			return first.holdsBlocks()
		}
		return isValue(first)
	}
	if !slices.ContainsFunc(rows[1:], lacksLabel) && isHeaderLike(rows[0].cells[1:]) && readsAsTable(grid, rows) {
		return rows
	}
	return priceStrip(rows)
}

const bootstrapTracks = 12

// tracksOf returns the tracks that a cell covers, from start up to end, if next is the first that is free.
func tracksOf(cell *node, next, columns int) (start, end int) {
	start = next
	span := cell.placement.Span
	if columns == bootstrapTracks {
		start += min(cell.classes.offset, columns)
		span = cmp.Or(span, cell.classes.twelfths)
	}
	if cell.placement.Start > 0 {
		start = min(cell.placement.Start, columns) - 1
	}
	switch {
	case span < 0 && cell.placement.Start == 0:
		return next, next + columns
	case span < 0:
		return start, columns
	default:
		return start, start + max(1, min(span, columns))
	}
}

// aligned gives the rows of a grid a cell for each column of the fullest of them,
// where their own cells span several columns or pass over some.
func aligned(rows []candidateRow) []candidateRow {
	isPlaced := func(c *node) bool { return c.placement.Span != 0 || c.placement.Start != 0 || c.classes.twelfths > 0 }
	if !slices.ContainsFunc(rows, func(row candidateRow) bool { return slices.ContainsFunc(row.cells, isPlaced) }) {
		return rows
	}
	model := slices.MaxFunc(rows, func(a, b candidateRow) int { return len(a.cells) - len(b.cells) })
	columns := model.unwrapped().columns
	tracks := cmp.Or(columns, bootstrapTracks)
	var starts []int
	next := 0
	for _, cell := range model.cells {
		var start int
		start, next = tracksOf(cell, next, tracks)
		starts = append(starts, start)
	}
	// Classes such as col-1 and col-2 may also only number the columns.
	if columns == 0 && (next != tracks || model.cells[0].classes.twelfths == 0) {
		return rows
	}
	rows = slices.Clone(rows)
	for i, row := range rows {
		isLikeModel := row.unwrapped().columns == columns && (columns > 0 || row.cells[0].classes.twelfths > 0)
		if len(row.cells) < len(starts) && isLikeModel {
			rows[i].cells = row.cellsAt(starts, tracks)
		}
	}
	return rows
}

// cellsAt returns a cell for each column, given the tracks at which the columns start.
// If a cell starts within a column, it returns the row's cells as they are.
func (row candidateRow) cellsAt(starts []int, tracks int) (cells []*node) {
	fill := func(upTo int, spanned bool) {
		for len(cells) < len(starts) && starts[len(cells)] < upTo {
			filler := newSpan(row.node, "")
			filler.spanned = spanned
			cells = append(cells, filler)
		}
	}
	next := 0
	for _, cell := range row.cells {
		start, end := tracksOf(cell, next, tracks)
		fill(start, false)
		if len(cells) == len(starts) || starts[len(cells)] != start {
			return row.cells
		}
		cells = append(cells, cell)
		fill(end, true)
		next = end
	}
	fill(tracks, false)
	return cells
}
