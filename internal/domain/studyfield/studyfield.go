// Package studyfield says, in one table, how a run treats each field of a study. Code that copies or compares
// studies goes by that table, so that a new field cannot be forgotten in one place.
package studyfield

import (
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// All has a row for each field of forayv1.Study, in the order in which a study file is written.
var All = []Field{
	{Name: "goal", Repeat: Same, Other: "another goal", Max: 10_000},
	{Name: "added_to_goal", Repeat: MayDiffer, Traits: NotInFile},
	{Name: "find", Repeat: Same, Other: "other subjects to find"},
	{Name: "subjects", Repeat: Same, Other: "other subjects", Traits: Editable},
	{Name: "us", Repeat: Same, Other: "another own product (us)", Max: 200},
	{Name: "aspects", Repeat: Same, Other: "other aspects", Traits: Editable},
	{Name: "sources", Repeat: Same, Other: "other sources", Traits: Briefed | ShapesFindings},
	{Name: "tasks", Repeat: Same, Other: "other tasks", Traits: Editable | NotInSummary},
	{Name: "limits", Repeat: MayDiffer},
	{Name: "workers", Repeat: MayDiffer},
	{Name: "rules", Repeat: Same, Other: "other rules on what may be read", Traits: Briefed | ShapesFindings},
	{Name: "language", Repeat: Same, Other: "another language", Traits: Briefed | ShapesFindings},
	{Name: "watch", Repeat: Same, Other: "another watch", Traits: Briefed, Max: 1000},
	{Name: "max_quotes", Repeat: Same, Other: "another max_quotes", Traits: Briefed | ShapesFindings, Max: 10},
	{Name: "model", Repeat: MayDiffer, Traits: NotInFile},
	{Name: "review", Repeat: SameIfGiven, Other: "other reviews"},
	{Name: "deliver", Repeat: SameIfGiven, Other: "other deliveries"},
}

// Field is one field of a study.
type Field struct {
	// Name is the field's name in the schema.
	Name   protoreflect.Name
	Repeat Repeat
	// Other ends the sentence "run ID exists with", unless Repeat is MayDiffer.
	Other  string
	Traits Trait
	// Max marks a plain string or int32, and is its most characters or its highest value. Such a field is checked,
	// and is a key of the study file, with no code of its own.
	Max int32
}

// Repeat says what a field must hold for a submission to count as a repeat of the run that has its id.
type Repeat int

const (
	// Same requires the run's value.
	Same Repeat = iota + 1
	// SameIfGiven also allows no value. What is asked for must not be dropped in silence, but need not be asked again.
	SameIfGiven
	// MayDiffer is for what a resumed run may change.
	MayDiffer
)

// Trait is a set of ways in which a field is used.
type Trait uint

const (
	// Editable fields may be replaced by the reviewer of a plan.
	Editable Trait = 1 << iota
	// Briefed fields are copied into each research task's Brief, which has a field of the same name.
	Briefed
	// ShapesFindings fields bear on every finding, so a fork that changes one inherits no work.
	ShapesFindings
	// NotInSummary fields are left out of a run's summary.
	NotInSummary
	// NotInFile fields have no key in a study file.
	NotInFile
)

var (
	studyFields = (&forayv1.Study{}).ProtoReflect().Descriptor().Fields()
	briefFields = (&forayv1.Brief{}).ProtoReflect().Descriptor().Fields()
)

// Descriptor returns the field as the schema describes it.
func (f Field) Descriptor() protoreflect.FieldDescriptor { return studyFields.ByName(f.Name) }

// Has reports whether the field has a trait.
func (f Field) Has(t Trait) bool { return f.Traits&t != 0 }

// With returns a study of only the fields that have a trait. It shares their values with s.
func With(s *forayv1.Study, t Trait) *forayv1.Study {
	return pick(s, func(f Field) bool { return f.Has(t) })
}

// Without returns a study of only the fields that lack a trait. It shares their values with s.
func Without(s *forayv1.Study, t Trait) *forayv1.Study {
	return pick(s, func(f Field) bool { return !f.Has(t) })
}

func pick(s *forayv1.Study, wanted func(Field) bool) *forayv1.Study {
	picked := &forayv1.Study{}
	from, to := s.ProtoReflect(), picked.ProtoReflect()
	for _, f := range All {
		if d := f.Descriptor(); wanted(f) && from.Has(d) {
			to.Set(d, from.Get(d))
		}
	}
	return picked
}

// FillBrief copies the Briefed fields of s into b, which then shares their values.
func FillBrief(b *forayv1.Brief, s *forayv1.Study) {
	from, to := s.ProtoReflect(), b.ProtoReflect()
	for _, f := range All {
		if f.Has(Briefed) && from.Has(f.Descriptor()) {
			to.Set(briefFields.ByName(f.Name), from.Get(f.Descriptor()))
		}
	}
}

// Agree reports whether two studies are equal in all the fields that have a trait.
func Agree(a, b *forayv1.Study, t Trait) bool {
	for _, f := range All {
		if f.Has(t) && !f.equal(a, b) {
			return false
		}
	}
	return true
}

// Difference returns the Other of the first field that keeps submitted from being a repeat of stored, or "".
func Difference(stored, submitted *forayv1.Study) string {
	for _, f := range All {
		mustMatch := f.Repeat == Same || f.Repeat == SameIfGiven && f.given(submitted)
		if mustMatch && !f.equal(stored, submitted) {
			return f.Other
		}
	}
	return ""
}

// given reports whether s has a value for the field. An empty message is none.
func (f Field) given(s *forayv1.Study) bool {
	d, m := f.Descriptor(), s.ProtoReflect()
	if d.Message() != nil && d.Cardinality() != protoreflect.Repeated {
		return proto.Size(m.Get(d).Message().Interface()) > 0
	}
	return m.Has(d)
}

func (f Field) equal(a, b *forayv1.Study) bool {
	if !f.given(a) || !f.given(b) {
		return f.given(a) == f.given(b)
	}
	d := f.Descriptor()
	return a.ProtoReflect().Get(d).Equal(b.ProtoReflect().Get(d))
}
