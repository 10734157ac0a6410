package render

import (
	"cmp"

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
}

// gaps lists unfinished findings in the report's order, then unfinished tasks.
func gaps(run *forayv1.Run) []gap {
	var out []gap
	for _, f := range run.GetFindings() {
		if status := gapStatus(run, f); status != "" {
			out = append(out, gap{Finding: f.GetId(), Subject: f.GetSubject(), Aspect: f.GetAspect(), Status: status, Reason: f.GetReason()})
		}
	}
	for _, t := range run.GetTasks() {
		if s := t.GetStatus(); s == forayv1.TaskStatus_TASK_STATUS_FAILED || s == forayv1.TaskStatus_TASK_STATUS_SKIPPED {
			out = append(out, gap{
				Task: t.GetSpec().GetId(), Subject: t.GetSpec().GetSubject(),
				Status: enumWord(s, "TASK_STATUS_"), Reason: cmp.Or(t.GetError(), t.GetStopReason()),
			})
		}
	}
	return out
}

// gapStatus says why f is a gap, or is empty. not_found is an answer, and so
// is an excerpt when no model was asked for.
func gapStatus(run *forayv1.Run, f *forayv1.Finding) string {
	switch status := findingStatus(f); {
	case status == "blocked", status == "failed", status == "out_of_budget":
		return status
	case f.GetStale():
		return "stale"
	case status == "excerpt" && run.GetModel() != "":
		return status
	}
	return ""
}
