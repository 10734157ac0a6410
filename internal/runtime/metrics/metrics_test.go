package metrics_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/foray/foray/internal/app/node"
	"github.com/foray/foray/internal/demo"
	"github.com/foray/foray/internal/demo/demomodel"
	"github.com/foray/foray/internal/engine"
	"github.com/foray/foray/internal/engine/memory"
	"github.com/foray/foray/internal/runtime/journal"
	"github.com/foray/foray/internal/runtime/llm/llmtest"
	"github.com/foray/foray/internal/testenv"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
	"github.com/foray/foray/workers/search"
)

func TestARunsScrape(t *testing.T) {
	t.Parallel()
	p, ctx := connect(t, ""), t.Context()
	sites, err := demo.Start(1)
	must(t, err)
	defer sites.Close()
	var failedOnce atomic.Bool
	honest := demomodel.Honest(1)
	server := llmtest.New(t, func(r llmtest.Request) llmtest.Response {
		if !failedOnce.Swap(true) {
			return llmtest.Response{Status: http.StatusTooManyRequests, Error: "slow down"}
		}
		return honest(r)
	})
	models, err := workers.NewModels(
		workers.Roles{
			Strong: workers.Model{Name: "openai/scripted", BaseURL: server.URL, Price: &workers.Price{Input: 1, Output: 2}},
		},
	)
	must(t, err)
	n, err := node.Open(ctx, node.Config{
		Orchestrator: engine.Config{Bus: p.Bus, Pool: "team", Sweep: 50 * time.Millisecond},
		Workers:      workers.Config{Models: models, Slots: 3},
		Brakes:       map[string]*forayv1.Brakes{"report": {Tokens: 1}},
		Search:       search.Config{Resolve: sites.Resolve(), WebSearch: "none", HostRate: -1},
	})
	must(t, err)
	defer n.Close()
	defer n.Start(ctx)()
	must(t, n.Submit(ctx, engine.Submission{ID: "quarterly", Study: demo.Study()}))
	must(t, n.Watch(ctx, "quarterly", func(*forayv1.Run, []*forayv1.TaskState) {}))
	run, err := n.Get(ctx, "quarterly")
	must(t, err)

	bill, attempts := server.Bill(), 0.0
	for _, task := range run.Tasks {
		attempts += float64(len(task.Attempts))
	}
	if bill.Calls == 0 || run.Usage.ToolCalls == 0 {
		t.Fatalf("the run did no work: %v", run.Usage)
	}
	scrape := p.shows(map[string]float64{
		`foray_tasks_total pool="team" outcome="done"`:         attempts,
		`foray_tasks_total`:                                    attempts,
		`foray_queue_wait_seconds_count`:                       attempts,
		`foray_task_duration_seconds_count`:                    attempts,
		`foray_task_rounds_sum`:                                float64(bill.Calls),
		`foray_task_stops_total kind="report" reason="tokens"`: 1,
		`foray_tool_calls_total kind="search"`:                 float64(run.Usage.ToolCalls),
		`foray_model_calls_total model="openai/scripted"`:      float64(len(server.Requests())),
		`foray_model_errors_total class="throttled"`:           1,
		`foray_tokens_total type="input"`:                      float64(bill.Input),
		`foray_tokens_total type="output"`:                     float64(bill.Output),
		`foray_cost_dollars_total`:                             float64(bill.Input+2*bill.Output) / 1e6,
		`foray_runs_ended_total`:                               1,
		`foray_runs_ended_total status="failed"`:               0,
		`foray_runs_open`:                                      0,
		`foray_backlog_tasks`:                                  0,
		`foray_workers`:                                        5, // the specialists, the planner and the checker
		`foray_slots kind="search"`:                            3,
		`foray_slots_busy`:                                     0,
		`foray_store_errors_total`:                             0,
	})
	if strings.Contains(scrape, run.Id) || !strings.Contains(scrape, "\ngo_goroutines ") ||
		!strings.Contains(scrape, "\nprocess_cpu_seconds_total ") {
		t.Errorf("the scrape names the run, or lacks the runtime's metrics:\n%s", scrape)
	}
	t.Run("the files name these metrics", func(t *testing.T) { checkNames(t, scrape) })
	t.Run("promtool accepts it", func(t *testing.T) { promtool(t, scrape, "check", "metrics") })
}

func subjects(n int) *forayv1.Study {
	study := &forayv1.Study{Goal: "Compare them", Aspects: []*forayv1.Aspect{{Question: "Price?"}}}
	for i := range n {
		study.Subjects = append(
			study.Subjects,
			&forayv1.Subject{Name: fmt.Sprint("Vendor ", i), Site: fmt.Sprintf("https://v%d.test", i)},
		)
	}
	return study
}

func (p process) orchestrator(redis string) *engine.Orchestrator {
	o, err := engine.Open(p.t.Context(), engine.Config{Bus: p.Bus, Redis: redis, Sweep: 50 * time.Millisecond})
	must(p.t, err)
	p.t.Cleanup(func() { _ = o.Close() })
	start(p.t, o.Run)
	return o
}

func (p process) worker(slots int, spec workers.Spec) (stop func()) {
	spec.Kind = "search"
	w, err := workers.New(spec, workers.Config{Bus: p.Bus, Slots: slots, Drain: time.Millisecond})
	must(p.t, err)
	return start(p.t, w.Run)
}

func TestReplicasReportOneBacklog(t *testing.T) {
	t.Parallel()
	url := testenv.NATS(t)
	a, b, w := connect(t, url), connect(t, url), connect(t, url)
	o := a.orchestrator("")
	b.orchestrator("")
	backlog := func(held, queued, inFlight, live float64, status string) {
		t.Helper()
		for _, replica := range []process{a, b} {
			scrape := replica.shows(map[string]float64{
				`foray_backlog_tasks state="held"`:        held,
				`foray_backlog_tasks state="queued"`:      queued,
				`foray_backlog_tasks state="in_flight"`:   inFlight,
				`foray_workers kind="search"`:             live,
				`foray_runs_open status="` + status + `"`: 1,
				`foray_oldest_wait_seconds kind="report"`: 0,
			})
			if oldest := sum(scrape, `foray_oldest_wait_seconds kind="search"`); !(oldest > 0) {
				t.Errorf("the oldest of %v queued tasks has waited %v", queued, oldest)
			}
		}
	}
	must(t, o.Submit(t.Context(), engine.Submission{ID: "big", Study: subjects(40)}))
	backlog(8, 32, 0, 0, "running")

	w.worker(2, workers.Spec{Run: func(ctx context.Context, _ *workers.Task) (workers.Result, error) {
		<-ctx.Done()
		return workers.Result{}, ctx.Err()
	}})
	backlog(8, 30, 2, 1, "running")
	w.shows(map[string]float64{"foray_slots": 2, "foray_slots_busy": 2, "foray_queue_wait_seconds_count": 2})

	must(t, o.Pause(t.Context(), "big", ""))
	backlog(0, 30, 2, 1, "paused")
}

type numbered struct {
	N int `json:"n"`
}

// threeCalls makes three calls at a cent each, of which the second fails. Each
// delivery calls between after the second.
func threeCalls(between func(context.Context)) workers.Spec {
	tool := workers.NewTool("look", "Look.", func(_ context.Context, in numbered) (int, error) {
		if in.N == 2 {
			return 0, errors.New("no")
		}
		return in.N, nil
	})
	tool.CostMicros = 10_000
	return workers.Spec{
		Tools: []workers.Tool{tool},
		Run: func(ctx context.Context, t *workers.Task) (workers.Result, error) {
			for n := 1; n <= 3; n++ {
				if _, err := workers.Call[int](ctx, t, "look", numbered{n}); err != nil && n != 2 {
					return workers.Result{}, err
				} else if n == 2 {
					between(ctx)
				}
			}
			return workers.Result{}, &workers.Stop{Reason: "text from a page"}
		},
	}
}

func oneTask(t *testing.T, p process) *forayv1.Address {
	a := &forayv1.Address{RunId: "r", RunKey: "r-1", Pool: "default", Kind: "search", TaskId: "t", Attempt: 1}
	grant := &forayv1.Amount{CostMicros: 1e6, Tokens: 1e6, ToolCalls: 10}
	task := &forayv1.Task{Format: forayv1.Format, Address: a, Brief: &forayv1.Brief{}, Grant: grant, Share: grant}
	must(t, p.Dispatch(t.Context(), task))
	return a
}

func TestReplayedStepsCountOnce(t *testing.T) {
	t.Parallel()
	p, midway := connect(t, ""), make(chan struct{})
	stop := p.worker(1, threeCalls(func(ctx context.Context) { close(midway); <-ctx.Done() }))
	oneTask(t, p)
	<-midway
	stop()
	p.shows(map[string]float64{`foray_tasks_total outcome="handed_back"`: 1, "foray_tool_calls_total": 2})
	p.worker(1, threeCalls(func(context.Context) {}))
	p.shows(map[string]float64{
		`foray_tasks_total outcome="done"`:      1,
		"foray_tasks_total":                     2,
		"foray_queue_wait_seconds_count":        1,
		"foray_task_rounds_count":               1,
		`foray_tool_calls_total tool="look"`:    3,
		"foray_tool_errors_total":               1,
		`foray_cost_dollars_total model=""`:     0.02,
		`foray_task_stops_total reason="other"`: 1,
	})
}

func TestTheNextWorkerCountsALostDelivery(t *testing.T) {
	t.Parallel()
	p := connect(t, "")
	j := journal.Open(p.Bus, oneTask(t, p))
	must(t, j.Append(t.Context(), 1, journal.NewClaim("dead", "")))
	call := &forayv1.JournalEntry_Intent{
		Step:     1,
		Kind:     forayv1.StepKind_STEP_KIND_TOOL,
		Name:     "look",
		Reserved: &forayv1.Usage{ToolCalls: 1, CostMicros: 10_000},
	}
	must(t, j.Append(t.Context(), 1, &forayv1.JournalEntry{Entry: &forayv1.JournalEntry_Intent_{Intent: call}}))
	p.worker(1, threeCalls(func(context.Context) {}))
	p.shows(map[string]float64{
		`foray_tasks_total outcome="lost"`: 1, `foray_tasks_total outcome="done"`: 1,
		"foray_tool_calls_total": 4, "foray_tool_errors_total": 2, "foray_cost_dollars_total": 0.03,
	})
}

func TestTheOrchestratorCountsARevokedDelivery(t *testing.T) {
	t.Parallel()
	p, midway, cancelled := connect(t, ""), make(chan struct{}), make(chan struct{})
	o := p.orchestrator("")
	stop := p.worker(1, threeCalls(func(ctx context.Context) {
		close(midway)
		select {
		case <-cancelled:
		case <-ctx.Done():
		}
	}))
	must(t, o.Submit(t.Context(), engine.Submission{ID: "r", Study: subjects(1)}))
	<-midway
	must(t, o.Cancel(t.Context(), "r", ""))
	close(cancelled)
	stop()
	p.shows(map[string]float64{
		`foray_tasks_total outcome="revoked"`:       1,
		"foray_tasks_total":                         1,
		"foray_tool_calls_total":                    2,
		`foray_runs_ended_total status="cancelled"`: 1,
	})
}

func TestStoreErrorsAreCounted(t *testing.T) {
	t.Parallel()
	p := connect(t, "")
	o := p.orchestrator(testenv.Redis(t, "--maxmemory", "1"))
	// Forget writes once. A failed Submit would go on trying to give its hold back.
	if err := o.Forget(t.Context(), memory.Subject{}); err == nil {
		t.Fatal("a full Redis took a write")
	}
	p.shows(map[string]float64{"foray_store_errors_total": 1})
}

func TestAnAttemptThatIsQueuedAgainCountsOnce(t *testing.T) {
	t.Parallel()
	for name, spec := range map[string]workers.Spec{
		"with calls": threeCalls(func(context.Context) {}),
		"without":    {Run: func(context.Context, *workers.Task) (workers.Result, error) { return workers.Result{}, nil }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := connect(t, "")
			p.worker(1, spec)
			for range 3 {
				oneTask(t, p)
				for tick := time.Tick(10 * time.Millisecond); ; <-tick {
					q, err := p.Backlog(t.Context(), "default", "search")
					must(t, err)
					if q.Queued+q.InFlight == 0 {
						break
					}
				}
			}
			p.shows(
				map[string]float64{
					`foray_tasks_total outcome="done"`: 1,
					"foray_tasks_total":                1,
					"foray_queue_wait_seconds_count":   1,
				},
			)
		})
	}
}
