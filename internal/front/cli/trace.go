package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/foray/foray/internal/domain/budget"
	"github.com/foray/foray/internal/domain/enum"
	"github.com/foray/foray/internal/output/display"
	"github.com/foray/foray/internal/runtime/journal"
	"github.com/foray/foray/internal/runtime/telemetry"
	"github.com/foray/foray/internal/text/cut"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func traceCommand(inv *invocation) *cobra.Command {
	var task string
	var step int
	cmd := &cobra.Command{
		Use: "trace RUN", Short: "Draw a run's trace, or show what one step sent and got", Args: takes(1, 1),
		Example: "  foray trace last\n  foray trace last --task search-acme --step 3",
	}
	cmd.Flags().StringVar(&task, "task", "", "only the task with this `id`")
	cmd.Flags().IntVar(&step, "step", 0, "show the input and output of the task's step with this `number`")
	return inv.reading(cmd, 1, func(ctx context.Context, d door, args []string) error {
		run, err := d.run(ctx, args[0])
		if err != nil {
			return err
		}
		unasked := func(t *forayv1.TaskState) bool { return task != "" && t.Spec.Id != task }
		tasks := slices.DeleteFunc(slices.Clone(run.Tasks), unasked)
		switch {
		case len(tasks) == 0:
			return badf("run %s has no task %q (see foray status %[1]s)", run.Id, task)
		case step != 0 && task == "":
			return badf("--step needs --task")
		}
		elapsed := display.ShortDuration(run.Elapsed.AsDuration())
		root := &branch{text: join(telemetry.RootName, run.Id, enum.Word(run.Status), elapsed, used(run.Usage))}
		root.add(join(telemetry.PlanName, display.Count(len(run.Tasks), "task")))
		for _, t := range tasks {
			res, err := d.GetJournal(ctx, &forayv1.GetJournalRequest{RunId: run.Id, TaskId: t.Spec.Id, Step: int32(step)})
			if err != nil {
				return err
			}
			j := journal.Of(res.Entries)
			if step != 0 {
				return printStep(inv.console, j, task, step)
			}
			root.addTask(t, j)
		}
		inv.printf("trace %s\n", run.TraceId)
		root.draw(inv.console, "", "")
		return nil
	})
}

// branch is a span of the drawn trace.
type branch struct {
	text     string
	children []*branch
}

func (b *branch) add(text string) *branch {
	b.children = append(b.children, &branch{text: text})
	return b.children[len(b.children)-1]
}

func join(parts ...string) string { return display.Join(" · ", parts...) }

// addTask adds a branch for each delivery of a task, with its steps.
func (b *branch) addTask(t *forayv1.TaskState, j *journal.Journal) {
	name, _ := telemetry.Agent(&forayv1.Address{Kind: t.Spec.Kind})
	if len(j.Deliveries) == 0 {
		b.add(join(name, t.Spec.Id, enum.Word(t.Status), t.Error))
	}
	for i, d := range j.Deliveries {
		superseded := i+1 < len(j.Deliveries) && j.Deliveries[i+1].Attempt == d.Attempt
		ending, ended := endOf(t, d, superseded)
		total := &forayv1.Usage{}
		for _, s := range d.Steps {
			budget.Add(total, s.Usage())
		}
		label := t.Spec.Id
		if len(t.Attempts) > 1 {
			label += fmt.Sprint(" attempt ", d.Attempt)
		}
		agent := b.add(join(name, label, display.ShortDuration(max(0, ended.Sub(d.Began))), used(total), ending))
		for _, s := range d.Steps {
			agent.add(stepLine(s))
		}
	}
}

// endOf says how and when a delivery ended. The words are empty if it went well.
func endOf(t *forayv1.TaskState, d *journal.Delivery, superseded bool) (how string, at time.Time) {
	// The run was read before the journal, so it may not know the attempt yet.
	var attempt *forayv1.TaskState_Attempt
	if n := int(d.Attempt); n >= 1 && n <= len(t.Attempts) {
		attempt = t.Attempts[n-1]
	}
	switch {
	case d.Released:
		return "handed back", d.Ended
	case superseded:
		return "lost with its process", d.Ended
	case attempt.GetEndedAt() == nil:
		return "running", d.Ended
	case d.Result == nil:
		return attempt.Error, attempt.EndedAt.AsTime()
	case d.Result.StopReason != "":
		return cmp.Or(attempt.Error, "stopped on "+d.Result.StopReason), d.Ended
	}
	return attempt.Error, d.Ended
}

func stepLine(s *journal.Step) string {
	name, _ := telemetry.Step(s.Intent)
	about := s.Intent.Attributes[telemetry.PromptName]
	if s.Intent.Kind == forayv1.StepKind_STEP_KIND_TOOL {
		about = cut.Ellipsis(string(s.Intent.Request), 90)
	}
	spent := ""
	if u := s.Usage(); u.GetModelCalls() > 0 {
		spent = fmt.Sprintf("%s in, %s out, %s", display.Number(u.InputTokens), display.Number(u.OutputTokens), cost(u))
	} else if u.GetCostMicros() > 0 {
		spent = cost(u)
	}
	took := display.ShortDuration(s.Ended.Sub(s.Began))
	return join(fmt.Sprintf("%d %s", s.Intent.Step, name), about, took, spent, s.Failure().GetMessage())
}

// draw prints the branch after prefix, and its children after indent.
func (b *branch) draw(c *console, prefix, indent string) {
	c.printf("%s%s\n", prefix, display.Line(b.text))
	for i, child := range b.children {
		if i < len(b.children)-1 {
			child.draw(c, indent+"├─ ", indent+"│  ")
		} else {
			child.draw(c, indent+"└─ ", indent+"   ")
		}
	}
}

func printStep(c *console, j *journal.Journal, task string, n int) error {
	if n < 1 || n > len(j.Steps) {
		return badf("task %s has %s", task, display.Count(len(j.Steps), "step"))
	}
	s := j.Steps[n-1]
	input := cmp.Or(display.Exact(string(s.Intent.Request)), "(none)")
	output := cmp.Or(display.Exact(string(s.Outcome.GetResponse())), "(none)")
	c.printf("%s\n\nInput:\n%s\n\nOutput:\n%s\n", display.Line(stepLine(s)), input, output)
	return nil
}
