package service

import (
	"context"
	"slices"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Role is a named set of rights.
type Role string

// The roles that a person can have. Each has the rights of the one before.
const (
	Read   Role = "read"
	Run    Role = "run"
	Review Role = "review"
	Admin  Role = "admin"
)

// Roles lists those that a person can have, the lowest first.
var Roles = []Role{Read, Run, Review, Admin}

func higher(a, b Role) Role {
	if slices.Index(Roles, b) > slices.Index(Roles, a) {
		return b
	}
	return a
}

// The roles that only a front end gives.
const (
	// Assistant is the client of an MCP server that has the store to itself.
	Assistant Role = "assistant"
	// Webhook is the sender of a webhook whose signature has been checked.
	Webhook Role = "webhook"
	// Mail is the sender of an e-mail to a saved study's secret address.
	Mail Role = "mail"
)

// right is something that an operation can need.
type right int

const (
	// toRead covers every run, saved study and memory.
	toRead right = iota + 1
	// toRun covers making runs, saved studies and pins, and changing the caller's own.
	toRun
	// toChangeUnowned covers what was made under no name.
	toChangeUnowned
	// toChangeAny covers what belongs to others, or to everyone.
	toChangeAny
	// toRunStudies covers starting anyone's saved study, as it was saved.
	toRunStudies
	toSendWebhooks
	// toReview covers answering anyone's waits.
	toReview
	// toAskForStudies covers asking for a saved study's run. Whose, depends on the other rights.
	toAskForStudies
)

var rights = map[Role][]right{
	Read:      {toRead},
	Run:       {toRead, toRun, toAskForStudies, toChangeUnowned},
	Review:    {toRead, toRun, toAskForStudies, toChangeUnowned, toReview},
	Admin:     {toRead, toRun, toAskForStudies, toChangeUnowned, toReview, toChangeAny},
	Assistant: {toRead, toRun, toAskForStudies, toRunStudies},
	Webhook:   {toSendWebhooks},
	Mail:      {toAskForStudies, toRunStudies},
}

// Caller is who an operation is done for. The name goes into the logs of the runs that it starts or changes.
type Caller struct {
	Name string
	Role Role
	// Via is "slack" or "mail" for a request that came that way.
	Via string
	// Studies, if not nil, are the only saved studies that a webhook or an e-mail may act on.
	Studies []string
	// SelfReview lets them approve their own runs' required reviews. It is for one who works
	// alone, or whose name is only their own word.
	SelfReview bool
}

func (c Caller) has(r right) bool { return slices.Contains(rights[c.Role], r) }

type callerKey struct{}

// As returns a context in which the service of this process acts for c. The
// front end vouches for c. A remote service goes by the token instead.
func As(ctx context.Context, c Caller) context.Context { return context.WithValue(ctx, callerKey{}, c) }

// callerOf returns the zero Caller, who has no rights, if ctx has none.
func callerOf(ctx context.Context) Caller {
	c, _ := ctx.Value(callerKey{}).(Caller)
	return c
}

func (s *operations) GetCaller(ctx context.Context, _ *forayv1.GetCallerRequest) (*forayv1.GetCallerResponse, error) {
	c := callerOf(ctx)
	return &forayv1.GetCallerResponse{Name: c.Name, Role: string(c.Role), Pool: s.engine.Pool()}, nil
}
