package engine

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/foray/foray/internal/domain/timetable"
	"github.com/foray/foray/internal/engine/store"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func triggersLog(pool string) string { return "triggers." + pool }

// triggers is the fold of a pool's log of saved studies and webhooks.
type triggers struct {
	pool    string
	mu      sync.Mutex
	cursor  store.Cursor
	studies map[string]*savedStudy
	// claims holds, by run, those that have not led to a run. A refused one stays
	// until its study is taken up again, since a slower process may yet succeed.
	claims map[string]*claim
	// started holds, by webhook, the run that it started.
	started map[string]string
	// targets holds, by webhook, the wait that it may answer.
	targets map[string]*forayv1.TriggerEvent_Aimed
}

// savedStudy is a saved study, and what came of it under its name.
type savedStudy struct {
	*forayv1.SavedStudy
	ref   *forayv1.StudyRef
	times timetable.Timetable
	// broken is why this build cannot read the schedule.
	broken string
	// after is the time up to which the schedule has been dealt with.
	after  time.Time
	paused bool
	// orphaned is as in SavedStudy, and address is the hash of its secret e-mail address.
	orphaned bool
	address  string
	// members holds its runs, in the order that they joined it.
	members []member
	// audit holds the latest things that people did to it.
	audit []*forayv1.AuditRecord

	lastClaim, lastError string
	lastAt               *timestamppb.Timestamp
}

// maxAudit bounds savedStudy.audit.
const maxAudit = 100

// member is a run of a saved study, and when it became one.
type member struct {
	id string
	at time.Time
}

func (st *savedStudy) lists(runID string) bool {
	return slices.ContainsFunc(st.members, func(m member) bool { return m.id == runID })
}

func (st *savedStudy) lastRun() string {
	if len(st.members) == 0 {
		return ""
	}
	return st.members[len(st.members)-1].id
}

func (st *savedStudy) note(at *timestamppb.Timestamp, user, action, runID string) {
	record := &forayv1.AuditRecord{Time: at, User: user, Action: action, RunId: runID, Owner: st.User}
	st.audit = append(st.audit[max(0, len(st.audit)+1-maxAudit):], record)
}

// claim is a run that is being started.
type claim struct {
	*forayv1.TriggerEvent_Claimed
	study *forayv1.StudyRef
	// saved and earlier are the study and its runs when it was first claimed.
	saved   *forayv1.SavedStudy
	earlier []member
	// first and renewed are the times of its first and latest claim.
	first, renewed time.Time
	refused        bool
}

func (s *triggers) reset() {
	s.cursor = store.Cursor{}
	s.studies = map[string]*savedStudy{}
	s.claims = map[string]*claim{}
	s.started = map[string]string{}
	s.targets = map[string]*forayv1.TriggerEvent_Aimed{}
}

// find returns a study, or nil if it has been removed, even if another has its name.
func (s *triggers) find(ref *forayv1.StudyRef) *savedStudy {
	if st := s.studies[ref.GetName()]; st != nil && st.ref.Id == ref.Id {
		return st
	}
	return nil
}

func (o *Orchestrator) triggersOf(pool string) *triggers {
	if pool == o.triggers.pool {
		return &o.triggers
	}
	s, _ := o.otherTriggers.LoadOrStore(pool, &triggers{pool: pool})
	return s.(*triggers)
}

// updateTriggers is update for o.triggers.
func (o *Orchestrator) updateTriggers(
	ctx context.Context, now time.Time, decide func() (*forayv1.TriggerEvent, error), see func(),
) error {
	return o.triggers.update(ctx, o.store, now, decide, see)
}

// update catches up with the log, and appends what decide returns, if anything.
// After a conflict it decides again. Then it calls see. Either may be nil, and
// only they may touch s. They must not take a run's lock, whose holder may be waiting here.
func (s *triggers) update(
	ctx context.Context, logs store.Store, now time.Time, decide func() (*forayv1.TriggerEvent, error), see func(),
) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.studies == nil {
		s.reset()
	}
	for {
		var event *forayv1.TriggerEvent
		s.cursor, err = logs.Read(ctx, triggersLog(s.pool), s.cursor, s.apply)
		if err == nil && decide != nil {
			event, err = decide()
		}
		if err == nil && event != nil {
			entry := store.Entry(now, &forayv1.Event{Event: &forayv1.Event_Trigger{Trigger: event}})
			s.cursor, err = logs.Append(ctx, triggersLog(s.pool), s.cursor, entry)
			if err == nil {
				s.apply(entry)
			}
		}
		switch {
		case errors.Is(err, store.ErrRewound):
			s.reset()
		case errors.Is(err, store.ErrConflict):
		case err == nil && see != nil:
			see()
			return nil
		default:
			return err
		}
	}
}

func (s *triggers) apply(entry *forayv1.LogEntry) {
	for _, event := range entry.Events {
		user := event.GetTrigger().GetUser()
		switch e := event.GetTrigger().GetEvent().(type) {
		case *forayv1.TriggerEvent_Saved:
			s.save(cmp.Or(user, e.Saved.User), e.Saved)
		case *forayv1.TriggerEvent_Paused_:
			s.pause(entry.Time, user, e.Paused)
		case *forayv1.TriggerEvent_Joined_:
			s.join(entry.Time, user, e.Joined)
		case *forayv1.TriggerEvent_Addressed_:
			s.setAddress(entry.Time, user, e.Addressed)
		case *forayv1.TriggerEvent_Deleted:
			delete(s.studies, e.Deleted)
		case *forayv1.TriggerEvent_Claimed_:
			s.claim(entry.Time, e.Claimed)
		case *forayv1.TriggerEvent_Settled_:
			s.settle(e.Settled)
		case *forayv1.TriggerEvent_Aimed_:
			s.targets[e.Aimed.Delivery] = e.Aimed
		}
	}
}

func (s *triggers) save(user string, saved *forayv1.SavedStudy) {
	st := s.studies[saved.Name]
	action := "edited"
	if st == nil {
		action = "saved"
		// The id names the study's logs, so the way it is made must never change.
		id := sha256.Sum256(fmt.Appendf(nil, "%s %s %d", s.pool, saved.Name, saved.SavedAt.AsTime().UnixNano()))
		st = &savedStudy{ref: &forayv1.StudyRef{Pool: s.pool, Name: saved.Name, Id: fmt.Sprintf("%.10x", id)}}
		s.studies[saved.Name] = st
	}
	// With the same schedule, a time that is due stays due.
	if st.SavedStudy == nil || st.Cron != saved.Cron || st.TimeZone != saved.TimeZone {
		st.after = saved.SavedAt.AsTime().Truncate(time.Second)
	}
	if st.GetUser() != saved.User {
		st.orphaned = false
		st.address = "" // the former owner knows it
	}
	var err error
	st.SavedStudy = saved
	st.broken = ""
	st.times, err = timetable.Parse(saved.Cron, saved.TimeZone)
	if err != nil {
		st.broken = err.Error()
	}
	st.note(saved.SavedAt, user, action, "")
}

func (s *triggers) pause(at *timestamppb.Timestamp, user string, e *forayv1.TriggerEvent_Paused) {
	st := s.studies[e.Name]
	if st == nil {
		return
	}
	st.paused = e.Paused
	st.orphaned = e.Orphaned
	if e.Owner != "" {
		st.SavedStudy = proto.CloneOf(st.SavedStudy)
		st.User = e.Owner
	}
	if e.Orphaned {
		st.address = ""
	}
	if e.Paused {
		st.note(at, user, "paused", "")
		return
	}
	st.note(at, user, "resumed", "")
	// Going on from the last time that passed keeps an interval in step.
	if passed := st.times.Latest(st.after, at.AsTime()); !passed.IsZero() {
		st.after = passed
	}
}

func (s *triggers) join(at *timestamppb.Timestamp, user string, e *forayv1.TriggerEvent_Joined) {
	st := s.find(e.Study)
	if st == nil {
		return
	}
	st.members = slices.DeleteFunc(st.members, func(m member) bool { return m.id == e.RunId })
	st.members = append(st.members, member{e.RunId, at.AsTime()})
	if e.Adopted {
		st.note(at, user, "adopted", e.RunId)
	}
}

func (s *triggers) claim(at *timestamppb.Timestamp, e *forayv1.TriggerEvent_Claimed) {
	if c := s.claims[e.RunId]; c != nil && !c.refused {
		c.renewed = at.AsTime()
		return
	}
	st := s.studies[e.Name]
	if st == nil {
		return
	}
	if c := s.claims[st.lastClaim]; c != nil && c.refused {
		delete(s.claims, st.lastClaim)
	}
	st.lastClaim = e.RunId
	st.lastAt = at
	st.lastError = ""
	if e.DueAt != nil {
		st.after = e.DueAt.AsTime()
	}
	if e.Skipped {
		st.lastError = "skipped: no orchestrator was running at " + st.after.Format(time.RFC3339)
		return
	}
	s.claims[e.RunId] = &claim{
		TriggerEvent_Claimed: e,
		saved:                st.SavedStudy,
		study:                st.ref,
		earlier:              slices.Clone(st.members[max(0, len(st.members)-lookBack):]),
		first:                at.AsTime(),
		renewed:              at.AsTime(),
	}
}

func (s *triggers) settle(e *forayv1.TriggerEvent_Settled) {
	c := s.claims[e.RunId]
	if c == nil {
		return
	}
	st := s.find(c.study)
	if st != nil && st.lastClaim == e.RunId {
		st.lastError = e.Error
	}
	c.refused = e.Error != ""
	if c.refused {
		return
	}
	delete(s.claims, e.RunId)
	if c.Delivery != "" {
		s.started[c.Delivery] = e.RunId
	}
	if st != nil && !st.lists(e.RunId) {
		st.members = append(st.members, member{e.RunId, c.first})
	}
}
