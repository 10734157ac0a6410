package server

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"connectrpc.com/connect"

	"github.com/foray/foray/internal/app/settings"
	"github.com/foray/foray/internal/front/oidc"
	"github.com/foray/foray/internal/service"
	"github.com/foray/foray/internal/testenv/idp"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const signInSettings = `
public-url: %s
sign-in: {issuer: %q, client-id: foray, client-secret-env: TEST_CLIENT_SECRET}
roles:
  admin: [Ann@example.com]
  review: ["group:legal"]
  read: ["*@example.com"]
people:
  bo: {email: bo@example.com}
`

// logIn goes to the provider and logs in. change may alter what is asked of the provider.
func (b *browser) logIn(login string, change func(url.Values), status int, text string) {
	b.t.Helper()
	b.CheckRedirect = func(next *http.Request, _ []*http.Request) error {
		if query := next.URL.Query(); change != nil && query.Has("code_challenge") {
			change(query)
			next.URL.RawQuery = query.Encode()
		}
		return nil
	}
	b.load("/signin/start?next=/inbox", nil, http.StatusOK, "Log in")
	form := url.Values{"id": {b.at.Query().Get("authRequestID")}, "login": {login}, "password": {idp.Password}}
	b.load(b.at.String(), form, status, text)
}

func TestCompanySignIn(t *testing.T) {
	t.Setenv("TEST_CLIENT_SECRET", idp.ClientSecret)
	r := newRig(t, service.Config{})
	cy := idp.User{Login: "cy", Email: "cy@partner.example", Groups: []string{"legal", "chess"}}
	provider := idp.Start(t, r.url+oidc.CallbackPath, cy,
		idp.User{Login: "ann", Email: "ANN@example.com"},
		idp.User{Login: "bo", Email: "bo@example.com"},
		idp.User{Login: "claims-ann", Email: "ann@example.com", Unverified: true},
		idp.User{Login: "second-ann", Email: "ann@example.com"},
		idp.User{Login: "near", Email: "eve@notexample.com"},
		idp.User{Login: "kelvin", Email: "\u212aim@example.com"})
	r.open("bo:run:secret-of-bo", fmt.Sprintf(signInSettings, r.url, provider.URL), settings.Serve{})

	ann, partner := r.browser(), r.browser()
	ann.logIn("ann", nil, http.StatusOK, "Role: admin")
	if ann.at.Path != "/inbox" {
		t.Errorf("the sign-in led to %s", ann.at)
	}
	partner.logIn("cy", nil, http.StatusOK, "Role: review")
	bo := r.browser()
	bo.logIn("bo", nil, http.StatusOK, "Signed in as bo\"")
	bo.load("/runs", nil, http.StatusOK, "Role: read") // the token's role is the token's alone

	for login, why := range map[string]string{
		"claims-ann": "has not verified", "second-ann": "from another account", "near": "has no role",
		"kelvin": "not a plain e-mail address",
	} {
		b := r.browser()
		b.logIn(login, nil, http.StatusForbidden, why)
		b.isSignedOut()
	}
	for param, want := range map[string]struct {
		status int
		why    string
	}{
		"nonce":          {http.StatusForbidden, "cannot be trusted"},
		"code_challenge": {http.StatusForbidden, "did not confirm"},
		"state":          {http.StatusUnauthorized, "began in another browser"},
	} {
		b := r.browser()
		b.logIn("ann", func(q url.Values) { q.Set(param, strings.Repeat("A", 43)) }, want.status, want.why)
		b.isSignedOut()
	}

	// Leaving the group takes the role at the next sign-in, from every browser.
	r.save(r.ClientOf(service.Caller{Name: cy.Email, Role: service.Review}), "cys")
	provider.Set(idp.User{Login: "cy", Email: cy.Email})
	r.browser().logIn("cy", nil, http.StatusForbidden, "has no role")
	partner.isSignedOut()
	if !r.saved("cys").Orphaned {
		t.Error("the study of someone without a role goes on")
	}

	provider.Set(cy)
	partner.logIn("cy", nil, http.StatusOK, "Role: review")
	partner.press("/people/remove", url.Values{"name": {"ann@example.com"}}, http.StatusForbidden, "only an admin")
	ann.press("/people/remove", url.Values{"name": {"bo"}}, http.StatusBadRequest, "has a token")
	ann.press("/people/remove", url.Values{"name": {cy.Email}}, http.StatusOK, "Removed.")
	partner.isSignedOut()
	r.refused(errOf(r.Accounts().Named(t.Context(), cy.Email, "slack")), connect.CodePermissionDenied, "no role")

	audit := r.accessAudit()
	r.holds(audit, "signed_in ann@example.com session", "groups [legal, chess]",
		"removed cy@partner.example paused cys", "removed ann@example.com cy@partner.example")
	if strings.Contains(audit, "eve@") {
		t.Errorf("a stranger is in the log:\n%s", audit)
	}

	provider.Close()
	r.browser().withToken("secret-of-bo")
	ann.load("/runs", nil, http.StatusOK, "Role: admin")
}

func TestASessionEndsOnTheServer(t *testing.T) {
	t.Parallel()
	r := newRig(t, service.Config{})
	r.open("ann:run:a\nops:admin:o", "", settings.Serve{})
	r.Study.Review = &forayv1.Review{Plan: true}
	r.Submit("r")
	desk, phone, tablet, ops := r.browser().withToken("a"), r.browser().withToken("a"), r.browser().withToken("a"),
		r.browser().withToken("o")

	// A copy of the cookie is of no use once its browser has signed out.
	copied := r.browser()
	copied.Jar.SetCookies(desk.at, desk.Jar.Cookies(desk.at))
	copied.load("/runs", nil, http.StatusOK, "Sign out")
	desk.press("/signout", url.Values{}, http.StatusOK, "<h1>Sign in</h1>")
	copied.isSignedOut()

	if page := phone.load("/people", nil, http.StatusOK, "(this one)"); strings.Contains(page, `data-name="ops"`) {
		t.Error("someone who is no admin sees others' sessions")
	}
	phone.press("/people/signout", url.Values{"name": {"ops"}}, http.StatusForbidden, "Only an admin")
	for _, err := range service.Stream(t.Context(), r.as("a").GetAccessAudit, &forayv1.GetAccessAuditRequest{}) {
		r.refused(err, connect.CodePermissionDenied, "only an admin")
	}

	from := regexp.MustCompile(`data-from="(.*?)"`).FindStringSubmatch(tablet.load("/runs/r", nil, http.StatusOK, ""))
	stream, err := tablet.Get(r.url + "/runs/r/events?from=" + from[1])
	r.must(err)
	defer stream.Body.Close()
	ops.press("/people/signout", url.Values{"name": {"ann"}}, http.StatusOK, "Signed out.")
	_, _ = io.Copy(io.Discard, stream.Body) // the run waits for ever, so only the session's end can end this
	phone.isSignedOut()
	tablet.isSignedOut()
	r.must(errOf(r.as("a").GetCaller(t.Context(), &forayv1.GetCallerRequest{})))
	r.holds(r.accessAudit(), "signed_out ann ann session", "signed_out ops ann all sessions")
}

func TestGuessingIsThrottledForEachClient(t *testing.T) {
	t.Parallel()
	const long = "a-token-that-nobody-could-guess"
	r := newRig(t, service.Config{})
	r.open("ann:run:short\nci:run:"+long, "", settings.Serve{TrustedProxies: []string{"127.0.0.1"}})
	try := func(forwarded, secret string, want int) {
		t.Helper()
		req, err := http.NewRequest(http.MethodPost, r.url+"/foray.v1.ForayService/GetCaller", strings.NewReader("{}"))
		r.must(err)
		req.Header = http.Header{
			"Authorization": {"Bearer " + secret}, "X-Forwarded-For": {forwarded}, "Content-Type": {"application/json"},
		}
		res, err := http.DefaultClient.Do(req)
		r.must(err)
		defer res.Body.Close()
		if res.StatusCode != want {
			t.Fatalf("%s from %s gave %d, want %d", secret, forwarded, res.StatusCode, want)
		}
	}
	for range 20 {
		try("192.0.2.1", "stale", http.StatusUnauthorized)
	}
	try("192.0.2.1", "short", http.StatusOK)
	for i := range 10 {
		try(fmt.Sprintf("198.51.100.%d, 2001:db8::%d", i, i), fmt.Sprint("guess-", i), http.StatusUnauthorized)
	}
	try("2001:db8::ff", "short", http.StatusTooManyRequests)
	try("2001:db8::ff", long, http.StatusOK)
	try("2001:db8:1::1", "short", http.StatusOK)

	signedIn, b := r.browser().withToken("short"), r.browser()
	for i := range 10 {
		b.load("/signin", url.Values{"token": {fmt.Sprint("guess-", i)}}, http.StatusUnauthorized, "not one of")
	}
	b.load("/signin", url.Values{"token": {long}}, http.StatusTooManyRequests, "try again in")
	signedIn.load("/runs", nil, http.StatusOK, "Sign out")
	if logs := r.logs(); strings.Count(logs, "a sign-in failed") != 21 || strings.Contains(logs, "guess-") {
		t.Errorf("the log is:\n%s", logs)
	}
}
