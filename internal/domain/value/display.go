package value

import (
	"time"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Display is a typed value laid out for reports, so that they need not know its
// type. Its texts are a page's own, and are not escaped.
type Display struct {
	// Quantity is set for what can be charted and computed with.
	Quantity *Quantity
	// Label is the key of a report's word for the value, such as "yes".
	Label string
	// Text spells a value that has neither a quantity nor a label.
	Text string
	// Time is set for a date that a spreadsheet can hold, and TimeFormat is its format there.
	Time       time.Time
	TimeFormat string
	// Rank, or else Key, orders the value in its column.
	Rank *float64
	Key  string
	// JSON is its form in result.json.
	JSON any
}

// Quantity is the amount of a number or a price.
type Quantity struct {
	Amount float64
	// Unit is the whole unit as it reads after the amount, such as "days" or "USD / seat / month".
	Unit string
	// Plural is the unit as it reads above several amounts.
	Plural string
	// Money says that it is a price.
	Money bool
	// Scale is the same for quantities that can be compared, and Size is one of its unit on that scale.
	// "User" and "seat" are one unit. A terabyte is 1,000 gigabytes, and a yearly price 1/12 of one billed annually.
	Scale Scale
	Size  float64

	price *forayv1.TypedValue_Price
}

// Undercuts reports whether a price is no higher than another however many seats or the like are bought.
// A flat price can undercut one per seat, and never the reverse.
func (q *Quantity) Undercuts(other *Quantity) bool {
	scale := other.Scale
	if q.Scale.unit == (unit{}) {
		scale.unit = unit{}
	}
	return q.Scale == scale && q.Amount*q.Size <= other.Amount*other.Size
}

// Scale is what a quantity measures.
type Scale struct {
	currency, period, billing string
	unit                      unit
}

// Show lays out a typed value. The result is zero for none, and for an amount that is not finite.
func Show(v *forayv1.TypedValue) Display {
	if t := typeOfValue(v); t != nil {
		return t.show(v)
	}
	return Display{}
}
