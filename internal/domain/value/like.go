package value

import forayv1 "github.com/foray/foray/proto/foray/v1"

// LikePrices reports whether the amounts of two prices can be subtracted: they
// have one currency, unit, period and billing term, and neither begins a range.
func LikePrices(a, b *forayv1.Part) bool {
	x, y := Show(a.GetTypedValue()).Quantity, Show(b.GetTypedValue()).Quantity
	if x == nil || y == nil || !x.Money || !y.Money || x.Scale != y.Scale || x.Size != y.Size {
		return false
	}
	p, _ := extentIn(a.Value, x.Amount)
	q, _ := extentIn(b.Value, y.Amount)
	return p.rangeEnd == "" && !p.differs(q)
}
