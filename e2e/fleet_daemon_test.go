//go:build unix

package e2e

import (
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/foray/foray/internal/testenv"
)

// asNATS, in the environment, makes the test binary be nats-server, with that program's flags.
const asNATS = "E2E_AS_NATS"

func init() {
	if os.Getenv(asNATS) == "" {
		return
	}
	opts, err := server.ConfigureOptions(flag.NewFlagSet("nats-server", flag.ExitOnError), os.Args[1:],
		server.PrintServerAndExit, flag.Usage, server.PrintTLSHelpAndDie)
	if err != nil {
		server.PrintAndDie(err.Error())
	}
	srv, err := server.NewServer(opts)
	if err != nil {
		server.PrintAndDie(err.Error())
	}
	srv.ConfigureLogger()
	srv.Start()
	srv.WaitForShutdown()
	os.Exit(0)
}

// daemon is a long-lived process that can be killed and started again. Each
// life listens on ports of its own, so others reach it through a proxy.
type daemon struct {
	*process
	name string
	// begin starts a life, and returns its addresses by what they are for.
	begin func() (*process, map[string]string)
	lives []*process
	// links are the proxies through which it reaches NATS, Redis or its peers.
	links []*proxy

	mu    sync.Mutex
	addrs map[string]string
}

// newDaemon starts nothing. With go test -artifacts, its logs are kept.
func newDaemon(t testing.TB, name string) *daemon {
	d, dir := &daemon{name: name}, t.ArtifactDir()
	t.Cleanup(func() {
		log := d.log()
		must(t, os.WriteFile(filepath.Join(dir, name+".log"), []byte(log), 0o644))
		if t.Failed() {
			t.Logf("the log of %s ends:\n%s", name, log[max(0, len(log)-1500):])
		}
	})
	return d
}

func (d *daemon) start() *daemon {
	p, addrs := d.begin()
	d.process = p
	d.lives = append(d.lives, p)
	d.listen(addrs)
	return d
}

func (d *daemon) listen(addrs map[string]string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.addrs = addrs
}

// at is a proxy's target: the current address of one of the listeners.
func (d *daemon) at(what string) func() string {
	return func() string {
		d.mu.Lock()
		defer d.mu.Unlock()
		return d.addrs[what]
	}
}

// kill is kill -9.
func (d *daemon) kill() {
	d.listen(nil)
	d.process.kill()
}

// stop sends SIGTERM, and requires exit code 0.
func (d *daemon) stop() {
	d.t.Helper()
	d.listen(nil)
	d.signal(syscall.SIGTERM)
	d.wait(0)
}

// log returns what all its lives have written.
func (d *daemon) log() string {
	var all strings.Builder
	for _, p := range d.lives {
		all.WriteString(p.stdout.String() + p.stderr.String())
	}
	return all.String()
}

// probe returns the status and the body of a health route.
func (d *daemon) probe(path string) (int, string) {
	d.t.Helper()
	res, err := http.Get("http://" + d.at("health")() + path)
	if err != nil {
		d.t.Fatalf("%v, from %s", err, d.process)
	}
	defer res.Body.Close()
	body, err := io.ReadAll(res.Body)
	must(d.t, err)
	return res.StatusCode, string(body)
}

func (d *daemon) awaitProbe(path string, status int) *daemon {
	d.t.Helper()
	eventually(d.t, fmt.Sprintf("%s of %s answers %d", path, d.name, status), func() bool {
		got, _ := d.probe(path)
		return got == status
	})
	return d
}

func (d *daemon) ready() *daemon { return d.awaitProbe("/readyz", http.StatusOK) }

// address waits for the loopback address that follows some words in the log.
func (p *process) address(after string) string {
	p.t.Helper()
	pattern := regexp.MustCompile(regexp.QuoteMeta(after) + `(127\.0\.0\.1:\d+)\s`)
	p.awaitOutput(&p.stderr, pattern.MatchString)
	return pattern.FindStringSubmatch(p.stderr.String())[1]
}

// newNATS returns one server, or the n of a cluster, with their data under the
// desk's folder "nats". A cluster's routes pass through its servers' links.
func newNATS(d desk, n int, settings string) (servers []*daemon) {
	var routes []string
	for i := range n {
		s := newDaemon(d.t, fmt.Sprint("nats-", i+1))
		s.links = []*proxy{newProxy(d.t, s.at("routes"))}
		servers = append(servers, s)
		routes = append(routes, `"nats://`+s.links[0].addr+`"`)
	}
	for _, s := range servers {
		config := fmt.Sprintf("server_name: %s\nlisten: \"127.0.0.1:-1\"\nhttp: \"127.0.0.1:-1\"\n"+
			"STORE: %q\njetstream { store_dir: $STORE }\n%s\n",
			s.name, filepath.Join(d.dir, "nats", s.name), settings)
		if n > 1 {
			config += fmt.Sprintf(
				"cluster { name: fleet, listen: \"127.0.0.1:-1\", advertise: %q, no_advertise: true, routes: [%s] }\n",
				s.links[0].addr, strings.Join(routes, ", "))
		}
		d.write(s.name+".conf", config)
		s.begin = func() (*process, map[string]string) {
			p := d.with(asNATS+"=1").launch(d.binary(), "--config", s.name+".conf")
			addrs := map[string]string{"clients": p.address("client connections on "), "health": p.address("http monitor on ")}
			if n > 1 {
				addrs["routes"] = p.address("route connections on ")
			}
			return p, addrs
		}
	}
	return servers
}

// newRedis returns a Redis that syncs every write, with its data in the desk's
// folder of that name. The lines of settings come last in its file.
func newRedis(d desk, name, settings string, args ...string) *daemon {
	program, r := testenv.Program(d.t, "redis-server", "valkey-server"), newDaemon(d.t, name)
	must(d.t, os.Mkdir(filepath.Join(d.dir, name), 0o755))
	r.begin = func() (p *process, _ map[string]string) {
		for range 5 { // another test may take the port first
			port := testenv.FreePort(d.t)
			config := fmt.Sprintf("bind 127.0.0.1\nport %s\ndir %q\nsave \"\"\nappendonly yes\nappendfsync always\n%s\n",
				port, filepath.Join(d.dir, name), settings)
			d.write(name+".conf", config)
			p = d.launch(program, append([]string{filepath.Join(d.dir, name+".conf")}, args...)...)
			if redisListens(p) {
				return p, map[string]string{"clients": "127.0.0.1:" + port}
			}
		}
		d.t.Fatalf("%s did not start:\n%s", name, p.stdout.String())
		return nil, nil
	}
	return r
}

func redisListens(p *process) bool {
	for {
		grown := p.stdout.grown()
		log := p.stdout.String()
		if strings.Contains(log, "Ready to accept connections") || strings.Contains(log, "+monitor") {
			return true
		}
		select {
		case <-grown:
		case <-p.exited:
			return false
		}
	}
}
