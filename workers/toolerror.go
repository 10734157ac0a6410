package workers

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/foray/foray/internal/text/cut"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// ToolError is a failed call as a model reads it. A tool may return one; any
// other error of a tool becomes one, except a *Stop from a call of its own.
type ToolError struct {
	// Code is a short class, such as "not_found".
	Code string `json:"what"`
	Why  string `json:"why"`
	// Try says what to do instead.
	Try string `json:"try,omitempty"`
	// Transient says that the same call may work later.
	Transient bool `json:"retry_helps"`
}

func (e *ToolError) Error() string { return e.Why }

// failure is the error as the journal holds it.
func (e *ToolError) failure() *forayv1.Failure {
	return &forayv1.Failure{Code: e.Code, Message: e.Why, Permanent: e.Code == forayv1.CodeUnknownOutcome}
}

// toolError gives err the short form that a model may see.
func (t *Task) toolError(err error, code, try string) *ToolError {
	e, ok := errors.AsType[*ToolError](err)
	if !ok {
		e = &ToolError{Why: err.Error()}
	}
	return &ToolError{
		Code: t.line(cmp.Or(e.Code, code)), Why: t.line(e.Why), Try: t.line(cmp.Or(e.Try, try)), Transient: e.Transient,
	}
}

// unknownOutcome is what a call of a Once tool comes to if it was cut short.
var unknownOutcome = &ToolError{
	Code: forayv1.CodeUnknownOutcome,
	Why:  "the call was interrupted and may have had its effect, so it is not repeated",
	Try:  "Check whether it did.",
}

func (tool *Tool) timedOut() *ToolError {
	return &ToolError{
		Code:      "timeout",
		Why:       fmt.Sprintf("no answer within %s", tool.Timeout),
		Try:       "Try something smaller, or another source.",
		Transient: true,
	}
}

func unknownTool(name string, known []string) *ToolError {
	return &ToolError{
		Code: "unknown_tool",
		Why:  fmt.Sprintf("there is no tool %q", cut.EllipsisBytes(name, 64)),
		Try:  "Use one of: " + strings.Join(known, ", ") + ".",
	}
}
