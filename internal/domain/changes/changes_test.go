package changes_test

import (
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/domain/changes"
	"github.com/foray/foray/internal/domain/value"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

type finding = forayv1.Finding

const (
	supported = forayv1.FindingStatus_FINDING_STATUS_SUPPORTED
	excerpt   = forayv1.FindingStatus_FINDING_STATUS_EXCERPT
	notFound  = forayv1.FindingStatus_FINDING_STATUS_NOT_FOUND
	blocked   = forayv1.FindingStatus_FINDING_STATUS_BLOCKED
	failed    = forayv1.FindingStatus_FINDING_STATUS_FAILED
	unfunded  = forayv1.FindingStatus_FINDING_STATUS_OUT_OF_BUDGET
)

func cell(status forayv1.FindingStatus, aspect, answer string, quotes ...string) *finding {
	f := &finding{Subject: "Acme", Aspect: aspect, Status: status, Value: answer, PagesRead: 5}
	for _, quote := range quotes {
		f.Evidence = append(f.Evidence, &forayv1.Evidence{Quote: quote})
	}
	return f
}

func changed(before, after *finding) bool {
	return len(changes.Between([]*finding{before}, []*finding{after})) == 1
}

// bothWays checks a pair in each direction: undoing a change is a change.
func bothWays(t *testing.T, name string, a, b *finding, want bool) {
	t.Helper()
	if forward, back := changed(a, b), changed(b, a); forward != want || back != want {
		t.Errorf("%s: changed is %t, and %t in reverse; want %t", name, forward, back, want)
	}
}

func TestTypedValues(t *testing.T) {
	t.Parallel()
	typed := func(text string) *finding {
		f := cell(supported, "Q", text, "The page says "+text)
		f.TypedValue = &forayv1.TypedValue{}
		if err := prototext.Unmarshal([]byte(text), f.TypedValue); err != nil {
			t.Fatal(err)
		}
		return f
	}
	for _, c := range []struct {
		a, b string
		want bool
	}{
		{`yes:true`, `yes:false`, true},
		{`yes:true`, `yes: true`, false},
		{`price{amount:12 currency:"USD"}`, `price{amount:15 currency:"USD"}`, true},
		{`price{amount:12 currency:"USD"}`, `price{amount:12 currency:"EUR"}`, true},
		{`price{amount:12 unit:"seat" period:"month"}`, `price{amount:12 unit:"users" period:"monthly"}`, false},
		{`price{amount:12 unit:"seat"}`, `price{amount:12 unit:"location"}`, true},
		{`price{amount:12 period:"month"}`, `price{amount:144 period:"year"}`, false},
		{`price{amount:12 period:"month"}`, `price{amount:12 period:"year"}`, true},
		{`number{amount:14 unit:"days"}`, `number{amount:2 unit:"weeks"}`, false},
		{`number{amount:5 unit:"GB"}`, `number{amount:5 unit:"TB"}`, true},
		{`number{amount:40 unit:"apps"}`, `number{amount:40 unit:"integrations"}`, false},
		{`number{amount:30 unit:"day"}`, `number{amount:30 unit:"days"}`, false},
		{`list{items:["10k rows"]}`, `list{items:["10,000 rows"]}`, false},
		{`list{items:["2 million rows"]}`, `list{items:["2 rows"]}`, true},
		{`date:"2026-02"`, `date:"2026-02-17"`, false},
		{`date:"2026-02-03"`, `date:"2026-02-17"`, true},
		{`choice:"Cloud"`, `choice:"cloud"`, false},
		{`list{items:["Outlook","iCloud"]}`, `list{items:["icloud","Microsoft Outlook"]}`, false},
		{`list{items:["Google"]}`, `list{items:["Google","Google Meet"]}`, true},
		{`list{items:["C"]}`, `list{items:["C++"]}`, true},
	} {
		bothWays(t, c.a+" / "+c.b, typed(c.a), typed(c.b), c.want)
	}
}

func TestTheWholeOfAFigureIsCompared(t *testing.T) {
	t.Parallel()
	const (
		price  = forayv1.AspectType_ASPECT_TYPE_PRICE
		number = forayv1.AspectType_ASPECT_TYPE_NUMBER
	)
	for _, c := range []struct {
		kind forayv1.AspectType
		a, b string
		want bool
	}{
		{price, "$10 per 100 users", "$10 per 1,000 users", true},
		{price, "$10 per 1K users", "$10 per 1,000 seats", false},
		{price, "$30 per month", "$30 every 6 months", true},
		{price, "$30 semi-annually", "$30 every six months", false},
		{price, "$30 a quarter", "$10 a month", false},
		{price, "$10-$20 per month", "$10-$50 per month", true},
		{price, "$10-$20 per month", "$10 to $20 a month", false},
		{price, "$10 per month", "$10 per user per month", true},
		{price, "$10/seat/mo", "$10 per user per month", false},
		{price, "$3 a month for a year, then $15", "$3 a month for a year, then $18", true},
		{price, "$29 a month plus 2.9% of sales", "$29 a month plus 3.4% of sales", true},
		{price, "$29 a month for 5 users", "$29 a month with 20 GB", false},
		{number, "5 business days", "5 business weeks", true},
		{number, "30 days", "30 calendar months", true},
		{number, "30 days", "30 calendar days", false},
		{number, "5-10 days", "5-30 days", true},
		{number, "$3 per 1K tokens", "$3 per 1M tokens", true},
		{number, "500 km", "500 miles", true},
		{number, "5 kg", "5 g", true},
		{number, "5 kg", "5,000 grams", false},
		{number, "up to 5 users", "at least 5 users", true},
		{number, "up to 5 users", "5 users", false},
		{number, "100 requests/s", "100 requests/min", true},
	} {
		a := cell(supported, "Q", c.a, "It is "+c.a+".")
		b := cell(supported, "Q", c.b, "It is "+c.b+".")
		if c.want {
			bothWays(t, "as text: "+c.a+" / "+c.b, a, b, true)
		}
		a.TypedValue = value.Parse(&forayv1.Aspect{Type: c.kind}, c.a)
		b.TypedValue = value.Parse(&forayv1.Aspect{Type: c.kind}, c.b)
		bothWays(t, c.a+" / "+c.b, a, b, c.want)
	}
}

func TestAQuotedFigureThatNoAnswerHasChangesNoPrice(t *testing.T) {
	t.Parallel()
	priced := func(answer, teams string) *finding {
		f := cell(supported, "Q", answer, "It is $120 per year ($10 per month) for each of "+teams+" teams.")
		f.TypedValue = value.Parse(&forayv1.Aspect{Type: forayv1.AspectType_ASPECT_TYPE_PRICE}, answer)
		return f
	}
	bothWays(t, "a count of teams", priced("$120 per year", "1,200"), priced("$10 per month", "1,300"), false)
}

func TestExcerpts(t *testing.T) {
	t.Parallel()
	const (
		price = "What does the Team plan cost?"
		trial = "How long is the free trial?"
		sso   = "Does it offer single sign-on?"
		syncs = "Which calendars does it sync with?"
		cards = "Solo\n$7\nper month\nTeam\n$12\nper month\nNetwork\n$30\nper month"
	)
	// "¶" separates passages.
	for _, c := range []struct {
		name, aspect, a, b string
		want               bool
	}{
		{"price", price, "The Team plan costs $12. Cancel any time.", "The Team plan costs $15. Cancel any time.", true},
		{"scale", price, "The Team plan costs $2 million.", "The Team plan costs $2 billion.", true},
		{"scale respelt", price, "The Team plan costs $2 million.", "The Team plan costs $2,000,000.", false},
		{"price reworded too", price, "The Team plan costs $12.", "Team is now priced at $15.", true},
		{"card", price, cards, strings.Replace(cards, "$12", "$15", 1), true},
		{"cards trade prices", price, cards, strings.NewReplacer("$12", "$30", "$30", "$12").Replace(cards), true},
		{"another card", price, cards, strings.Replace(cards, "$30", "$35", 1), false},
		{"cards reordered", price, cards, "Team\n$12\nper month\nSolo\n$7\nper month", false},
		{
			"another plan", price, "The Team plan costs $12. The Solo tier is $7.",
			"The Team plan costs $12. The Solo tier is $8.", false,
		},
		{
			"reordered", trial, "The free trial is 14 days.\nWe have 9 offices.¶Trial accounts get 5 GB.",
			"Trial accounts get 5 GB.¶We have 9 offices.\nThe free trial is 14 days.", false,
		},
		{
			"boundaries", trial, "We began in 2019. The free trial is 14 days.",
			"The free trial is 14 days. A free trial covers 3 users.", false,
		},
		{
			"cut sentence", trial, "Welcome. The free trial is 14 days and",
			"The free trial is 14 days and covers 3 users.", false,
		},
		{
			"footer", trial, "The free trial is 14 days.\nFree trial terms last updated 2 March 2026",
			"The free trial is 14 days.\nFree trial terms last updated 9 March 2026\n© 2026 Acme", false,
		},
		{
			"unrelated sentence", trial, "The free trial is 14 days. We serve 900 clinics.",
			"The free trial is 14 days. We serve 950 clinics.", false,
		},
		{"reworded", trial, "The free trial is 14 days.", "Try Acme free for two weeks, no card needed.", false},
		{
			"split", trial, "The free trial is 14 days and covers 3 users.",
			"The free trial is 14 days. It covers 3 users.", false,
		},
		{
			"answer to a question", trial, "How long is the free trial?\nYou get 14 days.",
			"How long is the free trial?\nYou get 30 days.", true,
		},
		{"one word", price, "Team\n$27\nper clinic per month", "Team\n$27\nper seat per month", true},
		{"one word added", sso, "We offer single sign-on to partners.", "We offer single sign-on only to partners.", true},
		{"a word exchanged", sso, "Single sign-on is sold out.", "Single sign-on is in stock.", true},
		{"a stop word", trial, "The free trial is 14 days.", "Your free trial is 14 days.", false},
		{
			"testimonial", price, "The Team plan costs $27.\n“The Team plan paid for itself in 3 weeks.” — Ann Lee, Lakeside",
			"The Team plan costs $27.\n“We moved 14 chairs to the Team plan. It is great!” — Bo Eske, Hillcrest", false,
		},
		{"polarity", sso, "Acme supports single sign-on.", "Acme no longer supports single sign-on.", true},
		{"out of beta", sso, "Single sign-on is coming soon.", "Single sign-on is available.", true},
		{"tick moves", sso, "Single sign-on | No | No | Yes", "Single sign-on | No | Yes | Yes", true},
		{
			"another row", sso, "Single sign-on | No | Yes\nAudit log | No | No",
			"Single sign-on | No | Yes\nAudit log | No | Yes", false,
		},
		{
			"heading reworded", sso, "Single Sign-On\nWe support single sign-on with SAML.",
			"About Single Sign-On Access\nWe support single sign-on with SAML.", false,
		},
		{"new answer", sso, "Book a single visit.", "We offer single sign-on.¶Book a single visit.", true},
		{
			"last passage swapped", sso, "Book a single visit.¶We are open late.",
			"Book a single visit.¶Sign a single form.", false,
		},
		{"noise for noise", sso, "Book a single visit for $5.", "Sign the form in 2 minutes.", false},
		{
			"name added", syncs, "It syncs with Outlook and iCloud calendars.",
			"It syncs with Outlook, Fastmail and iCloud calendars.", true,
		},
		{
			"names reordered", syncs, "It syncs with Outlook and iCloud calendars.",
			"iCloud and Outlook calendars both sync.", false,
		},
		{"item added", syncs, "Calendar sync\nOutlook\niCloud", "Calendar sync\nOutlook\niCloud\nFastmail", true},
		{"items reordered", syncs, "Calendar sync\nOutlook\niCloud", "Calendar sync\niCloud\nOutlook", false},
		{"Chinese", "团队版价格", "团队版价格为每月12元。欢迎试用。", "团队版价格为每月15元。欢迎试用。", true},
	} {
		a, b := strings.Split(c.a, "¶"), strings.Split(c.b, "¶")
		bothWays(t, c.name, cell(excerpt, c.aspect, "", a...), cell(excerpt, c.aspect, "", b...), c.want)
	}
}

func TestOtherPassagesOfTheSamePagesAreNoChange(t *testing.T) {
	t.Parallel()
	const aspect = "What does the Team plan cost?"
	before := cell(excerpt, aspect, "", "The Team plan costs $12.")
	after := cell(excerpt, aspect, "", "The Team plan costs $15.")
	before.Evidence[0].Sha256 = "page"
	after.Evidence[0].Sha256 = "page"
	bothWays(t, "the same page", before, after, false)
	after.Evidence[0].Sha256 = "edited page"
	bothWays(t, "an edited page", before, after, true)
}

func TestAnExcerptThatMovesToAnotherCard(t *testing.T) {
	t.Parallel()
	in := func(card string) *finding {
		f := cell(excerpt, "Which plan has single sign-on?", card+": Single sign-on", "Single sign-on")
		f.Evidence[0].Place = &forayv1.Place{Card: card}
		return f
	}
	bothWays(t, "another card", in("Enterprise"), in("Team"), true)
	bothWays(t, "the same card", in("Team"), in("Team"), false)
}

func TestExcerptsOfOneValueShowWhatWasEdited(t *testing.T) {
	t.Parallel()
	const aspect, lead = "What does the Team plan cost?", "The Team plan costs little."
	before := cell(excerpt, aspect, lead, lead+" The Team plan costs $12 for a clinic.")
	after := cell(excerpt, aspect, lead, lead+" The Team plan costs $15 for a clinic.")
	c := changes.Between([]*finding{before}, []*finding{after})[0]
	if c.After.Value != "The Team plan costs $15 for a clinic." || len(c.Prices) != 1 || after.Value != lead {
		t.Errorf("got %v", c)
	}
}

func TestNewRelease(t *testing.T) {
	t.Parallel()
	const aspect, old = "When was the latest version released?", "Version 4.2 was released on 17 February 2026."
	before := cell(excerpt, aspect, old, old)
	if !changed(before, cell(excerpt, aspect, old, "Version 4.3 was released on 6 March 2026.\n"+old)) {
		t.Error("a newer release is not a change")
	}
	if changed(before, cell(excerpt, aspect, old, old+"\nVersion 4.1 was released on 2 May 2025.")) {
		t.Error("an older release that came into view is a change")
	}
}

func TestStatuses(t *testing.T) {
	t.Parallel()
	const aspect, quote = "Team plan price?", "The Team plan costs $12."
	answer, none := cell(supported, aspect, "$12", quote), cell(notFound, aspect, "")
	bothWays(t, "found or removed", none, answer, true)
	bothWays(t, "never found", none, none, false)
	bothWays(t, "relevant excerpt", none, cell(excerpt, aspect, quote, quote), true)
	bothWays(t, "stray excerpt", none, cell(excerpt, aspect, "", "Meet the team."), false)
	withQuote := cell(excerpt, aspect, "", "Hello. "+quote+" The Solo plan costs $7.")
	bothWays(t, "excerpt with the quote", answer, withQuote, false)
	bothWays(t, "excerpt against the quote", answer, cell(excerpt, aspect, "", "Hello. The Team plan costs $15."), true)
	bothWays(t, "excerpt that misses the quote", answer, cell(excerpt, aspect, "", "Our team has 40 engineers."), false)
	for _, status := range []forayv1.FindingStatus{blocked, failed, unfunded} {
		bothWays(t, status.String(), answer, cell(status, aspect, ""), false)
	}
	pin := cell(supported, aspect, "$99")
	pin.Origin = forayv1.Origin_ORIGIN_PINNED
	bothWays(t, "pin", answer, pin, false)

	stale := cell(supported, aspect, "$10", "The Team plan costs $10.")
	stale.Stale = true
	if changed(answer, stale) || !changed(stale, answer) {
		t.Error("a stale cell must not be a change, but must be the baseline of the next")
	}
	if changed(answer, &finding{Subject: "Acme", Aspect: aspect, Status: notFound}) {
		t.Error("reading no page is a removal")
	}
}

func TestMatchingAndOrder(t *testing.T) {
	t.Parallel()
	before := []*finding{cell(supported, "a", "1"), cell(supported, "b", "1"), cell(supported, "dropped", "1")}
	after := []*finding{cell(supported, "B", "2"), cell(supported, "added", "2"), cell(supported, "a", "2")}
	after[0].Subject = "ACME"
	got := changes.Between(before, after)
	if len(got) != 2 || got[0].Before != before[1] || got[0].After != after[0] || got[1].After != after[2] {
		t.Errorf("got %v", got)
	}
}

func TestCarry(t *testing.T) {
	t.Parallel()
	before, down := cell(supported, "price", "$12", "It costs $12."), cell(blocked, "Price", "")
	down.Id = "f7"
	down.Reason = "HTTP 503"
	original := proto.Clone(before)
	got := changes.Carry(changes.Carry(before, down), down)
	reasons := strings.Count(got.Reason, "HTTP 503")
	if !got.Stale || got.Value != "$12" || got.Id != "f7" || got.Aspect != "Price" || reasons != 1 {
		t.Errorf("got %v", got)
	}
	if !proto.Equal(before, original) || down.Stale {
		t.Error("Carry changed an argument")
	}
	skipped := &forayv1.Finding{Status: forayv1.FindingStatus_FINDING_STATUS_FAILED, Cancelled: true}
	if got := changes.Carry(before, skipped); !got.Cancelled || got.Reason != "this run was cancelled" {
		t.Errorf("after a cancel, got %v", got)
	}
	none := cell(notFound, "price", "")
	if changes.Carry(before, none) != none || changes.Carry(none, down) != down || changes.Carry(nil, down) != down {
		t.Error("Carry kept something without cause")
	}
}

func FuzzACellEqualsItself(f *testing.F) {
	f.Add("Team price?", "Team\n$12\n/mo\nÉté. İ 3rd of May 2026. 价格。")
	f.Fuzz(func(t *testing.T, aspect, text string) {
		a, b := cell(excerpt, aspect, text, text), cell(excerpt, aspect, text, text, "")
		bothWays(t, text, a, b, false)
	})
}
