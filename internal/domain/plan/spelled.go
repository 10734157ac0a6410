package plan

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/foray/foray/internal/text/cut"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Bounds on a plan that a study spells out, once each subject has its tasks.
const (
	maxSpelledTasks = 100_000
	maxSpelledEdges = 1_000_000
)

// A user's id has no underscore, so the ids that code derives cannot collide with it.
var (
	userID     = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9-]{0,63}$`)
	reservedID = regexp.MustCompile(`^(report|send|kept|plan(-\d+)?|again-.*)$`)
)

// addedByCode reports whether neither a user nor a model may plan tasks of a kind.
func addedByCode(kind string) bool {
	return kind == KindPlan || kind == KindReport || kind == KindCheck || kind == KindDeliver
}

// CheckTasks returns what is wrong with the tasks that a study spells out, or nil.
func CheckTasks(study *forayv1.Study) error {
	if len(study.Tasks) == 0 {
		return nil
	}
	_, err := ByCode(withStandIn(study))
	return err
}

// ByCode returns the plan of a study that needs no model to plan it: the tasks
// that it spells out, and the usual research for the cells that they leave.
func ByCode(study *forayv1.Study) (*forayv1.Event_Planned, error) {
	if len(study.Tasks) == 0 {
		return byRules(study), nil
	}
	subjects, aspects := Matrix(study)
	x := expander{
		study: study, subjects: subjects, aspects: aspects,
		names: slugs(subjects), declared: map[string]*forayv1.StudyTask{},
	}
	var outline []*forayv1.TaskSpec
	for _, t := range study.Tasks {
		if err := x.check(t); err != nil {
			return nil, fmt.Errorf("task %q: %w", cut.Line(t.Id, 64), err)
		}
		x.declared[t.Id] = t
		outline = append(outline, &forayv1.TaskSpec{Id: t.Id, DependsOn: t.After})
	}
	if err := acyclic(outline); err != nil {
		return nil, err
	}
	for _, t := range study.Tasks {
		if err := x.expand(t); err != nil {
			return nil, fmt.Errorf("task %q: %w", t.Id, err)
		}
	}
	p := &forayv1.Event_Planned{Tasks: withSummaries(x.specs)}
	for _, spec := range p.Tasks {
		if len(subjects) > 0 && spec.Subject == "" && spec.Kind == KindSummarize {
			return nil, fmt.Errorf("task %q would give findings about no subject: "+
				"give it, and the search before it, one (subject: each)", spec.Id)
		}
	}
	p.Tasks = append(p.Tasks, usualResearch(subjects, aspects, p.Tasks)...)
	p.Tasks = append(p.Tasks, reportSpec())
	if len(study.Aspects) == 0 {
		p.Subjects, p.Aspects = subjects, aspects
	}
	return p, nil
}

// expander turns a study's tasks into the plan's.
type expander struct {
	study    *forayv1.Study
	subjects []*forayv1.Subject
	aspects  []*forayv1.Aspect
	// names holds each subject's slug.
	names    map[string]string
	declared map[string]*forayv1.StudyTask
	specs    []*forayv1.TaskSpec
	edges    int
}

func (x *expander) check(t *forayv1.StudyTask) error {
	switch {
	case !userID.MatchString(t.Id) || reservedID.MatchString(t.Id):
		return errors.New("use an id of up to 64 letters, digits and dashes, other than plan, report, send, kept and again-…")
	case x.declared[t.Id] != nil:
		return errors.New("another task has this id")
	case addedByCode(t.Kind):
		return fmt.Errorf("foray adds the tasks of kind %s by itself: leave it out", t.Kind)
	case t.Kind == KindSummarize && len(t.After) == 0:
		return errors.New("it has nothing to summarize: put a search under after")
	case t.EachSubject && (len(x.subjects) == 0 || t.Subject != ""):
		return errors.New("a task for each subject needs a study with subjects, and names none itself")
	case t.Subject != "" && x.names[t.Subject] == "":
		return fmt.Errorf("the study has no subject %q", cut.Line(t.Subject, 60))
	case t.Brief+x.study.Goal == "" && t.Subject == "" && !t.EachSubject:
		return errors.New("it needs a brief, since the study has no goal")
	}
	for _, question := range t.Aspects {
		ownBrief := len(x.subjects) == 0 && asksBrief(t)
		if len(x.aspects) > 0 && !ownBrief && !slices.Contains(questions(x.aspects), question) {
			return fmt.Errorf("the study has no aspect %q: spell it as under aspects", cut.Line(question, 60))
		}
	}
	return nil
}

// instances returns the subjects for which a declared task is run; "" stands for
// no subject. A task about the subject from depends only on that subject's instance.
func (x *expander) instances(t *forayv1.StudyTask, from string) (subjects []string) {
	if !t.EachSubject {
		return []string{t.Subject}
	}
	if from != "" {
		return []string{from}
	}
	for _, subject := range x.subjects {
		subjects = append(subjects, subject.Name)
	}
	return subjects
}

func (x *expander) id(t *forayv1.StudyTask, subject string) string {
	if t.EachSubject {
		return t.Id + "_" + x.names[subject]
	}
	return t.Id
}

func (x *expander) expand(t *forayv1.StudyTask) error {
	for _, subject := range x.instances(t, "") {
		spec := &forayv1.TaskSpec{
			Id: x.id(t, subject), Kind: t.Kind, Brief: cmp.Or(t.Brief, x.study.Goal), Subject: subject,
			Aspects: t.Aspects, Optional: t.Optional, Review: t.Review, DoneWhen: doneWhen[t.Kind], Words: t.Words,
		}
		if subject != "" {
			spec.Brief = cmp.Or(t.Brief, researchBrief(subject))
		} else if len(x.subjects)+len(t.Aspects) == 0 {
			spec.Aspects = questions(x.aspects)
		}
		for _, id := range t.After {
			dep := x.declared[id]
			if dep == nil {
				return fmt.Errorf("it comes after %q, which is not among the tasks", cut.Line(id, 64))
			}
			for _, other := range x.instances(dep, subject) {
				spec.DependsOn = append(spec.DependsOn, x.id(dep, other))
			}
		}
		x.specs = append(x.specs, spec)
		x.edges += len(spec.DependsOn)
		if len(x.specs) > maxSpelledTasks || x.edges > maxSpelledEdges {
			return fmt.Errorf("the plan has more than %d tasks or %d dependencies: split the study",
				maxSpelledTasks, maxSpelledEdges)
		}
	}
	return nil
}
