package plan

import (
	"fmt"
	"slices"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// maxNotices keeps a batch of thousands from burying the report in them.
const maxNotices = 200

// Notice adds a line for the user, once.
func (b *Batch) Notice(text string) { b.notice(&forayv1.Event_Noticed{Text: text}) }

// Alert adds a notice about spending, which also goes to those who are sent alerts.
func (b *Batch) Alert(text string) {
	b.notice(&forayv1.Event_Noticed{Text: "Cost alert: " + text, Alert: true})
}

func (b *Batch) notice(e *forayv1.Event_Noticed) {
	if !b.s.noticed[e.Text] {
		b.emit(&forayv1.Event{Event: &forayv1.Event_Noticed_{Noticed: e}})
	}
}

func (s *State) notice(text string) {
	if !s.noticed[text] && len(s.notices) < maxNotices {
		s.notices = append(s.notices, text)
	}
	s.noticed[text] = true
}

// forgetNotices is for a task whose work is done again. What it said no longer holds; it will be said again if it does.
func (s *State) forgetNotices(t *task) {
	for _, text := range t.output.GetNotices() {
		delete(s.noticed, text)
	}
}

func (s *State) dropForgottenNotices() {
	s.notices = slices.DeleteFunc(slices.Clone(s.notices), func(text string) bool { return !s.noticed[text] })
}

// countOmittedNotices tells a run's reader of the notices that came after maxNotices.
func (s *State) countOmittedNotices(run *forayv1.Run) {
	if omitted := len(s.noticed) - len(s.notices); omitted > 0 {
		run.Notices = append(run.Notices, fmt.Sprintf("Further notices left out: %d.", omitted))
	}
}
