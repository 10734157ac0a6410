package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/foray/foray/internal/domain/coverage"
	"github.com/foray/foray/internal/domain/enum"
	"github.com/foray/foray/internal/output/display"
	"github.com/foray/foray/internal/output/render"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func cost(u *forayv1.Usage) string {
	if u.GetCostUnknown() {
		return "cost unknown"
	}
	return display.USD(u.GetCostMicros())
}

func tokens(u *forayv1.Usage) int64 { return u.GetInputTokens() + u.GetOutputTokens() }

// used gives the parts of some usage that are not zero.
func used(u *forayv1.Usage) string {
	var parts []string
	if u.GetToolCalls() > 0 {
		parts = append(parts, display.Count(u.ToolCalls, "tool call"))
	}
	if tokens(u) > 0 {
		parts = append(parts, display.Count(tokens(u), "token"))
	}
	if u.GetCostMicros() > 0 || u.GetCostUnknown() {
		parts = append(parts, cost(u))
	}
	return strings.Join(parts, ", ")
}

// outcome says how a run stands, and what it has found.
func outcome(run *forayv1.Run) string {
	byStatus := map[forayv1.FindingStatus]int{}
	var partial, stale, cancelled int
	for _, f := range run.Findings {
		switch coverage.Cause(f, run.Model) {
		case coverage.Cancelled:
			cancelled++
		case coverage.Stale:
			stale++
		case coverage.Partial:
			partial++
		default:
			byStatus[f.Status]++
		}
	}
	var parts []string
	for _, status := range slices.Sorted(maps.Keys(byStatus)) {
		if status == forayv1.FindingStatus_FINDING_STATUS_EXCERPT {
			parts = append(parts, display.Count(byStatus[status], "unjudged excerpt"))
			continue
		}
		word := strings.NewReplacer("_", " ", "unspecified", "pending").Replace(enum.Word(status))
		parts = append(parts, display.Number(byStatus[status])+" "+word)
	}
	if partial > 0 {
		parts = append(parts, display.Count(partial, "partial answer"))
	}
	if stale > 0 {
		parts = append(parts, display.Number(stale)+" stale")
	}
	if cancelled > 0 {
		parts = append(parts, display.Number(cancelled)+" not researched")
	}
	found := cmp.Or(strings.Join(parts, ", "), "no findings")
	line := fmt.Sprintf("Run %s is %s: %s.", run.Id, enum.Word(run.Status), found)
	if run.Status == forayv1.RunStatus_RUN_STATUS_FAILED || run.Error != "" && len(run.Answered) > 0 {
		line += " Cause: " + run.Error
	}
	return line
}

func spend(run *forayv1.Run) string {
	u := run.Usage
	money := cost(u)
	if !u.CostUnknown {
		money += " of " + display.USD(run.Study.Limits.GetCostMicros())
	}
	line := fmt.Sprintf("Used %s, %s, %s, %s, in %s.",
		display.Count(u.ToolCalls, "tool call"), display.Count(u.ModelCalls, "model call"),
		display.Count(tokens(u), "token"), money, display.ShortDuration(run.Elapsed.AsDuration()))
	if u.UnconfirmedCalls > 0 {
		line += fmt.Sprintf(" %s got no reply. %s", display.Count(u.UnconfirmedCalls, "call"), render.Unconfirmed(u))
	}
	return strings.TrimSpace(line)
}

// first returns at most n of items.
func first[T any](items []T, n int) []T { return items[:min(len(items), n)] }

func localTime(t time.Time) string { return t.Local().Format("2006-01-02 15:04") }
