package pdf

import (
	"strings"
	"unicode"
)

// This file finds the running heads and feet of pages.

// running counts the pages that have a line at their top or their foot.
type running map[runningLine]int

// runningLine is the same for two lines that differ only in a page's number.
type runningLine struct {
	letters string
	base    int
}

func runningLineOf(r row) runningLine {
	keepLetter := func(r rune) rune {
		if unicode.IsLetter(r) {
			return r
		}
		return -1
	}
	return runningLine{strings.Map(keepLetter, r.joined().text), int(r[0].base)}
}

func runningLines(pages []pageRows) running {
	seen := running{}
	for _, l := range pages {
		if len(l.rows) > 1 {
			seen[runningLineOf(l.rows[0])]++
			seen[runningLineOf(l.rows[len(l.rows)-1])]++
		}
	}
	return seen
}

// cut takes a page's running head and foot from its rows.
func (seen running) cut(rows []row) (head, body, foot []row) {
	body = rows
	if len(body) > 1 && seen.isRunning(body[0], body[1]) {
		head = body[:1]
		body = body[1:]
	}
	if last := len(body) - 1; last > 0 && seen.isRunning(body[last], body[last-1]) {
		foot = body[last:]
		body = body[:last]
	}
	return head, body, foot
}

// isRunning tells a running line from a table's header that each page repeats, by how far it stands apart.
func (seen running) isRunning(r, neighbour row) bool {
	if r.isRuled() || seen[runningLineOf(r)] < 2 || r[0].size > 1.15*neighbour[0].size {
		return false
	}
	isSmaller := r[0].size < 0.9*neighbour[0].size
	gap := r.box().y.gapTo(neighbour.box().y) / r[0].size
	return gap > 2.5 || gap > 0.6 && (len(r) == 1 || len(r) == 2 && isSmaller)
}
