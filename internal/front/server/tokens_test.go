package server

import (
	"context"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"connectrpc.com/connect"

	"github.com/foray/foray/internal/app/settings"
	"github.com/foray/foray/internal/service"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func TestSlipsInTheTokensFile(t *testing.T) {
	t.Parallel()
	const taken, warned, refused = "taken", "warned", "refused"
	for line, want := range map[string]string{
		"bob:read:s3cret":                       taken,
		"bob:review:s3,cret":                    taken,
		"9f8e7d6c5b4a39281706f5e4d3c2b1a0":      taken,
		"q83vEjRWeJq83v/jRWe+q83vEjRWeJq8s3c=":  taken,
		"foray_admin_s3cret_39281706f5e4d3c2":   taken,
		"correct-horse-read-battery-s3cret":     taken,
		"bob":                                   warned,
		"robert.s3cret@example.com":             warned,
		"bartholomew.featherstonehaugh":         warned,
		"bartholomew_featherstonehaugh":         warned,
		"bob-read-s3cret39281706f5e4d3c2":       warned,
		"bob,s3cret-39281706f5e4d3c2":           warned,
		"bob=s3cret-39281706f5e4d3c2":           warned,
		"bob:read:s3cret,":                      warned,
		"--------------------":                  warned,
		"bob,read,s3cret":                       refused,
		"bob;Admin;s3cret":                      refused,
		"bob|run|s3cret":                        refused,
		"bob/read/s3cret":                       refused,
		`"bob","read","s3cret"`:                 refused,
		"bob,reader,s3cret":                     refused,
		"name,role,secret":                      refused,
		"bob,read":                              refused,
		"bob,read:s3cret":                       refused,
		"bob\tread\ts3cret":                     refused,
		"bob:read:s3cret # until the year ends": refused,
	} {
		path := filepath.Join(t.TempDir(), "tokens")
		if err := os.WriteFile(path, []byte("# people\n"+line), 0o600); err != nil {
			t.Fatal(err)
		}
		var said strings.Builder
		_, err := openTokens(settings.Serve{TokensFile: path}, false, slog.New(slog.NewTextHandler(&said, nil)))
		got := taken
		if err != nil {
			got = refused
			said.WriteString(err.Error())
		} else if said.Len() > 0 {
			got = warned
		}
		namesLine := strings.Contains(said.String(), "line=2") || strings.Contains(said.String(), "line 2")
		if got != want || got != taken && !namesLine || strings.Contains(said.String(), "s3cret") {
			t.Errorf("%s is %s, want %s: %s", line, got, want, said.String())
		}
	}
}

func TestTheTokensFileIsFollowed(t *testing.T) {
	t.Parallel()
	var told []string
	tell := func(_ context.Context, title string, lines []string) { told = append(told, title+" "+lines[0]) }
	r := newRig(t, service.Config{Tell: tell})
	r.open("ops:admin:o\nann:run:a\nbo:run:b\ncy:run:c", "", settings.Serve{})
	ctx := t.Context()
	works := func(token string, want bool) {
		t.Helper()
		if _, err := r.as(token).GetCaller(ctx, &forayv1.GetCallerRequest{}); (err == nil) != want {
			t.Errorf("the token %s gives %v", token, err)
		}
	}
	for _, token := range []string{"a", "b", "c"} {
		r.save(r.as(token), "of-"+token)
	}
	r.save(r.Admin, "from-the-terminal")
	ann, bo, ops := r.browser().withToken("a"), r.browser().withToken("b"), r.browser().withToken("o")
	r.Study.Review = &forayv1.Review{Plan: true}
	r.Submit("r")
	watch, err := r.as("b").WatchRun(ctx, &forayv1.WatchRunRequest{RunId: "r"})
	r.must(err)
	defer watch.Close()
	watch.Receive()

	// A file that is being written is not taken for one without tokens.
	r.write("tokens", "")
	r.follow(ctx)
	works("a", true)

	r.changeTokens("ops:admin:o\nann:run:a\ncy:run:c\ndi,run,d\nem:run:e")
	works("a", true)
	works("b", false)
	works("e", false)
	works("di,run,d", false)
	for watch.Receive() { // the run waits for ever, so only the token's end can end this
	}
	bo.isSignedOut()
	ops.load("/runs", nil, http.StatusOK, "line 4: this looks like")
	if page := ann.load("/runs", nil, http.StatusOK, ""); strings.Contains(page, "tokens file") || told != nil {
		t.Errorf("a slip is shown to all, or counts as a removal: %q", told)
	}

	r.changeTokens("ops:admin:o\nann:run:a2\ncy:read:c\nem:run:e")
	works("e", true)
	ann.isSignedOut()
	r.must(r.Accounts().Reconcile(ctx)) // as a second replica would
	for name, want := range map[string]bool{"of-a": false, "of-b": true, "of-c": true, "from-the-terminal": false} {
		if saved := r.saved(name); saved.Paused != want || (saved.NextAt == nil) != want {
			t.Errorf("%s is paused: %t", name, saved.Paused)
		}
	}
	if len(told) != 2 {
		t.Fatalf("the admins were told %q", told)
	}
	r.holds(told[0], "bo may no longer", "of-b")
	ops.load("/inbox", nil, http.StatusOK, "2 saved studies are paused")

	hook := r.ClientOf(service.Caller{Role: service.Webhook})
	start := &forayv1.ReceiveWebhookRequest_StartStudy{StartStudy: "of-b"}
	r.refused(errOf(hook.ReceiveWebhook(ctx, &forayv1.ReceiveWebhookRequest{WebhookId: "1", Action: start})),
		connect.CodeInvalidArgument, "its owner bo lost the right")
	r.refused(errOf(r.as("o").RunStudy(ctx, &forayv1.RunStudyRequest{Name: "of-b"})),
		connect.CodeInvalidArgument, "its owner bo lost the right")
	ops.press("/people/take-over", url.Values{"name": {"of-b"}}, http.StatusOK, "is yours now")
	if saved := r.saved("of-b"); saved.User != "ops" || saved.Paused || saved.LastError != "" {
		t.Errorf("the study that was taken over is %v", saved)
	}

	r.must(os.Remove(filepath.Join(r.dir, "tokens")))
	r.follow(ctx)
	r.follow(ctx)
	works("e", true)
	r.changeTokens("")
	works("e", false)
	works("", false)
}
