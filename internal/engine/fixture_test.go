package engine_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/foray/foray/bus"
	"github.com/foray/foray/internal/app/node"
	"github.com/foray/foray/internal/domain/evidence"
	"github.com/foray/foray/internal/engine"
	"github.com/foray/foray/internal/engine/store"
	"github.com/foray/foray/internal/runtime/journal"
	"github.com/foray/foray/internal/testenv"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers/search"
)

const keptFor = 30 * 24 * time.Hour

// archive is a deployment with the real workers, and vendors' sites to research.
// Its blobs age at once, so that the order of events stands in for days.
type archive struct {
	*testing.T
	bus   *bus.Bus
	nats  string
	redis string
	site  string
	// down holds the vendors whose site refuses visitors.
	down sync.Map
	// rise is added to every vendor's price.
	rise atomic.Int64
	// large gives each site a robots.txt, and more links than a survey holds itself.
	large atomic.Bool
}

func withArchives(t *testing.T, test func(*archive)) {
	t.Parallel()
	for _, name := range []string{"stream", "redis"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newArchive(t, name))
		})
	}
}

// newArchive keeps its logs in "redis", or in a "stream".
func newArchive(t *testing.T, name string) *archive { return newArchiveOn(t, name, testenv.NATS(t)) }

func newArchiveOn(t *testing.T, name, nats string) *archive {
	a := &archive{T: t, nats: nats}
	if name == "redis" {
		a.redis = testenv.Redis(t)
	}
	var err error
	a.bus, err = bus.Open(t.Context(), bus.Config{URL: nats, BlobRenewal: time.Nanosecond})
	a.must(err)
	t.Cleanup(a.bus.Close)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, down := a.down.Load(r.Host); down {
			http.Error(w, "go away", http.StatusForbidden)
		} else if r.URL.Path == "/robots.txt" && a.large.Load() {
			fmt.Fprintf(w, "Sitemap: http://%s/map.xml\n", r.Host)
		} else if r.URL.Path != "/" {
			http.NotFound(w, r)
		} else {
			fmt.Fprintf(w, "<html><title>Pricing</title><h1>Pricing</h1>"+
				"<p>The price of the team plan at %s is $%d a month for each user.</p>", r.Host, 12+a.rise.Load())
			for i := 0; a.large.Load() && i < 300; i++ {
				fmt.Fprintf(w, `<li><a href="/notes/n%d">Note %[1]d</a>`, i)
			}
		}
	}))
	t.Cleanup(site.Close)
	a.site = site.Listener.Addr().String()
	return a
}

func (a *archive) must(err error) {
	a.Helper()
	if err != nil {
		a.Fatal(err)
	}
}

func (a *archive) config(pool string) engine.Config {
	return engine.Config{Bus: a.bus, Redis: a.redis, Pool: pool, Sweep: 20 * time.Millisecond}
}

// serve starts a pool that deletes nothing by itself.
func (a *archive) serve(pool string) *engine.Orchestrator {
	n, err := node.Open(a.Context(), node.Config{Orchestrator: a.config(pool), Search: search.Config{
		WebSearch: "none", HostRate: -1,
		Resolve: map[string]string{"acme.test": a.site, "bolt.test": a.site, "core.test": a.site},
	}})
	a.must(err)
	stop := n.Start(a.Context())
	a.Cleanup(func() { stop(); _ = n.Close() })
	return n.Orchestrator
}

// replica returns an orchestrator that is not running.
func (a *archive) replica(pool string, retention time.Duration) *engine.Orchestrator {
	cfg := a.config(pool)
	cfg.Retention = retention
	o, err := engine.Open(a.Context(), cfg)
	a.must(err)
	a.Cleanup(func() { _ = o.Close() })
	return o
}

func vendorRun(id, since string, vendors ...string) engine.Submission {
	study := &forayv1.Study{
		Goal: "Compare prices", Aspects: []*forayv1.Aspect{{Question: "What is the price of the team plan?"}},
	}
	for _, name := range vendors {
		study.Subjects = append(study.Subjects, &forayv1.Subject{Name: name, Site: "http://" + name + ".test/"})
	}
	return engine.Submission{ID: id, Since: since, Study: study}
}

func (a *archive) research(o *engine.Orchestrator, id, since string, vendors ...string) *forayv1.Run {
	a.Helper()
	a.must(o.Submit(a.Context(), vendorRun(id, since, vendors...)))
	return a.await(o, id)
}

func (a *archive) await(o *engine.Orchestrator, id string) *forayv1.Run {
	a.Helper()
	ctx, cancel := context.WithTimeout(a.Context(), time.Minute)
	defer cancel()
	a.must(o.Watch(ctx, id, func(*forayv1.Run, []*forayv1.TaskState) {}))
	run, err := o.Get(ctx, id)
	a.must(err)
	return run
}

// expiry returns the time at which whatever has ended by now is due.
func expiry() time.Time { return time.Now().Add(keptFor) }

func (a *archive) expire(o *engine.Orchestrator, now time.Time, want int) {
	a.Helper()
	if deleted, err := o.Expire(a.Context(), now); deleted != want || err != nil {
		a.Fatalf("Expire = %d, %v; want %d", deleted, err, want)
	}
}

func (a *archive) lists(o *engine.Orchestrator, want ...string) {
	a.Helper()
	var ids []string
	for run, err := range o.Runs(a.Context()) {
		a.must(err)
		ids = append(ids, run.Id)
	}
	if !slices.Equal(ids, want) {
		a.Errorf("the runs are %v, want %v", ids, want)
	}
}

// journals counts the tasks of a run that have a journal, and returns the dossiers that they name.
func (a *archive) journals(run *forayv1.Run) (n int, dossiers []string) {
	for _, task := range run.Tasks {
		j := journal.Open(a.bus, &forayv1.Address{RunKey: run.Key, Kind: task.Spec.Kind, TaskId: task.Spec.Id})
		a.must(j.Read(a.Context()))
		n += min(1, len(j.Deliveries))
		if name := j.Result(1).GetOutput().GetArtifact(); name != "" {
			dossiers = append(dossiers, name)
		}
	}
	return n, dossiers
}

func (a *archive) stored(name string) bool {
	_, err := a.bus.Blob(a.Context(), name)
	if !errors.Is(err, fs.ErrNotExist) {
		a.must(err)
	}
	return err == nil
}

// whole checks all that a user can open of a run: quotes, journals and dossiers.
func (a *archive) whole(o *engine.Orchestrator, id string) {
	a.Helper()
	run, err := o.Get(a.Context(), id)
	a.must(err)
	if quotes, wrong := evidence.Verify(a.Context(), run.Findings, a.bus.Blob); quotes == 0 || len(wrong) > 0 {
		a.Errorf("run %s has %d quotes; wrong: %v", id, quotes, wrong)
	}
	n, dossiers := a.journals(run)
	if n != len(run.Tasks) || len(dossiers) == 0 ||
		slices.ContainsFunc(dossiers, func(name string) bool { return !a.stored(name) }) {
		a.Errorf("run %s has %d journals for %d tasks, or lacks one of the dossiers %v", id, n, len(run.Tasks), dossiers)
	}
}

func (a *archive) gone(o *engine.Orchestrator, run *forayv1.Run) {
	a.Helper()
	if _, err := o.Get(a.Context(), run.Id); !errors.Is(err, engine.ErrNotFound) {
		a.Errorf("Get(%s) = %v", run.Id, err)
	}
	if n, _ := a.journals(run); n > 0 {
		a.Errorf("run %s still has %d journals", run.Id, n)
	}
}

// interposed passes the appends and deletions of one log through around.
type interposed struct {
	store.Store
	log    string
	around func(do func() error) error
}

func interpose(o *engine.Orchestrator, log string, around func(do func() error) error) *engine.Orchestrator {
	o.WrapStore(func(s store.Store) store.Store { return interposed{s, log, around} })
	return o
}

func (s interposed) pass(name string, do func() error) error {
	if name != s.log {
		return do()
	}
	return s.around(do)
}

func (s interposed) Delete(ctx context.Context, name string, at store.Cursor) error {
	return s.pass(name, func() error { return s.Store.Delete(ctx, name, at) })
}

func (s interposed) Drop(ctx context.Context, name string, tokens []string) error {
	return s.pass(name, func() error { return s.Store.Drop(ctx, name, tokens) })
}

func (s interposed) Append(
	ctx context.Context, name string, at store.Cursor, e *forayv1.LogEntry,
) (store.Cursor, error) {
	err := s.pass(name, func() (err error) {
		at, err = s.Store.Append(ctx, name, at, e)
		return err
	})
	return at, err
}
