package service

import (
	"cmp"
	"context"
	"errors"

	"connectrpc.com/connect"

	"github.com/foray/foray/internal/engine"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func (s *operations) SaveStudy(ctx context.Context, req *forayv1.SaveStudyRequest) (*forayv1.SaveStudyResponse, error) {
	if err := s.checkFolders(req.Saved.GetStudy()); err != nil {
		return nil, err
	}
	c := callerOf(ctx)
	if req.Saved != nil {
		req.Saved.User = c.Name
	}
	if req.AdoptRunId != "" {
		run, err := s.engine.Summary(ctx, req.AdoptRunId)
		if err != nil {
			return nil, err
		}
		if c.mayChange(run.User) != nil {
			return nil, denied("run %s is another's, and only an admin may give it to a study (save the study without it)",
				run.Id)
		}
	}
	saved, err := s.engine.Save(ctx, engine.Saving{
		Saved: req.Saved, OnlyNew: req.OnlyNew, KeepOwner: req.KeepOwner, Adopt: req.AdoptRunId, May: c.mayChange,
	})
	return &forayv1.SaveStudyResponse{Saved: saved}, err
}

func (s *operations) PauseStudy(
	ctx context.Context, req *forayv1.PauseStudyRequest,
) (*forayv1.PauseStudyResponse, error) {
	c := callerOf(ctx)
	saved, err := s.engine.PauseStudy(ctx, req.Name, req.Paused, c.Name, c.mayChange)
	return &forayv1.PauseStudyResponse{Saved: saved}, err
}

func (s *operations) RunStudy(ctx context.Context, req *forayv1.RunStudyRequest) (*forayv1.RunStudyResponse, error) {
	c := callerOf(ctx)
	check := func(saved *forayv1.SavedStudy) error {
		return cmp.Or(c.mayTouchStudy(saved.Name), c.mayRunStudy(saved.User), s.checkSources(saved.Study))
	}
	id, err := s.engine.RunStudy(ctx, engine.StudyStart{
		Name: req.Name, User: c.Name, RunID: req.RunId, Key: req.IdempotencyKey,
		Limits: req.Limits, Labels: s.labels(c), Unattended: c.Role == Mail, Check: check,
	})
	res := &forayv1.RunStudyResponse{Existed: errors.Is(err, engine.ErrExists)}
	if err != nil && !res.Existed {
		return nil, err
	}
	res.Run, err = s.engine.Summary(ctx, id)
	return res, err
}

func (s *operations) GetStudy(ctx context.Context, req *forayv1.GetStudyRequest) (*forayv1.GetStudyResponse, error) {
	return s.engine.Study(ctx, req.Name)
}

func (s *operations) ListStudyUpdates(
	ctx context.Context, req *forayv1.ListStudyUpdatesRequest,
) (*forayv1.ListStudyUpdatesResponse, error) {
	return s.engine.StudyUpdates(ctx, req)
}

func (s *operations) GetStudyHistory(
	ctx context.Context, req *forayv1.GetStudyHistoryRequest,
) (*forayv1.GetStudyHistoryResponse, error) {
	return s.engine.StudyHistory(ctx, req)
}

func (s *operations) ListStudies(
	ctx context.Context, _ *forayv1.ListStudiesRequest,
) (*forayv1.ListStudiesResponse, error) {
	saved, err := s.engine.Studies(ctx)
	return &forayv1.ListStudiesResponse{Saved: saved}, err
}

func (s *operations) DeleteStudy(
	ctx context.Context, req *forayv1.DeleteStudyRequest,
) (*forayv1.DeleteStudyResponse, error) {
	return &forayv1.DeleteStudyResponse{}, s.engine.DeleteStudy(ctx, req.Name, callerOf(ctx).mayChange)
}

func (s *operations) ReceiveWebhook(
	ctx context.Context, req *forayv1.ReceiveWebhookRequest,
) (res *forayv1.ReceiveWebhookResponse, err error) {
	c := callerOf(ctx)
	res = &forayv1.ReceiveWebhookResponse{}
	switch action := req.Action.(type) {
	case *forayv1.ReceiveWebhookRequest_StartStudy:
		if err := c.mayTouchStudy(action.StartStudy); err != nil {
			return nil, err
		}
		res.RunId, err = s.engine.StartSaved(ctx, action.StartStudy, req.WebhookId)
		// Senders share the ids, so what passes for a repeat may be another's run.
		if errors.Is(err, engine.ErrExists) && Refused(s.checkScope(ctx, c, res.RunId)) {
			return nil, denied("this webhook-id has started a run that is deleted, or of another study (use a new id)")
		}
	case *forayv1.ReceiveWebhookRequest_Answer:
		res.RunId = action.Answer.RunId
		if err := s.checkScope(ctx, c, res.RunId); err != nil {
			return nil, err
		}
		res.WaitId, err = s.engine.AnswerWebhook(ctx, req.WebhookId, action.Answer, c.checkOf(action.Answer.Verdict))
	default:
		return nil, errorf(connect.CodeInvalidArgument, "give start_study or answer")
	}
	if errors.Is(err, engine.ErrExists) {
		res.Repeated = true
		return res, nil
	}
	return res, err
}
