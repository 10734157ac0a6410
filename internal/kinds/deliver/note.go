package deliver

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"strings"
	"time"

	"github.com/foray/foray/internal/config/destination"
	"github.com/foray/foray/internal/output/blockkit"
	"github.com/foray/foray/internal/output/display"
)

// noteTimeout is short, since a note is sent while a request waits.
const noteTimeout = 15 * time.Second

// Note is a short message that belongs to no run.
type Note struct {
	Title string
	Lines []string
	// InReplyTo is the Message-ID of the e-mail that it answers, if any.
	InReplyTo string
}

// Tell sends a note, once. Having no run, it has no journal either, so what it says must also be on record elsewhere.
func Tell(ctx context.Context, d *destination.Destination, n Note) error {
	ctx, cancel := context.WithTimeout(ctx, noteTimeout)
	defer cancel()
	id := "note_" + strings.ToLower(rand.Text())
	title := display.Clip(n.Title, 140)
	lines := mapText(n.Lines, func(line string) string { return display.Clip(line, 2200) })
	switch d.Type {
	case destination.Slack:
		body := slackBody{Text: blockkit.Escape(title)}
		for _, line := range append([]string{title}, lines...) {
			body.Blocks = append(body.Blocks, blockkit.Section(blockkit.Escape(line)))
		}
		return postSlack(ctx, d, body)
	case destination.Webhook:
		body, _ := json.Marshal(event{ // plain fields
			Type: "people.changed", Timestamp: time.Now().UTC().Format(time.RFC3339),
			Data: object{"summary": title, "lines": lines},
		})
		return postSigned(ctx, d, id, body)
	}
	call := emailCall{
		From: formatAddress(d.From), To: mapText(d.To, formatAddress),
		Subject: subjectOf(title), Text: lines, inReplyTo: n.InReplyTo,
	}
	_, err := call.send(ctx, d, id)
	return err
}
