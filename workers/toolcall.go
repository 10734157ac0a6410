package workers

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/foray/foray/internal/domain/budget"
	"github.com/foray/foray/internal/runtime/mask"
	"github.com/foray/foray/internal/runtime/telemetry"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Call runs one of the kind's tools from code. Its error is a *ToolError if the
// tool failed and a *Stop if it was not let through; return any other at once.
func Call[Out any](ctx context.Context, t *Task, tool string, args any) (Out, error) {
	var out Out
	encoded, err := json.Marshal(args)
	if err != nil {
		return out, Permanent(fmt.Errorf("call %s: %w", tool, err))
	}
	result, err := t.call(ctx, tool, "", encoded)
	if err != nil {
		return out, t.noteStop(err)
	}
	if err := json.Unmarshal(result, &out); err != nil {
		return out, Permanent(fmt.Errorf("read the result of %s: %w", tool, err))
	}
	return out, nil
}

func (t *Task) call(ctx context.Context, name, callID string, args []byte) (json.RawMessage, error) {
	tool := t.worker.tools[name]
	if tool == nil {
		return nil, unknownTool(name, slices.Sorted(maps.Keys(t.worker.tools)))
	}
	args, err := tool.validator.Check(args)
	var run func(context.Context) (any, error)
	if err == nil {
		err = safely(func() (err error) {
			run, err = tool.bind(args)
			return err
		})
	}
	if err != nil {
		return nil, t.toolError(err, "bad_arguments", "Mend the arguments and call again.")
	}
	key := sha256.Sum256(fmt.Appendf(nil, "tool %s %s", name, args))
	act, out := t.gate.nextAction(key[:])
	for out != nil && out.Failure == nil && tool.Replayable != nil && !tool.Replayable(ctx, out.Response) {
		out = t.gate.discard(name, key[:])
	}
	if out == nil {
		out, err = t.callAnew(ctx, toolCall{tool: tool, id: callID, key: key[:], args: args, action: act, run: run})
		if err != nil {
			return nil, err
		}
	}
	if out.Failure == nil {
		return out.Response, nil
	}
	failure := &ToolError{Code: out.Failure.Code, Why: out.Failure.Message}
	_ = json.Unmarshal(out.Response, failure) // the rest of what execute recorded
	return nil, failure
}

// toolCall is a call whose arguments are valid.
type toolCall struct {
	tool *Tool
	// id is the model's name for the call. It is empty for one from code.
	id        string
	key, args []byte
	action    action
	run       func(context.Context) (any, error)
}

// callAnew makes a call that the journal does not answer.
func (t *Task) callAnew(ctx context.Context, c toolCall) (*outcome, error) {
	if err := t.preflight(ctx, c.tool, c.args); err != nil {
		return nil, err
	}
	if err := t.consent(c.tool, c.action, c.args); err != nil {
		return nil, err
	}
	in := &intent{
		Key:        c.key,
		Kind:       forayv1.StepKind_STEP_KIND_TOOL,
		Name:       c.tool.Name,
		Request:    mask.JSON(c.args, t.worker.secrets...),
		Reserved:   c.tool.usage(),
		Attributes: map[string]string{telemetry.ToolName: c.tool.Name},
	}
	if c.id != "" {
		in.Attributes[telemetry.ToolCallID] = t.line(c.id)
	}
	ctx = context.WithValue(ctx, actionKey{}, c.action)
	var stop *Stop
	out, err := t.gate.step(ctx, in, c.tool.Timeout, func(ctx context.Context) (out *outcome) {
		out, stop = t.execute(ctx, c.tool, c.run)
		return out
	})
	if err == nil && stop != nil {
		return nil, stop
	}
	return out, err
}

// preflight runs a tool's last check, within the tool's timeout.
func (t *Task) preflight(ctx context.Context, tool *Tool, args []byte) error {
	if tool.Preflight == nil {
		return nil
	}
	limited, cancel := context.WithTimeout(ctx, min(tool.Timeout, time.Until(t.gate.deadline)))
	defer cancel()
	_, err := guarded(limited, func(ctx context.Context) (any, error) { return nil, tool.Preflight(ctx, args) })
	if err == nil {
		return nil
	}
	if limited.Err() == nil {
		return t.toolError(err, "refused", "Do not repeat this call.")
	}
	if err := t.gate.check(ctx); err != nil {
		return err
	}
	return tool.timedOut()
}

func (tool *Tool) usage() *forayv1.Usage {
	used := &forayv1.Usage{}
	if !tool.Free {
		used.ToolCalls = 1
	}
	// The fee of a hosted search is charged by its model call.
	if !tool.SearchesWeb {
		used.CostMicros = tool.CostMicros
	}
	return used
}

// execute runs a call to its end, through transient errors. It also returns
// the Stop, if the tool failed because a call of its own was not let through.
func (t *Task) execute(ctx context.Context, tool *Tool, run func(context.Context) (any, error)) (*outcome, *Stop) {
	out := &outcome{Usage: tool.usage()}
	for try := 1; ; try++ {
		result, err := guarded(ctx, run)
		if err == nil {
			out.Response = mask.JSON(result, t.worker.secrets...)
			return out, nil
		}
		// That is no failure of the tool, so it is not replayed. But a Once tool may have had its effect.
		if stop, ok := errors.AsType[*Stop](err); ok && !tool.Once {
			out.Usage.CostMicros = 0
			out.Failure = &forayv1.Failure{Code: codeCut, Message: stop.Error()}
			return out, stop
		}
		failure := t.toolError(err, "failed", "Go on without it, or try another way.")
		interrupted := ctx.Err() != nil
		if !interrupted && failure.Transient && try < tool.Tries && t.gate.wait(ctx, backoff(try)) == nil {
			continue
		}
		_, broke := errors.AsType[brokenCall](err)
		switch {
		case interrupted: // it may have been served and billed
			out.Usage = budget.Unconfirmed(out.Usage)
			failure = tool.timedOut()
			if tool.Once {
				failure = unknownOutcome
			}
		case broke && tool.Once:
			out.Usage = budget.Unconfirmed(out.Usage)
			why := failure.Why + "; " + unknownOutcome.Why
			failure = &ToolError{Code: unknownOutcome.Code, Why: why, Try: unknownOutcome.Try}
		default:
			out.Usage.CostMicros = 0
		}
		out.Failure = failure.failure()
		out.Response, _ = json.Marshal(failure) // plain fields
		return out, nil
	}
}

// brokenCall is a panic, or a result that cannot be recorded. Unlike an error
// that the tool returns, it does not say that the call had no effect.
type brokenCall struct{ error }

func (e brokenCall) Unwrap() error { return e.error }

// guarded returns when ctx ends even if the tool does not, and survives its panic.
func guarded(ctx context.Context, run func(context.Context) (any, error)) (json.RawMessage, error) {
	type answer struct {
		result json.RawMessage
		err    error
	}
	done := make(chan answer, 1)
	go func() {
		var a answer
		a.err = safely(func() error {
			value, err := run(ctx)
			if err != nil {
				return err
			}
			a.result, err = json.Marshal(value)
			if err != nil {
				return brokenCall{err}
			}
			return nil
		})
		done <- a
	}()
	select {
	case a := <-done:
		return a.result, a.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// safely turns a panic in a tool's code into an error. That code runs on
// goroutines of its own, where a panic would end the process.
func safely(run func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = brokenCall{fmt.Errorf("the tool crashed: %v", p)}
		}
	}()
	return run()
}
