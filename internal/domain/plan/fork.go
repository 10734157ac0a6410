package plan

import (
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/domain/coverage"
	"github.com/foray/foray/internal/domain/studyfield"
	"github.com/foray/foray/internal/domain/subject"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Inheritance is a plan for a fork, and the part of it that is already done.
type Inheritance struct {
	plan *forayv1.Event_Planned
	// Done is in the plan's order.
	Done []*forayv1.Event_Inherited
}

// fork is what a new run asks for, beside the run that it comes from.
type fork struct {
	from     *State
	model    string
	subjects []*forayv1.Subject
	aspects  []*forayv1.Aspect
	// unchanged maps the name of each subject that is asked for as before to its name then.
	unchanged map[string]string
}

// Inheritance returns what a new run can take over from this one, or nil. Work is
// taken only if it was asked the same thing of the same sources, and left no gap.
func (s *State) Inheritance(c *forayv1.Event_Created) *Inheritance {
	st := withFound(c)
	if st == nil || len(s.reports) == 0 || !studyfield.Agree(st, s.study, studyfield.ShapesFindings) {
		return nil
	}
	f := fork{from: s, model: c.Model}
	f.subjects, f.aspects = Matrix(st)
	before := wordList{}
	before.add(s.study.Aspects)
	f.aspects = before.fill(f.aspects)
	f.unchanged = unchangedSubjects(f.subjects, s.study.Subjects)
	switch {
	case len(st.Tasks) > 0:
		p, _ := ByCode(st) // the submission has been checked
		if st.Find != nil {
			p.Subjects, p.Aspects = Matrix(st)
		}
		return f.keepTasks(p)
	case len(f.subjects) > 0:
		return f.keepCells()
	case st.Goal != s.study.Goal || !sameAspects(f.aspects, s.study.Aspects):
		return nil
	}
	p := &forayv1.Event_Planned{}
	for _, t := range s.order {
		if !t.replaced && (t.role == Research || t.outlines() || t.role == Planning && t.status == done) {
			p.Tasks = append(p.Tasks, t.spec)
		}
	}
	return f.keepTasks(p)
}

// unchangedSubjects pairs the names of subjects that differ at most in how their name and site are spelt.
func unchangedSubjects(now, then []*forayv1.Subject) map[string]string {
	byKey := map[subject.Key]*forayv1.Subject{}
	for _, old := range then {
		byKey[subject.KeyOf(old)] = old
	}
	names := map[string]string{"": ""}
	for _, current := range now {
		old := byKey[subject.KeyOf(current)]
		if old == nil {
			continue
		}
		respelt := proto.CloneOf(old)
		respelt.Name = current.Name
		respelt.Site = current.Site
		if proto.Equal(respelt, current) {
			names[current.Name] = old.Name
		}
	}
	return names
}

func sameAspects(a, b []*forayv1.Aspect) bool {
	return slices.EqualFunc(a, b, func(x, y *forayv1.Aspect) bool { return proto.Equal(x, y) })
}

// keepCells keeps the answered cells of a matrix, and plans research for the others.
func (f fork) keepCells() *Inheritance {
	p := &forayv1.Event_Planned{Subjects: f.subjects, Aspects: f.aspects}
	kept := &Inheritance{plan: p}
	askedBefore := slices.DeleteFunc(slices.Clone(f.aspects), func(a *forayv1.Aspect) bool {
		return !slices.ContainsFunc(f.from.study.Aspects, func(old *forayv1.Aspect) bool { return proto.Equal(a, old) })
	})
	slugOf := slugs(f.subjects)
	for _, row := range f.subjects {
		findings := f.answers(row.Name, askedBefore)
		if len(findings) == 0 {
			continue
		}
		spec := &forayv1.TaskSpec{
			Id: "kept_" + slugOf[row.Name], Kind: KindSummarize, Subject: row.Name,
			Brief: "Keep the findings of run " + f.from.created.Id + ".", DoneWhen: forayv1.DoneWhen_DONE_WHEN_FINDINGS,
		}
		for _, finding := range findings {
			spec.Aspects = append(spec.Aspects, finding.Aspect)
		}
		p.Tasks = append(p.Tasks, spec)
		kept.Done = append(kept.Done, &forayv1.Event_Inherited{TaskId: spec.Id, Output: &forayv1.Output{Findings: findings}})
	}
	p.Tasks = append(p.Tasks, usualResearch(f.subjects, f.aspects, p.Tasks)...)
	p.Tasks = append(p.Tasks, reportSpec())
	return kept
}

// answers returns the earlier run's findings for a subject that are no gaps, spelt as the fork spells them.
func (f fork) answers(name string, aspects []*forayv1.Aspect) (findings []*forayv1.Finding) {
	oldName, unchanged := f.unchanged[name]
	if !unchanged {
		return nil
	}
	for _, aspect := range aspects {
		found := f.from.cells[keyOf(oldName, aspect.Question)].findings
		if len(found) > 0 && !coverage.Open(found[0], f.model) {
			finding := proto.CloneOf(found[0])
			finding.Subject = name
			finding.Aspect = aspect.Question
			findings = append(findings, finding)
		}
	}
	return findings
}

// keepTasks keeps the tasks of a plan that the earlier run has done, with all before them.
func (f fork) keepTasks(p *forayv1.Event_Planned) *Inheritance {
	specs := map[string]*forayv1.TaskSpec{}
	for _, spec := range p.Tasks {
		specs[spec.Id] = spec
	}
	keeps := map[string]bool{}
	for _, id := range f.from.unfinished(Resumption{Model: f.model, Retry: true}) {
		keeps[id] = false
	}
	// What a redo has replaced must not come back with a plan that lacks the redo.
	for _, c := range f.from.cells {
		if !c.isRedone() || specs[c.by.spec.Id] != nil {
			continue
		}
		for _, t := range f.from.order {
			if covers(t.spec, f.from.study.Aspects, c.findings[0]) {
				keeps[t.spec.Id] = false
			}
		}
	}
	var keep func(id string) bool
	keep = func(id string) bool {
		if _, decided := keeps[id]; !decided {
			spec := specs[id]
			keeps[id] = f.wasDone(spec) && !slices.ContainsFunc(spec.DependsOn, func(dep string) bool { return !keep(dep) })
		}
		return keeps[id]
	}
	kept := &Inheritance{plan: p}
	for _, spec := range p.Tasks {
		if keep(spec.Id) {
			kept.Done = append(kept.Done, &forayv1.Event_Inherited{TaskId: spec.Id, Output: f.from.tasks[spec.Id].output})
		}
	}
	return kept
}

// wasDone reports whether the earlier run finished this very task, for the same subject and aspects.
func (f fork) wasDone(spec *forayv1.TaskSpec) bool {
	t := f.from.tasks[spec.GetId()]
	if t == nil || t.status != done || t.role == Reporting || !proto.Equal(t.spec, spec) {
		return false
	}
	_, unchanged := f.unchanged[spec.Subject]
	return unchanged && (t.role == Planning || sameAspects(f.from.aspectsOf(t), aspectsAmong(f.aspects, spec)))
}

// Fork starts a run with what it takes over from another, if anything, and
// with an addition to its goal, if any.
func (b *Batch) Fork(c *forayv1.Event_Created, inherited *Inheritance, steer string) {
	if inherited == nil {
		b.Create(c)
	} else {
		b.emit(&forayv1.Event{Event: &forayv1.Event_Created_{Created: c}})
		b.plan(inherited.plan)
		for _, e := range inherited.Done {
			b.emit(&forayv1.Event{Event: &forayv1.Event_Inherited_{Inherited: e}})
			b.addCheck(b.s.tasks[e.TaskId])
		}
	}
	if steer != "" {
		_ = b.Steer(steer, c.User) // the run has not ended
	}
}
