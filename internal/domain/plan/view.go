package plan

import (
	"cmp"
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/foray/foray/internal/domain/discovery"
	"github.com/foray/foray/internal/domain/studyfield"
	"github.com/foray/foray/internal/text/tidy"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Summary returns the run with its running tasks only, and no findings. Its
// cost does not grow with the plan. Like View's, its result must not be changed.
func (s *State) Summary() *forayv1.Run {
	c := s.created
	outcome := cmp.Or(s.finished, s.concluded)
	run := &forayv1.Run{
		Id:              c.Id,
		Key:             c.Key,
		Pool:            c.Pool,
		TraceId:         c.Traceparent[len("00-"):][:32],
		User:            c.User,
		Authors:         slices.Clip(s.authors),
		Labels:          c.Labels,
		ForkedFrom:      c.ForkedFrom,
		SavedStudy:      s.Home().GetName(),
		Since:           c.Since,
		SinceAt:         c.SinceAt,
		Study:           s.summaryStudy(),
		Model:           s.model,
		ModelChoices:    s.choices,
		Status:          s.status,
		Research:        cmp.Or(s.concluded, s.finished).GetStatus(),
		StopReason:      outcome.GetStopReason(),
		Error:           outcome.GetError(),
		Halted:          s.status == runFailed && s.halted,
		CreatedAt:       timestamppb.New(s.createdAt),
		Elapsed:         durationpb.New(s.elapsed),
		Usage:           proto.CloneOf(s.usage),
		Charges:         s.sortedCharges(),
		AskedCostMicros: s.askedCost,
		Notices:         slices.Clip(s.notices),
		Outages:         s.Outages(),
		Discovery:       discovery.Summary(s.found, s.over()),
		Progress: &forayv1.Progress{
			Total: int32(len(s.order)), Running: s.counts[running], Done: s.counts[done],
			Failed: s.counts[failed], Skipped: s.counts[skipped], Waits: int32(len(s.unanswered)),
		},
	}
	if s.finished != nil {
		run.FinishedAt = timestamppb.New(s.finishedAt)
	} else if s.status == runRunning && s.Idle() {
		run.Status = runWaiting
	}
	if s.awaitsRetry() {
		run.RetryAt = timestamppb.New(s.retryAt)
	}
	for _, w := range s.unanswered[:min(len(s.unanswered), maxWaitsShown)] {
		run.Waits = append(run.Waits, w.Wait)
	}
	for _, id := range slices.Sorted(maps.Keys(s.active)) {
		run.Tasks = append(run.Tasks, s.active[id].state())
	}
	return run
}

// summaryStudy returns the study without its tasks, and with the limits in force.
func (s *State) summaryStudy() *forayv1.Study {
	study := studyfield.Without(s.study, studyfield.NotInSummary)
	study.Limits = s.limits
	return study
}

func (s *State) sortedCharges() (charges []*forayv1.Charge) {
	byName := func(a, b charge) int {
		return cmp.Or(cmp.Compare(a.day, b.day), cmp.Compare(a.kind, b.kind), cmp.Compare(a.model, b.model))
	}
	for _, c := range slices.SortedFunc(maps.Keys(s.charges), byName) {
		usage := proto.CloneOf(s.charges[c])
		charges = append(charges, &forayv1.Charge{Day: c.day, Kind: c.kind, Model: c.model, Usage: usage})
	}
	return charges
}

// View returns all that a report shows.
func (s *State) View() *forayv1.Run {
	run := s.Summary()
	run.Study.Tasks = s.study.Tasks
	run.Findings = s.findings(s.over())
	s.countOmittedNotices(run)
	s.describeBrief(run)
	s.markUncompared(run.Findings)
	run.Changes = s.changes()
	run.PageChanges, run.PageCheck = s.PageChanges()
	run.Hints = s.hints()
	run.Discovery = discovery.Shown(s.found, s.over())
	run.Waits = nil
	for _, w := range s.asked {
		if w.Answer == nil {
			run.Waits = append(run.Waits, w.Wait)
		} else {
			run.Answered = append(run.Answered, w.Wait)
		}
	}
	for _, t := range s.outbox {
		if !t.outdated {
			run.Receipts = append(run.Receipts, t.receipt())
		}
	}
	s.describeTasks(run)
	return run
}

// describeTasks sets a run's tasks, the sites that they found for its subjects, and what they could not read.
func (s *State) describeTasks(run *forayv1.Run) {
	run.Tasks = nil
	run.Sites = map[string]string{}
	for _, t := range s.order {
		run.Tasks = append(run.Tasks, t.state())
		if site := t.output.GetSite(); site != "" {
			run.Sites[t.spec.Subject] = site
		}
	}
	run.Unread, run.UnreadOmitted = s.unread()
}

// Ended returns the tasks that have ended, in that order, but for the first skip.
func (s *State) Ended(skip int) (tasks []*forayv1.TaskState) {
	for _, t := range s.endings[min(skip, len(s.endings)):] {
		tasks = append(tasks, t.state())
	}
	return tasks
}

// Proposal returns the run's first plan, if a model made it.
func (s *State) Proposal() *forayv1.Proposal { return s.proposal }

// Precedent is Proposal for a run that ended complete.
func (s *State) Precedent() *forayv1.Proposal {
	if s.status != runComplete {
		return nil
	}
	return s.Proposal()
}

// hints merges what tasks found of use, one hint a cell, with the pages of the
// cell's evidence first.
func (s *State) hints() (hints []*forayv1.Hint) {
	merged := map[cellKey]*forayv1.Hint{}
	for _, t := range s.order {
		for _, h := range t.output.GetHints() {
			key := keyOf(h.Subject, h.Aspect)
			if merged[key] == nil {
				merged[key] = &forayv1.Hint{}
				hints = append(hints, merged[key])
				for _, f := range s.cells[key].findings {
					for _, e := range f.Evidence {
						merged[key].Urls = append(merged[key].Urls, e.Url)
					}
				}
			}
			proto.Merge(merged[key], h)
		}
	}
	for _, h := range hints {
		h.Queries = tidy.Distinct(h.Queries)
		h.Urls = tidy.Distinct(h.Urls)
		h.Translation = tidy.Distinct(h.Translation)
	}
	return hints
}
