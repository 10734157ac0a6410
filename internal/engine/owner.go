package engine

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/foray/foray/internal/engine/people"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// People returns the log of the people who use the pool.
func (o *Orchestrator) People() *people.Log { return o.people }

func errOrphaned(saved *forayv1.SavedStudy) error {
	return refuse("the study is paused, because its owner %s lost the right to start runs "+
		"(an admin takes it over with foray study resume %s)", saved.User, saved.Name)
}

// OrphanStudies pauses the saved studies of an owner who may no longer start runs, and returns all their names.
func (o *Orchestrator) OrphanStudies(ctx context.Context, owner, user string) (names []string, err error) {
	s := &o.triggers
	for more := true; more && err == nil; {
		err = o.updateTriggers(ctx, time.Now(), func() (*forayv1.TriggerEvent, error) {
			names = slices.DeleteFunc(slices.Sorted(maps.Keys(s.studies)), func(name string) bool {
				return s.studies[name].User != owner
			})
			i := slices.IndexFunc(names, func(name string) bool { return !s.studies[name].orphaned })
			more = i >= 0
			if !more {
				return nil, nil
			}
			e := &forayv1.TriggerEvent_Paused{Name: names[i], Paused: true, Orphaned: true}
			return &forayv1.TriggerEvent{User: user, Event: &forayv1.TriggerEvent_Paused_{Paused: e}}, nil
		}, nil)
	}
	return names, err
}

func addressHash(tag string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(tag))) }

// SetStudyAddress makes tag the secret of a saved study's e-mail address. With
// none, the study has no address. may is as Saving.May.
func (o *Orchestrator) SetStudyAddress(ctx context.Context, name, tag, user string, may func(string) error) error {
	e := &forayv1.TriggerEvent_Addressed{Name: name}
	if tag != "" {
		e.Sha256 = addressHash(tag)
	}
	return o.updateTriggers(ctx, time.Now(), func() (*forayv1.TriggerEvent, error) {
		_, err := o.triggers.toChange(name, may)
		return &forayv1.TriggerEvent{User: user, Event: &forayv1.TriggerEvent_Addressed_{Addressed: e}}, err
	}, nil)
}

// StudyAt returns the name of the saved study whose address has a tag, or "".
func (o *Orchestrator) StudyAt(ctx context.Context, tag string) (name string, err error) {
	hash := addressHash(tag)
	err = o.updateTriggers(ctx, time.Now(), nil, func() {
		for _, st := range o.triggers.studies {
			if st.address == hash {
				name = st.Name
			}
		}
	})
	return name, err
}

func (s *triggers) setAddress(at *timestamppb.Timestamp, user string, e *forayv1.TriggerEvent_Addressed) {
	st := s.studies[e.Name]
	if st == nil {
		return
	}
	st.address = e.Sha256
	if e.Sha256 == "" {
		st.note(at, user, "address_removed", "")
	} else {
		st.note(at, user, "address_made", "")
	}
}
