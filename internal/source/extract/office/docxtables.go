package office

import (
	"slices"
	"strings"

	"github.com/foray/foray/internal/source/extract/table"
)

func (d *document) table(n *node) {
	rows := n.all("tr")
	// A table of one column, or of one row that holds tables, only frames its content.
	isWide := func(tr *node) bool { return len(tr.all("tc")) > 1 }
	if !slices.ContainsFunc(rows, isWide) || len(rows) == 1 && n.first("tbl") != nil {
		for _, tr := range rows {
			d.blocks(tr)
		}
		return
	}
	d.inCell = true
	laidOut := d.rows(n)
	d.inCell = false
	presumeHeader(laidOut)
	table.Append(d.page, laidOut)
}

// nestedTable spells a table within a cell, row by row.
func (d *document) nestedTable(n *node) string {
	var rows []string
	for _, r := range d.rows(n) {
		var cells []string
		for _, c := range r.Cells {
			cells = append(cells, c.Text)
		}
		rows = append(rows, strings.Join(cells, " | "))
	}
	return "\n" + strings.Join(rows, "; ") + "\n"
}

func (d *document) rows(tbl *node) (rows []table.Row) {
	grid := newColumnGrid(tbl.child("tblGrid"))
	// above holds, by column, the cell that a merged one below it belongs to.
	above := map[int]*table.Cell{}
	for _, tr := range tbl.all("tr") {
		properties := tr.child("trPr")
		if properties.child("del") != nil {
			continue
		}
		tcs := tr.all("tc")
		at := min(max(properties.child("gridBefore").number("val"), 0), maxGridColumns)
		// The cells never move, as above points into them.
		cells := make([]table.Cell, grid.column(at), grid.column(at)+len(tcs))
		starts := map[int]*table.Cell{}
		for _, tc := range tcs {
			column := grid.column(at)
			at += min(max(tc.child("tcPr", "gridSpan").number("val"), 1), maxGridColumns)
			span := max(grid.column(at)-column, 1)
			switch {
			case continuesMerge(tc.child("tcPr", "vMerge")) && above[column] != nil && above[column].ColumnSpan == span:
				above[column].RowSpan++
				starts[column] = above[column]
			case continuesMerge(tc.child("tcPr", "hMerge")) && len(cells) > 0:
				cells[len(cells)-1].ColumnSpan += span
			default:
				cell := d.oneLine(tc).cell()
				cell.ColumnSpan = span
				cell.RowSpan = 1
				cells = append(cells, cell)
				starts[column] = &cells[len(cells)-1]
			}
		}
		above = starts
		isGroup := len(cells) > 0 && cells[0].Bold
		rows = append(rows, table.Row{Cells: cells, Header: properties.child("tblHeader").isOn(), Group: isGroup})
	}
	return rows
}

func continuesMerge(merge *node) bool { return merge != nil && merge.attr("val") != "restart" }

// maxGridColumns is the most columns that Word gives a table.
const maxGridColumns = 63

// columnGrid holds the positions of the grid's columns that are too thin to see. Word
// adds one wherever the borders of two rows are not quite in line.
type columnGrid []int

func newColumnGrid(grid *node) (thin columnGrid) {
	const thinnest = 100 // twentieths of a point
	for i, column := range grid.all("gridCol") {
		if width := column.number("w"); width > 0 && width < thinnest && i < maxGridColumns {
			thin = append(thin, i)
		}
	}
	// Some writers give every column a token width.
	if len(thin) == len(grid.all("gridCol")) {
		return nil
	}
	return thin
}

// column returns the visible column at a position of the grid.
func (thin columnGrid) column(at int) int {
	before, _ := slices.BinarySearch(thin, at)
	return at - before
}
