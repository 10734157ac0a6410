package summarize

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/foray/foray/internal/domain/value"
	"github.com/foray/foray/internal/text/tidy"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
)

// conclude makes a cell's findings from the model's claims about it.
func (j *job) conclude(c *cell) []*forayv1.Finding {
	a := c.answer
	if a == nil {
		f := j.unjudgedExcerpt(c, "no answer was extracted: "+cause(c.noAnswer), nil)
		if _, stopped := errors.AsType[*workers.Stop](c.noAnswer); stopped && f.Status == failed {
			f.Status = outOfBudget
		}
		return []*forayv1.Finding{f}
	}
	// What could not be checked may be the other side of a conflict.
	if cl := a.unchecked(); cl != nil {
		return []*forayv1.Finding{j.unjudgedExcerpt(c, cl.fault, cl.Evidence)}
	}
	var findings []*forayv1.Finding
	switch good := a.good(); {
	case len(a.claims) == 0:
		findings = append(findings, j.unanswered(c))
	case len(good) == 0:
		findings = append(findings, j.allRefused(c))
	case j.plain():
		findings = j.statements(c, good)
	default:
		findings = append(findings, j.whole(c, good))
	}
	for _, cl := range a.refused() {
		refusal := &forayv1.Refusal{Value: cl.label(), Reason: cl.fault, Evidence: cl.Evidence}
		findings[0].Refused = append(findings[0].Refused, refusal)
	}
	return findings
}

// unjudgedExcerpt shows what the model cited, or else the closest passages. With neither, the cell has failed.
func (j *job) unjudgedExcerpt(c *cell, reason string, cited []*forayv1.Evidence) *forayv1.Finding {
	if len(cited) == 0 {
		cited = c.passages
	}
	if len(cited) == 0 {
		return j.finding(c, failed, reason)
	}
	return j.excerpt(c, reason, cited)
}

// allRefused is the finding of a cell whose every claim failed its checks.
func (j *job) allRefused(c *cell) *forayv1.Finding {
	if missed := cmp.Or(j.lostSource(c), j.missedLikeliest(c)); missed != "" {
		return j.finding(c, blocked, missed)
	}
	var cited []*forayv1.Evidence
	for _, cl := range c.answer.claims {
		cited, _ = withQuotes(cited, cl.Evidence)
	}
	return j.unjudgedExcerpt(c, c.answer.claims[0].fault, cited)
}

// statements makes a finding of each claim about the question of a plain goal.
func (j *job) statements(c *cell, good []*claim) (findings []*forayv1.Finding) {
	sides := opposed(good)
	if sides != nil {
		findings = append(findings, j.merge(c, conflicting, sides))
	}
	for _, cl := range good {
		if !slices.Contains(sides, cl) {
			findings = append(findings, j.merge(c, supported, []*claim{cl}))
		}
	}
	if len(findings) > maxStatements {
		j.Notice(fmt.Sprintf("Only the model's first %d statements on a question were kept.", maxStatements))
		findings = findings[:maxStatements]
	}
	if len(c.answer.refused()) > 0 {
		j.Notice("Some of the model's statements failed their checks and were left out.")
	}
	return findings
}

// whole makes one finding of all the claims about a cell of a matrix.
func (j *job) whole(c *cell, good []*claim) *forayv1.Finding {
	var f *forayv1.Finding
	if value.Columns(c.aspect) != nil {
		f = j.table(c, good)
	} else if sides := opposed(good); sides != nil {
		f = j.merge(c, conflicting, sides)
		f.Partial = len(good) > len(sides)
	} else {
		f = j.merge(c, supported, good)
	}
	why := c.whyPartial(f)
	f.Partial = f.Partial || why != ""
	f.Reason = cmp.Or(f.Reason, why)
	f.Judged = append(f.Judged, j.listPrints(f)...)
	if f.Partial && c.answer.shortened {
		f.Judged = nil // a later run may have room for the rest
	}
	return f
}

// isList reports whether an answer has several items, so that one more could be missing.
func isList(f *forayv1.Finding) bool {
	return len(f.Parts) > 1 || f.TypedValue.GetList() != nil || f.TypedValue.GetTable() != nil
}

// whyPartial returns why a cell's finding may not be all of its answer, or "".
func (c *cell) whyPartial(f *forayv1.Finding) string {
	a := c.answer
	switch {
	case len(a.refused()) > 0:
		return "part of the answer failed its checks: " + a.refused()[0].fault
	case a.incomplete:
		return "the answer goes on beyond what was read or kept"
	case isList(f) && a.shortened:
		return "the model's window or the budget allowed only a part of the pages to be read"
	case isList(f) && a.shown.RunsOn(a.cited):
		return "the list reaches the end of what was read of its page, and may go on"
	}
	return ""
}

// opposed returns the claims that contradict one another, or nil. The model is asked to mark both sides of a
// conflict. If it has marked only one, the first claim that may be the other is taken for that.
func opposed(claims []*claim) (sides []*claim) {
	for _, a := range claims {
		if slices.ContainsFunc(claims, func(b *claim) bool { return contradict(a, b, a.conflict && b.conflict) }) {
			sides = append(sides, a)
		}
	}
	if sides != nil {
		return sides
	}
	for i, a := range claims {
		for _, b := range claims[i+1:] {
			if contradict(a, b, a.conflict || b.conflict) {
				return []*claim{a, b}
			}
		}
	}
	return nil
}

// contradict reports whether two claims cannot both hold. Two figures of one page are most often about two things,
// so there the model must have marked them. Between pages, their types settle it where they can.
func contradict(a, b *claim, marked bool) bool {
	if slices.EqualFunc(a.Evidence, b.Evidence, sameQuote) {
		return false
	}
	conflict, known := value.Conflict(a.Finding, b.Finding)
	if !known {
		return marked
	}
	otherPage := a.Evidence[0].Url != b.Evidence[0].Url && a.Formula == "" && b.Formula == ""
	return conflict && (marked || otherPage)
}

// answered returns a finding that a model gave, with no value yet.
func (j *job) answered(c *cell, status forayv1.FindingStatus) *forayv1.Finding {
	f := j.finding(c, status, "")
	f.Origin = forayv1.Origin_ORIGIN_MODEL
	f.Judged = j.judged(c)
	return f
}

// addPart adds a claim's quotes and formula to a finding, and returns it as a part of that finding.
func addPart(f *forayv1.Finding, cl *claim) *forayv1.Part {
	p := &forayv1.Part{Value: cl.Value, Formula: cl.Formula, TypedValue: cl.TypedValue}
	f.Evidence, p.Evidence = withQuotes(f.Evidence, cl.Evidence)
	if cl.Formula != "" {
		f.Origin = forayv1.Origin_ORIGIN_DERIVED
		f.Formula = strings.TrimPrefix(f.Formula+"; "+cl.Formula, "; ")
	}
	return p
}

// withQuotes adds to list the quotes that it lacks, and returns the indexes of them all.
func withQuotes(list, quotes []*forayv1.Evidence) (longer []*forayv1.Evidence, indexes []int32) {
	for _, e := range quotes {
		i := indexOf(list, e)
		if i < 0 {
			i = len(list)
			list = append(list, e)
		}
		indexes = append(indexes, int32(i))
	}
	return list, indexes
}

func (j *job) merge(c *cell, status forayv1.FindingStatus, claims []*claim) *forayv1.Finding {
	f := j.answered(c, status)
	var values []string
	var typed []*forayv1.TypedValue
	for _, cl := range claims {
		if !slices.Contains(values, cl.Value) {
			values = append(values, cl.Value)
		}
		f.Parts = append(f.Parts, addPart(f, cl))
		typed = append(typed, cl.TypedValue)
	}
	f.TypedValue = value.Merge(typed...)
	f.Value = strings.Join(values, "; ")
	if status == conflicting {
		f.Value = strings.Join(values, " / ")
		f.TypedValue = nil
	}
	f.Reason = j.caveat(f)
	return f
}

// caveat dates the sides of a conflict, or doubts that a third party means this subject.
func (j *job) caveat(f *forayv1.Finding) string {
	if f.Status == conflicting {
		var sides []string
		for _, e := range f.Evidence {
			sides = append(sides, fmt.Sprintf("%s (%s)", e.Url, dated(e)))
		}
		return "the sources disagree: " + strings.Join(tidy.Distinct(sides), " and ")
	}
	site, err := url.Parse(j.Brief.GetSubject().GetSite())
	if err != nil || site.Hostname() == "" {
		return ""
	}
	domain := strings.TrimPrefix(site.Hostname(), "www.")
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, e := range f.Evidence {
		if e.Party != forayv1.Party_PARTY_THIRD_PARTY {
			return ""
		}
		if strings.Contains(strings.ToLower(string(j.pages[e.Sha256])), domain) {
			return ""
		}
	}
	return fmt.Sprintf("only a third party says so, on a page that does not name %s: it may mean a namesake", domain)
}
