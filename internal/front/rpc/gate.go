package rpc

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"connectrpc.com/connect"
	"golang.org/x/time/rate"

	"github.com/foray/foray/internal/service"
)

// Gate finds out who sends an HTTP request, and holds each caller to a rate.
// What that caller may do is for the service to say.
type Gate struct {
	cfg GateConfig
	// local is everyone, when there is no way to sign in.
	local *account
	// failures counts wrong tokens, and refusals the failed returns from the identity provider.
	failures, refusals *throttle

	mu sync.Mutex
	// accounts is by the hash of the secret, so a lookup's time tells nothing of it.
	accounts map[[sha256.Size]byte]*account
	// browsers holds the rate of each person whom the identity provider vouched for.
	browsers map[string]*rate.Limiter
}

// GateConfig says who may come in. With no token and no SignIn, anyone on loopback is an admin.
type GateConfig struct {
	Tokens []Token
	// SignIn says that people can sign in without a token.
	SignIn bool
	// PerSecond is how many requests each caller may send, with bursts of twice that. Zero means 50.
	PerSecond float64
	// Proxies are believed when they name a client in X-Forwarded-For.
	Proxies []netip.Prefix
	// SelfReview is given to every caller.
	SelfReview bool
	// OthersNamed says that the settings give roles to people who may have no token.
	OthersNamed bool
	// Logger takes the failed sign-ins. Nil means none does.
	Logger *slog.Logger
}

// account is a caller and its rate.
type account struct {
	service.Caller
	limiter *rate.Limiter
	// valid ends when the token is taken away, and with it the token's streams.
	valid  context.Context
	revoke func()
}

// NewGate returns a gate.
func NewGate(cfg GateConfig) (*Gate, error) {
	cfg.PerSecond = cmp.Or(cfg.PerSecond, 50)
	cfg.Logger = cmp.Or(cfg.Logger, slog.New(slog.DiscardHandler))
	g := &Gate{cfg: cfg, failures: newThrottle(), refusals: newThrottle(), browsers: map[string]*rate.Limiter{}}
	if len(cfg.Tokens) == 0 && !cfg.SignIn {
		g.local = g.newAccount(service.Caller{Name: "local", Role: service.Admin, SelfReview: true})
	}
	return g, g.SetTokens(cfg.Tokens)
}

func (g *Gate) newLimiter() *rate.Limiter {
	return rate.NewLimiter(rate.Limit(g.cfg.PerSecond), max(1, int(2*g.cfg.PerSecond)))
}

func (g *Gate) newAccount(c service.Caller) *account {
	valid, revoke := context.WithCancel(context.Background())
	return &account{c, g.newLimiter(), valid, revoke}
}

// SetTokens replaces the tokens, or with an error leaves them. A gate that has had a token never opens to loopback.
func (g *Gate) SetTokens(tokens []Token) error {
	if err := CheckDistinct(tokens); err != nil {
		return err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	accounts := map[[sha256.Size]byte]*account{}
	// With nobody else to ask, a required review would wait for ever.
	selfReview := g.cfg.SelfReview || !g.cfg.SignIn && !g.cfg.OthersNamed && ofOneAdmin(tokens)
	for _, t := range tokens {
		hash := sha256.Sum256([]byte(t.Secret))
		a := g.accounts[hash]
		if a == nil || a.Name != t.Name || a.Role != t.Role || a.SelfReview != selfReview {
			a = g.newAccount(service.Caller{Name: t.Name, Role: t.Role, SelfReview: selfReview})
		}
		accounts[hash] = a
	}
	for hash, old := range g.accounts {
		if accounts[hash] != old {
			old.revoke()
		}
	}
	g.accounts = accounts
	return nil
}

// ofOneAdmin reports whether all tokens are one person's, who is an admin.
func ofOneAdmin(tokens []Token) bool {
	isAdmin := func(t Token) bool { return t.Role == service.Admin }
	isAnother := func(t Token) bool { return t.Name != tokens[0].Name }
	return slices.ContainsFunc(tokens, isAdmin) && !slices.ContainsFunc(tokens, isAnother)
}

// Guard admits requests before their bodies are read, and names their callers in their contexts.
func (g *Gate) Guard(next http.Handler) http.Handler {
	errorWriter := connect.NewErrorWriter()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		a, err := g.identify(r)
		if err == nil {
			err = cmp.Or(checkSize(r), checkRate(a.Name, a.limiter))
		}
		if err != nil {
			_ = errorWriter.Write(w, r, err)
			return
		}
		ctx, cancel := context.WithCancel(service.As(r.Context(), a.Caller))
		defer cancel()
		defer context.AfterFunc(a.valid, cancel)()
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}

func checkSize(r *http.Request) error {
	if r.ContentLength <= maxRequestBytes {
		return nil
	}
	err := fmt.Errorf("the request is larger than %d MiB (split the study)", maxRequestBytes>>20)
	return connect.NewError(connect.CodeResourceExhausted, err)
}

// retryAfter is the header by which a client knows that a request was turned away for its rate.
const retryAfter = "Retry-After"

// checkRate counts one request.
func checkRate(name string, limiter *rate.Limiter) error {
	if limiter.Allow() {
		return nil
	}
	cause := fmt.Errorf("%s sent more than %g requests a second (slow down)", name, limiter.Limit())
	err := connect.NewError(connect.CodeResourceExhausted, cause)
	err.Meta().Set(retryAfter, "1")
	return err
}

func (g *Gate) identify(r *http.Request) (*account, error) {
	if g.local != nil {
		// A page in the user's browser can reach loopback too, under its own
		// name (DNS rebinding) or its own origin.
		origin, err := url.Parse(r.Header.Get("Origin"))
		if !Loopback(r.Host) || err != nil || origin.String() != "" && origin.Host != r.Host {
			return nil, connect.NewError(connect.CodePermissionDenied, errors.New(
				"without a token, the server answers only to its loopback address and its own origin (start it with --token)"))
		}
		return g.local, nil
	}
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") || secret == "" {
		return nil, errWrongToken
	}
	// Nobody can guess a long token, so a guesser at the same address must not shut out its scripts.
	if a := g.holder(secret); a != nil && len(secret) >= unguessableLength {
		return a, nil
	}
	return g.try(r, secret)
}

var errWrongToken = connect.NewError(connect.CodeUnauthenticated, errors.New(
	"the token is missing or wrong (give it with --token, or as Authorization: Bearer)"))

// holder returns the account of a secret, or nil.
func (g *Gate) holder(secret string) *account {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.accounts[sha256.Sum256([]byte(secret))]
}

// try returns the account of a secret, unless the request's client has sent too many wrong ones.
func (g *Gate) try(r *http.Request, secret string) (*account, error) {
	a := g.holder(secret)
	if err := g.attempt(r, secret, a != nil); err != nil {
		return nil, err
	}
	if a == nil {
		return nil, errWrongToken
	}
	return a, nil
}

// attempt counts a try at signing in, and returns an error if its outcome must not be told.
func (g *Gate) attempt(r *http.Request, secret string, right bool) error {
	client := g.client(r)
	wait, counted := g.failures.attempt(client, secret, right, time.Now())
	if counted {
		g.cfg.Logger.Warn("a sign-in failed", "client", client.String(), "path", r.URL.Path)
	}
	if wait > 0 {
		return errThrottled(wait)
	}
	return nil
}

func errThrottled(wait time.Duration) error {
	seconds := int(math.Ceil(wait.Seconds()))
	cause := fmt.Errorf("too many sign-ins from this address have failed (try again in %d s)", seconds)
	return connect.NewError(connect.CodeResourceExhausted, cause)
}

// client returns the address that a request came from, looking behind trusted proxies.
func (g *Gate) client(r *http.Request) netip.Addr {
	client := parseHop(r.RemoteAddr)
	// Each proxy adds its own peer at the end. What stands before that is only the client's word.
	for _, hop := range slices.Backward(strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")) {
		trusted := slices.ContainsFunc(g.cfg.Proxies, func(p netip.Prefix) bool { return p.Contains(client) })
		next := parseHop(hop)
		if !trusted || !next.IsValid() {
			break
		}
		client = next
	}
	return client
}

// parseHop reads an address with or without a port. It returns the zero one for anything else.
func parseHop(text string) netip.Addr {
	text = strings.TrimSpace(text)
	if host, _, err := net.SplitHostPort(text); err == nil {
		text = host
	}
	addr, _ := netip.ParseAddr(text)
	return addr.Unmap().WithZone("")
}

// Loopback reports whether a host, with or without a port, is this machine's own.
func Loopback(address string) bool {
	if host, _, err := net.SplitHostPort(address); err == nil {
		address = host
	}
	ip, err := netip.ParseAddr(strings.Trim(address, "[]"))
	return strings.EqualFold(address, "localhost") || err == nil && ip.IsLoopback()
}
