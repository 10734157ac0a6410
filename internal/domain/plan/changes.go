package plan

import (
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/domain/changes"
	"github.com/foray/foray/internal/domain/discovery"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func (s *State) changes() []*forayv1.Change {
	if s.created.Since == "" {
		return nil
	}
	earlier := slices.DeleteFunc(slices.Clone(s.created.Earlier), func(f *forayv1.Finding) bool {
		return s.recalled.earlier[keyOf(f.Subject, f.Aspect)] == nil
	})
	return append(discovery.Changes(s.found), s.changesSince(s.created.Since, earlier, s.Researched())...)
}

// ChangesSince returns the cells that differ from those of another run, which are spelt as this one spells them.
func (s *State) ChangesSince(id string, earlier []*forayv1.Finding) []*forayv1.Change {
	return s.changesSince(id, earlier, s.Researched())
}

// changesSince compares what research found, but never reports a value that a user has rejected.
func (s *State) changesSince(id string, earlier, now []*forayv1.Finding) (all []*forayv1.Change) {
	// A change may hold only a part of its findings.
	var then, found map[cellKey][]*forayv1.Finding
	for _, c := range s.between(earlier, now) {
		key := keyOf(c.After.Subject, c.After.Aspect)
		if pin := s.correction(key); pin != nil {
			if found == nil {
				then, found = byCell(earlier), byCell(now)
			}
			if len(then[key]) > 0 {
				c = s.corrected(c, pin, id, then[key][0], found[key][0])
			}
		}
		if c != nil {
			all = append(all, c)
		}
	}
	return all
}

// between is changes.Between for this run. v0.1.0 had no model judge
// rewordings, and reported none, so its runs show none however late they are opened.
func (s *State) between(earlier, now []*forayv1.Finding) []*forayv1.Change {
	all := changes.Between(earlier, now)
	if s.MadeByV010() {
		return slices.DeleteFunc(all, changes.IsRewording)
	}
	return all
}

// markUncompared marks the findings that cannot show a change, so that nobody takes them for unchanged.
func (s *State) markUncompared(findings []*forayv1.Finding) {
	if s.created.Since == "" {
		return
	}
	seen := map[cellKey]bool{}
	for i, f := range findings {
		key := keyOf(f.Subject, f.Aspect)
		if seen[key] {
			continue
		}
		seen[key] = true
		var before *forayv1.Finding
		if earlier := s.recalled.earlier[key]; len(earlier) > 0 {
			before = earlier[0]
		}
		if why := changes.Obstacle(before, f); why != "" {
			findings[i] = proto.CloneOf(f)
			findings[i].Uncompared = why
		}
	}
}

// correction returns the pin that rejected a new value of a cell, or nil. One that
// this run began with counts even if it is gone, since the run before still shows it.
func (s *State) correction(key cellKey) *forayv1.Pin {
	for _, pin := range []*forayv1.Pin{s.recalled.pins[key], s.recalled.inherited[key]} {
		if pin.GetValue() != "" && pin.CorrectsSince != "" {
			return pin
		}
	}
	return nil
}

// corrected returns what to report in place of a change of a cell that a pin has corrected, or nil for nothing.
func (s *State) corrected(
	c *forayv1.Change, pin *forayv1.Pin, since string, before, after *forayv1.Finding,
) *forayv1.Change {
	inForce := pin == s.recalled.pins[keyOf(after.Subject, after.Aspect)]
	rejected := func(f *forayv1.Finding) bool { return !changes.Differ(pin.Basis, f) }
	switch {
	case inForce && rejected(after) && since == pin.CorrectsSince:
		return changes.Correction(before, s.pinned(after, pin))
	case inForce && rejected(after):
		return nil
	case rejected(before):
		return changes.FromPin(s.pinned(before, pin), after)
	}
	return c
}

// comparedWith returns the text answers of the compared run that a task's findings will be set beside.
func (s *State) comparedWith(t *task) (answers []*forayv1.Finding) {
	if t.spec.Kind != KindSummarize {
		return nil
	}
	for _, aspect := range s.aspectsOf(t) {
		earlier := s.recalled.earlier[keyOf(t.spec.Subject, aspect.Question)]
		if len(earlier) > 0 && changes.IsText(earlier[0]) {
			f := proto.CloneOf(earlier[0])
			f.Aspect = aspect.Question
			f.Judged = nil
			answers = append(answers, f)
		}
	}
	return answers
}
