package e2e

import (
	"cmp"
	"fmt"
	"math"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/foray/foray/internal/source/websearch"
	"github.com/foray/foray/internal/source/websearch/searchtest"
	"github.com/foray/foray/internal/text/token"
)

// host is a loopback server whose pages can be changed.
type host struct {
	url string

	mu       sync.Mutex
	pages    map[string]webPage
	redirect string
	hits     map[string]int
}

type webPage struct{ title, body string }

func (h *host) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.hits[r.URL.Path]++
	switch p, ok := h.pages[r.URL.Path]; {
	case h.redirect != "" && r.URL.Path != "/robots.txt":
		http.Redirect(w, r, h.redirect, http.StatusMovedPermanently)
	case !ok:
		http.NotFound(w, r)
	default:
		_, _ = fmt.Fprintf(w, `<!doctype html><meta charset="utf-8"><title>%s</title><main>%s</main>`, p.title, p.body)
	}
}

func (h *host) put(path, title, body string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.pages[path] = webPage{title, "<h1>" + title + "</h1>" + body}
}

func (h *host) moveTo(address string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.redirect = address
}

func (h *host) hitsOf(path string) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.hits[path]
}

// edit replaces text on every page of a host.
func (h *host) edit(before, after string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for path, p := range h.pages {
		h.pages[path] = webPage{p.title, strings.ReplaceAll(p.body, before, after)}
	}
}

// web is some hosts, and a search service that ranks their pages by the words of a query.
type web struct {
	t       testing.TB
	vendors []*seller
	search  *searchtest.Server
	// port is that of the next host, or 0 for any.
	port int

	// mu guards hosts, which a test adds to between its runs.
	mu    sync.Mutex
	hosts []*host
}

func newWeb(t testing.TB, firstPort int) *web {
	w := &web{t: t, port: firstPort}
	w.search = searchtest.New(t, "searxng", w.rank)
	return w
}

func (w *web) flags() []string {
	return []string{"--allow-private", "--host-rate", "1000", "--search", "searxng", "--search-url", w.search.URL}
}

func (w *web) serve(handler http.Handler) string {
	l, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", w.port))
	must(w.t, err)
	if w.port != 0 {
		w.port++
	}
	server := &httptest.Server{Listener: l, Config: &http.Server{Handler: handler}}
	server.Start()
	w.t.Cleanup(server.Close)
	return server.URL
}

func (w *web) addHost() *host {
	h := &host{pages: map[string]webPage{}, hits: map[string]int{}}
	h.url = w.serve(h)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.hosts = append(w.hosts, h)
	return h
}

var htmlTag = regexp.MustCompile(`<[^>]*>`)

// rank returns the best page of each of at most eight hosts. A rare word counts more, and one in the title most.
func (w *web) rank(call searchtest.Call) (hits []websearch.Hit) {
	type document struct {
		site, path, title string
		inTitle, inText   []string
		score             float64
	}
	var documents []*document
	having := map[string]int{}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, h := range w.hosts {
		h.mu.Lock()
		for path, p := range h.pages {
			words := token.Split(htmlTag.ReplaceAllString(p.body, " "))
			slices.Sort(words)
			d := &document{site: h.url, path: path, title: p.title, inTitle: token.Split(p.title)}
			d.inText = slices.Compact(words)
			for _, word := range d.inText {
				having[word]++
			}
			documents = append(documents, d)
		}
		h.mu.Unlock()
	}
	for _, d := range documents {
		for _, word := range token.Split(call.Text) {
			weight := math.Log(float64(len(documents)) / float64(1+having[word]))
			if slices.Contains(d.inTitle, word) {
				d.score += 2 * weight
			} else if slices.Contains(d.inText, word) {
				d.score += weight
			}
		}
	}
	slices.SortFunc(documents, func(a, b *document) int {
		return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.path, b.path), cmp.Compare(a.title, b.title))
	})
	seen := map[string]bool{}
	for _, d := range documents {
		if d.score > 0 && len(hits) < 8 && !seen[d.site] && strings.Contains(d.site, call.Site) {
			seen[d.site] = true
			hits = append(hits, websearch.Hit{URL: d.site + d.path, Title: d.title})
		}
	}
	return hits
}
