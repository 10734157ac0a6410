package markup

import "slices"

// placeBareText settles the text that stands in an ARIA row but in none of its cells. It keeps a column of its own
// only where the row would otherwise be short of one. Elsewhere it joins a cell, so that no value moves.
func placeBareText(rows []candidateRow) {
	width := 0
	for _, row := range rows {
		width = max(width, len(slices.DeleteFunc(slices.Clone(row.cells), (*node).isText)))
	}
	for i, row := range rows {
		if len(row.cells) > width {
			rows[i].cells = joinBareText(row.cells)
		}
	}
}

// joinBareText moves each text into the cell before it, or into the next if it is a currency's sign or comes first.
func joinBareText(cells []*node) (kept []*node) {
	for i, c := range cells {
		hasNext := i+1 < len(cells) && takesText(cells[i+1])
		switch {
		case !c.isText():
			kept = append(kept, c)
		case hasNext && (len(kept) == 0 || c.prev == nil || c.has(hasCurrency) && !c.has(hasDigit)):
			cells[i+1].prepend(keptApart(c))
		case len(kept) > 0 && takesText(kept[len(kept)-1]):
			kept[len(kept)-1].append(keptApart(c))
		default:
			kept = append(kept, c)
		}
	}
	return kept
}

// takesText reports whether text that is moved into a cell will be written. In a picture it will not.
func takesText(cell *node) bool {
	return !cell.isText() && cell.icon == "" && (cell.is(hasCell) || cell.size > 0)
}

// keptApart puts a text that has digits in a block, so that they cannot run into those of its new cell.
func keptApart(text *node) *node {
	if text.has(hasDigit) {
		return wrapSiblings(text, text)
	}
	return text
}
