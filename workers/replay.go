package workers

import (
	"slices"

	"github.com/foray/foray/internal/domain/budget"
	"github.com/foray/foray/internal/runtime/journal"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// loadJournal counts what earlier deliveries spent, and queues their outcomes for replay.
func (g *gate) loadJournal() {
	attempt := g.task.Address.Attempt
	// An attempt that follows a wait or an outage goes on with the one that was suspended.
	first := attempt
	for suspended(g.journal.Result(first - 1)) {
		first--
	}
	for _, s := range g.journal.Steps {
		used := budget.Used(s.Usage())
		g.lifetime = g.lifetime.Plus(used)
		if s.Attempt == attempt {
			g.spent = g.spent.Plus(used)
		}
		out := s.Outcome
		if out == nil && g.once(s.Intent) {
			out = &outcome{Failure: unknownOutcome.failure()}
		}
		if out == nil || !replayable(s, out.Failure, first) {
			continue
		}
		key := string(s.Intent.Key)
		g.recorded[key] = append(g.recorded[key], out)
		if isTool(s.Intent) {
			g.toolCalls[s.Intent.Name]++
		}
	}
}

func suspended(r *forayv1.Result) bool { return len(r.GetWaits()) > 0 || r.GetOutage() != nil }

// replayable reports whether a step that ended with failure, which may be nil,
// is answered from the journal by the attempts from first on.
func replayable(s *journal.Step, failure *forayv1.Failure, first int32) bool {
	switch {
	case failure == nil, failure.Permanent:
		return true
	case failure.Code == codeCut:
		return false
	}
	// A tool's failure shaped the calls after it, so only a new attempt tries it
	// again. A model's says how its provider was at the time, and no more.
	return isTool(s.Intent) && s.Attempt >= first
}

func isTool(in *intent) bool { return in.Kind == forayv1.StepKind_STEP_KIND_TOOL }

func (g *gate) once(in *intent) bool {
	tool := g.tools[in.Name]
	return isTool(in) && tool != nil && tool.Once
}

// replay returns the next recorded outcome of a request, or nil. With
// skipFailures, a recorded success comes before the failed tries that led to it.
func (g *gate) replay(key []byte, skipFailures bool) *outcome {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.unqueue(key, skipFailures)
}

// discard frees the place that a recorded call took under its tool's brake. It returns the key's next outcome, or nil.
func (g *gate) discard(tool string, key []byte) *outcome {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.toolCalls[tool]--
	return g.unqueue(key, false)
}

// unqueue is replay with g.mu held.
func (g *gate) unqueue(key []byte, skipFailures bool) *outcome {
	queue := g.recorded[string(key)]
	if len(queue) == 0 {
		return nil
	}
	i := 0
	if skipFailures {
		i = max(0, slices.IndexFunc(queue, func(o *outcome) bool { return o.Failure == nil }))
	}
	g.recorded[string(key)] = queue[i+1:]
	return queue[i]
}
