package render

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/foray/foray/internal/domain/brief"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func says(text string, findings ...string) *forayv1.Sentence {
	s := &forayv1.Sentence{Text: text, Paragraph: 1}
	for _, id := range findings {
		s.Citations = append(s.Citations, &forayv1.Citation{Finding: id})
	}
	return s
}

// goalRun has three questions: one with three findings, one that was not found and one with one.
func goalRun() *forayv1.Run {
	run := matrixRun(1, 1)
	run.Study = &forayv1.Study{Goal: "Should we move?"}
	run.Findings = nil
	const gain = "What do we gain?"
	for i, question := range []string{gain, gain, gain, "Hosting cost?", "Risks?"} {
		run.Findings = append(run.Findings, &forayv1.Finding{
			Id: fmt.Sprint("f", i+1), Aspect: question, Value: fmt.Sprint("Statement ", i+1),
			Status:   forayv1.FindingStatus_FINDING_STATUS_SUPPORTED,
			Evidence: []*forayv1.Evidence{{Quote: fmt.Sprint("Quote ", i+1), Url: "https://docs.example/"}},
		})
	}
	run.Findings[3] = &forayv1.Finding{
		Id: "f4", Aspect: "Hosting cost?", Status: forayv1.FindingStatus_FINDING_STATUS_NOT_FOUND,
	}
	advice := says("Move now.", "f5")
	advice.Kind = brief.Recommendation
	field := says("Many writers", "f1")
	field.Row = "Writing"
	field.Column = "After"
	run.Brief = &forayv1.WrittenBrief{
		Title: "Moving databases", OpenQuestions: []string{"Who will run it?"},
		Dropped: []*forayv1.WrittenBrief_Dropped{{Text: "It is free.", Reason: "no finding says so"}},
		Sections: []*forayv1.BriefSection{
			{Opening: true, Sentences: []*forayv1.Sentence{advice}},
			{Heading: "Gains", Sentences: []*forayv1.Sentence{says("It scales.", "f1", "f5"), field}},
		},
	}
	return run
}

func TestABriefOpensWithTheAnswerAndEndsWithTheMethod(t *testing.T) {
	t.Parallel()
	for _, file := range []string{"report.md", "report.html"} {
		text := read(t, written(t, goalRun(), file))
		wantInOrder(t, text, "Moving databases", "Should we move?", "The answer", "Move now.", "Recommendation",
			"Answered: 2 of 3", "Still open: Hosting cost?", "It scales.", "After", "Writing", "Many writers",
			"Open questions", "Hosting cost?", "Who will run it?", "For you to settle", "Appendix", "Statement 2",
			"Method", "$0.04", "It is free.", "no finding says so")
		// It heads its findings that nothing cites, and is listed in the method.
		if n := strings.Count(text, "What do we gain?"); n != 2 {
			t.Errorf("%s has the question %d times", file, n)
		}
	}
	page := markdownToHTML(t, read(t, written(t, goalRun(), "report.md")))
	wantInOrder(t, page, "Move now.", `href="#fn:1"`, "It scales.", `href="#fn:1"`, `href="#fn:2"`,
		`id="fn:1"`, "<blockquote>", "Quote 5", `id="fn:2"`, "Quote 1")

	german := goalRun()
	german.Study.Language = "de"
	wantInOrder(t, read(t, written(t, german, "report.html")),
		"Die Antwort", "Empfehlung", "2 von 3", "Offene Fragen", "Anhang")
}

func TestBriefInJSON(t *testing.T) {
	t.Parallel()
	got := decode[jsonResult](t, read(t, written(t, goalRun(), "result.json")))
	b := got.Brief
	if b.Title != "Moving databases" || !slices.Equal(b.OpenQuestions, []string{"Hosting cost?", "Who will run it?"}) ||
		len(b.Sections) != 2 || b.Sections[0].Heading != "The answer" || !b.Sections[0].Sentences[0].Inference ||
		!slices.Equal(b.Sections[1].Sentences[0].Findings, []string{"f1", "f5"}) || len(got.Dropped) != 1 {
		t.Errorf("got %+v, and dropped %v", b, got.Dropped)
	}
}

func TestABriefChartsOnlyWhatCanBeCompared(t *testing.T) {
	t.Parallel()
	for third, want := range map[string]bool{"$9 per month": true, "$0": false} {
		run := priceRun("$12 per month", "$3 per month for the first 12 months, then $15", third)
		run.Brief = &forayv1.WrittenBrief{Sections: []*forayv1.BriefSection{{Sentences: []*forayv1.Sentence{says("Prose.")}}}}
		if text := read(t, written(t, run, "report.md")); strings.Contains(text, "## Charts") != want ||
			strings.Contains(text, "█") != want {
			t.Errorf("with %s:\n%s", third, text)
		}
	}
}

func TestCodeAloneRanksPricesAndSetsThemBesideOurs(t *testing.T) {
	t.Parallel()
	const offer = "$3 per month for the first 12 months, then $15"
	run := priceRun("$12 per month", "$9 per month", offer, "")
	run.Findings[3].Status = forayv1.FindingStatus_FINDING_STATUS_NOT_FOUND
	for i, f := range run.Findings {
		f.Id = fmt.Sprint("f", i+1)
	}
	run.Study.Us = "Acme"
	for _, file := range []string{"report.md", "report.html"} {
		text := strings.ReplaceAll(read(t, written(t, run, file)), "&#43;", "+")
		wantInOrder(t, text, "In figures", "Birch 9 · Acme 12", "Not comparable: Cédar", "Not known: Dune",
			"Acme against Birch", "$12 per month", "$9 per month", "Acme +3 (+33%)",
			"Acme against Cédar", offer, "Not like for like: the price of Cédar has conditions",
			"Acme against Dune", "Not known", "Not found: Dune")
	}
}
