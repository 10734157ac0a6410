package deliver

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/foray/foray/internal/config/destination"
	"github.com/foray/foray/internal/output/blockkit"
	"github.com/foray/foray/workers"
)

// slackBytes leaves room for a heading and a last line in Slack's 3,000
// characters a section. Three times as much keeps a message within what Slack takes in all.
const slackBytes = 2600

type slackCall struct {
	To   string    `json:"to"`
	Body slackBody `json:"body"`
}

type slackBody struct {
	// Text is for notifications.
	Text        string           `json:"text"`
	Blocks      []blockkit.Block `json:"blocks"`
	UnfurlLinks bool             `json:"unfurl_links"`
	UnfurlMedia bool             `json:"unfurl_media"`
}

func slack(d *destination.Destination) channel {
	to := "Slack at " + hostOf(d.URL)
	return channel{
		to:         to,
		howToCheck: "look in the Slack channel of " + d.Name,
		draft:      func(_ context.Context, m *message) (any, error) { return slackCall{to, m.slack()}, nil },
		send: sendTool(d, func(ctx context.Context, call slackCall) (sent, error) {
			return sent{ActionID: workers.ActionID(ctx)}, postSlack(ctx, d, call.Body)
		}),
	}
}

func postSlack(ctx context.Context, d *destination.Destination, body slackBody) error {
	encoded, _ := json.Marshal(body) // plain fields
	return post(ctx, d.URL, http.Header{}, encoded, unknownOutcome)
}

func (m *message) slack() slackBody {
	cards, n := slackCards(m.answerable)
	m.answerable = m.answerable[:n] // the digest lists the others
	d := m.digest()
	body := slackBody{Text: blockkit.Escape(d.title)}
	add := func(head string, lines []string) {
		text := strings.Join(append([]string{head}, lines...), "\n")
		body.Blocks = append(body.Blocks, blockkit.Section(text))
	}
	add("*"+body.Text+"*", mapText(d.intro, blockkit.Escape))
	body.Blocks = append(body.Blocks, cards...)
	for i, lines := range d.shown(slackBytes, func(line string) string { return "• " + blockkit.Escape(line) }) {
		add("*"+blockkit.Escape(d.sections[i].heading)+"*", lines)
	}
	if link := m.link(); link != "" {
		add(blockkit.Link(link, "Open in foray"), nil)
	} else {
		add(blockkit.Escape(d.footer), nil)
	}
	return body
}
