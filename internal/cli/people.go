package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/foray/foray/internal/enum"
	"github.com/foray/foray/internal/render"
	"github.com/foray/foray/orchestrator"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const (
	approved = forayv1.Verdict_VERDICT_APPROVED
	rejected = forayv1.Verdict_VERDICT_REJECTED
	answered = forayv1.Verdict_VERDICT_ANSWERED

	// mostWaitsShown is how many are spelt out when a command ends on them.
	mostWaitsShown = 5
)

func (a *app) waitsCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "waits [RUN]", Short: "List what waits for a person", Args: takes(0, 1),
		Long: "List what waits for a person. With a run, show each plan, call and question in full.",
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return a.onRuns(cmd, 1, func(ctx context.Context, r runs, args []string) (err error) {
		run := &forayv1.Run{}
		if len(args) == 0 {
			run.Waits, err = r.Waits(ctx)
		} else {
			run, err = r.Get(ctx, args[0])
		}
		switch {
		case err != nil:
			return err
		case asJSON:
			return a.printJSON(map[string]any{"format": forayv1.Format, "waits": render.JSONWaits(run.Waits)})
		case len(run.Waits) == 0:
			a.sayf("Nothing waits for a person.")
		case len(args) > 0:
			for _, w := range run.Waits {
				a.printf("%s\n", describeWait(run, w))
			}
		default:
			rows := [][]string{{"RUN", "WAIT", "KIND", "SINCE", "EXPIRES", "ABOUT"}}
			for _, w := range run.Waits {
				expires := "-"
				if w.ExpiresAt != nil {
					expires = localTime(w.ExpiresAt.AsTime())
				}
				rows = append(rows, []string{w.RunId, w.Id, enum.Word(w.Kind), localTime(w.OpenedAt.AsTime()), expires, fmt.Sprintf("%.80s", gist(w))})
			}
			a.table(rows)
		}
		return nil
	})
}

// gist is a wait in a line. Arguments that are too long for one are left out, not cut.
func gist(w *forayv1.Wait) string {
	if len(w.Arguments) > 160 {
		return w.Text
	}
	return strings.TrimSpace(w.Text + " " + w.Arguments)
}

// describeWait returns all that a person needs to decide, as lines that are safe to print.
func describeWait(run *forayv1.Run, w *forayv1.Wait) string {
	var b strings.Builder
	line := func(format string, args ...any) { b.WriteString(render.Line(fmt.Sprintf(format, args...)) + "\n") }
	if w.TaskId == "" {
		line("%s: the plan of run %s", w.Id, run.Id)
		writePlan(&b, run, w.Estimate)
	} else {
		line("%s, from task %s: %s", w.Id, w.TaskId, w.Text)
	}
	if w.Arguments != "" {
		if !strings.Contains(w.Text, w.Tool) {
			line("The arguments of %s:", w.Tool)
		}
		var indented bytes.Buffer
		if json.Indent(&indented, []byte(w.Arguments), "", "  ") != nil {
			indented.Reset()
			indented.WriteString(w.Arguments)
		}
		b.WriteString(render.Exact(indented.String()) + "\n")
	}
	for i, choice := range w.Choices {
		line("%d. %s", i+1, choice)
	}
	switch {
	case w.ExpiresAt == nil:
	case w.OnExpiry == answered:
		line("If nobody answers by %s, the answer is: %s", localTime(w.ExpiresAt.AsTime()), w.DefaultAnswer)
	default:
		line("If nobody decides by %s, it counts as %s.", localTime(w.ExpiresAt.AsTime()), enum.Word(w.OnExpiry))
	}
	return b.String()
}

// explainWaits says what a run waits for, and gives the commands that answer.
func (a *app) explainWaits(run *forayv1.Run) {
	for _, w := range run.Waits[:min(len(run.Waits), mostWaitsShown)] {
		_, _ = fmt.Fprint(a.errOut, "\n"+describeWait(run, w))
		which := run.Id + " " + w.Id
		if w.Kind == forayv1.WaitKind_WAIT_KIND_QUESTION {
			a.sayf("To answer: %s", a.commandLine("answer "+which+" TEXT --resume"))
			continue
		}
		a.sayf("To approve: %s", a.commandLine("approve "+which+" --resume"))
		switch {
		case w.TaskId == "" && takesFeedback(run):
			a.sayf("Add --edit to change it first. To reject it, with feedback for the planner: foray reject %s \"TEXT\", with the same flags.", which)
		case w.TaskId == "":
			a.sayf("Add --edit to change it first. To reject it, which cancels the run: %s", a.commandLine("reject "+which))
		default:
			a.sayf("To reject it: foray reject %s \"REASON\", with the same flags.", which)
		}
	}
	if more := len(run.Waits) - mostWaitsShown; more > 0 {
		a.sayf("%d more wait: see foray waits %s. With --all, one command answers them all.", more, run.Id)
	}
	if len(run.Waits) > 0 {
		_, _ = fmt.Fprintln(a.errOut)
	}
}

func (a *app) approveCommand() *cobra.Command {
	var edit bool
	var file string
	cmd := &cobra.Command{
		Use: "approve RUN [WAIT]", Short: "Approve a plan, a task, a call or a send", Args: takes(1, 2),
		Long: "Approve what a run waits for; foray waits RUN shows it. WAIT may be left out if there is only one.",
	}
	cmd.Flags().BoolVar(&edit, "edit", false, "change the plan in $EDITOR first")
	cmd.Flags().StringVar(&file, "plan", "", "approve the subjects, aspects and tasks of this study `file` in place of the plan")
	return a.onWait(cmd, approved, func(ctx context.Context, r runs, req *forayv1.AnswerWaitRequest) (err error) {
		switch {
		case req.Text != "":
			return badf("%q is not a wait, such as w1 (see foray waits %s)", req.Text, req.RunId)
		case file != "":
			req.Edit, err = a.loadPlan(file)
		case edit:
			req.WaitId, req.Edit, err = a.editPlan(ctx, r, req.RunId)
		}
		if err != nil {
			return bad(err)
		}
		if err = a.checkKinds(ctx, r, req.RunId, req.Edit); err == nil {
			err = a.answer(ctx, r, req)
		}
		if file == "" && req.Edit != nil {
			return closeEdit(req.RunId, err)
		}
		return err
	})
}

func (a *app) rejectCommand() *cobra.Command {
	return a.onWait(&cobra.Command{
		Use: "reject RUN [WAIT] [REASON]", Short: "Reject a plan, a task, a call or a send", Args: takes(1, math.MaxInt),
		Long: "Reject what a run waits for. The reason for a call goes back to the model that chose it.\n" +
			"With a reason, a model plans anew; otherwise a rejected plan cancels the run.",
	}, rejected, func(ctx context.Context, r runs, req *forayv1.AnswerWaitRequest) error { return a.answer(ctx, r, req) })
}

func (a *app) answerCommand() *cobra.Command {
	return a.onWait(&cobra.Command{
		Use: "answer RUN [WAIT] TEXT", Short: "Answer a run's question", Args: takes(2, math.MaxInt),
		Long: "Answer a run's question in your own words, or with the number of one of its choices.",
	}, answered, func(ctx context.Context, r runs, req *forayv1.AnswerWaitRequest) error {
		run, err := r.Get(ctx, req.RunId)
		if err != nil {
			return err
		}
		meant := slices.DeleteFunc(slices.Clone(run.Waits), func(w *forayv1.Wait) bool {
			return w.Kind != forayv1.WaitKind_WAIT_KIND_QUESTION || req.WaitId != "" && w.Id != req.WaitId
		})
		if len(meant) == 1 {
			req.WaitId, req.Text = meant[0].Id, chosen(meant[0], req.Text)
		} else if req.All && slices.ContainsFunc(meant, func(w *forayv1.Wait) bool { return chosen(w, req.Text) != req.Text }) {
			return badf("with --all, give the answer in words, since each question numbers its own choices")
		}
		return a.answer(ctx, r, req)
	})
}

// chosen returns the choice whose number was typed. Any other text stays, as does a number that is itself a choice.
func chosen(w *forayv1.Wait, text string) string {
	if n, _ := strconv.Atoi(text); n >= 1 && n <= len(w.Choices) && !slices.Contains(w.Choices, text) {
		return w.Choices[n-1]
	}
	return text
}

// takesFeedback reports whether the rejection of a run's plan can lead to another.
func takesFeedback(run *forayv1.Run) bool { return run.Model != "" && len(run.Study.Tasks) == 0 }

var waitID = regexp.MustCompile(`^w\d+$`)

// onWait completes a command that closes waits. A run that no process serves
// needs the settings of one to go on, so it does so only on request.
func (a *app) onWait(cmd *cobra.Command, verdict forayv1.Verdict, give func(context.Context, runs, *forayv1.AnswerWaitRequest) error) *cobra.Command {
	var all, resume bool
	var output outputFlags
	f := cmd.Flags()
	f.BoolVar(&all, "all", false, "do so for everything of that sort that waits in the run")
	f.BoolVar(&resume, "resume", false, "then see the run through, as foray resume does and with its settings")
	section(f, "With --resume", output.register)
	a.workFlags(f)
	a.serverFlags(f)
	cmd.ValidArgsFunction = a.completeRuns(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, req, rest := cmd.Context(), &forayv1.AnswerWaitRequest{Verdict: verdict, All: all}, args[1:]
		if len(rest) > 0 && waitID.MatchString(rest[0]) {
			req.WaitId, rest = rest[0], rest[1:]
		}
		req.Text = strings.Join(rest, " ")
		r, err := a.openRuns(ctx)
		if err == nil {
			req.RunId, err = resolve(ctx, r, args[0])
		}
		if err == nil {
			err = give(ctx, r, req)
		}
		if err != nil {
			return err
		}
		run, err := r.Get(ctx, req.RunId)
		switch {
		case err != nil:
			return err
		case run.FinishedAt != nil && (!resume || run.Status == forayv1.RunStatus_RUN_STATUS_CANCELLED):
			a.sayf("%s", outcome(run))
		case resume && !r.Abandoned(ctx, run):
			return a.follow(ctx, r, run.Id, output, func() error { return nil })
		case resume:
			return a.resume(ctx, r, run.Id, a.resumption(), output)
		case r.Abandoned(ctx, run):
			a.sayf("No process is working on the run. To go on, give its settings to: %s", a.resumeLine(run.Id))
		case run.Status == forayv1.RunStatus_RUN_STATUS_PAUSED:
			a.sayf("The run is paused, so nothing comes of that yet. To go on: %s", a.resumeLine(run.Id))
		case len(run.Waits) > 0:
			a.sayf("%d more wait: see foray waits %s.", len(run.Waits), run.Id)
		}
		return nil
	}
	return cmd
}

// answer closes waits, and says which.
func (a *app) answer(ctx context.Context, r backend, req *forayv1.AnswerWaitRequest) error {
	closed, err := r.Answer(ctx, a.user, req)
	if err != nil {
		return err
	}
	word := enum.Word(req.Verdict)
	word = strings.ToUpper(word[:1]) + word[1:]
	if w := closed[0]; len(closed) > 1 {
		a.sayf("%s %s of run %s.", word, count(len(closed), "wait"), w.RunId)
	} else if w.TaskId == "" {
		a.sayf("%s the plan of run %s.", word, w.RunId)
	} else if req.Verdict == answered {
		a.sayf("%s %s of run %s with %q: %.200s", word, w.Id, w.RunId, req.Text, gist(w))
	} else {
		a.sayf("%s %s of run %s: %.200s", word, w.Id, w.RunId, gist(w))
	}
	return nil
}

func (a *app) pauseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "pause RUN", Short: "Start no more of a run's tasks until it is resumed", Args: takes(1, 1),
		Long: "Pause a run. Tasks that were handed out finish, no other starts, and the run's clock stops.",
	}
	return a.changesRuns(cmd, 1, func(ctx context.Context, r runs, args []string) error {
		run, err := r.Get(ctx, args[0])
		switch {
		case err != nil:
		case r.Abandoned(ctx, run): // a pause would count the time since its process died
			a.sayf("No process is working on run %s, so it stands still already.", run.Id)
		default:
			if err = r.Pause(ctx, run.Id, a.user); err == nil {
				a.sayf("Run %s is paused; tasks that were handed out will finish. To go on: %s", run.Id, a.resumeLine(run.Id))
			}
		}
		return err
	})
}

func (a *app) forkCommand() *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use: "fork RUN [TEXT]", Short: "Start a new run that takes over another's finished work", Args: takes(1, math.MaxInt),
		Long: "Start a new run from another, which stays as it is. Finished work is taken over at no cost, and the\n" +
			"rest is done. TEXT adds to the goal; --subject, --subjects and --aspect add to the study; -f replaces\n" +
			"what its file names. The fork sends nothing unless it is given --deliver.",
		Example:           `  foray fork last --aspect "Is there a free plan?" --subject Dune=dune.example`,
		ValidArgsFunction: a.completeRuns(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			r, err := a.openRuns(ctx)
			if err == nil {
				args[0], err = resolve(ctx, r, args[0])
			}
			if err != nil {
				return err
			}
			return a.fork(ctx, r, args[0], strings.Join(args[1:], " "), &flags)
		},
	}
	a.registerRun(cmd, &flags)
	a.serverFlags(cmd.Flags())
	hide(cmd, "dry-run", "retry")
	return cmd
}

func (a *app) fork(ctx context.Context, r runs, from, steer string, flags *runFlags) error {
	if flags.dryRun {
		return badf("a fork has no --dry-run (use --review-plan to see its plan first)")
	}
	old, err := r.Get(ctx, from)
	if err != nil {
		return err
	}
	changes, notices, err := flags.changes(old.Study)
	if err != nil {
		return bad(err)
	}
	sub := orchestrator.Submission{ID: cmp.Or(flags.id, orchestrator.NewID("")), From: from, Steer: steer, Study: changes, Notices: notices}
	if a.server != "" {
		return a.handOver(ctx, r, flags, sub)
	}
	if old.Model != "" && !a.models.Chosen {
		return badf("run %s uses %s (give --model and its settings again, or --model none to go on with excerpts)", from, old.Model)
	}
	cfg, err := a.configFor(ctx, old)
	if err != nil {
		return err
	}
	if week := old.Labels[demoLabel]; week != "" {
		sub.Labels = map[string]string{demoLabel: week}
	}
	return a.submit(ctx, r, cfg, flags, sub)
}

// firstWait returns the oldest open wait that is not among those settled.
func firstWait(run *forayv1.Run, settled map[string]bool) *forayv1.Wait {
	if i := slices.IndexFunc(run.Waits, func(w *forayv1.Wait) bool { _, seen := settled[w.Id]; return !seen }); i >= 0 {
		return run.Waits[i]
	}
	return nil
}
