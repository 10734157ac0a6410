package studyfile

import (
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"github.com/foray/foray/internal/domain/study"
	"github.com/foray/foray/internal/domain/studyfield"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func fromText(text string) (*forayv1.Study, error) {
	l := loader{study: &forayv1.Study{}}
	_, err := l.load([]byte(text))
	return l.study, err
}

func wantRoundTrip(t interface{ Fatalf(string, ...any) }, st *forayv1.Study) {
	if back, err := fromText(string(Marshal(st))); err != nil || !proto.Equal(back, st) {
		t.Fatalf("%v\nis written as\n%s\nand read back as\n%v (%v)", st, Marshal(st), back, err)
	}
}

func TestMarshalKeepsEveryKey(t *testing.T) {
	st, err := fromText(`
goal: "Two\nlines"
subjects: [{name: "No", site: acme.example, aliases: [A], notes: n}, each, "1.10"]
aspects: ["null", {question: q, type: choice, choices: [a, b]}, {question: n, unit: days, words: [w]},
  {question: w, words: [single sign-on, "no", "1,000 [seats]", "a: b?"]}]
find: {what: tools, criteria: ["Is it good?"], max_subjects: 9, exclude: [A, b.example]}
sources: [https://source.example]
tasks:
  - {kind: crm, subject: each, aspects: [Q], optional: true, review: true}
  - {id: two, kind: k, brief: b, words: [w], subject: Each, after: [crm]}
limits: {cost_usd: 0, tokens: 10, tool_calls: 0, time: 90s}
workers: {search: {rounds: 1, errors: 2, repeats: 3, tokens: 4, cost_usd: 10.000001, time: 1d, tools: {fetch: 0}}}
allow: [a.example]
deny: [b.example]
max_age: 90d
wikipedia: true
language: de
max_quotes: 2
review: {plan: true, kinds: crm, tools: [fetch], expire: 2d, on_expiry: approve, questions: false}
deliver: [team, {to: ops, send: [changes, waits]}, team]
`)
	if err != nil {
		t.Fatal(err)
	}
	if task := st.Tasks[0]; task.Id != "crm" || !task.EachSubject || task.Aspects[0] != "q" {
		t.Errorf("the first task is read as %v", task)
	}
	if len(st.Deliver) != 3 || !st.Review.NoQuestions {
		t.Errorf("it is read as %v", st)
	}
	for _, f := range studyfield.All {
		// Plain fields share their code, so the sample need not have them all.
		if f.Max == 0 && !f.Has(studyfield.NotInFile) && !st.ProtoReflect().Has(f.Descriptor()) {
			t.Errorf("the sample leaves out %s: add it, and its case to keysOf", f.Name)
		}
	}
	wantRoundTrip(t, st)
}

func TestMarshalKeepsAnyText(t *testing.T) {
	text := rapid.OneOf(rapid.String(), rapid.StringMatching("[-a:#&*!|>'\"%@`<~ \n\u00a0]{1,8}"))
	rapid.Check(t, func(t *rapid.T) {
		st := &forayv1.Study{
			Goal: text.Draw(t, "goal"),
			Subjects: []*forayv1.Subject{
				{Name: text.Draw(t, "name"), Site: "https://acme.example", Notes: text.Draw(t, "notes")},
			},
			Aspects: []*forayv1.Aspect{{Question: text.Draw(t, "aspect")}},
		}
		if _, err := study.Normalize(st); err == nil {
			wantRoundTrip(t, st)
		}
	})
}

func TestReviewsSendsAndTasksThatAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"review: {on_expiry: approve}":    "needs a time",
		"review: {on_expiry: maybe}":      "neither approve nor reject",
		"review: {tool: [fetch]}":         `did you mean "tools"`,
		"deliver: [{to: a, send: all}]":   "line 1: \"all\" cannot be sent",
		"deliver: [https://a.example]":    "not a destination's name",
		"tasks: [{id: a}]":                "has no kind",
		"tasks: [{kind: a, afterr: [b]}]": `did you mean "after"`,
	} {
		if _, err := fromText(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", text, err, want)
		}
	}
}
