//go:build unix

package e2e

import (
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/foray/foray/internal/demo/demomodel"
)

func TestThePageKeepsToSessionsAndRoles(t *testing.T) {
	t.Parallel()
	s := newPageServer(newDesk(t), pageTokens)
	s.call("ann", "SubmitRun", newMarket(t, 1).studyJSON("r", 1, reviewedPlan))
	stranger, ann, bo, vic := s.as(""), s.as("ann"), s.as("bo"), s.as("vic")

	for _, path := range []string{"/", "/inbox", "/runs/r", "/runs/r/cells/1", "/runs/r/files/result.json"} {
		if to := stranger.get(path).leads(); to != "/signin?next="+url.QueryEscape(path) {
			t.Errorf("%s sends a stranger to %s", path, to)
		}
	}
	stranger.events("r", "", func(e pageEvent) bool {
		if !e.Reload || e.Parts != "" {
			t.Errorf("a stranger's stream got %+v", e)
		}
		return true
	})
	stranger.post("/signin", "token", "wrong").is(401).says("not one of this server's")
	for next, want := range map[string]string{
		"/runs/r?q=a+b": "/runs/r?q=a+b", "//evil.example": "/", `/\evil.example`: "/", "https://evil.example": "/",
		"/\t/evil.example": "/",
	} {
		if to := stranger.post("/signin", "token", "ann:run:ann", "next", next).leads(); to != want {
			t.Errorf("next=%q leads to %s", next, to)
		}
	}
	cookie := stranger.send("POST", "/signin", strings.NewReader("token=ops"), "Content-Type",
		"application/x-www-form-urlencoded", "X-Forwarded-Proto", "https").header.Get("Set-Cookie")
	if !regexp.MustCompile(`^__Host-foray[-\d]*=\w{52}; Path=/; Max-Age=604800; HttpOnly; Secure; ` +
		`SameSite=Lax$`).MatchString(cookie) {
		t.Errorf("the cookie is %s", cookie)
	}
	page := ann.get("/runs/r").is(200).says("Approve", "Cancel", "New study").lacks("<style", " style=", "<script>")
	policy := page.header.Get("Content-Security-Policy")
	if !strings.Contains(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("the policy is %s", policy)
	}
	// The cookie is for the page alone, and cannot be made to last longer.
	ann.get("/v1/runs/r/result.json").is(401)
	(&visitor{t: t, base: s.url, cookie: strings.Replace(ann.cookie, "=", "=9", 1)}).get("/").is(303)

	(&visitor{t: t, base: s.url, cookie: ann.cookie, csrf: bo.csrf}).post("/runs/r/cancel").is(403).says("another site")
	ann.send("POST", "/runs/r/cancel", strings.NewReader("csrf="+ann.csrf), "Content-Type",
		"application/x-www-form-urlencoded", "Sec-Fetch-Site", "same-site").is(403)
	for _, other := range []*visitor{bo, vic} {
		other.get("/runs/r").is(200).says("ann, a reviewer or an admin can answer this").lacks(`action="/runs/r`, "/waits/")
		other.get("/inbox").is(200).says("Go ahead with this plan?").lacks(`action="/runs/r`)
		other.get("/runs/r/cells/1").is(200).lacks("Pin a value")
		other.post("/runs/r/answer", "wait", "w1", "verdict", "approve").is(403)
		other.post("/runs/r/cancel").is(403)
	}
	vic.get("/").lacks(`href="/new"`)
	vic.post("/new", "goal", "anything").is(403)
	ann.get("/runs/r").says("Waiting")

	s.kill()
	s.flags = []any{"--token", "ann:run:ann", "--token", "bo:run:changed"}
	s.start()
	ann.get("/runs/r").is(200)
	bo.get("/runs/r").is(303)
	if gone := ann.post("/signout").header.Get("Set-Cookie"); !strings.Contains(gone, "Max-Age=0") {
		t.Errorf("signing out sets %s", gone)
	}

	s.kill()
	s.flags = nil
	s.start()
	stranger.get("/runs/r").is(200).says("Approve").lacks("Sign out")
	stranger.get("/runs/r", "Host", "rebound.example").is(403).lacks("Go ahead")
	stranger.post("/runs/r/cancel").is(403)
}

func TestOpenShowsOneRunToOneBrowser(t *testing.T) {
	t.Parallel()
	d, vendors := newDesk(t), newMarket(t, 1)
	awaitOpened, m := d.fakeBrowser(t), newModel(t, demomodel.Reader())
	p := d.with("BROWSER=./browser").start("run", "--id", "r", "--open", "--review-plan", vendors.flags(),
		aspects(1), m.flags())
	p.awaitSaying("works once")
	printed := regexp.MustCompile(`(http://127\.0\.0\.1:\d+)(/open\S+)`).FindStringSubmatch(p.stderr.String())

	user, other := &visitor{t: t, base: printed[1]}, &visitor{t: t, base: printed[1]}
	for _, ticket := range []string{strings.TrimPrefix(awaitOpened(), printed[1]), printed[2]} {
		user.cookie, _, _ = strings.Cut(user.get(ticket).header.Get("Set-Cookie"), ";")
		if user.cookie == "" {
			t.Fatalf("%s signs nobody in", ticket)
		}
		if again := other.get(ticket).header.Get("Set-Cookie"); again != "" {
			t.Errorf("%s works twice", ticket)
		}
	}
	other.get(other.get("/runs/r").leads()).says("This link has been used")
	other.post("/foray.v1.ForayService/CancelRun").is(401)

	user.csrf = user.awaitPage("/runs/r", "Go ahead with this plan?").lacks(`href="/new"`, `href="/fleet"`).field("csrf")
	user.get("/new").is(404).says("start foray serve")
	user.post("/runs/r/answer", "wait", "w1", "verdict", "approve").leads()
	p.awaitSaying("stays up until")
	user.get("/runs/r").says("Complete", "$12 per seat", "foray serve").lacks("Run again")
	user.post("/runs/r/resume").is(400).says("foray resume r")
	user.post("/runs/r/pin", "subject", "Acme", "aspect", topics[0].question, "value", "$9").leads()
	p.signal(os.Interrupt)
	p.wait(0)
}

func TestOpenWithAServerLeadsToItsPage(t *testing.T) {
	t.Parallel()
	d, s := newDesk(t), newPageServer(newDesk(t), pageTokens)
	awaitOpened := d.fakeBrowser(t)
	p := d.with("BROWSER=./browser").start("run", "--server", s.url, "--token", "ann", "--id", "r",
		"--open", "--review-plan", "--subject", "Acme="+newSite(t, "Acme").url, aspects(1))
	p.awaitSaying("The page is at")
	if opened := awaitOpened(); opened != s.url+"/runs/r" {
		t.Errorf("the browser was given %s", opened)
	}
	ann := s.as("ann")
	ann.awaitPage("/runs/r", "Go ahead with this plan?")
	ann.post("/runs/r/answer", "wait", "w1", "verdict", "approve").leads()
	p.wait(0)
}

// fakeBrowser writes the program ./browser. await returns the address that it was given.
func (d desk) fakeBrowser(t *testing.T) (await func() string) {
	d.write("browser", "#!/bin/sh\necho \"$1\" > opening && PATH=/bin:/usr/bin mv opening opened\n")
	must(t, os.Chmod(filepath.Join(d.dir, "browser"), 0o755))
	return func() string {
		var opened []byte
		eventually(t, "the browser is started", func() bool {
			opened, _ = os.ReadFile(filepath.Join(d.dir, "opened"))
			return len(opened) > 0
		})
		return strings.TrimSpace(string(opened))
	}
}
