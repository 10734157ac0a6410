package render

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/foray/foray/internal/domain/value"
	"github.com/foray/foray/internal/output/display"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// cell is a finding as every format shows it. Its text is free of control characters.
type cell struct {
	// Anchor is made by code, so it is safe as an element's id.
	Anchor string
	// Href leads to the cell on the web page. It is empty in a file, which holds the quotes itself.
	Href            string
	Subject, Aspect string
	// Value is empty when the finding gives no answer.
	Value  string
	Reason string
	// Tags are the status, then any marks.
	Tags      []tag
	PagesRead string
	// Formula says how a derived value was worked out.
	Formula string
	// Quotes are all of them, in the order of the evidence. Each is in Parts, in Records or in Loose too.
	Quotes   []*quote
	Parts    []*part
	Records  []record
	Loose    folded[*quote]
	Refused  []refusal
	Searched searched
	// Refs are the numbers of the sources that the quotes come from.
	Refs []int
	// Number, or else Key, orders the cell in its column, ahead of Value.
	Number, Key string

	typed value.Display
	// qualified says that its amount must not be shown without its text.
	qualified bool
	// rows spells every row of a table, of which Value has only the names.
	rows    string
	finding *forayv1.Finding
}

// tag is a status or a mark, with its label and its explanation.
type tag struct{ Key, Label, Help string }

type quote struct {
	Text, Context string
	Source        *source
	// Link leads to the passage; it is empty when the URL may not be a link.
	Link string
	// Page and Party are labels; About joins them with the dates.
	Page, Party, About string
	// Stored is for the web page, which shows the quote within its stored page.
	Stored any

	evidence *forayv1.Evidence
	// backs lists the parts or fields that cite it.
	backs []string
}

// source is a cited page, numbered in order of first citation.
type source struct {
	N                   int
	Title, URL, Link    string
	Host, Party, Latest string
}

// Name is what the source is called in a link.
func (s *source) Name() string { return cmp.Or(s.Title, s.URL) }

// Status is the key of the cell's first tag.
func (c *cell) Status() string { return c.Tags[0].Key }

// Name says which finding this is.
func (c *cell) Name() string { return display.Join(" · ", c.Subject, c.Aspect) }

// Keys lists the keys of the tags, for the page's filter.
func (c *cell) Keys() string {
	return strings.Join(each(c.Tags, func(t tag) string { return t.Key }), " ")
}

// marks lists the tags that a reader must see beside the value: all but "supported".
func (c *cell) marks() string {
	var out []string
	for _, t := range c.Tags {
		if t.Key != "supported" {
			out = append(out, t.Label)
		}
	}
	return strings.Join(out, ", ")
}

// labels lists all its tags.
func (c *cell) labels() string {
	return strings.Join(each(c.Tags, func(t tag) string { return t.Label }), ", ")
}

// notes is marks with the formula.
func (c *cell) notes() string { return display.Join("; ", c.marks(), c.Formula) }

// whole is the value with every row of a table.
func (c *cell) whole() string { return cmp.Or(c.rows, c.Value) }

// text is the whole value with its notes in brackets, for formats without badges.
func (c *cell) text() string {
	if notes := c.notes(); notes != "" {
		return display.Join(" ", c.whole(), "("+notes+")")
	}
	return c.whole()
}

func (r *report) tag(key string) tag {
	return tag{key, r.labels.get(key), r.labels[key+"_help"]}
}

// notResearched is the key of a cell that its run was cancelled before. Data files have it as failed.
const notResearched = "not_researched"

// tagKeys returns a finding's status for readers, and then its marks. No page states a user's
// value or a derived one, a partial one is not the whole answer, and a stale one may hold no longer.
// So none of them is ever called supported.
func tagKeys(f *forayv1.Finding) []string {
	status := findingStatus(f)
	derived := f.GetOrigin() == forayv1.Origin_ORIGIN_DERIVED && (status == "supported" || status == "conflicting")
	if f.GetOrigin() == forayv1.Origin_ORIGIN_PINNED {
		status = "pinned"
	}
	if status == "failed" && f.GetCancelled() {
		status = notResearched
	}
	var keys []string
	for _, t := range []struct {
		key     string
		applies bool
	}{
		{status, status != "supported" || !derived && !f.GetPartial() && !f.GetStale()},
		{"partial", f.GetPartial()},
		{"derived", derived},
		{"refused", status == "excerpt" && len(f.GetRefused()) > 0},
		{"stale", f.GetStale()},
		{"source_changed", f.GetSourceChanged()},
	} {
		if t.applies {
			keys = append(keys, t.key)
		}
	}
	return keys
}

// Marks lists, in English, what a reader must see beside a finding's value, such as "partial, stale".
// It is empty for one that is simply supported.
func Marks(f *forayv1.Finding) string {
	keys := slices.DeleteFunc(tagKeys(f), func(key string) bool { return key == "supported" })
	return strings.ReplaceAll(strings.Join(keys, ", "), "_", " ")
}

func (r *report) newCell(f *forayv1.Finding) *cell {
	r.anchors++
	c := &cell{
		Anchor:  "c" + strconv.Itoa(r.anchors),
		Subject: display.Line(f.GetSubject()),
		Aspect:  display.Line(f.GetAspect()),
		Reason:  display.Line(f.GetReason()),
		finding: f,
	}
	c.Tags = each(tagKeys(f), r.tag)
	status := c.Status()
	if f.GetPagesRead() > 0 || status == "not_found" {
		c.PagesRead = r.labels.pair("pages_read", r.labels.count(int(f.GetPagesRead())))
	}
	if status != "not_found" {
		r.addAnswer(c)
	}
	r.addMissing(c)
	return c
}

func (r *report) addAnswer(c *cell) {
	f := c.finding
	status := c.Status()
	c.Formula = r.labels.pair("formula", display.Line(f.GetFormula()))
	typed := value.Show(f.GetTypedValue())
	c.Value = cmp.Or(display.Line(f.GetValue()), r.typedText(typed))
	if status != "conflicting" && status != "excerpt" {
		c.typed = typed
		c.qualified = value.Qualified(f.GetValue(), f.GetTypedValue(), f.GetAspect()+"\n"+f.GetFormula())
		c.Key = display.Line(typed.Key)
		if typed.Rank != nil {
			c.Number = strconv.FormatFloat(*typed.Rank, 'g', -1, 64)
		}
	}
	for _, e := range f.GetEvidence() {
		q := r.newQuote(e)
		c.Quotes = append(c.Quotes, q)
		if !slices.Contains(c.Refs, q.Source.N) {
			c.Refs = append(c.Refs, q.Source.N)
		}
	}
	slices.Sort(c.Refs)
	r.addParts(c)
}

func (r *report) newQuote(e *forayv1.Evidence) *quote {
	l := r.labels
	q := &quote{
		Text:    display.Rows(e.GetQuote(), "\n"),
		Context: display.Rows(e.GetContext(), " · "), Link: passageLink(e), Party: l.get(party(e)), evidence: e,
	}
	if e.GetPage() > 0 {
		q.Page = l.format("page", e.GetPage())
	}
	fetched := stamp(e.GetFetchedAt(), time.DateOnly)
	published := l.pair("published", stamp(e.GetPublishedAt(), time.DateOnly))
	q.About = display.Join(" · ", q.Page, r.visibility(e.GetPlace()), q.Party, published, l.pair("fetched", fetched))

	address, link := pageLink(e.GetUrl())
	title := display.Line(e.GetTitle())
	if tool, ok := strings.CutPrefix(address, toolScheme); ok {
		address = l.format("tool_output", tool)
		title = ""
	}
	q.Source = r.sourceAt[address]
	if q.Source == nil {
		q.Source = &source{N: len(r.Sources) + 1, Title: title, URL: address, Link: link, Party: q.Party}
		if link != "" && q.Source.Title != "" {
			q.Source.Host = host(address)
		}
		r.sourceAt[address] = q.Source
		r.Sources = append(r.Sources, q.Source)
	}
	// One page can be the vendor's for one subject and a third party's for another.
	if q.Source.Party != q.Party {
		q.Source.Party = ""
	}
	q.Source.Latest = max(q.Source.Latest, fetched)
	return q
}

// typedText spells a typed value, for a finding that has no text of its own.
func (r *report) typedText(d value.Display) string {
	switch {
	case d.Quantity != nil:
		return display.Join(" ", r.labels.number(d.Quantity.Amount, 0), display.Line(d.Quantity.Unit))
	case d.Label != "":
		return r.labels.get(d.Label)
	}
	return display.Line(d.Text)
}
