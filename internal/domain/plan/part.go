package plan

import (
	"slices"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Part returns a summary with the findings, changes, sites, unread pages and
// tasks of some subjects, and how many tasks have ended. It copies nothing of
// the other subjects, so the findings have no ids.
func (s *State) Part(subjects []string) (run *forayv1.Run, ended int) {
	run = s.Summary()
	run.Tasks = nil
	run.Sites = map[string]string{}
	part := s.narrowedTo(subjects)
	if !part.matrix() {
		return run, len(s.endings)
	}
	part.describeTasks(run)
	run.Findings = part.findings(s.over())
	var earlier []*forayv1.Finding
	for _, f := range run.Findings {
		f.Id = ""
		earlier = append(earlier, s.recalled.earlier[keyOf(f.Subject, f.Aspect)]...)
	}
	if len(earlier) > 0 {
		run.Changes = s.changesSince(s.created.Since, earlier, part.Researched())
	}
	return run, len(s.endings)
}

// narrowedTo returns a shallow copy, only to be read, that lists some subjects and their tasks.
func (s *State) narrowedTo(subjects []string) *State {
	wanted := map[string]bool{}
	for _, name := range subjects {
		wanted[name] = true
	}
	part := *s
	part.order = slices.DeleteFunc(slices.Clone(s.order), func(t *task) bool { return !wanted[t.spec.Subject] })
	part.study = &forayv1.Study{Aspects: s.study.Aspects}
	for _, subject := range s.study.Subjects {
		if wanted[subject.Name] {
			part.study.Subjects = append(part.study.Subjects, subject)
		}
	}
	return &part
}
