package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// user runs commands in this process, on a data folder of their own.
type user struct {
	t *testing.T
	// documents is a folder with one page.
	dataDir, documents string
}

func newUser(t *testing.T) user {
	u := user{t, t.TempDir(), t.TempDir()}
	must(t, os.WriteFile(filepath.Join(u.documents, "plans.md"), []byte("The Team plan costs $15 a seat."), 0o600))
	return u
}

// run returns all that a command printed.
func (u user) run(code int, args ...string) string {
	u.t.Helper()
	var out, errOut strings.Builder
	if got := Main(u.t.Context(), append(args, "--data-dir", u.dataDir), &out, &errOut); got != code {
		u.t.Fatalf("foray %s exits with %d, want %d:\n%s%s", args, got, code, &out, &errOut)
	}
	return out.String() + errOut.String()
}

// ask is run for a command that takes a study.
func (u user) ask(code int, args ...string) string {
	u.t.Helper()
	return u.run(code, append(args, "--subject", "Acme="+u.documents, "--aspect", "What does the Team plan cost?")...)
}

func (u user) saved(name string) *forayv1.SavedStudy {
	u.t.Helper()
	inv := newInvocation(u.t.Output(), u.t.Output())
	defer inv.process.Close()
	cmd := studyListCommand(inv)
	must(u.t, cmd.ParseFlags([]string{"--data-dir", u.dataDir}))
	must(u.t, inv.settings.Settle(cmd.Flags()))
	inv.settings.Fleet.Pool = "default"
	d, err := inv.openDoor(u.t.Context())
	must(u.t, err)
	saved, err := d.savedStudy(u.t.Context(), name)
	must(u.t, err)
	return saved
}

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("no %q in:\n%s", part, got)
		}
	}
}

func TestTheHintAfterAStudyRunInAPoolWorks(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.ask(0, "study", "add", "weekly", "--pool", "sales", "--review-plan")
	said := u.run(exitWaiting, "study", "run", "weekly", "--pool", "sales", "--out", t.TempDir())
	hint := regexp.MustCompile(`To approve: foray (.*)`).FindStringSubmatch(said)
	if hint == nil {
		t.Fatalf("no hint in:\n%s", said)
	}
	u.run(0, strings.Fields(hint[1])...)
	wantText(t, u.run(0, "history", "weekly", "--pool", "sales"), "$15 a seat")
}

func TestReplacingAStudyKeepsItsModel(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.ask(0, "study", "add", "weekly", "--model", "none")
	file := filepath.Join(t.TempDir(), "study.yaml")
	must(t, os.WriteFile(file, []byte("goal: What is new?"), 0o600))
	u.run(0, "study", "add", "weekly", "--replace", "-f", file)
	if st := u.saved("weekly").Study; st.Model != "none" || len(st.Subjects) > 0 {
		t.Errorf("the replaced study is %v", st)
	}
	u.run(0, "study", "add", "weekly", "--replace", "--model", "")
	if st := u.saved("weekly").Study; st.Model != "" {
		t.Errorf("an empty --model leaves %q", st.Model)
	}
}

func TestWhatIsLeftOutOfAListingIsNamed(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	for _, id := range []string{"first", "second"} {
		u.ask(exitWaiting, "run", "--id", id, "--review-plan", "--out", t.TempDir())
	}
	wantText(t, u.run(0, "list", "--limit", "1"), "second", "Older runs are left out")
	if all := u.run(0, "list", "--limit", "2"); strings.Contains(all, "left out") {
		t.Errorf("a whole list says:\n%s", all)
	}

	u.run(0, "pin", "first", "Acme", "cost", strings.Repeat("x", 55)+" $12,500")
	wantText(t, u.run(0, "memory", "Acme"), "x $12…")

	args := []string{"run", "--dry-run", "--aspect", "Price?"}
	for i := range 22 {
		args = append(args, "--subject", fmt.Sprintf("Vendor %d=%s", i, u.documents))
	}
	wantText(t, u.run(0, args...), "4 more tasks not listed", "45 tasks")
}

func TestBadInputNamesTheWayOut(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	wantText(t, u.run(exitBadInput, "workers", "--pool", "a b"), "use up to 40 letters")
	wantText(t, u.run(exitBadInput, "people", "remove"), "usage: foray people remove NAME")
	var said strings.Builder
	if code := Main(t.Context(), []string{"read", "acme.example/pricing"}, &said, &said); code != exitBadInput {
		t.Errorf("reading a missing file exits with %d", code)
	}
	wantText(t, said.String(), "start a web address with https://")
}

func TestARefusedEditSaysWhereItIsKept(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("skipped: the editor is a shell command")
	}
	t.Chdir(t.TempDir())
	t.Setenv("VISUAL", "echo 'tasks: [{kind: own, brief: Ask.}]' >>")
	u := newUser(t)
	u.ask(exitWaiting, "run", "--id", "r", "--review-plan")
	wantText(t, u.run(exitBadInput, "approve", "r", "--edit", "--slots", "0"), "--slots", "kept in foray-plan-r.yaml")
}
