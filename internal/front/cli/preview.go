package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/foray/foray/internal/domain/budget"
	"github.com/foray/foray/internal/domain/discovery"
	"github.com/foray/foray/internal/domain/plan"
	"github.com/foray/foray/internal/output/display"
	"github.com/foray/foray/internal/output/render"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const mostTasksShown = 40

// preview shows the plan and the estimate of a dry run.
func (r runner) preview(ctx context.Context, d door, sub submission) error {
	res, err := sub.send(ctx, d)
	if err != nil {
		return err
	}
	r.sayNotes(res.Run.Notices)
	if r.output.json {
		return r.printJSON(previewJSON(res.Run, res.Estimate))
	}
	writeSubjects(r.out, res.Run.Study.Subjects)
	writePlan(r.out, res.Run, res.Estimate)
	return nil
}

// writeSubjects shows where each subject will be read, so that a misread list is seen before it is paid for.
func writeSubjects(w io.Writer, subjects []*forayv1.Subject) {
	if len(subjects) == 0 {
		return
	}
	rows := [][]string{{"SUBJECT", "SITE OR FOLDER"}}
	for _, s := range subjects {
		places := strings.TrimSpace(s.Site + " " + s.Folder)
		rows = append(rows, []string{s.Name, cmp.Or(places, "none given")})
	}
	writeTable(w, rows)
	_, _ = fmt.Fprintln(w)
}

// writePlan shows the tasks that a run has yet to do, what they typically spend, and the caps.
func writePlan(w io.Writer, run *forayv1.Run, estimate *forayv1.Usage) {
	printf := func(format string, args ...any) { _, _ = fmt.Fprintf(w, format, args...) }
	tasks := slices.DeleteFunc(slices.Clone(run.Tasks), func(t *forayv1.TaskState) bool {
		return t.Status != forayv1.TaskStatus_TASK_STATUS_PENDING || t.Spec.Send != nil
	})
	writeTasks(w, tasks)
	printf("\n%s", display.Count(len(tasks), "task"))
	if len(run.Study.Subjects) > 0 {
		printf(" for %s", matrixSize(run.Study))
	}
	if len(tasks) > 0 && plan.RoleOf(tasks[0].Spec) == plan.Planning {
		printf("; the model plans the rest, which the estimate takes to be three questions")
	}
	if find := run.Study.Find; find != nil && run.Discovery.GetStopReason() == "" {
		printf("; the rest follow from what is found, which the estimate takes to be %s",
			display.Count(discovery.MaxSubjects(find), "subject"))
	}
	printf(".\n")
	for _, aspect := range run.Study.Aspects {
		printf("- %s\n", display.Line(aspect.Question))
		writeWords(w, aspect.Words)
	}
	for _, t := range first(tasks, mostTasksShown) {
		if len(t.Spec.Words) > 0 {
			printf("- Task %s\n", t.Spec.Id)
			writeWords(w, t.Spec.Words)
		}
	}
	printf("Estimate: about %s, %s, %s. It is for typical sites; the caps are what holds.\n",
		display.Count(estimate.ToolCalls, "tool call"), display.Count(tokens(estimate), "token"), cost(estimate))
	limits := run.Study.Limits
	money := display.USD(limits.GetCostMicros())
	if estimate.CostUnknown {
		money = "none on a model without a --price"
	}
	printf("Caps: %s, %s, %s, %s.\n", display.Count(limits.GetToolCalls(), "tool call"),
		display.Count(limits.GetTokens(), "token"), money, display.ShortDuration(limits.Time.AsDuration()))
	if part, lacks := budget.Cap(limits).Lacks(budget.Used(estimate)); lacks {
		printf("The cap on %s is below the estimate, so expect the run to step down.\n", budget.Name(part))
	}
}

// writeTasks lists the first tasks, and the final ones.
func writeTasks(w io.Writer, tasks []*forayv1.TaskState) {
	rows := [][]string{{"TASK", "KIND", "AFTER", "BRIEF"}}
	hidden := 0
	for i, t := range tasks {
		after := cmp.Or(strings.Join(t.Spec.DependsOn, ", "), "-")
		if t.Spec.Final {
			after = "all others"
		} else if i >= mostTasksShown {
			hidden++
			continue
		}
		rows = append(rows, []string{t.Spec.Id, t.Spec.Kind, display.Clip(after, 60), display.Clip(t.Spec.Brief, 200)})
	}
	writeTable(w, rows)
	if hidden > 0 {
		_, _ = fmt.Fprintf(w, "%s not listed.\n", display.Count(hidden, "more task"))
	}
}

func writeWords(w io.Writer, words []string) {
	if len(words) > 0 {
		_, _ = fmt.Fprintf(w, "  words: %s\n", display.Line(strings.Join(words, "; ")))
	}
}

func previewJSON(run *forayv1.Run, estimate *forayv1.Usage) map[string]any {
	var tasks []map[string]any
	for _, t := range run.Tasks {
		tasks = append(tasks, map[string]any{
			"id": t.Spec.Id, "kind": t.Spec.Kind, "subject": t.Spec.Subject, "brief": t.Spec.Brief,
			"depends_on": append([]string{}, t.Spec.DependsOn...), "final": t.Spec.Final,
		})
	}
	subjects := []map[string]string{}
	for _, s := range run.Study.Subjects {
		subjects = append(subjects, map[string]string{"name": s.Name, "site": s.Site, "folder": s.Folder})
	}
	limits := run.Study.Limits
	return map[string]any{
		"format": forayv1.Format, "tasks": tasks, "subjects": subjects,
		"estimate": map[string]any{
			"tool_calls": estimate.ToolCalls, "tokens": tokens(estimate), "cost_usd": render.UsageJSON(estimate).CostUSD,
		},
		"limits": map[string]any{
			"tool_calls": limits.GetToolCalls(), "tokens": limits.GetTokens(),
			"cost_usd": float64(limits.GetCostMicros()) / 1e6, "seconds": limits.Time.AsDuration().Seconds(),
		},
	}
}
