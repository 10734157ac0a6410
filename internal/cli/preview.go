package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/foray/foray/internal/budget"
	"github.com/foray/foray/internal/plan"
	"github.com/foray/foray/internal/render"
	"github.com/foray/foray/orchestrator"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const mostTasksShown = 40

// preview shows the plan and the estimate of a dry run.
func (a *app) preview(ctx context.Context, n backend, sub orchestrator.Submission, asJSON bool) error {
	run, estimate, err := n.Preview(ctx, sub)
	if err != nil {
		return err
	}
	for _, notice := range run.Notices {
		a.sayf("Note: %s", notice)
	}
	limits := run.Study.Limits
	if asJSON {
		return a.previewJSON(run, estimate)
	}
	rows := [][]string{{"TASK", "KIND", "AFTER", "BRIEF"}}
	for i, t := range run.Tasks {
		after := strings.Join(t.Spec.DependsOn, ", ")
		if t.Spec.Final {
			after = "all others"
		}
		if i < mostTasksShown || t.Spec.Final {
			rows = append(rows, []string{t.Spec.Id, t.Spec.Kind, cmp.Or(after, "-"), fmt.Sprintf("%.80s", t.Spec.Brief)})
		}
	}
	a.table(rows)
	a.printf("\n%s", count(len(run.Tasks), "task"))
	if len(run.Study.Subjects) > 0 {
		a.printf(" for %s × %s", count(len(run.Study.Subjects), "subject"), count(len(run.Study.Aspects), "aspect"))
	}
	if run.Tasks[0].Spec.Kind == plan.KindPlan {
		a.printf("; the model plans the rest, which the estimate takes to be three questions")
	}
	a.printf(".\nEstimate: about %s, %s, %s. It is for typical sites; the caps are what holds.\n",
		count(estimate.ToolCalls, "tool call"), count(tokens(estimate), "token"), cost(estimate))
	a.printf("Caps: %s, %s, %s, %s.\n", count(limits.GetToolCalls(), "tool call"), count(limits.GetTokens(), "token"),
		render.USD(limits.GetCostMicros()), duration(limits.Time.AsDuration()))
	if part, lacks := budget.Cap(limits).Lacks(budget.Used(estimate)); lacks {
		a.printf("The cap on %s is below the estimate, so expect the run to step down.\n", budget.Name(part))
	}
	return nil
}

func (a *app) previewJSON(run *forayv1.Run, estimate *forayv1.Usage) error {
	var tasks []map[string]any
	for _, t := range run.Tasks {
		tasks = append(tasks, map[string]any{
			"id": t.Spec.Id, "kind": t.Spec.Kind, "subject": t.Spec.Subject, "brief": t.Spec.Brief,
			"depends_on": append([]string{}, t.Spec.DependsOn...), "final": t.Spec.Final,
		})
	}
	limits := run.Study.Limits
	return a.printJSON(map[string]any{
		"format": forayv1.Format, "tasks": tasks,
		"estimate": map[string]any{"tool_calls": estimate.ToolCalls, "tokens": tokens(estimate), "cost_usd": jsonOf(estimate).CostUSD},
		"limits": map[string]any{
			"tool_calls": limits.GetToolCalls(), "tokens": limits.GetTokens(),
			"cost_usd": float64(limits.GetCostMicros()) / 1e6, "seconds": limits.Time.AsDuration().Seconds(),
		},
	})
}
