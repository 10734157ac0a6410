package workers

import (
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/foray/foray/internal/domain/budget"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// The default brakes on a tool's calls, and on questions to a person.
const (
	defaultToolCalls = 60
	defaultQuestions = 2
)

// brakesFor layers the kit's defaults, the kind's, the task's, the operator's and the study's.
func (w *Worker) brakesFor(task *forayv1.Task) *forayv1.Brakes {
	b := &forayv1.Brakes{
		Rounds: 15, Errors: 3, Repeats: 3, Tokens: 400_000, CostMicros: budget.Unlimited,
		Time: durationpb.New(10 * time.Minute), Tools: map[string]int32{},
	}
	for _, tool := range w.spec.Tools {
		b.Tools[tool.Name] = defaultToolCalls
		if tool.asks {
			b.Tools[tool.Name] = defaultQuestions
		}
	}
	budget.Override(b, w.spec.Brakes)
	if w.cfg.Models.embedding != nil {
		budget.Override(b, w.spec.EmbeddingBrakes)
	}
	for _, tool := range w.spec.Tools {
		b.Tools[tool.Name] = max(b.Tools[tool.Name], int32(tool.CallsPerAspect*len(task.Brief.GetAspects())))
	}
	budget.Override(b, task.DefaultBrakes)
	budget.Override(b, w.cfg.Brakes)
	budget.Override(b, task.Brakes)
	for tool, calls := range w.cfg.Brakes.GetTools() {
		if calls == 0 { // what the operator forbids, a study cannot allow
			b.Tools[tool] = 0
		}
	}
	return b
}

// repeating reports whether the latest calls are n of the same, or two that alternate.
func repeating(calls []string, n int) bool {
	periodic := func(period, length int) bool {
		if len(calls) < length {
			return false
		}
		for i := len(calls) - length + period; i < len(calls); i++ {
			if calls[i] != calls[i-period] {
				return false
			}
		}
		return true
	}
	n = max(n, 2)
	return periodic(1, n) || periodic(2, max(4, 2*(n-1)))
}
