package web

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"connectrpc.com/connect"

	"github.com/foray/foray/internal/front/oidc"
	"github.com/foray/foray/internal/front/rpc"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const (
	sessionCookie    = "foray"
	tokenSessionLife = 7 * 24 * time.Hour
	// attemptLife is how long a person may stay at the identity provider.
	attemptLife = 15 * time.Minute
)

// cookie returns a cookie without its value. Its name holds the
// port, because browsers share cookies among the ports of a host.
func (v *visit) cookie(name string) *http.Cookie {
	c := &http.Cookie{Name: name, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode}
	if _, port, err := net.SplitHostPort(v.r.Host); err == nil {
		c.Name += "-" + port
	}
	if v.site.cfg.Secure || v.r.TLS != nil || strings.HasPrefix(v.r.Header.Get("X-Forwarded-Proto"), "https") {
		c.Name = "__Host-" + c.Name
		c.Secure = true
	}
	return c
}

func (v *visit) cookieValue(name string) string {
	c, err := v.r.Cookie(v.cookie(name).Name)
	if err != nil {
		return ""
	}
	return c.Value
}

// setCookie with no value deletes the cookie.
func (v *visit) setCookie(name, value string, life time.Duration) {
	c := v.cookie(name)
	c.Value = value
	c.MaxAge = int(life.Seconds())
	if value == "" {
		c.MaxAge = -1
	}
	http.SetCookie(v.w, c)
}

// admit makes the visit that of the cookie's caller.
func (v *visit) admit() error {
	session := v.cookieValue(sessionCookie)
	ctx, err := v.site.cfg.Sessions.Admit(v.r, session)
	if err != nil {
		return err
	}
	v.ctx = ctx
	v.CSRF = fmt.Sprintf("%.16x", sha256.Sum256([]byte("form "+session)))
	v.Caller, err = v.ops.GetCaller(ctx, &forayv1.GetCallerRequest{})
	return err
}

// endWithSession makes a long visit, such as a stream, end when its session does. Call stop when it is over.
func (v *visit) endWithSession() (stop func()) {
	v.ctx, stop = v.site.cfg.Sessions.While(v.ctx, v.cookieValue(sessionCookie))
	return stop
}

// begin starts a session, if the secret is a token's.
func (v *visit) begin(secret string) error {
	session, err := v.site.cfg.Sessions.WithToken(v.r, secret, tokenSessionLife)
	if err == nil {
		v.setCookie(sessionCookie, session, tokenSessionLife)
	}
	return err
}

// ownPath matches what no browser would take for another site's address.
var ownPath = regexp.MustCompile(`^/(\w[\w/.-]*)?(\?[\w%&=+.~-]*)?$`)

// local returns path if it is one of this site, and otherwise the first page's.
func local(path string) string {
	if !ownPath.MatchString(path) || strings.Contains(path, "..") {
		return "/"
	}
	return path
}

type signInPage struct {
	*visit
	Next    string
	Problem string
	// Provider names the identity provider, if there is one.
	Provider string
	// ByToken says that the token's form is the one in use.
	ByToken bool
}

func (v *visit) signInPage(next string) signInPage {
	v.Title = "Sign in"
	p := signInPage{visit: v, Next: local(next), ByToken: v.site.cfg.Provider == nil}
	if !p.ByToken {
		p.Provider = v.site.cfg.Provider.Label()
	}
	return p
}

// refuse shows the form again, with why a sign-in failed.
func (p signInPage) refuse(err error) error {
	p.Problem = p.explain(err)
	return p.showAs(cmp.Or(failures[connect.CodeOf(err)].status, http.StatusInternalServerError), "signin.html", p)
}

func (v *visit) signInForm() error {
	if !v.site.cfg.Sessions.Required() || v.admit() == nil {
		return v.redirect(local(v.query("next")))
	}
	return v.show("signin.html", v.signInPage(v.query("next")))
}

func (v *visit) signIn() error {
	if err := v.readForm(maxSignInBytes); err != nil {
		return err
	}
	err := v.begin(v.form("token"))
	if err == nil {
		return v.redirect(local(v.form("next")))
	}
	if connect.CodeOf(err) == connect.CodeUnauthenticated {
		err = problem(connect.CodeUnauthenticated, "that token is not one of this server's")
	}
	p := v.signInPage(v.form("next"))
	p.ByToken = true
	return p.refuse(err)
}

// leaveForProvider sends the browser to the identity provider. The attempt's cookie is named for its
// state, so that sign-ins in several tabs do not spoil each other.
func (v *visit) leaveForProvider() error {
	provider := v.site.cfg.Provider
	if provider == nil {
		return errNoPage
	}
	next := local(v.query("next"))
	if home := provider.Home(); !strings.EqualFold(home.Host, v.r.Host) && v.query("moved") == "" {
		// The provider sends the browser back to the public address, and a cookie set here would not reach that.
		home.Path = v.r.URL.Path
		home.RawQuery = url.Values{"next": {next}, "moved": {"1"}}.Encode()
		return v.redirect(home.String())
	}
	attempt := oidc.NewAttempt(next)
	address, err := provider.Begin(v.ctx, attempt)
	if err != nil {
		return v.signInPage(next).refuse(err)
	}
	v.setCookie(attemptCookie(attempt.State()), attempt.String(), attemptLife)
	return v.redirect(address)
}

func attemptCookie(state string) string {
	return fmt.Sprintf("foray-signin-%.4x", sha256.Sum256([]byte(state)))
}

func (v *visit) returnFromProvider() error {
	provider := v.site.cfg.Provider
	if provider == nil {
		return errNoPage
	}
	name := attemptCookie(v.query("state"))
	attempt := oidc.ParseAttempt(v.cookieValue(name))
	v.setCookie(name, "", 0)
	session, err := v.site.cfg.Sessions.WithIdentity(v.r, provider.SessionLife(), func() (*forayv1.Identity, error) {
		return provider.Finish(v.ctx, attempt, v.r.URL.Query())
	})
	if err != nil {
		return v.signInPage(attempt.Next).refuse(err)
	}
	v.setCookie(sessionCookie, session, provider.SessionLife())
	return v.redirect(local(attempt.Next))
}

func (v *visit) signOut() error {
	if v.MaySignOut() {
		req := &forayv1.EndSessionsRequest{SessionId: rpc.SessionID(v.cookieValue(sessionCookie))}
		if _, err := v.ops.EndSessions(v.ctx, req); err != nil {
			return err
		}
	}
	v.setCookie(sessionCookie, "", 0)
	return v.redirect("/signin")
}

// Ticket returns a path that signs one browser in with a token's secret, once,
// and leads to Config.Run. The secret itself is not in it.
func (s *Site) Ticket(secret string) string {
	ticket := rand.Text()
	s.tickets.Store(ticket, secret)
	return "/open?ticket=" + ticket
}

func (v *visit) redeem() error {
	if secret, ok := v.site.tickets.LoadAndDelete(v.query("ticket")); ok {
		if err := v.begin(secret.(string)); err != nil {
			return err
		}
	}
	return v.redirect(runPath(v.site.cfg.Run))
}
