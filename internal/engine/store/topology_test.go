package store_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/foray/foray/internal/engine/store"
	"github.com/foray/foray/internal/runtime/health"
	"github.com/foray/foray/internal/testenv"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func trust(cfg *tls.Config, certs *testenv.Certs) error {
	ca, caErr := os.ReadFile(certs.CA)
	pair, err := tls.LoadX509KeyPair(certs.Cert, certs.Key)
	cfg.RootCAs, cfg.Certificates = x509.NewCertPool(), []tls.Certificate{pair}
	cfg.RootCAs.AppendCertsFromPEM(ca)
	return errors.Join(caErr, err)
}

func TestRedisWithTLSAndTheDocumentedACL(t *testing.T) {
	t.Parallel()
	d := newDeployment(t, true)
	p := d.start("")
	url := d.url("", p.addr+"/3", "")
	s := d.open(url)
	d.exercise(s)
	if n := d.unconfirmed.Load(); n > 0 {
		t.Errorf("%d warnings about replicas, with none set up", n)
	}
	d.wantRefused(strings.Replace(url, "hunter", "hunter3", 1), "WRONGPASS")
	d.wantRefused(strings.Replace(url, d.certs.CA, testenv.NewCerts(t).CA, 1), "certificate")

	_ = p.process.Kill()
	d.until("Ping fails", func(ctx context.Context) error {
		if err := store.CheckWrite(ctx, s); !errors.Is(err, health.RedisAway) {
			return fmt.Errorf("ping: %w", err)
		}
		return nil
	})
	_, err := store.Open(t.Context(), d.bus, url)
	if !errors.Is(err, health.RedisAway) || strings.Contains(err.Error(), "hunter") {
		t.Errorf("open with Redis down: %v", err)
	}
}

func TestBadRedisURLsShowNoPassword(t *testing.T) {
	t.Parallel()
	d := newDeployment(t, false)
	addr := d.start("").addr
	for url, want := range map[string]string{
		"redis://me:hunter/2@ADDR":                              "percent-encode",
		"redis://me:12?hunter@ADDR":                             "percent-encode",
		"redis://me:hunter%zz@ADDR":                             "percent-encode",
		"redis://me:hunter2":                                    "HOST:PORT",
		"http://me:hunter2@ADDR":                                "start it with",
		"redis://me:hunter2@ADDR,ADDR":                          "several servers",
		"redis://me:hunter2@ADDR?ca_file=ca.pem":                "need rediss",
		"rediss://me:hunter2@ADDR?cert_file=cert.pem":           "go together",
		"rediss://me:hunter2@ADDR?ca_file=missing.pem":          "read the CA",
		"redis+sentinel://me:hunter2@ADDR":                      "name the primary",
		"redis+sentinel://ADDR/main?sentinel_password=a&hunter": "a parameter",
		"redis+cluster://me:hunter2@ADDR?read_only=true":        "a parameter",
	} {
		d.wantRefused(strings.ReplaceAll(url, "ADDR", addr), want)
	}
}

func TestOnlyPaidGrantsAndNewRunsWaitForAReplica(t *testing.T) {
	t.Parallel()
	d, ctx := newDeployment(t, false), t.Context()
	primary := d.start("")
	replica := d.start("replicaof 127.0.0.1 " + primary.port)
	d.says(primary, "state=online", "info", "replication")
	s := d.open(d.url("", primary.addr, ""))
	// A replica whose clients are paused applies nothing.
	d.says(replica, "OK", "client", "pause", 600_000, "all")
	created := store.Entry(time.Now(), &forayv1.Event{Event: &forayv1.Event_Created_{Created: &forayv1.Event_Created{}}})
	var at store.Cursor
	for want, entry := range []*forayv1.LogEntry{granting(0), granting(1), created} {
		var err error
		at, err = s.Append(ctx, "run.r", at, entry)
		if err != nil || int(d.unconfirmed.Load()) != want {
			t.Fatalf("entry %d: error %v, %d warnings", want, err, d.unconfirmed.Load())
		}
	}
}

func TestSentinelFailoverKeepsAConfirmedGrant(t *testing.T) {
	t.Parallel()
	d := newDeployment(t, true)
	primary := d.start("")
	d.says(d.start("replicaof 127.0.0.1 "+primary.port), "master_link_status:up", "info", "replication")
	sentinel := d.start(
		fmt.Sprintf(
			"sentinel monitor main 127.0.0.1 %s 1\nsentinel down-after-milliseconds main 3000\n"+
				"sentinel failover-timeout main 5000",
			primary.port,
		),
	)
	url := d.url("+sentinel", sentinel.addr+"/main", "sentinel_username=watcher&sentinel_password=hunter%2F2%40")
	s := d.open(url)
	d.exercise(s)
	d.wantRefused(strings.Replace(url, "/main", "/other", 1), "no primary of that name")
	d.wantRefused(url+"3", "WRONGPASS")
	d.says(sentinel, "master-link-status:ok", "sentinel", "replicas", "main")
	d.failOver(s, primary)
}

func TestRedisClusterFailoverKeepsAConfirmedGrant(t *testing.T) {
	t.Parallel()
	d, ctx := newDeployment(t, true), t.Context()
	var nodes []*redisProcess
	for i := range 4 {
		p := d.start(
			"cluster-enabled yes\ncluster-port BUS_PORT\ncluster-node-timeout 3000\ncluster-replica-validity-factor 0",
		)
		nodes = append(nodes, p)
		if i < 3 {
			d.says(p, "OK", "cluster", "addslotsrange", i*16384/3, (i+1)*16384/3-1)
			d.says(p, "OK", "cluster", "set-config-epoch", i+1)
		}
	}
	for _, p := range nodes[1:] {
		d.says(p, "OK", "cluster", "meet", "127.0.0.1", nodes[0].port, nodes[0].busPort)
	}
	holder := func(key string) int { return int((nodes[0].ClusterKeySlot(ctx, key).Val() + 1) * 3 / 16385) }
	primary := nodes[holder("{run.kept}")]
	id := primary.Do(ctx, "cluster", "myid").Val()
	d.says(nodes[3], "OK", "cluster", "replicate", id)
	d.says(nodes[3], "master_link_status:up", "info", "replication")
	for _, p := range nodes {
		d.says(p, "cluster_state:ok", "cluster", "info")
		d.says(p, nodes[3].addr, "cluster", "replicas", id)
	}
	s := d.open(d.url("+cluster", nodes[0].addr+","+nodes[1].addr, ""))
	d.exercise(s)
	other := nodes[(holder("{probe}")+1)%3]
	d.says(other, "OK", "config", "set", "maxmemory", "1")
	if err := store.CheckWrite(ctx, s); !health.IsFull(err) {
		t.Errorf("with one primary full, the check gives %v", err)
	}
	d.says(other, "OK", "config", "set", "maxmemory", "0")
	d.wantRefused(d.url("", nodes[(holder("{runs}")+1)%3].addr, ""), "redis+cluster://")
	d.failOver(s, primary)
}
