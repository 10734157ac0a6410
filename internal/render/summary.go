package render

import (
	"fmt"
	"time"
)

// figure is a headline number with a line of detail.
type figure struct{ Label, Value, Detail string }

// share is how many findings have one status. X and Width place it in a bar.
type share struct {
	Tag             tag
	Count, X, Width string
}

func (r *report) addSummary() {
	l, run := r.labels, r.run
	if r.demo() {
		r.Notes = append(r.Notes, l["fictional_note"])
	}
	if s := r.Status.Key; s == "running" || s == "waiting" || s == "paused" {
		r.Notes = append(r.Notes, l["unfinished_note"])
	}
	if reason := Line(run.GetStopReason()); reason != "" {
		r.Notes = append(r.Notes, l.format("stopped_note", l.get(reason)))
	}
	if cause := Line(run.GetError()); cause != "" {
		r.Notes = append(r.Notes, l.format("pair", r.Status.Label, cause))
	}
	if r.Model == "" {
		r.Notes = append(r.Notes, l["no_model_note"])
	}
	r.addCoverage()

	quotes := 0
	for _, c := range r.cells {
		quotes += len(c.Quotes)
	}
	u := run.GetUsage()
	cost := USD(u.GetCostMicros())
	if u.GetCostUnknown() && u.GetCostMicros() == 0 {
		cost = l["cost_unknown"]
	} else if u.GetCostUnknown() {
		cost = l.format("at_least", cost)
	}
	tally := func(key string, n int64) string { return l.pair(key, l.count(int(n))) }
	r.Figures = []figure{
		{l["sources"], l.count(len(r.Sources)), tally("quotes", int64(quotes))},
		{l["cost"], cost, tally("model_calls", u.GetModelCalls()) + " · " + tally("tokens", u.GetInputTokens()+u.GetOutputTokens())},
		{l["time"], r.duration(run.GetElapsed().AsDuration()), tally("tool_calls", u.GetToolCalls())},
	}
}

// addCoverage counts the matrix's cells, or for a plain goal its findings.
func (r *report) addCoverage() {
	l, cells := r.labels, r.cells
	if r.Matrix != nil {
		cells = cells[:len(cells)-len(r.Findings)]
	}
	counts := map[string]int{}
	for _, c := range cells {
		for _, t := range c.Tags {
			counts[t.Key]++
		}
	}
	label, covered := l["answered"], counts["supported"]+counts["pinned"]+counts["conflicting"]
	if r.Model == "" {
		label, covered = l["with_excerpt"], covered+counts["excerpt"]
	}
	r.Coverage = figure{Label: label, Value: l.format("of", l.count(covered), l.count(len(cells)))}

	var filters []tag
	done := 0
	for _, key := range []string{"supported", "pinned", "conflicting", "excerpt", "not_found", "blocked", "out_of_budget", "failed", "pending"} {
		if n := counts[key]; n > 0 {
			total := float64(len(cells))
			r.Shares = append(r.Shares, share{r.tag(key), l.count(n), percentage(float64(done) / total), percentage(float64(n) / total)})
			filters = append(filters, r.tag(key))
			done += n
		}
	}
	for _, key := range []string{"changed", "stale", "source_changed"} {
		if counts[key] > 0 {
			filters = append(filters, r.tag(key))
		}
	}
	if r.Matrix != nil {
		r.Matrix.Filters = filters
	}
}

func (r *report) duration(d time.Duration) string {
	if d < 10*time.Second {
		return r.labels.number(d.Round(100*time.Millisecond).Seconds(), 1) + " s"
	}
	switch s := int(d.Round(time.Second).Seconds()); {
	case s < 60:
		return fmt.Sprintf("%d s", s)
	case s < 3600:
		return fmt.Sprintf("%d min %d s", s/60, s%60)
	default:
		return fmt.Sprintf("%d h %d min", s/3600, s%3600/60)
	}
}

func percentage(fraction float64) string { return fmt.Sprintf("%.2f%%", 100*fraction) }
