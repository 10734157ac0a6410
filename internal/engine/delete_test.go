package engine_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/foray/foray/bus"
	"github.com/foray/foray/internal/engine"
	"github.com/foray/foray/internal/engine/memory"
	"github.com/foray/foray/internal/engine/store"
	"github.com/foray/foray/internal/testenv"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func (a *archive) delete(o *engine.Orchestrator, id string, wantInDoubt int) {
	a.Helper()
	if inDoubt, err := o.Delete(a.Context(), id, "ann"); err != nil || min(inDoubt, 1) != wantInDoubt {
		a.Fatalf("Delete(%s) = %d, %v", id, inDoubt, err)
	}
}

// entries returns the length of a log.
func (a *archive) entries(log string) int {
	a.Helper()
	st, err := store.Open(a.Context(), a.bus, a.redis)
	a.must(err)
	defer st.Close()
	entries, _, err := store.Entries(a.Context(), st, log)
	a.must(err)
	return len(entries)
}

// awaitIdle returns once the pool's runs are wrapped up and its workers have acknowledged their tasks.
func (a *archive) awaitIdle(o *engine.Orchestrator) {
	a.Helper()
	for a.Context().Err() == nil {
		open, err := o.OpenRuns(a.Context())
		a.must(err)
		queues, err := o.Queues(a.Context())
		a.must(err)
		busy := len(open)
		for _, q := range queues {
			busy += int(q.Queued + q.InFlight)
		}
		if busy == 0 {
			return
		}
	}
}

func TestDeleteTakesOnlyWhatNoOtherRunNeeds(t *testing.T) {
	withArchives(t, func(a *archive) {
		o := a.serve("team")
		old := a.research(o, "old", "", "acme", "bolt", "core")
		_, dossiers := a.journals(old)
		a.must(o.Pin(a.Context(), "old", &forayv1.Pin{Subject: "acme", Aspect: old.Findings[0].Aspect, Value: "$9"}))
		a.down.Store("acme.test", true)
		a.research(o, "inherits", "old", "acme")
		a.research(o, "shares", "", "bolt")
		a.awaitIdle(o)

		// Here blobs are as recent as in a real deployment, where a task may be about to name one.
		recent, err := bus.Open(a.Context(), bus.Config{URL: a.nats})
		a.must(err)
		a.Cleanup(recent.Close)
		a.bus = recent
		deleter := a.replica("other", 0)
		a.delete(deleter, "old", 0)
		a.gone(o, old)
		a.lists(o, "shares", "inherits")
		a.whole(o, "shares")
		if a.stored(old.Findings[2].Evidence[0].Sha256) || a.stored(dossiers[2]) ||
			!a.stored(old.Findings[0].Evidence[0].Sha256) {
			a.Error("what only the deleted run needed is still there, or an inherited page is not")
		}
		known, err := o.Remembered(a.Context())
		a.must(err)
		if len(known) != 2 || known[0].Pins[0].Value != "$9" || len(known[0].Lessons) > 0 || len(known[1].Lessons) != 1 {
			a.Errorf("memory holds %v", known)
		}
		if _, err := deleter.Delete(a.Context(), "old", "ann"); !errors.Is(err, engine.ErrNotFound) {
			a.Errorf("deleting it again: %v", err)
		}

		// No worker serves this pool, so its task stays queued.
		idle := a.replica("idle", 0)
		a.must(idle.Submit(a.Context(), vendorRun("open", "", "acme")))
		a.must(a.bus.Dispatch(a.Context(), &forayv1.Task{
			Format:  forayv1.Format,
			Address: &forayv1.Address{Pool: "idle", Kind: "search", RunKey: "k", TaskId: "t", Attempt: 1},
		}))
		if _, err := deleter.Delete(a.Context(), "open", "ann"); !errors.As(err, &engine.Refusal{}) {
			a.Errorf("deleting an open run: %v", err)
		}
		a.delete(deleter, "shares", 1)
		if !a.stored(old.Findings[1].Evidence[0].Sha256) {
			a.Error("a recent page went while a task was queued")
		}
	})
}

func TestRetentionKeepsWhatAPausedStudyComparesWith(t *testing.T) {
	withArchives(t, func(a *archive) {
		o, janitor := a.serve("default"), a.replica("default", keptFor)
		due := a.weekly(o, 0, "acme")
		for range 3 {
			a.must(o.FireDue(a.Context(), due))
			a.await(o, runAt(due))
			due = due.Add(week)
		}
		baseline := runAt(due.Add(-week))
		removed := &forayv1.SavedStudy{Name: "removed", Study: vendorRun("", "", "bolt").Study}
		_, err := o.SaveStudy(a.Context(), removed, nil)
		a.must(err)
		a.must(o.DeleteStudy(a.Context(), "removed", nil))
		_, err = o.PauseStudy(a.Context(), "weekly", true, "ann", nil)
		a.must(err)
		a.awaitIdle(o)
		before := a.study(o)

		a.expire(janitor, due.Add(keptFor), 2)
		a.expire(janitor, due.Add(keptFor), 0)
		a.lists(janitor, baseline)
		a.whole(o, baseline)
		// The study, the last time's claim and settlement, the removal and the pause.
		if n := a.entries(triggers); n != 5 || a.entries("runs") != 1 || a.entries("memory") != 1 {
			a.Errorf("the triggers' log has %d entries, the index %d and memory's %d", n, a.entries("runs"), a.entries("memory"))
		}
		restarted := a.replica("default", 0)
		after := a.study(restarted)
		if len(after.Runs) != 3 || after.Runs[0].Deleted || !after.Runs[2].Deleted || len(after.Audit) != 2 ||
			after.Saved.String() != before.Saved.String() {
			a.Errorf("the study was %v, and is %v", before, after)
		}
		known, err := o.MemoryOf(a.Context(), "", "acme")
		if err != nil || len(known.Lessons) != 1 || len(known.Lessons[0].Hints) == 0 {
			a.Errorf("memory holds %v, %v", known, err)
		}

		a.rise.Store(3)
		if run := a.byHand(o, "next"); run.Since != baseline || len(run.Changes) != 1 || len(run.PageChanges) == 0 {
			a.Errorf("the next run is compared with %q, and finds %v and %v", run.Since, run.Changes, run.PageChanges)
		}
		a.wantPrices(restarted, "acme", "$12 $12 $12 $15*")
	})
}

func TestRetentionCoversPrivateRunsAndOldMemory(t *testing.T) {
	withArchives(t, func(a *archive) {
		private, janitor := a.serve("run-mine"), a.replica("default", keptFor)
		mine := a.research(private, "mine", "", "acme", "bolt")
		a.must(private.Pin(a.Context(), "mine", &forayv1.Pin{Subject: "bolt", Aspect: mine.Findings[0].Aspect, Value: "$9"}))
		a.awaitIdle(private)

		a.expire(janitor, time.Now().AddDate(1, 0, 0), 1)
		a.gone(janitor, mine)
		known, err := janitor.Remembered(a.Context())
		if err != nil || len(known) != 1 || known[0].Pins[0].Value != "$9" {
			a.Errorf("after a year memory holds %v, %v", known, err)
		}
		for _, log := range []string{"runs", "pool.run-mine", "expiring.default"} {
			if n := a.entries(log); n > 0 {
				a.Errorf("%s still has %d entries", log, n)
			}
		}
	})
}

func TestMemoryKeepsOnlyTheLatestExperience(t *testing.T) {
	withArchives(t, func(a *archive) {
		o := a.serve("default")
		for i := range 3 {
			a.research(o, fmt.Sprint("run", i), "", "acme")
			a.awaitIdle(o)
		}
		known, err := o.MemoryOf(a.Context(), "", "acme")
		a.must(err)
		for i, l := range known.Lessons {
			if len(l.Facts) != 1 || (len(l.Hints) > 0) != (i == 0) {
				a.Errorf("lesson %d is %v", i, l)
			}
		}
		if len(known.Lessons) != 3 {
			a.Errorf("there are %d lessons", len(known.Lessons))
		}
	})
}

func TestSpaceIsFreedOnAFullStore(t *testing.T) {
	t.Parallel()
	// Each fills its store until that refuses a write.
	for name, fill := range map[string]func(a *archive){
		"stream": func(a *archive) {
			for a.bus.Cache(a.Context(), rand.Text(), make([]byte, 512)) == nil {
				continue
			}
		},
		"redis": func(a *archive) {
			options, err := redis.ParseURL(a.redis)
			a.must(err)
			client := redis.NewClient(options)
			defer client.Close()
			a.must(client.ConfigSet(a.Context(), "maxmemory", "1").Err())
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := newArchiveOn(t, name, testenv.NATSWithRoom(t, 256<<10))
			o, janitor := a.serve("default"), a.replica("default", keptFor)
			first := a.research(o, "first", "", "acme")
			second := a.research(o, "second", "", "bolt")
			a.awaitIdle(o)
			logs, err := store.Open(t.Context(), a.bus, a.redis)
			a.must(err)
			defer logs.Close()
			write := func() error { return logs.Add(t.Context(), "probe", store.Entry(time.Now())) }
			for _, free := range []func() *forayv1.Run{
				func() *forayv1.Run { a.delete(janitor, "first", 0); return first },
				func() *forayv1.Run { a.expire(janitor, time.Now().AddDate(1, 0, 0), 1); return second },
			} {
				fill(a)
				if write() == nil {
					t.Fatal("the store is not full")
				}
				run := free()
				a.gone(o, run)
				if a.stored(run.Findings[0].Evidence[0].Sha256) {
					t.Errorf("the page of %s is still there", run.Id)
				}
				// This Redis has no room even when it is empty.
				if err := write(); err != nil && name == "stream" {
					t.Errorf("there is no room after %s went: %v", run.Id, err)
				}
			}
			if known, err := o.Remembered(t.Context()); len(known) > 0 || err != nil {
				t.Errorf("memory holds %v, %v", known, err)
			}
		})
	}
}

func TestAFaultInMidDeleteLeavesNoPageOrLessonBehind(t *testing.T) {
	t.Parallel()
	a := newArchive(t, "stream")
	o := a.serve("default")
	run := a.research(o, "old", "", "acme")
	a.awaitIdle(o)
	away := errors.New("the store is away")
	deleter := interpose(a.replica("default", 0), "expiring.default", func(func() error) error { return away })
	if _, err := deleter.Delete(a.Context(), "old", "ann"); !errors.Is(err, away) {
		t.Errorf("Delete = %v", err)
	}
	a.gone(o, run)
	known, err := o.Remembered(a.Context())
	if len(known) > 0 || err != nil || a.stored(run.Findings[0].Evidence[0].Sha256) {
		t.Errorf("the run's page is still there, or memory holds %v, %v", known, err)
	}
}

func TestAForkOfARunThatIsDeletedMeanwhileIsCancelled(t *testing.T) {
	t.Parallel()
	a := newArchive(t, "stream")
	o := a.serve("default")
	a.research(o, "old", "", "acme")
	a.awaitIdle(o)
	deleteOld := sync.OnceFunc(func() { a.delete(o, "old", 0) })
	forker := interpose(a.replica("unserved", 0), "run.fork", func(do func() error) error {
		deleteOld()
		return do()
	})
	fork := vendorRun("fork", "", "acme", "bolt")
	fork.From = "old"
	if err := forker.Submit(a.Context(), fork); err == nil || !strings.Contains(err.Error(), "old was deleted just now") {
		t.Errorf("Submit = %v", err)
	}
	if run, err := o.Summary(a.Context(), "fork"); run.GetStatus() != forayv1.RunStatus_RUN_STATUS_CANCELLED {
		t.Errorf("the fork is %v, %v", run.GetStatus(), err)
	}
}

func TestAPinOfV010KeepsItsSubjectWhenItsRunIsDeleted(t *testing.T) {
	t.Parallel()
	a := newArchive(t, "stream")
	o := a.replica("default", 0)
	logs, study := tally(o).Store, vendorRun("", "", "acme").Study
	// v0.1.0 stored no site with a pin, and this one's cell quoted no page that could tell it.
	pin := &forayv1.Pin{Subject: "acme", Aspect: study.Aspects[0].Question, Value: "$9"}
	created := &forayv1.Event_Created{
		Id: "old", Key: "old-1", Pool: "default", Study: study, Traceparent: "00-" + strings.Repeat("1", 32),
	}
	a.must(logs.Add(a.Context(), "runs", store.Entry(time.Now(),
		&forayv1.Event{Event: &forayv1.Event_Indexed_{Indexed: &forayv1.Event_Indexed{RunId: "old"}}})))
	a.must(logs.Add(a.Context(), "run.old", store.Entry(time.Now(),
		&forayv1.Event{Event: &forayv1.Event_Created_{Created: created}},
		&forayv1.Event{Event: &forayv1.Event_Finished_{Finished: &forayv1.Event_Finished{}}},
		&forayv1.Event{Event: &forayv1.Event_Pinned{Pinned: pin}})))
	a.must(memory.Pin(a.Context(), logs, pin))

	a.delete(o, "old", 0)
	if known, err := memory.Load(a.Context(), logs, study.Subjects[0]); err != nil || known.Pin(pin.Aspect) == nil {
		t.Errorf("the subject's memory holds %v, %v", known, err)
	}
}
