package deliver

import (
	"testing"

	"github.com/foray/foray/internal/domain/discovery"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func TestAWeekIsNotQuietIfTheSearchForVendorsWasCutShort(t *testing.T) {
	t.Parallel()
	for reason, want := range map[string]string{
		discovery.StopNothingNew:   "No changes",
		discovery.StopSearchFailed: "search for new vendors cut short; no change in the rest",
	} {
		run := &forayv1.Run{Since: "last-week", Discovery: &forayv1.Discovery{StopReason: reason}}
		if got := changeSummary(run); got != want {
			t.Errorf("after %s the summary is %q", reason, got)
		}
	}
}
