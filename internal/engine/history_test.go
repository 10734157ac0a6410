package engine_test

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/foray/foray/internal/engine"
	"github.com/foray/foray/internal/engine/store"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// byHand runs the study "weekly" to its end.
func (a *archive) byHand(o *engine.Orchestrator, id string) *forayv1.Run {
	a.Helper()
	_, err := o.RunStudy(a.Context(), engine.StudyStart{Name: "weekly", User: "bo", RunID: id})
	a.must(err)
	return a.await(o, id)
}

func (a *archive) study(o *engine.Orchestrator) *forayv1.GetStudyResponse {
	a.Helper()
	st, err := o.Study(a.Context(), "weekly")
	a.must(err)
	return st
}

var dollars = regexp.MustCompile(`\$\d+`)

// wantPrices requires a subject's history. A * marks a reported change, and a ? a stale value.
func (a *archive) wantPrices(o *engine.Orchestrator, subject, want string) {
	a.Helper()
	res, err := o.StudyHistory(a.Context(), &forayv1.GetStudyHistoryRequest{Name: "weekly", Subject: subject})
	a.must(err)
	var got []string
	for _, cell := range res.Cells {
		for _, e := range cell.Entries {
			price := dollars.FindString(e.Finding.Value)
			if e.Changed {
				price += "*"
			}
			if e.Finding.Stale {
				price += "?"
			}
			got = append(got, price)
		}
	}
	if strings.Join(got, " ") != want {
		a.Errorf("the prices of %s are %s, want %s", subject, got, want)
	}
}

func TestARunBelongsToItsStudyHoweverItWasStarted(t *testing.T) {
	withArchives(t, func(a *archive) {
		o := a.serve("default")
		earlier := a.research(o, "earlier", "", "acme")
		saved, err := o.Save(a.Context(), engine.Saving{
			Saved: &forayv1.SavedStudy{Name: "weekly", Cron: "@every 7d", User: "ann", Study: earlier.Study}, Adopt: "earlier",
		})
		a.must(err)
		if saved.Study.Limits != nil {
			a.Errorf("the study keeps the run's default caps, which will not grow with it: %v", saved.Study.Limits)
		}
		due := saved.NextAt.AsTime()
		a.must(o.FireDue(a.Context(), due))
		a.await(o, runAt(due))
		a.rise.Store(3)
		a.research(o, "stranger", "", "acme")
		if run := a.byHand(o, "hand"); run.User != "ann" || len(run.Changes) != 1 {
			a.Errorf("the run is %s's, with the changes %v", run.User, run.Changes)
		}
		a.weekly(o, 0, "acme", "bolt")
		a.down.Store("acme.test", true)
		hooked, err := o.StartSaved(a.Context(), "weekly", "msg_1")
		a.must(err)
		a.await(o, hooked)

		st := a.study(o)
		var got []string
		for _, run := range st.Runs {
			got = append(got, fmt.Sprintf("%s since %s, %d unchecked", run.StartedBy, run.Since, run.Unchecked))
		}
		// Acme is down, and Bolt is new.
		want := []string{
			"webhook:msg_1 since hand, 2 unchecked", "bo since " + runAt(due) + ", 0 unchecked",
			"schedule:weekly since earlier, 0 unchecked", " since , 0 unchecked",
		}
		if !slices.Equal(got, want) || st.CurrentRunId != hooked || st.Saved.LastRunId != hooked {
			a.Errorf("the runs are %q, and the current one is %s", got, st.CurrentRunId)
		}
		a.wantPrices(o, "ACME", "$12 $12 $15* $15?")

		other := &forayv1.SavedStudy{Name: "other", Study: earlier.Study}
		if _, err := o.Save(a.Context(), engine.Saving{Saved: other, Adopt: "hand"}); !errors.As(err, &engine.Refusal{}) {
			a.Errorf("a second study took the run: %v", err)
		}
	})
}

func TestAStudysHistoryFollowsPinsAndOutlivesItsRuns(t *testing.T) {
	withArchives(t, func(a *archive) {
		o := a.serve("default")
		a.weekly(o, 0, "acme")
		first := a.byHand(o, "one")
		a.rise.Store(3)
		a.byHand(o, "two")
		a.must(o.Pin(a.Context(), "one", &forayv1.Pin{Subject: "acme", Aspect: first.Findings[0].Aspect, Value: "$11"}))
		a.wantPrices(o, "acme", "$11 $15*")

		a.expire(a.replica("default", keptFor), expiry(), 1)
		a.delete(o, "two", 0)
		a.wantPrices(o, "acme", "$11 $15*")
		st := a.study(o)
		if len(st.Runs) != 2 || !st.Runs[0].Deleted || st.CurrentRunId != "" || st.Usage.ToolCalls == 0 {
			a.Errorf("after its runs are deleted the study is %v", st)
		}
		feed, err := o.StudyUpdates(a.Context(), &forayv1.ListStudyUpdatesRequest{Name: "weekly", PageSize: 1})
		a.must(err)
		if quote := feed.Updates[0].Changes[0].After.Evidence[0]; !strings.Contains(quote.Quote, "$15") ||
			quote.Sha256 != "" || feed.NextPageToken == "" {
			a.Errorf("the feed is %v", feed)
		}

		// A study that takes the name later is another one.
		a.must(o.DeleteStudy(a.Context(), "weekly", nil))
		a.weekly(o, 0, "acme")
		a.wantPrices(o, "acme", "")
	})
}

func TestAPausedStudyStartsOnlyByHand(t *testing.T) {
	withArchives(t, func(a *archive) {
		o := a.replica("default", 0)
		due := a.weekly(o, 0, "acme")
		_, err := o.PauseStudy(a.Context(), "weekly", true, "ann", nil)
		a.must(err)
		a.weekly(o, 0, "acme", "bolt") // an edit does not resume it
		a.must(o.FireDue(a.Context(), due))
		a.lists(o)
		start := engine.StudyStart{Name: "weekly", User: "ann", Key: "click"}
		id, err := o.RunStudy(a.Context(), start)
		a.must(err)
		if again, err := o.RunStudy(a.Context(), start); again != id || !errors.Is(err, engine.ErrExists) {
			a.Errorf("the same key gives %s, %v", again, err)
		}
		_, err = o.PauseStudy(a.Context(), "weekly", false, "ann", nil)
		a.must(err)
		a.must(o.FireDue(a.Context(), due))
		a.lists(o, runAt(due), id)
	})
}

// counted notes the logs that are read.
type counted struct {
	store.Store
	mu    sync.Mutex
	reads []string
}

func (s *counted) Read(
	ctx context.Context, name string, after store.Cursor, visit func(*forayv1.LogEntry),
) (store.Cursor, error) {
	s.mu.Lock()
	s.reads = append(s.reads, name)
	s.mu.Unlock()
	return s.Store.Read(ctx, name, after, visit)
}

func TestOpeningAStudyOfManyRunsFoldsOnlyTheLast(t *testing.T) {
	t.Parallel()
	const runs, together = 40, 20
	a := newArchive(t, "stream")
	o := a.serve("default")
	a.weekly(o, 0, "acme")
	for i := range runs {
		_, err := o.RunStudy(a.Context(), engine.StudyStart{Name: "weekly", RunID: fmt.Sprint("w", i)})
		a.must(err)
		for j := i + 1 - together; (i+1)%together == 0 && j <= i; j++ {
			a.await(o, fmt.Sprint("w", j))
		}
	}
	a.study(o) // a run is recorded just after it ends

	fresh, reads := a.replica("default", 0), &counted{}
	fresh.WrapStore(func(s store.Store) store.Store {
		reads.Store = s
		return reads
	})
	if st := a.study(fresh); len(st.Runs) != runs || st.CurrentRunId != "w39" {
		t.Fatalf("the study has %d runs, and the current one is %q", len(st.Runs), st.CurrentRunId)
	}
	if len(reads.reads) > 3 {
		t.Errorf("opening the study read %q", reads.reads)
	}
	a.wantPrices(fresh, "acme", strings.TrimSpace(strings.Repeat("$12 ", runs)))
	_, err := fresh.StudyUpdates(a.Context(), &forayv1.ListStudyUpdatesRequest{Name: "weekly"})
	a.must(err)
	for _, name := range reads.reads {
		if strings.HasPrefix(name, "run.") && name != "run.w39" {
			t.Errorf("the log %s was read", name)
		}
	}
}
