package engine

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// webhookUser is recorded as who did something. No token's name has a colon.
func webhookUser(delivery string) string { return "webhook:" + delivery }

// StartSaved starts a saved study for a webhook, whose id is delivery. If that
// id has started a run before, even one since deleted, it returns that run's
// id with ErrExists. After any other error, the same id may try again.
func (o *Orchestrator) StartSaved(ctx context.Context, name, delivery string) (runID string, err error) {
	if err := checkDelivery(delivery); err != nil {
		return "", err
	}
	for {
		var next *forayv1.TriggerEvent_Claimed
		var c *claim
		now := time.Now()
		err := o.updateTriggers(ctx, now, func() (event *forayv1.TriggerEvent, err error) {
			runID = o.triggers.started[delivery]
			if runID != "" {
				return nil, ErrExists
			}
			next, err = o.claimFor(name, delivery, now)
			return claimEvent(next), err
		}, func() { c = o.triggers.claims[next.GetRunId()] })
		if err != nil {
			return runID, err
		}
		if c != nil {
			// A sender that hangs up must not leave half a submission.
			return c.RunId, o.launch(context.WithoutCancel(ctx), c, now)
		}
		select { // until the same delivery, elsewhere, has its outcome
		case <-ctx.Done():
			return "", ctx.Err()
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// claimFor returns what to claim for a webhook, or nil while another process holds its claim.
func (o *Orchestrator) claimFor(name, delivery string, now time.Time) (*forayv1.TriggerEvent_Claimed, error) {
	for _, other := range o.triggers.claims {
		if other.Delivery != delivery || other.refused {
			continue
		}
		if now.Sub(other.renewed) < lease {
			return nil, nil
		}
		return other.TriggerEvent_Claimed, nil
	}
	st := o.triggers.studies[name]
	if st == nil {
		return nil, noStudy(name)
	}
	if st.orphaned {
		return nil, errOrphaned(st.SavedStudy)
	}
	id := fmt.Sprintf("%s-hook-%.8x", name, sha256.Sum256([]byte(o.cfg.Pool+" "+delivery)))
	return &forayv1.TriggerEvent_Claimed{Name: name, RunId: id, Delivery: delivery}, nil
}

func checkDelivery(delivery string) error {
	if delivery == "" {
		return refuse("a webhook needs an id")
	}
	return checkText("a webhook's id", delivery)
}

// AnswerWebhook is Answer for a webhook, whose id is delivery, and returns the
// id of the wait. A repeat returns it with ErrExists. The first arrival decides
// which wait the webhook is for, so no repeat can close a later one, even if
// that arrival closed none.
func (o *Orchestrator) AnswerWebhook(
	ctx context.Context, delivery string, req *forayv1.AnswerWaitRequest, may WaitCheck,
) (waitID string, err error) {
	if err := cmp.Or(checkDelivery(delivery), checkText("a wait's id", req.WaitId)); err != nil {
		return "", err
	}
	run, missing := o.Get(ctx, req.RunId)
	if missing != nil && !errors.Is(missing, ErrNotFound) {
		return "", missing
	}
	user := webhookUser(delivery)
	s := &o.triggers
	target := &forayv1.TriggerEvent_Aimed{Delivery: delivery, RunKey: run.GetKey(), WaitId: meantWait(run, req)}
	err = o.updateTriggers(ctx, time.Now(), func() (*forayv1.TriggerEvent, error) {
		if s.targets[delivery] != nil {
			return nil, nil
		}
		return &forayv1.TriggerEvent{Event: &forayv1.TriggerEvent_Aimed_{Aimed: target}}, nil
	}, func() { target = s.targets[delivery] })
	switch {
	case err != nil || missing != nil:
		return "", cmp.Or(err, missing)
	case target.RunKey != run.Key:
		return "", refuse("this webhook's id was first sent for another run, or before this one began " +
			"(send it with a new id)")
	case target.WaitId == "" && req.WaitId != "":
		return "", refuse("when this webhook first came, run %s had no wait %.40q "+
			"(see foray waits, and send it with a new id)", run.Id, req.WaitId)
	case target.WaitId == "":
		return "", refuse("when this webhook first came, run %s did not have exactly one open wait that it fits "+
			"(name a wait_id, under a new webhook id)", run.Id)
	case slices.ContainsFunc(run.Answered, func(w *forayv1.Wait) bool { return w.Answer.GetIdempotencyKey() == user }):
		return target.WaitId, ErrExists
	}
	_, err = o.AnswerIf(context.WithoutCancel(ctx), user, &forayv1.AnswerWaitRequest{
		RunId: run.Id, WaitId: target.WaitId, Verdict: req.Verdict, Text: req.Text, IdempotencyKey: user,
	}, may)
	return target.WaitId, err
}

// meantWait returns the id of the wait that a request names, if it has opened, or
// else of the only open one that its verdict fits. Otherwise it returns "".
func meantWait(run *forayv1.Run, req *forayv1.AnswerWaitRequest) (id string) {
	if req.WaitId != "" {
		opened := slices.Concat(run.GetWaits(), run.GetAnswered())
		if slices.ContainsFunc(opened, func(w *forayv1.Wait) bool { return w.Id == req.WaitId }) {
			return req.WaitId
		}
		return ""
	}
	for _, w := range run.GetWaits() {
		if (w.Kind == forayv1.WaitKind_WAIT_KIND_QUESTION) != (req.Verdict == forayv1.Verdict_VERDICT_ANSWERED) {
			continue
		}
		if id != "" {
			return ""
		}
		id = w.Id
	}
	return id
}
