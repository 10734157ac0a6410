package value

import (
	"fmt"
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func TestEveryTypeOfTheSchemaHasAWholeRow(t *testing.T) {
	t.Parallel()
	enums := forayv1.AspectType(0).Descriptor().Values()
	if enums.Len() != len(Types) {
		t.Errorf("the schema has %d aspect types, and Types has %d rows", enums.Len(), len(Types))
	}
	for i := range enums.Len() {
		row, ok := Lookup(forayv1.AspectType(enums.Get(i).Number()))
		if !ok {
			t.Errorf("%s has no row in Types", enums.Get(i).Name())
			continue
		}
		if named, _ := Named(row.Name); named != row || row.Label == "" || row.form == nil || row.parse == nil {
			t.Errorf("%s needs a name of its own, a label, a form and a parser", enums.Get(i).Name())
		}
		if row != Text && (row.format == nil || row.check == nil || row.same == nil || row.show == nil) {
			t.Errorf("%s needs format, check, same and show", enums.Get(i).Name())
		}
	}
	fields := (&forayv1.TypedValue{}).ProtoReflect().Descriptor().Oneofs().ByName("value").Fields()
	for i := range fields.Len() {
		if typeOfValue(valueWith(fields.Get(i))) == nil {
			t.Errorf("no row of Types has the field %s of TypedValue", fields.Get(i).Name())
		}
	}
}

func valueWith(field protoreflect.FieldDescriptor) *forayv1.TypedValue {
	v := &forayv1.TypedValue{}
	v.ProtoReflect().Set(field, v.ProtoReflect().NewField(field))
	return v
}

func TestNamed(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"yes/no", "YES_NO", "yes-no", "Yes No", "ｙｅｓｎｏ", "boolean"} {
		if got, _ := Named(name); got != yesNoType {
			t.Errorf("%q names %s", name, got.Name)
		}
	}
	if _, ok := Named("money"); ok {
		t.Error("an unknown name has a type")
	}
}

func aspectOf(kind string) *forayv1.Aspect {
	enum := forayv1.AspectType(forayv1.AspectType_value["ASPECT_TYPE_"+kind])
	return &forayv1.Aspect{Type: enum, Choices: []string{"Cloud", "Self-hosted", "Both"}}
}

func findingOf(kind, answer string) *forayv1.Finding {
	return &forayv1.Finding{Value: answer, TypedValue: Parse(aspectOf(kind), answer)}
}

func TestParse(t *testing.T) {
	t.Parallel()
	for _, c := range [][3]string{
		{"YES_NO", "Yes, with SAML", "yes"},
		{"YES_NO", "No.", "no"},
		{"YES_NO", "No - only by email", "no"},
		{"YES_NO", "No-code automations are included", ""},
		{"YES_NO", "No information is given", ""},
		{"NUMBER", "1,500 GB", "1500 GB"},
		{"NUMBER", "99.995%", "99.9950 %"},
		{"NUMBER", "-40 °C", "-40 °C"},
		{"NUMBER", "unlimited", ""},
		{"NUMBER", "2.5 million rows", "2500000 rows"},
		{"NUMBER", "$40 (in millions)", "40000000 $"},
		{"NUMBER", "10k calls", "10000 calls"},
		{"NUMBER", "$40 million", "40000000 $"},
		{"NUMBER", "two hundred and fifty seats", "250 seats"},
		{"NUMBER", "2⁴⁸ bytes", "281474976710656 bytes"},
		{"NUMBER", "2^64 bytes", ""},
		{"NUMBER", "S3 has 5 GB", "5 GB"},
		{"NUMBER", "30-day trial.", "30 day trial"},
		{"NUMBER", "10 Mio. Nutzer", "10000000 Nutzer"},
		{"NUMBER", "5  GB", "5 GB"},
		{"NUMBER", "5. Cents are dropped", "5"},
		{"NUMBER", "5m", ""},
		{"NUMBER", "Python 3.10", ""},
		{"PRICE", "$5k per month", "5000 USD per month"},
		{"PRICE", "1,5 Mio. € pro Jahr", "1500000 EUR per year"},
		{"PRICE", "$1 500", "1500 USD"},
		{"PRICE", "₹1.5 lakh", "150000 INR"},
		{"PRICE", "3万円", "30000 JPY"},
		{"PRICE", "50¢ per seat", "0.5 USD per seat"},
		{"PRICE", "$1.125 per hour", "1.1250 USD per hour"},
		{"PRICE", "$3 per 1M tokens", "3 USD per 1M tokens"},
		{"PRICE", "$2 per 1,000 emails per month", "2 USD per 1,000 emails per month"},
		{"PRICE", "€1.299 for the year", ""},
		{"DATE", "13/04/2026", "2026-04-13"},
		{"DATE", "It costs $2000", ""},
		{"PRICE", "$12.50/seat/mo", "12.5 USD per seat per month"},
		{"PRICE", "16 EUR per active user per year", "16 EUR per active user per year"},
		{"PRICE", "£300 one-time", "300 GBP once"},
		{"PRICE", "Ask for a quote", ""},
		{"DATE", "February 3, 2026", "2026-02-03"},
		{"DATE", "2026-02", "2026-02"},
		{"DATE", "Founded in 1999", "1999"},
		{"DATE", "03/04/2026", ""},
		{"CHOICE", "self hosted", "Self-hosted"},
		{"CHOICE", "Hybrid", ""},
		{"LIST", "Paris, France; Bonn; Bonn", "Paris, France; Bonn"},
		{"LIST", "Go, C, and Rust.", "Go; C; Rust"},
		{"UNSPECIFIED", "12", ""},
	} {
		v := Parse(aspectOf(c[0]), c[1])
		if Format(v) != c[2] || !proto.Equal(v, Parse(aspectOf(c[0]), c[2])) {
			t.Errorf("%s %q = %q, want %q and the same when read back", c[0], c[1], Format(v), c[2])
		}
	}
}

func TestConflict(t *testing.T) {
	t.Parallel()
	for _, c := range [][4]string{
		{"PRICE", "$10 per month", "$15 per month", "true true"},
		{"PRICE", "$10 per month", "$100 per year", "false true"},
		{"PRICE", "$10 per month, billed annually", "$12 per month, billed monthly", "false true"},
		{"PRICE", "$10 per month", "€9 per month", "false true"},
		{"PRICE", "$10 per seat", "$15 per user", "true true"},
		{"PRICE", "$5k", "$5,000", "false true"},
		{"NUMBER", "30 days", "a 14-day trial", "true true"},
		{"YES_NO", "Yes", "No", "true true"},
		{"DATE", "May 2026", "3 May 2026", "false true"},
		{"NUMBER", "2 weeks", "14 days", "true false"},
		{"UNSPECIFIED", "Paris", "Bonn", "false false"},
	} {
		if got := fmt.Sprint(Conflict(findingOf(c[0], c[1]), findingOf(c[0], c[2]))); got != c[3] {
			t.Errorf("%q: got %s", c, got)
		}
	}
}

func TestUnits(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		kind, a, b string
		same       bool
	}{
		{"NUMBER", "a 30-day", "14 days", true},
		{"NUMBER", "30-day free trial", "14 Tage", true},
		{"NUMBER", "5 seats", "1 user", true},
		{"NUMBER", "5 GB per seat", "9 gigabytes/user", true},
		{"NUMBER", "99.9%", "99 per cent", true},
		{"NUMBER", "1 project", "40+ projects", true},
		{"NUMBER", "500 minutes a month", "900 min monthly", true},
		{"NUMBER", "5 GB", "5 GB per user", false},
		{"NUMBER", "5 days", "5 business days", false},
		{"NUMBER", "5 GB", "5 TB", false},
		{"NUMBER", "$5 million", "€5 million", false},
		{"PRICE", "$5 per seat per month", "$9/user/mo", true},
		{"PRICE", "$5 per seat per month", "$9 per location per month", false},
		{"PRICE", "$5 per 1,000 emails", "$5 per 10,000 emails", false},
		{"PRICE", "$5 per month", "$50 per year", false},
		{"PRICE", "$5", "€5", false},
		{"PRICE", "$5 per active member per month", "$9 per seat per month, billed monthly", true},
		{"PRICE", "$5 per month, billed annually", "$9 per month", false},
	} {
		a, b := Show(Parse(aspectOf(c.kind), c.a)), Show(Parse(aspectOf(c.kind), c.b))
		if (a.Quantity.Scale == b.Quantity.Scale && a.Quantity.Size == b.Quantity.Size) != c.same {
			t.Errorf("%q and %q: the same unit is %t", c.a, c.b, !c.same)
		}
	}
	for answer, want := range map[string]string{"30-day": "days", "1 days": "day", "14 Tage": "Tage", "5 GB": "GB"} {
		if got := Show(Parse(aspectOf("NUMBER"), answer)).Quantity.Unit; got != want {
			t.Errorf("the unit of %q reads %q, want %q", answer, got, want)
		}
	}
	for name, m := range measureTable {
		if _, _, ok := InBaseUnit(ratio(1, 1), name); ok && measureTable[m.base].size != "1" {
			t.Errorf("the base of %s is no base", name)
		}
	}
}

func TestRanks(t *testing.T) {
	t.Parallel()
	for _, ascending := range [][]string{
		{"NUMBER", "900 MB", "500 GB", "2 TB"},
		{"NUMBER", "48 hours", "2 weeks", "30-day", "2 months", "1 year"},
		{"PRICE", "$100 per year", "$9 per month", "$900 per month", "$5k per month"},
		{"YES_NO", "No", "Yes"},
	} {
		rank := func(answer string) float64 { return *Show(Parse(aspectOf(ascending[0]), answer)).Rank }
		for i := 2; i < len(ascending); i++ {
			if rank(ascending[i-1]) >= rank(ascending[i]) {
				t.Errorf("%q does not sort before %q", ascending[i-1], ascending[i])
			}
		}
	}
}
