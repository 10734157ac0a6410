package service_test

import (
	"bytes"
	"log/slog"
	"os"
	"strings"
	"testing"

	"connectrpc.com/connect"

	"github.com/foray/foray/internal/app/apptest"
	"github.com/foray/foray/internal/app/node"
	"github.com/foray/foray/internal/service"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// allowed is what outcome gives for no error.
const allowed connect.Code = 0

func outcome(_ any, err error) connect.Code {
	if err == nil {
		return allowed
	}
	return connect.CodeOf(err)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestWhatEachRoleMayDo(t *testing.T) {
	t.Parallel()
	d := apptest.Start(t, node.Config{HostedOnly: true}, service.Config{})
	ctx := t.Context()
	d.Submit("admins")
	unnamed := d.ClientOf(service.Caller{Role: service.Admin})
	must(unnamed.SubmitRun(ctx, &forayv1.SubmitRunRequest{RunId: "nobodys", Study: d.Study}))

	const (
		denied   = connect.CodePermissionDenied
		nameless = connect.CodeUnauthenticated
		notFound = connect.CodeNotFound
	)
	operations := [...]string{"read", "submit", "pause its own", "pause nobody's", "pause another's", "forget", "webhook"}
	for role, want := range map[service.Role][len(operations)]connect.Code{
		"":                {nameless, nameless, nameless, nameless, nameless, nameless, nameless},
		service.Read:      {allowed, denied, denied, denied, denied, denied, denied},
		service.Assistant: {allowed, allowed, allowed, denied, denied, denied, denied},
		service.Run:       {allowed, allowed, allowed, allowed, denied, denied, denied},
		service.Admin:     {allowed, allowed, allowed, allowed, allowed, allowed, denied},
		service.Webhook:   {denied, denied, denied, denied, denied, denied, notFound},
	} {
		name := "as-" + string(role)
		c := d.ClientOf(service.Caller{Name: name, Role: role})
		hook := &forayv1.ReceiveWebhookRequest_StartStudy{StartStudy: "absent"}
		got := [...]connect.Code{
			outcome(c.GetRun(ctx, &forayv1.GetRunRequest{RunId: "admins"})),
			outcome(c.SubmitRun(ctx, &forayv1.SubmitRunRequest{RunId: name, Study: d.Study})),
			outcome(c.PauseRun(ctx, &forayv1.PauseRunRequest{RunId: name})),
			outcome(c.PauseRun(ctx, &forayv1.PauseRunRequest{RunId: "nobodys"})),
			outcome(c.PauseRun(ctx, &forayv1.PauseRunRequest{RunId: "admins"})),
			outcome(c.ForgetMemory(ctx, &forayv1.ForgetMemoryRequest{Everything: true})),
			outcome(c.ReceiveWebhook(ctx, &forayv1.ReceiveWebhookRequest{WebhookId: "1", Action: hook})),
		}
		for i, operation := range operations {
			if got[i] != want[i] {
				t.Errorf("the role %q, asked to %s, got %v; want %v", role, operation, got[i], want[i])
			}
		}
	}
}

func TestAStreamIsAuthorisedToo(t *testing.T) {
	t.Parallel()
	d := apptest.Start(t, node.Config{HostedOnly: true}, service.Config{})
	d.Submit("r")
	var last error
	for _, err := range service.Stream(t.Context(), d.Client().GetAudit, &forayv1.GetAuditRequest{RunId: "r"}) {
		if err == nil {
			t.Error("a call with no caller got records")
		}
		last = err
	}
	if connect.CodeOf(last) != connect.CodeUnauthenticated {
		t.Errorf("a call with no caller ended with %v", last)
	}
}

func TestAPanicIsABugWhoseCauseOnlyTheLogHas(t *testing.T) {
	t.Parallel()
	var log bytes.Buffer
	d := apptest.Start(t, node.Config{HostedOnly: true}, service.Config{
		CheckFolder: func(string) error { panic("a private detail") },
		Logger:      slog.New(slog.NewTextHandler(&log, nil)),
	})
	_, err := d.Admin.SubmitRun(t.Context(), &forayv1.SubmitRunRequest{Study: d.Study})
	if connect.CodeOf(err) != connect.CodeInternal || !strings.Contains(err.Error(), "a bug in foray") {
		t.Fatalf("the caller got %v", err)
	}
	if strings.Contains(err.Error(), "private") || !strings.Contains(log.String(), "a private detail") {
		t.Errorf("the caller got %q, and the log %q", err, &log)
	}
}

func TestANewerFormatIsNoOutage(t *testing.T) {
	t.Parallel()
	d := apptest.Start(t, node.Config{HostedOnly: true}, service.Config{})
	d.StoreNewerRun("r")
	_, getting := d.Admin.GetRun(t.Context(), &forayv1.GetRunRequest{RunId: "r"})
	var watching error
	for _, err := range service.Stream(t.Context(), d.Admin.WatchRun, &forayv1.WatchRunRequest{RunId: "r"}) {
		watching = err
	}
	for _, err := range []error{getting, watching} {
		if connect.CodeOf(err) != connect.CodeFailedPrecondition || !strings.Contains(err.Error(), "upgrade") {
			t.Errorf("the caller got %v", err)
		}
	}
}

func TestThePreviewOfAForkCountsOnlyWhatIsNotTakenOver(t *testing.T) {
	t.Parallel()
	d := apptest.Start(t, node.Config{}, service.Config{})
	ctx := t.Context()
	d.Submit("first")
	d.Await("first")
	d.Study.Subjects = append(d.Study.Subjects, &forayv1.Subject{Name: "Birch", Folder: d.Study.Subjects[0].Folder})
	afresh := must(d.Admin.SubmitRun(ctx, &forayv1.SubmitRunRequest{Study: d.Study, DryRun: true}))
	fork := must(d.Admin.ForkRun(ctx, &forayv1.ForkRunRequest{
		RunId: "first", NewRunId: "fork", Changes: &forayv1.Study{Subjects: d.Study.Subjects}, DryRun: true,
	}))
	if got, whole := fork.Estimate.ToolCalls, afresh.Estimate.ToolCalls; got == 0 || got >= whole {
		t.Errorf("the fork is estimated at %d tool calls, and a fresh run at %d", got, whole)
	}
	if run := fork.Run; len(run.Study.Aspects) != 1 || run.ForkedFrom != "first" || run.Progress.Done == 0 {
		t.Errorf("the preview takes nothing over: %v", run)
	}
	if got := outcome(d.Admin.GetRun(ctx, &forayv1.GetRunRequest{RunId: "fork"})); got != connect.CodeNotFound {
		t.Errorf("after the preview, asking for the fork gave %v", got)
	}
}

func TestADiffSaysWhichRunLeftCellsUnchecked(t *testing.T) {
	t.Parallel()
	d := apptest.Start(t, node.Config{}, service.Config{})
	d.Submit("read")
	d.Await("read")
	if err := os.RemoveAll(d.Study.Subjects[0].Folder); err != nil {
		t.Fatal(err)
	}
	d.Submit("unread")
	d.Await("unread")
	diff := must(d.Admin.DiffRuns(t.Context(), &forayv1.DiffRunsRequest{Before: "read", After: "unread"}))
	notices := strings.Join(diff.Notices, "\n")
	if !strings.Contains(notices, "Run unread left 1 of 1 cell unchecked") || strings.Contains(notices, "Run read left") {
		t.Errorf("with the changes %v, the notices are: %s", diff.Changes, notices)
	}
}

func TestNothingIsForgottenIfOneNameIsUnknown(t *testing.T) {
	t.Parallel()
	d := apptest.Start(t, node.Config{HostedOnly: true}, service.Config{})
	ctx := t.Context()
	d.Submit("r")
	pin := &forayv1.Pin{Subject: "Acme", Aspect: d.Study.Aspects[0].Question, Value: "$1", User: "someone else"}
	must(d.Admin.PinCell(ctx, &forayv1.PinCellRequest{RunId: "r", Pin: pin}))

	both := &forayv1.ForgetMemoryRequest{Subjects: []string{"acme", "Birch"}}
	if got := outcome(d.Admin.ForgetMemory(ctx, both)); got != connect.CodeNotFound {
		t.Errorf("forgetting an unknown subject gave %v", got)
	}
	pins := must(d.Admin.GetMemory(ctx, &forayv1.GetMemoryRequest{Subject: "acme"})).Pins
	if len(pins) != 1 || pins[0].User != "admin" {
		t.Errorf("the pins are %v, want the caller's one", pins)
	}
	must(d.Admin.ForgetMemory(ctx, &forayv1.ForgetMemoryRequest{Subjects: []string{"acme"}}))
	if left := must(d.Admin.ListMemory(ctx, &forayv1.ListMemoryRequest{})).Entries; len(left) > 0 {
		t.Errorf("memory still holds %v", left)
	}
}
