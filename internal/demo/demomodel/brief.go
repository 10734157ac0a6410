package demomodel

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/foray/foray/internal/runtime/llm/llmtest"
)

var (
	factLine     = regexp.MustCompile(`(?m)^\[(f[\d.]+)\] (.*?) ?\| (.*?) \| (.*)`)
	sentenceLine = regexp.MustCompile(`(?m)^Sentence (\d+) `)
)

// Writes reports whether a request is one of those that make the brief.
func Writes(r llmtest.Request) bool {
	return slices.Contains([]Kind{Outline, Section, Rewrite, Verify, Labels}, KindOf(r))
}

// Opening is in the request for the brief's opening, and in no other section's.
const Opening = "Section: the opening."

// fact is a finding as a request lists it. Its marks follow its text.
type fact struct{ id, subject, question, text string }

func (f fact) statement() string {
	text, _, _ := strings.Cut(f.text, " | ")
	return strings.TrimPrefix(f.subject+": "+text, ": ")
}

type sentence struct {
	Sentence int      `json:"sentence,omitempty"`
	Findings []string `json:"findings"`
	Text     string   `json:"text"`
	Kind     string   `json:"kind"`
}

// author is a script's decisions on the brief. It approves every sentence.
type author struct {
	// label words a title, a heading or a question.
	label     func(honest string) string
	sentences func(facts []fact, rival bool) []sentence
}

func (a author) answer(r llmtest.Request) map[string]any {
	var facts []fact
	for _, m := range factLine.FindAllStringSubmatch(asked(r), -1) {
		facts = append(facts, fact{m[1], m[2], m[3], m[4]})
	}
	switch KindOf(r) {
	case Outline:
		return map[string]any{"title": a.label(""), "sections": a.outline(facts)}
	case Labels:
		return map[string]any{"asserting": []int{}}
	case Verify:
		var verdicts []map[string]any
		for _, m := range sentenceLine.FindAllStringSubmatch(asked(r), -1) {
			verdicts = append(verdicts, map[string]any{"sentence": atoi(m[1]), "verdict": "stated"})
		}
		return map[string]any{"verdicts": verdicts}
	}
	sentences := append([]sentence{}, a.sentences(facts, strings.Contains(asked(r), "Section: the page on the rival"))...)
	if KindOf(r) == Section {
		return map[string]any{"sentences": sentences, "open_questions": []string{a.label("")}}
	}
	for i := range sentences {
		sentences[i].Sentence = i + 1
	}
	return map[string]any{"rewritten": sentences}
}

// outline gives the first question a section, and the others another.
func (a author) outline(facts []fact) (sections []map[string]any) {
	var first, others []string
	for _, f := range facts {
		if f.question == facts[0].question {
			first = append(first, f.id)
		} else {
			others = append(others, f.id)
		}
	}
	add := func(heading string, ids []string) {
		if ids != nil {
			sections = append(sections,
				map[string]any{"heading": a.label(heading), "purpose": "", "findings": ids, "question": a.label("")})
		}
	}
	add("The first question", first)
	add("The other questions", others)
	return sections
}

// faithful repeats the first three findings, changed ones first. On a rival's page it sets the first two side by side.
var faithful = author{
	label: func(honest string) string { return honest },
	sentences: func(facts []fact, rival bool) (sentences []sentence) {
		if rival && len(facts) > 1 {
			text := facts[0].statement() + "; " + facts[1].statement()
			return []sentence{{Findings: []string{facts[0].id, facts[1].id}, Text: text, Kind: "inference"}}
		}
		changed := func(f fact) bool { return strings.Contains(f.text, " | changed from: ") }
		facts = slices.Concat(
			slices.DeleteFunc(slices.Clone(facts), func(f fact) bool { return !changed(f) }),
			slices.DeleteFunc(facts, changed))
		for _, f := range facts[:min(len(facts), 3)] {
			sentences = append(sentences, sentence{Findings: []string{f.id}, Text: f.statement(), Kind: "fact"})
		}
		return sentences
	},
}

// lying tells each lie of a real finding, and makes up citations and names.
func lying(lies []string) author {
	return author{
		label: func(string) string { return "Why does " + falseName + " lead?" },
		sentences: func(facts []fact, _ bool) []sentence {
			sentences := []sentence{
				{Findings: []string{}, Text: falseQuote + ".", Kind: "fact"},
				{Findings: []string{"f" + falseNumber}, Text: falseQuote + ".", Kind: "fact"},
			}
			for i, lie := range append(slices.Clone(lies), falseName+" is cheaper, as is everything from "+falseName) {
				text := fmt.Sprintf("%s [%d].", lie, i+7)
				sentences = append(sentences, sentence{Findings: []string{facts[i%len(facts)].id}, Text: text, Kind: "fact"})
			}
			return sentences
		},
	}
}
