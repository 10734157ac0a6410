package service

import (
	"context"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/foray/foray/internal/engine/memory"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func (s *operations) PinCell(ctx context.Context, req *forayv1.PinCellRequest) (*forayv1.PinCellResponse, error) {
	asked := req.Pin
	pin := &forayv1.Pin{
		Subject: asked.GetSubject(), Aspect: asked.GetAspect(), Value: asked.GetValue(), Note: asked.GetNote(),
		User: callerOf(ctx).Name,
	}
	if err := s.engine.Pin(ctx, req.RunId, pin); err != nil {
		return nil, err
	}
	notices, err := s.engine.PinNotices(ctx, req.RunId, pin)
	return &forayv1.PinCellResponse{Notices: notices}, err
}

func (s *operations) GetCellHistory(
	ctx context.Context, req *forayv1.GetCellHistoryRequest,
) (*forayv1.GetCellHistoryResponse, error) {
	known, err := s.engine.MemoryOf(ctx, req.RunId, req.Subject)
	if err != nil {
		return nil, err
	}
	return &forayv1.GetCellHistoryResponse{Pin: known.Pin(req.Aspect), Entries: entries(known.History(req.Aspect))}, nil
}

func entries(facts []memory.Fact) (all []*forayv1.GetCellHistoryResponse_Entry) {
	for _, f := range facts {
		all = append(all, &forayv1.GetCellHistoryResponse_Entry{
			RunId: f.Lesson.RunId, Time: timestamppb.New(f.Lesson.At), Finding: f.Finding,
		})
	}
	return all
}

func (s *operations) ListMemory(
	ctx context.Context, req *forayv1.ListMemoryRequest,
) (*forayv1.ListMemoryResponse, error) {
	var subjects []memory.Subject
	var err error
	if req.Subject == "" {
		subjects, err = s.engine.Remembered(ctx)
	} else {
		subjects, err = s.namesakes(ctx, req.Subject)
	}
	if err != nil {
		return nil, err
	}
	res := &forayv1.ListMemoryResponse{}
	for _, known := range subjects {
		entry := &forayv1.ListMemoryResponse_Entry{
			Subject: labelOf(known),
			Facts:   int32(len(known.Facts())),
			Pins:    int32(len(known.Pins)),
			Runs:    int32(len(known.Lessons)),
		}
		if len(known.Lessons) > 0 {
			entry.LastRunId = known.Lessons[0].RunId
			entry.LastAt = timestamppb.New(known.Lessons[0].At)
		}
		res.Entries = append(res.Entries, entry)
	}
	return res, nil
}

func (s *operations) GetMemory(ctx context.Context, req *forayv1.GetMemoryRequest) (*forayv1.GetMemoryResponse, error) {
	known, err := s.remembered(ctx, req.Subject)
	if err != nil {
		return nil, err
	}
	res := &forayv1.GetMemoryResponse{Pins: known.Pins, Facts: entries(known.Facts())}
	for _, l := range known.Lessons {
		res.Lessons = append(res.Lessons, &forayv1.GetMemoryResponse_Lesson{
			RunId: l.RunId, Time: timestamppb.New(l.At), Hints: l.Hints, Goal: l.Goal, Plan: l.Plan,
		})
	}
	return res, nil
}

func (s *operations) ForgetMemory(
	ctx context.Context, req *forayv1.ForgetMemoryRequest,
) (*forayv1.ForgetMemoryResponse, error) {
	if req.Everything == (len(req.Subjects) > 0) {
		return nil, errorf(connect.CodeInvalidArgument, "give either subjects or everything")
	}
	subjects, err := s.toForget(ctx, req)
	if err != nil {
		return nil, err
	}
	res := &forayv1.ForgetMemoryResponse{}
	for _, known := range subjects {
		if err := s.engine.Forget(ctx, known); err != nil {
			return nil, err
		}
		res.Subjects = append(res.Subjects, labelOf(known))
	}
	return res, nil
}

func (s *operations) toForget(ctx context.Context, req *forayv1.ForgetMemoryRequest) ([]memory.Subject, error) {
	if req.Everything {
		return s.engine.Remembered(ctx)
	}
	var subjects []memory.Subject
	for _, text := range req.Subjects {
		known, err := s.remembered(ctx, text)
		if err != nil {
			return nil, err
		}
		subjects = append(subjects, known)
	}
	return subjects, nil
}

// remembered returns the one subject that a text names.
func (s *operations) remembered(ctx context.Context, text string) (memory.Subject, error) {
	found, err := s.namesakes(ctx, text)
	if err != nil {
		return memory.Subject{}, err
	}
	if len(found) > 1 {
		return memory.Subject{}, errorf(connect.CodeInvalidArgument, "%v", memory.Ambiguous(text, found))
	}
	return found[0], nil
}

// namesakes returns the subjects that a text names, which are at least one.
func (s *operations) namesakes(ctx context.Context, text string) ([]memory.Subject, error) {
	found, err := s.engine.FindMemory(ctx, text)
	if err == nil && len(found) == 0 {
		return nil, notRemembered(text)
	}
	return found, err
}

// labelOf names a subject as the API does, where plain goals have no name.
func labelOf(known memory.Subject) string {
	if known.Latest.GetName() == "" {
		return ""
	}
	return known.Label
}

func notRemembered(subject string) error {
	if subject == "" {
		return errorf(connect.CodeNotFound, "nothing is remembered of plain goals (see foray memory)")
	}
	return errorf(connect.CodeNotFound, "nothing is remembered of %.200q (see foray memory)", subject)
}
