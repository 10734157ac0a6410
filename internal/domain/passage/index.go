package passage

import (
	"cmp"
	"slices"
	"strings"

	"github.com/foray/foray/internal/domain/page"
	"github.com/foray/foray/internal/text/cut"
)

const (
	// lengthShare is BM25's b, lowered because passages are cut to much the same length.
	lengthShare = 0.5
	// What a word counts for in the nearest heading or the card's name, and in the other headings,
	// the title or a table's header, against 1 in the passage.
	headingWeight = 1.5
	contextWeight = 0.4
)

// Index ranks the passages of a set of pages. It is safe for concurrent use.
type Index struct {
	vocabulary
	passages []entry
	pages    []pageEntry
	// byStem holds, for each passage, counts that are already weighted
	// by field and by length. pagesByStem does so for each page.
	byStem, pagesByStem [][]posting
	// passageFrequency counts, by stem, the passages that have it in their own text.
	passageFrequency []int32
	// population is the number of passages that those counts are of.
	population int
}

type entry struct {
	Passage
	page  int
	words []int32
	// quality is how much the passage reads as a statement, from 0 to 1.
	quality float64
}

type pageEntry struct {
	*page.Page
	text string
	// first and end delimit the page's passages.
	first, end int
	// prominence is how near the page is to the front of its site, from 0 to 1.
	prominence float64
	anchors    []string
}

// NewIndex splits and indexes pages, which must not change afterwards. Text
// that occurs more than once is kept on the most prominent page that has it.
func NewIndex(pages []*page.Page) *Index { return newIndex(pages, averages{}) }

// averages are the lengths that BM25 measures against: a passage's in words, and a page's in passages.
type averages struct{ words, passages float64 }

// newIndex takes the averages from these pages, if they are given as zero.
func newIndex(pages []*page.Page, given averages) *Index {
	ix := &Index{vocabulary: vocabulary{words: map[string]int32{}, stems: map[string]int32{}}, pages: ratePages(pages)}
	slices.SortStableFunc(ix.pages, func(x, y pageEntry) int {
		return cmp.Or(cmp.Compare(y.prominence, x.prominence), strings.Compare(x.URL, y.URL))
	})
	repeats := countRepeats(pages)
	seen := map[wording]bool{}
	for i := range ix.pages {
		p := &ix.pages[i]
		p.first = len(ix.passages)
		p.text = p.Text()
		links := linkTexts(p.Page)
		for _, passage := range split(p.Page, p.text) {
			key := wordingOf(passage)
			if seen[key] {
				continue
			}
			seen[key] = true
			e := entry{Passage: passage, page: i, words: ix.add(passage.Text)}
			e.quality = quality(passage, links, repeats)
			ix.passages = append(ix.passages, e)
		}
		p.end = len(ix.passages)
	}
	ix.population = len(ix.passages)
	ix.indexPassages(cmp.Or(given.words, ix.averageLength()))
	ix.indexPages(cmp.Or(given.passages, float64(len(ix.passages))/float64(len(ix.pages))))
	return ix
}

// wording is equal for passages that say the same. The same words say more in another card or tab.
type wording struct{ text, header, card, tabs string }

func wordingOf(p Passage) wording {
	text := cut.OneLine(p.Text)
	return wording{text: text, header: p.Header, card: p.Card, tabs: strings.Join(p.Tabs, "\n")}
}

func (ix *Index) averageLength() float64 {
	total := 1
	for _, e := range ix.passages {
		total += len(e.words)
	}
	return float64(total) / float64(max(len(ix.passages), 1))
}

func (ix *Index) indexPassages(average float64) {
	fields := map[string][]int32{}
	field := func(unit int, text string, weight float64) {
		words, ok := fields[text]
		if !ok {
			words = ix.add(text)
			fields[text] = words
		}
		// A long heading says less of each of its words.
		ix.post(unit, words, weight/(0.5+0.5*max(1, float64(len(words))/5)))
	}
	ix.passageFrequency = make([]int32, len(ix.stems))
	// counted holds, by stem, the last passage that had it, from 1.
	counted := make([]int, len(ix.stems))
	for i, e := range ix.passages {
		ix.post(i, e.words, 1/(1-lengthShare+lengthShare*float64(len(e.words))/average))
		for _, word := range e.words {
			if s := ix.stemOf[word]; counted[s] != i+1 {
				counted[s] = i + 1
				ix.passageFrequency[s]++
			}
		}
		for depth, heading := range e.Headings {
			if depth == len(e.Headings)-1 {
				field(i, heading, headingWeight)
			} else {
				field(i, heading, contextWeight)
			}
		}
		field(i, cut.Chars(e.Page.Title, 200), contextWeight)
		field(i, e.Header, contextWeight)
		field(i, e.Card, headingWeight)
		for _, tab := range e.Tabs {
			field(i, tab, contextWeight)
		}
		for _, note := range e.Notes {
			field(i, note, contextWeight)
		}
		// A card says by its layout what a question says in words.
		if isCardPrice(e.Passage) {
			field(i, "price cost", headingWeight)
		}
	}
}

func (ix *Index) post(unit int, words []int32, count float64) {
	ix.byStem = grow(ix.byStem, len(ix.stems))
	for _, word := range words {
		s := ix.stemOf[word]
		ix.byStem[s] = addPosting(ix.byStem[s], unit, float32(count))
	}
}

func (ix *Index) indexPages(average float64) {
	post := func(unit int, words []int32, count float64) {
		ix.pagesByStem = grow(ix.pagesByStem, len(ix.stems))
		for _, word := range words {
			s := ix.stemOf[word]
			ix.pagesByStem[s] = addPosting(ix.pagesByStem[s], unit, float32(count))
		}
	}
	for i, p := range ix.pages {
		for _, e := range ix.passages[p.first:p.end] {
			post(i, e.words, e.quality/(1-b+b*float64(p.end-p.first)/average)/2)
		}
		post(i, ix.add(cut.Chars(p.Title, 200)+" "+pathWords(p.URL)), 2)
		for _, anchor := range p.anchors {
			post(i, ix.add(anchor), 0.5)
		}
	}
	ix.byStem = grow(ix.byStem, len(ix.stems))
	ix.passageFrequency = grow(ix.passageFrequency, len(ix.stems))
}

func grow[T any](list []T, n int) []T {
	return append(list, make([]T, n-len(list))...)
}
