package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/foray/foray/internal/demo/demomodel"
	"github.com/foray/foray/internal/demo/demotest"
)

var outputNames = []string{"matrix.csv", "matrix.xlsx", "report.html", "report.md", "result.json"}

func TestDemoWritesEveryOutput(t *testing.T) {
	t.Parallel()
	onBothStores(t, func(t *testing.T, d desk) {
		p := d.run(0, "demo", "--id", "first", "--json").says("No model", "report.html")
		if strings.Contains(p.stderr.String(), "\x1b") {
			t.Errorf("control codes in a pipe, from %s", p)
		}
		files := d.outputs("foray-out/first")
		if got := slices.Sorted(maps.Keys(files)); !slices.Equal(got, outputNames) {
			t.Fatalf("the outputs are %q", got)
		}
		for name, text := range files {
			if !strings.Contains(text, "$12 per user per month") {
				t.Errorf("%s lacks Alderslot's price", name)
			}
		}
		if files["result.json"] != p.stdout.String() {
			t.Error("--json does not print result.json")
		}
		r, key := p.result(), demotest.Answers(1)
		if r.Format != 1 || r.RunID != "first" || r.Status != "complete" || r.StopReason != "" ||
			!regexp.MustCompile(`^[0-9a-f]{32}$`).MatchString(r.TraceID) ||
			r.Usage.ModelCalls != 0 || r.Usage.ToolCalls == 0 || r.Usage.micros() != 0 || len(r.Findings) != len(key) {
			t.Fatalf("a wrong result from %s", p)
		}
		for i, f := range r.Findings {
			if f.ID != fmt.Sprint("f", i+1) || f.Subject != key[i].Subject || f.Aspect != key[i].Aspect ||
				f.Origin != "retrieval" || f.PagesRead == 0 {
				t.Errorf("finding %d is %+v", i+1, f)
			}
			if key[i].Value != "" && (f.Status != "excerpt" || len(f.Evidence) == 0 || len(f.Evidence) > 3) {
				t.Errorf("%s is %s, with %d quotes", f.ID, f.Status, len(f.Evidence))
			}
			for _, e := range f.Evidence {
				if e.Quote == "" || len([]rune(e.Quote)) > 600 || len(e.SHA256) != 64 || e.FetchedAt.IsZero() ||
					!strings.Contains(e.URL, strings.ToLower(f.Subject)) {
					t.Errorf("%s has the evidence %+v", f.ID, e)
				}
			}
		}
		d.run(0, "verify", "first").says("are on their stored pages")
	})
}

// wantKeys requires the keys that scripts rely on, and returns the object.
func wantKeys(t *testing.T, object any, keys string) map[string]any {
	t.Helper()
	fields, _ := object.(map[string]any)
	for key := range strings.FieldsSeq(keys) {
		if _, ok := fields[key]; !ok {
			t.Fatalf("no key %q among %q", key, slices.Collect(maps.Keys(fields)))
		}
	}
	return fields
}

func firstItem(t *testing.T, list any) any {
	t.Helper()
	items, _ := list.([]any)
	if len(items) == 0 {
		t.Fatalf("%v is no list with an item", list)
	}
	return items[0]
}

func TestHonestModelFillsTheDemo(t *testing.T) {
	t.Parallel()
	for _, protocol := range []string{"openai", "anthropic"} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			d, m := newDesk(t).with(strings.ToUpper(protocol)+"_API_KEY=the-right-key"), newModel(t, demomodel.Honest(1))
			m.name = protocol + "/scripted"
			m.RequireKey("the-right-key")
			p := d.run(0, "demo", "--json", m.flags())
			r, answerable, supported := p.result(), 0, 0
			for i, a := range demotest.Answers(1) {
				f := r.Findings[i]
				if a.Value == "" {
					if f.Status != "not_found" || len(f.Evidence) > 0 {
						t.Errorf("the site does not say, but the finding is %+v", f)
					}
					continue
				}
				answerable++
				if f.Status == "supported" && f.Origin == "model" && f.Value == a.Value && f.Evidence[0].URL == a.URL &&
					strings.Contains(f.Evidence[0].Quote, strings.TrimSuffix(a.Quote, ".")) {
					supported++
				} else {
					t.Logf("missed %q: %+v", a.Quote, f)
				}
			}
			t.Logf("%d of %d answerable cells are supported", supported, answerable)
			if supported*100 < answerable*95 {
				t.Error("that is under 95%")
			}
			if got := m.Requests()[0].Protocol; got != protocol {
				t.Errorf("the server was spoken to as %s", got)
			}
			m.wantBill(t, r.Usage)
			d.run(0, "verify", "last")

			var doc any
			p.decode(&doc)
			top := wantKeys(t, doc, "format run_id trace_id status stop_reason takeaways usage findings changes")
			wantKeys(t, top["usage"], "model_calls tool_calls input_tokens output_tokens cost_usd")
			wantKeys(t, firstItem(t, top["takeaways"]), "text findings inference")
			f := wantKeys(t, firstItem(t, top["findings"]),
				"id subject aspect status reason value typed_value origin stale pages_read evidence")
			wantKeys(t, firstItem(t, f["evidence"]), "quote url fetched_at sha256")
			got, _ := json.Marshal(f["typed_value"])
			if string(got) != `{"amount":12,"currency":"USD","period":"month","unit":"user"}` {
				t.Errorf("the typed price is %s", got)
			}
		})
	}
}

// refusedAnswers matches, in each output, a model's answer where it is shown as refused.
var refusedAnswers = map[string]*regexp.Regexp{
	"result.json": regexp.MustCompile(`\{\s*"value": ".*",\s*"reason":`),
	"report.md":   regexp.MustCompile(`(?m)^Refused answer: .*`),
	"report.html": regexp.MustCompile(`<span class="tag refused">Refused</span> <s dir="auto">[^<]*</s>`),
}

// sheetsOtherThan returns the text of all but one of a workbook's sheets.
func sheetsOtherThan(t *testing.T, workbook, left string) string {
	book, err := excelize.OpenReader(strings.NewReader(workbook))
	must(t, err)
	var text strings.Builder
	for _, sheet := range book.GetSheetList() {
		rows, err := book.GetRows(sheet)
		must(t, err)
		if sheet != left {
			fmt.Fprintln(&text, rows)
		}
	}
	return text.String()
}

// wantNoInvention requires that none of the texts, by name, holds anything that the Liar makes up.
func wantNoInvention(t *testing.T, texts map[string]string) {
	t.Helper()
	for name, text := range texts {
		for _, lie := range demomodel.Inventions() {
			// A hash or an id may hold any digits.
			if regexp.MustCompile(`\b` + regexp.QuoteMeta(lie) + `\b`).MatchString(text) {
				t.Errorf("%q got into %s", lie, name)
			}
		}
	}
}

func TestALiarIsOnlyEverShownAsRefused(t *testing.T) {
	t.Parallel()
	d, m := newDesk(t), newModel(t, demomodel.Liar())
	p := d.run(3, "demo", "--out", "out", "--json", m.flags())
	r := p.result()
	if r.statuses()["supported"] > 0 || len(r.Takeaways) > 0 || m.count(asks(demomodel.Extract, "")) == 0 {
		t.Errorf("findings %v and takeaways %v", r.statuses(), r.Takeaways)
	}
	texts := d.outputs("out")
	for name, marked := range refusedAnswers {
		if !marked.MatchString(texts[name]) {
			t.Errorf("%s shows no refused answer", name)
		}
		texts[name] = marked.ReplaceAllString(texts[name], "")
	}
	texts["matrix.xlsx"] = sheetsOtherThan(t, d.read("out/matrix.xlsx"), "Refused")
	texts["the terminal"] = p.stderr.String()
	texts["memory"] = d.run(0, "memory", "Alderslot").stdout.String()
	wantNoInvention(t, texts)
	d.run(0, "verify", "last")
}

func TestLanguageReachesTheModelAndTheReport(t *testing.T) {
	t.Parallel()
	d, m := newDesk(t), newModel(t, demomodel.Reader())
	r := d.run(0, "run", newMarket(t, 1).flags(), aspects(1), m.flags(), "--language", "ja", "--out", "out",
		"--json").result()
	if m.count(asks(demomodel.Section, "Language: ja")) == 0 || m.count(asks(demomodel.Extract, "language: ja")) == 0 {
		t.Error("the model was not told the language")
	}
	if !strings.Contains(d.read("out/report.html"), `lang="ja"`) ||
		!regexp.MustCompile(`(?m)^#+ .*\p{Han}`).MatchString(d.read("out/report.md")) {
		t.Errorf("the report is not in Japanese:\n%s", d.read("out/report.md"))
	}
	if got := r.Findings[0].Evidence[0].Quote; !strings.Contains(got, "The Team plan of Acme") {
		t.Errorf("the quote is %q, not as it was found", got)
	}
}

func TestSecondWeekReportsThePlantedChanges(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string]func(*testing.T, int) []string{
		"no model": func(*testing.T, int) []string { return nil },
		"honest":   func(t *testing.T, week int) []string { return newModel(t, demomodel.Honest(week)).flags() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newDesk(t)
			before := d.run(0, "demo", "--id", "one", "--json", flags(t, 1)).result()
			after := d.run(3, "demo", "--id", "two", "--week", "2", "--json", flags(t, 2)).says("4 changed answers and").result()
			planted := demotest.Changes()
			if !slices.EqualFunc(after.Changes, planted, func(got change, want demotest.Change) bool {
				exact := name == "no model" || got.Before == want.Before && got.After == want.After
				return got.Subject == want.Subject && got.Aspect == want.Aspect && exact
			}) {
				t.Errorf("the changes are %+v, want %+v", after.Changes, planted)
			}
			for i, f := range after.Findings {
				if down := f.Subject == demotest.Down; f.Stale != down || down && f.Value != before.Findings[i].Value {
					t.Errorf("%s, %s: stale is %t, with the value %q", f.Subject, f.Aspect, f.Stale, f.Value)
				}
			}
			if diff := d.run(0, "diff", "one", "two", "--json").result(); !slices.Equal(diff.Changes, after.Changes) {
				t.Errorf("diff lists %+v", diff.Changes)
			}
			d.run(0, "diff", "one", "last").says("costs $12 per user", "costs $15 per user", "alderslot.example/pricing")
			d.run(0, "verify", "two")
		})
	}
}
