package e2e

import (
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
)

// topics are what every site answers: a question, and the page and sentence
// that answer it.
var topics = []struct{ question, path, sentence string }{
	{"What does the Team plan cost?", "/pricing", "The Team plan of %s has a cost of $12 per seat per month."},
	{"Where is customer data hosted?", "/security", "All customer data of %s is hosted in Lisbon."},
	{"How long is the free trial?", "/pricing", "The free trial of %s is 14 days long."},
	{"Which encryption protects backups?", "/security", "Strong AES encryption protects the backups of %s."},
	{"Which calendars can be synced?", "/features", "Outlook calendars can be synced with %s."},
	{"Are text reminders sent?", "/features", "Text reminders are sent by %s on the evening before."},
	{"When was the company founded?", "/about", "The company behind %s was founded in 2014."},
	{"Where is the head office?", "/about", "The head office of %s is in Tallinn."},
}

// aspects returns the flags that ask the first n topics.
func aspects(n int) (flags []string) {
	for _, topic := range topics[:n] {
		flags = append(flags, "--aspect", topic.question)
	}
	return flags
}

// site is one vendor's, on a loopback port of its own. It counts its requests.
type site struct {
	name, url string

	mu      sync.Mutex
	pages   map[string]string
	refusal int
	// recovered, if set, ends the refusal once it returns true.
	recovered func() bool
	hits      map[string]int
}

func newSite(t testing.TB, name string) *site {
	s := &site{name: name, hits: map[string]int{}, pages: map[string]string{
		"/": "<p>Welcome to " + name + ", the diary that clinics like.</p>",
	}}
	for _, topic := range topics {
		if s.pages[topic.path] == "" {
			s.pages["/"] += fmt.Sprintf(`<p><a href="%s">%s</a></p>`, topic.path, topic.path[1:])
		}
		s.pages[topic.path] += "<h2>" + name + "</h2><p>" + fmt.Sprintf(topic.sentence, name) + "</p>"
	}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.URL.Path == "/robots.txt" { // each process asks for it anew
		http.NotFound(w, r)
		return
	}
	s.hits[r.URL.Path]++
	if s.recovered != nil && s.recovered() {
		s.refusal = 0
	}
	switch body, ok := s.pages[r.URL.Path]; {
	case s.refusal != 0:
		http.Error(w, http.StatusText(s.refusal), s.refusal)
	case !ok:
		http.NotFound(w, r)
	default:
		_, _ = fmt.Fprintf(w, "<!doctype html><html><head><title>%s</title></head><body><main>%s</main></body></html>",
			s.name, body)
	}
}

// requests counts the requests for each path but robots.txt.
func (s *site) requests() map[string]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.hits)
}

// refuse makes every page answer with a status; zero ends that.
func (s *site) refuse(status int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refusal = status
}

// refuseUntil is refuse for as long as recovered returns false.
func (s *site) refuseUntil(status int, recovered func() bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refusal = status
	s.recovered = recovered
}

// page sets the body of a page, or with none removes the page. It returns the body that it had.
func (s *site) page(path, body string) (was string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	was = s.pages[path]
	s.pages[path] = body
	if body == "" {
		delete(s.pages, path)
	}
	return was
}

// edit replaces text on every page.
func (s *site) edit(before, after string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for path, body := range s.pages {
		s.pages[path] = strings.ReplaceAll(body, before, after)
	}
}

// market is the subjects of a study.
type market []*site

// newMarket serves n vendors: Acme, Birch, Cedar, Dunlin, Elder, then made-up names.
func newMarket(t testing.TB, n int) (m market) {
	names := []string{"Acme", "Birch", "Cedar", "Dunlin", "Elder"}
	for i := range n {
		if i >= len(names) {
			names = append(names, fmt.Sprintf("Vend%c%cx", 'a'+i/26, 'a'+i%26))
		}
		m = append(m, newSite(t, names[i]))
	}
	return m
}

// flags name the vendors as subjects.
func (m market) flags() []string {
	flags := []string{"--allow-private"}
	for _, s := range m {
		flags = append(flags, "--subject", s.name+"="+s.url)
	}
	return flags
}

// filler returns paragraphs that answer nothing, and are too many for a model to read whole.
func filler() string {
	var b strings.Builder
	for row := range 150 {
		fmt.Fprintf(&b, "<p>Row %d. %s</p>", row, strings.Repeat("Gardeners planted tulips there. ", 14))
	}
	return b.String()
}

// lengthen gives each site a page of filler.
func (m market) lengthen() market {
	for _, s := range m {
		s.mu.Lock()
		s.pages["/"] += `<p><a href="/journal">journal</a></p>`
		s.pages["/journal"] = filler()
		s.mu.Unlock()
	}
	return m
}

func (m market) requests() (total int) {
	for _, s := range m {
		for _, n := range s.requests() {
			total += n
		}
	}
	return total
}

// wantNoRefetch requires that pages were read, and none twice.
func (m market) wantNoRefetch(t testing.TB) {
	t.Helper()
	for _, s := range m {
		hits := s.requests()
		if hits["/pricing"] == 0 {
			t.Errorf("the site of %s was not read: %v", s.name, hits)
		}
		for path, n := range hits {
			if n > 1 {
				t.Errorf("%s of %s was fetched %d times", path, s.name, n)
			}
		}
	}
}

// deadAddress returns an address that hangs up on every caller. Unlike a closed
// port, it cannot be taken by another test.
func deadAddress(t testing.TB) string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = l.Close() })
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			_ = conn.Close()
		}
	}()
	return l.Addr().String()
}
