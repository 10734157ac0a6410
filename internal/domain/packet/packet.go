package packet

import (
	"fmt"
	"slices"
	"strings"

	"github.com/foray/foray/internal/text/sentence"
	"github.com/foray/foray/internal/text/tidy"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Packet is what a model reads: pages in their own order, each line numbered and shown once.
type Packet struct {
	Pages []Page

	chosen map[*Document][]bool
	// lines[0] has the number 1.
	lines []line
}

// Page is the text that is shown of one document.
type Page struct {
	Source *forayv1.Evidence
	// Text has a line for each sentence, row or heading. One that starts with §
	// gives the context of what follows, and … stands for text that is left out.
	Text string
}

type line struct {
	document *Document
	stretch  int
	sentence.Span
}

const gap = "…\n"

func newPacket(c *choice) *Packet {
	p := &Packet{chosen: c.chosen}
	for _, d := range c.order {
		p.Pages = append(p.Pages, Page{d.Source, p.write(d)})
	}
	return p
}

func (p *Packet) write(d *Document) string {
	var b strings.Builder
	chosen := p.chosen[d]
	// told holds the lines of context that the reader has seen since the last gap.
	told := map[string]bool{}
	for i, s := range d.Stretches {
		if !chosen[i] {
			continue
		}
		follows := d.Whole && (i == 0 || chosen[i-1])
		if !follows {
			b.WriteString(gap)
			clear(told)
		}
		var before *forayv1.Place
		if follows && i > 0 {
			before = d.Stretches[i-1].Place
		}
		for n, context := range strings.Split(s.Context, "\n") {
			isPath := n == 0 && len(s.Place.GetSection())+len(s.Place.GetTabs()) > 0
			// Headings show in the text, but nothing there says where a card or a tab ends.
			evident := isPath && follows && sameView(before, s.Place) || !isPath && told[context]
			if context != "" && !evident {
				fmt.Fprintf(&b, "§ %s\n", tidy.Cells(context))
				told[context] = true
			}
		}
		for _, span := range s.Lines() {
			p.lines = append(p.lines, line{d, i, span})
			text := s.Text[span.Start:span.End]
			if slices.Contains(s.Place.GetSection(), text) {
				text = "# " + text
			}
			fmt.Fprintf(&b, "[%d] %s\n", len(p.lines), tidy.Cells(strings.ReplaceAll(text, "\n", " ")))
		}
		for whole := range strings.SplitSeq(s.Text, "\n") {
			told[whole] = true
		}
	}
	if d.Whole && !chosen[len(chosen)-1] {
		b.WriteString(gap)
	}
	return strings.TrimSuffix(b.String(), "\n")
}

func sameView(a, b *forayv1.Place) bool {
	return a.GetCard() == b.GetCard() && slices.Equal(a.GetTabs(), b.GetTabs())
}

// Shows reports whether all of a span is in the packet.
func (p *Packet) Shows(s Span) bool {
	chosen := p.chosen[s.Document]
	return chosen != nil && !slices.Contains(chosen[s.First:s.Last+1], false)
}

// ShowsPage reports whether the packet has a document's whole page.
func (p *Packet) ShowsPage(d *Document) bool {
	return d.Whole && p.Shows(Span{d, 0, len(d.Stretches) - 1})
}

// RunsOn reports whether some cited lines reach the edge of what is shown of a page, within the section that
// they all share. A list that does so may go on in what was left out.
func (p *Packet) RunsOn(cited []Span) bool {
	for _, s := range cited {
		d := s.Document
		if !d.Whole || p.chosen[d] == nil {
			continue
		}
		section := sharedSection(cited, d)
		// Lines of different chapters are separate statements, not a list.
		if len(section) == 0 && len(d.Stretches[s.First].Place.GetSection()) > 0 {
			continue
		}
		for _, next := range []int{s.First - 1, s.Last + 1} {
			if 0 <= next && next < len(d.Stretches) && !p.chosen[d][next] && d.Stretches[next].within(section) {
				return true
			}
		}
	}
	return false
}

// sharedSection returns the headings above all of the spans that are of one document.
func sharedSection(spans []Span, d *Document) (section []string) {
	first := true
	for _, s := range spans {
		if s.Document != d {
			continue
		}
		stretch := d.Stretches[s.First]
		if first {
			section = stretch.Place.GetSection()
			first = false
		}
		for !stretch.within(section) {
			section = section[:len(section)-1]
		}
	}
	return section
}

// Numbers returns the numbers of the first and the last line that is shown of a span, or zeros.
func (p *Packet) Numbers(s Span) (first, last int) {
	for i, l := range p.lines {
		if l.document == s.Document && s.First <= l.stretch && l.stretch <= s.Last {
			last = i + 1
			if first == 0 {
				first = last
			}
		}
	}
	return first, last
}

// Spans returns where some lines are, leaving out those that do not exist.
func (p *Packet) Spans(numbers []int) (spans []Span) {
	for _, n := range numbers {
		if 1 <= n && n <= len(p.lines) {
			l := p.lines[n-1]
			spans = append(spans, Span{l.document, l.stretch, l.stretch})
		}
	}
	return spans
}

// Cite returns the pages' own text for some lines, in the packet's order. Lines that
// follow each other in one stretch make one quote. It reports whether all the lines exist.
func (p *Packet) Cite(numbers []int) (quotes []*forayv1.Evidence, ok bool) {
	numbers = slices.Compact(slices.Sorted(slices.Values(numbers)))
	valid := slices.DeleteFunc(slices.Clone(numbers), func(n int) bool { return n < 1 || n > len(p.lines) })
	var open line
	for i, n := range valid {
		l := p.lines[n-1]
		if i > 0 && valid[i-1] == n-1 && l.document == open.document && l.stretch == open.stretch {
			l.Start = open.Start
			quotes = quotes[:len(quotes)-1]
		}
		open = l
		s := l.document.Stretches[l.stretch]
		quotes = append(quotes, l.document.quote(s, s.Text[l.Start:l.End]))
	}
	return quotes, len(valid) == len(numbers)
}

// All returns the whole packet as quotes.
func (p *Packet) All() []*forayv1.Evidence {
	numbers := make([]int, len(p.lines))
	for i := range numbers {
		numbers[i] = i + 1
	}
	quotes, _ := p.Cite(numbers)
	return quotes
}
