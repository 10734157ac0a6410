package search

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// A variant is an address with a query. Some are pages of their own, and others one page under many addresses.

var (
	// trackingParameter matches the names that only ever say where a visitor came from.
	trackingParameter = regexp.MustCompile(`(?i)^(?:(?:utm|mtm|pk|hsa)_.*|(?:g|d|fb|ms|tt|tw|y)clid|[gw]braid|gclsrc|` +
		`gad_(?:source|campaignid)|srsltid|_g[al]|mc_[ce]id|_hs(?:enc|mi)|__hs(?:tc|sc|fp)|hsctatracking|mkt_tok|` +
		`igshid|li_fat_id|ref_(?:src|cta|loc|page)|phpsessid|jsessionid)$`)
	// referralParameter matches those that mostly do. They are dropped only if the site also links to the page without.
	referralParameter = regexp.MustCompile(`(?i)^(?:ref|referr?er|via|cta|trk)$`)
)

// without returns u less the parameters that drop names. The others keep their order and spelling.
func without(u *url.URL, drop func(name string) bool) *url.URL {
	kept := slices.DeleteFunc(strings.Split(u.RawQuery, "&"), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return drop(name)
	})
	less := *u
	less.RawQuery = strings.Join(kept, "&")
	less.ForceQuery = false
	return &less
}

func untracked(u *url.URL) *url.URL {
	if u.RawQuery == "" && !u.ForceQuery {
		return u
	}
	return without(u, trackingParameter.MatchString)
}

// pathID is the identity of an address without its query.
func pathID(u *url.URL) string { return identity(without(u, func(string) bool { return true })) }

// variants is what fetching has shown of the variants of one path.
type variants struct {
	// seen holds each variant that was read, and bare the fingerprint of the text without a query.
	seen []variant
	bare uint32
	// inert holds the parameters that make no difference to the page.
	inert map[string]bool
	// distinct says that some variants are pages of their own.
	distinct bool
}

type variant struct {
	query url.Values
	text  uint32
	// copies says that its canonical link names the path without a query.
	copies bool
}

// learn notes a page that was read. A parameter is inert once two of its values have given the
// text of the page itself. One value is not enough, as it may be the default, like page=1.
func (f *frontier) learn(p *readPage) {
	u := p.address
	v := f.variants[pathID(u)]
	if v == nil {
		v = &variants{inert: map[string]bool{}}
		f.variants[pathID(u)] = v
	}
	if u.RawQuery == "" {
		v.bare = fingerprint(p.text)
		return
	}
	now := variant{query: u.Query(), text: fingerprint(p.text), copies: canonicalID(p) == pathID(u)}
	for _, before := range v.seen {
		if before.text != now.text {
			v.distinct = v.distinct || !now.copies
			continue
		}
		for name := range now.query {
			if before.query.Has(name) && before.query.Get(name) != now.query.Get(name) && (now.copies || now.text == v.bare) {
				v.inert[name] = true
			}
		}
	}
	v.seen = append(v.seen, now)
}

// mergeVariants hands the links of each untried variant that is known to be a copy to the page that it copies.
func (f *frontier) mergeVariants() {
	for _, c := range f.candidates {
		if c.tried || c.url.RawQuery == "" {
			continue
		}
		plain := c.url
		if v := f.variants[c.pathID]; v != nil {
			plain = without(plain, func(name string) bool { return v.inert[name] })
		}
		if unreferred := without(plain, referralParameter.MatchString); f.byID[identity(unreferred)] != nil {
			plain = unreferred
		}
		original := f.add(plain, c.site, "")
		if original == nil || original == c {
			continue
		}
		for _, anchor := range c.anchors {
			f.add(plain, c.site, anchor)
		}
		original.weight += c.weight
		original.linked = original.linked || c.linked
		c.tried = true
	}
}

// thin keeps only the first variant of each path until its variants are known to differ, so that copies fill no wave.
func (f *frontier) thin(open []*candidate) []*candidate {
	taken := map[string]bool{}
	return slices.DeleteFunc(open, func(c *candidate) bool {
		if c.url.RawQuery == "" {
			return false
		}
		id := c.pathID
		repeat := taken[id]
		taken[id] = true
		return repeat && (f.variants[id] == nil || !f.variants[id].distinct)
	})
}

func canonicalID(p *readPage) string {
	if u := parseWeb(p.Canonical); u != nil {
		return identity(u)
	}
	return ""
}

// originalOf returns the page already read of which p is a copy, or nil. A canonical link
// is believed only as far as the texts agree, since many sites point it at another page.
func (r *research) originalOf(p *readPage) *readPage {
	for _, q := range r.read {
		if q.id == p.id {
			return q
		}
		if q.text != p.text || q.fromTool {
			continue
		}
		linked := canonicalID(p) == q.id || canonicalID(q) == p.id
		if linked || pathID(q.address) == pathID(p.address) {
			return q
		}
	}
	return nil
}

// preferAddress moves a page to the address of its copy, if that is the canonical one or has no query.
func (r *research) preferAddress(original, duplicate *readPage) {
	isCanonical := canonicalID(original) == duplicate.id
	dropsQuery := strings.HasPrefix(original.id, duplicate.id+"?")
	if original.id == duplicate.id || !isCanonical && !dropsQuery {
		return
	}
	if m := r.unread[original.URL]; m.partial {
		delete(r.unread, original.URL)
		r.unread[duplicate.URL] = m
	}
	original.URL = duplicate.URL
	original.address = duplicate.address
	original.id = duplicate.id
	original.changed = duplicate.changed
}
