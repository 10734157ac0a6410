package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/foray/foray/internal/output/display"
	"github.com/foray/foray/internal/service"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func memoryCommand(inv *invocation) *cobra.Command {
	cmd := showMemoryCommand(inv, "memory [SUBJECT]")
	cmd.Short = "List or forget what earlier runs have learnt"
	cmd.AddCommand(showMemoryCommand(inv, "list [SUBJECT]"), forgetCommand(inv))
	return cmd
}

func showMemoryCommand(inv *invocation, use string) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: "List what is remembered, or all about one subject", Args: takes(0, 1)}
	return inv.reading(cmd, 0, func(ctx context.Context, d door, names []string) error {
		if len(names) == 1 {
			return printNamesakes(ctx, inv.console, d, names[0])
		}
		res, err := d.ListMemory(ctx, &forayv1.ListMemoryRequest{})
		switch {
		case err != nil:
			return err
		case len(res.Entries) == 0:
			inv.say("Nothing is remembered.")
		default:
			inv.table(memoryRows(res.Entries))
		}
		return nil
	})
}

func forgetCommand(inv *invocation) *cobra.Command {
	var everything bool
	cmd := &cobra.Command{Use: "forget SUBJECT...", Short: "Forget subjects, their pins included"}
	// Not --all, or a FORAY_ALL that was set for approve would empty the memory.
	cmd.Flags().BoolVar(&everything, "everything", false, "forget every subject and plain goal")
	return inv.reading(cmd, 0, func(ctx context.Context, d door, names []string) error {
		if everything == (len(names) > 0) {
			return badf("name the subjects to forget, or give --everything")
		}
		res, err := d.ForgetMemory(ctx, &forayv1.ForgetMemoryRequest{Subjects: names, Everything: everything})
		if err != nil {
			return err
		}
		inv.sayf("Forgot %s. Runs keep their own findings.", display.Count(len(res.Subjects), "subject"))
		return nil
	})
}

func memoryRows(entries []*forayv1.ListMemoryResponse_Entry) [][]string {
	rows := [][]string{{"SUBJECT", "FACTS", "PINS", "RUNS", "LATEST"}}
	for _, e := range entries {
		latest := "-"
		if e.LastAt != nil {
			latest = localTime(e.LastAt.AsTime()) + " " + e.LastRunId
		}
		label := cmp.Or(e.Subject, service.PlainGoals)
		rows = append(rows, []string{label, display.Number(e.Facts), display.Number(e.Pins), display.Number(e.Runs), latest})
	}
	return rows
}

// printNamesakes prints all that is remembered of each subject of a name.
func printNamesakes(ctx context.Context, c *console, d door, name string) error {
	found, err := d.ListMemory(ctx, &forayv1.ListMemoryRequest{Subject: cmp.Or(name, service.PlainGoals)})
	if err != nil {
		return err
	}
	for _, e := range found.Entries {
		known, err := d.GetMemory(ctx, &forayv1.GetMemoryRequest{Subject: e.Subject})
		if err != nil {
			return err
		}
		if len(found.Entries) > 1 {
			c.printLine(e.Subject)
		}
		c.table(subjectRows(known))
	}
	return nil
}

func subjectRows(known *forayv1.GetMemoryResponse) [][]string {
	rows := [][]string{{"KIND", "ASPECT", "VALUE", "DATE", "RUN", "SOURCE"}}
	add := func(kind, aspect, value, date, run, source string) {
		value = display.Clip(cmp.Or(value, "-"), 60)
		rows = append(rows, []string{kind, display.Clip(aspect, 50), value, date, run, source})
	}
	for _, pin := range known.Pins {
		add("pin", pin.Aspect, pin.Value, "-", "-", "pinned by "+pin.User)
	}
	for _, fact := range known.Facts {
		f := fact.Finding
		kind := "fact"
		if f.Partial {
			kind = "partial"
		}
		add(kind, f.Aspect, f.Value, localTime(fact.Time.AsTime()), fact.RunId, f.Evidence[0].Url)
	}
	for _, l := range first(known.Lessons, 1) {
		for _, h := range l.Hints {
			queries := strings.Join(h.Queries, "; ")
			add("experience", h.Aspect, queries, localTime(l.Time.AsTime()), l.RunId, display.Count(len(h.Urls), "page"))
		}
	}
	for _, l := range known.Lessons {
		if l.Plan != nil {
			questions := display.Count(len(l.Plan.Tasks)+len(l.Plan.Aspects), "question")
			add("plan", l.Goal, questions, localTime(l.Time.AsTime()), l.RunId, "-")
		}
	}
	return rows
}
