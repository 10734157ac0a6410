// Package e2e tests foray as its users run it: as processes, against servers on
// loopback. The files named harness hold what the tests share.
package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/pprof"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/foray/foray/internal/front/cli"
	"github.com/foray/foray/internal/testenv"
)

// asForay, in the environment, makes the test binary be foray.
const asForay = "E2E_AS_FORAY"

// profileTo, in the environment, names a file for that foray's CPU profile.
const profileTo = "E2E_PROFILE"

// patience only turns a hang into a failure that shows the process's output.
const patience = 3 * time.Minute

func TestMain(m *testing.M) {
	if os.Getenv(asForay) == "" {
		// These tests mostly wait for other processes. A -parallel that is given is parsed later, and wins.
		_ = flag.Set("test.parallel", strconv.Itoa(2*runtime.GOMAXPROCS(0)))
		os.Exit(m.Run())
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	if file, err := os.Create(os.Getenv(profileTo)); err == nil {
		_ = pprof.StartCPUProfile(file) // it fails only if one is being taken
	}
	code := cli.Main(ctx, os.Args[1:], os.Stdout, os.Stderr)
	pprof.StopCPUProfile()
	os.Exit(code)
}

// desk is one user's machine: an empty home, which is also the working folder,
// and an environment that holds nothing of the real one.
type desk struct {
	t   testing.TB
	dir string
	env []string
	// program, if set, is another foray than this tree's.
	program string
}

func newDesk(t testing.TB) desk {
	if testing.Short() {
		t.Skip("skipped: it starts foray as a process")
	}
	dir := t.TempDir()
	d := desk{t: t, dir: dir, env: []string{asForay + "=1", "HOME=" + dir, "AppData=" + dir, "GORACE=atexit_sleep_ms=0"}}
	for _, name := range []string{"GOCOVERDIR", "SYSTEMROOT"} {
		if value := os.Getenv(name); value != "" {
			d = d.with(name + "=" + value)
		}
	}
	return d
}

// with returns the same desk with more variables, each as NAME=VALUE.
func (d desk) with(env ...string) desk {
	d.env = slices.Concat(d.env, env)
	return d
}

// onBothStores runs a test embedded, and again with Redis and a separate NATS.
func onBothStores(t *testing.T, test func(*testing.T, desk)) {
	t.Run("embedded", func(t *testing.T) {
		t.Parallel()
		test(t, newDesk(t))
	})
	t.Run("redis", func(t *testing.T) {
		t.Parallel()
		test(t, newDesk(t).with("FORAY_REDIS="+testenv.Redis(t), "FORAY_NATS="+testenv.NATS(t)))
	})
}

func (d desk) write(name, content string) {
	d.t.Helper()
	path := filepath.Join(d.dir, name)
	must(d.t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(d.t, os.WriteFile(path, []byte(content), 0o644))
}

func (d desk) read(name string) string {
	d.t.Helper()
	return fileText(d.t, filepath.Join(d.dir, name))
}

func fileText(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

// run runs foray to its end, and requires an exit code. Each of args is a
// string or a []string.
func (d desk) run(code int, args ...any) *process {
	d.t.Helper()
	return d.start(args...).wait(code)
}

// start starts foray. It is killed, at the latest, when the test ends.
func (d desk) start(args ...any) *process {
	d.t.Helper()
	var words []string
	for _, arg := range args {
		if list, ok := arg.([]string); ok {
			words = append(words, list...)
		} else {
			words = append(words, arg.(string))
		}
	}
	return d.launch(d.binary(), words...)
}

// paste runs a line that foray printed, as a shell would.
func (d desk) paste(line string) *process {
	d.t.Helper()
	return d.launch(testenv.Program(d.t, "sh"), "-c", `foray() { exec "$0" "$@"; }; `+line, d.binary())
}

func (d desk) binary() string {
	if d.program != "" {
		return d.program
	}
	path, err := os.Executable()
	must(d.t, err)
	return path
}

// command returns a program, not yet started, in the desk's folder and environment.
func (d desk) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = d.dir
	cmd.Env = d.env
	return cmd
}

func (d desk) launch(program string, args ...string) *process {
	d.t.Helper()
	return d.spawn(d.command(program, args...))
}

// spawn starts a command, and keeps its output.
func (d desk) spawn(cmd *exec.Cmd) *process {
	d.t.Helper()
	p := &process{t: d.t, cmd: cmd, exited: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = &p.stdout, &p.stderr
	must(d.t, p.cmd.Start())
	go func() {
		defer close(p.exited)
		_ = p.cmd.Wait() // the state holds the exit code
	}()
	d.t.Cleanup(func() {
		p.kill()
		if strings.Contains(p.stderr.String(), "DATA RACE") {
			d.t.Errorf("a data race in %s", p)
		}
	})
	return p
}

// process is a foray that was started.
type process struct {
	t              testing.TB
	cmd            *exec.Cmd
	stdout, stderr stream
	exited         chan struct{}
}

func (p *process) String() string {
	return "foray " + clip(strings.Join(p.cmd.Args[1:], " "), 600) + "\n" + p.stderr.String() +
		clip(p.stdout.String(), 3000)
}

// wait waits for the end, and requires an exit code.
func (p *process) wait(code int) *process {
	p.t.Helper()
	if got := p.code(); got != code {
		p.t.Fatalf("exit code %d, want %d, from %s", got, code, p)
	}
	return p
}

// code waits for the end, and returns the exit code.
func (p *process) code() int {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.t.Fatalf("no end to %s", p)
	}
	return p.cmd.ProcessState.ExitCode()
}

// await waits for an event that the process must bring about before it ends.
func (p *process) await(event <-chan struct{}) {
	p.t.Helper()
	select {
	case <-event:
	case <-p.exited:
		select {
		case <-event:
		default:
			p.t.Fatalf("an early end to %s", p)
		}
	case <-time.After(patience):
		p.t.Fatalf("the awaited event never came from %s", p)
	}
}

// awaitSaying waits until standard error holds text.
func (p *process) awaitSaying(text string) {
	p.t.Helper()
	p.awaitOutput(&p.stderr, func(said string) bool { return strings.Contains(said, text) })
}

// awaitOutput waits until what one of its streams has had so far is enough.
func (p *process) awaitOutput(s *stream, enough func(said string) bool) {
	p.t.Helper()
	for grown := s.grown(); !enough(s.String()); grown = s.grown() {
		p.await(grown)
	}
}

// kill is kill -9.
func (p *process) kill() {
	_ = p.cmd.Process.Kill() // it may have ended
	<-p.exited
}

// signal sends a signal that foray can catch.
func (p *process) signal(sig os.Signal) {
	p.t.Helper()
	if runtime.GOOS == "windows" {
		p.t.Skip("skipped: Windows cannot signal a child")
	}
	must(p.t, p.cmd.Process.Signal(sig))
}

// says requires each text on standard output or standard error.
func (p *process) says(texts ...string) *process {
	p.t.Helper()
	for _, text := range texts {
		if !strings.Contains(p.stdout.String()+p.stderr.String(), text) {
			p.t.Errorf("no %q from %s", text, p)
		}
	}
	return p
}

// hint returns the command that a process offered after some words.
func (p *process) hint(after string) string {
	p.t.Helper()
	m := regexp.MustCompile(regexp.QuoteMeta(after) + `(foray .*)`).FindStringSubmatch(p.stderr.String())
	if m == nil {
		p.t.Fatalf("no command after %q from %s", after, p)
	}
	return m[1]
}

// decode reads standard output as JSON.
func (p *process) decode(into any) {
	p.t.Helper()
	if err := json.Unmarshal([]byte(p.stdout.String()), into); err != nil {
		p.t.Fatalf("%v, in the output of %s", err, p)
	}
}

// stream is output that can be read while it is written.
type stream struct {
	mu   sync.Mutex
	buf  bytes.Buffer
	next chan struct{}
}

func (s *stream) Write(b []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next != nil {
		close(s.next)
		s.next = nil
	}
	return s.buf.Write(b)
}

func (s *stream) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.buf.String()
}

// grown returns a channel that the next write closes.
func (s *stream) grown() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next == nil {
		s.next = make(chan struct{})
	}
	return s.next
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func clip(text string, n int) string { return text[:min(len(text), n)] }

// eventually waits for a state of another process that nothing announces.
func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	poll, giveUp := time.NewTicker(50*time.Millisecond), time.After(patience)
	defer poll.Stop()
	for !holds() {
		select {
		case <-poll.C:
		case <-giveUp:
			t.Fatalf("it never came true that %s", what)
		}
	}
}
