package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/foray/foray/internal/app/node"
	"github.com/foray/foray/internal/config/process"
	"github.com/foray/foray/internal/output/display"
	"github.com/foray/foray/internal/service"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func workerCommand(inv *invocation) *cobra.Command {
	builtIn := node.Config{}.Specialists()
	cmd := &cobra.Command{
		Use: "worker KIND", Args: takes(1, 1), ValidArgs: builtIn,
		Short: "Run one kind of worker: " + strings.Join(builtIn, ", ") + ", or that of a --kind file",
		RunE: func(cmd *cobra.Command, args []string) error {
			useDaemonLogLevel(cmd.Flags(), inv.settings)
			return runWorker(cmd.Context(), inv, args[0])
		},
	}
	inv.settings.FleetFlags(cmd.Flags())
	daemonFlags(cmd.Flags(), inv.settings)
	// A worker holds no state and never speaks to Redis. One file of settings may still serve every role.
	hide(cmd, "redis", "data-dir", "daily-cap", "alert-at", "user")
	return cmd
}

func runWorker(ctx context.Context, inv *invocation, kind string) error {
	own, err := inv.settings.LoadKinds()
	if err != nil {
		return bad(err)
	}
	kinds := node.Config{}.Specialists()
	for _, k := range own {
		kinds = append(kinds, k.Name)
	}
	if !slices.Contains(kinds, kind) {
		return badf("there is no kind %q (use %s, or define it with --kind FILE)", kind, strings.Join(kinds, ", "))
	}
	if inv.settings.Bus.URL == "" {
		return badf("a worker needs --nats URL (without it, foray serve runs every worker itself)")
	}
	work, err := inv.process.OpenWorker(ctx, kind)
	if err != nil {
		return stopped(ctx, bad(err))
	}
	return stopped(ctx, work())
}

func workersCommand(inv *invocation) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{Use: "workers", Short: "List the live workers of a pool", Args: cobra.NoArgs}
	cmd.Flags().StringVar(&inv.settings.Fleet.Pool, "pool", "default", "`name` of the pool, when not using --server")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if id, private := strings.CutPrefix(inv.settings.Fleet.Pool, process.PrivatePool); private {
			return bad(service.CheckID(id))
		}
		return checkPool(inv.settings.Fleet.Pool)
	}
	return inv.reading(cmd, 0, func(ctx context.Context, d door, _ []string) error {
		res, err := d.ListWorkers(ctx, &forayv1.ListWorkersRequest{})
		switch {
		case err != nil:
			return err
		case asJSON:
			return inv.printJSON(map[string]any{"format": forayv1.Format, "workers": mapped(res.Workers, workerJSON)})
		case len(res.Workers) == 0:
			inv.say("No worker is alive. Start one with: foray worker KIND --nats URL")
		default:
			inv.table(workerRows(res.Workers))
		}
		return nil
	})
}

func workerRows(workers []*forayv1.Announcement) [][]string {
	rows := [][]string{{"KIND", "WORKER", "HOST", "VERSION", "SLOTS", "MODELS", "TOOLS"}}
	for _, w := range workers {
		models := cmp.Or(strings.Join(modelsOf(w), ", "), forayv1.NoModel)
		tools := cmp.Or(strings.Join(w.Tools, ", "), "-")
		rows = append(rows, []string{w.Kind, w.WorkerId, w.Host, w.Version, display.Number(w.Slots), models, tools})
	}
	return rows
}

func workerJSON(w *forayv1.Announcement) map[string]any {
	return map[string]any{
		"kind": w.Kind, "id": w.WorkerId, "host": w.Host, "version": w.Version, "slots": w.Slots,
		"models": modelsOf(w), "tools": append([]string{}, w.Tools...),
	}
}

func modelsOf(w *forayv1.Announcement) []string {
	models := []string{}
	for _, m := range w.Models {
		models = append(models, m.Alias+"="+m.Name)
	}
	return models
}
