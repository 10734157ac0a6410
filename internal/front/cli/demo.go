package cli

import (
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/foray/foray/internal/app/node"
	"github.com/foray/foray/internal/demo"
	"github.com/foray/foray/internal/service"
)

// demoLabel marks a run of the demo with its week, so that resume can serve the sites again.
const demoLabel = "demo"

func demoCommand(inv *invocation) *cobra.Command {
	var flags runFlags
	var week string
	var history bool
	cmd := &cobra.Command{
		Use: "demo", Short: "Compare five fictional vendors, with no key and no network", Args: cobra.NoArgs,
		Long: "Compare five fictional vendors, whose sites are built in and served on loopback.\n" +
			"Then run it with --week 2 to see what changed, or with --history to watch them for six weeks.\n" +
			"It takes the flags of run, except --server.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if history {
				return runDemoHistory(cmd.Context(), inv, &flags)
			}
			return runDemo(cmd.Context(), inv, &flags, week)
		},
	}
	cmd.Flags().StringVar(&week, "week", "1", "the sites as in this `week`, from 1 to 6, compared with an earlier one")
	cmd.Flags().BoolVar(&history, "history", false, "save the study as \"demo\", run all its weeks, and show the prices")
	flags.register(cmd.Flags())
	workFlags(cmd.Flags(), inv.settings)
	return cmd
}

func runDemo(ctx context.Context, inv *invocation, flags *runFlags, week string) error {
	st, notices, err := flags.build(demo.Study(), nil)
	if err != nil {
		return bad(err)
	}
	cfg, err := configForStudy(ctx, inv, st)
	if err != nil {
		return err
	}
	if err := serveDemo(inv, week, &cfg); err != nil {
		return err
	}
	d, err := inv.openDoor(ctx)
	if err != nil {
		return err
	}
	sub := flags.submission("demo-", st, notices)
	sub.labels = map[string]string{demoLabel: week}
	if week != "1" && sub.since == "" {
		sub.since, err = earlierWeek(ctx, d, week)
		if err != nil {
			return err
		}
	}
	return runner{inv, d, flags.outputFlags}.submitHere(ctx, cfg, sub)
}

// serveDemo serves the demo's sites until the command ends, and points cfg at them.
func serveDemo(inv *invocation, week string, cfg *node.Config) error {
	n := weekNumber(week)
	if n == 0 {
		return badf("--week is from 1 to %d, not %q", demo.Weeks, week)
	}
	sites, err := demo.Start(n)
	if err != nil {
		return err
	}
	inv.process.OnClose(func() { _ = sites.Close() })
	// The vendors are fictional: a search could only find strangers.
	cfg.Search.WebSearch = "none"
	inv.settings.Models.Search = ""
	cfg.Search.Resolve = sites.Resolve()
	return nil
}

// weekNumber returns zero for text that names no week of the demo.
func weekNumber(week string) int {
	n, _ := strconv.Atoi(week)
	if n < 1 || n > demo.Weeks || strconv.Itoa(n) != week {
		return 0
	}
	return n
}

// weekAfter returns the demo's next week. The sites stay as they are after the last.
func weekAfter(week string) string { return strconv.Itoa(min(weekNumber(week)+1, demo.Weeks)) }

// earlierWeek returns the newest run of the latest week before a given one.
func earlierWeek(ctx context.Context, d door, week string) (id string, err error) {
	wanted := weekNumber(week) - 1
	latest := 0
	for run, err := range service.Runs(ctx, d, 0) {
		if err != nil {
			return "", err
		}
		if n := weekNumber(run.Labels[demoLabel]); n > latest && n <= wanted && run.FinishedAt != nil && run.Error == "" {
			id = run.Id
			latest = n
		}
		if latest == wanted {
			break
		}
	}
	if id == "" {
		return "", badf("week %s is compared with an earlier one (run foray demo first)", week)
	}
	return id, nil
}
