package store_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/foray/foray/bus"
	"github.com/foray/foray/internal/engine/store"
	"github.com/foray/foray/internal/runtime/health"
	"github.com/foray/foray/internal/testenv"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// deployment is a set of Redis processes with the manual's ACL, and a bus
// through which a store's warnings are counted.
type deployment struct {
	t     *testing.T
	certs *testenv.Certs
	bus   *bus.Bus
	// unconfirmed counts the entries that no replica confirmed.
	unconfirmed atomic.Int32
}

func newDeployment(t *testing.T, secure bool) *deployment {
	t.Helper()
	d := &deployment{t: t}
	if secure {
		d.certs = new(testenv.NewCerts(t))
	}
	var err error
	d.bus, err = bus.Open(
		t.Context(),
		bus.Config{DataDir: t.TempDir(), Logger: slog.New(slog.NewTextHandler(d, nil))},
	)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(d.bus.Close)
	return d
}

func (d *deployment) Write(line []byte) (int, error) {
	if strings.Contains(string(line), "no Redis replica confirmed") {
		d.unconfirmed.Add(1)
	}
	return len(line), nil
}

// redisProcess is also a client of itself, with every right.
type redisProcess struct {
	*redis.Client
	addr, port, busPort string
	process             *os.Process
}

// start runs a server, or a sentinel if conf is one's. BUS_PORT stands for a free port.
func (d *deployment) start(conf string) *redisProcess {
	t := d.t
	t.Helper()
	page, err := os.ReadFile("../../../docs/operator/redis.md")
	if err != nil {
		t.Fatal(err)
	}
	_, block, _ := strings.Cut(strings.ReplaceAll(string(page), ">PASSWORD", ">hunter/2@"), "```acl\n")
	rules, args, ready := strings.Split(block, "\n"), []string{}, "Ready to accept connections"
	if strings.HasPrefix(conf, "sentinel") {
		conf, args, ready = conf+"\n"+rules[1], []string{"--sentinel"}, "+monitor"
	} else {
		conf += "\nappendonly yes\nappendfsync always\nrepl-diskless-sync-delay 0\n" + rules[0]
	}
	var log strings.Builder
	for range 5 { // another test may take a port first
		p, dir := &redisProcess{port: testenv.FreePort(t), busPort: testenv.FreePort(t)}, t.TempDir()
		p.addr = "127.0.0.1:" + p.port
		listen, url := "port "+p.port, "redis://"+p.addr
		if c := d.certs; c != nil {
			listen = fmt.Sprintf(
				"port 0\ntls-port %s\ntls-replication yes\ntls-cluster yes\ntls-ca-cert-file %q\ntls-cert-file %q\ntls-key-file %q",
				p.port,
				c.CA,
				c.Cert,
				c.Key,
			)
			url = "rediss://" + p.addr
		}
		file := filepath.Join(dir, "redis.conf")
		if err := os.WriteFile(
			file,
			fmt.Appendf(nil, "bind 127.0.0.1\ndir %q\n%s\n%s\n", dir, listen, strings.ReplaceAll(conf, "BUS_PORT", p.busPort)),
			0o600,
		); err != nil {
			t.Fatal(err)
		}
		cmd := exec.Command(testenv.Program(t, "redis-server", "valkey-server"), append([]string{file}, args...)...)
		out, err := cmd.StdoutPipe()
		cmd.Stderr = cmd.Stdout
		if err == nil {
			err = cmd.Start()
		}
		if err != nil {
			t.Fatal(err)
		}
		var reading sync.WaitGroup
		t.Cleanup(func() {
			_ = cmd.Process.Kill()
			reading.Wait()
			_ = cmd.Wait()
		})
		for lines := bufio.NewScanner(out); lines.Scan(); {
			log.WriteString(lines.Text() + "\n")
			if strings.Contains(lines.Text(), ready) {
				reading.Go(func() { _, _ = io.Copy(io.Discard, out) })
				p.process, p.Client = cmd.Process, d.admin(url)
				return p
			}
		}
	}
	t.Fatalf("redis-server did not start:\n%s", log.String())
	return nil
}

func (d *deployment) admin(url string) *redis.Client {
	opts, err := redis.ParseURL(url)
	if err == nil && d.certs != nil {
		err = trust(opts.TLSConfig, d.certs)
	}
	if err != nil {
		d.t.Fatal(err)
	}
	client := redis.NewClient(opts)
	d.t.Cleanup(func() { _ = client.Close() })
	return client
}

// url names the servers, as the manual's user.
func (d *deployment) url(mode, servers, query string) string {
	if c := d.certs; c != nil {
		return fmt.Sprintf(
			"rediss%s://foray:hunter%%2F2%%40@%s?ca_file=%s&cert_file=%s&key_file=%s&%s",
			mode,
			servers,
			c.CA,
			c.Cert,
			c.Key,
			query,
		)
	}
	return fmt.Sprintf("redis%s://foray:hunter%%2F2%%40@%s?%s", mode, servers, query)
}

// open waits for Redis as a service does.
func (d *deployment) open(url string) (s store.Store) {
	d.t.Helper()
	d.until("Redis is reachable", func(ctx context.Context) (err error) {
		s, err = store.Open(ctx, d.bus, url)
		if err != nil && !errors.Is(err, health.RedisAway) {
			d.t.Fatal(err)
		}
		return err
	})
	d.t.Cleanup(func() { _ = s.Close() })
	return s
}

func (d *deployment) until(what string, try func(context.Context) error) {
	d.t.Helper()
	for giveUp, tick := time.Now().Add(2*time.Minute), time.Tick(50*time.Millisecond); ; <-tick {
		if err := try(d.t.Context()); err == nil {
			return
		} else if time.Now().After(giveUp) {
			d.t.Fatalf("never happened: %s: %v", what, err)
		}
	}
}

// says waits for a command's answer to hold want.
func (d *deployment) says(p *redisProcess, want string, command ...any) {
	d.t.Helper()
	d.until(fmt.Sprint(command, " says ", want), func(ctx context.Context) error {
		if got, err := p.Do(ctx, command...).Result(); !strings.Contains(fmt.Sprint(got), want) {
			return errors.Join(err, fmt.Errorf("it says %v", got))
		}
		return nil
	})
}

func (d *deployment) wantRefused(url, want string) {
	d.t.Helper()
	_, err := store.Open(d.t.Context(), d.bus, url)
	if err == nil || errors.Is(err, health.RedisAway) || !strings.Contains(err.Error(), want) ||
		strings.Contains(err.Error(), "hunter") ||
		strings.Contains(err.Error(), "\n") {
		d.t.Errorf("error %v; want one line that is final, with %q and no password", err, want)
	}
}

func granting(tokens int64) *forayv1.LogEntry {
	return store.Entry(time.Now(), &forayv1.Event{Event: &forayv1.Event_Dispatched_{
		Dispatched: &forayv1.Event_Dispatched{Grant: &forayv1.Amount{Tokens: tokens}},
	}})
}

// exercise uses every operation, on logs that spread over a cluster's slots.
func (d *deployment) exercise(s store.Store) {
	t, ctx := d.t, d.t.Context()
	t.Helper()
	for i := range 12 {
		name, first := fmt.Sprint("run.r", i), granting(1)
		at, err := s.Append(ctx, name, store.Cursor{}, first)
		_, repeated := s.Append(ctx, name, store.Cursor{}, first)
		if err = errors.Join(err, repeated, s.Add(ctx, name, granting(0)), store.CheckWrite(ctx, s)); err != nil {
			t.Fatal(err)
		}
		if _, err := s.Append(ctx, name, at, granting(1)); !errors.Is(err, store.ErrConflict) {
			t.Fatalf("a stale append: %v", err)
		}
		n := 0
		at, err = s.Read(ctx, name, store.Cursor{}, func(*forayv1.LogEntry) { n++ })
		if err != nil || n != 2 {
			t.Fatalf("read %d entries, error %v", n, err)
		}
		if err := s.Delete(ctx, name, at); err != nil {
			t.Fatal(err)
		}
	}
	if risks := store.Risks(ctx, s); len(risks) > 0 {
		t.Error(risks)
	}
}

// failOver kills a primary the moment that a grant is confirmed, and goes on
// with the same log.
func (d *deployment) failOver(s store.Store, primary *redisProcess) {
	t := d.t
	t.Helper()
	var at store.Cursor
	d.until("a replica confirms a grant", func(ctx context.Context) (err error) {
		before := d.unconfirmed.Load()
		at, err = s.Append(ctx, "run.kept", at, granting(1))
		if err != nil {
			t.Fatal(err)
		}
		if d.unconfirmed.Load() > before {
			return errors.New("unconfirmed")
		}
		return nil
	})
	if err := primary.process.Kill(); err != nil {
		t.Fatal(err)
	}
	next := granting(1)
	d.until("the new primary takes the next entry", func(ctx context.Context) error {
		_, err := s.Append(ctx, "run.kept", at, next)
		if err != nil && !errors.Is(err, health.RedisAway) {
			t.Fatalf("after the failover: %v", err)
		}
		return err
	})
}
