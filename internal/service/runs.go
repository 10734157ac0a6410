package service

import (
	"context"

	"connectrpc.com/connect"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const (
	defaultPage = 20
	maxPage     = 200
)

func (s *operations) GetRun(ctx context.Context, req *forayv1.GetRunRequest) (*forayv1.GetRunResponse, error) {
	run, err := s.engine.Get(ctx, req.RunId)
	return &forayv1.GetRunResponse{Run: run}, err
}

func (s *operations) GetRunPart(
	ctx context.Context, req *forayv1.GetRunPartRequest,
) (*forayv1.GetRunPartResponse, error) {
	run, ended, err := s.engine.Part(ctx, req.RunId, req.Subjects)
	return &forayv1.GetRunPartResponse{Run: run, Cursor: int32(ended)}, err
}

func (s *operations) ListRuns(ctx context.Context, req *forayv1.ListRunsRequest) (*forayv1.ListRunsResponse, error) {
	size := min(int(req.PageSize), maxPage)
	if size <= 0 {
		size = defaultPage
	}
	res := &forayv1.ListRunsResponse{}
	for run, err := range s.engine.RunsAfter(ctx, req.PageToken) {
		if err != nil {
			return nil, err
		}
		if !matches(run, req) {
			continue
		}
		if len(res.Runs) == size {
			res.NextPageToken = res.Runs[size-1].Id
			break
		}
		res.Runs = append(res.Runs, run)
	}
	return res, nil
}

func (s *operations) WatchRun(
	ctx context.Context, req *forayv1.WatchRunRequest, stream *connect.ServerStream[forayv1.WatchRunResponse],
) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stop := context.AfterFunc(s.cfg.Stopping, cancel)
	defer stop()
	var cursor int32
	err := s.engine.Watch(ctx, req.RunId, func(summary *forayv1.Run, ended []*forayv1.TaskState) {
		known := min(len(ended), max(0, int(req.Cursor)-int(cursor)))
		cursor += int32(len(ended))
		summary.Study.Subjects = nil // thousands of them, and they never change
		err := stream.Send(&forayv1.WatchRunResponse{Summary: summary, Ended: ended[known:], Cursor: cursor})
		if err != nil {
			cancel()
		}
	})
	if err != nil && s.cfg.Stopping.Err() != nil {
		return errorf(connect.CodeUnavailable, "the server is stopping (watch again from the last cursor)")
	}
	return err
}
