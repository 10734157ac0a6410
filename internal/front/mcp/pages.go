package mcp

import (
	"github.com/foray/foray/internal/output/render"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// The most edits, and pages that were not compared, in one answer.
const (
	maxPageChanges = 30
	maxUnchecked   = 10
)

// pageReport is what a run found when it compared pages.
type pageReport struct {
	Checked   string       `json:"checked" jsonschema:"how many pages of all subjects were compared"`
	Changes   []pageChange `json:"page_changes" jsonschema:"whatever was asked, the most important first"`
	Unchecked []unread     `json:"not_compared,omitempty" jsonschema:"never report these as unchanged"`
	Omitted   int          `json:"omitted,omitempty" jsonschema:"how many more the lists have; ask by subject"`
}

type pageChange struct {
	Subject   string `json:"subject,omitempty"`
	URL       string `json:"url"`
	Edit      string `json:"edit"`
	Kind      string `json:"kind"`
	Important bool   `json:"important"`
}

func pageChangeOf(c *forayv1.PageChange) pageChange {
	return pageChange{
		Subject: c.Subject, URL: line(c.Url), Edit: render.PageChangeLine(c), Kind: render.PageChangeKind(c),
		Important: c.Important,
	}
}

// pageReportOf is nil if the run compared no pages.
func pageReportOf(run *forayv1.Run, in resultArgs) *pageReport {
	report := &pageReport{Checked: render.PageCheckLine(run.PageCheck), Changes: []pageChange{}}
	if report.Checked == "" && len(run.PageChanges) == 0 {
		return nil
	}
	report.Omitted = int(run.PageCheck.GetChangesOmitted() + run.PageCheck.GetUncheckedOmitted())
	for _, c := range run.PageChanges {
		switch {
		case !in.isAbout(c.Subject):
		case len(report.Changes) == maxPageChanges:
			report.Omitted++
		default:
			report.Changes = append(report.Changes, pageChangeOf(c))
		}
	}
	for _, u := range run.PageCheck.GetUnchecked() {
		switch {
		case !in.isAbout(u.Subject):
		case len(report.Unchecked) == maxUnchecked:
			report.Omitted++
		default:
			report.Unchecked = append(report.Unchecked, unreadOf(u))
		}
	}
	return report
}
