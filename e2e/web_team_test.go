//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/foray/foray/internal/demo/demomodel"
	"github.com/foray/foray/internal/runtime/llm/llmtest"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// analysts is how many people have run a study by the time the cost is looked at.
const analysts = 13

// office is one server and one browser, which all the cases of the page share. The browser
// is signed in as an admin. Runs that a case starts by the API are ann's.
type office struct {
	browserTab
	server  *pageServer
	model   model
	vendors market
	inbox   *receiver
	// held, if set, keeps the model from answering about Birch.
	held *atomic.Pointer[hold]
	// refusing has the model refuse to answer about Cedar.
	refusing *atomic.Bool
}

const unanswerable = "Does it sell zeppelins?"

func TestThePageHasNoDeadEnds(t *testing.T) {
	t.Parallel()
	all := office{vendors: newMarket(t, 3), inbox: newReceiver(t, nil), held: &atomic.Pointer[hold]{}}
	all.refusing = &atomic.Bool{}
	all.vendors[1].edit("$12", "$7")
	all.model = newModel(t, all.answer)
	d := newDesk(t)
	d.write("settings.yaml", fmt.Sprintf(`destinations:
  sales: {type: slack, url: "%[1]s/services/x"}
  crm: {type: webhook, url: "%[1]s/hook", secret: %[2]s}
  board: {type: email, server: "%[3]s", from: foray@corp.test, to: [board@corp.test]}
`, all.inbox.url, deliveryKey, deadAddress(t)))
	flags := []any{pageTokens, all.model.flags(), "--config", "settings.yaml"}
	for i := range analysts {
		flags = append(flags, "--token", fmt.Sprintf("analyst%d:run:analyst%[1]d", i))
	}
	all.server = newPageServer(d, flags...)
	all.browserTab = newBrowserTab(t, "status of 40[09]")
	all.signIn(all.server.url+"/", "ops")

	for _, c := range []struct {
		name string
		try  func(office)
	}{
		{"a double click approves one send", office.doubleClick},
		{"a stale plan cannot be approved", office.staleCard},
		{"a pin renews the draft", office.pinWhileASendWaits},
		{"a send is shown as its reader sees it", office.reviewOfASend},
		{"a question added to a goal is answered too", office.addedQuestion},
		{"editing a plan approves nothing", office.editApprovesNothing},
		{"a rejection ends the run or is answered", office.rejection},
		{"a vendor that is back is redone", office.vendorIsBack},
		{"a top-up adds", office.topUpAdds},
		{"takeaways outlive a cancel", office.topUpThenCancel},
		{"the head explains a cap and a cancel", office.headSaysWhy},
		{"an empty cell leads on", office.emptyCell},
		{"a blocked cell leads on", office.blockedCell},
		{"a failed cell leads on", office.failedCell},
		{"the head explains a model's refusal", office.modelRefuses},
		{"an open cell, a sort and a filter keep up", office.keepsUp},
		{"steering keeps the title", office.steeredTitle},
		{"Back and Forward keep the form", office.backAndForward},
		{"all subjects are shown", office.fortySubjects},
		{"a refusal names its field", office.refusals},
		{"choices may be in brackets", office.bracketedChoices},
		{"the form takes what a study file does", office.options},
		{"the cost names everyone", office.everyonesCost},
		{"runs are found loosely and by date", office.search},
		{"a phone with large text", office.phone},
	} {
		t.Run(c.name, func(t *testing.T) {
			one := all
			one.t = t
			c.try(one)
		})
	}
}

// answer is the model. It plans two searches for any goal, and three once it is asked for more.
func (m office) answer(r llmtest.Request) llmtest.Response {
	switch text := r.Text(); {
	case strings.Contains(text, "Kinds of worker") && strings.Contains(text, "Ask about backups"):
		return proposes(0, 2, 3)(r)
	case strings.Contains(text, "Kinds of worker"):
		return proposes(0, 2)(r)
	case m.refusing.Load() && asks(demomodel.Extract, "Cedar")(r):
		return llmtest.Response{Status: http.StatusBadRequest}
	case asks(demomodel.Extract, unanswerable)(r) && !strings.Contains(text, "sells zeppelins"):
		return demomodel.Answering(func(demomodel.Question) []demomodel.Part { return nil })(r)
	}
	if h := m.held.Load(); h != nil {
		return h.at(asks(demomodel.Extract, "Birch"), demomodel.Reader())(r)
	}
	return demomodel.Reader()(r)
}

// holdBirch keeps the model from answering about Birch, until the hold is released or the case ends.
func (m office) holdBirch() *hold {
	h := newHold(1)
	m.held.Store(h)
	m.t.Cleanup(h.release)
	return h
}

func (m office) call(token, method, format string, args ...any) string {
	m.t.Helper()
	s := *m.server
	s.t = m.t
	return s.call(token, method, fmt.Sprintf(format, args...))
}

// run returns a run once it has ended, or waits for a person.
func (m office) run(id string) (run *forayv1.Run) {
	m.t.Helper()
	eventually(m.t, "run "+id+" is at rest", func() bool {
		res := &forayv1.GetRunResponse{}
		must(m.t, protojson.Unmarshal([]byte(m.call("ann", "GetRun", `{"run_id": %q}`, id)), res))
		run = res.Run
		return run.Status != forayv1.RunStatus_RUN_STATUS_RUNNING
	})
	return run
}

// begin starts a run that asks one question of some vendors. It is cancelled with the case, to leave the inbox empty.
func (m office) begin(id string, vendors market, more map[string]any) {
	m.t.Helper()
	m.call("ann", "SubmitRun", "%s", strings.Replace(vendors.studyJSON(id, 1, more), "{", `{"no_memory": true,`, 1))
	m.cancelLater(id)
}

func (m office) cancelLater(id string) {
	m.t.Cleanup(func() {
		s := *m.server
		if !strings.Contains(s.call("ann", "GetRunPart", fmt.Sprintf(`{"run_id": %q}`, id)), "finished_at") {
			s.call("ops", "CancelRun", fmt.Sprintf(`{"run_id": %q}`, id))
		}
	})
}

// submit is begin, and returns the run at rest.
func (m office) submit(id string, vendors market, more map[string]any) *forayv1.Run {
	m.t.Helper()
	m.begin(id, vendors, more)
	return m.run(id)
}

func (m office) open(path string) {
	m.t.Helper()
	m.do(chromedp.Navigate(m.server.url + path))
}

// awaitText waits for a text in an element that a selector picks.
func (m office) awaitText(selector, text string) {
	m.t.Helper()
	m.await(fmt.Sprintf(`[...document.querySelectorAll(%q)].some(e => e.textContent.includes(%q))`, selector, text))
}

func (m office) is(js, want string) {
	m.t.Helper()
	if got := m.eval(js); got != want {
		m.t.Errorf("%s is %q, want %q", js, got, want)
	}
}

var jargon = regexp.MustCompile(`(?i)\b(aspects?|flags?|grants?)\b|\s--[a-z]+|"\w+": `)

// isPlain requires that what is on the screen has no word of the command line's, and no JSON.
func (m office) isPlain() {
	m.t.Helper()
	if text := m.eval("document.body.innerText"); jargon.MatchString(text) {
		m.t.Errorf("the page says %q in:\n%s", jargon.FindString(text), text)
	}
}

func (m office) wantStatus(id string, want forayv1.RunStatus) *forayv1.Run {
	m.t.Helper()
	run := m.run(id)
	if run.Status != want {
		m.t.Fatalf("run %s is %v, want %v", id, run.Status, want)
	}
	return run
}

const (
	runWaits     = forayv1.RunStatus_RUN_STATUS_WAITING
	runCompleted = forayv1.RunStatus_RUN_STATUS_COMPLETE
	runCancelled = forayv1.RunStatus_RUN_STATUS_CANCELLED
)
