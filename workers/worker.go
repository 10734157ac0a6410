package workers

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/foray/foray/bus"
	"github.com/foray/foray/internal/domain/budget"
	"github.com/foray/foray/internal/runtime/build"
	"github.com/foray/foray/internal/runtime/health"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Config is what a process gives a kind of worker.
type Config struct {
	Bus *bus.Bus
	// Pool names the processes that share queues and settings. Empty means "default".
	Pool string
	// Slots is how many tasks run at once. Zero means 16.
	Slots int
	// Models may be shared by the workers of a process. Nil means none.
	Models *Models
	// Brakes override the kind's. A study's override these, but cannot allow a
	// tool whose calls are set to zero here.
	Brakes *forayv1.Brakes
	// PromptDir may hold KIND/NAME.md files that replace the kind's prompts.
	PromptDir string
	// Secrets are masked wherever they turn up, as the models' keys are.
	Secrets []string
	// Drain is how long calls in flight may take to finish once Run's context
	// has ended. Zero means 20 s.
	Drain time.Duration
}

// Worker serves one kind in one process.
type Worker struct {
	id       string
	spec     Spec
	cfg      Config
	tools    map[string]*Tool
	prompts  map[string]string
	secrets  []string
	overtime time.Duration
	// suspect is full while a task runs that may be killing its workers.
	suspect chan struct{}
}

// manyTools is where models begin to choose badly among tools.
const manyTools = 15

var kindName = regexp.MustCompile(`^[a-z][a-z0-9-]{0,39}$`)

// New checks a spec and its configuration. It starts nothing.
func New(spec Spec, cfg Config) (*Worker, error) {
	switch {
	case !kindName.MatchString(spec.Kind):
		return nil, fmt.Errorf("worker kind %q: use up to 40 lower-case letters, digits and dashes", spec.Kind)
	case spec.Run == nil || cfg.Bus == nil:
		return nil, errors.New("a worker needs Spec.Run and Config.Bus")
	}
	cfg.Pool = cmp.Or(cfg.Pool, "default")
	cfg.Slots = cmp.Or(max(cfg.Slots, 0), 16)
	cfg.Drain = cmp.Or(cfg.Drain, 20*time.Second)
	cfg.Models = cmp.Or(cfg.Models, &Models{})
	w := &Worker{
		id:       spec.Kind + "-" + rand.Text()[:8],
		spec:     spec,
		cfg:      cfg,
		tools:    map[string]*Tool{},
		overtime: defaultOvertime,
		suspect:  make(chan struct{}, 1),
	}
	w.secrets = slices.Concat(cfg.Secrets, cfg.Models.keys)
	for _, tool := range spec.Tools {
		if err := tool.prepare(); err != nil {
			return nil, fmt.Errorf("worker %s: tool %q: %w", spec.Kind, tool.Name, err)
		}
		if w.tools[tool.Name] != nil {
			return nil, fmt.Errorf("worker %s has two tools named %q", spec.Kind, tool.Name)
		}
		w.tools[tool.Name] = &tool
	}
	if countFunc(spec.Tools, func(tool Tool) bool { return !tool.Free }) > manyTools {
		cfg.Bus.Logger().Warn("a model chooses badly among so many tools; split the kind",
			"kind", spec.Kind, "tools", len(spec.Tools))
	}
	if err := w.checkSearch(); err != nil {
		return nil, fmt.Errorf("worker %s: %w", spec.Kind, err)
	}
	var err error
	w.prompts, err = loadPrompts(spec, cfg.PromptDir, cfg.Bus.Logger())
	if err != nil {
		return nil, fmt.Errorf("worker %s: %w", spec.Kind, err)
	}
	return w, nil
}

// Run serves tasks until ctx ends. It then starts no new call, lets those in
// flight finish for up to Config.Drain, and hands unfinished tasks back.
func (w *Worker) Run(ctx context.Context) error {
	work, cut := context.WithCancel(context.WithoutCancel(ctx))
	defer cut()
	work = health.Patient(work)
	var helpers sync.WaitGroup
	var err error
	helpers.Go(func() { err = w.cfg.Bus.Announce(ctx, w.cfg.Pool, w.Announcement()) })
	helpers.Go(func() {
		<-ctx.Done()
		select {
		case <-time.After(w.cfg.Drain):
			cut()
		case <-work.Done():
		}
	})
	var busy atomic.Int64
	defer w.watchSlots(ctx, &busy)()
	w.cfg.Bus.Tasks(ctx, w.cfg.Pool, w.spec.Kind, w.cfg.Slots, func(task *forayv1.Task, how bus.Arrival) bus.Verdict {
		busy.Add(1)
		defer busy.Add(-1)
		return w.handle(context.WithValue(work, arrivalKey{}, how), ctx, task, how.SentBy)
	})
	cut()
	helpers.Wait()
	return err
}

// Announcement is what the worker tells its pool about itself.
func (w *Worker) Announcement() *forayv1.Announcement {
	a := &forayv1.Announcement{
		Format: forayv1.Format, WorkerId: w.id, Kind: w.spec.Kind, Description: w.spec.Description, Slots: int32(w.cfg.Slots),
	}
	a.Host, _ = os.Hostname()
	a.Version = build.Version()
	appetite := w.spec.Appetite
	if appetite == (Appetite{}) {
		appetite = Appetite{InputTokens: 4000, OutputTokens: 800, ToolCalls: 5 * int64(min(1, len(w.spec.Tools)))}
	}
	w.cfg.Models.describe(a, appetite)
	var typical, most budget.Amount
	for _, tool := range w.spec.Tools {
		a.Tools = append(a.Tools, tool.Name)
		usual, reserved := w.toolCost(tool)
		typical = typical.Max(usual)
		most = most.Max(reserved)
	}
	// The dearest tool is taken to be called once, and once more for each aspect.
	a.Typical = budget.Of(a.Typical).Plus(typical).Proto()
	a.TypicalPerAspect = budget.Of(a.TypicalPerAspect).Plus(typical).Proto()
	a.Floor = budget.Of(a.Floor).Max(most).Proto()
	a.Typical.ToolCalls = appetite.ToolCalls
	a.Floor.ToolCalls = min(1, appetite.ToolCalls)
	return a
}
