package plan

import (
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/foray/foray/internal/domain/budget"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

type task struct {
	spec *forayv1.TaskSpec
	role Role
	traits
	status forayv1.TaskStatus
	// lane is set for the tasks of StageResearch.
	lane *lane
	// aspects is how many aspects the task covers.
	aspects int
	// blockers is how many of its dependencies have not ended.
	blockers   int
	dependents []*task

	attempts []attempt
	// grant, share and goal are those of the latest attempt.
	grant, share budget.Amount
	goal         string
	// began and firstBegan are the run's revisions when the latest attempt and the first were dispatched.
	began, firstBegan int64
	// failures counts failed attempts since the task was planned or reopened.
	failures int
	retryAt  time.Time
	// outage is what a pending task waits for, or what a running one probes.
	outage *outage

	output                *forayv1.Output
	err, code, stopReason string
	// cap names the run's cap that cut the task short or had it skipped.
	cap                 string
	replaced, inherited bool
	// cancelled says that it was skipped because the run was.
	cancelled bool
	// asked holds the waits that were opened for the task.
	asked []*wait
	// reasons are why a Planning task was added. The first plan has none.
	reasons []string
	// results identifies what a Sending task was to deliver.
	results digest
	// outdated says that a pin had a Sending task's message withdrawn, and redrafts that it takes the place of such a one.
	outdated, redrafts bool
}

func newTask(spec *forayv1.TaskSpec, studyAspects int) *task {
	role := RoleOf(spec)
	t := &task{spec: spec, role: role, traits: roles[role], aspects: max(1, len(spec.Aspects))}
	if spec.Section != nil { // its outline was approved
		t.reviewable = false
	}
	if spec.Subject != "" && len(spec.Aspects) == 0 {
		t.aspects = studyAspects
	}
	if role == Finding {
		t.aspects = findAspects(spec)
	}
	return t
}

type attempt struct {
	dispatchedAt, endedAt time.Time
	// usage is by model, as in a result.
	usage map[string]*forayv1.Usage
	err   string
	// revoked says that the attempt was settled without its worker.
	revoked bool
	// deferred says that it ended because a model was away.
	deferred bool
}

// total returns what an attempt used, or nil while it runs.
func (a attempt) total() *forayv1.Usage {
	if a.endedAt.IsZero() {
		return nil
	}
	return budget.Sum(a.usage)
}

// latest returns the latest attempt of a task that has been dispatched.
func (t *task) latest() *attempt { return &t.attempts[len(t.attempts)-1] }

func (t *task) ended() bool      { return t.status == done || t.status == failed || t.status == skipped }
func (t *task) ready() bool      { return t.status == pending && t.blockers == 0 && t.outage == nil }
func (t *task) outOfQuota() bool { return t.stopReason == "quota" }

// due reports whether a task is ready, and any backoff is over.
func (t *task) due(now time.Time) bool { return t.ready() && !t.retryAt.After(now) }

// owesFindings reports whether a task is done only with a finding for each of its aspects.
func (t *task) owesFindings() bool { return t.spec.DoneWhen == forayv1.DoneWhen_DONE_WHEN_FINDINGS }

// parked reports whether a task waits for a person or a model, or is about to go on after that.
func (t *task) parked() bool {
	deferred := len(t.attempts) > 0 && t.latest().deferred
	return (len(t.asked) > 0 || deferred) && !t.ended()
}

// needsCheck reports whether a task's findings come from a kind that is not built in.
func (t *task) needsCheck() bool {
	return len(t.output.GetFindings()) > 0 && t.spec.Kind != KindSummarize && t.role != Checking
}

// found reports whether a task put a finding with that status into a cell.
func (t *task) found(status forayv1.FindingStatus) bool {
	has := func(f *forayv1.Finding) bool { return f.Status == status }
	return !t.needsCheck() && slices.ContainsFunc(t.output.GetFindings(), has)
}

func (t *task) state() *forayv1.TaskState {
	state := &forayv1.TaskState{
		Spec: t.spec, Status: t.status, Error: t.err, StopReason: t.stopReason,
		Replaced: t.replaced, Inherited: t.inherited,
	}
	if t.role == Research {
		state.Text = t.output.GetText()
	}
	for _, a := range t.attempts {
		shown := &forayv1.TaskState_Attempt{DispatchedAt: timestamppb.New(a.dispatchedAt), Usage: a.total(), Error: a.err}
		if !a.endedAt.IsZero() {
			shown.EndedAt = timestamppb.New(a.endedAt)
		}
		state.Attempts = append(state.Attempts, shown)
	}
	return state
}
