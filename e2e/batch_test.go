package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/foray/foray/internal/demo/demomodel"
)

func TestUnchangedRerunCostsLittle(t *testing.T) {
	t.Parallel()
	d, sites, m := newDesk(t), newMarket(t, 40), newModel(t, demomodel.Reader())
	command := []any{"run", "--json", "--since", "last", sites.flags(), aspects(8), m.flags()}
	before := d.run(0, command...).says("no earlier run").result()
	before.wantAll(t, 320, "supported")
	calls := len(m.Requests())

	after := d.run(0, command...).says("0 changes").result()
	after.wantAll(t, 320, "supported")
	again := len(m.Requests()) - calls
	t.Logf("model calls: %d, then %d; tool calls: %d, then %d",
		calls, again, before.Usage.ToolCalls, after.Usage.ToolCalls)
	if after.Since != before.RunID || len(after.Changes) > 0 || again*10 > calls {
		t.Errorf("since %q: %d changes, for %d model calls after %d", after.Since, len(after.Changes), again, calls)
	}
}

func TestSinceLastPassesOverOtherStudies(t *testing.T) {
	t.Parallel()
	d, sites := newDesk(t), newMarket(t, 1)
	d.run(0, "run", "--id", "prices", sites.flags(), aspects(1))
	d.run(0, "run", "--id", "aside", sites.flags(), "--aspect", topics[1].question)
	sites[0].edit("$12", "$15")
	r := d.run(0, "run", "--json", "--since", "last", sites.flags(), aspects(1)).result()
	if r.Since != "prices" || len(r.Changes) != 1 || !strings.Contains(r.Changes[0].After, "$15") {
		t.Errorf("since %q, the changes are %+v", r.Since, r.Changes)
	}
}

func TestSinceLastPassesOverALookAtOneSubject(t *testing.T) {
	t.Parallel()
	d, sites := newDesk(t), newMarket(t, 3)
	d.run(0, "run", "--id", "weekly", sites[:2].flags(), aspects(1))
	d.run(0, "run", "--id", "aside", sites[1:2].flags(), aspects(1))
	sites[0].edit("$12", "$15")
	r := d.run(0, "run", "--json", "--since", "last", sites.flags(), aspects(1)).result()
	if r.Since != "weekly" || len(r.Changes) != 1 || !r.noticed("lacks 1 of the 3 cells") {
		t.Errorf("since %q, with changes %+v and notices %q", r.Since, r.Changes, r.Notices)
	}
}

func TestSinceKeepsThePlanOfAPlainGoal(t *testing.T) {
	t.Parallel()
	d, site, m := newDesk(t), newSite(t, "Acme"), newModel(t, when(planning, proposes(0), demomodel.Reader()))
	for week := range 3 {
		r := d.run(0, "run", "Is Acme dear?", "--json", "--since", "last", "--allow-private", "--source", site.url,
			m.flags()).result()
		price := fmt.Sprint("$", 12+week)
		if week > 0 && (len(r.Changes) != 1 || !strings.Contains(r.Changes[0].After, price)) {
			t.Errorf("week %d has the changes %+v, want one to %s", week, r.Changes, price)
		}
		site.edit(fmt.Sprint("$", 12+week), fmt.Sprint("$", 13+week))
	}
	if n := m.count(planning); n != 1 {
		t.Errorf("the goal was planned %d times", n)
	}
}

func TestExportWritesTheSameFilesAgain(t *testing.T) {
	t.Parallel()
	d, sites := newDesk(t), newMarket(t, 2)
	d.run(0, "run", "--out", "first", sites.flags(), aspects(2))
	d.run(0, "export", "last", "--out", "second")
	before, after := d.outputs("first"), d.outputs("second")
	for _, name := range outputNames {
		// The order of a workbook's parts is not fixed.
		if after[name] == "" || name != "matrix.xlsx" && after[name] != before[name] {
			t.Errorf("%s differs", name)
		}
	}
	sites.wantNoRefetch(t)
}

func TestInitAndASpreadsheetMakeAStudy(t *testing.T) {
	t.Parallel()
	d, sites := newDesk(t), newMarket(t, 2)
	d.run(0, "init").says("foray run -f study.yaml")
	d.run(2, "init").wantOneLine("exists")
	d.run(2, "init", "other.yaml", "--questions", "prices").wantOneLine("pricing, security")
	d.write("vendors.csv", fmt.Sprintf(
		"\ufeffOur rivals;\r\n\r\nCOMPANY;Url\r\nBirch;%s\r\n;\r\nAcme;%s\r\nbirch;%[1]s\r\n", sites[1].url, sites[0].url))
	r := d.run(0, "run", "-f", "study.yaml", "--subjects", "vendors.csv", "--allow-private", "--json").result()
	var subjects []string
	for _, f := range r.Findings {
		subjects = append(subjects, f.Subject)
	}
	if !slices.Equal(slices.Compact(subjects), []string{"Birch", "Acme"}) || !r.noticed("irch") ||
		r.statuses("Acme")["excerpt"] == 0 {
		t.Errorf("the findings are %v, with the notices %q", r.statuses(), r.Notices)
	}
}

func TestPinSurvivesRerunsAndIsFlagged(t *testing.T) {
	t.Parallel()
	onBothStores(t, func(t *testing.T, d desk) {
		sites, m := newMarket(t, 2), newModel(t, demomodel.Reader())
		price := func(more ...string) finding {
			t.Helper()
			return d.run(0, "run", "--json", sites.flags(), aspects(2), m.flags(), more).result().Findings[0]
		}
		wantPin := func(f finding, flagged bool) {
			t.Helper()
			if f.Value != "$11 for us" || f.Origin != "pinned" || f.SourceChanged != flagged {
				t.Errorf("want the pin, with a flag of %t, but the finding is %+v", flagged, f)
			}
		}
		price()
		d.run(2, "pin", "last", "Nobody", "cost", "$11").wantOneLine("Nobody")
		d.run(2, "pin", "last", "Acme", "price", "$11").wantOneLine(topics[0].question)
		d.run(0, "pin", "last", "acme", "cost", "$11 for us")
		wantPin(d.run(0, "export", "last", "--json").result().Findings[0], false)
		wantPin(price(), false)
		sites[0].edit("$12", "$15")
		wantPin(price("--since", "last"), true)
		if f := price("--no-memory"); f.Origin != "model" {
			t.Errorf("without memory the finding is %+v", f)
		}
		d.run(0, "pin", "last", "Acme", "cost", "--remove")
		if f := price(); f.Origin != "model" || !strings.Contains(f.Value, "$15") {
			t.Errorf("after the pin was lifted the finding is %+v", f)
		}
	})
}

func TestMemoryListsAndForgets(t *testing.T) {
	t.Parallel()
	d, sites := newDesk(t), newMarket(t, 2)
	d.run(0, "run", "--no-memory", sites.flags(), aspects(2))
	d.run(0, "memory").says("Nothing is remembered")

	d.run(0, "run", "--id", "taught", sites.flags(), aspects(2))
	d.run(0, "memory", "list").says("Acme", "Birch", "taught")
	d.run(0, "memory", "acme").says("fact", "experience", topics[0].question, sites[0].url+"/pricing")

	d.run(0, "memory", "forget", "ACME").says("Forgot 1 subject.")
	if p := d.run(0, "memory").says("Birch"); strings.Contains(p.stdout.String(), "Acme") {
		t.Errorf("a forgotten subject is listed by %s", p)
	}
	d.run(2, "memory", "Acme").wantOneLine("nothing is remembered")
	d.run(0, "memory", "forget", "--everything").says("Forgot 1 subject.")
	d.run(0, "memory").says("Nothing is remembered")
	d.run(0, "status", "taught", "--json").result().wantAll(t, 4, "excerpt")
}
