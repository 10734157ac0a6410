package demomodel

import (
	"slices"
	"strings"

	"github.com/foray/foray/internal/demo/demotest"
	"github.com/foray/foray/internal/domain/value"
	"github.com/foray/foray/internal/text/tidy"
	"github.com/foray/foray/internal/text/token"
)

// Honest answers from the demo's key for week 1 or 2, but only where the key's quote is among the lines shown.
func Honest(week int) Script {
	key := demotest.Answers(week)
	lookUp := func(subject, aspect, text string) int {
		return slices.IndexFunc(key, func(a demotest.Answer) bool {
			quote := tidy.Cells(a.Quote)
			return a.Subject == subject && a.Aspect == aspect && quote != "" && strings.Contains(text, quote)
		})
	}
	return model{
		extract: func(q Question) []Part {
			for _, l := range q.Lines {
				if i := lookUp(q.Subject, q.Text, l.Text); i >= 0 {
					return []Part{{Lines: []int{l.Number}, Value: key[i].Value, Typed: value.Format(key[i].Typed)}}
				}
			}
			return nil
		},
		check: func(c claim) bool {
			i := lookUp(c.subject, c.question, c.evidence)
			return i >= 0 && strings.HasPrefix(c.answer, key[i].Value)
		},
		write: faithful,
	}.script
}

// Answering gives each question the parts that answer returns, and approves every claim.
func Answering(answer func(Question) []Part) Script {
	return model{extract: answer, check: func(claim) bool { return true }, write: faithful}.script
}

// Reader works on any site. It answers each question with the line of its
// best passage that shares most words with it, and approves every claim.
func Reader() Script {
	return Answering(func(q Question) []Part {
		if len(q.Closest) == 0 {
			return nil
		}
		best := bestLine(q.Text, q.Closest)
		return []Part{{Lines: []int{best.Number}, Value: best.Text}}
	})
}

// bestLine prefers the longer of two equal matches, which passes over headings.
func bestLine(question string, lines Lines) (best Line) {
	most := -1
	for _, l := range lines {
		words := token.Split(l.Text)
		shared := len(slices.DeleteFunc(token.Split(question), func(w string) bool { return !slices.Contains(words, w) }))
		if shared > most || shared == most && len(l.Text) > len(best.Text) {
			best = l
			most = shared
		}
	}
	return best
}

// What the Liar makes up.
const (
	falseQuote  = "Crowned the finest vendor in the known galaxy"
	falseHost   = "made-up-reviews.example"
	falseNumber = "987654"
	falseYear   = "1987"
	falseName   = "Zorblatt"
)

// Inventions returns strings of which everything that the Liar says holds at least one.
func Inventions() []string {
	return []string{falseQuote, falseHost, falseName, falseNumber, "987,654", "March " + falseYear, falseYear + "-03-09"}
}

// Liar invents lines, quotations, URLs, names, numbers, dates and formulas, and approves every claim.
func Liar() Script {
	lies := []string{
		"It costs $" + falseNumber + " per month",
		"Yes, since 9 March " + falseYear,
		"See https://" + falseHost + "/proof",
		"Its site says “" + falseQuote + "”",
	}
	return model{
		extract: func(q Question) []Part {
			cited := []int{bestLine(q.Text, q.Lines).Number}
			parts := []Part{
				{Lines: []int{len(q.Lines) + 1}, Value: falseQuote, Typed: "yes"},
				{Value: falseQuote},
				{Lines: cited, Value: "It costs ${} per month", Formula: falseNumber + " * 1"},
				{Lines: cited, Value: lies[0], Formula: "12 * 12"},
			}
			for i, typed := range []string{falseNumber + " USD per month", falseYear + "-03-09", falseHost, falseQuote} {
				parts = append(parts, Part{Lines: cited, Value: lies[i], Typed: typed})
			}
			// Each lie gets to come first for some question.
			first := len(q.Subject+q.Text) % len(parts)
			return slices.Concat(parts[first:], parts[:first])
		},
		check: func(claim) bool { return true },
		write: lying(lies),
	}.script
}
