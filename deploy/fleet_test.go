//go:build linux

package deploy_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/redis/go-redis/v9"
)

// ownOverlay renders an overlay with a user's settings, as docs/operator/kubernetes.md says to.
// One with the bundled NATS also gets a kind of their own.
func ownOverlay(t *testing.T, w *world, overlay string) objects {
	dir, more := t.TempDir(), ""
	if overlay != "external" {
		more = withOwnKind(t, filepath.Join(dir, "own"))
	}
	must(t, os.CopyFS(filepath.Join(dir, "k8s"), os.DirFS("k8s")))
	write(t, filepath.Join(dir, "own/settings.yaml"), w.settings())
	write(t, filepath.Join(dir, "own/kustomization.yaml"), `
namespace: foray
resources: [../k8s/overlays/`+overlay+`]
configMapGenerator:
  - name: foray-settings
    behavior: merge
    files: [settings.yaml]
    literals: ["otlp-endpoint=`+w.collector+`"]
`+more)
	// A worker that reads no settings file asks for the list of models at this address.
	variables := "{OPENAI_API_KEY: " + modelKey + ", OPENAI_BASE_URL: '" + w.model.URL + "'}"
	keys := parse(t, []byte("{kind: Secret, metadata: {name: foray-model-keys}, stringData: "+variables+"}"))
	return slices.Concat(render(t, filepath.Join(dir, "own")), keys, ownSecret(t))
}

func TestRenderedCommandsCompleteARun(t *testing.T) {
	t.Parallel()
	w, secrets := newWorld(t), newSecrets(t)
	passwords := secrets.find("Secret", "foray-nats").StringData
	passwords["report"] = "12345" // unquoted, it would be a number to nats-server
	c := cluster{newMachine(t), append(ownOverlay(t, w, "keda"), secrets...), map[string]*process{}}
	c.up("orchestrator", "nats", "redis")

	orchestrators := c.all.find("Deployment", "orchestrator")
	token := secrets.find("Secret", "foray-api").StringData["tokens"]
	if !selects(c.all.find("Service", "foray"), orchestrators) {
		t.Error("the API's Service does not select the orchestrators")
	}
	api := func(pod string) string { return c.port(pod, orchestrators.container(), "api") }
	if w.submit(w.client(api("orchestrator-0"), "wrong"), "refused") == nil {
		t.Error("the API took a wrong token")
	}
	must(t, w.submit(w.client(api("orchestrator-0"), token), "first"))
	c.wantServersListedByName()
	c.wantLag(map[string]int{"search": len(w.study.Subjects)})
	c.up(workerKinds()...)
	w.wantComplete(c.machine, w.client(api("orchestrator-1"), token), "first")
	c.wantLag(nil)
	c.wantOwnKindWorks(w.client(api("orchestrator-0"), token))
	passwords[ownKind] = ownSecret(t)[0].StringData["nats-password"]
	c.wantKindsApart(passwords)
	if code := c.pods[ownKind+"-0"].stop(syscall.SIGTERM); code != 0 {
		t.Errorf("%s exited with %d on SIGTERM", ownKind, code)
	}

	roles := append(workerKinds(), "orchestrator")
	for _, role := range roles {
		for _, pod := range podsOf(c.all.find("Deployment", role)) {
			if code := c.pods[pod].stop(syscall.SIGTERM); code != 0 {
				t.Errorf("%s exited with %d on SIGTERM", pod, code)
			}
			if left, _ := os.ReadDir(c.pods[pod].cmd.Dir); len(left) > 0 {
				t.Errorf("%s wrote %v, which a read-only container could not", pod, left)
			}
			if log := read(t, c.pods[pod].log); strings.Contains(log, "Violation") || strings.Contains(log, "NOPERM") {
				t.Errorf("%s lacked a permission", pod)
			}
		}
	}

	// The same servers are outside ones to the external overlay, and Redis has been killed.
	c.pods["redis-0"].stop(syscall.SIGKILL)
	c.up("redis")
	redisSecret := secrets.find("Secret", "foray-redis").StringData
	passwords["url"] = c.address("nats-1", 4222)
	redisSecret["url"] = "redis://foray:" + redisSecret["password"] + "@" + c.address("redis-0", 6379)
	c.all = append(ownOverlay(t, w, "external"), secrets...)
	c.up(roles...)
	client := w.client(api("orchestrator-0"), token)
	w.wantComplete(c.machine, client, "first")
	must(t, w.submit(client, "second"))
	w.wantComplete(c.machine, client, "second")
	c.wantSafeRedis(redisSecret["url"])
}

// KEDA takes the servers' names from their routes, when they advertise no addresses.
func (c cluster) wantServersListedByName() {
	body, err := get("http://" + c.address("nats-0", 8222) + "/varz")
	must(c.t, err)
	var info server.Varz
	must(c.t, json.Unmarshal(body, &info))
	routes := []string{c.address("nats-0", 6222), c.address("nats-1", 6222), c.address("nats-2", 6222)}
	if len(info.ClientConnectURLs) > 0 || !slices.Equal(info.Cluster.URLs, routes) {
		c.t.Errorf("NATS advertises %v, and lists the routes %v", info.ClientConnectURLs, info.Cluster.URLs)
	}
}

// wantLag reads each kind's lag where KEDA's scaler does: from /jsz of the consumer's leader.
func (c cluster) wantLag(want map[string]int) {
	c.t.Helper()
	for _, kind := range workerKinds() {
		trigger := c.all.find("ScaledObject", kind).Spec.Triggers[0].Metadata
		c.await("the lag of "+kind, func() error {
			lag, err := c.lag(trigger)
			if err == nil && lag != want[kind] {
				err = fmt.Errorf("it is %d, not %d", lag, want[kind])
			}
			return err
		})
	}
}

func (c cluster) lag(trigger map[string]string) (int, error) {
	endpoint := strings.Replace(trigger["natsServerMonitoringEndpoint"], ".foray.svc:", ":", 1)
	for _, pod := range podsOf(c.all.find("StatefulSet", "nats")) {
		address := strings.NewReplacer(c.names()...).Replace(pod + "." + endpoint)
		if !strings.HasPrefix(address, c.ip+":") {
			c.t.Fatalf("no Service gives the name %s", address)
		}
		body, err := get("http://" + address + "/jsz?consumers=true&config=true&acc=" + url.QueryEscape(trigger["account"]))
		var info server.JSInfo
		if err = errors.Join(err, json.Unmarshal(body, &info)); err != nil {
			return 0, err
		}
		for _, account := range info.AccountDetails {
			for _, stream := range account.Streams {
				for _, q := range stream.Consumer {
					if stream.Name == trigger["stream"] && q.Name == trigger["consumer"] && q.Cluster != nil &&
						q.Cluster.Leader == pod {
						if stream.Config.Replicas != 3 || !info.Config.SyncAlways {
							c.t.Fatalf("%s is not synced to three disks", stream.Name)
						}
						return int(q.NumPending) + q.NumAckPending, nil
					}
				}
			}
		}
	}
	return 0, errors.New("no server leads the consumer")
}

func (c cluster) wantKindsApart(passwords map[string]string) {
	t, address := c.t, c.address("nats-0", 4222)
	if nc, err := nats.Connect(address); !errors.Is(err, nats.ErrAuthorization) {
		nc.Close()
		t.Errorf("connecting with no user: %v", err)
	}
	for _, kind := range append(workerKinds(), ownKind) {
		nc, err := nats.Connect(address, nats.UserInfo(kind, passwords[kind]), nats.CustomInboxPrefix("_INBOX_"+kind),
			nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
		must(t, err)
		defer nc.Close()
		first := []byte(`{"seq":1}`)
		own, err := nc.Request("$JS.API.STREAM.MSG.GET.FORAY_JOURNAL_"+kind, first, patience)
		must(t, err)
		if !strings.Contains(string(own.Data), "foray.journal."+kind+".") {
			t.Errorf("%s cannot read its own journal: %s", kind, own.Data)
		}
		// The server sends a refusal before it answers the flush.
		refused := func(subject string, err error) {
			must(t, errors.Join(err, nc.FlushTimeout(patience)))
			if err := nc.LastError(); !errors.Is(err, nats.ErrPermissionViolation) ||
				!strings.Contains(err.Error(), `"`+subject+`"`) {
				t.Errorf("%s was not refused %s", kind, subject)
			}
		}
		for _, other := range append(workerKinds(), "plan", "check", "deliver", ownKind) {
			if other == kind {
				continue
			}
			for _, subject := range []string{
				"$JS.API.CONSUMER.MSG.NEXT.FORAY_TASKS.default_" + other,
				"$JS.API.CONSUMER.CREATE.FORAY_TASKS.default_" + kind + ".foray.task.default." + other + ".>",
				"$JS.API.STREAM.MSG.GET.FORAY_TASKS",
				"foray.result.default." + other,
				"$JS.API.STREAM.MSG.GET.FORAY_JOURNAL_" + other,
			} {
				refused(subject, nc.PublishRequest(subject, nc.NewInbox(), first))
			}
			for _, subject := range []string{
				"foray.task.default." + other + ".>", "foray.journal." + other + ".>", "_INBOX_" + other + ".>",
			} {
				_, err := nc.SubscribeSync(subject)
				refused(subject, err)
			}
		}
	}
}

func (c cluster) wantSafeRedis(address string) {
	t, ctx := c.t, c.t.Context()
	options, err := redis.ParseURL(address)
	must(t, err)
	user, nobody := redis.NewClient(options), redis.NewClient(&redis.Options{Addr: options.Addr})
	defer user.Close()
	defer nobody.Close()
	for name, want := range map[string]string{
		"appendonly": "yes", "appendfsync": "always", "maxmemory-policy": "noeviction",
	} {
		if got, err := user.ConfigGet(ctx, name).Result(); got[name] != want {
			t.Errorf("Redis has %s %q (%v)", name, got[name], err)
		}
	}
	if err := nobody.XLen(ctx, "foray:{runs}").Err(); !redis.HasErrorPrefix(err, "NOAUTH") {
		t.Errorf("reading with no user: %v", err)
	}
	if err := user.XLen(ctx, "another").Err(); !redis.HasErrorPrefix(err, "NOPERM") {
		t.Errorf("reading a key that is not foray's: %v", err)
	}
}
