package service

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"connectrpc.com/connect"

	"github.com/foray/foray/internal/engine"
	"github.com/foray/foray/internal/runtime/health"
)

func errorf(code connect.Code, format string, args ...any) error {
	return connect.NewError(code, fmt.Errorf(format, args...))
}

func invalid(err error) error { return connect.NewError(connect.CodeInvalidArgument, err) }

// bug is a fault of foray's own, which another try would meet again.
type bug struct{ error }

func panicked(procedure string, value any) error {
	return bug{fmt.Errorf("%s panicked: %v\n%s", procedure, value, debug.Stack())}
}

// coded gives an error its code. Only "unavailable" invites another try.
func (s *operations) coded(err error) error {
	_, hasCode := errors.AsType[*connect.Error](err)
	switch {
	case err == nil || hasCode || errors.Is(err, context.Canceled):
		return err
	case errors.Is(err, engine.ErrNotFound) || errors.Is(err, engine.ErrNoStudy) || errors.Is(err, engine.ErrNoPage):
		return connect.NewError(connect.CodeNotFound, err)
	case errors.Is(err, engine.ErrNameTaken):
		return connect.NewError(connect.CodeAlreadyExists, err)
	case errors.Is(err, engine.ErrAnswered):
		return connect.NewError(connect.CodeAborted, err)
	case errors.As(err, &engine.Refusal{}):
		return invalid(err)
	case engine.IsNewerFormat(err):
		return s.fault(connect.CodeFailedPrecondition, err, "a newer foray wrote that data (upgrade this server)")
	case engine.IsCorrupt(err):
		return s.fault(connect.CodeDataLoss, err, "that data is damaged in the store (the server's log has the cause)")
	case errors.As(err, &bug{}):
		return s.fault(connect.CodeInternal, err, "the server met a bug in foray (report it, with the server's log)")
	}
	// The engine logs such a fault once.
	if fault := health.FaultOf(err); fault != nil && !s.cfg.ShowCauses {
		return errorf(connect.CodeUnavailable, "%s (try again later)", fault.Summary)
	}
	// All else that the engine returns comes from NATS or Redis.
	return s.fault(connect.CodeUnavailable, err, "the server cannot reach its store (try again; its log has the cause)")
}

// fault is the error for what is not the caller's doing. The cause may hold
// addresses, so as a rule it is logged, and the caller gets the summary.
func (s *operations) fault(code connect.Code, cause error, summary string) error {
	if s.cfg.ShowCauses {
		return connect.NewError(code, cause)
	}
	s.cfg.Logger.Error("a request failed", "error", cause)
	return connect.NewError(code, errors.New(summary))
}

// Refused reports whether an error from a Client is the caller's to mend.
func Refused(err error) bool {
	switch connect.CodeOf(err) {
	case connect.CodeInvalidArgument, connect.CodeNotFound, connect.CodeAborted, connect.CodeUnauthenticated,
		connect.CodePermissionDenied, connect.CodeResourceExhausted, connect.CodeUnimplemented,
		connect.CodeAlreadyExists:
		return true
	}
	return false
}
