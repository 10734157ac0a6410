package pagediff_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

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
