package memory

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/domain/similar"
	"github.com/foray/foray/internal/domain/subject"
	"github.com/foray/foray/internal/engine/store"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const (
	// maxAge is how long experience is offered. Pins never expire.
	maxAge        = 180 * 24 * time.Hour
	maxHints      = 200
	maxPrecedents = 20
	parallel      = 16
)

// Remember keeps what a run learnt. researched are its findings without pins,
// and plan is what a model planned, if that worked.
func Remember(
	ctx context.Context, st store.Store, run *forayv1.Run, researched []*forayv1.Finding, plan *forayv1.Proposal,
) error {
	lessons := map[string]*forayv1.Event_Remembered{"": {RunId: run.Id, Goal: run.Study.Goal, Plan: plan}}
	for _, s := range run.Study.Subjects {
		lessons[s.Name] = &forayv1.Event_Remembered{RunId: run.Id, Subject: s}
	}
	for _, f := range researched {
		if l := lessons[f.Subject]; l != nil && len(f.Evidence) > 0 && !f.Stale {
			l.Facts = append(l.Facts, &forayv1.Finding{
				Subject: f.Subject, Aspect: f.Aspect, Status: f.Status, Value: f.Value, Partial: f.Partial,
				Evidence: []*forayv1.Evidence{{Url: f.Evidence[0].Url, FetchedAt: f.Evidence[0].FetchedAt}},
			})
		}
	}
	for _, h := range run.Hints {
		if l := lessons[h.Subject]; l != nil {
			l.Hints = append(l.Hints, h)
		}
	}
	var names []string
	for name, l := range lessons {
		if len(l.Facts)+len(l.Hints) > 0 || l.Plan != nil {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	if err := index(ctx, st, names...); err != nil {
		return err
	}
	writes, ctx := errgroup.WithContext(ctx)
	writes.SetLimit(parallel)
	for _, name := range names {
		writes.Go(func() error { return addLesson(ctx, st, name, lessons[name]) })
	}
	return writes.Wait()
}

func addLesson(ctx context.Context, st store.Store, name string, l *forayv1.Event_Remembered) error {
	experience := &forayv1.Event_Remembered{RunId: l.RunId, Subject: l.Subject, Goal: l.Goal, Hints: l.Hints}
	l.Hints = nil
	if err := add(ctx, st, name, remembered(l)); err != nil || len(experience.Hints) == 0 {
		return err
	}
	return replaceExperience(ctx, st, name, experience)
}

// Recall adds to a new run what memory has for its subjects, or for its goal
// if it has none. The workers, which can pay for embeddings, choose among it.
// The notices say where a pin was applied or withheld by more than its name.
func Recall(
	ctx context.Context, st store.Store, run *forayv1.Event_Created,
	subjects []*forayv1.Subject, aspects []*forayv1.Aspect, now time.Time,
) (notices []string, err error) {
	if len(subjects) == 0 {
		goals, err := Load(ctx, st, nil)
		recallGoal(run, recent(goals.Lessons, now))
		return nil, err
	}
	own := make([]Subject, len(subjects))
	namesakes := make([][]Subject, len(subjects))
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(parallel)
	r := newReader(ctx, st)
	for i, s := range subjects {
		reads.Go(func() (err error) {
			own[i], namesakes[i], err = r.load(ctx, s)
			return err
		})
	}
	if err := reads.Wait(); err != nil {
		return nil, err
	}
	var notes pinNotes
	for i, s := range subjects {
		// Experience lists the pages of one site and folder, so it does not outlive an edit of either.
		lessons := slices.DeleteFunc(recent(own[i].Lessons, now), func(l Lesson) bool {
			return subject.KeyOf(l.Subject) != subject.KeyOf(s) || l.Subject.GetFolder() != s.Folder
		})
		run.Hints = append(run.Hints, hints(lessons, s.Name)...)
		run.Pins = append(run.Pins, pinsFor(s, aspects, own[i])...)
		notes.add(s, aspects, own[i], namesakes[i])
	}
	return notes.notices(), nil
}

func recent(lessons []Lesson, now time.Time) []Lesson {
	return slices.DeleteFunc(slices.Clone(lessons), func(l Lesson) bool { return now.Sub(l.At) > maxAge })
}

// recallGoal offers the lessons whose goals share most words with the run's, newer first among equals.
func recallGoal(run *forayv1.Event_Created, lessons []Lesson) {
	likeness := map[string]float64{}
	for _, l := range lessons {
		likeness[l.Goal] = similar.Words(run.Study.Goal, l.Goal)
	}
	slices.SortStableFunc(lessons, func(a, b Lesson) int { return cmp.Compare(likeness[b.Goal], likeness[a.Goal]) })
	lessons = lessons[:min(len(lessons), maxPrecedents)]
	run.Hints = hints(lessons, "")
	for _, l := range lessons {
		if l.Plan != nil {
			run.Precedents = append(run.Precedents, &forayv1.Precedent{Goal: l.Goal, Plan: l.Plan})
		}
	}
}

// hints returns the first hint for each aspect, under the name that the new run has for the subject.
func hints(lessons []Lesson, name string) (first []*forayv1.Hint) {
	seen := map[string]bool{}
	for _, l := range lessons {
		for _, h := range l.Hints {
			if aspect := subject.Fold(h.Aspect); !seen[aspect] && len(first) < maxHints {
				seen[aspect] = true
				h.Subject = name
				first = append(first, h)
			}
		}
	}
	return first
}

// pinsFor returns a subject's pins, spelt as the new run spells its cells. Those
// of other aspects are included, since a review of the plan may add aspects.
func pinsFor(s *forayv1.Subject, aspects []*forayv1.Aspect, own Subject) (pins []*forayv1.Pin) {
	for _, stored := range own.Pins {
		pin := proto.CloneOf(stored)
		pin.Subject = s.Name
		for _, aspect := range aspects {
			if subject.Fold(aspect.Question) == subject.Fold(pin.Aspect) {
				pin.Aspect = aspect.Question
			}
		}
		if pin.Basis != nil {
			pin.Basis.Subject = pin.Subject
			pin.Basis.Aspect = pin.Aspect
		}
		pins = append(pins, pin)
	}
	return pins
}

// pinNotes collects the subjects whose pins a user may be surprised by.
type pinNotes struct{ edited, withheld, unplaced []subject.Pair }

func (n *pinNotes) add(s *forayv1.Subject, aspects []*forayv1.Aspect, own Subject, namesakes []Subject) {
	if len(own.Pins) == 0 && len(namesakes) == 0 {
		return
	}
	// firstPin returns the first pin that bears on this study, among those that pass a test.
	firstPin := func(of Subject, passes func(*forayv1.Pin) bool) *forayv1.Pin {
		for _, aspect := range aspects {
			if pin := of.Pin(aspect.Question); pin != nil && passes(pin) {
				return pin
			}
		}
		return nil
	}
	key := subject.KeyOf(s)
	if pin := firstPin(own, func(p *forayv1.Pin) bool { return subject.KeyOf(p.SetOn) != key }); pin != nil {
		n.edited = append(n.edited, subject.Pair{Now: s, Then: pin.SetOn})
	}
	if pin := firstPin(own, func(p *forayv1.Pin) bool { return !subject.IsPlaced(p.SetOn) }); pin != nil {
		if !subject.IsPlaced(s) {
			n.unplaced = append(n.unplaced, subject.Pair{Now: s, Then: pin.SetOn})
		}
	}
	for _, other := range namesakes {
		if pin := firstPin(other, func(p *forayv1.Pin) bool { return own.Pin(p.Aspect) == nil }); pin != nil {
			n.withheld = append(n.withheld, subject.Pair{Now: s, Then: pin.SetOn})
		}
	}
}

func (n *pinNotes) notices() (notices []string) {
	if len(n.edited) > 0 {
		const text = "Pins still apply, though the site or folder was edited: %s."
		notices = append(notices, fmt.Sprintf(text, subject.List(n.edited, "was")))
	}
	if len(n.withheld) > 0 {
		const text = "The pins of a namesake do not apply: %s. %s"
		notices = append(notices, fmt.Sprintf(text, subject.List(n.withheld, "is not"), subject.AliasAdvice))
	}
	if len(n.unplaced) > 0 {
		const text = "Pins apply by the name alone: %s. Give a subject its site to tell it from a namesake."
		notices = append(notices, fmt.Sprintf(text, subject.List(n.unplaced, "is taken for")))
	}
	return notices
}
