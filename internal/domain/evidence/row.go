package evidence

import (
	"regexp"
	"slices"
	"strings"

	"github.com/foray/foray/internal/text/tidy"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// planNoun matches a word that a page may add to a plan's name in one place and not in another.
var planNoun = regexp.MustCompile(` (?:plan|tier|edition|package)$`)

func sameRow(a, b string) bool {
	return planNoun.ReplaceAllString(tidy.Fold(a), "") == planNoun.ReplaceAllString(tidy.Fold(b), "")
}

// Peers returns the names of the cards, and of the columns of a table, that stand beside one called
// row on the pages of some quotes. An answer that lacks "Pro+" must not give its price to "Pro".
func Peers(quotes []*forayv1.Evidence, row string) (peers []string) {
	isRow := func(name string) bool { return sameRow(name, row) }
	cards := map[string][]string{}
	for _, e := range quotes {
		cards[e.Url] = append(cards[e.Url], e.GetPlace().GetCard())
	}
	for _, e := range quotes {
		if slices.ContainsFunc(cards[e.Url], isRow) {
			peers = append(peers, e.GetPlace().GetCard())
		}
		peers = append(peers, columnsBeside(e.GetPlace().GetColumns(), isRow)...)
	}
	return tidy.Distinct(peers)
}

// columnsBeside returns the headers at the level of one that matches. The first column labels the rows.
func columnsBeside(columns []*forayv1.Place_Column, matches func(string) bool) (names []string) {
	for _, own := range columns {
		level := slices.IndexFunc(own.Path, matches)
		if level < 0 {
			continue
		}
		for _, other := range columns[1:] {
			if level < len(other.Path) {
				names = append(names, other.Path[level])
			}
		}
		break
	}
	return names
}

// AboutRow returns what some quotes say of one row of an answer's table, given the names of its
// other rows, and of those that it may lack. It leaves out the cards, rows and columns of the page that bear one.
// The result is for checking against, and is no quote.
func AboutRow(quotes []*forayv1.Evidence, row string, rows []string) (about []*forayv1.Evidence) {
	isOther := func(names ...string) bool {
		among := func(name string) bool {
			return slices.ContainsFunc(names, func(other string) bool { return sameRow(other, name) })
		}
		return !among(row) && slices.ContainsFunc(rows, func(name string) bool { return name != "" && among(name) })
	}
	for _, e := range quotes {
		place := e.GetPlace()
		if isOther(place.GetCard()) {
			continue
		}
		text := e.Quote
		for _, r := range place.GetRows() {
			cells := slices.Clone(r.Cells)
			for i := range cells {
				if isOther(r.Path...) || i < len(place.Columns) && isOther(place.Columns[i].Path...) {
					cells[i] = ""
				}
			}
			text = strings.Replace(text, strings.TrimSpace(strings.Join(r.Cells, "\t")), strings.Join(cells, "\t"), 1)
		}
		about = append(about, &forayv1.Evidence{Quote: text, Context: e.Context, Url: e.Url, Place: place})
	}
	return about
}
