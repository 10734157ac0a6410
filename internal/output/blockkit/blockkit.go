// Package blockkit holds the parts of Slack's messages that foray writes, and reads again when a button is pressed.
package blockkit

import (
	"net/url"
	"regexp"
	"strings"
)

// The actions of a wait's elements. That of a choice has the choice's number after it.
const (
	Approve = "approve"
	Reject  = "reject"
	Answer  = "answer"
)

// The parts of a wait that take an answer.
const (
	Buttons = "buttons"
	Field   = "field"
)

// Block is a section, a row of buttons, or an input.
type Block struct {
	Type           string    `json:"type"`
	ID             string    `json:"block_id,omitempty"`
	Text           *Text     `json:"text,omitempty"`
	Elements       []Element `json:"elements,omitempty"`
	Label          *Text     `json:"label,omitempty"`
	Element        *Element  `json:"element,omitempty"`
	DispatchAction bool      `json:"dispatch_action,omitempty"`
}

// Text is Slack's text object.
type Text struct {
	Type string `json:"type"`
	Text string `json:"text"`
	// Verbatim keeps Slack from making links and mentions out of bare words. Plain text may not have it.
	Verbatim bool `json:"verbatim,omitempty"`
	// Emoji says whether a word between colons becomes a picture. Only plain text may have it.
	Emoji *bool `json:"emoji,omitempty"`
}

// Element is a button or a field.
type Element struct {
	Type      string `json:"type"`
	ActionID  string `json:"action_id"`
	Text      *Text  `json:"text,omitempty"`
	Value     string `json:"value,omitempty"`
	Style     string `json:"style,omitempty"`
	MaxLength int    `json:"max_length,omitempty"`
}

// Section returns a block of Slack's markup.
func Section(markup string) Block {
	return Block{Type: "section", Text: &Text{Type: "mrkdwn", Text: markup, Verbatim: true}}
}

// Plain returns text in which nothing is markup.
func Plain(text string) *Text { return &Text{Type: "plain_text", Text: text, Emoji: new(false)} }

var (
	entities    = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	characters  = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">")
	bareMention = regexp.MustCompile(`\B@\b`)
	reference   = regexp.MustCompile(`<([^<>|]*)(?:\|([^<>]*))?>`)
)

// Escape keeps text from being a mention or a link. A word joiner follows
// a bare @, since servers that copy Slack's protocol read @channel as a mention.
func Escape(text string) string {
	return bareMention.ReplaceAllString(entities.Replace(text), "@\u2060")
}

// Link returns the markup of a link.
func Link(address, label string) string {
	return "<" + entities.Replace(address) + "|" + Escape(label) + ">"
}

// Typed returns what a person typed, from the markup that Slack made of it.
func Typed(markup string) string {
	return characters.Replace(reference.ReplaceAllStringFunc(markup, func(whole string) string {
		parts := reference.FindStringSubmatch(whole)
		if parts[2] != "" {
			return parts[2]
		}
		return parts[1]
	}))
}

// Wait names the wait that a block answers.
type Wait struct {
	RunID string
	// RunKey tells the run from a later one of the same name.
	RunKey string
	ID     string
}

// BlockID returns the id of one of the wait's blocks. Each needs a part of its own.
func (w Wait) BlockID(part string) string {
	return url.Values{"run": {w.RunID}, "of": {w.RunKey}, "wait": {w.ID}, "part": {part}}.Encode()
}

// WaitOf returns the wait that a block's id names, if it names one.
func WaitOf(blockID string) (_ Wait, ok bool) {
	values, err := url.ParseQuery(blockID)
	w := Wait{RunID: values.Get("run"), RunKey: values.Get("of"), ID: values.Get("wait")}
	return w, err == nil && w.RunID != "" && w.RunKey != "" && w.ID != ""
}
