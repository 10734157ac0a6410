package markup

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html/atom"
)

// rowItem is a cell of an ARIA row, or bare text: text or a line break that is in the row but in none of its cells.
type rowItem struct {
	*node
	bare bool
}

// placeBareText settles the bare text of rows. It keeps a column of its own only where the row
// would otherwise be short of one. Elsewhere it joins a cell, so that no value moves.
func placeBareText(rows []candidateRow) {
	// Bare text at the start of every row is a column of labels.
	labelled := len(rows) > 1 && !slices.ContainsFunc(rows, func(row candidateRow) bool {
		return len(row.cells) == 0 || !isBare(row.cells[0]) || endsInSign(row.cells[0])
	})
	width := 0
	for _, row := range rows {
		width = max(width, len(slices.DeleteFunc(slices.Clone(row.cells), isBare)))
	}
	if labelled {
		width++
	}
	for i, row := range rows {
		if len(row.cells) <= width {
			continue
		}
		items := rowItems(row.cells)
		items[0].bare = items[0].bare && !labelled
		// Marks go first, since a row that fits without them keeps its bare values in their columns.
		if len(items) > width {
			items = joinBareText(items, isWordless)
		}
		if len(items) > width {
			items = joinBareText(items, func(*node) bool { return true })
		}
		rows[i].cells = nil
		for _, item := range items {
			rows[i].cells = append(rows[i].cells, item.node)
		}
	}
}

func isBare(n *node) bool { return n.isText() || n.tag == atom.Br && !n.is(hasCell) }

// isWordless reports whether bare text has no word or number, as a footnote's star has none.
func isWordless(bare *node) bool {
	return !bare.has(hasDigit) && !strings.ContainsFunc(bare.text(), unicode.IsLetter)
}

// endsInSign reports whether bare text ends in a currency's sign that has no amount yet, as "from $" does.
func endsInSign(bare *node) bool {
	end, _ := utf8.DecodeLastRuneInString(strings.TrimSpace(bare.text()))
	return isSign(bare) || unicode.Is(unicode.Sc, end) && !bare.has(hasDigit)
}

// rowItems makes one item of bare text that runs over several lines.
func rowItems(cells []*node) (items []rowItem) {
	for i := 0; i < len(cells); i++ {
		first := cells[i]
		for isBare(first) && i+1 < len(cells) && isBare(cells[i+1]) && cells[i+1].parent == first.parent {
			i++
		}
		item := rowItem{first, isBare(first)}
		if cells[i] != first {
			item.node = wrapSiblings(first, cells[i])
		}
		items = append(items, item)
	}
	return items
}

// joinBareText moves the chosen texts into the cell before each. A currency's sign goes into the
// next cell instead, and so does a text that opens the row or the element around that cell.
func joinBareText(items []rowItem, chosen func(*node) bool) (kept []rowItem) {
	for i, item := range items {
		hasNext := i+1 < len(items) && !items[i+1].bare
		switch last := len(kept) - 1; {
		case !item.bare || !chosen(item.node):
			kept = append(kept, item)
		case hasNext && (last < 0 || item.prev == nil || endsInSign(item.node)):
			cell := holder(items[i+1].node)
			cell.prepend(keptApart(item.node, item.text(), cell.text()))
			items[i+1].node = cell
		case last >= 0 && !kept[last].bare:
			cell := holder(kept[last].node)
			cell.append(keptApart(item.node, cell.text(), item.text()))
			kept[last].node = cell
		default:
			kept = append(kept, item)
		}
	}
	return kept
}

// holder returns a cell that can take more text. Where that text would be lost, as in a picture,
// or struck out, a block around the cell takes its place, with its role and its spans.
func holder(cell *node) *node {
	holdsNoText := cell.icon != "" || cell.isText() || cell.tag == atom.Br || cell.size == 0 && !cell.is(hasCell)
	if !holdsNoText && !cell.struck {
		return cell
	}
	box := wrapSiblings(cell, cell)
	if cell.is(hasCell) {
		box.source = cell.source
		box.role = cell.role
		box.own |= hasCell
	}
	return box
}

// keptApart puts bare text in a block if two texts that are about to meet would fuse into one figure.
func keptApart(bare *node, left, right string) *node {
	end, _ := utf8.DecodeLastRuneInString(left)
	start, _ := utf8.DecodeRuneInString(right)
	if unicode.IsDigit(end) && unicode.IsDigit(start) {
		return wrapSiblings(bare, bare)
	}
	return bare
}
