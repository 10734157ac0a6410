package cli

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/foray/foray/internal/app/settings"
	"github.com/foray/foray/internal/domain/coverage"
	"github.com/foray/foray/internal/domain/enum"
	"github.com/foray/foray/internal/output/display"
	"github.com/foray/foray/internal/output/render"
	"github.com/foray/foray/internal/text/tidy"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// How many of each sort the summary of a run spells out.
const (
	mostChangesShown = 20
	mostGapsShown    = 5
	mostUnreadShown  = 5
	mostTextsShown   = 5
	mostWaitsShown   = 5
)

// reporter writes a run's files, and tells the user how it went and what to do next.
type reporter struct {
	*console
	settings *settings.Settings
	run      *forayv1.Run
	output   outputFlags
}

func newReporter(inv *invocation, run *forayv1.Run, output outputFlags) reporter {
	return reporter{inv.console, inv.settings, run, output}
}

func (r reporter) resumeLine() string { return r.settings.ResumeLine(r.run.Id) }

// write writes the run's files, and prints result.json if that was asked for.
func (r reporter) write() error {
	dir := r.output.folder(r.run.Id)
	paths, err := render.Write(dir, r.run)
	if err != nil {
		return fmt.Errorf("%w (the run is kept: write it elsewhere with foray export %s --out DIR)", err, r.run.Id)
	}
	var others []string
	for _, path := range paths {
		if name := filepath.Base(path); name != "report.html" {
			others = append(others, name)
		}
	}
	r.sayf("Report: %s (beside it: %s)", filepath.Join(dir, "report.html"), strings.Join(others, ", "))
	if r.output.json {
		return render.JSON(r.out, r.run)
	}
	return nil
}

// conclude writes the report of a run that has ended or waits, sums it up, and gives the exit code.
func (r reporter) conclude() error {
	run := r.run
	if run.Halted {
		return badf("%s; then: %s", strings.TrimSuffix(run.Error, "."), r.resumeLine())
	}
	if run.FinishedAt == nil {
		return r.leave()
	}
	r.say(outcome(run))
	r.say(spend(run))
	writeCandidates(r.errOut, run)
	r.explainSearchStop()
	r.showChanges()
	r.showUnread()
	r.explainGaps()
	r.explainSends()
	r.showTexts()
	isExcerpt := func(f *forayv1.Finding) bool { return f.Status == forayv1.FindingStatus_FINDING_STATUS_EXCERPT }
	if run.Model == "" && slices.ContainsFunc(run.Findings, isExcerpt) {
		r.say("No model: these are the closest passages, and nothing has judged whether they answer. " +
			"With --model you also get checked answers, typed values and a written brief.")
	}
	if err := r.write(); err != nil {
		return err
	}
	switch run.Status {
	case forayv1.RunStatus_RUN_STATUS_COMPLETE:
		return nil
	case forayv1.RunStatus_RUN_STATUS_PARTIAL:
		return exit{code: exitPartial}
	}
	return exit{code: exitFailed}
}

// leave ends a command on a run that is paused or waits for a person.
func (r reporter) leave() error {
	run := r.run
	r.explainWaits()
	switch {
	case run.Status == forayv1.RunStatus_RUN_STATUS_PAUSED:
		r.sayf("Run %s is paused. To go on: %s", run.Id, r.resumeLine())
	case len(run.Waits) == 0: // answered just now
		r.sayf("Run %s has its answer. To go on: %s", run.Id, r.resumeLine())
	default:
		r.sayf("Run %s waits for a person, at no cost; finished work is kept.", run.Id)
	}
	if run.Error != "" {
		r.sayf("Its research failed: %s", run.Error)
	}
	if err := r.write(); err != nil {
		return err
	}
	return exit{code: exitWaiting}
}

// explainWaits says what the run waits for, and gives the commands that answer.
func (r reporter) explainWaits() {
	run := r.run
	for _, w := range first(run.Waits, mostWaitsShown) {
		_, _ = fmt.Fprint(r.errOut, "\n"+describeWait(run, w))
		which := run.Id + " " + w.Id
		if w.Kind == forayv1.WaitKind_WAIT_KIND_QUESTION {
			r.sayf("To answer: %s", r.settings.CommandLine("answer "+which+" TEXT --resume"))
			continue
		}
		r.sayf("To approve: %s", r.settings.CommandLine("approve "+which+" --resume"))
		switch {
		case w.TaskId == "" && takesFeedback(run):
			r.sayf("Add --edit to change it first. To reject it, with feedback for the planner: "+
				`foray reject %s "TEXT", with the same flags.`, which)
		case w.TaskId == "":
			r.sayf("Add --edit to change it first. To reject it, which cancels the run: %s",
				r.settings.CommandLine("reject "+which))
		default:
			r.sayf(`To reject it: foray reject %s "REASON", with the same flags.`, which)
		}
	}
	if more := len(run.Waits) - mostWaitsShown; more > 0 {
		r.sayf("%d more wait: see foray waits %s. With --all, one command answers them all.", more, run.Id)
	}
	if len(run.Waits) > 0 {
		r.say("")
	}
}

func (r reporter) showChanges() {
	if r.run.Since == "" {
		return
	}
	edits := len(r.run.PageChanges) + int(r.run.PageCheck.GetChangesOmitted())
	counts := display.Count(len(r.run.Changes), "change")
	if edits > 0 {
		counts = display.Count(len(r.run.Changes), "changed answer") + " and " + display.Count(edits, "page edit")
	}
	unchecked := ""
	if n := render.CountUnchecked(r.run); n > 0 {
		unchecked = display.Count(n, "answer") + " not compared."
	}
	r.say(display.Join(" ", counts+" since "+r.run.Since+".", unchecked, render.PageCheckLine(r.run.PageCheck)))
	for _, c := range first(r.run.Changes, mostChangesShown) {
		r.sayf("- %s: %s %s", c.After.Subject, c.After.Aspect, beforeAndAfter(c))
	}
	r.sayMore(len(r.run.Changes)-mostChangesShown, "change")
	shown := first(r.run.PageChanges, mostChangesShown)
	for _, c := range shown {
		r.say("- " + display.Join(": ", c.Subject, render.PageChangeLine(c)))
	}
	r.sayMore(edits-len(shown), "page edit")
}

// sayMore counts the items that a list left out, if n is above zero.
func (r reporter) sayMore(n int, noun string) {
	if n > 0 {
		r.sayf("%s: see the report.", display.Count(n, "more "+noun))
	}
}

func beforeAndAfter(c *forayv1.Change) string {
	return briefValue(c.Before) + " → " + display.Join(" · ", briefValue(c.After), render.ChangeNote(c))
}

func briefValue(f *forayv1.Finding) string {
	text := cmp.Or(display.Clip(f.Value, 100), "(not found)")
	if f.Partial {
		text += " (partial)"
	}
	return text
}

// showUnread names the first pages and files that could not be read.
func (r reporter) showUnread() {
	shown := first(r.run.Unread, mostUnreadShown)
	for _, u := range shown {
		r.sayf("Not read: %s", display.Join(": ", u.Subject, u.Url, u.Reason))
	}
	if more := len(r.run.Unread) - len(shown) + int(r.run.UnreadOmitted); more > 0 {
		r.sayf("Not read: %d more; see the report.", more)
	}
}

// showTexts gives the first of what specialists said besides findings. No report has it, since it has no evidence.
func (r reporter) showTexts() {
	spoke := slices.DeleteFunc(slices.Clone(r.run.Tasks), func(t *forayv1.TaskState) bool { return t.Text == "" })
	for _, t := range first(spoke, mostTextsShown) {
		r.sayf("Task %s says, unchecked: %s", t.Spec.Id, display.Clip(t.Text, 300))
	}
	if len(spoke) > mostTextsShown {
		r.sayf("result.json has what all %d said, under unchecked_notes.", len(spoke))
	}
}

// explainSends says where the run's results went. Notices tell of the sends that went wrong.
func (r reporter) explainSends() {
	anyFailed := false
	for _, receipt := range r.run.Receipts {
		send := receipt.Send
		if send.Content == forayv1.SendContent_SEND_CONTENT_WAITS || send.Content == forayv1.SendContent_SEND_CONTENT_ALERTS {
			continue
		}
		switch receipt.Status {
		case forayv1.SendStatus_SEND_STATUS_FAILED:
			anyFailed = true
		case forayv1.SendStatus_SEND_STATUS_SENT:
			r.sayf("Sent the %s to %s (%s).", enum.Word(send.Content), send.Destination, receipt.ActionId)
		}
	}
	if anyFailed {
		r.sayf("To send again what failed: %s", r.resumeLine())
	}
}

// flagOfCap names the flag that raises a cap, by a run's StopReason.
var flagOfCap = map[string]string{
	"cost": "--max-cost", "tokens": "--max-tokens", "tool_calls": "--max-tool-calls", "time": "--timeout",
}

// explainGaps gives the first reasons for the run's gaps, and the way to close them.
func (r reporter) explainGaps() {
	run := r.run
	var lines []string
	worthRetrying := false
	for _, f := range run.Findings {
		status := coverage.Gap(f, run.Model)
		if status == "" {
			continue
		}
		if status == "blocked" || status == "stale" || status == "failed" {
			worthRetrying = true
		}
		lines = append(lines, display.Join(": ", "Gap", cmp.Or(f.Subject, f.Aspect), status, f.Reason))
	}
	lines = tidy.Distinct(lines)
	for _, line := range first(lines, mostGapsShown) {
		r.say(line)
	}
	r.sayMore(len(lines)-mostGapsShown, "gap")
	switch flag := flagOfCap[run.StopReason]; {
	case len(run.Outages) > 0:
		r.say(render.Outage(run, run.Outages[0]))
		r.sayf("When it is back, do the rest with: %s", r.resumeLine())
	case run.StopReason == "cost" && run.AskedCostMicros > 0:
		r.sayf("The daily cap cut the work short. To do the rest, raise --daily-cap or wait for midnight UTC, then: %s",
			r.resumeLine())
	case flag != "":
		r.sayf("The cap on %s cut the work short. To do the rest, add a higher %s to: %s",
			run.StopReason, flag, r.resumeLine())
	case worthRetrying:
		r.sayf("To try those again: %s --retry", r.resumeLine())
	}
}
