package web

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"connectrpc.com/connect"

	"github.com/foray/foray/internal/domain/subject"
	"github.com/foray/foray/internal/output/render"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const (
	// A cell shows so much of a stored page on each side of a quote.
	nearChars, nearLines = 260, 3
	maxHistory           = 20
)

type cellPage struct {
	runPage
	Number int
	Cell   render.Cell
	// Before is the cell in the run compared with, if it has changed since.
	Before  *render.Cell
	History []*forayv1.GetCellHistoryResponse_Entry
	// MoreHistory counts the entries that History leaves out.
	MoreHistory int
	Pin         *forayv1.Pin
	// Work is the tasks that researched the cell.
	Work []cellTask
	// Quote is the index of the quote whose whole page is shown, in Passage.
	Quote   int
	Passage passage
	// stored holds the texts that were read, by hash, since a table quotes one page many times.
	stored map[string]string
}

// passage is a quote in its stored page. Missing says why it is alone, if it is. Href leads to the whole page.
type passage struct{ Before, Quote, After, Missing, Href string }

// findCell returns the cell of the address. In a matrix it reads only that row.
func (v *visit) findCell() (p cellPage, err error) {
	part, err := v.part()
	if err != nil {
		return p, err
	}
	p.runPage = runPage{v, part.Run}
	p.Number, _ = strconv.Atoi(v.r.PathValue("cell")) // zero is no cell's
	if p.Named() {
		p.Number, err = p.numberOf(v.query("subject"), v.query("aspect"))
		if err != nil {
			return p, err
		}
	}
	view, err := p.load()
	if err != nil {
		return p, err
	}
	cell, ok := view.Cell(p.Number)
	if !ok {
		return p, problem(connect.CodeNotFound, "run %s has no such cell", p.Run.Id)
	}
	p.Cell = cell
	p.stored = map[string]string{}
	v.Title, v.Tab = p.Cell.Name(), "runs"
	return p, nil
}

// Named reports whether the address gives the cell by its subject and aspect, as a study's pages do.
func (p cellPage) Named() bool { return p.r.PathValue("cell") == "" }

// numberOf returns the number of the run's cell of a subject and an aspect, or zero.
func (p cellPage) numberOf(name, aspect string) (int, error) {
	// A history goes on under a cell's latest spelling.
	same := func(a, b string) bool { return subject.Fold(a) == subject.Fold(b) }
	st := p.Run.Study
	row := slices.IndexFunc(st.Subjects, func(s *forayv1.Subject) bool { return same(s.Name, name) })
	column := slices.IndexFunc(st.Aspects, func(a *forayv1.Aspect) bool { return same(a.Question, aspect) })
	if row >= 0 && column >= 0 {
		return row*len(st.Aspects) + column + 1, nil
	}
	run, err := p.whole(p.Run.Id)
	if err != nil {
		return 0, err
	}
	view := render.NewView(run, "")
	for n := len(st.Subjects)*len(st.Aspects) + 1; ; n++ {
		cell, ok := view.Cell(n)
		if !ok {
			return 0, nil
		}
		if same(cell.Finding.Subject, name) && same(cell.Finding.Aspect, aspect) {
			return n, nil
		}
	}
}

// load reads as much of the run as holds the page's cell.
func (p *cellPage) load() (view render.View, err error) {
	st := p.Run.Study
	if p.Number < 1 || p.Number > len(st.Subjects)*len(st.Aspects) {
		p.Run, err = p.whole(p.Run.Id)
		if err != nil {
			return view, err
		}
		return render.NewView(p.Run, ""), nil
	}
	subject := st.Subjects[(p.Number-1)/len(st.Aspects)].Name
	part, err := p.part(subject)
	if err != nil {
		return view, err
	}
	p.Run = part.Run
	return render.NewRows(part.Run, "", []string{subject}), nil
}

func (v *visit) cell() error {
	p, err := v.findCell()
	if err != nil {
		return err
	}
	f := p.Cell.Finding
	for i, q := range p.Cell.Quotes {
		near := p.passage(f.Evidence[i]).near()
		near.Href = fmt.Sprintf("%s/cells/%d/%d", p.Path(), p.Number, i+1)
		q.Stored = near
	}
	for _, c := range p.Run.Changes {
		if c.Before != nil && c.After.GetSubject() == f.Subject && c.After.GetAspect() == f.Aspect {
			p.Before = new(render.NewCell(c.Before))
		}
	}
	cell := &forayv1.GetCellHistoryRequest{RunId: p.Run.Id, Subject: f.Subject, Aspect: f.Aspect}
	history, err := v.ops.GetCellHistory(v.ctx, cell)
	if err != nil {
		return err
	}
	p.History = history.Entries[:min(len(history.Entries), maxHistory)]
	p.MoreHistory = len(history.Entries) - len(p.History)
	p.Pin = history.Pin
	p.Work, err = p.work()
	if err != nil {
		return err
	}
	return v.show("cell.html", p)
}

// storedPage shows all the text that one quote came from.
func (v *visit) storedPage() error {
	p, err := v.findCell()
	if err != nil {
		return err
	}
	n, _ := strconv.Atoi(v.r.PathValue("quote"))
	p.Quote = n - 1
	if n < 1 || n > len(p.Cell.Quotes) {
		return problem(connect.CodeNotFound, "the cell has no such quote")
	}
	p.Passage = p.passage(p.Cell.Finding.Evidence[p.Quote])
	return v.show("stored.html", p)
}

// passage finds a quote in its stored page. Without that page it still gives the quote.
func (p cellPage) passage(e *forayv1.Evidence) passage {
	text, ok := p.stored[e.Sha256]
	if !ok {
		req := &forayv1.GetStoredPageRequest{RunId: p.Run.Id, Subject: p.Cell.Finding.Subject, Sha256: e.Sha256}
		stored, err := p.ops.GetStoredPage(p.ctx, req)
		if err != nil {
			return passage{Quote: e.Quote, Missing: "The stored page cannot be read. " + p.explain(err)}
		}
		text = stored.Text
		p.stored[e.Sha256] = text
	}
	at := locate(text, e)
	if at < 0 {
		return passage{Quote: e.Quote, Missing: "This quote is not on its stored page."}
	}
	return passage{Before: text[:at], Quote: e.Quote, After: text[at+len(e.Quote):]}
}

// locate returns where a quote is in its page, or -1. A page may say the same
// of several plans, so of several places it takes the nearest below the quote's own heading.
func locate(text string, e *forayv1.Evidence) int {
	path, _, _ := strings.Cut(e.Context, "\n")
	headings := strings.Split(path, " > ")
	heading := headings[len(headings)-1]
	best, least := strings.Index(text, e.Quote), len(text)
	if heading == "" || e.Quote == "" {
		return best
	}
	for from := 0; ; {
		i := strings.Index(text[from:], e.Quote)
		if i < 0 {
			return best
		}
		if at := strings.LastIndex(text[from:from+i], heading); at >= 0 && i-at < least {
			best, least = from+i, i-at
		}
		from += i + len(e.Quote)
	}
}

// near cuts the page down to a few lines on each side of the quote.
func (s passage) near() passage {
	const mostBytes = utf8.UTFMax * (nearChars + 1)
	before := []rune(s.Before[max(0, len(s.Before)-mostBytes):])
	after := []rune(s.After[:min(len(s.After), mostBytes)])
	slices.Reverse(before)
	before = nearest(before)
	slices.Reverse(before)
	s.Before, s.After = string(before), string(nearest(after))
	return s
}

// nearest keeps the start of a text, up to a line's or a word's end, and marks the cut.
func nearest(text []rune) []rune {
	lines, space := 0, nearChars
	for i, r := range text {
		if r == '\n' {
			lines++
		}
		if unicode.IsSpace(r) && i > nearChars/2 || lines > nearLines {
			space = i
		}
		if lines > nearLines || i == nearChars {
			return append(text[:space], ' ', '…')
		}
	}
	return text
}

// MayPin reports whether the caller may set the cell, and replace its pin. Only a matrix has pins.
func (p cellPage) MayPin() bool { return p.IsMatrix() && p.Mine() && p.May(p.Pin.GetUser()) }
