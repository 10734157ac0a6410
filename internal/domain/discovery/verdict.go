package discovery

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/foray/foray/internal/text/cut"
	"github.com/foray/foray/internal/text/tidy"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Criteria returns the questions that a subject's site must answer with yes. The first is made of what.
func Criteria(find *forayv1.Find) []string {
	what := fmt.Sprintf("Is it a product or service of this kind: %s?", find.GetWhat())
	return tidy.List(append([]string{what}, find.GetCriteria()...))
}

// answerOf returns match for a checked yes, no for a checked no, and unclear for all else. Only a vendor's own
// site can speak for or against it.
func answerOf(f *forayv1.Finding) forayv1.CandidateVerdict {
	typed, isYesNo := f.GetTypedValue().GetValue().(*forayv1.TypedValue_Yes)
	switch {
	case !isYesNo || f.Status != forayv1.FindingStatus_FINDING_STATUS_SUPPORTED || !citesOwnSite(f):
		return unclear
	case typed.Yes:
		return match
	}
	return no
}

func citesOwnSite(f *forayv1.Finding) bool {
	isOwn := func(e *forayv1.Evidence) bool { return e.Party == forayv1.Party_PARTY_VENDOR }
	return slices.ContainsFunc(f.Evidence, isOwn)
}

func findingFor(findings []*forayv1.Finding, question string) *forayv1.Finding {
	if at := slices.IndexFunc(findings, func(f *forayv1.Finding) bool { return f.Aspect == question }); at >= 0 {
		return findings[at]
	}
	return nil
}

// judge returns the verdict that a candidate's answers give, and the reason unless it is a match.
func (l *List) judge(findings []*forayv1.Finding) (verdict forayv1.CandidateVerdict, reason string) {
	verdict = match
	for _, question := range Criteria(l.find) {
		f := findingFor(findings, question)
		switch answer := answerOf(f); {
		case answer == no:
			return no, question + " " + cut.Line(f.Value, maxReason)
		case answer == unclear && verdict == match:
			verdict = unclear
			reason = question + " " + whyUnclear(f)
		}
	}
	return verdict, reason
}

func whyUnclear(f *forayv1.Finding) string {
	switch f.GetStatus() {
	case forayv1.FindingStatus_FINDING_STATUS_NOT_FOUND:
		return "Its site does not say."
	case forayv1.FindingStatus_FINDING_STATUS_CONFLICTING:
		return "Its pages disagree."
	case forayv1.FindingStatus_FINDING_STATUS_SUPPORTED:
		if !citesOwnSite(f) {
			return "Only other sites say."
		}
		return "Neither yes nor no: " + cut.Line(f.Value, maxReason)
	}
	return "Not answered: " + cut.Line(cmp.Or(f.GetReason(), "it was not asked"), maxReason)
}

// TakeAnswers gives a confirmed candidate the verdict of its criteria. A vendor that was listed keeps an earlier
// yes until its site says no, so that a page which could not be read does not take it off the list.
func (l *List) TakeAnswers(id int32, findings []*forayv1.Finding) {
	c := Candidate(l.Discovery, id)
	if c == nil {
		return
	}
	var answers []*forayv1.Finding
	kept := ""
	for _, question := range Criteria(l.find) {
		f := findingFor(findings, question)
		earlier := findingFor(c.Criteria, question)
		if c.EarlierSubject != "" && answerOf(f) == unclear && answerOf(earlier) == match {
			kept = keptBecause(question + " " + whyUnclear(f))
			f = earlier
		}
		if f != nil {
			answers = append(answers, f)
		}
	}
	c.Criteria = answers
	verdict, reason := l.judge(answers)
	decide(c, verdict, cmp.Or(reason, kept))
	if verdict != match {
		l.suspectNamesake(c)
		return
	}
	l.mergeNested(c)
	if c.EarlierSubject == "" && Candidate(l.Discovery, id) != nil {
		l.EmptyRounds = 0
	}
}

// suspectNamesake has a name looked up if other sites list it as of the wanted kind, and the site that they link to
// is of another. They may have linked to a namesake.
func (l *List) suspectNamesake(c *forayv1.Candidate) {
	isOwn := func(e *forayv1.Evidence) bool { return nested(c.Site, e.Url) }
	byOthers := slices.DeleteFunc(slices.Clone(c.Mentions), isOwn)
	otherKind := answerOf(findingFor(c.Criteria, Criteria(l.find)[0])) == no
	isOnly := len(l.all(func(other *forayv1.Candidate) bool { return shareName(c, other) })) == 1
	if otherKind && isOnly && len(byOthers) > 0 && !c.LookedUp && len(l.Candidates) < maxCandidates {
		l.add(&forayv1.Candidate{Name: c.Name, Mentions: byOthers})
	}
}

// Fail decides on a candidate that could not be checked: it is unclear, unless it was listed as a match before.
func (l *List) Fail(id int32, reason string) {
	c := Candidate(l.Discovery, id)
	reason = cut.Line(reason, maxReason)
	switch {
	case c == nil:
	case c.Choice == removed:
		remove(c)
	case l.stillMatches(c):
		decide(c, match, keptBecause(reason))
	default:
		decide(c, unclear, reason)
	}
}

// stillMatches reports whether a candidate was listed before, on answers to all of today's criteria.
func (l *List) stillMatches(c *forayv1.Candidate) bool {
	verdict, _ := l.judge(c.Criteria)
	return c.EarlierSubject != "" && verdict == match
}

func keptBecause(reason string) string { return "Kept on the earlier run's evidence. " + reason }

func decide(c *forayv1.Candidate, verdict forayv1.CandidateVerdict, reason string) {
	c.Verdict = verdict
	c.Reason = reason
}

func remove(c *forayv1.Candidate) {
	c.Choice = removed
	c.Subject = ""
	decide(c, no, "A person removed it from the list.")
}

// isListed reports whether a candidate has a claim to a row. One that was listed before has, until it is checked.
func isListed(c *forayv1.Candidate) bool {
	return c.Choice == added || c.Verdict == match || c.Verdict == undecided && c.EarlierSubject != ""
}
