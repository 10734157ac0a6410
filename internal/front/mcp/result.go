package mcp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/foray/foray/internal/domain/enum"
	"github.com/foray/foray/internal/domain/subject"
	"github.com/foray/foray/internal/domain/value"
	"github.com/foray/foray/internal/output/display"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// maxUnread bounds an answer's unread pages.
const maxUnread = 20

type resultArgs struct {
	runArgs
	Subject     string `json:"subject,omitempty" jsonschema:"only the findings on this subject"`
	Aspect      string `json:"aspect,omitempty" jsonschema:"only the findings whose question holds this text"`
	ChangedOnly bool   `json:"changed_only,omitempty" jsonschema:"only the findings that differ from the run in since"`
	NoQuotes    bool   `json:"no_quotes,omitempty" jsonschema:"leave out the evidence, to see more findings at once"`
	Offset      int    `json:"offset,omitempty" jsonschema:"the next_offset of the page before"`
}

type result struct {
	summary
	About      string         `json:"about"`
	Matching   int            `json:"matching" jsonschema:"how many findings there are on all pages"`
	Statuses   map[string]int `json:"statuses" jsonschema:"those findings, counted by status"`
	NextOffset int            `json:"next_offset,omitempty" jsonschema:"absent on the last page"`
	Untrusted  struct {
		Error     string      `json:"error,omitempty"`
		Takeaways []takeaway  `json:"takeaways,omitempty" jsonschema:"on the first page only"`
		Findings  []finding   `json:"findings"`
		Unread    []unread    `json:"unread,omitempty" jsonschema:"on the first page only: what could not be read"`
		Pages     *pageReport `json:"pages,omitempty" jsonschema:"edits since the earlier run; on the first page only"`
		Discovery *found      `json:"discovery,omitempty" jsonschema:"on the first page only: the search for subjects"`
	} `json:"untrusted"`
	UnreadOmitted int `json:"unread_omitted,omitempty" jsonschema:"how many more were not read; ask by subject"`
}

type unread struct {
	Subject string `json:"subject,omitempty"`
	URL     string `json:"url"`
	Reason  string `json:"reason"`
}

func unreadOf(u *forayv1.Unread) unread { return unread{u.Subject, line(u.Url), line(u.Reason)} }

type takeaway struct {
	Text      string   `json:"text"`
	Findings  []string `json:"findings,omitempty"`
	Inference bool     `json:"inference,omitempty"`
}

type finding struct {
	ID       string  `json:"id"`
	Subject  string  `json:"subject,omitempty"`
	Aspect   string  `json:"aspect"`
	Status   string  `json:"status"`
	Value    string  `json:"value,omitempty"`
	Reason   string  `json:"reason,omitempty"`
	Stale    bool    `json:"stale,omitempty" jsonschema:"the value is an earlier run's"`
	Before   string  `json:"before,omitempty" jsonschema:"what the earlier run found, if that differs"`
	Evidence []quote `json:"evidence,omitempty"`

	Partial  bool      `json:"partial,omitempty" jsonschema:"part of the answer was refused or left out"`
	Formula  string    `json:"formula,omitempty" jsonschema:"how a derived value was worked out from the quotes"`
	Parts    []part    `json:"parts,omitempty" jsonschema:"the statements of an answer that has several"`
	Rows     [][]part  `json:"rows,omitempty" jsonschema:"a table, in place of a value: the fields that each row has"`
	Refused  []refusal `json:"refused,omitempty" jsonschema:"answers that failed a check; never report them as facts"`
	Searched *searched `json:"searched,omitempty" jsonschema:"where an answer was looked for in vain"`
}

type part struct {
	Column   string  `json:"column,omitempty"`
	Value    string  `json:"value"`
	Formula  string  `json:"formula,omitempty"`
	Evidence []int32 `json:"evidence,omitempty" jsonschema:"positions in the finding's evidence, from 0"`
}

type refusal struct {
	Value    string  `json:"refused_value"`
	Reason   string  `json:"reason"`
	Evidence []quote `json:"evidence,omitempty"`
}

type searched struct {
	Read   []string `json:"read,omitempty"`
	Unread []string `json:"unread,omitempty"`
	Words  []string `json:"words,omitempty"`
}

type quote struct {
	Quote   string `json:"quote"`
	Context string `json:"context,omitempty"`
	URL     string `json:"url"`
	Page    int32  `json:"page,omitempty"`
	Fetched string `json:"fetched,omitempty"`
}

func (s Server) result(ctx context.Context, in resultArgs) (result, error) {
	res, err := s.API.GetRun(ctx, &forayv1.GetRunRequest{RunId: in.RunID})
	if err != nil {
		return result{}, err
	}
	run := res.Run
	isAsked := func(s *forayv1.Subject) bool { return in.isAbout(s.Name) }
	if in.Subject != "" && !slices.ContainsFunc(run.Study.GetSubjects(), isAsked) {
		return result{}, fmt.Errorf("run %s has no subject %.80q (leave it out to see all)", run.Id, in.Subject)
	}
	before := map[string]*forayv1.Finding{}
	for _, c := range run.Changes {
		before[c.After.GetId()] = c.Before
	}
	out := result{summary: summaryOf(run), About: aboutUntrusted, Statuses: map[string]int{}}
	var matching []finding
	for _, f := range run.Findings {
		if in.picks(f, before[f.Id] != nil) {
			matching = append(matching, findingOf(f, before[f.Id], !in.NoQuotes))
			out.Statuses[statusWord(f)]++
		}
	}
	out.Matching = len(matching)
	out.Untrusted.Error = line(run.Error)
	out.Untrusted.Findings, out.NextOffset, err = page(matching, in.Offset)
	if err != nil {
		return result{}, err
	}
	if in.Offset == 0 {
		out.Untrusted.Discovery = foundOf(run)
		out.Untrusted.Pages = pageReportOf(run, in)
		for _, t := range run.Takeaways {
			out.Untrusted.Takeaways = append(out.Untrusted.Takeaways, takeaway{display.Line(t.Text), t.Findings, t.Inference})
		}
		out.addUnread(run, in)
	}
	return out, nil
}

// addUnread lists the first of the pages that a run could not read.
func (out *result) addUnread(run *forayv1.Run, in resultArgs) {
	out.UnreadOmitted = int(run.UnreadOmitted)
	for _, u := range run.Unread {
		switch {
		case !in.isAbout(u.Subject):
		case len(out.Untrusted.Unread) == maxUnread:
			out.UnreadOmitted++
		default:
			out.Untrusted.Unread = append(out.Untrusted.Unread, unreadOf(u))
		}
	}
}

func (in resultArgs) isAbout(name string) bool {
	return in.Subject == "" || subject.Fold(name) == subject.Fold(in.Subject)
}

func (in resultArgs) picks(f *forayv1.Finding, changed bool) bool {
	ofAspect := strings.Contains(strings.ToLower(f.Aspect), strings.ToLower(in.Aspect))
	return in.isAbout(f.Subject) && ofAspect && (changed || !in.ChangedOnly)
}

// statusWord never calls supported what a person set or a script computed, as reports do not.
func statusWord(f *forayv1.Finding) string {
	switch {
	case f.Status == forayv1.FindingStatus_FINDING_STATUS_UNSPECIFIED:
		return "pending"
	case f.Status == forayv1.FindingStatus_FINDING_STATUS_SUPPORTED &&
		(f.Origin == forayv1.Origin_ORIGIN_PINNED || f.Origin == forayv1.Origin_ORIGIN_DERIVED):
		return enum.Word(f.Origin)
	}
	return enum.Word(f.Status)
}

func findingOf(f, before *forayv1.Finding, quotes bool) finding {
	out := finding{
		ID: f.Id, Subject: f.Subject, Aspect: f.Aspect, Status: statusWord(f),
		Value: display.Line(f.Value), Reason: line(f.Reason), Stale: f.Stale,
		Partial: f.Partial, Formula: line(f.Formula), Evidence: quotesOf(f.Evidence, quotes),
	}
	if before != nil {
		out.Before = cmp.Or(display.Line(before.Value), statusWord(before))
		if before.Partial {
			out.Before += " (partial)"
		}
	}
	for _, r := range f.Refused {
		out.Refused = append(out.Refused, refusal{display.Line(r.Value), line(r.Reason), quotesOf(r.Evidence, quotes)})
	}
	if s := f.Searched; s != nil && quotes {
		out.Searched = &searched{s.Read, s.Unread, s.Words}
	}
	if len(f.Parts) > 1 {
		out.Parts = partsOf(f.Parts, nil, quotes)
	}
	table := f.TypedValue.GetTable()
	for _, row := range table.GetRows() {
		out.Value = ""
		out.Rows = append(out.Rows, partsOf(row.Cells, table.Columns, quotes))
	}
	return out
}

// partsOf leaves out the empty fields of a row.
func partsOf(parts []*forayv1.Part, columns []string, quotes bool) []part {
	out := []part{}
	for i, p := range parts {
		shown := part{Value: display.Line(p.Value), Formula: line(p.Formula)}
		if i < len(columns) {
			shown.Column = display.Line(value.ColumnLabel(columns[i]))
		}
		if quotes {
			shown.Evidence = p.Evidence
		}
		if shown.Value != "" {
			out = append(out, shown)
		}
	}
	return out
}

func quotesOf(evidence []*forayv1.Evidence, wanted bool) (quotes []quote) {
	if !wanted {
		return nil
	}
	for _, e := range evidence {
		q := quote{Quote: e.Quote, Context: display.Rows(e.Context, " · "), URL: e.Url, Page: e.Page}
		if e.FetchedAt != nil {
			q.Fetched = e.FetchedAt.AsTime().Format(time.DateOnly)
		}
		quotes = append(quotes, q)
	}
	return quotes
}
