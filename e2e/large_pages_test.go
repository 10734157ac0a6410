package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// serveLargePages serves two vendors as CSV. Each links to eight pages, which have a style
// sheet of their own and end in bulk. onSheet is called for each request for such a sheet.
func serveLargePages(t testing.TB, bulk string, onSheet func()) string {
	csv := "Company,Website\n"
	for _, name := range []string{"Alder", "Birch"} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.URL.Path == "/":
				_, _ = fmt.Fprintf(w, "<!doctype html><title>%s</title><p>The diary that clinics like.</p>", name)
				for i := range 8 {
					_, _ = fmt.Fprintf(w, `<p><a href="/%d.html">Part %[1]d</a></p>`, i)
				}
			case path.Ext(r.URL.Path) == ".html":
				_, _ = fmt.Fprintf(w, `<!doctype html><link rel="stylesheet" href="%s.css"><main><p>%s</p>`,
					r.URL.Path, fmt.Sprintf(topics[0].sentence, name))
				_, _ = io.WriteString(w, bulk)
			case path.Ext(r.URL.Path) == ".css":
				onSheet()
				w.Header().Set("Content-Type", "text/css")
			default:
				http.NotFound(w, r)
			}
		}))
		t.Cleanup(server.Close)
		csv += name + "," + server.URL + "\n"
	}
	return csv
}

// A page's tree is held while its sheet loads, so the sites see how many pages are being parsed.
// BenchmarkWeek has the same sites with pages of 15 MB, and measures the memory.
func TestLargePagesOfAllTasksAreParsedInTurnWithinTheProcesssLimit(t *testing.T) {
	t.Parallel()
	var open, sheets, overlaps atomic.Int32
	onSheet := func() {
		sheets.Add(1)
		if open.Add(1) > 1 {
			overlaps.Add(1)
		}
		time.Sleep(50 * time.Millisecond) // a slow site
		open.Add(-1)
	}
	// So many tags are given over half of the room for parsing. In a comment they take no time.
	d := newDesk(t).with("GOMEMLIMIT=400MiB")
	d.write("vendors.csv", serveLargePages(t, "<!--"+strings.Repeat("<i>", 100_000)+"-->", onSheet))
	d.run(0, "run", "--subjects", "vendors.csv", aspects(1), "--allow-private")
	if sheets.Load() != 16 || overlaps.Load() > 0 {
		t.Errorf("%d of 16 pages were parsed, %d of them beside another", sheets.Load(), overlaps.Load())
	}
}
