package engine_test

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/foray/foray/internal/engine"
	"github.com/foray/foray/internal/engine/store"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// tallied notes which runs' logs are folded, and how many entries of each log are read from its end.
type tallied struct {
	store.Store
	folded   []string
	backward map[string]int
}

func tally(o *engine.Orchestrator) *tallied {
	t := &tallied{backward: map[string]int{}}
	o.WrapStore(func(s store.Store) store.Store {
		t.Store = s
		return t
	})
	return t
}

func (s *tallied) Read(
	ctx context.Context, name string, after store.Cursor, visit func(*forayv1.LogEntry),
) (store.Cursor, error) {
	if id, ok := strings.CutPrefix(name, "run."); ok {
		s.folded = append(s.folded, id)
	}
	return s.Store.Read(ctx, name, after, visit)
}

func (s *tallied) Backward(ctx context.Context, name string) iter.Seq2[*forayv1.LogEntry, error] {
	return func(yield func(*forayv1.LogEntry, error) bool) {
		for entry, err := range s.Store.Backward(ctx, name) {
			s.backward[name]++
			if !yield(entry, err) {
				return
			}
		}
	}
}

// copyAsV010 stores a run's log again under another id, with no summary.
// Its first entry gets one time, and the rest another.
func (a *archive) copyAsV010(from, to store.Store, original, id string, began, ended time.Time) {
	listed := &forayv1.Event{Event: &forayv1.Event_Indexed_{Indexed: &forayv1.Event_Indexed{RunId: id}}}
	a.must(to.Add(a.Context(), "runs", store.Entry(began, listed)))
	_, err := from.Read(a.Context(), "run."+original, store.Cursor{}, func(e *forayv1.LogEntry) {
		e.Summary = nil
		e.Time = timestamppb.New(ended)
		if created := e.Events[0].GetCreated(); created != nil {
			created.Id = id
			e.Time = timestamppb.New(began)
		}
		a.must(to.Add(a.Context(), "run."+id, e))
	})
	a.must(err)
}

func (a *archive) ids(runs iter.Seq2[*forayv1.Run, error], most int) (ids []string) {
	for run, err := range runs {
		a.must(err)
		ids = append(ids, run.Id)
		if len(ids) == most {
			break
		}
	}
	return ids
}

func TestListsAndUsageReadOnlyTheSummariesThatTheyShow(t *testing.T) {
	withArchives(t, func(a *archive) {
		source := newArchive(a.T, "stream")
		source.research(source.serve("default"), "original", "", "acme")
		from, to := tally(source.replica("default", 0)).Store, tally(a.replica("default", 0)).Store
		now := time.Now()
		lastYear, today := now.AddDate(-1, 0, 0), now.UTC().Format(time.DateOnly)
		a.copyAsV010(from, to, "original", "resumed", lastYear, now)
		for i := range 30 {
			a.copyAsV010(from, to, "original", fmt.Sprint("old", i), lastYear, lastYear)
		}
		o := a.serve("default")
		cell := a.research(o, "new", "", "acme").Findings[0]
		a.must(o.Pin(a.Context(), "new", &forayv1.Pin{Subject: cell.Subject, Aspect: cell.Aspect, Value: "$9"}))

		upgraded := a.replica("default", 0)
		if all := a.ids(upgraded.ChargedSince(a.Context(), today), 0); len(all) != 32 {
			a.Fatalf("the first call after an upgrade went through %v", all)
		}

		restarted := a.replica("default", 0)
		reads := tally(restarted)
		if got := a.ids(restarted.ChargedSince(a.Context(), today), 0); !slices.Equal(got, []string{"new", "resumed"}) {
			a.Errorf("today's charges are of %v", got)
		}
		if got := a.ids(restarted.RunsAfter(a.Context(), "old29"), 2); !slices.Equal(got, []string{"old28", "old27"}) {
			a.Errorf("the page after old29 is %v", got)
		}
		if len(reads.folded) > 0 || reads.backward["runs"] > 6 || reads.backward["run.old0"] > 0 {
			a.Errorf("folded %v, and read from the end %v", reads.folded, reads.backward)
		}
		for _, id := range []string{"new", "resumed"} {
			stored, err := restarted.Summary(a.Context(), id)
			a.must(err)
			folded, _, err := restarted.Part(a.Context(), id, nil)
			a.must(err)
			if !proto.Equal(stored.Usage, folded.Usage) || !proto.Equal(stored.FinishedAt, folded.FinishedAt) {
				a.Errorf("the summary of %s is %v, and its log folds to %v", id, stored, folded)
			}
		}
	})
}

func TestARunResumedOnALaterDayCountsInThatDaysUsage(t *testing.T) {
	withArchives(t, func(a *archive) {
		source := newArchive(a.T, "stream")
		source.down.Store("acme.test", true)
		source.research(source.serve("default"), "original", "", "acme")
		o := a.serve("default")
		lastYear, today := time.Now().AddDate(-1, 0, 0), time.Now().UTC().Format(time.DateOnly)
		from, to := tally(source.replica("default", 0)).Store, tally(a.replica("default", 0)).Store
		a.copyAsV010(from, to, "original", "blocked", lastYear, lastYear)
		a.ids(o.ChargedSince(a.Context(), today), 0)
		if got := a.ids(o.ChargedSince(a.Context(), today), 0); len(got) > 0 {
			a.Fatalf("today's charges are of %v", got)
		}

		a.must(o.Resume(a.Context(), "blocked", engine.Resumption{Retry: true}))
		a.await(o, "blocked")
		if got := a.ids(o.ChargedSince(a.Context(), today), 0); !slices.Equal(got, []string{"blocked"}) {
			a.Errorf("today's charges are of %v", got)
		}
	})
}
