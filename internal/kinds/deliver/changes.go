package deliver

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/foray/foray/internal/domain/coverage"
	"github.com/foray/foray/internal/domain/discovery"
	"github.com/foray/foray/internal/output/display"
	"github.com/foray/foray/internal/output/render"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// changeSummary counts what changed and what was not checked. It says "No changes" only if all was checked.
func changeSummary(run *forayv1.Run) string {
	if run.Since == "" {
		return "Nothing to compare with yet"
	}
	var parts []string
	add := func(n int, noun, rest string) {
		if n > 0 {
			parts = append(parts, display.Count(n, noun)+rest)
		}
	}
	check := run.PageCheck
	add(len(run.Changes), "change", "")
	add(len(run.PageChanges)+int(check.GetChangesOmitted()), "page edit", "")
	quiet := len(parts) == 0
	add(len(uncheckedFindings(run)), "answer", " not checked")
	add(len(check.GetUnchecked())+int(check.GetUncheckedOmitted()), "page", " not compared")
	if discovery.CutShort(run.Discovery) {
		parts = append(parts, "search for new vendors cut short")
	}
	switch {
	case len(parts) == 0:
		return "No changes"
	case quiet:
		return strings.Join(parts, ", ") + "; no change in the rest"
	}
	return strings.Join(parts, ", ")
}

// checkedLine says how much a run looked at, so that a quiet week can be believed.
func checkedLine(run *forayv1.Run) string {
	all := len(run.Findings)
	line := fmt.Sprintf("Checked %s of %s", display.Number(all-len(uncheckedFindings(run))), display.Count(all, "answer"))
	if n := len(run.Study.GetSubjects()); n > 0 {
		line += " for " + display.Count(n, "subject")
	}
	if run.Since != "" {
		line += " against run " + display.Line(run.Since) + " of " + run.SinceAt.AsTime().Format(time.DateOnly)
	}
	return display.Join(" ", line+".", render.PageCheckLine(run.PageCheck))
}

// changeSections lists what changed, the most important first.
func changeSections(run *forayv1.Run) []section {
	var watched, important, other, behind []string
	for _, c := range run.PageChanges {
		line := display.Join(" · ", display.Clip(c.Subject, 40), render.PageChangeLine(c))
		switch {
		case c.Watched:
			watched = append(watched, line)
		case slices.ContainsFunc(run.Changes, func(answer *forayv1.Change) bool { return isBehind(c, answer) }):
			behind = append(behind, line)
		case c.Important:
			important = append(important, line)
		default:
			other = append(other, line)
		}
	}
	answers := slices.Clone(run.Changes)
	slices.SortStableFunc(answers, func(a, b *forayv1.Change) int { return cmp.Compare(weight(b), weight(a)) })
	return []section{
		{"What you watch for", watched},
		{"Changed answers", mapText(answers, changeLine)},
		{"Important page edits", important},
		{"Other page edits", other},
		{"Edits behind the changed answers", behind},
	}
}

// isBehind reports whether an edit is only a changed answer's quote, which the reader has seen already.
func isBehind(edit *forayv1.PageChange, answer *forayv1.Change) bool {
	return edit.Subject == answer.After.GetSubject() && edit.After != "" &&
		slices.ContainsFunc(answer.After.GetEvidence(), func(e *forayv1.Evidence) bool {
			return e.Url == edit.Url && strings.TrimSpace(e.Quote) == edit.After
		})
}

// weight puts prices first, by the size of their move, and edits that nothing has judged last.
func weight(c *forayv1.Change) (w float64) {
	if c.Kind == forayv1.ChangeKind_CHANGE_KIND_EDIT {
		return -1
	}
	for _, m := range c.Prices {
		w = max(w, 1+math.Abs(m.After-m.Before)/max(m.Before, m.After, 1))
	}
	return w
}

func changeLine(c *forayv1.Change) string {
	line := cellName(cmp.Or(c.After, c.Before)) + " — " + answer(c.Before) + " → " + answer(c.After)
	if note := render.ChangeNote(c); note != "" {
		line += " (" + note + ")"
	}
	return line
}

// uncheckedFindings returns those of which the run cannot say that they stand.
func uncheckedFindings(run *forayv1.Run) []*forayv1.Finding {
	return slices.DeleteFunc(slices.Clone(run.Findings), func(f *forayv1.Finding) bool {
		return !coverage.Unchecked(f, run.Model)
	})
}

// uncheckedSection lists the cells that were not checked, those with one cause together, and then the pages.
func uncheckedSection(run *forayv1.Run) section {
	type cause struct{ subject, text string }
	var causes []cause
	cells := map[cause][]*forayv1.Finding{}
	for _, f := range uncheckedFindings(run) {
		c := cause{f.Subject, display.Join(": ", strings.ReplaceAll(coverage.Gap(f, run.Model), "_", " "), f.Reason)}
		if f.Uncompared != "" {
			c.text = "not compared: " + f.Uncompared
		}
		if cells[c] == nil {
			causes = append(causes, c)
		}
		cells[c] = append(cells[c], f)
	}
	s := section{heading: "Could not be checked"}
	for _, c := range causes {
		name := cellName(cells[c][0])
		if more := len(cells[c]) - 1; more > 0 {
			name += fmt.Sprintf(" and %d more", more)
		}
		s.lines = append(s.lines, name+" — "+display.Clip(c.text, 240))
	}
	listed := map[cause]bool{}
	for _, u := range slices.Concat(run.PageCheck.GetUnchecked(), run.Unread) {
		if page := (cause{u.Subject, u.Url}); !listed[page] {
			listed[page] = true
			name := display.Join(" · ", display.Clip(u.Subject, 40), display.Clip(u.Url, 160))
			s.lines = append(s.lines, name+" — "+display.Clip(u.Reason, 240))
		}
	}
	if n := run.PageCheck.GetUncheckedOmitted() + run.UnreadOmitted; n > 0 {
		s.lines = append(s.lines, display.Count(n, "more page"))
	}
	return s
}
