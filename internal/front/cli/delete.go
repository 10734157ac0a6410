package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/foray/foray/internal/output/display"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func deleteCommand(inv *invocation) *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use: "delete RUN", Short: "Delete a run that has ended, and what only it needs", Args: takes(1, 1),
		Long: "Delete a run's log, its journals, what memory learnt from it, and the pages that no other run needs.\n" +
			"Pins, a saved study's history and the files that were exported stay.",
	}
	cmd.Flags().BoolVar(&yes, "yes", false, "do not ask first")
	return inv.changing(cmd, 1, func(ctx context.Context, d door, args []string) error {
		run, err := d.run(ctx, args[0])
		if err != nil {
			return err
		}
		// The service refuses a run that has not ended, so there is nothing to ask.
		if !yes && run.FinishedAt != nil {
			if err := confirmDeletion(ctx, inv.console, run); err != nil {
				return err
			}
		}
		res, err := d.DeleteRun(ctx, &forayv1.DeleteRunRequest{RunId: run.Id})
		if err != nil {
			return err
		}
		inv.sayf("Run %s is deleted.", run.Id)
		if res.BlobsInDoubt > 0 {
			inv.sayf("Tasks that are under way may need %s of it, which only --retention will now remove.",
				display.Count(int(res.BlobsInDoubt), "stored page"))
		}
		return nil
	})
}

func confirmDeletion(ctx context.Context, c *console, run *forayv1.Run) error {
	c.openTerminal()
	if !c.terminal.present() {
		return badf("deleting run %s cannot be undone, and there is no terminal to ask on (add --yes)", run.Id)
	}
	c.sayf("Delete run %s (%s)? This cannot be undone. [y/N]", run.Id, display.Clip(title(run.Study), 80))
	select {
	case <-ctx.Done():
		return ctx.Err()
	case line, ok := <-c.terminal.next():
		c.terminal.took(ok)
		if word := strings.ToLower(strings.TrimSpace(line)); word != "y" && word != "yes" {
			return badf("run %s is kept", run.Id)
		}
	}
	return nil
}
