// Package ledger decides what a brief may say: the facts that a writer is shown, and the checks that each
// sentence must pass.
package ledger

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/foray/foray/internal/domain/brief"
	"github.com/foray/foray/internal/domain/evidence"
	"github.com/foray/foray/internal/domain/value"
	"github.com/foray/foray/internal/text/tidy"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Ledger holds the facts that one task may cite.
type Ledger struct {
	// Facts are those that are listed: the derived ones, then the findings in their order.
	Facts []*Fact
	// Unanswered are the findings that may not be cited.
	Unanswered []*forayv1.Finding

	byID     map[string]*Fact
	subjects evidence.Names
	task     *forayv1.Brief
	// all is the words of every fact, once they have been needed.
	all vocabulary
}

// Fact is a finding, one of its parts or rows, or a derived finding.
type Fact struct {
	// ID is such as "f3", "f3.2" or "d1".
	ID              string
	Subject, Aspect string
	Text            string
	Evidence        []*forayv1.Evidence
	// Finding is nil for a derived finding, which has Members instead.
	Finding *forayv1.Finding
	Derived *forayv1.Derived
	Members []*Fact

	part int
	// typed spells its typed values, and before is the value that it replaced, if it changed.
	typed, before string
	changed       bool
	row, column   int
}

// maxGaps is for how many rivals a section that sees all subjects is told the price gap.
const maxGaps = 8

// New lists the facts of a task's brief.
func New(b *forayv1.Brief) *Ledger {
	l := &Ledger{byID: map[string]*Fact{}, task: b}
	names := l.addFindings()
	l.subjects = evidence.NewNames(slices.Concat(names, b.GetWriting().GetSubjects())).Capitalized()

	var derived []*forayv1.Derived
	if b.GetWriting().GetSection().GetRival() == "" {
		derived = brief.Derive(b.GetFindings())
	}
	if us := b.GetWriting().GetUs(); us != "" && len(names) <= maxGaps+1 {
		for _, rival := range names {
			other := func(f *forayv1.Finding) bool { return f.Subject != us && f.Subject != rival }
			derived = append(derived, brief.Gaps(slices.DeleteFunc(slices.Clone(b.Findings), other), us)...)
		}
	}
	var facts []*Fact
	for i, d := range derived {
		f := &Fact{ID: fmt.Sprint("d", i+1), Aspect: d.Aspect, Text: brief.Describe(d), Derived: d}
		for _, m := range slices.Concat(d.Members, d.Unlike) {
			if member := l.byID[factID(m.Citation.Finding, int(m.Citation.Part))]; member != nil {
				f.Members = append(f.Members, member)
			}
		}
		l.byID[f.ID] = f
		facts = append(facts, f)
	}
	l.Facts = append(facts, l.Facts...)
	return l
}

// addFindings returns the subjects that have any.
func (l *Ledger) addFindings() (subjects []string) {
	type cell struct{ subject, aspect string }
	before := map[cell]*forayv1.Finding{}
	for _, c := range l.task.GetChanges() {
		before[cell{c.GetAfter().GetSubject(), c.GetAfter().GetAspect()}] = c.Before
	}
	rows, columns := map[string]int{}, map[string]int{}
	for _, f := range l.task.GetFindings() {
		if rows[f.Subject] == 0 {
			subjects = append(subjects, f.Subject)
			rows[f.Subject] = len(subjects)
		}
		if columns[f.Aspect] == 0 {
			columns[f.Aspect] = len(columns) + 1
		}
		if !brief.IsAnswer(f) || f.Id == "" {
			l.Unanswered = append(l.Unanswered, f)
			continue
		}
		whole := &Fact{
			ID: f.Id, Subject: f.Subject, Aspect: f.Aspect, Text: f.Value, Evidence: f.Evidence, Finding: f,
			typed: value.Format(f.TypedValue), row: rows[f.Subject], column: columns[f.Aspect],
		}
		parts := whole.split()
		old, changed := before[cell{f.Subject, f.Aspect}]
		whole.changed = changed
		if brief.IsAnswer(old) && f.Subject != "" { // a plain goal has several findings to a question
			whole.before = old.Value
		}
		l.byID[whole.ID] = whole
		if parts == nil || changed {
			l.Facts = append(l.Facts, whole)
		}
		for _, part := range parts {
			l.byID[part.ID] = part
			l.Facts = append(l.Facts, part)
		}
	}
	return subjects
}

func factID(finding string, part int) string {
	if part == 0 {
		return finding
	}
	return fmt.Sprint(finding, ".", part)
}

// split returns the rows of a table or the parts of a text, so that a citation opens onto only their quotes.
// One side of a conflict, or one part of a price, would pass for the whole.
func (f *Fact) split() (parts []*Fact) {
	add := func(text string, from ...*forayv1.Part) {
		part := *f
		part.part = len(parts) + 1
		part.ID = factID(f.ID, part.part)
		part.Text = text
		part.typed = ""
		part.Evidence = nil
		for _, p := range from {
			part.typed += value.Format(p.GetTypedValue()) + value.DocumentBreak
			for _, i := range p.GetEvidence() {
				if i >= 0 && int(i) < len(f.Evidence) {
					part.Evidence = append(part.Evidence, f.Evidence[i])
				}
			}
		}
		part.Evidence = tidy.Distinct(part.Evidence)
		parts = append(parts, &part)
	}
	table := f.Finding.TypedValue.GetTable()
	for _, row := range table.GetRows() {
		add(value.FormatRow(table, row), row.GetCells()...)
	}
	isPrice := func(p *forayv1.Part) bool { return p.GetTypedValue().GetPrice() != nil }
	all := f.Finding.Parts
	if len(all) > 1 && f.Finding.TypedValue == nil && !brief.IsConflict(f.Finding) && !slices.ContainsFunc(all, isPrice) {
		for _, p := range all {
			add(p.Value, p)
		}
	}
	return parts
}

// Fact returns the fact that a model's id names, or nil.
func (l *Ledger) Fact(id string) *Fact { return l.byID[strings.ToLower(strings.Trim(id, " []()"))] }

// priority is lowest for what is kept first when not all facts fit.
func (f *Fact) priority() int {
	switch {
	case f.changed:
		return 0
	case f.Derived != nil:
		return 1
	case brief.IsConflict(f.Finding):
		return 2
	}
	return 3
}

// Lines writes as many facts as fit in size bytes, question by question.
func (l *Ledger) Lines(size int) (lines []string) {
	width := 1
	for _, f := range l.Facts {
		width = max(width, f.column)
	}
	// Diagonals of the matrix cover every subject and every aspect evenly.
	facts := slices.SortedStableFunc(slices.Values(l.Facts), func(a, b *Fact) int {
		return cmp.Or(a.priority()-b.priority(), (a.row+a.column)%width-(b.row+b.column)%width)
	})
	for i, f := range facts {
		size -= len(l.Line(f))
		if size < 0 && i > 0 {
			facts = facts[:i]
			break
		}
	}
	slices.SortStableFunc(facts, func(a, b *Fact) int { return cmp.Or(a.column-b.column, a.row-b.row) })
	for _, f := range facts {
		lines = append(lines, l.Line(f))
	}
	return lines
}

// Line is a fact as a model sees it.
func (l *Ledger) Line(f *Fact) string {
	if f.Derived != nil {
		return fmt.Sprintf("[%s] computed | %s | %s", f.ID, brief.Clip(f.Aspect, 300), f.Text)
	}
	answer := l.HideRivals(brief.Clip(f.Text, 800), f.Subject)
	fields := []string{fmt.Sprintf("[%s] %s", f.ID, brief.Clip(f.Subject, 200)), brief.Clip(f.Aspect, 300), answer}
	notThirdParty := func(e *forayv1.Evidence) bool { return e.Party != forayv1.Party_PARTY_THIRD_PARTY }
	for _, mark := range []struct {
		text    string
		applies bool
	}{
		{"changed from: " + l.HideRivals(brief.Clip(f.before, 400), f.Subject), f.before != ""},
		{"new", f.changed && f.before == ""},
		{"the sources disagree", brief.IsConflict(f.Finding)},
		{"incomplete", f.Finding.Partial},
		{"from an earlier run", f.Finding.Stale},
		{"set by the reader", f.Finding.Origin == forayv1.Origin_ORIGIN_PINNED},
		{"says a third party", len(f.Evidence) > 0 && !slices.ContainsFunc(f.Evidence, notThirdParty)},
	} {
		if mark.applies {
			fields = append(fields, mark.text)
		}
	}
	return strings.Join(fields, " | ")
}

const withheld = "(name withheld)"

// HideRivals hides every subject's name but own, so that what one subject's pages
// say of a rival cannot become a statement about that rival.
func (l *Ledger) HideRivals(text, own string) string {
	if l.task.GetWriting().GetSharedSources() {
		return text
	}
	return l.subjects.Replace(text, func(written string) string {
		if strings.EqualFold(written, own) {
			return written
		}
		return withheld
	})
}

// Section returns the sentences that passed as a section, with the derived findings that they cite.
func Section(plan *forayv1.SectionPlan, drafts []*Draft) *forayv1.BriefSection {
	section := &forayv1.BriefSection{Heading: plan.Heading, Opening: plan.Opening, Rival: plan.Rival}
	for _, d := range drafts {
		s := &forayv1.Sentence{Text: d.Text, Kind: d.Kind, Paragraph: int32(d.Paragraph), Row: d.Row, Column: d.Column}
		for _, f := range d.Facts {
			c := &forayv1.Citation{Finding: f.Finding.GetId(), Part: int32(f.part)}
			if f.Derived != nil && !slices.Contains(section.Derived, f.Derived) {
				section.Derived = append(section.Derived, f.Derived)
			}
			c.Derived = int32(slices.Index(section.Derived, f.Derived) + 1)
			s.Citations = append(s.Citations, c)
		}
		section.Sentences = append(section.Sentences, s)
	}
	return section
}
