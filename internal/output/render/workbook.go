package render

import (
	"errors"
	"fmt"
	"html"
	"iter"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

// Excel refuses a file that exceeds these. It also keeps only about 200 number formats.
const (
	maxSheetLinks = 65_530
	maxLinkBytes  = 2_079
	maxFormats    = 180
)

// workbook writes sheets of typed, styled and linked cells.
type workbook struct {
	file    *excelize.File
	styles  map[look]int
	formats map[string]bool
	sheets  int
}

// entry is one cell of a sheet. A string is always stored as text.
type entry struct {
	value any
	look  look
	// link is a URL; place is a cell of this workbook, such as "Evidence!A2".
	link, place string
	// note shows when the pointer is over the cell.
	note, author string
}

type look struct {
	format, color, fill string
	bold, underline     bool
}

type column struct {
	title string
	width float64
}

// allowFormat reports whether there is room for a number format, and reserves it.
func (b *workbook) allowFormat(format string) bool {
	if len(b.formats) < maxFormats {
		b.formats[format] = true
	}
	return b.formats[format]
}

func (b *workbook) style(l look) (int, error) {
	if id, ok := b.styles[l]; ok {
		return id, nil
	}
	s := &excelize.Style{
		Font:      &excelize.Font{Family: "Calibri", Size: 11, Bold: l.bold, Color: l.color},
		Alignment: &excelize.Alignment{Horizontal: "left", Vertical: "top", WrapText: true},
		Border: []excelize.Border{
			{Type: "bottom", Color: "DFE1E5", Style: 1},
			{Type: "right", Color: "DFE1E5", Style: 1},
		},
	}
	if l.underline {
		s.Font.Underline = "single"
	}
	if l.fill != "" {
		s.Fill = excelize.Fill{Type: "pattern", Pattern: 1, Color: []string{l.fill}}
	}
	if l.format != "" {
		s.CustomNumFmt = &l.format
	}
	id, err := b.file.NewStyle(s)
	b.styles[l] = id
	return id, err
}

// addSheet ranges over rows three times: for the links, the notes and the cells.
func (b *workbook) addSheet(name string, columns []column, rows iter.Seq[[]entry]) error {
	if err := b.newSheet(name); err != nil {
		return err
	}
	count, linked := b.seedLinks(rows)
	if err := b.file.AutoFilter(name, "A1:"+cellRef(len(columns), count+1), nil); err != nil {
		return err
	}
	if err := b.setUpPrinting(name, len(columns)); err != nil {
		return err
	}
	if err := b.addNotes(name, rows); err != nil {
		return err
	}
	stream, err := b.file.NewStreamWriter(name)
	if err != nil {
		return err
	}
	header := make([]entry, len(columns))
	// The library lists the widths in reverse, and Excel expects them in order.
	for i, c := range slices.Backward(columns) {
		header[i] = entry{value: c.title, look: look{bold: true, color: "FFFFFF", fill: "24324F"}}
		if err := stream.SetColWidth(i+1, i+1, c.width); err != nil {
			return err
		}
	}
	panes := &excelize.Panes{Freeze: true, XSplit: 1, YSplit: 1, TopLeftCell: "B2", ActivePane: "bottomRight"}
	if err := errors.Join(stream.SetPanes(panes), b.writeRow(stream, 1, columns, header, linked)); err != nil {
		return err
	}
	n := 1
	for row := range rows {
		n++
		if err := b.writeRow(stream, n, columns, row, linked); err != nil {
			return err
		}
	}
	return stream.Flush()
}

func (b *workbook) addNotes(sheet string, rows iter.Seq[[]entry]) error {
	n := 1
	for row := range rows {
		n++
		for i, e := range row {
			if e.note == "" {
				continue
			}
			note := excelize.Comment{Cell: cellRef(i+1, n), Author: e.author, Text: e.note}
			if err := b.file.AddComment(sheet, note); err != nil {
				return err
			}
		}
	}
	return nil
}

// newSheet takes over the sheet that a new file starts with, and adds the later ones.
func (b *workbook) newSheet(name string) error {
	b.sheets++
	if b.sheets == 1 {
		return b.file.SetSheetName(b.file.GetSheetName(0), name)
	}
	_, err := b.file.NewSheet(name)
	return err
}

func (b *workbook) setUpPrinting(sheet string, columns int) error {
	const columnsPerPage = 12
	pagesWide := (columns + columnsPerPage - 1) / columnsPerPage
	layout := &excelize.PageLayoutOptions{Orientation: new("landscape"), FitToWidth: &pagesWide, FitToHeight: new(0)}
	margins := &excelize.PageLayoutMarginsOptions{Left: new(0.4), Right: new(0.4), Top: new(0.5), Bottom: new(0.5)}
	repeatedHeader := &excelize.DefinedName{Name: "_xlnm.Print_Titles", RefersTo: sheet + "!$1:$1", Scope: sheet}
	return errors.Join(
		b.file.SetSheetProps(sheet, &excelize.SheetPropsOptions{FitToPage: new(true)}),
		b.file.SetPageLayout(sheet, layout),
		b.file.SetPageMargins(sheet, margins),
		b.file.SetDefinedName(repeatedHeader),
	)
}

// position is where a cell is, counted from 1.
type position struct{ column, row int }

// linkedCells holds the cells of a sheet that have a link.
type linkedCells map[position]bool

func (b *workbook) writeRow(out *excelize.StreamWriter, n int, columns []column, row []entry, links linkedCells) error {
	cells := make([]any, len(row))
	lines := 1
	for i, e := range row {
		text, isText := e.value.(string)
		if isText {
			lines = max(lines, wrappedLines(text, columns[i].width))
		}
		if links[position{i + 1, n}] {
			e.look.color = "2450C8"
			e.look.underline = true
		}
		if isText && text == "" {
			e.value = nil
		} else if strings.IndexAny(text, "=+-@") == 0 {
			// In the text format, it stays text even after someone edits the cell.
			e.look.format = "@"
		}
		style, err := b.style(e.look)
		if err != nil {
			return err
		}
		cells[i] = excelize.Cell{StyleID: style, Value: e.value}
	}
	// Not every program fits rows to their text when it opens a file.
	const linePoints, paddingPoints = 15, 5
	height := min(excelize.MaxRowHeight, lines*linePoints+paddingPoints)
	return out.SetRow(cellRef(1, n), cells, excelize.RowOpts{Height: float64(height)})
}

// wrappedLines estimates, on the high side, the lines that s takes in a column.
func wrappedLines(s string, width float64) int {
	fit := int(width * 0.9)
	lines := 0
	for line := range strings.SplitSeq(s, "\n") {
		used := 0
		for _, r := range line {
			used++
			// From U+2E80 on, most characters are East Asian and twice as wide.
			if r >= 0x2e80 {
				used++
			}
		}
		lines += max(1, (used+fit-1)/fit)
	}
	return lines
}

// The XML of a sheet that has only links, and of the part that holds their targets.
const (
	relationshipsNamespace = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"

	sheetXML = `<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main" ` +
		`xmlns:r="` + relationshipsNamespace + `"><sheetViews><sheetView workbookViewId="0"/></sheetViews>` +
		`<sheetData/><hyperlinks>%s</hyperlinks></worksheet>`
	targetsXML = `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">%s</Relationships>`
	targetXML  = `<Relationship Id="rId%d" Type="` + relationshipsNamespace + `/hyperlink" ` +
		`Target="%s" TargetMode="External"/>`
)

// seedLinks replaces the newest sheet with one that holds only the links of
// rows, and returns the number of rows and the cells that have a link.
// SetCellHyperLink scans all earlier links on each call, which is quadratic.
func (b *workbook) seedLinks(rows iter.Seq[[]entry]) (int, linkedCells) {
	var links, targets strings.Builder
	linked := linkedCells{}
	count := 0
	for row := range rows {
		count++
		for i, e := range row {
			switch {
			case len(linked) == maxSheetLinks:
				continue
			case e.place != "":
				fmt.Fprintf(&links, `<hyperlink ref="%s" location="%s"/>`, cellRef(i+1, count+1), e.place)
			case e.link != "" && len(e.link) <= maxLinkBytes:
				id := len(linked) + 1
				fmt.Fprintf(&links, `<hyperlink ref="%s" r:id="rId%d"/>`, cellRef(i+1, count+1), id)
				fmt.Fprintf(&targets, targetXML, id, html.EscapeString(e.link))
			default:
				continue
			}
			linked[position{i + 1, count + 1}] = true
		}
	}
	if len(linked) == 0 {
		return count, linked
	}
	path := fmt.Sprintf("xl/worksheets/sheet%d.xml", b.sheets)
	b.file.Sheet.Delete(path)
	b.file.Pkg.Store(path, fmt.Appendf(nil, sheetXML, links.String()))
	if targets.Len() > 0 {
		path = fmt.Sprintf("xl/worksheets/_rels/sheet%d.xml.rels", b.sheets)
		b.file.Pkg.Store(path, fmt.Appendf(nil, targetsXML, targets.String()))
	}
	return count, linked
}

// cellRef names a cell. Out of range it is empty, which the library then refuses.
func cellRef(col, row int) string {
	name, _ := excelize.CoordinatesToCellName(col, row)
	return name
}
