package render

import (
	"slices"
	"strings"

	"github.com/foray/foray/internal/domain/brief"
	"github.com/foray/foray/internal/output/display"
)

// openQuestion is a question without an answer. Detail says why, and for which subjects.
type openQuestion struct {
	Question, Detail string
	subjects         []string
}

// name tells an open question from the same one as it was answered for other subjects.
func (r *report) name(q openQuestion) string {
	if q.subjects == nil {
		return q.Question
	}
	return r.labels.format("pair", r.names(q.subjects), q.Question)
}

// questions returns a cell for each question that coverage counts: every cell of a matrix, and for a plain goal
// the finding that says most about how far its question was answered.
func (r *report) questions() (cells []*cell) {
	if r.Matrix != nil {
		return r.cells[:len(r.cells)-len(r.Findings)]
	}
	at := map[string]int{}
	for _, c := range r.cells {
		i, seen := at[c.Name()]
		if !seen {
			at[c.Name()] = len(cells)
			cells = append(cells, c)
		} else if brief.IsAnswer(c.finding) && (c.finding.Partial || !brief.IsAnswer(cells[i].finding)) {
			cells[i] = c
		}
	}
	return cells
}

// Researched lists a plain goal's questions, which its brief does not repeat.
func (r *report) Researched() []string {
	if r.Matrix != nil || r.FindingsLead() {
		return nil
	}
	return each(r.questions(), (*cell).Name)
}

// isOpen leaves out what is still to come, and the excerpts that are all that a run without a model can give.
func (r *report) isOpen(c *cell) bool {
	return !brief.IsAnswer(c.finding) && c.Status() != "pending" && (c.Status() != "excerpt" || r.Model != "")
}

func (r *report) whyOpen(c *cell) string { return r.shareTag(c.Status()).Label }

func (r *report) addOpen() {
	if r.Matrix != nil {
		r.Open = r.openCells(r.Matrix.Rows)
	} else {
		for _, c := range r.questions() {
			if r.isOpen(c) {
				r.Open = append(r.Open, openQuestion{Question: c.Name(), Detail: r.whyOpen(c)})
			}
		}
	}
	r.Unanswered = r.labels.pair("still_open", r.someOf(each(r.Open, r.name)))
	partial := slices.DeleteFunc(slices.Clone(r.questions()), func(c *cell) bool { return c.Status() != "partial" })
	if len(partial) > 0 {
		r.InPart = r.labels.pair("answered_in_part", r.labels.count(len(partial)))
	}
	for _, question := range r.run.GetBrief().GetOpenQuestions() {
		r.Open = append(r.Open, openQuestion{Question: display.Line(question), Detail: r.labels["to_settle"]})
	}
}

// openCells lists each aspect that some of the rows leave open.
func (r *report) openCells(rows []row) (open []openQuestion) {
	for col, aspect := range r.Matrix.Aspects {
		var reasons, all []string
		subjects := map[string][]string{}
		for _, row := range rows {
			if c := row.Cells[col]; r.isOpen(c) {
				why := r.whyOpen(c)
				if !slices.Contains(reasons, why) {
					reasons = append(reasons, why)
				}
				subjects[why] = append(subjects[why], row.Name)
				all = append(all, row.Name)
			}
		}
		if reasons != nil {
			details := each(reasons, func(why string) string { return r.labels.format("pair", why, r.names(subjects[why])) })
			open = append(open, openQuestion{aspect, strings.Join(details, " · "), all})
		}
	}
	return open
}
