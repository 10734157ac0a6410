package plan

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/domain/budget"
	"github.com/foray/foray/internal/text/cut"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// A wait's id stands for what was put up for review. When that changes, the wait is withdrawn
// and another is opened, so an approval that names its wait binds to what its sender was shown.

const pinnedSinceDraft = "a cell was pinned or unpinned after the message was written"

// renewReview withdraws the plan's open review, if any. The next dispatch asks again, with a new estimate.
func (b *Batch) renewReview(user, why string) {
	if w := b.s.planWait; w != nil {
		b.close(w, &forayv1.Answer{Verdict: withdrawn, User: user, Text: why})
	}
}

// changeOfTerms says what a resumption changes of the caps and the model that a plan is reviewed with, or is empty.
// What the day's budget leaves of the money cap does not count, since that never exceeds the cap that was asked for.
func (s *State) changeOfTerms(r Resumption) string {
	before := cmp.Or(s.askedCost, s.limits.GetCostMicros())
	after := cmp.Or(r.AskedCost, r.Limits.GetCostMicros())
	others := proto.CloneOf(r.Limits)
	others.CostMicros = s.limits.CostMicros
	who := cmp.Or(r.User, "a user")
	switch {
	case before != after:
		return fmt.Sprintf("%s changed the cap from %s to %s", who, budget.Dollars(before), budget.Dollars(after))
	case !proto.Equal(others, s.limits):
		return who + " changed the caps"
	case r.Model != s.model:
		return "the run's model changed"
	}
	return ""
}

// withdrawal says why a wait was withdrawn, or is empty if the log does not say.
func withdrawal(a *forayv1.Answer) string {
	if a.Edited {
		return cmp.Or(a.User, "a user") + " edited the plan"
	}
	return a.Text
}

func (s *State) planDigest() digest {
	// This cannot fail: all of the plan has been through the log.
	data, _ := proto.MarshalOptions{Deterministic: true}.Marshal(s.currentPlan())
	return sha256.Sum256(data)
}

// whyAgain says why a new wait of a task, or with none of the plan, follows an earlier one. It is empty if none does.
func (s *State) whyAgain(t *task) string {
	switch {
	case t != nil && t.redrafts:
		return "This is a new draft, because " + pinnedSinceDraft + "."
	case t != nil || s.lastReview == nil:
		return ""
	}
	a := s.lastReview.Answer
	if a.Verdict != rejected {
		return "This is asked again, because " + cmp.Or(withdrawal(a), "the run was resumed") + "."
	}
	why := "This is the same plan as before, which was "
	if s.planDigest() != s.reviewed {
		why = "This is a revised plan. The one before was "
	}
	if a.Expired {
		return why + "not approved in time."
	}
	return why + cut.Line(rejection(a), 400)
}

// renewDrafts has each message that waits for approval or another try written again, if a pin has outdated it.
// That takes a new task, since a task's journal keeps its first draft.
func (b *Batch) renewDrafts() {
	s := b.s
	for _, t := range s.outbox {
		drafted := t.status == suspended || t.status == pending && len(t.attempts) > 0
		if t.role != Sending || !drafted || t.firstBegan > s.lastPin {
			continue
		}
		for _, w := range t.asked {
			if w.Answer == nil {
				b.close(w, &forayv1.Answer{Verdict: withdrawn, Text: pinnedSinceDraft})
			}
		}
		b.plan(&forayv1.Event_Planned{Replaced: []string{t.spec.Id}})
		if t.spec.Send.Content == sendChanges && !s.hasChanges() {
			b.Notice(fmt.Sprintf("After a pin no change was left, so none was sent to %s.", t.spec.Send.Destination))
			continue
		}
		b.addSends(nil, func(send *forayv1.Send) bool { return proto.Equal(send, t.spec.Send) })
	}
}

// wasOutdated reports whether the latest task of a send that has ended was outdated.
func (s *State) wasOutdated(send *forayv1.Send) bool {
	for _, t := range slices.Backward(s.outbox) {
		if t.ended() && proto.Equal(t.spec.Send, send) {
			return t.outdated
		}
	}
	return false
}
