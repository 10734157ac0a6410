package orchestrator

import (
	"context"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// SaveStudy adds a saved study to the pool, or replaces the one of that name,
// and returns it as Studies would. It belongs to saved.User. If may is not nil,
// it is given the owner of the one to be replaced, and its error stops that.
//
// The study is checked as a submission is. But an orchestrator that has heard of
// no worker is only a way to the store: it leaves the checks that depend on a
// deployment, such as of models, to whichever starts the study.
func (o *Orchestrator) SaveStudy(
	ctx context.Context, saved *forayv1.SavedStudy, may func(owner string) error,
) (*forayv1.SavedStudy, error) {
	return o.engine.SaveStudy(ctx, saved, may)
}

// Studies returns the pool's saved studies, by name. The caller must not change them.
func (o *Orchestrator) Studies(ctx context.Context) ([]*forayv1.SavedStudy, error) {
	return o.engine.Studies(ctx)
}

// DeleteStudy removes a saved study, and leaves its runs. may is as in SaveStudy.
func (o *Orchestrator) DeleteStudy(ctx context.Context, name string, may func(owner string) error) error {
	return o.engine.DeleteStudy(ctx, name, may)
}

// StartSaved starts a saved study for a webhook, whose id is delivery. If that
// id has started a run before, even one since deleted, it returns that run's
// id with ErrExists. After any other error, the same id may try again.
func (o *Orchestrator) StartSaved(ctx context.Context, name, delivery string) (runID string, err error) {
	return o.engine.StartSaved(ctx, name, delivery)
}

// AnswerWebhook is Answer for a webhook, whose id is delivery, and returns the
// id of the wait. A repeat returns it with ErrExists. The first arrival decides
// which wait the webhook is for, so no repeat can close a later one, even if
// that arrival closed none.
func (o *Orchestrator) AnswerWebhook(
	ctx context.Context, delivery string, req *forayv1.AnswerWaitRequest,
) (waitID string, err error) {
	return o.engine.AnswerWebhook(ctx, delivery, req, nil)
}
