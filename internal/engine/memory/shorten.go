package memory

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/foray/foray/internal/domain/subject"
	"github.com/foray/foray/internal/engine/store"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Expire drops the lessons from before cutoff, but for those that a run at the time now would
// still be offered. Pins stay. It only deletes, so it works on a full store.
func Expire(ctx context.Context, st store.Store, cutoff, now time.Time) error {
	spellings, err := names(ctx, st)
	if err != nil {
		return err
	}
	r := newReader(ctx, st)
	remembered := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(spellings)) {
		remembered[name], err = r.dropLessons(ctx, spellings[name], func(l *record, superseded bool) bool {
			return l.at.Before(cutoff) && (superseded || now.Sub(l.at) > maxAge)
		})
		if err != nil {
			return err
		}
	}
	return shortenIndex(ctx, st, remembered, now)
}

// DropRun drops what a run learnt of its subjects and its goal. Pins stay.
func DropRun(ctx context.Context, st store.Store, run *forayv1.Run) error {
	r := newReader(ctx, st)
	for _, s := range append(slices.Clone(run.Study.Subjects), nil) {
		_, err := r.dropLessons(ctx, []string{s.GetName()}, func(l *record, _ bool) bool { return l.lesson.RunId == run.Id })
		if err != nil {
			return err
		}
	}
	return nil
}

// dropLessons drops the lessons of a name that are due, and those that were replaced or forgotten.
// It reports whether anything is still remembered.
func (r reader) dropLessons(
	ctx context.Context, spellings []string, due func(l *record, superseded bool) bool,
) (remembered bool, err error) {
	// The entries are listed first, so that one that is added meanwhile is not taken for forgotten.
	logs := append(logsOf(spellings), experienceLog(spellings[0]))
	lessons := map[string][]string{}
	for _, log := range logs {
		entries, _, err := store.Entries(ctx, r.store, log)
		if err != nil {
			return false, err
		}
		for _, entry := range entries {
			if len(entry.Events) == 1 && entry.Events[0].GetRemembered() != nil {
				lessons[log] = append(lessons[log], entry.Token)
			}
		}
	}
	records, err := r.readUnattributed(ctx, spellings)
	if err != nil {
		return false, err
	}
	kept := keptTokens(records, due)
	for _, log := range logs {
		dead := slices.DeleteFunc(lessons[log], func(t string) bool { return kept[t] })
		if err := r.store.Drop(ctx, log, dead); err != nil {
			return false, err
		}
	}
	return len(kept) > 0, nil
}

// keptTokens returns the tokens of the entries that stay.
func keptTokens(records []*record, due func(l *record, superseded bool) bool) map[string]bool {
	pinned := slices.ContainsFunc(records, func(r *record) bool { return r.pin != nil })
	edited := slices.ContainsFunc(records, func(r *record) bool {
		return subject.KeyOf(r.owner) != subject.KeyOf(records[0].owner)
	})
	kept := map[string]bool{}
	answered, cited := seen{}, seen{}
	for _, r := range slices.Backward(records) {
		if r.lesson == nil {
			kept[r.token] = true
			continue
		}
		topics := hintAspects(r.lesson)
		for _, f := range r.lesson.Facts {
			topics = append(topics, "fact "+subject.Fold(f.Aspect))
		}
		if r.lesson.Plan != nil {
			topics = append(topics, "plan")
		}
		// The pages that lessons cite tell whose a pin is, if a subject names no site or has changed it.
		tellsOwner := pinned && (edited || r.owner.GetSite() == "") && !cited.covers(r.lesson, r.sources())
		if tellsOwner || !due(r, answered.covers(r.lesson, topics)) {
			kept[r.token] = true
			kept[r.experience] = true
			answered.add(r.lesson, topics)
			cited.add(r.lesson, r.sources())
		}
	}
	return kept
}

// seen holds what newer lessons cover, apart for each subject, folder and goal.
type seen map[topic]bool

type topic struct {
	subject            subject.Key
	folder, goal, text string
}

func topicOf(l *forayv1.Event_Remembered, text string) topic {
	return topic{subject.KeyOf(l.Subject), l.Subject.GetFolder(), l.Goal, text}
}

func (s seen) covers(l *forayv1.Event_Remembered, texts []string) bool {
	return !slices.ContainsFunc(texts, func(text string) bool { return !s[topicOf(l, text)] })
}

func (s seen) add(l *forayv1.Event_Remembered, texts []string) {
	for _, text := range texts {
		s[topicOf(l, text)] = true
	}
}

func hintAspects(l *forayv1.Event_Remembered) (aspects []string) {
	for _, h := range l.Hints {
		aspects = append(aspects, "hint "+subject.Fold(h.Aspect))
	}
	return aspects
}

// replaceExperience stores a run's hints, in the place of the earlier ones that they cover.
// Only the newest hint for an aspect is ever offered, and each run's log has its own.
func replaceExperience(ctx context.Context, st store.Store, name string, l *forayv1.Event_Remembered) error {
	log := experienceLog(name)
	if err := st.Add(ctx, log, store.Entry(time.Now(), remembered(l))); err != nil {
		return err
	}
	entries, _, err := store.Entries(ctx, st, log)
	if err != nil {
		return err
	}
	var superseded []string
	hinted := seen{}
	for _, entry := range newestFirst(entries) {
		l := entry.Events[0].GetRemembered()
		if hinted.covers(l, hintAspects(l)) {
			superseded = append(superseded, entry.Token)
		}
		hinted.add(l, hintAspects(l))
	}
	return st.Drop(ctx, log, superseded)
}

// shortenIndex drops the entries that list only names that a later one lists, or of which nothing is
// remembered. The index is written first, so a recent entry may be for a lesson that is yet to come.
func shortenIndex(ctx context.Context, st store.Store, remembered map[string]bool, now time.Time) error {
	entries, _, err := store.Entries(ctx, st, indexLog)
	if err != nil {
		return err
	}
	var dead []string
	listed := map[string]bool{}
	for _, entry := range newestFirst(entries) {
		recent := now.Sub(entry.Time.AsTime()) < 24*time.Hour
		needed := false
		for _, e := range entry.Events {
			name := e.GetRemembered().GetSubject().GetName()
			needed = needed || !listed[name] && (recent || remembered[subject.Fold(name)])
			listed[name] = true
		}
		if !needed {
			dead = append(dead, entry.Token)
		}
	}
	return st.Drop(ctx, indexLog, dead)
}

// newestFirst leaves out the earlier copies of an entry that a retry stored twice.
// Such a copy would seem superseded, and dropping its token would take both.
func newestFirst(entries []*forayv1.LogEntry) (distinct []*forayv1.LogEntry) {
	tokens := map[string]bool{}
	for _, entry := range slices.Backward(entries) {
		if !tokens[entry.Token] {
			tokens[entry.Token] = true
			distinct = append(distinct, entry)
		}
	}
	return distinct
}
