package render

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func day(n int) *timestamppb.Timestamp {
	return timestamppb.New(time.Date(2026, 1, n, 9, 0, 0, 0, time.UTC))
}

func price(amount float64, currency, period string) *forayv1.TypedValue {
	p := &forayv1.TypedValue_Price{Amount: amount, Currency: currency, Unit: "seat", Period: period}
	return &forayv1.TypedValue{Value: &forayv1.TypedValue_Price_{Price: p}}
}

func number(amount float64, unit string) *forayv1.TypedValue {
	n := &forayv1.TypedValue_Number{Amount: amount, Unit: unit}
	return &forayv1.TypedValue{Value: &forayv1.TypedValue_Number_{Number: n}}
}

const filler = "Every plan comes with a trial of thirty days, and you can cancel at any time."

// matrixRun is a complete run of n subjects by 8 aspects, each with the given number of quotes.
func matrixRun(n, quotes int) *forayv1.Run {
	run := &forayv1.Run{
		Id: "weekly-07", TraceId: strings.Repeat("4b", 16), Status: forayv1.RunStatus_RUN_STATUS_COMPLETE,
		Model: "openai/small", CreatedAt: day(12), Elapsed: durationpb.New(94 * time.Second),
		Study: &forayv1.Study{Goal: "Compare scheduling tools for a chain of clinics"},
		Usage: &forayv1.Usage{ModelCalls: 9, ToolCalls: 31, InputTokens: 20400, OutputTokens: 1900, CostMicros: 40_000},
	}
	for _, q := range []string{
		"Price of the team plan?", "Single sign-on?", "Storage included", "Latest release",
		"What is the product?", "Where is data hosted?", "Support hours", "Integrations",
	} {
		run.Study.Aspects = append(run.Study.Aspects, &forayv1.Aspect{Question: q})
	}
	for i := range n {
		name := fmt.Sprintf("Vendor %d", i+1)
		if i < 5 {
			name = []string{"Acme", "Birch", "Cédar", "Dune", "Elm"}[i]
		}
		site := fmt.Sprintf("https://vendor%d.example", i+1)
		run.Study.Subjects = append(run.Study.Subjects, &forayv1.Subject{Name: name, Site: site})
		cost := float64((15+i*94)%100 + i%3*50)
		space := float64(1000 / (i%9 + 1))
		date := fmt.Sprintf("2025-%02d-14", i*5%12+1)
		for j, v := range []struct {
			text  string
			typed *forayv1.TypedValue
		}{
			{fmt.Sprintf("$%g per seat per month", cost), price(cost, "USD", "month")},
			{"Yes, through SAML", &forayv1.TypedValue{Value: &forayv1.TypedValue_Yes{Yes: true}}},
			{fmt.Sprintf("%g GB", space), number(space, "GB")},
			{date, &forayv1.TypedValue{Value: &forayv1.TypedValue_Date{Date: date}}},
			{"Online booking and staff rotas for clinics with several sites", nil},
			{"Frankfurt and Dublin", nil},
			{"Weekdays, 8:00 to 18:00", nil},
			{"Outlook, Google Calendar and Stripe", nil},
		} {
			f := &forayv1.Finding{
				Id: fmt.Sprintf("f%d", len(run.Findings)+1), Subject: name, Aspect: run.Study.Aspects[j].Question,
				Status: forayv1.FindingStatus_FINDING_STATUS_SUPPORTED, Origin: forayv1.Origin_ORIGIN_MODEL,
				Value: v.text, TypedValue: v.typed, PagesRead: 14,
			}
			for k := range quotes {
				page := []string{"Pricing", "Security", "Product"}[(j+k)%3]
				f.Evidence = append(f.Evidence, &forayv1.Evidence{
					Quote:   name + " Team: " + v.text + ". " + filler,
					Context: "Plans > Team", Title: page + " – " + name, Url: site + "/" + strings.ToLower(page),
					FetchedAt: day(12), Sha256: strings.Repeat("a", 64), Party: forayv1.Party_PARTY_VENDOR,
				})
			}
			run.Findings = append(run.Findings, f)
		}
	}
	return run
}

// weeklyRun is a partial rerun of five subjects with every status and mark.
func weeklyRun() *forayv1.Run {
	run := matrixRun(5, 1)
	run.Status = forayv1.RunStatus_RUN_STATUS_PARTIAL
	run.Since = "weekly-06"
	run.SinceAt = day(5)
	run.Labels = map[string]string{"demo": "1"}
	run.Sites = map[string]string{"Birch": "https://birch.example/"}
	run.Notices = []string{"Rows 4 and 9 both name Acme and were merged."}
	f := run.Findings
	empty := func(f *forayv1.Finding, status forayv1.FindingStatus, reason string) {
		f.Status = status
		f.Reason = reason
		f.Value = ""
		f.TypedValue = nil
		f.Evidence = nil
	}
	empty(f[9], forayv1.FindingStatus_FINDING_STATUS_NOT_FOUND, "")
	empty(f[23], forayv1.FindingStatus_FINDING_STATUS_OUT_OF_BUDGET, "the cost cap was reached")
	for _, blocked := range f[24:32] {
		empty(blocked, forayv1.FindingStatus_FINDING_STATUS_BLOCKED, "robots.txt disallows the site")
	}
	f[13].Origin = forayv1.Origin_ORIGIN_PINNED
	f[13].SourceChanged = true
	f[32].Stale = true
	f[32].Reason = "the site answered 503"
	f[6].Status = forayv1.FindingStatus_FINDING_STATUS_CONFLICTING
	f[6].Value = "Weekdays, or around the clock"
	f[6].Evidence = append(f[6].Evidence, &forayv1.Evidence{
		Quote: "Acme answers the phone around the clock.", Url: "https://review.example/guide.pdf",
		Title: "Buyer's guide", Page: 3,
		FetchedAt: day(12), PublishedAt: day(2), Party: forayv1.Party_PARTY_THIRD_PARTY,
	})
	before := proto.CloneOf(f[0])
	before.Value = "$12 per seat per month"
	before.TypedValue = price(12, "USD", "month")
	before.Evidence[0].Quote = "Team costs $12 per seat per month."
	before.Evidence[0].FetchedAt = day(5)
	run.Changes = []*forayv1.Change{{Before: before, After: f[0]}}
	run.Takeaways = []*forayv1.Takeaway{
		{Text: "Birch has the cheapest team plan, ahead of Acme.", Findings: []string{"f9", "f1"}, Inference: true},
		{Text: "Acme hosts data in Frankfurt and Dublin.", Findings: []string{"f6"}},
	}
	run.Tasks = []*forayv1.TaskState{
		{Spec: &forayv1.TaskSpec{Id: "search-1", Subject: "Acme"}, Status: forayv1.TaskStatus_TASK_STATUS_DONE},
		{
			Spec: &forayv1.TaskSpec{Id: "search-5", Subject: "Elm"}, Status: forayv1.TaskStatus_TASK_STATUS_FAILED,
			Error: "gave up after 3 attempts",
		},
	}
	return run
}

// plainRun answers a goal that is not a matrix, with no model.
func plainRun() *forayv1.Run {
	run := matrixRun(1, 2)
	run.Model = ""
	run.Usage = &forayv1.Usage{ToolCalls: 4}
	run.Study = &forayv1.Study{Goal: "What does Acme cost?"}
	run.Findings = run.Findings[:2]
	for _, f := range run.Findings {
		f.Subject = ""
		f.Status = forayv1.FindingStatus_FINDING_STATUS_EXCERPT
		f.Origin = forayv1.Origin_ORIGIN_RETRIEVAL
		f.TypedValue = nil
	}
	return run
}

// runSaying puts text in every field that a page, a model or a user fills.
func runSaying(text string) *forayv1.Run {
	f := &forayv1.Finding{
		Id: "f1", Subject: text, Aspect: text, Value: text, Reason: text, Stale: true, TypedValue: number(1, text),
		Status:   forayv1.FindingStatus_FINDING_STATUS_SUPPORTED,
		Evidence: []*forayv1.Evidence{{Quote: text, Context: text, Title: text, Url: "javascript:" + text}},
	}
	f.Refused = []*forayv1.Refusal{{Value: text, Reason: text, Evidence: f.Evidence}}
	f.Searched = &forayv1.Searched{Read: []string{"javascript:" + text}, Words: []string{text}}
	part := &forayv1.Part{Value: text, Formula: text, Evidence: []int32{0, 7}}
	f.Parts = []*forayv1.Part{part, part}
	tabled := proto.CloneOf(f)
	tabled.Aspect = "Table"
	tabled.Formula = text
	tabled.TypedValue = &forayv1.TypedValue{Value: &forayv1.TypedValue_Table_{Table: &forayv1.TypedValue_Table{
		Columns: []string{text, text + "2", "Lacking"}, Rows: []*forayv1.TypedValue_Table_Row{{Cells: f.Parts}, {}},
	}}}
	return &forayv1.Run{
		Id: text, Model: text, Error: text, StopReason: text, Since: text, Notices: []string{text},
		Sites: map[string]string{text: "x" + text},
		Study: &forayv1.Study{
			Goal: text, Language: text, Find: &forayv1.Find{What: text, Criteria: []string{text}},
			Subjects: []*forayv1.Subject{{Name: text}}, Aspects: []*forayv1.Aspect{{Question: text}, {Question: "Table"}},
		},
		Findings: []*forayv1.Finding{f, f, tabled}, Changes: []*forayv1.Change{{Before: f, After: f}},
		Takeaways: []*forayv1.Takeaway{{Text: text, Findings: []string{"f1"}}},
		Brief: &forayv1.WrittenBrief{
			Title: text, OpenQuestions: []string{text}, Dropped: []*forayv1.WrittenBrief_Dropped{{Text: text, Reason: text}},
			Sections: []*forayv1.BriefSection{
				{Opening: true, Sentences: []*forayv1.Sentence{says(text, "f1"), says(text+"!", "f1")}},
				{Heading: text, Sentences: []*forayv1.Sentence{says(text, "f1"), {Text: text, Row: text, Column: text}}},
			},
		},
		Discovery: &forayv1.Discovery{StopReason: text, Candidates: []*forayv1.Candidate{
			{Name: text, Subject: text, Criteria: []*forayv1.Finding{f}, Identity: f.Evidence[0]},
			{Name: text, Site: "javascript:" + text, Reason: text, Mentions: f.Evidence},
		}},
		Tasks: []*forayv1.TaskState{
			{Spec: &forayv1.TaskSpec{Id: text}, Status: forayv1.TaskStatus_TASK_STATUS_SKIPPED, Error: text},
		},
	}
}

// written writes run and returns the path of one of its files.
func written(t testing.TB, run *forayv1.Run, name string) string {
	t.Helper()
	dir := t.TempDir()
	if _, err := Write(dir, run); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(dir, name)
}

func read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func wantInOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		_, rest, found := strings.Cut(text, part)
		if !found {
			t.Fatalf("%q is missing or out of order", part)
		}
		text = rest
	}
}
