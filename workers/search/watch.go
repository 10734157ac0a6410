package search

import (
	"context"
	"fmt"
	"strings"

	"github.com/foray/foray/internal/text/cut"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
)

// editChars is the most of either side of an edit that the model is shown.
const editChars = 400

type watchedEdits struct {
	Edits []int `json:"edits"`
}

// markWatched has a model pick the edits that the study watches for. That can raise an edit, and never hides one.
func (r *research) markWatched(ctx context.Context, edits []*forayv1.PageChange) {
	watch := r.task.Brief.GetWatch()
	if watch == "" || len(edits) == 0 || !r.task.HasModel() {
		return
	}
	var list strings.Builder
	for i, e := range edits {
		fmt.Fprintf(&list, "\nEdit %d: %s\nBefore: %s\nAfter: %s\n", i+1, cut.OneLine(e.Title+" › "+e.Context),
			cut.Ellipsis(e.Before, editChars), cut.Ellipsis(e.After, editChars))
	}
	const format = "Pick the edits that the reader watches for.\nThe reader watches for: %s\n%s"
	user := fmt.Sprintf(format, cut.OneLine(watch), workers.Fence(list.String()))
	prompt := workers.Prompt{Name: "watch", Small: true, User: user, MaxOutput: 1024 + 4*len(edits)}
	picked, err := workers.AskJSON[watchedEdits](ctx, r.task, prompt, nil)
	if err != nil {
		r.task.Notice("Some page edits are ranked without the study's watch, since the model did not judge them.")
		r.task.Log.Debug("the call for the watch gave no answer", "error", err)
		return
	}
	for _, n := range picked.Edits {
		if n >= 1 && n <= len(edits) {
			edits[n-1].Watched = true
			edits[n-1].Important = true
		}
	}
}
