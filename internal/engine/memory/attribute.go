package memory

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/domain/subject"
	"github.com/foray/foray/internal/engine/store"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// The logs in which v0.1.0 listed its runs, and kept each.
const (
	runsLog      = "runs"
	runLogPrefix = "run."
)

// runPins holds the pins in the logs of runs, by the name of their subject.
type runPins map[string][]*record

func newReader(ctx context.Context, st store.Store) reader {
	return reader{store: st, runPins: sync.OnceValues(func() (runPins, error) { return readRunPins(ctx, st) })}
}

// AttributePins settles whose the pins of v0.1.0 are, for the names of some subjects. Call it before a run of those
// subjects is deleted, since that run may be all that tells.
func AttributePins(ctx context.Context, st store.Store, subjects []*forayv1.Subject) error {
	r := newReader(ctx, st)
	for _, s := range subjects {
		if _, err := r.read(ctx, s.Name); err != nil {
			return err
		}
	}
	return nil
}

// attribute finds the subject of each pin that v0.1.0 stored under a bare name.
// It writes the answer down, since the run that shows it may expire.
func (r reader) attribute(ctx context.Context, records []*record) error {
	var events []*forayv1.Event
	var name string
	for _, old := range records {
		if old.pin == nil || old.owner != nil {
			continue
		}
		inRuns, err := r.runPins()
		if err != nil {
			return err
		}
		name = old.pin.Subject
		old.owner = cmp.Or(inRuns.ownerOf(old), ownerByLessons(old, records), &forayv1.Subject{Name: name})
		attributed := &forayv1.Event_Attributed{Token: old.token, Subject: old.owner}
		events = append(events, &forayv1.Event{Event: &forayv1.Event_Attributed_{Attributed: attributed}})
	}
	if len(events) == 0 {
		return nil
	}
	return add(ctx, r.store, name, events...)
}

// ownerOf returns the subject of the run that holds the same pin, or nil. A pin
// went to its run's log just before it went to memory, so the nearest in time is the one.
func (pins runPins) ownerOf(old *record) *forayv1.Subject {
	var nearest *record
	for _, inRun := range pins[old.pin.Subject] {
		nearer := nearest == nil || old.at.Sub(inRun.at).Abs() < old.at.Sub(nearest.at).Abs()
		if nearer && proto.Equal(inRun.pin, old.pin) {
			nearest = inRun
		}
	}
	if nearest == nil {
		return nil
	}
	return nearest.owner
}

// ownerByLessons is for a pin whose run has expired. It returns the subject whose
// facts came from the page that the pinned cell quoted. If the cell quoted
// nothing, it returns the only subject of that name that was known then, or else nil.
func ownerByLessons(old *record, records []*record) *forayv1.Subject {
	quoted := old.sources()
	candidates := map[subject.Key]*forayv1.Subject{}
	for _, r := range records {
		if r.lesson == nil {
			continue
		}
		sharesPage := slices.ContainsFunc(r.sources(), func(url string) bool { return slices.Contains(quoted, url) })
		if sharesPage || len(quoted) == 0 && !r.at.After(old.at) {
			candidates[subject.KeyOf(r.owner)] = r.owner
		}
	}
	if len(candidates) == 1 {
		for _, only := range candidates {
			return only
		}
	}
	return nil
}

func readRunPins(ctx context.Context, st store.Store) (runPins, error) {
	ids := map[string]bool{}
	_, err := store.Events(ctx, st, runsLog, func(_ time.Time, e *forayv1.Event) { ids[e.GetIndexed().GetRunId()] = true })
	if err != nil {
		return nil, err
	}
	pins := runPins{}
	for id := range ids {
		if err := pins.read(ctx, st, id); err != nil {
			return nil, err
		}
	}
	return pins, nil
}

// read adds the pins of one run, each with the subject that the run had at the time.
func (pins runPins) read(ctx context.Context, st store.Store, id string) error {
	var subjects []*forayv1.Subject
	_, err := store.Events(ctx, st, runLogPrefix+id, func(at time.Time, e *forayv1.Event) {
		pin := e.GetPinned()
		switch {
		case e.GetCreated() != nil:
			subjects = e.GetCreated().GetStudy().GetSubjects()
		case len(e.GetPlanned().GetSubjects()) > 0:
			subjects = e.GetPlanned().Subjects
		case pin != nil:
			if i := slices.IndexFunc(subjects, func(s *forayv1.Subject) bool { return s.Name == pin.Subject }); i >= 0 {
				pins[pin.Subject] = append(pins[pin.Subject], &record{at: at, owner: subjects[i], pin: pin})
			}
		}
	})
	return err
}
