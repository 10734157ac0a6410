package deliver

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/foray/foray/internal/domain/coverage"
	"github.com/foray/foray/internal/domain/value"
	"github.com/foray/foray/internal/output/display"
	"github.com/foray/foray/internal/output/render"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// digest is a message for people to read. Each of its strings is one line of plain text.
type digest struct {
	title string
	// intro says which run this is, and what a reader must know first.
	intro    []string
	sections []section
	// footer says where the rest is, or how to answer.
	footer string
}

// section is a list. Its lines may be long, and are clipped as they are shown.
type section struct {
	heading string
	lines   []string
}

func (m *message) digest() digest {
	run := m.run
	id := display.Line(run.Id)
	since := display.Line(run.Since)
	d := digest{intro: []string{"Run " + id}}
	var topic string
	switch m.content() {
	case waits:
		topic = "Waiting for you"
		d.footer = "To see and answer: foray waits " + id
		d.sections = []section{{"Waits", mapText(m.out.Waits, waitLine)}}
		if n := len(m.answerable); n > 0 {
			d.sections = []section{{"More waits", d.sections[0].lines[n:]}}
		}
	case alerts:
		topic = "Cost alert"
		d.footer = "To see what it has spent: foray status " + id
		d.sections = []section{{"Alerts", m.out.Alerts}}
	case changes, digestContent:
		topic = changeSummary(run)
		d.footer = fmt.Sprintf("For all changes with their quotes: foray diff %s %s", since, id)
		if since == "" {
			d.footer = "For the whole report with its quotes: foray export " + id
		}
		d.intro = append(m.runSummary(), checkedLine(run))
		d.sections = append(changeSections(run), uncheckedSection(run))
	default:
		topic = "Report"
		d.footer = "For the whole report with its quotes: foray export " + id
		if run.Status != forayv1.RunStatus_RUN_STATUS_COMPLETE {
			topic += " (" + render.Status(run.Status) + ")"
		}
		d.intro = m.runSummary()
		if since != "" {
			d.intro = append(d.intro, changeSummary(run)+". "+checkedLine(run))
		}
		d.sections = append(changeSections(run), section{"Takeaways", mapText(run.Takeaways, takeawayLine)},
			uncheckedSection(run), section{"Findings", findingLines(run.Findings)})
	}
	d.title = display.Clip(topic+": "+cmp.Or(display.Line(run.Study.GetGoal()), subjects(run.Study), id), 140)
	d.sections = slices.DeleteFunc(d.sections, func(s section) bool { return len(s.lines) == 0 })
	return d
}

// runSummary says how the research ended, and how far to trust it.
func (m *message) runSummary() []string {
	run := m.run
	gaps, unjudged := 0, 0
	for _, f := range run.Findings {
		if coverage.Gap(f, run.Model) != "" {
			gaps++
		}
		if f.Status == forayv1.FindingStatus_FINDING_STATUS_EXCERPT {
			unjudged++
		}
	}
	cost := display.USD(run.Usage.GetCostMicros())
	if run.Usage.GetCostUnknown() {
		cost = "cost unknown"
	}
	findings := display.Count(len(run.Findings), "finding")
	if unjudged > 0 {
		findings += " (" + display.Number(unjudged) + " unjudged)"
	}
	facts := []string{
		"Run " + display.Line(run.Id), render.Status(run.Status),
		findings, display.Count(gaps, "gap"), cost,
	}
	intro := []string{strings.Join(facts, " · ")}
	if run.Labels["demo"] != "" {
		intro = append(intro, "This is a demo, and its vendors and prices are fictional.")
	}
	if run.StopReason != "" {
		intro = append(intro, "The run stopped at its limit on "+display.Clip(run.StopReason, 40)+".")
	}
	if run.Error != "" {
		intro = append(intro, display.Clip(run.Error, 300))
	}
	if run.Model == "" {
		intro = append(intro, "No model was used: an excerpt is the closest passage, not a checked answer.")
	}
	return intro
}

// shown returns each section's lines. One takes up to room bytes and all together three
// times that, of which enough is kept back for each later section to show its first lines.
func (d digest) shown(room int, format func(string) string) [][]string {
	least := room / 4
	left := 3 * room
	all := make([][]string, len(d.sections))
	for i, s := range d.sections {
		all[i] = s.show(min(room, left-least*(len(d.sections)-1-i)), format)
		left -= len(strings.Join(all[i], "\n"))
	}
	return all
}

// show returns as many formatted lines as fit in room bytes, and then a line that counts the rest.
func (s section) show(room int, format func(string) string) (shown []string) {
	for i, line := range s.lines {
		line = format(display.Clip(line, 500))
		room -= len(line) + 1
		if room < 0 {
			return append(shown, fmt.Sprintf("… and %d more, left out of this message", len(s.lines)-i))
		}
		shown = append(shown, line)
	}
	return shown
}

func mapText[T any](items []T, line func(T) string) []string {
	out := make([]string, len(items))
	for i, item := range items {
		out[i] = line(item)
	}
	return out
}

func subjects(s *forayv1.Study) string {
	all := s.GetSubjects()
	names := strings.Join(mapText(all[:min(len(all), 3)], (*forayv1.Subject).GetName), ", ")
	if len(all) > 3 {
		names += fmt.Sprintf(" and %d more", len(all)-3)
	}
	return names
}

func cellName(f *forayv1.Finding) string {
	if f.GetSubject() == "" {
		return display.Clip(f.GetAspect(), 100)
	}
	return display.Clip(f.Subject, 40) + " · " + display.Clip(f.Aspect, 100)
}

// answer gives a finding's value, and its marks unless it is simply supported.
func answer(f *forayv1.Finding) string {
	if f == nil {
		return "(none)"
	}
	text := display.Clip(f.Value, 160)
	if f.Status == forayv1.FindingStatus_FINDING_STATUS_NOT_FOUND {
		text = ""
	}
	if marks := render.Marks(f); marks != "" {
		return display.Join(" ", text, "("+display.Join(": ", marks, display.Clip(f.Formula, 60))+")")
	}
	return text
}

// findingLines gives a table a line for each row, since one line would hold only its start.
func findingLines(findings []*forayv1.Finding) (lines []string) {
	for _, f := range findings {
		table := f.TypedValue.GetTable()
		if len(table.GetRows()) == 0 {
			lines = append(lines, cellName(f)+" — "+answer(f))
		}
		for _, row := range table.GetRows() {
			line := cellName(f) + " — " + display.Clip(value.FormatRow(table, row), 280)
			if marks := render.Marks(f); marks != "" {
				line += " (" + marks + ")"
			}
			lines = append(lines, line)
		}
	}
	return lines
}

func takeawayLine(t *forayv1.Takeaway) string {
	if t.Inference {
		return display.Clip(t.Text, 480) + " (inference)"
	}
	return t.Text
}

// waitLine leaves out a call's arguments, which nobody has yet allowed to go anywhere.
func waitLine(w *forayv1.Wait) string {
	line := w.Id + ": " + display.Clip(w.Text, 240)
	if w.Subject != "" {
		line += " About " + display.Clip(w.Subject, 40) + "."
	}
	if len(w.Choices) > 0 {
		line += " Choices: " + display.Clip(strings.Join(w.Choices, "; "), 140) + "."
	}
	if w.ExpiresAt != nil {
		line += w.ExpiresAt.AsTime().Format(" Expires 2006-01-02 15:04 UTC.")
	}
	return line
}
