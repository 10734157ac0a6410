// Package draft reads the arguments of a send that waits for approval, and lays the message out as its reader
// will see it. It goes by those arguments alone, since they are what an approval binds to.
package draft

import (
	"encoding/json"
	"fmt"
	"html"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/foray/foray/internal/output/display"
	"github.com/foray/foray/internal/output/render"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Message is a send laid out. Characters that a screen would hide are spelt out.
type Message struct {
	To, From, Subject string
	Lines             []Line
	// Files names the attachments.
	Files []string
	// ForProgram says that the receiver gets data, of which Lines are only the gist.
	ForProgram bool
}

// Line is a line of a message. An empty one parts paragraphs.
type Line struct {
	Text    string
	Heading bool
}

// call has the fields of an e-mail, of a Slack message and of a webhook.
type call struct {
	To            json.RawMessage
	From, Subject string
	Text          []string
	Attachments   []struct{ Name string }
	Body          struct {
		Blocks []struct{ Text struct{ Text string } }
		Data   *data
		// Omitted counts, by key, what Data lacks for want of room.
		Omitted map[string]int
	}
}

type data struct {
	Goal, Status, Summary string
	Alerts                []string
	Takeaways, Waits      []struct{ Text string }
	Findings              []finding
	Changes               []struct{ Subject, Aspect, Before, After string }
	PageChanges           []struct{ Subject, URL, Before, After string } `json:"page_changes"`
}

type finding struct {
	Subject, Aspect, Status, Origin, Value string
	Stale, Partial                         bool
	SourceChanged                          bool `json:"source_changed"`
}

// marks says in brackets what a report would show beside the finding's value.
func (f finding) marks() string {
	marks := render.Marks(&forayv1.Finding{
		Status: forayv1.FindingStatus(forayv1.FindingStatus_value["FINDING_STATUS_"+strings.ToUpper(f.Status)]),
		Origin: forayv1.Origin(forayv1.Origin_value["ORIGIN_"+strings.ToUpper(f.Origin)]),
		Stale:  f.Stale, Partial: f.Partial, SourceChanged: f.SourceChanged,
	})
	if marks == "" {
		return ""
	}
	return "(" + marks + ")"
}

// Of returns the message that a wait asks to send. It is nil if the wait is of no send, or of one in an unknown form.
func Of(w *forayv1.Wait) *Message {
	var c call
	if w.GetSend() == nil || json.Unmarshal([]byte(w.Arguments), &c) != nil {
		return nil
	}
	to := []string{""}
	if json.Unmarshal(c.To, &to[0]) != nil && json.Unmarshal(c.To, &to) != nil {
		return nil
	}
	m := &Message{
		To: display.Visible(strings.Join(to, ", ")), From: display.Visible(c.From), Subject: display.Visible(c.Subject),
	}
	for _, text := range c.Text {
		m.add(text)
	}
	for _, file := range c.Attachments {
		m.Files = append(m.Files, display.Visible(file.Name))
	}
	for _, block := range c.Body.Blocks {
		m.addSlack(block.Text.Text)
	}
	if c.Body.Data != nil {
		m.addData(c.Body.Data, c.Body.Omitted)
	}
	if m.Lines == nil {
		return nil
	}
	return m
}

func (m *Message) add(text string) { m.Lines = append(m.Lines, Line{Text: display.Visible(text)}) }

func (m *Message) addHeading(text string) {
	m.Lines = append(m.Lines, Line{Text: display.Visible(text), Heading: true})
}

var (
	slackBold = regexp.MustCompile(`^\*(.+)\*$`)
	slackLink = regexp.MustCompile(`<([^<>|]+)\|([^<>]+)>`)
)

// addSlack adds a section in Slack's markup, whose first line may be its heading.
func (m *Message) addSlack(text string) {
	if text == "" {
		return
	}
	// The word joiner after an @ only keeps it from being a mention.
	text = strings.ReplaceAll(slackLink.ReplaceAllString(text, "$2 ($1)"), "@\u2060", "@")
	for i, line := range strings.Split(html.UnescapeString(text), "\n") {
		if bold := slackBold.FindStringSubmatch(line); i == 0 && bold != nil {
			m.addHeading(bold[1])
		} else {
			m.add(line)
		}
	}
}

func (m *Message) addData(d *data, omitted map[string]int) {
	m.ForProgram = true
	m.add(display.Join(" · ", d.Goal, "The run is "+d.Status, d.Summary))
	var notes, changes, findings, cut []string
	for _, note := range slices.Concat(d.Takeaways, d.Waits) {
		notes = append(notes, note.Text)
	}
	for _, c := range d.Changes {
		changes = append(changes, display.Join(" · ", c.Subject, c.Aspect)+" — "+c.Before+" → "+c.After)
	}
	for _, c := range d.PageChanges {
		changes = append(changes, display.Join(" · ", c.Subject, c.URL)+" — "+c.Before+" → "+c.After)
	}
	for _, f := range d.Findings {
		findings = append(findings, display.Join(" · ", f.Subject, f.Aspect)+" — "+display.Join(" ", f.Value, f.marks()))
	}
	for _, key := range slices.Sorted(maps.Keys(omitted)) {
		cut = append(cut, fmt.Sprintf("%s: %d", strings.ReplaceAll(key, "_", " "), omitted[key]))
	}
	m.addList("In short", append(notes, d.Alerts...))
	m.addList("Changes", changes)
	m.addList("Findings", findings)
	m.addList("Left out for want of room", cut)
}

func (m *Message) addList(heading string, items []string) {
	if len(items) > 0 {
		m.addHeading(heading)
	}
	for _, item := range items {
		m.add("• " + item)
	}
}
