package markup

import (
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html/atom"

	"github.com/foray/foray/internal/domain/page"
	"github.com/foray/foray/internal/source/extract/line"
	"github.com/foray/foray/internal/source/extract/table"
)

// row writes the cells of a row of a table or a grid.
func (r *renderer) row(row candidateRow) table.Row {
	outer := r.scope
	for up := row.node; up != nil && !up.is(hasTable) && up != row.parent.parent; up = up.parent {
		if up.view != nil && (up == row.node || !row.gridRow) {
			r.enterRowView(up)
		}
	}
	r.struck = r.struck || row.struck
	written := table.Row{Setting: r.setting}
	cells := mergeVariantCells(row.cells)
	for _, group := range cells {
		if last := len(written.Cells) - 1; group[0].spanned && last >= 0 {
			written.Cells[last].ColumnSpan = max(1, written.Cells[last].ColumnSpan) + 1
			continue
		}
		cell, setting := r.cell(group)
		written.Cells = append(written.Cells, cell)
		written.Setting.Hidden = written.Setting.Hidden || setting.Hidden
	}
	if len(row.cells) > 0 {
		written.Group = row.cells[0].has(hasHeading) || row.cells[0].attr("scope") == "rowgroup"
	}
	if r.setting.Tabs != nil && len(r.setting.Tabs) > len(outer.setting.Tabs) && len(written.Cells) > 0 {
		written.Cells[0].Text = strings.TrimSpace(written.Cells[0].Text + " [" + r.setting.Tabs[len(r.setting.Tabs)-1] + "]")
	}
	r.scope = outer
	return written
}

func (r *renderer) enterRowView(n *node) {
	if n.hidden {
		r.setting.Hidden = true
		r.setting.Control = n.view.label
	}
	if n.view.tab && n.view.label != "" {
		r.setting.Tabs = append(slices.Clip(r.setting.Tabs), n.view.label)
	}
}

// mergeVariantCells groups cells that a switch shows in turn, as they take one column between them.
func mergeVariantCells(cells []*node) (groups [][]*node) {
	isVariant := func(n *node) bool { return n.view != nil && n.view.period != 0 }
	waiting := map[contents][]int{}
	for _, c := range cells {
		if !isVariant(c) {
			groups = append(groups, []*node{c})
			continue
		}
		other := c.view.period ^ bothPeriods
		if len(waiting[other]) == 0 {
			waiting[c.view.period] = append(waiting[c.view.period], len(groups))
			groups = append(groups, []*node{c})
			continue
		}
		at := waiting[other][0]
		waiting[other] = waiting[other][1:]
		groups[at] = append(groups[at], c)
	}
	return groups
}

// cell writes the elements of one cell as a line.
func (r *renderer) cell(elements []*node) (table.Cell, page.Setting) {
	n := elements[0]
	outer := r.scope
	r.oneLine = true
	r.verbatim = false
	for _, c := range elements {
		if c.view != nil {
			r.writeView(c)
		} else {
			r.node(c)
		}
	}
	if r.struck {
		r.line.Strike(0)
	}
	r.scope = outer
	name := r.cellName(n)
	var ribbon string
	if len(r.breaks) > 1 && line.IsBadge(string(r.line.Bytes()[:r.breaks[0]])) {
		ribbon = string(r.line.Bytes()[:r.breaks[0]])
	}
	text, setting := r.take()
	if ribbon != "" && strings.HasPrefix(name, ribbon+" ") {
		// The name comes first, as it alone heads the column.
		name = name[len(ribbon)+1:]
		text = strings.TrimPrefix(text, ribbon+" ") + " (" + ribbon + ")"
	}
	cell := table.Cell{
		Text: text, ColumnSpan: span(n, "colspan"), RowSpan: span(n, "rowspan"),
		Label: n.tag == atom.Th || n.role == "rowheader",
	}
	if strings.HasPrefix(text, name) {
		cell.Name = name
	}
	return cell, setting
}

// cellName returns the first line of the cell just written, if the rest describes it rather than completes it.
func (r *renderer) cellName(n *node) string {
	text := string(r.line.Bytes())
	for _, end := range r.breaks {
		if end >= len(text) {
			break
		}
		name, rest := text[:end], text[end:]
		if line.IsBadge(name) && end == r.breaks[0] || strings.HasSuffix(name, "]") {
			continue
		}
		if n.has(hasHeading|hasControl) || n.linked > 0 || len(rest) > maxValueBytes || pricePattern.MatchString(rest) {
			return name
		}
		break
	}
	return ""
}

func span(cell *node, name string) int {
	if !cell.is(hasCell) {
		return 0
	}
	text := cell.attr(name)
	if text == "" {
		text = cell.attr("aria-" + name)
	}
	count, err := strconv.Atoi(strings.TrimSpace(text))
	switch {
	case name == "colspan":
		return min(count, table.MaxColumnSpan)
	case err == nil && count == 0:
		return maxRowSpan
	}
	return count
}
