package render

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/foray/foray/internal/domain/value"
	"github.com/foray/foray/internal/output/display"
	"github.com/foray/foray/internal/text/tidy"
)

// maxUnitRunes is the longest unit, marks included, that a number is shown
// with. A number that is wider than its column would show as ###.
const maxUnitRunes = 50

const derivedFill = "F0E9FB"

// sheets draws a report's sheets. Their names are the same in every
// language, because formulas and scripts refer to them.
type sheets struct {
	*report
	book *workbook
	// maxQuotes keeps the Evidence sheet within Excel's number of rows.
	maxQuotes int
}

func (r *report) xlsx(w io.Writer) (err error) {
	book := &workbook{file: excelize.NewFile(), styles: map[look]int{}, formats: map[string]bool{}}
	defer func() { err = errors.Join(err, book.file.Close()) }()
	s := sheets{report: r, book: book, maxQuotes: max(1, (excelize.TotalRows-1)/len(r.cells))}
	properties := &excelize.DocProperties{Title: r.Title, Creator: "Foray", Description: strings.Join(r.Notes, " ")}
	err = errors.Join(
		book.file.SetDocProps(properties),
		book.addSheet("Matrix", s.matrixColumns(), s.matrixRows),
		s.addTables(),
		book.addSheet("Changes", s.changeColumns(), s.changeRows),
		book.addSheet("Evidence", s.evidenceColumns(), s.evidenceRows),
		book.addSheet("Gaps", s.gapColumns(), s.gapRows),
		s.addCandidates(),
	)
	if r.PageSection() != nil {
		err = errors.Join(err, book.addSheet("Pages", s.pageEditColumns(), s.pageEditRows))
	}
	if slices.ContainsFunc(r.cells, func(c *cell) bool { return c.Refused != nil }) {
		err = errors.Join(err, book.addSheet("Refused", s.refusedColumns(), s.refusedRows))
	}
	if slices.ContainsFunc(r.cells, (*cell).wasSearched) {
		err = errors.Join(err, book.addSheet("Searched", s.searchedColumns(), s.searchedRows))
	}
	if len(r.Unread) > 0 {
		err = errors.Join(err, book.addSheet("Unread", s.unreadColumns(), s.unreadRows))
	}
	if err != nil {
		return err
	}
	return book.file.Write(w)
}

// matrixColumns makes each column wide enough for its numbers, which cannot wrap.
func (s sheets) matrixColumns() []column {
	columns := []column{{s.Matrix.Corner, 22}}
	for _, row := range s.Matrix.Rows {
		columns[0].width = max(columns[0].width, min(50, 1.2*float64(len(row.Name))))
	}
	for i, aspect := range s.Matrix.Aspects {
		width := 20
		for _, row := range s.Matrix.Rows {
			c := row.Cells[i]
			width = max(width, s.width(c.typed, c.marks(), c.text()))
		}
		columns = append(columns, column{aspect, float64(width)})
	}
	if s.sitesTaken() {
		columns = append(columns, column{s.labels["site_taken"], 26})
	}
	return columns
}

// width is what a value needs of its column.
func (s sheets) width(typed value.Display, marks, text string) int {
	if q := typed.Quantity; q != nil {
		return min(70, len(s.labels.number(q.Amount, 2))+len(q.Unit)+len(marks)+3)
	}
	return min(40, len(text)/3)
}

func (s sheets) sitesTaken() bool { return len(s.run.GetSites()) > 0 }

// matrixRows links each subject to its first row of Evidence. The answers are
// not links, because LibreOffice does not wrap a link's text.
func (s sheets) matrixRows(yield func([]entry) bool) {
	evidenceRow := 2
	for i, row := range s.Matrix.Rows {
		out := []entry{subjectEntry(row.Name)}
		first := evidenceRow
		for _, c := range row.Cells {
			out = append(out, s.answer(c))
			evidenceRow += min(len(c.Quotes), s.maxQuotes)
		}
		if evidenceRow > first {
			out[0].place = "Evidence!A" + strconv.Itoa(first)
		}
		if s.sitesTaken() {
			subject := s.run.GetStudy().GetSubjects()[i].GetName()
			out = append(out, entry{value: host(s.run.GetSites()[subject])})
		}
		if !yield(out) {
			return
		}
	}
}

func (s sheets) answer(c *cell) entry {
	e := entry{value: c.text(), look: cellLook(c)}
	if c.Status() == "pinned" {
		e.note = c.Reason
		e.author = display.Line(c.finding.GetPinnedBy())
	}
	if c.qualified {
		return e
	}
	return s.typed(e, c.typed, c.marks())
}

// typed stores a number, price or date as one, with its unit and marks in the
// cell's format, so that it both computes and reads right.
func (s sheets) typed(e entry, d value.Display, marks string) entry {
	if marks != "" {
		marks = "(" + marks + ")"
	}
	store := func(stored any, format, unit string) {
		suffix := display.Join(" ", unit, marks)
		if utf8.RuneCountInString(suffix) > maxUnitRunes || strings.ContainsAny(suffix, `"\`) {
			return
		}
		if suffix != "" {
			format += `" ` + suffix + `"`
		}
		if s.book.allowFormat(format) {
			e.value = stored
			e.look.format = format
		}
	}
	if q := d.Quantity; q != nil {
		store(q.Amount, numberFormat(q.Amount, q.Money), display.Line(q.Unit))
	} else if d.Time.Year() > 1900 { // Excel's dates start there
		store(d.Time, d.TimeFormat, "")
	}
	return e
}

func numberFormat(amount float64, price bool) string {
	_, fraction, _ := strings.Cut(strconv.FormatFloat(amount, 'f', -1, 64), ".")
	switch {
	case math.Abs(amount) >= 1e15 || len(fraction) > 9:
		return "General"
	case price:
		return "#,##0." + strings.Repeat("0", max(2, len(fraction)))
	}
	return display.Join(".", "#,##0", strings.Repeat("0", len(fraction)))
}

func cellLook(c *cell) look {
	var l look
	for _, t := range c.Tags {
		switch t.Key {
		case "not_found", "pending":
			l.color = "5A6270"
		case "blocked", "failed", "out_of_budget", notResearched:
			l.fill = "FBE9E7"
		case "conflicting", "partial", "refused", "stale", "source_changed":
			l.fill = "FDF2DC"
		case "changed":
			l.fill = "E3EBFD"
		case "pinned", "derived":
			l.fill = derivedFill
		}
	}
	return l
}

func (s sheets) changeColumns() []column {
	l := s.labels
	columns := []column{{s.Matrix.Corner, 22}, {l["aspect"], 30}}
	for _, side := range []string{"before", "after"} {
		columns = append(columns,
			column{l[side], 34},
			column{l.pair(side, l["quote"]), 44},
			column{l.pair(side, l["fetched"]), 14},
			column{l.pair(side, l["source"]), 36},
		)
	}
	return append(columns, column{l["change_note"], 34})
}

func (s sheets) changeRows(yield func([]entry) bool) {
	if len(s.Changes) == 0 && s.Since != "" {
		yield([]entry{{value: s.NoChanges()}, {value: s.Since}})
	}
	side := func(c *cell) []entry {
		out := make([]entry, 4)
		if c == nil {
			return out
		}
		out[0] = entry{value: c.text(), look: cellLook(c)}
		if len(c.Quotes) > 0 {
			q := c.Quotes[0]
			out[1] = entry{value: q.Text}
			out[2] = dateEntry(q.evidence.GetFetchedAt())
			out[3] = sourceEntry(q)
		}
		return out
	}
	for _, c := range s.Changes {
		names := []entry{subjectEntry(c.Subject), {value: c.Aspect}}
		if !yield(slices.Concat(names, side(c.Before), side(c.After), []entry{{value: c.Note}})) {
			return
		}
	}
}

func (s sheets) evidenceColumns() []column {
	l := s.labels
	return []column{
		{s.Matrix.Corner, 22},
		{l["aspect"], 30},
		{l["value"], 32},
		{l["status"], 15},
		{l["quote"], 70},
		{l["context"], 26},
		{l["source"], 48},
		{l["publisher"], 13},
		{l["published"], 14},
		{l["fetched"], 14},
	}
}

func (s sheets) evidenceRows(yield func([]entry) bool) {
	for _, c := range s.cells {
		status := c.labels()
		for _, q := range c.Quotes[:min(len(c.Quotes), s.maxQuotes)] {
			row := []entry{
				subjectEntry(c.Subject),
				{value: c.Aspect},
				{value: cmp.Or(strings.Join(q.backs, "\n"), s.withFormula(c.Value, display.Line(c.finding.GetFormula())))},
				{value: status, look: cellLook(c)},
				{value: q.Text},
				{value: q.Context},
				sourceEntry(q),
				{value: q.Party},
				dateEntry(q.evidence.GetPublishedAt()),
				dateEntry(q.evidence.GetFetchedAt()),
			}
			if !yield(row) {
				return
			}
		}
	}
}

func (s sheets) refusedColumns() []column {
	l := s.labels
	return []column{
		{s.Matrix.Corner, 22},
		{l["aspect"], 30},
		{l["refused_answer"], 32},
		{l["reason"], 44},
		{l["quote"], 70},
		{l["source"], 48},
	}
}

func (s sheets) refusedRows(yield func([]entry) bool) {
	for _, c := range s.cells {
		for _, refused := range c.Refused {
			quotes := strings.Join(each(refused.Quotes, func(q *quote) string { return q.Text }), "\n")
			row := []entry{subjectEntry(c.Subject), {value: c.Aspect}, {value: refused.Value}, {value: refused.Reason}}
			if !yield(append(row, entry{value: quotes}, sourcesEntry(refused.Quotes))) {
				return
			}
		}
	}
}

func (s sheets) gapColumns() []column {
	l := s.labels
	return []column{{s.Matrix.Corner, 22}, {l["aspect"], 44}, {l["status"], 18}, {l["reason"], 80}}
}

func (s sheets) gapRows(yield func([]entry) bool) {
	all := s.listedGaps()
	if len(all) == 0 && s.Status.Key == "complete" {
		yield([]entry{{value: s.labels["no_gaps"]}})
	}
	for _, g := range all {
		row := s.gapRow(g)
		if !yield([]entry{subjectEntry(row.Subject), {value: row.What}, {value: row.Tag.Label}, {value: row.Reason}}) {
			return
		}
	}
}

func subjectEntry(name string) entry { return entry{value: name, look: look{bold: true}} }

// sourceEntry shows the address itself, so it is still of use past the sheet's last link.
func sourceEntry(q *quote) entry {
	e := entry{value: q.Source.URL, link: q.Link}
	if q.Page != "" {
		e.value = fmt.Sprintf("%s (%s)", q.Source.URL, q.Page)
	}
	if len(e.link) > maxLinkBytes {
		e.link = q.Source.Link
	}
	return e
}

// sourcesEntry names every page that some quotes are from, and links to the first passage.
func sourcesEntry(quotes []*quote) entry {
	if len(quotes) == 0 {
		return entry{}
	}
	e := sourceEntry(quotes[0])
	if addresses := tidy.Distinct(each(quotes, func(q *quote) string { return q.Source.URL })); len(addresses) > 1 {
		e.value = strings.Join(addresses, "\n")
	}
	return e
}

func dateEntry(t *timestamppb.Timestamp) entry {
	if !t.IsValid() || t.AsTime().Year() <= 1900 {
		return entry{value: stamp(t, time.DateOnly)}
	}
	return entry{value: t.AsTime().Truncate(24 * time.Hour), look: look{format: "yyyy-mm-dd"}}
}
