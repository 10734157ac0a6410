package memory_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/foray/foray/bus"
	"github.com/foray/foray/internal/engine/memory"
	"github.com/foray/foray/internal/engine/store"
	"github.com/foray/foray/internal/testenv"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const question = "What does it cost?"

var (
	bank    = &forayv1.Subject{Name: "Mercury", Site: "https://bank.test"}
	insurer = &forayv1.Subject{Name: "Mercury", Site: "https://insurer.test"}
)

// fixture is an empty memory in a real store.
type fixture struct {
	*testing.T
	bus   *bus.Bus
	store store.Store
}

func newFixture(t *testing.T) fixture {
	t.Parallel()
	f := fixture{T: t}
	b, err := bus.Open(t.Context(), bus.Config{URL: testenv.NATS(t)})
	f.must(err)
	t.Cleanup(b.Close)
	f.bus = b
	f.store, err = store.Open(t.Context(), b, "")
	f.must(err)
	return f
}

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func finding(s *forayv1.Subject, value string) *forayv1.Finding {
	evidence := []*forayv1.Evidence{{Url: s.Site + "/pricing"}}
	return &forayv1.Finding{Subject: s.Name, Aspect: question, Value: value, Evidence: evidence}
}

func (f fixture) remember(runID string, s *forayv1.Subject, value string) {
	f.Helper()
	run := &forayv1.Run{
		Id:    runID,
		Study: &forayv1.Study{Subjects: []*forayv1.Subject{s}},
		Hints: []*forayv1.Hint{{Subject: s.Name, Aspect: question}},
	}
	f.must(memory.Remember(f.Context(), f.store, run, []*forayv1.Finding{finding(s, value)}, nil))
}

func (f fixture) pin(s *forayv1.Subject, value string) {
	f.Helper()
	f.must(memory.Pin(f.Context(), f.store, &forayv1.Pin{Subject: s.Name, Aspect: question, Value: value, SetOn: s}))
}

// recall returns what a run on one subject is given at a time, and its notices.
func (f fixture) recall(s *forayv1.Subject, now time.Time) (*forayv1.Event_Created, string) {
	f.Helper()
	run := &forayv1.Event_Created{}
	aspects := []*forayv1.Aspect{{Question: question}}
	notices, err := memory.Recall(f.Context(), f.store, run, []*forayv1.Subject{s}, aspects, now)
	f.must(err)
	return run, strings.Join(notices, "\n")
}

// wantPin requires the pin that a new run gets, or with "" none, and returns the run's notices.
func (f fixture) wantPin(s *forayv1.Subject, want string) string {
	f.Helper()
	run, notices := f.recall(s, time.Now())
	var got string
	for _, pin := range run.Pins {
		got += pin.Value
	}
	if got != want {
		f.Errorf("%v gets the pin %q, want %q", s, got, want)
	}
	return notices
}

func (f fixture) wantLabels(want ...string) {
	f.Helper()
	subjects, err := memory.List(f.Context(), f.store)
	f.must(err)
	var got []string
	for _, s := range subjects {
		got = append(got, s.Label)
	}
	if !slices.Equal(got, want) {
		f.Errorf("memory lists %q, want %q", got, want)
	}
}

func TestAPinReachesOnlyItsOwnSubject(t *testing.T) {
	f := newFixture(t)
	f.pin(bank, "$1")
	if notices := f.wantPin(&forayv1.Subject{Name: "MERCURY", Site: "http://www.bank.test/"}, "$1"); notices != "" {
		t.Errorf("another spelling gives the notices %q", notices)
	}
	withPath := &forayv1.Subject{Name: "Mercury", Site: "https://bank.test/en"}
	if notices := f.wantPin(withPath, "$1"); !strings.Contains(notices, "bank.test/en was Mercury=bank.test") {
		t.Errorf("an edited site gives the notices %q", notices)
	}
	if notices := f.wantPin(insurer, ""); !strings.Contains(notices, "insurer.test is not Mercury=bank.test") {
		t.Errorf("a namesake gives the notices %q", notices)
	}

	f.pin(insurer, "$2")
	f.wantPin(bank, "$1")
	f.pin(withPath, "")
	f.wantPin(bank, "")
	f.wantPin(insurer, "$2")
}

func TestNamesakesAreFoundAndForgottenApart(t *testing.T) {
	f := newFixture(t)
	f.remember("r1", bank, "$10")
	f.remember("r2", insurer, "$20")
	f.pin(bank, "$1")
	f.wantLabels("Mercury=bank.test", "Mercury=insurer.test")
	for text, want := range map[string]int{"mercury": 2, "Mercury=www.bank.test": 1, "Mercury=x.test": 0, "Venus": 0} {
		if found, err := memory.Find(t.Context(), f.store, text); err != nil || len(found) != want {
			t.Fatalf("Find(%q) gives %d subjects, %v; want %d", text, len(found), err, want)
		}
	}

	found, err := memory.Find(t.Context(), f.store, "Mercury=bank.test")
	f.must(err)
	f.must(memory.Forget(t.Context(), f.store, found[0]))
	f.wantLabels("Mercury")
	f.wantPin(bank, "")
	left, err := memory.Load(t.Context(), f.store, insurer)
	if facts := left.Facts(); err != nil || len(facts) != 1 || facts[0].Value != "$20" {
		t.Errorf("the namesake keeps %v, %v", facts, err)
	}
}

func TestHistoryHasEachRunOnceNewerFirst(t *testing.T) {
	f := newFixture(t)
	f.remember("r1", bank, "$10")
	f.remember("r2", bank, "$11")
	f.remember("r2", bank, "$12")
	known, err := memory.Load(t.Context(), f.store, bank)
	f.must(err)
	var values []string
	for _, fact := range known.History(strings.ToUpper(question)) {
		values = append(values, fact.Value)
	}
	if !slices.Equal(values, []string{"$12", "$10"}) {
		t.Errorf("the history is %q", values)
	}
}

func TestExperienceExpiresAndPinsDoNot(t *testing.T) {
	f := newFixture(t)
	f.remember("r1", bank, "$10")
	f.pin(bank, "$1")
	for days, wantHints := range map[int]int{179: 1, 181: 0} {
		run, _ := f.recall(bank, time.Now().AddDate(0, 0, days))
		if len(run.Hints) != wantHints || len(run.Pins) != 1 {
			t.Errorf("after %d days a run gets %d hints and %d pins", days, len(run.Hints), len(run.Pins))
		}
	}
	if run, _ := f.recall(insurer, time.Now()); len(run.Hints) > 0 {
		t.Errorf("a namesake gets %v", run.Hints)
	}
}

func (f fixture) add(log string, event *forayv1.Event) {
	f.Helper()
	f.must(f.store.Add(f.Context(), log, store.Entry(time.Now(), event)))
}

// addOldPin stores a pin as v0.1.0 did: without its subject's site, under the name in lower case.
func (f fixture) addOldPin(pin *forayv1.Pin) {
	log := fmt.Sprintf("memory.%.16x", sha256.Sum256([]byte(strings.ToLower(pin.Subject))))
	f.add(log, &forayv1.Event{Event: &forayv1.Event_Pinned{Pinned: pin}})
}

func TestAnOldPinBelongsToItsRunsSubjectEvenAfterTheRunIsDeleted(t *testing.T) {
	f := newFixture(t)
	f.remember("r0", insurer, "$20")
	pin := &forayv1.Pin{Subject: "Mercury", Aspect: question, Value: "$1"}
	created := &forayv1.Event_Created{Study: &forayv1.Study{Subjects: []*forayv1.Subject{bank}}}
	f.add("runs", &forayv1.Event{Event: &forayv1.Event_Indexed_{Indexed: &forayv1.Event_Indexed{RunId: "r1"}}})
	f.add("run.r1", &forayv1.Event{Event: &forayv1.Event_Created_{Created: created}})
	f.add("run.r1", &forayv1.Event{Event: &forayv1.Event_Pinned{Pinned: pin}})
	f.addOldPin(pin)
	f.wantPin(insurer, "")

	end, err := store.Events(t.Context(), f.store, "run.r1", func(time.Time, *forayv1.Event) {})
	f.must(err)
	f.must(f.store.Delete(t.Context(), "run.r1", end))
	f.wantPin(bank, "$1")
	f.wantPin(insurer, "")
}

func TestAnOldPinWithoutItsRunGoesByThePageThatItsCellQuoted(t *testing.T) {
	f := newFixture(t)
	f.remember("r1", bank, "$10")
	f.remember("r2", insurer, "$20")
	f.addOldPin(&forayv1.Pin{Subject: "Mercury", Aspect: question, Value: "$1", Basis: finding(bank, "$10")})
	f.wantPin(bank, "$1")
	f.wantPin(insurer, "")
}

func TestAnOldPinIsFoundUnderANameThatNowFoldsDifferently(t *testing.T) {
	f := newFixture(t)
	f.addOldPin(&forayv1.Pin{Subject: "Straße", Aspect: question, Value: "$1"})
	f.wantPin(&forayv1.Subject{Name: "Straße"}, "$1")
	f.pin(&forayv1.Subject{Name: "Straße"}, "$2")
	f.wantPin(&forayv1.Subject{Name: "Straße"}, "$2")
}

// stuttering stores each entry twice, as a retry does after its first reply was lost.
type stuttering struct{ store.Store }

func (s stuttering) Add(ctx context.Context, name string, e *forayv1.LogEntry) error {
	return errors.Join(s.Store.Add(ctx, name, e), s.Store.Add(ctx, name, e))
}

func TestAnEntryThatWasStoredTwiceDoesNotSupersedeItself(t *testing.T) {
	f := newFixture(t)
	logs, err := store.Open(t.Context(), f.bus, testenv.Redis(t))
	f.must(err)
	defer logs.Close()
	f.store = stuttering{logs}
	f.remember("r", bank, "$5")
	f.must(memory.Expire(t.Context(), f.store, time.Time{}, time.Now()))
	known, err := memory.List(t.Context(), f.store)
	if err != nil || len(known) != 1 || len(known[0].Lessons[0].Hints) == 0 {
		t.Errorf("memory holds %v, %v", known, err)
	}
}
