package value

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

var plans = &forayv1.Aspect{Type: forayv1.AspectType_ASPECT_TYPE_PLANS}

// tableOf makes a table of rows whose cells are separated by bars. A cell's evidence is the number of its column.
func tableOf(aspect *forayv1.Aspect, rows ...string) *forayv1.TypedValue {
	table := &forayv1.TypedValue_Table{}
	for _, c := range Columns(aspect) {
		table.Columns = append(table.Columns, c.Question)
	}
	for _, line := range rows {
		texts := strings.Split(line+strings.Repeat("|", len(table.Columns)), "|")
		row := &forayv1.TypedValue_Table_Row{}
		for i, c := range Columns(aspect) {
			cell := &forayv1.Part{}
			if texts[i] != "" {
				cell = &forayv1.Part{Value: texts[i], TypedValue: Parse(c, texts[i]), Evidence: []int32{int32(i)}}
			}
			row.Cells = append(row.Cells, cell)
		}
		table.Rows = append(table.Rows, row)
	}
	CompleteTable(aspect, table)
	return &forayv1.TypedValue{Value: &forayv1.TypedValue_Table_{Table: table}}
}

func TestPlansTakeCurrencyAndUnitFromTheirPrices(t *testing.T) {
	t.Parallel()
	v := tableOf(plans, "Team|€12 per seat per month|€120 per year", "Scale|||||on request")
	table := v.GetTable()
	CompleteTable(plans, table)
	var got []string
	for _, row := range table.Rows {
		for _, cell := range row.Cells[len(Columns(plans)):] {
			got = append(got, fmt.Sprint(cell.Value, cell.Evidence))
		}
	}
	if want := []string{"EUR[1 2]", "seat[1]", "[]", "[]"}; !slices.Equal(got, want) || !IsPlans(table) {
		t.Errorf("the columns %q end in %q, want %q", table.Columns, got, want)
	}
	want := "Team (Billing not stated: €12 per seat per month, Billed annually: €120 per year); Scale (Terms: on request)"
	if Format(v) != want {
		t.Errorf("got %q", Format(v))
	}
}

func TestFormNamesEveryColumn(t *testing.T) {
	t.Parallel()
	regions := &forayv1.Aspect{Type: forayv1.AspectType_ASPECT_TYPE_TABLE, Columns: []*forayv1.Aspect_Column{
		{Name: "Region"}, {Name: "Tier", Type: forayv1.AspectType_ASPECT_TYPE_CHOICE, Choices: []string{"hot", "cold"}},
	}}
	if got := Form(regions); !strings.HasSuffix(got, "\n- \"Region\": a few words\n- \"Tier\": one of: hot; cold") {
		t.Errorf("got %q", got)
	}
	if got := Form(plans); strings.Contains(got, "a few words") || strings.Contains(got, "Currency") {
		t.Errorf("a column of plans is not explained, or is asked for though derived: %q", got)
	}
	if Columns(aspectOf("LIST")) != nil {
		t.Error("a list has columns")
	}
}

func TestALongTableSaysThatItsLineIsCut(t *testing.T) {
	t.Parallel()
	for _, rows := range [][]string{slices.Repeat([]string{"Größe|$5 per month"}, 40), {strings.Repeat("long ", 200)}} {
		got := Format(tableOf(plans, rows...))
		if utf8.RuneCountInString(got) > maxTableChars || !strings.HasSuffix(got, "; …") {
			t.Errorf("got %q", got)
		}
	}
}

func TestCompareTables(t *testing.T) {
	t.Parallel()
	before := []string{"Pro|$9 per user per month|||3 users included", "Pro+|$19 per month", "Pro+|€18 per month"}
	for want, after := range map[string][]string{
		"[]": {"Pro+|€18/mo", "PRO+|$19/mo", "pro|9 USD per seat per month|||includes 3 users"},
		"[{Pro Billed monthly $9 per user per month $11}]": {"Pro|$11|||3 users included", before[1], before[2]},
		"[{Pro Seats 3 users included }]":                  {"Pro|$9", before[1], before[2]},
		"[{Pro+ Billed monthly €18 per month €20}]":        {before[0], "Pro+|€20", before[1]},
		"[{Max   Max}]": append([]string{"Max"}, before...),
		"[{Pro+  Pro+ (Billing not stated: €18 per month) }]": before[:2],
	} {
		a, b := tableOf(plans, before...), tableOf(plans, after...)
		var changes []struct{ row, column, before, after string }
		for _, c := range CompareTables(a.GetTable(), b.GetTable()) {
			changes = append(changes, struct{ row, column, before, after string }{
				c.Row, c.Column, c.Before.GetValue(), c.After.GetValue(),
			})
		}
		got := fmt.Sprint(changes)
		if same, known := Same(a, b); got != want || !known || same != (want == "[]") {
			t.Errorf("got %s and same %t, want %s", got, same, want)
		}
	}
}

func TestATableNeedsEvidenceForEveryCell(t *testing.T) {
	t.Parallel()
	f := &forayv1.Finding{TypedValue: tableOf(plans, "Pro|$9"), Evidence: make([]*forayv1.Evidence, 2)}
	if err := Check(plans, f, nil); err != nil {
		t.Error(err)
	}
	f.Evidence = f.Evidence[:1]
	if Check(plans, f, nil) == nil {
		t.Error("a cell may cite a quote that the finding lacks")
	}
}
