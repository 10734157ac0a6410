package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/foray/foray/internal/demo/demomodel"
	"github.com/foray/foray/internal/runtime/llm"
	"github.com/foray/foray/internal/runtime/llm/llmtest"
)

func computeCall(value, quote, program, unit string) llm.Call {
	return llm.Call{Name: "compute", Args: fmt.Sprintf(`{"inputs": [{"name": "n", "value": %s, "source": 1, "quote": `+
		`%q}], "program": %q, "unit": %q}`, value, quote, program, unit)}
}

func TestExampleKindDerivesTheYearlyCost(t *testing.T) {
	t.Parallel()
	price, total := regexp.MustCompile(`([$€])([\d.]+) per seat per month`), regexp.MustCompile(`Result: (.*)`)
	agent := func(r llmtest.Request) llmtest.Response {
		m := price.FindStringSubmatch(r.Messages[0].Text)
		return inTurn(computeCall(m[2], m[0], "seats = 250\nn * seats * 12",
			map[string]string{"$": "USD", "€": "EUR"}[m[1]]+" per year"))(r)
	}
	findings := func(r llmtest.Request) llmtest.Response {
		m := total.FindStringSubmatch(r.Messages[0].Text)
		return quoting(2, m[0], m[1]+" for 250 seats")(r)
	}
	output := func(r llmtest.Request) bool { return r.SchemaName == "output" }
	m := newModel(t, when(kindAgent, agent,
		when(kindFindings, findings, when(output, always(llmtest.Response{Text: `{"seats": 250}`}), demomodel.Reader()))))
	d := newDesk(t)
	r := d.run(0, "run", "-f", exampleKind(t, "seats.yaml"), "--kind", exampleKind(t, "yearly-cost.yaml"), m.flags(),
		"--json", "--out", "out").result()
	r.wantAll(t, 4, "supported")
	m.wantBill(t, r.Usage)
	for i, want := range map[int]string{1: "45000 USD per year", 3: "29700 EUR per year"} {
		f := r.Findings[i]
		if f.Origin != "derived" || f.Value != want+" for 250 seats" || len(f.Evidence) != 2 ||
			f.Evidence[0].SHA256 != r.Findings[i-1].Evidence[0].SHA256 ||
			f.Evidence[1].URL != "tool:compute" ||
			!strings.HasSuffix(f.Evidence[1].Quote, "seats = 250\nn * seats * 12\nResult: "+want) {
			t.Errorf("got %+v; want %s, derived from the price's page", f, want)
		}
	}
	d.run(0, "verify", r.RunID)
}

func TestComputeEndsWhatRunsAwayAsAShortError(t *testing.T) {
	t.Parallel()
	const quote = "Acme has 40 seats."
	var calls []llm.Call
	var want []string
	for _, c := range [][2]string{
		{"while True:\n  n += 1", `"too_long"`},
		{"x = [0] * 1000000000", `"too_large"`},
		{"x = 'ab'\nwhile True:\n  x += x", `"too_large"`},
		{"'a' * 100000", `longer than 400 bytes`},
		{"load('os', 'system')", `"bad_program"`},
		{"open('study.yaml')", `undefined: open`},
		{"n / 0", `division by zero`},
		{"print(round(sum([n * 0.1, 0.2, 1.005 - 0.2]), 2))", `Result: 5.01"`},
	} {
		calls = append(calls, computeCall("40", quote, c[0], ""))
		want = append(want, `^<untrusted>\n.{0,200}`+c[1]+`.{0,150}\n</untrusted>$`)
	}
	calls = append(calls, computeCall("41", quote, "n", ""), computeCall("41", "Acme has 41 seats.", "n", ""))
	want = append(want, "its quote does not state its value", "not in source 1")
	d, m := newDesk(t), kindModel(t, inTurn(calls...), quoting(1, quote, "40 seats"))
	flags := d.crmKind("tools: [compute]\nlimits: {errors: 20}")
	d.write("study.yaml", "subjects: [{name: Acme, folder: docs}]\naspects: [How many seats?]\n"+
		"tasks: [{kind: search, subject: each}, {kind: crm, subject: each, after: [search]}]\n")
	d.run(0, flags, m.flags())
	m.wantResults(t, want...)
}
