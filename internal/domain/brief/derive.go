package brief

import (
	"cmp"
	"math"
	"slices"

	"github.com/foray/foray/internal/domain/value"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// The kinds of derived finding.
const (
	Count   = forayv1.DerivedKind_DERIVED_KIND_COUNT
	Ranking = forayv1.DerivedKind_DERIVED_KIND_RANKING
	Gap     = forayv1.DerivedKind_DERIVED_KIND_GAP
)

// Derive works out the counts and rankings of each question of a matrix. It needs every subject's finding for a
// question, the gaps too.
func Derive(findings []*forayv1.Finding) (all []*forayv1.Derived) {
	for _, cells := range byAspect(findings) {
		if d := count(cells); len(d.Members) > 1 {
			all = append(all, d)
		}
		for _, s := range seriesOf(cells) {
			for _, group := range s.groups() {
				d := s.compare(Ranking, group)
				slices.SortStableFunc(d.Members, func(a, b *forayv1.Derived_Member) int { return cmp.Compare(a.Amount, b.Amount) })
				all = append(all, d)
			}
		}
	}
	return all
}

// Gaps compares the prices of two subjects, ours first. Where both have a price for a question and no two are
// alike, the gap has only unlike values.
func Gaps(pair []*forayv1.Finding, us string) (gaps []*forayv1.Derived) {
	for _, cells := range byAspect(pair) {
		if len(cells) != 2 {
			continue
		}
		if cells[1].Subject == us {
			slices.Reverse(cells)
		}
		var like, unlike []*forayv1.Derived
		for _, s := range seriesOf(cells) {
			switch {
			case len(s.entries) < 2 || !s.money():
			case len(s.groups()) > 0:
				d := s.compare(Gap, s.groups()[0])
				// A free price joins its group last.
				if d.Members[0].Subject != us {
					slices.Reverse(d.Members)
				}
				like = append(like, d)
			default:
				unlike = append(unlike, s.compare(Gap, nil))
			}
		}
		if like == nil {
			like = unlike[:min(len(unlike), 1)]
		}
		gaps = append(gaps, like...)
	}
	return gaps
}

func byAspect(findings []*forayv1.Finding) (columns [][]*forayv1.Finding) {
	index := map[string]int{}
	for _, f := range findings {
		if f.Subject == "" {
			continue
		}
		if _, ok := index[f.Aspect]; !ok {
			index[f.Aspect] = len(columns)
			columns = append(columns, nil)
		}
		columns[index[f.Aspect]] = append(columns[index[f.Aspect]], f)
	}
	return columns
}

// settled reports whether a finding is the whole answer, and today's.
func settled(f *forayv1.Finding) bool { return IsAnswer(f) && !IsConflict(f) && !f.Partial && !f.Stale }

func count(cells []*forayv1.Finding) *forayv1.Derived {
	d := &forayv1.Derived{Kind: Count, Aspect: cells[0].Aspect}
	for _, f := range cells {
		answer := cmp.Or(value.Show(f.TypedValue).Label, f.TypedValue.GetChoice())
		if !settled(f) || answer == "" {
			d.Unknown = append(d.Unknown, f.Subject)
			continue
		}
		d.Members = append(d.Members,
			&forayv1.Derived_Member{Citation: &forayv1.Citation{Finding: f.Id}, Subject: f.Subject, Value: answer})
	}
	return d
}

// entry is one subject's amount.
type entry struct {
	finding *forayv1.Finding
	// part and row are set for the field of a table.
	part      int
	row, text string
	// quantity is nil if the answer is not one amount.
	quantity *value.Quantity
	// conditional says that the amount does not hold as it stands.
	conditional bool
}

func quantityOf(e entry) *value.Quantity { return e.quantity }

// series is the amounts of one question, or of one column of its plans.
type series struct {
	aspect, column string
	entries        []entry
	unknown        []string
}

func seriesOf(cells []*forayv1.Finding) []series {
	hasPlans := func(f *forayv1.Finding) bool { return value.IsPlans(f.TypedValue.GetTable()) }
	if !slices.ContainsFunc(cells, hasPlans) {
		return []series{newSeries(cells, "", wholeEntry)}
	}
	var all []series
	for _, column := range []string{value.PlanMonthly, value.PlanAnnual} {
		all = append(all, newSeries(cells, column, func(f *forayv1.Finding) (entry, bool) { return lowestPlan(f, column) }))
	}
	return all
}

func newSeries(cells []*forayv1.Finding, column string, entryOf func(*forayv1.Finding) (entry, bool)) series {
	s := series{aspect: cells[0].Aspect, column: column}
	for _, f := range cells {
		if e, ok := entryOf(f); ok && settled(f) {
			s.entries = append(s.entries, e)
		} else {
			s.unknown = append(s.unknown, f.Subject)
		}
	}
	return s
}

func wholeEntry(f *forayv1.Finding) (entry, bool) {
	return entry{
		finding: f, text: f.Value, quantity: value.Show(f.TypedValue).Quantity.Under(f.Aspect),
		conditional: value.Qualified(f.Value, f.TypedValue, f.Aspect+"\n"+f.Formula),
	}, true
}

// lowestPlan returns a subject's cheapest paid plan in a column. If that is on offer, the next is not the cheapest
// in its place, and if the plans are priced in different units, it may be that none is surely the cheapest.
func lowestPlan(f *forayv1.Finding, column string) (lowest entry, ok bool) {
	table := f.TypedValue.GetTable()
	if !value.IsPlans(table) {
		return entry{}, false
	}
	at := slices.Index(table.Columns, column)
	terms := slices.Index(table.Columns, value.PlanTerms)
	var paid []entry
	for i, row := range table.Rows {
		if len(row.Cells) <= terms {
			continue
		}
		price := row.Cells[at]
		q := value.Show(price.GetTypedValue()).Quantity.Under(column)
		if q == nil || q.Amount == 0 {
			continue
		}
		paid = append(paid, entry{
			finding: f, part: i + 1, row: row.Cells[0].GetValue(), text: price.Value, quantity: q,
			conditional: row.Cells[terms].GetValue() != "" ||
				value.Qualified(price.Value, price.TypedValue, f.Aspect+"\n"+price.Formula),
		})
	}
	if paid == nil {
		return entry{}, false
	}
	lowest = slices.MinFunc(paid, func(a, b entry) int {
		return cmp.Compare(a.quantity.Amount*a.quantity.Size, b.quantity.Amount*b.quantity.Size)
	})
	mayBeLower := func(e entry) bool { return !lowest.quantity.Undercuts(e.quantity) }
	lowest.conditional = lowest.conditional || slices.ContainsFunc(paid, mayBeLower)
	return lowest, true
}

func (s series) money() bool {
	return slices.ContainsFunc(s.entries, func(e entry) bool { return e.quantity != nil && e.quantity.Money })
}

// maxGroups is how many rankings one series may have.
const maxGroups = 3

// groups returns the sets of two or more plain amounts that can be compared.
func (s series) groups() [][]entry {
	plain := slices.DeleteFunc(slices.Clone(s.entries), func(e entry) bool { return e.quantity == nil || e.conditional })
	groups := slices.DeleteFunc(value.GroupByScale(plain, quantityOf), func(g []entry) bool { return len(g) < 2 })
	return groups[:min(len(groups), maxGroups)]
}

// compare puts a group in its commonest unit, and lists the series' other entries as unlike.
func (s series) compare(kind forayv1.DerivedKind, group []entry) *forayv1.Derived {
	d := &forayv1.Derived{Kind: kind, Aspect: s.aspect, Column: s.column, Unknown: s.unknown, Money: s.money()}
	inGroup := map[*forayv1.Finding]bool{}
	if group != nil {
		target := value.Commonest(group, quantityOf)
		d.Unit = target.Plural
		for _, e := range group {
			m := e.member()
			m.Amount = e.quantity.In(target)
			d.Members = append(d.Members, m)
			inGroup[e.finding] = true
		}
	}
	for _, e := range s.entries {
		if !inGroup[e.finding] {
			d.Unlike = append(d.Unlike, e.member())
		}
	}
	return d
}

func (e entry) member() *forayv1.Derived_Member {
	return &forayv1.Derived_Member{
		Citation: &forayv1.Citation{Finding: e.finding.Id, Part: int32(e.part)},
		Subject:  e.finding.Subject, Row: e.row, Value: e.text, Conditional: e.conditional,
	}
}

// Tally is the subjects that give one answer.
type Tally struct {
	Answer   string
	Subjects []string
}

// Tallies returns the answers of a count, the commonest first.
func Tallies(d *forayv1.Derived) (tallies []Tally) {
	for _, m := range d.Members {
		at := slices.IndexFunc(tallies, func(t Tally) bool { return t.Answer == m.Value })
		if at < 0 {
			at = len(tallies)
			tallies = append(tallies, Tally{Answer: m.Value})
		}
		tallies[at].Subjects = append(tallies[at].Subjects, m.Subject)
	}
	slices.SortStableFunc(tallies, func(a, b Tally) int { return len(b.Subjects) - len(a.Subjects) })
	return tallies
}

// Total is how many subjects were asked.
func Total(d *forayv1.Derived) int { return len(d.Members) + len(d.Unlike) + len(d.Unknown) }

// Median is that of a ranking.
func Median(d *forayv1.Derived) float64 {
	n := len(d.Members)
	if n%2 == 1 {
		return d.Members[n/2].Amount
	}
	return value.Rounded(d.Members[n/2-1].Amount/2 + d.Members[n/2].Amount/2)
}

// Difference returns how far an amount is from another, and that as a whole percentage of the other. The
// percentage is zero if the other is.
func Difference(amount, other float64) (by, percent float64) {
	by = math.Abs(amount - other)
	if other == 0 {
		return value.Rounded(by), 0
	}
	return value.Rounded(by), math.Round(100 * by / math.Abs(other))
}
