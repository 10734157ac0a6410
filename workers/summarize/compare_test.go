package summarize_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/foray/foray/internal/demo/demomodel"
	"github.com/foray/foray/internal/domain/changes"
	"github.com/foray/foray/internal/runtime/llm/llmtest"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// rewording is a question, and the sentence that answered it in two runs.
type rewording struct{ question, before, after string }

// rerun answers each question with its new sentence, has judge reply to the comparing
// calls, and returns the changes by question.
func rerun(t *testing.T, judge demomodel.Script, all ...rewording) map[string]*forayv1.Change {
	t.Helper()
	answer := demomodel.Answering(func(q demomodel.Question) []demomodel.Part {
		text := all[slices.IndexFunc(all, func(r rewording) bool { return r.question == q.Text })].after
		return []demomodel.Part{{Value: text, Lines: []int{q.Lines.With(text)}}}
	})
	b := start(t, func(r llmtest.Request) llmtest.Response {
		if demomodel.KindOf(r) == demomodel.Compare {
			return judge(r)
		}
		return answer(r)
	})
	brief := &forayv1.Brief{Subject: &forayv1.Subject{Name: "Acme"}}
	d := &forayv1.Dossier{PagesRead: int32(len(all))}
	for i, r := range all {
		brief.Aspects = append(brief.Aspects, &forayv1.Aspect{Question: r.question})
		brief.ComparedWith = append(brief.ComparedWith, &forayv1.Finding{
			Subject: "Acme", Aspect: r.question, Status: forayv1.FindingStatus_FINDING_STATUS_SUPPORTED, Value: r.before,
			Evidence: []*forayv1.Evidence{{Quote: r.before}},
		})
		passages := []*forayv1.Evidence{b.page(fmt.Sprint(i), r.after)}
		d.Selections = append(d.Selections, &forayv1.Dossier_Selection{Aspect: r.question, Passages: passages})
	}
	res := b.Run(b.task(brief, d))
	if res.Failure != nil {
		t.Fatal(res.Failure)
	}
	for _, f := range res.Output.Findings {
		f.Subject = "Acme"
		if status(f) != "supported" {
			t.Fatalf("the answer is %v", f)
		}
	}
	found := map[string]*forayv1.Change{}
	for _, c := range changes.Between(brief.ComparedWith, res.Output.Findings) {
		found[c.After.Aspect] = c
	}
	return found
}

func TestOnlyAClearVerdictHidesAnEdit(t *testing.T) {
	t.Parallel()
	moved := rewording{"Where is data hosted?", "Data is hosted in Lisbon.", "We keep all data in Lisbon."}
	verdict := func(pair int, difference, verdict string) string {
		return fmt.Sprintf(`{"pair": %d, "difference": %q, "verdict": %q}`, pair, difference, verdict)
	}
	const hidden, judged, edit = "none", "CHANGE_KIND_JUDGED", "CHANGE_KIND_EDIT"
	for _, c := range []struct {
		verdicts []string
		want     string
	}{
		{[]string{verdict(1, "", "same")}, hidden},
		{[]string{verdict(1, "all data", "changed")}, judged},
		{[]string{verdict(1, "", "same"), verdict(1, "all data", "changed")}, judged},
		{[]string{verdict(1, "", "unsure")}, edit},
		{[]string{verdict(1, "all data", "same")}, edit},
		{[]string{verdict(2, "", "same")}, edit},
		{[]string{"no JSON"}, edit},
	} {
		reply := llmtest.Response{Text: `{"pairs": [` + strings.Join(c.verdicts, ",") + `]}`}
		got := hidden
		if change := rerun(t, func(llmtest.Request) llmtest.Response { return reply }, moved)[moved.question]; change != nil {
			got = change.Kind.String()
		}
		if got != c.want {
			t.Errorf("%s gave %s, want %s", c.verdicts, got, c.want)
		}
	}
}

func TestNoModelIsAskedWhatCodeCanSettle(t *testing.T) {
	t.Parallel()
	judge := func(r llmtest.Request) llmtest.Response {
		t.Errorf("a model was asked: %s", r.Text())
		return llmtest.Response{}
	}
	found := rerun(t, judge,
		rewording{"Where is data hosted?", "Data is hosted in Lisbon.", "Data is hosted in Lisbon."},
		rewording{"What is the notice?", "Give notice of 30 days.", "The notice is 60 days."})
	if len(found) != 1 || found["What is the notice?"] == nil {
		t.Errorf("the changes are %v", found)
	}
}
