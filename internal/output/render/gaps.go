package render

import (
	"cmp"
	"slices"
	"strings"

	"github.com/foray/foray/internal/domain/coverage"
	"github.com/foray/foray/internal/domain/enum"
	"github.com/foray/foray/internal/output/display"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// gap is a finding or a task that the run could not finish.
type gap struct {
	Finding string `json:"finding,omitempty"`
	Task    string `json:"task,omitempty"`
	Subject string `json:"subject"`
	Aspect  string `json:"aspect"`
	Status  string `json:"status"`
	Reason  string `json:"reason"`

	cancelled bool
}

// gaps lists unfinished findings in the report's order, then unfinished tasks.
func gaps(run *forayv1.Run) []gap {
	var out []gap
	for _, f := range run.GetFindings() {
		if status := coverage.Gap(f, run.GetModel()); status != "" {
			out = append(out, gap{
				Finding: f.GetId(), Subject: f.GetSubject(), Aspect: f.GetAspect(),
				Status: status, Reason: f.GetReason(), cancelled: f.GetCancelled(),
			})
		}
	}
	for _, t := range run.GetTasks() {
		if t.GetSpec().GetSend() != nil { // a send is no part of the research
			continue
		}
		failed := t.GetStatus() == forayv1.TaskStatus_TASK_STATUS_FAILED
		skipped := t.GetStatus() == forayv1.TaskStatus_TASK_STATUS_SKIPPED
		if failed || skipped && !t.GetReplaced() {
			out = append(out, gap{
				Task: t.GetSpec().GetId(), Subject: t.GetSpec().GetSubject(),
				Status: enum.Word(t.GetStatus()), Reason: cmp.Or(t.GetError(), t.GetStopReason()),
			})
		}
	}
	return out
}

// listedGaps leaves out the skipped tasks of a cancelled run, which only repeat its cells.
func (r *report) listedGaps() []gap {
	all := gaps(r.run)
	if r.run.GetStatus() != forayv1.RunStatus_RUN_STATUS_CANCELLED {
		return all
	}
	skipped := enum.Word(forayv1.TaskStatus_TASK_STATUS_SKIPPED)
	return slices.DeleteFunc(all, func(g gap) bool { return g.Status == skipped })
}

// gapGroup is the gaps of one subject that have the same status and reason.
type gapGroup struct {
	Subject string
	// What names the aspects, or the task.
	What   string
	Tag    tag
	Reason string
}

func (r *report) gapRow(g gap) gapGroup {
	t := r.tag(g.Status)
	if g.cancelled && g.Status == coverage.Failed {
		t = r.tag(notResearched)
	}
	return gapGroup{
		Subject: display.Line(g.Subject),
		What:    cmp.Or(r.labels.pair("task", display.Line(g.Task)), display.Line(g.Aspect)),
		Tag:     t,
		Reason:  cmp.Or(display.Line(g.Reason), t.Help),
	}
}

// groupGaps folds a site that is down into one line instead of one an aspect.
func (r *report) groupGaps() []gapGroup {
	var groups []gapGroup
	var names [][]string
	index := map[gap]int{}
	for _, g := range r.listedGaps() {
		row := r.gapRow(g)
		key := gap{Task: g.Task, Subject: g.Subject, Status: g.Status, Reason: g.Reason}
		i, ok := index[key]
		if !ok {
			i = len(groups)
			index[key] = i
			groups = append(groups, row)
			names = append(names, nil)
		}
		names[i] = append(names[i], row.What)
	}
	for i, n := range names {
		groups[i].What = strings.Join(n, " · ")
		if r.Matrix != nil && groups[i].Subject != "" && len(n) > 1 && slices.Equal(n, r.Matrix.Aspects) {
			groups[i].What = r.labels["all_aspects"]
		}
	}
	return groups
}
