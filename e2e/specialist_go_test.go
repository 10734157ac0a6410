//go:build unix

package e2e

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/foray/foray/internal/demo/demomodel"
	"github.com/foray/foray/internal/runtime/llm/llmtest"
	"github.com/foray/foray/internal/testenv"
)

// buildOutside copies examples/factcheck into a module of its own, runs its test there and builds it, all offline.
func buildOutside(t *testing.T) (binary string) {
	dir := t.TempDir()
	root, err := filepath.Abs("..")
	must(t, err)
	must(t, os.CopyFS(dir, os.DirFS("../examples/factcheck")))
	here, there := desk{t: t, dir: root}, desk{t: t, dir: dir}
	// It lists what `go mod tidy` would ask a proxy for.
	const own = "github.com/foray/foray"
	requirements, _, _ := strings.Cut(strings.Replace(here.read("go.mod"), own, "example.org/factcheck", 1), "\ntool (")
	_, rest, _ := strings.Cut(here.read("go.mod"), "\ntool (")
	_, rest, _ = strings.Cut(rest, ")")
	there.write("go.mod", requirements+rest+"\nrequire "+own+" v0.0.0\n\nreplace "+own+" => "+root+"\n")
	there.write("go.sum", here.read("go.sum"))
	for _, args := range [][]string{{"test", "-vet=off"}, {"build", "-o", "factcheck"}} {
		cmd := exec.Command(testenv.Program(t, "go"),
			slices.Concat(args, outsideBuildFlags, []string{"-buildvcs=false", "-ldflags=-s -w", "."})...)
		cmd.Dir = dir
		cmd.Env = append(os.Environ(), "GOPROXY=off", "GOWORK=off", "GOFLAGS=-mod=mod")
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("go %s: %v\n%s", args[0], err, out)
		}
	}
	return filepath.Join(dir, "factcheck")
}

// outsideBuildFlags match this binary's, so that the build cache has every package.
var outsideBuildFlags = func() (flags []string) {
	info, ok := debug.ReadBuildInfo()
	for _, flag := range []string{"-race", "-trimpath"} {
		if ok && slices.Contains(info.Settings, debug.BuildSetting{Key: flag, Value: "true"}) {
			flags = append(flags, flag)
		}
	}
	return flags
}()

func TestGoSpecialistFromAnotherModule(t *testing.T) {
	t.Parallel()
	const paid, price = "We pay Acme $12 per seat per month.", "What do we pay?"
	binary, traces, vendors := buildOutside(t), newCollector(t), newMarket(t, 3)
	replies := func(text string) script { return always(llmtest.Response{Text: text}) }
	checks := func(text string) match {
		return func(r llmtest.Request) bool {
			return strings.Contains(r.System, "from the record alone") && strings.Contains(r.Text(), text)
		}
	}
	m := newModel(t,
		when(planning, replies(`{"subjects":[],"aspects":[],"tasks":[{"id":"ours","kind":"factcheck",`+
			`"brief":"What do we pay Acme?","depends_on":[],"optional":false}]}`),
			when(checks(paid), replies(`{"quote": "we pay acme $12 per seat per month", "answer": "$12 per seat per month"}`),
				when(checks("Birch failed"), replies(`{"quote": "Birch failed our audit", "answer": "$987654 per seat per month"}`),
					demomodel.Reader()))))
	d := newDesk(t).with(traces.env)
	d.launch(binary, "--help").wait(0).says(`"factcheck"`, "--nats", "--data-dir")
	d.launch(binary, "--slots", "0").wait(2).says("--slots must be")
	d.with("FORAY_DRAIN=soon").launch(binary).wait(2).says("FORAY_DRAIN")

	serve := d.start("serve", "--listen", "127.0.0.1:0", "--allow-private", m.flags())
	user := newDesk(t).with("FORAY_SERVER=http://" + serve.address("for=api address="))
	serve.awaitSaying("msg=ready")
	worker := d.with("FORAY_METRICS_LISTEN=127.0.0.1:0").launch(binary, m.flags()...)
	probes := &daemon{
		process: worker, name: "factcheck", addrs: map[string]string{"health": worker.address("for=metrics address=")},
	}
	probes.ready()
	eventually(t, "the specialist is known", func() bool {
		return strings.Contains(user.run(0, "workers").stdout.String(), "factcheck")
	})

	r := user.run(0, "run", "Is Acme dear?", "--id", "planned", "--json").result()
	if m.count(asks(demomodel.Other, "- factcheck: Checks a claim")) != 1 ||
		m.count(asks(demomodel.Other, "- check:")) > 0 {
		t.Error("the planner must be offered the specialist, and not the checker")
	}
	r.wantAll(t, 1, "supported")
	if r.Findings[0].Evidence[0].Quote != paid || r.Findings[0].Evidence[0].URL != "tool:lookup" {
		t.Errorf("the finding is %+v", r.Findings[0])
	}
	m.wantBill(t, r.Usage)
	eventually(t, "the trace is whole", func() bool {
		return len(traces.named("run")) > 0 && len(traces.named("invoke_workflow")) > 0
	})
	if len(traces.named("execute_tool lookup")) != 1 || len(traces.named("invoke_agent check")) != 1 {
		t.Error("the trace lacks the specialist's call or its check")
	}
	traces.wantOneTree(t, r.TraceID)

	user.write("study.yaml", `
aspects: [{question: "`+price+`", type: price}, "`+topics[1].question+`"]
tasks: [{id: ours, kind: factcheck, subject: each, aspects: ["`+price+`"]}]
`)
	r = user.run(3, "run", "-f", "study.yaml", vendors.subjects(), "--id", "named", "--out", "out", "--json").result()
	var statuses []string
	for _, f := range r.Findings {
		statuses = append(statuses, f.Status)
	}
	got := strings.Join(statuses, " ")
	if got != "supported supported excerpt supported not_found supported" || r.Findings[0].TypedValue == nil {
		t.Errorf("an honest answer, a false value and no record, each beside a researched cell, gave %+v", r.Findings)
	}
	for name, text := range user.outputs("out") {
		if strings.Contains(text, "987654") {
			t.Errorf("the lie is in %s", name)
		}
	}
	user.run(0, "verify", "named")

	if code, body := probes.probe("/metrics"); code != http.StatusOK || !strings.Contains(body, `kind="factcheck"`) {
		t.Errorf("/metrics answers %d: %.300s", code, body)
	}
	worker.signal(syscall.SIGTERM)
	worker.wait(0)
}
