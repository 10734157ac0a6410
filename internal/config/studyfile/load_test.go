package studyfile_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/config/configtest"
	"github.com/foray/foray/internal/config/questionset"
	"github.com/foray/foray/internal/config/studyfile"
	"github.com/foray/foray/internal/config/subjectlist"
	"github.com/foray/foray/internal/domain/study"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func parse(t *testing.T, text string) *forayv1.Study {
	t.Helper()
	s := &forayv1.Study{}
	if err := prototext.Unmarshal([]byte(text), s); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestLoadEveryKey(t *testing.T) {
	t.Parallel()
	path := configtest.Write(t, "study.yaml", `
goal: Compare tools
subjects:
  - {name: Acme, site: Acme.example, aliases: [Acme Health]}
  - {name: Birch, folder: ./birch-docs}
  - 1.10
  - cal.com
  - ACME
aspects:
  - Who is it for?
  - {question: "Price?", type: price}
  - {question: SSO?, type: Yes/No}
  - {question: Trial, unit: days}
  - {question: Hosting, type: choice, choices: [cloud, no]}
sources: [news.example/feed, notes]
limits: {cost_usd: 0.07, tokens: 2_000_000, tool_calls: 0, time: 20m}
workers:
  search: &base {rounds: 15, errors: 3, repeats: 2, tokens: 9, cost_usd: $1, time: 2m,
    tools: {web_search: 0, fetch: 60}}
  factcheck: {<<: *base, rounds: 1, tools: {}}
language: pt-br
max_quotes: 2
allow: "*.Reuters.com"
deny: [https://reddit.com/]
max_age: 90d
wikipedia: yes
`)
	got, notices, err := studyfile.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	want := parse(t, strings.ReplaceAll(`goal:"Compare tools"
		subjects{name:"Acme" site:"https://acme.example" aliases:"Acme Health"}
		subjects{name:"Birch" folder:"DIR/birch-docs"}
		subjects{name:"1.10"} subjects{name:"cal.com" site:"https://cal.com"}
		aspects{question:"Who is it for?"} aspects{question:"Price?" type:ASPECT_TYPE_PRICE}
		aspects{question:"SSO?" type:ASPECT_TYPE_YES_NO}
		aspects{question:"Trial" type:ASPECT_TYPE_NUMBER unit:"days"}
		aspects{question:"Hosting" type:ASPECT_TYPE_CHOICE choices:["cloud","no"]}
		sources:["https://news.example/feed","DIR/notes"]
		limits{cost_micros:70000 tokens:2000000 tool_calls:0 time{seconds:1200}}
		workers{key:"search" value{rounds:15 errors:3 repeats:2 tokens:9 cost_micros:1000000 time{seconds:120}
			tools{key:"web_search" value:0} tools{key:"fetch" value:60}}}
		workers{key:"factcheck" value{rounds:1 errors:3 repeats:2 tokens:9 cost_micros:1000000 time{seconds:120}}}
		language:"pt-BR" max_quotes:2 rules{allow:"reuters.com" deny:"reddit.com" max_age{seconds:7776000} wikipedia:true}`,
		"DIR", filepath.Dir(path)))
	if !proto.Equal(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
	if len(notices) != 1 || !strings.Contains(notices[0], "line 4 and line 8") {
		t.Errorf("notices are %q", notices)
	}
	if again, err := study.Normalize(got); err != nil || len(again) > 0 || !proto.Equal(got, want) {
		t.Errorf("Normalize changed a loaded study: %q, %v", again, err)
	}
	configtest.Refused(t, studyfile.CheckFolders(got), "Birch", "does not exist")
}

func TestABrakeOfZeroGetsANotice(t *testing.T) {
	t.Parallel()
	const text = "workers:\n  summarize: {cost_usd: $0.00, rounds: 2}\n  search: {rounds: 0, errors: , tools: {fetch: 0}}"
	_, notices, err := studyfile.Load(configtest.Write(t, "s.yaml", text))
	if err != nil || len(notices) != 2 {
		t.Fatalf("got %q, %v", notices, err)
	}
	for i, want := range []string{"line 2: cost_usd: 0 stops nothing", "line 3: rounds: 0 stops nothing"} {
		if !strings.Contains(notices[i], want) {
			t.Errorf("got %q, want %q", notices[i], want)
		}
	}
}

func TestLoadEncodings(t *testing.T) {
	t.Parallel()
	for goal, encodings := range map[string][]encoding.Encoding{
		"Müller’s Größe, ÉTÉ for €5": {
			charmap.Windows1252, unicode.UTF8BOM,
			unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
			unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
		},
		"Müller Söhne Größe": {charmap.Windows1252}, // also valid GBK
		"比较 Acme 和阿里云":       {simplifiedchinese.GBK},
	} {
		for _, enc := range encodings {
			saved := configtest.Encode(t, enc, "goal: "+goal+"\r\nsubjects:\r\n  - Acme\r\n")
			s, _, err := studyfile.Load(configtest.Write(t, "s.yaml", saved))
			if err != nil || s.Goal != goal || len(s.Subjects) != 1 {
				t.Errorf("%v: got %v, %v", enc, s, err)
			}
		}
	}
}

func TestLoadRefuses(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"goal: x\nsubjcts: [a]":                  `line 2: unknown key "subjcts" in a study: did you mean "subjects"?`,
		"subjects:\n- name: A\n  website: a.com": `line 3: unknown key "website" in a subject: did you mean "site"?`,

		"limits: {cost: 5}":                                 `did you mean "cost_usd"`,
		"workers:\n  serach: {rounds: 1}":                   `line 2: unknown kind of worker "serach"`,
		"workers: {search: {tools: {websearch: 1}}}":        `did you mean "web_search"`,
		"aspects:\n- Pricing: is it public?":                "put quotes around",
		"aspects:\n- {question: a, type: money}":            `line 2: unknown type "money"`,
		"aspects:\n- {question: a, type: choice}":           "two or more",
		"goal: a\ngoal: b":                                  "already on line 1",
		"goal: a\n---\ngoal: b":                             "line 3: a second study",
		"goal: a\nsubjects:\n\t- b":                         "line 3: not valid YAML",
		"limits: {tokens: -1}":                              "not a count",
		"limits: {time: 20}":                                "a number and a unit",
		"max_quotes: 99":                                    "the most is 10",
		"language: Japanese please":                         "language tag",
		"deny: [a.com/blog]":                                "without a path",
		"allow: a.com\ndeny: a.com":                         "both allow and deny",
		"subjects: [{name: A, site: 'ftp://a.com'}]":        "not a web address",
		"subjects: [{name: A, site: 'https://u:pw@a.com'}]": "password",
		"subjects: &a [*a]":                                 "aliases",
		"# nothing":                                         "holds no study",
		"\"\\e[2J\": 1":                                     "unknown key",
		strings.Repeat("#", 4<<20+1):                        "larger than 4 MiB",
	} {
		_, _, err := studyfile.Load(configtest.Write(t, "s.yaml", text))
		configtest.Refused(t, err, "s.yaml", want)
	}
}

func TestTemplateAndExamplesLoad(t *testing.T) {
	t.Parallel()
	template := string(studyfile.Template(questionset.All()))
	// Every setting that the template shows as a comment must be valid too.
	uncommented := regexp.MustCompile(`(?m)^( *)# ( *[a-z_]+:)`).ReplaceAllString(template, "$1$2")
	for path, settings := range map[string]bool{
		configtest.Write(t, "a.yaml", template):    false,
		configtest.Write(t, "b.yaml", uncommented): true,
		"../../../examples/databases.yaml":         true,
	} {
		s, _, err := studyfile.Load(path)
		if err == nil {
			_, err = study.Normalize(s)
		}
		if err != nil || len(s.Aspects) < 5 || (s.Limits != nil) != settings {
			t.Errorf("%s: got %v, %v", path, s, err)
		}
	}
	if subjects, _, err := subjectlist.Load("../../../examples/schedulers.csv"); err != nil || len(subjects) != 5 {
		t.Errorf("got %v, %v", subjects, err)
	}
}

func TestTemplateHoldsEachQuestionSetAsItIs(t *testing.T) {
	t.Parallel()
	for _, set := range questionset.All() {
		s, notices, err := studyfile.Load(configtest.Write(t, "s.yaml", string(studyfile.Template([]questionset.Set{set}))))
		if err != nil || len(notices) > 0 || len(s.Aspects) != len(set.Aspects) {
			t.Fatalf("%s: got %v with the notices %q, and %v", set.Name, s, notices, err)
		}
		for i, a := range s.Aspects {
			if !proto.Equal(a, set.Aspects[i]) || len(a.Words) < 4 {
				t.Errorf("%v is read back as %v; want the same, with words", set.Aspects[i], a)
			}
		}
	}
}
