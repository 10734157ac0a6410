//go:build unix

package e2e

import (
	"bufio"
	"bytes"
	"encoding/json"
	"html"
	"io"
	"maps"
	"mime/multipart"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
)

// pageTokens have their names as their secrets.
var pageTokens = []string{
	"--token", "ann:run:ann", "--token", "bo:run:bo", "--token", "vic:read:vic", "--token", "ops:admin:ops",
}

// pageServer is a foray serve, behind an address that outlives it.
type pageServer struct {
	*daemon
	t     testing.TB
	desk  desk
	url   string
	flags []any
}

func newPageServer(d desk, flags ...any) *pageServer {
	s := &pageServer{daemon: newDaemon(d.t, "serve"), t: d.t, desk: d, flags: flags}
	s.url = "http://" + newProxy(d.t, s.at("api")).addr
	s.begin = func() (*process, map[string]string) {
		p := d.start(append([]any{"serve", "--listen", "127.0.0.1:0", "--allow-private", "--api-rate", "1000"},
			s.flags...)...)
		p.awaitSaying("msg=ready")
		return p, map[string]string{"api": p.address("for=api address=")}
	}
	s.start()
	return s
}

// call makes a call of the API with a token, and requires it to succeed.
func (s *pageServer) call(token, method, body string) string {
	s.t.Helper()
	v := &visitor{t: s.t, base: "http://" + s.address("for=api address=")}
	return v.send("POST", "/foray.v1.ForayService/"+method, strings.NewReader(body), "Content-Type", "application/json",
		"Authorization", "Bearer "+token).is(200).body
}

// visitor is a browser without script, which follows no redirect by itself.
type visitor struct {
	t            testing.TB
	base, cookie string
	csrf         string
}

// as signs in, unless token is empty.
func (s *pageServer) as(token string) *visitor {
	s.t.Helper()
	v := &visitor{t: s.t, base: s.url}
	if token != "" {
		v.cookie, _, _ = strings.Cut(v.post("/signin", "token", token).is(303).header.Get("Set-Cookie"), ";")
		v.csrf = v.get("/").is(200).field("csrf")
	}
	return v
}

// served is what a visitor got.
type served struct {
	t          testing.TB
	what, body string
	status     int
	header     http.Header
}

func (v *visitor) open(method, path string, body io.Reader, headers ...string) *http.Response {
	v.t.Helper()
	r, err := http.NewRequestWithContext(v.t.Context(), method, v.base+path, body)
	must(v.t, err)
	r.Close = true // the server may have been restarted
	r.Header.Set("Cookie", v.cookie)
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
		if headers[i] == "Host" {
			r.Host = headers[i+1]
		}
	}
	res, err := http.DefaultTransport.RoundTrip(r)
	must(v.t, err)
	return res
}

func (v *visitor) send(method, path string, body io.Reader, headers ...string) served {
	v.t.Helper()
	res := v.open(method, path, body, headers...)
	defer res.Body.Close()
	text, err := io.ReadAll(res.Body)
	must(v.t, err)
	return served{v.t, method + " " + path, string(text), res.StatusCode, res.Header}
}

func (v *visitor) get(path string, headers ...string) served {
	v.t.Helper()
	return v.send("GET", path, nil, headers...)
}

// post sends a form of names and values. The one named "file" is uploaded.
func (v *visitor) post(path string, fields ...string) served {
	v.t.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	must(v.t, form.WriteField("csrf", v.csrf))
	for i := 0; i < len(fields); i += 2 {
		create := form.CreateFormField
		if fields[i] == "file" {
			create = func(name string) (io.Writer, error) { return form.CreateFormFile(name, "vendors.csv") }
		}
		w, err := create(fields[i])
		must(v.t, err)
		_, _ = io.WriteString(w, fields[i+1]) // into memory
	}
	must(v.t, form.Close())
	return v.send("POST", path, &body, "Content-Type", form.FormDataContentType())
}

func (s served) is(status int) served {
	s.t.Helper()
	if s.status != status {
		s.t.Fatalf("%s gave %d, want %d:\n%s", s.what, s.status, status, clip(s.text(), 1500))
	}
	return s
}

// text is the body without its tags.
func (s served) text() string {
	return strings.Join(strings.Fields(html.UnescapeString(htmlTag.ReplaceAllString(s.body, " "))), " ")
}

// says requires each text in what a reader sees or, failing that, in the markup.
func (s served) says(texts ...string) served {
	s.t.Helper()
	for _, text := range texts {
		if !strings.Contains(s.text(), text) && !strings.Contains(s.body, text) {
			s.t.Errorf("no %q in %s:\n%s", text, s.what, clip(s.text(), 2500))
		}
	}
	return s
}

func (s served) lacks(texts ...string) served {
	s.t.Helper()
	for _, text := range texts {
		if strings.Contains(s.body, text) {
			s.t.Errorf("%q in %s", text, s.what)
		}
	}
	return s
}

func (s served) find(pattern string) string {
	s.t.Helper()
	m := regexp.MustCompile(pattern).FindStringSubmatch(s.body)
	if m == nil {
		s.t.Fatalf("nothing like %s in %s:\n%s", pattern, s.what, clip(s.text(), 1500))
	}
	return html.UnescapeString(m[1])
}

func (s served) field(name string) string {
	s.t.Helper()
	return s.find(`name="` + name + `" value="([^"]*)"`)
}

// leads requires a redirect, and returns where to.
func (s served) leads() string {
	s.t.Helper()
	return s.is(http.StatusSeeOther).header.Get("Location")
}

// pageEvent is an event of a run's stream.
type pageEvent struct {
	id          string
	Parts, Rows string
	Reload, End bool
}

// events calls see with each event of a run's stream, until it returns false or the stream ends.
func (v *visitor) events(run, from string, see func(pageEvent) bool) {
	v.t.Helper()
	res := v.open("GET", "/runs/"+run+"/events?from="+url.QueryEscape(from), nil, "Accept", "text/event-stream")
	defer res.Body.Close()
	lines := bufio.NewScanner(res.Body)
	lines.Buffer(nil, 64<<20)
	for e := (pageEvent{}); lines.Scan(); {
		if id, ok := strings.CutPrefix(lines.Text(), "id: "); ok {
			e = pageEvent{id: id}
		} else if data, ok := strings.CutPrefix(lines.Text(), "data: "); ok {
			must(v.t, json.Unmarshal([]byte(data), &e))
			if !see(e) {
				return
			}
		}
	}
}

// awaitPage loads a page until it says something.
func (v *visitor) awaitPage(path, text string) (page served) {
	v.t.Helper()
	said := false
	defer func() {
		if !said {
			v.t.Logf("it last said: %s", clip(page.text(), 2500))
		}
	}()
	eventually(v.t, path+" says "+text, func() bool {
		page = v.get(path).is(200)
		said = strings.Contains(page.text(), text)
		return said
	})
	return page
}

// studyJSON is a request that submits the market as a run, with more fields of the study.
func (m market) studyJSON(id string, topicCount int, more map[string]any) string {
	var subjects, aspects []map[string]string
	for _, s := range m {
		subjects = append(subjects, map[string]string{"name": s.name, "site": s.url})
	}
	for _, topic := range topics[:topicCount] {
		aspects = append(aspects, map[string]string{"question": topic.question})
	}
	study := map[string]any{"subjects": subjects, "aspects": aspects}
	maps.Copy(study, more)
	body, _ := json.Marshal(map[string]any{"run_id": id, "study": study}) // plain values
	return string(body)
}

var reviewedPlan = map[string]any{"review": map[string]any{"plan": true}}
