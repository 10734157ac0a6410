//go:build unix

package e2e

import (
	"bytes"
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

const slackSecret = "8f742231b10e8888abcd99yyyzzz85a5"

// scriptedSlack is a workspace with one app: an incoming webhook, a command and interactivity. It refuses
// what Slack's reference does not allow, and unlike Slack also any field that the reference lacks.
type scriptedSlack struct {
	t   *testing.T
	url string

	mu      sync.Mutex
	channel []slackMessage
	// responses holds what was sent to each response URL.
	responses map[string][]slackMessage
}

type slackMessage struct {
	Text        string       `json:"text"`
	Blocks      []slackBlock `json:"blocks"`
	Type        string       `json:"response_type,omitempty"`
	Replace     bool         `json:"replace_original,omitempty"`
	UnfurlLinks bool         `json:"unfurl_links,omitempty"`
	UnfurlMedia bool         `json:"unfurl_media,omitempty"`
}

type slackBlock struct {
	Type     string         `json:"type"`
	ID       string         `json:"block_id,omitempty"`
	Text     *slackText     `json:"text,omitempty"`
	Label    *slackText     `json:"label,omitempty"`
	Elements []slackElement `json:"elements,omitempty"`
	Element  *slackElement  `json:"element,omitempty"`
	Dispatch bool           `json:"dispatch_action,omitempty"`
}

type slackText struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	Verbatim *bool  `json:"verbatim,omitempty"`
	Emoji    *bool  `json:"emoji,omitempty"`
}

type slackElement struct {
	Type      string     `json:"type"`
	ActionID  string     `json:"action_id"`
	Text      *slackText `json:"text,omitempty"`
	Value     string     `json:"value,omitempty"`
	Style     string     `json:"style,omitempty"`
	MaxLength int        `json:"max_length,omitempty"`
}

func (x *slackText) fits(most int, mayBeMarkup bool) bool {
	if x == nil || x.Text == "" || len([]rune(x.Text)) > most {
		return false
	}
	return x.Type == "plain_text" && x.Verbatim == nil || x.Type == "mrkdwn" && mayBeMarkup && x.Emoji == nil
}

func (b slackBlock) valid() bool {
	actions := map[string]bool{}
	for _, e := range b.Elements {
		if e.Type != "button" || !e.Text.fits(75, false) || len(e.Value) > 2000 || actions[e.ActionID] ||
			!slices.Contains([]string{"", "primary", "danger"}, e.Style) {
			return false
		}
		actions[e.ActionID] = true
	}
	return len(b.ID) <= 255 && (b.Type == "section" && b.Text.fits(3000, true) ||
		b.Type == "actions" && len(b.Elements) >= 1 && len(b.Elements) <= 25 ||
		b.Type == "input" && b.Label.fits(2000, false) && b.Element.Type == "plain_text_input" && b.Element.MaxLength <= 3000)
}

// read takes a message, and gives its blocks the ids that they lack.
func (s *scriptedSlack) read(body io.Reader, contentType string) (m slackMessage, ok bool) {
	data, _ := io.ReadAll(body)
	strict := json.NewDecoder(bytes.NewReader(data))
	strict.DisallowUnknownFields()
	ok = strict.Decode(&m) == nil && contentType == "application/json" && m.Text != "" && len(m.Blocks) <= 50
	ids := map[string]bool{}
	for i, b := range m.Blocks {
		ok = ok && b.valid() && !ids[b.ID]
		m.Blocks[i].ID = cmp.Or(b.ID, rand.Text()[:5])
		ids[m.Blocks[i].ID] = true
	}
	if !ok {
		s.t.Errorf("Slack would refuse %s", data)
	}
	return m, ok
}

func newScriptedSlack(t *testing.T) *scriptedSlack {
	s := &scriptedSlack{t: t, responses: map[string][]slackMessage{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m, ok := s.read(r.Body, r.Header.Get("Content-Type"))
		if !ok {
			http.Error(w, "invalid_blocks", http.StatusBadRequest)
			return
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		if trigger, isResponse := strings.CutPrefix(r.URL.Path, "/actions/"); isResponse {
			s.responses[trigger] = append(s.responses[trigger], m)
		} else {
			s.channel = append(s.channel, m)
		}
		_, _ = io.WriteString(w, "ok")
	}))
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func (m slackMessage) String() string {
	var lines []string
	for _, b := range m.Blocks {
		if b.Text != nil {
			lines = append(lines, b.Text.Text)
		}
		for _, e := range b.Elements {
			lines = append(lines, "["+e.Text.Text+"]")
		}
	}
	return strings.Join(lines, "\n")
}

func (s *scriptedSlack) posted(texts ...string) (found []slackMessage) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range s.channel {
		if holdsAll(m.String(), texts) {
			found = append(found, m)
		}
	}
	return found
}

func holdsAll(text string, parts []string) bool {
	return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) })
}

// await returns the first message in the channel that has all the texts.
func (s *scriptedSlack) await(texts ...string) slackMessage {
	s.t.Helper()
	eventually(s.t, fmt.Sprintf("Slack has %q", texts), func() bool { return s.posted(texts...) != nil })
	return s.posted(texts...)[0]
}

// slackRequest is what Slack sends to the app, and may send again.
type slackRequest struct {
	slack   *scriptedSlack
	trigger string
	form    url.Values
	secret  string
	age     time.Duration
}

func (s *scriptedSlack) command(user, text string) slackRequest {
	trigger := rand.Text()
	return slackRequest{slack: s, trigger: trigger, secret: slackSecret, form: url.Values{
		"command": {"/foray"}, "text": {text}, "team_id": {"T0TEAM"}, "user_id": {user}, "user_name": {"ops"},
		"channel_id": {"C0GENERAL"}, "trigger_id": {trigger}, "response_url": {s.url + "/actions/" + trigger},
	}}
}

// press presses the first button with a label, or with none, Enter in the first field. typed is in that field.
func (s *scriptedSlack) press(user string, m slackMessage, label, typed string) slackRequest {
	s.t.Helper()
	var actions []object
	state := object{}
	for _, b := range m.Blocks {
		if b.Element != nil && len(state) == 0 {
			state[b.ID] = object{b.Element.ActionID: object{"type": b.Element.Type, "value": typed}}
		}
		if b.Element != nil && b.Dispatch && label == "" {
			actions = append(actions,
				object{"type": b.Element.Type, "block_id": b.ID, "action_id": b.Element.ActionID, "value": typed})
		}
		for _, e := range b.Elements {
			if e.Text.Text == label {
				actions = append(actions, object{"type": e.Type, "block_id": b.ID, "action_id": e.ActionID, "value": e.Value})
			}
		}
	}
	if actions == nil {
		s.t.Fatalf("no %q to press in:\n%s", label, m)
	}
	trigger := rand.Text()
	payload, err := json.Marshal(object{
		"type": "block_actions", "team": object{"id": "T0TEAM"}, "user": object{"id": user, "team_id": "T0TEAM"},
		"trigger_id": trigger, "response_url": s.url + "/actions/" + trigger, "message": m,
		"state": object{"values": state}, "actions": actions[:1],
	})
	must(s.t, err)
	return slackRequest{slack: s, trigger: trigger, secret: slackSecret, form: url.Values{"payload": {string(payload)}}}
}

func (r slackRequest) send(to *pageServer) served {
	r.slack.t.Helper()
	body, stamp := r.form.Encode(), fmt.Sprint(time.Now().Add(-r.age).Unix())
	mac := hmac.New(sha256.New, []byte(r.secret))
	mac.Write([]byte("v0:" + stamp + ":" + body))
	res := (&visitor{t: r.slack.t, base: to.url}).send("POST", "/v1/slack", strings.NewReader(body),
		"Content-Type", "application/x-www-form-urlencoded",
		"X-Slack-Request-Timestamp", stamp, "X-Slack-Signature", fmt.Sprintf("v0=%x", mac.Sum(nil)))
	// Slack shows what rides on the acknowledgement of a command, and ignores it for a press.
	if res.status == http.StatusOK && res.body != "" && r.form.Has("command") {
		m, _ := r.slack.read(strings.NewReader(res.body), res.header.Get("Content-Type"))
		r.slack.mu.Lock()
		defer r.slack.mu.Unlock()
		r.slack.responses[r.trigger] = append(r.slack.responses[r.trigger], m)
	}
	return res
}

func (r slackRequest) responses() []slackMessage {
	r.slack.mu.Lock()
	defer r.slack.mu.Unlock()
	return slices.Clone(r.slack.responses[r.trigger])
}

// gets sends the request to all servers at once, and requires a response with a text.
func (r slackRequest) gets(text string, to ...*pageServer) slackMessage {
	r.slack.t.Helper()
	var sending sync.WaitGroup
	for _, server := range to {
		sending.Go(func() { r.send(server).is(http.StatusOK) })
	}
	sending.Wait()
	eventually(r.slack.t, "Slack has a response", func() bool { return r.responses() != nil })
	got := r.responses()
	if len(got) != 1 || !strings.Contains(got[0].String(), text) {
		r.slack.t.Fatalf("the responses are %q, want one with %q", got, text)
	}
	return got[0]
}

// wantPosted requires one message in the channel that has all the texts.
func (s *scriptedSlack) wantPosted(texts ...string) {
	s.t.Helper()
	if found := s.posted(texts...); len(found) != 1 {
		s.t.Errorf("%d messages have %q, of: %s", len(found), texts, s.posted())
	}
}
