package people

import (
	"slices"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/foray/foray/bus"
	"github.com/foray/foray/internal/engine/store"
	"github.com/foray/foray/internal/testenv"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func TestShorteningChangesNobodysAccess(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx := t.Context()
	b, err := bus.Open(ctx, bus.Config{URL: testenv.NATS(t)})
	must(err)
	defer b.Close()
	logs, err := store.Open(ctx, b, "")
	must(err)
	log := Open(logs, "default")
	add := func(e *forayv1.AccessEvent) {
		_, err := log.Update(ctx, func(*State) (*forayv1.AccessEvent, error) { return e, nil })
		must(err)
	}
	signInAndOut := func(name string, life time.Duration) {
		session := &forayv1.Session{Id: name, Name: name, ExpiresAt: timestamppb.New(time.Now().Add(life))}
		add(&forayv1.AccessEvent{Event: &forayv1.AccessEvent_Started{Started: session}})
		ended := &forayv1.AccessEvent_Ended{Name: name}
		add(&forayv1.AccessEvent{User: name, Event: &forayv1.AccessEvent_Ended_{Ended: ended}})
	}
	receive := func(key string) {
		add(&forayv1.AccessEvent{Event: &forayv1.AccessEvent_Received{Received: &forayv1.Inbound{Key: key, User: key}}})
	}
	for _, group := range []string{"former", "present"} {
		e := &forayv1.AccessEvent_Identified{Name: "ann", Identity: &forayv1.Identity{Groups: []string{group}}}
		add(&forayv1.AccessEvent{Event: &forayv1.AccessEvent_Identified_{Identified: e}})
	}
	barred := &forayv1.AccessEvent_RoleChanged{Name: "cy", Barred: true}
	add(&forayv1.AccessEvent{User: "ops", Event: &forayv1.AccessEvent_RoleChanged_{RoleChanged: barred}})
	signInAndOut("ann", -time.Hour)
	signInAndOut("bo", time.Hour)
	receive("old")
	cutoff := time.Now()
	receive("new")
	receive("last")
	must(log.Shorten(ctx, cutoff))

	records, err := log.Audit(ctx)
	must(err)
	var kept []string
	for _, r := range records {
		kept = append(kept, r.Action+" "+r.User)
	}
	want := []string{"identified ann", "removed ops", "signed_in bo", "signed_out bo", "received new", "received last"}
	if !slices.Equal(kept, want) {
		t.Errorf("the log keeps %q", kept)
	}
	must(Open(logs, "default").Read(ctx, func(s *State) {
		groups := s.Person("ann").Identity.GetGroups()
		if s.Session("bo", cutoff) != nil || !s.Person("cy").Barred || !slices.Equal(groups, []string{"present"}) {
			t.Errorf("a new replica reads %v", s.people)
		}
	}))
	receive("after")
}
