package summarize

import (
	"math"
	"slices"
	"strings"

	"github.com/foray/foray/internal/domain/value"
	"github.com/foray/foray/internal/text/sentence"
	"github.com/foray/foray/internal/text/tidy"
	"github.com/foray/foray/internal/text/token"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// maxCardChars bounds how much of a card an excerpt gives as its value.
const maxCardChars = 240

// excerpt holds the pages' text alone. The reason must not hold a model's.
func (j *job) excerpt(c *cell, reason string, quotes []*forayv1.Evidence) *forayv1.Finding {
	f := j.finding(c, forayv1.FindingStatus_FINDING_STATUS_EXCERPT, reason)
	f.Evidence = quotes[:min(len(quotes), j.maxQuotes())]
	f.Value = matched(c.aspect, f.Evidence[0])
	return f
}

// matched returns the card, the row or the sentence of a passage that bears most on an aspect.
func matched(aspect *forayv1.Aspect, p *forayv1.Evidence) string {
	best := bestSentence(aspect.Question+" "+strings.Join(aspect.Words, " "), p)
	for _, row := range p.Place.GetRows() {
		isBest := strings.TrimSpace(strings.Join(row.Cells, "\t")) == strings.TrimSpace(best)
		if isBest && len(p.Place.Columns) == len(row.Cells) {
			return labelled(row, p.Place.Columns)
		}
	}
	card := p.Place.GetCard()
	if card == "" {
		return tidy.Cells(best)
	}
	lines := slices.DeleteFunc(sentence.Split(p.Quote), func(line string) bool { return line == card })
	whole := tidy.Cells(card + ": " + strings.Join(lines, " · "))
	if short := value.PrefixChars(whole, maxCardChars); short == whole {
		return whole
	}
	return tidy.Cells(card + ": " + best)
}

// labelled writes a row with each value beside its column's name.
func labelled(row *forayv1.Place_Row, columns []*forayv1.Place_Column) string {
	var cells []string
	for i, text := range row.Cells {
		name := strings.Join(columns[i].Path, " / ")
		if text != "" && i > 0 && name != "" {
			cells = append(cells, name+": "+text)
		} else if text != "" {
			cells = append(cells, text)
		}
	}
	return strings.Join(cells, " | ")
}

// bestSentence returns the sentence or row that shares most with the question.
// A heading or a question says nothing by itself, so it lends its words to the
// sentence after it.
func bestSentence(question string, p *forayv1.Evidence) string {
	asked := slices.Compact(slices.Sorted(slices.Values(token.Stems(question))))
	best := ""
	bestScore := math.Inf(-1)
	lent := 0.0
	for _, s := range sentence.Split(p.Quote) {
		score := overlap(asked, token.Stems(s))
		if strings.Contains(p.Context, s) || strings.HasSuffix(s, "?") || strings.HasSuffix(s, "？") {
			lent = score / 2
			score = -1
		} else {
			score += lent
			lent = 0
		}
		if score > bestScore {
			best = s
			bestScore = score
		}
	}
	return best
}

// overlap scores the stems that a sentence shares with a question. Short ones
// count for less, as they are mostly function words.
func overlap(asked, stems []string) float64 {
	score := 0
	for _, stem := range asked {
		if slices.Contains(stems, stem) {
			score += min(len(stem), 4) * min(len(stem), 4)
		}
	}
	return float64(score)
}
