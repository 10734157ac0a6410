package table_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/foray/foray/internal/domain/page"
	"github.com/foray/foray/internal/source/extract/table"
)

type cells = []table.Cell

func row(texts ...string) table.Row {
	var r table.Row
	for _, text := range texts {
		r.Cells = append(r.Cells, table.Cell{Text: text})
	}
	return r
}

func header(texts ...string) table.Row {
	r := row(texts...)
	r.Header = true
	return r
}

func TestLayout(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		rows []table.Row
		// text has a bar for each tab. The last cell of the table is under column, in the row at path.
		text, path, column string
	}{
		"empty cells": {
			[]table.Row{header("", "Solo", "Team"), row("", "", ""), row("SSO"), row("", "", "$9")},
			"|Solo|Team\nSSO||\n||$9", "", "Team",
		},
		"spans and a header of two rows": {
			[]table.Row{
				{Header: true, Cells: cells{{Text: "Plan", ColumnSpan: 2, RowSpan: 2}, {Text: "Price", ColumnSpan: 2}}},
				row("Month", "Year"),
				{Cells: cells{{Text: "Team", RowSpan: 2}, {Text: "Asia"}, {Text: "Ask", ColumnSpan: 2}}},
				row("Africa", "$2", "$20"),
			},
			"Plan|Plan|Price / Month|Price / Year\nTeam|Asia|Ask|Ask\nTeam|Africa|$2|$20", "Team/Africa", "Price/Year",
		},
		"a span to the right of a short row": {
			[]table.Row{{Cells: cells{{Text: "a"}, {Text: "1"}, {Text: "2", RowSpan: 9}}}, row("b")},
			"a|1|2\nb||2", "b", "",
		},
		"groups": {
			[]table.Row{header("", "Solo"), {Cells: cells{{Text: "Security", ColumnSpan: 99}}}, row("SSO", "✓")},
			"|Solo\nSecurity\nSSO|✓", "Security/SSO", "Solo",
		},
		"a second header": {
			[]table.Row{header("Cloud", "Solo"), row("Seats", "1"), header("Server", "Site"), row("Seats", "9")},
			"Cloud|Solo\nSeats|1\nServer|Site\nSeats|9", "Seats", "Site",
		},
		"a header that says more than its names": {
			[]table.Row{{Header: true, Cells: cells{{}, {Text: "Solo $5", Name: "Solo"}}}, row("Seats", "1")},
			"|Solo\n|$5\nSeats|1", "Seats", "Solo",
		},
		"an unmarked header": {
			[]table.Row{row("Limit", "Solo", "Team"), row("Seats", "1", "9")},
			"Limit|Solo|Team\nSeats|1|9", "Seats", "Team",
		},
		"no header": {
			[]table.Row{row("SSO", "No", "Yes"), row("Seats", "1", "9")},
			"SSO|No|Yes\nSeats|1|9", "Seats", "",
		},
		"every row marked as a header": {
			[]table.Row{header("Plan", "Price"), header("Solo", "$5")},
			"Plan|Price\nSolo|$5", "Solo", "Price",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var p page.Page
			table.Append(&p, c.rows)
			last := p.Cells(p.Blocks[len(p.Blocks)-1].Row)
			cell := last[len(last)-1]
			got := []string{
				strings.ReplaceAll(p.Text(), "\t", "|"), strings.Join(cell.Row, "/"), strings.Join(cell.Column, "/"),
			}
			if diff := cmp.Diff([]string{c.text, c.path, c.column}, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestSpansCannotBlowUpATable(t *testing.T) {
	t.Parallel()
	huge := table.Cell{Text: strings.Repeat("word ", 400), ColumnSpan: 1 << 30, RowSpan: 1 << 30}
	rows := []table.Row{{Cells: cells{huge}}}
	for range 100 {
		rows = append(rows, row("x"))
	}
	var p page.Page
	table.Append(&p, rows)
	if size := len(p.Text()); size > 4<<20 {
		t.Errorf("the table takes %d bytes", size)
	}
}

func TestGroupsThatSpanFarPastATableKeepItOne(t *testing.T) {
	t.Parallel()
	rows := []table.Row{header("", "Solo")}
	long := strings.Repeat("word ", 2000)
	for range 600 {
		rows = append(rows, table.Row{Cells: cells{{Text: long, ColumnSpan: table.MaxColumnSpan}}}, row("Seats", "1"))
	}
	var p page.Page
	table.Append(&p, rows)
	last := p.Blocks[len(p.Blocks)-1]
	if last.Text != "Seats\t1" || last.Header != "\tSolo" || len(last.Row.Path[0]) > len(long)/2 {
		t.Errorf("the last row is %.200v", last)
	}
}
