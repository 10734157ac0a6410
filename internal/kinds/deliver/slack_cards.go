package deliver

import (
	"fmt"
	"strings"

	"github.com/foray/foray/internal/output/blockkit"
	"github.com/foray/foray/internal/output/display"
	"github.com/foray/foray/internal/text/cut"
)

// Slack takes 50 blocks a message, 3,000 characters a section, 25 buttons a row, 75 characters a label and 2,000 a value.
// A card has three blocks besides those of its details, of which all cards together have slackCardBytes.
const (
	slackCardBytes = 3 * slackBytes
	maxButtons     = 10
	maxLabel       = 70
	maxTyped       = 2000
)

// slackCards returns the blocks of the waits that can be answered.
func slackCards(cards []card) (blocks []blockkit.Block) {
	room := slackCardBytes
	for _, c := range cards {
		c.details = mapText(c.details, blockkit.Escape)
		lines, whole := c.fit(room)
		if !whole && !c.question {
			lines = append(lines, "To approve it, open it in foray.")
		}
		text := strings.Join(lines, "\n")
		room -= len(text)
		blocks = append(blocks, blockkit.Section("*"+blockkit.Escape(c.heading)+"*"))
		for text != "" {
			piece := sectionOf(text)
			blocks = append(blocks, blockkit.Block{Type: "section", Text: blockkit.Plain(piece)})
			text = strings.TrimLeft(text[len(piece):], "\n")
		}
		blocks = append(blocks, c.slackInputs(whole)...)
	}
	return blocks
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
