//go:build unix

package e2e

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/foray/foray/internal/demo/demomodel"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// incoming is a webhook as the Standard Webhooks specification has it signed.
type incoming struct {
	id, key, body string
	age           time.Duration
	// swapped, if set, takes the place of the body after the signing.
	swapped string
}

type hookReply struct {
	status   int
	RunID    string `json:"run_id"`
	WaitID   string `json:"wait_id"`
	Repeated bool
	Error    string
}

func whsec(key string) string { return "whsec_" + base64.StdEncoding.EncodeToString([]byte(key)) }

func (w incoming) send(to *daemon) (reply hookReply) {
	stamp, mac := fmt.Sprint(time.Now().Add(-w.age).Unix()), hmac.New(sha256.New, []byte(w.key))
	mac.Write([]byte(w.id + "." + stamp + "." + w.body))
	if w.swapped != "" {
		w.body = w.swapped
	}
	r, _ := http.NewRequest(http.MethodPost, "http://"+to.at("api")()+"/v1/webhooks", strings.NewReader(w.body))
	r.Header.Set("webhook-id", w.id)
	r.Header.Set("webhook-timestamp", stamp)
	r.Header.Set("webhook-signature", "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	res, err := http.DefaultClient.Do(r)
	if err == nil {
		defer res.Body.Close()
		reply.status, err = res.StatusCode, json.NewDecoder(res.Body).Decode(&reply)
	}
	if err != nil {
		reply.Error = err.Error()
	}
	return reply
}

func TestWebhooksAnswerAndReject(t *testing.T) {
	t.Parallel()
	const key = "a key that is long enough to do"
	m := newModel(t, when(asks(demomodel.Other, "also the trial"), proposes(1, 2),
		when(asks(demomodel.Other, "answered: security"), proposes(1), when(planning, asksInWhatWay, demomodel.Reader()))))
	f := newDeployment(t, m, "search")
	serve := f.add("serve", "--webhook-secret", whsec(key)).ready()
	f.submit("r",
		&forayv1.Study{Goal: "Is Acme fit?", Sources: []string{newSite(t, "Acme").url}, Review: &forayv1.Review{Plan: true}})
	for _, w := range []struct {
		id, verb, text string
		want           hookReply
	}{
		{"misfit", "reject", "no", hookReply{status: 422}},
		{"empty", "answer", "", hookReply{status: 422}},
		{"a", "answer", "security", hookReply{status: 200, RunID: "r", WaitID: "w1"}},
		{"b", "reject", "also the trial", hookReply{status: 200, RunID: "r", WaitID: "w2"}},
		{"b", "reject", "also the trial", hookReply{status: 200, RunID: "r", WaitID: "w2", Repeated: true}},
		{"c", "reject", "", hookReply{status: 200, RunID: "r", WaitID: "w3"}},
	} {
		f.waiting("r")
		got := incoming{
			id: w.id, key: key, body: fmt.Sprintf(`{"type": "wait.%s", "data": {"run_id": "r", "text": %q}}`, w.verb, w.text),
		}.send(serve)
		w.want.Error = got.Error
		if got != w.want {
			t.Fatalf("webhook %s got %+v, want %+v", w.id, got, w.want)
		}
	}
	run := f.ended("r")
	if run.Status != forayv1.RunStatus_RUN_STATUS_CANCELLED || m.count(asks(demomodel.Other, "also the trial")) != 1 {
		t.Errorf("the planner did not get the reason once, or the run is not cancelled:\n%s", essence(run))
	}
	got := whoDid(f.user().audit("--who", "webhook"))
	if got != "webhook:a answered, webhook:a steered, webhook:b rejected, webhook:c rejected, webhook:c cancelled" {
		t.Errorf("the audit says %s", got)
	}
}

func TestWebhooksAreVerifiedAndDoNothingTwice(t *testing.T) {
	t.Parallel()
	const oldKey, newKey = "the key that is on its way out", "the key that takes over from it"
	d := newDesk(t)
	d.write("secrets", "\uFEFF# rotated\r\n"+whsec(newKey)+"\r\n")
	f := planDeployment(d, 1, "--allow-private", "--log-level", "debug")
	f.startStores()
	secrets := []string{"--webhook-secret", whsec(oldKey), "--webhook-secrets-file", "secrets"}
	a, b, off := f.add("serve", secrets...), f.add("serve", secrets...), f.add("serve")
	f.up(specialists...)
	for _, serve := range f.services["serve"] {
		serve.ready()
	}
	user := f.user()
	user.write("study.yaml", "review: {plan: true, kinds: [report]}\n")
	user.run(0, "schedule", "add", "vendors", "-f", "study.yaml", newMarket(t, 1).subjects(), aspects(2))
	const body = `{"type": "study.start", "timestamp": "2026-01-05T09:00:00Z", "data": {"name": "vendors"}}`
	start := incoming{id: "msg_1", key: oldKey, body: body}
	wantReply(off, start, 404, "webhooks are off")
	wantBadWebhooksRefused(a, oldKey, body)
	if ids := f.runIDs(); len(ids) > 0 {
		t.Fatalf("refused webhooks started %v", ids)
	}

	replies := make([]hookReply, 6)
	var senders sync.WaitGroup
	for i := range replies {
		senders.Go(func() { replies[i] = start.send([]*daemon{a, b}[i%2]) })
	}
	senders.Wait()
	id := replies[0].RunID
	fresh := slices.DeleteFunc(slices.Clone(replies), func(r hookReply) bool {
		return r == hookReply{status: 200, RunID: id, Repeated: true}
	})
	if !slices.Equal(fresh, []hookReply{{status: 202, RunID: id}}) {
		t.Fatalf("six deliveries at once got %+v", replies)
	}

	awaitWait := func(wait string) {
		eventually(t, "the run waits at "+wait, func() bool {
			waits := f.get(id).Waits
			return len(waits) == 1 && waits[0].Id == wait
		})
	}
	approve := func(delivery, more string) incoming {
		return incoming{
			id: delivery, key: newKey, body: fmt.Sprintf(`{"type": "wait.approve", "data": {"run_id": %q%s}}`, id, more),
		}
	}
	awaitWait("w1")
	wantReply(a, approve("msg_2", ""), 200, "")
	wantReply(a, approve("late", `, "wait_id": "w1"`), 409, "msg_2")
	awaitWait("w2")
	for _, serve := range []*daemon{a, b} {
		serve.kill()
		serve.start().ready()
	}
	if reply := wantReply(b, approve("msg_2", ""), 200, ""); !reply.Repeated || reply.WaitID != "w1" ||
		len(f.get(id).Waits) != 1 {
		t.Fatalf("a repeated approval got %+v, and left the waits %v", reply, f.get(id).Waits)
	}
	wantReply(b, approve("msg_3", `, "wait_id": "w2"`), 200, "")
	f.ended(id)
	if reply := wantReply(b, start, 200, ""); !reply.Repeated || !slices.Equal(f.runIDs(), []string{id}) {
		t.Errorf("a repeated start got %+v, and the runs are %v", reply, f.runIDs())
	}
	got := whoDid(user.audit("--who", "webhook"))
	if got != "webhook:msg_1 started, webhook:msg_2 approved, webhook:msg_3 approved" {
		t.Errorf("the audit says %s", got)
	}

	short := d.run(2, "serve", "--listen", "127.0.0.1:0", "--webhook-secret", whsec("too short")).says("24 random bytes")
	said := a.log() + b.log() + short.stderr.String()
	for _, key := range []string{oldKey, newKey, "too short"} {
		if strings.Contains(said, whsec(key)[len("whsec_"):]) {
			t.Errorf("the secret of %q was shown", key)
		}
	}
}

// wantBadWebhooksRefused spoils a good key and body in every way.
func wantBadWebhooksRefused(to *daemon, key, body string) {
	wantReply(to, incoming{id: "msg_1", key: "a key that the server never had", body: body}, 401, "signature is wrong")
	wantReply(to, incoming{id: "msg_1", key: key, body: "{}", swapped: body}, 401, "signature is wrong")
	wantReply(to, incoming{id: "msg_1", key: key, body: body, age: 6 * time.Minute}, 401, "five minutes")
	wantReply(to, incoming{id: "msg_1", key: key, body: body, age: -time.Hour}, 401, "five minutes")
	wantReply(to, incoming{key: key, body: body}, 401, "missing")
	wantReply(to, incoming{id: "big", key: key, body: body + strings.Repeat(" ", 64<<10)}, 413, "64 KiB")
	wantReply(to, incoming{id: "text", key: key, body: "start"}, 400, "not JSON")
	wantReply(to, incoming{id: "type", key: key, body: `{"type": "study.stop"}`}, 400, "study.start")
	wantReply(to, incoming{id: "typo", key: key, body: `{"type": "wait.approve", "data": {"run_id": "r", "wait": "w2"}}`},
		400, "wait_id")
	absent := strings.Replace(body, "vendors", "absent", 1)
	wantReply(to, incoming{id: "name", key: key, body: absent}, 404, "no saved study")
}

func wantReply(to *daemon, w incoming, status int, says string) hookReply {
	to.t.Helper()
	reply := w.send(to)
	if reply.status != status || !strings.Contains(reply.Error, says) {
		to.t.Fatalf("webhook %s got %+v, want %d and %q", w.id, reply, status, says)
	}
	return reply
}
