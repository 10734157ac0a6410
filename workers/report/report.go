// Package report is the specialist that writes a report's brief. One task makes
// the outline, and one writes each section. They write from findings, never from
// pages. Code holds each sentence to the findings that it cites, and a second call to their meaning.
package report

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/foray/foray/internal/domain/brief"
	"github.com/foray/foray/internal/domain/ledger"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
)

//go:embed *.md
var prompts embed.FS

const (
	// mostBytes is the most findings in one call; it fits a window of 32,000 tokens.
	mostBytes = 48_000
	// leastBytes is how few findings are still worth a call.
	leastBytes = 700
	// maxUnanswered is how many unanswered questions a model is told of.
	maxUnanswered = 20
)

// New returns the specialist of kind "report".
func New() workers.Spec {
	return workers.Spec{
		Kind: "report",
		Description: "Writes the brief from all the checked findings, citing them. " +
			"It runs last, and reads no pages.",
		Prompts:  prompts,
		Brakes:   &forayv1.Brakes{Tokens: 400_000, Time: durationpb.New(15 * time.Minute)},
		Appetite: workers.Appetite{InputTokens: 6000, OutputTokens: 800},
		Run:      run,
	}
}

// writer makes one task's part of the brief.
type writer struct {
	*workers.Task
	*ledger.Ledger
	writing *forayv1.Writing
	part    *forayv1.WrittenBrief
	// cutShort says that a call gave no answer, so a later run should not keep the part.
	cutShort bool
}

func run(ctx context.Context, t *workers.Task) (workers.Result, error) {
	if !t.HasModel() {
		return workers.Result{}, nil
	}
	w := &writer{Task: t, Ledger: ledger.New(t.Brief), writing: t.Brief.GetWriting(), part: &forayv1.WrittenBrief{}}
	if len(w.Facts) == 0 {
		return workers.Result{}, nil
	}
	basis := w.basis()
	if earlier := w.writing.GetEarlier(); earlier.GetBasis() == basis {
		return workers.Result{Extra: &forayv1.Output{Written: earlier}}, nil
	}
	var err error
	if plan := w.writing.GetSection(); plan != nil {
		err = w.section(ctx, plan)
	} else {
		err = w.outline(ctx)
	}
	if err != nil {
		return workers.Result{}, err
	}
	if w.writing == nil { // an orchestrator of v0.1.0
		return workers.Result{Takeaways: brief.Takeaways(w.part)}, nil
	}
	if !w.cutShort {
		w.part.Basis = basis
	}
	return workers.Result{Extra: &forayv1.Output{Written: w.part}}, nil
}

// basis fingerprints all that the task's calls would be made from.
func (w *writer) basis() uint64 {
	h := fnv.New64a()
	files, _ := fs.Glob(prompts, "*.md") // the files are built in
	for _, name := range files {
		text, _ := prompts.ReadFile(name)
		fmt.Fprintf(h, "%s", text)
	}
	in, plan := w.writing, w.writing.GetSection()
	fmt.Fprintf(h, "%q %q %q %q %q %q %t %t %t", w.header(""), plan.GetHeading(), plan.GetPurpose(), plan.GetRival(),
		in.GetHeadings(), w.unanswered()+w.background(), in.GetMayResearch(), in.GetLowBudget(), in.GetMatrixSuffices())
	for _, f := range w.Facts {
		fmt.Fprintf(h, "%q", w.Line(f))
		for _, e := range f.Evidence {
			fmt.Fprintf(h, "%q", e.Quote)
		}
	}
	return h.Sum64()
}

// header begins a request.
func (w *writer) header(order string) string {
	text := fmt.Sprintf("%s\nGoal: %s\nLanguage: %s\n", order,
		brief.Clip(w.Brief.GetGoal(), 2000), cmp.Or(w.Brief.GetLanguage(), "en"))
	if us := w.writing.GetUs(); us != "" {
		text += "The reader's own product: " + us + "\n"
	}
	return text
}

// ask sends a request with the findings and then an ending, or else with ever fewer findings.
func ask[T any](ctx context.Context, w *writer, p workers.Prompt, ending string, check func(T) error) (T, error) {
	opening := p.User
	var forms []string
	var shown []int
	for size := mostBytes; size >= leastBytes; size /= 2 {
		lines := w.Lines(size)
		form := opening + "\nFindings:\n" + workers.Fence(strings.Join(lines, "\n")) + "\n" + ending
		if len(forms) == 0 && w.background() != "" {
			forms = append(forms, form+w.background())
			shown = append(shown, len(lines))
		}
		if !slices.Contains(forms, form) {
			forms = append(forms, form)
			shown = append(shown, len(lines))
		}
	}
	answered := 0
	p.User = forms[0]
	p.Shorter = forms[1:]
	p.Answered = &answered
	reply, err := workers.AskJSON(ctx, w.Task, p, check)
	if err == nil && shown[answered] < len(w.Facts) {
		w.cutShort = w.cutShort || answered > 0
		w.Notice("Not all findings fit one call, so the brief draws on a sample: changes, counts and conflicts first. " +
			"The report lists them all.")
	}
	return reply, err
}

// unanswered lists what research did not find, so that a model takes none of it for "no".
func (w *writer) unanswered() string {
	var lines []string
	for _, f := range w.Unanswered[:min(len(w.Unanswered), maxUnanswered)] {
		lines = append(lines, "- "+strings.TrimPrefix(brief.Clip(f.Subject, 200)+" | ", " | ")+brief.Clip(f.Aspect, 300))
	}
	if lines == nil {
		return ""
	}
	return "\nUnanswered, which cannot be cited:\n" + workers.Fence(strings.Join(lines, "\n")) + "\n"
}

// background is what tasks said besides their findings.
func (w *writer) background() string {
	var notes []string
	for _, in := range w.Inputs {
		if note := in.GetOutput().GetText(); note != "" && in.Kind != "search" {
			notes = append(notes, note)
		}
	}
	if notes == nil {
		return ""
	}
	text := w.HideRivals(brief.Clip(strings.Join(notes, " "), 4000), "")
	return "\nBackground, which cannot be cited:\n" + workers.Fence(text)
}

// excuse turns a call that gave no answer into a notice. It returns the errors that another attempt may not meet.
func (w *writer) excuse(err error) error {
	stop, stopped := errors.AsType[*workers.Stop](err)
	switch {
	case stopped:
		w.Notice("The brief is incomplete: " + stop.Error() + ".")
	case errors.Is(err, workers.ErrBadReply), errors.Is(err, workers.ErrTooLarge):
		w.Notice("The brief is incomplete: " + workers.ErrBadReply.Error() + ".")
	default:
		return err
	}
	w.cutShort = true
	return nil
}

func (w *writer) drop(text, reason string) {
	w.part.Dropped = append(w.part.Dropped,
		&forayv1.WrittenBrief_Dropped{Text: brief.Clip(text, 600), Reason: brief.Clip(reason, 300)})
}
