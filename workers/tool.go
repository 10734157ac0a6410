package workers

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"time"

	"github.com/foray/foray/internal/runtime/schema"
)

// Tool is something that a task can do. Make one with NewTool or NewRawTool.
type Tool struct {
	Name string
	// Description says when to use the tool and when not, with an example.
	Description string
	// Preflight may refuse a call whose arguments are valid, before it counts.
	Preflight func(ctx context.Context, args json.RawMessage) error
	// Timeout bounds a call, its retries included. Zero means 30 s.
	Timeout time.Duration
	// Tries is how often a transient ToolError is tried. Zero means 3.
	Tries int
	// CostMicros is the price of a successful call, in millionths of a dollar.
	CostMicros int64
	// CallsPerAspect raises the kind's brake on this tool to so many calls for
	// each aspect, unless an operator or a study sets the brake.
	CallsPerAspect int
	// Volatile names arguments that do not make a repeated call a new one.
	Volatile []string
	// Review makes each call wait until a person has approved its arguments.
	Review bool
	// Once is for an effect that must not happen twice. After a crash, a panic or a
	// timeout the call is not repeated: it fails with the code "unknown_outcome".
	Once bool
	// Replayable, if set, is asked before a recorded result is replayed. If it says no, as when a
	// blob that the result names has been lost, the call is made again.
	Replayable func(ctx context.Context, result json.RawMessage) bool
	// Free calls do not count against the run's cap on tool calls.
	Free bool
	// SearchesWeb marks the kind's tool that calls Task.SearchWeb. CostMicros is
	// then the provider's fee for a search, and is charged with that call's tokens.
	SearchesWeb bool

	asks      bool
	schema    json.RawMessage
	broken    error
	validator *schema.Schema
	// bind decodes valid arguments, applies the tool's own rules, and returns the call.
	bind func(args []byte) (func(context.Context) (any, error), error)
}

// NewTool makes a tool from a function. In is a struct, from which the schema
// is derived: a field is required unless it is omitempty, a `jsonschema` tag
// describes it, and an `enum` tag lists its values. If In has a method
// Validate() error, that holds the tool's own rules. Out is recorded as JSON.
func NewTool[In, Out any](name, description string, call func(context.Context, In) (Out, error)) Tool {
	tool := Tool{Name: name, Description: description}
	tool.schema, tool.broken = schemaOf[In](false)
	tool.bind = func(args []byte) (func(context.Context) (any, error), error) {
		var in In
		if err := json.Unmarshal(args, &in); err != nil {
			return nil, err
		}
		if rules, ok := any(&in).(interface{ Validate() error }); ok {
			if err := rules.Validate(); err != nil {
				return nil, err
			}
		}
		return func(ctx context.Context) (any, error) { return call(ctx, in) }, nil
	}
	return tool
}

// NewRawTool is NewTool for arguments that the JSON Schema of an object
// describes, in draft 4 to 2020-12. Formats are not checked. If the schema does
// not compile, or has a $ref to another document, New refuses the tool and says why.
func NewRawTool[Out any](
	name, description string, schema json.RawMessage, call func(context.Context, json.RawMessage) (Out, error),
) Tool {
	return Tool{
		Name: name, Description: description, schema: schema,
		bind: func(args []byte) (func(context.Context) (any, error), error) {
			return func(ctx context.Context) (any, error) { return call(ctx, args) }, nil
		},
	}
}

var toolName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

func (tool *Tool) prepare() (err error) {
	switch {
	case tool.broken != nil:
		return tool.broken
	case tool.bind == nil:
		return errors.New("make it with NewTool")
	case !toolName.MatchString(tool.Name):
		return errors.New("name it with up to 64 letters, digits, dashes and underscores")
	case tool.CostMicros < 0 || tool.Timeout < 0 || tool.Tries < 0:
		// A negative cost would raise the run's cap with each call.
		return errors.New("CostMicros, Timeout and Tries cannot be negative")
	}
	tool.Timeout = cmp.Or(tool.Timeout, 30*time.Second)
	tool.Tries = cmp.Or(tool.Tries, 3)
	tool.validator, err = schema.Compile(tool.schema)
	return err
}
