package web

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/foray/foray/internal/domain/discovery"
	"github.com/foray/foray/internal/domain/study"
	"github.com/foray/foray/internal/output/render"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// findFields are the form's fields for the subjects to find.
type findFields struct{ What, Criteria, Most, Exclude string }

func findFieldsOf(find *forayv1.Find) findFields {
	fields := findFields{
		What:     find.GetWhat(),
		Criteria: strings.Join(find.GetCriteria(), "\n"),
		Exclude:  strings.Join(find.GetExclude(), "\n"),
	}
	if most := find.GetMaxSubjects(); most > 0 {
		fields.Most = fmt.Sprint(most)
	}
	return fields
}

// Finds reports whether the form has those fields. A fork can change a search, but neither add nor drop one.
func (f studyForm) Finds() bool { return f.Whole() || f.Mode == "fork" && f.Base.Find != nil }

// find returns what the fields ask for, which is nil if they are blank.
func (f findFields) find() (*forayv1.Find, error) {
	if f == (findFields{}) {
		return nil, nil
	}
	find := &forayv1.Find{What: f.What, Criteria: filledLines(f.Criteria), Exclude: filledLines(f.Exclude)}
	if f.Most != "" {
		most, err := strconv.ParseInt(f.Most, 10, 32)
		if err != nil || most < 1 || most > study.MaxFound {
			return nil, fmt.Errorf("the most subjects is %.40q: use 1 to %d", f.Most, study.MaxFound)
		}
		find.MaxSubjects = int32(most)
	}
	return find, nil
}

func filledLines(text string) []string {
	return slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
}

// leftOutField is a candidate that the reviewer of a plan may add to its subjects.
type leftOutField struct {
	render.Candidate
	Added bool
}

// LeftOut are the candidates of the plan's run that have a site and no row.
func (f studyForm) LeftOut() (fields []leftOutField) {
	found := render.CandidatesOf(f.Run)
	if f.Mode != "plan" || found == nil {
		return nil
	}
	for _, c := range found.LeftOut {
		if c.URL != "" {
			fields = append(fields, leftOutField{c, slices.Contains(f.r.PostForm["add"], fmt.Sprint(c.ID))})
		}
	}
	return fields
}

// addLeftOut adds the candidates that were ticked to a study's subjects.
func (f *studyForm) addLeftOut(st *forayv1.Study) {
	for _, field := range f.LeftOut() {
		if field.Added {
			st.Subjects = append(st.Subjects, discovery.Row(discovery.Candidate(f.Run.Discovery, field.ID), st.Subjects))
		}
	}
}

// Found is the search for the plan's subjects, once it has ended.
func (c waitCard) Found() *render.Candidates {
	if c.Run.Discovery.GetStopReason() == "" {
		return nil
	}
	return render.CandidatesOf(c.Run)
}

// ShortList says why the run may lack some vendors, if its search for them stopped early.
func (p runPage) ShortList() string {
	if !discovery.StoppedEarly(p.Run.Discovery) {
		return ""
	}
	return render.CandidatesOf(p.Run).Stop
}
