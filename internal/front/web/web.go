// Package web is the page of foray serve and of --open: templates rendered on the
// server, a little script and server-sent events. It knows runs only through the
// service, which acts for the signed-in caller.
package web

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"connectrpc.com/connect"

	"github.com/foray/foray/internal/front/oidc"
	"github.com/foray/foray/internal/front/rpc"
	"github.com/foray/foray/internal/output/render"
	"github.com/foray/foray/internal/service"
)

var (
	//go:embed templates/*.html
	templateFiles embed.FS
	//go:embed static/page.css
	pageCSS string
	//go:embed static/study.css
	studyCSS string
	//go:embed static/people.css
	peopleCSS string
	//go:embed static/page.js
	pageJS string
	//go:embed static/form.js
	formJS string
	//go:embed static/icon.svg
	icon string
)

const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// Config is what the page needs.
type Config struct {
	// API acts for the caller that Sessions admits.
	API      service.Client
	Sessions rpc.Sessions
	// Provider is nil unless people sign in through OpenID Connect.
	Provider *oidc.Provider
	// Secure says that people reach the page over TLS, whatever a proxy tells.
	Secure bool
	// Mailbox says that e-mail is read, so that a saved study can have an address.
	Mailbox bool
	// TokensFault returns what is wrong with the tokens file, for admins to see. It may be nil.
	TokensFault func() error
	// Run names the one run that this process does, if it is not a server. The
	// page then offers nothing that would need the process to outlive that run.
	Run    string
	Logger *slog.Logger
}

// Site serves the page.
type Site struct {
	cfg       Config
	handler   http.Handler
	templates *template.Template
	// version names the assets, so that browsers may keep them for ever.
	version string
	// tickets holds a token's secret under each unused ticket.
	tickets sync.Map
}

// New returns the page. It answers every path, so mount the API's beside it.
func New(cfg Config) *Site {
	shared, style, script := render.Shared()
	assets := map[string]string{
		"page.css": style + pageCSS + studyCSS + peopleCSS, "page.js": script + pageJS + formJS, "icon.svg": icon,
	}
	s := &Site{cfg: cfg, version: fmt.Sprintf("%.6x", sha256.Sum256(fmt.Append(nil, assets)))}
	s.templates = template.Must(shared.Funcs(templateFuncs).ParseFS(templateFiles, "templates/*.html"))

	mux := http.NewServeMux()
	for name, content := range assets {
		mux.HandleFunc("GET /static/"+name, func(w http.ResponseWriter, r *http.Request) {
			// During an upgrade, another replica's page may ask for another version.
			if r.URL.Query().Get("v") == s.version {
				w.Header().Set("Cache-Control", "max-age=31536000, immutable")
			}
			http.ServeContent(w, r, name, time.Time{}, bytes.NewReader([]byte(content)))
		})
	}
	s.routes(mux)
	crossOrigin := http.NewCrossOriginProtection()
	crossOrigin.SetDenyHandler(s.open(func(*visit) error { return errForged }))
	s.handler = crossOrigin.Handler(mux)
	return s
}

func (s *Site) routes(mux *http.ServeMux) {
	mux.Handle("GET /signin", s.open((*visit).signInForm))
	mux.Handle("POST /signin", s.open((*visit).signIn))
	mux.Handle("GET /signin/start", s.open((*visit).leaveForProvider))
	mux.Handle("GET "+oidc.CallbackPath, s.open((*visit).returnFromProvider))
	mux.Handle("GET /open", s.open((*visit).redeem))
	for pattern, handle := range map[string]func(*visit) error{
		"/":             func(*visit) error { return errNoPage },
		"POST /signout": (*visit).signOut,
		"GET /{$}":      (*visit).runs,
		"GET /runs":     (*visit).runs,
		"GET /inbox":    (*visit).inbox,

		"GET /runs/{run}":                           (*visit).run,
		"GET /runs/{run}/events":                    (*visit).events,
		"GET /runs/{run}/files/{name}":              (*visit).download,
		"GET /runs/{run}/cell":                      (*visit).cell,
		"GET /runs/{run}/cells/{cell}":              (*visit).cell,
		"GET /runs/{run}/cells/{cell}/{quote}":      (*visit).storedPage,
		"GET /runs/{run}/work":                      (*visit).work,
		"GET /runs/{run}/tasks/{task}":              (*visit).task,
		"GET /runs/{run}/tasks/{task}/steps/{step}": (*visit).step,
		"POST /runs/{run}/{action}":                 (*visit).act,
		"POST /runs/{run}/answer":                   (*visit).answer,
		"GET /runs/{run}/waits/{wait}":              (*visit).editPlanForm,
		"POST /runs/{run}/waits/{wait}":             (*visit).editPlan,
	} {
		mux.Handle(pattern, s.guarded(handle))
	}
	for pattern, handle := range map[string]func(*visit) error{
		"GET /new":                    (*visit).newStudy,
		"POST /new":                   (*visit).reviewForm,
		"POST /new/{action}":          (*visit).reviewed,
		"GET /runs/{run}/again":       (*visit).again,
		"GET /runs/{run}/fork":        (*visit).forkForm,
		"POST /runs/{run}/fork":       (*visit).fork,
		"POST /runs/{run}/fork/start": (*visit).startFork,
		"GET /fleet":                  (*visit).fleet,
		"GET /cost":                   (*visit).cost,

		"GET /people":                  (*visit).people,
		"POST /people/{action}":        (*visit).actOnPerson,
		"GET /studies/{name}/address":  (*visit).studyAddress,
		"POST /studies/{name}/address": (*visit).setStudyAddress,

		"GET /when":                     (*visit).when,
		"GET /studies":                  (*visit).studies,
		"GET /studies/{name}":           (*visit).home,
		"GET /studies/{name}/status":    (*visit).studyStatus,
		"GET /studies/{name}/changes":   (*visit).feed,
		"GET /studies/{name}/history":   (*visit).history,
		"GET /studies/{name}/runs":      (*visit).studyRuns,
		"GET /studies/{name}/edit":      (*visit).editStudyForm,
		"POST /studies/{name}/edit":     (*visit).editStudy,
		"POST /studies/{name}/{action}": (*visit).actOnStudy,
		"GET /schedules":                (*visit).schedules,
		"GET /schedules/{name}":         (*visit).schedules,
	} {
		if s.cfg.Run != "" {
			handle = func(*visit) error { return errNotAServer }
		}
		mux.Handle(pattern, s.guarded(handle))
	}
}

var (
	errNoPage = problem(connect.CodeNotFound, "there is nothing at this address")
	errForged = problem(connect.CodePermissionDenied,
		"the form came from another site, or from before you signed in (load the page again)")
	errNotAServer = problem(connect.CodeNotFound,
		"this page belongs to one run's own process (for new studies, schedules and the fleet, start foray serve)")
)

func problem(code connect.Code, format string, args ...any) error {
	return connect.NewError(code, fmt.Errorf(format, args...))
}

func (s *Site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h := w.Header()
	h.Set("Content-Security-Policy", policy)
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Referrer-Policy", "same-origin")
	h.Set("Cross-Origin-Opener-Policy", "same-origin")
	h.Set("Cache-Control", "no-store")
	s.handler.ServeHTTP(w, r)
}
