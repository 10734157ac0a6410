package cli

import (
	"fmt"
	"io"

	"github.com/foray/foray/internal/domain/discovery"
	"github.com/foray/foray/internal/output/display"
	"github.com/foray/foray/internal/output/render"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const mostLeftOutShown = 20

// writeCandidates says how a run's search for its subjects went, and which candidates it left out and why.
func writeCandidates(w io.Writer, run *forayv1.Run) {
	found := render.CandidatesOf(run)
	if found == nil {
		return
	}
	line := func(format string, args ...any) { _, _ = fmt.Fprintln(w, display.Line(fmt.Sprintf(format, args...))) }
	line("%s. %s", found.Counts, found.Stop)
	shown := first(found.LeftOut, mostLeftOutShown)
	for _, c := range shown {
		line("- %s: %s", c.Tag.Label, display.Join(": ", display.Join("=", c.Name, c.URL), display.Clip(c.Reason, 200)))
	}
	if more := len(found.LeftOut) - len(shown); more > 0 {
		line("%s left out: see the report.", display.Count(more, "more candidate"))
	}
}

// explainSearchStop gives the way to go on with a search for subjects that stopped early. It keeps the verdicts so far.
func (r reporter) explainSearchStop() {
	fork := r.settings.CommandLine("fork " + r.run.Id)
	nothingFound := len(r.run.Study.Subjects) == 0
	switch reason := r.run.Discovery.GetStopReason(); {
	case nothingFound && r.run.StopReason != "": // explainGaps names the cap
	case nothingFound && reason == discovery.StopSearchFailed:
		r.sayf("To search again: %s", r.resumeLine())
	case reason == discovery.StopMaxSubjects:
		r.sayf("To look for more, add a higher --max-subjects to: %s", fork)
	case reason == discovery.StopBudget:
		r.sayf("To look for more, add higher caps, such as --max-cost, to: %s", fork)
	case reason == discovery.StopSearchFailed:
		r.sayf("To search again: %s", fork)
	}
}
