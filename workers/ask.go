package workers

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/foray/foray/internal/runtime/llm"
	"github.com/foray/foray/internal/runtime/schema"
	"github.com/foray/foray/internal/text/cut"
)

// Prompt is one question to a model.
type Prompt struct {
	// Name names the file of Spec.Prompts that holds the system prompt.
	// Without it, System is the system prompt.
	Name, System string
	User         string
	// Shorter holds ever shorter forms of User, for when it is too large for
	// the model or too dear for the budget. The answer to any must do.
	Shorter []string
	// Answered, if not nil, is set to the form that was answered: 0 for User,
	// 1 for the first of Shorter, and so on.
	Answered *int
	// Small sends it to the small model.
	Small bool
	// MaxOutput caps the answer in tokens, reasoning included. Zero means 2,048.
	MaxOutput int
	// Optional leaves the call out, with a *Stop, rather than exceed the
	// task's fair share of the budget.
	Optional bool
}

func (t *Task) question(p Prompt, schema json.RawMessage) (question, error) {
	system, err := t.worker.system(p.Name, p.System)
	q := question{prompt: p.Name, small: p.Small, optional: p.Optional, answered: p.Answered}
	for _, user := range append([]string{p.User}, p.Shorter...) {
		req := llm.Request{
			System:    t.hide(system),
			Messages:  []llm.Message{{Role: llm.User, Text: t.hide(user)}},
			MaxOutput: cmp.Or(p.MaxOutput, defaultMaxOutput),
		}
		if schema != nil {
			req.Schema, req.SchemaName = schema, cmp.Or(p.Name, "answer")
		}
		q.forms = append(q.forms, req)
	}
	return q, err
}

// Ask returns a model's answer as text. It retries, falls back and steps down
// by itself. Its error is a *Stop, ErrNoModel, ErrTooLarge, ErrBadReply, or a
// fault that another attempt may not meet.
func (t *Task) Ask(ctx context.Context, p Prompt) (string, error) {
	q, err := t.question(p, nil)
	if err != nil {
		return "", err
	}
	reply, err := t.chat(ctx, q)
	return reply.Message.Text, err
}

// AskJSON is Ask for an answer in the shape of the struct T, whose schema is
// derived as in NewTool. The model is asked for every field, and may still leave
// out one that is omitempty. An answer that does not fit, or that check (if not
// nil) refuses, is sent back once with the reason.
func AskJSON[T any](ctx context.Context, t *Task, p Prompt, check func(T) error) (T, error) {
	var none T
	schema, err := schemaOf[T](false)
	if err != nil {
		return none, Permanent(err)
	}
	asked, _ := schemaOf[T](true) // it fails no more than the first
	return askFor(ctx, t, p, schema, asked, check)
}

// AskSchema is AskJSON for an answer that fits the JSON Schema of an object.
func (t *Task) AskSchema(ctx context.Context, p Prompt, schema json.RawMessage) (json.RawMessage, error) {
	return askFor[json.RawMessage](ctx, t, p, schema, []byte(strictly(gjson.ParseBytes(schema))), nil)
}

// askFor shows the model one schema, asked, and holds its answer to another.
func askFor[T any](
	ctx context.Context, t *Task, p Prompt, checked, asked json.RawMessage, check func(T) error,
) (none T, err error) {
	v, err := schema.Compile(checked)
	if err != nil {
		return none, Permanent(err)
	}
	q, err := t.question(p, asked)
	if err != nil {
		return none, err
	}
	for repaired := false; ; repaired = true {
		reply, err := t.chat(ctx, q)
		if err != nil {
			return none, err
		}
		answer, err := decode(reply.Message.Text, v, check)
		if err == nil {
			return answer, nil
		}
		if repaired {
			return none, fmt.Errorf("%w: %s", ErrBadReply, t.line(err.Error()))
		}
		// The answer goes back as plain text: the conversation may be in a
		// shorter form than the one that its reasoning was bound to.
		said := cut.EllipsisBytes(cmp.Or(reply.Message.Text, "(nothing)"), 4000)
		q = q.with(llm.Message{Role: llm.Assistant, Text: said}, llm.Message{
			Role: llm.User,
			Text: "That answer cannot be used: " + t.line(err.Error()) + "\nAnswer again, with only the JSON object.",
		})
	}
}

func decode[T any](text string, v *schema.Schema, check func(T) error) (answer T, err error) {
	doc, err := llm.ExtractJSON(text)
	if err == nil {
		doc, err = v.CheckAnswer(doc)
	}
	if err == nil {
		err = json.Unmarshal(doc, &answer)
	}
	if err == nil && check != nil {
		err = check(answer)
	}
	return answer, err
}
