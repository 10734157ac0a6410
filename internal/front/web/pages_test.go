package web_test

import (
	"io"
	"log/slog"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/foray/foray/internal/app/apptest"
	"github.com/foray/foray/internal/app/node"
	"github.com/foray/foray/internal/front/rpc"
	"github.com/foray/foray/internal/front/web"
	"github.com/foray/foray/internal/service"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// browser keeps cookies and follows redirects, and runs no script.
type browser struct {
	*apptest.Deployment
	t      *testing.T
	origin string
	client http.Client
}

// newBrowser opens a site whose tokens are named for their roles.
func newBrowser(t *testing.T, cfg node.Config) *browser {
	t.Parallel()
	b := &browser{Deployment: apptest.Start(t, cfg, service.Config{}), t: t}
	var tokens []rpc.Token
	for _, role := range []service.Role{service.Read, service.Run, service.Admin} {
		tokens = append(tokens, rpc.Token{Name: string(role), Role: role, Secret: string(role)})
	}
	gate, err := rpc.NewGate(rpc.GateConfig{Tokens: tokens, PerSecond: 1000})
	b.must(err)
	site := httptest.NewServer(web.New(web.Config{
		API: b.Client(), Sessions: gate.Sessions(b.Accounts()), Logger: slog.New(slog.DiscardHandler),
	}))
	t.Cleanup(site.Close)
	b.origin = site.URL
	b.client.Jar, err = cookiejar.New(nil)
	b.must(err)
	return b
}

func (b *browser) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

// load posts a form, or with none gets the page. It requires a status and a text.
func (b *browser) load(path string, form url.Values, status int, text string) string {
	b.t.Helper()
	var res *http.Response
	var err error
	if form == nil {
		res, err = b.client.Get(b.origin + path)
	} else {
		res, err = b.client.PostForm(b.origin+path, form)
	}
	b.must(err)
	defer res.Body.Close()
	page, err := io.ReadAll(res.Body)
	b.must(err)
	if res.StatusCode != status || !strings.Contains(string(page), text) {
		b.t.Errorf("%s gave %d, want %d and %q in:\n%s", path, res.StatusCode, status, text, page)
	}
	return string(page)
}

var csrfField = regexp.MustCompile(`name="csrf" value="(\w+)"`)

// signIn returns the field that the session's forms must send.
func (b *browser) signIn(role service.Role) url.Values {
	b.t.Helper()
	page := b.load("/signin", url.Values{"token": {string(role)}}, http.StatusOK, `name="csrf"`)
	return url.Values{"csrf": {csrfField.FindStringSubmatch(page)[1]}}
}

func TestEveryPageOfAFinishedRunIsDrawn(t *testing.T) {
	b := newBrowser(t, node.Config{})
	b.Submit("week-1")
	b.Await("week-1")
	b.signIn(service.Admin)
	for path, text := range map[string]string{
		"/":                              "week-1",
		"/runs/week-1":                   "Price of the Team plan?",
		"/runs/week-1/cells/1":           "$15 a seat",
		"/runs/week-1/cells/1/1":         "$15 a seat",
		"/runs/week-1/work":              "search-acme",
		"/runs/week-1/tasks/search-acme": "search-acme",
		"/runs/week-1/files/matrix.csv":  "$15 a seat",
		"/runs/week-1/again":             "Acme",
		"/runs/week-1/fork":              "Acme",
		"/new":                           "<form",
		"/inbox":                         "Inbox",
		"/schedules":                     "No study is saved",
		"/fleet":                         "summarize",
		"/cost":                          "admin",
	} {
		b.load(path, nil, http.StatusOK, text)
	}
	b.load("/runs/absent", nil, http.StatusNotFound, "absent")
}

func TestAChangeNeedsASessionItsFormAndTheRight(t *testing.T) {
	b := newBrowser(t, node.Config{HostedOnly: true})
	b.Submit("r")
	b.load("/runs/r", nil, http.StatusOK, `name="token"`)
	b.load("/signin", url.Values{"token": {"wrong"}}, http.StatusUnauthorized, `name="token"`)
	b.load("/runs/r/pause", url.Values{}, http.StatusUnauthorized, "Signed out")
	readersForm := b.signIn(service.Read)
	b.load("/runs/r/pause", readersForm, http.StatusForbidden, "may only read")
	adminsForm := b.signIn(service.Admin)
	b.load("/runs/r/pause", readersForm, http.StatusForbidden, "load the page again")
	if status := b.Run("r").Status; status != forayv1.RunStatus_RUN_STATUS_RUNNING {
		t.Fatalf("after the refusals the run is %v", status)
	}
	b.load("/runs/r/pause", adminsForm, http.StatusOK, "Paused.")
	if status := b.Run("r").Status; status != forayv1.RunStatus_RUN_STATUS_PAUSED {
		t.Errorf("after the admin's pause the run is %v", status)
	}
}

func TestARunSpeaksOfItsPassagesOnlyOnceItHasSome(t *testing.T) {
	b := newBrowser(t, node.Config{})
	b.Study.Review = &forayv1.Review{Plan: true}
	b.Submit("r")
	form := b.signIn(service.Admin)
	if page := b.says("/runs/r", `value="approve"`); strings.Contains(page, "these are the closest passages") {
		t.Error("a run whose plan waits speaks of passages")
	}
	b.load("/runs/r/answer", with(form, "wait", "w1", "verdict", "approve"), http.StatusOK, "Approved.")
	b.Await("r")
	b.says("/runs/r", "these are the closest passages")
}

func TestANewerFormatIsNamedAsSuch(t *testing.T) {
	b := newBrowser(t, node.Config{HostedOnly: true})
	b.StoreNewerRun("r")
	b.signIn(service.Read)
	b.load("/runs/r", nil, http.StatusInternalServerError, "This server is too old")
}

func TestTheFormTakesWordsAndReadyQuestions(t *testing.T) {
	b := newBrowser(t, node.Config{})
	form := b.signIn(service.Admin)
	b.load("/new", nil, http.StatusOK, "Security and compliance")
	form["list"] = []string{"Acme, acme.example"}
	form["question"] = []string{"Is there a free plan?", "", "Seats?"}
	form["words"] = []string{"gratis, <b>free</b>", "", "1,000 seats; users"}
	form["set"] = []string{"pricing"}
	review := b.load("/new", form, http.StatusOK, "6 questions")
	for _, want := range []string{"gratis · &lt;b&gt;free&lt;/b&gt;", "1,000 seats · users", "free trial · day trial"} {
		if !strings.Contains(review, want) {
			t.Errorf("the review lacks %q:\n%s", want, review)
		}
	}
	form["study"] = regexp.MustCompile(`name="study" value="([^"]+)"`).FindStringSubmatch(review)[1:]
	b.load("/new/edit", form, http.StatusOK, `value="1,000 seats; users"`)
	form["set"] = []string{"prices"}
	b.load("/new", form, http.StatusBadRequest, "no question set")
}
