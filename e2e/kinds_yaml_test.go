package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/foray/foray/internal/demo/demomodel"
	"github.com/foray/foray/internal/runtime/llm"
	"github.com/foray/foray/internal/runtime/llm/llmtest"
	"github.com/foray/foray/internal/source/websearch"
	"github.com/foray/foray/internal/source/websearch/searchtest"
	"github.com/foray/foray/internal/testenv"
)

// kindAgent and kindFindings pick the requests of a YAML kind's loop, and of the call that quotes.
func kindAgent(r llmtest.Request) bool { return strings.Contains(r.System, "as a numbered source") }

func kindFindings(r llmtest.Request) bool { return r.SchemaName == "findings" }

// inTurn makes some calls, one a round, and then ends.
func inTurn(calls ...llm.Call) script {
	return func(r llmtest.Request) llmtest.Response {
		if round := len(r.Messages) / 2; round < len(calls) {
			return llmtest.Response{Calls: calls[round : round+1]}
		}
		return llmtest.Response{Text: "That is all."}
	}
}

// quoting answers the first question with one quote.
func quoting(source int, quote, value string) script {
	return always(llmtest.Response{Text: fmt.Sprintf(
		`{"findings": [{"question": 1, "quotes": [{"source": %d, "quote": %q}], "value": %q}]}`, source, quote, value)})
}

// kindModel plays a YAML kind's two parts, and reads for the built-in kinds.
func kindModel(t *testing.T, agent, findings script) model {
	return newModel(t, when(kindAgent, agent, when(kindFindings, findings, demomodel.Reader())))
}

// toolResults returns what the last round of a loop had been told, call by call.
func (m model) toolResults(picks match) (texts []string) {
	for _, r := range m.Requests() {
		if picks(r) {
			texts = nil
			for _, message := range r.Messages {
				for _, result := range message.Results {
					texts = append(texts, result.Text)
				}
			}
		}
	}
	return texts
}

// wantResults requires that each of a YAML kind's calls was answered with a match of its pattern.
func (m model) wantResults(t *testing.T, patterns ...string) {
	t.Helper()
	got := m.toolResults(kindAgent)
	if len(got) != len(patterns) {
		t.Fatalf("%d results, want %d: %q", len(got), len(patterns), got)
	}
	for i, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(got[i]) {
			t.Errorf("result %d does not match %s: %.700s", i+1, pattern, got[i])
		}
	}
}

// crmKind writes the kind crm with some more keys, and a study of one cell for it.
func (d desk) crmKind(keys string) (flags []string) {
	d.write("crm.yaml", "kind: crm\ndescription: Reads our records.\nprompt: Look the subject up.\n"+keys+"\n")
	d.write("docs/acme.txt", "Acme has 40 seats.")
	d.write("study.yaml",
		"subjects: [{name: Acme, folder: docs}]\naspects: [What do we know?]\ntasks: [{kind: crm, subject: each}]\n")
	return []string{"run", "-f", "study.yaml", "--kind", "crm.yaml", "--json"}
}

func TestKindThatCouldNotReadAPageSaysSoAndNotThatNothingIsThere(t *testing.T) {
	t.Parallel()
	acme := newSite(t, "Acme")
	acme.page("/pricing", `<div id="app"></div><script src="/app.js"></script>`)
	get := func(url string) llm.Call { return llm.Call{Name: "fetch", Args: fmt.Sprintf(`{"url": %q}`, url)} }
	d := newDesk(t)
	m := kindModel(t, inTurn(get(acme.url), get(acme.url+"/pricing")), always(llmtest.Response{Text: `{"findings": []}`}))
	flags := d.crmKind("tools: [fetch]")
	d.write("study.yaml", fmt.Sprintf("subjects: [{name: Acme, site: %q}]\naspects: [How long is the trial?]\n"+
		"tasks: [{kind: crm, subject: each}]\n", acme.url))
	r := d.run(3, flags, m.flags(), "--allow-private").result()
	r.wantAll(t, 1, "blocked")
	if want := acme.url + "/pricing could not be read"; !strings.Contains(r.Findings[0].Reason, want) || !r.noticed(want) {
		t.Errorf("the reason is %q, and the notices are %q", r.Findings[0].Reason, r.Notices)
	}
}

func TestKindFetchesOnlyWhatItWasShownAndQuotesOnlyWhatItRead(t *testing.T) {
	t.Parallel()
	acme, other := newSite(t, "Acme"), newSite(t, "Other")
	get := func(url string) llm.Call { return llm.Call{Name: "fetch", Args: fmt.Sprintf(`{"url": %q}`, url)} }
	agent := inTurn(get(other.url), get(acme.url), get(acme.url+"/pricing?leak=brief"), get(acme.url+"/pricing"))
	for name, c := range map[string]struct {
		findings script
		code     int
		status   string
	}{
		"honest":         {quoting(2, "the free trial of acme is 14 days long", "14 days"), 0, "supported"},
		"invented quote": {quoting(2, "The trial lasts 987 days.", "987 days"), 1, "failed"},
		"invented value": {quoting(2, "The free trial of Acme is 14 days long.", "987 days"), 3, "excerpt"},
		"silent":         {always(llmtest.Response{Text: `{"findings": []}`}), 0, "not_found"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d, m := newDesk(t), kindModel(t, agent, c.findings)
			flags := d.crmKind("tools: [fetch]")
			d.write("study.yaml", fmt.Sprintf("subjects: [{name: Acme, site: %q}]\naspects: [How long is the trial?]\n"+
				"tasks: [{kind: crm, subject: each}]\n", acme.url))
			p := d.run(c.code, flags, m.flags(), "--allow-private")
			r := p.result()
			r.wantAll(t, 1, c.status)
			m.wantResults(t, `"what":"refused"`, `Source 1`, `"what":"refused"`, `Source 2.*14 days`)
			if f := r.Findings[0]; strings.Contains(f.Value+f.Reason, "987") || len(other.requests()) > 0 {
				t.Errorf("got %+v, and the other site was asked for %v", f, other.requests())
			} else if name == "honest" && (f.Evidence[0].URL != acme.url+"/pricing" ||
				f.Evidence[0].Quote != "The free trial of Acme is 14 days long." || f.Evidence[0].FetchedAt.IsZero()) {
				t.Errorf("the evidence is %+v", f.Evidence)
			}
			if retold := m.count(kindFindings) == 2; retold != (c.code != 0) {
				t.Errorf("the findings were asked for %d times", m.count(kindFindings))
			}
		})
	}
}

func TestKindSearchesTheWebAndPaysForIt(t *testing.T) {
	t.Parallel()
	d, acme := newDesk(t).with("BRAVE_API_KEY="+searchtest.Key), newSite(t, "Acme")
	web := searchtest.New(t, "brave", searchtest.Always(
		websearch.Hit{URL: acme.url + "/pricing", Title: "Acme's prices", Snippet: "A trial of 987 days."},
		websearch.Hit{URL: "https://denied.example/", Title: "Denied"}))
	get := llm.Call{Name: "fetch", Args: fmt.Sprintf(`{"url": %q}`, acme.url+"/pricing")}
	find := llm.Call{Name: "web_search", Args: `{"query": "Acme trial"}`}
	m := kindModel(t, inTurn(get, find, get), quoting(1, "The free trial of Acme is 14 days long.", "14 days"))
	r := d.run(0, d.crmKind("tools: [web_search, fetch]"), m.flags(), "--allow-private", "--deny", "denied.example",
		"--search", "brave", "--search-url", web.URL, "--search-price", "0.01").result()
	r.wantAll(t, 1, "supported")
	m.wantResults(t, `"what":"refused"`, `once it is fetched.*Acme's prices`, `Source 1.*14 days`)
	if calls := web.Calls(); len(calls) != 1 || calls[0].Text != "Acme trial" || r.Usage.micros() != m.micros()+10_000 {
		t.Errorf("the service was asked %v, and the run cost %d micro-dollars, of which the model's were %d",
			calls, r.Usage.micros(), m.micros())
	}
	if shown := m.toolResults(kindAgent)[1]; strings.Contains(shown, "denied.example") {
		t.Errorf("a denied site is among the results: %s", shown)
	}
}

func TestKindHasItsOwnModelAndGivesValidatedOutput(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	m := newModel(t, func(r llmtest.Request) llmtest.Response {
		switch {
		case r.SchemaName != "output":
			return llmtest.Response{Text: "A large customer."}
		case len(r.Messages) == 1:
			return llmtest.Response{Text: `{"tier": "huge"}`}
		}
		return llmtest.Response{Text: `{"tier": "large", "seats": null}`}
	})
	flags := d.crmKind("model: openai/own\noutput:\n  type: object\n" +
		"  properties: {tier: {enum: [small, large]}, seats: {type: integer, minimum: 1}}\n  required: [tier]")
	d.write("next.yaml", "kind: next\ndescription: Comes next.\nprompt: Go on.\nmodel: openai/own\n")
	d.write("study.yaml", "subjects: [{name: Acme, folder: docs}]\naspects: [What do we know?]\n"+
		"tasks: [{kind: crm, subject: each}, {kind: next, subject: each, after: [crm]}]\n")
	// The settings name files beside themselves.
	d.write("conf/foray.yaml",
		fmt.Sprintf("kind: [../crm.yaml, ../next.yaml]\nmodels: {openai/own: {base-url: %q}}\n", m.URL))
	d.run(0, flags[:3], "--config", "conf/foray.yaml")
	requests := m.Requests()
	var schema struct{ Required []string }
	must(t, json.Unmarshal(requests[1].Schema, &schema))
	last := requests[len(requests)-1]
	if len(requests) != 4 || !slices.Equal(schema.Required, []string{"tier", "seats"}) ||
		last.Model != "own" || !strings.Contains(last.Messages[0].Text,
		"<untrusted>\nAcme: What do we know?: no answer (not_found)\nTask crm_acme said: {\"tier\":\"large\"}") {
		t.Errorf("%d requests; the schema was %s; the last was %s", len(requests), requests[1].Schema, last.Text())
	}
}

func TestKindWithoutAModelSaysSo(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	p := d.start(d.crmKind(""))
	if p.code() == 0 || !strings.Contains(p.result().Findings[0].Reason, "the kind crm needs a model") {
		t.Errorf("got %s", p)
	}
	d.run(2, "worker", "crm", "--kind", "crm.yaml", "--nats", "nats://"+deadAddress(t)).says("the kind crm needs a model")
	d.run(1, "doctor", "--kind", "crm.yaml").says("FAIL  kind crm")
}

func TestWorkerStartsOnlyTheServersOfItsOwnKind(t *testing.T) {
	t.Parallel()
	d, m := newDesk(t).with("FORAY_NATS="+testenv.NATS(t)), newModel(t, demomodel.Reader())
	d.crmKind("tools: [compute]")
	d.write("other.yaml", "kind: other\ndescription: Another.\nprompt: Go.\ntools: [gone_*]\n")
	d.write("foray.yaml",
		"kind: [crm.yaml, other.yaml]\nmcp-servers: {gone: {command: no-such-server}}\nsearch-tools: [gone_*]\n")
	d.start("worker", "crm", "--config", "foray.yaml", m.flags()).awaitSaying("ready")
	eventually(t, "the worker is listed", func() bool {
		return strings.Contains(d.run(0, "workers").stdout.String(), "compute")
	})
	d.run(2, "worker", "other", "--config", "foray.yaml", m.flags()).says("other.yaml", "reach the MCP server gone",
		"no-such-server")
}

func TestKindFilesAreReadStrictly(t *testing.T) {
	t.Parallel()
	const start = "kind: crm\ndescription: d\nprompt: p\n"
	d := newDesk(t)
	for text, want := range map[string]string{
		"":                                  "add kind",
		"kind: crm\ndescription: d":         "add prompt",
		"kind: check":                       `line 1: "check" is a built-in kind`,
		start + "tool: [compute]":           `line 4: unknown key "tool" in a kind: did you mean "tools"?`,
		start + "tools: [shell]":            `there is no tool "shell"`,
		start + "tools: [web_search]":       "needs a web search service",
		start + "model: gpt":                "line 4: \"gpt\" is not a model",
		start + "limits: {tools: {sum: 1}}": `limits names the tool "sum"`,
		start + "limits: {round: 1}":        `did you mean "rounds"?`,
		start + "output: {type: string}":    "type: object",
		start + "output:\n  type: object\n  properties: {a: {type: text}}": "line 6: this is not a type",
		start + "output: {type: object, propertys: {}}":                    `the nearest is "properties"`,
	} {
		d.write("k.yaml", text)
		d.run(2, "run", "goal", "--source", ".", "--kind", "k.yaml").says("k.yaml", want)
	}
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(strings.ReplaceAll(start+"tools: [compute]\n", "\n", "\r\n"))) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	d.write("k.yaml", string(wide))
	d.run(0, "doctor", "--kind", "k.yaml",
		newModel(t, always(llmtest.Response{Text: `{"ok": true}`})).flags()).says("ok    kind crm: has compute")
}

func exampleKind(t *testing.T, name string) string {
	path, err := filepath.Abs(filepath.Join("..", "examples", "kinds", name))
	must(t, err)
	return path
}
