package cli

import (
	"context"
	"math"
	"strings"

	"github.com/spf13/cobra"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func pauseCommand(inv *invocation) *cobra.Command {
	cmd := &cobra.Command{
		Use: "pause RUN", Short: "Start no more of a run's tasks until it is resumed", Args: takes(1, 1),
		Long: "Pause a run. Tasks that were handed out finish, no other starts, and the run's clock stops.",
	}
	return inv.changing(cmd, 1, func(ctx context.Context, d door, args []string) error {
		run, err := d.run(ctx, args[0])
		if err != nil {
			return err
		}
		if d.abandoned(ctx, run) { // a pause would count the time since its process died
			inv.sayf("No process is working on run %s, so it stands still already.", run.Id)
			return nil
		}
		if _, err := d.PauseRun(ctx, &forayv1.PauseRunRequest{RunId: run.Id}); err != nil {
			return err
		}
		inv.sayf("Run %s is paused; tasks that were handed out will finish. To go on: %s",
			run.Id, inv.settings.ResumeLine(run.Id))
		return nil
	})
}

func cancelCommand(inv *invocation) *cobra.Command {
	cmd := &cobra.Command{Use: "cancel RUN", Short: "Stop a run; no further call starts", Args: takes(1, 1)}
	return inv.changing(cmd, 1, func(ctx context.Context, d door, args []string) error {
		if _, err := d.CancelRun(ctx, &forayv1.CancelRunRequest{RunId: args[0]}); err != nil {
			return err
		}
		inv.sayf("Run %s is cancelled. What it had finished is kept: %s",
			args[0], inv.settings.StoreLine("export "+args[0]))
		return nil
	})
}

func steerCommand(inv *invocation) *cobra.Command {
	cmd := &cobra.Command{
		Use: "steer RUN TEXT", Short: "Add to the goal of a run that is going on", Args: takes(2, math.MaxInt),
		Long: "Add to the goal of a run. Finished work is kept, and tasks not yet started get the new goal.\n" +
			"If a model planned the run, it plans the rest again.",
	}
	return inv.changing(cmd, 1, func(ctx context.Context, d door, args []string) error {
		req := &forayv1.SteerRunRequest{RunId: args[0], Text: strings.Join(args[1:], " ")}
		if _, err := d.SteerRun(ctx, req); err != nil {
			return err
		}
		inv.sayf("Added to the goal of run %s.", req.RunId)
		return nil
	})
}
