package search

import (
	"net/url"
	"regexp"
	"slices"

	"github.com/foray/foray/internal/domain/page"
	"github.com/foray/foray/internal/source/fetch"
)

// addDocument adds a fetched document to what is known, and returns its page if that is new.
func (r *research) addDocument(c *candidate, doc document) *readPage {
	c.gone = doc.Gone
	switch {
	case doc.Gone && c.isStart():
		r.fail(c.url.String(), r.missOf(c, doc.Unread))
	case doc.Gone && c.linked:
		r.unread[c.url.String()] = miss{reason: doc.Unread, gone: true}
	case doc.Unread != "" && !doc.Gone:
		r.fail(c.url.String(), r.missOf(c, doc.Unread))
	}
	if doc.Page == nil {
		if c.isStart() {
			r.queueSitemaps(c.site, doc.Sitemaps)
		}
		r.addSitemap(doc)
		return nil
	}
	final := parseWeb(doc.Page.URL)
	if final == nil {
		return nil
	}
	final = untracked(final)
	doc.Page.URL = final.String()
	if c.isStart() {
		r.queueSitemaps(r.siteOfStart(c.site, final), doc.Sitemaps)
	}
	return r.addPage(c, final, doc)
}

// siteOfStart returns the site that a start page turned out to be on. It adds one if the site has moved,
// and notes whether it answers with or without "www.".
func (r *research) siteOfStart(named *site, final *url.URL) *site {
	s := r.siteOf(final)
	if s != nil && (s.own || !named.own) {
		if s == named && fetch.Domain(final.Host) == fetch.Domain(s.start.Host) {
			s.start = &url.URL{Scheme: final.Scheme, Host: final.Host, Path: s.start.Path, RawQuery: s.start.RawQuery}
		}
		return s
	}
	s = newSite(final, named.own, r.names)
	if named.dir == "/" && r.names.resemble(final) {
		s.dir = "/"
	}
	r.sites = append(r.sites, s)
	return s
}

// addPage adds the page that c led to, at the address final, unless it is known or off the sites.
func (r *research) addPage(c *candidate, final *url.URL, doc document) *readPage {
	s := r.siteOf(final)
	if s == nil && c.site != nil {
		reason := "the page redirects off the site, to " + final.String() + "; add that with --source to read it"
		r.fail(c.url.String(), r.missOf(c, reason))
		return nil
	}
	p := &readPage{Page: doc.Page, id: identity(final), at: doc.At, own: s != nil && s.own, text: sharedText(doc.Page)}
	p.changed = r.memory.pages[fingerprint(p.id)] != fingerprint(p.text)
	p.address = final
	p.asked = c
	if doc.Stored != nil {
		p.copy = doc.Stored.Text
	}
	if target := r.frontier.add(final, s, ""); target != nil {
		target.tried = true
	}
	r.frontier.learn(p)
	if r.isStandIn(p) {
		c.gone = true
		if c.linked {
			r.fail(c.url.String(), r.missOf(c, "the site shows its start page in its place; check the address"))
		}
		return nil
	}
	if original := r.originalOf(p); original != nil {
		r.preferAddress(original, p)
		c.page = original
		return nil
	}
	if s != nil {
		r.follow(p.Page, c.weight)
	}
	if len(p.Blocks) == 0 {
		r.fail(c.url.String(), r.missOf(c, "the page has no text"))
		return nil
	}
	omission := p.Omission()
	if doc.Clipped {
		omission = "only the first 2 MiB of the page's text were read"
	}
	if omission != "" {
		m := r.missOf(c, omission)
		m.partial = true
		r.unread[p.URL] = m
	}
	old := tooOld(r.task.Brief, p.Published, p.at)
	if old {
		r.task.Notice(noticeTooOld)
	}
	p.excluded = old || s == nil && r.aboutNamesake(p.Page)
	r.read = append(r.read, p)
	c.page = p
	return p
}

// sharedText returns a page's text, and makes its blocks parts of that, so that it is held once.
func sharedText(p *page.Page) string {
	text := p.Text()
	start := 0
	for i := range p.Blocks {
		end := start + len(p.Blocks[i].Text)
		p.Blocks[i].Text = text[start:end]
		start = end + len("\n")
	}
	return text
}

// homeName matches the names by which a site links to its own start page, those of languages too.
var homeName = regexp.MustCompile(`^(?:home|homepage|index|default|start|main|welcome|[a-z]{2}(?: [a-z]{2})?)?$`)

// isStandIn reports whether a site gave its home page for another address, as many do for one that they lack.
func (r *research) isStandIn(p *readPage) bool {
	if p.asked.isStart() || p.Undrawn || homeName.MatchString(nameOf(p.asked.url)) {
		return false
	}
	return slices.ContainsFunc(r.read, func(q *readPage) bool {
		isHome := q.asked != nil && q.asked.isStart() && homeName.MatchString(nameOf(q.address))
		return isHome && (q.id == p.id || q.text == p.text && q.Title == p.Title)
	})
}
