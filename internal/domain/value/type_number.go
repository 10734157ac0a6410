package value

import (
	"cmp"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/foray/foray/internal/text/cut"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const figureHint = "begin with the figure and its unit"

var numberType = &Type{
	Enum: forayv1.AspectType_ASPECT_TYPE_NUMBER, Name: "number", Label: "Number", HasUnit: true,
	field: "number",
	form: func(a *forayv1.Aspect) string {
		if a.Unit != "" {
			return "NUMBER UNIT, in " + cut.OneLine(a.Unit) + " if the passage has it so"
		}
		return "NUMBER UNIT"
	},
	hint:  fixed(figureHint),
	parse: parseNumber,
	format: func(v *forayv1.TypedValue) string {
		return strings.TrimSpace(formatAmount(v.GetNumber().GetAmount()) + " " + v.GetNumber().GetUnit())
	},
	check: func(c Claim) error { return checkAmount(c, c.TypedValue.GetNumber().GetAmount()) },
	same:  sameNumber,
	conflict: func(a, b *forayv1.Finding) (bool, bool) {
		x, y := a.TypedValue.GetNumber(), b.TypedValue.GetNumber()
		return x.GetAmount() != y.GetAmount(), agree(parseUnit(x.GetUnit()), parseUnit(y.GetUnit()))
	},
	show: showNumber,
}

// maxUnitBytes tells a unit from the rest of a sentence.
const maxUnitBytes = 32

func parseNumber(_ *forayv1.Aspect, answer string) *forayv1.TypedValue {
	answer = Fold(answer)
	figures := Figures(answer)
	// "One plan has 5 GB" and "S3 has 5 GB" both answer 5.
	first := slices.IndexFunc(figures, func(f Figure) bool { return !f.InName && (!f.Incidental || f.Unit != "") })
	if first < 0 {
		first = slices.IndexFunc(figures, func(f Figure) bool { return !f.InName })
	}
	if first < 0 {
		return nil
	}
	f := figures[first]
	amount, ok := f.Float()
	if !ok || f.version && f.String() != decimal(f.Amount) {
		return nil
	}
	unit := strings.Trim(answer[f.End:], " -.")
	// The amount of "40 (in millions)" has that scale already.
	isScale := slices.ContainsFunc(findDeclarations(unit), func(label declaration) bool { return label.opens == 0 })
	if len(unit) > maxUnitBytes || first < len(figures)-1 || isScale || rescales(unit) {
		unit = strings.Trim(answer[f.End:f.UnitEnd], " -")
	}
	if IsCurrency(f.Unit) {
		unit = strings.TrimSpace(f.Unit + " " + unit)
	}
	number := &forayv1.TypedValue_Number{Amount: amount, Unit: cmp.Or(unit, f.Unit)}
	return &forayv1.TypedValue{Value: &forayv1.TypedValue_Number_{Number: number}}
}

// rescales reports whether a unit would change an amount that is written right before it, as "million" and "¢" would.
func rescales(unit string) bool {
	figures := Figures("1 " + unit)
	return len(figures) > 0 && figures[0].Amount != nil && figures[0].Amount.Cmp(ratio(1, 1)) != 0
}

// formatAmount writes an amount that can be read in only one way.
func formatAmount(amount float64) string {
	digits := strconv.FormatFloat(amount, 'f', -1, 64)
	if grouped.MatchString(strings.TrimPrefix(digits, "-")) { // 1.125 must not read as 1,125
		digits += "0"
	}
	return digits
}

// checkAmount holds a typed amount to the figures of its answer, if that has any.
func checkAmount(c Claim, amount float64) error {
	typed := Figures(formatAmount(amount))
	said := Figures(c.Value)
	if len(typed) == 0 {
		return errDiffers
	}
	// A figure that the reader is unsure of may be the amount, which the evidence has settled.
	states := func(f Figure) bool { return f.Amount == nil || f.Amount.Cmp(typed[0].Amount) == 0 }
	if len(said) > 0 && !slices.ContainsFunc(said, states) {
		return errDiffers
	}
	return nil
}

// agree reports whether two labels are equal, or one is unstated.
func agree[T comparable](a, b T) bool {
	var unstated T
	return a == unstated || b == unstated || a == b
}

// inBase returns a number in the base of its measure, which in "business days" is days. It fails for a count.
func inBase(n *forayv1.TypedValue_Number) (*big.Rat, unit, bool) {
	u := parseUnit(n.GetUnit())
	amount, _ := exact(n.GetAmount()) // nil converts to nothing
	amount, base, ok := InBaseUnit(amount, cmp.Or(describedMeasure(" "+Fold(n.GetUnit())), u.of))
	return amount, unit{base, u.per}, ok
}

func sameNumber(a, b *forayv1.TypedValue) bool {
	x, xUnit, xMeasured := inBase(a.GetNumber())
	y, yUnit, yMeasured := inBase(b.GetNumber())
	switch {
	case !agree(xUnit.per, yUnit.per):
		return false
	case xMeasured && yMeasured:
		return xUnit.of == yUnit.of && x.Cmp(y) == 0
	case xMeasured != yMeasured && xUnit.of != "" && yUnit.of != "":
		return false
	case IsCurrency(xUnit.of) && IsCurrency(yUnit.of) && xUnit.of != yUnit.of:
		return false
	}
	// Only measures can disagree: "integrations" and "apps" count the same things.
	return a.GetNumber().GetAmount() == b.GetNumber().GetAmount()
}

type numberJSON struct {
	Amount float64 `json:"amount"`
	Unit   string  `json:"unit"`
}

// daysInMonth is the average, which is near enough to sort by.
const daysInMonth = 365.25 / 12

func showNumber(v *forayv1.TypedValue) Display {
	n := v.GetNumber()
	if !finite(n.GetAmount()) {
		return Display{}
	}
	amount, base, _ := inBase(n)
	rank, _ := amount.Float64()
	if base.of == "month" {
		rank *= daysInMonth
	}
	scale, size := scaleOf(parseUnit(n.GetUnit()))
	return Display{
		Quantity: &Quantity{
			Amount: n.GetAmount(), Unit: inflect(n.GetUnit(), n.GetAmount()), Plural: inflect(n.GetUnit(), 2),
			Scale: scale, Size: size,
		},
		Rank: &rank,
		JSON: numberJSON{n.GetAmount(), n.GetUnit()},
	}
}

// scaleOf leaves a unit that is only described by a measure, such as "business days", on a scale of its own.
func scaleOf(u unit) (Scale, float64) {
	exactSize, base, _ := InBaseUnit(ratio(1, 1), u.of)
	size, _ := exactSize.Float64()
	return Scale{unit: unit{base, u.per}}, size
}

func finite(amount float64) bool { return !math.IsNaN(amount) && !math.IsInf(amount, 0) }
