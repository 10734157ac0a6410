//go:build unix

package e2e

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/foray/foray/internal/demo/demomodel"
	"github.com/foray/foray/internal/runtime/llm"
	"github.com/foray/foray/internal/runtime/llm/llmtest"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const shortChaos = 20

// probeOutput is what the model bills for a probe; any other call is billed one token of output.
const probeOutput = 2

var (
	chaosRuns = flag.Int("chaos-runs", shortChaos,
		"runs that TestChaos submits; above the default, the batch of 10,000 tasks is also run to its end")
	chaosSeed = flag.Uint64("chaos-seed", 0, "seed of the order, targets and lengths of the faults (default: random)")
)

func fullChaos() bool { return *chaosRuns > shortChaos }

// TestChaos is not parallel: its twelve processes need the machine.
func TestChaos(t *testing.T) {
	seed := cmp.Or(*chaosSeed, rand.Uint64())
	t.Logf("-chaos-seed %d -chaos-runs %d", seed, *chaosRuns)
	book, vendors := &callBook{}, newMarket(t, 2)
	var away atomic.Bool
	// The book holds the calls that are paid for. A probe stays out of it, and is known by its output.
	probe := always(llmtest.Response{Text: "OK", Usage: &llm.Usage{Input: 1, Output: probeOutput}})
	m := newModel(t, when(func(llmtest.Request) bool { return away.Load() }, always(llmtest.Response{Status: 503}),
		when(isProbe, probe, book.script(demomodel.Reader(), seed))))
	c := &chaos{
		deployment: planDeployment(newDesk(t), 0,
			append(m.flags(), "--allow-private", "--ack-wait", chaosAckWait.String())...),
		rand: rand.New(rand.NewPCG(seed, 0)), book: book, modelAway: &away,
	}
	c.nats = newNATS(c.desk, 3, natsLimit(6+*chaosRuns/8))
	c.redis = newRedis(c.desk, "redis", "")
	c.startStores()
	for range 2 {
		c.up("serve", "search", "summarize", "report")
	}
	// A run's id is in the names of its subjects, so no two runs make the same call.
	study := func(id string) *forayv1.Study { return vendors.study(3, " "+id) }
	found := func(run *forayv1.Run) string { return strings.ReplaceAll(essence(run), run.Id, "") }
	c.submit("calm", study("calm"))
	runs := []*forayv1.Run{c.wantComplete("calm", 6)}
	callsOfOne := len(m.Requests())

	ids := c.storm(func(id string) error {
		_, err := c.client.SubmitRun(t.Context(), &forayv1.SubmitRunRequest{RunId: id, Study: study(id), NoMemory: true})
		return err
	})
	for _, id := range ids {
		run := c.ended(id)
		runs = append(runs, run)
		if found(run) != found(runs[0]) {
			t.Errorf("run %s found:\n%s\nwith the notices %q, and the calm run:\n%s",
				id, found(run), run.Notices, found(runs[0]))
		}
		verified, err := c.client.VerifyRun(t.Context(), &forayv1.VerifyRunRequest{RunId: id})
		if wrong := verified.GetWrong(); err != nil || len(wrong) > 0 {
			t.Errorf("the evidence of run %s: %v %q", id, err, wrong)
		}
	}
	counted, redelivered := c.readJournals(runs)
	a := book.audit(c.blows)
	t.Logf("%d runs, %d faults, %d redeliveries; calls: %+v; the runs count %d",
		len(ids), len(c.blows), redelivered, a, counted)
	if a.all-a.repeated != len(runs)*callsOfOne {
		t.Errorf("there were %d different calls, want %d for each of %d runs", a.all-a.repeated, callsOfOne, len(runs))
	}
	if a.repeated > a.inFlight || a.needless > 0 {
		t.Errorf("%d calls were repeated, %d of them after their answer was journalled; %d were in flight at the faults",
			a.repeated, a.needless, a.inFlight)
	}
	if counted < a.all {
		t.Errorf("the runs count %d calls, and the server %d", counted, a.all)
	}
	waited := func(run *forayv1.Run) bool { return strings.Contains(strings.Join(run.Notices, " "), "had to wait") }
	if fullChaos() && !slices.ContainsFunc(runs, waited) {
		t.Error("no run waited for the model")
	}
	if redelivered == 0 {
		t.Error("no fault interrupted a task")
	}
	c.stopAll()
}

// storm submits the runs, a few before each fault, while it deals every fault
// in a shuffled order as often as it takes. It returns the ids.
func (c *chaos) storm(submit func(id string) error) (ids []string) {
	var submissions sync.WaitGroup
	defer submissions.Wait()
	defer c.frozen.Wait()
	faults := c.faults()
	perFault := min(max(*chaosRuns/len(faults), 1), 4)
	var modelBack <-chan struct{}
	defer func() { <-modelBack }()
	for len(ids) < *chaosRuns {
		c.frozen.Wait()
		c.rand.Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })
		for _, f := range faults {
			for range min(perFault, *chaosRuns-len(ids)) {
				id, wait := fmt.Sprintf("r%04d", len(ids)+1), c.upTo(longestCall)
				ids = append(ids, id)
				submissions.Go(func() {
					<-time.After(wait)
					// The client submits again when a reply is lost.
					if err := submit(id); err != nil {
						c.t.Errorf("run %s was not accepted: %v", id, err)
					}
				})
			}
			if modelBack == nil && len(ids) >= *chaosRuns/2 {
				modelBack = c.takeModelAway()
			}
			c.inflict(f)
		}
	}
	return ids
}

// readJournals notes in the book when each answer was journalled. It returns the
// model calls that the runs count, and the deliveries after each task's first.
func (c *chaos) readJournals(runs []*forayv1.Run) (calls, redelivered int) {
	for _, run := range runs {
		calls += int(run.Usage.ModelCalls)
		for _, task := range run.Tasks {
			res, err := c.client.GetJournal(c.t.Context(), &forayv1.GetJournalRequest{RunId: run.Id, TaskId: task.Spec.Id})
			must(c.t, err)
			c.book.mu.Lock()
			for i, e := range res.Entries {
				if out := e.GetOutcome(); out.GetUsage().GetOutputTokens() == 1 && out.Failure == nil {
					c.book.calls[out.Usage.InputTokens-1].journalled = e.Time.AsTime()
				} else if e.GetClaim() != nil && i > 0 {
					redelivered++
				}
			}
			c.book.mu.Unlock()
		}
	}
	return calls, redelivered
}
