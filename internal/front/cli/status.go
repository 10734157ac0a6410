package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/foray/foray/internal/domain/budget"
	"github.com/foray/foray/internal/domain/enum"
	"github.com/foray/foray/internal/output/display"
	"github.com/foray/foray/internal/output/render"
	"github.com/foray/foray/internal/service"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func listCommand(inv *invocation) *cobra.Command {
	var limit int
	var asJSON bool
	var from, through string
	search := &forayv1.ListRunsRequest{}
	cmd := &cobra.Command{Use: "list", Short: "List runs, the newest first", Args: cobra.NoArgs}
	cmd.Flags().IntVar(&limit, "limit", 20, "most `runs` to list; 0 for all")
	cmd.Flags().StringVar(&search.Query, "match", "", "only runs with these `words` in their study")
	cmd.Flags().StringVar(&from, "from", "", "only runs started on this `date` or later")
	cmd.Flags().StringVar(&through, "to", "", "only runs started on this `date` or earlier")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return inv.reading(cmd, 0, func(ctx context.Context, d door, _ []string) error {
		if err := service.SetDays(search, from, through, time.Local); err != nil {
			return bad(err)
		}
		runs, more, err := searchRuns(ctx, d, search, limit)
		switch {
		case err != nil:
			return err
		case asJSON:
			err = inv.printJSON(map[string]any{"format": forayv1.Format, "runs": mapped(runs, runJSON)})
		case len(runs) == 0 && search.Query+from+through != "":
			inv.say("No run matches.")
		case len(runs) == 0:
			inv.say("There is no run yet. Try: foray demo")
		default:
			inv.table(runRows(ctx, d, runs))
		}
		if more {
			inv.say("Older runs are left out: add --limit 0 for all.")
		}
		return err
	})
}

// searchRuns returns the newest runs that match, and whether there are more. A limit of zero means all.
func searchRuns(
	ctx context.Context, d door, search *forayv1.ListRunsRequest, limit int,
) (runs []*forayv1.Run, more bool, _ error) {
	expected := 0
	if limit > 0 {
		expected = limit + 1
	}
	for run, err := range service.Search(ctx, d, search, expected) {
		if err != nil {
			return nil, false, err
		}
		if limit > 0 && len(runs) == limit {
			return runs, true, nil
		}
		runs = append(runs, run)
	}
	return runs, false, nil
}

func runJSON(run *forayv1.Run) map[string]any {
	return map[string]any{
		"run_id": run.Id, "status": enum.Word(run.Status), "created_at": run.CreatedAt.AsTime(),
		"user": run.User, "goal": run.Study.Goal, "usage": render.UsageJSON(run.Usage),
	}
}

func runRows(ctx context.Context, d door, runs []*forayv1.Run) [][]string {
	rows := [][]string{{"RUN", "STATUS", "STARTED", "TASKS", "COST", "GOAL"}}
	for _, run := range runs {
		status := enum.Word(run.Status)
		switch {
		case lacksProcess(ctx, d, run):
			status += " (no process)"
		case len(run.WaitingFor) > 0:
			status += " (no " + strings.Join(run.WaitingFor, ", ") + " worker)"
		case run.RetryAt != nil:
			status += " (retries at " + run.RetryAt.AsTime().Local().Format("15:04") + ")"
		case len(run.Outages) > 0 && run.FinishedAt == nil:
			status += " (waiting for " + run.Outages[0].Models[0] + ")"
		}
		tasks := fmt.Sprintf("%d/%d", run.Progress.Done, run.Progress.Total)
		goal := display.Clip(title(run.Study), 70)
		rows = append(rows, []string{run.Id, status, localTime(run.CreatedAt.AsTime()), tasks, cost(run.Usage), goal})
	}
	return rows
}

// lacksProcess reports whether a run would go on if a process served it.
func lacksProcess(ctx context.Context, d door, run *forayv1.Run) bool {
	return run.Status != forayv1.RunStatus_RUN_STATUS_WAITING && d.abandoned(ctx, run)
}

func title(st *forayv1.Study) string {
	return cmp.Or(strings.TrimSpace(strings.TrimSuffix(st.Goal, st.AddedToGoal)), matrixSize(st))
}

func matrixSize(st *forayv1.Study) string {
	return display.Count(len(st.Subjects), "subject") + " × " + display.Count(len(st.Aspects), "aspect")
}

func statusCommand(inv *invocation) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{Use: "status RUN", Short: "Show how a run stands", Args: takes(1, 1)}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print result.json as it stands")
	return inv.reading(cmd, 1, func(ctx context.Context, d door, args []string) error {
		run, err := d.run(ctx, args[0])
		if err != nil {
			return err
		}
		if asJSON {
			return render.JSON(inv.out, run)
		}
		for _, line := range statusLines(run) {
			inv.printLine(line)
		}
		if lacksProcess(ctx, d, run) {
			inv.printLine("No process is working on it. To go on: " + inv.settings.ResumeLine(run.Id))
		}
		inv.printLine("")
		printTasks(inv.console, run)
		return nil
	})
}

func statusLines(run *forayv1.Run) []string {
	started := fmt.Sprintf("Started %s by %s, with model %s. Trace %s.",
		localTime(run.CreatedAt.AsTime()), cmp.Or(run.User, "a user"), cmp.Or(run.Model, forayv1.NoModel), run.TraceId)
	lines := []string{outcome(run), "Goal: " + title(run.Study)}
	if added := run.Study.GetAddedToGoal(); added != "" {
		lines = append(lines, "Added to the goal: "+display.Line(added))
	}
	lines = append(lines, started, spend(run))
	if run.StopReason != "" {
		lines = append(lines, "The cap on "+run.StopReason+" cut the work short.")
	}
	for _, o := range run.Outages {
		lines = append(lines, render.Outage(run, o))
	}
	for _, notice := range run.Notices {
		lines = append(lines, "Note: "+notice)
	}
	if run.ForkedFrom != "" {
		lines = append(lines, "Forked from "+run.ForkedFrom+".")
	}
	for _, w := range first(run.Waits, mostWaitsShown) {
		lines = append(lines, "Waits: "+w.Id+": "+display.Clip(gist(w), 200))
	}
	if len(run.Waits) > 0 {
		lines = append(lines, "To see in full what waits: foray waits "+run.Id)
	}
	return lines
}

// printTasks lists a run's tasks; of many, only those that are running or went wrong.
func printTasks(c *console, run *forayv1.Run) {
	rows := [][]string{{"TASK", "STATUS", "ATTEMPTS", "USED", "NOTE"}}
	hidden := 0
	for _, t := range run.Tasks {
		quiet := t.Status == forayv1.TaskStatus_TASK_STATUS_DONE || t.Status == forayv1.TaskStatus_TASK_STATUS_PENDING
		if quiet && len(run.Tasks) > mostTasksShown {
			hidden++
			continue
		}
		total := &forayv1.Usage{}
		for _, attempt := range t.Attempts {
			budget.Add(total, attempt.Usage)
		}
		rows = append(rows, []string{
			t.Spec.Id, enum.Word(t.Status), display.Number(len(t.Attempts)), cmp.Or(used(total), "-"), taskNote(run, t),
		})
	}
	if len(rows) > 1 {
		c.table(rows)
	}
	if hidden > 0 {
		c.printf("%d tasks are done and %d pending.\n", run.Progress.Done, hidden-int(run.Progress.Done))
	}
}

func taskNote(run *forayv1.Run, t *forayv1.TaskState) string {
	switch {
	case t.Error != "":
		return t.Error
	case t.StopReason != "":
		return "stopped on " + t.StopReason
	case t.Spec.Send != nil:
		return t.Spec.Brief
	case t.Inherited:
		return "taken over from " + run.ForkedFrom
	case t.Text != "":
		return "says, unchecked: " + display.Clip(t.Text, 200)
	}
	return ""
}
