//go:build unix

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/foray/foray/bus"
	"github.com/foray/foray/internal/demo/demomodel"
	"github.com/foray/foray/internal/runtime/llm/llmtest"
	"github.com/foray/foray/workers"
)

func TestPythonClientDrivesForayMCP(t *testing.T) {
	t.Parallel()
	d, h, vendors := newDesk(t), newHold(1), newMarket(t, 2)
	m := newModel(t, h.at(asks(demomodel.Section, ""), demomodel.Reader()))
	command := append([]string{
		d.binary(), "mcp", "--allow-private", "--max-cost", "2", "--root", "docs", "--log-level", "debug",
	}, m.flags()...)
	d.write("docs/terms.md", "Refunds are paid within 30 days.")
	d.write("private/pay.md", "Refunds are never paid.")

	a := d.assistant("auto", command...)
	a.refused("start_research",
		toolArgs{"goal": "Refunds?", "sources": []string{filepath.Join(d.dir, "docs/../private")}}, "--root")
	a.refused("start_research", toolArgs{"goal": "Refunds?"}, "no source")
	a.refused("start_research",
		toolArgs{"goal": "Refunds?", "sources": []string{vendors[0].url}, "max_cost_usd": 2.5}, "$2")
	a.refused("start_research", toolArgs{"goal": "Refunds?", "deliver": []string{"slack"}}, "deliver")
	a.refused("get_status", toolArgs{"run_id": "absent"}, `no run named "absent"`)
	args := vendors.research("one", 2)
	args["max_cost_usd"] = 1.5
	a.call("start_research", args)
	eventually(t, "the report is being written", func() bool { return m.count(asks(demomodel.Section, "")) > 0 })
	if r := a.call("get_status", toolArgs{"run_id": "one", "wait_seconds": 0}); r.Done || r.Status != "running" {
		t.Fatalf("while the model is held the run is %+v", r)
	}

	// The client leaves in mid-run, and the next one finds the run going on.
	a.leave()
	h.release()
	a = d.assistant("legacy", command...)
	a.until("one", "complete")
	r := a.call("get_result", toolArgs{"run_id": "one"})
	result{Findings: r.Untrusted.Findings}.wantAll(t, 4, "supported")
	e := r.Untrusted.Findings[0].Evidence[0]
	if e.Quote != fmt.Sprintf(topics[0].sentence, "Acme") || e.URL != vendors[0].url+"/pricing" ||
		len(r.Untrusted.Takeaways) == 0 || r.CostUSD == 0 || !strings.Contains(r.About, "data") {
		t.Errorf("the result is %+v", r)
	}
	vendors.wantNoRefetch(t)
	if m.repeats() > 1 {
		t.Errorf("%d model calls were repeated, and only one was in flight", m.repeats())
	}
	if r := a.call("start_research", args); !r.Done || !strings.Contains(r.Next, "nothing new") {
		t.Errorf("the same call again gave %+v", r)
	}

	a.until(a.call("start_research",
		toolArgs{"goal": "When are refunds paid?", "sources": []string{filepath.Join(d.dir, "docs")}}).RunID, "complete")
	if runs := a.call("list_runs", toolArgs{}).Runs; len(runs) != 2 || runs[1].RunID != "one" ||
		!strings.HasSuffix(runs[1].User, "@mcp") {
		t.Errorf("the runs are %+v", runs)
	}
	d.run(0, "run", "When are refunds paid?", "--id", "mine", "--source", "docs")
	a.refused("cancel_run", toolArgs{"run_id": "mine"}, "only a person")
	a.leave()
	d.run(0, "verify", "one")
}

func TestMCPEndsWithItsInputAndPausesItsRuns(t *testing.T) {
	t.Parallel()
	d, h, vendors := newDesk(t), newHold(1), newMarket(t, 1)
	m := newModel(t, h.at(anyRequest, demomodel.Reader()))
	must(t, syscall.Mkfifo(filepath.Join(d.dir, "in"), 0o600))
	p := d.paste("foray mcp --allow-private " + strings.Join(m.flags(), " ") + " <in")
	in, err := os.OpenFile(filepath.Join(d.dir, "in"), os.O_WRONLY, 0)
	must(t, err)
	for _, message := range []toolArgs{
		{"id": 1, "method": "initialize", "params": toolArgs{
			"protocolVersion": "2025-06-18", "capabilities": toolArgs{}, "clientInfo": toolArgs{"name": "test", "version": "1"},
		}},
		{"method": "notifications/initialized"},
		{"id": 2, "method": "tools/call", "params": toolArgs{
			"name": "start_research", "arguments": vendors.research("left", 1),
		}},
	} {
		message["jsonrpc"] = "2.0"
		must(t, json.NewEncoder(in).Encode(message))
	}
	p.await(h.reached)
	eventually(t, "the call is answered", func() bool { return strings.Contains(p.stdout.String(), `"id":2`) })
	must(t, in.Close())
	for line := range strings.Lines(p.wait(0).stdout.String()) {
		if !strings.HasPrefix(line, `{"jsonrpc":"2.0"`) {
			t.Errorf("standard output has %q", line)
		}
	}
	d.run(0, "list").says("paused")

	// A process with other settings leaves the run alone, and has no right to private addresses.
	a := d.assistant("auto", d.binary(), "mcp")
	r := a.call("get_status", toolArgs{"run_id": "left"})
	if r.Status != "paused" || !strings.Contains(fmt.Sprint(r.Untrusted.Notices), "foray mcp --pool mcp-") {
		t.Errorf("the run is %+v", r)
	}
	other := market{newSite(t, "Birch")}
	a.call("start_research", other.research("private", 1))
	eventually(t, "the run ends", func() bool { return a.call("get_status", toolArgs{"run_id": "private"}).Done })
	result{Findings: a.call("get_result", toolArgs{"run_id": "private"}).Untrusted.Findings}.wantAll(t, 1, "blocked")
	if other.requests() > 0 {
		t.Error("a site on loopback was read without --allow-private")
	}
	if r := a.call("cancel_run", toolArgs{"run_id": "left"}); r.Status != "cancelled" {
		t.Errorf("after cancel_run the run is %+v", r)
	}
}

// joinAsker serves, in this process, a kind that asks a question and then makes a call that needs review.
func joinAsker(t *testing.T, dataDir string) {
	b, err := bus.Open(t.Context(), bus.Config{DataDir: dataDir})
	must(t, err)
	t.Cleanup(b.Close)
	file := workers.NewTool("file", "File a note.", func(context.Context, struct{}) (string, error) {
		return "filed", nil
	})
	file.Review = true
	w, err := workers.New(workers.Spec{Kind: "asker", Description: "Asks.", Tools: []workers.Tool{
		workers.AskPerson(), file,
	}, Run: func(ctx context.Context, t *workers.Task) (res workers.Result, err error) {
		res.Text, err = workers.Call[string](ctx, t, workers.AskPersonName,
			workers.Question{Text: "Which Mercury?", Default: "the planet"})
		if err == nil {
			_, err = workers.Call[string](ctx, t, "file", struct{}{})
		}
		return res, err
	}}, workers.Config{Bus: b})
	must(t, err)
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() { _ = w.Run(t.Context()) })
}

func TestMCPOfADeploymentActsForTheToken(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	m := newModel(t, when(planning, always(llmtest.Response{
		Text: `{"subjects":[],"aspects":[],"tasks":[{"id":"ask","kind":"asker","brief":"Which?","depends_on":[],` +
			`"optional":false}]}`,
	}), demomodel.Reader()))
	serve := d.start("serve", "--listen", "127.0.0.1:0", "--data-dir", "data", m.flags(),
		"--token", "ann:run:ann-secret", "--token", "bob:read:bob-secret", "--token", "cy:run:cy-secret",
		"--token", "di:review:di-secret")
	url := "http://" + serve.address("for=api address=")
	serve.awaitSaying("msg=ready")
	joinAsker(t, filepath.Join(d.dir, "data"))
	person := d.with("FORAY_SERVER="+url, "FORAY_TOKEN=ann-secret")
	eventually(t, "the asker is known", func() bool {
		return strings.Contains(person.run(0, "workers").stdout.String(), "asker")
	})

	res, err := http.Post(url+"/mcp", "application/json",
		strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`))
	must(t, err)
	must(t, res.Body.Close())
	if res.StatusCode != http.StatusUnauthorized {
		t.Errorf("without a token /mcp answers %s", res.Status)
	}
	ann, bob := d.assistant("auto", url+"/mcp", "ann-secret"), d.assistant("legacy", url+"/mcp", "bob-secret")
	bob.refused("start_research", toolArgs{"goal": "Look into Mercury"}, "may only read")
	ann.refused("start_research", toolArgs{"goal": "Look into Mercury", "sources": []string{d.dir}}, "--root")
	ann.call("start_research", toolArgs{"goal": "Look into Mercury", "run_id": "mercury"})
	questions := bob.until("mercury", "waiting").Untrusted.Questions
	if len(questions) != 1 || questions[0].Text != "Which Mercury?" {
		t.Fatalf("the questions are %+v", questions)
	}
	answer := toolArgs{"run_id": "mercury", "question_id": questions[0].ID, "answer": "the bank"}
	cy := d.assistant("auto", d.binary(), "mcp", "--server", url, "--token", "cy-secret")
	cy.refused("answer_question", answer, "belongs to ann")
	cy.refused("cancel_run", toolArgs{"run_id": "mercury"}, "belongs to ann")
	ann.call("answer_question", answer)
	ann.call("answer_question", answer) // a retry

	r := cy.until("mercury", "waiting")
	if len(r.Untrusted.Reviews) != 1 || !strings.Contains(r.Next, "foray approve mercury") {
		t.Fatalf("the run is %+v", r)
	}
	answer["question_id"], _, _ = strings.Cut(r.Untrusted.Reviews[0], ":")
	answer["answer"] = "approved"
	ann.refused("answer_question", answer, "only a person")
	person.run(0, "approve", "mercury", "--token", "di-secret")
	eventually(t, "the run ends", func() bool { return ann.call("get_status", toolArgs{"run_id": "mercury"}).Done })
	if runs := bob.call("list_runs", toolArgs{"query": "mercury"}).Runs; len(runs) != 1 || runs[0].User != "ann" {
		t.Errorf("the runs are %+v", runs)
	}
}
