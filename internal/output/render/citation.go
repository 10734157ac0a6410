package render

import (
	"math"
	"slices"
	"strings"

	"github.com/foray/foray/internal/domain/brief"
	"github.com/foray/foray/internal/output/display"
	"github.com/foray/foray/internal/text/tidy"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// membersShown is how many of the findings behind a derived one its citation shows.
const membersShown = 12

// citation is what a small number in the prose opens onto.
type citation struct {
	N int
	// Title and Computed are set for a derived finding, and More counts the statements that are left out.
	Title, Computed, More string
	Statements            []statement
}

// statement is a finding, or a part or a row of one, with its own quotes.
type statement struct {
	Cell *cell
	Text string
	// Tags leave out the usual status.
	Tags   []tag
	Reason string
	Quotes []*quote
	// Before is the answer that it replaced, if it changed.
	Before *cell
}

type citationKey struct {
	cell    *cell
	part    int32
	derived string
}

// number returns the citation of a key, and has fill make it the first time.
func (r *report) number(key citationKey, fill func(*citation)) *citation {
	if r.citations[key] == nil {
		c := &citation{N: len(r.Citations) + 1}
		fill(c)
		r.citations[key] = c
		r.Citations = append(r.Citations, c)
	}
	return r.citations[key]
}

// cite returns nil for a finding that the run does not have.
func (r *report) cite(c *forayv1.Citation) *citation {
	cited := r.byID[c.GetFinding()]
	if cited == nil {
		return nil
	}
	return r.number(citationKey{cell: cited, part: c.Part}, func(out *citation) {
		out.Statements = []statement{r.statement(cited, int(c.Part))}
	})
}

func (r *report) citeDerived(d *forayv1.Derived) *citation {
	title, text := r.derivedTitle(d), r.derivedText(d)
	return r.number(citationKey{derived: title + "\n" + text}, func(out *citation) {
		out.Title = title
		out.Computed = text
		members := slices.Concat(d.Members, d.Unlike)
		for _, m := range members[:min(len(members), membersShown)] {
			if cited := r.byID[m.Citation.GetFinding()]; cited != nil {
				out.Statements = append(out.Statements, r.statement(cited, int(m.Citation.Part)))
			}
		}
		if more := len(members) - membersShown; more > 0 {
			out.More = r.labels.format("more", r.labels.count(more))
		}
	})
}

func (r *report) statement(c *cell, n int) statement {
	s := statement{Cell: c, Text: r.withFormula(c.whole(), display.Line(c.finding.GetFormula())), Quotes: c.Quotes}
	s.Tags = slices.DeleteFunc(slices.Clone(c.Tags), func(t tag) bool { return t.Key == "supported" })
	s.Reason = c.Reason
	if n > 0 && c.Status() == "partial" && !c.finding.Stale { // what the answer lacks is no fault of this part
		s.Tags = s.Tags[1:]
		s.Reason = ""
	}
	switch {
	case n > 0 && n <= len(c.Records):
		row := c.Records[n-1]
		fields := each(row.Fields[1:], func(p *part) string {
			return r.labels.format("pair", p.Label, r.withFormula(p.Value, p.Formula))
		})
		s.Text = display.Join(" · ", append([]string{row.name()}, fields...)...)
		s.Quotes = tidy.Distinct(row.quotes())
	case n > 0 && n <= len(c.Parts):
		s.Text = r.withFormula(c.Parts[n-1].Value, c.Parts[n-1].Formula)
		s.Quotes = c.Parts[n-1].quotes()
	case c.Subject != "":
		changed := func(ch change) bool { return ch.Subject == c.Subject && ch.Aspect == c.Aspect }
		if at := slices.IndexFunc(r.Changes, changed); at >= 0 {
			s.Before = r.Changes[at].Before
		}
	}
	return s
}

func (r *report) derivedTitle(d *forayv1.Derived) string {
	if d.Column == "" {
		return display.Line(d.Aspect)
	}
	return display.Join(" · ", r.labels["cheapest_plan"], r.labels.planColumn(d.Column))
}

// derivedText spells a derived finding in the report's language.
func (r *report) derivedText(d *forayv1.Derived) string {
	l := r.labels
	var clauses []string
	if d.Kind == brief.Count {
		for _, t := range brief.Tallies(d) {
			answer := display.Line(t.Answer)
			if answer == "yes" || answer == "no" {
				answer = l[answer]
			}
			share := l.format("of", l.count(len(t.Subjects)), l.count(brief.Total(d)))
			clauses = append(clauses, l.format("pair", answer, share+" ("+r.names(t.Subjects)+")"))
		}
	} else if len(d.Members) > 1 {
		clauses = r.amounts(d)
	}
	unlike := each(d.Unlike, (*forayv1.Derived_Member).GetSubject)
	clauses = append(clauses, l.pair("not_comparable", r.names(unlike)), l.pair("not_known", r.names(d.Unknown)))
	return display.Join(". ", clauses...) + "."
}

func (r *report) amounts(d *forayv1.Derived) []string {
	l := r.labels
	amounts := each(d.Members, func(m *forayv1.Derived_Member) string {
		return display.Line(m.Subject) + " " + r.amount(d, m.Amount)
	})
	if n := len(amounts); n > membersShown {
		amounts = slices.Concat(amounts[:membersShown/2], []string{"…"}, amounts[n-membersShown/2:])
	}
	list := strings.Join(amounts, " · ")
	if d.Unit != "" {
		list += " (" + display.Line(d.Unit) + ")"
	}
	if len(d.Members) == 2 {
		return []string{list, l.pair("difference", r.difference(d))}
	}
	return []string{list, l.pair("median", r.amount(d, brief.Median(d)))}
}

func (r *report) amount(d *forayv1.Derived, x float64) string {
	if d.Money && x != math.Trunc(x) {
		return r.labels.number(x, 2)
	}
	return r.labels.number(x, 0)
}

// difference says how the first of two members stands to the second, as in "Acme +3 (+33%)".
func (r *report) difference(d *forayv1.Derived) string {
	first, second := d.Members[0], d.Members[1]
	if first.Amount == second.Amount {
		return r.labels["equal"]
	}
	sign := "+"
	if first.Amount < second.Amount {
		sign = "−"
	}
	by, percent := brief.Difference(first.Amount, second.Amount)
	text := display.Line(first.Subject) + " " + sign + r.amount(d, by)
	if percent == 0 {
		return text
	}
	return text + " (" + sign + r.labels.number(percent, 0) + "%)"
}

// names lists subjects, and counts those past the first dozen.
func (r *report) names(subjects []string) string {
	names := each(subjects[:min(len(subjects), membersShown)], display.Line)
	if more := len(subjects) - membersShown; more > 0 {
		names = append(names, r.labels.format("more", r.labels.count(more)))
	}
	return strings.Join(names, ", ")
}

// About says whose answer to which question it is. A plain goal's finding is a whole statement, and needs neither.
func (s statement) About() string {
	if s.Cell.Subject == "" {
		return ""
	}
	return s.Cell.Name()
}
