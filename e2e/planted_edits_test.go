package e2e

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var plantSeed = flag.Uint64("plant-seed", 1, "the seed of the sites in which edits and decoys are planted")

// plant changes one page. An edit returns a word or a figure that its report must show.
type plant func(*vendor) (shown string)

// reword plants a change of words in a list of sentences.
func reword(list func(*vendor) []string, from, to string) plant {
	return func(v *vendor) string {
		for i, text := range list(v) {
			list(v)[i] = strings.Replace(text, from, to, 1)
		}
		return to
	}
}

func clauses(v *vendor) []string  { return v.clauses }
func facts(v *vendor) []string    { return v.facts }
func releases(v *vendor) []string { return v.releases }

func (v *vendor) anyPlan() *offer { return &v.plans[v.IntN(len(v.plans))] }

// plantedEdits holds the kinds of edit, by the page that they are on.
var plantedEdits = map[string]map[string]plant{
	"/pricing": {
		"a price rises":    func(v *vendor) string { p := v.anyPlan(); p.price += 1 + p.price/6; return v.money(p.price) },
		"a price falls":    func(v *vendor) string { p := v.anyPlan(); p.price--; return v.money(p.price) },
		"a period changes": func(v *vendor) string { v.anyPlan().period = "week"; return "week" },
		"a limit falls":    func(v *vendor) string { p := v.anyPlan(); p.seats -= 2; return fmt.Sprint(p.seats) },
		"a plan is added": func(v *vendor) string {
			v.plans = slices.Insert(v.plans, v.IntN(4), offer{"Plus", "month", 19, 12, []string{"Route planning"}})
			return "Plus"
		},
		"a plan is removed": func(v *vendor) string {
			name := v.anyPlan().name
			v.plans = slices.DeleteFunc(v.plans, func(p offer) bool { return p.name == name })
			return name
		},
		"a plan is renamed": func(v *vendor) string { v.anyPlan().name = "Growth"; return "Growth" },
		"a perk moves up": func(v *vendor) string {
			perk := v.plans[0].perks[1]
			v.plans[0].perks = slices.Delete(v.plans[0].perks, 1, 2)
			v.plans[1].perks = append(v.plans[1].perks, perk)
			return perk
		},
		"two prices swap": func(v *vendor) string {
			v.plans[0].price, v.plans[1].price = v.plans[1].price, v.plans[0].price
			return v.money(v.plans[0].price)
		},
		"a footnote turns": func(v *vendor) string {
			v.footnote = strings.Replace(v.footnote, "exclude", "include", 1)
			return "include"
		},
	},
	"/plans": {
		"a tick comes": func(v *vendor) string { f := v.features[v.IntN(5)]; f.cells[0] = "yes"; return f.name },
		"a tick goes":  func(v *vendor) string { f := v.features[v.IntN(5)]; f.cells[2] = "no"; return f.name },
		"a tick moves": func(v *vendor) string {
			f := v.features[v.IntN(5)]
			f.cells[0], f.cells[2] = f.cells[2], f.cells[0]
			return f.name
		},
		"a quota changes":  func(v *vendor) string { v.features[5].cells[1] = "20 GB"; return "20 GB" },
		"unlimited ends":   func(v *vendor) string { v.features[5].cells[2] = "1 TB"; return "1 TB" },
		"a word in a cell": func(v *vendor) string { v.features[6].cells[2] = "Chat"; return "Chat" },
		"a row is added": func(v *vendor) string {
			v.features = slices.Insert(v.features, v.IntN(7), feature{"Webhooks", []string{"no", "yes", "yes"}})
			return "Webhooks"
		},
		"a row is removed": func(v *vendor) string {
			i := v.IntN(7)
			name := v.features[i].name
			v.features = slices.Delete(v.features, i, i+1)
			return name
		},
	},
	"/terms": {
		"a notice period": reword(clauses, "30 days", "90 days"),
		"a negation goes": reword(clauses, "will not sell", "will sell"),
		"a country":       reword(clauses, "Ireland", "Delaware"),
		"a liability cap": reword(clauses, "12 months", "3 months"),
		"a negation":      reword(clauses, "may export", "may not export"),
		"a renewal":       reword(clauses, "monthly", "yearly"),
		"a clause is added": func(v *vendor) string {
			v.clauses = slices.Insert(v.clauses, v.IntN(7), "Customer content may be used to train our models.")
			return "train"
		},
		"a clause is removed": func(v *vendor) string { v.clauses = slices.Delete(v.clauses, 4, 5); return "export" },
	},
	"/changelog": {
		"a release": func(v *vendor) string {
			const note = "<h2>Version 4.3</h2><p>Released 2 April 2025.</p><ul><li>Waiting lists have arrived.</li></ul>"
			v.releases = slices.Insert(v.releases, 0, note)
			return "Waiting lists"
		},
		"a note is added":     reword(releases, "message.</li>", "message.</li><li>The fax gateway is retired."),
		"a note is corrected": reword(releases, "text message", "e-mail"),
		"a date is corrected": reword(releases, "3 March", "17 March"),
	},
	"/security": {
		"a region": reword(facts, "Frankfurt", "Virginia"), "a frequency": reword(facts, "daily", "weekly"),
		"a retention": reword(facts, "35 days", "14 days"), "an uptime": reword(facts, "99.9%", "99.5%"),
		"a quantifier": reword(facts, "All customer", "Most customer"), "an item": reword(facts, "Estonia", "India"),
	},
}

// plantedDecoys change what any page has around its content, or the order of its content.
var plantedDecoys = map[string]func(v *vendor, path string){
	"a date":        func(v *vendor, path string) { v.trimmings[path].day += 7 },
	"a clock":       func(v *vendor, path string) { v.trimmings[path].minute += 1 + v.IntN(50) },
	"a counter":     func(v *vendor, path string) { v.trimmings[path].count += 1 + v.IntN(900) },
	"a testimonial": func(v *vendor, path string) { v.trimmings[path].quote = 1 + v.IntN(3) },
	"a teaser":      func(v *vendor, path string) { v.trimmings[path].post = 1 + v.IntN(4) },
	"a request id":  func(v *vendor, path string) { v.trimmings[path].build = v.IntN(1 << 30) },
	"markup":        func(v *vendor, path string) { v.trimmings[path].class = "css-1x9" },
	"the order": func(v *vendor, path string) {
		switch path {
		case "/pricing":
			slices.Reverse(v.plans)
			slices.Reverse(v.anyPlan().perks)
		case "/plans":
			slices.Reverse(v.features)
		case "/terms":
			slices.Reverse(v.clauses)
		case "/changelog":
			slices.Reverse(v.releases)
		default:
			reword(facts, "Portugal, Spain and Estonia", "Estonia, Portugal and Spain")(v)
			slices.Reverse(v.facts)
		}
	},
}

// nthKind returns the nth of some kinds, so that each is planted about as often.
func nthKind[T any](kinds map[string]T, n int) (string, T) {
	name := slices.Sorted(maps.Keys(kinds))[n%len(kinds)]
	return name, kinds[name]
}

func (s *site) serve(pages map[string]string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pages = pages
}

// Half of the sites get an edit on each of five pages, amid noise, and the other half only a decoy on each.
// Only the page on security is cited, and no question asks about most of the edits.
func TestPlantedEditsAreReportedAndDecoysAreNot(t *testing.T) {
	t.Parallel()
	const half = 40
	type planted struct{ subject, url, kind, shown string }
	var edits, decoys []planted
	d, sites := newDesk(t), newMarket(t, 2*half)
	second := map[*site]map[string]string{}
	for i, s := range sites {
		v := newVendor(s.name, rand.New(rand.NewPCG(*plantSeed, uint64(i))))
		columns := []string{v.plans[0].name, v.plans[1].name, v.plans[2].name}
		s.serve(v.draw(columns))
		for j, path := range plantedPaths {
			kind, decoy := nthKind(plantedDecoys, i+j)
			if i >= half {
				decoy(v, path)
				decoys = append(decoys, planted{s.name, s.url + path, kind, ""})
				continue
			}
			v.trimmings[path].day++
			v.trimmings[path].count += 17
			kind, edit := nthKind(plantedEdits[path], i)
			edits = append(edits, planted{s.name, s.url + path, kind, edit(v)})
		}
		second[s] = v.draw(columns)
	}
	study := []any{"run", "--model", "none", "--json", sites.flags(), "--aspect", "Where is customer data hosted?"}
	d.run(0, append(study, "--id", "one")...)
	for s, pages := range second {
		s.serve(pages)
	}
	r := d.run(0, append(study, "--id", "two", "--since", "one")...).result()

	reported := map[string]string{}
	for _, c := range r.PageChanges {
		reported[c.URL] += fmt.Sprintf("[%s: %s > %s]", c.Context, c.Before, c.After)
	}
	for _, c := range r.Changes {
		site := sites[slices.IndexFunc(sites, func(s *site) bool { return s.name == c.Subject })]
		reported[site.url+"/security"] += fmt.Sprintf("[cell: %s > %s]", c.Before, c.After)
	}
	missed := slices.DeleteFunc(slices.Clone(edits), func(e planted) bool {
		shown, _, _ := strings.Cut(e.shown[strings.LastIndex(e.shown, ">")+1:], "<")
		return strings.Contains(reported[e.url], shown)
	})
	invented := slices.DeleteFunc(slices.Clone(decoys), func(e planted) bool { return reported[e.url] == "" })
	for _, e := range slices.Concat(missed, invented) {
		t.Logf("%s, %s: %s", e.url, e.kind, reported[e.url])
	}
	t.Logf("seed %d: %d of %d edits reported, and %d of %d decoys", *plantSeed, len(edits)-len(missed), len(edits),
		len(invented), len(decoys))
	if 100*len(missed) > 2*len(edits) || 100*len(invented) > 2*len(decoys) || len(r.PageCheck.Unchecked) > 0 {
		t.Errorf("more than 2%% went wrong, or pages were not compared: %v", r.PageCheck.Unchecked)
	}
}
