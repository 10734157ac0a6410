package render

import (
	"bytes"
	"regexp"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
	"google.golang.org/protobuf/types/known/timestamppb"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func TestPageEditsOfEveryKindAreShownAsText(t *testing.T) {
	t.Parallel()
	run := matrixRun(1, 1)
	run.Since = "before"
	run.PageCheck = &forayv1.PageCheck{
		Compared: 2, Waiting: 3, ChangesOmitted: 4, Unchecked: []*forayv1.Unread{{Url: "/terms", Reason: "HTTP 503"}},
	}
	for kind := range len(forayv1.PageChange_Kind_name) {
		run.PageChanges = append(run.PageChanges, &forayv1.PageChange{
			Url: "https://acme.example/pricing", Kind: forayv1.PageChange_Kind(kind), BeforeAt: timestamppb.Now(),
			Before: "<img src=x> costs $3,600 a year", After: "<img src=x> costs $4,200 a year",
			Price: &forayv1.PriceMove{Before: 3600, After: 4200, Currency: "USD"},
		})
	}
	var book bytes.Buffer
	if err := File(&book, "matrix.xlsx", run); err != nil {
		t.Fatal(err)
	}
	opened, err := excelize.OpenReader(&book)
	if err != nil {
		t.Fatal(err)
	}
	defer opened.Close()
	if after, err := opened.GetCellValue("Pages", "F2"); after != run.PageChanges[0].After {
		t.Errorf("the workbook has the edit %q, %v", after, err)
	}
	for _, name := range []string{"report.html", "report.md"} {
		var file bytes.Buffer
		if err := File(&file, name, run); err != nil {
			t.Fatal(err)
		}
		for _, want := range []string{"Page changes", "4,200", "16.7%", "Page gone", "Not compared", "HTTP 503", "left out"} {
			if !strings.Contains(file.String(), want) {
				t.Errorf("%s lacks %q", name, want)
			}
		}
		if raw := regexp.MustCompile(`[^\\]<img|%!|edit_\w+`).FindString(file.String()); raw != "" {
			t.Errorf("%s has %q", name, raw)
		}
	}
}
