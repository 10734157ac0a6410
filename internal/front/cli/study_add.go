package cli

import (
	"cmp"
	"context"
	"strings"

	"connectrpc.com/connect"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/foray/foray/internal/config/studyfile"
	"github.com/foray/foray/internal/domain/discovery"
	"github.com/foray/foray/internal/domain/study"
	"github.com/foray/foray/internal/service"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// saveFlags are those of study add and schedule add.
type saveFlags struct {
	studyFlags
	cron, timeZone, missed, model string
}

func (s *saveFlags) register(f *pflag.FlagSet) {
	f.StringVar(&s.cron, "cron", "", "the `schedule`: five cron fields, a word such as @weekly, or @every 12h")
	f.StringVar(&s.timeZone, "time-zone", "", "the schedule's IANA `zone`, such as Europe/Berlin (default UTC)")
	f.StringVar(&s.missed, "missed", "latest",
		"`rule` for times that pass while nothing serves: run the latest, or skip")
	s.studyFlags.register(f)
	f.StringVar(&s.model, "model", "",
		"the `name` or alias of one of the deployment's models, or none (default: its main one)")
}

// asks reports whether the flags say what to research, and not only when or how.
func (s *saveFlags) asks() bool {
	return s.file != "" || s.subjectsFile != "" || len(s.subjects)+len(s.aspects)+len(s.sources) > 0
}

// applyTo lays a goal and the flags over a saved study.
func (s *saveFlags) applyTo(saved *forayv1.SavedStudy, goal []string) (notices []string, err error) {
	model := saved.Study.GetModel() // a file cannot name one
	if s.set.Changed("model") {
		model = s.model
	}
	saved.Study, notices, err = s.build(cmp.Or(saved.Study, &forayv1.Study{}), goal)
	if err != nil {
		return nil, bad(err)
	}
	saved.Study.Model = model
	if s.set.Changed("cron") {
		saved.Cron = s.cron
	}
	if s.set.Changed("time-zone") {
		saved.TimeZone = s.timeZone
	}
	missed := forayv1.Missed(forayv1.Missed_value["MISSED_"+strings.ToUpper(s.missed)])
	if missed == forayv1.Missed_MISSED_UNSPECIFIED {
		return nil, badf("--missed takes latest or skip, not %.80q", s.missed)
	}
	if s.set.Changed("missed") || saved.Missed == forayv1.Missed_MISSED_UNSPECIFIED {
		saved.Missed = missed
	}
	return notices, nil
}

func studyAddCommand(inv *invocation) *cobra.Command {
	var flags saveFlags
	var from string
	var replace bool
	cmd := &cobra.Command{
		Use: "add NAME [GOAL]", Short: "Save a study, or with --replace change one", Args: takes(1, 2),
		Long: "Save a study. Files are read now, so add it again with --replace after changing them.\n" +
			"A replacement keeps the study's runs and owner, and the schedule, zone and model that it is not given.\n" +
			"Given a goal, file, subject, aspect or source, it replaces all else, caps, reviews and deliveries too.\n" +
			"Given none of those, it changes only what its flags name.",
		Example: `  foray study add rivals -f study.yaml --cron "0 8 * * mon" --time-zone Europe/Berlin
  foray study add rivals --from last --cron @weekly
  foray study add rivals --replace -f study.yaml
  foray study add rivals --replace --cron "30 7 * * tue"`,
	}
	cmd.Flags().StringVar(&from, "from", "", "save the study of this `run`, or \"last\", and compare the next run with it")
	cmd.Flags().BoolVar(&replace, "replace", false, "replace the study of that name, if there is one")
	flags.register(cmd.Flags())
	return inv.changing(cmd, 0, func(ctx context.Context, d door, args []string) error {
		name, goal := args[0], args[1:]
		req := &forayv1.SaveStudyRequest{Saved: &forayv1.SavedStudy{Name: name}, OnlyNew: !replace, KeepOwner: true}
		old, err := d.savedStudy(ctx, name)
		switch {
		case err != nil:
			return err
		case old != nil && !replace:
			return nameTaken(name)
		case old != nil:
			req.Saved = old
		}
		if flags.asks() || len(goal) > 0 {
			req.Saved.Study = &forayv1.Study{Model: old.GetStudy().GetModel()}
		}
		if from != "" {
			req.AdoptRunId, req.Saved.Study, err = studyOfRun(ctx, d, from)
			if err != nil {
				return err
			}
		}
		return saveStudy(ctx, inv, d, &flags, req, goal)
	})
}

func nameTaken(name string) error {
	return badf("there is already a saved study named %s (add --replace to change it, or choose another name)", name)
}

// studyOfRun returns a run's id, and its study with the caps that it asked for.
func studyOfRun(ctx context.Context, d door, which string) (id string, st *forayv1.Study, err error) {
	id, err = d.resolve(ctx, which)
	if err != nil {
		return "", nil, err
	}
	run, err := d.run(ctx, id)
	if err != nil {
		return "", nil, err
	}
	st = discovery.Asked(run)
	if run.AskedCostMicros > 0 {
		st.Limits.CostMicros = &run.AskedCostMicros
	}
	return id, st, nil
}

func scheduleAddCommand(inv *invocation) *cobra.Command {
	var flags saveFlags
	cmd := &cobra.Command{
		Use: "add NAME [GOAL]", Short: "Save a study, or replace the one of that name", Args: takes(1, 2),
		Long: "Save a study, or replace the one of that name, schedule and all. Each of its runs is compared with the\n" +
			"one before. Files are read now, so add it again after changing them.",
		Example: `  foray schedule add weekly -f study.yaml --cron "0 9 * * mon" --time-zone Europe/Berlin
  foray schedule add prices -f study.yaml --cron "@every 12h" --missed skip --server https://foray.example`,
	}
	flags.register(cmd.Flags())
	return inv.changing(cmd, 0, func(ctx context.Context, d door, args []string) error {
		return saveStudy(ctx, inv, d, &flags, &forayv1.SaveStudyRequest{Saved: &forayv1.SavedStudy{Name: args[0]}}, args[1:])
	})
}

// saveStudy completes a request with a goal and the flags, and sends it.
func saveStudy(
	ctx context.Context, inv *invocation, d door, flags *saveFlags, req *forayv1.SaveStudyRequest, goal []string,
) error {
	notices, err := flags.applyTo(req.Saved, goal)
	if err == nil && !inv.isRemote() {
		err = bad(studyfile.CheckFolders(req.Saved.Study))
	}
	if err != nil {
		return err
	}
	res, err := d.SaveStudy(ctx, req)
	if connect.CodeOf(err) == connect.CodeAlreadyExists {
		return nameTaken(req.Saved.Name)
	}
	if err != nil {
		return err
	}
	inv.sayNotes(notices)
	sayWhenItStarts(ctx, inv, d, "Saved", res.Saved)
	if req.AdoptRunId != "" {
		inv.sayf("Run %s is now its latest.", req.AdoptRunId)
	}
	if !inv.isRemote() && res.Saved.Cron != "" {
		sayWhatServeNeeds(inv.console, res.Saved.Study)
	}
	return nil
}

// sayWhatServeNeeds names what only a deployment could have checked.
func sayWhatServeNeeds(c *console, st *forayv1.Study) {
	for _, path := range study.Folders(st) {
		c.sayf("The study reads folders, such as %s, so foray serve needs a --root that holds them.", path)
		break
	}
	if !service.HasSource(st) {
		c.say("The study names no source, so foray serve needs --search.")
	}
	if len(st.Deliver) > 0 || st.Model != "" && st.Model != forayv1.NoModel {
		c.say("Its model and destinations are checked when it starts. Add it with --server to have them checked now.")
	}
}
