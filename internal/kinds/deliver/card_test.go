package deliver_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/foray/foray/internal/config/destination"
	"github.com/foray/foray/internal/output/blockkit"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func answerable(d *destination.Destination) { d.Answers = true }

// notice is a task that tells of calls with some arguments.
func notice(attempt int32, arguments ...string) *forayv1.Task {
	run := prices()
	run.Key = "+1-415-555-0123"
	t := task(attempt, waits, run)
	for i, args := range arguments {
		t.Brief.Outgoing.Waits = append(t.Brief.Outgoing.Waits, &forayv1.Wait{
			Id: fmt.Sprint("w", i+1), Kind: forayv1.WaitKind_WAIT_KIND_CALL, Text: "Call crm?", Arguments: args,
		})
	}
	return t
}

func TestOnlyWhatSlackShowsWholeCanBeApprovedThere(t *testing.T) {
	t.Parallel()
	note := func(text string) string { return `{"note": "` + text + `"}` }
	arguments := []string{
		note("<!channel> \u202eup"), note("phone +44 20 7946 0958"), note(strings.Repeat("x", 9000)),
		note(strings.Repeat("é&", 400)), note(strings.Repeat("y", 3000)),
	}
	for range 20 {
		arguments = append(arguments, note("short"))
	}
	got, _ := newRig(t, destination.Slack, answerable).send(notice(1, arguments...))
	var body struct{ Blocks []blockkit.Block }
	must(t, json.Unmarshal([]byte(got.body), &body))
	var approvable []string
	var shown strings.Builder
	for _, b := range body.Blocks {
		if b.Text != nil && len(b.Text.Text) > 3000 || len(body.Blocks) > 50 {
			t.Fatalf("of %d blocks, one is %v", len(body.Blocks), b)
		}
		if b.Text != nil {
			shown.WriteString(blockkit.Typed(b.Text.Text))
		}
		if w, _ := blockkit.WaitOf(b.ID); len(b.Elements) == 2 && w.RunKey == "+1-415-555-0123" {
			approvable = append(approvable, w.ID)
		}
	}
	if got := strings.Join(approvable, " "); got != "w1 w4 w6 w7" {
		t.Errorf("these can be approved: %s", got)
	}
	holds(t, shown.String(), `<!channel> \u202eup`, strings.Repeat("é&", 400), "too long to show", "masked")
	holds(t, shown.String(), "w8: Call", "w25: Call")
	lacks(t, got.body, "7946", `\u003c!channel`)
}

func TestANoticeStaysWithinWhatSlackTakesInAll(t *testing.T) {
	t.Parallel()
	questions := task(1, waits, prices())
	for i := range 30 {
		questions.Brief.Outgoing.Waits = append(questions.Brief.Outgoing.Waits, &forayv1.Wait{
			Id: fmt.Sprint("w", i+1), Kind: forayv1.WaitKind_WAIT_KIND_QUESTION, Text: strings.Repeat("Which one? ", 20),
			Choices: slices.Repeat([]string{strings.Repeat("the bank ", 7)}, 8),
		})
	}
	got, _ := newRig(t, destination.Slack, answerable).send(questions)
	if len(got.body) > 12_500 {
		t.Errorf("the message has %d bytes", len(got.body))
	}
	holds(t, got.body, `"action_id":"answer8"`, "More waits", "left out of this message")
}

func TestANoticeThatReachedSomeoneIsNotSentAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t, destination.Email, answerable, 451, 0, 451)
	result := r.bench.Run(notice(1, "{}", "[]", "1"))
	got := r.received()
	if result.Failure != nil || len(got) != 4 {
		t.Fatalf("%d mails were tried, and the result is %v", len(got), result)
	}
	holds(t, got[1].body, "Reply-To: foray+w1@example.com")
	holds(t, got[3].body, "Reply-To: foray+w3@example.com")
	holds(t, result.String(), "did not go out: ann@example.com, about w2")
}

func TestANoticeThatMayHaveArrivedIsNotSentAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t, destination.Email, answerable, hangUp, 451)
	failure := r.bench.Run(notice(1, "{}", "[]")).Failure
	if got := r.received(); len(got) != 2 || failure.GetCode() != forayv1.CodeUnknownOutcome {
		t.Errorf("%d mails were tried, and the failure is %v", len(got), failure)
	}
}
