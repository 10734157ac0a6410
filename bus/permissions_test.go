package bus_test

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/foray/foray/bus"
	"github.com/foray/foray/internal/domain/budget"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
)

// documentedServer has the users of the manual.
func documentedServer(t *testing.T) *natsNode {
	t.Helper()
	page, err := os.ReadFile("../docs/operator/nats.md")
	if err != nil {
		t.Fatal(err)
	}
	_, block, _ := strings.Cut(string(page), "```conf\n")
	block, _, _ = strings.Cut(block, "```")
	return newNATSNode(t, "ORCHESTRATOR_PASSWORD: one\nSEARCH_PASSWORD: two\n"+block).start(t)
}

// useEverything is a task that needs its journal, blobs, the cache and a rate.
func useEverything(kind string) workers.Spec {
	tool := workers.NewTool("touch", "Uses the bus.", func(ctx context.Context, _ struct{}) (string, error) {
		t := workers.TaskOf(ctx)
		name, err := t.Store(ctx, []byte("page"))
		if err != nil {
			return "", err
		}
		page, err := t.Load(ctx, name)
		t.Cache(ctx, "key", page)
		return string(t.Cached(ctx, "key")), errors.Join(err, t.Pace(ctx, "host", time.Millisecond))
	})
	return workers.Spec{
		Kind:  kind,
		Tools: []workers.Tool{tool},
		Run: func(ctx context.Context, t *workers.Task) (workers.Result, error) {
			text, err := workers.Call[string](ctx, t, "touch", struct{}{})
			return workers.Result{Text: text}, err
		},
	}
}

func TestWorkerNeedsOnlyTheDocumentedPermissions(t *testing.T) {
	t.Parallel()
	n, log, ctx := documentedServer(t), &logText{}, t.Context()
	logger := slog.New(slog.NewTextHandler(log, nil))
	w, err := workers.New(
		useEverything("search"),
		workers.Config{Bus: dialBus(t, bus.Config{URL: n.url, User: "search", Password: "two", Logger: logger})},
	)
	if err != nil {
		t.Fatal(err)
	}
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() { _ = w.Run(ctx) })
	pollUntil(t, "the worker waits for its streams", func() bool { return log.has("waiting for a stream") })

	b := dialBus(t, bus.Config{URL: n.url, User: "orchestrator", Password: "one", Logger: logger})
	admin := dialAdmin(t, n.url, nats.UserInfo("orchestrator", "one"), nats.CustomInboxPrefix("_INBOX_orchestrator"))
	var announced sync.Map
	err = errors.Join(b.Prepare(ctx, "default", []string{"search"}), b.Changes(ctx, "run", func(string) {}),
		b.Announcements(ctx, "default", func(a *forayv1.Announcement) { announced.Store(a.Kind, true) }))
	if err != nil {
		t.Fatal(err)
	}
	await := resultsOf(t, b)
	for i, wiped := range [][]string{nil, {"JOURNAL_search", "BLOBS", "CACHE", "RATES", "RESULTS", "TASKS"}} {
		for _, name := range wiped {
			if err := admin.DeleteStream(ctx, "FORAY_"+name); err != nil {
				t.Fatal(err)
			}
		}
		task := searchTask(i)
		task.Grant = budget.Amount{budget.Unlimited, budget.Unlimited, budget.Unlimited}.Proto()
		task.Share = task.Grant
		if err := b.Dispatch(ctx, task); err != nil {
			t.Fatal(err)
		}
		if r := await(task); r.Failure != nil || r.Output.GetText() != "page" {
			t.Fatalf("result %v", r)
		}
		pollUntil(t, "the task is acknowledged", func() bool {
			s, err := admin.Stream(ctx, "FORAY_TASKS")
			return err == nil && s.CachedInfo().State.Msgs == 0
		})
	}
	pollUntil(t, "the worker answers a roll call", func() bool {
		served, _ := b.Served(ctx, "default")
		_, heard := announced.Load("search")
		return served && heard
	})
	if log.has("Violation") || log.has("may not publish") {
		t.Error("something was refused besides the creation of a stream")
	}
}

func TestOrchestratorMayHostItsKinds(t *testing.T) {
	t.Parallel()
	n, log, ctx := documentedServer(t), &logText{}, t.Context()
	b := dialBus(
		t,
		bus.Config{URL: n.url, User: "orchestrator", Password: "one", Logger: slog.New(slog.NewTextHandler(log, nil))},
	)
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	await := resultsOf(t, b)
	for i, kind := range []string{"plan", "check", "deliver"} {
		w, err := workers.New(useEverything(kind), workers.Config{Bus: b})
		if err != nil {
			t.Fatal(err)
		}
		running.Go(func() { _ = w.Run(ctx) })
		task := searchTask(i)
		task.Address.Kind, task.Grant = kind, &forayv1.Amount{ToolCalls: 1}
		if err := b.Dispatch(ctx, task); err != nil {
			t.Fatal(err)
		}
		if r := await(task); r.Failure != nil || r.Output.GetText() != "page" || log.has("Violation") {
			t.Errorf("%s: result %v, or something was refused", kind, r)
		}
	}
}

func TestDocumentedPermissionsKeepAKindToItself(t *testing.T) {
	t.Parallel()
	n, ctx := documentedServer(t), t.Context()
	orchestrator := dialBus(t, bus.Config{URL: n.url, User: "orchestrator", Password: "one"})
	if err := orchestrator.Prepare(ctx, "default", []string{"search", "report"}); err != nil {
		t.Fatal(err)
	}
	b := dialBus(t, bus.Config{URL: n.url, User: "search", Password: "two"})
	other := searchTask(1).Address
	other.Kind = "report"
	_, readJournal := b.Journal(other).Next(ctx, 0, &forayv1.JournalEntry{})
	_, writeJournal := b.Journal(other).Append(ctx, 0, numbered(1))
	_, readLog := b.Log("runs").Next(ctx, 0, &forayv1.LogEntry{})
	checked := searchTask(1).Address
	checked.Kind = "check"
	for what, err := range map[string]error{
		"pass its own findings as checked": b.Report(ctx, &forayv1.Result{Format: forayv1.Format, Address: checked}),
		"read another kind's journal":      readJournal, "write it": writeJournal, "read a log": readLog,
		"answer for another kind": b.Report(ctx, &forayv1.Result{Format: forayv1.Format, Address: other}),
		"queue a task":            b.Dispatch(ctx, searchTask(1)),
	} {
		if err == nil || !strings.Contains(err.Error(), "may not publish") {
			t.Errorf("%s: error %v, want a refusal", what, err)
		}
	}
}
