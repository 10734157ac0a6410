package markup

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/foray/foray/internal/domain/page"
	"github.com/foray/foray/internal/domain/value"
	"github.com/foray/foray/internal/source/extract/embedded"
	"github.com/foray/foray/internal/source/extract/line"
	"github.com/foray/foray/internal/source/extract/style"
)

// metadata is what a page's source says besides its text.
type metadata struct {
	page    *page.Page
	load    SheetLoader
	base    *url.URL
	hasBase bool
	links   map[page.Link]bool

	sheets  []*style.Sheet
	classes *classIndex
	nodes   nodeSupply
	linked  embedded.Linked
	// symbols holds SVG pictures by the address that uses them, such as "#tick".
	symbols map[string]*html.Node
	// scripts holds the text of the other scripts within the page.
	scripts   []string
	noscripts []*html.Node
	// scripted says that the page runs scripts.
	scripted bool
	// mountPoint is set by an empty element of the kind that frameworks draw into.
	mountPoint bool

	// The page's date by source, the most trusted first.
	published, marked, modified time.Time
	times                       []time.Time
}

// readMetadata fills in p's title, date, links and feeds from the whole document.
func readMetadata(p *page.Page, doc *html.Node, load SheetLoader) *metadata {
	m := &metadata{
		page: p, load: load, base: &url.URL{}, links: map[page.Link]bool{}, classes: newClassIndex(),
		symbols: map[string]*html.Node{},
	}
	if base, err := url.Parse(p.URL); err == nil {
		m.base = base
	}
	m.walk(doc)
	// Several dates are those of a list's entries, not the page's own.
	if len(m.times) == 1 {
		m.marked = cmp.Or(m.marked, m.times[0])
	}
	p.Published = cmp.Or(p.Published, m.published, m.linked.Published, m.marked, m.modified, m.linked.Modified)
	return m
}

func (m *metadata) walk(parent *html.Node) {
	for n := parent.FirstChild; n != nil; n = n.NextSibling {
		if n.Type != html.ElementNode {
			continue
		}
		m.classes.of(attr(n, "class"))
		if n.Namespace == "" {
			m.element(n)
			m.walk(n)
		} else {
			m.addSymbols(n)
		}
	}
}

// addSymbols notes the pictures in an SVG that others can use by their ids.
func (m *metadata) addSymbols(n *html.Node) {
	if id := attr(n, "id"); id != "" {
		m.symbols["#"+id] = n
	}
	for c := range n.ChildNodes() {
		if c.Data == "symbol" || c.Data == "defs" || c.Data == "svg" {
			m.addSymbols(c)
		}
	}
}

// mountIDs holds the ids of the elements that frameworks draw into.
var mountIDs = []string{"root", "app", "__next", "__nuxt", "___gatsby", "svelte"}

func (m *metadata) element(n *html.Node) {
	switch n.DataAtom {
	case atom.Title:
		m.page.Title = cmp.Or(m.page.Title, sourceText(n))
	case atom.Base:
		if base, err := m.base.Parse(attr(n, "href")); err == nil && !m.hasBase {
			m.base = base
			m.hasBase = true
		}
	case atom.A, atom.Area:
		if href := attr(n, "href"); href != "" {
			m.addLink(href, linkText(n))
		}
	case atom.Frame, atom.Iframe:
		m.addLink(attr(n, "src"), line.Collapse(attr(n, "title")))
	case atom.Link:
		m.headLink(n)
	case atom.Style:
		m.style(n)
	case atom.Meta:
		m.meta(n)
	case atom.Time:
		m.time(n)
	case atom.Script:
		m.script(n)
	case atom.Noscript:
		m.noscripts = append(m.noscripts, n)
	default:
		if n.Data == "app-root" || slices.Contains(mountIDs, attr(n, "id")) {
			m.mountPoint = m.mountPoint || !holdsText(n)
			m.addScript(attr(n, "data-page")) // where Inertia keeps a page's data
			return
		}
		for _, a := range n.Attr {
			if strings.HasPrefix(a.Val, `{"`) && containsAny(a.Key, "price", "pricing", "cost", "plan") {
				m.addScript(a.Val)
			}
		}
	}
}

func holdsText(n *html.Node) bool {
	for c := range n.ChildNodes() {
		if c.Type == html.TextNode && strings.TrimSpace(c.Data) != "" || !isUnseen(c.DataAtom) && holdsText(c) {
			return true
		}
	}
	return false
}

func linkText(n *html.Node) string {
	if text := sourceText(n); text != "" {
		return text
	}
	text := cmp.Or(attr(n, "aria-label"), attr(n, "title"), attr(n, "alt"))
	for c := n.FirstChild; c != nil && text == ""; c = c.NextSibling {
		text = attr(c, "alt")
	}
	return line.Collapse(text)
}

// resolve returns href as an absolute URL, or "" if it leads to no document. Only a file may link to files.
func (m *metadata) resolve(href string) string {
	href = strings.TrimSpace(href)
	u, err := m.base.Parse(href)
	if href == "" || err != nil {
		return ""
	}
	if u.Scheme == "http" || u.Scheme == "https" || u.Scheme == "file" && strings.HasPrefix(m.page.URL, "file:") {
		return u.String()
	}
	return ""
}

func (m *metadata) addLink(href, text string) {
	link := page.Link{URL: m.resolve(href), Text: text}
	if link.URL != "" && !m.links[link] {
		m.links[link] = true
		m.page.Links = append(m.page.Links, link)
	}
}

func (m *metadata) headLink(n *html.Node) {
	rel := strings.ToLower(attr(n, "rel"))
	href := attr(n, "href")
	preloadsScript := strings.Contains(rel, "preload") && attr(n, "as") == "script" || rel == "modulepreload"
	if preloadsScript || containsAny(href, "/_next/", "/_nuxt/") {
		m.scripted = true
	}
	switch {
	case rel == "canonical":
		m.page.Canonical = cmp.Or(m.page.Canonical, m.resolve(href))
	case strings.Contains(rel, "alternate"):
		isFeed := containsAny(strings.ToLower(attr(n, "type")), "rss+xml", "atom+xml")
		if feed := m.resolve(href); isFeed && feed != "" && !slices.Contains(m.page.Feeds, feed) {
			m.page.Feeds = append(m.page.Feeds, feed)
		}
	case appliesSheet(n, rel):
		m.loadSheet(href)
	}
}

// appliesSheet reports whether a link is to a sheet for the screen, if only once its onload has switched it on.
func appliesSheet(link *html.Node, rel string) bool {
	if attr(link, "onload") != "" {
		return strings.Contains(rel, "stylesheet") || attr(link, "as") == "style"
	}
	_, disabled := lookup(link, "disabled")
	return strings.Contains(rel, "stylesheet") && !disabled && style.MatchesMedia(attr(link, "media"))
}

func (m *metadata) loadSheet(href string) {
	if m.load == nil {
		return
	}
	if address := m.resolve(href); address != "" {
		m.sheets = append(m.sheets, m.load(address)...)
	}
}

func (m *metadata) style(n *html.Node) {
	if n.FirstChild == nil || !style.MatchesMedia(attr(n, "media")) {
		return
	}
	sheet := style.Parse(n.FirstChild.Data)
	for _, href := range sheet.Imports {
		m.loadSheet(href)
	}
	m.sheets = append(m.sheets, sheet)
}

func (m *metadata) meta(n *html.Node) {
	content := attr(n, "content")
	name := cmp.Or(attr(n, "property"), attr(n, "name"), attr(n, "itemprop"), attr(n, "http-equiv"))
	if inPart(n) {
		return
	}
	switch strings.ToLower(name) {
	case "article:published_time", "datepublished", "date", "pubdate", "publish_date", "dc.date", "dc.date.issued",
		"dcterms.date", "dcterms.issued", "citation_publication_date":
		m.published = cmp.Or(m.published, value.Timestamp(content))
	case "article:modified_time", "og:updated_time", "datemodified", "dcterms.modified":
		m.modified = cmp.Or(m.modified, value.Timestamp(content))
	case "refresh":
		if _, target, ok := strings.Cut(content, "="); ok {
			m.addLink(strings.Trim(target, `'" `), "")
		}
	}
}

// inPart reports whether microdata puts n within a video, a review or the like, whose date is not the page's.
func inPart(n *html.Node) bool {
	for up := range n.Ancestors() {
		if schemaType := attr(up, "itemtype"); schemaType != "" {
			return embedded.IsPart(schemaType) && up.DataAtom != atom.Html && up.DataAtom != atom.Body
		}
	}
	return false
}

func (m *metadata) time(n *html.Node) {
	date := value.Timestamp(cmp.Or(attr(n, "datetime"), sourceText(n)))
	_, pubdate := lookup(n, "pubdate")
	switch {
	case date.IsZero(), inPart(n):
	case pubdate || attr(n, "itemprop") == "datePublished":
		m.marked = cmp.Or(m.marked, date)
	case len(m.times) < 2 && !slices.Contains(m.times, date) && inContent(n):
		m.times = append(m.times, date)
	}
}

func (m *metadata) script(n *html.Node) {
	isLinkedData := strings.HasPrefix(strings.ToLower(attr(n, "type")), "application/ld+json")
	m.scripted = m.scripted || !isLinkedData
	switch {
	case n.FirstChild == nil:
	case isLinkedData:
		m.linked.Add(n.FirstChild.Data)
	default:
		m.addScript(n.FirstChild.Data)
	}
}

func (m *metadata) addScript(text string) {
	if text != "" {
		m.scripts = append(m.scripts, text)
	}
}
