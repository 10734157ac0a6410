package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/foray/foray/internal/front/rpc"
	"github.com/foray/foray/internal/service"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// door is the service, in this process or behind --server. A command has no other way to what is stored.
type door struct{ service.Client }

func (inv *invocation) openDoor(ctx context.Context) (door, error) {
	if inv.isRemote() {
		waiting := func(why error) { inv.interject("No answer from " + why.Error() + "; trying again.") }
		return inv.openRemoteDoor(rpc.ClientConfig{Waiting: waiting})
	}
	client, err := inv.process.OpenService(ctx)
	return door{client}, bad(err)
}

func (inv *invocation) isRemote() bool { return inv.settings.Server != "" }

// openRemoteDoor completes cfg with --server and --token.
func (inv *invocation) openRemoteDoor(cfg rpc.ClientConfig) (door, error) {
	s := inv.settings
	if err := s.CheckRemote(); err != nil {
		return door{}, bad(err)
	}
	if s.Typed("data-dir") && !s.Typed("server") {
		inv.say("Note: --data-dir is not used, since FORAY_SERVER or the settings file names a server. " +
			"Add --server= to use the folder.")
	}
	cfg.Address = s.Server
	cfg.Token = s.Token
	client, err := rpc.NewClient(cfg)
	return door{client}, bad(err)
}

func (d door) run(ctx context.Context, id string) (*forayv1.Run, error) {
	res, err := d.GetRun(ctx, &forayv1.GetRunRequest{RunId: id})
	return res.GetRun(), err
}

func (d door) abandoned(ctx context.Context, run *forayv1.Run) bool {
	return service.Abandoned(ctx, d, run)
}

// resolve turns "last" into the id of the newest run.
func (d door) resolve(ctx context.Context, id string) (string, error) {
	if id != service.Last {
		return id, nil
	}
	for run, err := range service.Runs(ctx, d, 1) {
		return run.GetId(), err
	}
	return "", badf("there is no run yet (try foray demo)")
}

// action is the body of a command that calls the service.
type action func(ctx context.Context, d door, args []string) error

// reading is changing for a command that records no user.
func (inv *invocation) reading(cmd *cobra.Command, runArgs int, do action) *cobra.Command {
	hide(inv.changing(cmd, runArgs, do), "user")
	return cmd
}

// changing completes a command that only calls the service. Its first runArgs arguments name runs.
func (inv *invocation) changing(cmd *cobra.Command, runArgs int, do action) *cobra.Command {
	storeFlags(cmd.Flags(), inv.settings)
	return inv.throughDoor(cmd, runArgs, do)
}

// working is changing for a command that, without --server, may also do research.
func (inv *invocation) working(cmd *cobra.Command, runArgs int, do action) *cobra.Command {
	workFlags(cmd.Flags(), inv.settings)
	return inv.throughDoor(cmd, runArgs, do)
}

func (inv *invocation) throughDoor(cmd *cobra.Command, runArgs int, do action) *cobra.Command {
	remoteFlags(cmd.Flags(), inv.settings)
	cmd.ValidArgsFunction = inv.completeRuns(runArgs)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		d, err := inv.openDoor(ctx)
		if err != nil {
			return err
		}
		for i := range min(runArgs, len(args)) {
			args[i], err = d.resolve(ctx, args[i])
			if err != nil {
				return err
			}
		}
		return do(ctx, d, args)
	}
	return cmd
}
