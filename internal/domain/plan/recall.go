package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/foray/foray/internal/domain/discovery"
	"github.com/foray/foray/internal/domain/subject"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// recalled indexes what a run was given of earlier ones. It was chosen by the
// subjects' keys when the run was created, and is spelt as the run spells them.
type recalled struct {
	earlier map[cellKey][]*forayv1.Finding
	// hints and baselines are by rowKey.
	hints     map[string][]*forayv1.Hint
	baselines map[string]*forayv1.Baseline
	// pins are those in force, and inherited those that the run began with.
	pins, inherited map[cellKey]*forayv1.Pin
	// subjects are those that it was chosen for.
	subjects []*forayv1.Subject
}

func recall(c *forayv1.Event_Created) recalled {
	r := recalled{earlier: byCell(c.Earlier), hints: map[string][]*forayv1.Hint{}, pins: map[cellKey]*forayv1.Pin{}}
	for _, h := range c.Hints {
		name := rowKey(h.Subject)
		r.hints[name] = append(r.hints[name], h)
	}
	r.baselines = map[string]*forayv1.Baseline{}
	for _, b := range c.Baselines {
		r.baselines[rowKey(b.Subject)] = b
	}
	for _, pin := range c.Pins {
		r.pins[keyOf(pin.Subject, pin.Aspect)] = pin
	}
	r.inherited = maps.Clone(r.pins)
	r.subjects = slices.Concat(c.Study.GetSubjects(), discovery.Known(c.Discovery))
	return r
}

// dropNamesakes drops what was recalled for the subjects that a new plan has
// replaced with namesakes, as a person may when reviewing it.
func (s *State) dropNamesakes(planned []*forayv1.Subject) {
	r := &s.recalled
	if s.MadeByV010() || len(planned) == 0 {
		return
	}
	sources := map[string][]string{}
	for _, f := range s.created.Earlier {
		sources[f.Subject] = appendSources(sources[f.Subject], f)
	}
	for _, pin := range s.created.Pins {
		sources[pin.Subject] = appendSources(sources[pin.Subject], pin.Basis)
	}
	// What was recalled for a goal is for names without sites.
	known := map[string]subject.Identity{}
	for name := range sources {
		known[name] = subject.Identity{Subject: &forayv1.Subject{Name: name}, Sources: sources[name]}
	}
	for _, before := range r.subjects {
		known[before.Name] = subject.Identity{Subject: before, Sources: sources[before.Name]}
	}
	before := slices.SortedFunc(maps.Values(known), func(a, b subject.Identity) int {
		return strings.Compare(a.Name, b.Name)
	})
	r.subjects = planned
	replaced := subject.Match(subject.Declared(planned), before).Namesakes
	lostSome := r.drop(replaced)
	if lostSome {
		const text = "Pins and earlier findings do not apply after the plan was edited: %s."
		s.notice(fmt.Sprintf(text, subject.List(replaced, "is not")))
	}
}

// drop removes all that is held for the earlier subject of each pair, and reports
// whether there was a pin or a finding among it.
func (r *recalled) drop(pairs []subject.Pair) bool {
	gone := map[string]bool{}
	for _, pair := range pairs {
		gone[rowKey(pair.Then.Name)] = true
	}
	held := len(r.earlier) + len(r.pins)
	maps.DeleteFunc(r.hints, func(name string, _ []*forayv1.Hint) bool { return gone[name] })
	maps.DeleteFunc(r.baselines, func(name string, _ *forayv1.Baseline) bool { return gone[name] })
	maps.DeleteFunc(r.earlier, func(key cellKey, _ []*forayv1.Finding) bool { return gone[key.subject] })
	maps.DeleteFunc(r.pins, func(key cellKey, _ *forayv1.Pin) bool { return gone[key.subject] })
	maps.DeleteFunc(r.inherited, func(key cellKey, _ *forayv1.Pin) bool { return gone[key.subject] })
	return len(r.earlier)+len(r.pins) < held
}

func appendSources(addresses []string, f *forayv1.Finding) []string {
	for _, e := range f.GetEvidence() {
		addresses = append(addresses, e.Url)
	}
	return addresses
}

// Subject returns the run's subject that has a name in any spelling, or nil.
func (s *State) Subject(name string) *forayv1.Subject {
	if exact := s.subjects[name]; exact != nil {
		return exact
	}
	name = subject.Fold(name)
	for _, candidate := range s.study.Subjects {
		if subject.Fold(candidate.Name) == name {
			return candidate
		}
	}
	return nil
}

// Identities returns the run's subjects, each with the site that a search took
// for its own or, failing that, the addresses of its evidence.
func (s *State) Identities() []subject.Identity {
	taken := map[string]string{}
	for _, t := range s.order {
		if site := t.output.GetSite(); site != "" {
			taken[t.spec.Subject] = site
		}
	}
	identities := subject.Declared(s.study.Subjects)
	for i := range identities {
		id := &identities[i]
		if site := taken[id.Name]; site != "" {
			id.Sources = []string{site}
			continue
		}
		for _, aspect := range s.study.Aspects {
			for _, f := range s.cells[keyOf(id.Name, aspect.Question)].findings {
				id.Sources = appendSources(id.Sources, f)
			}
		}
	}
	return identities
}
