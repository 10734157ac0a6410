package cli

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/foray/foray/internal/budget"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func (a *app) usageCommand() *cobra.Command {
	all := []string{"day", "user", "model", "kind", "run"}
	var by []string
	var days int
	var asJSON bool
	cmd := &cobra.Command{Use: "usage", Short: "Total what runs have used, by day, user, model, kind and run", Args: cobra.NoArgs}
	cmd.Flags().StringSliceVar(&by, "by", all, "the `groupings` to show")
	cmd.Flags().IntVar(&days, "days", 31, "how many UTC `days` to cover, today included; 0 for all")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return a.onRuns(cmd, 0, func(ctx context.Context, r runs, _ []string) error {
		groups := map[string]map[string]*forayv1.Usage{}
		for _, name := range by {
			if groups[name] = map[string]*forayv1.Usage{}; !slices.Contains(all, name) {
				return badf("--by takes %s, not %q", strings.Join(all, ", "), name)
			}
		}
		from, total := "", &forayv1.Usage{}
		if days > 0 {
			from = time.Now().UTC().AddDate(0, 0, 1-days).Format(time.DateOnly)
		}
		for run, err := range r.Runs(ctx) {
			if err != nil {
				return err
			}
			for _, c := range run.Charges {
				if c.Day < from {
					continue
				}
				budget.Add(total, c.Usage)
				keys := map[string]string{"day": c.Day, "user": cmp.Or(run.User, "(unknown)"), "model": cmp.Or(c.Model, "(tools)"), "kind": c.Kind, "run": run.Id}
				for name, group := range groups {
					budget.AddTo(group, keys[name], c.Usage)
				}
			}
		}
		return a.printUsage(by, groups, total, asJSON)
	})
}

func (a *app) printUsage(by []string, groups map[string]map[string]*forayv1.Usage, total *forayv1.Usage, asJSON bool) error {
	row := func(key string, u *forayv1.Usage) []string {
		return []string{key, number(u.ModelCalls), number(u.ToolCalls), number(u.InputTokens), number(u.OutputTokens), cost(u)}
	}
	var rows [][]string
	doc := map[string]any{"format": forayv1.Format, "total": jsonOf(total)}
	for _, name := range by {
		rows = append(rows, []string{strings.ToUpper(name), "MODEL CALLS", "TOOL CALLS", "INPUT", "OUTPUT", "COST"})
		items := map[string]usageJSON{}
		for _, key := range slices.Sorted(maps.Keys(groups[name])) {
			rows, items[key] = append(rows, row(key, groups[name][key])), jsonOf(groups[name][key])
		}
		rows, doc["by_"+name] = append(rows, make([]string, 6)), items
	}
	if asJSON {
		return a.printJSON(doc)
	}
	a.table(append(rows, row("total", total)))
	return nil
}
