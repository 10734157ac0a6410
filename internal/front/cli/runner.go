package cli

import (
	"context"
	"errors"
	"time"

	"github.com/foray/foray/internal/app"
	"github.com/foray/foray/internal/app/node"
	"github.com/foray/foray/internal/front/server"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// runner sees a run through to its report: here, in a private pool of this
// process, or there, where other processes serve it.
type runner struct {
	*invocation
	door   door
	output outputFlags
}

// beginFunc submits or resumes a run, through the door of the pool that does it.
type beginFunc func(door) error

// submitThere gives a study to the deployment, and waits for its report.
func (r runner) submitThere(ctx context.Context, sub submission) error {
	if r.settings.Models.Chosen {
		sub.study.Model = r.settings.Models.Main
	}
	if sub.dryRun {
		return r.preview(ctx, r.door, sub)
	}
	return r.follow(ctx, sub.id, func(d door) error {
		res, err := sub.send(ctx, d)
		if res.GetExisted() {
			_, err = d.ResumeRun(ctx, sub.resumption())
		}
		return err
	})
}

// submitHere starts a run in this process, or goes on with the one of that id.
func (r runner) submitHere(ctx context.Context, cfg node.Config, sub submission) error {
	if sub.dryRun {
		if err := r.settings.VerifyModels(ctx, false, r.say); err != nil {
			return bad(err)
		}
		pool, err := r.process.OpenPrivatePool(ctx, cfg, sub.id, sub.labels)
		if err != nil {
			return bad(err)
		}
		return r.preview(ctx, door{pool.API}, sub)
	}
	return r.conduct(ctx, cfg, sub.id, sub.labels, func(d door) error {
		res, err := sub.send(ctx, d)
		if res.GetExisted() {
			return r.resumeHere(ctx, d, sub.resumption())
		}
		return err
	})
}

// resume goes on with a run, here or where it is served.
func (r runner) resume(ctx context.Context, req *forayv1.ResumeRunRequest) error {
	run, err := r.door.run(ctx, req.RunId)
	if err != nil {
		return err
	}
	if r.isRemote() || run.Status == forayv1.RunStatus_RUN_STATUS_PAUSED && !r.door.abandoned(ctx, run) {
		return r.follow(ctx, run.Id, func(d door) error {
			_, err := d.ResumeRun(ctx, req)
			return err
		})
	}
	cfg, err := configForRun(ctx, r.invocation, run)
	if err != nil {
		return err
	}
	return r.conduct(ctx, cfg, run.Id, nil, func(d door) error { return r.resumeHere(ctx, d, req) })
}

// configForRun returns the settings of a process that takes up a run's work.
func configForRun(ctx context.Context, inv *invocation, run *forayv1.Run) (node.Config, error) {
	cfg, err := inv.process.NodeConfig(ctx)
	if err != nil {
		return cfg, bad(err)
	}
	if week := run.Labels[demoLabel]; week != "" {
		err = serveDemo(inv, week, &cfg)
	}
	return cfg, err
}

func (r runner) resumeHere(ctx context.Context, d door, req *forayv1.ResumeRunRequest) error {
	before, err := d.run(ctx, req.RunId)
	if err != nil {
		return err
	}
	switch {
	case before.Model == "" || r.settings.Models.Chosen:
		_, err = d.ResumeRun(ctx, req)
	case before.Status != forayv1.RunStatus_RUN_STATUS_COMPLETE || before.StopReason != "" || req.RedoAspect != "":
		err = needsModel(before)
	}
	if err != nil || before.FinishedAt == nil {
		return err
	}
	after, err := d.run(ctx, req.RunId)
	if err != nil {
		return err
	}
	// A script that reuses an id must not take an old report for a new one.
	if ended := before.FinishedAt.AsTime(); after.FinishedAt.AsTime().Equal(ended) {
		r.sayf("Run %s ended on %s, and nothing was done again. For fresh findings, start a run with another --id.",
			before.Id, localTime(ended))
	}
	return nil
}

// needsModel refuses to go on with a model's run in a process that chose no model.
func needsModel(run *forayv1.Run) error {
	return badf("run %s uses %s (give --model and its settings again, or --model none to go on with excerpts)",
		run.Id, run.Model)
}

// follow begins a run that other processes do, shows its progress and writes its report.
func (r runner) follow(ctx context.Context, id string, begin beginFunc) error {
	if err := checkWritable(r.output.folder(id)); err != nil {
		return bad(err)
	}
	if err := begin(r.door); err != nil {
		return err
	}
	if r.output.open {
		openRemotePage(r.console, r.settings.Server, id)
	}
	err := attend(ctx, r.invocation, r.door, id, r.output.open)
	if ctx.Err() != nil {
		r.sayf("Run %s goes on there, until it ends or you cancel it. To wait for it again: %s",
			id, r.settings.ResumeLine(id))
		return exit{code: exitInterrupted}
	}
	if err != nil {
		return r.forkIfAsked(ctx, id, err)
	}
	run, err := r.door.run(ctx, id)
	if err != nil {
		return err
	}
	return newReporter(r.invocation, run, r.output).conclude()
}

// conduct sees a run through in this process, from begin to its report.
func (r runner) conduct(
	ctx context.Context, cfg node.Config, id string, labels map[string]string, begin beginFunc,
) error {
	earlier, _ := r.door.run(ctx, id) // nil for a new run; any other failure comes up again below
	if err := readyModels(ctx, r.invocation, &cfg, earlier); err != nil {
		return err
	}
	pool, err := r.process.OpenPrivatePool(ctx, cfg, id, labels)
	if err != nil {
		return bad(err)
	}
	if err := checkWritable(r.output.folder(id)); err != nil {
		return bad(err)
	}
	run, err := r.work(ctx, pool, id, begin)
	if err != nil {
		return r.forkIfAsked(ctx, id, err)
	}
	if r.output.open {
		defer r.keepPageUp(ctx)
	}
	if run.Halted {
		if err := missingModel(r.settings, run, cfg.CheckModels(ctx)); err != nil {
			return err
		}
	}
	return newReporter(r.invocation, run, r.output).conclude()
}

// work runs a pool's roles until a run ends or waits for someone who is not there, and returns that run.
func (r runner) work(ctx context.Context, pool *app.PrivatePool, id string, begin beginFunc) (*forayv1.Run, error) {
	err := pool.Claim(ctx)
	if errors.Is(err, node.ErrBusy) {
		return nil, badf(
			"run %s is going on in another process (see foray status %[1]s, or stop it with foray cancel %[1]s)", id)
	}
	if err != nil {
		return nil, err
	}
	// The run is begun before the roles start, so that a sweep cannot judge it
	// by the clock and the caps that it had before.
	d := door{pool.API}
	if err := begin(d); err != nil {
		return nil, err
	}
	if r.output.open {
		if err := r.openPage(ctx, pool, id); err != nil {
			return nil, err
		}
	}
	drain := pool.Start(ctx)
	defer drain()
	err = attend(ctx, r.invocation, d, id, r.output.open)
	if _, forking := errors.AsType[forkRequest](err); forking {
		r.sayf("Pausing; calls in flight get %s to finish.", app.Drain)
	}
	if err != nil && ctx.Err() == nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	if err != nil {
		return nil, r.interrupt(ctx, d, id, drain)
	}
	run, err := d.run(ctx, id)
	if err != nil || run.Status != forayv1.RunStatus_RUN_STATUS_CANCELLED || run.Usage.UnconfirmedCalls == 0 {
		return run, err
	}
	r.sayf("Cancelled; calls in flight get %s to finish.", app.Drain)
	drain()
	// Cancelling again takes in what those calls used.
	if _, err := d.CancelRun(ctx, &forayv1.CancelRunRequest{RunId: id}); err != nil {
		return nil, err
	}
	return d.run(ctx, id)
}

// interrupt leaves a run after Ctrl-C, so that it can be resumed.
func (r runner) interrupt(ctx context.Context, d door, id string, drain func()) error {
	r.sayf("Stopping; calls in flight get %s to finish. Press Ctrl-C again to give them up.", app.Drain)
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	_, _ = d.PauseRun(ctx, &forayv1.PauseRunRequest{RunId: id}) // only the run's clock depends on it
	drain()
	r.sayf("Stopped; finished work is kept. To go on: %s", r.settings.ResumeLine(id))
	return exit{code: exitInterrupted}
}

// openPage shows a run of this process in the user's browser.
func (r runner) openPage(ctx context.Context, pool *app.PrivatePool, id string) error {
	link, err := server.ServeRunPage(ctx, r.process, pool, id)
	if err != nil {
		return err
	}
	// The browser gets a link of its own, so that the printed one is still good.
	r.sayf("The page is at %s (the link works once).", link())
	startBrowser(r.console, link())
	return nil
}

func (r runner) keepPageUp(ctx context.Context) {
	r.say("The page stays up until you press Ctrl-C. For new studies and schedules: foray serve")
	<-ctx.Done()
}
