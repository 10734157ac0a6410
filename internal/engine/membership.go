package engine

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/foray/foray/internal/domain/history"
	"github.com/foray/foray/internal/domain/plan"
	"github.com/foray/foray/internal/engine/studylog"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// A run belongs to a saved study twice over. Its own log names the study, so that whoever changes
// the run can record that, and the pool's log of saved studies lists the run, in order.

// StudyStart asks for a run of a saved study, now.
type StudyStart struct {
	Name string
	// User starts it. The run belongs to the study's owner.
	User string
	// RunID names the run. If it is empty, a name is made from Key, or at random.
	RunID, Key string
	Labels     map[string]string
	// Limits replace the study's, field by field.
	Limits *forayv1.Limits
	// Unattended is as in a Submission.
	Unattended bool
	// Check is given the study as it will run, and its error stops that. Nil allows any.
	Check func(*forayv1.SavedStudy) error
}

// RunStudy starts a saved study, and returns the run's id. A repeated start returns it with ErrExists.
func (o *Orchestrator) RunStudy(ctx context.Context, req StudyStart) (runID string, err error) {
	st, err := o.snapshot(ctx, req.Name)
	if err == nil && req.Check != nil {
		err = req.Check(st.view)
	}
	if err != nil {
		return "", err
	}
	runID = req.RunID
	if runID == "" && req.Key != "" {
		runID = fmt.Sprintf("%s-key-%.8x", req.Name, sha256.Sum256([]byte(st.ref.Id+" "+req.User+" "+req.Key)))
	}
	runID = cmp.Or(runID, NewID(req.Name+"-"))
	if o.private() && o.cfg.Pool != plan.PrivatePool+runID {
		return "", refuse("pool %s belongs to one run, and starts no other (use foray study run, or foray serve)",
			o.cfg.Pool)
	}
	earlier, err := o.Summary(ctx, runID)
	switch {
	case err == nil && earlier.SavedStudy == req.Name:
		return runID, cmp.Or(o.record(ctx, runID), ErrExists)
	case err == nil:
		return "", refuse("run %s exists, and is not of this study (choose another --id)", runID)
	case !errors.Is(err, ErrNotFound):
		return "", err
	case slices.ContainsFunc(st.members, func(m member) bool { return m.id == runID }):
		return "", refuse("the study had a run %s, which has been deleted (choose another --id or key)", runID)
	}
	sub := Submission{ID: runID, Study: proto.CloneOf(st.view.Study), User: st.view.User, Labels: req.Labels}
	if st.view.Orphaned {
		return "", errOrphaned(st.view)
	}
	sub.authors = []string{st.view.SavedBy}
	sub.Unattended = req.Unattended
	if proto.Size(req.Limits) > 0 {
		sub.Study.Limits = overlay(sub.Study.Limits, req.Limits)
	}
	err = o.submitSaved(ctx, sub, st.ref, req.User, st.members)
	if err != nil && !errors.Is(err, ErrExists) {
		return "", err
	}
	// If this process dies first, the run is listed when it ends.
	return runID, cmp.Or(o.record(ctx, runID), err)
}

// submitSaved submits a run of a saved study, to be compared with the last of its earlier runs that has results.
func (o *Orchestrator) submitSaved(
	ctx context.Context, sub Submission, study *forayv1.StudyRef, startedBy string, earlier []member,
) (err error) {
	labels := map[string]string{}
	maps.Copy(labels, sub.Labels)
	labels[plan.LabelStudy] = study.Name
	labels[plan.LabelStartedBy] = startedBy
	sub.Labels = labels
	sub.Home = study
	if n := len(earlier); n > 0 {
		// Editing the study and starting it again must not get round the rejection of its last plan.
		err := o.read(ctx, earlier[n-1].id, func(s *plan.State) {
			if s.Home().GetName() == study.Name {
				sub.inheritObjection(s, s.PlanObjectors())
			}
		})
		if err != nil && !errors.Is(err, ErrNotFound) {
			return err
		}
	}
	for {
		sub.Since, err = o.baseline(ctx, study, earlier)
		if err != nil {
			return err
		}
		if n := len(earlier); n > 0 && sub.Since != earlier[n-1].id {
			sub.Notices = []string{fmt.Sprintf("The run before, %s, has no finished research or was deleted, "+
				"so this one is compared with %s.", earlier[n-1].id, cmp.Or(sub.Since, "nothing"))}
		}
		// The run to compare with may expire at this very moment.
		if err := o.Submit(ctx, sub); sub.Since == "" || !errors.Is(err, ErrNotFound) {
			return err
		}
	}
}

// baseline returns the last of a study's runs whose research ended complete or partial, or "".
func (o *Orchestrator) baseline(ctx context.Context, study *forayv1.StudyRef, runs []member) (string, error) {
	for _, m := range slices.Backward(runs[max(0, len(runs)-lookBack):]) {
		run, err := o.Summary(ctx, m.id)
		if err != nil && !errors.Is(err, ErrNotFound) {
			return "", err
		}
		// The id of a deleted run may have gone to a stranger.
		if history.HasResults(run) && run.SavedStudy == study.Name {
			return m.id, nil
		}
	}
	return "", nil
}

// prepareAdoption refuses a run that cannot be given to a study. It also takes from the study
// the caps that the run had only by default, which would otherwise not grow when subjects are added.
func (o *Orchestrator) prepareAdoption(ctx context.Context, runID string, saved *forayv1.SavedStudy) error {
	var home *forayv1.StudyRef
	err := o.read(ctx, runID, func(s *plan.State) {
		home = s.Home()
		saved.Study.Limits = without(saved.Study.Limits, defaultLimits(s.Created().Study))
	})
	if err != nil || home == nil {
		return err
	}
	home, _, err = o.findHome(ctx, home, runID)
	if err == nil && home != nil && (home.Name != saved.Name || home.Pool != o.cfg.StudyPool) {
		return refuse("run %s belongs to the saved study %s, and a run can have only one (edit that study, "+
			"or save this one without the run)", runID, home.Name)
	}
	return err
}

// without returns the limits that differ from the defaults, or nil if none does.
func without(limits, defaults *forayv1.Limits) *forayv1.Limits {
	own := &forayv1.Limits{}
	limits.ProtoReflect().Range(func(field protoreflect.FieldDescriptor, v protoreflect.Value) bool {
		if !v.Equal(defaults.ProtoReflect().Get(field)) {
			own.ProtoReflect().Set(field, v)
		}
		return true
	})
	if proto.Size(own) == 0 {
		return nil
	}
	return own
}

// adoptRun makes a run the latest of a saved study.
func (o *Orchestrator) adoptRun(ctx context.Context, study *forayv1.StudyRef, runID, user string) error {
	err := o.update(ctx, runID, func(b *plan.Batch, _ *plan.State) error {
		b.Join(&forayv1.Event_Joined{Study: study, User: user, Adopted: true})
		return nil
	})
	if err != nil {
		return err
	}
	if err := o.join(ctx, user, &forayv1.TriggerEvent_Joined{Study: study, RunId: runID, Adopted: true}); err != nil {
		return err
	}
	return o.record(ctx, runID)
}

// join lists a run as the latest of a study, unless the study has been removed.
func (o *Orchestrator) join(ctx context.Context, user string, e *forayv1.TriggerEvent_Joined) error {
	s := o.triggersOf(e.Study.Pool)
	return s.update(ctx, o.store, time.Now(), func() (*forayv1.TriggerEvent, error) {
		st := s.find(e.Study)
		if st == nil || st.lastRun() == e.RunId || !e.Adopted && st.lists(e.RunId) {
			return nil, nil
		}
		return &forayv1.TriggerEvent{User: user, Event: &forayv1.TriggerEvent_Joined_{Joined: e}}, nil
	}, nil)
}

// findHome returns the study that a run's log names, or nil if it has been removed, and whether it lists the run.
func (o *Orchestrator) findHome(
	ctx context.Context, named *forayv1.StudyRef, runID string,
) (home *forayv1.StudyRef, listed bool, err error) {
	s := o.triggersOf(named.Pool)
	err = s.update(ctx, o.store, time.Now(), nil, func() {
		st := s.studies[named.Name]
		if st == nil {
			return
		}
		listed = st.lists(runID)
		// A run of v0.1.0 has only the name, so the study's list decides.
		if st.ref.Id == named.Id || named.Id == "" && listed {
			home = st.ref
		}
	})
	return home, listed, err
}

// record is recordState for a run whose lock the caller does not hold.
func (o *Orchestrator) record(ctx context.Context, runID string) error {
	return o.with(ctx, runID, func(r *run) error { return o.recordState(ctx, r.state) })
}

// recordState brings a study's record of a run up to date. It does nothing for a run
// of no study, or one that has nothing to record yet. Doing it twice is harmless.
func (o *Orchestrator) recordState(ctx context.Context, s *plan.State) error {
	if s.Home() == nil {
		return nil
	}
	summary := s.Summary()
	home, listed, err := o.findHome(ctx, s.Home(), summary.Id)
	if err != nil || home == nil {
		return err
	}
	if !listed {
		if err := o.join(ctx, "", &forayv1.TriggerEvent_Joined{Study: home, RunId: summary.Id}); err != nil {
			return err
		}
	}
	if summary.Research == forayv1.RunStatus_RUN_STATUS_UNSPECIFIED && s.Epoch() == 0 {
		return nil
	}
	log, err := studylog.Open(ctx, o.store, home.Id)
	if err != nil {
		return err
	}
	return log.Write(ctx, summary, s.Revision(), s.View)
}

// changesRecord reports whether a study's record of a run must be written again after an event.
// The end of a run is left to wrapUp.
func changesRecord(e *forayv1.Event) bool {
	return e.GetConcluded() != nil || e.GetResumed() != nil || e.GetPinned() != nil || e.GetCorrected() != nil
}
