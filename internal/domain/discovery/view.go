package discovery

import (
	"cmp"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Summary returns a discovery without its lists, or nil for nil.
func Summary(d *forayv1.Discovery, runOver bool) *forayv1.Discovery {
	if d == nil {
		return nil
	}
	return Shown(&forayv1.Discovery{StopReason: d.StopReason, Rounds: d.Rounds, Compared: d.Compared}, runOver)
}

// Shown returns a discovery as a reader is to see it. Once it or its run is over, every candidate has a reason
// unless it is a match with a row.
func Shown(d *forayv1.Discovery, runOver bool) *forayv1.Discovery {
	if d == nil || d.StopReason == "" && !runOver {
		return d
	}
	shown := proto.CloneOf(d)
	shown.StopReason = cmp.Or(shown.StopReason, StopInterrupted)
	for _, c := range shown.Candidates {
		switch {
		case c.Choice == removed:
			remove(c)
		case c.Choice == added:
			decide(c, cmp.Or(c.Verdict, unclear), "A person added it to the list.")
		case c.Verdict == undecided:
			c.Reason = "The search stopped before it was checked."
		case c.Verdict == match && c.Subject == "" && shown.StopReason != StopInterrupted:
			c.Reason = "There was no room for it under max_subjects."
		}
	}
	return shown
}

// IsNew reports whether a candidate has a row, and had none in the run to compare with.
func IsNew(d *forayv1.Discovery, c *forayv1.Candidate) bool {
	return d.Compared && c.Subject != "" && c.EarlierSubject == "" && c.Choice != added
}

// Evidence returns the quotes behind a candidate's verdict: those of its criteria, of its site, and of the pages
// that name it.
func Evidence(c *forayv1.Candidate) (quotes []*forayv1.Evidence) {
	for _, f := range c.Criteria {
		quotes = append(quotes, f.Evidence...)
	}
	if c.Identity != nil {
		quotes = append(quotes, c.Identity)
	}
	var distinct []*forayv1.Evidence
	for _, e := range append(quotes, c.Mentions...) {
		if !hasQuote(distinct, e) {
			distinct = append(distinct, e)
		}
	}
	return distinct
}

// Deciding returns the quotes that say why a candidate has its verdict: that of a no, those of a match, or else the
// one that says what it is or where it was named.
func Deciding(c *forayv1.Candidate) (quotes []*forayv1.Evidence) {
	for _, f := range c.Criteria {
		if answerOf(f) == no {
			return f.Evidence[:1]
		}
		if c.Verdict == match && answerOf(f) == match && !hasQuote(quotes, f.Evidence[0]) {
			quotes = append(quotes, f.Evidence[0])
		}
	}
	switch {
	case len(quotes) > 0:
		return quotes
	case c.Identity != nil:
		return []*forayv1.Evidence{c.Identity}
	}
	return c.Mentions[:min(len(c.Mentions), 1)]
}

func hasQuote(quotes []*forayv1.Evidence, e *forayv1.Evidence) bool {
	return slices.ContainsFunc(quotes, func(other *forayv1.Evidence) bool {
		return other.Url == e.Url && other.Quote == e.Quote
	})
}

// Answer returns "yes", "no" or "unclear" for the finding of a criterion.
func Answer(f *forayv1.Finding) string {
	return map[forayv1.CandidateVerdict]string{match: "yes", no: "no", unclear: "unclear"}[answerOf(f)]
}

// StoppedEarly reports whether a search ended while it might have found more.
func StoppedEarly(d *forayv1.Discovery) bool {
	return !slices.Contains([]string{"", StopNothingNew, StopNoQueries}, d.GetStopReason())
}

// CutShort reports whether a search ran out of budget or failed.
func CutShort(d *forayv1.Discovery) bool {
	return d.GetStopReason() == StopBudget || d.GetStopReason() == StopSearchFailed
}

// aspectListed is the aspect of the changes that Changes returns.
const aspectListed = "On the list"

// IsChange reports whether a change is one of the list, and not of a cell.
func IsChange(c *forayv1.Change) bool {
	return c.After.GetAspect() == aspectListed && c.After.GetKey() == ""
}

// Changes returns the vendors that have joined or left the list since the run to compare with, or that have another
// name. They take the form of changed cells, so that whatever reports changes reports them.
func Changes(d *forayv1.Discovery) (changes []*forayv1.Change) {
	if !d.GetCompared() || d.StopReason == "" {
		return nil
	}
	for _, c := range d.Candidates {
		var before, after string
		switch {
		case c.Choice != 0 || c.Subject == c.EarlierSubject:
			continue
		case c.EarlierSubject == "":
			before = "No"
			after = fmt.Sprintf("Yes: newly found, at %s", hostOf(c.Site))
		case c.Subject == "":
			before = "Yes"
			after = "No. " + cmp.Or(c.Reason, "There was no room for it, or it could not be checked.")
		default:
			before = "As " + c.EarlierSubject
			after = fmt.Sprintf("As %s, at %s", c.Subject, hostOf(c.Site))
		}
		change := &forayv1.Change{Before: listing(c, before), After: listing(c, after)}
		change.After.Evidence = Deciding(c)
		changes = append(changes, change)
	}
	return changes
}

func listing(c *forayv1.Candidate, value string) *forayv1.Finding {
	return &forayv1.Finding{
		Subject: cmp.Or(c.Subject, c.EarlierSubject), Aspect: aspectListed, Value: value,
		Status: forayv1.FindingStatus_FINDING_STATUS_SUPPORTED,
	}
}

// Findings returns findings that hold every quote of a discovery, for code that keeps or checks their pages.
func Findings(d *forayv1.Discovery) (findings []*forayv1.Finding) {
	for _, c := range d.GetCandidates() {
		findings = append(findings, &forayv1.Finding{Subject: c.Name, Aspect: aspectListed, Evidence: Evidence(c)})
	}
	return findings
}
