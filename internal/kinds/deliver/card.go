package deliver

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/foray/foray/internal/domain/enum"
	"github.com/foray/foray/internal/output/blockkit"
	"github.com/foray/foray/internal/output/display"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// maxCards is how many of a notice's waits can be answered from it. The others are only listed.
const maxCards = 10

// card is a wait, for a reader who may answer it. It answers by the wait's id, which stands for what is shown here.
type card struct {
	blockkit.Wait
	question bool
	heading  string
	// details are all that an approval would allow. No approval is offered without them.
	details []string
	// masked says that the details are not quite those of the wait.
	masked  bool
	choices []string
}

// cards returns the first of the message's waits.
func (m *message) cards() (cards []card) {
	for _, w := range m.out.Waits[:min(len(m.out.Waits), maxCards)] {
		c := card{
			Wait:     blockkit.Wait{RunID: m.run.Id, RunKey: m.run.Key, ID: w.Id},
			question: w.Kind == forayv1.WaitKind_WAIT_KIND_QUESTION,
			heading:  waitHeading(w), choices: w.Choices,
		}
		c.details = strings.Split(display.Exact(strings.Join(m.waitDetails(w), "\n")), "\n")
		cards = append(cards, c)
	}
	return cards
}

// scrubWithCards is scrub, and returns the cards of what is left.
func (m *message) scrubWithCards(maskKeys func(string) string) []card {
	before := m.cards()
	m.scrub(maskKeys)
	after := m.cards()
	for i := range after {
		after[i].Wait = before[i].Wait
		after[i].masked = !slices.Equal(before[i].details, after[i].details)
	}
	return after
}

func waitHeading(w *forayv1.Wait) string {
	parts := []string{w.Id + ": a " + enum.Word(w.Kind)}
	if w.Send != nil {
		parts[0] = w.Id + ": a message to " + display.Clip(w.Send.Destination, 50)
	}
	if w.Subject != "" {
		parts = append(parts, "about "+display.Clip(w.Subject, 40))
	}
	if w.Required || len(w.RejectedBy) > 0 {
		parts = append(parts, "for someone other than its authors")
	}
	if w.ExpiresAt != nil {
		parts = append(parts, w.ExpiresAt.AsTime().Format("expires 2006-01-02 15:04 UTC"))
	}
	return strings.Join(parts, " · ")
}

func (m *message) waitDetails(w *forayv1.Wait) []string {
	lines := []string{display.Join(" ", w.AskedAgain, w.Text)}
	switch w.Kind {
	case forayv1.WaitKind_WAIT_KIND_PLAN:
		return append(lines, m.planLines(w)...)
	case forayv1.WaitKind_WAIT_KIND_CALL:
		return append(lines, callLines(w)...)
	}
	for i, choice := range w.Choices {
		lines = append(lines, fmt.Sprintf("%d. %s", i+1, display.Line(choice)))
	}
	return lines
}

func (m *message) planLines(w *forayv1.Wait) []string {
	study := m.run.Study
	estimate := "about " + display.USD(w.Estimate.GetCostMicros())
	if w.Estimate.GetCostUnknown() {
		estimate = "price unknown"
	}
	lines := []string{fmt.Sprintf("Estimate: %s. Cap: %s. Model: %s. Owner: %s.", estimate,
		display.USD(study.GetLimits().GetCostMicros()), cmp.Or(m.run.Model, "none"), cmp.Or(m.run.User, "none"))}
	add := func(label string, values ...string) {
		lines = append(lines, label+": "+display.Line(display.Join(" · ", values...)))
	}
	if goal := study.GetGoal(); goal != "" {
		add("Goal", goal)
	}
	plan := m.out.Plan
	for _, s := range plan.GetSubjects() {
		add("Subject", s.Name, s.Site, s.Folder)
	}
	for _, a := range plan.GetAspects() {
		add("Question", a.Question)
	}
	for _, t := range plan.GetTasks() {
		add("Task", t.Kind, t.Brief)
	}
	for _, source := range study.GetSources() {
		add("Source", source)
	}
	for _, send := range study.GetDeliver() {
		add("Sends to", send.Destination)
	}
	return lines
}

// callLines gives a call's exact arguments, or a message to people as they would read it.
func callLines(w *forayv1.Wait) []string {
	var mail emailCall
	var chat slackCall
	switch args := []byte(w.Arguments); {
	case w.Send != nil && json.Unmarshal(args, &mail) == nil && mail.Text != nil:
		return append([]string{"To: " + strings.Join(mail.To, ", "), "Subject: " + mail.Subject}, mail.Text...)
	case w.Send != nil && json.Unmarshal(args, &chat) == nil && chat.Body.Blocks != nil:
		lines := []string{"To: " + chat.To}
		for _, b := range chat.Body.Blocks {
			if b.Text != nil {
				lines = append(lines, strings.ReplaceAll(blockkit.Typed(b.Text.Text), "\u2060", ""))
			}
		}
		return lines
	}
	return []string{display.Exact(w.Arguments)}
}

// fit returns the details if they take at most room bytes, and otherwise their start. whole says
// that the reader sees exactly what waits.
func (c card) fit(room int) (lines []string, whole bool) {
	switch {
	case len(strings.Join(c.details, "\n")) > room:
		return []string{display.Clip(c.details[0], 240), "The rest is too long to show here."}, false
	case c.masked:
		return append(slices.Clip(c.details), "A part of this is masked here."), false
	}
	return c.details, true
}
