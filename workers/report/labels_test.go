package report_test

import (
	"slices"
	"testing"

	"github.com/foray/foray/internal/demo/demomodel"
	"github.com/foray/foray/internal/runtime/llm/llmtest"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func TestAQuestionThatAssertsSomethingIsDropped(t *testing.T) {
	t.Parallel()
	judge := author(nil, nil)
	b, _ := start(t, 0, func(r llmtest.Request) llmtest.Response {
		switch demomodel.KindOf(r) {
		case demomodel.Section:
			return reply(map[string]any{
				"sentences":      []any{sentence(1, "f2", "Birch costs $9 per month.")},
				"open_questions": []string{"Why did Birch lose its customers?", "How many seats are needed?"},
			})
		case demomodel.Labels:
			return reply(map[string]any{"asserting": []int{1}})
		}
		return judge(r)
	})
	got := b.Run(asSection(rivals(), &forayv1.SectionPlan{Opening: true})).Output.Written
	if !slices.Equal(got.OpenQuestions, []string{"How many seats are needed?"}) || len(got.Dropped) != 1 {
		t.Errorf("the brief is %v", got)
	}
}

func TestARivalIsNotGivenOurPriceAndAWordIsNoName(t *testing.T) {
	t.Parallel()
	b, _ := start(t, 0, author([]map[string]any{
		sentence(1, "f1 f2", "Birch costs $15 per month."), sentence(2, "f2", "Birch costs $9 per month."),
	}, nil))
	task := asSection(rivals(), &forayv1.SectionPlan{Opening: true})
	task.Brief.Writing.Us = "Acme"
	task.Brief.Writing.Subjects = append(task.Brief.Writing.Subjects, "Month")
	got := b.Run(task).Output.Written.GetSections()
	if len(got) != 1 || len(got[0].Sentences) != 1 || !got[0].LostFirst || len(got[0].Thinned) != 1 {
		t.Errorf("the sections are %v", got)
	}
}
