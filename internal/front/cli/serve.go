package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/foray/foray/internal/app/settings"
	"github.com/foray/foray/internal/front/server"
)

func serveCommand(inv *invocation) *cobra.Command {
	var ceiling settings.Limits
	s := inv.settings
	cmd := &cobra.Command{
		Use: "serve", Short: "Run the orchestrator, the API and the web page", Args: cobra.NoArgs,
		Long: "Run the orchestrator, its planner, the API and the web page. Without --nats it also runs every worker.\n" +
			"The --max flags and --timeout are the highest limits that a study may have.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := cmd.Context()
			useDaemonLogLevel(cmd.Flags(), s)
			if err := ceiling.Apply(&s.Ceiling); err != nil {
				return bad(err)
			}
			daemon, err := inv.process.NewServer(ctx)
			if err != nil {
				return bad(err)
			}
			front, err := server.New(s, daemon.Metrics, daemon.Log)
			if err != nil {
				return bad(err)
			}
			return stopped(ctx, bad(daemon.Serve(ctx, front)))
		},
	}
	f := cmd.Flags()
	s.Serve.Flags(f)
	s.FleetFlags(f)
	ceiling.Flags(f)
	for name, what := range map[string]string{
		"max-cost": "`dollars`", "max-tokens": "`tokens`", "max-tool-calls": "tool `calls`", "timeout": "`time`",
	} {
		f.Lookup(name).Usage = "most " + what + " that a study may ask for (default: any)"
	}
	daemonFlags(f, s)
	hide(cmd, "user")
	return cmd
}

// stopped makes a stop that was asked for a success.
func stopped(ctx context.Context, err error) error {
	if ctx.Err() == nil {
		return err
	}
	return nil
}
