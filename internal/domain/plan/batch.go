package plan

import (
	"cmp"
	"errors"
	"time"

	"github.com/foray/foray/internal/domain/provider"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Env is what a decision may know of the world.
type Env struct {
	Now time.Time
	// Kinds holds an announcement for each kind that has been heard of, with
	// the slots of all its live workers.
	Kinds map[string]*forayv1.Announcement
	// RetryDelay is the pause before a task's second attempt; each later one
	// is four times as long.
	RetryDelay time.Duration
}

// Batch gathers the events of one append. Each is applied to the state as it
// is decided, so if the append fails the batch must be undone.
type Batch struct {
	s      *State
	env    Env
	undo   undoLog
	Events []*forayv1.Event
}

// Begin starts a batch. End it with Expire and Advance.
func (s *State) Begin(env Env) *Batch { return &Batch{s: s, env: env} }

// Now is the time of the batch, to be recorded with its events.
func (b *Batch) Now() time.Time { return b.env.Now }

func (b *Batch) emit(e *forayv1.Event) {
	b.Events = append(b.Events, e)
	b.undo.saveEvent(b.s, e)
	b.s.apply(b.env.Now, e)
}

// Limit sets the money cap to what a new day's budget leaves of the one that was asked for.
func (b *Batch) Limit(micros, asked int64) {
	if micros != b.s.limits.GetCostMicros() {
		e := &forayv1.Event_Limited{CostMicros: micros, AskedCostMicros: asked}
		b.emit(&forayv1.Event{Event: &forayv1.Event_Limited_{Limited: e}})
	}
}

func (b *Batch) plan(p *forayv1.Event_Planned) {
	b.emit(&forayv1.Event{Event: &forayv1.Event_Planned_{Planned: p}})
}

func (b *Batch) addTasks(specs ...*forayv1.TaskSpec) { b.plan(&forayv1.Event_Planned{Tasks: specs}) }

// Create starts a run. Code plans it, unless it has a plain goal and a model, or has subjects to find.
// CheckTasks must have accepted its study.
func (b *Batch) Create(c *forayv1.Event_Created) {
	b.emit(&forayv1.Event{Event: &forayv1.Event_Created_{Created: c}})
	remembered, err := Expand(c.Plan, c.Study.Goal, b.planning(&task{}))
	plainGoal := len(c.Study.Subjects)+len(c.Study.Aspects)+len(c.Study.Tasks) == 0
	switch {
	case b.s.discovering():
		b.discover()
	case b.s.found != nil:
		b.planFound()
	case err == nil:
		b.plan(remembered)
	case plainGoal && c.Model != "":
		b.addPlanner()
	default:
		p, _ := ByCode(c.Study)
		b.plan(p)
	}
}

// Equip records the workers' model, and which models their short names stand for.
// What the run has recorded before stays, so it keeps the models that it started with.
func (b *Batch) Equip(model string, choices []*forayv1.ModelChoice) {
	s := b.s
	e := &forayv1.Event_Equipped{Model: cmp.Or(s.model, model), ModelChoices: provider.Merge(s.choices, choices)}
	if s.finished == nil && (e.Model != s.model || len(e.ModelChoices) > len(s.choices)) {
		if e.Model != s.model {
			b.renewReview("", "the run now has a model")
		}
		b.emit(&forayv1.Event{Event: &forayv1.Event_Equipped_{Equipped: e}})
	}
}

// errFinished is returned for a change to a run that has ended.
var errFinished = errors.New("the run has already ended")

// Cancel stops a run.
func (b *Batch) Cancel(user string) error {
	if b.s.finished != nil {
		return errFinished
	}
	b.stop(runCancelled, "the run was cancelled", user)
	return nil
}

func (b *Batch) stop(status forayv1.RunStatus, reason, user string) {
	if b.s.stopping == nil {
		e := &forayv1.Event_Stopping{Status: status, Reason: reason, User: user}
		b.emit(&forayv1.Event{Event: &forayv1.Event_Stopping_{Stopping: e}})
	}
}

// Pause stops dispatch and the run's clock until Resume.
func (b *Batch) Pause(user string) error {
	if b.s.finished != nil {
		return errFinished
	}
	if b.s.status != runPaused {
		b.emit(&forayv1.Event{Event: &forayv1.Event_Paused_{Paused: &forayv1.Event_Paused{User: user}}})
	}
	return nil
}

// Steer adds to the goal. Tasks not yet started get the new goal, and a plan
// that a model made is made again.
func (b *Batch) Steer(text, user string) error {
	if b.s.finished != nil {
		return errFinished
	}
	if b.s.concluded != nil {
		return errors.New("the research has ended, and only sends are left (fork the run to go on from it)")
	}
	b.addToGoal(text, user)
	if p := b.s.planner; p != nil && p.role == Planning && len(p.attempts) == 0 { // it will see the new goal anyway
		return nil
	}
	b.requestReplan("The user added to the goal: " + text)
	b.renewReview(user, cmp.Or(user, "a user")+" added to the goal")
	return nil
}

func (b *Batch) addToGoal(text, user string) {
	e := &forayv1.Event_Steered{Text: text, User: user}
	b.emit(&forayv1.Event{Event: &forayv1.Event_Steered_{Steered: e}})
}
