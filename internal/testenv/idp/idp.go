// Package idp runs ZITADEL's OpenID provider on loopback, for tests.
package idp

import (
	"context"
	"crypto/rand"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/zitadel/oidc/v3/example/server/storage"
	"github.com/zitadel/oidc/v3/pkg/oidc"
	"github.com/zitadel/oidc/v3/pkg/op"
)

// The one client's credentials, and everyone's password.
const (
	ClientID     = "foray"
	ClientSecret = "the-client-secret"
	Password     = "verysecure"
)

// User is an account. Its login is also its subject.
type User struct {
	Login, Email string
	Unverified   bool
	Groups       []string
}

// Provider lasts as long as its test.
type Provider struct {
	*httptest.Server

	mu    sync.Mutex
	users map[string]User
}

// Start returns a provider that sends browsers back to one address, and to no other.
func Start(t testing.TB, callback string, users ...User) *Provider {
	t.Helper()
	mux := http.NewServeMux()
	p := &Provider{Server: httptest.NewServer(mux), users: map[string]User{}}
	t.Cleanup(p.Close)
	for _, u := range users {
		p.Set(u)
	}
	clients := map[string]*storage.Client{ClientID: storage.WebClient(ClientID, ClientSecret, callback)}
	store := withGroups{storage.NewStorageWithClients(directory{p}, clients), p}
	cfg := &op.Config{CodeMethodS256: true}
	_, _ = rand.Read(cfg.CryptoKey[:]) // it never fails
	provider, err := op.NewProvider(cfg, store, op.StaticIssuer(p.URL), op.WithAllowInsecure())
	if err != nil {
		t.Fatal(err)
	}
	mux.Handle("/", provider)
	mux.HandleFunc("GET /login/username", func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintf(w, `<!doctype html><link rel="icon" href="data:,"><form method="post">`+
			`<input type="hidden" name="id" value="%s"><input name="login" autocomplete="username">`+
			`<input name="password" type="password" autocomplete="current-password">`+
			`<button>Log in</button></form>`, html.EscapeString(r.FormValue("authRequestID")))
	})
	mux.HandleFunc("POST /login/username", func(w http.ResponseWriter, r *http.Request) {
		id := r.FormValue("id")
		if err := store.CheckUsernamePassword(r.FormValue("login"), r.FormValue("password"), id); err != nil {
			http.Error(w, err.Error(), http.StatusForbidden)
			return
		}
		http.Redirect(w, r, op.AuthCallbackURL(provider)(op.ContextWithIssuer(r.Context(), p.URL), id), http.StatusFound)
	})
	return p
}

// Set adds an account, or changes it.
func (p *Provider) Set(u User) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.users[u.Login] = u
}

func (p *Provider) user(login string) (User, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	u, ok := p.users[login]
	return u, ok
}

type directory struct{ *Provider }

func (d directory) GetUserByID(id string) *storage.User {
	u, ok := d.user(id)
	if !ok {
		return nil
	}
	return &storage.User{ID: id, Username: id, Password: Password, Email: u.Email, EmailVerified: !u.Unverified}
}

func (d directory) GetUserByUsername(login string) *storage.User { return d.GetUserByID(login) }

func (directory) ExampleClientID() string { return "" }

// withGroups adds the claim "groups" to UserInfo, and insists on PKCE and a nonce.
type withGroups struct {
	*storage.Storage
	provider *Provider
}

func (s withGroups) CreateAuthRequest(ctx context.Context, r *oidc.AuthRequest, user string) (op.AuthRequest, error) {
	if r.CodeChallengeMethod != oidc.CodeChallengeMethodS256 || r.Nonce == "" || !slices.Contains(r.Scopes, "email") {
		return nil, oidc.ErrInvalidRequest().WithDescription("PKCE, a nonce and the scope email are required")
	}
	return s.Storage.CreateAuthRequest(ctx, r, user)
}

func (s withGroups) SetUserinfoFromToken(ctx context.Context, info *oidc.UserInfo, id, subject, origin string) error {
	u, _ := s.provider.user(subject)
	info.AppendClaims("groups", u.Groups)
	return s.Storage.SetUserinfoFromToken(ctx, info, id, subject, origin)
}
