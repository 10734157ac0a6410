package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/foray/foray/internal/domain/discovery"
	"github.com/foray/foray/internal/domain/evidence"
	"github.com/foray/foray/internal/domain/plan"
	"github.com/foray/foray/internal/runtime/journal"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Verify checks every quote of a run against its stored page. It returns how
// many there are, and a line for each that is wrong.
func (o *Orchestrator) Verify(ctx context.Context, id string) (quotes int, wrong []string, err error) {
	run, err := o.Get(ctx, id)
	if err != nil {
		return 0, nil, err
	}
	findings := slices.Concat(run.Findings, discovery.Findings(run.Discovery))
	for _, c := range run.Changes {
		findings = append(findings, c.Before)
	}
	quotes, faults := evidence.Verify(ctx, findings, o.bus.Blob)
	for _, w := range faults {
		about := cmp.Or(w.Finding.Subject, w.Finding.Aspect)
		wrong = append(wrong, fmt.Sprintf("%s (%s): %s: %v", w.Finding.Id, about, w.Evidence.Url, w.Err))
	}
	return quotes, wrong, ctx.Err()
}

// Journal returns the journal of a task. Only the given step has its whole
// request and response; of the others, only a tool's arguments are kept.
func (o *Orchestrator) Journal(
	ctx context.Context, id, taskID string, step int32,
) (entries []*forayv1.JournalEntry, err error) {
	var address *forayv1.Address
	if err := o.read(ctx, id, func(s *plan.State) { address = s.Address(taskID) }); err != nil {
		return nil, err
	}
	if address == nil {
		return nil, refuse("run %s has no task %.80q (see foray status %[1]s)", id, taskID)
	}
	if address.Attempt == 0 {
		return nil, nil
	}
	err = journal.Open(o.bus, address).Scan(ctx, func(e *forayv1.JournalEntry) {
		if in := e.GetIntent(); in != nil && in.Step != step && in.Kind != forayv1.StepKind_STEP_KIND_TOOL {
			in.Request = nil
		}
		if out := e.GetOutcome(); out != nil && out.Step != step {
			out.Response = nil
		}
		entries = append(entries, e)
	})
	fetches := slices.ContainsFunc(entries, func(e *forayv1.JournalEntry) bool {
		return e.GetIntent().GetStep() == step && e.GetIntent().GetName() == "fetch"
	})
	for _, e := range entries {
		if out := e.GetOutcome(); err == nil && fetches && out.GetResponse() != nil {
			out.Response, err = o.withFetched(ctx, out.Response)
		}
	}
	return entries, err
}
