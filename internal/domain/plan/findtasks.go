package plan

import (
	"cmp"
	"fmt"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/foray/foray/internal/domain/budget"
	"github.com/foray/foray/internal/domain/discovery"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// findSpecs returns the tasks of some steps.
func (s *State) findSpecs(steps []*forayv1.FindStep) (specs []*forayv1.TaskSpec) {
	for _, step := range steps {
		spec := &forayv1.TaskSpec{Kind: KindSearch, Find: step}
		name := fmt.Sprintf("%d_%s", s.findTasks+len(specs)+1, cmp.Or(slug(step.Name), "candidate"))
		switch step.Action {
		case actionQueries:
			spec.Id = fmt.Sprint("find_queries_", s.findTasks+1)
			spec.Brief = "Write the searches for vendors."
		case actionHarvest:
			spec.Id = fmt.Sprint("find_round_", s.findTasks+1)
			spec.Brief = fmt.Sprintf("Search for vendors, round %d.", s.found.Rounds)
		case actionConfirm:
			spec.Id = "find_site_" + name
			spec.Brief = "Confirm the site of " + step.Name + "."
		case actionTest:
			spec.Id = "find_read_" + name
			spec.Brief = "Test " + step.Name + " against the criteria."
			spec.Aspects = discovery.Criteria(s.study.Find)
			spec.DoneWhen = forayv1.DoneWhen_DONE_WHEN_ARTIFACT
		}
		specs = append(specs, spec)
		if step.Action == actionTest {
			summary := summaryOf(spec, "find_test_"+name)
			summary.Find = step
			specs = append(specs, summary)
		}
	}
	return specs
}

// findBrief fills in the message of a Finding task. A step other than a test has no goal and no question, so a
// worker from before such steps does nothing, and its result is refused.
func (s *State) findBrief(msg *forayv1.Task, t *task) {
	step := t.spec.Find
	b := &forayv1.Brief{Rules: s.study.Rules, Language: s.study.Language, FoundSite: true}
	msg.Brief = b
	if t.spec.Kind == KindSearch {
		setFindBrakes(msg, step.Action)
	}
	if step.Action == actionHarvest {
		b.Sources = s.study.Sources
	}
	if step.Action != actionTest {
		b.Find = proto.CloneOf(step)
		b.Find.What = s.study.Find.What
		b.Find.Criteria = discovery.Criteria(s.study.Find)
		return
	}
	b.Goal = s.study.Find.What
	b.Text = t.spec.Brief
	b.MaxQuotes = s.study.MaxQuotes
	b.Subject = &forayv1.Subject{Name: step.Name, Site: step.Site}
	for _, question := range t.spec.Aspects {
		b.Aspects = append(b.Aspects, &forayv1.Aspect{Question: question, Type: forayv1.AspectType_ASPECT_TYPE_YES_NO})
	}
	b.Aspects = s.words.fill(b.Aspects)
	b.Earlier = discovery.Candidate(s.found, step.Candidate).GetCriteria()
}

// setFindBrakes fits the brakes of a search worker to a step. A test makes no web search, since only the candidate's
// own site can speak for or against it.
func setFindBrakes(msg *forayv1.Task, action forayv1.FindStep_Action) {
	msg.DefaultBrakes = &forayv1.Brakes{Tools: map[string]int32{"fetch": 20}}
	switch action {
	case actionHarvest:
		msg.DefaultBrakes.Tools = map[string]int32{"fetch": 30, "web_search": discovery.RoundQueries}
		msg.DefaultBrakes.Time = durationpb.New(10 * time.Minute)
	case actionTest:
		brakes := cmp.Or(proto.CloneOf(msg.Brakes), &forayv1.Brakes{})
		budget.Override(brakes, &forayv1.Brakes{Tools: map[string]int32{"web_search": 0, "wikipedia": 0}})
		msg.Brakes = brakes
	}
}

// confineFinding keeps the output of a Finding task from all that is a subject's, and that of any other task from
// the list.
func confineFinding(t *task, out *forayv1.Output) {
	if t.role != Finding || t.spec.Find.Action == actionTest {
		out.Find = nil
	}
	if t.role != Finding {
		return
	}
	if t.spec.Kind != KindSummarize {
		out.Findings = nil
	}
	out.PageComparison = nil
	out.Site = ""
	out.Hints = nil
	out.Text = ""
	if t.spec.Find.Action != actionHarvest {
		out.Unread = nil
		out.UnreadOmitted = 0
	}
}

// missingFindResult says why a step has no outcome, or returns "".
func missingFindResult(t *task, r *forayv1.Result) string {
	switch {
	case t.role != Finding || t.spec.Find.Action == actionTest || r.Output.Find != nil:
		return ""
	case r.StopReason != "":
		return "the task did not come to an end"
	}
	return "the search worker is of a release that cannot find subjects (upgrade the search workers)"
}
