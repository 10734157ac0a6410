package passage

import (
	"cmp"
	"slices"

	"github.com/foray/foray/internal/domain/page"
)

// shortlisted is how many links for each query go into an index.
const shortlisted = 64

// Links ranks the texts of links again and again while they grow in number. Each text is cut into
// words once, and an index has only those that match best. The zero value is ready for use.
type Links struct {
	vocabulary
	byText map[string]*Link
	// indexes counts the calls of Index.
	indexes int
}

// Link is a text that Links has read.
type Link struct {
	text  string
	stems []int32
	// counted is the last call of Index that met it.
	counted int
}

// Read returns the link of a text that is not blank.
func (l *Links) Read(text string) *Link {
	if l.words == nil {
		l.vocabulary = vocabulary{words: map[string]int32{}, stems: map[string]int32{}}
		l.byText = map[string]*Link{}
	}
	if link := l.byText[text]; link != nil {
		return link
	}
	link := &Link{text: text, stems: l.add(text)}
	l.byText[text] = link
	for i, word := range link.stems {
		link.stems[i] = l.stemOf[word]
	}
	return link
}

// Index returns an index in which to search links for these queries, and the place in links of each
// of its pages. Words are as rare in it as among all the links. Of equal links, the earlier is kept.
func (l *Links) Index(links []*Link, queries []Query) (*Index, map[*page.Page]int) {
	byStem := map[int32][]posting{}
	asked := make([]bool, len(l.stems))
	terms := make([][]term, len(queries))
	for i, q := range queries {
		terms[i] = slices.DeleteFunc(merge(l.wordings(q)), func(t term) bool { return t.stem < 0 })
		for _, t := range terms[i] {
			asked[t.stem] = true
		}
	}
	l.indexes++
	words := 1
	distinct := 0
	for i, link := range links {
		if link.counted == l.indexes {
			continue
		}
		link.counted = l.indexes
		distinct++
		words += len(link.stems)
		for _, stem := range link.stems {
			if asked[stem] {
				byStem[stem] = addPosting(byStem[stem], i, 1)
			}
		}
	}
	average := float64(words) / float64(max(1, distinct))
	chosen := make([]bool, len(links))
	for _, terms := range terms {
		scores := make([]float64, len(links))
		for _, t := range terms {
			weight := t.weight * idf(len(byStem[t.stem]), distinct)
			for _, p := range byStem[t.stem] {
				length := 1 - lengthShare + lengthShare*float64(len(links[p.unit].stems))/average
				scores[p.unit] += weight * saturate(float64(p.count)/length)
			}
		}
		for _, i := range best(scores, shortlisted) {
			chosen[i] = true
		}
	}

	var stubs []*page.Page
	places := map[*page.Page]int{}
	for i, link := range links {
		if chosen[i] || len(links) <= shortlisted*len(queries) {
			stubs = append(stubs, &page.Page{URL: "link", Blocks: []page.Block{{Text: link.text}}})
			places[stubs[len(stubs)-1]] = i
		}
	}
	if len(stubs) == len(links) {
		return NewIndex(stubs), places
	}
	ix := newIndex(stubs, averages{words: average, passages: float64(distinct) / float64(len(links))})
	ix.population = distinct
	for root, stem := range ix.stems {
		if known, ok := l.stems[root]; ok {
			ix.passageFrequency[stem] = cmp.Or(int32(len(byStem[known])), ix.passageFrequency[stem])
		}
	}
	return ix, places
}
