// Package workers is the kit that specialists are built on. A specialist is a
// Spec; the kit gives it a queue, a journal, a budget, brakes and a trace.
//
// Spec.Run may be started again at any moment, in any process: after a crash,
// on a retry, after a top-up. It then gets the recorded answer to every call
// that it repeats. So it must reach the outside only through its Task, and
// choose its calls from its brief and earlier answers alone, never from the
// clock, chance, map order or the order in which parallel calls end.
package workers

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Spec defines a kind of worker.
type Spec struct {
	// Kind is the name that plans use: lower-case letters, digits and "-".
	Kind string
	// Description tells the planner what tasks of this kind do.
	Description string
	// Tools is the allow-list: a task can call nothing else.
	Tools []Tool
	// Brakes are the kind's defaults. Unset ones are 15 rounds, 3 errors,
	// 3 repeats, 10 minutes, 400,000 tokens, 60 calls of each tool and 2 questions.
	Brakes *forayv1.Brakes
	// EmbeddingBrakes override Brakes in a process that has an embedding model.
	EmbeddingBrakes *forayv1.Brakes
	// Prompts holds a file NAME.md for each Prompt.Name.
	Prompts fs.FS
	// Appetite is what a task usually uses. It sets the kind's share of a
	// budget, and the estimate of a dry run.
	Appetite Appetite
	// Run does one task. An error fails the attempt, which is then retried
	// unless the error is Permanent. A *Stop is not a failure: the Result
	// beside it is kept.
	Run func(context.Context, *Task) (Result, error)
}

// Appetite is what a task usually uses. The zero value stands for one modest
// model call, and five tool calls if the kind has tools.
type Appetite struct {
	InputTokens, OutputTokens, ToolCalls int64
	// These are added for each aspect of the brief.
	InputTokensPerAspect, OutputTokensPerAspect int64
	// Small says that most calls go to the small model.
	Small bool
	// ModelOptional says that a task is worth running with no model call.
	ModelOptional bool
}

// Result is what a task produced.
type Result struct {
	// Text goes to the tasks that depend on this one. Nothing checks it, so no report states it.
	Text string
	// Findings answer the aspects of the brief; see Task.Extract and Task.Cite.
	Findings []*forayv1.Finding
	// Artifact names a blob from Task.Store, for the tasks that depend on this one.
	Artifact string
	// Leads are questions that a plain goal turns out to need answered. They
	// make the planner look at the plan again.
	Leads []string

	// The rest is for the built-in kinds.

	// Takeaways are a report's.
	Takeaways []*forayv1.Takeaway
	// Hints are the queries and pages that were of use, for memory.
	Hints []*forayv1.Hint
	// Site is the site that was taken for a subject that named none.
	Site string
	// Proposal is a planner's answer.
	Proposal *forayv1.Proposal
	// Extra holds the parts of the output that have no field above.
	Extra *forayv1.Output
}

// Stop is the error for a call that a brake or a cap did not let through.
// Return the best result so far.
type Stop struct {
	// Reason is "rounds", "errors", "repeats", "tokens", "cost", "time",
	// "tool_calls", "quota" or "tool:NAME".
	Reason string
	// Capped says that it was the run's budget, not one of the task's own brakes.
	Capped bool
}

func (s *Stop) Error() string {
	switch {
	case s.Reason == reasonQuota:
		return "the model's account is out of quota"
	case s.Capped:
		return fmt.Sprintf("the run's cap on %s was reached", s.Reason)
	}
	return fmt.Sprintf("the task's brake on %s was reached", s.Reason)
}

// toolStop is the Stop of the brake on one tool's calls.
func toolStop(name string) *Stop { return &Stop{Reason: reasonTool + name} }

func (s *Stop) ofTool() bool { return strings.HasPrefix(s.Reason, reasonTool) }

const (
	reasonTool  = "tool:"
	reasonTime  = "time"
	reasonQuota = "quota"
)

var (
	// ErrNoModel is returned by calls that need a model the process does not have.
	ErrNoModel = errors.New("no model is configured")
	// ErrTooLarge means that even the smallest form of a prompt, or its answer, did not fit.
	ErrTooLarge = errors.New("the request or its answer is too large for the model")
	// ErrBadReply means that the model refused, or gave no usable answer even after a repair.
	ErrBadReply = errors.New("the model gave no usable answer")
)

type permanent struct{ error }

func (p permanent) Unwrap() error { return p.error }

// Permanent marks an error of Spec.Run that another attempt cannot mend.
// It returns nil for nil.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return permanent{err}
}
