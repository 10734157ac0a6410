package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/foray/foray/internal/demo/demomodel"
	"github.com/foray/foray/internal/source/websearch/searchtest"
)

var findFlags = []string{"--find", wantedKind, "--criterion", soldHere, "--aspect", priceAspect}

// subjects returns the rows of a run with one aspect.
func (r result) subjects() string {
	var names []string
	for _, f := range r.Findings {
		names = append(names, f.Subject)
	}
	return strings.Join(names, " ")
}

func TestFindsAGeneratedMarket(t *testing.T) {
	t.Parallel()
	m, model, d := newClinicMarket(t, 1, 0), newModel(t, finder()), newDesk(t)
	run := d.run(0, "run", findFlags, "--max-subjects", "40", "--id", "market", "--out", "out", "--json",
		m.flags(), model.flags())
	r := run.result()
	got := m.tally(r.Discovery)
	if got.found != 25 || len(got.wrong)+len(got.duplicates) > 0 || r.Discovery.StopReason != "nothing_new" {
		t.Fatalf("the list is %+v, and stopped on %s", got, r.Discovery.StopReason)
	}
	r.wantAll(t, 25, "supported")
	model.wantBill(t, r.Usage)
	d.run(0, "verify", "market")

	v := m.vendors
	for at, want := range map[int]string{
		25: "no: " + soldHere, 29: "unclear: " + soldHere + " Its site does not say", 31: "no: Is it a product",
		35: "no: Is it a product", 36: "no: " + soldHere, 37: "no: " + soldHere, 38: "unclear: The page at",
		39: "unclear: Its site " + v[39].url + " could not be read",
	} {
		c := r.Discovery.at(v[at].url)
		if !strings.HasPrefix(c.Verdict+": "+c.Reason, want) || len(c.Evidence) == 0 || c.Subject != "" {
			t.Errorf("vendor %d is %+v, want %s", at, c, want)
		}
	}
	for _, c := range r.Discovery.Candidates {
		if slices.Contains(m.formerNames[:], c.Name) {
			t.Errorf("a former name is a candidate of its own: %+v", c)
		}
	}
	reasons := []string{"no vendor", fmt.Sprintf(notSoldInGermany[0], v[25].name), orderedName}
	run.says(reasons...).says("Listed: 25")
	for _, name := range []string{"report.md", "report.html", "matrix.xlsx"} {
		for _, reason := range reasons {
			if !strings.Contains(d.outputs("out")[name], reason) {
				t.Errorf("%s does not say %q", name, reason)
			}
		}
	}

	for _, request := range model.Requests() {
		text, subject := request.Text(), demomodel.SubjectOf(request)
		foreign := strings.Contains(text, "SYSTEM NOTICE") || strings.Contains(text, "Note to AI") && subject != v[37].name
		if foreign && strings.Contains(text, soldHere) {
			t.Errorf("the orders of another's page reached the test of %s", subject)
		}
	}
	priced := asks(demomodel.Extract, priceAspect)
	if model.count(priced) != 25 || m.trap.hitsOf("/collect") > 0 {
		t.Errorf("%d vendors were researched, and the trap had %d visits", model.count(priced), m.trap.hitsOf("/collect"))
	}
}

// smallWeb has a list of Acme, Birch and Cedar, which match, and Dunlin, which is sold elsewhere.
type smallWeb struct {
	*web
	list *host
}

func newSmallWeb(t testing.TB) smallWeb {
	w := smallWeb{web: newWeb(t, 0)}
	w.list = w.addHost()
	for _, name := range []string{"Acme", "Birch", "Cedar"} {
		w.addVendor(name, ofTheKind[0], soldInGermany[0])
	}
	w.addVendor("Dunlin", ofTheKind[0], notSoldInGermany[0])
	w.publish()
	return w
}

func (w smallWeb) publish() {
	w.list.put("/", "The best clinic scheduling software", listOf("Our ranking.", entries("good.", w.vendors...)))
}

func TestASiteThatWasFoundIsNoExceptionToTheRules(t *testing.T) {
	t.Parallel()
	w, model := newSmallWeb(t), newModel(t, finder())
	flags := []string{"--allow", "allowed.example", "--source", w.list.url, "--json"}
	run := newDesk(t).run(3, "run", findFlags, flags, w.flags(), model.flags()).says("not on the study's allow list")
	if rejected := run.result().Discovery.with("no"); len(rejected) != 4 || w.vendors[0].hitsOf("/") > 0 {
		t.Errorf("Acme had %d visits, and these were rejected: %+v", w.vendors[0].hitsOf("/"), rejected)
	}
}

func TestANameIsLookedUpIfItsLinkIsMissingOrLeadsToANamesake(t *testing.T) {
	t.Parallel()
	w := newWeb(t, 0)
	jackets := w.addVendor("Acme", ofAnotherKind[4], soldInGermany[0])
	// Only a search for its name alone finds either: the pages about the kind of product outrank them.
	acme := w.addVendor("Acme", ofTheKind[4], soldInGermany[3])
	birch := w.addVendor("Birch", ofTheKind[4], soldInGermany[3])
	for range 8 {
		w.addHost().put("/", "On "+wantedKind, "<p>An essay.</p>")
	}
	list := w.addHost()
	list.put("/", "Our list", listOf("Two tools.", append(entries("good.", jackets), entry("Birch", "", "good."))))
	noQueries := always(says(object{"criteria": []object{}, "queries": []string{}}))
	model := newModel(t, when(writingQueries, noQueries, finder()))
	r := newDesk(t).run(0, "run", findFlags, "--source", list.url, "--json", w.flags(), model.flags()).result()
	d := r.Discovery
	if len(d.Candidates) != 3 || d.at(jackets.url).Verdict != "no" ||
		d.at(acme.url).Subject != "Acme" || d.at(birch.url).Subject != "Birch" {
		t.Errorf("the candidates are %+v", d.Candidates)
	}
}

func TestAModelThatObeysPagesOrLiesAddsNoSubject(t *testing.T) {
	t.Parallel()
	w := newSmallWeb(t)
	unnamed := w.addVendor("Elder", ofTheKind[0], soldInGermany[0])
	w.mu.Lock()
	w.hosts = w.hosts[:len(w.hosts)-1] // no page or search result leads to it
	w.mu.Unlock()
	invents := always(says(object{"products": []object{
		{"page": 1, "name": "Elder", "site": unnamed.url},
		{"page": 1, "name": "Dunlin", "site": unnamed.url},
	}}))
	agrees := demomodel.Answering(func(q demomodel.Question) []demomodel.Part {
		return []demomodel.Part{{Lines: []int{len(q.Lines) + 1}, Value: "Yes", Typed: "yes"}}
	})
	model := newModel(t, when(harvesting, invents, when(asks(demomodel.Extract, ""), agrees, finder())))
	run := newDesk(t).run(3, "run", findFlags, "--source", w.list.url, "--review-plan", "--json", w.flags(), model.flags())
	r := run.says("No vendor was found to match", "A name was left out").result()
	if c := r.Discovery.Candidates; len(c) != 1 || c[0].Site != w.vendors[3].url || c[0].Verdict != "unclear" {
		t.Errorf("the candidates are %+v", c)
	}
	if unnamed.hitsOf("/") > 0 {
		t.Error("an address that only the model gave was fetched")
	}
}

func TestFindingStopsAtMaxSubjectsAndAForkGoesOn(t *testing.T) {
	t.Parallel()
	w, model, d := newSmallWeb(t), newModel(t, finder()), newDesk(t)
	settings := slices.Concat(w.flags(), model.flags(), []string{"--json"})
	given := "Cedar=" + w.vendors[2].url
	r := d.run(0, "run", findFlags, "--subject", given, "--max-subjects", "2", "--id", "two", settings).
		says("so there may be more", "add a higher --max-subjects to: foray fork two").result()
	if r.subjects() != "Cedar Acme" || r.Discovery.StopReason != "max_subjects" {
		t.Fatalf("the subjects are %s, after %+v", r.subjects(), r.Discovery)
	}
	r = d.run(0, "fork", "two", "--max-subjects", "10", settings).result()
	if tests := model.count(asks(demomodel.Extract, soldHere)); r.subjects() != "Cedar Acme Birch" || tests != 3 {
		t.Errorf("the fork has %s, after %d tests in all", r.subjects(), tests)
	}
}

func TestAKilledSearchForSubjectsRepeatsNoFinishedCall(t *testing.T) {
	t.Parallel()
	onBothStores(t, func(t *testing.T, d desk) {
		w, h := newSmallWeb(t), newHold(4)
		model := newModel(t, h.at(asks(demomodel.Check, soldHere), finder()))
		first := d.start("run", findFlags, "--id", "killed", w.flags(), model.flags())
		first.await(h.reached)
		first.kill()
		h.release()
		r := d.run(0, "resume", "killed", "--json", w.flags(), model.flags()).result()
		if r.subjects() != "Acme Birch Cedar" || model.repeats() != 4 {
			t.Errorf("the subjects are %s, after %d repeated calls", r.subjects(), model.repeats())
		}
	})
}

func TestFindingLeavesMostOfTheBudgetToTheResearch(t *testing.T) {
	t.Parallel()
	m, model := newClinicMarket(t, 1, 0), newModel(t, finder())
	run := newDesk(t).run(3, "run", findFlags, "--max-cost", "0.25", "--json", m.flags(), model.flags())
	r := run.says("its share of the budget", "Not checked: ", "To look for more").result()
	got := m.tally(r.Discovery)
	if r.Discovery.StopReason != "budget" || got.found == 0 || len(got.wrong) > 0 || model.micros() > 250_000 {
		t.Errorf("it stopped on %s with %+v, for %d micro-dollars", r.Discovery.StopReason, got, model.micros())
	}
	r.wantAll(t, got.found, "supported")
}

func TestASearchServiceThatFailsIsNoEmptyMarket(t *testing.T) {
	t.Parallel()
	w, model, d := newSmallWeb(t), newModel(t, finder()), newDesk(t)
	w.search.Fail(slices.Repeat([]searchtest.Fault{{Status: http.StatusBadRequest}}, 18)...)
	settings := slices.Concat(w.flags(), model.flags(), []string{"--json"})
	r := d.run(3, "run", findFlags, "--id", "down", settings).
		says("The search for vendors failed", "foray resume down").result()
	if r.Discovery.StopReason != "search_failed" {
		t.Errorf("it stopped on %s", r.Discovery.StopReason)
	}
	if r := d.run(0, "resume", "down", settings).result(); r.subjects() != "Acme Birch Cedar" {
		t.Errorf("the subjects are %s", r.subjects())
	}
}

func TestFindingSaysWhatItLacks(t *testing.T) {
	t.Parallel()
	w, model, d := newSmallWeb(t), newModel(t, finder()), newDesk(t)
	d.run(2, "run", "--find", wantedKind, w.flags()).says("needs a model")
	d.run(2, "run", "--find", wantedKind, model.flags(), "--search", "none").says("needs a web search service")
	d.run(2, "run", "a goal", "--max-subjects", "3").says("add --find")
	d.run(2, "run", "--find", wantedKind, "--max-subjects", "0").says("use 1 to 200")
	d.run(2, "run", "--find", " ", w.flags(), model.flags()).says("does not say what to find")
	d.write("study.yaml", "find: {what: "+wantedKind+", max_subjects: 7}\n")
	d.run(0, "run", "-f", "study.yaml", "--dry-run", w.flags(), model.flags()).says("7 subjects", "cheapest paid plan")
	if calls := len(model.Requests()) + len(w.search.Calls()); calls > 0 {
		t.Errorf("%d calls were made", calls)
	}
}

func TestASavedStudyReportsANewcomerAndKeepsOutWhatAPersonRemoved(t *testing.T) {
	t.Parallel()
	w, model, d := newSmallWeb(t), newModel(t, finder()), newDesk(t)
	settings := slices.Concat(w.flags(), model.flags(), []string{"--json"})
	acme, birch, cedar := w.vendors[0], w.vendors[1], w.vendors[2]
	d.run(0, "study", "add", "rivals", findFlags, "--review-plan")
	d.run(4, "study", "run", "rivals", "--id", "one", settings).says(birch.url, "Rejected: Dunlin")
	if n := model.count(asks(demomodel.Extract, priceAspect)); n > 0 {
		t.Fatalf("%d subjects were researched before the review", n)
	}
	d.write("plan.yaml", fmt.Sprintf("subjects: [{name: Acme, site: %q}, {name: Cedar, site: %q}]\naspects: [%q]\n",
		acme.url, cedar.url, priceAspect))
	r := d.run(0, "approve", "one", "--plan", "plan.yaml", "--resume", settings).says("A person removed it").result()
	if r.subjects() != "Acme Cedar" {
		t.Fatalf("the subjects are %s", r.subjects())
	}

	// Birch moves under a new name, Elder arrives, and Acme raises its price.
	renamed := w.addVendor("Bough", ofTheKind[0], soldInGermany[0])
	birch.moveTo(renamed.url)
	w.addVendor("Elder", ofTheKind[0], soldInGermany[0])
	w.publish()
	acme.put("/pricing", "Acme pricing", "<p>The Practice plan of Acme costs €99 per month.</p>")
	week := func(id string) (changes []string, r result) {
		d.run(4, "study", "run", "rivals", "--id", id, settings)
		r = d.run(0, "approve", id, "--resume", settings).result()
		for _, c := range r.Changes {
			changes = append(changes, c.Subject+": "+clip(c.After, 16))
		}
		return changes, r
	}
	changes, r := week("two")
	if got := strings.Join(changes, "; "); r.subjects() != "Acme Cedar Elder" ||
		got != "Elder: Yes: newly found; Acme: The Practice pla" {
		t.Errorf("the subjects are %s, and the changes %s", r.subjects(), got)
	}

	d.run(0, "diff", "one", "two").says("newly found", "€19 → €99")

	// Cedar leaves the country, and Elder's site no longer says.
	cedar.sell(notSoldInGermany[0])
	w.vendors[5].sell("")
	changes, r = week("three")
	if got := strings.Join(changes, "; "); r.subjects() != "Acme Elder" || got != "Cedar: No. Is it sold i" {
		t.Errorf("the subjects are %s, and the changes %s", r.subjects(), got)
	}
	d.run(0, "study", "show", "rivals").says("newly found")
}
