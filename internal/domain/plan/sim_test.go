package plan

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/foray/foray/internal/domain/budget"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

var (
	seeds     = flag.Int("seeds", 500, "how many seeds the simulation runs")
	firstSeed = flag.Int("seed", 0, "the first of them")
)

// TestSimulation drives the real plan and budget code through dropped, repeated
// and reordered messages, conflicts, crashes, retries, replans, cancels, top-ups, reviews, pins,
// redone cells, outlines, sends, ten-minute outages of the model and a lost log tail. It checks the
// invariants at every step, then stops the faults and requires the run to end.
func TestSimulation(t *testing.T) {
	simulate(t, false, *seeds, []string{
		"lost tail", "replan", "retry", "capped", "revoked", "reopened", "worker crash", "ignored result", "answer",
		"expiry", "send", "check", "edit", "feedback", "outage waited out", "probe", "correction", "extra pass",
		"subject retry", "conflict undone", "conflict with a fold", "lost input",
		"redo", "redo afresh", "rejection that ends", "pin", "renewed draft", "renewed review",
		"section", "outline research", "outline column", "replaced section",
	})
}

// simulate runs some seeds. If they are many, they must meet all that is wanted.
func simulate(t *testing.T, finds bool, seeds int, wanted []string) {
	t.Parallel()
	met := map[string]int{}
	for seed := *firstSeed; seed < *firstSeed+seeds; seed++ {
		w := &world{
			t: t, seed: seed, rng: rand.New(rand.NewPCG(uint64(seed), 0)), finds: finds, met: met,
			journals: map[string]*simJournal{}, settled: map[string]bool{},
		}
		w.run()
	}
	t.Logf("%d seeds met %v", seeds, met)
	for _, what := range wanted {
		if met[what] == 0 && seeds >= 100 {
			t.Errorf("no seed met a %s", what)
		}
	}
}

// replica is an orchestrator's cache of the log.
type replica struct {
	state *State
	read  int
}

type world struct {
	t    *testing.T
	seed int
	rng  *rand.Rand
	met  map[string]int
	env  Env
	calm bool
	// finds says that the study finds its subjects.
	finds bool
	// awayUntil is when the model answers again.
	awayUntil time.Time

	log      [][]byte
	replicas [2]replica
	tasks    []*forayv1.Task
	results  []*forayv1.Result
	workers  []*simWorker
	journals map[string]*simJournal

	// bill is the provider's own. It may pass limit, the highest cap so far, by
	// at most forgotten: the grants that were in the log's lost tails.
	bill, limit, forgotten budget.Amount
	lostTail, resumed      bool
	settled                map[string]bool
}

func (w *world) fail(format string, args ...any) {
	w.t.Helper()
	w.t.Fatalf("seed %d (repeat with -seed %[1]d -seeds 1): %s", w.seed, fmt.Sprintf(format, args...))
}

func (w *world) chance(percent int) bool { return !w.calm && w.rng.IntN(100) < percent }

// take removes a random message from a queue, or leaves it there to be repeated.
func take[T any](w *world, queue *[]T) (item T, ok bool) {
	if len(*queue) == 0 {
		return item, false
	}
	i := w.rng.IntN(len(*queue))
	item = (*queue)[i]
	if !w.chance(10) {
		*queue = slices.Delete(*queue, i, i+1)
	}
	return item, !w.chance(10)
}

func (w *world) randomStudy() *forayv1.Study {
	st := &forayv1.Study{Goal: "S1 or S2?"}
	if w.chance(60) {
		st = matrixStudy(1+w.rng.IntN(6), "a", "b")
	}
	if w.chance(50) {
		st.Review = &forayv1.Review{
			Plan:            w.chance(60),
			Expire:          durationpb.New(time.Duration(w.rng.IntN(3)) * 5 * time.Second),
			ApproveOnExpiry: w.chance(50),
		}
		if w.chance(30) {
			st.Review.Kinds = []string{KindSearch, KindDeliver}
		}
	}
	if w.chance(40) {
		st.Deliver = []*forayv1.Send{
			{Destination: "d", Content: forayv1.SendContent_SEND_CONTENT_REPORT},
			{Destination: "d", Content: sendWaits},
			{Destination: "d", Content: sendAlerts},
		}
	}
	if len(st.Subjects) > 0 && w.chance(20) {
		st.Tasks = []*forayv1.StudyTask{{Id: "crm", Kind: "crm", EachSubject: true, Aspects: []string{"a"}}}
	}
	return st
}

func (w *world) run() {
	w.env = Env{Now: epoch, Kinds: kinds(int32(1 + w.rng.IntN(3))), RetryDelay: time.Second}
	c := creation(w.randomStudy(), "m")
	c.Alerts = []int32{10, 50}
	c.Limits = limits(w.rng.Int64N(200_000)>>w.rng.IntN(5), w.rng.Int64N(400_000), w.rng.Int64N(200))
	if w.chance(30) {
		c.RetryWaits = []*durationpb.Duration{durationpb.New(time.Second), durationpb.New(5 * time.Second)}
	}
	if w.finds {
		w.askToFind(c)
	}
	w.limit = budget.Cap(c.Limits)
	w.orchestrate(func(b *Batch) { b.Create(c) })
	faulty := 50 + w.rng.IntN(400)
	if w.finds {
		faulty *= 2
	}
	for range faulty {
		w.step()
	}
	w.calm = true
	for steps := 0; len(w.workers)+len(w.tasks) > 0 || !w.current().Finished(); steps++ {
		w.step()
		if steps > 20_000 {
			w.fail("the run does not end: %v", w.current().View().Tasks)
		}
	}
	s := foldInto(&State{}, w.log)
	if run := s.View(); !proto.Equal(run, w.current().View()) || run.StopReason == "time" {
		w.fail("the run ended as %v, and its replica has %v", run, w.current().View())
	}
	if s.subjectRetries > len(c.RetryWaits) {
		w.fail("the run retried its subjects %d times", s.subjectRetries)
	}
	if _, lacks := s.spent.Lacks(w.bill); lacks && !w.lostTail || s.granted != (budget.Amount{}) {
		w.fail("the provider billed %v, the run counts %v and still grants %v", w.bill, s.spent, s.granted)
	}
}

func (w *world) step() {
	w.env.Now = w.env.Now.Add(time.Duration(w.rng.IntN(200)) * time.Millisecond)
	if w.away() {
		s := w.current()
		betweenProbes := s.deferred > 0 && len(s.active) == 0
		if betweenProbes && s.Wake().After(w.env.Now) && w.rng.IntN(3) == 0 {
			w.env.Now = s.Wake()
		}
	}
	if w.seed%20 == 0 && w.chance(20) {
		w.checkUndo(w.anyChange)
	}
	switch n := w.rng.IntN(100); {
	case n < 20:
		if task, ok := take(w, &w.tasks); ok {
			w.deliver(task)
		}
	case n < 70:
		w.work()
	case n < 73:
		w.orchestrate(w.answer)
	case n < 90:
		w.orchestrate(func(b *Batch) {
			for range 1 + w.rng.IntN(3) {
				if r, ok := take(w, &w.results); ok && !b.Report(proto.CloneOf(r)) {
					w.met["ignored result"]++
				}
			}
		})
	case n < 96:
		w.sweep()
	case w.chance(8) && len(w.log) > 1:
		w.loseTail()
	case w.chance(50) && w.current().Finished():
		w.orchestrate(w.redo)
	case w.chance(8):
		w.orchestrate(func(b *Batch) { _ = b.Cancel("u") })
	case w.chance(10):
		w.orchestrate(func(b *Batch) { _ = b.Steer("more", "u") })
	case w.chance(30):
		w.orchestrate(w.resume)
	case w.chance(20) && w.awayUntil.IsZero():
		w.awayUntil = w.env.Now.Add(10 * time.Minute)
	case w.chance(30):
		w.orchestrate(w.pin)
	}
	if part, lacks := w.limit.Plus(w.forgotten).Lacks(w.bill); lacks {
		w.fail("the bill of %v passes the cap on %s: %v, with %v forgotten", w.bill, budget.Name(part), w.limit, w.forgotten)
	}
}

func (w *world) away() bool { return w.env.Now.Before(w.awayUntil) }

// current returns one of the replicas' states, caught up.
func (w *world) current() *State { return w.replica().state }

func (w *world) replica() *replica {
	r := &w.replicas[w.rng.IntN(len(w.replicas))]
	if r.state == nil || w.chance(3) {
		*r = replica{state: &State{}}
	}
	foldInto(r.state, w.log[r.read:])
	r.read = len(w.log)
	return r
}

// orchestrate is one turn of the loop: load, decide, append, dispatch.
func (w *world) orchestrate(decide func(*Batch)) {
	r := w.replica()
	s := r.state
	b := s.Begin(w.env)
	before := s.Committed()
	decide(b)
	b.Expire()
	b.Advance()
	if len(b.Events) == 0 {
		return
	}
	if len(w.log) > 0 && w.chance(2) { // it dies before the append
		*r = replica{}
		return
	}
	if len(w.log) > 0 && w.chance(8) {
		w.conflict(r, b)
		return
	}
	w.log = append(w.log, encode(b))
	r.read = len(w.log)
	w.check(b, before)
	if w.chance(10) { // it dies after the append
		*r = replica{}
		return
	}
	for _, e := range b.Events {
		if d := e.GetDispatched(); d != nil && s.active[d.TaskId] != nil {
			w.tasks = append(w.tasks, b.Task(d.TaskId))
		}
	}
}

func (w *world) sweep() {
	w.orchestrate(func(b *Batch) {
		if b.s.Stopping() != "" {
			w.revoke(b)
		}
	})
	s := w.current()
	for _, a := range s.Running(w.env.Now) {
		queued := func(task *forayv1.Task) bool { return proto.Equal(task.Address, a) }
		held := slices.ContainsFunc(w.workers, func(k *simWorker) bool { return queued(k.task) })
		if !slices.ContainsFunc(w.tasks, queued) && (!held || w.chance(20)) {
			w.tasks = append(w.tasks, s.Begin(w.env).Task(a.TaskId))
		}
	}
}

func (w *world) revoke(b *Batch) {
	for _, a := range b.s.Running(w.env.Now.Add(1)) {
		j := w.journal(a)
		j.revoked = max(j.revoked, a.Attempt)
		if r := j.settlement(a); b.s.Stopping() != "" || budget.Sum(r.Usage).UnconfirmedCalls == 0 {
			b.Report(proto.CloneOf(r))
		}
		w.met["revoked"]++
	}
}

// loseTail is a Redis failover to a replica that was behind.
func (w *world) loseTail() {
	keep := max(1, len(w.log)-1-w.rng.IntN(3))
	for _, data := range w.log[keep:] {
		entry := &forayv1.LogEntry{}
		if err := proto.Unmarshal(data, entry); err != nil {
			w.fail("%v", err)
		}
		for _, e := range entry.Events {
			w.forgotten = w.forgotten.Plus(budget.Of(e.GetDispatched().GetGrant()))
			a := e.GetSettled().GetResult().GetAddress()
			delete(w.settled, fmt.Sprint(a.GetTaskId(), "/", a.GetAttempt()))
		}
	}
	w.log = w.log[:keep]
	w.replicas = [2]replica{}
	w.lostTail = true
	w.met["lost tail"]++
}
