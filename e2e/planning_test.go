package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/foray/foray/internal/demo/demomodel"
	"github.com/foray/foray/internal/runtime/llm/llmtest"
)

var (
	planning   = asks(demomodel.Other, "Kinds of worker:")
	replanning = asks(demomodel.Other, "Plan again")
)

// proposes is a planner that answers with one search for each of some topics.
func proposes(picked ...int) script {
	var tasks []string
	for _, i := range picked {
		tasks = append(tasks,
			fmt.Sprintf(`{"id":"q%d","kind":"search","brief":%q,"depends_on":[],"optional":false}`, i, topics[i].question))
	}
	return always(llmtest.Response{Text: `{"subjects":[],"aspects":[],"tasks":[` + strings.Join(tasks, ",") + `]}`})
}

// asksInWhatWay is a planner that has a question for the analyst.
var asksInWhatWay = always(llmtest.Response{
	Text: `{"subjects":[],"aspects":[],"tasks":[],"question":"Fit in what way?","readings":["price","security"]}`,
})

// plainGoal is a run that has a goal and one site.
func plainGoal(t *testing.T, goal string, flags []string) []any {
	return []any{"run", goal, "--id", "plain", "--json", "--allow-private", "--source", newSite(t, "Acme").url, flags}
}

// wantAnswered requires supported findings for just these topics, with no subject.
func (r result) wantAnswered(t *testing.T, picked ...int) {
	t.Helper()
	var got, want []string
	for _, f := range r.Findings {
		if f.Status == "supported" && f.Subject == "" {
			got = append(got, f.Aspect)
		}
	}
	for _, i := range picked {
		want = append(want, topics[i].question)
	}
	if !slices.Equal(got, want) {
		t.Errorf("answered %q, want %q; notices: %q", got, want, r.Notices)
	}
}

func TestModelPlansAPlainGoal(t *testing.T) {
	t.Parallel()
	d, m := newDesk(t), newModel(t, when(planning, proposes(0, 1), demomodel.Reader()))
	r := d.run(0, plainGoal(t, "Is Acme fit for a clinic?", m.flags())...).result()
	r.wantAnswered(t, 0, 1)
	m.wantBill(t, r.Usage)
	if len(r.Takeaways) == 0 || m.count(planning) != 1 {
		t.Errorf("%d takeaways after %d calls to plan", len(r.Takeaways), m.count(planning))
	}
	d.run(0, append(plainGoal(t, "Is Acme fit for a large clinic?", m.flags()), "--id", "later")...)
	if m.count(asks(demomodel.Other, "This plan worked")) != 1 {
		t.Error("the plan that worked was not offered for a similar goal")
	}
}

func TestBadPlansFallBackToRules(t *testing.T) {
	t.Parallel()
	for name, answer := range map[string]string{
		"empty":          `{}`,
		"prose":          "I would begin with the pricing page.",
		"fenced":         "```json\n{\"steps\": [\"search\"]}\n```",
		"string as list": `{"subjects":[],"aspects":[],"tasks":"search the site"}`,
		"cycle": `{"subjects":[],"aspects":[],"tasks":[{"id":"a","kind":"search","brief":"Price?",` +
			`"depends_on":["a"],"optional":false}]}`,
		"unknown kind": `{"subjects":[],"aspects":[],"tasks":[{"id":"a","kind":"shell","brief":"Price?","depends_on":[],` +
			`"optional":false}]}`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := newModel(t, when(planning, always(llmtest.Response{Text: answer}), demomodel.Reader()))
			r := newDesk(t).run(0, plainGoal(t, topics[0].question, m.flags())...).says("rules made one").result()
			r.wantAnswered(t, 0)
			if got := m.count(planning); got != 2 {
				t.Errorf("the planner was asked %d times, want once and one repair", got)
			}
		})
	}
}

func TestRulesPlanWithoutAModel(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.write("notes/acme.md", "# Acme\n\nThe price of Acme is $12 a month.\n\nAcme keeps backups for a year.\n")
	d.write("notes/birch.md", "# Birch\n\nThe price of Birch is $30 a month.\n\nBirch keeps backups for a week.\n")
	var cells []string
	for _, f := range d.run(0, "run", "Compare Acme and Birch on price and backups", "--source", "notes",
		"--json").result().Findings {
		cells = append(cells, f.Subject+" "+f.Aspect)
		if f.Status != "excerpt" || !strings.Contains(f.Value, f.Subject) {
			t.Errorf("a cell is %+v", f)
		}
	}
	if !slices.Equal(cells, []string{"Acme price", "Acme backups", "Birch price", "Birch backups"}) {
		t.Errorf("the cells are %q", cells)
	}
	const goal = "How long are backups kept?"
	r := d.run(0, "run", goal, "--source", "notes", "--json").result()
	if f := r.Findings[0]; f.Subject != "" || f.Aspect != goal || !strings.Contains(f.Value, "keeps backups") {
		t.Errorf("the finding is %+v", f)
	}
}

func TestFailedTaskIsReplanned(t *testing.T) {
	t.Parallel()
	m := newModel(t, when(replanning, proposes(2), when(planning, proposes(0, 1),
		when(asks(demomodel.Extract, topics[1].question), always(llmtest.Response{Status: http.StatusInternalServerError}),
			demomodel.Reader()))))
	d := newDesk(t)
	d.write("settings.yaml", "workers: {summarize: {errors: 1}}\n")
	r := d.run(3, plainGoal(t, "Is Acme fit for a clinic?", append(m.flags(), "--config", "settings.yaml"))...).result()
	r.wantAnswered(t, 0, 2)
	if m.count(asks(demomodel.Other, "failed for good")) != 1 ||
		m.count(asks(demomodel.Extract, topics[0].question)) != 1 {
		t.Error("want one new plan, and finished work kept")
	}
}

func TestLeadsReplanAtMostThreeTimes(t *testing.T) {
	t.Parallel()
	var plans atomic.Int64
	m := newModel(t, func(r llmtest.Request) llmtest.Response {
		if planning(r) {
			return proposes(int(plans.Add(1)-1) % len(topics))(r)
		}
		res := demomodel.Reader()(r)
		res.Text = strings.Replace(res.Text, `"leads":[]`, `"leads":["What else is there to know?"]`, 1)
		return res
	})
	r := newDesk(t).run(0, plainGoal(t, "Is Acme fit for a clinic?", m.flags())...).says("made again 3 times").result()
	r.wantAnswered(t, 0, 1, 2, 3)
	if r.StopReason != "replans" || m.count(replanning) != 3 {
		t.Errorf("stopped on %q after %d new plans", r.StopReason, m.count(replanning))
	}
}

func TestSteerReplansTheRest(t *testing.T) {
	t.Parallel()
	d, h := newDesk(t), newHold(1)
	m := newModel(t,
		h.at(asks(demomodel.Check, ""), when(replanning, proposes(1), when(planning, proposes(0), demomodel.Reader()))))
	p := d.start(plainGoal(t, "Is Acme fit for a clinic?", m.flags())...)
	p.await(h.reached)
	d.run(0, "steer", "plain", "Mind where the data lives")
	h.release()
	p.wait(0).result().wantAnswered(t, 0, 1)
	if m.count(asks(demomodel.Other, "Mind where the data lives")) != 1 || m.repeats() > 0 {
		t.Error("want one new plan for the new goal, and no call repeated")
	}
}

func TestNotFoundGetsOneFollowUp(t *testing.T) {
	t.Parallel()
	d, m := newDesk(t), newModel(t, demomodel.Reader())
	const absent = "Any veterinary module?"
	r := d.run(0, "run", "--json", newMarket(t, 1).lengthen().flags(), aspects(1), "--aspect", absent, m.flags()).
		result()
	if f := r.Findings[1]; f.Status != "not_found" || len(f.Evidence) > 0 || f.PagesRead == 0 {
		t.Errorf("the finding is %+v", f)
	}
	followUp := asks(demomodel.Agent, "An earlier search did not answer")
	if got := m.count(followUp); got != 1 {
		t.Fatalf("%d follow-up searches, want 1", got)
	}
	requests := m.Requests()
	text := requests[slices.IndexFunc(requests, followUp)].Text()
	if !strings.Contains(text, absent) || strings.Contains(text, topics[0].question) {
		t.Errorf("the follow-up is not for the open cell alone:\n%s", text)
	}
}
