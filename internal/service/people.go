package service

import (
	"cmp"
	"context"
	"slices"
	"time"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/foray/foray/internal/engine/people"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func (s *operations) ListPeople(
	ctx context.Context, _ *forayv1.ListPeopleRequest,
) (*forayv1.ListPeopleResponse, error) {
	c := callerOf(ctx)
	res := &forayv1.ListPeopleResponse{}
	return res, s.engine.People().Read(ctx, func(state *people.State) {
		for _, name := range state.Names() {
			if name == c.Name || c.has(toChangeAny) {
				res.People = append(res.People, personView(name, state.Person(name)))
			}
		}
	})
}

func personView(name string, p people.Person) *forayv1.Person {
	view := &forayv1.Person{Name: name, Role: p.Role, HasToken: p.HasToken}
	if !p.IdentifiedAt.IsZero() {
		view.IdentifiedAt = timestamppb.New(p.IdentifiedAt)
	}
	for _, session := range p.Sessions(time.Now()) {
		session = proto.CloneOf(session)
		session.TokenSeal = ""
		view.Sessions = append(view.Sessions, session)
	}
	return view
}

func noPerson(name string) error {
	return errorf(connect.CodeNotFound, "nobody is named %.80q (see foray people)", name)
}

func (s *operations) EndSessions(
	ctx context.Context, req *forayv1.EndSessionsRequest,
) (*forayv1.EndSessionsResponse, error) {
	c := callerOf(ctx)
	e := &forayv1.AccessEvent_Ended{Name: cmp.Or(req.Name, c.Name), SessionId: req.SessionId}
	if e.Name != c.Name && !c.has(toChangeAny) {
		return nil, denied("only an admin may end another's sessions")
	}
	res := &forayv1.EndSessionsResponse{}
	_, err := s.engine.People().Update(ctx, func(state *people.State) (*forayv1.AccessEvent, error) {
		if !slices.Contains(state.Names(), e.Name) {
			return nil, noPerson(e.Name)
		}
		res.Ended = 0
		for _, session := range state.Person(e.Name).Sessions(time.Now()) {
			if e.SessionId == "" || session.Id == e.SessionId {
				res.Ended++
			}
		}
		if res.Ended == 0 {
			return nil, nil
		}
		return &forayv1.AccessEvent{User: c.Name, Event: &forayv1.AccessEvent_Ended_{Ended: e}}, nil
	})
	return res, err
}

func (s *operations) RemovePerson(
	ctx context.Context, req *forayv1.RemovePersonRequest,
) (*forayv1.RemovePersonResponse, error) {
	var p people.Person
	known := false
	err := s.engine.People().Read(ctx, func(state *people.State) {
		p = state.Person(req.Name)
		known = slices.Contains(state.Names(), req.Name)
	})
	if err != nil {
		return nil, err
	}
	// Someone whose token went before roles were recorded is known only by their studies.
	studies, err := s.engine.Studies(ctx)
	owns := func(saved *forayv1.SavedStudy) bool { return saved.User == req.Name }
	switch {
	case err != nil:
		return nil, err
	case req.Name == "" || !known && !slices.ContainsFunc(studies, owns):
		return nil, noPerson(req.Name)
	case p.HasToken:
		return nil, errorf(connect.CodeInvalidArgument,
			"%s has a token, which would still work (take it out of the tokens file first)", req.Name)
	}
	e := &forayv1.AccessEvent_RoleChanged{Name: req.Name, Barred: true}
	err = s.accounts.changeRole(ctx, callerOf(ctx).Name, p, e)
	return &forayv1.RemovePersonResponse{Paused: e.Paused}, err
}

func (s *operations) GetAccessAudit(
	ctx context.Context, _ *forayv1.GetAccessAuditRequest, stream *connect.ServerStream[forayv1.GetAccessAuditResponse],
) error {
	records, err := s.engine.People().Audit(ctx)
	if err != nil {
		return err
	}
	for piece := range slices.Chunk(records, recordsAtOnce) {
		if err := stream.Send(&forayv1.GetAccessAuditResponse{Records: piece}); err != nil {
			return err
		}
	}
	return nil
}
