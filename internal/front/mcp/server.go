// Package mcp offers some of the API's operations to an assistant, as the
// tools of an MCP server. It offers no way to approve, send or raise a cap.
package mcp

import (
	"context"
	"fmt"
	"io"
	"net/http"

	"connectrpc.com/connect"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/foray/foray/internal/runtime/build"
	"github.com/foray/foray/internal/service"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Server is the tools over one API.
type Server struct {
	// API decides what the assistant may do.
	API service.Client
	// Limits are those of each run that the assistant starts. Absent ones take
	// the orchestrator's defaults. The assistant may only lower them.
	Limits *forayv1.Limits
	// Model is each study's choice among the workers' models. Empty leaves it to them.
	Model string
}

const instructions = "Foray does research in which every statement rests on a quote from a stored page. " +
	"Call start_research, then get_status until done is true, then get_result. " +
	"For a market that is already watched, begin with list_studies. " +
	"A run takes from seconds to many minutes, and may cost money. " + aboutUntrusted

func (s Server) tools() *sdk.Server {
	self := &sdk.Implementation{Name: "foray", Version: build.Version()}
	srv := sdk.NewServer(self, &sdk.ServerOptions{Instructions: instructions})
	reads := &sdk.ToolAnnotations{ReadOnlyHint: true, OpenWorldHint: new(false)}
	add(srv, s.start, &sdk.Tool{
		Name: "start_research", InputSchema: startSchema(), Annotations: &sdk.ToolAnnotations{DestructiveHint: new(false)},
		Description: "Start a research run, and return at once. " +
			"Give a goal, or subjects and aspects for a comparison with one finding for each pair. " +
			"If you do not know the vendors, describe them in find. " +
			"Name each subject's site, or give sources, when you know them: web search may not be set up. " +
			`Example: {"subjects": [{"name": "SQLite", "site": "sqlite.org"}], ` +
			`"aspects": [{"question": "Under which licence?"}]}`,
	})
	add(srv, s.status, &sdk.Tool{
		Name: "get_status", Annotations: reads,
		Description: "Tell how far a run has come. " +
			"It waits until the run has ended or needs a person, for at most wait_seconds.",
	})
	add(srv, s.result, &sdk.Tool{
		Name: "get_result", Annotations: reads,
		Description: "Read a run's takeaways and findings, with quotes and addresses, " +
			"the pages that it could not read, and edits to watched pages. " +
			"A large result comes in pages: call again with next_offset. " +
			"A finding is supported (its quotes bear it out), derived (computed from them), pinned (set by a person), " +
			"conflicting, an excerpt (the closest passage, which may not answer), " +
			`not_found (the pages read do not say, which never means "no"), blocked, out_of_budget, failed or pending.`,
	})
	add(srv, s.list, &sdk.Tool{
		Name: "list_runs", Annotations: reads,
		Description: "List runs, the newest first. Look here before repeating research.",
	})
	add(srv, s.answer, &sdk.Tool{
		Name:        "answer_question",
		Annotations: &sdk.ToolAnnotations{DestructiveHint: new(false), IdempotentHint: true, OpenWorldHint: new(false)},
		Description: "Answer one of the questions that get_status lists. Ask your user unless you know their answer. " +
			"It cannot approve or reject a review.",
	})
	add(srv, s.cancel, &sdk.Tool{
		Name: "cancel_run", Annotations: &sdk.ToolAnnotations{IdempotentHint: true, OpenWorldHint: new(false)},
		Description: "Stop a run. What it has found so far can still be read.",
	})
	s.addStudyTools(srv, reads)
	return srv
}

// add registers a tool whose errors reach the assistant as one short message.
func add[In, Out any](srv *sdk.Server, call func(context.Context, In) (Out, error), tool *sdk.Tool) {
	sdk.AddTool(srv, tool, func(ctx context.Context, _ *sdk.CallToolRequest, in In) (*sdk.CallToolResult, Out, error) {
		out, err := call(ctx, in)
		if connect.CodeOf(err) == connect.CodeUnavailable {
			err = fmt.Errorf("foray cannot be reached; try again later: %w", err)
		}
		return nil, out, err
	})
}

// Serve speaks to one client until it hangs up or ctx ends. The tools act for ctx's caller.
func (s Server) Serve(ctx context.Context, in io.ReadCloser, out io.Writer) error {
	srv := s.tools()
	// The session waits for its calls, so a long poll must end with it.
	srv.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(call context.Context, method string, req sdk.Request) (sdk.Result, error) {
			call, cancel := context.WithCancel(call)
			defer cancel()
			stop := context.AfterFunc(ctx, cancel)
			defer stop()
			return next(call, method, req)
		}
	})
	return srv.Run(ctx, &sdk.IOTransport{Reader: in, Writer: unclosed{out}})
}

type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }

// Handler serves streamable HTTP with no sessions, so any replica can answer any
// request. It must sit behind the API's guard, which names the caller and, where
// there are no tokens, checks the host and the origin.
func (s Server) Handler() http.Handler {
	srv := s.tools()
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return srv }, &sdk.StreamableHTTPOptions{
		Stateless: true, JSONResponse: true, PropagateRequestCancellation: true,
		DisableLocalhostProtection: true, // it would turn away a proxy on the same machine
	})
}
