//go:build unix

package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/foray/foray/internal/demo/demomodel"
	"github.com/foray/foray/internal/runtime/llm/llmtest"
	"github.com/foray/foray/internal/testenv"
)

var releaseDir = flag.String("release", "", "the `folder` of v0.1.0, built; see compat/check-upgrade.sh")

// upgrade is a fleet in which any service may be v0.1.0's.
type upgrade struct {
	*deployment
	// oldModel answers v0.1.0's prompts, and model this tree's.
	model, oldModel model
}

// newUpgrade starts the stores alone.
func newUpgrade(t *testing.T, s script) upgrade {
	if *releaseDir == "" {
		t.Skip("only compat/check-upgrade.sh runs this")
	}
	t.Parallel()
	m := newModel(t, s)
	return upgrade{newDeployment(t, m), m, newModel(t, oldReader)}
}

func released(name string) string { return filepath.Join(*releaseDir, "bin", name) }

// addOld starts a service of v0.1.0, and waits until it is ready.
func (u upgrade) addOld(role string) *daemon {
	u.program = released("foray")
	defer func() { u.program = "" }()
	return u.add(role, u.oldModel.flags()...).ready()
}

// oldUser has v0.1.0's command line.
func (u upgrade) oldUser() desk {
	user := u.user()
	user.program = released("foray")
	return user
}

var (
	oldSubject  = regexp.MustCompile(`(?m)^Subject: (.*)`)
	oldQuestion = regexp.MustCompile(`(?m)^Question (\d+): (.*)`)
	oldClaim    = regexp.MustCompile(`(?m)^Claim (\d+): `)
	oldFinding  = regexp.MustCompile(`(?m)^\[(f\d+)\] [^|]*\|[^|]*\| ([^|\n]*)`)
)

// oldReader answers the topics as v0.1.0 asks them, and approves every claim.
func oldReader(r llmtest.Request) llmtest.Response {
	type object = map[string]any
	number := func(digits string) int {
		n, _ := strconv.Atoi(digits) // the patterns match only digits
		return n
	}
	var answer object
	var items []object
	switch asked := r.Messages[0].Text; {
	case strings.HasPrefix(asked, "Answer the questions from the passages."):
		subject, passages := oldSubject.FindStringSubmatch(asked)[1], strings.Split(asked, "\nPassage ")
		for _, q := range oldQuestion.FindAllStringSubmatch(asked, -1) {
			for _, topic := range topics {
				sentence := fmt.Sprintf(topic.sentence, subject)
				for n, passage := range passages {
					if topic.question == q[2] && strings.Contains(passage, sentence) {
						items = append(items, object{
							"question": number(q[1]), "found": true, "passage": n, "quote": sentence, "value": sentence,
							"typed": "", "conflict": false,
						})
					}
				}
			}
		}
		answer = object{"answers": items, "leads": []string{}}
	case strings.HasPrefix(asked, "Check the claims"):
		for _, claim := range oldClaim.FindAllStringSubmatch(asked, -1) {
			items = append(items, object{"claim": number(claim[1]), "supported": true})
		}
		answer = object{"verdicts": items}
	case strings.HasPrefix(asked, "Write up to"):
		first := oldFinding.FindStringSubmatch(asked)
		answer = object{"takeaways": []object{{"findings": first[1:2], "text": first[2], "inference": false}}}
	default:
		return llmtest.Response{Text: "done"}
	}
	text, _ := json.Marshal(answer) // plain values
	return llmtest.Response{Text: string(text)}
}

// wantWhole requires a complete run of two vendors and three topics, each answered rightly.
func (u upgrade) wantWhole(id string) {
	u.t.Helper()
	for i, f := range u.wantComplete(id, 6).Findings {
		if want := fmt.Sprintf(topics[i%3].sentence, f.Subject); f.Value != want {
			u.t.Errorf("run %s answers %q, want %q", id, f.Value, want)
		}
	}
	u.user().run(0, "verify", id)
}

func TestUpgradeOneServiceAtATime(t *testing.T) {
	orders := [][]string{
		{"search", "summarize", "report"}, {"summarize", "report", "search"}, {"report", "search", "summarize"},
	}
	for _, order := range orders {
		t.Run(strings.Join(order, ","), func(t *testing.T) {
			u := newUpgrade(t, demomodel.Reader())
			old := map[string]*daemon{}
			for _, role := range append([]string{"serve"}, order...) {
				old[role] = u.addOld(role)
			}
			user, vendors := u.oldUser(), newMarket(t, 2)
			user.run(0, "run", vendors.subjects(), aspects(3), "--id", "before")
			user.run(4, "run", vendors.subjects(), aspects(3), "--id", "waiting", "--no-memory", "--review-kind", "summarize")

			for _, role := range append([]string{"serve"}, order...) {
				u.up(role)
				old[role].stop()
				id := "after-" + role
				user.run(0, "run", vendors.subjects(), aspects(3), "--id", id, "--since", "before", "--no-memory")
				u.wantWhole(id)
				if changes := u.user().run(0, "status", id, "--json").result(); len(changes.Changes)+len(changes.PageChanges) > 0 {
					t.Errorf("an upgrade of %s reads as changes: %+v", role, changes)
				}
			}
			user.run(0, "approve", "waiting", "--all")
			u.wantWhole("waiting")
		})
	}
}

// Memory outlives the upgrade, so it must not hand on what v0.1.0 read or checked, which may be wrong.
func TestUpgradeAsksAgainWhatOldWorkersAnswered(t *testing.T) {
	for _, role := range []string{"search", "summarize"} {
		t.Run(role, func(t *testing.T) {
			u := newUpgrade(t, demomodel.Reader())
			u.up("serve")
			var old *daemon
			for _, other := range specialists {
				if other == role {
					old = u.addOld(role)
				} else {
					u.up(other)
				}
			}
			vendors := newMarket(t, 2)
			u.submit("mixed", vendors.study(3, ""))
			u.wantWhole("mixed")
			old.stop()
			u.up(role)
			before := u.model.count(asks(demomodel.Extract, ""))
			u.submit("new", vendors.study(3, ""))
			u.wantWhole("new")
			if asked := u.model.count(asks(demomodel.Extract, "")) - before; asked != 2 {
				t.Errorf("the model was asked about %d of 2 vendors", asked)
			}
		})
	}
}

// heldSite is a site whose pricing page waits for a hold.
func heldSite(t *testing.T, s *site) *hold {
	h := newHold(1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/pricing" {
			h.at(anyRequest, always(llmtest.Response{}))(llmtest.Request{Context: r.Context()})
		}
		s.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	t.Cleanup(h.release)
	s.url = server.URL
	return h
}

// drain stops a worker that has a call waiting at a hold.
func drain(worker *daemon, h *hold) {
	worker.await(h.reached)
	worker.signal(syscall.SIGTERM)
	worker.awaitProbe("/readyz", http.StatusServiceUnavailable)
	h.release()
	worker.wait(0)
}

func TestUpgradeHandsASearchFromAnOldWorkerToANewOne(t *testing.T) {
	u, vendors := newUpgrade(t, demomodel.Reader()), newMarket(t, 2)
	h := heldSite(t, vendors[0])
	u.up("serve", "summarize", "report")
	old := u.addOld("search")
	u.submit("run", vendors.study(3, ""))
	drain(old, h)
	u.up("search")
	u.wantWhole("run")
	vendors.wantNoRefetch(t)
}

func TestUpgradeLeavesANewWorkersSearchToAnotherNewOne(t *testing.T) {
	u, vendors := newUpgrade(t, demomodel.Reader()), newMarket(t, 2)
	h := heldSite(t, vendors[0])
	u.up("serve", "search", "summarize", "report")
	u.submit("run", vendors.study(3, ""))
	u.the("search").await(h.reached)
	old := u.addOld("search")
	drain(u.the("search"), h)
	old.awaitSaying("cannot claim the task")
	u.up("search")
	u.wantWhole("run")
	vendors.wantNoRefetch(t)
}

func TestUpgradeHandsOtherTasksFromANewWorkerToAnOldOne(t *testing.T) {
	for role, call := range map[string]demomodel.Kind{"summarize": demomodel.Extract, "report": demomodel.Section} {
		t.Run(role, func(t *testing.T) {
			h := newHold(1)
			u := newUpgrade(t, h.at(asks(call, ""), demomodel.Reader()))
			u.up("serve", "search", "summarize", "report")
			u.submit("run", newMarket(t, 2).study(3, ""))
			u.the(role).await(h.reached)
			u.addOld(role)
			drain(u.the(role), h)
			u.wantWhole("run")
		})
	}
}

func TestUpgradeKeepsTheOldCommandLineWorking(t *testing.T) {
	u := newUpgrade(t, demomodel.Reader())
	u.up("serve", "search", "summarize", "report")
	user, vendors := u.oldUser(), newMarket(t, 2)
	user.run(0, "run", vendors.subjects(), aspects(3), "--id", "first", "--json").result().wantAll(t, 6, "supported")
	vendors[0].edit("$12", "$15")
	second := user.run(0, "run", vendors.subjects(), aspects(3), "--id", "second", "--since", "last", "--json").result()
	if len(second.Changes) != 1 || !strings.Contains(second.Changes[0].After, "$15") {
		t.Errorf("the changes are %+v", second.Changes)
	}
	user.run(0, "diff", "first", "second").says("$15")
	user.run(0, "verify", "second").says("7 of 7 quotes")
	user.run(0, "pin", "second", "Acme", "hosted", pinned)
	user.run(0, "export", "second", "--out", "out")
	if report := user.read("out/report.html"); !strings.Contains(report, pinned) || !strings.Contains(report, "$15") {
		t.Error("the report lacks the pin or the new price")
	}
	user.run(0, "fork", "second", "--id", "fork", "--aspect", topics[3].question).says("fork")
	user.run(0, "trace", "first").says("invoke_agent search", "execute_tool fetch")
	user.run(0, "audit", "first").says("fetch")
	user.run(0, "list").says("first", "second", "fork")
	user.run(0, "workers").says(specialists...)
	user.run(0, "usage").says("scripted")

	user.run(4, "run", vendors.subjects(), aspects(3), "--id", "waiting", "--review-plan")
	user.run(0, "waits").says("waiting")
	user.run(0, "approve", "waiting", "--resume", "--json").result().wantAll(t, 6, "supported")
	user.run(4, "run", vendors.subjects(), aspects(3), "--id", "unwanted", "--review-plan")
	user.run(0, "cancel", "unwanted")
	user.run(0, "status", "unwanted", "--json").says(`"cancelled"`)

	user.run(0, "schedule", "add", "weekly", "--cron", "0 9 * * mon", vendors.subjects(), aspects(3))
	user.run(0, "schedule", "list").says("weekly")
}

func TestUpgradeKeepsOldSpecialistsWorking(t *testing.T) {
	const paid = "We pay Acme $12 per seat per month."
	checks := func(r llmtest.Request) bool { return strings.Contains(r.System, "from the record alone") }
	answer := llmtest.Response{Text: `{"quote": "` + paid + `", "answer": "$12 per seat per month"}`}
	u := newUpgrade(t, when(checks, always(answer), demomodel.Reader()))
	u.up("serve", "report")
	host := u.with("FORAY_NATS=nats://" + u.nats[0].at("clients")())
	host.launch(released("factcheck"), u.model.flags()...)
	host.with("PYTHONPATH="+filepath.Join(*releaseDir, "python", "src")).
		launch(testenv.Program(t, "python3"), filepath.Join(*releaseDir, "examples", "python", "crm.py"))
	user := u.oldUser()
	eventually(t, "both specialists are known", func() bool {
		known := user.run(0, "workers").stdout.String()
		return strings.Contains(known, "crm-") && strings.Contains(known, "factcheck-")
	})

	user.write("study.yaml", `
subjects: [Acme]
aspects: ["Are they a customer?", "What do we pay?"]
tasks:
  - {id: crm, kind: crm, subject: each, aspects: ["Are they a customer?"]}
  - {id: ours, kind: factcheck, subject: each, aspects: ["What do we pay?"]}
review: {tools: [account]}
`)
	user.run(4, "run", "-f", "study.yaml", "--id", "run")
	user.run(0, "approve", "run", "--resume", "--json").result().wantAll(t, 2, "supported")
	user.run(0, "verify", "run").says("2 of 2 quotes")
}
