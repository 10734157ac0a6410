package office

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/foray/foray/internal/domain/page"
	"github.com/foray/foray/internal/source/extract/footnote"
	"github.com/foray/foray/internal/source/extract/line"
	"github.com/foray/foray/internal/source/extract/table"
)

// uncalculated stands for the result of a formula that a script wrote and no spreadsheet has opened since.
const uncalculated = "[formula with no stored value]"

type workbook struct {
	part
	numbers *formatter
	styles  []cellStyle
	// shared holds the texts that cells refer to by number.
	shared []richText
	// stale says that the writer asked for all formulas to be calculated on opening. Some then store 0 for each.
	stale  bool
	budget cellBudget
}

type cellStyle struct {
	look   look
	format numberFormat
}

func readWorkbook(p *page.Page, main part) error {
	numbers, err := newFormatter(main.child("workbookPr").flag("date1904"))
	defer numbers.close()
	if err != nil {
		return err
	}
	w := workbook{part: main, numbers: numbers, stale: main.child("calcPr").flag("fullCalcOnLoad")}
	if err := w.readShared(); err != nil {
		return err
	}
	for _, entry := range main.child("sheets").all("sheet") {
		s, err := w.readSheet(main.target(entry.attr("id")))
		if err != nil {
			return err
		}
		if len(s.rows) == 0 {
			continue
		}
		first := len(p.Blocks)
		name := cmp.Or(line.Collapse(entry.attr("name")), "Sheet")
		s.hidden = entry.attr("state") == "hidden" || entry.attr("state") == "veryHidden"
		if s.hidden {
			name = hiddenLabel + " " + name
		}
		p.Blocks = append(p.Blocks, page.Block{Text: name, Level: 1, Setting: page.Setting{Hidden: s.hidden}})
		if err := s.write(p); err != nil {
			return err
		}
		footnote.Attach(p.Blocks, footnote.Hints{First: first})
	}
	return nil
}

// readShared reads the styles and the texts that the sheets share.
func (w *workbook) readShared() error {
	styles, err := w.related("styles")
	if err != nil {
		return err
	}
	codes := map[int]string{}
	for _, format := range styles.child("numFmts").all("numFmt") {
		codes[format.number("numFmtId")] = format.attr("formatCode")
	}
	fonts := styles.child("fonts").all("font")
	for _, xf := range styles.child("cellXfs").all("xf") {
		id := xf.number("numFmtId")
		w.styles = append(w.styles, cellStyle{look{}.withFont(item(fonts, xf.number("fontId"))), numberFormat{id, codes[id]}})
	}
	for _, name := range w.targets("sharedStrings") {
		_, err := w.archive.parse(name, &consumer{"si", func(si *node) error {
			w.shared = append(w.shared, newRichText(si))
			return checkCells(len(w.shared))
		}})
		if err != nil {
			return err
		}
	}
	return nil
}

// item returns the item at an index that a file gave, or the zero value.
func item[T any](items []T, i int) (found T) {
	if i >= 0 && i < len(items) {
		found = items[i]
	}
	return found
}

// richText is a cell's text. A run without a font has that of its cell.
type richText []richRun

type richRun struct {
	text string
	font *look
}

// escapedChar is how XLSX writes a character that XML cannot hold.
var escapedChar = regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)

func newRichText(n *node) (rich richText) {
	unescape := func(escape string) string {
		char, _ := strconv.ParseUint(escape[2:6], 16, 16) // the pattern has checked it
		return string(rune(char))
	}
	for _, holder := range append([]*node{n}, n.all("r")...) {
		run := richRun{text: escapedChar.ReplaceAllStringFunc(holder.child("t").value(), unescape)}
		if properties := holder.child("rPr"); properties != nil {
			run.font = new(look{}.withFont(properties))
		}
		if run.text != "" {
			rich = append(rich, run)
		}
	}
	return rich
}

func (w *workbook) readSheet(name string) (*sheet, error) {
	s := &sheet{budget: &w.budget}
	number := 0
	root, err := w.archive.parse(name, &consumer{"row", func(row *node) error {
		number = cmp.Or(row.number("r"), number+1)
		return w.readRow(s, number, row)
	}})
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(s.rows, func(a, b sheetRow) int { return a.number - b.number })
	for _, columns := range root.child("cols").all("col") {
		if columns.flag("hidden") && len(s.hiddenColumns) < excelize.MaxColumns {
			s.hiddenColumns = append(s.hiddenColumns, [2]int{columns.number("min"), columns.number("max")})
		}
	}
	s.merges = map[place]place{}
	for _, merge := range root.child("mergeCells").all("mergeCell") {
		from, to, _ := strings.Cut(merge.attr("ref"), ":")
		s.merges[placeOf(from)] = placeOf(to)
	}
	_, err = w.archive.relations(name) // for its links
	return s, err
}

// placeOf returns the place of a cell such as "B7", or the zero place.
func placeOf(name string) place {
	column, row, err := excelize.CellNameToCoordinates(name)
	if err != nil {
		return place{}
	}
	return place{row, column}
}

func (w *workbook) readRow(s *sheet, number int, n *node) error {
	row := sheetRow{number: number, hidden: n.flag("hidden")}
	column := 0
	for _, c := range n.children {
		column = cmp.Or(placeOf(c.attr("r")).column, column+1)
		cell, err := w.readCell(c)
		if err == nil {
			err = s.budget.spend(cell.Text)
		}
		if err != nil {
			return err
		}
		if cell.Text != "" {
			row.cells = append(row.cells, sheetCell{cell, column})
		}
	}
	if len(row.cells) > 0 {
		slices.SortStableFunc(row.cells, func(a, b sheetCell) int { return a.column - b.column })
		s.rows = append(s.rows, row)
	}
	return nil
}

func (w *workbook) readCell(c *node) (table.Cell, error) {
	style := item(w.styles, c.number("s"))
	stored, kind := strings.TrimSpace(c.child("v").value()), c.attr("t")
	// Only a text can be an empty result.
	isMissing := stored == "" && (kind != "str" || c.child("v") == nil || w.stale) && kind != "inlineStr"
	rich := richText{{text: stored}}
	switch {
	case c.child("f") != nil && (isMissing || w.stale && stored == "0"):
		rich[0].text = uncalculated
	case kind == "inlineStr":
		rich = newRichText(c.child("is"))
	case stored == "":
	case kind == "s":
		index, err := strconv.Atoi(stored)
		if err != nil || index < 0 || index >= len(w.shared) {
			return table.Cell{}, fmt.Errorf("the text of cell %s is missing", c.attr("r"))
		}
		rich = w.shared[index]
	case kind == "b":
		rich[0].text = strings.ToUpper(strconv.FormatBool(stored != "0"))
	case kind == "d":
		rich[0].text = strings.TrimSuffix(strings.TrimSuffix(stored, "Z"), "T00:00:00")
	case kind == "" || kind == "n":
		rich[0].text = w.numbers.show(stored, style.format)
	}
	var t text
	for _, run := range rich {
		t.write(run.text, *cmp.Or(run.font, &style.look))
	}
	return t.cell(), nil
}
