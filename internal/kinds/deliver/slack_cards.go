package deliver

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/foray/foray/internal/output/blockkit"
	"github.com/foray/foray/internal/output/display"
	"github.com/foray/foray/internal/text/cut"
)

// Slack takes 50 blocks a message, 3,000 characters a section, 25 buttons a row, 75 characters a label and 2,000
// a value. It also refuses a message whose blocks come to about 13,000 characters, which its reference does not
// say. So slackCardBytes bounds the JSON of all cards together, and leaves room for a list of the other waits.
const (
	slackCardBytes = 8500
	maxButtons     = 10
	maxLabel       = 70
	maxTyped       = 2000
)

// slackCards returns the blocks of the first n cards, which are as many as fit.
func slackCards(cards []card) (all []blockkit.Block, n int) {
	room := slackCardBytes
	for _, c := range cards {
		blocks := c.slackBlocks(room)
		if encodedSize(blocks) > room {
			blocks = c.slackBlocks(0)
		}
		room -= encodedSize(blocks)
		if room < 0 {
			break
		}
		all = append(all, blocks...)
		n++
	}
	return all, n
}

func encodedSize(blocks []blockkit.Block) int {
	encoded, _ := json.Marshal(blocks) // plain fields
	return len(display.JSON(string(encoded)))
}

// slackBlocks shows the card's details only if they take at most room bytes.
func (c card) slackBlocks(room int) []blockkit.Block {
	lines, whole := c.fit(room)
	text := blockkit.Escape(strings.Join(lines, "\n"))
	if !whole && !c.question {
		text += "\nTo approve it, open it in foray."
	}
	blocks := []blockkit.Block{blockkit.Section("*" + blockkit.Escape(c.heading) + "*")}
	for text != "" {
		piece := sectionOf(text)
		blocks = append(blocks, blockkit.Block{Type: "section", Text: blockkit.Plain(piece)})
		text = strings.TrimLeft(text[len(piece):], "\n")
	}
	return append(blocks, c.slackInputs(whole)...)
}

// sectionOf returns as much of the start of escaped text as one section takes.
func sectionOf(text string) string {
	piece := cut.Bytes(text, slackBytes)
	if len(piece) == len(text) {
		return piece
	}
	if i := strings.LastIndex(piece, "\n"); i > slackBytes*3/4 {
		return piece[:i]
	}
	if i := strings.LastIndex(piece, "&"); i > len(piece)-len("&amp;") {
		return piece[:i]
	}
	return piece
}

func (c card) slackInputs(whole bool) (blocks []blockkit.Block) {
	button := func(action, label, value, style string) blockkit.Element {
		return blockkit.Element{Type: "button", ActionID: action, Text: blockkit.Plain(label), Value: value, Style: style}
	}
	var buttons []blockkit.Element
	action, label := blockkit.Reject, "Or reject it with a reason"
	switch {
	case c.question:
		action, label = blockkit.Answer, "Your answer"
		for i, choice := range c.choices[:min(len(c.choices), maxButtons)] {
			if name := display.Clip(choice, maxLabel); whole && name != "" && len(choice) <= maxTyped {
				buttons = append(buttons, button(fmt.Sprint(blockkit.Answer, i+1), name, choice, ""))
			}
		}
	case whole:
		buttons = append(buttons, button(blockkit.Approve, "Approve", "", "primary"))
		fallthrough
	default:
		buttons = append(buttons, button(blockkit.Reject, "Reject", "", "danger"))
	}
	if buttons != nil {
		blocks = append(blocks, blockkit.Block{Type: "actions", ID: c.BlockID(blockkit.Buttons), Elements: buttons})
	}
	return append(blocks, blockkit.Block{
		Type: "input", ID: c.BlockID(blockkit.Field), Label: blockkit.Plain(label), DispatchAction: true,
		Element: &blockkit.Element{Type: "plain_text_input", ActionID: action, MaxLength: maxTyped},
	})
}
