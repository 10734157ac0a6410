package office

import (
	"slices"
	"sort"

	"github.com/foray/foray/internal/domain/page"
	"github.com/foray/foray/internal/source/extract/line"
	"github.com/foray/foray/internal/source/extract/table"
)

// sheet is a grid on which people set out titles, tables and notes as they please.
type sheet struct {
	// rows holds the rows that are not blank, from the top.
	rows []sheetRow
	// merges holds the last place of each merged cell, by its first.
	merges        map[place]place
	hidden        bool
	hiddenColumns [][2]int
	budget        *cellBudget
}

// place counts from 1.
type place struct{ row, column int }

type sheetRow struct {
	number int
	hidden bool
	// cells holds those that are not empty, from the left.
	cells []sheetCell
}

type sheetCell struct {
	table.Cell
	column int
}

func (r sheetRow) isWide() bool { return len(r.cells) > 1 }

func (r sheetRow) hasValue() bool {
	return slices.ContainsFunc(r.cells, func(c sheetCell) bool { return isValue(c.Cell) })
}

func (r sheetRow) isBold() bool {
	return !slices.ContainsFunc(r.cells, func(c sheetCell) bool { return !c.Bold })
}

// write adds the sheet as paragraphs and tables.
func (s *sheet) write(p *page.Page) error {
	for rows := s.rows; len(rows) > 0; {
		if !startsTable(rows) {
			s.writeLine(p, rows[0])
			rows = rows[1:]
			continue
		}
		end := tableEnd(rows)
		for _, part := range splitSideBySide(rows[:end]) {
			if err := s.writeTable(p, part); err != nil {
				return err
			}
		}
		rows = rows[end:]
	}
	return nil
}

func (s *sheet) isHidden(column int) bool {
	return slices.ContainsFunc(s.hiddenColumns, func(r [2]int) bool { return r[0] <= column && column <= r[1] })
}

func (s *sheet) writeLine(p *page.Page, r sheetRow) {
	var b page.Block
	b.Hidden = r.hidden
	for _, c := range r.cells {
		b.Text = line.JoinLines([]string{b.Text, c.Text})
		b.Hidden = b.Hidden || s.isHidden(c.column)
	}
	if r.isBold() && !isSentence(b.Text) && !r.hasValue() {
		b.Level = 2
	}
	if b.Hidden {
		b.Text = hiddenLabel + " " + b.Text
	}
	b.Hidden = b.Hidden || s.hidden
	p.Blocks = append(p.Blocks, b)
}

func (s *sheet) writeTable(p *page.Page, rows []sheetRow) error {
	columns := usedColumns(rows)
	if err := s.budget.spendSlots(len(rows), len(columns)); err != nil {
		return err
	}
	hidden := make([]bool, len(columns))
	for x, column := range columns {
		hidden[x] = s.isHidden(column)
	}
	// coveredUntil holds, by column, the number of the last row that a merged cell covers.
	coveredUntil := make([]int, len(columns))
	laidOut := make([]table.Row, len(rows))
	for y, r := range rows {
		out := &laidOut[y]
		out.Setting.Hidden = s.hidden || r.hidden
		for x, column := range columns {
			if coveredUntil[x] >= max(r.number, 1) {
				continue
			}
			cell := r.at(column)
			if last, merged := s.merges[place{r.number, column}]; merged && cell.Text != "" {
				cell.RowSpan = sort.Search(len(rows)-y, func(i int) bool { return rows[y+i].number > last.row })
				for i := x; i < len(columns) && columns[i] <= last.column && coveredUntil[i] < r.number; i++ {
					coveredUntil[i] = last.row
					cell.ColumnSpan++
				}
			}
			if cell.Text != "" && (hidden[x] || r.hidden && column == r.cells[0].column) {
				cell.Text = line.JoinLines([]string{hiddenLabel, cell.Text})
				out.Setting.Hidden = true
			}
			out.Cells = append(out.Cells, cell)
		}
		out.Group = !r.isWide() && r.isBold()
	}
	presumeHeader(laidOut)
	table.Append(p, laidOut)
	return nil
}

func (r sheetRow) at(column int) table.Cell {
	i, found := slices.BinarySearchFunc(r.cells, column, func(c sheetCell, column int) int { return c.column - column })
	if !found {
		return table.Cell{}
	}
	return r.cells[i].Cell
}
