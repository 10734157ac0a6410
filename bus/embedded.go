package bus

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/foray/foray/internal/runtime/health"
	"github.com/foray/foray/internal/runtime/sleep"
)

// host finds the embedded server of a data folder. Whoever holds the folder's
// lock runs the server and writes its address and token there. Every dial
// tries the lock first, so a reconnecting process takes over from one that left.
//
// After a failed write a server refuses all others until it is restarted. So it is
// stopped then, and a dial starts it again once the disk has room.
type host struct {
	dir  string
	lock *flock.Flock
	log  *slog.Logger

	mu     sync.Mutex
	srv    *server.Server
	token  string
	closed bool
	// startErr is why this process, holding the lock, could not start the server.
	startErr atomic.Pointer[error]
}

func newHost(dir string, log *slog.Logger) (*host, error) {
	if dir == "" {
		return nil, errors.New("the bus needs a URL or a data folder")
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("create the data folder: %w (choose another with --data-dir)", err)
	}
	return &host{dir: dir, lock: flock.New(filepath.Join(dir, "lock")), log: log}, nil
}

func (h *host) connect(ctx context.Context, opts []nats.Option) (*nats.Conn, error) {
	opts = append(opts, nats.SetCustomDialer(h), nats.SkipHostLookup(),
		nats.TokenHandler(func() string {
			h.mu.Lock()
			defer h.mu.Unlock()
			return h.token
		}))
	// The holder of the lock may be starting or leaving.
	giveUp := time.Now().Add(retryLimit)
	for {
		nc, err := nats.Connect("nats://embedded", opts...)
		if err == nil {
			return nc, nil
		}
		switch err := h.lastStart(); {
		case health.IsFull(err):
			return nil, fmt.Errorf("%w (free some space, or choose another folder with --data-dir)", err)
		case err != nil:
			return nil, fmt.Errorf("open the data folder %s: %w (choose another with --data-dir)", h.dir, err)
		}
		if time.Now().After(giveUp) {
			return nil, fmt.Errorf("the process that holds the data folder %s does not answer: %w "+
				"(end it, or choose another folder with --data-dir)", h.dir, err)
		}
		if err := sleep.For(ctx, 20*time.Millisecond); err != nil {
			return nil, err
		}
	}
}

// Dial implements nats.CustomDialer.
func (h *host) Dial(_, _ string) (net.Conn, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return nil, net.ErrClosed
	}
	if h.srv == nil {
		err := h.takeOver()
		h.noteStart(err)
		if err != nil {
			return nil, err
		}
	}
	data, err := os.ReadFile(h.addressFile())
	if err != nil {
		return nil, err
	}
	addr, token, whole := strings.Cut(string(data), " ")
	if !whole {
		return nil, errors.New("the server's address is being written")
	}
	h.token = token
	return net.DialTimeout("tcp", addr, 2*time.Second)
}

func (h *host) lastStart() error {
	if err := h.startErr.Load(); err != nil {
		return *err
	}
	return nil
}

// noteStart records the outcome of a try at starting the server.
func (h *host) noteStart(err error) {
	if err == nil && health.IsFull(h.lastStart()) && h.srv != nil {
		h.log.Info("the disk has room again, and work goes on")
	}
	h.startErr.Store(&err)
}

// checkRoom fails unless the disk takes so many bytes. It writes them, since a quota does not show as free space.
func (h *host) checkRoom(room int) error {
	path := filepath.Join(h.dir, "room")
	defer os.Remove(path)
	err := os.WriteFile(path, make([]byte, room), 0o600)
	if err != nil && saysNoSpace(err.Error()) {
		return fmt.Errorf("%w: %w", health.DiskFull, err)
	}
	return err
}

// stopBroken stops a server that has failed to write, unless it has stopped already.
func (h *host) stopBroken(srv *server.Server, cause string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.srv != srv {
		return
	}
	message := "cannot write to the disk of the data folder; opening it again"
	if saysNoSpace(cause) {
		message = "the disk of the data folder is full; work waits until it has room"
		h.noteStart(fmt.Errorf("%w: %s", health.DiskFull, cause))
	}
	// The server answers reads until it has stopped, so the message is true only after that.
	h.stop()
	h.log.Error(message, "folder", h.dir, "error", cause)
}

func (h *host) addressFile() string { return filepath.Join(h.dir, "server") }

// takeOver starts the server unless another process holds the lock.
func (h *host) takeOver() (err error) {
	locked, err := h.lock.TryLock()
	if err != nil || !locked {
		return err
	}
	defer func() {
		if err != nil {
			h.stop()
		}
	}()
	if err := os.Remove(h.addressFile()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// On a full disk a server would leave out the streams that it cannot open, and their runs would seem not to exist.
	if err := h.checkRoom(1 << 20); err != nil {
		return err
	}
	token := rand.Text()
	h.srv, err = server.NewServer(&server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT, Authorization: token, NoSigs: true,
		JetStream: true, StoreDir: h.dir, SyncAlways: true,
		// The default limit follows the free disk space, and would lock a user
		// out of data that is already stored.
		JetStreamMaxStore: 1 << 50,
	})
	if err != nil {
		return err
	}
	srv := h.srv
	log := &serverLog{broken: func(cause string) { go h.stopBroken(srv, cause) }}
	h.srv.SetLogger(log, false, false)
	h.srv.Start()
	if log.err != nil {
		return log.err
	}
	if !h.srv.ReadyForConnections(retryLimit) {
		return errors.New("the embedded server did not start")
	}
	return os.WriteFile(h.addressFile(), []byte(h.srv.Addr().String()+" "+token), 0o600)
}

func (h *host) close() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.closed = true
	h.stop()
}

func (h *host) stop() {
	if h.srv != nil {
		_ = os.Remove(h.addressFile()) // the next host removes it too
		// While it shuts down, a server answers that streams and messages do not
		// exist. Its clients must be gone by then, to ask the next host instead.
		if clients, err := h.srv.Connz(nil); err == nil {
			for _, c := range clients.Conns {
				_ = h.srv.DisconnectClientByID(c.Cid) // it may have left
			}
		}
		h.srv.Shutdown()
		h.srv.WaitForShutdown()
		h.srv = nil
	}
	_ = h.lock.Unlock() // released at exit in any case
}

// serverLog keeps the two messages of the server's that matter: why it cannot start, and that a write has failed.
type serverLog struct {
	once   sync.Once
	err    error
	broken func(cause string)
}

func (l *serverLog) Fatalf(format string, v ...any) {
	l.once.Do(func() { l.err = fmt.Errorf(format, v...) })
}

func (l *serverLog) Errorf(format string, v ...any) {
	text := fmt.Sprintf(format, v...)
	if saysNoSpace(text) || strings.Contains(strings.ToLower(text), "critical write error") {
		l.broken(text)
	}
}

func (l *serverLog) Warnf(format string, v ...any) { l.Errorf(format, v...) }

func (*serverLog) Noticef(string, ...any) {}
func (*serverLog) Debugf(string, ...any)  {}
func (*serverLog) Tracef(string, ...any)  {}
