//go:build linux

package deploy_test

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	door "github.com/foray/foray/internal/service"
	"github.com/foray/foray/internal/testenv"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
)

const (
	ownKind   = "factcheck"
	ownRecord = "Acme has been our supplier since 2019."
)

// ownSpec stands for a user's image. It needs its journal and blobs, and calls no model.
func ownSpec() workers.Spec {
	lookup := workers.NewTool(
		"lookup",
		"Get the record.",
		func(context.Context, struct{}) (string, error) { return ownRecord, nil },
	)
	return workers.Spec{
		Kind:  ownKind,
		Tools: []workers.Tool{lookup},
		Run: func(ctx context.Context, t *workers.Task) (workers.Result, error) {
			record, err := workers.Call[string](ctx, t, "lookup", struct{}{})
			if err != nil {
				return workers.Result{}, err
			}
			quote, err := t.Cite(ctx, "tool:lookup", record, "")
			return workers.Result{Findings: []*forayv1.Finding{{Value: "Since 2019", Evidence: []*forayv1.Evidence{quote}}}}, err
		},
	}
}

func usersScript(t *testing.T, kinds ...string) *exec.Cmd {
	return exec.Command(testenv.Program(t, "sh"), append([]string{"k8s/users.sh"}, kinds...)...)
}

// withOwnKind returns what docs/operator/kubernetes.md adds to an overlay in dir for a kind of one's own:
// the last entry of its configMapGenerator, and its components.
func withOwnKind(t *testing.T, dir string) string {
	write(t, dir+"/nats-users.conf", string(output(t, usersScript(t, ownKind))))
	return "  - {name: nats, behavior: merge, files: [nats-users.conf]}\ncomponents: [../k8s/components/" + ownKind + "]\n"
}

func ownSecret(t *testing.T) objects {
	return parse(
		t,
		[]byte("{apiVersion: v1, kind: Secret, metadata: {name: foray-factcheck}, stringData: {nats-password: ownpassword}}"),
	)
}

// wantOwnKindWorks has the kind answer a question, and the orchestrator's user check the answer.
func (c cluster) wantOwnKindWorks(client door.Client) {
	t := c.t
	c.up(ownKind)
	c.await("the announcement of "+ownKind, func() error {
		all, err := client.ListWorkers(t.Context(), &forayv1.ListWorkersRequest{})
		if !strings.Contains(fmt.Sprint(all), ownKind) {
			return fmt.Errorf("it is not among the workers (%w)", err)
		}
		return nil
	})
	_, err := client.SubmitRun(t.Context(), &forayv1.SubmitRunRequest{RunId: "own", NoMemory: true, Study: &forayv1.Study{
		Goal: "Since when has Acme supplied us?", Tasks: []*forayv1.StudyTask{{Id: "ours", Kind: ownKind}},
	}})
	must(t, err)
	var run *forayv1.Run
	c.await("a run with "+ownKind+", whose journal the orchestrator must create", func() error {
		res, err := client.GetRun(t.Context(), &forayv1.GetRunRequest{RunId: "own"})
		run = res.GetRun()
		if err == nil && run.FinishedAt == nil {
			err = fmt.Errorf("it has not ended: %v", run.Progress)
		}
		return err
	})
	if len(run.Findings) != 1 || run.Findings[0].Status != forayv1.FindingStatus_FINDING_STATUS_SUPPORTED {
		t.Errorf("the findings are %v", run.Findings)
	}
}

func TestUsersScript(t *testing.T) {
	t.Parallel()
	if got := string(output(t, usersScript(t))); got != read(t, "k8s/overlays/bundled/nats-users.conf") {
		t.Errorf("with no kind it prints:\n%s", got)
	}
	got := string(output(t, usersScript(t, "web-research", "crm")))
	for _, want := range []string{
		"{ user: web-research, password: $WEB_RESEARCH_PASSWORD,", `"foray.result.default.crm"`,
	} {
		if strings.Count(got, want) != 1 {
			t.Errorf("want %s once in:\n%s", want, got)
		}
	}
	for _, kind := range []string{"", "A", "a.b", "a/>", "check", "route"} {
		if out, err := usersScript(t, kind).Output(); err == nil || len(out) > 0 {
			t.Errorf("the kind %q was taken", kind)
		}
	}
}
