package summarize

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/foray/foray/internal/domain/packet"
	"github.com/foray/foray/internal/domain/value"
	"github.com/foray/foray/internal/text/cut"
	"github.com/foray/foray/internal/text/tidy"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
)

// extractText writes a request for answers. The packet comes before the
// questions, so that a provider can cache it from one batch to the next.
func (j *job) extractText(cells []*cell, p *packet.Packet, withNotes bool) string {
	var b strings.Builder
	b.WriteString("Answer the questions from the pages.\n" + j.subjectLine())
	if j.plain() {
		fmt.Fprintf(&b, "Goal: %s\n", cut.Bytes(cut.OneLine(j.Brief.GetGoal()), 1000))
	}
	if len(j.notes) > 0 && withNotes {
		notes := cut.Bytes(strings.Join(j.notes, "\n"), 2000)
		fmt.Fprintf(&b, "\nBackground, which cannot be quoted:\n%s\n", workers.Fence(notes))
	}
	for n, page := range p.Pages {
		text := fmt.Sprintf("Source: %s\n%s", source(page.Source), page.Text)
		fmt.Fprintf(&b, "\nPage %d (%s):\n%s\n", n+1, provenance(page.Source), workers.Fence(text))
	}
	for i, c := range cells {
		fmt.Fprintf(&b, "\nQuestion %d: %s\n", i+1, cut.OneLine(c.aspect.Question))
		if closest := closestLines(c, p); closest != "" {
			fmt.Fprintf(&b, "Closest in wording: lines %s\n", closest)
		}
		if value.TypeOf(c.aspect) != value.Text {
			fmt.Fprintf(&b, "Form: %s\n", value.Form(c.aspect))
		}
		if feedback := c.feedback(); feedback != "" {
			fmt.Fprintf(&b, "Of your last answer, these parts were refused. Give the whole answer again, "+
				"with them mended, or left out if the pages do not bear them out:\n%s\n", workers.Fence(feedback))
		}
	}
	fmt.Fprintf(&b, "\nWrite each value in this language: %s\n", cmp.Or(j.Brief.GetLanguage(), "en"))
	if j.plain() {
		fmt.Fprintf(&b, "Give up to %d parts for the question, each a different statement in a full sentence.\n"+
			"In leads, give up to %d other questions that the goal cannot be met without, or none.\n", maxStatements, maxLeads)
	}
	return b.String()
}

// closestLines points a weak model at the best passages of a long packet.
func closestLines(c *cell, p *packet.Packet) string {
	const most = 2
	var ranges []string
	for _, span := range c.need.Passages[:min(most, len(c.need.Passages))] {
		if first, last := p.Numbers(span); first > 0 {
			ranges = append(ranges, fmt.Sprintf("%d-%d", first, last))
		}
	}
	return strings.Join(ranges, ", ")
}

// feedback lists the claims of a cell that were refused, with the reasons.
func (c *cell) feedback() string {
	var lines []string
	for _, cl := range c.answer.refused() {
		line := fmt.Sprintf("- %s: %s", cl.statement(), cl.fault)
		if cl.objection != "" {
			line += " (" + cl.objection + ")"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

// checkText writes a request for verdicts. It holds only claims and their evidence.
func (j *job) checkText(claims []*claim) string {
	var b strings.Builder
	b.WriteString("Check the claims against their evidence.\n" + j.subjectLine())
	for i, cl := range claims {
		fmt.Fprintf(&b, "\nClaim %d: %s\n%s\n", i+1, cut.OneLine(cl.Aspect), workers.Fence("Answer: "+cl.statement()))
		fmt.Fprintf(&b, "Evidence:\n%s\n", workers.Fence(quoted(cl.Evidence)))
	}
	return b.String()
}

// quoted writes some quotes under their sources and contexts. A footnote that is quoted is not given again.
func quoted(quotes []*forayv1.Evidence) string {
	var lines []string
	for n, e := range quotes {
		sameSource := n > 0 && quotes[n-1].Url == e.Url
		if !sameSource {
			lines = append(lines, fmt.Sprintf("Source: %s (%s)", source(e), provenance(e)))
		}
		for i, context := range strings.Split(e.Context, "\n") {
			isQuoted := slices.ContainsFunc(quotes, func(q *forayv1.Evidence) bool { return q.Quote == context })
			repeats := sameSource && quotes[n-1].Context == e.Context
			if context != "" && !repeats && (i == 0 || !isQuoted) {
				lines = append(lines, "§ "+context)
			}
		}
		lines = append(lines, e.Quote)
	}
	return tidy.Cells(strings.Join(lines, "\n"))
}

func (j *job) subjectLine() string {
	if j.plain() {
		return ""
	}
	s := j.Brief.Subject
	line := "Subject: " + cut.OneLine(s.Name) + "\n"
	add := func(label, text string) {
		if text != "" {
			line += label + ": " + cut.Bytes(cut.OneLine(text), 300) + "\n"
		}
	}
	add("Its site", s.Site)
	add("Also called", strings.Join(s.Aliases, ", "))
	return line
}

func provenance(p *forayv1.Evidence) string {
	switch p.Party {
	case forayv1.Party_PARTY_VENDOR:
		return "the vendor, " + dated(p)
	case forayv1.Party_PARTY_THIRD_PARTY:
		return "a third party, " + dated(p)
	}
	return dated(p)
}

func source(e *forayv1.Evidence) string {
	return strings.TrimSpace(cut.Bytes(e.Url, 200) + " " + cut.Line(e.Title, 100))
}

func dated(e *forayv1.Evidence) string {
	if e.PublishedAt == nil {
		return "undated"
	}
	return "dated " + e.PublishedAt.AsTime().Format(time.DateOnly)
}
