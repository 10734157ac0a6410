package service

import (
	"context"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/domain/study"
	"github.com/foray/foray/internal/engine"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func (s *operations) CancelRun(ctx context.Context, req *forayv1.CancelRunRequest) (*forayv1.CancelRunResponse, error) {
	return &forayv1.CancelRunResponse{}, s.engine.Cancel(ctx, req.RunId, callerOf(ctx).Name)
}

func (s *operations) DeleteRun(ctx context.Context, req *forayv1.DeleteRunRequest) (*forayv1.DeleteRunResponse, error) {
	inDoubt, err := s.engine.Delete(ctx, req.RunId, callerOf(ctx).Name)
	return &forayv1.DeleteRunResponse{BlobsInDoubt: int32(inDoubt)}, err
}

func (s *operations) PauseRun(ctx context.Context, req *forayv1.PauseRunRequest) (*forayv1.PauseRunResponse, error) {
	return &forayv1.PauseRunResponse{}, s.engine.Pause(ctx, req.RunId, callerOf(ctx).Name)
}

func (s *operations) SteerRun(ctx context.Context, req *forayv1.SteerRunRequest) (*forayv1.SteerRunResponse, error) {
	return &forayv1.SteerRunResponse{}, s.engine.Steer(ctx, req.RunId, req.Text, callerOf(ctx).Name)
}

func (s *operations) ResumeRun(ctx context.Context, req *forayv1.ResumeRunRequest) (*forayv1.ResumeRunResponse, error) {
	run, err := s.engine.Summary(ctx, req.RunId)
	if err != nil {
		return nil, err
	}
	if req.RedoSubject != "" && req.RedoAspect == "" {
		return nil, errorf(connect.CodeInvalidArgument, "give the question of the cell to research again")
	}
	asksMore := proto.Size(req.Limits)+proto.Size(req.Add) > 0 || req.RedoAspect != ""
	// An engine that is not yet running is about to take the run over from a process that died.
	if s.engine.Running() && run.Status == forayv1.RunStatus_RUN_STATUS_RUNNING && !asksMore {
		return &forayv1.ResumeRunResponse{}, nil
	}
	for _, limits := range []*forayv1.Limits{req.Limits, req.Add, req.AddTo} {
		if _, err := study.Normalize(&forayv1.Study{Goal: "limits", Limits: limits}); err != nil {
			return nil, invalid(err)
		}
	}
	return &forayv1.ResumeRunResponse{}, s.engine.Resume(ctx, run.Id, engine.Resumption{
		User: callerOf(ctx).Name, Limits: req.Limits, Retry: req.Retry, Add: req.Add, AddTo: req.AddTo,
		Subject: req.RedoSubject, Aspect: req.RedoAspect,
	})
}

func (s *operations) ListDestinations(
	context.Context, *forayv1.ListDestinationsRequest,
) (*forayv1.ListDestinationsResponse, error) {
	return &forayv1.ListDestinationsResponse{Destinations: s.engine.Destinations()}, nil
}

func (s *operations) ListWaits(ctx context.Context, _ *forayv1.ListWaitsRequest) (*forayv1.ListWaitsResponse, error) {
	waits, err := s.engine.Waits(ctx)
	return &forayv1.ListWaitsResponse{Waits: waits}, err
}

func (s *operations) AnswerWait(
	ctx context.Context, req *forayv1.AnswerWaitRequest,
) (*forayv1.AnswerWaitResponse, error) {
	if err := s.checkFoldersOfPart(req.Edit); err != nil {
		return nil, err
	}
	c := callerOf(ctx)
	req.Via = c.Via
	closed, err := s.engine.AnswerIf(ctx, c.Name, req, c.checkOf(req.Verdict))
	return &forayv1.AnswerWaitResponse{Waits: closed}, err
}
