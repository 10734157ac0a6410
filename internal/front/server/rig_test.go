package server

import (
	"bytes"
	"io"
	"log/slog"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"connectrpc.com/connect"

	"github.com/foray/foray/internal/app/apptest"
	"github.com/foray/foray/internal/app/node"
	"github.com/foray/foray/internal/app/settings"
	"github.com/foray/foray/internal/config/settingsfile"
	"github.com/foray/foray/internal/front/rpc"
	"github.com/foray/foray/internal/service"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// rig is a server whose tokens file is read only when a test says so.
type rig struct {
	*apptest.Deployment
	*Server
	t    *testing.T
	site *httptest.Server
	url  string
	dir  string

	mu     sync.Mutex
	logged bytes.Buffer
}

// newRig has an address, and answers once it is opened.
func newRig(t *testing.T, policy service.Config) *rig {
	r := &rig{t: t, site: httptest.NewUnstartedServer(nil), dir: t.TempDir()}
	r.Deployment = apptest.Start(t, node.Config{HostedOnly: true}, policy)
	r.url = "http://" + r.site.Listener.Addr().String()
	t.Cleanup(r.site.Close)
	return r
}

func (r *rig) Write(line []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.logged.Write(line)
}

func (r *rig) logs() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.logged.String()
}

func (r *rig) write(name, text string) string {
	path := filepath.Join(r.dir, name)
	r.must(os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (r *rig) open(tokens, yaml string, serve settings.Serve) {
	r.t.Helper()
	file, err := settingsfile.Load(r.write("settings.yaml", yaml), nil)
	r.must(err)
	serve.Listen = "127.0.0.1:0"
	serve.APIRate = 1000
	serve.TokensFile = r.write("tokens", tokens)
	log := slog.New(slog.NewTextHandler(r, nil))
	r.Server, err = New(&settings.Settings{File: file, Serve: serve}, http.NotFoundHandler(), log)
	r.must(err)
	r.site.Config.Handler = r.Open(r.t.Context(), r.Service)
	r.site.Start()
}

// changeTokens writes the file, and lets the server look at it twice.
func (r *rig) changeTokens(text string) {
	r.write("tokens", text)
	r.follow(r.t.Context())
	r.follow(r.t.Context())
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) as(token string) service.Client {
	c, err := rpc.NewClient(rpc.ClientConfig{Address: r.url, Token: token, NoRetries: true})
	r.must(err)
	return c
}

func (r *rig) save(c service.Client, name string) {
	r.t.Helper()
	saved := &forayv1.SavedStudy{Name: name, Study: r.Study, Cron: "@yearly"}
	_, err := c.SaveStudy(r.t.Context(), &forayv1.SaveStudyRequest{Saved: saved})
	r.must(err)
}

func (r *rig) saved(name string) *forayv1.SavedStudy {
	r.t.Helper()
	res, err := r.Admin.GetStudy(r.t.Context(), &forayv1.GetStudyRequest{Name: name})
	r.must(err)
	return res.Saved
}

// accessAudit returns a line for each record: the action, the user, the owner and the detail.
func (r *rig) accessAudit() string {
	var all strings.Builder
	for piece, err := range service.Stream(r.t.Context(), r.Admin.GetAccessAudit, &forayv1.GetAccessAuditRequest{}) {
		r.must(err)
		for _, record := range piece.Records {
			fields := strings.Fields(strings.Join([]string{record.Action, record.User, record.Owner, record.Detail}, " "))
			all.WriteString(strings.Join(fields, " ") + "\n")
		}
	}
	return all.String()
}

func (r *rig) holds(text string, parts ...string) {
	r.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			r.t.Errorf("no %q in:\n%.3000s", part, text)
		}
	}
}

func errOf[T any](_ T, err error) error { return err }

func (r *rig) refused(err error, code connect.Code, words string) {
	r.t.Helper()
	if connect.CodeOf(err) != code || !strings.Contains(err.Error(), words) {
		r.t.Errorf("got %v (%v), want %v and %q", err, connect.CodeOf(err), code, words)
	}
}

// browser keeps cookies and follows redirects.
type browser struct {
	*rig
	http.Client
	// at is the address of the last page.
	at *url.URL
}

func (r *rig) browser() *browser {
	jar, err := cookiejar.New(nil)
	r.must(err)
	return &browser{rig: r, Client: http.Client{Jar: jar}}
}

// load posts a form, or with none gets the page. It requires a status and a text.
func (b *browser) load(address string, form url.Values, status int, text string) string {
	b.t.Helper()
	if strings.HasPrefix(address, "/") {
		address = b.url + address
	}
	var res *http.Response
	var err error
	if form == nil {
		res, err = b.Get(address)
	} else {
		res, err = b.PostForm(address, form)
	}
	b.must(err)
	defer res.Body.Close()
	page, err := io.ReadAll(res.Body)
	b.must(err)
	b.at = res.Request.URL
	if res.StatusCode != status || !strings.Contains(string(page), text) {
		b.t.Fatalf("%s gave %d, want %d and %q in:\n%s", address, res.StatusCode, status, text, page)
	}
	return string(page)
}

func (b *browser) withToken(secret string) *browser {
	b.t.Helper()
	b.load("/signin", url.Values{"token": {secret}}, http.StatusOK, "Sign out")
	return b
}

// press sends a form of the page People.
func (b *browser) press(path string, form url.Values, status int, text string) {
	b.t.Helper()
	page := b.load("/people", nil, http.StatusOK, "")
	form.Set("csrf", regexp.MustCompile(`name="csrf" value="(\w+)"`).FindStringSubmatch(page)[1])
	b.load(path, form, status, text)
}

func (b *browser) isSignedOut() {
	b.t.Helper()
	b.load("/runs", nil, http.StatusOK, "<h1>Sign in</h1>")
}
