package pdf

import (
	"context"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/foray/foray/internal/domain/page"
	"github.com/foray/foray/internal/source/extract/footnote"
	"github.com/foray/foray/internal/source/extract/table"
)

// pageRows is the text of a page in rows, before it is cut into columns.
type pageRows struct {
	rows []row
	// turned holds the text that runs up, down or aslant, which is read last.
	turned []word
	rules  []box
}

func newPageRows(s drawnPage) pageRows {
	lines := strokesOf(s.drawing)
	tables, words := ruledTables(lines, slices.Concat(s.words, iconWords(s.icons, s.words)))
	turned, words := partition(words, func(w word) bool { return w.turned })
	for _, shade := range s.shades {
		lines.across = append(lines.across, stroke{shade.y.from, shade.x}, stroke{shade.y.to, shade.x})
	}
	l := pageRows{rows: joinSentences(toRows(append(toPhrases(words), tables...))), turned: turned}
	for _, rule := range joinStrokes(lines.across) {
		l.rules = append(l.rules, box{rule.extent, span{rule.at, rule.at}})
	}
	return l
}

// writer adds the parts of a document to a page.
type writer struct {
	page *page.Page
	speller
	// bodySize is the size of most of the text, and headingSizes that of each heading by its block.
	bodySize     float64
	headingSizes map[int]float64
	// open is the table that the next may be the rest of, and openPage its page.
	open     *grid
	openPage int
}

func write(ctx context.Context, p *page.Page, drawnPages []drawnPage) error {
	pages := make([]pageRows, len(drawnPages))
	for i := 0; i < len(drawnPages) && ctx.Err() == nil; i++ {
		pages[i] = newPageRows(drawnPages[i])
	}
	w := writer{page: p, speller: newSpeller(drawnPages), bodySize: bodySize(drawnPages), headingSizes: map[int]float64{}}
	leading, running := leadingOf(pages), runningLines(pages)
	for i, l := range pages {
		if err := ctx.Err(); err != nil {
			return err
		}
		head, body, foot := running.cut(l.rows)
		w.marks = markNotes(l.rows, w.bodySize)
		w.writeAside(head, i+1)
		parts := layout{leading, l.rules, drawnPages[i].panels, new(int)}.read(slices.Concat(body...))
		for _, part := range joinAcrossColumns(parts) {
			first := len(p.Blocks)
			w.writePart(part, i+1)
			for b := first; b < len(p.Blocks); b++ {
				p.Blocks[b].Card = part.card
			}
		}
		// A table that leaves room on its page has ended.
		if paper := drawnPages[i].height; len(body) == 0 || body[len(body)-1].box().y.to < paper.to-paper.length()/3 {
			w.open = nil
		}
		for _, turned := range l.turned {
			foot = append(slices.Clip(foot), row{newPhrase([]word{turned})})
		}
		w.writeAside(foot, i+1)
	}
	w.rankHeadings()
	footnote.Attach(p.Blocks, footnote.Hints{})
	return ctx.Err()
}

// writeAside writes lines that a table may continue past.
func (w *writer) writeAside(rows []row, number int) {
	for _, r := range rows {
		w.page.Blocks = append(w.page.Blocks, page.Block{Text: w.spell(r), Page: number})
	}
}

func (w *writer) writePart(p part, number int) {
	if p.table != nil {
		w.writeTable(p.table, number)
		return
	}
	text := w.spell(p.lines)
	if w.isHeading(p.lines, text) {
		w.headingSizes[len(w.page.Blocks)] = math.Round(p.lines[0].size)
	}
	if !footnote.Starts(text) {
		w.open = nil
	}
	w.page.Blocks = append(w.page.Blocks, page.Block{Text: text, Page: number})
}

func (w *writer) writeTable(g *grid, number int) {
	isRest := false
	if w.open != nil && w.openPage == number-1 {
		g, isRest = g.under(w.open)
	}
	if isRest {
		table.Continue(w.page, g.rows(number, w.spell))
	} else {
		table.Append(w.page, g.rows(number, w.spell))
	}
	w.open = g
	w.openPage = number
}

func (w *writer) isHeading(lines paragraph, text string) bool {
	const maxHeadingBytes = 150
	first := lines[0]
	isPrice := strings.ContainsFunc(text, func(r rune) bool { return unicode.Is(unicode.Sc, r) })
	if len(text) > maxHeadingBytes || isPrice || first.isFigure() || !strings.ContainsFunc(text, unicode.IsLetter) {
		return false
	}
	isBoldLine := len(lines) == 1 && first.bold && first.size > 0.95*w.bodySize
	return !strings.HasSuffix(text, ".") && !startsLower(text) && (first.size > 1.15*w.bodySize || isBoldLine)
}

// rankHeadings gives the largest headings level 1, the next largest level 2, and so on.
func (w *writer) rankHeadings() {
	const deepest = 6
	sizes := slices.Compact(slices.Sorted(maps.Values(w.headingSizes)))
	for block, size := range w.headingSizes {
		w.page.Blocks[block].Level = min(len(sizes)-slices.Index(sizes, size), deepest)
	}
}

// joinAcrossColumns makes one paragraph of a sentence that runs from the foot of a column to the head of the next.
func joinAcrossColumns(parts []part) (joined []part) {
	for _, p := range parts {
		if last := len(joined) - 1; last >= 0 && joined[last].card == p.card && runsOn(joined[last].lines, p.lines) {
			joined[last].lines = slices.Concat(joined[last].lines, p.lines)
		} else {
			joined = append(joined, p)
		}
	}
	return joined
}

func runsOn(before, after paragraph) bool {
	if len(before) == 0 || len(after) == 0 {
		return false
	}
	end, start := before[len(before)-1], after[0]
	isFull := len(before) > 1 && end.x.length() > 0.8*before.box().x.length()
	unfinished := !endsSentence(end.text) && !start.isItem() && (startsLower(start.text) || isFull && !before[0].isItem())
	return start.base < end.base && near(start.size, end.size, 0.02*end.size) && start.bold == end.bold && unfinished
}

func bodySize(drawnPages []drawnPage) float64 {
	sizes := map[float64]int{}
	for _, s := range drawnPages {
		for _, w := range s.words {
			sizes[math.Round(w.size*2)/2] += len(w.text)
		}
	}
	return commonest(sizes)
}

// leadingOf returns the widest distance between the lines of a paragraph, which is more in a double-spaced document.
func leadingOf(pages []pageRows) float64 {
	const usual, widest = 1.55, 2.6
	distances := map[float64]int{}
	for _, l := range pages {
		for i := 1; i < len(l.rows); i++ {
			above, next := l.rows[i-1][0], l.rows[i][0]
			if len(above.words) >= 6 && !endsSentence(above.text) && startsLower(next.text) {
				distances[math.Round((next.base-above.base)/above.size*20)/20]++
			}
		}
	}
	return min(max(usual, 1.1*commonest(distances)), widest)
}
