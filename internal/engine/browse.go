package engine

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/foray/foray/internal/domain/discovery"
	"github.com/foray/foray/internal/domain/evidence"
	"github.com/foray/foray/internal/domain/plan"
	"github.com/foray/foray/internal/engine/memory"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// keepFolded is how long a run that has ended stays in memory after Part.
const keepFolded = 2 * time.Minute

// ErrNoPage is wrapped by the error for a page that a run does not cite, or that is gone.
var ErrNoPage = errors.New("no page")

// Get returns a run as it stands. The caller must not change it.
func (o *Orchestrator) Get(ctx context.Context, id string) (run *forayv1.Run, err error) {
	err = o.read(ctx, id, func(s *plan.State) { run = o.showWaits(s.View()) })
	return run, err
}

// Pool returns the pool whose runs the orchestrator submits and advances.
func (o *Orchestrator) Pool() string { return o.cfg.Pool }

// Part returns a run's summary with the findings, changes, sites and tasks of
// some subjects, and how many tasks Watch would have reported as ended.
func (o *Orchestrator) Part(ctx context.Context, id string, subjects []string) (*forayv1.Run, int, error) {
	var run *forayv1.Run
	var ended int
	err := o.read(ctx, id, func(s *plan.State) {
		run, ended = s.Part(subjects)
		run.WaitingFor = o.showWaits(s.Summary()).WaitingFor
		_, release := o.acquire(id)
		time.AfterFunc(keepFolded, release)
	})
	return run, ended, err
}

// StoredPage returns the text of a page that a run cites. If subject is not
// empty, only its findings count, which is quicker in a large run.
func (o *Orchestrator) StoredPage(ctx context.Context, id, subject, sha256 string) ([]byte, error) {
	var run *forayv1.Run
	var err error
	if subject == "" {
		run, err = o.Get(ctx, id)
	} else {
		run, _, err = o.Part(ctx, id, []string{subject})
	}
	if err != nil {
		return nil, err
	}
	findings := slices.Concat(run.Findings, discovery.Findings(run.Discovery))
	for _, c := range run.Changes {
		findings = append(findings, c.Before, c.After)
	}
	for _, f := range findings {
		if slices.ContainsFunc(evidence.Quotes(f), func(e *forayv1.Evidence) bool { return e.Sha256 == sha256 }) {
			text, err := o.bus.Blob(ctx, sha256)
			if errors.Is(err, fs.ErrNotExist) {
				err = refuse("%w with the hash %.64q is stored any more", ErrNoPage, sha256)
			}
			return text, err
		}
	}
	return nil, refuse("run %s cites %w with the hash %.64q", id, ErrNoPage, sha256)
}

// Remembered lists the subjects of which anything is remembered, in alphabetical order.
func (o *Orchestrator) Remembered(ctx context.Context) ([]memory.Subject, error) {
	return memory.List(ctx, o.store)
}

// FindMemory returns the remembered subjects that a user's text names, as memory.Find reads it.
func (o *Orchestrator) FindMemory(ctx context.Context, text string) ([]memory.Subject, error) {
	return memory.Find(ctx, o.store, text)
}

// Forget drops a subject's memory, pins included.
func (o *Orchestrator) Forget(ctx context.Context, known memory.Subject) error {
	return memory.Forget(ctx, o.store, known)
}

// Queues returns the backlog of each kind that the pool has or waits for.
func (o *Orchestrator) Queues(ctx context.Context) (queues []*forayv1.Queue, err error) {
	held := o.heldTasks(o.poolLoad())
	for _, kind := range slices.Sorted(maps.Keys(held)) {
		q, err := o.bus.Backlog(ctx, o.cfg.Pool, kind)
		if err != nil {
			return nil, err
		}
		queues = append(queues, &forayv1.Queue{
			Kind: kind, Held: held[kind], Queued: int32(q.Queued), InFlight: int32(q.InFlight),
			Oldest: durationpb.New(q.Oldest),
		})
	}
	return queues, nil
}
