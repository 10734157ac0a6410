//go:build unix

package e2e

import (
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	// chaosAckWait is above the time that NATS takes to replace a leader.
	chaosAckWait = 12 * time.Second
	freezeTime   = chaosAckWait * 5 / 4
	freezing     = "freeze a worker"
)

// chaos does harm to a deployment, and mends it.
type chaos struct {
	*deployment
	rand  *rand.Rand
	book  *callBook
	blows []blow
	// modelAway makes the model answer 503.
	modelAway *atomic.Bool
	// frozen ends when the frozen worker, if there is one, has been woken.
	frozen sync.WaitGroup
}

type fault struct {
	name string
	// aim is the role that should have a call at the server when the fault strikes.
	aim string
	// strike is given that service. It returns those whose calls the fault may
	// cost, and what ends the fault.
	strike func(busy *daemon) (victims []*daemon, mend func())
}

func (c *chaos) faults() []fault {
	kill := func(d *daemon) ([]*daemon, func()) {
		d.kill()
		return []*daemon{d}, func() { d.start() }
	}
	return []fault{
		{"kill a search worker", "search", kill},
		{"kill a summarize worker", "summarize", kill},
		{"kill a report worker", "report", kill},
		{"kill an orchestrator", "search", func(*daemon) ([]*daemon, func()) { return kill(c.pick(c.services["serve"])) }},
		{"kill Redis", "summarize", func(*daemon) ([]*daemon, func()) { return kill(c.redis) }},
		{"kill a NATS server", "summarize", func(*daemon) ([]*daemon, func()) {
			_, mend := kill(c.pick(c.nats))
			return c.workers(), func() { mend(); c.awaitCluster() }
		}},
		{"fill Redis", "summarize", func(*daemon) ([]*daemon, func()) { return nil, fillRedis(c.redis) }},
		{"fill NATS", "summarize", func(*daemon) ([]*daemon, func()) {
			// A stream's leader steps down when it refuses a write.
			free := fillNATS(c.nats)
			return c.workers(), func() { free(); c.awaitCluster() }
		}},
		{freezing, "summarize", c.freeze},
		{"cut a worker off", "summarize", func(d *daemon) ([]*daemon, func()) { return []*daemon{d}, deafen(d) }},
		{"cut an orchestrator off", "search", func(*daemon) ([]*daemon, func()) {
			return nil, deafen(c.pick(c.services["serve"]))
		}},
		{"cut every connection", "search", func(*daemon) ([]*daemon, func()) {
			for _, d := range slices.Concat(c.workers(), c.services["serve"], c.nats) {
				for _, link := range d.links {
					link.cut()
				}
			}
			c.front.cut()
			return c.workers(), func() {}
		}},
	}
}

// takeModelAway begins an outage of the model, while other faults go on.
func (c *chaos) takeModelAway() (ended <-chan struct{}) {
	length := 3 * time.Second
	if fullChaos() {
		length = 30 * time.Second
	}
	c.t.Logf("%s the model is away for %s", time.Now().Format("15:04:05.000"), length)
	c.modelAway.Store(true)
	back := make(chan struct{})
	time.AfterFunc(length, func() {
		c.modelAway.Store(false)
		close(back)
	})
	return back
}

// inflict strikes at some moment of a call, and mends a little later.
func (c *chaos) inflict(f fault) {
	// Drawn first, so that a seed gives the same schedule whoever is busy.
	busy, delay, outage := c.pick(c.services[f.aim]), c.upTo(longestCall/3), c.upTo(2*time.Second)
	name := c.book.busy(f.aim, 5*time.Second)
	if i := slices.IndexFunc(c.services[f.aim], func(d *daemon) bool { return d.name == name }); i >= 0 {
		busy = c.services[f.aim][i]
	}
	<-time.After(delay)
	b := blow{name: f.name, from: time.Now()}
	victims, mend := f.strike(busy)
	b.until = time.Now()
	for _, d := range victims {
		b.victims = append(b.victims, d.name)
	}
	c.t.Logf("%s %s (%s had a call)", b.from.Format("15:04:05.000"), f.name, name)
	<-time.After(outage)
	// A service that is dead, frozen or deaf starts no call, but one that it had
	// just sent may take a moment to arrive.
	if len(victims) == 1 {
		b.until = time.Now()
	}
	c.blows = append(c.blows, b)
	mend()
}

// freeze stops a worker until its tasks have gone to another. Other faults go
// on meanwhile.
func (c *chaos) freeze(d *daemon) ([]*daemon, func()) {
	p := d.process
	p.signal(syscall.SIGSTOP)
	c.frozen.Go(func() {
		<-time.After(freezeTime)
		_ = p.cmd.Process.Signal(syscall.SIGCONT) // it may have been killed
	})
	return []*daemon{d}, func() {}
}

// deafen loses the replies to a service, whose writes still land, and then
// closes its connections.
func deafen(d *daemon) (mend func()) {
	for _, link := range d.links {
		link.mute("")
	}
	return func() {
		for _, link := range d.links {
			link.cut()
		}
	}
}

// awaitCluster waits until every NATS server has caught up, so that the next
// fault leaves a majority.
func (c *chaos) awaitCluster() {
	for _, server := range c.nats {
		server.awaitProbe("/healthz", http.StatusOK)
	}
}

func (c *chaos) workers() (all []*daemon) {
	for _, kind := range specialists {
		all = append(all, c.services[kind]...)
	}
	return all
}

func (c *chaos) pick(among []*daemon) *daemon { return among[c.rand.IntN(len(among))] }

func (c *chaos) upTo(d time.Duration) time.Duration { return time.Duration(c.rand.Int64N(int64(d))) }
