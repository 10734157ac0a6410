package report

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/foray/foray/internal/domain/ledger"
	"github.com/foray/foray/internal/text/tidy"
	"github.com/foray/foray/workers"
)

type labelsReply struct {
	Asserting []int `json:"asserting"`
}

// checkLabels returns each title, heading or question that passes its checks, by the text that was proposed.
// A label cites nothing, so it may assert nothing.
func (w *writer) checkLabels(ctx context.Context, proposed []string) (passed map[string]string, err error) {
	var sound, lines []string
	for _, text := range tidy.Distinct(proposed) {
		plain := ledger.Plain(text)
		if err := w.CheckLabel(plain); err != nil {
			w.drop(plain, err.Error())
		} else if plain != "" {
			sound = append(sound, text)
			lines = append(lines, fmt.Sprintf("Label %d: %s", len(sound), plain))
		}
	}
	if sound == nil {
		return nil, nil
	}
	request := w.header("Pick the labels that assert something.") + workers.Fence(strings.Join(lines, "\n"))
	reply, err := workers.AskJSON[labelsReply](ctx, w.Task, workers.Prompt{Name: "labels", User: request}, nil)
	passed = map[string]string{}
	for i, text := range sound {
		switch {
		case err != nil:
			w.drop(ledger.Plain(text), "its meaning could not be checked")
		case slices.Contains(reply.Asserting, i+1):
			w.drop(ledger.Plain(text), "it asserts something, and has no citation")
		default:
			passed[text] = ledger.Plain(text)
		}
	}
	if err != nil {
		return nil, w.excuse(err)
	}
	return passed, nil
}
