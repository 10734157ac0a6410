package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/foray/foray/internal/domain/enum"
	"github.com/foray/foray/internal/domain/plan"
	"github.com/foray/foray/internal/domain/timetable"
	"github.com/foray/foray/internal/output/display"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func studyCommand(inv *invocation) *cobra.Command {
	cmd := &cobra.Command{
		Use: "study", Short: "Save a study, run it by hand or on a schedule, and see what changes",
		Long: "A saved study is the home of its runs. Each is compared with the one before, however it was started.\n" +
			"foray history gives each cell's values over those runs.",
		Example: `  foray study add rivals -f study.yaml --cron "0 8 * * mon" --time-zone Europe/Berlin
  foray study run rivals --model openai
  foray study show rivals`,
	}
	return studyGroup(inv, cmd, studyAddCommand, studyListCommand, studyShowCommand, studyRunCommand,
		studyPauseCommand, studyResumeCommand, studyAddressCommand, studyRemoveCommand)
}

func scheduleCommand(inv *invocation) *cobra.Command {
	cmd := &cobra.Command{Use: "schedule", Short: "Add, list and remove saved studies, as foray study does"}
	return studyGroup(inv, cmd, scheduleAddCommand, studyListCommand, studyRemoveCommand)
}

// studyGroup makes cmd the parent of some commands on saved studies.
func studyGroup(inv *invocation, cmd *cobra.Command, commands ...command) *cobra.Command {
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	for _, makeCommand := range commands {
		cmd.AddCommand(inStudyPool(inv, makeCommand(inv)))
	}
	return cmd
}

// inStudyPool adds --pool to a command whose first argument, if it has one, names a saved study.
func inStudyPool(inv *invocation, cmd *cobra.Command) *cobra.Command {
	inPool(inv, cmd, "`name` of the pool that has the studies")
	cmd.ValidArgsFunction = inv.completeStudies()
	return cmd
}

// savedStudy returns the study of a name, or nil if there is none.
func (d door) savedStudy(ctx context.Context, name string) (*forayv1.SavedStudy, error) {
	res, err := d.ListStudies(ctx, &forayv1.ListStudiesRequest{})
	for _, saved := range res.GetSaved() {
		if saved.Name == name {
			return saved, nil
		}
	}
	return nil, err
}

// warnUnserved says so if no foray serve is there to follow schedules.
func warnUnserved(ctx context.Context, inv *invocation, d door) {
	if inv.isRemote() || hasOrchestrator(ctx, d) {
		return
	}
	s := inv.settings
	where := "--data-dir " + s.Bus.DataDir
	if s.Bus.URL != "" {
		where = "the same --nats, --redis and --pool"
	} else if s.Fleet.Pool != "default" {
		where += " --pool " + s.Fleet.Pool
	}
	inv.sayf("No foray serve is running here, so no schedule is followed. Keep one running with %s", where)
}

func hasOrchestrator(ctx context.Context, d door) bool {
	pool, err := d.GetPool(ctx, &forayv1.GetPoolRequest{})
	if err != nil || !pool.Served {
		return false
	}
	// Workers may be there without it, but only it hosts the planner.
	res, err := d.ListWorkers(ctx, &forayv1.ListWorkersRequest{})
	isPlanner := func(w *forayv1.Announcement) bool { return w.Kind == plan.KindPlan }
	return err == nil && slices.ContainsFunc(res.Workers, isPlanner)
}

// inZone spells a time as the clocks of a schedule show it.
func inZone(at *timestamppb.Timestamp, saved *forayv1.SavedStudy) string {
	zone, err := time.LoadLocation(saved.TimeZone)
	if err != nil {
		zone = time.UTC
	}
	return at.AsTime().In(zone).Format("Mon 2006-01-02 15:04:05 MST")
}

// scheduleWords says when a study starts, such as "Mondays at 08:00 Europe/Berlin".
func scheduleWords(s *forayv1.SavedStudy) string {
	switch {
	case s.Cron == "":
		return "By hand or webhook"
	case strings.HasPrefix(strings.ToLower(s.Cron), "@every"):
		return timetable.Words(s.Cron)
	}
	return timetable.Words(s.Cron) + " " + cmp.Or(s.TimeZone, "UTC")
}

func nextTime(s *forayv1.SavedStudy) string {
	switch {
	case s.Paused:
		return "paused"
	case s.NextAt == nil:
		return "-"
	case s.NextAt.AsTime().Before(time.Now()):
		return inZone(s.NextAt, s) + " (due)"
	}
	return inZone(s.NextAt, s)
}

func isScheduled(s *forayv1.SavedStudy) bool { return s.NextAt != nil }

func studyListCommand(inv *invocation) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{Use: "list", Short: "List the saved studies, with their next times", Args: takes(0, 0)}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return inv.reading(cmd, 0, func(ctx context.Context, d door, _ []string) error {
		res, err := d.ListStudies(ctx, &forayv1.ListStudiesRequest{})
		if err != nil {
			return err
		}
		studies := res.Saved
		switch {
		case asJSON:
			err = inv.printJSON(map[string]any{"format": forayv1.Format, "studies": mapped(studies, savedJSON)})
		case len(studies) == 0:
			inv.say(`There is no saved study yet. Try: foray study add weekly -f study.yaml --cron "0 9 * * mon"`)
		default:
			printSaved(inv.console, studies)
		}
		if slices.ContainsFunc(studies, isScheduled) {
			warnUnserved(ctx, inv, d)
		}
		return err
	})
}

func printSaved(c *console, studies []*forayv1.SavedStudy) {
	rows := [][]string{{"NAME", "SCHEDULE", "NEXT", "LAST RUN", "OWNER", "GOAL"}}
	for _, s := range studies {
		goal := display.Clip(title(s.Study), 70)
		rows = append(rows, []string{s.Name, scheduleWords(s), nextTime(s), cmp.Or(s.LastRunId, "-"), s.User, goal})
	}
	c.table(rows)
	for _, s := range studies {
		if s.LastError != "" {
			c.printLine(s.Name + " started no run the last time: " + s.LastError)
		}
	}
}

// mapped never returns nil, so that JSON has a list.
func mapped[A, B any](items []A, f func(A) B) []B {
	out := make([]B, len(items))
	for i, item := range items {
		out[i] = f(item)
	}
	return out
}

func optionalTime(at *timestamppb.Timestamp) *time.Time {
	if at == nil {
		return nil
	}
	return new(at.AsTime())
}

func savedJSON(s *forayv1.SavedStudy) map[string]any {
	return map[string]any{
		"name": s.Name, "goal": s.Study.Goal, "user": s.User, "saved_at": optionalTime(s.SavedAt),
		"subjects": len(s.Study.Subjects), "aspects": len(s.Study.Aspects),
		"cron": s.Cron, "time_zone": cmp.Or(s.TimeZone, "UTC"), "paused": s.Paused,
		"missed":  enum.Word(cmp.Or(s.Missed, forayv1.Missed_MISSED_LATEST)),
		"next_at": optionalTime(s.NextAt), "last_at": optionalTime(s.LastAt),
		"last_run_id": s.LastRunId, "last_error": s.LastError,
	}
}

func studyPauseCommand(inv *invocation) *cobra.Command {
	cmd := &cobra.Command{Use: "pause NAME", Short: "Stop a saved study's schedule", Args: takes(1, 1)}
	return inv.changing(cmd, 0, func(ctx context.Context, d door, args []string) error {
		if _, err := d.PauseStudy(ctx, &forayv1.PauseStudyRequest{Name: args[0], Paused: true}); err != nil {
			return err
		}
		inv.sayf("Paused the schedule of %s. It can still be run by hand or webhook. To go on: %s",
			args[0], inv.studyLine("study resume "+args[0]))
		return nil
	})
}

func studyResumeCommand(inv *invocation) *cobra.Command {
	cmd := &cobra.Command{Use: "resume NAME", Short: "Let a saved study's schedule go on", Args: takes(1, 1)}
	return inv.changing(cmd, 0, func(ctx context.Context, d door, args []string) error {
		res, err := d.PauseStudy(ctx, &forayv1.PauseStudyRequest{Name: args[0]})
		if err != nil {
			return err
		}
		sayWhenItStarts(ctx, inv, d, "Resumed", res.Saved)
		return nil
	})
}

// sayWhenItStarts reports what was done to a study, and what will start it.
func sayWhenItStarts(ctx context.Context, inv *invocation, d door, done string, saved *forayv1.SavedStudy) {
	switch {
	case saved.Paused:
		inv.sayf("%s %s. It is paused. To go on: %s", done, saved.Name, inv.studyLine("study resume "+saved.Name))
	case saved.NextAt == nil:
		inv.sayf("%s %s. It has no --cron, so only a webhook or a person starts it: %s",
			done, saved.Name, inv.studyLine("study run "+saved.Name))
	default:
		inv.sayf("%s %s: %s. Its next time is %s.", done, saved.Name, scheduleWords(saved), inZone(saved.NextAt, saved))
		warnUnserved(ctx, inv, d)
	}
}

// studyLine spells a further command on the same saved studies.
func (inv *invocation) studyLine(command string) string {
	if inv.settings.Typed("pool") {
		command += " --pool " + inv.settings.Fleet.Pool
	}
	return inv.settings.StoreLine(command)
}

func studyAddressCommand(inv *invocation) *cobra.Command {
	var off bool
	cmd := &cobra.Command{
		Use: "address NAME", Short: "Give a saved study a new secret e-mail address that starts it", Args: takes(1, 1),
	}
	cmd.Flags().BoolVar(&off, "off", false, "leave it with no address")
	return inv.changing(cmd, 0, func(ctx context.Context, d door, args []string) error {
		res, err := d.SetStudyAddress(ctx, &forayv1.SetStudyAddressRequest{Name: args[0], Off: off})
		switch {
		case err != nil:
			return err
		case off:
			inv.sayf("%s has no address now.", args[0])
		default:
			inv.printLine(res.Address)
			inv.say("Anyone who knows this can start the study. It is not shown again, and an earlier one no longer works.")
		}
		return nil
	})
}

func studyRemoveCommand(inv *invocation) *cobra.Command {
	cmd := &cobra.Command{
		Use: "remove NAME", Short: "Remove a saved study and its history; its runs stay", Args: takes(1, 1),
	}
	return inv.reading(cmd, 0, func(ctx context.Context, d door, args []string) error {
		if _, err := d.DeleteStudy(ctx, &forayv1.DeleteStudyRequest{Name: args[0]}); err != nil {
			return err
		}
		inv.sayf("Removed %s and its history. Its runs stay.", args[0])
		return nil
	})
}
