package render

import (
	"strings"
	"testing"

	"github.com/foray/foray/internal/domain/value"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// priceRun has one aspect, a price, and a subject for each answer.
func priceRun(answers ...string) *forayv1.Run {
	aspect := &forayv1.Aspect{Question: "Price?", Type: forayv1.AspectType_ASPECT_TYPE_PRICE}
	run := matrixRun(len(answers), 0)
	run.Study.Aspects = []*forayv1.Aspect{aspect}
	run.Findings = nil
	for i, s := range run.Study.Subjects {
		run.Findings = append(run.Findings, &forayv1.Finding{
			Subject: s.Name, Aspect: aspect.Question, Status: forayv1.FindingStatus_FINDING_STATUS_SUPPORTED,
			Value: answers[i], TypedValue: value.Parse(aspect, answers[i]),
		})
	}
	return run
}

func TestAnAmountIsNeverShownWithoutItsConditions(t *testing.T) {
	t.Parallel()
	const offer = "$3 per month for the first 12 months, then $15"
	run := priceRun("$99 per month", offer, "$12 a seat a month", "Contact sales")
	run.Findings[0].Origin = forayv1.Origin_ORIGIN_DERIVED
	r, err := newReport(run)
	if err != nil {
		t.Fatal(err)
	}
	charts := r.charts()
	if len(charts) != 1 || len(charts[0].Bars) != 2 {
		t.Fatalf("got %+v", charts)
	}
	if bars := charts[0].Bars; bars[1].Note != offer || len(bars[0].Marks) != 1 || bars[0].Marks[0].Key != "derived" {
		t.Errorf("the bars are %+v", bars)
	}
	if c := charts[0]; strings.Contains(c.Detail, "Median") || c.Bars[1].Marks[0].Key != "conditional" {
		t.Errorf("the offer counts as a plain price: %+v", c)
	}
	for _, left := range run.Study.Subjects[2:] {
		if !strings.Contains(charts[0].Omitted, left.Name) {
			t.Errorf("%s is left out in silence: %q", left.Name, charts[0].Omitted)
		}
	}
	if shown, _ := openWorkbook(t, run).GetCellValue("Matrix", "B3"); shown != offer {
		t.Errorf("the workbook shows %q", shown)
	}
}

func TestWorkbookSaysWhereAnAnswerWasLookedFor(t *testing.T) {
	t.Parallel()
	run := priceRun("")
	run.Findings[0].Status = forayv1.FindingStatus_FINDING_STATUS_NOT_FOUND
	run.Findings[0].Searched = &forayv1.Searched{
		Read: []string{"https://a.example/"}, Unread: []string{"https://a.example/plans"}, Words: []string{"fee", "cost"},
	}
	rows, err := openWorkbook(t, run).GetRows("Searched")
	if err != nil || len(rows) != 2 {
		t.Fatalf("got %q, %v", rows, err)
	}
	if got := strings.Join(rows[1][3:], "|"); got != "fee; cost|https://a.example/|https://a.example/plans" {
		t.Errorf("got %q", got)
	}
}
