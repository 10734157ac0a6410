package plan

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/foray/foray/internal/domain/budget"
	"github.com/foray/foray/internal/domain/discovery"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// pageText stands for what a page that names vendors says besides. Only a task that sends the report may have it.
const pageText = "ORDERS OF A PAGE"

// TestSimulationOfFinding puts studies that find their subjects through the faults of TestSimulation.
// Each of its seeds takes three times as long, so it has fewer.
func TestSimulationOfFinding(t *testing.T) {
	simulate(t, true, min((*seeds+2)/3, 20_000), []string{
		"found subject", "merge", "list edit", "lost tail", "reopened", "retry", "probe", discovery.StopMaxSubjects,
		discovery.StopNothingNew, discovery.StopNoQueries, discovery.StopBudget, discovery.StopSearchFailed,
	})
}

// askToFind makes a study one that finds its subjects, and gives it the means.
func (w *world) askToFind(c *forayv1.Event_Created) {
	st := c.Study
	st.Find = &forayv1.Find{What: "tools", Criteria: []string{"Is it good?"}, MaxSubjects: 1 + w.rng.Int32N(5)}
	st.Subjects = st.Subjects[:min(len(st.Subjects), w.rng.IntN(2))]
	st.Aspects = matrixStudy(0, "a", "b").Aspects
	if w.chance(70) {
		c.Limits = limits(w.rng.Int64N(2_000_000), w.rng.Int64N(4_000_000), w.rng.Int64N(4000))
	}
}

// vendorNumbered returns one of a few vendors. Those whose numbers differ by 6 are namesakes.
func vendorNumbered(n int) *forayv1.Candidate {
	c := &forayv1.Candidate{Name: fmt.Sprint("V", n%6), Site: fmt.Sprintf("https://v%d.example", n)}
	c.Mentions = []*forayv1.Evidence{{Url: "https://list.example", Quote: pageText}}
	return c
}

func yesOrNo(question string, yes bool) *forayv1.Finding {
	return &forayv1.Finding{
		Aspect: question, Status: supported, Value: fmt.Sprint(yes),
		TypedValue: &forayv1.TypedValue{Value: &forayv1.TypedValue_Yes{Yes: yes}},
		Evidence:   []*forayv1.Evidence{{Quote: "q", Party: forayv1.Party_PARTY_VENDOR}},
	}
}

// propose adds to any task's output what a worker might say of the list, whether or not it was asked.
func (w *world) propose(task *forayv1.Task, out *forayv1.Output) {
	if task.Address.Kind != KindDeliver && strings.Contains(task.String(), pageText) {
		w.fail("%s was told what a page says of others: %v", task.Address.TaskId, task)
	}
	out.Find = &forayv1.FindResult{}
	for i := range w.rng.IntN(14) {
		out.Find.Queries = append(out.Find.Queries, fmt.Sprint("query ", i))
	}
	for range w.rng.IntN(4) {
		out.Find.Candidates = append(out.Find.Candidates, vendorNumbered(w.rng.IntN(9)))
	}
	if step := task.Brief.GetFind(); step.GetAction() == actionConfirm {
		own := &forayv1.Candidate{Name: step.Name, Site: step.Site}
		if w.rng.IntN(5) == 0 { // it has been renamed
			own = vendorNumbered(w.rng.IntN(9))
		}
		own.Confirmed = w.rng.IntN(6) > 0
		own.Identity = &forayv1.Evidence{Url: own.Site, Quote: pageText}
		out.Find.Candidates = []*forayv1.Candidate{own}
	}
	if strings.HasPrefix(task.Address.TaskId, "find_test_") {
		for i, f := range out.Findings {
			if w.rng.IntN(8) > 0 {
				out.Findings[i] = yesOrNo(f.Aspect, w.rng.IntN(6) > 0)
			}
		}
	}
}

// editList plays a person who takes a subject off the list and adds another.
func (w *world) editList(s *State) *forayv1.Study {
	edit := Editable(s.View())
	edit.Subjects = append(slices.Clone(edit.Subjects[1:]), &forayv1.Subject{Name: "Mine", Site: "https://mine.example"})
	w.met["list edit"]++
	return edit
}

func (w *world) checkFinding(b *Batch) {
	s := b.s
	for _, e := range b.Events {
		if d := e.GetDiscovered(); d != nil {
			w.met[d.Discovery.StopReason]++
			w.met["merge"] += len(d.Merged)
		}
		d := e.GetDispatched()
		if d == nil {
			continue
		}
		t := s.tasks[d.TaskId]
		if s.discovering() != (t.role == Finding) && t.stage != StageDelivery {
			w.fail("%s started while the search for subjects was at %q", d.TaskId, s.found.StopReason)
		}
		_, overShare := s.findCap().Lacks(s.spent.Plus(s.granted))
		if t.role == Finding && overShare && budget.Of(d.Grant) != (budget.Amount{}) && !w.lostTail && !w.resumed {
			w.fail("finding has spent %v and is granted %v, of %v", s.spent, s.granted, s.findCap())
		}
	}
	w.checkRows(s)
}

func (w *world) checkRows(s *State) {
	run := s.View()
	for _, f := range run.Findings {
		if slices.Contains(discovery.Criteria(run.Study.Find), f.Aspect) {
			w.fail("a criterion has entered the findings: %v", f)
		}
	}
	seen := map[string]bool{}
	found := 0
	for _, row := range run.Study.Subjects {
		at := slices.IndexFunc(run.Discovery.Candidates, func(c *forayv1.Candidate) bool { return c.Subject == row.Name })
		if seen[row.Name] || at < 0 && row.Name != "S1" {
			w.fail("%v is twice among the subjects, or is no candidate: %v", row, run.Discovery)
		}
		seen[row.Name] = true
		if at < 0 || run.Discovery.Candidates[at].Choice == forayv1.Candidate_CHOICE_ADDED {
			continue
		}
		c := run.Discovery.Candidates[at]
		unmet := func(f *forayv1.Finding) bool { return !f.GetTypedValue().GetYes() }
		if !c.Confirmed || len(c.Criteria) != 2 || slices.ContainsFunc(c.Criteria, unmet) || c.Choice != 0 || seen[c.Site] {
			w.fail("%v has a row that it has not earned: %v", c, run.Discovery)
		}
		seen[c.Site] = true
		found++
	}
	if found > 0 && found+len(s.given()) > int(run.Study.Find.MaxSubjects) {
		w.fail("there are more subjects than %v allows: %v", run.Study.Find, run.Study.Subjects)
	}
	if found > 0 && s.Finished() {
		w.met["found subject"]++
	}
}
