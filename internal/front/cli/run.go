package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/foray/foray/internal/app/node"
	"github.com/foray/foray/internal/app/settings"
	"github.com/foray/foray/internal/config/studyfile"
	"github.com/foray/foray/internal/domain/study"
	"github.com/foray/foray/internal/service"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// runFlags are those of run, demo and fork.
type runFlags struct {
	studyFlags
	outputFlags
	id, since               string
	dryRun, noMemory, retry bool
}

func (r *runFlags) register(f *pflag.FlagSet) {
	r.studyFlags.register(f)
	f.StringVar(&r.id, "id", "", "the run's `name`; the same name again resumes that run")
	f.StringVar(&r.since, "since", "", "list what changed since this `run`, or since \"last\"")
	f.BoolVar(&r.dryRun, "dry-run", false, "show the plan and an estimate, and do nothing")
	f.BoolVar(&r.noMemory, "no-memory", false, "neither use nor add to what earlier runs learnt, pins included")
	f.BoolVar(&r.retry, "retry", false, "with an --id that exists, redo only failed, blocked and stale subjects")
	r.outputFlags.register(f)
	f.BoolVar(&r.open, "open", false, "watch the run, and answer what it asks, in the browser")
}

// submission returns the request for a study. Without --id, the run's name starts with idPrefix.
func (r *runFlags) submission(idPrefix string, st *forayv1.Study, notices []string) submission {
	return submission{
		id: cmp.Or(r.id, service.NewRunID(idPrefix)), study: st, notices: notices,
		since: r.since, dryRun: r.dryRun, noMemory: r.noMemory, retry: r.retry,
	}
}

// submission asks for a new run, or for a fork.
type submission struct {
	id      string
	study   *forayv1.Study
	notices []string
	since   string
	// from names the run to fork. The study then holds only what is to differ.
	from, steer             string
	dryRun, noMemory, retry bool
	// labels go on a run that this process does.
	labels map[string]string
}

func (s submission) send(ctx context.Context, d door) (*forayv1.SubmitRunResponse, error) {
	if s.from == "" {
		return d.SubmitRun(ctx, &forayv1.SubmitRunRequest{
			RunId: s.id, Study: s.study, Since: s.since, NoMemory: s.noMemory, Notices: s.notices, DryRun: s.dryRun,
		})
	}
	res, err := d.ForkRun(ctx, &forayv1.ForkRunRequest{
		RunId: s.from, NewRunId: s.id, Changes: s.study, Steer: s.steer,
		Since: s.since, NoMemory: s.noMemory, Notices: s.notices, DryRun: s.dryRun,
	})
	return &forayv1.SubmitRunResponse{Run: res.GetRun(), Existed: res.GetExisted(), Estimate: res.GetEstimate()}, err
}

// resumption is what a submission comes to if its run exists.
func (s submission) resumption() *forayv1.ResumeRunRequest {
	return &forayv1.ResumeRunRequest{RunId: s.id, Limits: s.study.Limits, Retry: s.retry}
}

func runCommand(inv *invocation) *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use: "run [GOAL]", Short: "Do a study and write its report",
		Example: `  foray run --subject SQLite=sqlite.org --subject DuckDB=duckdb.org --aspect "Under which licence?"
  foray run "How do backups work?" --source ./docs
  foray run -f study.yaml --subjects vendors.csv --model openai --max-cost 2 --since last`,
		RunE: func(cmd *cobra.Command, args []string) error { return runStudy(cmd.Context(), inv, &flags, args) },
	}
	flags.register(cmd.Flags())
	workFlags(cmd.Flags(), inv.settings)
	remoteFlags(cmd.Flags(), inv.settings)
	return cmd
}

// runStudy checks all that it can before it opens a store.
func runStudy(ctx context.Context, inv *invocation, flags *runFlags, goal []string) error {
	st, notices, err := flags.build(&forayv1.Study{}, goal)
	if err != nil {
		return bad(err)
	}
	var cfg node.Config
	if !inv.isRemote() {
		cfg, err = configForStudy(ctx, inv, st)
		if err != nil {
			return err
		}
	}
	d, err := inv.openDoor(ctx)
	if err != nil {
		return err
	}
	r := runner{inv, d, flags.outputFlags}
	sub := flags.submission("", st, notices)
	if inv.isRemote() {
		return r.submitThere(ctx, sub)
	}
	return r.submitHere(ctx, cfg, sub)
}

// configForStudy returns the settings with which this process does a study, if it can.
func configForStudy(ctx context.Context, inv *invocation, st *forayv1.Study) (node.Config, error) {
	if err := studyfile.CheckFolders(st); err != nil {
		return node.Config{}, bad(err)
	}
	cfg, err := inv.process.NodeConfig(ctx)
	if err != nil {
		return cfg, bad(err)
	}
	if st.Find == nil && !service.HasSource(st) && !cfg.FindsSources() {
		return cfg, badf("there is no source to read " +
			"(give a subject its site as NAME=URL, add --source URL or DIR, or set up web search with --search)")
	}
	return cfg, nil
}

func resumeCommand(inv *invocation) *cobra.Command {
	var limits settings.Limits
	var output outputFlags
	var addCost string
	req := &forayv1.ResumeRunRequest{Limits: &forayv1.Limits{}}
	cmd := &cobra.Command{
		Use: "resume RUN", Short: "Go on with a run, or top it up and redo what is unfinished", Args: takes(1, 1),
		Long: "Go on with a run that was interrupted, or redo the unfinished work of one that has ended.\n" +
			"No recorded call is made again. Caps count from the start of the run.\n" +
			"Settings about models, addresses and folders belong to the process: give them again.",
		PreRunE: func(*cobra.Command, []string) error {
			if addCost != "" {
				micros, err := study.ParseUSD(addCost)
				if err != nil {
					return badf("--add-cost: %v", err)
				}
				req.Add = &forayv1.Limits{CostMicros: &micros}
			}
			return bad(limits.Apply(req.Limits))
		},
	}
	limits.Flags(cmd.Flags())
	cmd.Flags().StringVar(&addCost, "add-cost", "", "`dollars` to add to the run's cap")
	cmd.Flags().BoolVar(&req.Retry, "retry", false, "redo only failed, blocked and stale subjects")
	cmd.Flags().StringVar(&req.RedoAspect, "redo", "", "research only the cell of this `question` again")
	cmd.Flags().StringVar(&req.RedoSubject, "of", "", "with --redo, the cell's `subject`")
	output.register(cmd.Flags())
	return inv.working(cmd, 1, func(ctx context.Context, d door, args []string) error {
		req.RunId = args[0]
		return runner{inv, d, output}.resume(ctx, req)
	})
}
