package testenv

import (
	"bufio"
	"io"
	"net"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

// FreePort returns a loopback port that was free a moment ago.
func FreePort(t testing.TB) string {
	t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	_, port, _ := net.SplitHostPort(l.Addr().String())
	return port
}

// Redis starts a redis-server that syncs every write and lasts as long as the
// test, and returns its URL. args override its settings.
func Redis(t testing.TB, args ...string) string {
	t.Helper()
	program := Program(t, "redis-server", "valkey-server")
	var log strings.Builder
	for range 5 { // another test may take the port first
		port := FreePort(t)
		cmd := exec.Command(program, append([]string{
			"--bind", "127.0.0.1", "--port", port, "--dir", t.TempDir(),
			"--save", "", "--appendonly", "yes", "--appendfsync", "always",
		}, args...)...)
		out, err := cmd.StdoutPipe()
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
			if strings.Contains(lines.Text(), "Ready to accept connections") {
				reading.Go(func() { _, _ = io.Copy(io.Discard, out) })
				return "redis://127.0.0.1:" + port
			}
		}
	}
	t.Fatalf("redis-server did not start:\n%s", log.String())
	return ""
}

// NATS starts a nats-server with JetStream that lasts as long as the test, and
// returns its URL.
func NATS(t testing.TB) string {
	t.Helper()
	return NATSWithRoom(t, 0)
}

// NATSWithRoom is NATS with a max_file_store, or with zero, the server's default.
func NATSWithRoom(t testing.TB, bytes int64) string {
	t.Helper()
	srv, err := server.NewServer(&server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, StoreDir: t.TempDir(), NoSigs: true, NoLog: true,
		JetStreamMaxStore: bytes,
	})
	if err != nil {
		t.Fatal(err)
	}
	srv.Start()
	t.Cleanup(func() {
		srv.Shutdown()
		srv.WaitForShutdown()
	})
	if !srv.ReadyForConnections(time.Minute) {
		t.Fatal("nats-server did not start")
	}
	return srv.ClientURL()
}
