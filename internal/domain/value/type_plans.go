package value

import (
	"slices"
	"strings"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

var plansType = &Type{
	Enum: forayv1.AspectType_ASPECT_TYPE_PLANS, Name: "plans", Label: "Plans and prices",
	columns: func(*forayv1.Aspect) []*forayv1.Aspect_Column { return planColumns },
	meanings: map[string]string{
		"Plan":        "its name alone, with a row for every plan, free ones and those without a price too",
		PlanMonthly:   "its price if paid month by month, or a monthly price whose billing is not stated",
		PlanAnnual:    "its price if paid by the year, per month or per year as the page has it",
		"Other price": "only a price that fits neither, such as one that is paid once or by usage",
		"Seats":       `the seats that are included, required or allowed, as in "5 users included" or "minimum 3 seats"`,
		PlanTerms:     "only if a price is a limited offer, or is given only by the sales team",
	},
	complete: completePlans,
	parse:    unparsed,
}

// PlanMonthly and PlanAnnual name the columns of a plan's price, by how it is billed.
const (
	PlanMonthly = "Billed monthly"
	PlanAnnual  = "Billed annually"
)

// ColumnLabel returns what a reader is shown for a column. PlanMonthly also holds the prices whose billing is not
// stated, so its name would say too much.
func ColumnLabel(name string) string {
	if name == PlanMonthly {
		return "Monthly price"
	}
	return name
}

// PlanTerms names the column that says whether a plan's price is promotional or on request.
const PlanTerms = "Terms"

var planColumns = []*forayv1.Aspect_Column{
	{Name: "Plan"},
	{Name: PlanMonthly, Type: forayv1.AspectType_ASPECT_TYPE_PRICE},
	{Name: PlanAnnual, Type: forayv1.AspectType_ASPECT_TYPE_PRICE},
	{Name: "Other price", Type: forayv1.AspectType_ASPECT_TYPE_PRICE},
	{Name: "Seats"},
	{Name: PlanTerms, Type: forayv1.AspectType_ASPECT_TYPE_CHOICE, Choices: []string{"promotional", "on request"}},
}

// derivedPlanColumns follow planColumns, and repeat a part of the row's prices.
var derivedPlanColumns = []string{"Currency", "Paid for"}

func completePlans(table *forayv1.TypedValue_Table) {
	table.Columns = slices.Concat(table.Columns, derivedPlanColumns)
	for _, row := range table.Rows {
		currency := ofPrices(row, (*forayv1.TypedValue_Price).GetCurrency)
		paidFor := ofPrices(row, (*forayv1.TypedValue_Price).GetUnit)
		row.Cells = append(row.Cells, currency, paidFor)
	}
}

// ofPrices makes a cell of one part of a row's prices, with the evidence of the prices that have it.
func ofPrices(row *forayv1.TypedValue_Table_Row, part func(*forayv1.TypedValue_Price) string) *forayv1.Part {
	var texts []string
	var evidence []int32
	for _, cell := range row.Cells {
		text := part(cell.GetTypedValue().GetPrice())
		if text == "" {
			continue
		}
		if !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
		evidence = append(evidence, cell.Evidence...)
	}
	slices.Sort(evidence)
	return &forayv1.Part{Value: strings.Join(texts, ", "), Evidence: slices.Compact(evidence)}
}

// IsPlans reports whether a table has the columns of the type plans.
func IsPlans(table *forayv1.TypedValue_Table) bool {
	var names []string
	for _, c := range planColumns {
		names = append(names, c.Name)
	}
	return slices.Equal(table.GetColumns(), append(names, derivedPlanColumns...))
}

// BillingUnstated reports whether a plan's field is a price under "Billed monthly" of which the source says
// only that it is per month. A reader must be told, since many such prices hold only with a year's contract.
func BillingUnstated(table *forayv1.TypedValue_Table, column int, field *forayv1.Part) bool {
	price := field.GetTypedValue().GetPrice()
	return IsPlans(table) && table.Columns[column] == PlanMonthly && price.GetAmount() > 0 && price.Billing == ""
}

// statedColumns counts the leading columns of a table that are not worked out from the others.
func statedColumns(table *forayv1.TypedValue_Table) int {
	if IsPlans(table) {
		return len(planColumns)
	}
	return len(table.GetColumns())
}
