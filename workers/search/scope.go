package search

import (
	"errors"
	"net/netip"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/publicsuffix"

	"github.com/foray/foray/internal/source/fetch"
	"github.com/foray/foray/internal/text/token"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// parseWeb returns an http or https URL without its fragment, or nil.
func parseWeb(raw string) *url.URL {
	u, err := url.Parse(raw)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || len(raw) > maxURLBytes {
		return nil
	}
	u.Fragment = ""
	u.RawFragment = ""
	return u
}

// identity is the same for the usual spellings of one page's address.
func identity(u *url.URL) string {
	p := u.Path
	if name := path.Base(p); name == "index.html" || name == "index.htm" || name == "index.php" {
		p = strings.TrimSuffix(p, name)
	}
	id := fetch.Domain(u.Host) + strings.TrimSuffix(p, "/")
	if u.RawQuery == "" {
		return id
	}
	if query := untracked(u).Query(); len(query) > 0 {
		id += "?" + query.Encode()
	}
	return id
}

// rules are a study's allow and deny lists.
type rules struct {
	allow, deny []string
	// named holds the sites that the user named.
	named []*url.URL
}

func (s *searcher) rulesOf(brief *forayv1.Brief) rules {
	r := rules{allow: slices.Clone(brief.GetRules().GetAllow()), deny: brief.GetRules().GetDeny()}
	for _, source := range append([]string{brief.GetSubject().GetSite()}, brief.GetSources()...) {
		if u := parseWeb(source); u != nil {
			r.named = append(r.named, u)
		}
	}
	if len(r.allow) == 0 {
		return r
	}
	for _, u := range r.named {
		if !brief.GetFoundSite() || u.String() != brief.GetSubject().GetSite() {
			r.allow = append(r.allow, u.Host)
		}
	}
	if brief.GetRules().GetWikipedia() {
		r.allow = append(r.allow, "wikipedia.org")
		if u := parseWeb(s.cfg.WikipediaURL); u != nil {
			r.allow = append(r.allow, u.Host)
		}
	}
	return r
}

func (r rules) permit(u *url.URL) error {
	if fetch.MatchDomain(u.Host, r.deny...) {
		return errors.New(u.Host + " is on the study's deny list")
	}
	if len(r.allow) > 0 && !fetch.MatchDomain(u.Host, r.allow...) {
		return errors.New(u.Host + " is not on the study's allow list")
	}
	return nil
}

const noticeTooOld = "Some documents are older than the study's max_age, and were left out."

// tooOld reports whether the study's age limit leaves out a page that was read at the given time.
func tooOld(brief *forayv1.Brief, published, read time.Time) bool {
	limit := brief.GetRules().GetMaxAge().AsDuration()
	return limit > 0 && !published.IsZero() && read.Sub(published) > limit
}

// site is a part of the web that is crawled.
type site struct {
	start *url.URL
	// dir is the start's folder, with a slash at each end.
	dir string
	// own says that it is the subject's, and not a source shared by all subjects.
	own bool
	// whole allows crawling the rest of the domain, because it bears the subject's name.
	// Elsewhere, other paths and hosts may be those of other subjects.
	whole bool
}

// fileExtension tells a file from a folder with a dot in its name, such as v1.2 or acme.io.
var fileExtension = regexp.MustCompile(
	`(?i)\.([sx]?html?|php|aspx?|jsp|cgi|md|txt|pdf|docx|xlsx|pptx|[ct]sv|xml|rss|atom|gz)$`)

func newSite(start *url.URL, own bool, subjectNames names) *site {
	dir := start.Path
	if ext := fileExtension.FindString(dir); ext != "" && own && subjectNames.in(path.Base(dir)) {
		dir = strings.TrimSuffix(dir, ext) // the pages beside acme.html are those of others
	} else if ext != "" {
		dir = path.Dir(dir)
	}
	return &site{start: start, dir: strings.TrimSuffix(dir, "/") + "/", own: own, whole: own && subjectNames.own(start)}
}

func port(u *url.URL) string {
	if p := u.Port(); p != "80" && p != "443" {
		return p
	}
	return ""
}

// under reports whether u is at or below the start.
func (s *site) under(u *url.URL) bool {
	if s.dir == "/" {
		return port(u) == port(s.start) && fetch.MatchDomain(u.Host, s.start.Host)
	}
	inDir := u.Path == s.start.Path || strings.HasPrefix(path.Clean("/"+u.Path)+"/", s.dir)
	return inDir && fetch.Domain(u.Host) == fetch.Domain(s.start.Host)
}

func (s *site) holds(u *url.URL) bool {
	return s.under(u) || s.whole && port(u) == port(s.start) && fetch.SameSite(u.Host, s.start.Host)
}

// names holds the words of a subject's name and of each alias. It is empty for a plain goal.
type names [][]string

func namesOf(subject *forayv1.Subject) (n names) {
	for _, name := range append([]string{subject.GetName()}, subject.GetAliases()...) {
		if words := token.Split(name); len(words) > 0 {
			n = append(n, words)
		}
	}
	return n
}

// in reports whether any of texts has a name, as whole words.
func (n names) in(texts ...string) bool {
	for _, text := range texts {
		words := token.Split(text)
		for i := range words {
			for _, name := range n {
				if slices.Equal(head(words[i:], len(name)), name) || words[i] == strings.Join(name, "") {
					return true
				}
			}
		}
	}
	return false
}

// label returns "acmehealth" for docs.acme-health.co.uk, and "" for an IP address.
func label(u *url.URL) string {
	if _, err := netip.ParseAddr(u.Hostname()); err == nil {
		return ""
	}
	domain, _ := publicsuffix.EffectiveTLDPlusOne(strings.ToLower(u.Hostname())) // empty for a bare name
	first, _, _ := strings.Cut(domain, ".")
	return strings.ReplaceAll(first, "-", "")
}

// own reports whether u's domain is exactly a name.
func (n names) own(u *url.URL) bool {
	l := label(u)
	return slices.ContainsFunc(n, func(name []string) bool { return l == strings.Join(name, "") })
}

// resemble reports whether u's domain could be that of a company with one of the
// names: it starts or ends with the name, or is the first word of it.
func (n names) resemble(u *url.URL) bool {
	l := label(u)
	return slices.ContainsFunc(n, func(name []string) bool {
		joined := strings.Join(name, "")
		affixed := len(joined) >= 4 && (strings.HasPrefix(l, joined) || strings.HasSuffix(l, joined))
		return l == joined || l == name[0] || affixed
	})
}
