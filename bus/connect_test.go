package bus_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nkeys"

	"github.com/foray/foray/bus"
	"github.com/foray/foray/internal/testenv"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func secretFile(t *testing.T, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "secret")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func wantOpenToFail(t *testing.T, cfg bus.Config, want string) {
	t.Helper()
	b, err := bus.Open(t.Context(), cfg)
	if err == nil {
		b.Close()
	}
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter") {
		t.Errorf("error %v; want %q, and no password", err, want)
	}
}

func wantUsable(t *testing.T, cfg bus.Config) {
	t.Helper()
	if _, err := dialBus(t, cfg).PutBlob(t.Context(), []byte("page")); err != nil {
		t.Error(err)
	}
}

func TestBadSettingsFailAtOnceEvenWhenWaiting(t *testing.T) {
	t.Parallel()
	url, junk := testenv.NATS(t), secretFile(t, []byte("hunter2"))
	for want, cfg := range map[string]bus.Config{
		"cannot read the NATS URL": {URL: strings.Replace(url, "//", "//me:hunter/2@", 1)},
		"1 to 5":                   {Replicas: 7},
		"needs a user":             {Password: "hunter2"},
		"not a plain subject":      {User: "two words"},
		"NATS credentials":         {Creds: junk},
		"holds no certificate":     {TLSCA: junk},
		"go together":              {TLSCert: junk},
		"client certificate":       {TLSCert: junk, TLSKey: junk},
	} {
		cfg.Wait = true
		if cfg.URL == "" {
			cfg.URL = url
		}
		wantOpenToFail(t, cfg, want)
	}
	wantOpenToFail(t, bus.Config{URL: url, Replicas: 3}, "not a cluster")
}

func TestTLSWithPasswordOrSeed(t *testing.T) {
	t.Parallel()
	certs := testenv.NewCerts(t)
	user, _ := nkeys.CreateUser()
	public, _ := user.PublicKey()
	seed, _ := user.Seed()
	n := newNATSNode(t, fmt.Sprintf(`tls { ca_file: %q, cert_file: %q, key_file: %q, verify: true }
		authorization { users: [{user: me, password: hunter2}, {nkey: %s}] }`,
		certs.CA, certs.Cert, certs.Key, public)).start(t)
	good := bus.Config{
		URL:      n.url,
		User:     "me",
		Password: "hunter2",
		TLSCA:    certs.CA,
		TLSCert:  certs.Cert,
		TLSKey:   certs.Key,
	}
	wantUsable(t, good)

	bySeed, password, stranger := good, good, good
	bySeed.User, bySeed.Password, bySeed.Creds = "", "", secretFile(t, append(seed, "\r\n"...))
	wantUsable(t, bySeed)
	password.Password, stranger.TLSCA = "hunter3", testenv.NewCerts(t).CA
	wantOpenToFail(t, password, "check the user and password")
	wantOpenToFail(t, stranger, "check the TLS settings")
}

func TestCredsFile(t *testing.T) {
	t.Parallel()
	must := func(s string, err error) string {
		if err != nil {
			t.Fatal(err)
		}
		return s
	}
	operator, _ := nkeys.CreateOperator()
	system, _ := nkeys.CreateAccount()
	account, _ := nkeys.CreateAccount()
	user, _ := nkeys.CreateUser()
	claims := jwt.NewAccountClaims(must(account.PublicKey()))
	claims.Limits.DiskStorage = -1
	n := newNATSNode(
		t,
		fmt.Sprintf("operator: %q\nsystem_account: %s\nresolver: MEMORY\nresolver_preload { %[2]s: %q, %s: %q }",
			must(jwt.NewOperatorClaims(must(operator.PublicKey())).Encode(operator)),
			must(system.PublicKey()), must(jwt.NewAccountClaims(must(system.PublicKey())).Encode(operator)),
			claims.Subject, must(claims.Encode(operator))),
	).start(t)
	seed, _ := user.Seed()
	creds, err := jwt.FormatUserConfig(must(jwt.NewUserClaims(must(user.PublicKey())).Encode(account)), seed)
	if err != nil {
		t.Fatal(err)
	}
	wantUsable(t, bus.Config{URL: n.url, Creds: secretFile(t, creds)})
}

func TestWaitingOpenAndReadinessFollowTheServer(t *testing.T) {
	t.Parallel()
	n, log := newNATSNode(t, ""), &logText{}
	opened := make(chan *bus.Bus, 1)
	go func() {
		b, _ := bus.Open(t.Context(), bus.Config{URL: n.url, Wait: true, Logger: slog.New(slog.NewTextHandler(log, nil))})
		opened <- b
	}()
	pollUntil(t, "Open says why it waits", func() bool { return log.has("waiting for NATS") })
	n.start(t)
	b := <-opened
	if b == nil || b.Ready() != nil {
		t.Fatal("not ready once the server is up")
	}
	defer b.Close()

	ctx, leave := context.WithCancel(t.Context())
	var announcing sync.WaitGroup
	defer announcing.Wait()
	defer leave()
	var heard atomic.Int32
	listener := dialBus(t, bus.Config{URL: n.url})
	if err := listener.Announcements(ctx, "default", func(*forayv1.Announcement) { heard.Add(1) }); err != nil {
		t.Fatal(err)
	}
	announcing.Go(func() { _ = b.Announce(ctx, "default", &forayv1.Announcement{Kind: "search", Slots: 1}) })
	pollUntil(t, "an announcement", func() bool { return heard.Load() > 0 })

	n.stop()
	pollUntil(t, "not ready", func() bool { return b.Ready() != nil })
	if _, err := b.Served(ctx, "default"); err == nil {
		t.Error("Served gave an answer with no server")
	}
	heard.Store(0)
	n.start(t)
	pollUntil(t, "ready and announced again", func() bool { return b.Ready() == nil && heard.Load() > 0 })
}
