//go:build unix

package e2e

import (
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/foray/foray/internal/testenv"
)

// departures are all the ways in which a test does not follow a page to the letter.
type departures struct {
	// replace holds, for texts in the page's commands, what is typed instead.
	replace map[string]string
	// skip gives the reason for each command that is not run.
	skip map[string]string
}

// shell is one bash, in which a reader types the commands of a page in order.
type shell struct {
	desk
	bash *process
	keys *os.File
	// scratch holds each command and its output, outside the reader's folder.
	scratch string
	typed   int
	// commands are those still to type.
	commands []string
	// jobs were started in the background.
	jobs []output
}

// output is what a command has printed, on both of its streams.
type output struct {
	t             testing.TB
	command, file string
}

// newShell has only foray, the test's nats-server and the named programs on its PATH, so any other command fails.
func newShell(d desk, page manualPage, from departures, programs ...string) *shell {
	s := &shell{desk: d, scratch: d.t.TempDir(), commands: from.apply(d.t, page.commands)}
	bin := d.t.TempDir()
	for _, name := range programs {
		must(d.t, os.Symlink(testenv.Program(d.t, name), filepath.Join(bin, name)))
	}
	must(d.t, os.Symlink(d.binary(), filepath.Join(bin, "foray")))
	nats := fmt.Sprintf("#!/bin/sh\n%s=1 exec %q \"$@\"\n", asNATS, d.binary())
	must(d.t, os.WriteFile(filepath.Join(bin, "nats-server"), []byte(nats), 0o755))

	input, keys, err := os.Pipe()
	must(d.t, err)
	defer input.Close()
	cmd := d.with("PATH="+bin).with(refusingProxy(d.t)...).command(testenv.Program(d.t, "bash"), "-o", "pipefail")
	cmd.Stdin = input
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	s.bash = d.spawn(cmd)
	s.keys = keys
	d.t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // the group holds bash and its jobs
		_ = keys.Close()
	})
	return s
}

// refusingProxy returns the variables that send every request for another host to a server that fails the test.
// It catches the addresses that stand in no command: defaults, links, and files that a command wrote.
func refusingProxy(t testing.TB) []string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("a command tried to reach %s", r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(server.Close)
	return []string{"http_proxy=" + server.URL, "https_proxy=" + server.URL, "no_proxy=127.0.0.1"}
}

var (
	ownPort         = regexp.MustCompile(`\b\d{4,5}$`)
	trailingComment = regexp.MustCompile(`\s+# .*`)
)

// apply returns the commands to type. Before any is run, it fails the test if one still names an address
// that is not the test's, or if a departure is no longer needed.
func (d departures) apply(t testing.TB, commands []string) (typed []string) {
	t.Helper()
	var pairs, ports []string
	for old, instead := range d.replace {
		if !strings.Contains(strings.Join(commands, "\n"), old) {
			t.Fatalf("no command has %q, which the test replaces", old)
		}
		pairs = append(pairs, old, instead)
		ports = append(ports, ownPort.FindString(instead))
	}
	replacer := strings.NewReplacer(pairs...)
	skipped := map[string]bool{}
	for _, command := range commands {
		if bare := trailingComment.ReplaceAllString(command, ""); d.skip[bare] != "" {
			skipped[bare] = true
			continue
		}
		command = replacer.Replace(command)
		if address := foreignAddress(command, ports); address != "" {
			t.Fatalf("give the test a stand-in for %s, in: %s", address, command)
		}
		typed = append(typed, command)
	}
	if len(skipped) != len(d.skip) {
		t.Fatalf("the test skips %q, but the page has only %v", d.skip, skipped)
	}
	return typed
}

var lastSparePort atomic.Int32

// sparePort returns a free port below those that the system hands out, so that no other test is given it while
// it is not listened on.
func sparePort(t testing.TB) string {
	lastSparePort.CompareAndSwap(0, 10_000+rand.Int32N(10_000))
	for range 100 {
		port := fmt.Sprint(lastSparePort.Add(1))
		if l, err := net.Listen("tcp", "127.0.0.1:"+port); err == nil {
			must(t, l.Close())
			return port
		}
	}
	t.Fatal("no port is free")
	return ""
}

// through types the page's commands as far as the next that holds text, and returns the output of that one.
func (s *shell) through(text string) output {
	s.t.Helper()
	at := slices.IndexFunc(s.commands, func(command string) bool { return strings.Contains(command, text) })
	if at < 0 {
		s.t.Fatalf("no further command of the page has %q", text)
	}
	var last output
	for _, command := range s.commands[:at+1] {
		last = s.enter(command)
	}
	s.commands = s.commands[at+1:]
	return last
}

// enter types a command, and requires exit code 0.
func (s *shell) enter(command string) output {
	s.t.Helper()
	s.typed++
	script := filepath.Join(s.scratch, strconv.Itoa(s.typed))
	out := output{s.t, command, script + ".out"}
	must(s.t, os.WriteFile(script, []byte(command+"\n"), 0o644))
	_, err := fmt.Fprintf(s.keys, ". %q </dev/null >%q 2>&1; echo $?\n", script, out.file)
	must(s.t, err)
	ended := false
	defer func() {
		if !ended {
			s.t.Logf("no end to %s", out)
		}
	}()
	s.bash.awaitOutput(&s.bash.stdout, func(codes string) bool { return strings.Count(codes, "\n") == s.typed })
	ended = true
	if code := strings.Fields(s.bash.stdout.String())[s.typed-1]; code != "0" {
		s.t.Fatalf("exit code %s from %s\nin the background: %s", code, out, s.jobs)
	}
	if strings.HasSuffix(command, "&") {
		s.jobs = append(s.jobs, out)
	}
	return out
}

// finish types the rest of the page. It then requires so many jobs to be running, and stops them cleanly, newest first.
func (s *shell) finish(jobs int) {
	s.t.Helper()
	for _, command := range s.commands {
		s.enter(command)
	}
	running := strings.Fields(s.enter("jobs -pr").text())
	if len(running) != jobs {
		s.t.Fatalf("%d jobs are running, want %d, of: %s", len(running), jobs, s.jobs)
	}
	for _, pid := range slices.Backward(running) {
		s.enter(fmt.Sprintf("kill %s && wait %[1]s", pid))
	}
}

func (o output) text() string { return fileText(o.t, o.file) }

func (o output) String() string { return "$ " + o.command + "\n" + clip(o.text(), 4000) }

func (o output) says(texts ...string) output {
	o.t.Helper()
	for _, text := range texts {
		if !strings.Contains(o.text(), text) {
			o.t.Errorf("no %q from %s", text, o)
		}
	}
	return o
}

func (o output) lacks(texts ...string) output {
	o.t.Helper()
	for _, text := range texts {
		if strings.Contains(o.text(), text) {
			o.t.Errorf("%q from %s", text, o)
		}
	}
	return o
}
