package engine

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/foray/foray/internal/domain/plan"
	"github.com/foray/foray/internal/domain/study"
	"github.com/foray/foray/internal/domain/timetable"
	"github.com/foray/foray/internal/engine/studylog"
	"github.com/foray/foray/internal/runtime/telemetry"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// ErrNoStudy is wrapped by the Refusal for a saved study that does not exist.
var ErrNoStudy = errors.New("there is no saved study")

// ErrNameTaken is wrapped by the Refusal for a new study whose name another has.
var ErrNameTaken = errors.New("there is already a saved study")

func noStudy(name string) error {
	return refuse("%w named %.80q (see foray study list)", ErrNoStudy, name)
}

// studyName leaves room in a run's id for the occurrence.
var studyName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,39}$`)

const maxSaved = 1000

// Saving asks to add a saved study, or to replace the one of its name.
type Saving struct {
	// Saved belongs to its User, who is also recorded as saving it.
	Saved *forayv1.SavedStudy
	// OnlyNew refuses a name that is taken, and KeepOwner leaves a replaced study with its owner.
	OnlyNew, KeepOwner bool
	// Adopt names a run that is to become the study's latest.
	Adopt string
	// May, if not nil, is given the owner of the study to be replaced, and its error stops that.
	May func(owner string) error
}

// SaveStudy is Save with no further wishes.
func (o *Orchestrator) SaveStudy(
	ctx context.Context, saved *forayv1.SavedStudy, may func(owner string) error,
) (*forayv1.SavedStudy, error) {
	return o.Save(ctx, Saving{Saved: saved, May: may})
}

// Save stores a saved study, and returns it as Studies would. One that is replaced keeps its runs, and its pause.
//
// The study is checked as a submission is. But an orchestrator that has heard of
// no worker is only a way to the store: it leaves the checks that depend on a
// deployment, such as of models, to whichever starts the study.
func (o *Orchestrator) Save(ctx context.Context, req Saving) (view *forayv1.SavedStudy, err error) {
	saved, err := o.checkSaved(req.Saved)
	if err == nil && req.Adopt != "" {
		err = o.prepareAdoption(ctx, req.Adopt, saved)
	}
	if err != nil {
		return nil, err
	}
	user := saved.User
	var ref *forayv1.StudyRef
	s := &o.triggers
	err = o.updateTriggers(ctx, saved.SavedAt.AsTime(), func() (*forayv1.TriggerEvent, error) {
		old := s.studies[saved.Name]
		saved.User = user
		if old != nil && req.KeepOwner {
			saved.User = old.User
		}
		event := &forayv1.TriggerEvent{User: user, Event: &forayv1.TriggerEvent_Saved{Saved: saved}}
		return event, req.check(old, len(s.studies))
	}, func() {
		view = s.studies[saved.Name].view()
		ref = s.studies[saved.Name].ref
	})
	if err != nil || req.Adopt == "" {
		return view, err
	}
	view.LastRunId = req.Adopt
	return view, o.adoptRun(ctx, ref, req.Adopt, user)
}

// check returns why a request may not replace old, which is nil if the name is free.
func (req Saving) check(old *savedStudy, studies int) error {
	switch {
	case old == nil && studies >= maxSaved:
		return refuse("the pool has %d saved studies, which is the most (remove one)", maxSaved)
	case old != nil && req.OnlyNew:
		return refuse("%w named %s", ErrNameTaken, old.Name)
	case old != nil && req.May != nil:
		return req.May(old.User)
	}
	return nil
}

// checkSaved returns what is to be stored of a request to save.
func (o *Orchestrator) checkSaved(req *forayv1.SavedStudy) (*forayv1.SavedStudy, error) {
	switch {
	case req.GetStudy() == nil:
		return nil, refuse("there is no study")
	case !studyName.MatchString(req.Name):
		return nil, refuse("%.80q cannot name a saved study "+
			"(use up to 40 letters, digits, dashes and underscores)", req.Name)
	case o.private():
		return nil, refuse("pool %s belongs to one run, and starts no saved study", o.cfg.Pool)
	case forayv1.Missed_name[int32(req.Missed)] == "":
		return nil, refuse("the rule for missed times must be latest or skip")
	}
	saved := &forayv1.SavedStudy{
		Name:     req.Name,
		Study:    proto.CloneOf(req.Study),
		Cron:     strings.Join(strings.Fields(req.Cron), " "),
		TimeZone: strings.TrimSpace(req.TimeZone),
		Missed:   req.Missed,
		User:     req.User,
		SavedBy:  req.User,
		SavedAt:  timestamppb.Now(),
	}
	times, err := timetable.Parse(saved.Cron, saved.TimeZone)
	if err != nil {
		return nil, Refusal{err}
	}
	if saved.Cron != "" && times.Next(time.Now()).IsZero() {
		return nil, refuse("the schedule %q names no time in the next five years (check its day and month)", saved.Cron)
	}
	if _, err := study.Normalize(saved.Study); err != nil {
		return nil, Refusal{err}
	}
	if len(o.roster.kinds()) > 0 {
		_, _, err = o.prepare(Submission{Study: saved.Study}, telemetry.NewRoot())
	}
	return saved, err
}

// Studies returns the pool's saved studies, by name. The caller must not change them.
func (o *Orchestrator) Studies(ctx context.Context) (views []*forayv1.SavedStudy, err error) {
	s := &o.triggers
	err = o.updateTriggers(ctx, time.Now(), nil, func() {
		for _, name := range slices.Sorted(maps.Keys(s.studies)) {
			views = append(views, s.studies[name].view())
		}
	})
	return views, err
}

// DeleteStudy removes a saved study and its history, and leaves its runs. may is as Saving.May.
func (o *Orchestrator) DeleteStudy(ctx context.Context, name string, may func(owner string) error) error {
	var id string
	err := o.updateTriggers(ctx, time.Now(), func() (*forayv1.TriggerEvent, error) {
		st, err := o.triggers.toChange(name, may)
		if err != nil {
			return nil, err
		}
		id = st.ref.Id
		return &forayv1.TriggerEvent{Event: &forayv1.TriggerEvent_Deleted{Deleted: name}}, nil
	}, nil)
	if err != nil {
		return err
	}
	log, err := studylog.Open(ctx, o.store, id)
	if err == nil {
		err = log.Delete(ctx)
	}
	// The study is gone in any case, and nothing else will read these logs.
	if err != nil {
		o.bus.Logger().Warn("cannot delete the history of a removed study", "study", name, "id", id, "error", err)
	}
	return nil
}

// PauseStudy stops a saved study's schedule, or lets it go on. may is as Saving.May.
// Whoever resumes an orphaned study takes it over.
func (o *Orchestrator) PauseStudy(
	ctx context.Context, name string, paused bool, user string, may func(owner string) error,
) (view *forayv1.SavedStudy, err error) {
	err = o.updateTriggers(ctx, time.Now(), func() (*forayv1.TriggerEvent, error) {
		st, err := o.triggers.toChange(name, may)
		if err != nil || st.paused == paused {
			return nil, err
		}
		e := &forayv1.TriggerEvent_Paused{Name: name, Paused: paused}
		if st.orphaned {
			e.Owner = user
		}
		return &forayv1.TriggerEvent{User: user, Event: &forayv1.TriggerEvent_Paused_{Paused: e}}, nil
	}, func() { view = o.triggers.studies[name].view() })
	return view, err
}

// toChange returns a study that exists, if may allows it.
func (s *triggers) toChange(name string, may func(owner string) error) (*savedStudy, error) {
	st := s.studies[name]
	switch {
	case st == nil:
		return nil, noStudy(name)
	case may == nil:
		return st, nil
	}
	return st, may(st.User)
}

// private reports whether the pool is that of a single run.
func (o *Orchestrator) private() bool { return strings.HasPrefix(o.cfg.Pool, plan.PrivatePool) }

func (st *savedStudy) view() *forayv1.SavedStudy {
	view := &forayv1.SavedStudy{
		Name:      st.Name,
		Study:     st.Study,
		Cron:      st.Cron,
		TimeZone:  st.TimeZone,
		Missed:    st.Missed,
		User:      st.User,
		SavedAt:   st.SavedAt,
		Paused:    st.paused,
		LastRunId: st.lastRun(),
		LastAt:    st.lastAt,
		LastError: cmp.Or(st.broken, st.lastError),

		SavedBy:    st.SavedBy,
		Orphaned:   st.orphaned,
		HasAddress: st.address != "",
	}
	if st.orphaned {
		view.LastError = errOrphaned(view).Error()
	}
	if next := st.times.Next(st.after); !next.IsZero() && !st.paused {
		view.NextAt = timestamppb.New(next)
	}
	return view
}
