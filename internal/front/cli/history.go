package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/foray/foray/internal/domain/subject"
	"github.com/foray/foray/internal/output/render"
	"github.com/foray/foray/internal/service"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func historyCommand(inv *invocation) *cobra.Command {
	var asJSON, all bool
	var aspect string
	cmd := &cobra.Command{
		Use: "history STUDY [SUBJECT]", Short: "Show each cell's values over a saved study's runs", Args: takes(1, 2),
		Long: "Show each cell's values over a saved study's runs, with a line for each run in which one differed.\n" +
			"A * marks those that the run reported as a change.",
		Example: `  foray history rivals
  foray history rivals Acme --aspect cost --json`,
	}
	f := cmd.Flags()
	f.StringVar(&aspect, "aspect", "", "only the questions that hold this `text`")
	f.BoolVar(&all, "all", false, "show a line for every run, as --json does")
	f.BoolVar(&asJSON, "json", false, "print JSON")
	return inStudyPool(inv, inv.reading(cmd, 0, func(ctx context.Context, d door, args []string) error {
		req := &forayv1.GetStudyHistoryRequest{Name: args[0], Collapse: !asJSON && !all}
		if len(args) > 1 {
			req.Subject = args[1]
		}
		cells, err := studyHistory(ctx, d, req, aspect)
		switch {
		case err != nil:
			return err
		case asJSON:
			return render.HistoryJSON(inv.out, req.Name, cells)
		case len(cells) == 0:
			inv.sayf("No run of %s has results yet. To start one: %s", req.Name, inv.studyLine("study run "+req.Name))
			return nil
		}
		return render.HistoryText(inv.out, cells, all)
	}))
}

// studyHistory returns the cells whose question holds a text. It is an error if a filter matches none.
func studyHistory(
	ctx context.Context, d door, req *forayv1.GetStudyHistoryRequest, aspect string,
) ([]*forayv1.CellHistory, error) {
	cells, err := service.History(ctx, d, req)
	if err != nil {
		return nil, err
	}
	if len(cells) == 0 && req.Subject != "" {
		return nil, badf("no run of %s has a subject %.80q (leave it out to see all)", req.Name, req.Subject)
	}
	matching := slices.DeleteFunc(slices.Clone(cells), func(c *forayv1.CellHistory) bool {
		return !strings.Contains(subject.Fold(c.Aspect), subject.Fold(aspect))
	})
	if len(matching) == 0 && len(cells) > 0 {
		return nil, badf("no question of %s holds %.80q (leave out --aspect to see all)", req.Name, aspect)
	}
	return matching, nil
}
