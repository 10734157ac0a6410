package markup

import (
	"slices"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html/atom"
)

// rowItem is a cell of an ARIA row, or bare text: that which stands in the row but in none of its cells.
type rowItem struct {
	*node
	bare bool
}

// placeBareText settles the bare text of rows. It keeps a column of its own only where the row
// would otherwise be short of one. Elsewhere it joins a cell, so that no value moves.
func placeBareText(rows []candidateRow) {
	width := 0
	for _, row := range rows {
		width = max(width, len(slices.DeleteFunc(slices.Clone(row.cells), isBare)))
	}
	for i, row := range rows {
		if !slices.ContainsFunc(row.cells, isBare) {
			continue
		}
		items := rowItems(row.cells)
		if len(items) > width {
			items = joinBareText(items)
		}
		rows[i].cells = nil
		for _, item := range items {
			rows[i].cells = append(rows[i].cells, item.node)
		}
	}
}

func isBare(n *node) bool { return n.isText() || n.tag == atom.Br && !n.is(hasCell) }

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

// joinBareText moves each text into the cell before it, or into the next if it is a currency's sign or comes first.
func joinBareText(items []rowItem) (kept []rowItem) {
	for i, item := range items {
		hasNext := i+1 < len(items) && !items[i+1].bare
		isSign := item.has(hasCurrency) && !item.has(hasDigit)
		switch last := len(kept) - 1; {
		case !item.bare:
			kept = append(kept, item)
		case hasNext && (last < 0 || item.prev == nil || isSign):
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

// holder returns a cell, or a block around it if text within it would not be written, as in a picture.
func holder(cell *node) *node {
	if cell.icon != "" || cell.size == 0 && !cell.is(hasCell) || cell.tag == atom.Br {
		return wrapSiblings(cell, cell)
	}
	return cell
}

// keptApart puts bare text in a block if left and right, one of which it is, would fuse into one figure.
func keptApart(bare *node, left, right string) *node {
	end, _ := utf8.DecodeLastRuneInString(left)
	start, _ := utf8.DecodeRuneInString(right)
	if unicode.IsDigit(end) && unicode.IsDigit(start) {
		return wrapSiblings(bare, bare)
	}
	return bare
}
