package office

import (
	"cmp"
	"maps"
	"slices"

	"github.com/foray/foray/internal/source/extract/line"
	"github.com/foray/foray/internal/source/extract/table"
)

// maxCategoryLevels bounds the header rows of a chart, each of which is as wide as its points are many.
const maxCategoryLevels = 8

// chartRow is a series of a chart, or the categories of those that follow it.
type chartRow struct {
	name string
	// points holds the texts by their index, which may pass over some.
	points   map[int]string
	isHeader bool
}

// chartTable returns the values that a chart draws, with a row for each series.
func (p *presentation) chartTable(chart *node) ([]table.Row, error) {
	found := p.chartRows(chart)
	used := map[int]string{}
	for _, r := range found {
		maps.Copy(used, r.points)
	}
	if err := p.budget.spendSlots(len(found), len(used)); err != nil {
		return nil, err
	}
	columns := slices.Sorted(maps.Keys(used))
	rows := make([]table.Row, len(found))
	for y, r := range found {
		cells := []table.Cell{{Text: r.name}}
		for _, index := range columns {
			cells = append(cells, table.Cell{Text: r.points[index]})
		}
		rows[y] = table.Row{Cells: cells, Header: r.isHeader}
	}
	return rows, nil
}

func (p *presentation) chartRows(chart *node) (rows []chartRow) {
	var categories map[int]string
	for _, series := range chart.all("ser") {
		own := p.points(cmp.Or(series.child("cat"), series.child("xVal")))
		if len(own) > 0 && !maps.Equal(own, categories) {
			categories = own
			rows = append(rows, outerCategories(series.child("cat"), own)...)
			rows = append(rows, chartRow{points: own, isHeader: true})
		}
		rows = append(rows, chartRow{
			name:   line.Collapse(series.child("tx").first("v").value()),
			points: p.points(cmp.Or(series.child("val"), series.child("yVal"))),
		})
	}
	return rows
}

// outerCategories returns the levels above the innermost, such as the years of quarters, the outermost first.
// Each name holds from its own index up to the next one's.
func outerCategories(categories *node, innermost map[int]string) (rows []chartRow) {
	levels := categories.all("lvl")
	for _, level := range slices.Backward(levels[min(1, len(levels)):min(maxCategoryLevels, len(levels))]) {
		starts := map[int]string{}
		for _, point := range level.all("pt") {
			starts[point.number("idx")] = line.Collapse(point.child("v").value())
		}
		row := chartRow{points: map[int]string{}, isHeader: true}
		name := ""
		for _, index := range slices.Sorted(maps.Keys(innermost)) {
			name = cmp.Or(starts[index], name)
			row.points[index] = name
		}
		rows = append(rows, row)
	}
	return rows
}

func (p *presentation) points(data *node) map[int]string {
	format := numberFormat{code: data.first("formatCode").value()}
	points := map[int]string{}
	// Categories of several levels have the innermost first.
	for _, point := range cmp.Or(data.first("lvl"), data).all("pt") {
		text := line.Collapse(point.child("v").value())
		if format.code != "" {
			text = p.numbers.show(text, format)
		}
		index := point.number("idx")
		if _, taken := points[index]; !taken {
			points[index] = line.Collapse(text)
		}
	}
	return points
}
