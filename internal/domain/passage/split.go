// Package passage cuts pages into quotable passages and ranks them for a question.
package passage

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/foray/foray/internal/domain/page"
	"github.com/foray/foray/internal/domain/value"
	"github.com/foray/foray/internal/text/cut"
	"github.com/foray/foray/internal/text/sentence"
)

// MaxChars is the greatest length of a passage, in characters.
const MaxChars = 600

// fullChars is the length from which a passage ends with its block rather
// than take in part of the next one.
const fullChars = 400

// Passage is one unbroken stretch of a page's text.
type Passage struct {
	Page *page.Page
	// Text is Page.Text()[Start:Start+len(Text)], never blank, and trimmed of all but a row's tabs.
	Text  string
	Start int
	// Headings holds the headings above the passage's body, outermost first.
	Headings []string
	// Header is the header row of the first table that the passage has rows of.
	Header string
	// PageNumber is the page within a PDF, from 1, and otherwise 0.
	PageNumber int
	// Setting is that of the passage's blocks, taken together.
	page.Setting
	// Rows holds the table rows that the passage has whole. They are of one table.
	Rows []*page.Row
}

// Split cuts a page into passages, in reading order. A passage stays within
// one section, card, tab, table and page of a PDF, and ends with a block or a
// sentence where it can.
func Split(p *page.Page) []Passage { return split(p, p.Text()) }

// Stretches is Split with a cut wherever anything about the blocks' place
// changes, so that what is said of a stretch is true of each of its lines.
func Stretches(p *page.Page) []Passage {
	s := splitter{page: p, text: p.Text(), exact: true}
	return s.run()
}

func split(p *page.Page, text string) []Passage {
	s := splitter{page: p, text: text}
	return s.run()
}

func (s *splitter) run() []Passage {
	p := s.page
	offset := 0
	for i, section := range p.Sections() {
		b := p.Blocks[i]
		if s.startsAnew(i) {
			s.flush()
		}
		if b.Level > 0 || s.chars == 0 || !s.hasBody {
			s.headings = shortened(section)
		}
		s.addBlock(b, offset)
		offset += len(b.Text) + 1
	}
	s.flush()
	return s.done
}

type splitter struct {
	page     *page.Page
	text     string
	done     []Passage
	headings []string
	exact    bool

	open    Passage
	chars   int
	hasBody bool
}

// startsAnew reports whether block i may not share a passage with what precedes it.
func (s *splitter) startsAnew(i int) bool {
	b := s.page.Blocks[i]
	if b.Page != s.open.PageNumber {
		return true
	}
	if s.exact && i > 0 && !samePlace(s.page.Blocks[i-1], b) {
		return true
	}
	if !s.hasBody {
		// Headings go with what follows, but not from one card or tab into another.
		return !b.Within(s.open.Setting)
	}
	// The header of the next table is no row, so it is known by the row after it.
	row := b.Row
	if row == nil && i+1 < len(s.page.Blocks) && s.page.Blocks[i+1].Header == b.Text {
		row = s.page.Blocks[i+1].Row
	}
	otherTable := row != nil && len(s.open.Rows) > 0 && row.Table != s.open.Rows[0].Table
	return b.Level > 0 || otherTable || !b.SameView(s.open.Setting)
}

func samePlace(a, b page.Block) bool {
	sameSetting := a.SameView(b.Setting) && a.LeadIn == b.LeadIn && a.Hidden == b.Hidden && a.Control == b.Control
	return sameSetting && slices.Equal(a.Notes, b.Notes) && a.Header == b.Header && b.Level == 0
}

func shortened(headings []string) (short []string) {
	for _, heading := range headings {
		short = append(short, shorten(heading, 200))
	}
	return short
}

// shorten cuts text to n characters, but not within a figure or a run of ASCII: the start of a
// secret could no longer be recognised, and so would not be masked.
func shorten(text string, n int) string {
	short := value.PrefixChars(text, n)
	inRun := func(r rune) bool { return r > ' ' && r < utf8.RuneSelf }
	if len(short) < len(text) && inRun(rune(text[len(short)])) {
		return strings.TrimSpace(strings.TrimRightFunc(short, inRun))
	}
	return short
}

func (s *splitter) addBlock(b page.Block, offset int) {
	chars := utf8.RuneCountInString(b.Text)
	overflows := s.chars+1+chars > MaxChars
	wholeRow := chars <= MaxChars && strings.Contains(b.Text, "\t")
	if overflows && (s.chars >= fullChars || wholeRow) {
		s.flush()
	}
	if s.chars+1+chars <= MaxChars {
		s.extend(b, offset, offset+len(b.Text))
		if b.Row != nil {
			s.open.Rows = append(s.open.Rows, b.Row)
		}
		return
	}
	for _, piece := range pieces(b.Text) {
		s.extend(b, offset+piece.Start, offset+piece.End)
	}
}

// extend adds text[start:end] to the open passage, or starts another with it.
func (s *splitter) extend(b page.Block, start, end int) {
	if s.chars > 0 {
		s.chars += utf8.RuneCountInString(s.text[s.open.Start+len(s.open.Text) : end])
		if s.chars > MaxChars {
			s.flush()
		}
	}
	if s.chars == 0 {
		s.open = Passage{Page: s.page, Start: start, PageNumber: b.Page}
		s.chars = utf8.RuneCountInString(s.text[start:end])
	}
	s.open.Text = s.text[s.open.Start:end]
	s.open.Headings = s.headings
	s.open.Setting = s.open.Join(b.Setting)
	if s.open.Header == "" {
		s.open.Header = b.Header
	}
	s.hasBody = s.hasBody || b.Level == 0
}

func (s *splitter) flush() {
	if s.chars > 0 {
		s.done = append(s.done, s.open)
	}
	s.chars = 0
	s.hasBody = false
}

// pieces returns the sentences of text, each short enough for a passage.
func pieces(text string) []sentence.Span {
	var all []sentence.Span
	for _, whole := range sentence.Spans(text) {
		if utf8.RuneCountInString(text[whole.Start:whole.End]) <= MaxChars {
			all = append(all, whole)
			continue
		}
		// A table row that is too long to keep whole may still hold sentences.
		for _, s := range sentence.Within(text, whole) {
			all = append(all, wrap(text, s)...)
		}
	}
	return all
}

// wrap cuts a sentence that is longer than a passage, between words and never within a figure.
func wrap(text string, s sentence.Span) []sentence.Span {
	var all []sentence.Span
	for s.Start < s.End {
		rest := text[s.Start:s.End]
		most := cut.Words(rest, MaxChars)
		// Only a figure as long as a passage leaves nothing before it.
		piece := cmp.Or(value.Prefix(rest, len(most)), most)
		all = append(all, sentence.Span{Start: s.Start, End: s.Start + len(strings.TrimRightFunc(piece, unicode.IsSpace))})
		s.Start = s.End - len(strings.TrimLeftFunc(rest[len(piece):], unicode.IsSpace))
	}
	return all
}
