package engine_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/foray/foray/internal/engine"
	"github.com/foray/foray/internal/engine/store"
	"github.com/foray/foray/internal/runtime/health"
	"github.com/foray/foray/internal/runtime/sleep"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
)

// watched reports what an orchestrator does with runs' logs.
type watched struct {
	store.Store
	// beforeAppend and onRead may be nil.
	beforeAppend func(name string, e *forayv1.LogEntry)
	onRead       func(name string, entries int)
}

func (s watched) around(o *engine.Orchestrator) *engine.Orchestrator {
	o.WrapStore(func(inner store.Store) store.Store {
		s.Store = inner
		return s
	})
	return o
}

func (s watched) Append(ctx context.Context, name string, at store.Cursor, e *forayv1.LogEntry) (store.Cursor, error) {
	if s.beforeAppend != nil && strings.HasPrefix(name, "run.") {
		s.beforeAppend(name, e)
	}
	return s.Store.Append(ctx, name, at, e)
}

func (s watched) Read(
	ctx context.Context, name string, after store.Cursor, visit func(*forayv1.LogEntry),
) (store.Cursor, error) {
	entries := 0
	after, err := s.Store.Read(ctx, name, after, func(e *forayv1.LogEntry) {
		entries++
		visit(e)
	})
	if s.onRead != nil && strings.HasPrefix(name, "run.") {
		s.onRead(name, entries)
	}
	return after, err
}

// background runs a role until stop is called, or the test ends.
func (a *archive) background(run func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(a.Context())
	var running sync.WaitGroup
	running.Go(func() {
		if err := run(ctx); err != nil {
			a.Error(err)
		}
	})
	stop = func() {
		cancel()
		running.Wait()
	}
	a.Cleanup(stop)
	return stop
}

// serveIdle starts workers whose tasks make no calls, and so record no result. It returns how many have run.
func (a *archive) serveIdle() *atomic.Int64 {
	var ran atomic.Int64
	for _, kind := range []string{"idle", "report"} {
		w, err := workers.New(workers.Spec{
			Kind: kind, Description: "Does nothing.",
			Run: func(context.Context, *workers.Task) (workers.Result, error) {
				ran.Add(1)
				return workers.Result{}, nil
			},
		}, workers.Config{Bus: a.bus})
		a.must(err)
		a.background(w.Run)
	}
	return &ran
}

// chain is a run of tasks that each follow the one before, and a report.
func chain(id string, tasks int) engine.Submission {
	study := &forayv1.Study{Goal: "Do nothing"}
	for i := range tasks {
		task := &forayv1.StudyTask{Id: fmt.Sprint("t", i), Kind: "idle"}
		if i > 0 {
			task.After = []string{study.Tasks[i-1].Id}
		}
		study.Tasks = append(study.Tasks, task)
	}
	return engine.Submission{ID: id, Study: study, NoMemory: true}
}

func settles(e *forayv1.LogEntry) bool { return len(e.Events) > 0 && e.Events[0].GetSettled() != nil }

func TestAConflictCostsOnlyTheEntriesMissed(t *testing.T) {
	withArchives(t, func(a *archive) {
		const tasks = 20
		ran := a.serveIdle()
		other := tally(a.replica("default", 0)).Store
		var appends, conflicts, read atomic.Int64
		o := watched{
			onRead: func(_ string, entries int) { read.Add(int64(entries)) },
			beforeAppend: func(name string, e *forayv1.LogEntry) {
				if e.Summary != nil && read.Load() != tasks-1 {
					a.Errorf("%d conflicts had %d entries read", conflicts.Load(), read.Load())
				}
				if settles(e) && appends.Add(1)%2 == 1 && conflicts.Load() < tasks-1 {
					notice := &forayv1.Event_Noticed{Text: fmt.Sprint(conflicts.Add(1))}
					event := &forayv1.Event{Event: &forayv1.Event_Noticed_{Noticed: notice}}
					a.must(other.Add(a.Context(), name, store.Entry(time.Now(), event)))
				}
			},
		}.around(a.replica("default", 0))
		a.background(o.Run)
		a.must(o.Submit(a.Context(), chain("busy", tasks)))
		last := a.await(o, "busy")
		if last.Progress.Done != tasks+1 || ran.Load() != tasks+1 || conflicts.Load() != tasks-1 {
			a.Errorf("%d tasks ran through %d conflicts, and the run stands at %v", ran.Load(), conflicts.Load(), last.Progress)
		}
	})
}

func TestAnAttemptWhoseResultIsWaitingIsNotQueuedAgain(t *testing.T) {
	t.Parallel()
	a := newArchive(t, "stream")
	ran := a.serveIdle()
	// A busy replica has taken the result, and has not yet applied it.
	taken, sweeps := make(chan struct{}), make(chan struct{})
	stopBusy := a.background(func(ctx context.Context) error {
		a.bus.Results(ctx, "default", func(string, []*forayv1.Result) error {
			close(taken)
			<-ctx.Done()
			return errors.New("it has stopped")
		})
		return nil
	})
	a.must(a.replica("default", 0).Submit(a.Context(), chain("one", 1)))
	<-taken

	o := watched{onRead: func(string, int) {
		select {
		case sweeps <- struct{}{}:
		default:
		}
	}}.around(a.replica("default", 0))
	a.background(o.Run)
	for range 20 {
		<-sweeps
	}
	stopBusy()
	if run := a.await(o, "one"); run.Progress.Done != 2 || ran.Load() != 2 {
		t.Errorf("a task and a report ran %d times, and the run stands at %v", ran.Load(), run.Progress)
	}
}

func TestEachRunHasOneHomeAndOutlivesIt(t *testing.T) {
	t.Parallel()
	a := newArchive(t, "redis")
	var mu sync.Mutex
	settlers := map[string]map[int]bool{}
	var replicas []*engine.Orchestrator
	var stops []func()
	for i := range 3 {
		cfg := a.config("default")
		cfg.Sweep = time.Minute // so that a slow machine is not taken for a replica's death
		o, err := engine.Open(a.Context(), cfg)
		a.must(err)
		a.Cleanup(func() { _ = o.Close() })
		watched{beforeAppend: func(name string, e *forayv1.LogEntry) {
			mu.Lock()
			defer mu.Unlock()
			if settlers[name] == nil {
				settlers[name] = map[int]bool{}
			}
			if settles(e) {
				settlers[name][i] = true
			}
		}}.around(o)
		replicas = append(replicas, o)
		stops = append(stops, a.background(o.Run))
	}
	for _, o := range replicas {
		o.AwaitReplicas(a.Context(), 2)
	}
	a.serveIdle()
	const runs = 45
	complete := func(prefix string, through *engine.Orchestrator) {
		for i := range runs {
			a.must(through.Submit(a.Context(), chain(fmt.Sprint(prefix, i), 3)))
		}
		for i := range runs {
			if run := a.await(through, fmt.Sprint(prefix, i)); run.Progress.Done != 4 {
				t.Fatalf("run %s stands at %v", run.Id, run.Progress)
			}
		}
	}

	complete("a", replicas[0])
	homes := map[int]bool{}
	mu.Lock()
	for name, by := range settlers {
		if len(by) != 1 {
			t.Errorf("the results of %s were applied by the replicas %v", name, by)
		}
		maps.Copy(homes, by)
	}
	mu.Unlock()
	if len(homes) != 3 {
		t.Errorf("only the replicas %v are home to any of %d runs", homes, runs)
	}

	stops[1]()
	complete("b", replicas[2])
}

func TestAReplicaThatRedisRefusesSaysSo(t *testing.T) {
	t.Parallel()
	a := newArchive(t, "redis")
	o := a.replica("default", 0)
	a.background(o.Run)
	options, err := redis.ParseURL(a.redis)
	a.must(err)
	client := redis.NewClient(options)
	defer client.Close()
	a.must(client.Do(a.Context(), "ACL", "SETUSER", "default", "-xadd").Err())
	if fault := health.FaultOf(o.Ready(a.Context())); fault != health.RedisRefuses {
		t.Fatalf("its fault is %v", fault)
	}
	// While it has a fault, it is home to no run.
	for !slices.Contains(o.Faults(), health.RedisRefuses) {
		a.must(sleep.For(a.Context(), time.Millisecond))
	}
}
