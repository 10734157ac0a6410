package plan

import (
	"cmp"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/domain/discovery"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const (
	actionQueries = forayv1.FindStep_ACTION_QUERIES
	actionHarvest = forayv1.FindStep_ACTION_HARVEST
	actionConfirm = forayv1.FindStep_ACTION_CONFIRM
	actionTest    = forayv1.FindStep_ACTION_TEST
)

// finding is how far a run has come in finding its subjects. It goes in waves: once all the tasks of one have
// ended, their results are taken in the plan's order, so the list does not depend on which worker was faster.
type finding struct {
	// found is replaced and never changed. It is nil if the study finds no subjects.
	found *forayv1.Discovery
	// wave holds the Finding tasks whose results have not been taken, or those after which the search stopped.
	wave []*task
	// findTasks counts all Finding tasks so far.
	findTasks int
	// foundSites holds the subjects whose sites the run found, and no person named.
	foundSites map[string]bool
}

func startFinding(c *forayv1.Event_Created) finding {
	if c.Study.GetFind() == nil {
		return finding{}
	}
	return finding{found: cmp.Or(c.Discovery, &forayv1.Discovery{}), foundSites: discovery.FoundSites(c.Discovery)}
}

// discovering reports whether the run has yet to settle its subjects.
func (s *State) discovering() bool { return s.found != nil && s.found.StopReason == "" }

// Discovery returns what the run has found of its subjects, or nil. It must not be changed.
func (s *State) Discovery() *forayv1.Discovery { return s.found }

func (s *State) applyDiscovered(e *forayv1.Event_Discovered) {
	s.found = discovery.Apply(s.found, e)
	s.foundSites = discovery.FoundSites(s.found)
	s.learnWords(e.Words)
	if s.discovering() {
		s.wave = nil
	}
}

func (s *State) admitFinding(t *task) {
	s.wave = append(s.wave, t)
	s.findTasks++
}

// given returns the subjects that the user named.
func (s *State) given() []*forayv1.Subject {
	subjects, _ := Matrix(s.created.Study)
	return subjects
}

func (s *State) openList() *discovery.List { return discovery.Open(s.found, s.study.Find, s.given()) }

func (b *Batch) record(e *forayv1.Event_Discovered) {
	b.emit(&forayv1.Event{Event: &forayv1.Event_Discovered_{Discovered: e}})
}

// advanceFinding dispatches the current wave until it has ended.
func (b *Batch) advanceFinding() {
	if b.s.reportDue() {
		b.discover()
	} else {
		b.dispatchResearch()
	}
}

// discover takes the results of the wave that has ended, if any, and plans the next, or else the research.
func (b *Batch) discover() {
	s := b.s
	list := s.openList()
	words, stop := b.takeWave(list)
	affordable := b.affordable()
	if stop != "" {
		affordable = 0
	}
	steps, reason := list.Next(affordable)
	if len(steps) == 0 {
		list.Stop(cmp.Or(stop, reason))
	}
	e := list.Event()
	e.Words = words
	b.record(e)
	if len(steps) > 0 {
		b.addTasks(s.findSpecs(steps)...)
	} else {
		b.planFound()
	}
}

// takeWave hands a list the results of the wave. It returns the criteria's words, and why the search cannot go on.
func (b *Batch) takeWave(list *discovery.List) (words []*forayv1.Aspect, stop string) {
	for _, t := range b.s.wave {
		step, result := t.spec.Find, t.output.GetFind()
		if t.cap != "" {
			stop = discovery.StopBudget
		}
		switch {
		case t.status != done && t.cap != "":
		case step.Action == actionQueries:
			list.TakeQueries(result)
			words = result.GetWords()
			if t.status != done {
				b.Notice("The model wrote no searches for vendors, so the description itself was searched for: " + t.err)
			}
		case step.Action == actionHarvest && t.status == done:
			list.TakeHarvest(result)
		case step.Action == actionHarvest:
			stop = discovery.StopSearchFailed
			b.Notice("The search for vendors failed: " + t.err)
		case t.spec.Kind == KindSearch && step.Action == actionTest:
		case t.status != done:
			list.Fail(step.Candidate, "It could not be checked: "+t.err)
		case step.Action == actionConfirm:
			list.TakeConfirmation(step.Candidate, result)
		case !t.found(outOfBudget):
			list.TakeAnswers(step.Candidate, t.output.Findings)
		}
	}
	return words, stop
}

// foundStudy returns the study with the subjects that were given and those that were found.
func (s *State) foundStudy() *forayv1.Study {
	study := proto.CloneOf(s.created.Study)
	study.Goal = s.study.Goal
	study.Subjects = slices.Concat(s.given(), discovery.Subjects(s.found))
	return study
}

// planFound adds the subjects that were found, and plans their research.
func (b *Batch) planFound() {
	study := b.s.foundStudy()
	if len(study.Subjects) == 0 {
		b.Notice("No vendor was found to match, so there was nothing to research.")
		return
	}
	p, err := ByCode(study)
	if err != nil {
		b.stop(runFailed, err.Error(), "")
		return
	}
	p.Subjects, p.Aspects = Matrix(study)
	b.plan(p)
}

// editList records what a person's edit of the plan does to the list, so that it holds in later runs.
func (b *Batch) editList(edited *forayv1.Event_Planned) {
	if b.s.found != nil {
		list := b.s.openList()
		list.Edit(edited.Subjects)
		b.record(list.Event())
	}
}

// findingOutcome makes a run partial if its search for subjects stopped short or found none.
func (s *State) findingOutcome(f *forayv1.Event_Finished) {
	if discovery.CutShort(s.found) || s.foundNothing() {
		f.Status = runPartial
	}
	// Once a list has been researched, a higher cap does not take up the search again.
	if s.found.GetStopReason() != discovery.StopBudget || !s.foundNothing() {
		return
	}
	for _, t := range s.wave {
		f.StopReason = cmp.Or(f.StopReason, t.cap)
	}
}

// foundNothing reports whether the search for subjects has left the run with none.
func (s *State) foundNothing() bool { return s.found != nil && !s.discovering() && len(s.reports) == 0 }

// unfinishedFinding returns the tasks to do again if the run ended before it had a list, or with none because the
// search could not go on. It returns at least one, whose calls are replayed, so that the research is reopened.
func (s *State) unfinishedFinding() (ids []string) {
	cutShort := discovery.CutShort(s.found) && s.foundNothing()
	if !s.discovering() && !cutShort || len(s.wave) == 0 {
		return nil
	}
	again := redo{}
	for _, t := range s.wave {
		if t.status != done || t.cap != "" {
			again.addWithInputs(s, t)
		}
	}
	if len(again) == 0 {
		again.add(s.wave[len(s.wave)-1])
	}
	return again.ids(s)
}

// reopenFinding lets the search for subjects go on, since one of its tasks is done again.
func (s *State) reopenFinding() {
	if !s.discovering() {
		s.found = proto.CloneOf(s.found)
		s.found.StopReason = ""
	}
}
