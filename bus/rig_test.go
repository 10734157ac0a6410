package bus_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/foray/foray/bus"
	"github.com/foray/foray/internal/testenv"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// natsNode is a server that can be stopped and started again with its data.
type natsNode struct {
	*server.Server
	url, conf string
}

func newNATSNode(t *testing.T, conf string) *natsNode {
	t.Helper()
	dir, port := t.TempDir(), testenv.FreePort(t)
	n := &natsNode{url: "nats://127.0.0.1:" + port, conf: filepath.Join(dir, "nats.conf")}
	conf = fmt.Sprintf("listen: 127.0.0.1:%s\nserver_name: n%[1]s\njetstream { store_dir: %q }\n%s", port, dir, conf)
	if err := os.WriteFile(n.conf, []byte(conf), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(n.stop)
	return n
}

func (n *natsNode) start(t *testing.T) *natsNode {
	t.Helper()
	opts, err := server.ProcessConfigFile(n.conf)
	if err == nil {
		opts.NoSigs, opts.NoLog = true, true
		n.Server, err = server.NewServer(opts)
	}
	if err != nil {
		t.Fatal(err)
	}
	n.Start()
	if !n.ReadyForConnections(time.Minute) {
		t.Fatal("nats-server did not start")
	}
	return n
}

func (n *natsNode) stop() {
	if n.Server != nil {
		n.Shutdown()
		n.WaitForShutdown()
	}
}

func dialBus(t *testing.T, cfg bus.Config) *bus.Bus {
	t.Helper()
	b, err := bus.Open(t.Context(), cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(b.Close)
	return b
}

func dialAdmin(t *testing.T, url string, opts ...nats.Option) jetstream.JetStream {
	t.Helper()
	nc, err := nats.Connect(url, opts...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(nc.Close)
	js, _ := jetstream.New(nc)
	return js
}

func pollUntil(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for giveUp, tick := time.After(2*time.Minute), time.Tick(20*time.Millisecond); !holds(); {
		select {
		case <-tick:
		case <-giveUp:
			t.Fatalf("never happened: %s", what)
		}
	}
}

func searchTask(i int) *forayv1.Task {
	return &forayv1.Task{Format: forayv1.Format, Address: &forayv1.Address{
		RunId: "run", RunKey: "run", Pool: "default", Kind: "search", TaskId: fmt.Sprint("t", i), Attempt: 1,
	}}
}

// resultsOf collects a pool's results by task until the test ends.
func resultsOf(t *testing.T, b *bus.Bus) (await func(task *forayv1.Task) *forayv1.Result) {
	var got sync.Map
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() {
		b.Results(t.Context(), "default", func(_ string, results []*forayv1.Result) error {
			for _, r := range results {
				got.Store(r.Address.TaskId, r)
			}
			return nil
		})
	})
	return func(task *forayv1.Task) *forayv1.Result {
		t.Helper()
		var r any
		pollUntil(t, "a result for "+task.Address.TaskId, func() (ok bool) {
			r, ok = got.Load(task.Address.TaskId)
			return ok
		})
		return r.(*forayv1.Result)
	}
}

// echoTasks answers every search task until the test ends.
func echoTasks(t *testing.T, b *bus.Bus) {
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() {
		b.Tasks(t.Context(), "default", "search", 4, func(task *forayv1.Task, _ bus.Arrival) bus.Verdict {
			err := b.Report(t.Context(), &forayv1.Result{Format: forayv1.Format, Address: task.Address})
			if err != nil && t.Context().Err() == nil {
				t.Errorf("report: %v", err)
			}
			return bus.Finished
		})
	})
}

func numbered(i int64) *forayv1.LogEntry {
	return &forayv1.LogEntry{Format: forayv1.Format, Token: fmt.Sprint(i)}
}

// logText is a log that a test can read while it is written.
type logText struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *logText) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *logText) has(part string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.Contains(l.text.String(), part)
}
