//go:build unix

package e2e

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	tracev1 "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/foray/foray/internal/demo/demomodel"
	"github.com/foray/foray/internal/runtime/llm/llmtest"
	"github.com/foray/foray/internal/testenv"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
)

// asLedger, in the environment, makes the test binary be a Go specialist whose one record it holds.
const asLedger = "E2E_AS_LEDGER"

func init() {
	if os.Getenv(asLedger) == "" {
		return
	}
	lookup := func(context.Context, struct{}) (string, error) { return os.Getenv(asLedger), nil }
	workers.Main(workers.Spec{
		Kind: "ledger", Tools: []workers.Tool{workers.NewTool("lookup", "Get the record.", lookup)},
		Run: func(ctx context.Context, t *workers.Task) (workers.Result, error) {
			record, err := workers.Call[string](ctx, t, "lookup", struct{}{})
			if err != nil {
				return workers.Result{}, err
			}
			quote, err := t.Cite(ctx, "tool:lookup", record, record)
			return workers.Result{Findings: []*forayv1.Finding{{Value: record, Evidence: []*forayv1.Evidence{quote}}}}, err
		},
	})
}

// python starts a script, from the repository's root, with the kit as it is in the tree.
func (d desk) python(script string, args ...string) *process {
	d.t.Helper()
	root, err := filepath.Abs("..")
	must(d.t, err)
	// The interpreter is asked for its path, since a launcher may need the real environment.
	out, err := exec.Command(testenv.Program(d.t, "python3"), "-c",
		"import sys, nats; print(sys.executable, end='')").Output()
	if err != nil && os.Getenv("CI") != "true" {
		d.t.Skip("skipped: the Python kit's dependencies are not installed (pip install ./python)")
	}
	must(d.t, err)
	return d.with("PYTHONPATH="+filepath.Join(root, "python", "src")).launch(string(out),
		append([]string{filepath.Join(root, script)}, args...)...)
}

func TestGoYAMLAndPythonSpecialistsShareARunAndOutliveAKill(t *testing.T) {
	t.Parallel()
	const standing, paid = "Acme has been a customer since 2019.", "We pay Acme $12 per seat per month."
	var mu sync.Mutex
	requests, h := map[string]int{}, newHold(1)
	crm := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		requests[r.URL.Path]++
		mu.Unlock()
		if r.URL.Path == "/notes" {
			h.wait(r.Context())
		}
		_, _ = fmt.Fprint(w, standing)
	}))
	t.Cleanup(crm.Close)

	system := func(text string) match {
		return func(r llmtest.Request) bool { return strings.Contains(r.System, text) }
	}
	m := newModel(t, when(system("Read the account's history"), always(llmtest.Response{Text: "Since 2019."}),
		when(system("work into findings"), always(llmtest.Response{
			Text: `{"findings": [{"question": 1, "quotes": [{"source": 1, "quote": "` + standing + `"}], "value": "2019"}]}`,
		}), demomodel.Reader())))
	traces := newCollector(t)
	d := newDesk(t).with(traces.env, "FORAY_NATS="+testenv.NATS(t), "CRM_URL="+crm.URL)
	// With one slot, a worker that a busy machine makes late is not sent its own task again.
	python := func() *process { return d.python("e2e/testdata/crm_worker.py", "--ack-wait", "2s", "--slots", "1") }
	worker := python()
	d.write("history.yaml", "kind: history\ndescription: Dates an account.\nprompt: Read the account's history.\n")
	serve := d.start("serve", "--listen", "127.0.0.1:0", m.flags())
	others := []*process{
		d.with(asLedger + "=" + paid).start(), d.start("worker", "history", "--kind", "history.yaml", m.flags()),
		d.start("worker", "report", m.flags()), serve,
	}
	user := newDesk(t).with("FORAY_SERVER=http://" + serve.address("for=api address="))
	serve.awaitSaying("msg=ready")
	eventually(t, "all workers are known", func() bool {
		known := user.run(0, "workers").stdout.String()
		return strings.Contains(known, "crm-") && strings.Contains(known, "ledger-") &&
			strings.Contains(known, "history-") && strings.Contains(known, "report-")
	})

	user.write("study.yaml", `
subjects: [Acme]
aspects: ["Are they a customer?", "What do we pay?", "Since when?"]
tasks:
  - {id: crm, kind: crm, subject: each, aspects: ["Are they a customer?"]}
  - {id: ours, kind: ledger, subject: each, aspects: ["What do we pay?"]}
  - {id: since, kind: history, subject: each, aspects: ["Since when?"], after: [crm]}
`)
	run := user.start("run", "-f", "study.yaml", "--id", "three", "--json")
	run.await(h.reached)
	worker.kill()
	h.release()
	others = append(others, python())
	r := run.wait(0).result()
	r.wantAll(t, 3, "supported")
	if r.Findings[0].Evidence[0].Quote != standing || r.Findings[1].Evidence[0].Quote != paid ||
		r.Findings[2].Value != "2019" {
		t.Errorf("the findings are %+v", r.Findings)
	}
	user.run(0, "verify", "three").says("3 of 3 quotes")
	user.run(0, "trace", "three").says("invoke_agent crm", "execute_tool read", "chat judge")

	mu.Lock()
	defer mu.Unlock()
	if want := map[string]int{"/account": 1, "/judge": 1, "/notes": 2}; !maps.Equal(requests, want) {
		t.Errorf("the calls were %v, want %v: only the one in flight is repeated", requests, want)
	}
	// Both tries of that one are counted, beside the Go specialist's lookup.
	if u := r.Usage; u.ToolCalls != 4 || u.InputTokens != m.Bill().Input+100 || u.micros() != m.micros()+2*100+8*10 {
		t.Errorf("usage is %+v, and the scripted model billed %+v", u, m.Bill())
	}

	for _, p := range others {
		p.signal(syscall.SIGTERM)
		p.wait(0)
	}
	wantKilledWorkersSpans(t, traces, r.TraceID)
}

func wantKilledWorkersSpans(t *testing.T, traces *collector, traceID string) {
	traces.wantOneTree(t, traceID)
	lost := 0
	for _, span := range traces.named("execute_tool read") {
		if span.Status.GetCode() == tracev1.Status_STATUS_CODE_ERROR {
			lost++
		}
	}
	if len(traces.named("execute_tool read")) != 3 || lost != 1 || len(traces.named("chat judge")) != 1 {
		t.Error("the successor must emit the killed worker's spans, with the call in flight as lost")
	}
	for kind, deliveries := range map[string]int{"crm": 2, "ledger": 1, "history": 1} {
		if got := len(traces.named("invoke_agent " + kind)); got < deliveries {
			t.Errorf("the trace has %d deliveries of %s, want %d", got, kind, deliveries)
		}
	}
}

func TestPythonExampleJoinsAnEmbeddedServerAndWaitsForReview(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	worker := d.python("examples/python/crm.py")
	worker.awaitSaying("start foray serve")
	serve := d.start("serve", "--listen", "127.0.0.1:0")
	user := newDesk(t).with("FORAY_SERVER=http://" + serve.address("for=api address="))
	serve.awaitSaying("msg=ready")
	eventually(t, "the specialist is known", func() bool {
		return strings.Contains(user.run(0, "workers").stdout.String(), "crm-")
	})

	example := fileText(t, "../examples/python/study.yaml")
	user.write("study.yaml", example)
	r := user.run(0, "run", "-f", "study.yaml", "--json").result()
	r.wantAll(t, 2, "supported", "Acme", "Birch")
	r.wantAll(t, 1, "not_found", "Cedar")

	user.write("reviewed.yaml", strings.Replace(example, "Acme, Birch, Cedar", "Acme", 1)+"review: {tools: [account]}\n")
	user.run(4, "run", "-f", "reviewed.yaml", "--id", "reviewed")
	user.run(0, "waits").says("account", "Acme")
	user.run(0, "approve", "reviewed")
	user.run(0, "resume", "reviewed", "--json").result().wantAll(t, 1, "supported")
}
