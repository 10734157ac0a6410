package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// vendor is what a generated site says. A test changes it, and draws the pages again.
type vendor struct {
	*rand.Rand
	name string
	// layout picks among the ways to mark the same things up.
	layout int

	plans    []offer
	features []feature
	clauses  []string
	facts    []string
	releases []string
	footnote string
	// trimmings holds, by path, the parts of a page that are not about the offer.
	trimmings map[string]*trimmings
}

type offer struct {
	name, period string
	price, seats int
	perks        []string
}

// feature has a cell for each plan.
type feature struct {
	name  string
	cells []string
}

type trimmings struct {
	day, minute, count, quote, post, build int
	// class is markup that no reader sees.
	class string
}

var (
	plantedPaths = []string{"/pricing", "/plans", "/terms", "/changelog", "/security"}
	plantedPerks = []string{
		"Shared calendars", "Custom domain", "Priority support", "Waiting lists", "Online payments", "Team reports",
		"Room booking", "Video visits", "Intake forms", "Gift cards", "Staff rotas", "Patient portal",
	}
	plantedQuotes = []string{
		"We halved our no-shows in the first month, and the front desk finally goes home on time.",
		"Setting it up took an afternoon. I wish we had moved years ago.",
		"Our patients book at midnight and nobody has to pick up a phone.",
		"It paid for itself within 6 weeks across our 3 locations.",
	}
	plantedRoles = []string{
		"Practice manager, dental clinic", "Owner, yoga studio", "Head of operations", "CEO, eye care group",
	}
	plantedPosts = []string{
		"Seven ways to fill a quiet afternoon", "How reminders change habits", "A guide to deposits",
		"What we learned from 10,000 bookings", "Designing a calmer waiting room",
	}
)

func shuffled[T any](r *rand.Rand, list []T) []T {
	list = slices.Clone(list)
	r.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
	return list
}

func newVendor(name string, r *rand.Rand) *vendor {
	v := &vendor{Rand: r, name: name, layout: r.IntN(3), trimmings: map[string]*trimmings{}}
	perks := shuffled(r, plantedPerks)
	for i, plan := range [][]string{{"Solo", "Team", "Business"}, {"Starter", "Pro", "Scale"}}[r.IntN(2)] {
		price := (8 + r.IntN(9)) * []int{1, 3, 300}[i]
		v.plans = append(v.plans, offer{plan, "month", price, 5 + 20*i, slices.Clone(perks[3*i : 3*i+3])})
	}
	for _, name := range []string{"Single sign-on", "Audit log", "API access", "Data export", "Sandbox"} {
		f := feature{name, []string{"no", "no", "yes"}}
		f.cells[r.IntN(2)+1] = "yes"
		v.features = append(v.features, f)
	}
	v.features = append(v.features, feature{"Storage", []string{"5 GB", "50 GB", "Unlimited"}},
		feature{"Support", []string{"Community", "Email", "Phone"}})
	v.footnote = "Prices exclude VAT. Annual plans are refundable within 30 days."
	v.clauses = []string{
		"Either party may end this agreement with 30 days of written notice.",
		"We will not sell customer data to third parties.",
		"This agreement is governed by the laws of Ireland.",
		"Our liability is limited to the fees paid in the previous 12 months.",
		"The customer may export its data at any time.",
		"Subscriptions renew monthly unless they are cancelled.",
	}
	v.facts = []string{
		"All customer data is hosted in Frankfurt.", "Backups are taken daily and kept for 35 days.",
		"We commit to an uptime of 99.9% for paid plans.", "An outside firm tests our systems annually.",
		"Access is limited to staff in Portugal, Spain and Estonia.",
	}
	v.releases = []string{
		"<h2>Version 4.2</h2><p>Released 3 March 2025.</p><ul><li>Reminders can be sent by text message.</li></ul>",
		"<h2>Version 4.1</h2><p>Released 9 January 2025.</p><ul><li>The calendar loads faster on phones.</li></ul>",
	}
	for _, path := range plantedPaths {
		v.trimmings[path] = &trimmings{day: 1 + r.IntN(9), count: 11_000 + r.IntN(900), build: r.IntN(1 << 30)}
	}
	return v
}

func tagged(tag string, items []string) string {
	return "<" + tag + ">" + strings.Join(items, "</"+tag+"><"+tag+">") + "</" + tag + ">"
}

func (v *vendor) money(n int) string {
	text := fmt.Sprint(n)
	if n >= 1000 {
		text = fmt.Sprintf("%d,%03d", n/1000, n%1000)
	}
	return []string{"$", "€", "£"}[v.layout] + text
}

func (v *vendor) cards() string {
	var b strings.Builder
	for _, p := range v.plans {
		format := []string{
			`<div class="card"><h3>%s</h3><p class="price">%s per %s</p><p>Up to %d users</p><ul>%s</ul></div>`,
			`<section><h2>%s</h2><div><span>%s</span><span> / %s</span></div><ul><li>%d seats included</li>%s</ul></section>`,
			`<h2>%s</h2><p>This plan costs %s a %s, for teams of up to %d people.</p><ul>%s</ul>`,
		}[v.layout]
		fmt.Fprintf(&b, format, p.name, v.money(p.price), p.period, p.seats, tagged("li", p.perks))
	}
	return `<h1>Pricing</h1><div class="plans">` + b.String() + "</div><h2>Good to know</h2><p>" + v.footnote + "</p>"
}

func (v *vendor) table(plans []string) string {
	marks := []*strings.Replacer{
		strings.NewReplacer("<td>yes<", "<td>✓<", "<td>no<", "<td>✗<"),
		strings.NewReplacer("<td>yes<", `<td><svg role="img" aria-label="Included"></svg><`, "<td>no<", "<td><"),
		strings.NewReplacer("<td>yes<", "<td>Yes<", "<td>no<", "<td>—<"),
	}[v.layout]
	rows := []string{tagged("th", append([]string{"Feature"}, plans...))}
	for _, f := range v.features {
		rows = append(rows, "<th>"+f.name+"</th>"+marks.Replace(tagged("td", f.cells)))
	}
	return "<h1>Compare plans</h1><table>" + tagged("tr", rows) + "</table>"
}

// trim sets a page's content among its dates, counters, testimonials and teasers.
func (v *vendor) trim(path, content string) string {
	t := v.trimmings[path]
	date := []string{"March %d, 2025", "2025-03-%02d", "%d March 2025"}[v.layout]
	date = fmt.Sprintf(date, t.day)
	stamp := []string{
		"Last updated: " + date, fmt.Sprintf("Page generated on %s at 09:%02d UTC", date, t.minute),
		"Information correct as of " + date + ".",
	}[v.layout]
	counter := []string{
		"Trusted by %d,%03d clinics.", "Join %d,%03d teams who book with us.", "%d,%03d appointments booked this week",
	}[v.layout]
	quote := []string{
		"<h2>What our customers say</h2><blockquote><p>%s</p><cite>%s</cite></blockquote>",
		"<h2>Do not take our word for it</h2><p>“%s”</p><p>%s</p>",
		"<h2>Stories</h2><figure><blockquote>“%s”</blockquote><figcaption>— %s</figcaption></figure>",
	}[v.layout]
	return fmt.Sprintf(`<div class="%s">%s</div><h2>About %s</h2><p>%s</p>%s<h2>From the blog</h2><p>%s</p>`+
		`<h2>This page</h2><p>%s</p><p>Reviewed %d minutes ago.</p><p>Request ID: %08x</p>`,
		t.class, content, v.name, fmt.Sprintf(counter, t.count/1000, t.count%1000),
		fmt.Sprintf(quote, plantedQuotes[t.quote], plantedRoles[t.quote]), plantedPosts[t.post], stamp, 2+t.minute, t.build)
}

// draw returns the site's pages. The table's columns are given, so that an edit to the cards leaves it alone.
func (v *vendor) draw(columns []string) map[string]string {
	pages := map[string]string{
		"/pricing":   v.cards(),
		"/plans":     v.table(columns),
		"/terms":     "<h1>Terms of service</h1>" + tagged("p", v.clauses),
		"/changelog": "<h1>Changelog</h1>" + strings.Join(v.releases, ""),
		"/security":  "<h1>Security</h1>" + tagged("p", v.facts),
	}
	home := "<h1>" + v.name + "</h1><p>Appointments without the telephone.</p>"
	for _, path := range plantedPaths {
		pages[path] = v.trim(path, pages[path])
		home += fmt.Sprintf(`<p><a href="%s">%s</a></p>`, path, path[1:])
	}
	pages["/"] = home
	return pages
}
