package engine

import (
	"context"
	"strings"
	"time"

	"github.com/foray/foray/internal/engine/store"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// triggersLinger is how much longer than runs the triggers' entries are kept. Senders repeat a webhook for days.
const triggersLinger = 7 * 24 * time.Hour

// shortenTriggers drops, from before cutoff, what the pool's log of saved studies and webhooks holds of
// deleted runs and removed studies. What people did to a study that is still saved stays.
func (o *Orchestrator) shortenTriggers(ctx context.Context, cutoff time.Time) error {
	entries, _, err := store.Entries(ctx, o.store, triggersLog(o.cfg.Pool))
	if err != nil || len(entries) == 0 {
		return err
	}
	cutoff = cutoff.Add(-triggersLinger)
	log := foldTriggers(o.cfg.Pool, entries, cutoff)
	if err := o.keepUnrecorded(ctx, log); err != nil {
		return err
	}
	var dead []string
	// The last entry stays, since the next is appended after it.
	for i, entry := range entries[:len(entries)-1] {
		if len(entry.Events) != 1 || !entry.Time.AsTime().Before(cutoff) {
			continue
		}
		runID, droppable := log.droppable(i, entry.Events[0].GetTrigger())
		if droppable && runID != "" {
			_, err := o.Summary(ctx, runID)
			if ignoreNotFound(err) != nil {
				return err
			}
			droppable = err != nil
		}
		if droppable {
			dead = append(dead, entry.Token)
		}
	}
	return o.store.Drop(ctx, triggersLog(o.cfg.Pool), dead)
}

// triggerLog is what decides which entries of the triggers' log can go.
type triggerLog struct {
	*triggers
	// needed holds the runs whose entries make a study what it is now.
	needed map[string]bool
	// claimed holds the runs that have a claim in the log.
	claimed map[string]bool
	// removed has, by name, the position of the latest removal of a study before the cutoff.
	removed map[string]int
}

func foldTriggers(pool string, entries []*forayv1.LogEntry, cutoff time.Time) triggerLog {
	log := triggerLog{
		triggers: &triggers{pool: pool},
		needed:   map[string]bool{}, claimed: map[string]bool{}, removed: map[string]int{},
	}
	log.reset()
	lastDue := map[string]string{}
	for i, entry := range entries {
		log.apply(entry)
		for _, e := range entry.Events {
			if c := e.GetTrigger().GetClaimed(); c != nil {
				log.claimed[c.RunId] = true
				if c.DueAt != nil {
					lastDue[c.Name] = c.RunId
				}
			}
			if name := e.GetTrigger().GetDeleted(); name != "" && entry.Time.AsTime().Before(cutoff) {
				log.removed[name] = i
			}
		}
	}
	for name, st := range log.studies {
		log.needed[lastDue[name]] = true
		log.needed[st.lastClaim] = true
		log.needed[st.lastRun()] = true
	}
	for id, c := range log.claims {
		if !c.refused {
			log.needed[id] = true
			delete(log.removed, c.Name)
		}
	}
	return log
}

// keepUnrecorded keeps the runs that only this log knows to have been a study's.
func (o *Orchestrator) keepUnrecorded(ctx context.Context, log triggerLog) error {
	for _, st := range log.studies {
		history, err := o.markDeleted(ctx, st.ref)
		if err != nil {
			return err
		}
		recorded := map[string]bool{}
		for _, r := range history.Records() {
			recorded[r.Run.RunId] = true
		}
		for _, m := range st.members {
			log.needed[m.id] = log.needed[m.id] || !recorded[m.id]
		}
	}
	return nil
}

// droppable reports whether the event at a position can go: at once, or if it names a run, once that is gone.
// A removal always stays, and a settlement outlasts its claim, so that a replica which
// reads while entries are dropped never sees a removed study or a settled claim as live.
func (log triggerLog) droppable(position int, event *forayv1.TriggerEvent) (runID string, droppable bool) {
	switch e := event.GetEvent().(type) {
	case *forayv1.TriggerEvent_Saved:
		return "", position < log.removed[e.Saved.Name]
	case *forayv1.TriggerEvent_Paused_:
		return "", position < log.removed[e.Paused.Name]
	case *forayv1.TriggerEvent_Addressed_:
		return "", position < log.removed[e.Addressed.Name]
	case *forayv1.TriggerEvent_Joined_:
		if position < log.removed[e.Joined.Study.GetName()] {
			return "", true
		}
		return e.Joined.RunId, !e.Joined.Adopted && !log.needed[e.Joined.RunId]
	case *forayv1.TriggerEvent_Claimed_:
		return e.Claimed.RunId, !log.needed[e.Claimed.RunId]
	case *forayv1.TriggerEvent_Settled_:
		return "", !log.claimed[e.Settled.RunId]
	case *forayv1.TriggerEvent_Aimed_:
		return e.Aimed.RunKey[:max(0, strings.LastIndexByte(e.Aimed.RunKey, '-'))], true
	}
	return "", false
}
