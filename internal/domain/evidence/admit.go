package evidence

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/foray/foray/internal/domain/value"
	"github.com/foray/foray/internal/text/cut"
	"github.com/foray/foray/internal/text/tidy"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const (
	supported   = forayv1.FindingStatus_FINDING_STATUS_SUPPORTED
	conflicting = forayv1.FindingStatus_FINDING_STATUS_CONFLICTING
	excerpt     = forayv1.FindingStatus_FINDING_STATUS_EXCERPT
	notFound    = forayv1.FindingStatus_FINDING_STATUS_NOT_FOUND
	blocked     = forayv1.FindingStatus_FINDING_STATUS_BLOCKED
	outOfBudget = forayv1.FindingStatus_FINDING_STATUS_OUT_OF_BUDGET
	failed      = forayv1.FindingStatus_FINDING_STATUS_FAILED
)

// What is read of a worker's findings, which bounds the work that they can cause.
const (
	maxPerAspect = 20
	maxOffered   = 20
	maxContext   = 800
	maxLabel     = 300
	maxURL       = 2048
)

// computed is the address of what the compute tool printed.
const computed = "tool:compute"

// Admit rebuilds the findings of a worker that is not trusted from what its
// stored pages bear out, in the order of the brief's aspects. A matrix cell gets
// its best finding. The notices say what was left out. If load's error wraps
// fs.ErrNotExist, that is the finding's fault; any other is returned.
func Admit(
	ctx context.Context, brief *forayv1.Brief, findings []*forayv1.Finding, load Loader,
) (admitted []*forayv1.Finding, notices []string, err error) {
	plain := brief.GetSubject().GetName() == ""
	offered, notices := byAspect(brief.GetAspects(), findings, plain)
	for i, aspect := range brief.GetAspects() {
		a := admission{brief: brief, aspect: aspect, load: load, pages: map[string][]byte{}}
		var cell []*forayv1.Finding
		for _, f := range offered[i] {
			cell = append(cell, a.finding(ctx, f))
			if a.outage != nil {
				return nil, nil, a.outage
			}
		}
		slices.SortStableFunc(cell, func(x, y *forayv1.Finding) int { return rank(y) - rank(x) })
		keep := min(1, len(cell))
		for plain && keep < len(cell) && rank(cell[keep]) == answerRank {
			keep++
		}
		refused := func(f *forayv1.Finding) bool { return f.Status == excerpt || f.Status == failed }
		if plain && slices.ContainsFunc(cell[keep:], refused) {
			notices = appendOnce(notices, "Some of a specialist's statements failed their checks and were left out.")
		}
		admitted = append(admitted, cell[:keep]...)
	}
	return admitted, notices, nil
}

// byAspect sorts findings under the aspects that they name.
func byAspect(
	aspects []*forayv1.Aspect, findings []*forayv1.Finding, plain bool,
) (offered [][]*forayv1.Finding, notices []string) {
	offered = make([][]*forayv1.Finding, len(aspects))
	for _, f := range findings {
		i := slices.IndexFunc(aspects, func(a *forayv1.Aspect) bool {
			return strings.EqualFold(cut.OneLine(a.Question), cut.OneLine(f.GetAspect()))
		})
		if len(aspects) == 1 && (plain || f.GetAspect() == "") {
			i = 0
		}
		switch {
		case i < 0:
			notices = appendOnce(notices, "A specialist's findings that name no aspect of its task were left out.")
		case len(offered[i]) == maxPerAspect:
			notices = appendOnce(notices,
				fmt.Sprintf("Only the first %d of a specialist's findings on one question were read.", maxPerAspect))
		default:
			offered[i] = append(offered[i], f)
		}
	}
	return offered, notices
}

func appendOnce(notices []string, notice string) []string {
	if slices.Contains(notices, notice) {
		return notices
	}
	return append(notices, notice)
}

const answerRank = 3

// rank orders the findings of one cell, the highest first.
func rank(f *forayv1.Finding) int {
	switch f.Status {
	case supported, conflicting:
		return answerRank
	case excerpt:
		return 2
	case notFound:
		return 1
	}
	return 0
}

// admission checks the findings on one aspect.
type admission struct {
	brief  *forayv1.Brief
	aspect *forayv1.Aspect
	load   Loader
	pages  map[string][]byte
	// outage is why a page that may exist could not be read.
	outage error
}

// finding copies nothing of f that it has not checked or bounded.
func (a *admission) finding(ctx context.Context, f *forayv1.Finding) *forayv1.Finding {
	out := &forayv1.Finding{
		Subject: a.brief.GetSubject().GetName(), Aspect: a.aspect.Question, Status: f.GetStatus(),
		Origin: forayv1.Origin_ORIGIN_RETRIEVAL, PagesRead: max(0, f.GetPagesRead()),
	}
	switch out.Status {
	case notFound:
		return out
	case blocked, outOfBudget, failed:
		out.Reason = label(f.Reason)
		return out
	}
	found, fault := a.quotes(ctx, f.GetEvidence())
	limit := int(cmp.Or(max(0, a.brief.GetMaxQuotes()), 3))
	if fault == nil && out.Status != excerpt {
		fault = a.answer(out, f, found, limit)
		if fault == nil {
			return out
		}
	}
	// A script prints whatever its author likes, so that is no excerpt.
	found = slices.DeleteFunc(found, isComputed)
	out.Origin = forayv1.Origin_ORIGIN_RETRIEVAL
	out.Evidence = found[:min(len(found), limit)]
	out.TypedValue = nil
	if len(found) == 0 {
		out.Status = failed
		out.Value = ""
		fault = cmp.Or(fault, errNoEvidence)
	} else {
		out.Status = excerpt
		out.Value = cut.OneLine(tidy.Cells(found[0].Quote))
	}
	if fault != nil {
		out.Reason = "the specialist's finding failed its check: " + fault.Error()
		for _, e := range found {
			e.Title = ""
		}
	}
	return out
}

func isComputed(e *forayv1.Evidence) bool { return e.Url == computed }

// answer copies the value of f to out. Its error says why the quotes do not bear that value out.
func (a *admission) answer(out, f *forayv1.Finding, quotes []*forayv1.Evidence, limit int) error {
	out.Origin = forayv1.Origin_ORIGIN_MODEL
	out.Evidence = quotes[:min(len(quotes), limit)]
	if result := slices.IndexFunc(quotes, isComputed); result >= 0 {
		basis := slices.DeleteFunc(slices.Clone(quotes), isComputed)
		if len(basis) == 0 {
			return errors.New("a computed answer must also quote what it was computed from")
		}
		out.Origin = forayv1.Origin_ORIGIN_DERIVED
		out.Evidence = append(basis[:min(len(basis), max(1, limit-1))], quotes[result])
	}
	typed := value.Format(f.GetTypedValue())
	out.Value = cut.OneLine(cmp.Or(f.GetValue(), typed))
	if out.Value == "" || utf8.RuneCountInString(out.Value) > MaxQuote {
		return errors.New("the answer is empty, or longer than 600 characters")
	}
	if out.Status == conflicting {
		if len(out.Evidence) < 2 {
			return errors.New("a conflict needs a quote for each side")
		}
		out.Reason = "the sources disagree"
		return Check(out, a.aspect)
	}
	out.Status = supported
	out.TypedValue = value.Parse(a.aspect, out.Value)
	if out.TypedValue == nil && value.TypeOf(a.aspect).Implied {
		out.TypedValue = value.Parse(a.aspect, typed)
	}
	return Check(out, a.aspect)
}

// label bounds a worker's own words.
func label(text string) string { return cut.Chars(cut.OneLine(text), maxLabel) }
