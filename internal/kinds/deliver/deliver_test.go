package deliver_test

import (
	"encoding/json"
	"io"
	"log"
	"net/http/httptest"
	"net/mail"
	"strings"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/foray/foray/internal/config/destination"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func TestExactlyWhatWasApprovedIsSent(t *testing.T) {
	t.Parallel()
	r := newRig(t, destination.Webhook, untrusted)
	asked := r.bench.Run(task(1, report, prices())).Waits
	if len(asked) != 1 || !asked[0].Required || len(r.received()) > 0 {
		t.Fatalf("the waits %v, and %d messages before approval", asked, len(r.received()))
	}
	wait := asked[0]
	wait.Answer = &forayv1.Answer{Verdict: forayv1.Verdict_VERDICT_APPROVED}
	later := task(2, report, matrix("Price?", "$99", "Acme"))
	later.Answered = asked
	got, id := r.send(later)

	var approved struct{ Body json.RawMessage }
	must(t, json.Unmarshal([]byte(wait.Arguments), &approved))
	if !sameJSON(got.body, string(approved.Body)) || id != wait.ActionId || got.header.Get("webhook-id") != id {
		t.Errorf("%s was sent as %s, after the approval of %v", got.body, id, wait)
	}
	verifier, err := standardwebhooks.NewWebhook(signingKey)
	must(t, err)
	must(t, verifier.Verify([]byte(got.body), got.header))
	holds(t, got.body, `"type":"run.report"`, `"url":"https://foray.example/runs/week-2"`)
	holds(t, got.body, `"value":"$15"`, `"1Password":"https://vendor.example"`)
	lacks(t, wait.Arguments, secretPath)
}

func sameJSON(a, b string) bool {
	canonical := func(doc string) string {
		var v any
		_ = json.Unmarshal([]byte(doc), &v)
		out, _ := json.Marshal(v)
		return string(out)
	}
	return canonical(a) == canonical(b) && canonical(a) != "null"
}

func TestRejectedSendStaysHome(t *testing.T) {
	t.Parallel()
	r := newRig(t, destination.Slack, untrusted)
	later := task(2, report, prices())
	later.Answered = r.bench.Run(task(1, report, prices())).Waits
	later.Answered[0].Answer = &forayv1.Answer{Verdict: forayv1.Verdict_VERDICT_REJECTED, Text: "not yet"}
	f := r.bench.Run(later).Failure
	if f.GetCode() != forayv1.CodeRejected || !strings.Contains(f.Message, "not yet") || len(r.received()) > 0 {
		t.Errorf("the failure %v, and %d messages", f, len(r.received()))
	}
}

func TestOutcomes(t *testing.T) {
	t.Parallel()
	const sent, retried, refused, unknown = "sent", "retried", "refused", forayv1.CodeUnknownOutcome
	secure := httptest.NewUnstartedServer(nil)
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	t.Cleanup(secure.Close)
	gone := &mail.Address{Address: "gone@example.com"}
	for name, c := range map[string]struct {
		kind    string
		change  func(*destination.Destination)
		replies []int
		want    string
		// posts counts what the receiver saw.
		posts int
		says  string
	}{
		"webhook hangs up once":  {destination.Webhook, nil, []int{hangUp}, sent, 2, ""},
		"webhook stays broken":   {destination.Webhook, nil, []int{500, 502}, retried, 2, "its webhook-id is act_"},
		"webhook is gone":        {destination.Webhook, nil, []int{410}, refused, 1, "answered 410"},
		"webhook redirects":      {destination.Webhook, nil, []int{307}, refused, 1, "redirect is not followed"},
		"Slack throttles":        {destination.Slack, nil, []int{429}, sent, 2, ""},
		"Slack has no such hook": {destination.Slack, nil, []int{404}, refused, 1, "404 cannot POST"},
		"Slack hangs up":         {destination.Slack, nil, []int{hangUp}, unknown, 1, "look in the Slack channel of there"},
		"Slack's gateway fails":  {destination.Slack, nil, []int{504}, unknown, 1, "answered 504"},
		"Slack is not who it says": {
			destination.Slack, func(d *destination.Destination) { d.URL = secure.URL + secretPath }, nil, refused, 0,
			"certificate",
		},
		"mail is greylisted":     {destination.Email, nil, []int{451}, sent, 2, ""},
		"mail is deferred again": {destination.Email, nil, []int{451, 451}, retried, 2, "not delivered"},
		"mail is too large":      {destination.Email, nil, []int{552}, refused, 1, "answered 552"},
		"mail is not confirmed":  {destination.Email, nil, []int{hangUp}, unknown, 1, "ask ann@example.com"},
		"mail lacks STARTTLS": {
			destination.Email, func(d *destination.Destination) { d.TLS = destination.StartTLS }, nil, refused, 0,
			"does not offer STARTTLS",
		},
		"mail lacks TLS": {
			destination.Email, func(d *destination.Destination) { d.TLS = destination.ImplicitTLS }, nil, refused, 0,
			"does not speak TLS",
		},
		"mail lacks a login": {
			destination.Email, func(d *destination.Destination) { d.User = "foray" }, nil, refused, 0, "takes no password",
		},
		"one recipient has left": {
			destination.Email, func(d *destination.Destination) { d.To = append(d.To, gone) }, nil, sent, 1,
			"refused gone@example.com (550",
		},
		"every recipient has left": {
			destination.Email, func(d *destination.Destination) { d.To = []*mail.Address{gone, gone} }, nil, refused, 0,
			"answered 550",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, c.kind, c.change, c.replies...)
			result := r.bench.Run(task(1, changes, prices()))
			got := sent
			if f := result.Failure; f.GetCode() == unknown {
				got = unknown
				if again := r.bench.Run(task(2, changes, prices())); again.Failure.GetCode() != unknown {
					t.Errorf("another attempt gave %v", again)
				}
			} else if f.GetPermanent() {
				got = refused
			} else if f != nil {
				got = retried
			}
			posts := r.received()
			said := result.Failure.GetMessage() + strings.Join(result.Output.Notices, " ")
			if got != c.want || len(posts) != c.posts {
				t.Fatalf("%s after %d posts, want %s after %d: %s", got, len(posts), c.want, c.posts, said)
			}
			holds(t, said, c.says)
			lacks(t, said, "veryprivatepath")
			if c.kind == destination.Webhook &&
				(posts[0].body != posts[len(posts)-1].body ||
					posts[0].header.Get("webhook-id") != posts[len(posts)-1].header.Get("webhook-id")) {
				t.Errorf("a retry was another message: %v", posts)
			}
		})
	}
}

func TestSendThatCannotStartIsNoSuccess(t *testing.T) {
	t.Parallel()
	r := newRig(t, destination.Slack, nil)
	braked := task(1, report, prices())
	braked.Brakes = &forayv1.Brakes{Tools: map[string]int32{"send_there": 0}}
	lost := task(1, changes, prices())
	lost.Brief.Outgoing.Send.Destination = "nowhere"
	holds(t, r.bench.Run(braked).Failure.GetMessage(), "not sent")
	holds(t, r.bench.Run(lost).Failure.GetMessage(), `no destination "nowhere"`, "--config")
}
