package custom_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/foray/foray/internal/config/kindfile"
	"github.com/foray/foray/internal/domain/page"
	"github.com/foray/foray/internal/kinds/compute"
	"github.com/foray/foray/internal/kinds/custom"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
	"github.com/foray/foray/workers/workertest"
)

const record = "We pay Acme $12 per seat per month."

var (
	kind     = &kindfile.Kind{Name: "crm", Description: "Reads our records.", Prompt: "Look the vendor up."}
	lookUp   = workertest.Calls("record", `{}`)
	finishes = workertest.Says("Done.")
)

func recordTool(err error) workers.Tool {
	return workers.NewTool("record", "Get our record.", func(context.Context, struct{}) (page.Output, error) {
		return page.NewOutput(record), err
	})
}

func answers(quote, value string) workertest.Step {
	const form = `{"findings": [{"question": 1, "quotes": [{"source": 1, "quote": %q}], "value": %q}]}`
	return workertest.Says(fmt.Sprintf(form, quote, value))
}

func run(t *testing.T, tools []workers.Tool, steps ...workertest.Step) workertest.Outcome {
	t.Helper()
	spec, err := custom.New(kind, tools)
	if err != nil {
		t.Fatal(err)
	}
	return workertest.Run(t, spec, workertest.Goal("What do we pay Acme?"), steps...)
}

func TestAnAnswerStandsOnlyOnItsSource(t *testing.T) {
	t.Parallel()
	right := answers(record, "$12 per seat per month")
	invented := answers("Acme gives us every seat for nothing at all.", "Nothing")
	wrongFigure := answers(record, "$21 per seat per month")
	for name, c := range map[string]struct {
		replies   []workertest.Step
		supported bool
	}{
		"quoted":                 {[]workertest.Step{right}, true},
		"mended when told why":   {[]workertest.Step{invented, right}, true},
		"an invented quote":      {[]workertest.Step{invented, invented}, false},
		"a figure that it lacks": {[]workertest.Step{wrongFigure, wrongFigure}, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			steps := append([]workertest.Step{lookUp, finishes}, c.replies...)
			got := run(t, []workers.Tool{recordTool(nil)}, steps...)
			if len(got.Findings) != 1 {
				t.Fatalf("the findings are %v, and the failure %q", got.Findings, got.Failure)
			}
			f := got.Findings[0]
			if supported := f.Status == forayv1.FindingStatus_FINDING_STATUS_SUPPORTED; supported != c.supported {
				t.Fatalf("the finding is %v", f)
			}
			if c.supported && (f.Value != "$12 per seat per month" || f.Evidence[0].Quote != record) {
				t.Errorf("the finding is %v", f)
			}
		})
	}
}

func TestAFailedToolBlocksTheQuestion(t *testing.T) {
	t.Parallel()
	broken := recordTool(workers.Permanent(errors.New("the records are closed")))
	got := run(t, []workers.Tool{broken}, lookUp, finishes)
	if len(got.Findings) != 1 || got.Findings[0].Status != forayv1.FindingStatus_FINDING_STATUS_BLOCKED {
		t.Errorf("the findings are %v, and the failure %q", got.Findings, got.Failure)
	}
}

func TestFetchTakesNoAddressThatWasNotShown(t *testing.T) {
	t.Parallel()
	type target struct {
		URL string `json:"url"`
	}
	fetch := workers.NewTool(custom.ToolFetch, "Read a page.", func(_ context.Context, in target) (string, error) {
		t.Errorf("%s was fetched", in.URL)
		return "", nil
	})
	guess := workertest.Calls(custom.ToolFetch, `{"url": "https://guessed.example/"}`)
	got := run(t, []workers.Tool{fetch}, guess, finishes)
	if last := got.Prompts[len(got.Prompts)-1]; !strings.Contains(last, "that address is not in the brief") {
		t.Errorf("the model was told:\n%s", last)
	}
}

func TestComputeTakesOnlyNumbersThatAQuoteStates(t *testing.T) {
	t.Parallel()
	const form = `{"inputs": [{"name": "price", "value": %d, "source": 1, "quote": %q}], ` +
		`"program": "price * 40", "unit": "USD"}`
	got := run(t, []workers.Tool{recordTool(nil), compute.Tool()}, lookUp,
		workertest.Calls(compute.Name, fmt.Sprintf(form, 21, record)),
		workertest.Calls(compute.Name, fmt.Sprintf(form, 12, record)),
		finishes, workertest.Says(`{"findings": []}`))
	told := strings.Join(got.Prompts, "\n")
	for text, want := range map[string]bool{"does not state its value": true, "Result: 480": true, "Result: 840": false} {
		if strings.Contains(told, text) != want {
			t.Errorf("the model should have been told %q: %t", text, want)
		}
	}
}

func TestTheSameWordsUnderTwoHeadingsAreTwoSources(t *testing.T) {
	t.Parallel()
	spec, err := custom.New(kind, nil)
	if err != nil {
		t.Fatal(err)
	}
	task := workertest.Goal("Which plans have an audit log?")
	for _, plan := range []string{"Team", "Business"} {
		quote := &forayv1.Evidence{Quote: "An audit log is included.", Context: plan, Url: "https://acme.example/plans"}
		task.Brief.Findings = append(task.Brief.Findings, &forayv1.Finding{Evidence: []*forayv1.Evidence{quote}})
	}
	got := workertest.Run(t, spec, task, finishes, workertest.Says(`{"findings": []}`))
	if shown := got.Prompts[0]; !strings.Contains(shown, "Under: Team") || !strings.Contains(shown, "Under: Business") {
		t.Errorf("the model was shown:\n%s", shown)
	}
}

func TestAPageThatIsTooOldIsLeftOutWithANotice(t *testing.T) {
	t.Parallel()
	type target struct {
		URL string `json:"url"`
	}
	now := time.Now()
	fetch := workers.NewTool(custom.ToolFetch, "Read a page.", func(_ context.Context, in target) (any, error) {
		old := &page.Page{URL: in.URL, Published: now.AddDate(-1, 0, 0), Blocks: []page.Block{{Text: record}}}
		return map[string]any{"at": now, "page": old}, nil
	})
	spec, err := custom.New(kind, []workers.Tool{fetch})
	if err != nil {
		t.Fatal(err)
	}
	task := workertest.Goal("What does https://acme.example/news say?")
	task.Brief.Rules = &forayv1.SourceRules{MaxAge: durationpb.New(time.Hour)}
	reads := workertest.Calls(custom.ToolFetch, `{"url": "https://acme.example/news"}`)
	got := workertest.Run(t, spec, task, reads, finishes)
	if notices := got.Result.Output.Notices; len(notices) != 1 || !strings.Contains(notices[0], "max_age") {
		t.Errorf("the notices are %q", notices)
	}
}

func TestAKindNeedsAModel(t *testing.T) {
	t.Parallel()
	if got := run(t, nil); !strings.Contains(got.Failure, "the kind crm needs a model") {
		t.Errorf("the failure is %q", got.Failure)
	}
}
