// Package service holds foray's operations, and decides who may do them. Every
// front end calls it through Client, in this process or over the network, and
// always as a named Caller.
//
// An operation is a method of the schema's ForayService and a method of
// operations. policy.go says who may call it.
package service

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"

	"connectrpc.com/connect"

	"github.com/foray/foray/internal/engine"
	"github.com/foray/foray/internal/runtime/health"
	"github.com/foray/foray/proto/foray/v1/forayv1connect"
)

// Config is what the process adds to every request.
type Config struct {
	// CheckFolder refuses a folder that a study may not read. The workers
	// decide in any case; this only says so sooner. Nil refuses none.
	CheckFolder func(path string) error
	// NeedsSource refuses a study that names no source, since the workers cannot find any.
	NeedsSource bool
	// Labels go on each run that is submitted or forked.
	Labels map[string]string
	// Address returns the e-mail address that has a tag. Nil means that no mailbox is read.
	Address func(tag string) string
	// Tell brings news to the admins. Nil means that only the page and the audit have it.
	Tell func(ctx context.Context, title string, lines []string)
	// Stopping ends the watches when it ends, so that their clients move to another replica. Nil means never.
	Stopping context.Context
	// Impatient has operations fail at once while NATS is away, for callers who can come back.
	Impatient bool
	// ShowCauses tells callers the cause of a fault, which may hold addresses.
	// Otherwise only the log has it.
	ShowCauses bool
	// Logger is required unless ShowCauses is set.
	Logger *slog.Logger
}

// Service is the door to one orchestrator.
type Service struct {
	ops    *operations
	client Client
}

// operations implements the schema. It is not exported, so that no call can avoid the guard.
type operations struct {
	engine   *engine.Orchestrator
	cfg      Config
	accounts *Accounts
	// rendering is full while a file is being rendered.
	rendering chan struct{}
}

// New returns the service of an orchestrator.
func New(o *engine.Orchestrator, cfg Config) *Service {
	cfg.Stopping = cmp.Or(cfg.Stopping, context.Background())
	s := &Service{ops: &operations{engine: o, cfg: cfg, rendering: make(chan struct{}, 1)}}
	s.ops.accounts = &Accounts{ops: s.ops}
	_, handler := s.Handler()
	s.client = NewClient(inProcess{handler}, inProcessURL)
	return s
}

// Client returns a client in this process. Its calls act for the caller that As put into their context.
func (s *Service) Client() Client { return s.client }

// ClientOf returns a client in this process whose calls all act for one caller.
func (s *Service) ClientOf(c Caller) Client {
	_, handler := s.Handler()
	named := func(w http.ResponseWriter, r *http.Request) { handler.ServeHTTP(w, r.WithContext(As(r.Context(), c))) }
	return NewClient(inProcess{http.HandlerFunc(named)}, inProcessURL)
}

// Handler returns the operations as HTTP, and the path to mount them at. They
// act for the caller that As put into the request's context.
func (s *Service) Handler(options ...connect.HandlerOption) (path string, handler http.Handler) {
	options = append(options, connect.WithInterceptors(guard{s.ops}))
	return forayv1connect.NewForayServiceHandler(s.ops, options...)
}

// guard stands before every operation. It authorises the request, and gives errors and panics their codes.
type guard struct{ ops *operations }

func (g guard) WrapUnary(next connect.UnaryFunc) connect.UnaryFunc {
	return func(ctx context.Context, req connect.AnyRequest) (res connect.AnyResponse, err error) {
		defer g.finish(req.Spec(), &err)
		ctx = g.patience(ctx)
		if err := g.ops.authorize(ctx, req.Spec(), req.Any()); err != nil {
			return nil, err
		}
		// A caller that hangs up must not leave half a change.
		if req.Spec().IdempotencyLevel != connect.IdempotencyNoSideEffects {
			ctx = context.WithoutCancel(ctx)
		}
		return next(ctx, req)
	}
}

func (g guard) WrapStreamingHandler(next connect.StreamingHandlerFunc) connect.StreamingHandlerFunc {
	return func(ctx context.Context, conn connect.StreamingHandlerConn) (err error) {
		defer g.finish(conn.Spec(), &err)
		ctx = g.patience(ctx)
		authorize := func(req any) error { return g.ops.authorize(ctx, conn.Spec(), req) }
		return next(ctx, guardedStream{conn, authorize})
	}
}

func (guard) WrapStreamingClient(next connect.StreamingClientFunc) connect.StreamingClientFunc {
	return next
}

func (g guard) patience(ctx context.Context) context.Context {
	if g.ops.cfg.Impatient {
		return health.Impatient(ctx)
	}
	return ctx
}

// finish must be deferred.
func (g guard) finish(spec connect.Spec, err *error) {
	if value := recover(); value != nil {
		*err = panicked(spec.Procedure, value)
	}
	*err = g.ops.coded(*err)
}

// guardedStream authorises a stream's request, which is received before the operation is called.
type guardedStream struct {
	connect.StreamingHandlerConn
	authorize func(req any) error
}

func (s guardedStream) Receive(req any) error {
	if err := s.StreamingHandlerConn.Receive(req); err != nil {
		return err
	}
	return s.authorize(req)
}
