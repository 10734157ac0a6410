package web

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/foray/foray/internal/domain/enum"
	"github.com/foray/foray/internal/domain/plan"
	"github.com/foray/foray/internal/output/display"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// The graph's measures, in pixels.
const (
	boxWidth, boxHeight = 232, 58
	gapX, gapY          = 64, 14
	// With more subjects than unfolded, or twice as many tasks in a column, a kind's tasks share a box.
	unfolded = 8
)

// graph is a plan drawn in columns, each task to the right of those that it needs.
type graph struct {
	Width, Height int
	Boxes         []*box
	// Edges are SVG paths.
	Edges  []string
	Folded bool
}

// box is one task, or all the tasks of one kind in one column.
type box struct {
	X, Y               int
	Title, About, Href string
	// Status is that of the task, or the most telling among the tasks.
	Status, State string

	column int
	stage  plan.Stage
	tasks  []*forayv1.TaskState
}

// columnsOf places planning first, each research task after the longest chain of
// tasks before it, then the outline, its sections and the sends.
func columnsOf(tasks []*forayv1.TaskState) map[string]int {
	specs := map[string]*forayv1.TaskSpec{}
	first := 0
	for _, t := range tasks {
		specs[t.Spec.Id] = t.Spec
		if plan.StageOf(t.Spec) == plan.StagePlan {
			first = 1
		}
	}
	columns := map[string]int{}
	var place func(*forayv1.TaskSpec) int
	place = func(spec *forayv1.TaskSpec) int {
		if _, known := columns[spec.Id]; !known && plan.StageOf(spec) != plan.StagePlan {
			columns[spec.Id] = first
			for _, id := range spec.DependsOn {
				if dep := specs[id]; dep != nil {
					columns[spec.Id] = max(columns[spec.Id], place(dep)+1)
				}
			}
		}
		return columns[spec.Id]
	}
	hasSections := slices.ContainsFunc(tasks, func(t *forayv1.TaskState) bool { return t.Spec.Section != nil })
	last := 0
	for _, t := range tasks {
		if plan.StageOf(t.Spec) == plan.StageResearch {
			last = max(last, place(t.Spec))
		}
	}
	for _, t := range tasks {
		if stage := plan.StageOf(t.Spec); stage > plan.StageResearch {
			columns[t.Spec.Id] = last + int(stage-plan.StageResearch)
			if hasSections && (t.Spec.Section != nil || stage > plan.StageReport) {
				columns[t.Spec.Id]++
			}
		}
	}
	return columns
}

func newGraph(run *forayv1.Run) (g graph) {
	tasks := slices.DeleteFunc(slices.Clone(run.Tasks), func(t *forayv1.TaskState) bool { return t.Replaced })
	columns := columnsOf(tasks)
	sizes := map[int]int{}
	for _, t := range tasks {
		sizes[columns[t.Spec.Id]]++
	}
	byKey := map[string]*box{}
	boxOf := map[string]*box{}
	for _, t := range tasks {
		key := t.Spec.Id
		column := columns[t.Spec.Id]
		if sizes[column] > 2*unfolded || t.Spec.Subject != "" && len(run.Study.Subjects) > unfolded {
			key = fmt.Sprint(column, " ", t.Spec.Kind, " ", t.Spec.FollowUp)
			g.Folded = true
		}
		b := byKey[key]
		if b == nil {
			b = &box{column: column, stage: plan.StageOf(t.Spec)}
			byKey[key] = b
			g.Boxes = append(g.Boxes, b)
		}
		b.tasks = append(b.tasks, t)
		boxOf[t.Spec.Id] = b
	}
	for _, b := range g.Boxes {
		b.describe(run.Id)
	}
	g.arrange(boxOf)
	g.connect(boxOf)
	return g
}

// arrange gives each subject rows of its own, and each box the row of the first
// task that it needs, if that is free. The boxes of other stages than research are centred.
func (g *graph) arrange(boxOf map[string]*box) {
	order := map[string]int{}
	for _, b := range g.Boxes {
		order[b.subject()] = cmp.Or(order[b.subject()], len(order)+1)
	}
	slices.SortStableFunc(g.Boxes, func(a, b *box) int {
		return cmp.Or(order[a.subject()]-order[b.subject()], a.column-b.column)
	})
	free := map[int]int{} // by column, the top of what is unused
	subjectTop := 0
	for i, b := range g.Boxes {
		if i > 0 && b.subject() != g.Boxes[i-1].subject() && g.Boxes[i-1].subject() != "" {
			subjectTop = g.Height
		}
		b.X = 1 + b.column*(boxWidth+gapX)
		b.Y = free[b.column]
		if b.stage == plan.StageResearch {
			b.Y = max(b.Y, subjectTop)
			if needs := b.tasks[0].Spec.DependsOn; len(needs) > 0 && boxOf[needs[0]] != nil {
				b.Y = max(b.Y, boxOf[needs[0]].Y)
			}
		}
		free[b.column] = b.Y + boxHeight + gapY
		g.Width = max(g.Width, b.X+boxWidth+1)
		g.Height = max(g.Height, free[b.column])
	}
	for _, b := range g.Boxes {
		b.Y += gapY / 2
		if b.stage != plan.StageResearch {
			b.Y += (g.Height - free[b.column]) / 2
		}
	}
}

// subject is that of a box of one task.
func (b *box) subject() string {
	if len(b.tasks) > 1 {
		return ""
	}
	return b.tasks[0].Spec.Subject
}

// describe fills in a box's text and link.
func (b *box) describe(runID string) {
	counts := map[string]int64{}
	for _, t := range b.tasks {
		counts[enum.Word(t.Status)]++
	}
	var states []string
	for _, status := range []string{"failed", "waiting", "running", "pending", "done", "skipped"} {
		if counts[status] > 0 {
			b.Status = cmp.Or(b.Status, status)
			states = append(states, display.Number(counts[status])+" "+status)
		}
	}
	spec := b.tasks[0].Spec
	b.Title = spec.Kind
	if spec.FollowUp {
		b.Title += " again"
	}
	if len(b.tasks) == 1 {
		b.State = label(b.Status)
		b.About = cmp.Or(spec.Subject, spec.Send.GetDestination(), spec.Brief)
		b.Href = taskPath(runID, spec.Id)
		return
	}
	b.State = "× " + display.Number(len(b.tasks))
	b.About = strings.Join(states, " · ")
	b.Href = runPath(runID) + "/work?q=" + spec.Kind + "#timeline"
}

// connect joins boxes by their tasks' dependencies, and by the order of the stages.
func (g *graph) connect(boxOf map[string]*box) {
	joined := map[[2]*box]bool{}
	hasSuccessor := map[*box]bool{}
	join := func(from, to *box) {
		if from == nil || from.column >= to.column || joined[[2]*box{from, to}] {
			return
		}
		joined[[2]*box{from, to}] = true
		hasSuccessor[from] = true
		g.Edges = append(g.Edges, edge(from, to))
	}
	for _, b := range g.Boxes {
		for _, t := range b.tasks {
			for _, id := range t.Spec.DependsOn {
				join(boxOf[id], b)
			}
		}
	}
	for _, to := range g.Boxes {
		for _, from := range g.Boxes {
			switch {
			case from.stage == plan.StagePlan && to.column == 1,
				from.stage == plan.StageResearch && to.stage == plan.StageReport && !hasSuccessor[from],
				from.stage == plan.StageReport && to.column == from.column+1:
				join(from, to)
			}
		}
	}
}

// edge is an SVG path that runs level from one box, and curves to the other in the last gap.
func edge(from, to *box) string {
	fromY := from.Y + boxHeight/2
	toY := to.Y + boxHeight/2
	bend := to.X - gapX/2
	return fmt.Sprintf("M%d %dH%dC%d %d %d %d %d %d", from.X+boxWidth, fromY, to.X-gapX, bend, fromY, bend, toY, to.X, toY)
}
