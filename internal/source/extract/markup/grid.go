package markup

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html/atom"
)

// Bounds on the text of a grid's cells: a value, any other cell after the first, and the first or a header's.
const (
	maxValueBytes     = 30
	maxGridCellBytes  = 160
	maxGridLabelBytes = 600
	maxGridColumns    = 32
)

// markGrids finds the tables that are built of other elements, and marks their rows.
func markGrids(root *node) {
	var last *node
	root.walk(func(n *node) bool {
		if n.size == 0 || n.isText() || n.is(hasTable|hasCode) {
			return false
		}
		if !n.gridRow && last != nil && continuesGrid(n, last) {
			candidateRow{n, cellsOf(n)}.markAsRow()
		}
		if n.gridRow {
			last = n
			n.oneLine = false
			n.unwrapped().oneLine = false
			return false
		}
		if n.columns > 1 {
			wrapRows(n)
		}
		markRows(n)
		return true
	})
}

// continuesGrid reports whether n is made like the row before it, from which only a group's heading parts it.
func continuesGrid(n, last *node) bool {
	if n.classes == noClasses || n.classes != last.classes {
		return false
	}
	cells := cellsOf(n)
	holdsLast := func(up *node) bool { return last.closest(3, func(other *node) bool { return other == up }) != nil }
	isHeading := func(c *node) bool { return c.has(hasHeading) }
	return len(cells) > 2 && len(cells) == len(last.gridCells) && runsAcross(candidateRow{n, cells}) &&
		!slices.ContainsFunc(cells[1:], isHeading) && n.closest(3, holdsLast) != nil
}

// holdsRows reports whether what seems a row is a group of rows.
func holdsRows(row candidateRow) bool {
	return !row.unwrapped().across && slices.ContainsFunc(row.cells, func(c *node) bool {
		cells := cellsOf(c)
		return len(cells) > 2 && runsAcross(candidateRow{c, cells})
	})
}

// cellsOf returns the children of a possible row, or nil if it is none.
func cellsOf(row *node) (cells []*node) {
	if row.has(hasTable) {
		return nil
	}
	for c := row.unwrapped().first; c != nil; c = c.next {
		switch {
		case c.dropped, c.isText() && c.size == 0, c.tag == atom.Br, c.tag == atom.Hr:
		case c.size == 0 && !c.has(hasIcon) && (c.tag == atom.Button || c.classes.floating):
		case c.isText() && len(cells) == 0 && c.size <= maxNameBytes && isRowOfThree(c.parent):
			cells = append(cells, c)
		case c.isText(), c.size > maxGridLabelBytes, len(cells) == maxGridColumns:
			return nil
		default:
			cells = append(cells, c)
		}
	}
	return cells
}

// isRowOfThree reports whether n is laid out or named as a row, and has two elements besides a bare label.
func isRowOfThree(n *node) bool {
	return (n.across || n.traits.any(namedRow)) && countElements(n, 2) == 2
}

// candidateRow is an element with its cells.
type candidateRow struct {
	*node
	cells []*node
}

// markRows marks the children of parent that have one number of cells, if they read as a table.
func markRows(parent *node) {
	if countElements(parent, 2) < 2 {
		return
	}
	var candidates []candidateRow
	for c := range parent.elements() {
		if c.size == 0 || c.level > 0 || c.tag == atom.P || c.size > maxGridLabelBytes*4 {
			continue
		}
		cells := cellsOf(c)
		if len(cells) < 2 || holdsRows(candidateRow{c, cells}) {
			continue
		}
		candidates = append(candidates, candidateRow{c, cells})
	}
	if len(candidates) < 2 {
		return
	}
	rows := tableAmong(parent, candidates)
	for _, row := range rows {
		row.markAsRow()
	}
	if len(rows) > 0 && !isHeaderLike(rows[0].cells[1:]) {
		markDetachedHeader(rows[0].node, len(rows[0].cells))
	}
}

// tableAmong returns the rows that read as a table, each with a cell for every column, or nil.
func tableAmong(parent *node, candidates []candidateRow) []candidateRow {
	if rows := commonestWidth(ungrouped(candidates)); len(rows) > 1 && len(rows[0].cells) > 2 {
		hasManyValues := len(rows[0].cells) > 3 && len(rows) > 2
		if (hasManyValues || isHeaderLike(rows[0].cells[1:])) && readsAsTable(parent, rows) {
			return rows
		}
	}
	rows := commonestWidth(aligned(candidates))
	if len(rows) > 1 && readsAsTable(parent, rows) {
		return rows
	}
	return priceStrip(rows)
}

func commonestWidth(candidates []candidateRow) []candidateRow {
	var counts [maxGridColumns + 1]int
	width := 0
	for _, row := range candidates {
		size := min(len(row.cells), maxGridColumns)
		counts[size]++
		if counts[size] > counts[width] {
			width = size
		}
	}
	return slices.DeleteFunc(slices.Clone(candidates), func(row candidateRow) bool { return len(row.cells) != width })
}

func (row candidateRow) markAsRow() {
	row.gridRow = true
	row.gridCells = row.cells
}

// ungrouped returns the rows that are a label and one box around all their values, with those values as cells.
func ungrouped(candidates []candidateRow) (rows []candidateRow) {
	for _, row := range candidates {
		if len(row.cells) != 2 || !runsAcross(row) || row.cells[1].view != nil {
			continue
		}
		group := row.cells[1].unwrapped()
		values := cellsOf(group)
		isInline := func(c *node) bool { return !c.block }
		if len(values) > 1 && runsAcross(candidateRow{group, values}) && !slices.ContainsFunc(values, isInline) {
			rows = append(rows, candidateRow{row.node, append(row.cells[:1:1], values...)})
		}
	}
	if len(rows)*2 <= len(candidates) {
		return nil
	}
	return rows
}

// priceStrip returns rows with an empty label each, if the first names plans and the second has their prices.
func priceStrip(rows []candidateRow) (labelled []candidateRow) {
	if len(rows) < 2 || !rows[1].mayHavePrice() || rows[0].mayHavePrice() || !isHeaderLike(rows[0].cells) {
		return nil
	}
	isOther := func(c *node) bool { return !c.isPrice() && !priceWords.MatchString(c.text()) }
	if !runsAcross(rows[0]) || !runsAcross(rows[1]) || slices.ContainsFunc(rows[1].cells, isOther) {
		return nil
	}
	for _, row := range rows {
		labelled = append(labelled, candidateRow{row.node, append([]*node{newSpan(row.node, "")}, row.cells...)})
	}
	return labelled
}

// readsAsTable tells a table from a row of cards or of teasers: its rows
// have a label and then values, and something shows that they run across.
func readsAsTable(parent *node, rows []candidateRow) bool {
	body := rows[1:]
	cells, values, icons, across := 0, 0, 0, 0
	for _, row := range body {
		label := row.cells[0]
		if label.size == 0 || label.size <= maxValueBytes && startsWithPrice(label.text()) {
			return false
		}
		if runsAcross(row) {
			across++
		}
		for _, cell := range row.cells[1:] {
			if cell.size > maxGridCellBytes && !cell.has(hasHidden) || cell.has(hasHeading|hasList) {
				return false
			}
			cells++
			if isValue(cell) {
				values++
			}
			if isMark(cell) {
				icons++
			}
		}
	}
	width := len(rows[0].cells)
	switch {
	case width == 2:
		return across == len(body) && len(rows) > 2 && isNamedTable(parent) && values*2 >= cells
	case across == len(body):
		hasCorner := cornerText.MatchString(rows[0].cells[0].text()) && !rows[0].cells[0].has(hasIcon)
		return values*2 >= cells || isNamedTable(parent) && !rows[0].has(hasHeading) ||
			hasCorner && len(body) > 1 && isHeaderLike(rows[0].cells[1:])
	}
	hasHeader := isHeaderLike(rows[0].cells[1:]) && !rows[0].mayHavePrice()
	return icons >= 2 && values*2 >= cells || hasHeader && (values*3 >= cells*2 || isNamedTable(parent) && values > 0)
}

// cornerText matches the cell above the labels of a table's rows.
var cornerText = regexp.MustCompile(`(?i)^(?:|features?|plans?|compare.*)$`)

func runsAcross(row candidateRow) bool {
	inner := row.unwrapped()
	named := (row.traits | inner.traits).any(namedRow) || row.cells[1].traits.any(namedCell)
	return inner.across || named && !inner.stacked
}

func isNamedTable(n *node) bool {
	return n.closest(2, func(up *node) bool { return up.traits.any(namedTable) }) != nil
}

// isMark reports whether a cell is only an icon, a tick or a cross.
func isMark(cell *node) bool {
	const maxBytes = 6
	onlyIcon := cell.has(hasIcon) && (cell.size == 0 || cell.find(isLigature) != nil)
	return onlyIcon || cell.size > 0 && cell.size <= maxBytes && glyphSymbol(cell.text()) != ""
}

var answers = []string{"yes", "no", "unlimited", "included", "not included", "none", "n/a", "custom", "add-on", "free"}

// isValue reports whether a cell is a figure, a mark, a one-word answer or empty.
func isValue(cell *node) bool {
	if cell.size == 0 || isMark(cell) {
		return true
	}
	if cell.size > maxValueBytes || cell.linked > 0 {
		return false
	}
	text := strings.ToLower(cell.text())
	return cell.has(hasDigit|hasIcon) || slices.Contains(answers, text) || !strings.ContainsFunc(text, unicode.IsLetter)
}

// isHeaderLike reports whether each cell starts with a name, and no two with the same.
func isHeaderLike(cells []*node) bool {
	names := map[string]bool{}
	for _, cell := range cells {
		first := cell.firstText()
		if first == nil {
			return false
		}
		name := strings.ToLower(first.text())
		isAnswer := slices.Contains(answers, name) && name != "free" && name != "custom"
		initial, _ := utf8.DecodeRuneInString(name)
		if isAnswer || !unicode.IsLetter(initial) || names[name] {
			return false
		}
		names[name] = true
	}
	return true
}

// markDetachedHeader looks above a grid's first row for a header that is not its sibling, as a sticky one often is not.
func markDetachedHeader(first *node, width int) {
	const maxSteps = 6
	n := first
	for range maxSteps {
		above := n.before()
		if above == nil {
			n = n.parent
			if n == nil {
				return
			}
			continue
		}
		cells := cellsOf(above)
		corners := len(cells) - (width - 1)
		fits := width > 2 && (corners == 0 || corners == 1)
		if fits && runsAcross(candidateRow{above, cells}) && isHeaderLike(cells[corners:]) {
			if corners == 0 {
				// The header leaves out the corner above the labels.
				cells = slices.Insert(cells, 0, newSpan(above, ""))
			}
			candidateRow{above, cells}.markAsRow()
			return
		}
		if above.size > maxNameBytes {
			return
		}
		n = above
	}
}
