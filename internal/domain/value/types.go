package value

import (
	"errors"
	"slices"
	"strings"

	"github.com/foray/foray/internal/text/token"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Types holds every aspect type, in the order in which they are offered. To add
// one, extend AspectType and TypedValue in the schema, and add its row here.
var Types = []*Type{Text, yesNoType, numberType, priceType, dateType, choiceType, listType, tableType, plansType}

// Type is all that foray knows of one aspect type.
type Type struct {
	Enum forayv1.AspectType
	// Name is how a study file spells it, and Label how the web page does.
	Name, Label string
	// HasUnit, HasChoices and HasColumns say which other fields of an aspect it uses.
	HasUnit, HasChoices, HasColumns bool
	// Implied says that a sentence can mean a value without spelling it, as "It is not offered" means no.
	Implied bool
	// Required says that an answer without a typed value is refused.
	Required bool

	// aliases are other names that a user may give it.
	aliases []string
	// field is the field of TypedValue that holds its values.
	field string
	// form tells a model how to write a typed value by itself.
	form func(*forayv1.Aspect) string
	// hint tells a model how to begin an answer that is to be parsed. It may be nil.
	hint func(*forayv1.Aspect) string
	// parse returns nil for an answer that has no such shape.
	parse func(*forayv1.Aspect, string) *forayv1.TypedValue
	// format writes what parse reads.
	format func(*forayv1.TypedValue) string
	// check makes the checks that are particular to the type.
	check func(Claim) error
	// same reports whether two runs found the same.
	same func(a, b *forayv1.TypedValue) bool
	// conflict compares two answers of one run. It is nil if only a model can tell.
	conflict func(a, b *forayv1.Finding) (conflict, known bool)
	// merge joins the values of several answers to one question. If it is nil, the first stands.
	merge func(a, b *forayv1.TypedValue) *forayv1.TypedValue
	// show lays a value out for reports.
	show func(*forayv1.TypedValue) Display

	// columns is set for a table, and meanings tells a model what belongs in them, by name.
	columns  func(*forayv1.Aspect) []*forayv1.Aspect_Column
	meanings map[string]string
	// complete appends the columns that are worked out from the others. It may be nil.
	complete func(*forayv1.TypedValue_Table)
}

// Text is the type of an aspect that names none. Its answers have no typed value.
var Text = &Type{
	Enum: forayv1.AspectType_ASPECT_TYPE_UNSPECIFIED, Name: "text", Label: "Text",
	form:  fixed("none"),
	parse: unparsed,
}

func unparsed(*forayv1.Aspect, string) *forayv1.TypedValue { return nil }

func fixed(text string) func(*forayv1.Aspect) string {
	return func(*forayv1.Aspect) string { return text }
}

// Lookup returns the row of an enum value, if it has one.
func Lookup(enum forayv1.AspectType) (*Type, bool) {
	i := slices.IndexFunc(Types, func(t *Type) bool { return t.Enum == enum })
	if i < 0 {
		return Text, false
	}
	return Types[i], true
}

// TypeOf returns an aspect's type. One from a newer schema is read as text.
func TypeOf(aspect *forayv1.Aspect) *Type {
	t, _ := Lookup(aspect.GetType())
	return t
}

// Infer returns the type of an aspect that names none: a table if it has columns, or else
// the first that has its choices, or else the first that has its unit, or else text.
func Infer(aspect *forayv1.Aspect) *Type {
	if len(aspect.Columns) > 0 {
		return tableType
	}
	hasChoices := len(aspect.Choices) > 0
	for _, t := range Types {
		if hasChoices && t.HasChoices || !hasChoices && aspect.Unit != "" && t.HasUnit {
			return t
		}
	}
	return Text
}

// Named returns the type that a user's word names, whatever its case and punctuation.
func Named(name string) (*Type, bool) {
	bare := func(s string) string { return strings.Join(token.Split(s), "") }
	for _, t := range Types {
		if bare(name) == bare(t.Name) || slices.Contains(t.aliases, bare(name)) {
			return t, true
		}
	}
	return Text, false
}

// Names lists the types' names, for help and for errors.
func Names() string {
	var names []string
	for _, t := range Types {
		names = append(names, t.Name)
	}
	return strings.Join(names, ", ")
}

// typeOfValue returns nil for a value that is empty, or from a newer schema.
func typeOfValue(v *forayv1.TypedValue) *Type {
	if v.GetValue() == nil {
		return nil
	}
	m := v.ProtoReflect()
	field := m.WhichOneof(m.Descriptor().Oneofs().ByName("value"))
	for _, t := range Types {
		if field != nil && t.field == string(field.Name()) {
			return t
		}
	}
	return nil
}

// Form tells a model how to write the typed value of an aspect's answer.
func Form(aspect *forayv1.Aspect) string { return TypeOf(aspect).form(aspect) }

// Hint follows a question, and asks for an answer from which Parse can read the aspect's type.
func Hint(aspect *forayv1.Aspect) string {
	if hint := TypeOf(aspect).hint; hint != nil {
		return " (" + hint(aspect) + ")"
	}
	return ""
}

// Parse reads a short answer, such as "12 USD per seat per month", as the type
// that aspect asks for. It returns nil for a text aspect, for an answer that has
// no such shape, and for a figure or date that could be read in two ways.
func Parse(aspect *forayv1.Aspect, answer string) *forayv1.TypedValue {
	return TypeOf(aspect).parse(aspect, strings.TrimSpace(answer))
}

// Format writes a typed value in the form that Parse reads. A table, which it does not read, becomes one line.
func Format(v *forayv1.TypedValue) string {
	if t := typeOfValue(v); t != nil {
		return t.format(v)
	}
	return ""
}

// Claim is an answer whose figures and dates are known to be in its evidence.
type Claim struct {
	*forayv1.Finding
	// Choices are those of its aspect.
	Choices []string
	// Mentions reports whether the evidence has every word of a phrase.
	Mentions func(phrase string) bool

	question string
}

var errDiffers = errors.New("the answer and its typed value differ")

// Check holds a claim's typed value to its text and its evidence. The aspect may be nil.
func Check(aspect *forayv1.Aspect, f *forayv1.Finding, mentions func(phrase string) bool) error {
	t := typeOfValue(f.GetTypedValue())
	// A conflict has two answers, and so no typed value.
	if t == nil && TypeOf(aspect).Required && f.GetStatus() != forayv1.FindingStatus_FINDING_STATUS_CONFLICTING {
		t = TypeOf(aspect)
	}
	if t == nil {
		return nil
	}
	return t.check(Claim{f, aspect.GetChoices(), mentions, aspect.GetQuestion()})
}

// Same reports whether two runs found the same value. Unless both are of one type, known is false.
func Same(a, b *forayv1.TypedValue) (same, known bool) {
	t := typeOfValue(a)
	if t == nil || t != typeOfValue(b) {
		return false, false
	}
	return t.same(a, b), true
}

// Conflict reports whether two answers to one question contradict each other.
// Where their types cannot settle it, known is false.
func Conflict(a, b *forayv1.Finding) (conflict, known bool) {
	t := typeOfValue(a.GetTypedValue())
	if t == nil || t != typeOfValue(b.GetTypedValue()) || t.conflict == nil {
		return false, token.Same(a.GetValue(), b.GetValue())
	}
	return t.conflict(a, b)
}

// unlessSame makes values conflict whenever they are not the same.
func unlessSame(same func(a, b *forayv1.TypedValue) bool) func(a, b *forayv1.Finding) (bool, bool) {
	return func(a, b *forayv1.Finding) (bool, bool) { return !same(a.TypedValue, b.TypedValue), true }
}

// Merge returns the one typed value of an answer's parts, some of which may have none. Amounts that
// differ have none, since the first would pass for the whole: a base fee is not the price.
func Merge(parts ...*forayv1.TypedValue) (whole *forayv1.TypedValue) {
	for _, part := range parts {
		t := typeOfValue(whole)
		switch {
		case t == nil:
			whole = part
		case t != typeOfValue(part):
		case t.merge != nil:
			whole = t.merge(whole, part)
		case Show(whole).Quantity != nil && !t.same(whole, part) && !billedOtherwise(whole, part):
			return nil
		}
	}
	return whole
}
