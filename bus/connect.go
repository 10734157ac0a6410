package bus

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nkeys"

	"github.com/foray/foray/internal/runtime/sleep"
)

func (b *Bus) connect(ctx context.Context) (err error) {
	opts := []nats.Option{
		nats.Name("foray"),
		nats.MaxReconnects(-1),
		nats.IgnoreAuthErrorAbort(),
		nats.CustomReconnectDelay(func(tries int) time.Duration {
			return sleep.Backoff(tries, 20*time.Millisecond, time.Second)
		}),
		nats.DisconnectErrHandler(b.disconnected),
		nats.ReconnectHandler(b.reconnected),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { b.serverError(err) }),
	}
	if b.cfg.URL == "" {
		if b.host, err = newHost(b.cfg.DataDir, b.cfg.Logger); err != nil {
			return err
		}
		if b.nc, err = b.host.connect(ctx, opts); err != nil {
			return err
		}
		return b.useJetStream()
	}
	own, err := b.cfg.options()
	if err != nil {
		return err
	}
	// A server that vanishes without closing its sockets is left within 15 s.
	opts = append(opts, nats.PingInterval(5*time.Second))
	opts = append(opts, own...)
	var logged string
	var loggedAt time.Time
	for failures := 1; ; failures++ {
		err := b.dial(ctx, opts)
		if err == nil || !b.cfg.Wait {
			return err
		}
		if ctx.Err() == nil && (err.Error() != logged || time.Since(loggedAt) > 30*time.Second) {
			logged = err.Error()
			loggedAt = time.Now()
			b.cfg.Logger.Warn("waiting for NATS", "error", err)
		}
		if err := sleep.For(ctx, sleep.Backoff(failures, 100*time.Millisecond, 2*time.Second)); err != nil {
			return err
		}
	}
}

// dial connects unless it has already, and checks that JetStream answers.
func (b *Bus) dial(ctx context.Context, opts []nats.Option) (err error) {
	where := hosts(b.cfg.URL)
	if b.nc == nil {
		if b.nc, err = nats.Connect(b.cfg.URL, opts...); err != nil {
			return fmt.Errorf("reach NATS at %s: %w (%s)", where, err, b.advice(err))
		}
		if err = b.useJetStream(); err != nil {
			return err
		}
	}
	// An election takes a few seconds. A caller that waits asks again, after saying why.
	timeout := 2 * tryTimeout
	if b.cfg.Wait {
		timeout = 3 * time.Second
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err = b.try(ctx, func(ctx context.Context) error {
		return b.request(ctx, "$JS.API.INFO", func(ctx context.Context) error {
			_, err := b.js.AccountInfo(ctx)
			return err
		})
	})
	switch {
	case errors.Is(err, jetstream.ErrJetStreamNotEnabled) || errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount):
		return fmt.Errorf("NATS at %s has JetStream turned off (start it with --jetstream)", where)
	case errors.Is(err, errDenied):
		return fmt.Errorf("NATS at %s: %w (docs/operator/nats.md lists the permissions)", where, err)
	case err != nil:
		return fmt.Errorf("JetStream at %s does not answer: %w "+
			"(start most of the cluster's servers, and let this user subscribe to %s.>)", where, err, b.cfg.inbox())
	case b.cfg.Replicas > 1 && !b.clustered:
		return fmt.Errorf("NATS at %s is not a cluster, so it cannot keep %d replicas (ask for 1)", where, b.cfg.Replicas)
	}
	return nil
}

func (b *Bus) advice(err error) string {
	text := strings.ToLower(err.Error())
	switch {
	case strings.Contains(text, "authoriz") || strings.Contains(text, "authentic"):
		return "check the user and password, or the credentials file"
	case strings.Contains(text, "tls") || strings.Contains(text, "secure connection"):
		return "check the TLS settings of both sides"
	case b.cfg.Wait:
		return "start it"
	}
	return "start it, or leave out --nats to use the embedded server"
}

func (c Config) inbox() string {
	switch {
	case c.InboxPrefix != "":
		return c.InboxPrefix
	case c.User != "":
		return "_INBOX_" + c.User
	}
	return "_INBOX"
}

// options checks all that can be checked without a server.
func (c Config) options() ([]nats.Option, error) {
	for one := range strings.SplitSeq(c.URL, ",") {
		// The parser's own error would show the password.
		if !isServerURL(strings.TrimSpace(one)) {
			return nil, errors.New("cannot read the NATS URL (write it as nats://HOST:PORT, and percent-encode a password)")
		}
	}
	inbox := c.inbox()
	switch {
	case c.Replicas < 0 || c.Replicas > 5:
		return nil, fmt.Errorf("NATS cannot keep %d replicas (ask for 1 to 5)", c.Replicas)
	case c.Password != "" && c.User == "":
		return nil, errors.New("a NATS password needs a user")
	case strings.ContainsAny(inbox, "*> \t\r\n") || strings.Contains("."+inbox+".", ".."):
		return nil, fmt.Errorf("the NATS inbox prefix %q is not a plain subject (set one such as _INBOX_search)", inbox)
	}
	opts := []nats.Option{nats.CustomInboxPrefix(inbox)}
	if c.User != "" {
		opts = append(opts, nats.UserInfo(c.User, c.Password))
	}
	if c.Creds != "" {
		creds, err := credentials(c.Creds)
		if err != nil {
			const wayOut = "give a .creds file or a user's nkey seed"
			return nil, fmt.Errorf("read the NATS credentials in %s: %w (%s)", c.Creds, err, wayOut)
		}
		opts = append(opts, creds)
	}
	secure, err := c.tlsOptions()
	return append(opts, secure...), err
}

func isServerURL(address string) bool {
	if !strings.Contains(address, "://") {
		address = "nats://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" {
		return false
	}
	// A password that is not percent-encoded spills past the host.
	spilled := strings.Contains(u.Path+u.RawQuery+u.Fragment, "@")
	return !spilled && slices.Contains([]string{"nats", "tls", "ws", "wss"}, u.Scheme)
}

func credentials(path string) (nats.Option, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if _, err := nkeys.ParseDecoratedUserNKey(data); err != nil {
		return nil, err
	}
	if bytes.Contains(data, []byte("USER JWT")) {
		return nats.UserCredentials(path), nil
	}
	return nats.NkeyOptionFromSeed(path)
}

// tlsOptions read the files again at each connection, so renewed ones are picked up.
func (c Config) tlsOptions() (opts []nats.Option, err error) {
	if c.TLSCA != "" {
		pem, err := os.ReadFile(c.TLSCA)
		if err != nil {
			return nil, fmt.Errorf("read the CA for NATS: %w", err)
		}
		if !x509.NewCertPool().AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("the CA for NATS, %s, holds no certificate (give a PEM file)", c.TLSCA)
		}
		opts = append(opts, nats.RootCAs(c.TLSCA))
	}
	if (c.TLSCert == "") != (c.TLSKey == "") {
		return nil, errors.New("a client certificate for NATS and its key go together (give both files)")
	}
	if c.TLSCert != "" {
		if _, err := tls.LoadX509KeyPair(c.TLSCert, c.TLSKey); err != nil {
			return nil, fmt.Errorf("read the client certificate for NATS: %w", err)
		}
		opts = append(opts, nats.ClientCert(c.TLSCert, c.TLSKey))
	}
	return opts, nil
}

func (b *Bus) disconnected(_ *nats.Conn, err error) {
	b.lostAt.Store(new(time.Now()))
	if err != nil && b.cfg.URL != "" {
		b.cfg.Logger.Warn("lost the connection to NATS; reconnecting", "error", err)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.cancelConn()
	b.connCtx, b.cancelConn = context.WithCancel(context.Background())
}

func (b *Bus) reconnected(nc *nats.Conn) {
	if b.cfg.URL != "" {
		b.cfg.Logger.Info("connected to NATS again", "server", nc.ConnectedAddr())
	}
	b.events.fire(reconnection)
}

// hosts strips the credentials from a list of URLs.
func hosts(urls string) string {
	var out []string
	for one := range strings.SplitSeq(urls, ",") {
		if u, err := url.Parse(strings.TrimSpace(one)); err == nil && u.Host != "" {
			one = u.Host
		}
		out = append(out, one[strings.LastIndex(one, "@")+1:])
	}
	return strings.Join(out, ",")
}
