package ledger

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/foray/foray/internal/domain/brief"
	"github.com/foray/foray/internal/domain/evidence"
	"github.com/foray/foray/internal/text/cut"
	"github.com/foray/foray/internal/text/tidy"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Draft is a sentence as a model proposed it.
type Draft struct {
	Text string
	// IDs are the facts that it claims to rest on. Check sets Facts from them.
	IDs   []string
	Facts []*Fact
	Kind  forayv1.SentenceKind
	// Paragraph, Row and Column are as in a Sentence.
	Paragraph   int
	Row, Column string
}

// Whole is all that a reader takes from a draft: a table's cell is read with its row and column.
func (d *Draft) Whole() string {
	if d.Row == "" {
		return d.Text
	}
	return d.Row + " / " + d.Column + ": " + d.Text
}

// Cites reports whether a checked draft rests on a finding about a subject.
func (d *Draft) Cites(subject string) bool {
	about := func(f *Fact) bool { return f.Subject == subject }
	return slices.ContainsFunc(d.Facts, func(f *Fact) bool { return about(f) || slices.ContainsFunc(f.Members, about) })
}

// citation matches the "[f3, f4]" or "(see f3)" that a model may write into a sentence.
var citation = regexp.MustCompile(`(?i)\s*(?:[\[【]\^?[fd]?\d[\d.]*(?:\s*[,;–-]\s*[fd]?\d[\d.]*)*[\]】]|` +
	`[(（](?:see |findings? )*[fd]\d[\d.]*(?:\s*(?:[,;、–-]|and)\s*[fd]?\d[\d.]*)*[)）])`)

// Plain returns a model's text as one line, without the citations that it wrote itself.
func Plain(text string) string { return tidy.Line(cut.OneLine(citation.ReplaceAllString(text, ""))) }

const (
	// maxSentenceBytes and maxLabelBytes are several times what the prompts ask for.
	maxSentenceBytes = 900
	maxLabelBytes    = 300
)

// Check holds a draft's citations, figures and names to the facts that it cites and to the goal.
// Its errors are written for the model that is to mend the draft, and for the report's method.
func (l *Ledger) Check(d *Draft) error {
	d.Facts = nil
	for _, id := range d.IDs {
		f := l.Fact(id)
		if f == nil {
			return errors.New("it cites a finding that its section does not have")
		}
		d.Facts = append(d.Facts, f)
	}
	d.Facts = tidy.Distinct(d.Facts)
	switch {
	case d.Facts == nil:
		return errors.New("it cites no finding")
	case d.Text == "":
		return errors.New("it is empty")
	case len(d.Whole()) > maxSentenceBytes:
		return errors.New("it is too long")
	case strings.Contains(d.Whole(), withheld):
		return errors.New("it repeats what one subject says of another")
	}
	facts := slices.Clone(d.Facts)
	for _, f := range d.Facts {
		facts = append(facts, f.Members...)
	}
	named := l.subjects.In(d.Whole())
	if err := l.checkSubjects(named, facts); err != nil {
		return err
	}
	if err := l.checkFigures(d.Whole(), l.about(d.Whole(), named, facts)); err != nil {
		return err
	}
	known := l.vocabulary(facts)
	for _, text := range []string{d.Row, d.Column, d.Text} {
		if err := l.checkNames(text, known, d.Row == "" && d.Kind != brief.Recommendation); err != nil {
			return err
		}
	}
	return nil
}

// CheckLabel holds a title, a heading or a question, none of which cites anything, to all the facts and the goal.
func (l *Ledger) CheckLabel(text string) error {
	if len(text) > maxLabelBytes {
		return errors.New("it is too long")
	}
	// With no citation to open, a figure could not be traced to its source.
	if err := l.checkFigures(text, nil); err != nil {
		return err
	}
	return l.checkNames(text, l.everyWord(), false)
}

// checkSubjects requires a cited fact about each subject that is named.
func (l *Ledger) checkSubjects(named []string, facts []*Fact) error {
	var cited []string
	for _, f := range facts {
		cited = append(cited, f.Subject)
		cited = append(cited, f.Derived.GetUnknown()...)
		cited = append(cited, l.subjects.In(f.Aspect)...)
		if l.task.GetWriting().GetSharedSources() {
			cited = append(cited, l.subjects.In(f.Text)...)
		}
	}
	for _, name := range named {
		if !slices.Contains(cited, name) {
			return fmt.Errorf("it names %s, and cites no finding about it", name)
		}
	}
	return nil
}

// ourselves matches the words by which a brief speaks of its reader.
var ourselves = regexp.MustCompile(`(?i)\b(?:we|us|ours?|you|yours?|wir|uns|unser\pL*|nous|notre|nos|nosotros|` +
	`nuestr\pL+)\b|当社|自社|我们|我方`)

// about leaves out the facts of the subjects that a sentence does not name, if it names any, so that it cannot
// give one subject another's figure. Our own product may be called "we".
func (l *Ledger) about(text string, named []string, facts []*Fact) []*Fact {
	if named == nil {
		return facts
	}
	if ourselves.MatchString(text) {
		named = append(slices.Clone(named), l.task.GetWriting().GetUs())
	}
	return slices.DeleteFunc(slices.Clone(facts), func(f *Fact) bool {
		return f.Subject != "" && !slices.Contains(named, f.Subject)
	})
}

func (l *Ledger) checkFigures(text string, facts []*Fact) error {
	texts := []string{l.task.GetGoal()}
	var urls []string
	// A model writes the questions of a plain goal, so their figures prove nothing.
	for _, a := range l.task.GetAspects() {
		if facts == nil || slices.ContainsFunc(facts, func(f *Fact) bool { return f.Aspect == a.Question }) {
			texts = append(texts, a.Question)
		}
	}
	for _, f := range facts {
		texts = append(texts, f.Text, f.typed, f.before)
		for _, e := range f.Evidence {
			urls = append(urls, e.Url)
		}
	}
	if err := evidence.NewGrounds(texts, urls).Support(text, l.subjects.In(text)...); err != nil {
		return fmt.Errorf("it does not match its findings: %w", err)
	}
	return nil
}
