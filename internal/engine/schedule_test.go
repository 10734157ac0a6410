package engine_test

import (
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/foray/foray/internal/engine"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const (
	triggers = "triggers.default"
	week     = 7 * 24 * time.Hour
)

var errKilled = errors.New("killed")

// weekly saves a study under that name, and returns its first time, a week from now.
func (a *archive) weekly(o *engine.Orchestrator, missed forayv1.Missed, vendors ...string) time.Time {
	a.Helper()
	saved, err := o.SaveStudy(a.Context(), &forayv1.SavedStudy{
		Name: "weekly", Cron: "@every 7d", Missed: missed, User: "ann", Study: vendorRun("", "", vendors...).Study,
	}, nil)
	a.must(err)
	return saved.NextAt.AsTime()
}

func runAt(due time.Time) string { return due.UTC().Format("weekly-20060102-150405") }

func (a *archive) saved(o *engine.Orchestrator) *forayv1.SavedStudy {
	a.Helper()
	studies, err := o.Studies(a.Context())
	if err != nil || len(studies) != 1 {
		a.Fatalf("Studies = %v, %v", studies, err)
	}
	return studies[0]
}

// diesAt returns a replica whose nth append to a log, and all later ones, are not made.
func (a *archive) diesAt(log string, n int) *engine.Orchestrator {
	return interpose(a.replica("default", keptFor), log, func(do func() error) error {
		n--
		if n <= 0 {
			return errKilled
		}
		return do()
	})
}

func TestAnOccurrenceStartsOneRunWhereverAProcessDies(t *testing.T) {
	withArchives(t, func(a *archive) {
		o := a.replica("default", 0)
		due, ids := a.weekly(o, 0, "acme"), []string{}
		a.must(o.FireDue(a.Context(), due.Add(-time.Second)))
		a.lists(o)
		// Before the claim, before the run, and before the claim is settled.
		for _, dying := range []*engine.Orchestrator{
			a.diesAt(triggers, 1), a.diesAt("run."+runAt(due.Add(week)), 1), a.diesAt(triggers, 2),
		} {
			if err := dying.FireDue(a.Context(), due); !errors.Is(err, errKilled) {
				a.Fatalf("FireDue = %v", err)
			}
			var replicas sync.WaitGroup
			for range 4 {
				other := a.replica("default", 0)
				replicas.Go(func() {
					if err := other.FireDue(a.Context(), due.Add(time.Minute)); err != nil {
						a.Error(err)
					}
				})
			}
			replicas.Wait()
			ids, due = append([]string{runAt(due)}, ids...), due.Add(week)
			a.lists(o, ids...)
			if s := a.saved(o); s.LastRunId != ids[0] || s.LastError != "" || !s.NextAt.AsTime().Equal(due) {
				a.Errorf("after run %s, the study stands at %v", ids[0], s)
			}
		}
	})
}

func TestTheLogDecidesWhichVersionOfAStudyRuns(t *testing.T) {
	withArchives(t, func(a *archive) {
		o := a.replica("default", 0)
		due := a.weekly(o, 0, "acme")
		// It is replaced between a replica's read and its claim, and again after that claim.
		replace, appends := sync.OnceFunc(func() { a.weekly(o, 0, "bolt") }), 0
		slow := interpose(a.replica("default", 0), triggers, func(do func() error) error {
			replace()
			appends++
			if appends == 2 {
				return errors.Join(do(), errKilled)
			}
			return do()
		})
		if err := slow.FireDue(a.Context(), due); !errors.Is(err, errKilled) {
			a.Fatalf("FireDue = %v", err)
		}
		a.weekly(o, 0, "core")
		a.must(o.FireDue(a.Context(), due.Add(time.Second)))
		a.lists(o) // the claim is still its process's
		a.must(o.FireDue(a.Context(), due.Add(time.Minute)))
		a.lists(o, runAt(due))
		run, err := o.Get(a.Context(), runAt(due))
		a.must(err)
		if run.Study.Subjects[0].Name != "bolt" || run.User != "ann" {
			a.Errorf("the run is %s's, of %v", run.User, run.Study.Subjects)
		}
	})
}

func TestMissedTimes(t *testing.T) {
	withArchives(t, func(a *archive) {
		o := a.replica("default", 0)
		due := a.weekly(o, forayv1.Missed_MISSED_SKIP, "acme")
		a.must(o.FireDue(a.Context(), due.Add(2*time.Minute)))
		a.lists(o)
		if !strings.HasPrefix(a.saved(o).LastError, "skipped") {
			a.Errorf("the study stands at %v", a.saved(o))
		}
		a.must(o.FireDue(a.Context(), due.Add(2*week+30*time.Second)))
		a.lists(o, runAt(due.Add(2*week)))
		a.weekly(o, forayv1.Missed_MISSED_LATEST, "acme")
		for range 2 {
			a.must(o.FireDue(a.Context(), due.Add(6*week-time.Hour)))
			a.lists(o, runAt(due.Add(5*week)), runAt(due.Add(2*week)))
		}
	})
}

func TestARunIsComparedWithTheLastThatFinishedAndNoneComesBack(t *testing.T) {
	withArchives(t, func(a *archive) {
		o := a.replica("default", keptFor)
		due := a.weekly(o, 0, "acme")
		next := func(since string) string {
			a.Helper()
			a.must(o.FireDue(a.Context(), due))
			run, err := o.Get(a.Context(), runAt(due))
			a.must(err)
			if run.Since != since {
				a.Errorf("run %s is compared with %q, want %q; notices: %q", run.Id, run.Since, since, run.Notices)
			}
			due = due.Add(week)
			return run.Id
		}
		first, second, cancelled := next(""), next(""), next("") // nothing serves them yet
		a.must(o.Cancel(a.Context(), cancelled, "ann"))
		server := a.serve("default")
		a.await(server, first)
		a.await(server, second)
		a.await(server, next(second))
		hooked, err := o.StartSaved(a.Context(), "weekly", "msg_1")
		a.must(err)
		a.await(server, hooked)

		// One more is started by a process that dies before it can say so.
		if err := a.diesAt(triggers, 2).FireDue(a.Context(), due); !errors.Is(err, errKilled) {
			a.Fatalf("FireDue = %v", err)
		}
		if run := a.await(server, runAt(due)); run.Since != hooked {
			a.Errorf("the run is compared with %q, want %s", run.Since, hooked)
		}
		a.awaitIdle(server)
		a.expire(o, expiry(), 5)
		a.delete(o, runAt(due), 0)
		if id, err := o.StartSaved(a.Context(), "weekly", "msg_1"); id != hooked || !errors.Is(err, engine.ErrExists) {
			a.Errorf("a repeat gives %q, %v", id, err)
		}
		a.must(o.FireDue(a.Context(), due.Add(keptFor+time.Hour)))
		a.lists(o)
		due = due.Add(5 * week)
		a.lists(o, next(""))
	})
}

func TestARefusedStartIsRecordedAndOnlyAWebhookTriesAgain(t *testing.T) {
	withArchives(t, func(a *archive) {
		cfg := a.config("default")
		cfg.Ceiling = &forayv1.Limits{Tokens: new(int64(10))}
		strict, err := engine.Open(a.Context(), cfg)
		a.must(err)
		defer strict.Close()
		o, study := a.replica("default", 0), vendorRun("", "", "acme").Study
		study.Limits = &forayv1.Limits{Tokens: new(int64(1000))}
		saved, err := o.SaveStudy(a.Context(), &forayv1.SavedStudy{Name: "weekly", Cron: "@weekly", Study: study}, nil)
		a.must(err)
		a.must(strict.FireDue(a.Context(), saved.NextAt.AsTime()))
		a.must(o.FireDue(a.Context(), saved.NextAt.AsTime().Add(time.Hour)))
		a.lists(o)
		if !strings.Contains(a.saved(o).LastError, "above this deployment's limit") {
			a.Errorf("the study stands at %v", a.saved(o))
		}
		if _, err := strict.StartSaved(a.Context(), "weekly", "msg_1"); !errors.As(err, &engine.Refusal{}) {
			a.Errorf("StartSaved = %v", err)
		}
		id, err := o.StartSaved(a.Context(), "weekly", "msg_1")
		a.must(err)
		a.lists(o, id)
		if a.saved(o).LastError != "" {
			a.Errorf("the study stands at %v", a.saved(o))
		}
	})
}
