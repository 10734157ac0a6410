//go:build unix

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/redis/go-redis/v9"

	"github.com/foray/foray/internal/demo/demomodel"
)

func TestWipedQueuesAreRebuilt(t *testing.T) {
	t.Parallel()
	h, vendors := newHold(2), newMarket(t, 5)
	m := newModel(t, h.at(asks(demomodel.Extract, ""), demomodel.Reader()))
	f := newDeployment(t, m, "serve", "search", "report")
	f.add("summarize", "--slots", "2").ready()
	nc, err := nats.Connect(f.nats[0].at("clients")())
	must(t, err)
	defer nc.Close()
	js, err := jetstream.New(nc)
	must(t, err)
	held := func(name string) uint64 {
		s, err := js.Stream(t.Context(), name)
		must(t, err)
		return s.CachedInfo().State.Msgs
	}
	wipe := func() {
		must(t, js.DeleteStream(t.Context(), "FORAY_TASKS"))
		must(t, js.DeleteStream(t.Context(), "FORAY_RESULTS"))
	}

	// Two tasks are being worked on, and two are queued behind them.
	f.submit("tasks", vendors.study(2, ""))
	f.the("summarize").await(h.reached)
	eventually(t, "the words and every search are done", func() bool {
		return f.get("tasks").Progress.Done == 1+5 && held("FORAY_TASKS") >= 4
	})
	wipe()
	h.release()
	f.wantComplete("tasks", 10)
	m.wantRepeats(t, 0, 2)
	vendors.wantNoRefetch(t)

	// Results wait for an orchestrator, and their tasks are gone from the queue.
	repeats := m.repeats()
	f.the("summarize").stop()
	f.submit("results", vendors.study(2, " again"))
	eventually(t, "the words and every search are done", func() bool { return f.get("results").Progress.Done == 1+5 })
	f.the("serve").stop()
	f.the("summarize").start()
	eventually(t, "only results are queued", func() bool { return held("FORAY_TASKS") == 0 && held("FORAY_RESULTS") > 0 })
	wipe()
	f.the("serve").start().ready()
	f.wantComplete("results", 10)
	m.wantRepeats(t, repeats, repeats)
}

// sentinelSet is a primary, its replica and a sentinel.
type sentinelSet struct {
	primary, replica *daemon
	// way leads everyone to the primary.
	way      *proxy
	sentinel *redis.SentinelClient
	url      string
}

func newSentinelSet(d desk) sentinelSet {
	t := d.t
	s := sentinelSet{primary: newRedis(d, "primary", "repl-diskless-sync-delay 0").start()}
	s.way = newProxy(t, s.primary.at("clients"))
	where := strings.Replace(s.way.addr, ":", " ", 1)
	s.replica = newRedis(d, "replica", "replicaof "+where).start()
	primary := redisClient(s.primary)
	eventually(t, "the replica is online", func() bool {
		return strings.Contains(primary.Info(t.Context(), "replication").Val(), "state=online")
	})
	// Until the test says otherwise, a slow primary is not taken for dead.
	addr := newRedis(d, "sentinel", fmt.Sprintf(
		"sentinel monitor main %s 1\nsentinel down-after-milliseconds main %d\nsentinel failover-timeout main 5000",
		where, patience.Milliseconds()), "--sentinel").start().at("clients")()
	s.sentinel = redis.NewSentinelClient(&redis.Options{Addr: addr})
	s.url = "redis+sentinel://" + addr + "/main"
	t.Cleanup(func() { _ = s.sentinel.Close() })
	eventually(t, "the sentinel knows the replica", func() bool {
		replicas := s.sentinel.Replicas(t.Context(), "main").Val()
		return len(replicas) == 1 && replicas[0]["master-link-status"] == "ok"
	})
	return s
}

func redisClient(d *daemon) *redis.Client {
	client := redis.NewClient(&redis.Options{Addr: d.at("clients")()})
	d.t.Cleanup(func() { _ = client.Close() })
	return client
}

// The replica gets none of a run's log after its first dispatch. By the failover
// one run has come as far as its report, and another has ended.
func TestRedisFailoverThatLosesATail(t *testing.T) {
	t.Parallel()
	report, vendors := newHold(1), newMarket(t, 2)
	m := newModel(t, report.at(asks(demomodel.Section, "midway"), demomodel.Reader()))
	f := planDeployment(newDesk(t), 1, append(m.flags(), "--allow-private")...)
	set := newSentinelSet(f.desk)
	f.redisURL = set.url
	f.nats[0].start()
	f.up("serve", "summarize", "report")
	primary, replica := redisClient(set.primary), redisClient(set.replica)
	length := func(of *redis.Client, id string) int64 {
		n, err := of.XLen(t.Context(), "foray:{run."+id+"}").Result()
		must(t, err)
		return n
	}
	f.submit("midway", vendors.study(2, " midway"))
	f.submit("ended", vendors.study(2, " ended"))
	eventually(t, "the replica has both runs", func() bool { return length(replica, "ended") > 0 })

	set.way.mute("REPLCONF")
	f.add("search")
	f.the("report").await(report.reached)
	before := essence(f.wantComplete("ended", 4))
	for _, id := range []string{"midway", "ended"} {
		if have, all := length(replica, id), length(primary, id); have >= all {
			t.Fatalf("the replica has %d of the %d entries of run %s, so none can be lost", have, all, id)
		}
	}
	set.primary.kill()
	must(t, set.sentinel.Set(t.Context(), "main", "down-after-milliseconds", "1000").Err())
	report.release()

	eventually(t, "the replica is the primary", func() bool {
		return strings.Contains(replica.Info(t.Context(), "replication").Val(), "role:master")
	})
	midway, ended := f.wantComplete("midway", 4), f.wantComplete("ended", 4)
	if after := essence(ended); after != before {
		t.Errorf("before the failover the run had found:\n%s\nand after it:\n%s", before, after)
	}
	m.wantRepeats(t, 0, 0)
	if got, billed := midway.Usage.CostMicros+ended.Usage.CostMicros, m.micros(); got != billed {
		t.Errorf("the runs count %d micro-dollars, and the server billed %d", got, billed)
	}
}
