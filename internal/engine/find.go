package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/foray/foray/internal/domain/discovery"
	"github.com/foray/foray/internal/domain/history"
	"github.com/foray/foray/internal/domain/plan"
	"github.com/foray/foray/internal/domain/subject"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// checkFind refuses a study that finds its subjects if the pool's workers cannot. In a shared pool, those of a kind
// that has not been heard of may yet come.
func (o *Orchestrator) checkFind(st *forayv1.Study) error {
	if st.Find == nil {
		return nil
	}
	const needsModel = "finding subjects needs a model (give one with --model, such as --model openai)"
	if st.Model == forayv1.NoModel {
		return refuse(needsModel)
	}
	kinds := o.roster.kinds()
	chats := func(m *forayv1.Announcement_Model) bool { return m.Alias == "strong" }
	for _, kind := range []string{plan.KindSearch, plan.KindSummarize} {
		if a := kinds[kind]; a != nil && !slices.ContainsFunc(a.Models, chats) {
			return refuse(needsModel)
		}
	}
	if a := kinds[plan.KindSearch]; a != nil && !slices.Contains(a.Tools, "web_search") {
		return refuse("finding subjects needs a web search service (choose one with --search, such as --search openai)")
	}
	return nil
}

// findRows is how many subjects a study that finds them counts as, for its default caps: a candidate takes less than
// a subject's research, and there are more of them.
func findRows(st *forayv1.Study) int {
	if st.GetFind() == nil {
		return 0
	}
	return 2 * discovery.MaxSubjects(st.Find)
}

// recallDiscovery gives a run that finds its subjects the list of the run that it is compared with, and settles which
// run that is. It returns the given subjects and those that the run is likely to find, whose pins it will need.
func (o *Orchestrator) recallDiscovery(
	ctx context.Context, sub *Submission, c *forayv1.Event_Created, given []*forayv1.Subject,
) (subjects []*forayv1.Subject, err error) {
	if c.Study.Find == nil {
		return given, nil
	}
	from := cmp.Or(sub.Since, sub.From, Last)
	if from == Last {
		from, err = o.lastFinding(ctx, c.Study.Find)
	}
	if from == "" || err != nil {
		return given, err
	}
	var list *forayv1.Discovery
	err = o.read(ctx, from, func(earlier *plan.State) { list = discovery.Recall(earlier.Discovery()) })
	if sub.Since != "" {
		sub.Since = from
		c.Discovery = list
	}
	known := slices.DeleteFunc(discovery.Known(list), func(s *forayv1.Subject) bool {
		sameName := func(g *forayv1.Subject) bool { return subject.Fold(g.Name) == subject.Fold(s.Name) }
		return slices.ContainsFunc(given, sameName)
	})
	return slices.Concat(given, known), err
}

// lastFinding returns the latest run that looked for the same kind of subject and came to an end, or "".
func (o *Orchestrator) lastFinding(ctx context.Context, find *forayv1.Find) (string, error) {
	seen := 0
	for run, err := range o.Runs(ctx) {
		seen++
		if err != nil || seen > lookBack {
			return "", err
		}
		if history.HasResults(run) && subject.Fold(run.Study.GetFind().GetWhat()) == subject.Fold(find.What) {
			return run.Id, nil
		}
	}
	return "", nil
}
