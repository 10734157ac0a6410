package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/foray/foray/internal/app/node"
	"github.com/foray/foray/internal/app/settings"
	"github.com/foray/foray/internal/service"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func studyRunCommand(inv *invocation) *cobra.Command {
	var limits settings.Limits
	var output outputFlags
	var id string
	cmd := &cobra.Command{
		Use: "run NAME", Short: "Run a saved study now, and report what changed", Args: takes(1, 1),
		Long: "Run a saved study now, paused or not, and compare it with its previous run.\n" +
			"As foray run does, it works in this process, or with --server hands the run to a deployment.\n" +
			"Settings about models, addresses and folders belong to the process, and caps hold for this run only.",
	}
	f := cmd.Flags()
	f.StringVar(&id, "id", "", "the run's `name`; the same name again resumes that run")
	limits.Flags(f)
	output.register(f)
	f.BoolVar(&output.open, "open", false, "watch the run, and answer what it asks, in the browser")
	return inv.working(cmd, 0, func(ctx context.Context, d door, args []string) error {
		req := &forayv1.RunStudyRequest{
			Name: args[0], RunId: cmp.Or(id, service.NewRunID(args[0]+"-")), Limits: &forayv1.Limits{},
		}
		if err := limits.Apply(req.Limits); err != nil {
			return bad(err)
		}
		r := runner{inv, d, output}
		if inv.isRemote() {
			return r.runSavedThere(ctx, req)
		}
		return r.runSavedHere(ctx, req)
	})
}

func (r runner) runSavedThere(ctx context.Context, req *forayv1.RunStudyRequest) error {
	if r.settings.Typed("model") {
		return badf("a deployment runs a study with the model that is saved with it "+
			"(change that with foray study add %s --replace --model NAME)", req.Name)
	}
	return r.follow(ctx, req.RunId, func(d door) error {
		res, err := d.RunStudy(ctx, req)
		if res.GetExisted() {
			_, err = d.ResumeRun(ctx, &forayv1.ResumeRunRequest{RunId: req.RunId, Limits: req.Limits})
		}
		return err
	})
}

func (r runner) runSavedHere(ctx context.Context, req *forayv1.RunStudyRequest) error {
	st, err := r.door.GetStudy(ctx, &forayv1.GetStudyRequest{Name: req.Name})
	if err != nil {
		return err
	}
	cfg, err := configForStudy(ctx, r.invocation, st.Saved.Study)
	if err != nil {
		return err
	}
	labels, err := r.continueFrom(ctx, st, &cfg)
	if err != nil {
		return err
	}
	return r.conduct(ctx, cfg, req.RunId, labels, func(d door) error {
		res, err := d.RunStudy(ctx, req)
		if res.GetExisted() {
			return r.resumeHere(ctx, d, &forayv1.ResumeRunRequest{RunId: req.RunId, Limits: req.Limits})
		}
		return err
	})
}

// continueFrom makes sure that this process can follow a study's current run, and returns the next one's labels.
func (r runner) continueFrom(
	ctx context.Context, st *forayv1.GetStudyResponse, cfg *node.Config,
) (labels map[string]string, err error) {
	if st.CurrentRunId == "" {
		return nil, nil
	}
	res, err := r.door.GetRunPart(ctx, &forayv1.GetRunPartRequest{RunId: st.CurrentRunId})
	if err != nil {
		return nil, err
	}
	// A forgotten flag would put a week of excerpts into a history of checked answers.
	if model := res.Run.Model; model != "" && !r.settings.Models.Chosen && st.Saved.Study.Model != forayv1.NoModel {
		return nil, badf("the last run of %s used %s (give --model and its settings again, "+
			"or --model none to go on with excerpts)", st.Saved.Name, model)
	}
	if week := res.Run.Labels[demoLabel]; week != "" {
		week = weekAfter(week)
		r.sayf("This study is the demo's, so its sites are served as in week %s.", week)
		return map[string]string{demoLabel: week}, serveDemo(r.invocation, week, cfg)
	}
	return nil, nil
}
