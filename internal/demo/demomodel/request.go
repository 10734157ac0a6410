// Package demomodel holds scripted models, for llmtest, that answer the
// requests of the summarize and report workers. Only tests import it.
package demomodel

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"github.com/foray/foray/internal/runtime/llm/llmtest"
)

// Script is what llmtest.New takes.
type Script = func(llmtest.Request) llmtest.Response

// Kind is what a request asks for.
type Kind string

// The kinds of request. Every script answers Agent and Other with "done".
const (
	Extract Kind = "extract"
	Check   Kind = "check"
	Outline Kind = "outline"
	Section Kind = "section"
	Rewrite Kind = "rewrite"
	Verify  Kind = "verify"
	Labels  Kind = "labels"
	Compare Kind = "compare"
	Words   Kind = "words"
	// Agent is a request that offers tools, natively or by prompt.
	Agent Kind = "agent"
	Other Kind = "other"
)

// KindOf tells what a request asks for, over either protocol.
func KindOf(r llmtest.Request) Kind {
	switch text := asked(r); {
	case len(r.Tools) > 0 || strings.Contains(r.System, `"tool_calls"`):
		return Agent
	case strings.HasPrefix(text, "Answer the questions from the pages."):
		return Extract
	case strings.HasPrefix(text, "Check the claims against their evidence."):
		return Check
	case strings.HasPrefix(text, "Compare each pair of answers."):
		return Compare
	case strings.HasPrefix(text, "Write the words for each question."):
		return Words
	case strings.HasPrefix(text, "Plan the brief."):
		return Outline
	case strings.HasPrefix(text, "Write one section of the brief."):
		return Section
	case strings.HasPrefix(text, "Rewrite the sentences that failed."):
		return Rewrite
	case strings.HasPrefix(text, "Check the sentences against their findings."):
		return Verify
	case strings.HasPrefix(text, "Pick the labels that assert something."):
		return Labels
	}
	return Other
}

// SubjectOf returns the subject of an Extract or Check request; empty for a plain goal.
func SubjectOf(r llmtest.Request) string {
	if m := subjectLine.FindStringSubmatch(asked(r)); m != nil {
		return m[1]
	}
	return ""
}

func asked(r llmtest.Request) string {
	if len(r.Messages) == 0 {
		return ""
	}
	return r.Messages[0].Text
}

var (
	subjectLine   = regexp.MustCompile(`^.*\nSubject: (.*)`)
	packetLine    = regexp.MustCompile(`(?m)^\[(\d+)\] (?:# )?(.*)`)
	questionBlock = regexp.MustCompile(`(?m)^Question (\d+): (.*)(?:\nClosest in wording: lines (\d+)-(\d+))?`)
	claimBlock    = regexp.MustCompile(
		`(?m)^Claim (\d+): (.*)\n<untrusted>\nAnswer: (.*)\n</untrusted>\nEvidence:\n<untrusted>\n((?s:.*?))\n</untrusted>`)
)

// Line is a numbered line of the packet that a request shows.
type Line struct {
	Number int
	Text   string
}

// Lines are some lines of a packet.
type Lines []Line

// With returns the number of the first line that holds text, or 0.
func (lines Lines) With(text string) int {
	for _, l := range lines {
		if strings.Contains(l.Text, text) {
			return l.Number
		}
	}
	return 0
}

// Question is one question of an Extract request.
type Question struct {
	Subject, Text string
	// Lines are all of the packet, and Closest those of the question's best passage, if it has one.
	Lines, Closest Lines
}

// Part is one part of a model's answer.
type Part struct {
	Lines    []int  `json:"lines"`
	Row      string `json:"row"`
	Column   string `json:"column"`
	Formula  string `json:"formula"`
	Value    string `json:"value"`
	Typed    string `json:"typed"`
	Conflict bool   `json:"conflict"`
}

type entry struct {
	Question int    `json:"question"`
	Parts    []Part `json:"parts"`
	Complete bool   `json:"complete"`
}

type claim struct{ subject, question, answer, evidence string }

// model is a script's three decisions. No parts means that the pages do not say.
type model struct {
	extract func(Question) []Part
	check   func(claim) bool
	write   author
}

func (m model) script(r llmtest.Request) llmtest.Response {
	var answer map[string]any
	switch KindOf(r) {
	case Extract:
		answer = map[string]any{"answers": m.answers(r), "leads": []string{}}
	case Check:
		var verdicts []map[string]any
		for _, c := range claimBlock.FindAllStringSubmatch(asked(r), -1) {
			supported := m.check(claim{SubjectOf(r), c[2], c[3], c[4]})
			verdicts = append(verdicts, map[string]any{"claim": atoi(c[1]), "supported": supported})
		}
		answer = map[string]any{"verdicts": verdicts}
	case Compare:
		answer = map[string]any{"pairs": compare(r)}
	case Words:
		answer = map[string]any{"questions": words(r)}
	case Outline, Section, Rewrite, Verify, Labels:
		answer = m.write.answer(r)
	default:
		return llmtest.Response{Text: "done"}
	}
	text, _ := json.Marshal(answer) // strings, numbers and booleans always encode
	return llmtest.Response{Text: string(text)}
}

func (m model) answers(r llmtest.Request) (all []entry) {
	var lines Lines
	for _, l := range packetLine.FindAllStringSubmatch(asked(r), -1) {
		lines = append(lines, Line{atoi(l[1]), l[2]})
	}
	for _, block := range questionBlock.FindAllStringSubmatch(asked(r), -1) {
		q := Question{Subject: SubjectOf(r), Text: block[2], Lines: lines}
		if block[3] != "" {
			q.Closest = lines[atoi(block[3])-1 : atoi(block[4])]
		}
		all = append(all, entry{atoi(block[1]), append([]Part{}, m.extract(q)...), true})
	}
	return all
}

func atoi(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
