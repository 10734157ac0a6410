package orchestrator

import (
	"context"
	"crypto/sha256"
	"fmt"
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
	for s := o.shelf(); ; {
		var next *forayv1.TriggerEvent_Claimed
		var c *claim
		now := time.Now()
		err := o.shelve(ctx, s, now, func() (*forayv1.TriggerEvent, error) {
			if next, runID = nil, s.started[delivery]; runID != "" {
				return nil, ErrExists
			}
			for _, other := range s.claims {
				if other.Delivery == delivery && !other.refused {
					if now.Sub(other.renewed) >= lease {
						next = other.TriggerEvent_Claimed
					}
					return claiming(next), nil
				}
			}
			if s.studies[name] == nil {
				return nil, noStudy(name)
			}
			id := fmt.Sprintf("%s-hook-%.8x", name, sha256.Sum256([]byte(o.cfg.Pool+" "+delivery)))
			next = &forayv1.TriggerEvent_Claimed{Name: name, RunId: id, Delivery: delivery}
			return claiming(next), nil
		}, func() { c = s.claims[next.GetRunId()] })
		if err != nil {
			return runID, err
		}
		if c != nil {
			// A sender that hangs up must not leave half a submission.
			return c.RunId, o.launch(context.WithoutCancel(ctx), s, c, now)
		}
		select { // until the same delivery, elsewhere, has its outcome
		case <-ctx.Done():
			return "", ctx.Err()
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func checkDelivery(delivery string) error {
	if delivery == "" {
		return refuse("a webhook needs an id")
	}
	return checkText("a webhook's id", delivery)
}
