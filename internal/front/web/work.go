package web

import (
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"connectrpc.com/connect"

	"github.com/foray/foray/internal/domain/budget"
	"github.com/foray/foray/internal/domain/enum"
	"github.com/foray/foray/internal/runtime/journal"
	"github.com/foray/foray/internal/runtime/llm"
	"github.com/foray/foray/internal/runtime/telemetry"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const tasksPerPage = 60

func taskPath(run, task string) string { return runPath(run) + "/tasks/" + url.PathEscape(task) }

// axis is the stretch of time that a timeline shows.
type axis struct{ from, to time.Time }

func (a *axis) cover(from, to time.Time) {
	if a.from.IsZero() || from.Before(a.from) {
		a.from = from
	}
	if to.After(a.to) {
		a.to = to
	}
}

// Length is how long the axis is.
func (a axis) Length() time.Duration { return a.to.Sub(a.from) }

// bar is a stretch of an axis.
type bar struct{ X, Width, Status string }

func (a axis) bar(from, to time.Time, status string) bar {
	all := a.Length().Seconds()
	width := max(to.Sub(from).Seconds(), all/200) // the shortest call can still be seen
	return bar{share(min(from.Sub(a.from).Seconds(), all-width), all), share(width, all), status}
}

// extent returns when an attempt began and ended. One under way ends now.
func extent(a *forayv1.TaskState_Attempt) (from, to time.Time) {
	if a.EndedAt == nil {
		return a.DispatchedAt.AsTime(), time.Now()
	}
	return a.DispatchedAt.AsTime(), a.EndedAt.AsTime()
}

// taskRow is a task on the run's timeline.
type taskRow struct {
	*forayv1.TaskState
	Href  string
	Bars  []bar
	Took  time.Duration
	Usage *forayv1.Usage
}

func newTaskRow(runID string, t *forayv1.TaskState, on axis) taskRow {
	row := taskRow{TaskState: t, Href: taskPath(runID, t.Spec.Id), Usage: &forayv1.Usage{}}
	for _, a := range t.Attempts {
		status := "done"
		if a.EndedAt == nil {
			status = "running"
		} else if a.Error != "" {
			status = "failed"
		}
		from, to := extent(a)
		row.Bars = append(row.Bars, on.bar(from, to, status))
		row.Took += to.Sub(from)
		if a.Usage != nil {
			budget.Add(row.Usage, a.Usage)
		}
	}
	return row
}

// brakes word the reasons for which a task stops early.
var brakes = map[string]string{
	"rounds":     "it used all its rounds",
	"errors":     "too many calls failed in a row",
	"repeats":    "it kept repeating the same call",
	"tokens":     "it reached a cap on tokens",
	"cost":       "it reached a cap on cost",
	"time":       "its time ran out",
	"tool_calls": "it reached a cap on tool calls",
	"quota":      "the model's account is out of money",
}

// Why says why the task stopped, or how it stands.
func (t taskRow) Why() string {
	status := enum.Word(t.Status)
	tool, ofTool := strings.CutPrefix(t.StopReason, "tool:")
	switch {
	case t.Inherited:
		return "It was done in the run that this one is forked from."
	case t.Error != "":
		return sentence(t.Error)
	case status == "done" && ofTool:
		return "It stopped early, because it used all its calls of " + tool + "."
	case status == "done" && t.StopReason != "":
		return "It stopped early, because " + cmp.Or(brakes[t.StopReason], t.StopReason) + "."
	}
	return map[string]string{
		"done":    "It finished its work; no limit stopped it.",
		"running": "It is under way.",
		"pending": "It has not started.",
		"waiting": "It waits for a person.",
		"skipped": "It was skipped.",
		"failed":  "It failed.",
	}[status]
}

type workPage struct {
	runPage
	Graph          graph
	Axis           axis
	Rows           []taskRow
	Query, Status  string
	Statuses       []string
	Matches        int
	First          int
	Previous, Next string
}

func (v *visit) work() error {
	head, _, err := v.visitRun()
	if err != nil {
		return err
	}
	p := workPage{
		runPage: head, Graph: newGraph(head.Run), Query: v.query("q"), Status: v.query("status"),
		Statuses: []string{"pending", "running", "waiting", "done", "failed", "skipped"},
	}
	var tasks []*forayv1.TaskState
	words := strings.Fields(strings.ToLower(p.Query))
	for _, t := range head.Run.Tasks {
		for _, a := range t.Attempts {
			p.Axis.cover(extent(a))
		}
		text := strings.ToLower(t.Spec.Id + " " + t.Spec.Kind + " " + t.Spec.Subject + " " + t.Spec.Brief)
		lacksWord := slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(text, w) })
		if !lacksWord && (p.Status == "" || p.Status == enum.Word(t.Status)) {
			tasks = append(tasks, t)
		}
	}
	skip, _ := strconv.Atoi(v.query("skip"))
	p.Matches = len(tasks)
	p.First = min(max(0, skip), len(tasks))
	for _, t := range tasks[p.First:min(len(tasks), p.First+tasksPerPage)] {
		p.Rows = append(p.Rows, newTaskRow(head.Run.Id, t, p.Axis))
	}
	link := func(skip int) string {
		query := url.Values{"q": {p.Query}, "status": {p.Status}, "skip": {strconv.Itoa(skip)}}
		return "?" + query.Encode() + "#timeline"
	}
	if p.First > 0 {
		p.Previous = link(max(0, p.First-tasksPerPage))
	}
	if p.First+tasksPerPage < len(tasks) {
		p.Next = link(p.First + tasksPerPage)
	}
	return v.show("work.html", p)
}

// deliveryRow is one worker's turn at a task, with its steps.
type deliveryRow struct {
	*journal.Delivery
	Ending string
	Steps  []stepRow
}

type stepRow struct {
	*journal.Step
	Bar bar
}

// About is the prompt's name, or a tool's arguments.
func (s stepRow) About() string {
	if s.Intent.Kind == forayv1.StepKind_STEP_KIND_TOOL {
		return dataOf(string(s.Intent.Request)).Gist()
	}
	return s.Intent.Attributes[telemetry.PromptName]
}

// Title names a built-in tool by what it does, and anything else as it calls itself.
func (s stepRow) Title() string {
	return cmp.Or(map[string]string{"fetch": "Page", "web_search": "Web search"}[s.Intent.Name], s.Intent.Name)
}

// Took is how long the call took.
func (s stepRow) Took() time.Duration { return max(0, s.Ended.Sub(s.Began)) }

type taskPage struct {
	runPage
	Task       taskRow
	Axis       axis
	Deliveries []deliveryRow

	// Step is the step that is opened. A chat's has Request and, once answered, Reply.
	Step    stepRow
	Request *llm.Request
	Reply   *llm.Reply
	Fetched *fetched
}

// findTask returns the task of the address, with its journal, in which only step is whole.
func (v *visit) findTask(step int) (p taskPage, err error) {
	p.runPage, _, err = v.visitRun()
	if err != nil {
		return p, err
	}
	i := slices.IndexFunc(p.Run.Tasks, func(t *forayv1.TaskState) bool { return t.Spec.Id == v.r.PathValue("task") })
	if i < 0 {
		return p, problem(connect.CodeNotFound, "run %s has no such task", p.Run.Id)
	}
	t := p.Run.Tasks[i]
	res, err := v.ops.GetJournal(v.ctx, &forayv1.GetJournalRequest{RunId: p.Run.Id, TaskId: t.Spec.Id, Step: int32(step)})
	if err != nil {
		return p, err
	}
	deliveries := journal.Of(res.Entries).Deliveries
	for _, d := range deliveries {
		p.Axis.cover(d.Began, d.Ended)
	}
	v.Title = t.Spec.Id
	p.Task = newTaskRow(p.Run.Id, t, p.Axis)
	for i, d := range deliveries {
		row := deliveryRow{Delivery: d}
		switch {
		case d.Released:
			row.Ending = "Handed back unfinished."
		case i+1 < len(deliveries) && deliveries[i+1].Attempt == d.Attempt:
			row.Ending = "Lost with its process."
		case len(d.Result.GetWaits()) > 0:
			row.Ending = "Suspended, to wait for a person."
		case int(d.Attempt) <= len(t.Attempts) && d.Attempt > 0 && t.Attempts[d.Attempt-1].Error != "":
			row.Ending = sentence(t.Attempts[d.Attempt-1].Error)
		}
		for _, s := range d.Steps {
			status := "done"
			if s.Outcome == nil && !d.Closed() && row.Ending == "" {
				status = "running"
			} else if s.Failure() != nil {
				status = "failed"
			}
			row.Steps = append(row.Steps, stepRow{s, p.Axis.bar(s.Began, s.Ended, status)})
			if int(s.Intent.Step) == step {
				p.Step = row.Steps[len(row.Steps)-1]
			}
		}
		p.Deliveries = append(p.Deliveries, row)
	}
	return p, nil
}

func (v *visit) task() error {
	p, err := v.findTask(0)
	if err != nil {
		return err
	}
	return v.show("task.html", p)
}

func (v *visit) step() error {
	n, _ := strconv.Atoi(v.r.PathValue("step")) // zero is no step's
	p, err := v.findTask(n)
	if err != nil {
		return err
	}
	if p.Step.Step == nil {
		return problem(connect.CodeNotFound, "task %s has no such step", p.Task.Spec.Id)
	}
	p.Fetched = fetchedOf(p.Step)
	// What has another shape, as a worker in another language may give it, is shown field by field.
	if p.Step.Intent.Kind == forayv1.StepKind_STEP_KIND_CHAT {
		err := json.Unmarshal(p.Step.Intent.Request, &p.Request)
		if err != nil || p.Request != nil && len(p.Request.Messages) == 0 {
			p.Request = nil
		}
		err = json.Unmarshal(p.Step.Outcome.GetResponse(), &p.Reply)
		if err != nil || p.Reply != nil && p.Reply.Message.Role == "" {
			p.Reply = nil
		}
	}
	return v.show("step.html", p)
}
