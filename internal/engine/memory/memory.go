// Package memory keeps what runs have learnt of each subject: facts, where
// answers were found, and the user's corrections. Subjects of one name share a
// log, and each record says whose it is. Plain goals are the subject with no name.
package memory

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/domain/subject"
	"github.com/foray/foray/internal/engine/store"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// PlainGoals is how a user names the memory of runs without subjects.
const PlainGoals = "(plain goals)"

// Subject is the memory of one subject.
type Subject struct {
	// Label is its name, with its site or folder if it has a namesake. Find takes it.
	Label string
	// Latest is the subject as it was last used. It is nil for plain goals.
	Latest *forayv1.Subject
	// Lessons holds what each run learnt, newer first.
	Lessons []Lesson
	Pins    []*forayv1.Pin
	// versions holds the subject under each of its keys: more than one if its site was edited.
	versions []subject.Identity
}

// Lesson is what one run learnt.
type Lesson struct {
	*forayv1.Event_Remembered
	At time.Time
}

// split sorts the records of one name into subjects. If asked is not nil, one of them is that subject.
func split(records []*record, asked *forayv1.Subject) []Subject {
	var versions []subject.Identity
	position := map[subject.Key]int{}
	note := func(s *forayv1.Subject, sources []string) {
		key := subject.KeyOf(s)
		if _, known := position[key]; !known {
			position[key] = len(versions)
			versions = append(versions, subject.Identity{})
		}
		version := &versions[position[key]]
		version.Subject = s
		version.Sources = append(version.Sources, sources...)
	}
	for _, r := range records {
		note(r.owner, r.sources())
	}
	if asked != nil {
		note(asked, nil)
	}
	var subjects []Subject
	for _, group := range subject.Group(versions) {
		s := Subject{versions: group}
		for _, r := range records {
			if s.has(r.owner) {
				s.take(r)
			}
		}
		slices.Reverse(s.Lessons)
		subjects = append(subjects, s)
	}
	return subjects
}

func (s Subject) has(version *forayv1.Subject) bool {
	key := subject.KeyOf(version)
	return slices.ContainsFunc(s.versions, func(id subject.Identity) bool { return subject.KeyOf(id.Subject) == key })
}

func (s Subject) isEmpty() bool { return len(s.Lessons)+len(s.Pins) == 0 }

func (s *Subject) take(r *record) {
	s.Latest = r.owner
	if r.lesson != nil {
		s.Lessons = append(s.Lessons, Lesson{r.lesson, r.at})
		return
	}
	if replaced := s.Pin(r.pin.Aspect); replaced != nil && replaces(r.pin, replaced) {
		s.Pins = slices.DeleteFunc(s.Pins, func(p *forayv1.Pin) bool { return p == replaced })
	}
	if r.pin.Value != "" {
		pin := proto.CloneOf(r.pin)
		pin.SetOn = r.owner
		s.Pins = append(s.Pins, pin)
	}
}

// replaces reports whether pin takes the place of an earlier one. A lift names the only pin that it
// is for, but for one of v0.1.0.
func replaces(pin, earlier *forayv1.Pin) bool {
	l := pin.Lifts
	if l == nil {
		return true
	}
	if l.Value == "" {
		return earlier.SetAt.AsTime().Before(l.SetAt.AsTime())
	}
	sameText := l.Value == earlier.Value && l.Note == earlier.Note && l.User == earlier.User
	return sameText && proto.Equal(l.SetAt, earlier.SetAt)
}

// load returns the memory of a subject, and that of its namesakes.
func (r reader) load(ctx context.Context, asked *forayv1.Subject) (own Subject, namesakes []Subject, err error) {
	records, err := r.read(ctx, asked.GetName())
	if err != nil {
		return Subject{}, nil, err
	}
	for _, s := range split(records, asked) {
		if s.has(asked) {
			own = s
		} else {
			namesakes = append(namesakes, s)
		}
	}
	return own, namesakes, nil
}

// Load reads the memory of a subject as a study names it, or for nil that of plain goals.
func Load(ctx context.Context, st store.Store, asked *forayv1.Subject) (Subject, error) {
	own, _, err := newReader(ctx, st).load(ctx, asked)
	return own, err
}

// List returns the subjects of which anything is remembered, in alphabetical order.
func List(ctx context.Context, st store.Store) (all []Subject, err error) {
	spellings, err := names(ctx, st)
	if err != nil {
		return nil, err
	}
	r := newReader(ctx, st)
	for _, name := range slices.Sorted(maps.Keys(spellings)) {
		subjects, err := r.named(ctx, spellings[name])
		if err != nil {
			return nil, err
		}
		all = append(all, subjects...)
	}
	return all, nil
}

// named returns the subjects of one name, with their labels.
func (r reader) named(ctx context.Context, spellings []string) ([]Subject, error) {
	records, err := r.read(ctx, spellings...)
	if err != nil {
		return nil, err
	}
	subjects := slices.DeleteFunc(split(records, nil), Subject.isEmpty)
	for i := range subjects {
		s := &subjects[i]
		switch {
		case s.Latest.GetName() == "":
			s.Label = PlainGoals
		case len(subjects) == 1:
			s.Label = s.Latest.Name
		case subject.IsPlaced(s.Latest):
			s.Label = subject.Label(s.Latest)
		default:
			s.Label = s.Latest.Name + "="
		}
	}
	slices.SortFunc(subjects, func(a, b Subject) int { return strings.Compare(a.Label, b.Label) })
	return subjects, nil
}

// Find returns the subjects that a user's text names. NAME finds all namesakes,
// NAME=SITE and NAME=FOLDER find one, and NAME= finds the one that has neither.
func Find(ctx context.Context, st store.Store, text string) ([]Subject, error) {
	spellings, err := names(ctx, st)
	if err != nil {
		return nil, err
	}
	if subject.Fold(text) == PlainGoals {
		text = ""
	}
	r := newReader(ctx, st)
	// A name may hold "=" itself, so the longest known name is taken.
	for end := len(text); end >= 0; end = strings.LastIndexByte(text[:end], '=') {
		known := spellings[subject.Fold(text[:end])]
		if known == nil {
			continue
		}
		subjects, err := r.named(ctx, known)
		if end < len(text) {
			subjects = slices.DeleteFunc(subjects, func(s Subject) bool { return !s.wasAt(text[end+1:]) })
		}
		return subjects, err
	}
	return nil, nil
}

func (s Subject) wasAt(place string) bool {
	return slices.ContainsFunc(s.versions, func(id subject.Identity) bool {
		return subject.IsAt(id.Subject, place) || place == "" && !subject.IsPlaced(id.Subject)
	})
}

// Ambiguous says that a text names several subjects where one is needed, and how to name each.
func Ambiguous(text string, found []Subject) error {
	var labels []string
	for _, s := range found {
		labels = append(labels, fmt.Sprintf("%q", s.Label))
	}
	return fmt.Errorf("%q names %d subjects (give one of %s)", text, len(found), strings.Join(labels, ", "))
}

// Fact is a finding, and the run that found it.
type Fact struct {
	*forayv1.Finding
	Lesson Lesson
}

// Facts returns the latest fact for each aspect.
func (s Subject) Facts() (facts []Fact) {
	seen := map[string]bool{}
	for _, l := range s.Lessons {
		for _, f := range l.Facts {
			if aspect := subject.Fold(f.Aspect); !seen[aspect] {
				seen[aspect] = true
				facts = append(facts, Fact{f, l})
			}
		}
	}
	return facts
}

// Pin returns the pin of an aspect, or nil.
func (s Subject) Pin(aspect string) *forayv1.Pin {
	aspect = subject.Fold(aspect)
	for _, pin := range s.Pins {
		if subject.Fold(pin.Aspect) == aspect {
			return pin
		}
	}
	return nil
}

// History returns every fact for one aspect, newer first.
func (s Subject) History(aspect string) (facts []Fact) {
	aspect = subject.Fold(aspect)
	for _, l := range s.Lessons {
		for _, f := range l.Facts {
			if subject.Fold(f.Aspect) == aspect {
				facts = append(facts, Fact{f, l})
			}
		}
	}
	return facts
}

// Pin keeps a user's value for a cell of the subject in pin.SetOn, or with no value lifts it.
func Pin(ctx context.Context, st store.Store, pin *forayv1.Pin) error {
	if err := index(ctx, st, pin.Subject); err != nil {
		return err
	}
	return add(ctx, st, pin.Subject, &forayv1.Event{Event: &forayv1.Event_Pinned{Pinned: pin}})
}

// Forget drops the memory of a subject that List or Find returned, pins included.
// Its namesakes keep theirs, and runs keep their own findings.
func Forget(ctx context.Context, st store.Store, s Subject) error {
	forgotten := &forayv1.Event_Forgotten{}
	for _, version := range s.versions {
		forgotten.SubjectKeys = append(forgotten.SubjectKeys, string(subject.KeyOf(version.Subject)))
	}
	name := s.Latest.GetName()
	if err := add(ctx, st, name, &forayv1.Event{Event: &forayv1.Event_Forgotten_{Forgotten: forgotten}}); err != nil {
		return err
	}
	_, err := newReader(ctx, st).dropLessons(ctx, []string{name}, func(*record, bool) bool { return false })
	return err
}
