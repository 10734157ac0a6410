package table

import (
	"slices"

	"github.com/foray/foray/internal/domain/value"
)

// Spans and padding make a small document into a large table, so both are bounded by what the document gives.
const (
	// A table may have baseSlots, and slotsPerCell more for each of its cells.
	baseSlots, slotsPerCell = 1024, 32
	// Its repeats may take baseRepeatBytes, and repeatsPerByte more for each byte of its text, up to
	// maxRepeatBytes. Past that, they read as an ellipsis.
	baseRepeatBytes, repeatsPerByte, maxRepeatBytes = 16 << 10, 32, 1 << 20
	// maxRepeatChars is how much of a cell is repeated in the other places that it spans.
	maxRepeatChars = 200
	// minReach is the column that a span may reach in any table. In one of more cells, it is their number.
	minReach = 256
)

// MaxColumnSpan is the widest span that HTML allows. Pages use spans up to it to mean a whole row.
const MaxColumnSpan = 1000

// slot is one place of the grid, and the cell that covers it.
type slot struct {
	*Cell
	// repeat says that the cell starts further left or further up.
	repeat bool
	// shown is the text at this place.
	shown string
}

// line is a row with a slot for every column.
type line struct {
	*Row
	slots []slot
}

// layOut places each cell in all the slots that it spans. It leaves out rows that say nothing of their own.
// It fails if the table would be out of all proportion to its cells.
func layOut(rows []Row) (lines []line, ok bool) {
	cells, textBytes := 0, 0
	for _, row := range rows {
		cells += len(row.Cells)
		for _, cell := range row.Cells {
			textBytes += len(cell.Text)
		}
	}
	reach := max(minReach, cells)
	width, ok := measure(rows, reach, baseSlots+slotsPerCell*cells)
	if !ok {
		return nil, false
	}
	g := newGrid(min(reach, width), min(baseRepeatBytes+repeatsPerByte*textBytes, maxRepeatBytes))
	for _, row := range rows {
		placed := line{slots: g.place(row.Cells)}
		if placed.hasOwnText() {
			slots := slices.Repeat([]slot{g.empty}, width)
			copy(slots, placed.slots)
			lines = append(lines, line{&row, slots})
		}
	}
	return lines, true
}

// measure returns the width of a table, and whether it fits in maxSlots.
func measure(rows []Row, reach, maxSlots int) (width int, fits bool) {
	g := newGrid(reach, 0)
	height := 0
	// A span past the last column takes no slots, but it does take time.
	steps := maxSlots + MaxColumnSpan*len(rows)
	for _, row := range rows {
		placed := line{slots: g.place(row.Cells)}
		if placed.hasOwnText() {
			width = max(width, placed.usedWidth())
			height++
		}
		steps -= max(len(placed.slots), len(g.above))
		if steps < 0 || width*height > maxSlots {
			return 0, false
		}
	}
	return width, true
}

func (l line) hasOwnText() bool {
	return slices.ContainsFunc(l.slots, func(s slot) bool { return !s.repeat && s.Text != "" })
}

// usedWidth counts the columns up to the last in which a cell starts. A span past it adds no column.
func (l line) usedWidth() int {
	width := len(l.slots)
	for width > 1 && l.slots[width-1].Cell == l.slots[width-2].Cell {
		width--
	}
	return width
}

// grid places rows from the top down.
type grid struct {
	// above holds, by column, the cell that reaches down from an earlier row.
	above []overhang
	empty slot
	// reach is the column at which spans end.
	reach int
	// repeatBytes is how much more text may be repeated.
	repeatBytes int
	// buffer holds the row that was placed last.
	buffer []slot
}

func newGrid(reach, repeatBytes int) *grid {
	return &grid{empty: slot{Cell: &Cell{}}, reach: reach, repeatBytes: repeatBytes}
}

type overhang struct {
	cell *Cell
	rows int
}

// place returns the slots of the next row, which are valid until it is called again.
func (g *grid) place(cells []Cell) []slot {
	slots := g.buffer[:0]
	for i := range cells {
		for g.covered(len(slots)) {
			slots = append(slots, g.takeFromAbove(len(slots)))
		}
		cell := &cells[i]
		start := len(slots)
		slots = append(slots, slot{Cell: cell, shown: cell.Text})
		for len(slots)-start < cell.ColumnSpan && len(slots) < g.reach && !g.covered(len(slots)) {
			slots = append(slots, g.repeatOf(cell))
		}
		for column := start; cell.RowSpan > 1 && column < min(len(slots), g.reach); column++ {
			for len(g.above) <= column {
				g.above = append(g.above, overhang{})
			}
			g.above[column] = overhang{cell, cell.RowSpan - 1}
		}
	}
	// A short row may end before a cell that reaches down on its right.
	for column := len(slots); column < len(g.above); column++ {
		if g.covered(column) {
			slots = append(slots, slices.Repeat([]slot{g.empty}, column-len(slots))...)
			slots = append(slots, g.takeFromAbove(column))
		}
	}
	g.buffer = slots
	return slots
}

func (g *grid) covered(column int) bool { return column < len(g.above) && g.above[column].rows > 0 }

func (g *grid) takeFromAbove(column int) slot {
	g.above[column].rows--
	return g.repeatOf(g.above[column].cell)
}

func (g *grid) repeatOf(cell *Cell) slot {
	s := slot{Cell: cell, repeat: true}
	switch {
	case g.repeatBytes > 0:
		s.shown = shorten(cell.Text, maxRepeatChars)
	case cell.Text != "":
		s.shown = "…"
	}
	g.repeatBytes -= len(s.shown)
	return s
}

// shorten cuts a text that is to be repeated, but never within a figure.
func shorten(text string, maxChars int) string {
	start := value.PrefixChars(text, maxChars)
	if len(start) < len(text) {
		return start + "…"
	}
	return text
}

func (l line) texts() []string {
	texts := make([]string, len(l.slots))
	for i, s := range l.slots {
		texts[i] = s.shown
	}
	return texts
}

// isGroup reports whether the line has one cell, which heads the rows below it.
func (l line) isGroup() bool {
	first := l.slots[0]
	if first.repeat || len(l.slots) < 2 {
		return false
	}
	if slices.ContainsFunc(l.slots, func(s slot) bool { return s.Cell != first.Cell && s.Text != "" }) {
		return false
	}
	return l.Group || l.Header || l.slots[1].Cell == first.Cell
}
