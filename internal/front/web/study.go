package web

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"connectrpc.com/connect"

	"github.com/foray/foray/internal/config/studyfile"
	"github.com/foray/foray/internal/domain/budget"
	"github.com/foray/foray/internal/domain/discovery"
	"github.com/foray/foray/internal/domain/study"
	"github.com/foray/foray/internal/service"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// reviewPage shows what a study would do and cost, before it starts.
type reviewPage struct {
	runPage
	Estimate *forayv1.Usage
	Notices  []string
	// Packed, Name and Since go into the page's forms. So does the id of the
	// dry run, so that a second click starts no second run.
	Packed, Name, Since string
	// Uploaded is the list that was read from a file, as the form spells it.
	Uploaded string
	// Steer is what a fork adds to the goal.
	Steer string
	// Home is the saved study that this is, if it is one.
	Home *studyPage
	// Outside is the saved study whose run is repeated by a caller who may not start that study.
	Outside *forayv1.SavedStudy
	// Adopts says that the run in Since can become the first of the study, if that is saved.
	Adopts bool
	// Saving opens the page on the dialog that saves the study.
	Saving bool
	// Unsourced says that nothing names a source, and no worker can search the web.
	Unsourced bool
}

// Card lends the page the parts of a plan's card.
func (p reviewPage) Card() waitCard { return waitCard{runPage: p.runPage} }

// When is the schedule that saving the study starts from.
func (reviewPage) When() picker { return newPicker() }

// Short names the cap that is below the estimate, if one is.
func (p reviewPage) Short() string {
	if part, lacks := budget.Cap(p.Run.Study.Limits).Lacks(budget.Used(p.Estimate)); lacks {
		return strings.ReplaceAll(budget.Name(part), "_", " ")
	}
	return ""
}

func (v *visit) newStudy() error {
	if !v.MayStart() {
		return errReadOnly
	}
	return v.formOf("new", &forayv1.Study{}).draw(http.StatusOK)
}

func (v *visit) reviewForm() error {
	base, err := v.unpack()
	if err != nil {
		return err
	}
	f := v.formOf("new", base)
	st, err := f.read()
	if err == nil {
		err = v.review(st, reviewPage{Name: f.Name, Since: f.Since, Notices: f.notices, Uploaded: f.uploaded})
	}
	if err != nil {
		return f.refuse(v.locate(st, err))
	}
	return nil
}

// review completes p with a dry run of a study, and shows it.
func (v *visit) review(st *forayv1.Study, p reviewPage) error {
	if err := v.checkName(p.Name); err != nil {
		return err
	}
	res, err := v.ops.SubmitRun(v.ctx,
		&forayv1.SubmitRunRequest{Study: st, RunId: p.Name, Notices: p.Notices, DryRun: true})
	if err != nil {
		return err
	}
	workers, err := v.ops.ListWorkers(v.ctx, &forayv1.ListWorkersRequest{})
	if err != nil {
		return err
	}
	hasPlace := func(s *forayv1.Subject) bool { return s.Site+s.Folder != "" }
	searchesWeb := func(w *forayv1.Announcement) bool { return slices.Contains(w.Tools, "web_search") }
	p.Unsourced = len(st.Sources)+len(st.Tasks) == 0 && !st.Rules.GetWikipedia() &&
		!slices.ContainsFunc(st.Subjects, hasPlace) && !slices.ContainsFunc(workers.Workers, searchesWeb)
	if p.Since != "" && p.Since != service.Last {
		since, err := v.ops.GetRunPart(v.ctx, &forayv1.GetRunPartRequest{RunId: p.Since})
		if err != nil {
			return err
		}
		earlier := runPage{v, since.Run}
		p.Adopts = earlier.Mine() && earlier.SavedStudy() == ""
	}
	p.runPage = runPage{v, res.Run}
	p.Estimate = res.Estimate
	p.Packed = pack(st)
	v.Title = "Review the study"
	return v.show("review.html", p)
}

// reviewed carries out one of the buttons of the review.
func (v *visit) reviewed() error {
	st, err := v.unpack()
	if err != nil {
		return err
	}
	switch v.r.PathValue("action") {
	case "edit":
		f := v.formOf("new", st)
		f.Action = "/new"
		f.Name = v.form("name")
		f.Since = v.form("since")
		return f.draw(http.StatusOK)
	case "download":
		if _, err := study.Normalize(st); err != nil {
			return invalid(err)
		}
		v.w.Header().Set("Content-Type", "application/yaml")
		v.w.Header().Set("Content-Disposition", `attachment; filename="study.yaml"`)
		_, _ = v.w.Write(studyfile.Marshal(st)) // the browser may have left
		return nil
	case "save":
		return v.saveNew(st)
	case "start":
		req := &forayv1.SubmitRunRequest{Study: st, RunId: cmp.Or(v.form("name"), v.form("id")), Since: v.form("since")}
		req.Notices = v.notices()
		res, err := v.ops.SubmitRun(v.ctx, req)
		if err != nil {
			return err
		}
		return v.started(res.Run, res.Existed)
	}
	return errNoPage
}

// notices are what reading a form had to guess, as its review carries them.
func (v *visit) notices() (all []string) {
	for _, notice := range v.r.PostForm["notice"] {
		all = append(all, tidy(notice))
	}
	return all
}

// started leads to a run that a form asked for, and says so if it is not a new one.
func (v *visit) started(run *forayv1.Run, existed bool) error {
	if existed {
		return v.redirect(runPath(run.Id) + "?done=existed")
	}
	return v.redirect(runPath(run.Id))
}

// repeatOf returns the study that would do a run again, under the same caps.
func repeatOf(run *forayv1.Run) *forayv1.Study {
	st := discovery.Asked(run)
	if run.AskedCostMicros > 0 {
		st.Limits.CostMicros = &run.AskedCostMicros
	}
	if run.Usage.GetCostUnknown() { // a cap on money would be refused
		st.Limits.CostMicros = nil
	}
	return st
}

// again reviews a run's study. That of a saved study's run is the study as it is saved now, and starts in it.
func (v *visit) again() error {
	run, err := v.whole(v.r.PathValue("run"))
	if err != nil {
		return err
	}
	home, err := v.homeOf(run)
	switch {
	case err != nil:
		return err
	case home == nil:
		return v.review(repeatOf(run), reviewPage{Since: run.Id, Saving: v.query("save") != ""})
	case !home.Mine():
		return v.review(repeatOf(run), reviewPage{Since: run.Id, Outside: home.Saved})
	}
	v.Tab = "studies"
	return v.review(home.Saved.Study, reviewPage{Home: home})
}

// homeOf returns the saved study of a run. It returns nil if there is none, or it has been deleted.
func (v *visit) homeOf(run *forayv1.Run) (*studyPage, error) {
	if run.SavedStudy == "" || !v.Serving() {
		return nil, nil
	}
	p, err := v.study(run.SavedStudy)
	// Another study may have been saved under the name since.
	if connect.CodeOf(err) == connect.CodeNotFound || err == nil && !p.kept(run.Id) {
		return nil, nil
	}
	return &p, err
}
