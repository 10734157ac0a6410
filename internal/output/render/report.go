package render

import (
	"cmp"
	"strings"
	"time"

	"github.com/foray/foray/internal/output/display"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// report is a run laid out for reading. Every format but JSON is drawn from it,
// so they agree on wording and on the numbers of the sources.
type report struct {
	Lang, Title string
	// Goal is set if the brief has a title of its own.
	Goal         string
	RunID, Trace string
	Model, Date  string
	Status       tag
	// Notes say what a reader must know before trusting the rest.
	Notes []string
	// Coverage counts the questions, and Shares break it down by status.
	Coverage figure
	Shares   []share
	Figures  []figure
	// InPart counts the questions with a partial answer, and Unanswered names the first that have none.
	InPart, Unanswered string

	Opening   section
	Sections  []section
	Rivals    []rivalPage
	Open      []openQuestion
	Citations []*citation
	// Dropped are the brief's sentences that failed a check.
	Dropped []refusal

	// Since names the run that Changes are against; empty when there is none.
	Since   string
	Changes []change
	// Matrix is nil for a plain goal.
	Matrix *matrix
	Tables []table
	Charts []chart
	// Findings are those that are not cells of the matrix.
	Findings []*cell
	Gaps     []gapGroup
	Unread   []unreadPage
	// UnreadOmitted says how many more pages were not read, if Unread was cut.
	UnreadOmitted string
	Notices       []string
	Sources       []*source

	run       *forayv1.Run
	labels    labels
	cells     []*cell // the matrix by rows, then Findings
	byID      map[string]*cell
	sourceAt  map[string]*source
	citations map[citationKey]*citation
	anchors   int
	// quotesShown is how many quotes of a finding, or of a part, are shown at first.
	quotesShown int
}

type matrix struct {
	Corner  string
	Aspects []string
	Rows    []row
	// Filters are the statuses and marks that occur.
	Filters []tag
}

type row struct {
	Name string
	// Site is the subject's domain, and says so if a search chose it.
	Site  string
	Taken bool
	Cells []*cell
}

type change struct {
	Subject, Aspect string
	// A side is nil when its run did not have the cell.
	Before, After *cell
	// Note gives its size, and says if it is a correction or an unjudged edit.
	Note string
}

type cellName struct{ subject, aspect string }

func newReport(run *forayv1.Run) (*report, error) {
	l, lang, err := loadLabels(run.GetStudy().GetLanguage())
	if err != nil {
		return nil, err
	}
	return l.report(lang, run), nil
}

func (l labels) report(lang string, run *forayv1.Run) *report {
	status := Status(run.GetStatus())
	r := &report{
		Lang:     lang,
		Title:    l.title(run.GetStudy()),
		RunID:    display.Line(run.GetId()),
		Trace:    display.Line(run.GetTraceId()),
		Model:    display.Line(run.GetModel()),
		Date:     cmp.Or(stamp(run.GetFinishedAt(), time.DateOnly), stamp(run.GetCreatedAt(), time.DateOnly)),
		Status:   tag{Key: status, Label: l.get("run_" + status)},
		Notices:  each(run.GetNotices(), display.Line),
		run:      run,
		labels:   l,
		sourceAt: map[string]*source{},

		citations:   map[citationKey]*citation{},
		quotesShown: cmp.Or(int(max(0, run.GetStudy().GetMaxQuotes())), defaultQuotes),
	}
	r.byID = r.layOut()
	r.addChanges()
	r.addSummary()
	r.addBrief()
	r.addOpen()
	r.addUnread()
	r.Gaps = r.groupGaps()
	if r.Matrix != nil {
		r.Tables = r.tables()
		r.Charts = r.charts()
	}
	return r
}

// layOut puts each finding in its cell, or after the matrix if it has none,
// and returns them by id. A cell without a finding is pending.
func (r *report) layOut() map[string]*cell {
	study := r.run.GetStudy()
	findings := r.run.GetFindings()
	byID := make(map[string]*cell, len(findings))
	add := func(f *forayv1.Finding) *cell {
		c := r.newCell(f)
		byID[f.GetId()] = c
		r.cells = append(r.cells, c)
		return c
	}
	placed := make([]bool, len(findings))
	if len(study.GetSubjects()) > 0 && len(study.GetAspects()) > 0 {
		first := make(map[cellName]int, len(findings))
		for i := len(findings) - 1; i >= 0; i-- {
			first[cellName{findings[i].GetSubject(), findings[i].GetAspect()}] = i
		}
		r.Matrix = r.newMatrix(study.GetAspects())
		for _, s := range study.GetSubjects() {
			row := r.newRow(s)
			for _, a := range study.GetAspects() {
				if i, ok := first[cellName{s.GetName(), a.GetQuestion()}]; ok {
					placed[i] = true
					row.Cells = append(row.Cells, add(findings[i]))
				} else {
					row.Cells = append(row.Cells, add(&forayv1.Finding{Subject: s.GetName(), Aspect: a.GetQuestion()}))
				}
			}
			r.Matrix.Rows = append(r.Matrix.Rows, row)
		}
	}
	for i, f := range findings {
		if !placed[i] {
			r.Findings = append(r.Findings, add(f))
		}
	}
	return byID
}

// newMatrix returns a matrix that has no rows yet.
func (r *report) newMatrix(aspects []*forayv1.Aspect) *matrix {
	m := &matrix{Corner: r.labels["subject"]}
	if r.demo() {
		m.Corner += " (" + r.labels["fictional"] + ")"
	}
	m.Aspects = each(aspects, func(a *forayv1.Aspect) string { return display.Line(a.GetQuestion()) })
	return m
}

// newRow returns a subject's row, without its cells.
func (r *report) newRow(s *forayv1.Subject) row {
	row := row{Name: display.Line(s.GetName())}
	if taken := r.run.GetSites()[s.GetName()]; taken != "" {
		row.Site = r.labels.pair("site_taken", host(taken))
		row.Taken = true
	} else if !r.demo() {
		row.Site = host(s.GetSite())
	}
	return row
}

func (r *report) demo() bool { return r.run.GetLabels()["demo"] != "" }

func (l labels) title(study *forayv1.Study) string {
	const named = 4
	subjects := study.GetSubjects()
	goal := strings.TrimSuffix(display.Line(study.GetGoal()), display.Line(study.GetAddedToGoal()))
	goal = strings.TrimSpace(goal)
	if goal != "" || len(subjects) == 0 || len(study.GetAspects()) == 0 {
		return cmp.Or(goal, display.Line(study.GetFind().GetWhat()), l["report"])
	}
	name := func(s *forayv1.Subject) string { return display.Line(s.GetName()) }
	names := strings.Join(each(subjects[:min(len(subjects), named)], name), ", ")
	if len(subjects) > named {
		names += ", " + l.format("more", l.count(len(subjects)-named))
	}
	return l.pair("comparison", names)
}

func (r *report) addChanges() {
	if since := display.Line(r.run.GetSince()); since != "" {
		r.Since = display.Join(" · ", r.labels.format("since", since), stamp(r.run.GetSinceAt(), time.DateOnly))
	}
	side := func(f *forayv1.Finding) *cell {
		if f == nil {
			return nil
		}
		return r.newCell(f)
	}
	changed := map[cellName]bool{}
	for _, c := range r.run.GetChanges() {
		named := cmp.Or(c.GetAfter(), c.GetBefore())
		out := change{
			Subject: display.Line(named.GetSubject()),
			Aspect:  display.Line(named.GetAspect()),
			Before:  side(c.GetBefore()),
			After:   side(c.GetAfter()),
			Note:    r.labels.changeNote(c),
		}
		changed[cellName{out.Subject, out.Aspect}] = true
		r.Changes = append(r.Changes, out)
	}
	for _, c := range r.cells {
		if changed[cellName{c.Subject, c.Aspect}] {
			c.Tags = append(c.Tags, r.tag("changed"))
		}
	}
}
