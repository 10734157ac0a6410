package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/foray/foray/internal/service"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// completeRuns offers the newest runs for the first n arguments.
func (inv *invocation) completeRuns(n int) cobra.CompletionFunc {
	const most = 30
	return inv.complete(n, func(ctx context.Context, d door, prefix string) (ids []string) {
		for run, err := range service.Runs(ctx, d, most) {
			if err == nil && strings.HasPrefix(run.Id, prefix) {
				ids = append(ids, run.Id)
			}
			if len(ids) == most {
				break
			}
		}
		return ids
	})
}

// completeStudies offers the saved studies for the first argument.
func (inv *invocation) completeStudies() cobra.CompletionFunc {
	return inv.complete(1, func(ctx context.Context, d door, prefix string) (names []string) {
		res, _ := d.ListStudies(ctx, &forayv1.ListStudiesRequest{})
		for _, saved := range res.GetSaved() {
			if strings.HasPrefix(saved.Name, prefix) {
				names = append(names, saved.Name)
			}
		}
		slices.Sort(names)
		return names
	})
}

// complete offers what list returns, in its order, for the first n arguments. It has nowhere to show an error.
func (inv *invocation) complete(n int, list func(context.Context, door, string) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		if len(args) >= n {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		if err := inv.settings.Settle(cmd.Flags()); err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), 2*time.Second)
		defer cancel()
		d, err := inv.openDoor(ctx)
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return list(ctx, d, prefix), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}
