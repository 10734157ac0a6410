package service

import (
	"context"
	"errors"
	"time"

	"connectrpc.com/connect"

	"github.com/foray/foray/internal/engine/people"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Identify records what the identity provider says of someone, and returns their name if they have a role.
func (a *Accounts) Identify(ctx context.Context, id *forayv1.Identity) (name string, err error) {
	d := a.current()
	name = d.Team.NameAt(id.Address)
	role := d.ruled(name, people.Person{Identity: id})
	_, err = a.log().Update(ctx, func(s *people.State) (*forayv1.AccessEvent, error) {
		known := s.Person(name).Identity
		if known.GetIssuer() == id.Issuer && known.Subject != id.Subject {
			return nil, denied("%s has signed in before from another account "+
				"(if the address has changed hands, an admin must first remove that person)", id.Address)
		}
		if known == nil && role == "" { // a stranger must not be able to grow the log
			return nil, nil
		}
		e := &forayv1.AccessEvent_Identified{Name: name, Identity: id}
		return &forayv1.AccessEvent{Event: &forayv1.AccessEvent_Identified_{Identified: e}}, nil
	})
	if err == nil {
		_, err = a.reconcile(ctx, name)
	}
	if err == nil && role == "" {
		err = denied("%s has no role here (ask whoever runs foray for one)", id.Address)
	}
	return name, a.coded(err)
}

// StartSession records a session of someone whose token or identity has been checked.
func (a *Accounts) StartSession(ctx context.Context, session *forayv1.Session) error {
	_, err := a.log().Update(ctx, func(*people.State) (*forayv1.AccessEvent, error) {
		return &forayv1.AccessEvent{Event: &forayv1.AccessEvent_Started{Started: session}}, nil
	})
	return a.coded(err)
}

// ErrSignedOut is the error for a session that is not in force.
var ErrSignedOut = connect.NewError(connect.CodeUnauthenticated, errors.New("you are signed out (sign in again)"))

// Session returns a session that is in force, as of this moment at every replica. For one that
// the identity provider vouched for, it also returns the caller. That of a token is the token's.
func (a *Accounts) Session(ctx context.Context, id string) (session *forayv1.Session, c Caller, err error) {
	d := a.current()
	err = a.log().Read(ctx, func(s *people.State) {
		session = s.Session(id, time.Now())
		if session == nil || session.TokenSeal != "" {
			return
		}
		p := s.Person(session.Name)
		if d.Team.SignIn != nil && d.Team.NameAt(p.Identity.GetAddress()) == session.Name {
			c = Caller{Name: session.Name, Role: d.ruled(session.Name, p), SelfReview: d.SelfReview}
		}
	})
	switch {
	case err != nil:
		return nil, c, a.coded(err)
	case session == nil || session.TokenSeal == "" && c.Role == "":
		return nil, c, ErrSignedOut
	}
	return session, c, nil
}
