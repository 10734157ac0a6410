package plan

import (
	"slices"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// lane holds the tasks of one kind that are all required or all optional, so
// that an optional task waiting for budget holds up no required one.
type lane struct {
	kind     string
	optional bool
	// paid is that of its tasks.
	paid bool
	// queue holds the ready tasks, and some that no longer are.
	queue []*task
	// unstarted counts pending tasks, and aspects those that they cover.
	unstarted, aspects int
	// planned counts all its tasks, and plannedAspects those that they cover.
	planned, plannedAspects int
}

// graph is the plan, with the counts that let a dispatch avoid walking it.
type graph struct {
	tasks map[string]*task
	order []*task

	// planner is the task of StagePlan that has not ended, if any.
	planner *task
	// lanes and outbox hold the tasks of StageResearch and StageDelivery.
	lanes  []*lane
	outbox []*task
	// reports holds the task that outlines the brief, and sections those of its latest outline.
	reports, sections []*task
	// unended counts, for each stage, the tasks that have not ended.
	unended [StageDelivery + 1]int

	// working counts the running tasks outside StageDelivery.
	working int
	// deferred counts the tasks that have an outage.
	deferred int
	// retries holds tasks that wait out a backoff, and some that no longer do.
	retries []*task
	// endings lists a task each time that it ends.
	endings []*task
	// active holds the running tasks by id, and busy counts them by kind.
	active map[string]*task
	busy   map[string]int
	counts map[forayv1.TaskStatus]int32
}

func newGraph() graph {
	return graph{
		tasks:  map[string]*task{},
		active: map[string]*task{},
		busy:   map[string]int{},
		counts: map[forayv1.TaskStatus]int32{},
	}
}

// reportDue reports whether all that comes before the report has ended.
func (g *graph) reportDue() bool { return g.unended[StagePlan]+g.unended[StageResearch] == 0 }

// add adds tasks, which may depend on each other, and returns them.
func (g *graph) add(specs []*forayv1.TaskSpec, studyAspects int) []*task {
	first := len(g.order)
	for _, spec := range specs {
		t := newTask(spec, studyAspects)
		switch t.stage {
		case StageResearch:
			t.lane = g.laneOf(t)
			t.lane.planned++
			t.lane.plannedAspects += t.aspects
		case StageReport:
			if t.outlines() {
				g.reports = append(g.reports, t)
			} else {
				g.sections = append(g.sections, t)
			}
		case StageDelivery:
			g.outbox = append(g.outbox, t)
		}
		g.tasks[spec.Id] = t
		g.order = append(g.order, t)
	}
	added := g.order[first:]
	for _, t := range added {
		for _, id := range t.spec.DependsOn {
			dep := g.tasks[id]
			dep.dependents = append(dep.dependents, t)
			if !dep.ended() {
				t.blockers++
			}
		}
	}
	for _, t := range added {
		g.move(t, pending)
	}
	return added
}

// dropPlanned forgets the tasks of a plan that is made anew. None of them has run.
func (g *graph) dropPlanned() {
	for _, t := range g.order {
		if t.planned {
			g.count(t, -1)
			delete(g.tasks, t.spec.Id)
		}
	}
	g.order = slices.DeleteFunc(g.order, func(t *task) bool { return t.planned })
	g.lanes = nil
	g.reports = nil
}

func (g *graph) laneOf(t *task) *lane {
	for _, l := range g.lanes {
		if l.kind == t.spec.Kind && l.optional == t.spec.Optional {
			return l
		}
	}
	l := &lane{kind: t.spec.Kind, optional: t.spec.Optional, paid: t.paid}
	g.lanes = append(g.lanes, l)
	return l
}

// move is the only place where a task's status changes.
func (g *graph) move(t *task, to forayv1.TaskStatus) {
	wasEnded := t.ended()
	g.count(t, -1)
	t.status = to
	if t.ended() {
		g.release(t)
	}
	g.count(t, 1)
	g.enqueue(t)
	switch {
	case t.ended() && !wasEnded:
		g.endings = append(g.endings, t)
		for _, d := range t.dependents {
			d.blockers--
			g.enqueue(d)
		}
	case wasEnded && !t.ended():
		for _, d := range t.dependents {
			d.blockers++
		}
	}
}

// count adds t to the counts for its status, or with n = -1 takes it out.
func (g *graph) count(t *task, n int) {
	g.counts[t.status] += int32(n)
	if t.status != pending && t.status != running && t.status != suspended {
		return
	}
	g.unended[t.stage] += n
	if t.stage == StagePlan {
		g.planner = nil
		if n > 0 {
			g.planner = t
		}
	}
	if t.status == running {
		g.countRunning(t, n)
	} else if t.lane != nil {
		t.lane.unstarted += n
		t.lane.aspects += n * t.aspects
	}
}

func (g *graph) countRunning(t *task, n int) {
	g.busy[t.spec.Kind] += n
	if t.stage != StageDelivery {
		g.working += n
	}
	if n > 0 {
		g.active[t.spec.Id] = t
	} else {
		delete(g.active, t.spec.Id)
	}
}

// enqueue puts a task that is ready where a dispatch will find it.
func (g *graph) enqueue(t *task) {
	if !t.ready() {
		return
	}
	if !t.retryAt.IsZero() {
		g.retries = append(g.retries, t)
	} else if t.lane != nil {
		t.lane.queue = append(t.lane.queue, t)
	}
}
