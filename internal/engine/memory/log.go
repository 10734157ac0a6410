package memory

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/foray/foray/internal/domain/subject"
	"github.com/foray/foray/internal/engine/store"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// indexLog lists the names that have a log.
const indexLog = "memory"

// logOf returns the log that all subjects of one name share.
func logOf(name string) string { return hashedLog(subject.Fold(name)) }

// experienceLog holds the hints of a name's lessons. They are most of a lesson's size, and only the
// latest are used, so they are kept apart. A lesson of v0.1.0 holds its own.
func experienceLog(name string) string { return logOf(name) + ".experience" }

func hashedLog(text string) string { return fmt.Sprintf("memory.%.16x", sha256.Sum256([]byte(text))) }

// logsOf returns the logs to read for the spellings of one name, oldest first.
// v0.1.0 only lower-cased a name, which for a few gives another log.
func logsOf(spellings []string) (logs []string) {
	current := logOf(spellings[0])
	for _, name := range spellings {
		if old := hashedLog(strings.ToLower(name)); old != current && !slices.Contains(logs, old) {
			logs = append(logs, old)
		}
	}
	return append(logs, current)
}

// record is a lesson or a pin of a log.
type record struct {
	at time.Time
	// token names the record's entry in the log.
	token string
	// experience names the entry that holds the lesson's hints, if another does.
	experience string
	// owner is nil for a plain goal, and for a pin of v0.1.0 until it is attributed.
	owner  *forayv1.Subject
	lesson *forayv1.Event_Remembered
	pin    *forayv1.Pin
}

// sources returns the addresses that the record's answers came from.
func (r *record) sources() (addresses []string) {
	for _, f := range slices.Concat(r.lesson.GetFacts(), []*forayv1.Finding{r.pin.GetBasis()}) {
		for _, e := range f.GetEvidence() {
			addresses = append(addresses, e.Url)
		}
	}
	return addresses
}

// reader reads the logs for one operation. It is safe for concurrent use.
type reader struct {
	store store.Store
	// runPins reads every run's log, at most once, and only if a pin of v0.1.0 needs it.
	runPins func() (runPins, error)
}

// read returns the records of a name that have not been forgotten, oldest first.
func (r reader) read(ctx context.Context, spellings ...string) ([]*record, error) {
	records, err := r.readUnattributed(ctx, spellings)
	if err != nil {
		return nil, err
	}
	return records, r.attribute(ctx, records)
}

// readUnattributed is read without the write that a pin of v0.1.0 may need.
func (r reader) readUnattributed(ctx context.Context, spellings []string) (records []*record, err error) {
	for _, log := range logsOf(spellings) {
		entries, _, err := store.Entries(ctx, r.store, log)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			for _, e := range entry.Events {
				records = apply(records, entry, e)
			}
		}
	}
	if len(records) == 0 {
		return nil, nil
	}
	entries, _, err := store.Entries(ctx, r.store, experienceLog(spellings[0]))
	for _, entry := range entries {
		experience := entry.Events[0].GetRemembered()
		if i := slices.IndexFunc(records, func(r *record) bool { return r.isLesson(experience) }); i >= 0 {
			records[i].lesson.Hints = experience.Hints
			records[i].experience = entry.Token
		}
	}
	return records, err
}

// isLesson reports whether the record is what the same run learnt of the same subject as l.
func (r *record) isLesson(l *forayv1.Event_Remembered) bool {
	return r.lesson != nil && r.lesson.RunId == l.RunId && subject.KeyOf(r.owner) == subject.KeyOf(l.Subject)
}

func apply(records []*record, entry *forayv1.LogEntry, e *forayv1.Event) []*record {
	next := &record{at: entry.Time.AsTime(), token: entry.Token}
	switch e := e.Event.(type) {
	case *forayv1.Event_Remembered_:
		// A reopened run, or a write repeated after a crash, replaces its own lesson.
		records = slices.DeleteFunc(records, func(r *record) bool { return r.isLesson(e.Remembered) })
		next.lesson = e.Remembered
		next.owner = e.Remembered.Subject
		return append(records, next)
	case *forayv1.Event_Pinned:
		next.pin = e.Pinned
		next.owner = e.Pinned.SetOn
		return append(records, next)
	case *forayv1.Event_Attributed_:
		for _, r := range records {
			if r.token == e.Attributed.Token && r.owner == nil {
				r.owner = e.Attributed.Subject
			}
		}
	case *forayv1.Event_Forgotten_:
		keys := e.Forgotten.SubjectKeys
		return slices.DeleteFunc(records, func(r *record) bool {
			return len(keys) == 0 || slices.Contains(keys, string(subject.KeyOf(r.owner)))
		})
	}
	return records
}

// names returns the spellings of each name that has a log, by their fold.
func names(ctx context.Context, st store.Store) (map[string][]string, error) {
	spellings := map[string][]string{}
	seen := map[string]bool{}
	_, err := store.Events(ctx, st, indexLog, func(_ time.Time, e *forayv1.Event) {
		name := e.GetRemembered().GetSubject().GetName()
		if !seen[name] {
			seen[name] = true
			folded := subject.Fold(name)
			spellings[folded] = append(spellings[folded], name)
		}
	})
	return spellings, err
}

func index(ctx context.Context, st store.Store, names ...string) error {
	var events []*forayv1.Event
	for _, name := range names {
		events = append(events, remembered(&forayv1.Event_Remembered{Subject: &forayv1.Subject{Name: name}}))
	}
	return st.Add(ctx, indexLog, store.Entry(time.Now(), events...))
}

func add(ctx context.Context, st store.Store, name string, events ...*forayv1.Event) error {
	return st.Add(ctx, logOf(name), store.Entry(time.Now(), events...))
}

func remembered(r *forayv1.Event_Remembered) *forayv1.Event {
	return &forayv1.Event{Event: &forayv1.Event_Remembered_{Remembered: r}}
}
