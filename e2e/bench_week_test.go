//go:build linux

package e2e

import (
	"bytes"
	"flag"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/net/html"

	"github.com/foray/foray/internal/demo/demomodel"
)

var (
	weekPages    = flag.String("pages", "", "`folder` of saved pages for BenchmarkWeek (default: generate some)")
	weekSubjects = flag.Int("subjects", 40, "how many subjects BenchmarkWeek has")
	weekCount    = flag.Int("weeks", 4, "how many weeks BenchmarkWeek runs")
	weekLimit    = flag.String("memory", "off", "the GOMEMLIMIT of BenchmarkWeek's weeks")
	weekProfiles = flag.String("profiles", "", "`folder` for CPU profiles of BenchmarkWeek, taken of the test binary")
)

// weekRig is one process at a time, on one data folder.
type weekRig struct {
	desk
	foray string
	sites *weekSites
	model model
}

// weekFigures are those of one run.
type weekFigures struct {
	cpu, parsing  time.Duration
	pages         int
	pageMB        float64
	peakMB, addMB float64
	// streams says what each stream added.
	streams string
}

// BenchmarkWeek runs a study of 8 aspects on sites of 60 pages of real size, week after week.
// Then it runs the first week on a fleet, a tenth of the subjects with 60 pages each and with 600, and last
// some very large pages.
func BenchmarkWeek(b *testing.B) {
	stock := generatedPages(120)
	if *weekPages != "" {
		stock = savedPages(b, *weekPages)
	}
	foray := newDesk(b).binary()
	if *weekProfiles == "" {
		foray = newSheet(b).foray
	}
	newRig := func(b *testing.B, subjects, pages int) weekRig {
		d := newDesk(b).with("GOMEMLIMIT=" + *weekLimit)
		r := weekRig{d, foray, &weekSites{stock: stock, size: pages}, newModel(b, demomodel.Reader())}
		r.write("vendors.csv", r.sites.serve(b, subjects))
		return r
	}
	const head = "\n| Run | Pages sent | CPU | html.Parse | CPU ÷ that | Peak memory | Stored | Of which |\n" +
		"|---|---|---|---|---|---|---|---|\n"
	b.Run("weeks", func(b *testing.B) {
		r, table := newRig(b, *weekSubjects, 60), head
		for week := range *weekCount {
			r.sites.week.Store(int64(week))
			name := fmt.Sprint("week", week+1)
			table += r.measure(name).row(name)
		}
		fmt.Print(table)
	})
	b.Run("roles", func(b *testing.B) { newRig(b, *weekSubjects, 60).measureRoles(b) })
	b.Run("tenfold", func(b *testing.B) {
		few := newRig(b, max(1, *weekSubjects/10), 60).measure("few")
		many := newRig(b, max(1, *weekSubjects/10), 600).measure("many")
		fmt.Printf("%s%s%s\n%.1f × the pages take %.1f × the CPU.\n", head, few.row("60 pages"), many.row("600 pages"),
			float64(many.pages)/float64(few.pages), many.cpu.Seconds()/few.cpu.Seconds())
	})
	b.Run("large", func(b *testing.B) { measureLargePages(b, foray) })
}

// measureLargePages reads sixteen pages of 15 MB within the 2 GiB that the manifests give a search worker.
func measureLargePages(b *testing.B, foray string) {
	const limitMiB = 2048
	var bulk strings.Builder
	for i := 0; bulk.Len() < 15e6; i++ {
		fmt.Fprintf(&bulk, `<div class="row"><p>Entry %d is <b>kept</b> in <a href="#e">the list</a>.</p></div>`, i)
	}
	var parsed atomic.Int32
	// This is what the process makes of a cgroup's limit.
	d := newDesk(b).with(fmt.Sprintf("GOMEMLIMIT=%dMiB", limitMiB*4/5))
	d.write("vendors.csv", serveLargePages(b, bulk.String(), func() { parsed.Add(1) }))
	p := d.launch(foray, append([]string{"run", "--subjects", "vendors.csv", "--allow-private"}, aspects(8)...)...)
	peak := peakMiB(p)
	p.wait(0)
	fmt.Printf("\n%d pages of 15 MB: %.0f MiB at the peak, and %.0f s of CPU.\n", parsed.Load(), peak, cpuOf(p).Seconds())
	if peak > limitMiB {
		b.Errorf("the process passed its limit of %d MiB", limitMiB)
	}
}

func cpuOf(p *process) time.Duration {
	return p.cmd.ProcessState.UserTime() + p.cmd.ProcessState.SystemTime()
}

func (f weekFigures) row(name string) string {
	return fmt.Sprintf("| %s | %d (%.0f MB) | %.1f s | %.1f s | %.1f × | %.0f MB | %.1f MB | %s |\n",
		name, f.pages, f.pageMB, f.cpu.Seconds(), f.parsing.Seconds(), f.cpu.Seconds()/f.parsing.Seconds(),
		f.peakMB, f.addMB, f.streams)
}

// command writes the study's file, and returns the arguments that run it.
func (r weekRig) command(id string) []string {
	// Three fetches go to the sitemaps that these sites lack.
	r.write("study.yaml", fmt.Sprintf("workers: {search: {time: 1h, tools: {fetch: %d}}}\n", r.sites.size+3))
	// With a list of allowed domains, no address that a saved page has kept can lead off the sites.
	return append([]string{
		"run", "-f", "study.yaml", "--subjects", "vendors.csv", "--id", id, "--since", "last",
		"--allow", "127.0.0.1", "--max-cost", "1000", "--max-tool-calls", "1000000", "--timeout", "1h",
	}, aspects(8)...)
}

// measureRoles gives each role a process, with the heap that it takes under the manifests' limit.
func (r weekRig) measureRoles(b *testing.B) {
	limitsMiB := map[string]int{"search": 2048, "summarize": 512, "report": 1024, "serve": 1024}
	roles := []string{"search", "summarize", "report", "serve"}
	fleet := (&sheet{foray: r.foray}).newRig(b, r.model.flags()...)
	var processes []*process
	for _, role := range roles {
		fleet.desk = fleet.with(fmt.Sprintf("GOMEMLIMIT=%dMiB", limitsMiB[role]*4/5))
		processes = append(processes, fleet.up(role)...)
	}
	client := r.launch(r.foray, append(r.command("week1"), "--server", "http://"+fleet.api)...)
	<-client.exited
	client.wait(0)
	fmt.Printf("\n%d pages.\n\n| Role | CPU | Peak memory |\n|---|---|---|\n", len(r.sites.takeSent()))
	for i, p := range processes {
		fmt.Printf("| %s | %.1f s | %.0f MB |\n", roles[i], cpuSeconds(p), p.megabytes("VmHWM"))
	}
	fmt.Printf("| NATS | %.1f s | %.0f MB |\n", cpuSeconds(fleet.broker), fleet.broker.megabytes("VmHWM"))
}

func (r weekRig) measure(id string) (f weekFigures) {
	args := slices.Concat(r.command(id), []string{"--data-dir", "data", "--allow-private"}, r.model.flags())
	if *weekProfiles != "" {
		r.desk = r.with(profileTo + "=" + filepath.Join(*weekProfiles, id+".pprof"))
	}
	before := r.storedMB()
	p := r.launch(r.foray, args...)
	f.peakMB = peakMiB(p) * (1 << 20) / 1e6
	p.wait(0)
	f.cpu = cpuOf(p)
	var added []string
	after := r.storedMB()
	for _, stream := range []string{"BLOBS", "JOURNAL", "LOGS", "CACHE"} {
		added = append(added, fmt.Sprintf("%s %.1f", strings.ToLower(stream), after[stream]-before[stream]))
	}
	f.streams = strings.Join(added, ", ")
	f.addMB = after[""] - before[""]

	pages := r.sites.takeSent()
	began := ownCPU(r.t)
	for _, page := range pages {
		_, _ = html.Parse(bytes.NewReader(page)) // a page that is nested too deep counts as far as it is read
		f.pageMB += float64(len(page)) / 1e6
	}
	f.parsing = ownCPU(r.t) - began
	f.pages = len(pages)
	return f
}

// storedMB returns the size of the data folder's files by their stream, and under "" that of all.
func (r weekRig) storedMB() map[string]float64 {
	sizes := map[string]float64{}
	// There is no folder before the first run.
	_ = filepath.Walk(filepath.Join(r.dir, "data"), func(path string, info fs.FileInfo, err error) error {
		if err != nil || info.IsDir() {
			return err
		}
		sizes[""] += float64(info.Size()) / 1e6
		if _, rest, found := strings.Cut(path, "FORAY_"); found {
			sizes[rest[:strings.IndexAny(rest, "_/")]] += float64(info.Size()) / 1e6
		}
		return nil
	})
	return sizes
}

func ownCPU(t testing.TB) time.Duration {
	var usage syscall.Rusage
	must(t, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
