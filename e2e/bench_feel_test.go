//go:build linux

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/foray/foray/internal/domain/plan"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// BenchmarkFeel measures what users feel, on the built binary, and prints a
// Markdown table of figures and goals. A missed goal does not fail it. The
// parts run one after another, since each would disturb the others.
//
//	go test ./e2e -run '^$' -bench Feel -benchtime 1x -timeout 30m
//	go test ./e2e -run '^$' -bench 'Feel/(demo|idle)' -benchtime 1x -repeats 5
func BenchmarkFeel(b *testing.B) {
	s := newSheet(b)
	defer s.print()
	b.Run("demo", s.demo)
	b.Run("idle", s.idle)
	b.Run("subjects", s.subjects)
	b.Run("processes", s.processes)
	b.Run("behind", s.behind)
	b.Run("large", s.large)
	b.Run("finished", s.finished)
	b.Run("shares", s.shares)
	b.Run("usage", s.usage)
	b.Run("downloads", s.downloads)
}

// seconds runs foray to its end, on an empty data folder that holds a file of vendors.
func (s *sheet) seconds(b *testing.B, vendors, says string, args ...string) float64 {
	d := newDesk(b)
	d.write("vendors.csv", vendors)
	began := time.Now()
	d.launch(s.foray, args...).wait(0).says(says)
	return time.Since(began).Seconds()
}

func (s *sheet) demo(b *testing.B) {
	var times sample
	for range *repeats {
		times = append(times, s.seconds(b, "", "report.html", "demo"))
	}
	s.atMost("`foray demo`", "", times.median(), 3, "s")
}

// idle reads the workers' resident memory before any task, and again after a
// run. What is not a worker's own is pages of the binary, which processes share.
func (s *sheet) idle(b *testing.B) {
	r := s.newRig(b, slowModel(b).flags()...)
	kinds := r.up(specialists...)
	r.up("serve")
	measure := func(when string) {
		time.Sleep(2 * time.Second)
		var most float64
		var each []string
		for i, p := range kinds {
			mb := p.megabytes("VmRSS")
			most = max(most, mb)
			each = append(each, fmt.Sprintf("%s %.0f MB (%.0f its own)", specialists[i], mb, p.megabytes("RssAnon")))
		}
		s.atMost("An idle worker, "+when, strings.Join(each, ", "), most, 60, "MB")
	}
	measure("before its first task")
	r.complete("ten", vendorStudy(serveVendors(b, 10)))
	measure("after a run of 10 subjects")
}

func (s *sheet) subjects(b *testing.B) {
	m, times := slowModel(b), map[int]sample{}
	for range *repeats {
		for _, n := range []int{1, 10, 40} {
			args := slices.Concat([]string{"run", "--subjects", "vendors.csv", "--allow-private"}, aspects(8), m.flags())
			if n == 40 {
				args = append(args, "--slots", "40")
			}
			times[n] = append(times[n], s.seconds(b, serveVendors(b, n), fmt.Sprint(8*n, " supported"), args...))
		}
	}
	s.ratio("10 subjects against 1, with the default settings", times[10], times[1], "s", 1.15)
	s.ratio("40 subjects against 1, with `--slots 40`", times[40], times[1], "s", 1.5)
}

// processes takes the throughput of a 400-subject run from the end of the
// second round of its slots to the end of the tenth. One process would need
// over three minutes for the whole run.
func (s *sheet) processes(b *testing.B) {
	const slots, warm, rounds = 4, 2, 10
	vendors, rates := serveVendors(b, 400), map[int]float64{}
	for _, n := range []int{1, 8} {
		r := s.newRig(b, slowModel(b).flags()...)
		// Searching must not be what holds 8 processes back.
		r.up("search --slots 32", "report")
		r.up(slices.Repeat([]string{fmt.Sprint("summarize --slots ", slots)}, n)...)
		r.up("serve")
		r.submit("batch", vendorStudy(vendors))
		ends := r.awaitEnds("batch", plan.KindSummarize, rounds*slots*n)
		ends = ends[warm*slots*n-1:]
		rates[n] = float64(len(ends)-1) / ends[len(ends)-1].Sub(ends[0]).Seconds()
		r.down()
	}
	gain := rates[8] / rates[1]
	s.row("Throughput of 8 `summarize` processes against 1, on 400 subjects",
		fmt.Sprintf("%.2f against %.2f subjects a second", rates[8], rates[1]), fmt.Sprintf("%.2f ×", gain),
		"at least 7 ×", gain >= 7)
}

// behind times a run of 3 subjects alone, and then while 5,000 subjects, with a
// search and a summary each, keep the default slots full.
func (s *sheet) behind(b *testing.B) {
	r := s.newRig(b, slowModel(b).flags()...)
	r.up(specialists...)
	r.up("serve")
	all := vendorStudy(serveVendors(b, 5000+6**repeats))
	take := func(n int) *forayv1.Study {
		st := &forayv1.Study{Aspects: all.Aspects, Subjects: all.Subjects[:n]}
		all.Subjects = all.Subjects[n:]
		return st
	}
	small := func(name string) (times sample) {
		for i := range *repeats {
			times = append(times, r.complete(fmt.Sprint(name, i), take(3)))
		}
		return times
	}
	alone, batch := small("alone"), take(5000)
	batch.Limits = &forayv1.Limits{CostMicros: new(int64(1000e6))}
	r.submit("batch", batch)
	r.awaitEnds("batch", plan.KindSummarize, 16)
	crowded := small("behind")
	res, err := r.client.GetRun(b.Context(), &forayv1.GetRunRequest{RunId: "batch"})
	must(b, err)
	if p := res.Run.Progress; p.Total < 10_000 || p.Running < 16 {
		b.Fatalf("the batch was not in the way: %v", p)
	}
	s.ratio("A run of 3 subjects behind 10,000 tasks, against alone", crowded, alone, "s", 3)
}

// large gives each run servers and orchestrators of its own, so that the peak
// of memory is that run's.
func (s *sheet) large(b *testing.B) {
	type size struct{ tasks, orchestrators int }
	small, big, shared := size{2000, 1}, size{20_000, 1}, size{20_000, 3}
	times, growth, cpu, natsCPU := map[size]sample{}, map[size]sample{}, map[size]sample{}, map[size]sample{}
	var rest sample
	for range *repeats {
		for _, n := range []size{small, big, shared} {
			r := s.newRig(b)
			r.serveIdleKind()
			serves := r.up(slices.Repeat([]string{"serve"}, n.orchestrators)...)
			r.complete("warm-up", idleStudy(10))
			held, used, natsUsed := serves[0].megabytes("VmRSS"), cpuSeconds(serves...), cpuSeconds(r.broker)
			times[n] = append(times[n], r.complete("large", idleStudy(n.tasks)))
			cpu[n] = append(cpu[n], cpuSeconds(serves...)-used)
			natsCPU[n] = append(natsCPU[n], cpuSeconds(r.broker)-natsUsed)
			growth[n] = append(growth[n], serves[0].megabytes("VmHWM")-held)
			rest = append(rest, held)
			r.down()
		}
	}
	s.ratio("Time of 20,000 tasks against 2,000", times[big], times[small], "s", 10)
	s.ratio("The orchestrator's CPU time for them", cpu[big], cpu[small], "s", 0)
	s.ratio("NATS's CPU time for them", natsCPU[big], natsCPU[small], "s", 0)
	s.ratio(fmt.Sprintf("The orchestrator's peak memory for them, above the %.0f MB at rest", rest.median()), growth[big],
		growth[small], "MB", 10)
	s.ratio("Time of 20,000 tasks with three orchestrators against one", times[shared], times[big], "s", 1.2)
	s.ratio("CPU time of those three against the one", cpu[shared], cpu[big], "s", 1.5)
}

// finished reads the orchestrator's memory after each of 10,000 runs of a task
// and a report, 32 at a time. The first thousand warm it up.
func (s *sheet) finished(b *testing.B) {
	const runs, clients = 10_000, 32
	r := s.newRig(b)
	r.serveIdleKind()
	serve, held := r.up("serve")[0], make(sample, runs)
	must(b, inParallel(runs, clients, func(i int) error {
		_, err := r.timed(fmt.Sprint("r", i), idleStudy(1))
		held[i] = serve.megabytes("VmRSS")
		return err
	}))
	s.ratio("The orchestrator's memory in the tenth thousand of runs against the second", held[9000:],
		held[1000:2000], "MB", 1.1)
}

// vendorStudy asks all topics of the vendors that serveVendors lists.
func vendorStudy(csv string) *forayv1.Study {
	st := market{}.study(len(topics), "")
	for _, line := range strings.Fields(csv)[1:] {
		name, site, _ := strings.Cut(line, ",")
		st.Subjects = append(st.Subjects, &forayv1.Subject{Name: name, Site: site})
	}
	return st
}

// idleStudy spells out n tasks that do nothing, and need no other.
func idleStudy(n int) *forayv1.Study {
	st := &forayv1.Study{Goal: "Do nothing"}
	for i := range n {
		st.Tasks = append(st.Tasks, &forayv1.StudyTask{Id: fmt.Sprint("t", i), Kind: idleKind})
	}
	return st
}
