package workers_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/foray/foray/workers"
)

func TestAskJSONAsksForOmitemptyFieldsAndLetsThemBeAbsent(t *testing.T) {
	t.Parallel()
	type step struct {
		Name  string `json:"name"`
		Count int    `json:"count,omitempty"`
	}
	type answer struct {
		Why   string `json:"why,omitempty"`
		Steps []step `json:"steps"`
	}
	r := newRig(t, func(ctx context.Context, t *workers.Task) (workers.Result, error) {
		got, err := workers.AskJSON[answer](ctx, t, user("plan"), nil)
		return workers.Result{Text: fmt.Sprint(got)}, err
	}, replies(says(`{"steps": [{"name": "a"}, {"name": "b", "count": null}]}`)))
	r.ends(r.run(), "{ [{a 0} {b 0}]}", "")
	r.asked("strong")
	contains(t, string(r.last().Schema), `"required":["why","steps"]`, `"required":["name","count"]`)
}
