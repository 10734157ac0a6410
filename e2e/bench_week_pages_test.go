//go:build linux

package e2e

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// schemeAndHost matches the start of an absolute address, also as JSON and entities spell it.
var schemeAndHost = regexp.MustCompile(
	`(?i)(?:https?(?::|&#x3a;|&#58;))?(?:\\?/|&#x2f;|&#47;){2}[a-z0-9-]+(?:\.[a-z0-9-]+)+(?::\d+)?`)

// savedPages reads the .html and .html.gz files of a folder. Without their host names, all links stay on the site.
func savedPages(t testing.TB, dir string) (pages [][]byte) {
	names, err := filepath.Glob(filepath.Join(dir, "*.html*"))
	must(t, err)
	for _, name := range names {
		data, err := os.ReadFile(name)
		must(t, err)
		if r, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
			data, err = io.ReadAll(r)
			must(t, err)
		}
		pages = append(pages, schemeAndHost.ReplaceAll(data, nil))
	}
	if len(pages) == 0 {
		t.Fatalf("%s has no .html or .html.gz file", dir)
	}
	return pages
}

// pageWriter makes up pages that are built as real ones are: mostly styles, scripts, menus and wrappers.
type pageWriter struct {
	*rand.Rand
	rank *rand.Zipf
}

// generatedPages returns pages of 300 kB on average, the same each time.
func generatedPages(n int) (pages [][]byte) {
	random := rand.New(rand.NewPCG(1, 2))
	w := pageWriter{random, rand.NewZipf(random, 1.1, 3, 20_000)}
	for range n {
		pages = append(pages, w.page(2+w.IntN(9)))
	}
	return pages
}

func (w pageWriter) words(n int, between string) string {
	syllables := strings.Fields("an ber cal do en fi gor hu is ja ko lem mi no or pra qui ro sta te ul ve wi zo")
	words := make([]string, n)
	for i := range words {
		for rank := w.rank.Uint64() + 1; rank > 0; rank /= uint64(len(syllables)) {
			words[i] += syllables[rank%uint64(len(syllables))]
		}
	}
	return strings.Join(words, between)
}

func (w pageWriter) link() string {
	return fmt.Sprintf(`<li class="menu-item %s"><a class="link" href="/%s/%s"><span>%s</span></a></li>`,
		w.words(2, "-"), w.words(1, ""), w.words(2, "-"), w.words(3, " "))
}

func (w pageWriter) page(size int) []byte {
	var b bytes.Buffer
	add := func(times int, part func() string) {
		for range times {
			b.WriteString(part())
		}
	}
	fmt.Fprintf(&b, `<!doctype html><html lang="en"><head><title>%s</title><style>`, w.words(5, " "))
	add(100*size, func() string {
		return fmt.Sprintf(".%s .%s{margin:%dpx auto;color:#%06x;display:flex;font-size:1.2rem}",
			w.words(2, "-"), w.words(2, "-"), w.IntN(40), w.IntN(1<<24))
	})
	b.WriteString(`</style><script>var state=[`)
	add(450*size, func() string { return fmt.Sprintf(`{"id":%d,"%s":"%s"},`, w.Int32(), w.words(1, ""), w.words(4, " ")) })
	b.WriteString(`]</script></head><body><nav><ul>`)
	add(20*size, w.link)
	fmt.Fprintf(&b, `</ul></nav><main><h1>%s</h1>`, w.words(4, " "))
	add(3*size, func() string {
		section := fmt.Sprintf("<section><h2>%s</h2>", w.words(4, " "))
		for range 4 {
			section += strings.Repeat(fmt.Sprintf(`<div class="grid %s" data-id="%x">`, w.words(5, " "), w.Uint64()), 8) +
				fmt.Sprintf("<p>%s. <b>%s</b> %s.</p>", w.words(14, " "), w.words(2, " "), w.words(12, " ")) +
				strings.Repeat("</div>", 8)
		}
		return section + "</section>"
	})
	b.WriteString(`</main><footer><ul>`)
	add(5*size, w.link)
	b.WriteString(`</ul></footer></body></html>`)
	return b.Bytes()
}

// weekSites serves a site for each subject, whose pages are the first addresses that are asked of it.
// Each is one of a stock, with a line of its own, so that no two are stored as one.
// Every other site sends ETags.
type weekSites struct {
	stock [][]byte
	// size is the number of pages on a site.
	size int
	// week counts from zero. Each week, another tenth of the pages has a new figure in its line.
	week atomic.Int64

	mu sync.Mutex
	// sent holds the places in the stock of the pages that were sent whole.
	sent []int
}

var (
	mainStart = regexp.MustCompile(`(?i)<(?:h1|main|body)\b[^>]*>`)
	sheetLink = regexp.MustCompile(`<link[^>]*stylesheet[^>]*>`)
	hrefPath  = regexp.MustCompile(`href=["']?([^"'?> ]*)`)
)

// serve starts the sites, and returns them as CSV.
func (s *weekSites) serve(t testing.TB, subjects int) string {
	starts := make([]int, len(s.stock))
	sheets := map[string]bool{}
	for i, page := range s.stock {
		for _, tag := range sheetLink.FindAll(page, -1) {
			if href := hrefPath.FindSubmatch(tag); href != nil && len(href[1]) > 1 {
				sheets[string(href[1])] = true
			}
		}
		for _, tag := range mainStart.FindAllIndex(page, 3) {
			if !bytes.EqualFold(page[tag[0]:tag[0]+3], []byte("<h1")) {
				starts[i] = tag[1]
				continue
			}
			starts[i] = tag[0]
			break
		}
	}
	csv := "Company,Website\n"
	for n := range subjects {
		name := fmt.Sprintf("Vend%c%c", 'a'+n/26, 'a'+n%26)
		places := map[string]int{}
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if ext := path.Ext(r.URL.Path); sheets[r.URL.Path] || ext == ".css" || ext == ".xml" || ext == ".txt" {
				http.NotFound(w, r)
				return
			}
			s.mu.Lock()
			if _, known := places[r.RequestURI]; !known && len(places) < s.size {
				places[r.RequestURI] = len(places)
			}
			place, known := places[r.RequestURI]
			s.mu.Unlock()
			if !known {
				http.NotFound(w, r)
				return
			}
			edits := (int(s.week.Load()) + place%10) / 10
			if n%2 == 0 {
				w.Header().Set("ETag", fmt.Sprintf(`"%d"`, edits))
				if r.Header.Get("If-None-Match") == w.Header().Get("ETag") {
					w.WriteHeader(http.StatusNotModified)
					return
				}
			}
			i := (7*n + place) % len(s.stock)
			s.mu.Lock()
			s.sent = append(s.sent, i)
			s.mu.Unlock()
			w.Header().Set("Content-Type", "text/html; charset=utf-8")
			_, _ = w.Write(s.stock[i][:starts[i]])
			_, _ = io.WriteString(w, ownLines(name, r.URL.Path, place, edits))
			_, _ = w.Write(s.stock[i][starts[i]:])
		}))
		t.Cleanup(server.Close)
		csv += name + "," + server.URL + "\n"
	}
	return csv
}

// ownLines returns what a page has beyond the stock's: a figure, and the answers or the links to them.
func ownLines(name, address string, place, edits int) string {
	lines := fmt.Sprintf("<p>Offer %d of %s comes with %d hours of setup.</p>", place, name, 10+edits)
	for _, topic := range topics {
		switch address {
		case "/":
			lines += fmt.Sprintf(`<p><a href="%s">%s</a></p>`, topic.path, topic.path[1:])
		case topic.path:
			lines += "<h2>" + name + "</h2><p>" + fmt.Sprintf(topic.sentence, name) + "</p>"
		}
	}
	return lines
}

// takeSent returns the pages that were sent whole since the last call.
func (s *weekSites) takeSent() (pages [][]byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, i := range s.sent {
		pages = append(pages, s.stock[i])
	}
	s.sent = nil
	return pages
}
