package server

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/foray/foray/internal/app"
	"github.com/foray/foray/internal/front/rpc"
	"github.com/foray/foray/internal/front/web"
	"github.com/foray/foray/internal/service"
)

// ServeRunPage serves the page of one run on loopback until the process is
// closed. Each call of link gives an address that signs the user in once.
func ServeRunPage(ctx context.Context, p *app.Process, pool *app.PrivatePool, id string) (link func() string, _ error) {
	log, err := p.Logger()
	if err != nil {
		return nil, err
	}
	// Other users of the machine can reach loopback, so the page has a token, which nobody sees.
	user := p.User()
	token := rpc.Token{Name: user.Name, Role: user.Role, Secret: rand.Text()}
	gate, err := rpc.NewGate(rpc.GateConfig{Tokens: []rpc.Token{token}, SelfReview: user.SelfReview})
	if err != nil {
		return nil, err
	}
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("serve the page on loopback: %w (leave out --open)", err)
	}
	serving, stop := context.WithCancel(ctx)
	door := pool.Service(service.Config{Stopping: serving, Logger: log})
	site := web.New(web.Config{API: door.Client(), Sessions: gate.Sessions(nil), Run: id, Logger: log})
	server := &http.Server{
		Handler:           site,
		ReadHeaderTimeout: 10 * time.Second,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelDebug),
	}
	server.RegisterOnShutdown(stop)
	p.Own(server)
	go func() { _ = server.Serve(l) }() // it fails only by being shut down
	return func() string { return "http://" + l.Addr().String() + site.Ticket(token.Secret) }, nil
}
