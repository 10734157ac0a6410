// Package coverage says which findings leave their question open. A run's
// status, its reports and its messages all ask here, so they agree.
package coverage

import (
	"github.com/foray/foray/internal/domain/enum"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// The words of Gap and Cause. All but Stale, Partial and Cancelled are those of a finding's status.
const (
	Blocked   = "blocked"
	Failed    = "failed"
	Excerpt   = "excerpt"
	Stale     = "stale"
	Partial   = "partial"
	Cancelled = "cancelled"
)

// Gap says why a finding of a run with the given model is a gap, or is empty.
// not_found is an answer, and an excerpt is all that a run without a model can give.
func Gap(f *forayv1.Finding, model string) string {
	status := f.GetStatus()
	switch status {
	case forayv1.FindingStatus_FINDING_STATUS_BLOCKED, forayv1.FindingStatus_FINDING_STATUS_FAILED,
		forayv1.FindingStatus_FINDING_STATUS_OUT_OF_BUDGET:
		return enum.Word(status)
	}
	if f.GetStale() {
		return Stale
	}
	if status == forayv1.FindingStatus_FINDING_STATUS_EXCERPT && model != "" {
		return enum.Word(status)
	}
	if f.GetPartial() {
		return Partial
	}
	return ""
}

// Cause is Gap for counts that people read. It sets apart the cells that a cancel left undone,
// which data files have as failed or stale.
func Cause(f *forayv1.Finding, model string) string {
	if f.GetCancelled() {
		return Cancelled
	}
	return Gap(f, model)
}

// Open reports whether a finding is a gap, or is still pending.
func Open(f *forayv1.Finding, model string) bool {
	return f.GetStatus() == forayv1.FindingStatus_FINDING_STATUS_UNSPECIFIED || Gap(f, model) != ""
}

// Unchecked reports whether a run could not tell whether a cell has changed. A partial answer was checked.
func Unchecked(f *forayv1.Finding, model string) bool {
	gap := Gap(f, model)
	return gap != "" && gap != Partial || f.GetUncompared() != ""
}
