package people

import (
	"context"
	"time"

	"github.com/foray/foray/internal/engine/store"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Shorten drops, from before cutoff, the requests, the sessions that had expired by then, and the identities
// that a later sign-in replaced. Changes of role stay.
func (l *Log) Shorten(ctx context.Context, cutoff time.Time) error {
	entries, _, err := store.Entries(ctx, l.store, l.name)
	if err != nil || len(entries) == 0 {
		return err
	}
	latestIdentity := map[string]int{}
	for i, entry := range entries {
		if e := eventOf(entry).GetIdentified(); e != nil {
			latestIdentity[e.Name] = i
		}
	}
	var dead []string
	keepsSession := map[string]bool{}
	// The last entry stays, since the next is appended after it.
	for i, entry := range entries[:len(entries)-1] {
		if !entry.Time.AsTime().Before(cutoff) {
			break
		}
		droppable := false
		switch e := eventOf(entry).GetEvent().(type) {
		case *forayv1.AccessEvent_Started:
			droppable = expired(e.Started, cutoff)
			keepsSession[e.Started.Name] = keepsSession[e.Started.Name] || !droppable
		case *forayv1.AccessEvent_Ended_:
			droppable = !keepsSession[e.Ended.Name] // or that session would be in force again
		case *forayv1.AccessEvent_Identified_:
			droppable = i < latestIdentity[e.Identified.Name]
		case *forayv1.AccessEvent_Received, *forayv1.AccessEvent_Handled_:
			droppable = true
		}
		if droppable {
			dead = append(dead, entry.Token)
		}
	}
	return l.store.Drop(ctx, l.name, dead)
}

// eventOf returns nil for an entry that Update did not write.
func eventOf(entry *forayv1.LogEntry) *forayv1.AccessEvent {
	if len(entry.Events) != 1 {
		return nil
	}
	return entry.Events[0].GetAccess()
}
