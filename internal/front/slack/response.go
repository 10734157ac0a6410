package slack

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/foray/foray/internal/output/blockkit"
	"github.com/foray/foray/internal/output/display"
)

// response is a message to the user alone, unless it replaces the one whose button they pressed.
type response struct {
	Type    string `json:"response_type,omitempty"`
	Replace bool   `json:"replace_original"`
	Text    string `json:"text"`
	Blocks  []any  `json:"blocks,omitempty"`
}

func private(markup string) *response {
	return &response{Type: "ephemeral", Text: markup, Blocks: []any{blockkit.Section(markup)}}
}

func refusal(why string) *response {
	return private("Not done: " + blockkit.Escape(display.Clip(why, 500)) + ".")
}

var (
	slackOrigins = []string{"https://hooks.slack.com", "https://hooks.slack-gov.com"}
	client       = &http.Client{
		Timeout:       15 * time.Second,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
)

// respond posts to a response URL. No error holds that, since it lets anyone post.
func (h Handler) respond(ctx context.Context, address string, res *response) error {
	body, _ := json.Marshal(res) // plain fields, and blocks that were decoded from JSON
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil || !slices.Contains(slices.Concat(slackOrigins, h.Origins), post.URL.Scheme+"://"+post.URL.Host) {
		return errors.New("the response URL is neither Slack's nor at a Slack destination's host")
	}
	post.Header.Set("Content-Type", "application/json")
	reply, err := client.Do(post)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %d", post.URL.Host, reply.StatusCode)
	}
	return nil
}
