package web

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/foray/foray/internal/output/render"
	"github.com/foray/foray/internal/service"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func TestAPageCountsTheRemarksThatItLeavesOut(t *testing.T) {
	t.Parallel()
	task := &forayv1.TaskState{Spec: &forayv1.TaskSpec{Id: "t"}, Text: "A remark"}
	run := &forayv1.Run{Study: &forayv1.Study{}, Tasks: slices.Repeat([]*forayv1.TaskState{task}, listShown+3)}
	page := httptest.NewRecorder()
	v := &visit{site: New(Config{}), w: page, r: httptest.NewRequest(http.MethodGet, "/", nil)}
	if err := v.show("run-below", resultsPage{runPage: runPage{v, run}, View: render.NewView(run, "")}); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(page.Body.String(), "3 more tasks") {
		t.Error("three remarks are left out in silence")
	}
}

// oldCell is an API whose one cell has a long history.
type oldCell struct{ service.Client }

func (oldCell) GetRunPart(context.Context, *forayv1.GetRunPartRequest) (*forayv1.GetRunPartResponse, error) {
	st := &forayv1.Study{Subjects: []*forayv1.Subject{{Name: "Acme"}}, Aspects: []*forayv1.Aspect{{Question: "Price?"}}}
	return &forayv1.GetRunPartResponse{Run: &forayv1.Run{Study: st}}, nil
}

func (oldCell) GetCellHistory(
	context.Context, *forayv1.GetCellHistoryRequest,
) (*forayv1.GetCellHistoryResponse, error) {
	one := []*forayv1.GetCellHistoryResponse_Entry{{Finding: &forayv1.Finding{Value: "$9"}}}
	return &forayv1.GetCellHistoryResponse{Entries: slices.Repeat(one, maxHistory+2)}, nil
}

func TestACellCountsTheHistoryThatItLeavesOut(t *testing.T) {
	t.Parallel()
	page := httptest.NewRecorder()
	req := httptest.NewRequest(http.MethodGet, "/", nil)
	req.SetPathValue("cell", "1")
	v := &visit{site: New(Config{}), w: page, r: req, ctx: t.Context(), ops: oldCell{}}
	if err := v.cell(); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(page.Body.String(), "2 earlier values") {
		t.Error("two values are left out in silence")
	}
}
