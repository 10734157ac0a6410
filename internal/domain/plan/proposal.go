package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/foray/foray/internal/domain/studyfield"
	"github.com/foray/foray/internal/domain/subject"
	"github.com/foray/foray/internal/text/cut"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Bounds on what a model may plan at once.
const (
	maxProposedTasks = 10
	maxProposedSide  = 20
	maxBriefChars    = 500
	// MaxSubjectsShown is the longest list of subjects that a planner sees, and may change.
	MaxSubjectsShown = 100
)

// Expand checks a model's proposal, and completes it into a plan: a search that
// nothing reads gets a summary, and a first plan gets the report. Its errors
// are written for the model to act on.
func Expand(proposal *forayv1.Proposal, goal string, known *forayv1.Planning) (*forayv1.Event_Planned, error) {
	first := len(known.Reasons) == 0
	proposesMatrix := first && len(proposal.GetSubjects()) > 1 && len(proposal.GetAspects()) > 0
	mendsMatrix := len(known.Rejected.GetSubjects()) > 0 && len(proposal.GetTasks()) == 0
	switch {
	case proposal == nil:
		return nil, errors.New("there is no plan")
	case proposesMatrix || mendsMatrix:
		return expandMatrix(proposal, goal+"\n"+strings.Join(known.Feedback, "\n"), known.Rejected)
	case slices.ContainsFunc(known.Rejected.GetSubjects(), subject.IsPlaced):
		return nil, errors.New("the study is a comparison: give subjects and aspects, and no tasks")
	case first && len(proposal.Tasks) == 0:
		return nil, errors.New("the plan has no tasks")
	}
	tasks, err := checkTasks(proposal.Tasks, known)
	if err != nil {
		return nil, err
	}
	p := &forayv1.Event_Planned{Tasks: withSummaries(tasks)}
	for _, spec := range known.Replaced {
		p.Replaced = append(p.Replaced, spec.Id)
	}
	if first {
		p.Tasks = append(p.Tasks, reportSpec())
	}
	return p, nil
}

// summarySuffix ends the id of a summary that code adds. No slug has an underscore.
const summarySuffix = "_summary"

// withSummaries adds a summary for each search that only other searches read.
func withSummaries(tasks []*forayv1.TaskSpec) []*forayv1.TaskSpec {
	read := map[string]bool{}
	for _, spec := range tasks {
		for _, id := range spec.DependsOn {
			read[id] = read[id] || spec.Kind != KindSearch
		}
	}
	for _, spec := range tasks {
		if spec.Kind == KindSearch && !read[spec.Id] {
			tasks = append(tasks, summaryOf(spec, spec.Id+summarySuffix))
		}
	}
	return tasks
}

// expandMatrix plans a proposed comparison. What a rejected matrix had keeps its
// site or type, and a side that the proposal leaves empty stays as it was.
func expandMatrix(proposal *forayv1.Proposal, words string, before *forayv1.Proposal) (*forayv1.Event_Planned, error) {
	p := &forayv1.Event_Planned{Subjects: before.GetSubjects(), Aspects: before.GetAspects()}
	if len(proposal.Subjects) > maxProposedSide+len(p.Subjects) || len(proposal.Aspects) > maxProposedSide+len(p.Aspects) {
		return nil, fmt.Errorf("a comparison may have at most %d subjects and %[1]d aspects", maxProposedSide)
	}
	var err error
	if len(proposal.Subjects) > 0 && len(p.Subjects) <= MaxSubjectsShown {
		p.Subjects, err = checkSubjects(proposal.Subjects, p.Subjects, words)
		if err != nil {
			return nil, err
		}
	}
	if len(proposal.Aspects) > 0 {
		p.Aspects, err = checkAspects(proposal.Aspects, p.Aspects)
		if err != nil {
			return nil, err
		}
	}
	p.Tasks = append(usualResearch(p.Subjects, p.Aspects, nil), reportSpec())
	return p, nil
}

// checkSubjects takes only names, and only from the user's own words: a model
// never chooses a site or a folder.
func checkSubjects(proposed, before []*forayv1.Subject, words string) (subjects []*forayv1.Subject, err error) {
	seen := map[string]bool{}
	for _, candidate := range proposed {
		name := strings.TrimSpace(candidate.Name)
		key := subject.Fold(name)
		i := slices.IndexFunc(before, func(s *forayv1.Subject) bool { return subject.Fold(s.Name) == key })
		known := i >= 0 || strings.Contains(subject.Fold(words), key)
		if key == "" || seen[key] || !known {
			return nil, fmt.Errorf("subject %q is repeated, or is not named in the goal", cut.Line(name, 60))
		}
		seen[key] = true
		if i >= 0 {
			subjects = append(subjects, before[i])
		} else {
			subjects = append(subjects, &forayv1.Subject{Name: name})
		}
	}
	return subjects, nil
}

func checkAspects(proposed, before []*forayv1.Aspect) (aspects []*forayv1.Aspect, err error) {
	seen := map[string]bool{}
	for _, candidate := range proposed {
		question := cut.Line(candidate.Question, maxBriefChars)
		key := subject.Fold(question)
		if key == "" || seen[key] {
			return nil, fmt.Errorf("aspect %q is empty or repeated", question)
		}
		seen[key] = true
		same := func(a *forayv1.Aspect) bool { return subject.Fold(a.Question) == subject.Fold(candidate.Question) }
		if i := slices.IndexFunc(before, same); i >= 0 {
			aspects = append(aspects, before[i])
		} else {
			aspects = append(aspects, &forayv1.Aspect{Question: question, Words: studyfield.UsableWords(candidate.Words)})
		}
	}
	return aspects, nil
}

// checkTasks returns clean copies of proposed tasks, or what is wrong with them.
func checkTasks(proposed []*forayv1.TaskSpec, known *forayv1.Planning) (tasks []*forayv1.TaskSpec, err error) {
	var kinds []string
	for _, a := range known.Kinds {
		kinds = append(kinds, a.Kind)
	}
	// ids maps the names that the model uses to those of the plan.
	ids := map[string]string{}
	taken := map[string]bool{KindPlan: true, KindReport: true}
	for _, spec := range known.Kept {
		ids[spec.Id] = spec.Id
		taken[spec.Id] = true
	}
	for i, spec := range proposed {
		if spec.Kind == KindReport { // code adds the report
			continue
		}
		id := slug(spec.Id)
		if id == "" || taken[id] || strings.HasPrefix(id, "plan-") || strings.HasPrefix(id, "again-") {
			id = fmt.Sprintf("task_%d", i+1)
		}
		brief := cut.Line(spec.Brief, maxBriefChars)
		switch {
		case ids[spec.Id] != "":
			return nil, fmt.Errorf("the id %q is already in use", cut.Line(spec.Id, 60))
		case !slices.Contains(kinds, spec.Kind):
			return nil, fmt.Errorf("there is no kind %q; use one of: %s", cut.Line(spec.Kind, 60), strings.Join(kinds, ", "))
		case brief == "":
			return nil, fmt.Errorf("task %q has no brief", id)
		case spec.Kind == KindSummarize && len(spec.DependsOn) == 0:
			return nil, fmt.Errorf("task %q has nothing to summarize; make it depend on a search", id)
		}
		ids[spec.Id] = id
		taken[id] = true
		tasks = append(tasks, &forayv1.TaskSpec{
			Id: id, Kind: spec.Kind, Brief: brief, Optional: spec.Optional,
			DependsOn: spec.DependsOn, DoneWhen: doneWhen[spec.Kind], Words: studyfield.UsableWords(spec.Words),
		})
	}
	if len(tasks) > maxProposedTasks {
		return nil, fmt.Errorf("the plan has %d tasks; the most is %d", len(tasks), maxProposedTasks)
	}
	required := func(spec *forayv1.TaskSpec) bool { return !spec.Optional }
	if len(known.Reasons) == 0 && !slices.ContainsFunc(tasks, required) {
		return nil, errors.New("the plan needs a research task that is not optional")
	}
	if err := resolveDependencies(tasks, ids); err != nil {
		return nil, err
	}
	return tasks, acyclic(tasks)
}

// resolveDependencies replaces the names in each task's dependencies with ids.
func resolveDependencies(tasks []*forayv1.TaskSpec, ids map[string]string) error {
	for _, spec := range tasks {
		var deps []string
		for _, name := range spec.DependsOn {
			if ids[name] == "" {
				return fmt.Errorf("task %q depends on %q, which is not in the plan", spec.Id, cut.Line(name, 60))
			}
			if !slices.Contains(deps, ids[name]) {
				deps = append(deps, ids[name])
			}
		}
		spec.DependsOn = deps
	}
	return nil
}

var doneWhen = map[string]forayv1.DoneWhen{
	KindSearch: forayv1.DoneWhen_DONE_WHEN_ARTIFACT, KindSummarize: forayv1.DoneWhen_DONE_WHEN_FINDINGS,
}

func acyclic(tasks []*forayv1.TaskSpec) error {
	left := map[string]*forayv1.TaskSpec{}
	for _, spec := range tasks {
		left[spec.Id] = spec
	}
	onPath := map[string]bool{}
	var visit func(id string) error
	visit = func(id string) error {
		if onPath[id] {
			return fmt.Errorf("task %q depends on itself, directly or through others", id)
		}
		onPath[id] = true
		for _, dep := range left[id].GetDependsOn() {
			if err := visit(dep); err != nil {
				return err
			}
		}
		delete(left, id)
		delete(onPath, id)
		return nil
	}
	for _, spec := range tasks {
		if err := visit(spec.Id); err != nil {
			return err
		}
	}
	return nil
}

// rename puts a prefix, which no slug can hold, before the ids of new tasks.
func rename(p *forayv1.Event_Planned, prefix string) {
	names := map[string]string{}
	for _, spec := range p.Tasks {
		names[spec.Id] = prefix + spec.Id
	}
	for _, spec := range p.Tasks {
		spec.Id = names[spec.Id]
		for i, dep := range spec.DependsOn {
			spec.DependsOn[i] = cmp.Or(names[dep], dep)
		}
	}
}
