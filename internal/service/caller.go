package service

import (
	"context"
	"slices"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Role is a named set of rights.
type Role string

// The roles that a token can have.
const (
	Read  Role = "read"
	Run   Role = "run"
	Admin Role = "admin"
)

// The roles that only a front end gives.
const (
	// Assistant is the client of an MCP server that has the store to itself.
	Assistant Role = "assistant"
	// Webhook is the sender of a webhook whose signature has been checked.
	Webhook Role = "webhook"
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
)

var rights = map[Role][]right{
	Read:      {toRead},
	Run:       {toRead, toRun, toChangeUnowned},
	Admin:     {toRead, toRun, toChangeUnowned, toChangeAny},
	Assistant: {toRead, toRun, toRunStudies},
	Webhook:   {toSendWebhooks},
}

// Caller is who an operation is done for. The name goes into the logs of the runs that it starts or changes.
type Caller struct {
	Name string
	Role Role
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
