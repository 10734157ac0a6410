package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/foray/foray/internal/demo/demomodel"
)

const (
	firstWithSSO = "Which plan first includes SSO?"
	ssoTable     = `<table><tr><th>Feature</th><th>Solo</th><th>Team</th><th>Enterprise</th></tr>
<tr><td>Exports</td><td>✓</td><td>✓</td><td>✓</td></tr><tr><td>SSO</td><td>✗</td><td>✗</td><td>✓</td></tr></table>`
)

// planReader reads the table of plans and the price as a model would, and all else as demomodel.Reader does.
func planReader() script {
	return demomodel.Answering(func(q demomodel.Question) []demomodel.Part {
		line := func(text string) demomodel.Line {
			return q.Lines[slices.IndexFunc(q.Lines, func(l demomodel.Line) bool { return strings.Contains(l.Text, text) })]
		}
		switch q.Text {
		case firstWithSSO:
			row := line("SSO")
			plan := []string{"Solo", "Team", "Enterprise"}[strings.Count(row.Text, "✗")]
			return []demomodel.Part{{Lines: []int{row.Number}, Value: plan}}
		case topics[0].question:
			l := line("per seat")
			price := strings.TrimSuffix(l.Text[strings.Index(l.Text, "$"):], ".")
			return []demomodel.Part{{Lines: []int{l.Number}, Value: price}}
		}
		l := line("Lisbon")
		return []demomodel.Part{{Lines: []int{l.Number}, Value: l.Text}}
	})
}

func priceStudy(d desk, more ...string) []string {
	text := fmt.Sprintf("aspects:\n  - {question: %q, type: price}\n", topics[0].question)
	for _, question := range more {
		text += fmt.Sprintf("  - %q\n", question)
	}
	d.write("study.yaml", text)
	return []string{"-f", "study.yaml"}
}

// changeLines returns the changes of a result.json or a webhook's data, a line each.
func changeLines(t testing.TB, data string) (lines []string) {
	t.Helper()
	var doc struct {
		Changes []struct {
			Subject, Before, After, Kind string

			Prices []struct{ Amount, Percent float64 }
		}
	}
	must(t, json.Unmarshal([]byte(data), &doc))
	for _, c := range doc.Changes {
		lines = append(lines, fmt.Sprintf("%s: %s > %s: %s %v", c.Subject, c.Before, c.After, c.Kind, c.Prices))
	}
	return lines
}

func wantChanges(p *process, want ...string) {
	p.t.Helper()
	if got := changeLines(p.t, p.stdout.String()); !slices.Equal(got, want) {
		p.t.Errorf("the changes are %q, want %q, from %s", got, want, p)
	}
}

func TestATickThatMovesIsAChangeAndARewordingIsNone(t *testing.T) {
	t.Parallel()
	team, sites, m := newReceiver(t, nil), newMarket(t, 1), newModel(t, planReader())
	d := deliveryDesk(t, `  team: {type: slack, url: "%s/services/x", trusted: true}`, team.url)
	site := sites[0]
	site.edit("days long.</p>", "days long.</p>"+ssoTable)
	week := func(id string, more ...string) *process {
		t.Helper()
		return d.run(0, "run", "--id", id, "--json", priceStudy(d, firstWithSSO, topics[1].question), sites.flags(),
			m.flags(), more)
	}
	week("one").result().wantAll(t, 3, "supported")

	site.edit("<td>✗</td><td>✗</td>", "<td>✗</td><td>✓</td>")
	site.edit("$12", "$15")
	site.edit("data of Acme is hosted in", "data of Acme is stored in")
	wantChanges(week("two", "--since", "one", "--deliver", "team=changes"),
		"Acme: $12 per seat per month > $15 per seat per month: value [{3 25}]",
		"Acme: Enterprise > Team: value []")
	if n := m.count(asks(demomodel.Compare, "")); n != 1 || m.count(asks(demomodel.Compare, "stored in")) != 1 {
		t.Errorf("%d calls compared answers, want one, for the rewording", n)
	}
	told := team.want(t, 1, 1)[0].body
	if !strings.Contains(told, "Enterprise → Team") || !strings.Contains(told, "+25%") {
		t.Errorf("the team was told %s", told)
	}

	wantChanges(week("three", "--since", "two", "--deliver", "team=changes,digest"))
	told = team.want(t, 2, 2)[1].body
	if !strings.Contains(told, "No changes: ") || !strings.Contains(told, "Checked 3 of 3 answers") {
		t.Errorf("in a quiet week the team was told %s", told)
	}

	// No question asks about the trial.
	site.edit("14 days", "7 days")
	wantChanges(week("four", "--since", "three", "--deliver", "team=changes"))
	if told = team.want(t, 3, 3)[2].body; !strings.Contains(told, "Important page edits") {
		t.Errorf("of an edit to a page the team was told %s", told)
	}
}

func TestPinsAreTypedCorrectAChangeAndAreLiftedOneByOne(t *testing.T) {
	t.Parallel()
	d, sites, m := newDesk(t), newMarket(t, 2), newModel(t, planReader())
	week := func(id string, more ...string) *process {
		t.Helper()
		return d.run(0, "run", "--id", id, "--json", priceStudy(d), sites.flags(), m.flags(), more)
	}
	week("one")
	d.run(0, "pin", "one", "Acme", "cost", "ask them").says("kept as text")
	d.run(0, "pin", "one", "Acme", "cost", "$5 per seat per month", "--note", "Quoted to us in May")
	d.run(0, "export", "one", "--out", "one")
	html := d.read("one/report.html")
	if !strings.Contains(html, `data-tags="pinned" data-number="5"`) || strings.Count(html, "<rect") < 2 {
		t.Errorf("the pin is not sorted and charted as a price: %s", html[strings.Index(html, "<body"):])
	}
	book, err := excelize.OpenReader(strings.NewReader(d.read("one/matrix.xlsx")))
	must(t, err)
	defer book.Close()
	stored, err := book.GetCellValue("Matrix", "B2", excelize.Options{RawCellValue: true})
	must(t, err)
	notes, err := book.GetComments("Matrix")
	must(t, err)
	if stored != "5" || len(notes) != 1 || notes[0].Cell != "B2" ||
		notes[0].Text != "Pinned by "+notes[0].Author+". Quoted to us in May" {
		t.Errorf("the workbook stores %q, with the notes %+v", stored, notes)
	}

	sites[1].edit("$12", "$120")
	wantChanges(week("two", "--since", "one"),
		"Birch: $12 per seat per month > $120 per seat per month: value [{108 900}]")
	d.run(0, "pin", "two", "Birch", "cost", "$12 per seat per month", "--note", "A typo on their page")
	const correction = "Birch: $12 per seat per month > $12 per seat per month: correction []"
	wantChanges(d.run(0, "export", "two", "--json", "--out", "two"), correction)
	wantChanges(d.run(0, "diff", "one", "two", "--json"), correction)
	d.run(0, "diff", "one", "two").says("Correction: a user rejected the new value")

	d.run(0, "pin", "two", "Acme", "cost", "$6 per seat per month")
	d.run(0, "pin", "one", "Acme", "cost", "--remove").says("A newer pin", "$6", "run two")
	if f := d.run(0, "export", "one", "--json").result().Findings[0]; f.Origin != "model" {
		t.Errorf("after its pin was lifted, the cell is %+v", f)
	}

	// That the page is mended is no news to those who corrected it.
	sites[1].edit("$120", "$12")
	p := week("three", "--since", "two")
	wantChanges(p)
	if f := p.result().Findings; f[0].Value != "$6 per seat per month" || f[1].SourceChanged {
		t.Errorf("the findings are %+v", f)
	}
}
