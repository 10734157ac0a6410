package web

import (
	"slices"
	"strconv"
	"time"

	"github.com/foray/foray/internal/domain/discovery"
	"github.com/foray/foray/internal/domain/history"
	"github.com/foray/foray/internal/output/render"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const (
	studyRunsPerPage = 50
	// costBars is how many of a study's runs have a bar.
	costBars = 52
)

// studyNotes says what stands between a study's current results and the present.
type studyNotes struct {
	studyPage
	// Shown is the run whose results the page has.
	Shown string
	// Later is a summary of the latest run, if that has no results: it is under way, failed or was cancelled.
	Later *forayv1.Run
}

func (p studyPage) notes(shown string) (studyNotes, error) {
	n := studyNotes{studyPage: p, Shown: shown}
	last := p.Last()
	if last == nil || last.Deleted || last.RunId == p.CurrentRunId && ended(last) {
		return n, nil
	}
	part, err := p.ops.GetRunPart(p.ctx, &forayv1.GetRunPartRequest{RunId: last.RunId})
	n.Later = part.GetRun()
	return n, err
}

func ended(run *forayv1.StudyRun) bool {
	return !slices.Contains([]string{"running", "waiting", "paused"}, render.Status(run.Status))
}

// studyStatus answers the script of a study's page, which thus need not draw the matrix again.
func (v *visit) studyStatus() error {
	p, err := v.visitStudy("")
	if err != nil {
		return err
	}
	notes, err := p.notes(v.query("shown"))
	if err != nil {
		return err
	}
	return v.show("study-notes", notes)
}

// homePage is a study's current matrix, and what changed with it.
type homePage struct {
	studyNotes
	// Run is nil until a run has results. So is Update.
	Run    *forayv1.Run
	View   render.View
	Update *feedItem
}

// Edited reports whether the study now has other subjects or questions than its current run had.
func (p homePage) Edited() bool {
	now, then := p.Saved.Study, discovery.Asked(p.Run)
	sameName := func(a, b *forayv1.Subject) bool { return a.Name == b.Name }
	sameQuestion := func(a, b *forayv1.Aspect) bool { return a.Question == b.Question }
	return p.Saved.SavedAt.AsTime().After(p.Run.CreatedAt.AsTime()) &&
		(now.Subjects != nil && !slices.EqualFunc(now.Subjects, then.Subjects, sameName) ||
			now.Aspects != nil && !slices.EqualFunc(now.Aspects, then.Aspects, sameQuestion))
}

func (v *visit) home() error {
	head, err := v.visitStudy("now")
	if err != nil {
		return err
	}
	var p homePage
	p.studyNotes, err = head.notes(head.CurrentRunId)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(head.Runs, func(r *forayv1.StudyRun) bool { return r.RunId == head.CurrentRunId })
	if i < 0 {
		return v.show("home.html", p)
	}
	p.Run, err = v.whole(head.CurrentRunId)
	if err != nil {
		return err
	}
	p.View = render.NewView(p.Run, cellsOf(p.Run))
	update := history.Update(p.Run)
	update.Run = head.Runs[i]
	p.Update = head.feedItem(update)
	return v.show("home.html", p)
}

// studyRunsPage is a study's runs and what they cost.
type studyRunsPage struct {
	studyPage
	Listed []*forayv1.StudyRun
	// Bars are the latest runs, the oldest first, and Peak is the dearest one's cost.
	Bars []*forayv1.StudyRun
	Peak int64
	// Recent is what the runs of the last costDays days used, and Mean what a run does.
	Recent, Mean *forayv1.Usage
	Newer, Older string
}

func (v *visit) studyRuns() error {
	head, err := v.visitStudy("runs")
	if err != nil {
		return err
	}
	p := studyRunsPage{studyPage: head, Recent: &forayv1.Usage{}}
	total := len(p.Runs)
	page, _ := strconv.Atoi(v.query("page")) // zero is the first
	page = max(0, min(page, (total-1)/studyRunsPerPage))
	end := min(total, (page+1)*studyRunsPerPage)
	p.Listed = p.Runs[page*studyRunsPerPage : end]
	if page > 0 {
		p.Newer = "?page=" + strconv.Itoa(page-1)
	}
	if end < total {
		p.Older = "?page=" + strconv.Itoa(page+1)
	}
	p.Mean = &forayv1.Usage{
		CostMicros: p.Usage.GetCostMicros() / int64(max(1, total)), CostUnknown: p.Usage.GetCostUnknown(),
	}
	since := time.Now().AddDate(0, 0, -costDays)
	for i, run := range slices.Backward(p.Runs) {
		if i < costBars {
			p.Bars = append(p.Bars, run)
			p.Peak = max(p.Peak, run.Usage.GetCostMicros())
		}
		if run.CreatedAt.AsTime().After(since) {
			p.Recent.CostMicros += run.Usage.GetCostMicros()
			p.Recent.CostUnknown = p.Recent.CostUnknown || run.Usage.GetCostUnknown()
		}
	}
	return v.show("study-runs.html", p)
}
