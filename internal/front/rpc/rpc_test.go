package rpc_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"connectrpc.com/connect"

	"github.com/foray/foray/internal/app/apptest"
	"github.com/foray/foray/internal/app/node"
	"github.com/foray/foray/internal/engine"
	"github.com/foray/foray/internal/front/rpc"
	"github.com/foray/foray/internal/service"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/proto/foray/v1/forayv1connect"
)

var tokens = []rpc.Token{
	{Name: "viewer", Role: service.Read, Secret: "viewer"},
	{Name: "team-a", Role: service.Run, Secret: "team-a"},
	{Name: "team-b", Role: service.Run, Secret: "team-b"},
	{Name: "ops", Role: service.Admin, Secret: "ops"},
}

type server struct {
	*httptest.Server
	t     *testing.T
	study *forayv1.Study
}

// policy is what an operator allows.
type policy struct {
	Tokens      []rpc.Token
	Rate        float64
	CheckFolder func(path string) error
}

func serve(t *testing.T, p policy, cfg node.Config) *server {
	t.Parallel()
	d := apptest.Start(t, cfg, service.Config{CheckFolder: p.CheckFolder})
	mux := http.NewServeMux()
	rpc.Mount(mux, d.Service, must(rpc.NewGate(rpc.GateConfig{Tokens: p.Tokens, PerSecond: p.Rate})))
	s := &server{httptest.NewUnstartedServer(mux), t, d.Study}
	s.Config.Protocols = new(http.Protocols)
	s.Config.Protocols.SetHTTP1(true)
	s.Config.Protocols.SetUnencryptedHTTP2(true)
	s.Start()
	t.Cleanup(s.Close)
	return s
}

// as returns the generated client, over gRPC.
func (s *server) as(token string) forayv1connect.ForayServiceClient {
	transport := &http.Transport{Protocols: new(http.Protocols)}
	transport.Protocols.SetUnencryptedHTTP2(true)
	s.t.Cleanup(transport.CloseIdleConnections)
	return forayv1connect.NewForayServiceClient(doer(func(r *http.Request) (*http.Response, error) {
		r.Header.Set("Authorization", "Bearer "+token)
		return transport.RoundTrip(r)
	}), s.URL, connect.WithGRPC())
}

type doer func(*http.Request) (*http.Response, error)

func (d doer) Do(r *http.Request) (*http.Response, error) { return d(r) }

// curl sends plain JSON, or a GET if there is no body.
func (s *server) curl(path, body string, headers ...string) (int, string) {
	s.t.Helper()
	method := http.MethodPost
	if body == "" {
		method = http.MethodGet
	}
	r, _ := http.NewRequest(method, s.URL+path, strings.NewReader(body))
	r.Header.Set("Content-Type", "application/json")
	for pair := range slices.Chunk(headers, 2) {
		r.Header.Set(pair[0], pair[1])
		if pair[0] == "Host" {
			r.Host = pair[1]
		}
	}
	res, err := s.Client().Do(r)
	if err != nil {
		s.t.Fatal(err)
	}
	defer res.Body.Close()
	text, _ := io.ReadAll(res.Body)
	return res.StatusCode, string(text)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// watch returns the ids of the tasks that end after a cursor.
func watch(ctx context.Context, c forayv1connect.ForayServiceClient, id string, cursor int32) (ended []string) {
	stream := must(c.WatchRun(ctx, &forayv1.WatchRunRequest{RunId: id, Cursor: cursor}))
	defer stream.Close()
	for stream.Receive() {
		for _, task := range stream.Msg().Ended {
			ended = append(ended, task.Spec.Id)
		}
	}
	return must(ended, stream.Err())
}

func TestAGoProgramSubmitsWatchesAndDownloads(t *testing.T) {
	s := serve(t, policy{Tokens: tokens}, node.Config{})
	ctx := t.Context()
	c := s.as("team-a")
	req := &forayv1.SubmitRunRequest{Study: s.study, IdempotencyKey: "week 7"}
	first := must(c.SubmitRun(ctx, req))
	again := must(c.SubmitRun(ctx, req))
	id := first.Run.Id
	if first.Existed || !again.Existed || again.Run.Id != id || first.Run.User != "team-a" {
		t.Fatalf("the same key twice gave %v, then %v", first, again)
	}
	if all, rest := watch(ctx, c, id, 0), watch(ctx, c, id, 2); len(all) != 3 || !slices.Equal(rest, []string{"report"}) {
		t.Errorf("watching gave %q, and from cursor 2 %q", all, rest)
	}
	var file []byte
	stream := must(c.DownloadOutput(ctx, &forayv1.DownloadOutputRequest{RunId: id, Name: "matrix.csv"}))
	for stream.Receive() {
		file = append(file, stream.Msg().Data...)
	}
	code, plain := s.curl("/v1/runs/"+id+"/matrix.csv", "", "Authorization", "Bearer viewer")
	if code != 200 || plain != string(file) || !strings.Contains(plain, "$15 a seat") {
		t.Errorf("the download gave %q, and the plain route %d %q", file, code, plain)
	}
	code, text := s.curl("/v1/runs/"+id+"/lock", "", "Authorization", "Bearer viewer")
	if code != 404 || !strings.Contains(text, "report.html") {
		t.Errorf("an unknown file gave %d %s", code, text)
	}
	if v := must(c.VerifyRun(ctx, &forayv1.VerifyRunRequest{RunId: id})); v.Quotes == 0 || len(v.Wrong) > 0 {
		t.Errorf("verify gave %v", v)
	}
	req.Study.Goal = "another"
	if _, err := c.SubmitRun(ctx, req); connect.CodeOf(err) != connect.CodeInvalidArgument {
		t.Errorf("another study under the same key gave %v", err)
	}
}

func TestRunsAreListedInPages(t *testing.T) {
	s := serve(t, policy{}, node.Config{})
	c := s.as("")
	req := &forayv1.ListRunsRequest{PageSize: 2}
	for i := range 5 {
		must(c.SubmitRun(t.Context(), &forayv1.SubmitRunRequest{Study: s.study, RunId: fmt.Sprint("r", i)}))
	}
	var pages []string
	for more := true; more; more = req.PageToken != "" {
		res := must(c.ListRuns(t.Context(), req))
		page := ""
		for _, run := range res.Runs {
			page += run.Id
		}
		pages = append(pages, page)
		req.PageToken = res.NextPageToken
	}
	if want := []string{"r4r3", "r2r1", "r0"}; !slices.Equal(pages, want) {
		t.Errorf("pages %q, want %q", pages, want)
	}
}

func TestRolesAndTasksThatNoWorkerServes(t *testing.T) {
	s := serve(t, policy{Tokens: tokens}, node.Config{HostedOnly: true})
	ctx := t.Context()
	submit := &forayv1.SubmitRunRequest{Study: s.study, RunId: "r"}
	for token, want := range map[string]connect.Code{
		"": connect.CodeUnauthenticated, "wrong": connect.CodeUnauthenticated, "viewer": connect.CodePermissionDenied,
	} {
		if _, err := s.as(token).SubmitRun(ctx, submit); connect.CodeOf(err) != want {
			t.Errorf("submitting as %q gave %v, want %v", token, err, want)
		}
	}
	must(s.as("team-a").SubmitRun(ctx, submit))
	stream := must(s.as("viewer").WatchRun(ctx, &forayv1.WatchRunRequest{RunId: "r"}))
	for stream.Receive() && len(stream.Msg().Summary.WaitingFor) == 0 {
		continue
	}
	run := stream.Msg().Summary
	if !slices.Equal(run.WaitingFor, []string{"search"}) || run.Tasks[0].Status != forayv1.TaskStatus_TASK_STATUS_WAITING {
		t.Errorf("with no worker the run is %v", run)
	}
	cancel := &forayv1.CancelRunRequest{RunId: "r"}
	for _, token := range []string{"viewer", "team-b"} {
		if _, err := s.as(token).CancelRun(ctx, cancel); connect.CodeOf(err) != connect.CodePermissionDenied {
			t.Errorf("cancelling as %s gave %v", token, err)
		}
	}
	must(s.as("ops").CancelRun(ctx, cancel))
	run = must(s.as("viewer").GetRun(ctx, &forayv1.GetRunRequest{RunId: "r"})).Run
	if run.Status != forayv1.RunStatus_RUN_STATUS_CANCELLED {
		t.Errorf("after an admin's cancel the run is %v", run.Status)
	}
}

func TestOnlyAnAdminChangesAnothersPin(t *testing.T) {
	s := serve(t, policy{Tokens: tokens}, node.Config{HostedOnly: true})
	for _, c := range []struct {
		token   string
		allowed bool
	}{{"team-a", true}, {"team-b", false}, {"team-a", true}, {"ops", true}} {
		must(s.as(c.token).SubmitRun(t.Context(), &forayv1.SubmitRunRequest{Study: s.study, RunId: c.token}))
		pin := &forayv1.Pin{Subject: "acme", Aspect: s.study.Aspects[0].Question, Value: "$1"}
		_, err := s.as(c.token).PinCell(t.Context(), &forayv1.PinCellRequest{RunId: c.token, Pin: pin})
		if (err == nil) != c.allowed {
			t.Errorf("pinning as %s gave %v", c.token, err)
		}
	}
}

func TestWithoutATokenOnlyLoopbackNamesAndOriginsAreServed(t *testing.T) {
	s := serve(t, policy{}, node.Config{})
	for _, c := range []struct {
		header, value string
		want          int
	}{
		{"Origin", s.URL, 200},
		{"Host", "localhost:8080", 200},
		{"Host", "[::1]:8080", 200},
		{"Host", "rebound.example:8080", 403},
		{"Origin", "https://other.example", 403},
		{"Origin", "http://localhost:1", 403},
		{"Origin", "null", 403},
	} {
		if code, text := s.curl(forayv1connect.ForayServiceListRunsProcedure, "{}", c.header, c.value); code != c.want {
			t.Errorf("%s: %s gave %d %s, want %d", c.header, c.value, code, text, c.want)
		}
	}
}

func TestAStudyStaysWithinWhatTheOperatorAllows(t *testing.T) {
	ceiling := &forayv1.Limits{CostMicros: new(int64(1_000_000))}
	s := serve(t, policy{CheckFolder: func(path string) error { return errors.New("outside the roots: " + path) }},
		node.Config{HostedOnly: true, Orchestrator: engine.Config{Ceiling: ceiling}})
	submit := func(more string) (int, string) {
		return s.curl(forayv1connect.ForayServiceSubmitRunProcedure, `{"run_id": "r", "study": {"goal": "g"`+more+`}}`)
	}
	for more, want := range map[string]string{
		`, "limits": {"cost_micros": 1000001}`:                  "above this deployment's limit of $1",
		`, "limits": {"cost_micros": -1}`:                       "negative",
		`, "limits": {"cost": 1}`:                               `unknown field \"cost\"`,
		`, "base_url": "http://model.example"`:                  "unknown field",
		`, "model": "openai/other"`:                             "no worker has the model",
		`, "subjects": [{"name": "A", "folder": "/srv/other"}]`: "outside the roots",
		`, "sources": ["/srv/other"]`:                           "outside the roots",
	} {
		if code, text := submit(more); code != 400 || !strings.Contains(text, want) {
			t.Errorf("%s gave %d %s, want %q", more, code, text, want)
		}
	}
	code, text := submit("")
	if code != 200 || !strings.Contains(strings.ReplaceAll(text, " ", ""), `"cost_micros":"1000000"`) {
		t.Errorf("a study with no cap gave %d %s, want the operator's", code, text)
	}
	topUp := `{"run_id": "r", "limits": {"cost_micros": 2000000}}`
	if code, text := s.curl(forayv1connect.ForayServiceResumeRunProcedure, topUp); code != 400 {
		t.Errorf("a top-up past the limit gave %d %s", code, text)
	}
}

func TestSizeAndRateLimitsRefuseClearly(t *testing.T) {
	s := serve(t, policy{Tokens: tokens, Rate: 1e-6}, node.Config{HostedOnly: true})
	list := func(token string) (int, string) {
		return s.curl(forayv1connect.ForayServiceListRunsProcedure, "{}", "Authorization", "Bearer "+token)
	}
	list("team-a")
	if code, text := list("team-a"); code != 429 || !strings.Contains(text, "team-a sent more than") {
		t.Errorf("a second request gave %d %s", code, text)
	}
	if code, text := list("team-b"); code != 200 {
		t.Errorf("another token's first request gave %d %s", code, text)
	}
	huge := &forayv1.SubmitRunRequest{Study: &forayv1.Study{Goal: strings.Repeat("x", 17<<20)}}
	if _, err := s.as("ops").SubmitRun(t.Context(), huge); connect.CodeOf(err) != connect.CodeResourceExhausted {
		t.Errorf("a huge request gave %v", err)
	}
}

func TestTokensAreReadWithoutEchoingSecrets(t *testing.T) {
	for text, want := range map[string]rpc.Token{
		"s3cret":         {Name: "admin", Role: service.Admin, Secret: "s3cret"},
		"ci:run:s3:cret": {Name: "ci", Role: service.Run, Secret: "s3:cret"},
	} {
		if got, err := rpc.ParseToken(text); got != want || err != nil {
			t.Errorf("%q gave %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "ci:s3cret", "ci:boss:s3cret", "ci:run:", "c i:run:s3cret"} {
		if _, err := rpc.ParseToken(text); err == nil || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%q gave %v", text, err)
		}
	}
}
