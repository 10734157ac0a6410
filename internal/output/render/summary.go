package render

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/foray/foray/internal/output/display"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// figure is a headline number with a line of detail.
type figure struct{ Label, Value, Detail string }

// share is how many findings have one status. X and Width place it in a bar.
type share struct {
	Tag             tag
	Count, X, Width string
}

// The keys of a cell's first tag, and of those that may follow it.
var (
	statusKeys = []string{
		"supported", "derived", "pinned", "conflicting", "partial", "excerpt",
		"not_found", "blocked", "out_of_budget", "failed", notResearched, "pending",
	}
	markKeys = []string{"refused", "changed", "stale", "source_changed"}
)

func ended(run *forayv1.Run) bool {
	s := Status(run.GetStatus())
	return s != "running" && s != "waiting" && s != "paused"
}

// Researching reports whether a run's findings may still change by themselves.
func Researching(run *forayv1.Run) bool {
	return !ended(run) && run.GetResearch() == forayv1.RunStatus_RUN_STATUS_UNSPECIFIED
}

// OnlyPassages reports whether a run has done research, and without a model. It takes a summary too.
func OnlyPassages(run *forayv1.Run) bool {
	hasQuotes := func(f *forayv1.Finding) bool { return len(f.GetEvidence()) > 0 }
	begun := run.GetProgress().GetDone() > 0 || slices.ContainsFunc(run.GetFindings(), hasQuotes)
	return run.GetModel() == "" && begun
}

func (r *report) addSummary() {
	r.addNotes()
	r.addCoverage()
	r.addFigures()
}

func (r *report) addNotes() {
	l := r.labels
	run := r.run
	if r.demo() {
		r.Notes = append(r.Notes, l["fictional_note"])
	}
	if r.Status.Key == "waiting" {
		r.Notes = append(r.Notes, l["waiting_note"])
	}
	if Researching(run) {
		r.Notes = append(r.Notes, l["unfinished_note"])
	} else if !ended(run) {
		r.Notes = append(r.Notes, l.format("sending_note", l.get("run_"+Status(run.GetResearch()))))
	}
	if reason := display.Line(run.GetStopReason()); reason != "" {
		r.Notes = append(r.Notes, l.format("stopped_note", l.get(reason)))
	}
	r.addSearchNote()
	if cause := display.Line(run.GetError()); cause != "" {
		r.Notes = append(r.Notes, l.format("pair", r.Status.Label, cause))
	}
	if OnlyPassages(run) {
		r.Notes = append(r.Notes, l["no_model_note"])
	}
}

func (r *report) addFigures() {
	l := r.labels
	quotes := 0
	for _, c := range r.cells {
		quotes += len(c.Quotes)
	}
	u := r.run.GetUsage()
	tally := func(key string, n int64) string { return l.pair(key, l.count(int(n))) }
	calls := tally("model_calls", u.GetModelCalls()) + " · " + tally("tokens", u.GetInputTokens()+u.GetOutputTokens())
	if unconfirmed := l.unconfirmed(u); unconfirmed != "" {
		calls += " · " + unconfirmed
	}
	r.Figures = []figure{
		{l["sources"], l.count(len(r.Sources)), tally("quotes", int64(quotes))},
		{l["cost"], l.cost(u), calls},
		{l["time"], l.duration(r.run.GetElapsed().AsDuration()), tally("tool_calls", u.GetToolCalls())},
	}
}

// addCoverage counts questions, however many findings answer each.
func (r *report) addCoverage() {
	l := r.labels
	cells := r.questions()
	counts := map[string]int{}
	marked := map[string]bool{}
	for _, c := range cells {
		// A stale value is an earlier run's answer, and this run has none.
		if c.finding.GetStale() {
			counts["stale"]++
		} else {
			counts[c.Status()]++
		}
		for _, t := range c.Tags {
			marked[t.Key] = true
		}
	}
	covered := counts["supported"] + counts["derived"] + counts["pinned"] + counts["conflicting"]
	r.Coverage = figure{Label: l["answered"], Value: l.format("of", l.count(covered), l.count(len(cells)))}

	var filters []tag
	done := 0
	for _, key := range append(slices.Clip(statusKeys), "stale") {
		if n := counts[key]; n > 0 {
			total := float64(len(cells))
			r.Shares = append(r.Shares, share{
				Tag: r.shareTag(key), Count: l.count(n),
				X: percentage(float64(done) / total), Width: percentage(float64(n) / total),
			})
			done += n
		}
	}
	for _, key := range slices.Concat(statusKeys, markKeys) {
		if marked[key] {
			filters = append(filters, r.tag(key))
		}
	}
	if r.Matrix != nil {
		r.Matrix.Filters = filters
	}
}

// shareTag counts excerpts as what they are beside the answers.
func (r *report) shareTag(key string) tag {
	t := r.tag(key)
	if key == "excerpt" {
		t.Label = r.labels["unjudged"]
	}
	return t
}

func (l labels) cost(u *forayv1.Usage) string {
	switch {
	case !u.GetCostUnknown():
		return display.USD(u.GetCostMicros())
	case u.GetCostMicros() == 0:
		return l["cost_unknown"]
	}
	return l.format("at_least", display.USD(u.GetCostMicros()))
}

func (l labels) duration(d time.Duration) string {
	return strings.Replace(display.Duration(d), ".", l["decimal"], 1)
}

func percentage(fraction float64) string { return fmt.Sprintf("%.2f%%", 100*fraction) }
