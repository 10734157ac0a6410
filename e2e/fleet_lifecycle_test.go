//go:build unix

package e2e

import (
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/foray/foray/internal/demo/demomodel"
	"github.com/foray/foray/internal/runtime/llm/llmtest"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// wantUnready requires that a service is alive, and says why it cannot work.
func (d *daemon) wantUnready(why string) {
	d.t.Helper()
	if status, _ := d.probe("/healthz"); status != http.StatusOK {
		d.t.Errorf("/healthz of %s answers %d", d.name, status)
	}
	if status, body := d.probe("/readyz"); status != http.StatusServiceUnavailable || !strings.Contains(body, why) {
		d.t.Errorf("/readyz of %s answers %d %q, want 503 and %q", d.name, status, body, why)
	}
}

func TestServicesStartInAnyOrder(t *testing.T) {
	t.Parallel()
	m, vendors := newModel(t, demomodel.Reader()), newMarket(t, 2)
	f := planDeployment(newDesk(t), 1, append(m.flags(), "--allow-private")...)
	for _, role := range append([]string{"serve"}, specialists...) {
		d := f.add(role)
		d.awaitSaying("waiting for NATS")
		d.wantUnready("NATS")
	}
	serve, search := f.the("serve"), f.the("search")
	f.nats[0].start()
	search.ready()
	serve.awaitSaying("waiting for Redis")
	serve.wantUnready("Redis")
	// A user who comes too early waits too.
	run := f.user().start("run", "--json", vendors.subjects(), aspects(2))
	f.redis.start()
	run.wait(0).result().wantAll(t, 4, "supported")

	f.redis.kill()
	serve.awaitProbe("/readyz", http.StatusServiceUnavailable).wantUnready("Redis")
	search.ready()
	f.nats[0].kill()
	search.awaitProbe("/readyz", http.StatusServiceUnavailable).wantUnready("NATS")
	f.startStores()
	serve.ready()
	f.submit("after", vendors.study(2, " again"))
	f.wantComplete("after", 4)
	m.wantRepeats(t, 0, 0)
	f.stopAll()
}

func TestServicesStopCleanlyWhileWaiting(t *testing.T) {
	t.Parallel()
	f := planDeployment(newDesk(t), 1)
	f.add("search").awaitSaying("waiting for NATS")
	f.add("serve").awaitSaying("waiting for NATS")
	f.stopAll()
	f.nats[0].start()
	f.the("serve").start().awaitSaying("waiting for Redis")
	f.the("serve").stop()
}

func TestSIGTERMDrainsWithoutARepeatedCall(t *testing.T) {
	t.Parallel()
	for role, natsServers := range map[string]int{"summarize": 1, "serve": 0} {
		t.Run(role, func(t *testing.T) {
			t.Parallel()
			h, vendors := newHold(3), newMarket(t, 3)
			m := newModel(t, h.at(asks(demomodel.Extract, ""), demomodel.Reader()))
			f := planDeployment(newDesk(t), natsServers, append(m.flags(), "--allow-private", "--drain", patience.String())...)
			if natsServers > 0 {
				f.startStores()
				f.up(specialists...)
			}
			f.up("serve")
			run, d := f.user().start("run", "--json", vendors.subjects(), aspects(2)), f.the(role)
			run.await(h.reached)
			d.signal(syscall.SIGTERM)
			d.awaitProbe("/readyz", http.StatusServiceUnavailable).wantUnready("stopping")
			d.listen(nil)
			h.release()
			d.wait(0)
			if n := m.count(asks(demomodel.Check, "")); n > 0 {
				t.Errorf("%d calls started after SIGTERM", n)
			}
			d.start()
			r := run.wait(0).result()
			r.wantAll(t, 6, "supported")
			m.wantRepeats(t, 0, 0)
			m.wantBill(t, r.Usage)
			vendors.wantNoRefetch(t)
		})
	}
}

func TestDrainThatIsCutShortLosesOnlyCallsInFlight(t *testing.T) {
	t.Parallel()
	for name, drain := range map[string]string{"by SIGKILL": patience.String(), "by its limit": "100ms"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := newHold(1)
			m := newModel(t, h.at(asks(demomodel.Check, ""), demomodel.Reader()))
			f := newDeployment(t, m, "serve", "search", "report")
			// With one slot, a late heartbeat cannot bring the task back to the same worker.
			worker := f.add("summarize", "--drain", drain, "--ack-wait", "2s", "--slots", "1")
			f.submit("cut", newMarket(t, 1).study(2, ""))
			worker.await(h.reached)
			if name == "by SIGKILL" {
				worker.signal(syscall.SIGTERM)
				worker.awaitProbe("/readyz", http.StatusServiceUnavailable).kill()
			} else {
				worker.stop()
			}
			h.release()
			worker.start()
			run := f.wantComplete("cut", 2)
			m.wantRepeats(t, 1, 1)
			if calls := int64(len(m.Requests())); run.Usage.ModelCalls != calls {
				t.Errorf("the run counts %d calls, and the server %d", run.Usage.ModelCalls, calls)
			}
		})
	}
}

// The frozen worker has asked for tasks, so NATS sends it some that it cannot read.
func TestWokenWorkerLeavesTasksThatMovedOn(t *testing.T) {
	t.Parallel()
	h := newHold(2)
	m := newModel(t, h.at(asks(demomodel.Extract, " second"), demomodel.Reader()))
	f, vendors := newDeployment(t, m, "serve", "search", "report"), newMarket(t, 2)
	frozen := f.add("summarize", "--ack-wait", "3s", "--slots", "2")
	f.submit("first", vendors.study(1, " first"))
	f.wantComplete("first", 2)
	frozen.signal(syscall.SIGSTOP)
	f.submit("second", vendors.study(1, " second"))
	eventually(t, "the words and both searches are done", func() bool { return f.get("second").Progress.Done == 1+2 })
	f.add("summarize", "--ack-wait", "3s", "--slots", "2").await(h.reached)
	frozen.signal(syscall.SIGCONT)
	// The other worker's slots are taken, so this run shows that the woken one is at work.
	f.submit("third", vendors.study(1, " third"))
	f.wantComplete("third", 2)
	h.release()
	f.wantComplete("second", 2)
	m.wantRepeats(t, 0, 0)
}

// A worker's intent is stored, but it hears so only after another has taken over.
func TestLateAcknowledgementStartsNoCall(t *testing.T) {
	t.Parallel()
	m := newModel(t, demomodel.Reader())
	f := newDeployment(t, m, "serve", "search", "report")
	late := f.add("summarize", "--ack-wait", "2s", "--slots", "1").ready()
	intended := late.links[0].stallAfter("Answer the questions")
	f.submit("late", newMarket(t, 1).study(1, ""))
	late.await(intended)
	late.signal(syscall.SIGSTOP)
	f.add("summarize", "--ack-wait", "2s", "--slots", "1")
	f.wantComplete("late", 1)
	// Only now, since a process can run on for a moment after it is sent SIGSTOP.
	late.links[0].resume()
	late.signal(syscall.SIGCONT)
	late.awaitSaying("the task was taken over")
	m.wantRepeats(t, 0, 0)
}

func TestTaskWithoutAWorkerWaitsForItsKind(t *testing.T) {
	t.Parallel()
	f := newDeployment(t, newModel(t, demomodel.Reader()), "serve", "search", "report")
	user := f.user()
	run := user.start("run", "--id", "lonely", "--json", newMarket(t, 1).subjects(), aspects(2))
	run.awaitSaying("Waiting for a worker of kind summarize")
	user.run(0, "status", "lonely").says("waiting for a worker of kind summarize")
	user.run(0, "list").says("no summarize worker")

	// A kind whose last worker has left is waited for as well.
	f.the("report").stop()
	f.add("summarize")
	run.awaitSaying("Waiting for a worker of kind report")
	f.the("report").start()
	run.wait(0).result().wantAll(t, 2, "supported")
}

func TestTaskThatKillsItsWorkerFailsAlone(t *testing.T) {
	t.Parallel()
	poison, struck := asks(demomodel.Extract, "Birch"), make(chan struct{}, 100)
	// The other tasks of its worker are slower than it, and die with it.
	slow := when(asks(demomodel.Extract, ""), func(r llmtest.Request) llmtest.Response {
		<-time.After(time.Second)
		return demomodel.Reader()(r)
	}, demomodel.Reader())
	m := newModel(t, when(poison, func(r llmtest.Request) llmtest.Response {
		struck <- struct{}{}
		<-r.Context.Done()
		return llmtest.Response{}
	}, slow))
	f := newDeployment(t, m, "serve", "search", "report")
	worker := f.add("summarize", "--ack-wait", "3s")
	f.submit("poisoned", newMarket(t, 3).study(2, ""))
	eventually(t, "the run ends", func() bool {
		select {
		case <-struck:
			worker.kill()
			worker.start()
		default:
		}
		return f.get("poisoned").FinishedAt != nil
	})
	if n := m.count(poison); n != 4 {
		t.Errorf("the task killed %d workers, want 4", n)
	}
	if run := f.get("poisoned"); run.Status != forayv1.RunStatus_RUN_STATUS_PARTIAL {
		t.Errorf("the run is not partial:\n%s", essence(run))
	}
	r := f.user().run(0, "status", "poisoned", "--json").says("crashed 4 times").result()
	r.wantAll(t, 4, "supported", "Acme", "Cedar")
	r.wantAll(t, 2, "failed", "Birch")
}

func TestRedeliveryAcrossProcessesIsOneTrace(t *testing.T) {
	t.Parallel()
	h, spans := newHold(1), newCollector(t)
	m := newModel(t, h.at(asks(demomodel.Check, ""), demomodel.Reader()))
	f := planDeployment(newDesk(t).with(spans.env), 1, append(m.flags(), "--allow-private")...)
	f.startStores()
	f.up("serve", "search", "report")
	worker := f.add("summarize", "--ack-wait", "2s", "--slots", "1")
	f.submit("traced", newMarket(t, 1).study(2, ""))
	worker.await(h.reached)
	worker.kill()
	h.release()
	worker.start()
	run := f.wantComplete("traced", 2)
	f.user().run(0, "trace", "traced").says("lost with its process")
	f.stopAll()

	spans.wantOneTree(t, run.TraceId)
	for name, want := range map[string]int{
		"invoke_agent search": 1, "invoke_agent summarize": 2, "invoke_agent report": 1, "chat ": len(m.Requests()),
	} {
		if got := len(spans.named(name)); got != want {
			t.Errorf("%d spans are named %q, want %d", got, name, want)
		}
	}
}
