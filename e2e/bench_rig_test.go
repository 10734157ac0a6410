//go:build linux

package e2e

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/foray/foray/bus"
	"github.com/foray/foray/internal/demo/demomodel"
	"github.com/foray/foray/internal/front/rpc"
	"github.com/foray/foray/internal/runtime/llm/llmtest"
	"github.com/foray/foray/internal/service"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
)

var (
	prebuilt = flag.String("foray", "", "absolute `path` of the binary that BenchmarkFeel measures (default: build one)")
	repeats  = flag.Int("repeats", 3, "how often BenchmarkFeel takes each time, for its median")
)

// sheet gathers the figures of one binary.
type sheet struct {
	foray, load string
	rows        []string
}

func newSheet(b *testing.B) *sheet {
	load, err := os.ReadFile("/proc/loadavg")
	must(b, err)
	s := &sheet{foray: *prebuilt, load: strings.Fields(string(load))[0]}
	if *repeats < 1 {
		b.Fatal("-repeats must be 1 or more")
	}
	if s.foray == "" {
		s.foray = filepath.Join(b.TempDir(), "foray")
		if out, err := exec.Command("go", "build", "-o", s.foray, "../cmd/foray").CombinedOutput(); err != nil {
			b.Fatalf("%v: %s", err, out)
		}
	}
	return s
}

func (s *sheet) row(what, measured, figure, goal string, holds bool) {
	var verdict string
	switch {
	case goal == "":
	case holds:
		verdict = "yes"
	default:
		verdict = "**no**"
	}
	s.rows = append(s.rows, "| "+strings.Join([]string{what, measured, figure, goal, verdict}, " | ")+" |")
}

// atMost adds a figure. A limit of zero means that it has no goal.
func (s *sheet) atMost(what, measured string, figure, limit float64, unit string) {
	goal := ""
	if limit > 0 {
		goal = fmt.Sprintf("at most %g %s", limit, unit)
	}
	s.row(what, measured, fmt.Sprintf("%.3g %s", figure, unit), goal, figure <= limit)
}

func (s *sheet) ratio(what string, of, to sample, unit string, limit float64) {
	s.atMost(what, of.in(unit)+" against "+to.in(unit), of.median()/to.median(), limit, "×")
}

func (s *sheet) print() {
	fmt.Printf("\n| What | Median (range) | Figure | Goal | Holds |\n|---|---|---|---|---|\n%s\n\n"+
		"%d cores, %s, a load of %s at the start, -repeats %d.\n\n",
		strings.Join(s.rows, "\n"), runtime.NumCPU(), runtime.Version(), s.load, *repeats)
}

type sample []float64

func (s sample) median() float64 {
	sorted := slices.Sorted(slices.Values(s))
	return (sorted[(len(s)-1)/2] + sorted[len(s)/2]) / 2
}

func (s sample) in(unit string) string {
	if len(s) == 1 {
		return fmt.Sprintf("%.3g %s", s[0], unit)
	}
	return fmt.Sprintf("%.3g %s (%.3g–%.3g)", s.median(), unit, slices.Min(s), slices.Max(s))
}

// slowModel takes a second for each call.
func slowModel(b *testing.B) model {
	reader := demomodel.Reader()
	return newModel(b, func(r llmtest.Request) llmtest.Response {
		due, res := time.After(time.Second), reader(r)
		<-due
		return res
	})
}

// rig is NATS, Redis and services of the built binary. Unlike a deployment it
// has no proxies, which would be measured too.
type rig struct {
	desk
	foray, nats, redis string
	// broker is the NATS server.
	broker *process
	// flags go to every service.
	flags []string
	// client calls the first orchestrator.
	client service.Client
	// api is that orchestrator's address.
	api   string
	stops []func()
}

func (s *sheet) newRig(b *testing.B, flags ...string) *rig {
	r := &rig{desk: newDesk(b), foray: s.foray, flags: flags}
	nats, redis := newNATS(r.desk, 1, "")[0].start(), newRedis(r.desk, "redis", "").start()
	r.nats = "nats://" + nats.at("clients")()
	r.redis = "redis://" + redis.at("clients")()
	r.broker = nats.process
	r.stops = []func(){nats.kill, redis.kill}
	b.Cleanup(r.down)
	return r
}

func (r *rig) down() {
	for _, stop := range slices.Backward(r.stops) {
		stop()
	}
	r.stops = nil
}

// up starts a service for each role, which is "serve" or a kind with its own
// flags, and waits until all are ready.
func (r *rig) up(roles ...string) (started []*process) {
	for _, role := range roles {
		args := strings.Fields("worker " + role)
		if role == "serve" {
			args = []string{"serve", "--listen", "127.0.0.1:0", "--api-rate", "100000", "--redis", r.redis}
		}
		p := r.launch(r.foray, slices.Concat(args, []string{"--nats", r.nats, "--allow-private"}, r.flags)...)
		started = append(started, p)
		r.stops = append(r.stops, p.kill)
	}
	for i, p := range started {
		p.awaitSaying("msg=ready")
		if roles[i] == "serve" && r.client == nil {
			r.connect(p)
		}
	}
	return started
}

// connect points the client at an orchestrator.
func (r *rig) connect(serve *process) {
	var err error
	r.api = serve.address("for=api address=")
	r.client, err = rpc.NewClient(rpc.ClientConfig{Address: r.api})
	must(r.t, err)
}

const idleKind = "idle"

// serveIdleKind starts a report worker, and serves a kind that does nothing
// from the benchmark's own process.
func (r *rig) serveIdleKind() {
	r.up("report --slots 64")
	ctx, cancel := context.WithCancel(r.t.Context())
	r.t.Cleanup(cancel)
	b, err := bus.Open(ctx, bus.Config{URL: r.nats, Logger: slog.New(slog.DiscardHandler)})
	must(r.t, err)
	w, err := workers.New(workers.Spec{
		Kind: idleKind, Description: "Does nothing.",
		Run: func(context.Context, *workers.Task) (workers.Result, error) { return workers.Result{}, nil },
	}, workers.Config{Bus: b, Slots: 256})
	must(r.t, err)
	var running sync.WaitGroup
	running.Go(func() { _ = w.Run(ctx) }) // if it fails, no run ends
	r.stops = append(r.stops, func() {
		cancel()
		running.Wait()
		b.Close()
	})
}

func (r *rig) submit(id string, st *forayv1.Study) {
	_, err := r.client.SubmitRun(r.t.Context(), &forayv1.SubmitRunRequest{RunId: id, Study: st})
	must(r.t, err)
}

// timed returns the seconds from a run's submission to the word that it is complete.
func (r *rig) timed(id string, st *forayv1.Study) (float64, error) {
	ctx, cancel := context.WithTimeout(r.t.Context(), patience)
	defer cancel()
	var last *forayv1.Run
	began := time.Now()
	_, err := r.client.SubmitRun(ctx, &forayv1.SubmitRunRequest{RunId: id, Study: st})
	if err == nil {
		err = watch(ctx, r.client, id, func(run *forayv1.Run, _ []*forayv1.TaskState) { last = run })
	}
	if err == nil && (last.Status != forayv1.RunStatus_RUN_STATUS_COMPLETE ||
		int(last.Progress.Done) <= len(st.Tasks)+2*len(st.Subjects)) {
		err = fmt.Errorf("run %s is %s, at %v: %s", id, last.Status, last.Progress, last.Error+last.StopReason)
	}
	return time.Since(began).Seconds(), err
}

func (r *rig) complete(id string, st *forayv1.Study) float64 {
	seconds, err := r.timed(id, st)
	must(r.t, err)
	return seconds
}

// awaitEnds returns when the first n tasks of a kind ended, by the run's log.
// Each must have had its answers from the model.
func (r *rig) awaitEnds(id, kind string, n int) (ends []time.Time) {
	ctx, cancel := context.WithTimeout(r.t.Context(), patience)
	defer cancel()
	err := watch(ctx, r.client, id, func(_ *forayv1.Run, ended []*forayv1.TaskState) {
		for _, t := range ended {
			if t.Spec.Kind == kind && t.Status == forayv1.TaskStatus_TASK_STATUS_DONE && t.StopReason == "" &&
				t.Attempts[0].Usage.GetModelCalls() > 0 {
				ends = append(ends, t.Attempts[len(t.Attempts)-1].EndedAt.AsTime())
			}
		}
		if len(ends) >= n {
			cancel()
		}
	})
	if len(ends) < n {
		r.t.Fatalf("only %d of %d tasks of kind %s were done in run %s: %v", len(ends), n, kind, id, err)
	}
	return ends[:n]
}

// inParallel calls f for each number below n, with at most limit calls at once.
func inParallel(n, limit int, f func(int) error) error {
	group, ctx := errgroup.WithContext(context.Background())
	group.SetLimit(limit)
	for i := 0; i < n && ctx.Err() == nil; i++ {
		group.Go(func() error { return f(i) })
	}
	return group.Wait()
}

// megabytes is kibibytes in millions of bytes, of a process that must be alive.
func (p *process) megabytes(field string) float64 {
	kib := p.kibibytes(field)
	if kib == 0 {
		p.t.Errorf("no %s of %s", field, p)
	}
	return kib * 1024 / 1e6
}

// cpuSeconds is how long processes have run so far, in user and kernel mode.
func cpuSeconds(processes ...*process) (seconds float64) {
	for _, p := range processes {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.cmd.Process.Pid))
		must(p.t, err)
		for _, field := range strings.Fields(string(stat[bytes.LastIndexByte(stat, ')'):]))[12:14] {
			ticks, err := strconv.ParseFloat(field, 64)
			must(p.t, err)
			seconds += ticks / 100
		}
	}
	return seconds
}
