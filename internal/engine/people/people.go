// Package people keeps a pool's log of who may come in: roles, sessions, and
// the requests that came by Slack or e-mail. Every replica folds the same log.
package people

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/foray/foray/internal/engine/store"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// maxSessions is how many sessions a person keeps. A further one ends the oldest.
const maxSessions = 50

// Log is a pool's log, and this process's fold of it.
type Log struct {
	store store.Store
	name  string

	// turn guards the rest. It is a channel so that a request can give up while the store is slow.
	turn   chan struct{}
	cursor store.Cursor
	state  *State
}

// State is the fold of the log.
type State struct {
	people   map[string]*Person
	sessions map[string]*forayv1.Session
	inbound  map[string]*Inbound
}

// Person is what the log says of a name.
type Person struct {
	// Role, HasToken and Barred are as last recorded.
	Role             string
	HasToken, Barred bool
	// Identity is nil unless the identity provider has vouched for them since they were last barred.
	Identity     *forayv1.Identity
	IdentifiedAt time.Time

	sessions []*forayv1.Session
}

// Inbound is a request as it first arrived.
type Inbound struct {
	*forayv1.Inbound
	// Outcome is nil until it has been handled.
	Outcome *forayv1.AccessEvent_Handled
}

// Open returns the log of a pool. It reads nothing yet.
func Open(logs store.Store, pool string) *Log {
	return &Log{store: logs, name: "access." + pool, turn: make(chan struct{}, 1), state: newState()}
}

func newState() *State {
	return &State{people: map[string]*Person{}, sessions: map[string]*forayv1.Session{}, inbound: map[string]*Inbound{}}
}

// Read catches up with the log, and calls see, which must not keep the state.
func (l *Log) Read(ctx context.Context, see func(*State)) error {
	_, err := l.Update(ctx, func(s *State) (*forayv1.AccessEvent, error) {
		see(s)
		return nil, nil
	})
	return err
}

// Update catches up with the log, and appends what decide returns, if anything. After a conflict it decides again.
func (l *Log) Update(
	ctx context.Context, decide func(*State) (*forayv1.AccessEvent, error),
) (appended bool, err error) {
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return false, ctx.Err()
	}
	for {
		appended, err = l.try(ctx, decide)
		switch {
		case errors.Is(err, store.ErrRewound):
			l.cursor = store.Cursor{}
			l.state = newState()
		case !errors.Is(err, store.ErrConflict):
			return appended, err
		}
	}
}

func (l *Log) try(ctx context.Context, decide func(*State) (*forayv1.AccessEvent, error)) (_ bool, err error) {
	l.cursor, err = l.store.Read(ctx, l.name, l.cursor, l.state.apply)
	if err != nil {
		return false, err
	}
	event, err := decide(l.state)
	if err != nil || event == nil {
		return false, err
	}
	entry := store.Entry(time.Now(), &forayv1.Event{Event: &forayv1.Event_Access{Access: event}})
	l.cursor, err = l.store.Append(ctx, l.name, l.cursor, entry)
	if err != nil {
		return false, err
	}
	l.state.apply(entry)
	return true, nil
}

// Names returns everyone whom the log knows, sorted.
func (s *State) Names() []string { return slices.Sorted(maps.Keys(s.people)) }

// Person returns the zero Person for a name that the log does not know.
func (s *State) Person(name string) Person {
	if p := s.people[name]; p != nil {
		return *p
	}
	return Person{}
}

// Sessions returns a person's sessions that are in force, the oldest first.
func (p Person) Sessions(now time.Time) []*forayv1.Session {
	return slices.DeleteFunc(slices.Clone(p.sessions), func(s *forayv1.Session) bool { return expired(s, now) })
}

func expired(s *forayv1.Session, now time.Time) bool { return !now.Before(s.ExpiresAt.AsTime()) }

// Session returns a session that is in force, or nil.
func (s *State) Session(id string, now time.Time) *forayv1.Session {
	if session := s.sessions[id]; session != nil && !expired(session, now) {
		return session
	}
	return nil
}

// Inbound returns the request of a key, or nil.
func (s *State) Inbound(key string) *Inbound { return s.inbound[key] }

func (s *State) person(name string) *Person {
	if s.people[name] == nil {
		s.people[name] = &Person{}
	}
	return s.people[name]
}

func (s *State) apply(entry *forayv1.LogEntry) {
	at := entry.Time.AsTime()
	for _, event := range entry.Events {
		switch e := event.GetAccess().GetEvent().(type) {
		case *forayv1.AccessEvent_Started:
			s.start(at, e.Started)
		case *forayv1.AccessEvent_Ended_:
			id := e.Ended.SessionId
			s.end(s.person(e.Ended.Name), func(session *forayv1.Session) bool { return id == "" || session.Id == id })
		case *forayv1.AccessEvent_Identified_:
			p := s.person(e.Identified.Name)
			p.Identity = e.Identified.Identity
			p.IdentifiedAt = at
			p.Barred = false
		case *forayv1.AccessEvent_RoleChanged_:
			s.changeRole(e.RoleChanged)
		case *forayv1.AccessEvent_Received:
			s.inbound[e.Received.Key] = &Inbound{Inbound: e.Received}
		case *forayv1.AccessEvent_Handled_:
			if in := s.inbound[e.Handled.Key]; in != nil {
				in.Outcome = e.Handled
			}
		}
	}
}

func (s *State) start(at time.Time, session *forayv1.Session) {
	p := s.person(session.Name)
	s.end(p, func(old *forayv1.Session) bool { return expired(old, at) })
	if len(p.sessions) == maxSessions {
		oldest := p.sessions[0]
		s.end(p, func(old *forayv1.Session) bool { return old == oldest })
	}
	p.sessions = append(p.sessions, session)
	s.sessions[session.Id] = session
}

func (s *State) end(p *Person, match func(*forayv1.Session) bool) {
	var kept []*forayv1.Session
	for _, session := range p.sessions {
		if match(session) {
			delete(s.sessions, session.Id)
		} else {
			kept = append(kept, session)
		}
	}
	p.sessions = kept
}

func (s *State) changeRole(e *forayv1.AccessEvent_RoleChanged) {
	p := s.person(e.Name)
	p.Role = e.Role
	p.HasToken = e.HasToken
	if e.Role == "" {
		s.end(p, func(*forayv1.Session) bool { return true })
	}
	if e.Barred {
		p.Barred = true
		p.Identity = nil
	}
}
