// Package plan is a run as a fold over its log, and the decisions that extend
// the log. It is pure: no I/O, clock, randomness or map order. Applying an
// event takes time in proportion to what the event touches.
package plan

import (
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/domain/budget"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// The built-in kinds.
const (
	KindPlan      = "plan"
	KindSearch    = "search"
	KindSummarize = "summarize"
	KindReport    = "report"
	KindCheck     = "check"
	KindDeliver   = "deliver"
)

// PrivatePool begins the name of a pool that serves one run, in one process.
const PrivatePool = "run-"

const (
	pending = forayv1.TaskStatus_TASK_STATUS_PENDING
	running = forayv1.TaskStatus_TASK_STATUS_RUNNING
	// suspended is a task that waits for a person.
	suspended = forayv1.TaskStatus_TASK_STATUS_WAITING
	done      = forayv1.TaskStatus_TASK_STATUS_DONE
	failed    = forayv1.TaskStatus_TASK_STATUS_FAILED
	skipped   = forayv1.TaskStatus_TASK_STATUS_SKIPPED

	runRunning   = forayv1.RunStatus_RUN_STATUS_RUNNING
	runWaiting   = forayv1.RunStatus_RUN_STATUS_WAITING
	runPaused    = forayv1.RunStatus_RUN_STATUS_PAUSED
	runComplete  = forayv1.RunStatus_RUN_STATUS_COMPLETE
	runPartial   = forayv1.RunStatus_RUN_STATUS_PARTIAL
	runFailed    = forayv1.RunStatus_RUN_STATUS_FAILED
	runCancelled = forayv1.RunStatus_RUN_STATUS_CANCELLED
)

// State is a run. The zero value is one that has not been created.
type State struct {
	created   *forayv1.Event_Created
	createdAt time.Time
	// study is the one submitted, with what planning and steering have added.
	study     *forayv1.Study
	subjects  map[string]*forayv1.Subject
	limits    *forayv1.Limits
	askedCost int64
	model     string
	choices   []*forayv1.ModelChoice
	recalled  recalled
	// home is the saved study that the run has joined, and revision counts the events after the first.
	home     *forayv1.StudyRef
	revision int64

	status   forayv1.RunStatus
	stopping *forayv1.Event_Stopping
	// concluded is how the research ended, in a run that has sends; finished is how the run did.
	concluded, finished *forayv1.Event_Finished
	// results identifies what the research had found when it was last concluded.
	results digest
	// halted says that the research failed on a setting.
	halted bool
	epoch  int32
	// last is the time of the latest entry, and elapsed the run's clock then.
	last, concludedAt, finishedAt time.Time
	elapsed                       time.Duration
	// outages holds one for each model that has been away, and waited is the part
	// of elapsed in which a task waited for one, since the run was last resumed.
	outages []*outage
	waited  time.Duration
	// extraPasses counts those since the run was last resumed.
	extraPasses int
	// redidLostInputs says that lost inputs have been made again since then.
	redidLostInputs bool
	// subjectRetries counts the rounds in which subjects were tried again, and retryAt is when the latest was due.
	subjectRetries int
	retryAt        time.Time

	graph
	waiting
	oversight
	finding
	spent, granted, promised budget.Amount
	usage                    *forayv1.Usage
	charges                  map[charge]*forayv1.Usage
	lastCharged              string
	cells                    map[cellKey]cell
	// repinned holds the revision at which each cell was last pinned or unpinned.
	repinned map[cellKey]int64
	// lastPin is the latest of them.
	lastPin int64
	// formerBrief holds what was written for outlines that have been replaced, the latest first.
	formerBrief []*forayv1.WrittenPart
	// lastBrief is the brief that the run had when it was last reopened with one.
	lastBrief *writing
	// sectionsPlanned counts the sections of all outlines so far.
	sectionsPlanned      int
	researchedForOutline bool

	// replanReasons wait for the next planner, and plans counts the planners so far.
	replanReasons []string
	plans         int
	outOfReplans  bool
	// proposal is the first plan, if a model made it.
	proposal *forayv1.Proposal
	// rejected is the plan that a planner is to mend, and feedback why plans were rejected.
	rejected *forayv1.Event_Planned
	feedback []string

	// words are those that an aspect gets if it has none of its own.
	words wordList
	// wordsDue says that the plan is new: no words have been asked for, and no research has begun.
	wordsDue bool
	// wordings counts the Wording tasks so far.
	wordings int

	alerts []string
	// alertsNotified and waitsNotified count those that notifications have been planned for.
	alertsNotified, waitsNotified int
	notices                       []string
	noticed                       map[string]bool
}

type charge struct{ day, kind, model string }

// Created returns the run's first event, or nil if its log is empty.
func (s *State) Created() *forayv1.Event_Created { return s.created }

// Finished reports whether the run has ended.
func (s *State) Finished() bool { return s.finished != nil }

// Paused reports whether the run waits to be resumed.
func (s *State) Paused() bool { return s.status == runPaused }

// Stopping returns why the running attempts must be revoked, or "".
func (s *State) Stopping() string {
	if s.finished != nil {
		return ""
	}
	return s.stopping.GetReason()
}

// Study returns a copy of the study as it now stands, with the limits that were asked for.
func (s *State) Study() *forayv1.Study { return proto.CloneOf(s.study) }

// Model returns the run's main model, or "".
func (s *State) Model() string { return s.model }

// Epoch counts how often the run was reopened.
func (s *State) Epoch() int32 { return s.epoch }

// Committed returns what the run has spent plus what it has granted.
func (s *State) Committed() budget.Amount { return s.spent.Plus(s.granted) }

// LastCharged returns the latest day, in UTC, on which the run used anything, or "".
func (s *State) LastCharged() string { return s.lastCharged }

func (s *State) cap() budget.Amount { return budget.Cap(s.limits) }

// MadeByV010 reports whether v0.1.0 created the run. Every later release sets RecalledByKey.
func (s *State) MadeByV010() bool { return !s.created.RecalledByKey }

// over reports whether the research has ended.
func (s *State) over() bool { return s.concluded != nil || s.finished != nil }

func (s *State) matrix() bool { return len(s.study.Subjects) > 0 && len(s.study.Aspects) > 0 }
