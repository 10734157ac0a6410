package workers

import (
	"context"
	"encoding/json"
)

// NewRawTool is NewTool for arguments that the JSON Schema of an object
// describes. Where the kit cannot apply the schema, as with a remote $ref, it
// checks only that the arguments are an object.
func NewRawTool[Out any](name, description string, schema json.RawMessage, call func(context.Context, json.RawMessage) (Out, error)) Tool {
	return Tool{Name: name, Description: description, schema: schema, bind: func(args []byte) (func(context.Context) (any, error), error) {
		return func(ctx context.Context) (any, error) { return call(ctx, args) }, nil
	}}
}
