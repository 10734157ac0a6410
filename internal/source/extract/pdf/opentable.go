package pdf

import (
	"cmp"
	"slices"
)

// This file finds the extent and the columns of an open table: one whose cells are not all drawn.

const (
	// lookAround is how many rows up and down a phrase is compared with.
	lookAround = 8
	// maxColumns is the most that a printed table has.
	maxColumns = 100
)

// tableExtent returns the rows of the table that rows[at], which has several phrases, is the first such row of.
func (l layout) tableExtent(rows []row, floor, at int) (start, end int) {
	end = at + 1
	for i := end; i < len(rows) && l.mayFollow(rows[at:i], rows[i], i-end); i++ {
		if len(rows[i]) > 1 || i == end && l.hangsFrom(rows[at:i], rows[i][0]) {
			end = i + 1
		}
	}
	start = at
	for start > floor && l.standsOn(rows[start:end], rows[start-1]) {
		start--
	}
	return start, end
}

// mayFollow reports whether next could be a line of a table, which ends in some lines that may not belong to it.
func (l layout) mayFollow(table []row, next row, doubtful int) bool {
	last := table[len(table)-1]
	size := max(last[0].size, table[0][0].size)
	gap := next.box().y.from - last.box().y.to
	if next.isRuled() || gap > 3.5*size || gap > 1.5*size && len(table) > 2 && gap > 2.5*widestGap(table) {
		return false
	}
	if len(next) > 1 {
		hasBody := slices.ContainsFunc(table, func(r row) bool { return len(r) > 1 && !r.isBold() })
		isHeader := next.isBold() && !slices.ContainsFunc(next, phrase.isFigure)
		if hasBody && isHeader {
			return false
		}
		sure := len(table) - doubtful
		return doubtful == 0 || keepsColumns(table[:sure], table[sure], next)
	}
	p := next[0]
	isSentence := p.wordCount() > 7 || endsSentence(p.text)
	switch {
	case p.size > 1.12*size:
		return false
	case isSpanning(p, table[max(0, len(table)-lookAround):]):
		return !isSentence && doubtful == 0
	}
	return doubtful < 4
}

// keepsColumns reports whether the row after a lone line goes on with a table.
// If not, the line was the title of another.
func keepsColumns(table []row, lone, next row) bool {
	recent := slices.Concat(table[max(0, len(table)-2*lookAround):]...)
	if len(table) < 2 || !lone[0].x.grown(2*lone[0].size).overlaps(recent.leftmost().x) {
		return true
	}
	isInLine := func(p phrase) bool {
		return slices.ContainsFunc(recent, func(q phrase) bool { return q.x.aligned(p.x, 1.5) })
	}
	return 3*count(next, isInLine) > 2*len(next)
}

func widestGap(rows []row) (widest float64) {
	for i := max(1, len(rows)-4*lookAround); i < len(rows); i++ {
		widest = max(widest, rows[i].box().y.from-rows[i-1].box().y.to)
	}
	return widest
}

// isSpanning reports whether a phrase lies over two phrases of one of the rows.
func isSpanning(p phrase, rows []row) bool {
	return slices.ContainsFunc(rows, func(r row) bool {
		return count(r, func(q phrase) bool { return q.x.overlaps(p.x) }) > 1
	})
}

// hangsFrom reports whether a lone phrase under a table is the rest of a cell, or a row that is otherwise empty.
func (l layout) hangsFrom(table []row, p phrase) bool {
	recent := table[max(0, len(table)-lookAround):]
	gap := p.y.from - table[len(table)-1].box().y.to
	inColumn := slices.ContainsFunc(slices.Concat(recent...), func(q phrase) bool { return q.x.aligned(p.x, 1) })
	if !inColumn || isSpanning(p, recent) || p.words[0].style.Raised || p.size < 0.9*table[0][0].size {
		return false
	}
	isLabel := p.x.overlaps(slices.Concat(recent...).leftmost().x)
	if isLabel && endsSentence(p.text) && !isRest(p) {
		return false
	}
	return gap < 0.45*p.size || gap <= widestGap(table)+0.5 && (!isLabel || !p.bold)
}

func (r row) leftmost() phrase {
	return slices.MinFunc(r, func(a, b phrase) int { return cmp.Compare(a.x.from, b.x.from) })
}

// standsOn reports whether a lone phrase over a table is the top of a cell, or a header that spans columns.
func (l layout) standsOn(table []row, above row) bool {
	p, first := above[0], table[0]
	if len(above) > 1 || above.isRuled() || !near(p.size, first[0].size, 0.12*p.size) {
		return false
	}
	top := table[:min(len(table), lookAround)]
	gap := first.box().y.from - p.y.to
	isLabel := p.x.from < slices.Concat(top...).leftmost().x.to
	if isLabel {
		wraps := gap < 0 || gap < 0.45*p.size && isRest(first[0]) && p.x.overlaps(first[0].x)
		return wraps && !isSpanning(p, top)
	}
	isCaption := near(p.x.middle(), slices.Concat(top...).box().x.middle(), p.size) && isSpanning(p, top)
	return !isCaption && gap <= max(widestGap(top)+1, 0.45*p.size)
}

// tightHeader returns the last line above a table as its cells, or nil if it is not a header whose columns
// are so close that it reads as one phrase. In such a line, the pen jumps once for each column.
func tightHeader(above, table []row) (cells row) {
	if len(above) == 0 || len(above[len(above)-1]) > 1 || above[len(above)-1].isRuled() {
		return nil
	}
	p, top := above[len(above)-1][0], table[:min(len(table), lookAround)]
	for start, end := 0, 1; end <= len(p.words); end++ {
		if end == len(p.words) || isJump(p.words[end-1], p.words[end]) {
			cells = append(cells, newPhrase(p.words[start:end:end]))
			start = end
		}
	}
	if len(cells) < 2 || top[0].box().y.from-p.y.to > widestGap(top)+p.size {
		return nil
	}
	columns := findColumns(top)
	// The labels of the rows may have no header.
	first := len(columns) - len(cells)
	if first != 0 && first != 1 {
		return nil
	}
	for i, c := range cells {
		if !c.x.aligned(columns[first+i], 0.15*p.size) || count(columns, c.x.overlaps) > 1 {
			return nil
		}
	}
	return cells
}

// isJump reports whether there is a gap between two words, and no space was typed there.
func isJump(a, b word) bool { return b.before != typedSpace && a.x.gapTo(b.x) > 0.2*a.size }

// openTable returns rows as a table, or nil if their phrases are not in columns.
func (l layout) openTable(rows []row) *grid {
	if count(rows, func(r row) bool { return len(r) > 1 }) < 2 && !hasOffsetCells(rows) {
		return nil
	}
	columns := findColumns(rows)
	if len(columns) < 2 || len(columns) > maxColumns {
		return nil
	}
	lines := make([]tableLine, len(rows))
	spanning, all := 0, 0
	for i, r := range rows {
		lines[i] = placeLine(cutAtGutters(r, columns), columns)
		spanning += count(lines[i], func(p placed) bool { return p.last > p.first })
		all += len(r)
	}
	if 3*spanning > all || isLooseProse(lines) {
		return nil
	}
	for i := range lines {
		widen(lines, i, columns)
	}
	return l.toGrid(lines, columns)
}

// isLooseProse reports whether lines are sentences with wide spaces, after which nothing lines up.
func isLooseProse(lines []tableLine) bool {
	hasSentence := false
	for y, line := range lines {
		for i, p := range line {
			hasSentence = hasSentence || p.wordCount() >= longLine && len(line) > 1
			p.x.to = p.x.from // the ends of justified lines line up too
			if i > 0 && (p.isFigure() || linesUp(lines, y, p) || line[i-1].x.gapTo(p.x) > 3*p.size) {
				return false
			}
		}
	}
	return hasSentence
}

// hasOffsetCells reports whether a line is half a line under another, as cells that are centred in a row are.
func hasOffsetCells(rows []row) bool {
	for i := 1; i < len(rows); i++ {
		if rows[i][0].base-rows[i-1][0].base < 0.8*rows[i][0].size {
			return true
		}
	}
	return false
}

// findColumns returns the stretches of x that the phrases of a table line up in.
func findColumns(rows []row) (columns []span) {
	order := make([]int, len(rows))
	for i := range order {
		order[i] = i
	}
	// The fullest rows show the columns best.
	sortBy(order, func(i int) float64 { return -float64(len(rows[i])) })
	for _, i := range order {
		for _, p := range rows[i] {
			at := slices.IndexFunc(columns, p.x.overlaps)
			switch {
			case isSpanning(p, rows[max(0, i-lookAround):min(len(rows), i+lookAround)]):
			case at < 0:
				columns = append(columns, p.x)
			case count(columns, p.x.overlaps) == 1:
				columns[at] = columns[at].union(p.x)
			}
		}
	}
	sortBy(columns, func(s span) float64 { return s.from })
	return joinHalves(dropGutters(columns, rows), rows)
}

// within returns the phrases in a column.
func within(column span, rows []row) (found []phrase) {
	for _, r := range rows {
		for _, p := range r {
			if p.x.overlaps(column) {
				found = append(found, p)
			}
		}
	}
	return found
}

// standBeside reports whether a phrase of one column is level with another of the next, or half a line from it.
func standBeside(left, right []phrase) bool {
	return slices.ContainsFunc(left, func(p phrase) bool {
		isBeside := func(q phrase) bool { return q.x.from > p.x.to && near(p.base, q.base, 0.8*p.size) }
		return slices.ContainsFunc(right, isBeside)
	})
}

// dropGutters removes the columns that only hold texts centred over the two columns beside them.
func dropGutters(columns []span, rows []row) []span {
	for x := 1; x+1 < len(columns); x++ {
		left, own, right := within(columns[x-1], rows), within(columns[x], rows), within(columns[x+1], rows)
		if !standBeside(left, right) || standBeside(left, own) || standBeside(own, right) {
			continue
		}
		// Headers and their values may be aligned to different sides of their cells, and so fall between each other.
		leans := func(p phrase) bool { return p.x.overlaps(columns[x-1]) != p.x.overlaps(columns[x+1]) }
		isSpan := !onlyHeads(columns[x-1], rows) && !onlyHeads(columns[x+1], rows) &&
			!slices.ContainsFunc(own, leans) && count(own, phrase.isFigure) < 2
		if len(within(columns[x], rows[:1])) > 0 {
			isSpan = hasFewHeaders(columns[0], rows)
		}
		if isSpan {
			columns = slices.Delete(columns, x, x+1)
		}
	}
	return columns
}

// onlyHeads reports whether a column has nothing below the lines that may be the header's.
func onlyHeads(column span, rows []row) bool {
	const maxHeaderLines = 3
	labels := rows[len(rows)-1][0].x
	body := 1
	for ; body < min(maxHeaderLines, len(rows)-1); body++ {
		r := rows[body]
		isOffset := r[0].base-rows[body-1][0].base < 0.95*r[0].size
		if r[0].x.from < labels.to && len(r) > 1 && !r.isBold() && !isOffset {
			break
		}
	}
	return len(within(column, rows[body:])) == 0
}

// hasFewHeaders reports whether some row has more phrases than the first, whose corner may be empty.
func hasFewHeaders(labels span, rows []row) bool {
	headers := len(rows[0])
	if !rows[0][0].x.overlaps(labels) {
		headers++
	}
	return slices.ContainsFunc(rows, func(r row) bool { return len(r) > headers })
}

// joinHalves makes one column of two that no row has a phrase in each of, if a phrase
// covers both or one holds only a header. Texts may be aligned to different sides of their cells.
func joinHalves(columns []span, rows []row) []span {
	for x := 1; x < len(columns); x++ {
		end := x
		for end < len(columns) && areHalves(columns, end, rows) {
			end++
		}
		// Headers and values that alternate pair off in order. If one is left over, the nearer two go together.
		pairOff := (end-x)%2 == 1
		if pairOff || end > x && columns[x].gapTo(columns[x-1]) <= columns[x].gapTo(columns[x+1]) {
			columns = slices.Replace(columns, x-1, x+1, columns[x-1].union(columns[x]))
		}
	}
	return columns
}

// areHalves reports whether columns[x] is one with that before it.
func areHalves(columns []span, x int, rows []row) bool {
	left, right := within(columns[x-1], rows), within(columns[x], rows)
	if standBeside(left, right) {
		return false
	}
	covers := func(p phrase) bool { return p.x.overlaps(columns[x]) }
	if onlyHeads(columns[x-1], rows) || slices.ContainsFunc(left, covers) {
		return true
	}
	if x > 1 || len(columns) < 3 {
		return onlyHeads(columns[x], rows)
	}
	// Labels often have no header, so one beside them may name a column that is empty.
	isNearer := columns[0].gapTo(columns[1]) < 0.9*columns[1].gapTo(columns[2])
	return onlyHeads(columns[1], rows) && (isNearer || areHalves(columns, 2, rows))
}

// cutAtGutters parts the texts of cells that are so full that they read as one phrase.
func cutAtGutters(r row, columns []span) (cut row) {
	for _, p := range r {
		start := 0
		for i := 1; i < len(p.words); i++ {
			a, b := p.words[i-1], p.words[i]
			left, right := slices.IndexFunc(columns, a.x.overlaps), slices.IndexFunc(columns, b.x.overlaps)
			inTwo := left >= 0 && right > left && !a.x.overlaps(columns[right])
			areFigures := figure.MatchString(a.text) && figure.MatchString(b.text) && isSpaced(a, b)
			if inTwo && (areFigures || isJump(a, b) && b.x.aligned(columns[right], 0.15*b.size)) {
				cut = append(cut, newPhrase(p.words[start:i]))
				start = i
			}
		}
		cut = append(cut, newPhrase(p.words[start:]))
	}
	return cut
}
