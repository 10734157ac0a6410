package service

import (
	"cmp"
	"context"
	"regexp"
	"time"

	"connectrpc.com/connect"

	"github.com/foray/foray/internal/domain/budget"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func (s *operations) ListWorkers(
	ctx context.Context, _ *forayv1.ListWorkersRequest,
) (*forayv1.ListWorkersResponse, error) {
	workers, err := s.engine.Workers(ctx)
	return &forayv1.ListWorkersResponse{Workers: workers}, err
}

func (s *operations) ListQueues(
	ctx context.Context, _ *forayv1.ListQueuesRequest,
) (*forayv1.ListQueuesResponse, error) {
	queues, err := s.engine.Queues(ctx)
	return &forayv1.ListQueuesResponse{Queues: queues}, err
}

func (s *operations) GetHealth(context.Context, *forayv1.GetHealthRequest) (*forayv1.GetHealthResponse, error) {
	res := &forayv1.GetHealthResponse{}
	for _, f := range s.engine.Faults() {
		res.Faults = append(res.Faults,
			&forayv1.StoreFault{Store: f.Store, Full: f.Full, Summary: f.Summary, Advice: f.Advice})
	}
	return res, nil
}

// poolName matches shared and private pools. The name becomes one token of a NATS subject.
var poolName = regexp.MustCompile(`^[\w-]{1,80}$`)

func (s *operations) GetPool(ctx context.Context, req *forayv1.GetPoolRequest) (*forayv1.GetPoolResponse, error) {
	pool := cmp.Or(req.Pool, s.engine.Pool())
	if !poolName.MatchString(pool) {
		return nil, errorf(connect.CodeInvalidArgument, "%.80q cannot name a pool (use letters, digits and dashes)", pool)
	}
	served, err := s.engine.Served(ctx, pool)
	return &forayv1.GetPoolResponse{Served: served}, err
}

func (s *operations) GetUsage(ctx context.Context, req *forayv1.GetUsageRequest) (*forayv1.GetUsageResponse, error) {
	type group = map[string]*forayv1.Usage
	u := &forayv1.GetUsageResponse{
		Total: &forayv1.Usage{}, ByDay: group{}, ByUser: group{}, ByModel: group{}, ByKind: group{}, ByRun: group{},
	}
	from := ""
	if req.Days > 0 {
		from = time.Now().UTC().AddDate(0, 0, 1-int(req.Days)).Format(time.DateOnly)
	}
	for run, err := range s.engine.ChargedSince(ctx, from) {
		if err != nil {
			return nil, err
		}
		for _, c := range run.Charges {
			if c.Day < from {
				continue
			}
			budget.Add(u.Total, c.Usage)
			budget.AddTo(u.ByDay, c.Day, c.Usage)
			budget.AddTo(u.ByUser, cmp.Or(run.User, "(unknown)"), c.Usage)
			budget.AddTo(u.ByModel, cmp.Or(c.Model, "(tools)"), c.Usage)
			budget.AddTo(u.ByKind, c.Kind, c.Usage)
			budget.AddTo(u.ByRun, run.Id, c.Usage)
		}
	}
	return u, nil
}
