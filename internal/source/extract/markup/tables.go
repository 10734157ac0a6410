package markup

import (
	"slices"
	"strconv"

	"golang.org/x/net/html/atom"

	"github.com/foray/foray/internal/domain/page"
	"github.com/foray/foray/internal/source/extract/table"
)

// maxCellBytes is the most text in a cell of data; more is a column of a page's layout.
const maxCellBytes = 2000

// tableState describes the table that was written last, which the next may continue.
type tableState struct {
	// model is its first row, and end the number of the page's blocks after it.
	model *node
	end   int
	// headerOnly says that it had a header and no other row.
	headerOnly bool
	// shared says that its header stood alone, and so is for all the parts below.
	shared bool
	// level is that of the heading between it and the table before, or 0.
	level int
}

// writeTable writes n as rows, if it is a table of data rather than of layout.
func (r *renderer) writeTable(n *node) bool {
	if !n.is(hasTable) || r.oneLine {
		return false
	}
	var parts tableParts
	if !parts.gather(n) || !isData(n, parts.rows) {
		return false
	}
	placeBareText(parts.rows)
	r.flush()
	for _, caption := range parts.captions {
		r.element(caption)
		r.flush() // within code, the end of a block only breaks the line
	}
	var rows []table.Row
	for i, row := range parts.rows {
		written := r.row(row)
		written.Header = row.isHeader(i == 0)
		limitRowSpans(written.Cells, parts.rows[i:])
		rows = append(rows, written)
	}
	r.appendTable(parts.rows[0].node, rows)
	return true
}

// writeGrid writes first and the rows that follow it as a table, and returns the last of them.
func (r *renderer) writeGrid(first *node) (last *node) {
	r.flush()
	var rows []table.Row
	for c := first; c != nil && (c.gridRow || c.dropped || c.size == 0); c = c.next {
		if c.gridRow {
			row := candidateRow{c, c.gridCells}
			written := r.row(row)
			written.Header = c == first && r.isGridHeader(row)
			rows = append(rows, written)
		}
		last = c
	}
	r.appendTable(first, rows)
	return last
}

// isGridHeader reports whether the first row of a grid is set apart as its header.
func (r *renderer) isGridHeader(row candidateRow) bool {
	next := row.after()
	standsAlone := next == nil || !next.gridRow
	continues := r.tables.model != nil && r.tables.model.classes == row.classes && row.cells[0].size > 0
	isSetApart := standsAlone && !continues || row.cells[1].has(hasHeading)
	return isSetApart && isHeaderLike(row.cells[1:])
}

// appendTable adds rows to the page. A table that is cut into parts has its header only above the first.
func (r *renderer) appendTable(model *node, rows []table.Row) {
	continues := r.continuesTable(model, rows)
	level := topLevel(r.page.Blocks[r.tables.end:])
	if continues {
		table.Continue(r.page, rows)
	} else {
		table.Append(r.page, rows)
	}
	headerOnly := len(rows) > 0 && !slices.ContainsFunc(rows, func(row table.Row) bool { return !row.Header })
	shared := headerOnly || continues && r.tables.shared
	r.tables = tableState{model: model, end: len(r.page.Blocks), headerOnly: headerOnly, shared: shared, level: level}
}

// topLevel returns the level of the highest heading among blocks, or 0.
func topLevel(blocks []page.Block) (level int) {
	for _, b := range blocks {
		if b.Level > 0 && (level == 0 || b.Level < level) {
			level = b.Level
		}
	}
	return level
}

// continuesTable reports whether rows, of which model is the first, are a part of the table before them.
func (r *renderer) continuesTable(model *node, rows []table.Row) bool {
	const maxBetween = 2
	previous := r.tables
	if previous.model == nil {
		return false
	}
	between := r.page.Blocks[previous.end:]
	isSibling := model.gridRow && model.parent == previous.model.parent && model.classes == previous.model.classes
	if len(between) > maxBetween && (!isSibling || len(between) > maxGridColumns) {
		return false
	}
	// Prices under a heading of their own, such as those of add-ons, may well have columns of their own.
	isHeading := func(b page.Block) bool { return b.Level > 0 }
	isPrice := func(cell table.Cell) bool { return startsWithPrice(cell.Text) }
	if !previous.shared && slices.ContainsFunc(between, isHeading) && slices.ContainsFunc(rows[0].Cells, isPrice) {
		return false
	}
	if previous.headerOnly || model.gridRow {
		return previous.headerOnly || previous.model.gridRow
	}
	one, other := tableOf(model), tableOf(previous.model)
	// The sections under one header have headings of one rank. Any other starts something else.
	isSection := previous.shared && topLevel(between) == previous.level
	return one != nil && other != nil && one.classes == other.classes && (one.classes != noClasses || isSection)
}

func tableOf(row *node) *node { return row.closest(8, func(up *node) bool { return up.is(hasTable) }) }

type tableParts struct {
	rows     []candidateRow
	captions []*node
}

// gather finds rows and captions. It fails on text that is in neither.
func (t *tableParts) gather(n *node) bool {
	for c := n.first; c != nil; c = c.next {
		switch {
		case c.dropped:
		case c.isText():
			if c.size > 0 {
				return false
			}
		case c.tag == atom.Caption:
			t.captions = append(t.captions, c)
		case c.tag == atom.Tr, c.role == "row":
			t.rows = append(t.rows, candidateRow{c, fillSkipped(markedCells(c, nil))})
		case !t.gather(c):
			return false
		}
	}
	return true
}

// markedCells appends the cells within n, and any bare text among them.
func markedCells(n *node, cells []*node) []*node {
	for c := n.first; c != nil; c = c.next {
		switch {
		case c.dropped, c.isText() && c.size == 0:
		case !c.is(hasCell) && c.has(hasCell):
			cells = markedCells(c, cells)
		case c.is(hasCell), c.size > 0, c.has(hasIcon), c.role != "presentation" && c.role != "none":
			cells = append(cells, c)
		}
	}
	return cells
}

// fillSkipped puts an empty cell in each column that aria-colindex passes over.
func fillSkipped(cells []*node) (filled []*node) {
	column := 1
	for _, c := range cells {
		index, _ := strconv.Atoi(c.attr("aria-colindex"))
		// In a real table, a gap may be that of a cell that spans rows.
		skips := c.tag != atom.Td && c.tag != atom.Th && len(filled) > 0
		for ; skips && column < min(index, maxGridColumns); column++ {
			filled = append(filled, newSpan(c.parent, ""))
		}
		filled = append(filled, c)
		column = max(column, index) + max(1, span(c, "colspan"))
	}
	return filled
}

func isData(n *node, rows []candidateRow) bool {
	hasColumns := slices.ContainsFunc(rows, func(row candidateRow) bool { return len(row.cells) > 1 })
	if n.role == "presentation" || !hasColumns {
		return false
	}
	if rows[0].isHeader(false) {
		return true
	}
	for _, row := range rows {
		for _, cell := range row.cells {
			if cell.has(hasTable) || len(rows) == 1 && cell.has(hasHeading) || cell.size > maxCellBytes {
				return false
			}
		}
	}
	return true
}

// isHeader reports whether a row is marked as naming the columns. A first row may do so in bold alone.
func (row candidateRow) isHeader(first bool) bool {
	if row.parent.tag == atom.Thead {
		return true
	}
	if len(row.cells) < 2 {
		return false
	}
	mayBeBold := first && isHeaderLike(row.cells[1:])
	for _, cell := range row.cells[1:] {
		boldsAll := func(c *node) bool { return (c.tag == atom.B || c.tag == atom.Strong) && c.size == cell.size }
		if cell.tag != atom.Th && cell.role != "columnheader" && (!mayBeBold || cell.find(boldsAll) == nil) {
			return false
		}
	}
	return true
}

// limitRowSpans ends each span with the group of rows that it starts in, as a browser does.
func limitRowSpans(cells []table.Cell, rest []candidateRow) {
	for i := range cells {
		span := 1
		for span < min(cells[i].RowSpan, len(rest), maxRowSpan) && rest[span].parent == rest[0].parent {
			span++
		}
		cells[i].RowSpan = span
	}
}

// maxRowSpan is the span of a cell that reaches to the end of its group.
const maxRowSpan = 1000
