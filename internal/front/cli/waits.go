package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/foray/foray/internal/domain/enum"
	"github.com/foray/foray/internal/output/display"
	"github.com/foray/foray/internal/output/draft"
	"github.com/foray/foray/internal/output/render"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func waitsCommand(inv *invocation) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "waits [RUN]", Short: "List what waits for a person", Args: takes(0, 1),
		Long: "List what waits for a person. With a run, show each plan, call and question in full.",
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return inv.reading(cmd, 1, func(ctx context.Context, d door, args []string) error {
		run, waits, err := openWaits(ctx, d, args)
		switch {
		case err != nil:
			return err
		case asJSON:
			return inv.printJSON(map[string]any{"format": forayv1.Format, "waits": render.JSONWaits(waits)})
		case len(waits) == 0:
			inv.say("Nothing waits for a person.")
		case run == nil:
			inv.table(waitRows(waits))
		default:
			for _, w := range waits {
				inv.printf("%s\n", describeWait(run, w))
			}
		}
		return nil
	})
}

// openWaits returns the run that args name and its waits, or else those of all runs.
func openWaits(ctx context.Context, d door, args []string) (*forayv1.Run, []*forayv1.Wait, error) {
	if len(args) == 0 {
		res, err := d.ListWaits(ctx, &forayv1.ListWaitsRequest{})
		return nil, res.GetWaits(), err
	}
	run, err := d.run(ctx, args[0])
	return run, run.GetWaits(), err
}

func waitRows(waits []*forayv1.Wait) [][]string {
	rows := [][]string{{"RUN", "WAIT", "KIND", "SINCE", "EXPIRES", "ABOUT"}}
	for _, w := range waits {
		expires := "-"
		if w.ExpiresAt != nil {
			expires = localTime(w.ExpiresAt.AsTime())
		}
		about := display.Clip(gist(w), 80)
		rows = append(rows, []string{w.RunId, w.Id, enum.Word(w.Kind), localTime(w.OpenedAt.AsTime()), expires, about})
	}
	return rows
}

// gist is a wait in a line. Arguments that are too long for one are left out, not cut.
func gist(w *forayv1.Wait) string {
	if len(w.Arguments) > 160 {
		return w.Text
	}
	return strings.TrimSpace(w.Text + " " + w.Arguments)
}

func writeDraft(b *strings.Builder, m *draft.Message) {
	for _, header := range [][2]string{{"To", m.To}, {"From", m.From}, {"Subject", m.Subject}} {
		if header[1] != "" {
			b.WriteString(header[0] + ": " + header[1] + "\n")
		}
	}
	for _, line := range m.Lines {
		b.WriteString("  " + strings.ReplaceAll(line.Text, "\n", "\n  ") + "\n")
	}
}

// describeWait returns all that a person needs to decide, as lines that are safe to print.
func describeWait(run *forayv1.Run, w *forayv1.Wait) string {
	var b strings.Builder
	line := func(format string, args ...any) { b.WriteString(display.Line(fmt.Sprintf(format, args...)) + "\n") }
	if w.TaskId == "" {
		line("%s: the plan of run %s", w.Id, run.Id)
		if run.Discovery != nil {
			writeSubjects(&b, run.Study.Subjects)
			writeCandidates(&b, run)
			line("")
		}
		writePlan(&b, run, w.Estimate)
	} else {
		line("%s, from task %s: %s", w.Id, w.TaskId, w.Text)
	}
	if w.AskedAgain != "" {
		line("%s", w.AskedAgain)
	}
	if m := draft.Of(w); m != nil && !m.ForProgram {
		writeDraft(&b, m)
	} else if w.Arguments != "" {
		if !strings.Contains(w.Text, w.Tool) {
			line("The arguments of %s:", w.Tool)
		}
		b.WriteString(display.Exact(w.Arguments) + "\n")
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
