package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/domain/brief"
	"github.com/foray/foray/internal/domain/changes"
	"github.com/foray/foray/internal/domain/subject"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const (
	supported   = forayv1.FindingStatus_FINDING_STATUS_SUPPORTED
	excerpt     = forayv1.FindingStatus_FINDING_STATUS_EXCERPT
	notFound    = forayv1.FindingStatus_FINDING_STATUS_NOT_FOUND
	blocked     = forayv1.FindingStatus_FINDING_STATUS_BLOCKED
	outOfBudget = forayv1.FindingStatus_FINDING_STATUS_OUT_OF_BUDGET
	notDone     = forayv1.FindingStatus_FINDING_STATUS_FAILED
)

// cellKey finds a cell within one run, where no two subjects share a name.
// Stored runs are folded by it, so it must not change. Between runs, subject.Key decides.
type cellKey struct{ subject, aspect string }

func keyOf(name, aspect string) cellKey {
	return cellKey{rowKey(name), strings.ToLower(aspect)}
}

// rowKey is a subject's part of a cellKey.
func rowKey(name string) string { return strings.ToLower(name) }

// cell is the best answer so far. A plain goal's question may have several findings.
type cell struct {
	findings []*forayv1.Finding
	by       *task
}

// isRedone reports whether the cell holds what a redo has read.
func (c cell) isRedone() bool {
	return c.by != nil && c.by.spec.Redo && rank(c.findings[0]) >= rankNotFound
}

func byCell(findings []*forayv1.Finding) map[cellKey][]*forayv1.Finding {
	grouped := map[cellKey][]*forayv1.Finding{}
	for _, f := range findings {
		key := keyOf(f.Subject, f.Aspect)
		grouped[key] = append(grouped[key], f)
	}
	return grouped
}

const (
	rankGap = iota
	rankExcerpt
	rankNotFound
	rankAnswer
)

func rank(f *forayv1.Finding) int {
	switch {
	case brief.IsAnswer(f):
		return rankAnswer
	case f.Status == notFound, f.LikeliestUnread != "": // either way, the pages that were read do not say
		return rankNotFound
	case f.Status == excerpt:
		return rankExcerpt
	}
	return rankGap
}

// merge lets a task's findings into their cells, where they are no worse than
// another task's. A task may revise its own, short of dropping an answer.
func (s *State) merge(t *task) {
	for key, findings := range byCell(t.output.Findings) {
		old := s.cells[key]
		noWorse := len(old.findings) == 0 || rank(findings[0]) >= rank(old.findings[0])
		// A redo does not ask a user's own kind again, so it must do no worse to replace what that found.
		byOwnKind := old.by != nil && old.by.role == Checking
		switch {
		case t.spec.Redo && !byOwnKind:
			s.cells[key] = cell{redone(old.findings, findings), t}
		case old.isRedone() && slices.Index(s.order, t) < slices.Index(s.order, old.by):
			// A task that is resumed replays the pages from before the redo.
		case noWorse || old.by == t && !brief.IsAnswer(old.findings[0]):
			s.cells[key] = cell{findings, t}
		}
	}
}

// Researched returns what research has found, in the report's order and without
// pins: what a later run compares itself with.
func (s *State) Researched() []*forayv1.Finding { return s.researched(s.over()) }

// researched lists the cells. If the research is over, an empty one is a gap;
// before that, its status is unspecified.
func (s *State) researched(over bool) []*forayv1.Finding {
	if s.matrix() {
		return s.matrixFindings(over)
	}
	return s.goalFindings(over)
}

func (s *State) matrixFindings(over bool) (findings []*forayv1.Finding) {
	about := map[string][]*task{}
	for _, t := range s.order {
		about[t.spec.Subject] = append(about[t.spec.Subject], t)
	}
	for _, row := range s.study.Subjects {
		key := subject.KeyOf(row)
		for _, aspect := range s.study.Aspects {
			found := s.cells[keyOf(row.Name, aspect.Question)].findings
			if len(found) == 0 {
				found = []*forayv1.Finding{owner(about[row.Name], aspect.Question).gap(over)}
			}
			findings = s.appendFinding(findings, found[0], key, row.Name, aspect.Question)
		}
	}
	return findings
}

// goalFindings lists the questions of a plain goal, in the order of the tasks that answer them.
func (s *State) goalFindings(over bool) (findings []*forayv1.Finding) {
	listed := map[cellKey]bool{}
	for _, t := range s.order {
		if t.role == Finding {
			continue
		}
		for _, aspect := range s.aspectsOf(t) {
			key := keyOf("", aspect.Question)
			found := s.cells[key].findings
			answers := len(found) > 0 && (t.owesFindings() || s.cells[key].by == t)
			leavesGap := len(found) == 0 && t.owesFindings() && !t.spec.Optional && !t.replaced
			if listed[key] || !answers && !leavesGap {
				continue
			}
			listed[key] = true
			if leavesGap {
				found = []*forayv1.Finding{t.gap(over)}
			}
			for _, f := range found {
				findings = s.appendFinding(findings, f, subject.KeyOf(nil), "", aspect.Question)
			}
		}
	}
	return findings
}

// appendFinding adds a copy of a cell's finding with its id and key. An earlier
// run's answer stands in for one that could not be read.
func (s *State) appendFinding(
	findings []*forayv1.Finding, f *forayv1.Finding, key subject.Key, name, aspect string,
) []*forayv1.Finding {
	if earlier := s.recalled.earlier[keyOf(name, aspect)]; len(earlier) > 0 {
		f = changes.Carry(earlier[0], f)
	}
	f = proto.CloneOf(f)
	f.Id = fmt.Sprint("f", len(findings)+1)
	f.Key = key.Finding(aspect)
	f.Subject = name
	f.Aspect = aspect
	return append(findings, f)
}

// owner returns the task that answers for a subject's cell: the last of those
// that must cover it, unless another has not ended.
func owner(tasks []*task, aspect string) *task {
	last := &task{}
	for _, t := range tasks {
		answersFor := !t.spec.Optional || t.spec.ForOutline
		covers := answersFor && (len(t.spec.Aspects) == 0 || slices.Contains(t.spec.Aspects, aspect))
		if covers && (last.spec == nil || last.ended() || !t.ended()) {
			last = t
		}
	}
	return last
}

// gap stands for a cell that its task has not filled.
func (t *task) gap(over bool) *forayv1.Finding {
	f := &forayv1.Finding{Origin: forayv1.Origin_ORIGIN_RETRIEVAL}
	switch {
	case !over && !t.ended():
	case t.cap != "":
		f.Status, f.Reason = outOfBudget, cmp.Or(t.err, "the work was not finished")
	case t.status == done:
		f.Status, f.Reason = notDone, fmt.Sprintf("task %s gave no finding for it", t.spec.Id)
	default:
		f.Status, f.Reason = notDone, cmp.Or(t.err, "the work was not finished")
		f.Cancelled = t.cancelled
	}
	return f
}

// findings is researched with the user's pins in place.
func (s *State) findings(over bool) []*forayv1.Finding {
	findings := s.researched(over)
	for i, f := range findings {
		if pin := s.recalled.pins[keyOf(f.Subject, f.Aspect)]; pin.GetValue() != "" {
			findings[i] = s.pinned(f, pin)
		}
	}
	return findings
}
