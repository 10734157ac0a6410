package web

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/foray/foray/internal/enum"
	"github.com/foray/foray/internal/render"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// The graph's measures, in pixels.
const (
	boxWidth, boxHeight = 232, 58
	gapX, gapY          = 64, 14
	// unfolded is the most boxes in one column. Beyond it, a kind's tasks share a box.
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
	tasks  []*forayv1.TaskState
}

// columnsOf places each task after the longest chain of tasks before it.
func columnsOf(tasks []*forayv1.TaskState) map[string]int {
	specs, columns := map[string]*forayv1.TaskSpec{}, map[string]int{}
	first, last := 0, 0
	for _, t := range tasks {
		if specs[t.Spec.Id] = t.Spec; plans(t.Spec) {
			first = 1
		}
	}
	var place func(*forayv1.TaskSpec) int
	place = func(spec *forayv1.TaskSpec) int {
		if _, known := columns[spec.Id]; !known && !plans(spec) {
			columns[spec.Id] = first
			for _, id := range spec.DependsOn {
				if dep := specs[id]; dep != nil {
					columns[spec.Id] = max(columns[spec.Id], place(dep)+1)
				}
			}
		}
		return columns[spec.Id]
	}
	for _, t := range tasks {
		if !t.Spec.Final && t.Spec.Send == nil {
			last = max(last, place(t.Spec))
		}
	}
	for _, t := range tasks {
		if t.Spec.Send != nil {
			columns[t.Spec.Id] = last + 2
		} else if t.Spec.Final {
			columns[t.Spec.Id] = last + 1
		}
	}
	return columns
}

func plans(spec *forayv1.TaskSpec) bool { return spec.DoneWhen == forayv1.DoneWhen_DONE_WHEN_PROPOSAL }

func newGraph(run *forayv1.Run) (g graph) {
	tasks := slices.DeleteFunc(slices.Clone(run.Tasks), func(t *forayv1.TaskState) bool { return t.Replaced })
	columns, sizes := columnsOf(tasks), map[int]int{}
	for _, t := range tasks {
		sizes[columns[t.Spec.Id]]++
	}
	byKey, boxOf := map[string]*box{}, map[string]*box{}
	for _, t := range tasks {
		key, column := t.Spec.Id, columns[t.Spec.Id]
		if sizes[column] > unfolded || t.Spec.Subject != "" && len(run.Study.Subjects) > unfolded {
			key, g.Folded = fmt.Sprint(column, " ", t.Spec.Kind, " ", t.Spec.FollowUp), true
		}
		if byKey[key] == nil {
			byKey[key] = &box{column: column}
			g.Boxes = append(g.Boxes, byKey[key])
		}
		byKey[key].tasks, boxOf[t.Spec.Id] = append(byKey[key].tasks, t), byKey[key]
	}
	g.arrange(run.Id)
	g.connect(boxOf)
	return g
}

// arrange centres each column's boxes, and words them.
func (g *graph) arrange(runID string) {
	heights, rows := map[int]int{}, map[int]int{}
	for _, b := range g.Boxes {
		heights[b.column] += boxHeight + gapY
		g.Width, g.Height = max(g.Width, (b.column+1)*(boxWidth+gapX)-gapX+2), max(g.Height, heights[b.column])
	}
	for _, b := range g.Boxes {
		b.X, b.Y = 1+b.column*(boxWidth+gapX), (g.Height-heights[b.column]+gapY)/2+rows[b.column]*(boxHeight+gapY)
		rows[b.column]++
		b.word(runID)
	}
}

func (b *box) word(runID string) {
	spec, counts := b.tasks[0].Spec, map[string]int64{}
	for _, t := range b.tasks {
		counts[enum.Word(t.Status)]++
	}
	var states []string
	for _, status := range []string{"failed", "waiting", "running", "pending", "done", "skipped"} {
		if counts[status] > 0 {
			b.Status, states = cmp.Or(b.Status, status), append(states, render.Count(counts[status])+" "+status)
		}
	}
	if b.Title = spec.Kind; spec.FollowUp {
		b.Title += " again"
	}
	if len(b.tasks) == 1 {
		b.State, b.About, b.Href = label(b.Status), cmp.Or(spec.Subject, spec.Send.GetDestination(), spec.Brief), taskPath(runID, spec.Id)
		return
	}
	b.State, b.About, b.Href = "× "+render.Count(int64(len(b.tasks))), strings.Join(states, " · "), runPath(runID)+"/work?q="+spec.Kind+"#timeline"
}

// connect joins boxes by their tasks' dependencies, and by the order that no
// task spells out: planning comes first, final tasks after the rest, sends last.
func (g *graph) connect(boxOf map[string]*box) {
	joined, leads := map[[2]*box]bool{}, map[*box]bool{}
	join := func(from, to *box) {
		if from == nil || from.column >= to.column || joined[[2]*box{from, to}] {
			return
		}
		joined[[2]*box{from, to}], leads[from] = true, true
		x1, y1, x2, y2 := from.X+boxWidth, from.Y+boxHeight/2, to.X, to.Y+boxHeight/2
		g.Edges = append(g.Edges, fmt.Sprintf("M%d %dH%dC%d %[2]d %[4]d %d %d %[5]d", x1, y1, x2-gapX, x2-gapX/2, y2, x2))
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
			a, b := from.tasks[0].Spec, to.tasks[0].Spec
			if plans(a) && to.column == 1 || b.Final && b.Send == nil && !plans(a) && !leads[from] || a.Final && b.Send != nil {
				join(from, to)
			}
		}
	}
}
