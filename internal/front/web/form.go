package web

import (
	"cmp"
	"encoding/base64"
	"errors"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/config/questionset"
	"github.com/foray/foray/internal/config/subjectlist"
	"github.com/foray/foray/internal/domain/plan"
	"github.com/foray/foray/internal/domain/value"
	"github.com/foray/foray/internal/output/display"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// aspectRows is the fewest rows that the form has for questions.
const aspectRows = 3

// studyForm is the form of a new study, of a saved one, of a fork, and of a plan under review.
// It holds what was typed, so that a refusal loses nothing.
type studyForm struct {
	*visit
	// Mode is "new", "edit", "fork" or "plan". The last two have a Run.
	Mode, Action string
	Run          *forayv1.Run
	// Problem is why the form was refused. Field and Row say where, if that is known.
	Problem, Field string
	Row            int
	// Saved is the study that is edited, When its schedule, and Notices what saving it had to guess.
	Saved   *forayv1.SavedStudy
	When    picker
	Notices []string

	Goal, List, Sources, Watch, Us string
	Find                           findFields
	Options                        options
	// Caps holds the limits by the names of their fields.
	Caps               map[string]string
	Aspects            []aspectRow
	Tasks              []taskField
	Name, Since, Steer string
	Review             bool
	// Base is the study that the form began with. It supplies what has no field.
	Base    *forayv1.Study
	notices []string
	// uploaded is List, if that was read from a file.
	uploaded string
}

// taskField is a task of a plan, which a reviewer may reword or drop.
type taskField struct {
	*forayv1.StudyTask
	Keep bool
}

// Whole reports whether the form is of all of a study, and not of changes to a run's.
func (f studyForm) Whole() bool { return f.Mode == "new" || f.Mode == "edit" }

// Types are the kinds of answer.
func (studyForm) Types() []*value.Type { return value.Types }

// Sets are the ready questions.
func (studyForm) Sets() []questionset.Set { return questionset.All() }

// Rows are the questions, with room for another.
func (f studyForm) Rows() []aspectRow {
	return append(slices.Clip(f.Aspects), make([]aspectRow, max(1, aspectRows-len(f.Aspects)))...)
}

// Packed is Base for a hidden field.
func (f studyForm) Packed() string { return pack(f.Base) }

// pack carries a study through the browser, so that no replica keeps a draft.
// What comes back is checked as any submission is.
func pack(st *forayv1.Study) string {
	data, _ := proto.Marshal(st) // its text is valid UTF-8
	return base64.RawURLEncoding.EncodeToString(data)
}

func (v *visit) unpack() (*forayv1.Study, error) {
	st := &forayv1.Study{}
	data, err := base64.RawURLEncoding.DecodeString(v.form("study"))
	if cmp.Or(err, proto.Unmarshal(data, st)) != nil {
		return nil, problem(connect.CodeInvalidArgument, "the form is damaged (start the study again)")
	}
	return st, nil
}

// formOf returns the form filled in from a study.
func (v *visit) formOf(mode string, st *forayv1.Study) *studyForm {
	f := &studyForm{
		visit:   v,
		Mode:    mode,
		Action:  v.r.URL.Path,
		Base:    st,
		Goal:    st.Goal,
		Watch:   st.Watch,
		Find:    findFieldsOf(st.Find),
		Us:      st.Us,
		List:    subjectlist.Write(st.Subjects),
		Sources: strings.Join(st.Sources, "\n"),
		Options: optionsOf(st),
		Review:  st.Review.GetPlan(),
		Caps:    capsOf(cmp.Or(st.Limits, &forayv1.Limits{})),
	}
	for _, a := range st.Aspects {
		f.Aspects = append(f.Aspects, rowOf(a))
	}
	for _, t := range st.Tasks {
		f.Tasks = append(f.Tasks, taskField{t, true})
	}
	return f
}

// capsOf spells limits as visit.limits reads them.
func capsOf(l *forayv1.Limits) map[string]string {
	caps := map[string]string{}
	if l.CostMicros != nil {
		caps["cost"] = strconv.FormatFloat(float64(*l.CostMicros)/1e6, 'f', -1, 64)
	}
	if l.Tokens != nil {
		caps["tokens"] = display.Number(*l.Tokens)
	}
	if l.ToolCalls != nil {
		caps["tool_calls"] = display.Number(*l.ToolCalls)
	}
	if l.Time != nil {
		caps["time"] = strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(l.Time.AsDuration().String())
	}
	return caps
}

// read takes in what was typed, and returns the study that it makes of Base. It reads every field
// before it reports a fault in one, so that the form can be shown again as it was sent.
func (f *studyForm) read() (*forayv1.Study, error) {
	unchanged := tidy(f.List) == f.form("list")
	f.Goal = f.form("goal")
	f.List = f.form("list")
	f.Sources = f.form("sources")
	f.Watch = f.form("watch")
	f.Find = findFields{f.form("find"), f.form("criteria"), f.form("most"), f.form("exclude")}
	f.Us = f.form("us")
	f.Options = f.options()
	for _, name := range []string{"cost", "tokens", "tool_calls", "time"} {
		f.Caps[name] = f.form(name)
	}
	f.Name = f.form("name")
	f.Since = f.form("since")
	f.Steer = f.form("steer")
	f.Review = f.form("review") != ""
	st := proto.CloneOf(f.Base)
	st.Goal = f.Goal
	st.Sources = filledLines(f.Sources)
	if f.Mode == "plan" {
		st.Tasks = f.readTasks()
	}
	ofSubjects := f.readSubjects(st, unchanged)
	f.addLeftOut(st)
	var ofFind, ofAspects, ofOptions, ofLimits error
	st.Find, ofFind = f.Find.find()
	st.Aspects, ofAspects = f.readAspects()
	if f.Whole() {
		st.Review = cmp.Or(st.Review, &forayv1.Review{})
		st.Review.Plan = f.Review
		if proto.Size(st.Review) == 0 {
			st.Review = nil
		}
		st.Watch = f.Watch
		st.Us = f.Us
		ofOptions = f.Options.apply(st)
	}
	st.Limits, ofLimits = f.limits()
	return st, cmp.Or(ofSubjects, inField("most", ofFind), ofAspects, f.lacks(st), ofOptions, ofLimits)
}

// lacks returns what a study needs before it can be planned, or nil.
func (f *studyForm) lacks(st *forayv1.Study) error {
	goal := st.Goal
	if f.Run != nil {
		goal = f.Run.Study.Goal
	}
	searchesApart := func(t *forayv1.StudyTask) bool {
		return t.Kind == plan.KindSearch && t.Subject == "" && !t.EachSubject
	}
	switch {
	case f.Whole() && goal == "" && st.Find == nil && len(st.Aspects)+len(st.Tasks) == 0:
		return inField("goal", errors.New("give a goal, or at least one question"))
	case f.Mode == "plan" && goal == "" && len(st.Aspects)+len(st.Tasks) == 0:
		return inField("question", errors.New("keep at least one question, or reject the plan"))
	case f.Mode == "fork" && len(st.Subjects) == 0 && len(f.Base.Subjects) > 0:
		return inField("list", errors.New("a fork needs at least one subject"))
	case f.Mode == "fork" && len(st.Aspects) == 0 && len(f.Base.Aspects) > 0:
		return inField("question", errors.New("a fork needs at least one question"))
	case f.Mode == "plan" && len(f.Base.Subjects) == 0 && len(st.Subjects) > 0 &&
		slices.ContainsFunc(st.Tasks, searchesApart):
		return inField("keep", errors.New("these are about no subject: untick them, and put what to ask "+
			"of each subject under Questions"))
	}
	return nil
}

// readTasks returns the tasks that were kept.
func (f *studyForm) readTasks() (tasks []*forayv1.StudyTask) {
	kept := f.r.PostForm["keep"]
	for i, field := range f.Tasks {
		t := proto.CloneOf(field.StudyTask)
		t.Brief = f.form("brief-" + t.Id)
		t.Words = items(f.form("words-" + t.Id))
		t.After = slices.DeleteFunc(t.After, func(id string) bool { return !slices.Contains(kept, id) })
		f.Tasks[i] = taskField{t, slices.Contains(kept, t.Id)}
		if f.Tasks[i].Keep {
			tasks = append(tasks, t)
		}
	}
	return tasks
}

// readSubjects takes an uploaded list in place of the pasted one, and then shows it as pasted.
func (f *studyForm) readSubjects(st *forayv1.Study, unchanged bool) error {
	file, header, err := f.r.FormFile("file")
	switch {
	case errors.Is(err, http.ErrMissingFile) || errors.Is(err, http.ErrNotMultipart):
		if f.List == "" {
			st.Subjects = nil
		} else if !unchanged {
			st.Subjects, f.notices, err = subjectlist.Read("Subjects", []byte(f.List))
			return inField("list", err)
		}
		return nil
	case err != nil:
		return inField("file", err)
	}
	defer file.Close()
	data, err := io.ReadAll(file)
	if err == nil {
		st.Subjects, f.notices, err = subjectlist.Read(tidy(header.Filename), data)
	}
	if err == nil {
		f.List = subjectlist.Write(st.Subjects)
		f.uploaded = f.List
	}
	return inField("file", err)
}

func (f *studyForm) draw(status int) error {
	f.Title = map[string]string{
		"new": "New study", "edit": "Edit " + f.Saved.GetName(), "fork": "Fork a run", "plan": "Edit the plan",
	}[f.Mode]
	return f.showAs(status, "study.html", f)
}

var errReadOnly = problem(connect.CodePermissionDenied,
	"this token may not do that (ask for one with the role run, or admin for another's run)")
