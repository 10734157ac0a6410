package web

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/foray/foray/internal/domain/coverage"
	"github.com/foray/foray/internal/domain/page"
	"github.com/foray/foray/internal/domain/plan"
	"github.com/foray/foray/internal/runtime/journal"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// stepsShown is how many steps of a task a cell links to. The task's page has them all.
const stepsShown = 12

// cellTask is a task that researched a cell.
type cellTask struct {
	taskRow
	// Steps are given only for a cell without an answer. More counts those left out.
	Steps []stepLink
	More  int
}

type stepLink struct {
	Href, Text string
	Failed     bool
}

// Doing says what the task was for.
func (t cellTask) Doing() string {
	known := map[string]string{plan.KindSearch: "Finding pages", plan.KindSummarize: "Answering from them"}
	return cmp.Or(known[t.Spec.Kind], label(t.Spec.Kind))
}

// Unanswered reports whether the cell is empty, or holds less than an answer of this run's.
func (p cellPage) Unanswered() bool {
	f := p.Cell.Finding
	return f.Status == forayv1.FindingStatus_FINDING_STATUS_NOT_FOUND || coverage.Gap(f, p.Run.Model) != ""
}

// MayRedo reports whether the caller can have the cell researched again. A pin would hide what came of it.
func (p cellPage) MayRedo() bool {
	return p.MayResume() && plan.CheckRedo(p.Run, p.Cell.Finding) == nil && p.Cell.Status() != "pinned"
}

// Words are those that the search went by, for a cell whose task ended before it could say so itself.
func (p cellPage) Words() []string {
	f := p.Cell.Finding
	i := slices.IndexFunc(p.Run.Study.Aspects, func(a *forayv1.Aspect) bool { return a.Question == f.Aspect })
	searched := slices.ContainsFunc(p.Work, func(t cellTask) bool { return len(t.Steps) > 0 })
	if i < 0 || !searched || len(f.Searched.GetWords()) > 0 {
		return nil
	}
	return p.Run.Study.Aspects[i].Words
}

func (p cellPage) work() (tasks []cellTask, err error) {
	f := p.Cell.Finding
	for _, t := range p.Run.Tasks {
		spec := t.Spec
		implied := len(spec.Aspects) == 0 && (f.Subject != "" || spec.Brief == f.Aspect)
		covers := implied || slices.Contains(spec.Aspects, f.Aspect)
		if spec.Subject != f.Subject || !covers || t.Replaced || plan.RoleOf(spec) != plan.Research {
			continue
		}
		task := cellTask{taskRow: newTaskRow(p.Run.Id, t, axis{})}
		if p.Unanswered() && len(t.Attempts) > 0 {
			res, err := p.ops.GetJournal(p.ctx, &forayv1.GetJournalRequest{RunId: p.Run.Id, TaskId: spec.Id})
			if err != nil {
				return nil, err
			}
			task.addSteps(journal.Of(res.Entries).Deliveries)
		}
		tasks = append(tasks, task)
	}
	return tasks, nil
}

// addSteps links to the task's exchanges with a model, and to as many of its other calls as there is room for.
func (t *cellTask) addSteps(deliveries []*journal.Delivery) {
	var chats, calls []stepLink
	for _, d := range deliveries {
		for _, s := range d.Steps {
			link := stepLink{Href: fmt.Sprintf("%s/steps/%d", t.Href, s.Intent.Step), Failed: s.Outcome.GetFailure() != nil}
			switch s.Intent.Kind {
			case forayv1.StepKind_STEP_KIND_CHAT:
				link.Text = "What the model saw and said"
				if len(chats) > 0 {
					link.Text += fmt.Sprintf(" (%d)", len(chats)+1)
				}
				chats = append(chats, link)
			case forayv1.StepKind_STEP_KIND_TOOL:
				link.Text = stepRow{Step: s}.Title() + ": " + stepRow{Step: s}.About()
				calls = append(calls, link)
			}
		}
	}
	all := slices.Concat(chats, calls)
	t.Steps = all[:min(len(all), stepsShown)]
	t.More = len(all) - len(t.Steps)
}

// fetched is the result of a fetch: a page, or why there is none.
type fetched struct {
	Page   *page.Page
	Unread string
}

// fetchedOf returns nil for the result of any other call.
func fetchedOf(s stepRow) *fetched {
	var f fetched
	if s.Intent.Name != "fetch" || json.Unmarshal(s.Outcome.GetResponse(), &f) != nil || f == (fetched{}) {
		return nil
	}
	return &f
}
