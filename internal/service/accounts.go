package service

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/foray/foray/internal/config/team"
	"github.com/foray/foray/internal/engine/people"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// groupsLife is how long a person's groups count for Slack and e-mail, which the identity provider never sees.
const groupsLife = 30 * 24 * time.Hour

// Directory is who has which role, by this process's tokens and settings.
type Directory struct {
	// Tokens holds the roles of each name's tokens.
	Tokens map[string][]Role
	Team   team.Config
	// Partial says that it may lack people who have not left, so nobody counts as removed for that.
	Partial bool
	// SelfReview is given to every Caller.
	SelfReview bool
}

// Accounts turns what a front end has verified into a Caller. It is not on the network: only
// the front ends of this process have it. Its errors have codes, as those of a Client do.
type Accounts struct {
	ops       *operations
	directory atomic.Pointer[Directory]
}

// Accounts returns the service's accounts. They know nobody until SetDirectory.
func (s *Service) Accounts() *Accounts { return s.ops.accounts }

// SetDirectory replaces the directory. Reconcile then acts on what has changed.
func (a *Accounts) SetDirectory(d Directory) { a.directory.Store(&d) }

func (a *Accounts) current() *Directory {
	if d := a.directory.Load(); d != nil {
		return d
	}
	return &Directory{}
}

func (a *Accounts) log() *people.Log { return a.ops.engine.People() }

func (a *Accounts) coded(err error) error { return readable(a.ops.coded(err)) }

// ruled returns the highest role that the settings give to a person.
func (d *Directory) ruled(name string, p people.Person) (role Role) {
	if p.Barred {
		return ""
	}
	for _, word := range d.Team.RolesOf(name, p.Identity.GetGroups()) {
		role = higher(role, Role(word))
	}
	return role
}

// highest returns a person's highest role, by their tokens and the settings.
func (d *Directory) highest(name string, p people.Person) Role {
	role := d.ruled(name, p)
	for _, ofToken := range d.Tokens[name] {
		role = higher(role, ofToken)
	}
	return role
}

// Named returns the caller for a person whom a Slack user or an e-mail address stands for.
func (a *Accounts) Named(ctx context.Context, name, via string) (Caller, error) {
	d := a.current()
	// Whoever acts must be on record, or their removal would go unnoticed.
	p, err := a.reconcile(ctx, name)
	if err != nil {
		return Caller{}, a.coded(err)
	}
	if time.Since(p.IdentifiedAt) > groupsLife {
		p.Identity = nil
	}
	c := Caller{Name: name, Role: d.highest(name, p), Via: via, SelfReview: d.SelfReview}
	switch {
	case c.Role != "":
		return c, nil
	case d.Team.SignIn != nil:
		return c, a.coded(denied("%s has no role here (sign in on the web page, so that your groups are known)", name))
	}
	return c, a.coded(denied("%s has no role here (ask whoever runs foray for one)", name))
}

// Reconcile records the roles that the directory now gives, and pauses the
// saved studies of whoever may no longer start runs. Any number of replicas may do so at once.
func (a *Accounts) Reconcile(ctx context.Context) error {
	d := a.current()
	names := slices.Concat(slices.Collect(maps.Keys(d.Tokens)), d.Team.Names())
	if err := a.log().Read(ctx, func(s *people.State) { names = append(names, s.Names()...) }); err != nil {
		return err
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if _, err := a.reconcile(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

func (a *Accounts) reconcile(ctx context.Context, name string) (p people.Person, err error) {
	d := a.current()
	if err := a.log().Read(ctx, func(s *people.State) { p = s.Person(name) }); err != nil {
		return p, err
	}
	role := string(d.highest(name, p))
	hasToken := len(d.Tokens[name]) > 0
	unchanged := role == p.Role && hasToken == p.HasToken
	mayBeMissing := p.HasToken || p.Role != "" && d.Team.SignIn == nil
	if unchanged || d.Partial && mayBeMissing {
		return p, nil
	}
	return p, a.changeRole(ctx, "", p, &forayv1.AccessEvent_RoleChanged{Name: name, Role: role, HasToken: hasToken})
}

// changeRole pauses studies before it records the change, so that after a crash between the two it is done again.
func (a *Accounts) changeRole(
	ctx context.Context, user string, before people.Person, e *forayv1.AccessEvent_RoleChanged,
) (err error) {
	mayRun := func(role string) bool { return Caller{Role: Role(role)}.has(toRun) }
	if e.Barred || mayRun(before.Role) && !mayRun(e.Role) {
		e.Paused, err = a.ops.engine.OrphanStudies(ctx, e.Name, user)
		if err != nil {
			return err
		}
	}
	recorded, err := a.log().Update(ctx, func(s *people.State) (*forayv1.AccessEvent, error) {
		if p := s.Person(e.Name); p.Role == e.Role && p.HasToken == e.HasToken && (p.Barred || !e.Barred) {
			return nil, nil
		}
		return &forayv1.AccessEvent{User: user, Event: &forayv1.AccessEvent_RoleChanged_{RoleChanged: e}}, nil
	})
	if recorded && len(e.Paused) > 0 && a.ops.cfg.Tell != nil {
		a.ops.cfg.Tell(ctx, "Saved studies are paused: "+e.Name+" may no longer start runs", []string{
			"Paused: " + strings.Join(e.Paused, ", "),
			"An admin takes one over by resuming it, on the page People or with foray study resume NAME.",
		})
	}
	return err
}
