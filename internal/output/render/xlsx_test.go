package render

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func openWorkbook(t *testing.T, run *forayv1.Run) *excelize.File {
	t.Helper()
	f, err := excelize.OpenFile(written(t, run, "matrix.xlsx"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { f.Close() })
	return f
}

func TestWorkbook(t *testing.T) {
	t.Parallel()
	f := openWorkbook(t, weeklyRun())
	if got := f.GetSheetList(); !slices.Equal(got, []string{"Matrix", "Changes", "Evidence", "Gaps"}) {
		t.Fatalf("sheets = %q", got)
	}
	for _, sheet := range f.GetSheetList() {
		if p, err := f.GetPanes(sheet); err != nil || !p.Freeze || p.YSplit != 1 {
			t.Errorf("%s: panes = %+v, %v", sheet, p, err)
		}
	}
	for _, c := range []struct{ sheet, cell, shown, stored, link string }{
		{"Matrix", "A1", "Subject (fictional)", "", ""},
		{"Matrix", "A3", "Birch", "", "Evidence!A11"},
		{"Matrix", "B6", "141.00 USD / seat / month (Stale)", "141", ""},
		{"Matrix", "C3", "(Not found)", "", ""},
		{"Matrix", "D2", "1,000 GB", "1000", ""},
		{"Matrix", "E2", "2025-01-14", "45671", ""},
		{"Matrix", "J3", "birch.example", "", ""},
		{"Changes", "D2", "Team costs $12 per seat per month.", "", ""},
		{"Changes", "E2", "2026-01-05", "46027", ""},
		{"Evidence", "A10", "Acme", "", ""},
		{"Evidence", "A11", "Birch", "", ""},
		{"Evidence", "G9", "https://review.example/guide.pdf (page 3)", "", "https://review.example/guide.pdf#page=3"},
		{"Gaps", "D3", "robots.txt disallows the site", "", ""},
	} {
		shown, _ := f.GetCellValue(c.sheet, c.cell)
		stored, _ := f.GetCellValue(c.sheet, c.cell, excelize.Options{RawCellValue: true})
		_, link, _ := f.GetCellHyperLink(c.sheet, c.cell)
		if shown != c.shown || c.stored != "" && stored != c.stored || link != c.link {
			t.Errorf("%s!%s shows %q, stores %q and links to %q; want %+v", c.sheet, c.cell, shown, stored, link, c)
		}
	}
}

func TestWorkbookGivesAUnitTheNumberOfItsAmount(t *testing.T) {
	t.Parallel()
	run := matrixRun(2, 0)
	run.Findings[0].Value = "a 30-day trial"
	run.Findings[0].TypedValue = number(30, "day")
	run.Findings[8].Value = "one day"
	run.Findings[8].TypedValue = number(1, "days")
	f := openWorkbook(t, run)
	for cell, want := range map[string]string{"B2": "30 days", "B3": "1 day"} {
		if shown, _ := f.GetCellValue("Matrix", cell); shown != want {
			t.Errorf("%s shows %q, want %q", cell, shown, want)
		}
	}
}

func TestWorkbookCallsNothingUnchangedThatWasNotCompared(t *testing.T) {
	t.Parallel()
	run := weeklyRun()
	run.Changes = nil
	if said, _ := openWorkbook(t, run).GetCellValue("Changes", "A2"); !strings.Contains(said, "Not compared: 10") {
		t.Errorf("the sheet says %q", said)
	}
}

func TestWorkbookHoldsNoFormula(t *testing.T) {
	t.Parallel()
	const formula = `=HYPERLINK("x")&"<b>_x0041_"`
	f := openWorkbook(t, runSaying(formula))
	for _, sheet := range f.GetSheetList() {
		rows, err := f.GetRows(sheet)
		if err != nil || rows[1][0] != formula {
			t.Fatalf("%s = %q, %v", sheet, rows, err)
		}
		for y, row := range rows {
			for x := range row {
				code, _ := f.GetCellFormula(sheet, cellRef(x+1, y+1))
				_, link, _ := f.GetCellHyperLink(sheet, cellRef(x+1, y+1))
				if code != "" || strings.Contains(link, "HYPERLINK") {
					t.Errorf("%s!%s has formula %q and link %q", sheet, cellRef(x+1, y+1), code, link)
				}
			}
		}
	}
}

func TestWorkbookStaysWithinExcelsLimits(t *testing.T) {
	t.Parallel()
	run := matrixRun(maxFormats+5, 1)
	for i := range run.Study.Subjects {
		run.Findings[8*i].TypedValue = number(1, fmt.Sprint("unit ", i))
	}
	run.Findings[4].Value = strings.Repeat("長", 40_000)
	run.Findings[0].Evidence[0].Url += strings.Repeat("a", maxLinkBytes)
	f := openWorkbook(t, run)
	if long, _ := f.GetCellValue("Matrix", "F2"); long != strings.Repeat("長", excelize.TotalCellChars) {
		t.Errorf("the long cell has %d bytes", len(long))
	}
	if linked, _, _ := f.GetCellHyperLink("Evidence", "G2"); linked {
		t.Error("an overlong URL is a link")
	}
	if last, _ := f.GetCellValue("Matrix", cellRef(2, maxFormats+6)); !strings.HasSuffix(last, "per seat per month") {
		t.Errorf("past the last format, a cell shows %q, not its text", last)
	}

	book := &workbook{file: excelize.NewFile(), sheets: 1}
	defer book.file.Close()
	tooMany := slices.Repeat([][]entry{{{link: "https://a.example"}}}, maxSheetLinks+9)
	rows, linked := book.seedLinks(slices.Values(tooMany))
	if rows != maxSheetLinks+9 || len(linked) != maxSheetLinks {
		t.Errorf("%d rows have %d links", rows, len(linked))
	}
}
