package render

import (
	"fmt"
	"strings"
	"testing"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func fileOf(t *testing.T, run *forayv1.Run, name string) string {
	t.Helper()
	var out strings.Builder
	if err := File(&out, name, run); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestADerivedValueIsLabelledAndAToolIsNoLink(t *testing.T) {
	t.Parallel()
	run := matrixRun(1, 1)
	f := run.Findings[0]
	f.Status = forayv1.FindingStatus_FINDING_STATUS_SUPPORTED
	f.Origin = forayv1.Origin_ORIGIN_DERIVED
	f.Evidence = []*forayv1.Evidence{{Url: "tool:compute", Title: "compute", Quote: "180"}}
	for _, name := range []string{"report.md", "report.html"} {
		text := fileOf(t, run, name)
		wantInOrder(t, text, "Derived", "Output of the tool compute")
		if strings.Contains(text, "tool:compute") {
			t.Errorf("%s shows the tool as an address", name)
		}
	}
	wantInOrder(t, fileOf(t, run, "matrix.csv"), "(Derived)")
	var diff strings.Builder
	if err := DiffText(&diff, &forayv1.DiffRunsResponse{Changes: []*forayv1.Change{{After: f}}}); err != nil {
		t.Fatal(err)
	}
	wantInOrder(t, diff.String(), "(derived)", "output of the tool compute")
	if c := NewCell(f); c.Keys() != "derived" || c.Quotes[0].Link != "" {
		t.Errorf("the page's cell has the tags %q and the link %q", c.Keys(), c.Quotes[0].Link)
	}
}

func TestAReportSaysWhatItsRunWaitsFor(t *testing.T) {
	t.Parallel()
	run := matrixRun(1, 1)
	run.Status = forayv1.RunStatus_RUN_STATUS_WAITING
	wantInOrder(t, fileOf(t, run, "report.md"), "waiting for a person", "known so far")

	run.Research = forayv1.RunStatus_RUN_STATUS_COMPLETE
	run.Tasks = []*forayv1.TaskState{
		{Spec: &forayv1.TaskSpec{Id: "send_1", Send: &forayv1.Send{}}, Status: forayv1.TaskStatus_TASK_STATUS_FAILED},
	}
	text := fileOf(t, run, "report.md")
	wantInOrder(t, text, "waiting for a person", "The research has ended (Complete)")
	if strings.Contains(text, "known so far") || strings.Contains(text, "send_1") {
		t.Errorf("finished research reads as unfinished:\n%s", text)
	}
}

func TestARunThatHasReadNothingDoesNotSpeakOfPassages(t *testing.T) {
	t.Parallel()
	run := &forayv1.Run{Study: matrixRun(1, 0).Study, Status: forayv1.RunStatus_RUN_STATUS_WAITING}
	if text := fileOf(t, run, "report.md"); strings.Contains(text, "closest passages") {
		t.Errorf("the report is:\n%s", text)
	}
}

func TestTheGapsOfACancelledRunAreItsCellsAndWhatFailed(t *testing.T) {
	t.Parallel()
	run := weeklyRun()
	run.Tasks = append(run.Tasks,
		&forayv1.TaskState{Spec: &forayv1.TaskSpec{Id: "summarize-5"}, Status: forayv1.TaskStatus_TASK_STATUS_SKIPPED})
	for status, listed := range map[forayv1.RunStatus]bool{
		forayv1.RunStatus_RUN_STATUS_PARTIAL: true, forayv1.RunStatus_RUN_STATUS_CANCELLED: false,
	} {
		run.Status = status
		rows, _ := openWorkbook(t, run).GetRows("Gaps")
		for _, text := range []string{fileOf(t, run, "report.md"), fmt.Sprint(rows)} {
			wantInOrder(t, text, "robots.txt", "search-5")
			if strings.Contains(text, "summarize-5") != listed {
				t.Errorf("with %v, the skipped task is listed: %t", status, !listed)
			}
		}
		wantInOrder(t, fileOf(t, run, "result.json"), `"task": "summarize-5"`)
	}
}

func TestRowsAreDrawnAsInTheWholeMatrix(t *testing.T) {
	t.Parallel()
	run := weeklyRun()
	templates, _, _ := Shared()
	draw := func(v View) string {
		var out strings.Builder
		if err := templates.ExecuteTemplate(&out, "rows", v.Matrix); err != nil {
			t.Fatal(err)
		}
		return out.String()
	}
	rows := ""
	for _, s := range run.Study.Subjects {
		rows += draw(NewRows(run, "/cells/", []string{s.Name}))
	}
	if whole := draw(NewView(run, "/cells/")); rows != whole || !strings.Contains(rows, `href="/cells/9"`) {
		t.Errorf("row by row:\n%s\nwhole:\n%s", rows, whole)
	}
}
