package changes_test

import (
	"strings"
	"testing"

	"github.com/foray/foray/internal/domain/changes"
	"github.com/foray/foray/internal/domain/value"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// priceList is a table read from the page of a hash. Each row is "NAME PRICE", and is its own quote.
func priceList(page string, rows ...string) *finding {
	f := cell(supported, "Plans", "", rows...)
	table := &forayv1.TypedValue_Table{Columns: []string{"Plan", "Price"}}
	for i, row := range rows {
		f.Evidence[i].Sha256 = page
		name, price, _ := strings.Cut(row, " ")
		typed := value.Parse(&forayv1.Aspect{Type: forayv1.AspectType_ASPECT_TYPE_PRICE}, price)
		table.Rows = append(table.Rows, &forayv1.TypedValue_Table_Row{Cells: []*forayv1.Part{
			{Value: name, Evidence: []int32{int32(i)}}, {Value: price, TypedValue: typed, Evidence: []int32{int32(i)}},
		}})
	}
	f.TypedValue = &forayv1.TypedValue{Value: &forayv1.TypedValue_Table_{Table: table}}
	return f
}

func partial(f *finding) *finding {
	f.Partial = true
	return f
}

func TestTables(t *testing.T) {
	t.Parallel()
	before := priceList("a", "Solo $5", "Crew $9")
	bothWays(t, "another order and spelling", before, priceList("b", "Crew 9 USD", "Solo $5.00"), false)
	bothWays(t, "a price", before, priceList("b", "Solo $5", "Crew $11"), true)
	bothWays(t, "a row", before, priceList("b", "Solo $5"), true)
	bothWays(t, "a row missed on the same page", before, priceList("a", "Solo $5"), false)
	bothWays(t, "a row that a partial answer lacks", before, partial(priceList("b", "Solo $5")), false)
	bothWays(t, "a price of a partial answer", before, partial(priceList("b", "Solo $6")), true)
}

func TestAFieldChangesThoughItsFirstAmountStays(t *testing.T) {
	t.Parallel()
	for _, c := range [][2]string{
		{"$10 per month", "$10 per user per month"},
		{"$10-$20 per month", "$10-$50 per month"},
		{"$3 a month for a year, then $15", "$3 a month for a year, then $18"},
		{"5 users and 10 guests", "10 users and 5 guests"},
	} {
		before, after := priceList("a", "Crew "+c[0]), priceList("b", "Crew "+c[1])
		bothWays(t, c[0]+" / "+c[1], before, after, true)
		after.Evidence[0].Quote = "Now: Crew " + c[0]
		bothWays(t, "only the answer: "+c[0]+" / "+c[1], before, after, false)
	}
}

func TestAChangeOfAPlansMonthlyPriceClaimsNoBillingTerm(t *testing.T) {
	t.Parallel()
	before, after := priceList("a", "Crew $10"), priceList("b", "Crew $11")
	before.TypedValue.GetTable().Columns[1] = value.PlanMonthly
	after.TypedValue.GetTable().Columns[1] = value.PlanMonthly
	found := changes.Between([]*finding{before}, []*finding{after})
	if len(found) != 1 || found[0].After.Value != "Crew (Monthly price: $11)" {
		t.Errorf("the changes are %v", found)
	}
}

func TestAChangeOfATableHoldsOnlyWhatDiffers(t *testing.T) {
	t.Parallel()
	after := priceList("b", "Solo $5", "Crew $11", "Fleet $30")
	c := changes.Between([]*finding{priceList("a", "Solo $5", "Crew $9")}, []*finding{after})[0]
	if c.Before.Value != "Crew (Price: $9); Fleet (not listed)" ||
		c.After.Value != "Crew (Price: $11); Fleet (Price: $30)" {
		t.Errorf("%q became %q", c.Before.Value, c.After.Value)
	}
	if len(c.After.Evidence) != 2 || c.After.Evidence[c.After.Parts[1].Evidence[0]].Quote != "Fleet $30" {
		t.Errorf("the parts cite %v", c.After)
	}
	if len(after.Evidence) != 3 || after.TypedValue == nil {
		t.Error("the run's own finding was cut down")
	}
}

func TestWhatAPartialAnswerLacksIsNoChange(t *testing.T) {
	t.Parallel()
	whole := cell(supported, "Regions", "Oslo; 2 in Lima", "We host in Oslo.", "There are 2 sites in Lima.")
	bothWays(t, "a part refused", whole, partial(cell(supported, "Regions", "Oslo", "We host in Oslo.")), false)
	bothWays(t, "a part changed", whole, partial(cell(supported, "Regions", "3 in Lima", "3 sites are in Lima.")), true)
}
