package coverage

import (
	"testing"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func TestGap(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		status, model string
		stale         bool
		gap           string
		open          bool
	}{
		{status: "SUPPORTED"},
		{status: "CONFLICTING"},
		{status: "NOT_FOUND"},
		{status: "EXCERPT"},
		{status: "UNSPECIFIED", open: true},
		{status: "EXCERPT", model: "m", gap: "excerpt", open: true},
		{status: "SUPPORTED", stale: true, gap: "stale", open: true},
		{status: "BLOCKED", stale: true, gap: "blocked", open: true},
		{status: "FAILED", gap: "failed", open: true},
		{status: "OUT_OF_BUDGET", gap: "out_of_budget", open: true},
	} {
		status := forayv1.FindingStatus(forayv1.FindingStatus_value["FINDING_STATUS_"+c.status])
		f := &forayv1.Finding{Status: status, Stale: c.stale}
		if Gap(f, c.model) != c.gap || Open(f, c.model) != c.open {
			t.Errorf("%+v has the gap %q, and is open: %t", c, Gap(f, c.model), Open(f, c.model))
		}
	}
}

func TestACellHasOneCause(t *testing.T) {
	t.Parallel()
	const supported, failed = forayv1.FindingStatus_FINDING_STATUS_SUPPORTED, forayv1.FindingStatus_FINDING_STATUS_FAILED
	for f, want := range map[*forayv1.Finding]string{
		{Status: supported}:                               "",
		{Status: supported, Partial: true}:                Partial,
		{Status: supported, Partial: true, Stale: true}:   Stale,
		{Status: supported, Stale: true, Cancelled: true}: Cancelled,
		{Status: failed}:                                  Failed,
		{Status: failed, Cancelled: true}:                 Cancelled,
	} {
		if got := Cause(f, "m"); got != want {
			t.Errorf("%v has the cause %q, want %q", f, got, want)
		}
	}
}
