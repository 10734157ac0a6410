package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/foray/foray/internal/domain/enum"
	"github.com/foray/foray/internal/domain/timetable"
	"github.com/foray/foray/internal/output/display"
	"github.com/foray/foray/internal/output/render"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func studyShowCommand(inv *invocation) *cobra.Command {
	var asJSON bool
	var runs int
	cmd := &cobra.Command{
		Use: "show NAME", Short: "Show a saved study, its runs, its spend and what changed", Args: takes(1, 1),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().IntVar(&runs, "runs", 10, "the `number` of runs to show, with their changes; 0 shows all")
	return inv.reading(cmd, 0, func(ctx context.Context, d door, args []string) error {
		if runs < 0 {
			return badf("--runs cannot be negative")
		}
		st, err := d.GetStudy(ctx, &forayv1.GetStudyRequest{Name: args[0]})
		if err != nil {
			return err
		}
		shown := first(st.Runs, cmp.Or(runs, len(st.Runs)))
		updates, err := latestUpdates(ctx, d, args[0], len(shown))
		if err != nil {
			return err
		}
		if asJSON {
			return inv.printJSON(studyJSON(st, shown, updates))
		}
		printStudy(inv.console, st)
		printStudyRuns(inv.console, shown)
		if more := len(st.Runs) - len(shown); more > 0 {
			inv.printf("%s: add --runs 0.\n", display.Count(more, "earlier run"))
		}
		for _, run := range shown {
			printUpdate(inv.console, updates[run.RunId])
		}
		if st.CurrentRunId != "" {
			inv.sayf("The current matrix: %s", inv.settings.StoreLine("export "+st.CurrentRunId))
			inv.sayf("Each cell's values: %s", inv.studyLine("history "+args[0]))
		}
		return nil
	})
}

// latestUpdates returns at least the n latest updates of a study, if it has as many, by run.
func latestUpdates(ctx context.Context, d door, name string, n int) (map[string]*forayv1.StudyUpdate, error) {
	updates := map[string]*forayv1.StudyUpdate{}
	req := &forayv1.ListStudyUpdatesRequest{Name: name, PageSize: int32(n)}
	for more := n > 0; more; {
		res, err := d.ListStudyUpdates(ctx, req)
		if err != nil {
			return nil, err
		}
		for _, update := range res.Updates {
			updates[update.Run.RunId] = update
		}
		req.PageToken = res.NextPageToken
		more = req.PageToken != "" && len(updates) < n
	}
	return updates, nil
}

func printStudy(c *console, st *forayv1.GetStudyResponse) {
	saved := st.Saved
	c.printLine(saved.Name + ": " + title(saved.Study))
	var rows [][]string
	if len(saved.Study.Subjects) > 0 {
		rows = append(rows, []string{"Size", matrixSize(saved.Study)})
	}
	if find := saved.Study.Find; find != nil {
		rows = append(rows, []string{"Finds", find.What})
	}
	rows = append(rows, []string{"Owner", cmp.Or(saved.User, "-")}, []string{"Starts", scheduleWords(saved)})
	if saved.Paused || saved.NextAt != nil {
		rows = append(rows, []string{"Next", nextTimes(saved)})
	}
	if saved.LastError != "" {
		rows = append(rows, []string{"Not started", saved.LastError})
	}
	rows = append(rows, []string{"Used", display.Join(": ", display.Count(len(st.Runs), "run"), used(st.Usage))})
	if n := len(st.Audit); n > 0 {
		last := st.Audit[n-1]
		done := display.Join(" ", last.Action, last.RunId)
		rows = append(rows, []string{"Last change", display.Join(", ", done, last.User, localTime(last.Time.AsTime()))})
	}
	c.table(rows)
}

// nextTimes gives a study's next three times.
func nextTimes(saved *forayv1.SavedStudy) string {
	all := []string{nextTime(saved)}
	if times, err := timetable.Parse(saved.Cron, saved.TimeZone); err == nil && saved.NextAt != nil {
		for _, at := range times.Upcoming(saved.NextAt.AsTime(), 2) {
			all = append(all, inZone(timestamppb.New(at), saved))
		}
	}
	return strings.Join(all, ", ")
}

func printStudyRuns(c *console, runs []*forayv1.StudyRun) {
	if len(runs) == 0 {
		return
	}
	rows := [][]string{
		{"RUN", "STARTED", "BY", "STATUS", "CELLS", "UNCHECKED", "CHANGES", "PAGE EDITS", "UNCHECKED PAGES", "COST"},
	}
	for _, run := range runs {
		row := []string{run.RunId, localTime(run.CreatedAt.AsTime()), cmp.Or(run.StartedBy, "-"), studyRunStatus(run)}
		for i, n := range []int32{run.Cells, run.Unchecked, run.Changes, run.PageChanges, run.PagesUnchecked} {
			// A run with no results, or none to compare with, has not found that nothing changed.
			if needsBaseline := i >= 2; run.Cells == 0 || needsBaseline && run.Since == "" {
				row = append(row, "-")
			} else {
				row = append(row, display.Number(n))
			}
		}
		rows = append(rows, append(row, cost(run.Usage)))
	}
	c.printf("\n")
	c.table(rows)
}

func studyRunStatus(run *forayv1.StudyRun) string {
	switch {
	case run.Status == forayv1.RunStatus_RUN_STATUS_UNSPECIFIED:
		return "deleted"
	case run.Deleted:
		return enum.Word(run.Status) + ", deleted"
	}
	return enum.Word(run.Status)
}

// printUpdate prints nothing for a quiet run.
func printUpdate(c *console, update *forayv1.StudyUpdate) {
	all := len(update.GetChanges()) + len(update.GetPageChanges())
	if all == 0 {
		return
	}
	c.printf("\n")
	c.printLine("Changed in " + update.Run.RunId + ":")
	changes := first(update.Changes, mostChangesShown)
	for _, change := range changes {
		cell := display.Join(": ", change.After.GetSubject(), change.After.GetAspect())
		c.printLine("- " + cell + " " + beforeAndAfter(change))
	}
	edits := first(update.PageChanges, mostChangesShown)
	for _, edit := range edits {
		c.printLine("- " + display.Join(": ", edit.Subject, render.PageChangeLine(edit)))
	}
	if more := all - len(changes) - len(edits); more > 0 {
		c.printf("- %s more: add --json.\n", display.Number(more))
	}
}

func studyJSON(
	st *forayv1.GetStudyResponse, shown []*forayv1.StudyRun, updates map[string]*forayv1.StudyUpdate,
) map[string]any {
	out := savedJSON(st.Saved)
	out["format"] = forayv1.Format
	out["current_run_id"] = st.CurrentRunId
	out["usage"] = render.UsageJSON(st.Usage)
	out["run_count"] = len(st.Runs)
	out["runs"] = mapped(shown, func(run *forayv1.StudyRun) any { return render.StudyRunJSON(run, updates[run.RunId]) })
	out["audit"] = mapped(st.Audit, func(r *forayv1.AuditRecord) map[string]any {
		return map[string]any{"time": r.Time.AsTime(), "user": r.User, "action": r.Action, "run_id": r.RunId}
	})
	return out
}
