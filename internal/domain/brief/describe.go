package brief

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/foray/foray/internal/domain/value"
	"github.com/foray/foray/internal/text/cut"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// maxNamed is how many subjects a derived finding names in one list.
const maxNamed = 12

// Describe spells a derived finding in English, for a model and for result.json.
func Describe(d *forayv1.Derived) string {
	var clauses []string
	switch {
	case d.Kind == Count:
		for _, t := range Tallies(d) {
			clauses = append(clauses, fmt.Sprintf("%s for %d of %d (%s)", t.Answer, len(t.Subjects), Total(d), some(t.Subjects)))
		}
	case len(d.Members) < 2:
	case d.Kind == Ranking:
		clauses = describeRanking(d)
	default:
		clauses = describePair(d)
	}
	if len(d.Unlike) > 0 {
		var names []string
		for _, m := range d.Unlike {
			names = append(names, memberName(m))
		}
		clauses = append(clauses, "left out, as code compares only plain amounts in one unit: "+some(names))
	}
	if len(d.Unknown) > 0 {
		clauses = append(clauses, fmt.Sprintf("not known for %d (%s)", len(d.Unknown), some(d.Unknown)))
	}
	text := strings.Join(clauses, "; ")
	switch d.Column {
	case "":
		return text
	case value.PlanMonthly: // it also holds the prices whose billing is not stated
		return "cheapest paid plan of those with a monthly price: " + text
	}
	return "cheapest paid plan of those " + strings.ToLower(d.Column) + ": " + text
}

func describeRanking(d *forayv1.Derived) []string {
	n := len(d.Members)
	var order []string
	for i, m := range d.Members {
		if n <= maxNamed || i < maxNamed/2 || i >= n-maxNamed/2 {
			order = append(order, memberName(m)+" "+amount(m.Amount, d.Unit))
		} else if i == maxNamed/2 {
			order = append(order, "…")
		}
	}
	clauses := []string{
		fmt.Sprintf("%d of %d can be compared", n, Total(d)),
		"from the lowest up: " + strings.Join(order, " · "),
	}
	if n == 2 {
		return append(clauses, describePair(d)[2:]...)
	}
	return append(clauses, "median "+amount(Median(d), d.Unit))
}

func describePair(d *forayv1.Derived) (clauses []string) {
	for _, m := range d.Members {
		clauses = append(clauses, memberName(m)+" "+amount(m.Amount, d.Unit))
	}
	low, high := d.Members[0], d.Members[1]
	if low.Amount == high.Amount {
		return append(clauses, "they are equal")
	}
	if low.Amount > high.Amount {
		low, high = high, low
	}
	by, more := Difference(high.Amount, low.Amount)
	_, less := Difference(low.Amount, high.Amount)
	clauses = append(clauses, "the difference is "+amount(by, d.Unit))
	if more > 0 {
		clauses = append(clauses,
			fmt.Sprintf("%s is %.0f%% higher, and %s %.0f%% lower", high.Subject, more, low.Subject, less))
	}
	return clauses
}

func memberName(m *forayv1.Derived_Member) string {
	if m.Row == "" {
		return m.Subject
	}
	return m.Subject + " (" + Clip(m.Row, 80) + ")"
}

func amount(x float64, unit string) string {
	return strings.TrimSpace(strconv.FormatFloat(x, 'f', -1, 64) + " " + strings.ReplaceAll(unit, " / ", " per "))
}

func some(names []string) string {
	if len(names) > maxNamed {
		names = append(slices.Clone(names[:maxNamed]), "and others")
	}
	return strings.Join(names, ", ")
}

// Clip makes text one line of about the given size at most, and cuts no figure.
func Clip(text string, bytes int) string {
	text = cut.OneLine(text)
	if len(text) <= bytes {
		return text
	}
	return value.Prefix(text, bytes) + "…"
}
