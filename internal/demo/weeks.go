package demo

// Weeks is how many weeks the demo has.
const Weeks = 6

// week is what sets one week's sites apart, besides the pages of its folder.
type week struct {
	updated string // the date in every footer
	down    string // the host that answers 503
	edits   []edit
}

// edit replaces some text of a page wherever it stands, from its week on.
type edit struct{ vendor, path, before, after string }

const (
	tick  = `<td><svg role="img" aria-label="Included" viewBox="0 0 16 16"><path d="M2 8l4 4 8-8"/></svg></td>`
	cross = `<td><svg role="img" aria-label="Not included" viewBox="0 0 16 16">` +
		`<path d="M3 3l10 10M13 3L3 13"/></svg></td>`
)

var weeks = [Weeks]week{
	{updated: "2 March 2026"},
	{updated: "9 March 2026", down: "evenhour.example"},
	{updated: "16 March 2026", edits: []edit{
		{"brindlebook", "/plans", "$18", "$20"},
		// No question asks about this plan.
		{"alderslot", "/pricing", "<b>$7</b>", "<b>$9</b>"},
	}},
	// A quiet week: only the footers and the order of two lists differ.
	{updated: "23 March 2026", edits: []edit{
		{
			"alderslot", "/pricing",
			"<li>Unlimited locations</li><li>Audit log</li>", "<li>Audit log</li><li>Unlimited locations</li>",
		},
		{
			"brindlebook", "/",
			"<li>Deposits taken at booking</li><li>One diary across branches</li>",
			"<li>One diary across branches</li><li>Deposits taken at booking</li>",
		},
	}},
	{updated: "30 March 2026", edits: []edit{
		{"brindlebook", "/plans", "<th>Single sign-on</th>" + cross + cross, "<th>Single sign-on</th>" + cross + tick},
		{"dayloom", "/pricing", "$9", "$11"},
	}},
	{updated: "6 April 2026", edits: []edit{
		{"alderslot", "/pricing", "$15", "$14"},
		{"cadencia", "/pricing", "€16", "€19"},
	}},
}
