package rpc

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/foray/foray/internal/runtime/sleep"
	"github.com/foray/foray/internal/service"
	"github.com/foray/foray/internal/text/cut"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// recheckEvery is how long a stream may outlast its session.
const recheckEvery = 2 * time.Second

// Sessions lets browsers in. A cookie is random, and the pool's log has its hash, so a
// session holds, and can be ended, at every replica. The API's own routes do not accept it.
type Sessions struct {
	gate     *Gate
	accounts *service.Accounts
}

// Sessions returns the gate's way in for browsers. With no accounts nothing is stored, and the
// cookie is the token's secret: that is for a token that lasts only as long as its process.
func (g *Gate) Sessions(accounts *service.Accounts) Sessions { return Sessions{g, accounts} }

// HasSignIn reports whether callers must say who they are.
func (g *Gate) HasSignIn() bool { return g.local == nil }

// Required reports whether browsers must sign in.
func (s Sessions) Required() bool { return s.gate.HasSignIn() }

// SessionID returns the id of a cookie's session.
func SessionID(cookie string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(cookie))) }

// seal ties a session to a token. It takes the cookie, so that the log gives no way to test guesses at the token.
func seal(tokenHash [sha256.Size]byte, cookie string) string {
	mac := hmac.New(sha256.New, tokenHash[:])
	mac.Write([]byte("foray session " + cookie))
	return fmt.Sprintf("%x", mac.Sum(nil))
}

// WithToken starts a session for a token's secret, or for its whole line, and returns the cookie.
func (s Sessions) WithToken(r *http.Request, secret string, life time.Duration) (cookie string, _ error) {
	// A secret may hold colons too.
	if parts := strings.SplitN(secret, ":", 3); len(parts) == 3 && s.gate.holder(secret) == nil {
		secret = parts[2]
	}
	if s.accounts == nil && s.gate.holder(secret) != nil {
		return secret, nil
	}
	a, err := s.gate.try(r, secret)
	if err == nil {
		err = checkRate(a.Name, a.limiter)
	}
	if err != nil {
		return "", err
	}
	cookie, session := s.newSession(r, a.Name, life)
	session.TokenSeal = seal(sha256.Sum256([]byte(secret)), cookie)
	return cookie, s.accounts.StartSession(r.Context(), session)
}

// WithIdentity starts a session for whomever verify returns, if they have a role, and returns the cookie.
func (s Sessions) WithIdentity(
	r *http.Request, life time.Duration, verify func() (*forayv1.Identity, error),
) (cookie string, _ error) {
	// These failures are counted apart, so that nobody who guesses at tokens shuts an office out of the provider.
	client := s.gate.client(r)
	if wait, _ := s.gate.refusals.attempt(client, "", true, time.Now()); wait > 0 {
		return "", errThrottled(wait)
	}
	var name string
	id, err := verify()
	if err == nil {
		name, err = s.accounts.Identify(r.Context(), id)
	}
	if err != nil {
		// A stale link costs the provider nothing, and an outage is not the client's doing.
		if connect.CodeOf(err) == connect.CodePermissionDenied {
			s.gate.refusals.attempt(client, rand.Text(), false, time.Now())
		}
		s.gate.cfg.Logger.Warn("a sign-in failed", "client", client.String(), "path", r.URL.Path, "error", err)
		return "", err
	}
	cookie, session := s.newSession(r, name, life)
	return cookie, s.accounts.StartSession(r.Context(), session)
}

func (s Sessions) newSession(r *http.Request, name string, life time.Duration) (cookie string, _ *forayv1.Session) {
	cookie = rand.Text() + rand.Text()
	now := time.Now()
	return cookie, &forayv1.Session{
		Id: SessionID(cookie), Name: name, StartedAt: timestamppb.New(now), ExpiresAt: timestamppb.New(now.Add(life)),
		Client: s.gate.client(r).String(), Browser: cut.Line(strings.ToValidUTF8(r.UserAgent(), "?"), 200),
	}
}

// Admit returns the context in which the service acts for a browser's cookie.
// It applies the API's rate and, with no way to sign in, its rule on loopback.
func (s Sessions) Admit(r *http.Request, cookie string) (_ context.Context, err error) {
	var a *account
	if s.Required() {
		a, err = s.holder(r.Context(), cookie)
	} else {
		a, err = s.gate.identify(r)
	}
	if err != nil {
		return nil, err
	}
	return service.As(r.Context(), a.Caller), checkRate(a.Name, a.limiter)
}

// While returns a context that ends soon after a cookie's session does.
func (s Sessions) While(ctx context.Context, cookie string) (_ context.Context, stop func()) {
	ctx, stop = context.WithCancel(ctx)
	if !s.Required() {
		return ctx, stop
	}
	go func() {
		for sleep.For(ctx, recheckEvery) == nil {
			if _, err := s.holder(ctx, cookie); errors.Is(err, service.ErrSignedOut) {
				stop()
			}
		}
	}()
	return ctx, stop
}

func (s Sessions) holder(ctx context.Context, cookie string) (*account, error) {
	g := s.gate
	if cookie == "" {
		return nil, service.ErrSignedOut
	}
	if s.accounts == nil {
		if a := g.holder(cookie); a != nil {
			return a, nil
		}
		return nil, service.ErrSignedOut
	}
	session, caller, err := s.accounts.Session(ctx, SessionID(cookie))
	if err != nil {
		return nil, err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if session.TokenSeal == "" {
		if g.browsers[caller.Name] == nil {
			g.browsers[caller.Name] = g.newLimiter()
		}
		return &account{Caller: caller, limiter: g.browsers[caller.Name]}, nil
	}
	for hash, a := range g.accounts {
		if a.Name == session.Name && hmac.Equal([]byte(session.TokenSeal), []byte(seal(hash, cookie))) {
			return a, nil
		}
	}
	return nil, service.ErrSignedOut
}
