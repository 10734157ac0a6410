package e2e

import (
	"encoding/json"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// deliveryDesk has a settings file with the given destinations.
func deliveryDesk(t testing.TB, format string, args ...any) desk {
	d := newDesk(t).with("FORAY_CONFIG=settings.yaml", "HOOK_KEY="+deliveryKey)
	d.write("settings.yaml", "destinations:\n"+fmt.Sprintf(format, args...))
	return d
}

func TestNothingIsSentBeforeApproval(t *testing.T) {
	t.Parallel()
	ops, team, sites := newReceiver(t, nil), newReceiver(t, nil), newMarket(t, 2)
	d := deliveryDesk(t, `
  ops: {type: webhook, url: "%s/hook", secret-env: HOOK_KEY}
  team: {type: slack, url: "%s/services/x", trusted: true, notify: [waits]}
`, ops.url, team.url)
	command := []any{"run", "--id", "week", "--deliver", "ops", sites.flags(), aspects(1)}
	d.run(4, command...)
	team.want(t, 1, 1)
	d.run(4, command...)
	ops.want(t, 0, 0)
	if told := team.want(t, 1, 1)[0].body; !strings.Contains(told, "foray waits week") || strings.Contains(told, "$12") {
		t.Errorf("the team was told %s", told)
	}
	d.run(0, "waits", "week").says("send_ops", "$12 per seat")

	d.run(0, "approve", "week")
	d.run(0, command...)
	var event struct {
		Type string
		Data result
	}
	must(t, json.Unmarshal([]byte(ops.want(t, 1, 1)[0].body), &event))
	if event.Type != "run.report" || event.Data.RunID != "week" || event.Data.Status != "complete" {
		t.Errorf("the webhook got %+v", event)
	}
	event.Data.wantAll(t, 2, "excerpt")
	sites.wantNoRefetch(t)
}

func TestKillBetweenSendingAndRecording(t *testing.T) {
	t.Parallel()
	h := newHold(2)
	ops, team := newReceiver(t, h), newReceiver(t, h)
	d := deliveryDesk(t, `
  ops: {type: webhook, url: "%s/hook", secret-env: HOOK_KEY, trusted: true}
  team: {type: slack, url: "%s/services/x", trusted: true}
`, ops.url, team.url)
	command := []any{"run", "--id", "week", "--deliver", "ops", "--deliver", "team", newMarket(t, 1).flags(), aspects(1)}
	p := d.start(command...)
	p.await(h.reached)
	p.kill()
	h.release()

	// The webhook is repeated under its id. Slack could not tell, so a person is told instead.
	d.run(3, command...).says("look in the Slack channel of team")
	ops.want(t, 2, 1)
	team.want(t, 1, 1)

	d.run(3, "resume", "week", "--allow-private")
	ops.want(t, 2, 1)
	team.want(t, 1, 1)
}

func TestEmailArrives(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("skipped: SSL_CERT_FILE is not heeded here")
	}
	server, sites := newMailServer(newDesk(t)), newMarket(t, 1)
	sites[0].edit("per month", "per month from 2026-12-25, ask +1 415 555 0123")
	const account = `type: email, trusted: true, user: foray, from: Foray <foray@example.com>, to: [ann@example.com, Bö ` +
		`<bo@example.com>]`
	d := deliveryDesk(t, `
  board: {%[1]s, server: "%[2]s", tls: starttls, password-env: MAIL_WORD}
  staff: {%[1]s, server: "%[3]s", tls: tls, password-env: MAIL_WORD}
  typo: {%[1]s, server: "%[3]s", tls: tls, password: open barley}
`, account, server.startTLS, server.tls).with("MAIL_WORD=open sesame", "SSL_CERT_FILE="+server.ca)
	d.run(3, "run", "Préis für 诊所\nBcc: eve@example.com", "--deliver", "board", "--deliver", "staff", "--deliver", "typo",
		sites.flags(), aspects(1)).says("typo", "535")

	mails := server.stop()
	if len(mails) != 2 || mails[0].Headers["message-id"] == mails[1].Headers["message-id"] {
		t.Fatalf("these arrived: %+v", mails)
	}
	for _, m := range mails {
		if !m.Login || !slices.Equal(m.Recipients, []string{"ann@example.com", "bo@example.com"}) ||
			m.Headers["bcc"] != "" || m.Files["matrix.xlsx"] == "" ||
			strings.TrimSpace(m.Headers["subject"]) != "Report: Préis für 诊所 Bcc: eve@example.com" ||
			!strings.HasPrefix(m.Headers["message-id"], "<act_") {
			t.Errorf("login %t, to %v, with the headers %v", m.Login, m.Recipients, m.Headers)
		}
		for _, text := range []string{m.Text, m.Files["report.html"]} {
			if !strings.Contains(text, "$12 per seat per month from 2026-12-25, ask [masked]") ||
				strings.Contains(text, "0123") {
				t.Errorf("the mail says: %s", text)
			}
		}
	}
}
