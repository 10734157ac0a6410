// Package server puts the front ends that speak HTTP on one address: the API,
// the web page, MCP, webhooks and Slack. It also runs the mailbox's reader.
package server

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/foray/foray/internal/app/settings"
	"github.com/foray/foray/internal/config/settingsfile"
	"github.com/foray/foray/internal/front/hook"
	"github.com/foray/foray/internal/front/mailbox"
	"github.com/foray/foray/internal/front/mcp"
	"github.com/foray/foray/internal/front/oidc"
	"github.com/foray/foray/internal/front/rpc"
	"github.com/foray/foray/internal/front/slack"
	"github.com/foray/foray/internal/front/web"
	"github.com/foray/foray/internal/runtime/sleep"
	"github.com/foray/foray/internal/service"
)

// Server knows who may come in.
type Server struct {
	settings settings.Serve
	file     *settingsfile.Config
	metrics  http.Handler
	log      *slog.Logger

	gate        *rpc.Gate
	tokens      *tokenSource
	hookSecrets []hook.Secret
	// Each of these is nil unless it is set up.
	provider *oidc.Provider
	slack    *slack.Handler
	mailbox  *mailbox.Reader

	accounts *service.Accounts
	// unreconciled says that the log of people has yet to follow the tokens and the settings.
	unreconciled bool
}

// New reads the tokens and the other secrets. It contacts nothing.
func New(s *settings.Settings, metrics http.Handler, log *slog.Logger) (_ *Server, err error) {
	server := &Server{settings: s.Serve, file: s.File, metrics: metrics, log: log}
	server.tokens, err = openTokens(s.Serve, s.File.Team.SignIn != nil, log)
	if err != nil {
		return nil, err
	}
	server.gate, err = newGate(s, server.tokens.current, log)
	if err != nil {
		return nil, err
	}
	server.hookSecrets, err = readHookSecrets(s.Serve)
	if err != nil {
		return nil, err
	}
	return server, server.prepareWays()
}

// Open returns every front end of a service that speaks HTTP.
func (s *Server) Open(ctx context.Context, door *service.Service) http.Handler {
	s.accounts = door.Accounts()
	s.setDirectory()
	s.reconcile(ctx)

	api := door.Client()
	mux := http.NewServeMux()
	rpc.Mount(mux, door, s.gate)
	mux.Handle("GET /metrics", s.gate.Guard(s.metrics))
	mux.Handle("/mcp", s.gate.Guard(mcp.Server{API: api}.Handler()))
	mux.Handle(hook.Route, hook.Handler{API: api, Secrets: s.hookSecrets, Logger: s.log})
	if s.slack != nil {
		s.slack.API = api
		s.slack.Accounts = s.accounts
		mux.Handle(slack.Route, s.slack)
	}
	if s.mailbox != nil {
		s.mailbox.API = api
		s.mailbox.Accounts = s.accounts
	}
	mux.Handle("/", web.New(web.Config{
		API: api, Sessions: s.gate.Sessions(s.accounts), Provider: s.provider, Logger: s.log,
		Secure:  s.provider != nil && strings.HasPrefix(s.file.PublicURL, "https:"),
		Mailbox: s.file.Team.Mailbox != nil, TokensFault: s.tokens.fault,
	}))
	s.announcePage()
	return mux
}

// Run follows the tokens file, and reads the mailbox, until ctx ends.
func (s *Server) Run(ctx context.Context) {
	var reading sync.WaitGroup
	defer reading.Wait()
	if s.mailbox != nil {
		reading.Go(func() { s.mailbox.Run(ctx) })
	}
	for sleep.For(ctx, rereadEvery) == nil {
		s.follow(ctx)
	}
}

func (s *Server) follow(ctx context.Context) {
	if s.tokens.reread() {
		_ = s.gate.SetTokens(s.tokens.current) // reread has checked them
		s.setDirectory()
	}
	s.reconcile(ctx)
}

func (s *Server) setDirectory() {
	d := service.Directory{Tokens: map[string][]service.Role{}, Team: s.file.Team, SelfReview: s.settings.SelfReview}
	for _, t := range s.tokens.current {
		d.Tokens[t.Name] = append(d.Tokens[t.Name], t.Role)
	}
	// A server that has no way to sign in, or a file with a slip, says nothing of who has left.
	d.Partial = !s.gate.HasSignIn() || s.tokens.fault() != nil
	s.accounts.SetDirectory(d)
	s.unreconciled = true
}

func (s *Server) reconcile(ctx context.Context) {
	if !s.unreconciled {
		return
	}
	err := s.accounts.Reconcile(ctx)
	s.unreconciled = err != nil
	if err != nil && ctx.Err() == nil {
		s.log.Warn("cannot record who has which role; will try again", "error", err)
	}
}

func (s *Server) announcePage() {
	host, port, err := net.SplitHostPort(s.settings.Listen)
	if err != nil || port == "0" { // only the line "listening" knows that port
		return
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	page := url.URL{Scheme: "http", Host: net.JoinHostPort(host, port), Path: "/"}
	if s.settings.TLSCert != "" {
		page.Scheme = "https"
	}
	s.log.Info("the web page is up", "url", page.String())
}
