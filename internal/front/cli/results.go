package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/foray/foray/internal/output/display"
	"github.com/foray/foray/internal/output/render"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func exportCommand(inv *invocation) *cobra.Command {
	var output outputFlags
	cmd := &cobra.Command{Use: "export RUN", Short: "Write a run's report files again", Args: takes(1, 1)}
	output.register(cmd.Flags())
	return inv.reading(cmd, 1, func(ctx context.Context, d door, args []string) error {
		run, err := d.run(ctx, args[0])
		if err != nil {
			return err
		}
		if err := checkWritable(output.folder(run.Id)); err != nil {
			return bad(err)
		}
		return newReporter(inv, run, output).write()
	})
}

func diffCommand(inv *invocation) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "diff BEFORE AFTER", Short: "List the cells and pages that changed between two runs", Args: takes(2, 2),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return inv.reading(cmd, 2, func(ctx context.Context, d door, args []string) error {
		diff, err := d.DiffRuns(ctx, &forayv1.DiffRunsRequest{Before: args[0], After: args[1]})
		if err != nil {
			return err
		}
		inv.sayNotes(diff.Notices)
		if asJSON {
			return render.DiffJSON(inv.out, diff)
		}
		return render.DiffText(inv.out, diff)
	})
}

func verifyCommand(inv *invocation) *cobra.Command {
	cmd := &cobra.Command{
		Use: "verify RUN", Short: "Check every quote of a run against its stored page, offline", Args: takes(1, 1),
	}
	return inv.reading(cmd, 1, func(ctx context.Context, d door, args []string) error {
		res, err := d.VerifyRun(ctx, &forayv1.VerifyRunRequest{RunId: args[0]})
		if err != nil {
			return err
		}
		for _, line := range res.Wrong {
			inv.printLine(line)
		}
		right := int(res.Quotes) - len(res.Wrong)
		inv.printf("%s of %s are on their stored pages.\n", display.Number(right), display.Count(res.Quotes, "quote"))
		if len(res.Wrong) > 0 {
			return exit{code: exitFailed}
		}
		return nil
	})
}
