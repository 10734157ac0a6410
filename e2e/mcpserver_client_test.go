//go:build unix

package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/foray/foray/internal/testenv"
)

// assistant is the official Python MCP client, which checks every answer against its tool's schema.
type assistant struct {
	t      testing.TB
	in     io.Writer
	out    *bufio.Reader
	stderr *stream
	// leave closes the client, which ends the server that it started.
	leave func()
}

type toolArgs = map[string]any

// toolReply has the fields of every tool's answer.
type toolReply struct {
	Error, Status, Next, About string
	RunID                      string `json:"run_id"`
	Done                       bool
	Tools                      []string
	CostUSD                    float64 `json:"cost_usd"`
	Runs                       []struct {
		RunID        string `json:"run_id"`
		Status, User string
	}
	Studies []struct {
		Name, Schedule string
		LastRunID      string `json:"last_run_id"`
	}
	Untrusted struct {
		Changes []struct {
			Answer *struct{ Before, Value string }
		}
		Cells []struct{ Entries []struct{ Value string } }

		Discovery struct {
			StopReason string      `json:"stop_reason"`
			LeftOut    []candidate `json:"left_out"`
		}

		Findings         []finding
		Takeaways        []struct{ Text string }
		Notices, Reviews []string
		Questions        []struct {
			ID   string `json:"question_id"`
			Text string
		}
	}
}

var hasMCPClient = sync.OnceValue(func() bool {
	return exec.Command("python3", "-c", "import importlib.metadata as m; m.version('mcp')").Run() == nil
})

// assistant connects to a URL with a token, or starts a command.
func (d desk) assistant(mode string, target ...string) *assistant {
	d.t.Helper()
	python := testenv.Program(d.t, "python3")
	if !hasMCPClient() {
		testenv.Program(d.t, "the Python package mcp") // skips, or fails in CI
	}
	script := fileText(d.t, "testdata/mcp_client.py")
	cmd := d.command(python, append([]string{"-c", script, mode}, target...)...)
	a := &assistant{t: d.t, stderr: &stream{}}
	cmd.Stderr = a.stderr
	in, err := cmd.StdinPipe()
	must(d.t, err)
	out, err := cmd.StdoutPipe()
	must(d.t, err)
	must(d.t, cmd.Start())
	hung := time.AfterFunc(2*patience, func() { _ = cmd.Process.Kill() })
	a.in = in
	a.out = bufio.NewReader(out)
	a.leave = sync.OnceFunc(func() {
		defer hung.Stop()
		_ = in.Close()
		// The client logs a line of standard output that is not protocol, and goes on.
		err := cmd.Wait()
		if err != nil || strings.Contains(a.stderr.String(), "Traceback") ||
			strings.Contains(a.stderr.String(), "DATA RACE") {
			d.t.Errorf("the MCP client ended with %v:\n%s", err, a.stderr)
		}
	})
	d.t.Cleanup(a.leave)
	got := fmt.Sprint(a.read().Tools)
	if got != "[answer_question cancel_run get_result get_status get_study_changes get_study_history list_runs "+
		"list_studies run_study start_research]" {
		d.t.Errorf("the tools are %s", got)
	}
	return a
}

func (a *assistant) read() (r toolReply) {
	a.t.Helper()
	line, err := a.out.ReadBytes('\n')
	if err != nil {
		a.t.Fatalf("%v, from the MCP client:\n%s", err, a.stderr)
	}
	must(a.t, json.Unmarshal(line, &r))
	return r
}

func (a *assistant) try(tool string, args toolArgs) toolReply {
	a.t.Helper()
	must(a.t, json.NewEncoder(a.in).Encode(toolArgs{"tool": tool, "args": args}))
	return a.read()
}

func (a *assistant) call(tool string, args toolArgs) toolReply {
	a.t.Helper()
	r := a.try(tool, args)
	if r.Error != "" {
		a.t.Fatalf("%s %v: %s\n%s", tool, args, r.Error, a.stderr)
	}
	return r
}

// refused requires a tool error that holds why.
func (a *assistant) refused(tool string, args toolArgs, why string) {
	a.t.Helper()
	if r := a.try(tool, args); !strings.Contains(r.Error, why) {
		a.t.Errorf("%s %v gave %+v, want an error with %q", tool, args, r, why)
	}
}

// until polls a run until it has a status.
func (a *assistant) until(id, status string) (r toolReply) {
	a.t.Helper()
	eventually(a.t, "run "+id+" is "+status, func() bool {
		r = a.call("get_status", toolArgs{"run_id": id})
		if r.Done && r.Status != status {
			a.t.Fatalf("run %s ended as %+v", id, r)
		}
		return r.Status == status
	})
	return r
}

// research is the arguments of start_research for the first n topics.
func (m market) research(id string, n int) toolArgs {
	var subjects, questions []toolArgs
	for _, s := range m {
		subjects = append(subjects, toolArgs{"name": s.name, "site": s.url})
	}
	for _, topic := range topics[:n] {
		questions = append(questions, toolArgs{"question": topic.question})
	}
	return toolArgs{"run_id": id, "subjects": subjects, "aspects": questions}
}
