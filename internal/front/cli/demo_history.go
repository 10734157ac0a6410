package cli

import (
	"context"
	"fmt"
	"strconv"

	"github.com/foray/foray/internal/app/node"
	"github.com/foray/foray/internal/demo"
	"github.com/foray/foray/internal/output/display"
	"github.com/foray/foray/internal/output/render"
	"github.com/foray/foray/internal/service"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// demoStudy is the name under which demo --history saves its study.
const demoStudy = "demo"

// runDemoHistory runs each week of the demo as a run of a saved study, and shows the first question's history.
func runDemoHistory(ctx context.Context, inv *invocation, flags *runFlags) error {
	for _, name := range []string{"week", "id", "since", "dry-run", "no-memory", "retry", "open", "json"} {
		if flags.set.Changed(name) {
			return badf("--history runs all the weeks, so it takes no --%s", name)
		}
	}
	st, notices, err := flags.build(demo.Study(), nil)
	if err != nil {
		return bad(err)
	}
	inv.sayNotes(notices)
	cfg, err := configForStudy(ctx, inv, st)
	if err != nil {
		return err
	}
	if err := readyModels(ctx, inv, &cfg, nil); err != nil {
		return err
	}
	d, err := inv.openDoor(ctx)
	if err != nil {
		return err
	}
	if err := saveDemoStudy(ctx, d, st); err != nil {
		return err
	}
	prefix := service.NewRunID("demo-")
	var run *forayv1.Run
	for week := 1; week <= demo.Weeks; week++ {
		run, err = runner{inv, d, flags.outputFlags}.demoWeek(ctx, cfg, fmt.Sprintf("%s-week%d", prefix, week), week)
		if err != nil {
			return err
		}
		if run.FinishedAt == nil || run.Error != "" {
			return newReporter(inv, run, flags.outputFlags).conclude()
		}
		inv.sayf("Week %d: %s", week, weekSummary(run))
	}
	req := &forayv1.GetStudyHistoryRequest{Name: demoStudy, Collapse: true}
	if len(st.Aspects) > 0 {
		req.Aspect = st.Aspects[0].Question
	}
	cells, err := service.History(ctx, d, req)
	if err != nil {
		return err
	}
	inv.say("")
	if err := render.HistoryText(inv.out, cells, false); err != nil {
		return err
	}
	inv.say("")
	inv.sayf("What changed each week: %s", inv.studyLine("study show "+demoStudy))
	inv.sayf("Every cell's values: %s", inv.studyLine("history "+demoStudy))
	inv.sayf("In the browser: %s, then Studies, then %s", inv.settings.StoreLine("serve"), demoStudy)
	return newReporter(inv, run, flags.outputFlags).write()
}

// saveDemoStudy saves the demo's study with no history. It replaces an earlier demo's, and nobody else's.
func saveDemoStudy(ctx context.Context, d door, st *forayv1.Study) error {
	old, err := d.savedStudy(ctx, demoStudy)
	if err != nil {
		return err
	}
	if old != nil {
		if old.Study.Goal != st.Goal {
			return badf("you have a study of your own named %s (remove it, or give the demo another --data-dir)", demoStudy)
		}
		if _, err := d.DeleteStudy(ctx, &forayv1.DeleteStudyRequest{Name: demoStudy}); err != nil {
			return err
		}
	}
	saved := &forayv1.SavedStudy{Name: demoStudy, Study: st}
	_, err = d.SaveStudy(ctx, &forayv1.SaveStudyRequest{Saved: saved, OnlyNew: true})
	return err
}

// demoWeek does one run of the saved demo.
func (r runner) demoWeek(ctx context.Context, cfg node.Config, id string, week int) (*forayv1.Run, error) {
	label := strconv.Itoa(week)
	if err := serveDemo(r.invocation, label, &cfg); err != nil {
		return nil, err
	}
	pool, err := r.process.OpenPrivatePool(ctx, cfg, id, map[string]string{demoLabel: label})
	if err != nil {
		return nil, bad(err)
	}
	return r.work(ctx, pool, id, func(d door) error {
		_, err := d.RunStudy(ctx, &forayv1.RunStudyRequest{Name: demoStudy, RunId: id})
		return err
	})
}

func weekSummary(run *forayv1.Run) string {
	if run.Since == "" {
		return display.Count(len(run.Findings), "cell") + " to compare later weeks with."
	}
	summary := display.Count(len(run.Changes), "change") + ", " + display.Count(len(run.PageChanges), "page edit")
	if run.Status == forayv1.RunStatus_RUN_STATUS_PARTIAL {
		summary += ", and some cells could not be checked"
	}
	return summary + "."
}
