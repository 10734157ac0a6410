package summarize

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/domain/evidence"
	"github.com/foray/foray/internal/domain/formula"
	"github.com/foray/foray/internal/domain/value"
	"github.com/foray/foray/internal/text/cut"
	"github.com/foray/foray/internal/text/tidy"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// These bound the work that one answer can cause. An answer with more is marked partial.
const (
	maxParts      = 40
	maxTableParts = 200
	maxLines      = 24
)

// placeholder stands for a formula's result in what a model writes.
const placeholder = "{}"

var (
	errEmpty     = errors.New("the model's answer was empty or too long")
	errNoLines   = errors.New("the model cited no line, or one that it was not shown")
	errManyLines = errors.New("the model cited too many lines for one statement")
	errColumn    = errors.New("the model named a column that the table does not have")
	errRow       = errors.New("the name of the row is not in the quote")
	errNoFormula = errors.New("the answer leaves room for a result, and has no formula")
)

// claim is one part of a model's answer, with its own quotes.
type claim struct {
	*forayv1.Finding
	// row and column place it in a table. The column is nil in any other answer.
	row    string
	column *forayv1.Aspect
	// conflict is the model's word that another claim contradicts it.
	conflict bool
	// fault is why it cannot be shown, in our own words. objection is the checking model's.
	fault, objection string
	// unchecked says that it was not refuted, but could not be tested.
	unchecked bool
}

func (cl *claim) couldNotCheck(why string) {
	cl.fault = "could not check the answer: " + why
	cl.unchecked = true
}

// label returns its value, and in a table its row and column too.
func (cl *claim) label() string {
	if cl.column == nil {
		return cl.Value
	}
	return cl.row + ", " + cl.column.Question + ": " + cl.Value
}

// sameCell reports whether two claims about a table are about one of its cells.
func (cl *claim) sameCell(other *claim) bool {
	return tidy.Fold(cl.row) == tidy.Fold(other.row) && cl.column.Question == other.column.Question
}

// statement is all that the claim asserts, for a model.
func (cl *claim) statement() string {
	text := cl.label()
	if typed := value.Format(cl.TypedValue); typed != "" && !strings.EqualFold(typed, cl.Value) {
		text += " (" + typed + ")"
	}
	if cl.Formula != "" {
		text += ", by the formula " + cl.Formula
	}
	return text
}

// addClaims puts the parts of a cell's entries through the checks that code can make.
func (j *job) addClaims(ctx context.Context, c *cell, entries []entry) {
	a := c.answer
	limit := maxParts
	var rows []string
	if value.Columns(c.aspect) != nil {
		limit = maxTableParts
		rows = rowNames(entries, a.shown.All())
	}
	for _, e := range entries {
		a.incomplete = a.incomplete || !e.Complete || len(a.claims)+len(e.Parts) > limit
		for _, p := range e.Parts[:min(len(e.Parts), limit-len(a.claims))] {
			cl := j.newClaim(ctx, c, p, rows)
			if !slices.ContainsFunc(a.claims, func(other *claim) bool { return j.repeats(cl, other) }) {
				a.claims = append(a.claims, cl)
			}
		}
	}
}

// rowNames returns the rows that an answer names, and then their peers on the pages, which it may have left out.
func rowNames(entries []entry, shown []*forayv1.Evidence) []string {
	var named, peers []string
	for _, e := range entries {
		for _, p := range e.Parts {
			named = append(named, p.Row)
		}
	}
	for _, row := range tidy.Distinct(named) {
		peers = append(peers, evidence.Peers(shown, row)...)
	}
	return tidy.Distinct(append(named, peers...))
}

func (j *job) repeats(cl, earlier *claim) bool {
	sameQuotes := slices.EqualFunc(cl.Evidence, earlier.Evidence, sameQuote)
	return strings.EqualFold(cl.label(), earlier.label()) && (sameQuotes || j.plain() && earlier.fault == "")
}

// newClaim gives a part the pages' own text for its lines, and a fault if that does not bear it out.
func (j *job) newClaim(ctx context.Context, c *cell, p part, rows []string) *claim {
	cl := &claim{Finding: j.finding(c, supported, ""), row: cut.Line(p.Row, 200), conflict: p.Conflict}
	lines := p.Lines[:min(len(p.Lines), maxLines)]
	quotes, exist := c.answer.shown.Cite(lines)
	c.answer.cited = append(c.answer.cited, c.answer.shown.Spans(lines)...)
	aspect := c.aspect
	columns := value.Columns(c.aspect)
	named := func(column *forayv1.Aspect) bool { return tidy.Fold(column.Question) == tidy.Fold(p.Column) }
	if i := slices.IndexFunc(columns, named); i >= 0 {
		aspect = columns[i]
		cl.column = aspect
		if i == 0 {
			cl.row = cmp.Or(cl.row, cut.Line(p.Value, 200))
		}
	}
	err := j.setValue(cl, aspect, p)
	for _, e := range quotes {
		page, loadErr := j.page(ctx, e.Sha256)
		if loadErr != nil {
			j.Log.Warn("cannot read a stored page", "url", e.Url, "error", loadErr)
			cl.couldNotCheck("its stored page could not be read")
			return cl
		}
		// A passage may end in the middle of a figure, which only its page shows.
		if offPage := cmp.Or(evidence.OnPage(e, page), evidence.Intact(e, page)); offPage != nil {
			err = cmp.Or(err, offPage)
			continue
		}
		cl.Evidence = append(cl.Evidence, e)
	}
	switch {
	case err != nil:
	case !exist || len(quotes) == 0:
		err = errNoLines
	case len(p.Lines) > maxLines:
		err = errManyLines
	case columns != nil && cl.column == nil:
		err = errColumn
	case columns != nil:
		err = cl.checkCell(rows)
	default:
		err = evidence.Check(cl.Finding, aspect)
	}
	if err != nil {
		cl.fault = err.Error()
	}
	return cl
}

// checkCell holds a cell of a table to what its quotes say of its own row.
func (cl *claim) checkCell(rows []string) error {
	own := proto.CloneOf(cl.Finding)
	own.Evidence = evidence.AboutRow(cl.Evidence, cl.row, rows)
	if !evidence.Of(own.Evidence...).Has(cl.row) {
		return errRow
	}
	return evidence.Check(own, cl.column)
}

// setValue gives a claim its text and its typed value, with a formula's result filled in.
func (j *job) setValue(cl *claim, aspect *forayv1.Aspect, p part) error {
	if value.TypeOf(aspect) == value.Text {
		p.Typed = "" // no form was asked for, and small models fill it all the same
	}
	text := cut.OneLine(cmp.Or(p.Value, p.Typed))
	cl.Value = cut.Chars(text, evidence.MaxQuote)
	cl.Formula = cut.Line(p.Formula, evidence.MaxQuote)
	switch {
	case text == "" || utf8.RuneCountInString(text) > evidence.MaxQuote:
		return errEmpty
	case cl.Formula != "":
		f, err := formula.Evaluate(cl.Formula)
		if err != nil {
			return err
		}
		cl.Value = strings.ReplaceAll(cl.Value, placeholder, j.spell(f.Decimal()))
		p.Typed = strings.ReplaceAll(p.Typed, placeholder, f.Decimal())
	case strings.Contains(text, placeholder):
		return errNoFormula
	}
	cl.TypedValue = cmp.Or(value.Parse(aspect, p.Typed), value.Parse(aspect, cl.Value))
	if q := value.Show(cl.TypedValue).Quantity; q != nil && q.Money && q.Amount == 0 && !strings.Contains(cl.Value, "0") {
		cl.TypedValue = nil // "free" names no figure and no currency
	}
	return nil
}

// spell groups the thousands of a result in English. In other languages a comma may mean the decimal point.
func (j *job) spell(decimal string) string {
	if !strings.HasPrefix(cmp.Or(j.Brief.GetLanguage(), "en"), "en") {
		return decimal
	}
	whole, fraction, hasFraction := strings.Cut(decimal, ".")
	whole = tidy.Thousands(whole, ",")
	if hasFraction {
		return whole + "." + fraction
	}
	return whole
}
