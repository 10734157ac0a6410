//go:build unix

package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/demo/demomodel"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// natsLimit is the setting of a server that stores so many megabytes.
func natsLimit(megabytes int) string {
	return fmt.Sprintf("jetstream { store_dir: $STORE, max_file_store: %dMB }", megabytes)
}

// fillNATS takes every server to its limit, with a stream of its own on each.
func fillNATS(servers []*daemon) (free func()) {
	t := servers[0].t
	nc, err := nats.Connect(servers[0].at("clients")())
	must(t, err)
	js, err := jetstream.New(nc)
	must(t, err)
	// Reserved space would be refused at once, so the stream has no limit.
	filler := jetstream.StreamConfig{Name: "FILLER", Subjects: []string{"filler"}, Replicas: len(servers)}
	eventually(t, "NATS makes a stream", func() bool {
		_, err := js.CreateStream(t.Context(), filler)
		return err == nil
	})
	const serverLimit = 10023
	eventually(t, "NATS is full", func() bool {
		var err error
		for err == nil {
			_, err = js.Publish(t.Context(), "filler", make([]byte, 512<<10))
		}
		refusal, refused := errors.AsType[*jetstream.APIError](err)
		return refused && refusal.ErrorCode == serverLimit
	})
	return func() {
		defer nc.Close()
		eventually(t, "NATS deletes the stream", func() bool {
			err := js.DeleteStream(t.Context(), filler.Name)
			return err == nil || errors.Is(err, jetstream.ErrStreamNotFound)
		})
	}
}

// fillRedis lowers maxmemory below what Redis holds.
func fillRedis(server *daemon) (free func()) {
	client := redisClient(server)
	set := func(limit string) { must(server.t, client.ConfigSet(server.t.Context(), "maxmemory", limit).Err()) }
	set("1000")
	return func() { set("0") }
}

// awaitUnready waits until /readyz fails with some words.
func (d *daemon) awaitUnready(why string) {
	d.t.Helper()
	eventually(d.t, d.name+" says: "+why, func() bool {
		status, body := d.probe("/readyz")
		return status == http.StatusServiceUnavailable && strings.Contains(body, why)
	})
}

func (d *daemon) awaitMetric(pattern string) {
	d.t.Helper()
	eventually(d.t, d.name+" reports "+pattern, func() bool {
		_, scrape := d.probe("/metrics")
		return regexp.MustCompile("(?m)^" + pattern + "$").MatchString(scrape)
	})
}

// page returns the status and the text of one of the deployment's pages.
func (f *deployment) page(path string) served {
	return (&visitor{t: f.t, base: "http://" + f.front.addr}).get(path)
}

func TestAFleetSaysWhichStoreIsIllAndLosesNoWork(t *testing.T) {
	t.Parallel()
	inNATS, inRedis, vendors := newHold(2), newHold(2), newMarket(t, 2)
	m := newModel(t, inNATS.at(asks(demomodel.Extract, " one"),
		inRedis.at(asks(demomodel.Extract, " two"), demomodel.Reader())))
	f := planDeployment(newDesk(t), 0, append(m.flags(), "--allow-private")...)
	f.nats = newNATS(f.desk, 1, natsLimit(3))
	f.redis = newRedis(f.desk, "redis", "")
	f.startStores()
	f.up("serve", "search", "summarize", "report")
	serve, summarize, user := f.the("serve"), f.the("summarize"), f.user()

	// Paid answers arrive while NATS is full.
	f.submit("one", vendors.study(2, " one"))
	summarize.await(inNATS.reached)
	free := fillNATS(f.nats)
	inNATS.release()
	summarize.awaitSaying("NATS refuses writes")
	summarize.awaitUnready("NATS is full")
	serve.awaitUnready("NATS is full")
	serve.awaitMetric(`foray_store_writable\{pool="default",store="nats"\} 0`)
	serve.awaitMetric(`foray_store_errors_total\{pool="default"\} ([3-9]|\d\d+)`)
	f.page("/runs").is(http.StatusOK).says("NATS is full.")
	for _, d := range []*daemon{serve, summarize} {
		if n := strings.Count(d.log(), "insufficient resources"); n > 3 {
			t.Errorf("%s logged the refusal %d times", d.name, n)
		}
	}
	free()
	f.wantComplete("one", 4)
	serve.ready()

	// Results arrive while Redis is full.
	f.submit("two", vendors.study(2, " two"))
	summarize.await(inRedis.reached)
	free = fillRedis(f.redis)
	inRedis.release()
	serve.awaitUnready("Redis is full")
	serve.awaitMetric(`foray_store_limit_bytes\{pool="default",store="redis"\} 1000`)
	serve.awaitMetric(`foray_store_writable\{pool="default",store="redis"\} 0`)
	f.page("/runs").is(http.StatusOK).says("Redis is full.")
	user.run(0, "status", "one").says("complete")
	free()
	f.wantComplete("two", 4)
	m.wantRepeats(t, 0, 0)

	// NATS goes away between the searches and their summaries, and comes back empty.
	summarize.stop()
	f.submit("three", vendors.study(2, " three"))
	eventually(t, "the words and every search are done", func() bool { return f.get("three").Progress.Done == 1+2 })
	f.submit("resumed", vendors.study(2, " resumed"))
	eventually(t, "its searches are done too", func() bool { return f.get("resumed").Progress.Done == 1+2 })
	user.run(0, "cancel", "resumed")
	f.nats[0].kill()
	serve.awaitUnready("waiting for NATS")
	f.page("/fleet").is(http.StatusServiceUnavailable).says("NATS is away").lacks("search-")
	f.page("/runs/one").is(http.StatusOK).says("NATS is away.", "Acme one")
	must(t, os.RemoveAll(filepath.Join(f.dir, "nats")))
	f.nats[0].start()
	summarize.start()
	run := f.wantComplete("three", 4)
	if !strings.Contains(strings.Join(run.Notices, " "), "Stored pages were lost") {
		t.Errorf("the run's notices are %q", run.Notices)
	}
	user.run(0, "verify", "three").says("4 of 4 quotes")
	user.run(0, "resume", "resumed").says("is complete")
	user.run(0, "verify", "resumed").says("4 of 4 quotes")
	f.page("/fleet").is(http.StatusOK)
}

// snapshot copies a server's folder at one instant, as a snapshot of its volume would.
func snapshot(server *daemon, folder, to string) {
	server.signal(syscall.SIGSTOP)
	defer server.signal(syscall.SIGCONT)
	must(server.t, os.CopyFS(to, os.DirFS(folder)))
}

func TestABackupByTheDocumentedStepsRestoresEveryRun(t *testing.T) {
	t.Parallel()
	h, vendors := newHold(2), newMarket(t, 2)
	m := newModel(t, h.at(asks(demomodel.Extract, " going"), demomodel.Reader()))
	f := newDeployment(t, m, "serve", "search", "summarize", "report")
	f.submit("ended", vendors.study(2, ""))
	f.wantComplete("ended", 4)
	f.user().run(0, "pin", "ended", "Birch", "hosted", "In Porto")
	ended := f.get("ended")
	f.submit("going", vendors.study(2, " going"))
	f.the("summarize").await(h.reached)

	backup := t.TempDir()
	stores := map[string]*daemon{"redis": f.redis, "nats": f.nats[0]}
	for _, name := range []string{"redis", "nats"} {
		snapshot(stores[name], filepath.Join(f.dir, name), filepath.Join(backup, name))
		h.release() // so that the journals may be newer than the logs
	}
	f.wantComplete("going", 4)
	f.submit("later", vendors.study(1, " later"))

	f.stopAll()
	for name, server := range stores {
		server.kill()
		must(t, os.RemoveAll(filepath.Join(f.dir, name)))
		must(t, os.CopyFS(filepath.Join(f.dir, name), os.DirFS(filepath.Join(backup, name))))
	}
	f.flags = append(f.flags, "--ack-wait", "2s")
	f.startStores()
	for _, services := range f.services {
		services[0].start()
	}
	f.the("serve").ready()

	if restored := f.get("ended"); !proto.Equal(restored, ended) {
		t.Errorf("the run came back as\n%s\nand was\n%s", essence(restored), essence(ended))
	}
	f.wantComplete("going", 4)
	for _, id := range []string{"ended", "going"} {
		res, err := f.client.VerifyRun(t.Context(), &forayv1.VerifyRunRequest{RunId: id})
		if err != nil || res.Quotes == 0 || len(res.Wrong) > 0 {
			t.Errorf("the evidence of %s: %v, %v", id, res, err)
		}
	}
	f.user().run(0, "memory", "Birch").says("In Porto")
	f.user().run(2, "status", "later").says("no run")
}
