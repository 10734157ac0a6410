package plan

import (
	"cmp"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/foray/foray/internal/domain/changes"
	"github.com/foray/foray/internal/domain/value"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Pin sets or lifts a user's value for a cell of this run. It completes pin with the
// cell's own spelling, what research says of it, and what the pin corrects or lifts.
func (b *Batch) Pin(pin *forayv1.Pin) error {
	s := b.s
	key := keyOf(pin.Subject, pin.Aspect)
	findings := s.Researched()
	i := slices.IndexFunc(findings, func(f *forayv1.Finding) bool {
		return keyOf(f.Subject, f.Aspect) == key && f.Subject != ""
	})
	if i < 0 {
		return fmt.Errorf("the run has no cell for subject %q and aspect %q", pin.Subject, pin.Aspect)
	}
	f := findings[i]
	pin.Subject = f.Subject
	pin.Aspect = f.Aspect
	pin.Basis = f
	pin.RunId = s.created.Id
	pin.SetAt = timestamppb.New(b.env.Now)
	pin.Lifts = nil
	pin.CorrectsSince = ""
	if pin.Value == "" {
		pin.Lifts = s.lifted(s.recalled.pins[key])
	} else {
		pin.CorrectsSince = s.correctsSince(pin)
	}
	b.emit(&forayv1.Event{Event: &forayv1.Event_Pinned{Pinned: pin}})
	return nil
}

func (s *State) applyPin(pin *forayv1.Pin) {
	key := keyOf(pin.Subject, pin.Aspect)
	s.recalled.pins[key] = pin
	s.repinned[key] = s.revision
	s.lastPin = s.revision
	if s.concluded != nil && s.finished == nil {
		s.results = s.digest()
	}
}

// lifted identifies the pin that a run holds. Lifting again names the same one.
// A run that holds none, as with no memory, names any pin that was set before it began.
func (s *State) lifted(held *forayv1.Pin) *forayv1.Pin {
	if held == nil {
		return &forayv1.Pin{SetAt: timestamppb.New(s.createdAt)}
	}
	if held.GetLifts() != nil {
		return held.Lifts
	}
	return &forayv1.Pin{Value: held.GetValue(), Note: held.GetNote(), User: held.GetUser(), SetAt: held.GetSetAt()}
}

// correctsSince returns the run from which the value that a new pin rejects showed as a change, or "".
func (s *State) correctsSince(pin *forayv1.Pin) string {
	key := keyOf(pin.Subject, pin.Aspect)
	if changes.Confirms(pin.Basis, s.pinned(pin.Basis, pin)) {
		return ""
	}
	if old := s.correction(key); old != nil && !changes.Differ(old.Basis, pin.Basis) {
		return old.CorrectsSince
	}
	if earlier := s.recalled.earlier[key]; len(earlier) > 0 && changes.Differ(earlier[0], pin.Basis) {
		return s.created.Since
	}
	return ""
}

// Aspect returns the run's aspect with a question, or nil.
func (s *State) Aspect(question string) *forayv1.Aspect {
	for _, aspect := range s.study.Aspects {
		if aspect.Question == question {
			return aspect
		}
	}
	return nil
}

// sourceChanged reports whether research now says something else than when a pin was set.
func (s *State) sourceChanged(basis, now *forayv1.Finding) bool {
	if basis == nil {
		return false
	}
	basis = proto.CloneOf(basis)
	basis.Subject = now.Subject
	basis.Aspect = now.Aspect
	return len(s.between([]*forayv1.Finding{basis}, []*forayv1.Finding{now})) > 0
}

// pinned returns the finding that a pin puts in place of a researched one.
func (s *State) pinned(f *forayv1.Finding, pin *forayv1.Pin) *forayv1.Finding {
	pinned := &forayv1.Finding{
		Id: f.Id, Key: f.Key, Subject: f.Subject, Aspect: f.Aspect, Status: supported, Origin: forayv1.Origin_ORIGIN_PINNED,
		Value: pin.Value, TypedValue: value.ParsePin(s.Aspect(f.Aspect), pin.Value), PagesRead: f.PagesRead,
		Reason: "Pinned by " + cmp.Or(pin.User, "a user") + ".", PinnedBy: pin.User, PinNote: pin.Note,
	}
	if pin.Note != "" {
		pinned.Reason += " " + pin.Note
	}
	recovered := pin.CorrectsSince != "" && changes.Confirms(f, pinned)
	if s.sourceChanged(pin.Basis, f) && !recovered {
		pinned.SourceChanged = true
		pinned.Evidence = f.Evidence
		pinned.Reason += fmt.Sprintf(" Its source has changed since, and now gives: %s", cmp.Or(f.Value, "no answer"))
	}
	return pinned
}
