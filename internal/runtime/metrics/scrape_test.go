package metrics_test

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/foray/foray/bus"
	"github.com/foray/foray/internal/runtime/metrics"
	"github.com/foray/foray/internal/testenv"
)

// process is a bus with metrics of its own.
type process struct {
	*bus.Bus
	t       *testing.T
	handler http.Handler
}

func connect(t *testing.T, url string) process {
	t.Helper()
	provider, handler, err := metrics.New()
	must(t, err)
	if url == "" {
		url = testenv.NATS(t)
	}
	b, err := bus.Open(t.Context(), bus.Config{URL: url, Metrics: provider, MaxStore: 1 << 30})
	must(t, err)
	t.Cleanup(b.Close)
	return process{b, t, handler}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// start runs a role until stop is called or the test ends.
func start(t *testing.T, run func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var role sync.WaitGroup
	role.Go(func() {
		if err := run(ctx); err != nil {
			t.Error(err)
		}
	})
	stop = func() { cancel(); role.Wait() }
	t.Cleanup(stop)
	return stop
}

func (p process) scrape() string {
	w := httptest.NewRecorder()
	p.handler.ServeHTTP(w, httptest.NewRequestWithContext(p.t.Context(), http.MethodGet, "/metrics", nil))
	if w.Code != http.StatusOK {
		p.t.Fatalf("scrape: %d %s", w.Code, w.Body)
	}
	return w.Body.String()
}

// sum adds the series that a selector such as `name kind="search"` matches. With none it is NaN.
func sum(scrape, selector string) float64 {
	name, labels, _ := strings.Cut(selector, " ")
	total, found := 0.0, false
	for line := range strings.Lines(scrape) {
		lacks := func(label string) bool { return !strings.Contains(line, label) }
		if strings.HasPrefix(line, name+"{") && !slices.ContainsFunc(strings.Fields(labels), lacks) {
			value, _ := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndex(line, " "):]), 64)
			total, found = total+value, true
		}
	}
	if !found {
		return math.NaN()
	}
	return total
}

// shows waits for one scrape that has all these values, and returns it.
func (p process) shows(want map[string]float64) string {
	p.t.Helper()
	for giveUp, tick := time.Now().Add(40*time.Second), time.Tick(20*time.Millisecond); ; <-tick {
		scrape := p.scrape()
		var wrong []string
		for selector, value := range want {
			if got := sum(scrape, selector); !(math.Abs(got-value) < 1e-9) {
				wrong = append(wrong, fmt.Sprintf("%s = %v, want %v", selector, got, value))
			}
		}
		if len(wrong) == 0 {
			return scrape
		}
		if time.Now().After(giveUp) {
			p.t.Fatal(strings.Join(wrong, "\n"))
		}
	}
}
