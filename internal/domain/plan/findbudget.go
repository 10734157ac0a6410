package plan

import (
	"time"

	"github.com/foray/foray/internal/domain/budget"
	"github.com/foray/foray/internal/domain/discovery"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Finding subjects may use findShare in findShares of each cap, and of the run's time.
const findShare, findShares = 2, 5

// findCap returns what the tasks that find subjects may use together. They are the first of a run, so all that
// it has spent is theirs.
func (s *State) findCap() budget.Amount { return s.cap().Over(findShares).Times(findShare) }

// harvestAspects is how many aspects a harvest counts as, for its queries and the pages that a model reads.
const harvestAspects = 12

// findAspects is how many aspects a task that finds subjects counts as, in the sharing of the budget.
func findAspects(spec *forayv1.TaskSpec) int {
	if spec.Find.Action == actionHarvest {
		return harvestAspects
	}
	return max(1, len(spec.Aspects))
}

// perCandidate is what it typically takes to confirm and test a candidate. The searches make one call between them.
func (b *Batch) perCandidate() budget.Amount {
	criteria := len(discovery.Criteria(b.s.study.Find))
	return typical(b.env.Kinds[KindSearch], 1, 0).Plus(typical(b.env.Kinds[KindSummarize], 1, criteria))
}

// affordable returns how many more candidates the share typically pays for.
func (b *Batch) affordable() int {
	s := b.s
	if limit := s.limits.Time.AsDuration(); s.elapsed > limit/findShares*time.Duration(findShare) {
		return 0
	}
	// The last of them must still be able to reserve a call.
	left := s.findCap().Minus(s.spent).Minus(b.claim(KindSummarize, 1, 1).Floor)
	most := int64(1 << 20)
	for part, each := range b.perCandidate() {
		if each > 0 {
			most = min(most, left[part]/each)
		}
	}
	return int(max(0, most))
}

// estimateFinding returns what is typically left to spend while the subjects are not known: on the rounds, on
// three candidates for every two subjects, and on the research of as many subjects as the study allows.
func (b *Batch) estimateFinding() budget.Amount {
	s := b.s
	if !s.discovering() {
		return budget.Amount{}
	}
	const rounds = 3
	subjects := max(discovery.MaxSubjects(s.study.Find), len(s.given()))
	cells := subjects * len(s.study.Aspects)
	search := b.perCandidate().Times(int64((subjects - len(s.given())) * 3 / 2))
	search = search.Plus(typical(b.env.Kinds[KindSearch], rounds, rounds*harvestAspects)).Min(s.findCap())
	research := typical(b.env.Kinds[KindSearch], subjects, cells)
	research = research.Plus(typical(b.env.Kinds[KindSummarize], subjects, cells))
	return search.Plus(research).Plus(typical(b.env.Kinds[KindReport], 1, 1))
}
