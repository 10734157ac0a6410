package deliver

import (
	"context"
	"encoding/json"
	"net/http"
	"regexp"
	"strings"

	"github.com/foray/foray/internal/config/destination"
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
	Text        string       `json:"text"`
	Blocks      []slackBlock `json:"blocks"`
	UnfurlLinks bool         `json:"unfurl_links"`
	UnfurlMedia bool         `json:"unfurl_media"`
}

type slackBlock struct {
	Type string    `json:"type"`
	Text slackText `json:"text"`
}

type slackText struct {
	Type string `json:"type"`
	Text string `json:"text"`
	// Verbatim keeps Slack from making links and mentions out of bare words.
	Verbatim bool `json:"verbatim"`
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

func slackSection(text string) slackBlock {
	return slackBlock{"section", slackText{"mrkdwn", text, true}}
}

func (m *message) slack() slackBody {
	d := m.digest()
	body := slackBody{Text: slackEscape(d.title)}
	add := func(head string, lines []string) {
		text := strings.Join(append([]string{head}, lines...), "\n")
		body.Blocks = append(body.Blocks, slackSection(text))
	}
	add("*"+body.Text+"*", mapText(d.intro, slackEscape))
	for i, lines := range d.shown(slackBytes, func(line string) string { return "• " + slackEscape(line) }) {
		add("*"+slackEscape(d.sections[i].heading)+"*", lines)
	}
	if link := m.link(); link != "" {
		add("<"+slackEntities.Replace(link)+"|Open in foray>", nil)
	} else {
		add(slackEscape(d.footer), nil)
	}
	return body
}

var (
	slackEntities = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	bareMention   = regexp.MustCompile(`\B@\b`)
)

// slackEscape keeps text from being a mention or a link. A word joiner follows
// a bare @, since servers that copy Slack's protocol read @channel as a mention.
func slackEscape(text string) string {
	return bareMention.ReplaceAllString(slackEntities.Replace(text), "@\u2060")
}
