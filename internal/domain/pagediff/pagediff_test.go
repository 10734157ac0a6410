package pagediff_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/foray/foray/internal/domain/page"
	"github.com/foray/foray/internal/domain/pagediff"
	"github.com/foray/foray/internal/source/extract"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

var alternatives = regexp.MustCompile(`\[(.*?)\|(.*?)\]`)

// compare reads a page of prices twice, with the first and then the second of each [a|b] in its body.
func compare(t *testing.T, body string) []*forayv1.PageChange {
	t.Helper()
	const frame = `<title>Pricing</title><main><h1>Pricing</h1><p>Acme books appointments.</p><h2>More</h2>%s</main>`
	read := func(side string) pagediff.Reading {
		html := fmt.Sprintf(frame, alternatives.ReplaceAllString(body, side))
		p, err := extract.Page("https://acme.example/pricing", "text/html; charset=utf-8", []byte(html))
		if err != nil {
			t.Fatal(err)
		}
		return pagediff.Reading{Page: p, At: time.Date(2026, 3, 9, 12, 0, 0, 0, time.UTC)}
	}
	return pagediff.Compare(read("$1"), read("$2"))
}

func card(item string) string {
	return `<div><h3>Team</h3><p>$12 per month</p><ul><li>` + item + `</li></ul></div>` +
		`<div><h3>Scale</h3><p>$30 per month</p><ul><li>Audit log</li></ul></div>`
}

func TestEditsThatLookLikeNoiseAreReported(t *testing.T) {
	t.Parallel()
	for _, body := range []string{
		"<p>A further room is [$4|$6] a month.</p><p>Scale, with its own account manager</p>",
		"<p>Go to My diary to print it. Each print costs [$1|$2].</p>",
		"<p>The Type I audit is [included|not included] for clinics.</p>",
		"<h2>What our customers say</h2><p>[Refunds are given for 60 days|All sales are final].</p>",
		"<h2>Trusted by 900 clinics</h2><p>Book a call.</p>[|<p>Sign-on is now only on the Scale plan.</p>]",
		"<h2>Reviews and approvals</h2><ul><li>Comments</li>[<li>Guest reviewers</li>|]</ul>",
		card("Online diaries for [6|3] staff"),
		card("Join [4|2] practices at a time"),
		"<p>Register today and get [800|200] credits.</p>",
		"<p>The Solo plan serves [4|2] organizations.</p>",
		"<p>The Team plan holds [7,499|6,499] contacts.</p>",
		"<p>Phones are answered from 8am to [8pm|4pm] local time.</p>",
		"<p>The current price is guaranteed to [1 May 2028|1 May 2027].</p>",
		card("Build [500|250] pages"),
		"<p>A recording is limited to [02:00:00|00:30:00].</p>",
	} {
		if edits := compare(t, body); len(edits) == 0 {
			t.Errorf("no edit was found in %s", body)
		}
	}
}

func TestNoiseIsNoEdit(t *testing.T) {
	t.Parallel()
	for _, body := range []string{
		"<p>[12|19] people are viewing this page</p>",
		"<p>Build [4821|4907] on the edge</p>",
		"<p>Stand: [7. Januar|4. März] 2026</p>",
		"<p>Updated [2 hours ago|yesterday]</p>",
		"<p>This offer has[ |<br>]no fixed term for clinics.</p>",
		"<p>Chosen by [4,210|4,388] clinics in [31|32] countries.</p>",
		"<p>“[We never miss a booking now|The waiting room is calm at last].”</p><p>— [Owner|Practice manager], clinic</p>",
		"<p>It syncs with [Outlook, iCloud and Google|Google, Outlook and iCloud].</p>",
	} {
		if edits := compare(t, body); len(edits) > 0 {
			t.Errorf("%s gave %v", body, edits)
		}
	}
}

func TestATickNamesItsPlanThoughItsRowHasADescription(t *testing.T) {
	t.Parallel()
	edits := compare(t, `<table><tr><th>Feature</th><th>Solo</th><th>Team</th></tr>
<tr><td><h4>Exports</h4><p>Take your diary with you.</p></td><td>✓</td><td>✓</td></tr>
<tr><td><h4>Sign-on</h4><p>Staff use their company accounts.</p></td><td>✗</td><td>[✗|✓]</td></tr></table>`)
	if len(edits) != 1 || !strings.Contains(edits[0].Context, "Sign-on") || !strings.HasSuffix(edits[0].Context, "Team") {
		t.Errorf("the edits are %v", edits)
	}
}

func TestOnlyALikePriceHasASize(t *testing.T) {
	t.Parallel()
	for body, want := range map[string]float64{
		"<p>Rooms are [€4|€6] a month.</p>":             6,
		"<p>Rooms are [€4 a month|€40 a year].</p>":     0,
		"<p>Rooms are [€4|$4] a month.</p>":             0,
		"<p>Rooms are [€4|€6], desks [€2|€3] each.</p>": 0,
	} {
		if edits := compare(t, body); len(edits) != 1 || edits[0].Price.GetAfter() != want || !edits[0].Important {
			t.Errorf("%s gave %v", body, edits)
		}
	}
}

// pageOf has a block for each line. One that starts with "#" is a heading, with "*" a card's name, and
// one with a tab is a row of a table.
func pageOf(text string) *page.Page {
	p := &page.Page{
		URL:    "https://acme.example/pricing",
		Tables: []page.Table{{Columns: [][]string{{"Feature"}, {"Solo"}, {"Team"}}}},
	}
	card := ""
	for line := range strings.Lines(text) {
		b := page.Block{Text: strings.TrimSpace(strings.TrimLeft(line, "#*"))}
		switch {
		case b.Text == "":
			continue
		case line[0] == '#':
			b.Level = 2
			card = ""
		case line[0] == '*':
			card = b.Text
		case strings.Contains(b.Text, "\t"):
			cells := strings.Split(b.Text, "\t")
			b.Row = &page.Row{Path: cells[:1], Cells: cells}
		}
		b.Card = card
		p.Blocks = append(p.Blocks, b)
	}
	return p
}

func FuzzCompare(f *testing.F) {
	const plans = "#Plans\n*Team\n$12 per month\nBuild 500 pages\n#More\nSSO\t✗\t✓\nLast updated 9 March 2026, 10:30"
	f.Add(plans, strings.NewReplacer("$12", "€1.500", "✗", "✓", "More", "Less").Replace(plans))
	f.Add("“It is calm here at last.”\n— Ann Lee, Owner\n4,210\nclinics", "月額１，２００円。 2⁴⁸ or ½, 3 days ago")
	f.Fuzz(func(t *testing.T, before, after string) {
		if !utf8.ValidString(before) || !utf8.ValidString(after) {
			t.Skip("a page's text is UTF-8")
		}
		read := func(text string) pagediff.Reading { return pagediff.Reading{Page: pageOf(text)} }
		// A table without rows says nothing, and makes Compare look at every unit.
		again := read(before)
		again.Page.Tables = append(again.Page.Tables, page.Table{})
		if edits := pagediff.Compare(read(before), again); len(edits) > 0 {
			t.Errorf("the page differs from itself: %v", edits)
		}
		for _, edit := range pagediff.Compare(read(before), read(after)) {
			if edit.Before+edit.After == "" || !utf8.ValidString(edit.Before+" "+edit.After+" "+edit.Context) {
				t.Errorf("an edit is empty or breaks a character: %q, %q, %q", edit.Before, edit.After, edit.Context)
			}
		}
		var old, now string
		for _, s := range pagediff.Marks(before, after) {
			old += s.Same + s.Removed
			now += s.Same + s.Added
		}
		if old != before || now != after {
			t.Errorf("the marks spell %q and %q", old, now)
		}
	})
}
