//go:build unix

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestThePageFindsSubjectsAndLetsAPersonEditTheList(t *testing.T) {
	t.Parallel()
	w, model := newSmallWeb(t), newModel(t, finder())
	w.addVendor("Elder", ofTheKind[1], "")
	w.publish()
	s := newPageServer(newDesk(t), pageTokens, w.flags(), model.flags())
	ann := s.as("ann")
	ann.post("/new", "find", wantedKind, "most", "lots").is(400).says(`"lots": use 1 to 200`, `value="`+wantedKind)
	ann.post("/new", "criteria", soldHere).is(400).says("does not say what to find")

	b := newBrowserTab(t, "")
	b.signIn(s.url+"/new", "ann")
	b.fill("[name=find]", wantedKind)
	b.click("[name=find] ~ details summary")
	b.fill("[name=criteria]", soldHere)
	b.fill("[name=question]", priceAspect)
	b.fill("[name=name]", "one")
	b.click("[name=review]")
	b.click("form.study .primary")
	b.awaitCount(".plan", 1)
	b.shows(".plan", soldHere)
	b.follow("#start")
	b.awaitCount(".wait", 1)
	b.shows(".wait .chips", w.vendors[1].url)
	b.shows(".wait", "Listed: 3 · Unclear: 1 · Rejected: 1")
	b.shows("#candidates", fmt.Sprintf(notSoldInGermany[0], "Dunlin"))

	b.follow(".wait a.button")
	b.eval(`(list => list.value = list.value.replace(/Birch.*\n/, ""))(document.querySelector("[name=list]"))`)
	b.click("[name=add]")
	b.follow("form.study .primary")
	b.shows(".wait", "ann edited the plan")
	b.follow(".wait [value=approve]")
	ann.awaitPage("/runs/one", "Complete").says("The Practice plan of Elder", "A person removed it").lacks("plan of Birch")

	// Saved from its run, the study goes on finding, and keeps both decisions.
	review := ann.get("/runs/one/again").is(200).lacks(w.vendors[0].url)
	ann.post("/new/save", "study", review.field("study"), "since", "one", "saved", "rivals", "repeat", "never").leads()
	w.addVendor("Fir", ofTheKind[0], soldInGermany[0])
	w.publish()
	s.call("ann", "RunStudy", `{"name": "rivals", "run_id": "two"}`)
	ann.awaitPage("/runs/two", "Go ahead")
	ann.post("/runs/two/answer", "wait", "w1", "verdict", "approve").leads()
	ann.awaitPage("/runs/two", "Complete").says("plan of Elder", "plan of Fir").lacks("plan of Birch")
	ann.awaitPage("/studies/rivals/changes", "newly found").says(`href="/runs/two#candidates"`)
}

func TestAnAssistantFindsSubjects(t *testing.T) {
	t.Parallel()
	w, model, d := newSmallWeb(t), newModel(t, finder()), newDesk(t)
	a := d.assistant("auto", slices.Concat([]string{d.binary(), "mcp"}, w.flags(), model.flags())...)
	a.refused("start_research", toolArgs{"find": toolArgs{"what": wantedKind, "max_subjects": 900}}, "use 1 to 200")
	id := a.call("start_research", toolArgs{
		"find":    toolArgs{"what": wantedKind, "criteria": []string{soldHere}, "exclude": []string{"birch"}},
		"aspects": []toolArgs{{"question": priceAspect}},
	}).RunID
	a.until(id, "complete")
	got := a.call("get_result", toolArgs{"run_id": id}).Untrusted
	leftOut := fmt.Sprint(got.Discovery.LeftOut)
	subjects := result{Findings: got.Findings}.subjects()
	if subjects != "Acme Cedar" || got.Discovery.StopReason == "" ||
		!strings.Contains(leftOut, "The study excludes it") || !strings.Contains(leftOut, "Dunlin is sold only") {
		t.Errorf("the subjects are %s, after %+v", subjects, got.Discovery)
	}
}
