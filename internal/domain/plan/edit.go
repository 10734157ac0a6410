package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/domain/studyfield"
	"github.com/foray/foray/internal/text/tidy"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// edited returns the plan that takes the place of the one under review.
func (s *State) edited(edit *forayv1.Study) (*forayv1.Event_Planned, error) {
	study := studyfield.With(edit, studyfield.Editable)
	study.Goal = s.study.Goal
	if s.found != nil && len(study.Subjects) == 0 {
		return nil, errors.New("the list has no subject: add one, or reject the plan")
	}
	if s.asksBriefs() && len(study.Subjects) == 0 && len(study.Aspects) > 0 {
		study.Tasks = askApart(study)
	}
	p, err := ByCode(study)
	if err != nil {
		return nil, err
	}
	p.Anew = true
	p.Spelled = study.Tasks
	p.Subjects, p.Aspects = Matrix(study)
	return p, nil
}

// asksBriefs reports whether the questions of the plan's tasks are their own briefs, as in a plain goal's.
func (s *State) asksBriefs() bool {
	return len(s.study.Subjects) == 0 && (len(s.study.Aspects) == 0 || slices.ContainsFunc(s.study.Tasks, asksBrief))
}

func asksBrief(t *forayv1.StudyTask) bool {
	return len(t.Aspects) == 1 && t.Aspects[0] == tidy.Line(t.Brief)
}

// askApart returns the tasks of a plain goal to which aspects were added. Each task keeps its brief as its
// question, where it would otherwise be given those aspects in its place, and each aspect gets a search.
func askApart(study *forayv1.Study) (tasks []*forayv1.StudyTask) {
	taken := map[string]bool{}
	var covered []string
	for _, t := range study.Tasks {
		t = proto.CloneOf(t)
		if len(t.Aspects) == 0 {
			t.Brief = cmp.Or(t.Brief, study.Goal)
			t.Aspects = []string{tidy.Line(t.Brief)}
		}
		taken[t.Id] = true
		covered = append(covered, t.Aspects...)
		tasks = append(tasks, t)
	}
	for i, aspect := range study.Aspects {
		if slices.Contains(covered, aspect.Question) {
			continue
		}
		id := fmt.Sprint("question-", i+1)
		for taken[id] {
			id = "x" + id
		}
		tasks = append(tasks,
			&forayv1.StudyTask{Id: id, Kind: KindSearch, Brief: aspect.Question, Aspects: []string{aspect.Question}})
	}
	return tasks
}

// withoutApart undoes askApart, so that each question is edited in one place.
func withoutApart(study *forayv1.Study) (tasks []*forayv1.StudyTask) {
	for _, t := range study.Tasks {
		if !asksBrief(t) {
			tasks = append(tasks, t)
			continue
		}
		isRead := func(other *forayv1.StudyTask) bool { return slices.Contains(other.After, t.Id) }
		forAspect := t.Kind == KindSearch && slices.Contains(questions(study.Aspects), t.Aspects[0])
		if !forAspect || slices.ContainsFunc(study.Tasks, isRead) {
			t = proto.CloneOf(t)
			t.Aspects = nil
			tasks = append(tasks, t)
		}
	}
	return tasks
}

// Editable returns a run's plan as the subjects, aspects and tasks that an edit replaces.
func Editable(run *forayv1.Run) *forayv1.Study {
	edit := studyfield.With(run.Study, studyfield.Editable)
	if len(edit.Subjects) == 0 {
		edit.Tasks = withoutApart(edit)
	}
	if len(edit.Subjects)+len(edit.Aspects)+len(edit.Tasks) > 0 {
		return edit
	}
	var specs []*forayv1.TaskSpec
	for _, t := range run.Tasks {
		if RoleOf(t.Spec) == Research && !t.Replaced {
			specs = append(specs, t.Spec)
		}
	}
	ids := userIDs(specs)
	for _, spec := range specs {
		// Code will add it again, with its search's brief as edited.
		if isAddedSummary(spec, specs) {
			continue
		}
		t := &forayv1.StudyTask{
			Id: ids[spec.Id], Kind: spec.Kind, Brief: spec.Brief, Optional: spec.Optional, Words: spec.Words,
		}
		for _, dep := range spec.DependsOn {
			t.After = append(t.After, ids[dep])
		}
		edit.Tasks = append(edit.Tasks, t)
	}
	return edit
}

// userIDs maps the id of each task to a distinct one that a study may use.
func userIDs(specs []*forayv1.TaskSpec) map[string]string {
	ids := map[string]string{}
	taken := map[string]bool{}
	for _, spec := range specs {
		id := slug(spec.Id)
		for reservedID.MatchString(id) || taken[id] {
			id = "x" + id
		}
		ids[spec.Id] = id
		taken[id] = true
	}
	return ids
}

// isAddedSummary reports whether a task is a summary that code added, and that no other task reads.
func isAddedSummary(spec *forayv1.TaskSpec, all []*forayv1.TaskSpec) bool {
	reads := func(other *forayv1.TaskSpec) bool { return slices.Contains(other.DependsOn, spec.Id) }
	return spec.Kind == KindSummarize && spec.Id == spec.DependsOn[0]+summarySuffix && !slices.ContainsFunc(all, reads)
}
