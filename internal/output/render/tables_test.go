package render

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/foray/foray/internal/domain/value"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

var plansAspect = &forayv1.Aspect{Question: "What are its plans?", Type: forayv1.AspectType_ASPECT_TYPE_PLANS}

// cite adds a quote to a finding, and returns a part that rests on it.
func cite(f *forayv1.Finding, text, quote, context string) *forayv1.Part {
	f.Evidence = append(f.Evidence, &forayv1.Evidence{
		Quote: quote, Context: context, Url: "https://" + strings.ToLower(f.Subject) + ".example/pricing",
		Title: "Pricing", FetchedAt: day(12), Party: forayv1.Party_PARTY_VENDOR,
	})
	return &forayv1.Part{Value: text, Evidence: []int32{int32(len(f.Evidence) - 1)}}
}

// fillPlans makes a finding a table of rows whose fields are separated by bars. Each field has a quote of its own.
func fillPlans(f *forayv1.Finding, rows ...string) {
	columns := value.Columns(plansAspect)
	table := &forayv1.TypedValue_Table{Columns: each(columns, (*forayv1.Aspect).GetQuestion)}
	for _, line := range rows {
		texts := strings.Split(line+"|||||", "|")
		row := &forayv1.TypedValue_Table_Row{}
		for i, c := range columns {
			p := &forayv1.Part{}
			if texts[i] != "" {
				p = cite(f, texts[i], "The card says "+texts[i]+".", "Plans > "+texts[0])
				p.TypedValue = value.Parse(c, texts[i])
			}
			row.Cells = append(row.Cells, p)
		}
		table.Rows = append(table.Rows, row)
	}
	value.CompleteTable(plansAspect, table)
	f.TypedValue = &forayv1.TypedValue{Value: &forayv1.TypedValue_Table_{Table: table}}
	f.Value = value.Format(f.TypedValue)
}

// plansRun has tables, an answer of several parts, a derived one, a partial one, a refused one and none.
func plansRun() *forayv1.Run {
	run := matrixRun(6, 0)
	run.Study.Aspects = []*forayv1.Aspect{plansAspect, {Question: "Cost of 25 seats a year?"}, {Question: "Regions?"}}
	run.Findings = nil
	for _, s := range run.Study.Subjects {
		for _, a := range run.Study.Aspects {
			run.Findings = append(run.Findings, &forayv1.Finding{
				Id: fmt.Sprint("f", len(run.Findings)+1), Subject: s.Name, Aspect: a.Question, PagesRead: 3,
				Status: forayv1.FindingStatus_FINDING_STATUS_NOT_FOUND, Origin: forayv1.Origin_ORIGIN_MODEL,
			})
		}
	}
	f := run.Findings
	const m = " per user per month"
	fillPlans(f[0], "Free|$0|$0||up to 3 users", "Team|$14"+m+"|$11.50"+m, "Business|$29"+m+"|$24"+m+"||minimum 5 seats",
		"Enterprise|||||on request")
	fillPlans(f[3], "Starter|$9 per seat per month|$96 per seat per year",
		"Growth|$19 per seat per month|$192 per seat per year",
		"Scale|$35 per seat per month||||promotional", "Custom||||50 seats or more|on request")
	fillPlans(f[6], "Basis|€8"+m+"|€7"+m, "Plus|€16"+m+"|€13"+m, "Pro|€31"+m+"|€26"+m, "Konzern|||||on request")
	fillPlans(f[9], "Hobby|$0", "Studio|$99 per month|||10 users included",
		"Metered|||$0.02 per booking", "Forever|||$900 once")
	fillPlans(f[12], "Solo|$6"+m, "Clinic|$18"+m+"|$15"+m, "Group|$27"+m+"|$22"+m, "Hospital|||||on request")
	f[12].Partial = true
	f[12].Refused = []*forayv1.Refusal{
		{Value: "Solo: $4 billed annually", Reason: "4 is not in the quote", Evidence: f[12].Evidence[1:2]},
	}

	f[1].Value = "$4,200 a year"
	f[1].TypedValue = price(4200, "USD", "year")
	f[1].Formula = "14 * 25 * 12"
	f[1].Origin = forayv1.Origin_ORIGIN_DERIVED
	f[1].Parts = []*forayv1.Part{cite(f[1], f[1].Value, "Team is $14 a seat a month.", "")}
	for _, city := range []string{"Oslo", "Lima", "Pune", "Cork", "Kobe"} {
		f[2].Parts = append(f[2].Parts, cite(f[2], city, "We run a site in "+city+".", "Hosting"))
		cite(f[5], "", "Data may be kept in "+city+".", "")
	}
	f[2].Value = "Oslo; Lima; Pune; Cork; Kobe"
	f[5].Value = "Five cities"
	for _, answered := range f {
		if answered.Value != "" {
			answered.Status = forayv1.FindingStatus_FINDING_STATUS_SUPPORTED
		}
	}
	f[4].Status = forayv1.FindingStatus_FINDING_STATUS_EXCERPT
	f[4].Value = cite(f[4], "Seats start at $9.", "Seats start at $9.", "").Value
	f[4].Refused = []*forayv1.Refusal{{Value: "$7,777", Reason: "7,777 is not in the quote", Evidence: f[4].Evidence}}
	f[15].Searched = &forayv1.Searched{
		Read: []string{"https://six.example/about"}, Unread: []string{"https://six.example/plans.pdf"},
		Words: []string{"per seat", "tiers"},
	}
	return run
}

func TestReportsShowTablesPartsAndWhatIsMissing(t *testing.T) {
	t.Parallel()
	for _, file := range []string{"report.md", "report.html"} {
		text := fileOf(t, plansRun(), file)
		wantInOrder(t, text, "7 of 18", "Free · Team · Business · Enterprise", "$4,200 a year", "14 ", " 25 ", " 12")
		wantInOrder(t, text, "Tables", "Billed annually", "Paid for", "Acme", "Team", "$11.50 per user", "USD", "user",
			"Elm", "Partial", "Solo", "Vendor 6", "Not found", "Gaps", "Partial", "was refused or left out")
		wantInOrder(t, text, "Kobe", "We run a site in Kobe.")
		wantInOrder(t, text, "kept in Pune", "More quotes: 2")
		wantInOrder(t, text, "Refused answer", "$7,777", "7,777 is not in the quote", "Seats start at $9.")
		wantInOrder(t, text, "six.example/about", "2 more", "Not read", "plans.pdf", "Words tried", "per seat; tiers")
	}
	csv := fileOf(t, plansRun(), "matrix.csv")
	wantInOrder(t, csv, "Enterprise (Terms: on request)", "$4,200 a year (Derived; Formula: 14 * 25 * 12)",
		"Seats start at $9. (Excerpt, Refused)", "Hospital (Terms: on request) (Partial)")
	if strings.Contains(csv, "7,777") {
		t.Error("a refused answer is in the matrix")
	}
}

func TestMaxQuotesFoldsAndDropsNothing(t *testing.T) {
	t.Parallel()
	run := plansRun()
	run.Study.MaxQuotes = 1
	wantInOrder(t, fileOf(t, run, "report.html"), "kept in Oslo", "More quotes: 4", "kept in Kobe")
	wantInOrder(t, fileOf(t, run, "report.md"), "a site in Kobe", "kept in Oslo", "More quotes: 4")
	wantInOrder(t, fileOf(t, run, "result.json"), "kept in Kobe")
}

func TestJSONOfTablesAndRefusals(t *testing.T) {
	t.Parallel()
	got := decode[jsonResult](t, fileOf(t, plansRun(), "result.json"))
	f := got.Findings
	rows := f[0].TypedValue.(map[string]any)["rows"].([]any)
	field := rows[1].([]any)[2].(map[string]any)
	quoted := f[0].Evidence[int(field["evidence"].([]any)[0].(float64))].Quote
	if field["typed_value"].(map[string]any)["amount"] != 11.5 || !strings.Contains(quoted, "$11.50") {
		t.Errorf("the field %v cites %q", field, quoted)
	}
	if f[1].Formula != "14 * 25 * 12" || len(f[2].Parts) != 5 || f[4].Refused[0].Value != "$7,777" ||
		!f[12].Partial || f[15].Searched.Words[1] != "tiers" {
		t.Errorf("findings = %+v", f)
	}
	if !slices.ContainsFunc(got.Gaps, func(g gap) bool { return g.Finding == "f13" && g.Status == "partial" }) {
		t.Errorf("gaps = %+v", got.Gaps)
	}
}

func TestWorkbookHasARowForEachVendorAndPlan(t *testing.T) {
	t.Parallel()
	f := openWorkbook(t, plansRun())
	if rows, _ := f.GetRows("Plans"); len(rows) != 22 {
		t.Errorf("Plans has %d rows", len(rows))
	}
	for place, want := range map[string]string{
		"Plans!D1": "Billed annually", "Plans!A3": "Acme", "Plans!B3": "Team", "Plans!D3": "11.5", "Plans!H3": "USD",
		"Plans!G5": "on request", "Plans!J18": "Partial", "Plans!K3": "https://acme.example/pricing",
		"Plans!A22": "Vendor 6", "Plans!J22": "Not found", "Refused!C2": "$7,777", "Matrix!C2": "4200",
		"Evidence!C5": "Free · Seats: up to 3 users",
	} {
		sheet, ref, _ := strings.Cut(place, "!")
		if got, _ := f.GetCellValue(sheet, ref, excelize.Options{RawCellValue: true}); got != want {
			t.Errorf("%s holds %q, want %q", place, got, want)
		}
	}
}

func TestPlansAreChartedInGroupsThatAgree(t *testing.T) {
	t.Parallel()
	var got []string
	for _, c := range english().report("en", plansRun()).Charts {
		got = append(got, c.Title+": "+c.Detail+" "+c.Omitted)
		for _, b := range c.Bars {
			got = append(got, fmt.Sprint(b.Name, " ", b.Value, " ", b.Note, len(b.Marks)))
		}
	}
	wantInOrder(t, strings.Join(got, "\n"),
		"Monthly price: USD / user / month ·", "Elm · Group 27 1", "Dune · Hobby 0", "Birch · Scale 35 promotional1",
		"Monthly price: EUR / user / month ·", "other units: Dune · Studio (USD / month)",
		"Billed annually: USD / user / month, billed annually", "Birch · Growth 16.00 192 USD / seat / year",
		"Billed annually: EUR", "Other price: No chart")
}

func TestAFieldOpensOntoItsOwnQuotes(t *testing.T) {
	if testing.Short() {
		t.Skip("starts a browser")
	}
	t.Parallel()
	p := openReport(startChromium(t), t, plansRun())
	const shown = `[...document.querySelectorAll("dialog blockquote")].filter(e => e.checkVisibility())` +
		`.map(e => e.textContent)`
	p.click(`.joined a[href="#c1-2-3"]`)
	p.want(shown, "The card says $11.50 per user per month.")
	p.click("dialog .close")
	p.click("#c3 summary")
	p.want(shown, "We run a site in Oslo.,We run a site in Lima.,We run a site in Pune.")
	p.click("dialog .part:last-child summary")
	p.want(shown+".at(-1)", "We run a site in Kobe.")
}

func TestAQuotedTableKeepsItsRowsAndCells(t *testing.T) {
	run := matrixRun(1, 1)
	e := run.Findings[0].Evidence[0]
	e.Context = "Plans\nBilled\tFree\tTeam\tTeam Plus"
	e.Quote = "Monthly\t\t$15\t$30\nYearly\t\t$150\t$300"
	const header, rows = "Plans · Billed | Free | Team | Team Plus", "Monthly | | $15 | $30\nYearly | | $150 | $300"

	wantInOrder(t, read(t, written(t, run, "report.html")), header, rows)
	wantInOrder(t, read(t, written(t, run, "report.md")),
		`> Monthly \| \| $15 \| $30`+"  \n"+`> Yearly \| \| $150 \| $300`, `Plans · Billed \| Free \| Team \| Team Plus`)
	evidence, err := openWorkbook(t, run).GetRows("Evidence")
	if err != nil || !slices.Contains(evidence[1], header) || !slices.Contains(evidence[1], rows) {
		t.Errorf("the workbook has %q, %v", evidence, err)
	}
}
