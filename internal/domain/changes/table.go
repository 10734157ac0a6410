package changes

import (
	"cmp"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/domain/value"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func bothTables(a, b *forayv1.Finding) bool {
	return a.GetTypedValue().GetTable() != nil && b.GetTypedValue().GetTable() != nil
}

// fieldChanges returns the differences between two tables that the evidence bears out. A model fills
// a field in one run and not in the next, and what a partial answer lacks may have been refused.
func fieldChanges(before, after *forayv1.Finding) []value.FieldChange {
	differ := func(a, b *forayv1.Part) bool {
		if a.GetValue() == b.GetValue() {
			return false
		}
		then, now := fieldOf(before, a), fieldOf(after, b)
		return value.ExtentsDiffer(then, now) || otherFigureChanged(then, now)
	}
	all := value.CompareTablesFunc(before.TypedValue.GetTable(), after.TypedValue.GetTable(), differ)
	if pinned(before) || pinned(after) { // a pin has no evidence
		return all
	}
	return slices.DeleteFunc(all, func(c value.FieldChange) bool {
		if before.Partial && c.Before.GetValue() == "" || after.Partial && c.After.GetValue() == "" {
			return true
		}
		return seenBy(after, quotesOf(before, c.Before)) && seenBy(before, quotesOf(after, c.After))
	})
}

// fieldOf returns a field of a finding's table as an answer of its own.
func fieldOf(f *forayv1.Finding, field *forayv1.Part) *forayv1.Finding {
	return &forayv1.Finding{Value: field.GetValue(), TypedValue: field.GetTypedValue(), Evidence: quotesOf(f, field)}
}

func quotesOf(f *forayv1.Finding, part *forayv1.Part) (quotes []*forayv1.Evidence) {
	for _, i := range part.GetEvidence() {
		if i >= 0 && int(i) < len(f.Evidence) {
			quotes = append(quotes, f.Evidence[i])
		}
	}
	return quotes
}

// narrowTables cuts two tables down to the fields that differ, so that one new price is not lost among thirty old ones.
func narrowTables(before, after *forayv1.Finding) (then, now *forayv1.Finding) {
	fields := fieldChanges(before, after)
	if len(fields) == 0 { // a correction
		return before, after
	}
	then = narrow(before, fields, func(c value.FieldChange) *forayv1.Part { return c.Before })
	now = narrow(after, fields, func(c value.FieldChange) *forayv1.Part { return c.After })
	return then, now
}

// narrow returns a copy of a table's finding whose parts are its side of each change.
func narrow(
	f *forayv1.Finding, fields []value.FieldChange, side func(value.FieldChange) *forayv1.Part,
) *forayv1.Finding {
	out := proto.CloneOf(f)
	out.TypedValue = nil
	out.Evidence = nil
	out.Refused = nil
	var texts, formulas []string
	for _, c := range fields {
		own := side(c)
		part := &forayv1.Part{Value: fieldText(c, own.GetValue()), Formula: own.GetFormula()}
		for _, e := range quotesOf(f, own) {
			if !slices.Contains(out.Evidence, e) {
				out.Evidence = append(out.Evidence, e)
			}
			part.Evidence = append(part.Evidence, int32(slices.Index(out.Evidence, e)))
		}
		out.Parts = append(out.Parts, part)
		texts = append(texts, part.Value)
		if part.Formula != "" {
			formulas = append(formulas, part.Formula)
		}
	}
	out.Value = strings.Join(texts, "; ")
	out.Formula = strings.Join(formulas, "; ")
	return out
}

func fieldText(c value.FieldChange, text string) string {
	if c.Column == "" {
		return cmp.Or(text, c.Row+" (not listed)")
	}
	return c.Row + " (" + value.ColumnLabel(c.Column) + ": " + cmp.Or(text, "not stated") + ")"
}
