package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/foray/foray/internal/domain/discovery"
	"github.com/foray/foray/internal/domain/history"
	"github.com/foray/foray/internal/domain/plan"
	"github.com/foray/foray/internal/domain/subject"
	"github.com/foray/foray/internal/engine/memory"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// lookBack is how many runs are considered for Last.
const lookBack = 200

// matrix holds a study's subjects, and its questions by their fold.
type matrix struct {
	subjects  []subject.Identity
	questions map[string]string
}

func matrixOf(subjects []subject.Identity, aspects []*forayv1.Aspect) matrix {
	m := matrix{subjects: subjects, questions: map[string]string{}}
	for _, aspect := range aspects {
		m.questions[subject.Fold(aspect.Question)] = aspect.Question
	}
	return m
}

func (m matrix) cells() int { return len(m.subjects) * len(m.questions) }

// sharedAspects counts the aspects that another study has too.
func (m matrix) sharedAspects(st *forayv1.Study) (n int) {
	for question := range matrixOf(nil, st.Aspects).questions {
		if _, shared := m.questions[question]; shared {
			n++
		}
	}
	return n
}

// findingsOf returns an earlier run's findings for the subjects that it shares
// with m, spelt as m spells its cells.
func (m matrix) findingsOf(earlier *plan.State) ([]*forayv1.Finding, subject.Matching) {
	matching := subject.Match(m.subjects, earlier.Identities())
	findings := matching.Findings(earlier.Researched())
	for _, f := range findings {
		if question, shared := m.questions[subject.Fold(f.Aspect)]; shared {
			f.Aspect = question
		}
	}
	return findings, matching
}

// samePlainGoal reports whether st is only a goal, and the one that an earlier run began with.
func samePlainGoal(st, earlier *forayv1.Study) bool {
	return len(st.Subjects) == 0 && (earlier.Goal == st.Goal || strings.HasPrefix(earlier.Goal, st.Goal+"\n"))
}

// recall gives a new run what it may know of earlier ones.
func (o *Orchestrator) recall(ctx context.Context, sub Submission, c *forayv1.Event_Created) ([]string, error) {
	subjects, aspects := plan.Matrix(c.Study)
	subjects, err := o.recallDiscovery(ctx, &sub, c, subjects)
	if err != nil {
		return nil, err
	}
	c.RecalledByKey = true
	var notices []string
	if !sub.NoMemory {
		notices, err = memory.Recall(ctx, o.store, c, subjects, aspects, time.Now())
		if err != nil {
			return nil, err
		}
	}
	m := matrixOf(subject.Declared(subjects), aspects)
	c.Since = sub.Since
	if c.Since == Last {
		c.Since, err = o.last(ctx, c.Study, m)
		if c.Since == "" || err != nil {
			return append(notices, "There is no earlier run of this study to compare with."), err
		}
	}
	if c.Since == "" {
		return notices, nil
	}
	err = o.read(ctx, c.Since, func(earlier *plan.State) { notices = append(notices, recallRun(c, m, earlier)...) })
	return notices, err
}

// recallRun gives a new run the findings, pages, words and perhaps the plan of the run that it is compared with.
func recallRun(c *forayv1.Event_Created, m matrix, s *plan.State) (notices []string) {
	earlier := s.Summary()
	c.SinceAt = earlier.CreatedAt
	c.Words = s.Words()
	if c.Model == earlier.Model {
		c.Written = s.Written()
	}
	if samePlainGoal(c.Study, earlier.Study) && len(c.Study.Aspects)+len(c.Study.Tasks) == 0 {
		c.Plan = s.Proposal()
	}
	leftToPlanner := c.Plan != nil || m.cells() == 0
	if leftToPlanner {
		// A planner names subjects, and never their sites.
		m.subjects = nil
		for _, known := range earlier.Study.Subjects {
			m.subjects = append(m.subjects, subject.Identity{Subject: &forayv1.Subject{Name: known.Name}})
		}
	}
	findings, matching := m.findingsOf(s)
	c.Earlier = findings
	c.Baselines = matching.Baselines(s.Baselines())
	notices = matching.Notices(c.Since)
	if lacking := m.cells() - matching.Len()*m.sharedAspects(earlier.Study); lacking > 0 && !leftToPlanner {
		const text = "Run %s lacks %d of the %d cells, which cannot show a change."
		notices = append(notices, fmt.Sprintf(text, c.Since, lacking, m.cells()))
	}
	return notices
}

// last returns the ended run that is most like a study, the newest of equals, or "".
func (o *Orchestrator) last(ctx context.Context, st *forayv1.Study, m matrix) (best string, err error) {
	most, seen := 0, 0
	for run, err := range o.Runs(ctx) {
		seen++
		if err != nil || seen > lookBack {
			return best, err
		}
		if !history.HasResults(run) {
			continue
		}
		n, err := o.sharedCells(ctx, m, run)
		if err != nil {
			return "", err
		}
		placed := slices.ContainsFunc(run.Study.Subjects, subject.IsPlaced)
		if samePlainGoal(st, run.Study) && !placed && (len(st.Aspects) == 0 || m.cells() == 0) || n > 0 && n == m.cells() {
			return run.Id, nil
		}
		if n > most {
			best = run.Id
			most = n
		}
	}
	return best, nil
}

// sharedCells counts the cells of m that a run has too.
func (o *Orchestrator) sharedCells(ctx context.Context, m matrix, run *forayv1.Run) (n int, err error) {
	aspects := m.sharedAspects(run.Study)
	if aspects == 0 {
		return 0, nil
	}
	matching := subject.Match(m.subjects, subject.Declared(run.Study.Subjects))
	if len(matching.Namesakes) > 0 { // the run's sources may show that a site was only filled in
		err = o.read(ctx, run.Id, func(s *plan.State) { matching = subject.Match(m.subjects, s.Identities()) })
	}
	return matching.Len() * aspects, err
}

// Diff returns the cells that differ between two runs. Of pins, only corrections count. Its
// notices name the subjects that were compared, or were not, by more than their names.
func (o *Orchestrator) Diff(ctx context.Context, before, after string) (*forayv1.DiffRunsResponse, error) {
	var m matrix
	err := o.read(ctx, after, func(s *plan.State) { m = matrixOf(s.Identities(), s.Summary().Study.Aspects) })
	if err != nil {
		return nil, err
	}
	var earlier []*forayv1.Finding
	var matching subject.Matching
	if err := o.read(ctx, before, func(s *plan.State) { earlier, matching = m.findingsOf(s) }); err != nil {
		return nil, err
	}
	diff := &forayv1.DiffRunsResponse{Notices: matching.Notices(before)}
	err = o.read(ctx, after, func(s *plan.State) {
		diff.Changes = s.ChangesSince(before, earlier)
		if s.Created().Since == before {
			diff.Changes = append(discovery.Changes(s.Discovery()), diff.Changes...)
			diff.PageChanges, diff.PageCheck = s.PageChanges()
			return
		}
		const text = "Only answers are compared here. Pages are compared as a run reads them, and %s ran without --since %s."
		diff.Notices = append(diff.Notices, fmt.Sprintf(text, after, before))
	})
	return diff, err
}

// MemoryOf returns the memory of a run's subject, or with no name that of plain
// goals. With no run, the name is read as by memory.Find, and must not fit several.
func (o *Orchestrator) MemoryOf(ctx context.Context, id, name string) (memory.Subject, error) {
	if id == "" {
		return o.memoryNamed(ctx, name)
	}
	var asked *forayv1.Subject
	if err := o.read(ctx, id, func(s *plan.State) { asked = s.Subject(name) }); err != nil {
		return memory.Subject{}, err
	}
	if asked == nil && name != "" {
		return memory.Subject{}, refuse("run %s has no cell for subject %.200q", id, name)
	}
	return memory.Load(ctx, o.store, asked)
}

// memoryNamed returns the memory of the one subject that a user's text names, which may be empty.
func (o *Orchestrator) memoryNamed(ctx context.Context, text string) (memory.Subject, error) {
	found, err := memory.Find(ctx, o.store, text)
	switch {
	case err != nil || len(found) == 0:
		return memory.Subject{}, err
	case len(found) > 1:
		return memory.Subject{}, refuse("%w", memory.Ambiguous(text, found))
	}
	return found[0], nil
}
