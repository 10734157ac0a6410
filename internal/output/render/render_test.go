package render

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func TestWriteNamesItsFiles(t *testing.T) {
	t.Parallel()
	for want, runs := range map[string][]*forayv1.Run{
		"report.md report.html result.json matrix.csv matrix.xlsx": {weeklyRun(), {Study: weeklyRun().Study}},
		"report.md report.html result.json":                        {plainRun(), {}},
	} {
		for _, run := range runs {
			dir := filepath.Join(t.TempDir(), "new", "out")
			paths, err := Write(dir, run)
			if got := strings.Join(each(paths, filepath.Base), " "); err != nil || got != want {
				t.Errorf("Write = %q, %v; want %q", got, err, want)
			}
			if left, _ := os.ReadDir(dir); len(left) != len(paths) {
				t.Errorf("the folder holds %v", left)
			}
		}
	}
}

func TestWriteGoesOnPastAFileItCannotReplace(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, "report.md"), 0o755); err != nil {
		t.Fatal(err)
	}
	paths, err := Write(dir, weeklyRun())
	if len(paths) != 4 || err == nil {
		t.Fatalf("Write = %v, %v", paths, err)
	}
	wantInOrder(t, err.Error(), "report.md", "--out")
	if left, _ := os.ReadDir(dir); len(left) != 5 {
		t.Errorf("the folder holds %v", left)
	}
}

func TestJSON(t *testing.T) {
	t.Parallel()
	run := matrixRun(1, 1)
	run.Findings = run.Findings[:1]
	run.Findings[0].Evidence[0] = &forayv1.Evidence{
		Quote: "Team costs $15.", Url: "https://acme.example/pricing", FetchedAt: day(5), Sha256: "ab",
	}
	run.Takeaways = []*forayv1.Takeaway{{Text: "Acme is cheap.", Findings: []string{"f1"}, Inference: true}}
	for want, run := range map[string]*forayv1.Run{
		`{"format": 1, "run_id": "weekly-07", "trace_id": "4b4b4b4b4b4b4b4b4b4b4b4b4b4b4b4b",
		"status": "complete", "stop_reason": "",
		"goal": "Compare scheduling tools for a chain of clinics", "model": "openai/small",
		"takeaways": [{"text": "Acme is cheap.", "findings": ["f1"], "inference": true}], "brief": null,
		"usage": {"model_calls": 9, "tool_calls": 31, "input_tokens": 20400, "output_tokens": 1900, "cost_usd": 0.04,
			"billed_usd": 0.04, "unconfirmed_usd": 0, "unconfirmed_calls": 0},
		"findings": [{"id": "f1", "key": "",
			"subject": "Acme", "aspect": "Price of the team plan?", "status": "supported", "reason": "",
			"value": "$15 per seat per month",
			"typed_value": {"amount": 15, "currency": "USD", "unit": "seat", "period": "month"},
			"origin": "model", "stale": false, "pages_read": 14,
			"partial": false, "formula": "", "parts": [], "refused": [],
			"evidence": [{"quote": "Team costs $15.", "url": "https://acme.example/pricing",
				"fetched_at": "2026-01-05T09:00:00Z", "sha256": "ab"}]}],
		"changes": [], "gaps": [], "unread": [], "page_changes": [], "notices": []}`: run,

		`{"format": 1, "run_id": "", "trace_id": "", "status": "running", "stop_reason": "",
		"goal": "", "model": "none", "takeaways": [], "brief": null,
		"usage": {"model_calls": 0, "tool_calls": 0, "input_tokens": 0, "output_tokens": 0, "cost_usd": null,
			"billed_usd": null, "unconfirmed_usd": null, "unconfirmed_calls": 0},
		"findings": [{"id": "", "key": "", "subject": "", "aspect": "", "status": "pending", "reason": "",
			"value": "", "typed_value": null,
			"origin": "retrieval", "stale": false, "pages_read": 0,
			"partial": false, "formula": "", "parts": [], "refused": [], "evidence": []}],
		"changes": [], "gaps": [], "unread": [], "page_changes": [], "notices": []}`: {
			Usage: &forayv1.Usage{CostUnknown: true}, Findings: []*forayv1.Finding{{TypedValue: number(math.NaN(), "")}},
		},
	} {
		var out strings.Builder
		if err := JSON(&out, run); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(decode[any](t, want), decode[any](t, out.String())); diff != "" {
			t.Error(diff)
		}
	}
}

func decode[T any](t *testing.T, text string) (v T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &v); err != nil {
		t.Fatal(err)
	}
	return v
}

func TestChanges(t *testing.T) {
	t.Parallel()
	added := &forayv1.Finding{Subject: "New\x1b[2J", Status: forayv1.FindingStatus_FINDING_STATUS_NOT_FOUND}
	changes := append(weeklyRun().Changes, &forayv1.Change{After: added})
	var text, data, none strings.Builder
	if DiffText(&text, &forayv1.DiffRunsResponse{Changes: changes}) != nil ||
		ChangesJSON(&data, &forayv1.Run{Changes: changes}) != nil || ChangesJSON(&none, &forayv1.Run{}) != nil {
		t.Fatal("writing failed")
	}
	wantInOrder(t, text.String(), "Acme: Price", "before  $12", "Team costs $12", "2026-01-05",
		"after   $15", "2026-01-12", "New[2J", "(not found)", "2 changes.")
	got := decode[jsonResult](t, data.String()).Changes
	if len(got) != 2 || got[0].Before != "$12 per seat per month" ||
		got[0].AfterEvidence[0].FetchedAt != "2026-01-12T09:00:00Z" || got[1].BeforeStatus != "" {
		t.Errorf("changes = %+v", got)
	}
	wantInOrder(t, none.String(), `"changes": []`)
}

func TestReportsSayTheSame(t *testing.T) {
	t.Parallel()
	stopped := matrixRun(2, 1)
	stopped.Status = forayv1.RunStatus_RUN_STATUS_WAITING
	stopped.StopReason = "cost"
	stopped.Findings = stopped.Findings[:8]
	stopped.Usage.CostUnknown = true
	stopped.Since = "monday"
	stopped.Findings = append(stopped.Findings, &forayv1.Finding{
		Aspect: "Who leads?", Value: "Nobody", Status: forayv1.FindingStatus_FINDING_STATUS_EXCERPT,
	})
	german := weeklyRun()
	german.Study.Language = "de-CH"
	for name, c := range map[string]struct {
		run  *forayv1.Run
		want []string
	}{
		"rerun": {weeklyRun(), []string{
			"Partial", "is fictional", "cheapest", "Inference", "29 of 40",
			"weekly-06", "Team costs $12", "2026-01-05", "2026-01-12", "Assumed site: birch.example",
			"Not found", "Pinned", "Source changed",
			"Stale", "Dune", "All aspects", "robots.txt", "search-5", "3 attempts", "were merged", "$0.04",
		}},
		"no model": {plainRun(), []string{
			"would add checked values", "Answered", "0 of 2", "Single sign-on?", "Excerpt",
		}},
		"unfinished": {stopped, []string{
			"has not finished", "limit: Cost", "8 of 16", "Not compared: ", "Pending",
			"Other findings", "Nobody", "Gaps", "At least $0.04",
		}},
		"German": {german, []string{"29 von 40", "Änderungen", "Team costs $12", "Nicht gefunden", "22.300"}},
	} {
		for _, file := range []string{"report.md", "report.html"} {
			t.Run(name+" "+file, func(t *testing.T) { wantInOrder(t, read(t, written(t, c.run, file)), c.want...) })
		}
	}
}

func TestNotFoundIsNeverNo(t *testing.T) {
	t.Parallel()
	run := matrixRun(1, 1)
	f := run.Findings[1]
	f.Status = forayv1.FindingStatus_FINDING_STATUS_NOT_FOUND
	f.Value = "No"
	f.TypedValue = &forayv1.TypedValue{Value: &forayv1.TypedValue_Yes{}}
	for _, file := range []string{"report.md", "report.html", "matrix.csv"} {
		text := read(t, written(t, run, file))
		if regexp.MustCompile(`\bNo\b[^ ]|\bNo \W`).MatchString(text) || !strings.Contains(text, "Not found") {
			t.Errorf("%s shows not_found as No", file)
		}
	}
}

func TestCharts(t *testing.T) {
	t.Parallel()
	for want, values := range map[string][]*forayv1.TypedValue{
		"20.00 0.00%+100.00% 9.50 0.00%+47.50% 0.00 0.00%+0.00%": {
			price(9.5, "USD", "month"), price(0, "", ""), price(20, "USD", "month"),
		},
		"3 25.00%+75.00% −1 0.00%+25.00%": {
			number(-1, "GB"), number(3, "gb"), number(math.Inf(1), "GB"),
		},
		"No chart, because the units differ: USD / seat / month; USD / seat / year": {
			price(9, "USD", "month"), price(90, "USD", "year"),
		},
		"30 0.00%+100.00% 15 0.00%+50.00% 3 0.00%+10.00%":  {number(30, "day"), number(15, "days"), number(3, "Tage")},
		"10 0.00%+100.00% 1 0.00%+10.00%":                  {number(1, "user"), number(10, "seats")},
		"No chart, because the units differ: days; months": {number(30, "day"), number(1, "month")},
		"2,000 0.00%+100.00% 500 0.00%+25.00%":             {number(500, "GB"), number(2, "TB")},
		"":                                                 {number(1, "GB"), nil},
	} {
		run := matrixRun(len(values), 0)
		for i, v := range values {
			run.Findings[8*i].TypedValue = v
			run.Findings[8*i+2].TypedValue = nil
		}
		r, err := newReport(run)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, c := range r.Charts {
			got = each(c.Bars, func(b bar) string { return b.Value + " " + b.X + "+" + b.Width })
			if len(got) == 0 {
				got = []string{c.Detail}
			}
		}
		if got := strings.Join(got, " "); got != want {
			t.Errorf("chart = %q, want %q", got, want)
		}
	}
}

// Not parallel: it reads the whole process's allocations.
func TestMemoryIsLinear(t *testing.T) {
	allocated := func(subjects int) uint64 {
		run := matrixRun(subjects, 1)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		written(t, run, "")
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	if small, large := allocated(30), allocated(300); large > 12*small {
		t.Errorf("30 subjects allocate %d bytes, and 300 allocate %d", small, large)
	}
}

func BenchmarkWrite(b *testing.B) {
	for _, subjects := range []int{100, 1_000, 10_000} {
		b.Run(fmt.Sprint(subjects), func(b *testing.B) {
			run := matrixRun(subjects, 3)
			b.ReportAllocs()
			for b.Loop() {
				written(b, run, "")
			}
		})
	}
}
