//go:build linux

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// shares gives 600 runs of 20 tasks to three orchestrators. They take the
// requests in turn, as they would behind a load balancer.
func (s *sheet) shares(b *testing.B) {
	var busiest sample
	for range *repeats {
		r := s.newRig(b)
		r.serveIdleKind()
		serves := r.up("serve", "serve", "serve")
		r.complete("warm-up", idleStudy(10))
		var before []float64
		var doors []rig
		for _, p := range serves {
			door := *r
			door.connect(p)
			doors = append(doors, door)
			before = append(before, cpuSeconds(p))
		}
		must(b, inParallel(600, 32, func(i int) error {
			_, err := doors[i%len(doors)].timed(fmt.Sprint("r", i), idleStudy(20))
			return err
		}))
		var most, all float64
		for i, p := range serves {
			used := cpuSeconds(p) - before[i]
			most = max(most, used)
			all += used
		}
		busiest = append(busiest, 100*most/all)
		r.down()
	}
	s.atMost("The busiest of three orchestrators' share of their CPU time, on 600 runs", busiest.in("%"),
		busiest.median(), 45, "%")
}

// usage asks an orchestrator that has just started about 3,000 runs.
func (s *sheet) usage(b *testing.B) {
	r := s.newRig(b)
	r.serveIdleKind()
	first := r.up("serve")[0]
	must(b, inParallel(3000, 32, func(i int) error {
		_, err := r.timed(fmt.Sprint("r", i), idleStudy(20))
		return err
	}))
	first.kill()
	serve := r.up("serve")[0]
	r.connect(serve)
	measure := func(what string, call func() error) {
		used, began := cpuSeconds(serve), time.Now()
		must(b, call())
		took := fmt.Sprintf("answered in %.3g s", time.Since(began).Seconds())
		s.atMost(what+", after a restart with 3,000 runs: CPU time", took, cpuSeconds(serve)-used, 0, "s")
	}
	measure("A page of runs", func() error {
		_, err := r.client.ListRuns(b.Context(), &forayv1.ListRunsRequest{})
		return err
	})
	measure("Usage of the day that holds them all", func() error {
		_, err := r.client.GetUsage(b.Context(), &forayv1.GetUsageRequest{Days: 1})
		return err
	})
	measure("A search that matches none", func() error {
		_, err := r.client.ListRuns(b.Context(), &forayv1.ListRunsRequest{Query: "absent"})
		return err
	})
}

// downloads fetches the report of 500 subjects once, and then twenty times at once.
func (s *sheet) downloads(b *testing.B) {
	r := s.newRig(b)
	r.up("search --slots 32", "summarize --slots 32", "report")
	serve := r.up("serve")[0]
	r.complete("large", vendorStudy(serveVendors(b, 500)))
	download := func(int) error {
		res, err := http.Get("http://" + r.api + "/runs/large/files/report.html")
		if err != nil {
			return err
		}
		defer res.Body.Close()
		if res.StatusCode != http.StatusOK {
			return fmt.Errorf("the download was answered with %s", res.Status)
		}
		_, err = io.Copy(io.Discard, res.Body)
		return err
	}
	must(b, download(0))
	one := serve.megabytes("VmHWM")
	must(b, inParallel(20, 20, download))
	s.ratio("Peak memory with twenty downloads of a 500-subject report against one",
		sample{serve.megabytes("VmHWM")}, sample{one}, "MB", 0)
}
