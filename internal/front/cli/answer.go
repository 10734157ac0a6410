package cli

import (
	"context"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/foray/foray/internal/domain/enum"
	"github.com/foray/foray/internal/domain/plan"
	"github.com/foray/foray/internal/output/display"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const (
	approved = forayv1.Verdict_VERDICT_APPROVED
	rejected = forayv1.Verdict_VERDICT_REJECTED
	answered = forayv1.Verdict_VERDICT_ANSWERED
)

// answerer closes waits, and says which.
type answerer struct {
	*invocation
	door door
}

// answerFunc completes a request from a command's own flags, and sends it.
type answerFunc func(context.Context, answerer, *forayv1.AnswerWaitRequest) error

func approveCommand(inv *invocation) *cobra.Command {
	var edit, again bool
	var file string
	cmd := &cobra.Command{
		Use: "approve RUN [WAIT]", Short: "Approve a plan, a task, a call or a send", Args: takes(1, 2),
		Long: "Approve what a run waits for; foray waits RUN shows it. WAIT may be left out if there is only one.",
	}
	f := cmd.Flags()
	f.BoolVar(&edit, "edit", false, "change the plan in $EDITOR first")
	f.StringVar(&file, "plan", "", "approve the subjects, aspects and tasks of this study `file` in place of the plan")
	f.BoolVar(&again, "review-again", false, "with --edit or --plan, approve nothing yet: show the new estimate")
	return onWait(inv, cmd, approved, func(ctx context.Context, a answerer, req *forayv1.AnswerWaitRequest) (err error) {
		switch {
		case req.Text != "":
			return badf("%q is not a wait, such as w1 (see foray waits %s)", req.Text, req.RunId)
		case again && file == "" && !edit:
			return badf("--review-again needs --edit or --plan")
		case file != "":
			req.Edit, err = a.loadPlan(file)
		case edit:
			req.WaitId, req.Edit, err = a.editPlan(ctx, req.RunId)
		}
		if err != nil {
			return bad(err)
		}
		if again && req.Edit == nil {
			a.say("The plan is unchanged, and still waits.")
			return nil
		}
		if again {
			req.Verdict = forayv1.Verdict_VERDICT_WITHDRAWN
		}
		err = a.checkKinds(ctx, req.RunId, req.Edit)
		if err == nil {
			err = a.send(ctx, req)
		}
		if file == "" && req.Edit != nil {
			return closeEdit(req.RunId, err)
		}
		return err
	})
}

func rejectCommand(inv *invocation) *cobra.Command {
	cmd := &cobra.Command{
		Use: "reject RUN [WAIT] [REASON]", Short: "Reject a plan, a task, a call or a send", Args: takes(1, math.MaxInt),
		Long: "Reject what a run waits for. The reason for a call goes back to the model that chose it.\n" +
			"With a reason, a model plans anew; otherwise, or with --end, a rejected plan cancels the run.",
	}
	end := cmd.Flags().Bool("end", false, "cancel the run whose plan is rejected, whatever the reason")
	return onWait(inv, cmd, rejected, func(ctx context.Context, a answerer, req *forayv1.AnswerWaitRequest) error {
		req.EndRun = *end
		return a.send(ctx, req)
	})
}

func answerCommand(inv *invocation) *cobra.Command {
	cmd := &cobra.Command{
		Use: "answer RUN [WAIT] TEXT", Short: "Answer a run's question", Args: takes(2, math.MaxInt),
		Long: "Answer a run's question in your own words, or with the number of one of its choices.",
	}
	return onWait(inv, cmd, answered, answerQuestion)
}

func answerQuestion(ctx context.Context, a answerer, req *forayv1.AnswerWaitRequest) error {
	run, err := a.door.run(ctx, req.RunId)
	if err != nil {
		return err
	}
	meant := slices.DeleteFunc(run.Waits, func(w *forayv1.Wait) bool {
		return w.Kind != forayv1.WaitKind_WAIT_KIND_QUESTION || req.WaitId != "" && w.Id != req.WaitId
	})
	picksByNumber := func(w *forayv1.Wait) bool { return chosen(w, req.Text) != req.Text }
	switch {
	case len(meant) == 1:
		req.WaitId = meant[0].Id
		req.Text = chosen(meant[0], req.Text)
	case req.All && slices.ContainsFunc(meant, picksByNumber):
		return badf("with --all, give the answer in words, since each question numbers its own choices")
	}
	return a.send(ctx, req)
}

// chosen returns the choice whose number was typed. Any other text stays, as does a number that is itself a choice.
func chosen(w *forayv1.Wait, text string) string {
	if n, _ := strconv.Atoi(text); n >= 1 && n <= len(w.Choices) && !slices.Contains(w.Choices, text) {
		return w.Choices[n-1]
	}
	return text
}

// takesFeedback reports whether the rejection of a run's plan can lead to another.
func takesFeedback(run *forayv1.Run) bool { return plan.TakesFeedback(run.Study, run.Model) }

var waitID = regexp.MustCompile(`^w\d+$`)

// onWait completes a command that closes waits. A run that no process serves
// needs the settings of one to go on, so it does so only on request.
func onWait(inv *invocation, cmd *cobra.Command, verdict forayv1.Verdict, give answerFunc) *cobra.Command {
	var resume bool
	var output outputFlags
	req := &forayv1.AnswerWaitRequest{Verdict: verdict}
	f := cmd.Flags()
	f.BoolVar(&req.All, "all", false, "do so for everything of that sort that waits in the run")
	f.BoolVar(&resume, "resume", false, "then see the run through, as foray resume does and with its settings")
	section(f, "With --resume", output.register)
	return inv.working(cmd, 1, func(ctx context.Context, d door, args []string) error {
		req.RunId = args[0]
		words := args[1:]
		if len(words) > 0 && waitID.MatchString(words[0]) {
			req.WaitId = words[0]
			words = words[1:]
		}
		req.Text = strings.Join(words, " ")
		if err := give(ctx, answerer{inv, d}, req); err != nil {
			return err
		}
		return runner{inv, d, output}.afterAnswer(ctx, req.RunId, resume)
	})
}

// afterAnswer sees a run through if resume is set, and otherwise says how it stands.
func (r runner) afterAnswer(ctx context.Context, id string, resume bool) error {
	run, err := r.door.run(ctx, id)
	if err != nil {
		return err
	}
	abandoned := r.door.abandoned(ctx, run)
	switch {
	case run.FinishedAt != nil && (!resume || run.Status == forayv1.RunStatus_RUN_STATUS_CANCELLED):
		r.say(outcome(run))
	case resume && !abandoned:
		return r.follow(ctx, id, func(door) error { return nil })
	case resume:
		return r.resume(ctx, &forayv1.ResumeRunRequest{RunId: id})
	case abandoned:
		r.sayf("No process is working on the run. To go on, give its settings to: %s", r.settings.ResumeLine(id))
	case run.Status == forayv1.RunStatus_RUN_STATUS_PAUSED:
		r.sayf("The run is paused, so nothing comes of that yet. To go on: %s", r.settings.ResumeLine(id))
	case len(run.Waits) > 0:
		r.sayf("%d more wait: see foray waits %s.", len(run.Waits), id)
	}
	return nil
}

func (a answerer) send(ctx context.Context, req *forayv1.AnswerWaitRequest) error {
	res, err := a.door.AnswerWait(ctx, req)
	if err != nil {
		return err
	}
	word := enum.Word(req.Verdict)
	word = strings.ToUpper(word[:1]) + word[1:]
	switch w := res.Waits[0]; {
	case len(res.Waits) > 1:
		a.sayf("%s %s of run %s.", word, display.Count(len(res.Waits), "wait"), w.RunId)
	case req.Verdict == forayv1.Verdict_VERDICT_WITHDRAWN:
		a.sayf("Edited the plan of run %s, and approved nothing. For its new estimate: foray waits %[1]s", w.RunId)
	case w.TaskId == "":
		a.sayf("%s the plan of run %s.", word, w.RunId)
	case req.Verdict == answered:
		a.sayf("%s %s of run %s with %q: %s", word, w.Id, w.RunId, req.Text, display.Clip(gist(w), 200))
	default:
		a.sayf("%s %s of run %s: %s", word, w.Id, w.RunId, display.Clip(gist(w), 200))
	}
	return nil
}
