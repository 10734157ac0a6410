package plan

import (
	"errors"
	"slices"

	"github.com/foray/foray/internal/domain/studyfield"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// edited returns the plan that takes the place of the one under review.
func (s *State) edited(edit *forayv1.Study) (*forayv1.Event_Planned, error) {
	study := studyfield.With(edit, studyfield.Editable)
	study.Goal = s.study.Goal
	if s.found != nil && len(study.Subjects) == 0 {
		return nil, errors.New("the list has no subject: add one, or reject the plan")
	}
	p, err := ByCode(study)
	if err != nil {
		return nil, err
	}
	p.Anew = true
	p.Spelled = edit.Tasks
	p.Subjects, p.Aspects = Matrix(study)
	return p, nil
}

// Editable returns a run's plan as the subjects, aspects and tasks that an edit replaces.
func Editable(run *forayv1.Run) *forayv1.Study {
	edit := studyfield.With(run.Study, studyfield.Editable)
	if len(edit.Subjects)+len(edit.Tasks) > 0 {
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
