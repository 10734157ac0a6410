package plan

import forayv1 "github.com/foray/foray/proto/foray/v1"

// Role is what a task does for its run. A kind says which worker does it.
type Role int

// The roles.
const (
	// Research is a search, a summary or the task of a user's own kind.
	Research Role = iota
	// Planning has a model propose the plan, or what remains of it.
	Planning
	// Checking holds the findings of a user's own kind to their evidence.
	Checking
	// Reporting outlines the brief from the merged findings, or writes one of its sections.
	Reporting
	// Sending delivers the run's results.
	Sending
	// Notifying tells people of waits and cost alerts while the run goes on.
	Notifying
	// Wording has a model write words for the aspects that have none.
	Wording
	// Finding takes a step towards the list of subjects, before there is a plan for them.
	Finding
)

// Stage says when the tasks of a role run.
type Stage int

// The stages, in order.
const (
	// StagePlan runs alone, so that a planner sees a plan that stands still.
	StagePlan Stage = iota
	// StageResearch runs in the order of its dependencies, within a window for each kind.
	StageResearch
	// StageReport runs when the stages before it have ended.
	StageReport
	// StageDelivery stands beside the others: it holds none of them up, and the run's clock ignores it.
	StageDelivery
)

// traits are the ways in which roles differ.
type traits struct {
	stage Stage
	// paid tasks get a grant and a deadline. No cap holds the others back.
	paid bool
	// reviewable tasks wait for approval if the study asks for that. One that asks for an approval cannot.
	reviewable bool
	// planned tasks make up the plan: a new plan replaces them, a resume redoes
	// them, and they decide whether the run is complete.
	planned bool
	// seesFindings says that the brief holds the whole run's findings, and not one subject's.
	seesFindings bool
}

var roles = [...]traits{
	Research:  {stage: StageResearch, paid: true, reviewable: true, planned: true},
	Planning:  {stage: StagePlan, paid: true, reviewable: true, seesFindings: true},
	Checking:  {stage: StageResearch, reviewable: true, planned: true},
	Reporting: {stage: StageReport, paid: true, reviewable: true, planned: true, seesFindings: true},
	Sending:   {stage: StageDelivery, reviewable: true},
	Notifying: {stage: StageDelivery},
	Wording:   {stage: StagePlan, paid: true, reviewable: true},
	Finding:   {stage: StageResearch, paid: true, reviewable: true},
}

// RoleOf returns the role of a task. It is derived and not stored, so that the
// tasks of every earlier release have one.
func RoleOf(spec *forayv1.TaskSpec) Role {
	switch {
	case spec.Send != nil && isNotification(spec.Send):
		return Notifying
	case spec.Send != nil:
		return Sending
	case spec.Find != nil:
		return Finding
	case spec.Final:
		return Reporting
	case spec.DoneWhen == forayv1.DoneWhen_DONE_WHEN_PROPOSAL:
		return Planning
	case spec.DoneWhen == forayv1.DoneWhen_DONE_WHEN_WORDS:
		return Wording
	case spec.Kind == KindCheck:
		return Checking
	}
	return Research
}

// StageOf returns when a task runs.
func StageOf(spec *forayv1.TaskSpec) Stage { return roles[RoleOf(spec)].stage }
