package hook_test

import (
	"encoding/base64"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/foray/foray/internal/app/apptest"
	"github.com/foray/foray/internal/app/node"
	"github.com/foray/foray/internal/front/hook"
	"github.com/foray/foray/internal/service"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const startWeekly = `{"type": "study.start", "data": {"name": "weekly"}}`

func secretOf(letter string) string {
	return "whsec_" + base64.StdEncoding.EncodeToString([]byte(strings.Repeat(letter, 32)))
}

// receiver accepts the secrets of "a" and "b", and has the saved study "weekly", whose plan needs a review.
type receiver struct {
	*apptest.Deployment
	t       *testing.T
	handler hook.Handler
}

func newReceiver(t *testing.T) *receiver {
	t.Parallel()
	r := &receiver{Deployment: apptest.Start(t, node.Config{HostedOnly: true}, service.Config{}), t: t}
	r.handler = hook.Handler{API: r.Client(), Logger: slog.New(slog.DiscardHandler)}
	for _, letter := range []string{"a", "b"} {
		secret, err := hook.ParseSecret(secretOf(letter))
		r.must(err)
		r.handler.Secrets = append(r.handler.Secrets, secret)
	}
	r.Study.Review = &forayv1.Review{Plan: true}
	saved := &forayv1.SavedStudy{Name: "weekly", Study: r.Study}
	_, err := r.Admin.SaveStudy(t.Context(), &forayv1.SaveStudyRequest{Saved: saved})
	r.must(err)
	return r
}

func (r *receiver) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

type delivery struct {
	id, key, body string
	age           time.Duration
}

type reply struct {
	RunID    string `json:"run_id"`
	Repeated bool
	Error    string
}

func (r *receiver) send(d delivery, wantStatus int) (got reply) {
	r.t.Helper()
	signer, err := webhooks.NewWebhook(secretOf(d.key))
	r.must(err)
	at := time.Now().Add(-d.age)
	signature, err := signer.Sign(d.id, at, []byte(d.body))
	r.must(err)
	req := httptest.NewRequest(http.MethodPost, "/v1/webhooks", strings.NewReader(d.body))
	req.Header.Set("webhook-id", d.id)
	req.Header.Set("webhook-timestamp", strconv.FormatInt(at.Unix(), 10))
	req.Header.Set("webhook-signature", signature)
	res := httptest.NewRecorder()
	r.handler.ServeHTTP(res, req)
	r.must(json.Unmarshal(res.Body.Bytes(), &got))
	if res.Code != wantStatus {
		r.t.Errorf("%.80s gave %d %+v, want %d", d.body, res.Code, got, wantStatus)
	}
	return got
}

func TestAWebhookStartsAStudyOnceAndAnswersItsWait(t *testing.T) {
	r := newReceiver(t)
	first := r.send(delivery{id: "1", key: "a", body: startWeekly}, http.StatusAccepted)
	again := r.send(delivery{id: "1", key: "b", body: startWeekly}, http.StatusOK)
	if first.Repeated || !again.Repeated || again.RunID != first.RunID {
		t.Fatalf("the same id twice gave %+v, then %+v", first, again)
	}
	data := `"data": {"run_id": "` + first.RunID + `", "wait_id": "w1"}}`
	r.send(delivery{id: "2", key: "a", body: `{"type": "wait.approve", ` + data}, http.StatusOK)
	r.send(delivery{id: "3", key: "a", body: `{"type": "wait.reject", ` + data}, http.StatusConflict)
	answered := r.Run(first.RunID).Answered
	if len(answered) != 1 || answered[0].Answer.Verdict != forayv1.Verdict_VERDICT_APPROVED {
		t.Errorf("the answered waits are %v", answered)
	}
}

func TestALimitedSecretReachesOnlyItsStudies(t *testing.T) {
	r := newReceiver(t)
	for letter, studies := range map[string]string{"w": "daily,weekly:", "d": "daily:"} {
		secret, err := hook.ParseSecret(studies + secretOf(letter))
		r.must(err)
		r.handler.Secrets = append(r.handler.Secrets, secret)
	}
	r.Submit("no-study")
	approve := func(run string) string { return `{"type": "wait.approve", "data": {"run_id": "` + run + `"}}` }
	r.send(delivery{id: "1", key: "d", body: startWeekly}, http.StatusForbidden)
	run := r.send(delivery{id: "1", key: "w", body: startWeekly}, http.StatusAccepted).RunID
	r.send(delivery{id: "1", key: "w", body: startWeekly}, http.StatusOK)
	r.send(delivery{id: "1", key: "d", body: strings.Replace(startWeekly, "weekly", "daily", 1)}, http.StatusForbidden)
	r.send(delivery{id: "2", key: "d", body: approve(run)}, http.StatusForbidden)
	r.send(delivery{id: "2", key: "w", body: approve("no-study")}, http.StatusForbidden)
	r.send(delivery{id: "2", key: "w", body: approve("no-run")}, http.StatusForbidden)
	r.send(delivery{id: "2", key: "w", body: approve(run)}, http.StatusOK)
	for _, slip := range []string{":" + secretOf("a"), "weekly:", "a,,b:" + secretOf("a"), secretOf("a") + ":weekly"} {
		if _, err := hook.ParseSecret(slip); err == nil {
			t.Errorf("%s is taken", slip)
		}
	}
}

func TestARefusedWebhookSaysWhyAndStartsNothing(t *testing.T) {
	r := newReceiver(t)
	signed := func(body string) delivery { return delivery{id: "1", key: "a", body: body} }
	for _, c := range []struct {
		delivery
		status int
		says   string
	}{
		{delivery{id: "1", key: "c", body: startWeekly}, 401, "signature is wrong"},
		{delivery{id: "1", key: "a", body: startWeekly, age: time.Hour}, 401, "five minutes"},
		{delivery{key: "a", body: startWeekly}, 401, "missing or malformed"},
		{delivery{id: "two words", key: "a", body: startWeekly}, 400, "without spaces"},
		{signed(startWeekly + strings.Repeat(" ", 64<<10)), 413, "64 KiB"},
		{signed("weekly"), 400, "not JSON"},
		{signed(`{"type": "study.stop"}`), 400, "study.stop"},
		{signed(`{"type": "study.start", "data": {"name": "weekly", "goal": "more"}}`), 400, "nothing else"},
		{signed(`{"type": "study.start", "data": {"name": "daily"}}`), 404, "daily"},
		{signed(`{"type": "wait.approve", "data": {"run_id": "r", "wait": "w2"}}`), 400, "wait_id"},
	} {
		if got := r.send(c.delivery, c.status); !strings.Contains(got.Error, c.says) {
			t.Errorf("%.80s was refused with %q, want %q", c.body, got.Error, c.says)
		}
	}
	r.handler.Secrets = nil
	r.send(signed(startWeekly), http.StatusNotFound)
	for run, err := range service.Runs(t.Context(), r.Admin, 0) {
		t.Errorf("there is a run: %v, %v", run, err)
	}
}

func TestAWeakSecretIsRefusedAndNotRepeated(t *testing.T) {
	for _, text := range []string{"whsec_c2hvcnQ=", "not base64, though it is long enough to be a key"} {
		if _, err := hook.ParseSecret(text); err == nil || strings.Contains(err.Error(), text) {
			t.Errorf("%q gave %v", text, err)
		}
	}
}
