//go:build unix

package e2e

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/demo/demomodel"
	"github.com/foray/foray/internal/runtime/llm/llmtest"
)

func TestAFleetServesAUserWhoHasOnlyItsAddress(t *testing.T) {
	t.Parallel()
	h, vendors := newHold(1), newMarket(t, 2)
	m := newModel(t, h.at(asks(demomodel.Extract, "Cedar"), demomodel.Reader()))
	f := newDeployment(t, m, specialists...)
	f.add("serve", "--token", "ann:run:ann-secret", "--token", "bob:read:bob-secret").ready()
	nobody, server := newDesk(t), []string{"--server", "http://" + f.front.addr}
	nobody.run(2, "list", server).says("--token")
	nobody.run(2, "run", server, "--token", "bob-secret", vendors.subjects(), aspects(2)).says("may only read")
	ann := f.user().with("FORAY_TOKEN=ann-secret")

	ann.run(0, "workers").says("plan", "search", "summarize", "report", m.name)
	ann.run(0, "run", "--dry-run", vendors.subjects(), aspects(2)).says("search-acme")
	first := ann.run(0, "run", "--id", "one", "--out", "first", "--json", vendors.subjects(), aspects(2)).result()
	first.wantAll(t, 4, "supported")
	ann.run(0, "run", "--id", "one", vendors.subjects(), aspects(2))
	ann.run(2, "run", "--id", "one", vendors.subjects(), aspects(3)).says("other aspects")
	m.wantBill(t, first.Usage)
	nobody.run(0, "status", "last", server, "--token", "bob-secret").says("by ann", first.TraceID)
	ann.run(2, "status", "absent").says(`no run named "absent"`)
	ann.run(0, "trace", "one").says("invoke_agent search", "execute_tool fetch", "chat scripted")
	ann.run(0, "trace", "one", "--task", "summarize-acme", "--step", "1").says("Answer the questions", "Lisbon")
	ann.run(0, "verify", "one").says("4 of 4 quotes")
	ann.run(0, "export", "one", "--out", "again")
	if len(ann.outputs("again")) != 5 || ann.read("again/report.html") != ann.read("first/report.html") {
		t.Error("export did not write the files that run did")
	}
	var used struct {
		ByUser map[string]usage `json:"by_user"`
	}
	ann.run(0, "usage", "--json").decode(&used)
	m.wantBill(t, used.ByUser["ann"])

	vendors[0].edit("$12", "$15")
	second := ann.run(0, "run", "--id", "two", "--since", "last", "--json", vendors.subjects(), aspects(2)).result()
	if len(second.Changes) != 1 {
		t.Errorf("the changes are %v, want one", second.Changes)
	}
	ann.run(0, "diff", "one", "two").says("$12", "$15")
	ann.run(0, "pin", "two", "Birch", "hosted", "In Porto")
	ann.run(0, "export", "two", "--json").says("In Porto", "pinned")

	held := ann.start("run", "--id", "three", market{newSite(t, "Cedar")}.subjects(), aspects(2))
	held.await(h.reached)
	ann.run(0, "steer", "three", "Mind the clinics")
	ann.run(0, "cancel", "three")
	held.wait(1)
	ann.run(0, "status", "three").says("cancelled: 2 not researched", "Added to the goal: Mind the clinics")
	h.release()
	ann.run(0, "resume", "three", "--json").result().wantAll(t, 2, "supported")
	var list struct{ Runs []result }
	ann.run(0, "list", "--json").decode(&list)
	if len(list.Runs) != 3 || list.Runs[0].RunID != "three" || list.Runs[0].Status != "complete" {
		t.Errorf("the runs are %+v", list.Runs)
	}
	if _, err := os.Stat(filepath.Join(ann.dir, ".local")); err == nil {
		t.Error("a command made a data folder on the user's machine")
	}
}

func TestRunOutlastsARestartOfItsServer(t *testing.T) {
	t.Parallel()
	extract, report := newHold(2), newHold(1)
	m := newModel(t, report.at(asks(demomodel.Section, ""), extract.at(asks(demomodel.Extract, ""), demomodel.Reader())))
	f := newDeployment(t, m, "serve", "search", "summarize", "report")
	serve, run := f.the("serve"), f.user().start("run", "--json", newMarket(t, 2).subjects(), aspects(2))
	run.await(extract.reached)
	run.awaitSaying("search-acme done")
	serve.kill()
	run.awaitSaying("trying again")
	extract.release()
	serve.start()
	run.await(report.reached)
	serve.ready().stop()
	report.release()
	serve.start()
	r := run.wait(0).result()
	r.wantAll(t, 4, "supported")
	m.wantBill(t, r.Usage)
	m.wantRepeats(t, 0, 0)
	if n := strings.Count(run.stderr.String(), "search-acme done"); n != 1 {
		t.Errorf("a task was shown %d times by %s", n, run)
	}
}

func TestServicesRefuseBadSettings(t *testing.T) {
	t.Parallel()
	d, nowhere := newDesk(t), deadAddress(t)
	study := []string{"run", "--server", nowhere, "--subject", "Acme=http://" + nowhere, "--aspect", "Price?"}
	for want, args := range map[string][]any{
		"--base-url":      {study, "--model", "openai/scripted", "--base-url", "http://" + nowhere},
		"--allow-private": {study, "--allow-private"},
		"check --server":  {study},
		"needs --token":   {"serve", "--listen", "0.0.0.0:0"},
		"other machines":  {"serve", "--listen", ":0"},
		"holds no token":  {"serve", "--listen", "127.0.0.1:0", "--token", ""},
		"another address": {"serve", "--listen", nowhere},
		"needs --nats":    {"worker", "search"},
		"no kind":         {"worker", "serch", "--nats", nowhere},
		// It does not wait for NATS before it finds the mistake.
		"same secret": {"serve", "--listen", "127.0.0.1:0", "--nats", nowhere, "--token", "a:run:x", "--token", "b:run:x"},
	} {
		d.run(2, args...).says(want)
	}
}

func TestServeAloneReadsOnlyItsRoots(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.write("root/acme/trial.md", "# Trial\n\nThe free trial is 14 days long.\n")
	d.write("private/trial.md", "# Trial\n\nThe free trial is confidential, and 99 days long.\n")
	root, private := filepath.Join(d.dir, "root"), filepath.Join(d.dir, "private")
	must(t, os.Symlink(private, filepath.Join(root, "door")))
	must(t, os.Symlink(private, filepath.Join(root, "acme", "folder")))
	must(t, os.Symlink(filepath.Join(private, "trial.md"), filepath.Join(root, "acme", "file.md")))
	f := planDeployment(d, 0, "--root", "root", "--root", "unmounted")
	f.up("serve")
	f.the("serve").awaitSaying("a --root cannot be read")
	user, ask := f.user(), []string{"run", "--json", "--aspect", "How long is the free trial?"}
	user.run(0, "workers").says("plan", "search", "summarize", "report")

	user.run(2, ask, "--subject", "Acme="+private).says("--root")
	user.run(2, ask, "--subject", "Acme", "--source", root+"/../private").says("--root")
	site := newSite(t, "Cedar")
	p := user.run(3, ask, "--subject", "Acme="+filepath.Join(root, "acme"),
		"--subject", "Birch="+filepath.Join(root, "door"), market{site}.subjects())
	p.says("14 days").result().wantAll(t, 2, "blocked", "Birch", "Cedar")
	if hits := site.requests(); len(hits) > 0 {
		t.Errorf("a private address was fetched: %v", hits)
	}
	f.stopAll()
	stored := filesUnder(t, filepath.Join(d.dir, ".local"))
	if !strings.Contains(stored, "14 days") || strings.Contains(stored, "confidential") {
		t.Error("the server should have stored the page inside its root, and none outside")
	}
}

// filesUnder returns the contents of all the files in a folder.
func filesUnder(t *testing.T, dir string) string {
	t.Helper()
	var all strings.Builder
	must(t, filepath.WalkDir(dir, func(path string, e fs.DirEntry, err error) error {
		if err != nil || !e.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(path)
		all.Write(data)
		return err
	}))
	return all.String()
}

func TestSecretsReachNoLogSpanOrStore(t *testing.T) {
	t.Parallel()
	const (
		key           = "sk-model-5ecret"
		token         = "api-5ecret"
		wrongToken    = "wrong-5ecret"
		natsPassword  = "nats-5ecret"
		redisPassword = "redis-5ecret"
	)
	// The provider quotes the key back in its first error.
	var failed atomic.Bool
	m := newModel(t, when(func(llmtest.Request) bool { return !failed.Swap(true) },
		always(llmtest.Response{Status: 500, Error: "No capacity for " + key}), demomodel.Reader()))
	m.RequireKey(key)
	spans := newCollector(t)
	d := newDesk(t).with(spans.env, "OPENAI_API_KEY="+key, "FORAY_NATS_PASSWORD="+natsPassword)
	f := planDeployment(d, 0, append(m.flags(), "--allow-private", "--log-level", "debug", "--nats-user", "foray")...)
	f.nats = newNATS(d, 1, `authorization { user: foray, password: "`+natsPassword+`" }`)
	f.redis = newRedis(d, "redis", "requirepass "+redisPassword)
	f.redisURL = "redis://:" + redisPassword + "@" + newProxy(t, f.redis.at("clients")).addr
	// The complaints about absent servers name their addresses.
	serve := f.add("serve", "--token", "ann:admin:"+token)
	serve.awaitSaying("waiting for NATS")
	f.nats[0].start()
	serve.awaitSaying("waiting for Redis")
	f.redis.start()
	f.up(specialists...)

	user, places := f.user(), map[string]string{}
	for _, p := range []*process{
		user.run(0, "run", "--token", token, "--id", "quiet", "--out", "out", newMarket(t, 1).subjects(), aspects(2)),
		user.run(0, "trace", "quiet", "--token", token).says("No capacity for"),
		user.run(2, "list", "--token", wrongToken),
	} {
		places["the output of "+p.cmd.Args[1]] = p.stdout.String() + p.stderr.String()
	}
	maps.Copy(places, user.outputs("out"))
	for _, services := range f.services {
		_, places["the metrics of "+services[0].name] = services[0].probe("/metrics")
		services[0].stop()
		places["the log of "+services[0].name] = services[0].log()
	}
	for _, span := range spans.named("") {
		data, err := proto.Marshal(span)
		must(t, err)
		places["the spans"] += string(data)
	}
	f.nats[0].kill()
	f.redis.kill()
	places["NATS"] = filesUnder(t, filepath.Join(d.dir, "nats"))
	places["Redis"] = filesUnder(t, filepath.Join(d.dir, "redis"))
	for place, sign := range map[string]string{
		"NATS": "No capacity for", "Redis": "Lisbon", "the spans": "chat scripted",
	} {
		if !strings.Contains(places[place], sign) {
			t.Errorf("%q cannot be read in %s, so neither could a secret", sign, place)
		}
	}
	for place, text := range places {
		if at := strings.Index(text, "5ecret"); at >= 0 {
			t.Errorf("a secret is in %s: %q", place, text[max(0, at-80):at])
		}
	}
}

func TestAnAccountThatWasToppedUpIsUsedAtOnce(t *testing.T) {
	t.Parallel()
	o, sites := newOutage(), newMarket(t, 2)
	noCredit := llmtest.Response{Status: 429, Code: "insufficient_quota", Error: "You exceeded your current quota."}
	m := newModel(t, o.from(anyRequest, noCredit, demomodel.Reader()))
	// A server, since a new process has nothing to forget.
	user := newDeployment(t, m, "serve", "search", "summarize", "report").user()
	user.run(3, "run", "--id", "r", sites.subjects(), aspects(2)).says("add credit")
	o.ended.Store(true)
	user.run(0, "resume", "r", "--json").result().wantAll(t, 4, "supported")
	user.run(0, "run", "--json", "--no-memory", sites.subjects(), aspects(2)).result().wantAll(t, 4, "supported")
}
