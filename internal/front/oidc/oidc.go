// Package oidc asks an OpenID Connect provider who a browser's user is, by the code flow with PKCE.
package oidc

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"connectrpc.com/connect"
	gooidc "github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/foray/foray/internal/config/team"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// CallbackPath is where the provider sends a browser back to.
const CallbackPath = "/signin/callback"

// Provider is the operator's identity provider. Its errors have codes, and are fit to show to anyone.
type Provider struct {
	cfg    team.SignIn
	secret string
	home   url.URL
	client *http.Client
	log    *slog.Logger
	// discovered is set at the first sign-in, so that a provider that is down does not keep the server from starting.
	discovered atomic.Pointer[gooidc.Provider]
}

// New returns a provider. It contacts nothing.
func New(cfg team.SignIn, publicURL string, getenv func(string) string, log *slog.Logger) (*Provider, error) {
	secret, err := cfg.ClientSecret.Read("sign-in's client-secret-env", getenv)
	if err != nil {
		return nil, err
	}
	home, err := url.Parse(publicURL)
	if err != nil || home.Path != "" {
		return nil, errors.New("for sign-in, public-url must be the root of a host, such as https://foray.example.com")
	}
	return &Provider{cfg: cfg, secret: secret, home: *home, client: &http.Client{Timeout: 15 * time.Second}, log: log}, nil
}

// Label names the provider to people.
func (p *Provider) Label() string { return p.cfg.Label }

// SessionLife is how long a sign-in lasts.
func (p *Provider) SessionLife() time.Duration { return p.cfg.Session }

// Home is the page's public address.
func (p *Provider) Home() url.URL { return p.home }

// Attempt is one sign-in under way. Only the browser keeps it, so any replica can finish it.
type Attempt struct {
	// Next is where to go afterwards. It comes back from the browser, so check it.
	Next string
	// seed gives the state, the nonce and the PKCE verifier, none of which tells of another.
	seed string
}

// NewAttempt starts an attempt.
func NewAttempt(next string) Attempt { return Attempt{next, rand.Text() + rand.Text()} }

// String is the attempt as a cookie's value.
func (a Attempt) String() string {
	return a.seed + "." + base64.RawURLEncoding.EncodeToString([]byte(a.Next))
}

// ParseAttempt reads what String wrote. Anything else gives an attempt that Finish refuses.
func ParseAttempt(text string) Attempt {
	seed, encoded, _ := strings.Cut(text, ".")
	next, _ := base64.RawURLEncoding.DecodeString(encoded)
	return Attempt{string(next), seed}
}

func (a Attempt) derive(what string) string {
	sum := sha256.Sum256([]byte(what + " " + a.seed))
	return base64.RawURLEncoding.EncodeToString(sum[:])
}

// State is what the provider hands back, to name the attempt.
func (a Attempt) State() string { return a.derive("state") }

func (p *Provider) discover(ctx context.Context) (*gooidc.Provider, *oauth2.Config, error) {
	provider := p.discovered.Load()
	if provider == nil {
		var err error
		provider, err = gooidc.NewProvider(gooidc.ClientContext(ctx, p.client), p.cfg.Issuer)
		if err != nil {
			return nil, nil, p.fault(connect.CodeUnavailable, "the identity provider cannot be reached", err)
		}
		p.discovered.Store(provider)
	}
	scopes := []string{gooidc.ScopeOpenID, "email"}
	for _, scope := range p.cfg.Scopes {
		if !slices.Contains(scopes, scope) {
			scopes = append(scopes, scope)
		}
	}
	return provider, &oauth2.Config{
		ClientID: p.cfg.ClientID, ClientSecret: p.secret, Endpoint: provider.Endpoint(),
		RedirectURL: p.home.String() + CallbackPath, Scopes: scopes,
	}, nil
}

// fault logs a cause, which may hold the provider's addresses and words, and returns the summary.
func (p *Provider) fault(code connect.Code, summary string, cause error) error {
	p.log.Warn(summary, "issuer", p.cfg.Issuer, "error", cause)
	return connect.NewError(code, errors.New(summary+" (try again; the server's log has the cause)"))
}

func denied(format string, args ...any) error {
	return connect.NewError(connect.CodePermissionDenied, fmt.Errorf(format, args...))
}

// Begin returns the provider's address for an attempt.
func (p *Provider) Begin(ctx context.Context, a Attempt) (string, error) {
	_, client, err := p.discover(ctx)
	if err != nil {
		return "", err
	}
	challenge := oauth2.S256ChallengeOption(a.derive("verifier"))
	return client.AuthCodeURL(a.State(), gooidc.Nonce(a.derive("nonce")), challenge), nil
}

// Finish takes the query with which a browser came back, and returns who its user is.
func (p *Provider) Finish(ctx context.Context, a Attempt, query url.Values) (*forayv1.Identity, error) {
	if a.seed == "" || subtle.ConstantTimeCompare([]byte(query.Get("state")), []byte(a.State())) != 1 {
		return nil, connect.NewError(connect.CodeUnauthenticated, errors.New(
			"this sign-in took too long, was already used, or began in another browser (sign in again)"))
	}
	if code := query.Get("error"); code != "" {
		cause := fmt.Errorf("%.80s: %.300s", code, query.Get("error_description"))
		return nil, p.fault(connect.CodeUnauthenticated, "the identity provider did not sign you in", cause)
	}
	provider, client, err := p.discover(ctx)
	if err != nil {
		return nil, err
	}
	ctx = gooidc.ClientContext(ctx, p.client)
	token, err := client.Exchange(ctx, query.Get("code"), oauth2.VerifierOption(a.derive("verifier")))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refusal.Response.StatusCode < 500 {
		return nil, p.fault(connect.CodePermissionDenied, "the identity provider did not confirm the sign-in", err)
	} else if err != nil {
		return nil, p.fault(connect.CodeUnavailable, "the identity provider cannot be reached", err)
	}
	id, err := p.verify(ctx, provider, token, a)
	if err != nil {
		return nil, p.fault(connect.CodePermissionDenied, "the identity provider's answer cannot be trusted", err)
	}
	all, err := p.claims(ctx, provider, token, id)
	if err != nil {
		return nil, p.fault(connect.CodeUnavailable, "the identity provider did not say who you are", err)
	}
	return p.identity(id, all)
}

func (p *Provider) verify(
	ctx context.Context, provider *gooidc.Provider, token *oauth2.Token, a Attempt,
) (*gooidc.IDToken, error) {
	raw, _ := token.Extra("id_token").(string)
	id, err := provider.Verifier(&gooidc.Config{ClientID: p.cfg.ClientID}).Verify(ctx, raw)
	if err != nil {
		return nil, err
	}
	var party struct{ AZP string }
	switch err := id.Claims(&party); {
	case err != nil:
		return nil, err
	case id.Nonce != a.derive("nonce"):
		return nil, errors.New("the ID token has another sign-in's nonce")
	case party.AZP != "" && party.AZP != p.cfg.ClientID:
		return nil, errors.New("the ID token was issued to another client")
	case id.Subject == "":
		return nil, errors.New("the ID token has no subject")
	}
	return id, nil
}

type claims map[string]any

// claims returns those of the ID token. Where it lacks one that matters, the provider's UserInfo fills in.
func (p *Provider) claims(
	ctx context.Context, provider *gooidc.Provider, token *oauth2.Token, id *gooidc.IDToken,
) (claims, error) {
	var own, more claims
	if err := id.Claims(&own); err != nil {
		return nil, err
	}
	complete := own["email"] != nil && own[p.cfg.VerifiedClaim] != nil && own.at(p.cfg.GroupsClaim) != nil
	if complete || provider.UserInfoEndpoint() == "" {
		return own, nil
	}
	info, err := provider.UserInfo(ctx, oauth2.StaticTokenSource(token))
	if err != nil {
		return nil, err
	}
	if info.Subject != id.Subject {
		return nil, errors.New("UserInfo is about another subject than the ID token")
	}
	if err := info.Claims(&more); err != nil {
		return nil, err
	}
	// A word that one address is verified says nothing of another.
	if own["email"] == nil {
		delete(own, p.cfg.VerifiedClaim)
	} else if fmt.Sprint(own["email"]) != fmt.Sprint(more["email"]) {
		delete(more, p.cfg.VerifiedClaim)
	}
	maps.Copy(more, own)
	return more, nil
}

// at returns a claim by its name, or by a path such as realm_access.roles.
func (c claims) at(name string) any {
	if value, ok := c[name]; ok {
		return value
	}
	outer, rest, _ := strings.Cut(name, ".")
	if inner, ok := c[outer].(map[string]any); ok {
		return claims(inner).at(rest)
	}
	return nil
}

func (p *Provider) identity(id *gooidc.IDToken, c claims) (*forayv1.Identity, error) {
	email, _ := c["email"].(string)
	if email == "" {
		return nil, denied("the identity provider gave no e-mail address for you (its admin must release the claim email)")
	}
	address, err := team.ParseAddress(email)
	if err != nil {
		return nil, denied("%v", err)
	}
	// Some providers send the word in place of the boolean.
	if fmt.Sprint(c[p.cfg.VerifiedClaim]) != "true" {
		return nil, denied("the identity provider has not verified %s (verify it there, and sign in again)", address)
	}
	identity := &forayv1.Identity{Issuer: id.Issuer, Subject: id.Subject, Address: address}
	switch groups := c.at(p.cfg.GroupsClaim).(type) {
	case string:
		identity.Groups = []string{groups}
	case []any:
		for _, group := range groups {
			identity.Groups = append(identity.Groups, fmt.Sprint(group))
		}
	case nil:
		// Taking that for no groups would count as a removal, and pause their studies.
		if c.at("_claim_names."+p.cfg.GroupsClaim) != nil {
			return nil, denied("%s is in more groups than the identity provider will list "+
				"(its admin must send only those that are assigned to foray)", address)
		}
	}
	return identity, nil
}
