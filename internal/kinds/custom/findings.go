package custom

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/foray/foray/internal/domain/evidence"
	"github.com/foray/foray/internal/domain/value"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
)

type reply struct {
	Findings []entry `json:"findings"`
}

// entry has the quotes before the value, so that a model copies before it concludes.
type entry struct {
	Question int `json:"question"`
	Quotes   []struct {
		Source int    `json:"source"`
		Quote  string `json:"quote"`
	} `json:"quotes"`
	Value string `json:"value"`
}

// findings returns at least one finding for each aspect. A model whose entries
// fail their check is told why once. What still fails is left to the orchestrator's check.
func (j *job) findings(ctx context.Context, notes string) (findings []*forayv1.Finding, err error) {
	var last *reply
	if len(j.sources) > 0 {
		prompt := j.closingPrompt(ctx, "findings", "Give the findings.", notes)
		_, err = workers.AskJSON(ctx, j.Task, prompt, func(r reply) error {
			last = &r
			return j.check(r)
		})
	}
	if last != nil && errors.Is(err, workers.ErrBadReply) {
		err = nil
	}
	stop, stopped := errors.AsType[*workers.Stop](err)
	if err != nil && !stopped {
		return nil, err
	}
	for i, aspect := range j.Brief.GetAspects() {
		before := len(findings)
		for _, e := range cmp.Or(last, &reply{}).Findings {
			if e.Question == i+1 && strings.TrimSpace(e.Value) != "" {
				f, _ := j.finding(e) // the finding says what it lacks
				findings = append(findings, f)
			}
		}
		if len(findings) == before {
			findings = append(findings, j.unanswered(aspect, cmp.Or(stop, j.Stopped())))
		}
	}
	return findings, err
}

// check says why each of a reply's entries would not pass.
func (j *job) check(r reply) error {
	var faults []error
	for _, e := range r.Findings {
		if _, err := j.finding(e); err != nil {
			faults = append(faults, fmt.Errorf("(question %d) %w", e.Question, err))
		}
	}
	return errors.Join(faults...)
}

// finding makes a finding of an entry. The error says why it would not pass its check.
func (j *job) finding(e entry) (*forayv1.Finding, error) {
	aspects := j.Brief.GetAspects()
	if e.Question < 1 || e.Question > len(aspects) {
		return nil, errors.New("there is no such question")
	}
	if strings.TrimSpace(e.Value) == "" {
		return nil, nil
	}
	aspect := aspects[e.Question-1]
	f := j.newFinding(aspect, forayv1.FindingStatus_FINDING_STATUS_SUPPORTED, "")
	f.Origin = forayv1.Origin_ORIGIN_MODEL
	f.Value = e.Value
	f.TypedValue = value.Parse(aspect, e.Value)
	for _, q := range e.Quotes {
		quotes, err := j.cite(q.Source, q.Quote)
		if err != nil {
			const reason = "the model's quote is in none of its sources"
			return j.newFinding(aspect, forayv1.FindingStatus_FINDING_STATUS_FAILED, reason), err
		}
		for _, quote := range quotes {
			if !slices.ContainsFunc(f.Evidence, func(has *forayv1.Evidence) bool { return sameQuote(has, quote) }) {
				f.Evidence = append(f.Evidence, quote)
			}
		}
	}
	return f, evidence.Check(f, aspect)
}

// unanswered says why an aspect has no answer. It is not_found only if nothing cut the work short.
func (j *job) unanswered(aspect *forayv1.Aspect, stop *workers.Stop) *forayv1.Finding {
	switch {
	case stop != nil && (stop.Capped || stop.Reason == "quota"):
		return j.newFinding(aspect, forayv1.FindingStatus_FINDING_STATUS_OUT_OF_BUDGET, stop.Error())
	case j.tried > 0 && j.succeeded == 0:
		const reason = "every call of a tool failed or was rejected"
		return j.newFinding(aspect, forayv1.FindingStatus_FINDING_STATUS_BLOCKED, reason)
	case stop != nil && !strings.HasPrefix(stop.Reason, "tool:"):
		return j.newFinding(aspect, forayv1.FindingStatus_FINDING_STATUS_FAILED, stop.Error())
	case len(j.unread) > 0:
		return j.newFinding(aspect, forayv1.FindingStatus_FINDING_STATUS_BLOCKED, slices.Sorted(maps.Values(j.unread))[0])
	case j.obstacle != "" && j.succeeded == 0:
		return j.newFinding(aspect, forayv1.FindingStatus_FINDING_STATUS_BLOCKED, j.obstacle)
	}
	return j.newFinding(aspect, forayv1.FindingStatus_FINDING_STATUS_NOT_FOUND, "")
}

func (j *job) newFinding(aspect *forayv1.Aspect, status forayv1.FindingStatus, reason string) *forayv1.Finding {
	pages := map[string]bool{}
	for _, s := range j.sources {
		if s.grounds == nil {
			pages[s.origin.Sha256] = true
		}
	}
	return &forayv1.Finding{
		Subject:   j.Brief.GetSubject().GetName(),
		Aspect:    aspect.Question,
		Status:    status,
		Reason:    reason,
		PagesRead: int32(len(pages)),
	}
}
