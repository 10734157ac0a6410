package discovery

import (
	"cmp"
	"slices"

	"github.com/foray/foray/internal/domain/subject"
	"github.com/foray/foray/internal/text/cut"
	"github.com/foray/foray/internal/text/tidy"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const (
	// RoundQueries is the most queries that a round puts.
	RoundQueries = queriesPerRound + seedsPerRound
	// maxQueries is how many queries a model writes. A round puts queriesPerRound of them, and asks for
	// alternatives to seedsPerRound subjects.
	maxQueries      = 12
	queriesPerRound = 6
	seedsPerRound   = 4
	maxQueryChars   = 200
	// maxEmptyRounds is how many rounds in a row may bring no match.
	maxEmptyRounds = 2
)

// TakeQueries takes the queries that a model wrote. What itself is the first, and the only one if it wrote none.
func (l *List) TakeQueries(result *forayv1.FindResult) {
	queries := []string{l.find.What}
	for _, query := range result.GetQueries() {
		queries = append(queries, cut.Words(query, maxQueryChars))
	}
	queries = tidy.List(queries)
	l.Queries = queries[:min(len(queries), maxQueries)]
}

// Next returns the steps to take, all with one action, or else the reason to stop. The budget is enough to check
// affordable more candidates.
func (l *List) Next(affordable int) (steps []*forayv1.FindStep, stop string) {
	l.DropGiven()
	l.applyExclusions()
	l.mergeUnlinked()
	room := l.room()
	steps = l.checks(room, max(affordable, 1))
	// What an earlier run knew is checked together with the first round's candidates.
	harvests := room > 0 && (l.Rounds == 0 || len(steps) == 0)
	switch {
	case room <= 0 && len(steps) == 0:
		return nil, StopMaxSubjects
	case harvests && l.EmptyRounds >= maxEmptyRounds:
		return nil, StopNothingNew
	case harvests && l.Rounds > 0 && len(l.Queries)+len(l.alternatives()) == 0:
		return nil, StopNoQueries
	case affordable <= 0:
		return nil, StopBudget
	case !harvests:
		return steps, ""
	case l.Rounds == 0 && len(l.Queries) == 0:
		return []*forayv1.FindStep{{Action: forayv1.FindStep_ACTION_QUERIES}}, ""
	}
	return []*forayv1.FindStep{l.harvest()}, ""
}

// room returns how many more subjects the run may have.
func (l *List) room() int { return MaxSubjects(l.find) - len(l.given) - len(l.all(isListed)) }

// DropGiven takes out the candidates that the user has named as subjects, and frees the names of their rows.
func (l *List) DropGiven() {
	for _, c := range l.all(l.isGiven) {
		l.drop(c)
	}
	taken := foldedNames(l.given)
	for _, c := range l.all(func(c *forayv1.Candidate) bool { return taken[subject.Fold(c.Subject)] }) {
		c.Subject = rowName(c, taken)
	}
}

func (l *List) applyExclusions() {
	for _, c := range l.Candidates {
		if c.Choice != removed && l.isExcluded(c) {
			c.Choice = 0
			decide(c, no, reasonExcluded)
		}
	}
}

const reasonExcluded = "The study excludes it."

// checks returns the tests of the candidates that are confirmed or, if there are none, the next confirmations.
// It takes no more candidates than are likely to fill the room, those that most sites name first.
func (l *List) checks(room, affordable int) (steps []*forayv1.FindStep) {
	due := l.all(func(c *forayv1.Candidate) bool {
		return c.Verdict == undecided && c.Choice != added && (room > 0 || isListed(c)) && !l.awaitsTwin(c)
	})
	isConfirmed := func(c *forayv1.Candidate) bool { return c.Confirmed }
	if slices.ContainsFunc(due, isConfirmed) {
		due = slices.DeleteFunc(due, func(c *forayv1.Candidate) bool { return !c.Confirmed })
	}
	slices.SortStableFunc(due, func(a, b *forayv1.Candidate) int { return cmp.Compare(priority(b), priority(a)) })
	wanted := 1 + 2*room
	for _, c := range due[:min(len(due), affordable)] {
		if priority(c) <= maxMentions {
			wanted--
		}
		if wanted < 0 && !c.Confirmed {
			break
		}
		step := &forayv1.FindStep{Action: forayv1.FindStep_ACTION_TEST, Candidate: c.Id, Name: c.Name, Site: c.Site}
		if !c.Confirmed {
			step.Action = forayv1.FindStep_ACTION_CONFIRM
			// A vendor whose site is known must not be taken for a namesake in a week when that site is down.
			step.LookUp = c.Identity == nil && c.Choice == 0
			step.Skip = l.namesakeSites(c)
		}
		steps = append(steps, step)
	}
	return steps
}

// namesakeSites returns, for a name without a site, the sites of those that have been judged under that name.
func (l *List) namesakeSites(c *forayv1.Candidate) (sites []string) {
	for _, other := range l.Candidates {
		if c.Site == "" && other.Confirmed && other.Verdict != undecided && isCalled(other, c.Name) {
			sites = append(sites, other.Site)
		}
	}
	return sites
}

// priority is above maxMentions for those that an earlier run listed, or that a person removed.
func priority(c *forayv1.Candidate) int {
	if c.EarlierSubject != "" || c.Choice == removed {
		return maxMentions + 1
	}
	return len(c.Mentions)
}

// awaitsTwin reports whether a name without a site waits for the verdict on a candidate of that name with one.
func (l *List) awaitsTwin(c *forayv1.Candidate) bool {
	return c.Site == "" && slices.ContainsFunc(l.Candidates, func(other *forayv1.Candidate) bool {
		return other.Site != "" && other.Verdict == undecided && isCalled(other, c.Name)
	})
}

// harvest begins a round.
func (l *List) harvest() *forayv1.FindStep {
	written := min(len(l.Queries), queriesPerRound)
	alternatives := l.alternatives()
	queries := slices.Concat(l.Queries[:written], alternatives[:min(len(alternatives), seedsPerRound)])
	l.Queries = l.Queries[written:]
	l.Asked = append(l.Asked, queries...)
	l.Rounds++
	l.EmptyRounds++
	step := &forayv1.FindStep{Action: forayv1.FindStep_ACTION_HARVEST, Queries: queries, Skip: slices.Clone(l.Read)}
	for _, c := range l.all(func(c *forayv1.Candidate) bool { return c.Confirmed }) {
		step.Skip = append(step.Skip, c.Site)
	}
	return step
}

// alternatives returns the queries that are left for the rivals of known subjects, the given ones first.
func (l *List) alternatives() (queries []string) {
	var names []string
	for _, s := range l.given {
		names = append(names, s.Name)
	}
	for _, c := range l.all(isListed) {
		names = append(names, c.Name)
	}
	for _, name := range tidy.List(names) {
		// The kind of product tells the subject from its namesakes.
		query := cut.Words("alternatives to "+name+" "+l.find.What, maxQueryChars)
		if !slices.Contains(l.Asked, query) {
			queries = append(queries, query)
		}
	}
	return queries
}
