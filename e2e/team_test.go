//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/emersion/go-imap/v2"

	"github.com/foray/foray/internal/demo/demomodel"
	"github.com/foray/foray/internal/testenv/idp"
)

const teamSettings = `
public-url: %s
sign-in: {issuer: %q, client-id: foray, client-secret-env: CLIENT_SECRET, label: Example ID}
roles:
  admin: ["group:it"]
  review: [bo@example.com]
people:
  ann: {email: ann@example.com, slack: U0ANN}
  bo@example.com: {slack: U0BOB}
  vic: {slack: U0VIC}
slack: {signing-secret-env: SLACK_SECRET, workspace: T0TEAM, report-to: channel}
mailbox: {address: foray@example.com, server: %q, tls: %s, password-env: IMAP, key-env: MAIL_KEY, every: 300ms}
destinations:
  channel: {type: slack, url: "%s/services/T0/B0/x", trusted: true, answers: true, notify: [waits, alerts]}
  customers: {type: slack, url: "%[5]s/services/T0/B1/y"}
  desk:
    {type: email, server: %q, tls: tls, from: foray@example.com, to: [ann@example.com, Bo <bo@example.com>],
     trusted: true, answers: true, notify: [waits]}
`

const (
	annsMail = "ann@example.com"
	bosMail  = "bo@example.com"
)

// team is two replicas, with an identity provider, Slack and mail servers around them.
type team struct {
	*testing.T
	desk    desk
	a, b    *pageServer
	slack   *scriptedSlack
	smtp    mailServer
	imap    dovecot
	vendors market
}

func TestATeam(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	m := &team{T: t, slack: newScriptedSlack(t), smtp: newMailServer(d), imap: newDovecot(t), vendors: newMarket(t, 1)}
	asksFirst := when(planning, asksInWhatWay, demomodel.Reader())
	model := newModel(t, when(asks(demomodel.Other, "answered: "), proposes(1), asksFirst))
	d.write("authorities", fileText(t, m.smtp.ca)+fileText(t, m.imap.ca))
	d.write("tokens", "ann:run:ann\nvic:read:vic\nops:admin:ops\n")
	m.desk = d.with("SSL_CERT_FILE=authorities", "CLIENT_SECRET="+idp.ClientSecret, "SLACK_SECRET="+slackSecret,
		"IMAP=open-sesame", "MAIL_KEY="+strings.Repeat("key-", 8))

	// The page's address must be known to the provider before the server starts. It leads to the second replica.
	public := newDaemon(t, "public")
	address := "http://" + newProxy(t, public.at("api")).addr
	provider := idp.Start(t, address+"/signin/callback",
		idp.User{Login: "ivy", Email: "ivy@example.com", Groups: []string{"it"}},
		idp.User{Login: "eve", Email: "eve@example.com"})
	replica := func(server, tls string) *pageServer {
		d.write(tls+".yaml", fmt.Sprintf(teamSettings, address, provider.URL, server, tls, m.slack.url, m.smtp.tls))
		return newPageServer(m.desk, "--config", tls+".yaml", "--tokens-file", "tokens", model.flags())
	}
	m.a, m.b = replica(m.imap.tls, "tls"), replica(m.imap.plain, "starttls")
	public.listen(map[string]string{"api": strings.TrimPrefix(m.b.url, "http://")})

	d.write("study.yaml", "review: {plan: true}\ndeliver: [customers]\n")
	m.as("ann", "study", "add", "weekly", "-f", "study.yaml", m.vendors.subjects(), aspects(1), "--cron", "@yearly")
	again := m.inSlack()
	m.byMail()
	m.signIn(address, again)
}

// as runs a command with a token.
func (m *team) as(token string, args ...any) *process {
	m.Helper()
	return m.desk.run(0, append(args, "--server", m.a.url, "--token", token)...)
}

func (m *team) wantRuns(n int) {
	m.Helper()
	if runs := m.a.call("ops", "ListRuns", "{}"); strings.Count(runs, `"trace_id"`) != n {
		m.Fatalf("there are not %d runs: %s", n, runs)
	}
}

// inSlack returns a command that has been done.
func (m *team) inSlack() slackRequest {
	s := m.slack
	start := s.command("U0ANN", "run weekly")
	forged, stale, foreign := start, start, s.command("U0ANN", "run weekly")
	forged.secret = "another app's"
	stale.age = 6 * time.Minute
	foreign.form.Set("team_id", "T0OTHER")
	forged.send(m.a).is(http.StatusUnauthorized)
	stale.send(m.a).is(http.StatusUnauthorized)
	foreign.send(m.a).is(http.StatusForbidden)
	s.command("U0WHO", "run weekly").gets("U0WHO", m.a)
	s.command("U0VIC", "run weekly").gets("may only read", m.a)
	s.command("U0ANN", "weekly").gets("/foray run NAME", m.a)
	s.command("U0ANN", "run weakly").gets("no saved study", m.a)
	s.command("U0VIC", "studies").gets("`weekly`", m.a)
	m.wantRuns(0)

	run := regexp.MustCompile(`\|(.*)>`).FindStringSubmatch(start.gets("Started", m.a, m.b).String())[1]
	m.wantRuns(1)
	first := s.await(run, "Cap: $5", "Subject: Acme", topics[0].question, "Sends to: customers")
	m.a.call("ann", "ResumeRun", fmt.Sprintf(`{"run_id": %q, "limits": {"cost_micros": 500000000}}`, run))
	s.press("U0ANN", first, "Approve", "").gets("changed the cap", m.a)
	second := s.await(run, "Cap: $500")
	s.press("U0VIC", second, "Approve", "").gets("may only read", m.a)
	settled := s.press("U0ANN", second, "Approve", "").gets("ann approved", m.a, m.b)
	if !settled.Replace || strings.Contains(settled.String(), "[Approve]") {
		m.Errorf("the message keeps its buttons: %s", settled)
	}
	s.press("U0BOB", second, "Reject", "").gets("already approved by ann", m.b)

	send := s.await(run, "a message to customers", "$12 per seat")
	s.press("U0ANN", send, "Approve", "").gets("you cannot give it", m.a)
	s.press("U0BOB", send, "Reject", "not <yet>").gets("rejected: not &lt;yet&gt;", m.b)
	m.as("ops", "audit", run).says("by slack", bosMail, "not <yet>")

	s.command("U0ANN", "ask Is R&amp;D at <http://acme.example|Acme> fit?").gets("Started", m.b)
	question := s.await("Is R&amp;D at Acme fit?", "Fit in what way?")
	s.press("U0ANN", question, "security", "").gets("answered: security", m.a)
	s.await("Report", "Is R&amp;D at Acme fit?")
	return start
}

func (m *team) byMail() {
	old := strings.TrimSpace(m.as("ann", "study", "address", "weekly").stdout.String())
	address := strings.TrimSpace(m.as("ann", "study", "address", "weekly").stdout.String())
	start := mailOf("anyone@example.org", strings.ToUpper(address), "")
	m.imap.receive(nil, mailOf(annsMail, "foray@example.com", "run weekly"), mailOf(annsMail, old, ""), "\x7fno header",
		mailOf(annsMail, address, "", "Auto-Submitted: auto-replied"), start, start)
	m.imap.awaitUnread(3)
	m.wantRuns(3)
	run := m.latest()
	anns, bos := m.smtp.awaitMail(annsMail, run, "Cap: $5", "Subject: Acme"), m.smtp.awaitMail(bosMail, run)

	tag := regexp.MustCompile(`\+(\w+)@`).FindStringSubmatch(anns.Headers["reply-to"])[1]
	journal := m.as("vic", "trace", run, "--task", "send_2", "--step", "2").says("Reply with the one word")
	if strings.Contains(journal.stdout.String(), tag[12:]) {
		m.Error("a reader of the run can see the address to reply to")
	}
	m.imap.receive(nil,
		mailOf(annsMail, "foray+"+tag[:12]+strings.Repeat("a", 24)+"@example.com", "approve"),
		anns.replyFrom(annsMail, "approve", "Precedence: auto_reply"),
		anns.replyFrom(bosMail, "approve"), anns.replyFrom(annsMail, ""), anns.replyFrom(annsMail, "approve if cheap"))
	m.imap.awaitUnread(4)
	for _, why := range []string{"only ann@example.com may reply", "no text of yours", "neither the one word"} {
		m.smtp.awaitMail(annsMail, "not taken", why)
	}
	m.as("ops", "waits").says(run)

	// A person who looks into the mailbox does not keep a reply from counting.
	m.imap.receive([]imap.Flag{imap.FlagSeen}, anns.replyFrom("Ann <ANN@example.com>", "Approve\n-- \nAnn"))
	m.smtp.awaitMail(annsMail, "You approved w1")
	m.imap.receive(nil, bos.replyFrom(bosMail, "reject"))
	m.smtp.awaitMail(bosMail, "no longer waits")
	m.imap.receive(nil, m.smtp.awaitMail(annsMail, run, "a message to customers").replyFrom(annsMail, "approve"))
	m.smtp.awaitMail(annsMail, "you cannot give it")
	m.imap.receive(nil, m.smtp.awaitMail(bosMail, run, "$12 per seat").replyFrom(bosMail, "approve"))
	m.smtp.awaitMail(bosMail, "You approved w2")
	m.slack.await("Run " + run + " · complete · ")
	m.as("ops", "audit", run).says("mail:weekly", "by mail")
	m.as("ops", "audit", "--access").says("anyone@example.org", "automatic message", "slack:U0WHO")
}

// latest returns the id of the newest run.
func (m *team) latest() string {
	return regexp.MustCompile(`"id": ?"(.*?)"`).FindStringSubmatch(m.a.call("ops", "ListRuns", `{"page_size": 1}`))[1]
}

func (m *team) signIn(address string, done slackRequest) {
	b := newBrowserTab(m.T, "403")
	logIn := func(login string) {
		b.do(chromedp.Navigate(address + "/studies"))
		b.shows(".signin .provider", "Sign in with Example ID")
		b.follow(".signin .provider")
		b.fill("[name=login]", login)
		b.fill("[name=password]", idp.Password)
		b.follow("button")
	}
	logIn("eve")
	b.shows("[role=alert]", "has no role here")
	logIn("ivy")
	b.shows(".menu", "Role: admin")
	b.shows("h1", "Studies")

	// The session outlives the replica, and what was done before the restart is not done again after it.
	receipts := len(m.smtp.arrived(annsMail, "You")) + len(m.smtp.arrived(bosMail, "You"))
	m.b.kill()
	m.b.start()
	m.b.awaitSaying("ignored an e-mail to no secret address")
	done.send(m.b).is(http.StatusOK)
	ann := m.a.as("ann")
	ann.base = m.b.url
	port := m.b.url[strings.LastIndex(m.b.url, ":")+1:]
	ann.cookie = regexp.MustCompile(`^[^=]*`).ReplaceAllString(ann.cookie, "foray-"+port)
	ann.get("/runs").is(http.StatusOK)
	m.as("ops", "people", "sign-out", "ann").says("Ended 1 session")
	ann.get("/runs").is(http.StatusSeeOther)

	m.desk.write("tokens", "vic:read:vic\nops:admin:ops\n")
	m.slack.await("ann may no longer start runs", "Paused: weekly")
	m.a.awaitSaying("read the tokens again")
	m.b.awaitSaying("read the tokens again")
	m.slack.command("U0ANN", "run weekly").gets("has no role", m.a)
	b.do(chromedp.Navigate(address + "/inbox"))
	b.follow(".admin-news a")
	b.shows("#orphans", "weekly")
	b.click("#orphans button")
	b.awaitCount("#orphans", 0)
	m.as("ops", "study", "show", "weekly").says("ivy@example.com")
	b.click(`[data-name="ivy@example.com"] .everywhere`)
	b.awaitCount(".signin", 1)

	m.wantRuns(3)
	now := len(m.smtp.arrived(annsMail, "You")) + len(m.smtp.arrived(bosMail, "You"))
	if told := m.slack.posted("may no longer"); now != receipts || len(told) != 1 || len(done.responses()) != 1 {
		m.Errorf("something was said twice: %d mails after %d, %q, %q", now, receipts, told, done.responses())
	}
}
