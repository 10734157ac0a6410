package summarize

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/foray/foray/internal/text/cut"
	"github.com/foray/foray/internal/text/tidy"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const (
	supported   = forayv1.FindingStatus_FINDING_STATUS_SUPPORTED
	conflicting = forayv1.FindingStatus_FINDING_STATUS_CONFLICTING
	notFound    = forayv1.FindingStatus_FINDING_STATUS_NOT_FOUND
	blocked     = forayv1.FindingStatus_FINDING_STATUS_BLOCKED
	outOfBudget = forayv1.FindingStatus_FINDING_STATUS_OUT_OF_BUDGET
	failed      = forayv1.FindingStatus_FINDING_STATUS_FAILED
)

// maxStatements is the most findings for the question of a plain goal.
const maxStatements = 5

func (j *job) finding(c *cell, status forayv1.FindingStatus, reason string) *forayv1.Finding {
	return &forayv1.Finding{
		Subject: j.Brief.GetSubject().GetName(), Aspect: c.aspect.Question, Status: status, Reason: reason,
		Origin: forayv1.Origin_ORIGIN_RETRIEVAL, PagesRead: j.pagesRead,
	}
}

// unanswered says why a cell has no answer. It is not_found only if the search was whole.
func (j *job) unanswered(c *cell) *forayv1.Finding {
	f := j.whyUnanswered(c)
	f.Searched = j.searched(c)
	return f
}

// maxListed is how many pages, read or not, a finding names.
const maxListed = 10

// searched says where a cell's answer was looked for, or is nil if nowhere.
func (j *job) searched(c *cell) *forayv1.Searched {
	var read []string
	for _, p := range c.passages {
		read = append(read, p.Url)
	}
	for _, d := range j.documents {
		read = append(read, d.Source.GetUrl())
	}
	read = tidy.Distinct(append(read, j.visited...))
	unread := slices.Sorted(maps.Keys(j.unread))
	if c.likeliestUnread != "" {
		unread = tidy.Distinct(slices.Insert(unread, 0, c.likeliestUnread))
	}
	if len(read)+len(unread) == 0 {
		return nil
	}
	return &forayv1.Searched{
		Read: read[:min(len(read), maxListed)], Unread: unread[:min(len(unread), maxListed)], Words: tidy.Distinct(c.words),
	}
}

func (j *job) whyUnanswered(c *cell) *forayv1.Finding {
	nothingRead := j.pagesRead == 0 && len(c.passages) == 0
	switch lost := j.lostSource(c); {
	case j.blocked != "" && nothingRead:
		return j.finding(c, blocked, j.blocked)
	case lost != "":
		return j.finding(c, blocked, lost)
	case j.cutShort != "":
		return j.finding(c, outOfBudget, fmt.Sprintf("the run's cap on %s cut the search short", j.cutShort))
	case j.failed != "" && nothingRead:
		return j.finding(c, failed, j.failed)
	case j.other != "" && nothingRead:
		return j.passedOn(c)
	case j.unjudged(c) && j.unaided.Cap != "":
		return j.finding(c, outOfBudget, unjudgedReason+j.unaided.Reason)
	case j.unjudged(c):
		return j.finding(c, failed, unjudgedReason+j.unaided.Reason)
	}
	f := j.finding(c, notFound, "")
	j.markUnanswered(c, f)
	if !j.HasModel() {
		f.Reason = cmp.Or(f.Reason, "no passage has the question's words, and no model read the pages")
		return f
	}
	f.Judged = j.judged(c)
	if c.answer != nil || j.Brief.GetFollowUp() {
		f.Origin = forayv1.Origin_ORIGIN_MODEL
	}
	return f
}

// passedOn is the finding for a cell of which another kind gave no quote. Only
// that kind can say that its sources are silent.
func (j *job) passedOn(c *cell) *forayv1.Finding {
	for _, f := range j.unquoted {
		if f.Aspect != c.aspect.Question && !j.plain() {
			continue
		}
		switch f.Status {
		case notFound:
			return j.finding(c, notFound, "")
		case blocked, outOfBudget:
			return j.finding(c, f.Status, cut.Bytes(cut.OneLine(f.Reason), 300))
		}
	}
	return j.finding(c, failed, fmt.Sprintf("task %s gave no quote for it that is on a stored page", j.other))
}

const unjudgedReason = "no page has the question's words, and the model could not look for others: "

// unjudged reports whether a cell has nothing to read, and no model could search for
// one. That the question's words are on no page does not show that none answers it.
func (j *job) unjudged(c *cell) bool { return !j.readable(c) && j.unaided != nil }
