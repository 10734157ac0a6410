package workers

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/foray/foray/internal/domain/budget"
	"github.com/foray/foray/internal/runtime/mask"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Task is one delivery of a task, and its only way to the outside. Its methods
// are safe for concurrent use.
type Task struct {
	// Goal is what this task is to do; the same as Brief.Text.
	Goal  string
	Brief *forayv1.Brief
	// Inputs are the outcomes of the tasks that this one depends on. The findings
	// of any kind but summarize are as it sent them, before their check.
	Inputs []*forayv1.Input
	// Log carries the ids of the run, the task and the trace.
	Log *slog.Logger

	worker *Worker
	gate   *gate

	mu      sync.Mutex
	notices []string
	stop    *Stop
	// omitted is the cap for which an optional call was left out.
	omitted atomic.Pointer[Stop]
	// unpaid holds, by model, the failures that showed an account to be out of money.
	unpaid sync.Map
	// halt is a setting that no task of the run can get past.
	halt error
}

type taskKey struct{}

// TaskOf returns the task that a tool is being called for.
func TaskOf(ctx context.Context) *Task {
	t, _ := ctx.Value(taskKey{}).(*Task)
	return t
}

// HasModel reports whether Ask and Loop can be used.
func (t *Task) HasModel() bool { return t.worker.cfg.Models.strong != nil }

// CanEmbed reports whether Embed can be used.
func (t *Task) CanEmbed() bool { return t.worker.cfg.Models.embedding != nil }

// Limit returns how often this task may call a tool, all told.
func (t *Task) Limit(tool string) int { return int(t.gate.brakes.Tools[tool]) }

// CallsLeft returns how many more tool calls the run's budget grants now. It
// differs between deliveries: use it to order calls, never to choose them.
func (t *Task) CallsLeft() int {
	t.gate.mu.Lock()
	defer t.gate.mu.Unlock()
	return int(min(t.gate.task.Grant.GetToolCalls()-t.gate.spent[budget.ToolCalls], math.MaxInt32))
}

// WhileOpen returns a context that ends once no call may start: at the task's time limit, or when the worker
// begins to stop. It is for a wait between calls, since ctx itself lasts long enough to put a result together.
func (t *Task) WhileOpen(ctx context.Context) (context.Context, context.CancelFunc) {
	return t.gate.whileOpen(ctx)
}

// maxNotices is how many of a task's notices are shown.
const maxNotices = 20

// Notice adds a line for the user to the run. Equal lines are shown once, and those after the first 20 only counted.
func (t *Task) Notice(line string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !slices.Contains(t.notices, line) {
		t.notices = append(t.notices, line)
	}
}

// shownNotices returns the notices for the task's result. t.mu is held.
func (t *Task) shownNotices() []string {
	omitted := len(t.notices) - maxNotices
	if omitted <= 0 {
		return slices.Clone(t.notices)
	}
	count := fmt.Sprintf("Further notices of the task %s left out: %d.", t.gate.task.Address.TaskId, omitted)
	return append(slices.Clone(t.notices[:maxNotices]), count)
}

// Stopped returns the brake or cap that has cut work short, or nil. A cap
// takes precedence, since a top-up can lift it.
func (t *Task) Stopped() *Stop {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.stop
}

// Omitted returns the cap for which an optional call was left out, or nil.
func (t *Task) Omitted() *Stop { return t.omitted.Load() }

// noteStop records err as the task's stop reason if it is a Stop.
func (t *Task) noteStop(err error) error {
	if stop, ok := errors.AsType[*Stop](err); ok {
		t.stopped(stop)
	}
	return err
}

func (t *Task) stopped(s *Stop) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.stop == nil || s.Capped && !t.stop.Capped {
		t.stop = s
	}
}

// Mask hides keys and passwords, as the kit does in every tool's result.
func (t *Task) Mask(text string) string { return mask.Text(text, t.worker.secrets...) }

// hide masks only the process's own secrets, in text that must otherwise stay as it is.
func (t *Task) hide(text string) string { return mask.Known(text, t.worker.secrets...) }

// Store keeps a blob and returns its name, the hex SHA-256 of data.
func (t *Task) Store(ctx context.Context, data []byte) (string, error) {
	return t.worker.cfg.Bus.PutBlob(ctx, data)
}

// Load returns a stored blob, such as an input's artifact or an evidence's page.
func (t *Task) Load(ctx context.Context, name string) ([]byte, error) {
	data, err := t.worker.cfg.Bus.Blob(ctx, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, lostBlob{err}
	}
	return data, err
}

// lostBlob tells a blob that is missing from a file that is.
type lostBlob struct{ error }

func (e lostBlob) Unwrap() error { return e.error }

// Cached returns what any task of any run gave Cache for key, or nil. The
// answer can differ between deliveries, so use it only inside a tool.
func (t *Task) Cached(ctx context.Context, key string) []byte {
	value, err := t.worker.cfg.Bus.Cached(ctx, key)
	if err != nil {
		t.Log.Debug("cannot read the cache", "error", err)
	}
	return value
}

// Cache may keep a value of up to 512 KiB for later tasks. Mask it first.
func (t *Task) Cache(ctx context.Context, key string, value []byte) {
	if err := t.worker.cfg.Bus.Cache(ctx, key, value); err != nil {
		t.Log.Debug("cannot write the cache", "error", err)
	}
}
