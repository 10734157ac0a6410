package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/foray/foray/internal/output/display"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func pinCommand(inv *invocation) *cobra.Command {
	var note string
	var remove bool
	cmd := &cobra.Command{
		Use: "pin RUN SUBJECT ASPECT [VALUE]", Args: takes(3, 4),
		Short: "Set a cell by hand, in a run and in those after it",
		Long: "Set a cell by hand. It is marked as yours, holds in later runs with that subject and aspect,\n" +
			"and is flagged when its source changes. ASPECT may be any part of the question that tells it apart.",
		Example: `  foray pin last Acme price '$14 per seat per month' --note 'Quoted to us in May'
  foray pin last Acme price --remove`,
	}
	cmd.Flags().StringVar(&note, "note", "", "`text` to show beside the value")
	cmd.Flags().BoolVar(&remove, "remove", false, "lift the pin")
	return inv.changing(cmd, 1, func(ctx context.Context, d door, args []string) error {
		pin := &forayv1.Pin{Subject: args[1], Note: note}
		if len(args) > 3 {
			pin.Value = strings.TrimSpace(args[3])
		}
		if remove != (pin.Value == "") {
			return badf("give either a value or --remove")
		}
		run, err := d.run(ctx, args[0])
		if err != nil {
			return err
		}
		if len(run.Study.Subjects) == 0 {
			return badf("run %s has no subjects, and only a cell of a matrix can be pinned", run.Id)
		}
		pin.Aspect, err = findAspect(run, args[2])
		if err != nil {
			return err
		}
		res, err := d.PinCell(ctx, &forayv1.PinCellRequest{RunId: run.Id, Pin: pin})
		if err != nil {
			return err
		}
		done := "Pinned"
		if remove {
			done = "Unpinned"
		}
		inv.sayf("%s %s, %q. To write the report again: %s",
			done, pin.Subject, pin.Aspect, inv.settings.StoreLine("export "+run.Id))
		inv.sayNotes(res.Notices)
		return nil
	})
}

func findAspect(run *forayv1.Run, part string) (string, error) {
	var all, matches []string
	for _, aspect := range run.Study.Aspects {
		all = append(all, aspect.Question)
		if strings.EqualFold(aspect.Question, part) {
			return aspect.Question, nil
		}
		if strings.Contains(strings.ToLower(aspect.Question), strings.ToLower(part)) {
			matches = append(matches, aspect.Question)
		}
	}
	switch len(matches) {
	case 0:
		return "", badf("no aspect of run %s holds %q (give part of one of: %s)",
			run.Id, part, display.Clip(strings.Join(all, " | "), 600))
	case 1:
		return matches[0], nil
	}
	return "", badf("%q is part of several aspects (give enough to tell one apart: %s)",
		part, display.Clip(strings.Join(matches, " | "), 600))
}
