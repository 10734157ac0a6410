package plan

import (
	"strings"

	"github.com/foray/foray/internal/changes"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Part returns a summary with the findings, changes, sites and tasks of some
// subjects, and how many tasks have ended. It copies nothing of the other
// subjects, so the findings have no ids.
func (s *State) Part(subjects []string) (run *forayv1.Run, ended int) {
	wanted := map[string]bool{}
	for _, name := range subjects {
		wanted[strings.ToLower(name)] = true
	}
	run, part := s.Summary(), *s
	run.Tasks, run.Sites, part.order = nil, map[string]string{}, nil
	for _, t := range s.order {
		if !wanted[strings.ToLower(t.spec.Subject)] {
			continue
		}
		run.Tasks, part.order = append(run.Tasks, s.TaskState(t.spec.Id)), append(part.order, t)
		if site := t.output.GetSite(); site != "" {
			run.Sites[t.spec.Subject] = site
		}
	}
	run.Findings = part.findings(s.finished != nil)
	var earlier []*forayv1.Finding
	for _, f := range run.Findings {
		f.Id, earlier = "", append(earlier, s.recalled.earlier[keyOf(f.Subject, f.Aspect)]...)
	}
	if len(earlier) > 0 {
		run.Changes = changes.Between(earlier, part.Researched())
	}
	return run, len(s.endings)
}
