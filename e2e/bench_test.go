package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/foray/foray/internal/demo/demomodel"
)

// BenchmarkBatch measures one process from its start to its written report, on
// an empty data folder: 8 aspects, a site of five pages for each subject, and a
// scripted model that answers at once.
func BenchmarkBatch(b *testing.B) {
	for _, n := range []int{100, 1000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			var peak float64
			for range b.N {
				b.StopTimer()
				d, m := newDesk(b), newModel(b, demomodel.Reader())
				d.write("vendors.csv", serveVendors(b, n))
				b.StartTimer()
				p := d.start("run", "--subjects", "vendors.csv", aspects(8), "--allow-private", m.flags(), "--max-cost", "1000")
				peak = max(peak, peakMiB(p))
				p.wait(0).says(map[int]string{100: "800", 1000: "8,000"}[n] + " supported")
			}
			b.ReportMetric(peak, "peak-MiB")
		})
	}
}

// serveVendors serves n sites, each on a port of its own, and returns them as CSV.
func serveVendors(b *testing.B, n int) string {
	csv := "Company,Website\n"
	for i := range n {
		name := fmt.Sprintf("Vend%c%c%c", 'a'+i/676, 'a'+i/26%26, 'a'+i%26)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			var body string
			for _, topic := range topics {
				switch r.URL.Path {
				case "/":
					body += fmt.Sprintf(`<p><a href="%s">%s</a> of %s, the diary that clinics like.</p>`,
						topic.path, topic.path[1:], name)
				case topic.path:
					body += "<h2>" + name + "</h2><p>" + fmt.Sprintf(topic.sentence, name) + "</p>"
				}
			}
			if body == "" {
				http.NotFound(w, r)
				return
			}
			_, _ = fmt.Fprintf(w, "<!doctype html><title>%s</title><main>%s</main>", name, body)
		}))
		b.Cleanup(server.Close)
		csv += name + "," + server.URL + "\n"
	}
	return csv
}

// peakMiB follows a process's highest resident size until it ends. It needs Linux.
func peakMiB(p *process) (peak float64) {
	for {
		peak = max(peak, p.kibibytes("VmHWM")/1024)
		select {
		case <-p.exited:
			return peak
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// kibibytes reads a size from Linux's status of a process, or else returns zero.
func (p *process) kibibytes(field string) (kib float64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	if _, rest, ok := strings.Cut(string(status), field+":"); ok {
		_, _ = fmt.Sscan(rest, &kib)
	}
	return kib
}
