package web

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/subtle"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"connectrpc.com/connect"

	"github.com/foray/foray/internal/service"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const (
	// maxFormBytes holds the largest list of subjects, or a study of it in base64.
	maxFormBytes   = 24 << 20
	maxSignInBytes = 16 << 10
	// zipFrom is the size from which a page is compressed.
	zipFrom = 64 << 10
	// scriptHeader marks a request of the page's script, which wants no frame
	// around an error, and follows a redirect itself.
	scriptHeader = "Foray-Script"
)

// visit is one request. Each template's data embeds it, for the frame.
type visit struct {
	site *Site
	w    http.ResponseWriter
	r    *http.Request
	ctx  context.Context
	ops  service.Client
	// homes holds the saved study of each run that was asked about, since a stream draws its head many times.
	homes map[string]string

	// Caller is nil before sign-in.
	Caller *forayv1.GetCallerResponse
	CSRF   string
	// Title and Tab are the window's title and the current link of the top bar.
	Title, Tab string
}

// open serves a page that needs no sign-in.
func (s *Site) open(handle func(*visit) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		v := &visit{site: s, w: w, r: r, ctx: r.Context(), ops: s.cfg.API}
		if err := handle(v); err != nil && r.Context().Err() == nil {
			v.fail(err)
		}
	})
}

// guarded serves a page to a signed-in caller, and takes only that session's forms.
func (s *Site) guarded(handle func(*visit) error) http.Handler {
	return s.open(func(v *visit) error {
		if err := v.admit(); err != nil {
			return err
		}
		defer v.endWithSession()()
		if v.r.Method == http.MethodPost {
			if err := v.readForm(maxFormBytes); err != nil {
				return err
			}
			if subtle.ConstantTimeCompare([]byte(v.form("csrf")), []byte(v.CSRF)) != 1 {
				return errForged
			}
		}
		return handle(v)
	})
}

func (v *visit) readForm(most int64) error {
	tooLarge := problem(connect.CodeInvalidArgument, "the form is too large (a list of subjects may have 16 MiB)")
	if v.r.ContentLength > most {
		return tooLarge
	}
	v.r.Body = http.MaxBytesReader(v.w, v.r.Body, most)
	err := cmp.Or(v.r.ParseForm(), v.r.ParseMultipartForm(most))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return tooLarge
	} else if err != nil && !errors.Is(err, http.ErrNotMultipart) {
		return problem(connect.CodeInvalidArgument, "the form cannot be read (send it again)")
	}
	return nil
}

func tidy(s string) string {
	return strings.TrimSpace(strings.ReplaceAll(strings.ToValidUTF8(s, "\ufffd"), "\r\n", "\n"))
}

func (v *visit) form(name string) string { return tidy(v.r.PostFormValue(name)) }

func (v *visit) query(name string) string { return tidy(v.r.URL.Query().Get(name)) }

func (v *visit) byScript() bool { return v.r.Header.Get(scriptHeader) != "" }

// May reports whether the caller may change what belongs to owner.
func (v *visit) May(owner string) bool { return service.MayChange(v.ctx, owner) }

// MayStart reports whether the caller can start a run from here.
func (v *visit) MayStart() bool { return v.Serving() && v.May("") }

// Serving reports whether the process is a server, and not one run's own.
func (v *visit) Serving() bool { return v.site.cfg.Run == "" }

// MaySignOut reports whether the caller signed in under a name of their own.
func (v *visit) MaySignOut() bool { return v.Serving() && v.site.cfg.Sessions.Required() }

// Faults says what is wrong with the server's stores, in a line each.
func (v *visit) Faults() (lines []string) {
	res, _ := v.ops.GetHealth(v.ctx, &forayv1.GetHealthRequest{}) // it fails only if the visitor has left
	for _, f := range res.GetFaults() {
		lines = append(lines, sentence(f.Summary)+" "+f.Advice)
	}
	return lines
}

// Version names the assets.
func (v *visit) Version() string { return v.site.version }

// confirmations are what a page says after a redirect. The address carries only
// the key, so that no link can put words on the page.
var confirmations = map[string]string{
	"pause":    "Paused. Tasks that were handed out will finish.",
	"resume":   "The run goes on.",
	"cancel":   "The run is cancelled.",
	"delete":   "The run is deleted.",
	"steer":    "Added to the goal.",
	"pin":      "Pinned, here and in later runs.",
	"unpin":    "The pin is lifted.",
	"existed":  "This study had already been started under this name, so nothing new was.",
	"topped":   "The cap is raised, and the run goes on.",
	"redo":     "The cell is being researched again.",
	"edited":   "The plan is edited. Nothing is approved yet: check its new estimate.",
	"nothing":  "Nothing was left to do again. If a cap stopped the run, raise it.",
	"approved": "Approved.",
	"rejected": "Rejected.",
	"answered": "Your answer was sent.",
	"saved":    "The study is saved.",
	"deleted":  "The saved study is deleted. Its runs are kept.",

	"signed-out": "Signed out.",
	"removed":    "Removed. Their sessions have ended, and their saved studies are paused.",
	"taken-over": "The study is yours now, and its schedule goes on.",
	"no-address": "The study has no address any more.",

	"pause-study":  "Paused. The schedule starts no run until you resume it.",
	"resume-study": "The schedule goes on.",
}

// Confirmation says what the request before this one did.
func (v *visit) Confirmation() string { return confirmations[v.query("done")] }

// redirect sends the browser to a path of this site.
func (v *visit) redirect(path string) error {
	v.w.Header().Set("Location", path)
	if v.byScript() {
		v.w.WriteHeader(http.StatusNoContent)
	} else {
		v.w.WriteHeader(http.StatusSeeOther)
	}
	return nil
}

func (v *visit) show(name string, data any) error { return v.showAs(http.StatusOK, name, data) }

func (v *visit) showAs(status int, name string, data any) error {
	var page bytes.Buffer
	if err := v.site.templates.ExecuteTemplate(&page, name, data); err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	if page.Len() < zipFrom || !strings.Contains(v.r.Header.Get("Accept-Encoding"), "gzip") {
		v.w.WriteHeader(status)
		_, _ = page.WriteTo(v.w) // the browser may have left
		return nil
	}
	v.w.Header().Set("Content-Encoding", "gzip")
	v.w.WriteHeader(status)
	zipped, _ := gzip.NewWriterLevel(v.w, gzip.BestSpeed) // the level is valid
	_, _ = page.WriteTo(zipped)
	_ = zipped.Close()
	return nil
}

// failures gives each code of the API its status and heading.
var failures = map[connect.Code]struct {
	status  int
	heading string
}{
	connect.CodeInvalidArgument:    {http.StatusBadRequest, "That cannot be done"},
	connect.CodeNotFound:           {http.StatusNotFound, "Not found"},
	connect.CodeUnauthenticated:    {http.StatusUnauthorized, "Signed out"},
	connect.CodePermissionDenied:   {http.StatusForbidden, "Not allowed"},
	connect.CodeAborted:            {http.StatusConflict, "That no longer waits"},
	connect.CodeAlreadyExists:      {http.StatusConflict, "That name is taken"},
	connect.CodeResourceExhausted:  {http.StatusTooManyRequests, "Too many requests"},
	connect.CodeFailedPrecondition: {http.StatusInternalServerError, "This server is too old"},
	connect.CodeUnavailable:        {http.StatusServiceUnavailable, "The server is not ready"},
}

// explain returns an error's words for a person. One without a code is not the caller's doing.
func (v *visit) explain(err error) string {
	if _, ok := errors.AsType[*connect.Error](err); ok {
		return plainly(err)
	}
	v.site.cfg.Logger.Error("a page failed", "path", v.r.URL.Path, "error", err)
	return "The page could not be drawn. The server's log has the cause."
}

type errorPage struct {
	*visit
	Text string
}

func (v *visit) fail(err error) {
	code := connect.CodeOf(err)
	status := cmp.Or(failures[code].status, http.StatusInternalServerError)
	text := v.explain(err)
	lost := code == connect.CodeUnauthenticated || code == connect.CodeNotFound
	switch {
	case v.r.Header.Get("Accept") == eventStream && lost:
		_ = v.send("", update{Reload: true}) // a stream cannot show why it ends, and the page can
	case v.byScript() && code == connect.CodeAborted:
		http.Error(v.w, "Your answer was not taken. "+text, status)
	case v.byScript():
		http.Error(v.w, text, status)
	case code == connect.CodeUnauthenticated && v.r.Method == http.MethodGet:
		_ = v.redirect("/signin?next=" + url.QueryEscape(v.r.URL.RequestURI()))
	default:
		v.Title = cmp.Or(failures[code].heading, "Something went wrong")
		if err := v.showAs(status, "error.html", errorPage{v, text}); err != nil {
			http.Error(v.w, text, status)
		}
	}
}
