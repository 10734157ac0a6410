package discovery

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/foray/foray/internal/domain/subject"
	"github.com/foray/foray/internal/text/cut"
	"github.com/foray/foray/internal/text/tidy"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Bounds on what a page can propose.
const (
	maxNameChars = 60
	maxNameWords = 6
	maxSiteBytes = 200
)

var trademarks = strings.NewReplacer("®", "", "™", "")

// twoSentences matches a stop inside a name, other than that of an abbreviation such as "Dr." or "Inc.".
var twoSentences = regexp.MustCompile(`\pL{5}[.!] \pL`)

// PlainName returns a proposed name as it may be used, or "" if it is too long or is not a name.
func PlainName(proposed string) string {
	name := cut.OneLine(tidy.Line(trademarks.Replace(proposed)))
	foreign := func(r rune) bool {
		return !inName(r) && !unicode.IsMark(r) && !strings.ContainsRune(" .,-&+!'’/_()・", r)
	}
	first, _ := utf8.DecodeRuneInString(name)
	tooLong := utf8.RuneCountInString(name) > maxNameChars || len(strings.Fields(name)) > maxNameWords
	if tooLong || !inName(first) || strings.ContainsFunc(name, foreign) || twoSentences.MatchString(name) {
		return ""
	}
	return name
}

func inName(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// PlainSite returns a proposed address without its login, query and fragment, or "" if it is no web address.
func PlainSite(proposed string) string {
	u, err := url.Parse(strings.TrimSpace(proposed))
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return ""
	}
	plain := &url.URL{Scheme: u.Scheme, Host: strings.ToLower(u.Host), Path: u.Path}
	if plain.Path == "/" {
		plain.Path = ""
	}
	if site := plain.String(); len(site) <= maxSiteBytes {
		return site
	}
	return ""
}

// nameWords returns a name's words without their case and punctuation.
func nameWords(name string) []string {
	return strings.FieldsFunc(subject.Fold(name), func(r rune) bool { return !inName(r) && r != '+' })
}

// nameKey is equal for "Book-Well" and "Bookwell".
func nameKey(name string) string { return strings.Join(nameWords(name), "") }

func namesOf(c *forayv1.Candidate) []string { return append([]string{c.Name}, c.Aliases...) }

func isCalled(c *forayv1.Candidate, name string) bool {
	key := nameKey(name)
	return slices.ContainsFunc(namesOf(c), func(own string) bool { return nameKey(own) == key })
}

func shareName(a, b *forayv1.Candidate) bool {
	return slices.ContainsFunc(namesOf(b), func(name string) bool { return isCalled(a, name) })
}

// extends reports whether one name is the other with more words, as "Acme" and "Acme Scheduler" are.
func extends(a, b string) bool {
	x, y := nameWords(a), nameWords(b)
	shorter := min(len(x), len(y))
	return slices.Equal(x[:shorter], y[:shorter])
}

func hostOf(site string) string {
	host, _, _ := strings.Cut(subject.SiteKey(site), "/")
	return host
}

func sameSite(a, b string) bool { return a != "" && subject.SiteKey(a) == subject.SiteKey(b) }

// holds reports whether inner is the site outer, or a path or subdomain of it.
func holds(outer, inner string) bool {
	key := subject.SiteKey(outer)
	return strings.HasPrefix(subject.SiteKey(inner)+"/", key+"/") || strings.HasSuffix(hostOf(inner), "."+key)
}

func nested(a, b string) bool { return a != "" && b != "" && (holds(a, b) || holds(b, a)) }

// sameOwner reports whether two candidates' sites are on one domain.
func sameOwner(a, b *forayv1.Candidate) bool {
	return a.Domain != "" && a.Domain == b.Domain || nested(a.Site, b.Site)
}

// sameProduct reports whether two candidates are one. A name alone never decides, since any site can claim any
// name. Nor does a domain, which may have two products.
func sameProduct(a, b *forayv1.Candidate) bool {
	return sameOwner(a, b) && shareName(a, b) || sameSite(a.Site, b.Site) && extends(a.Name, b.Name)
}

// isGiven reports whether a candidate is one of the subjects that the user named.
func (l *List) isGiven(c *forayv1.Candidate) bool {
	return slices.ContainsFunc(l.given, func(s *forayv1.Subject) bool {
		named := &forayv1.Candidate{Name: s.Name, Site: s.Site, Aliases: s.Aliases}
		if s.Site == "" || c.Site == "" {
			return shareName(named, c)
		}
		atItsSite := func(site string) bool { return sameSite(s.Site, site) }
		onItsDomain := c.Domain != "" && holds(c.Domain, s.Site) && shareName(named, c)
		return sameProduct(named, c) || onItsDomain || slices.ContainsFunc(sitesOf(c), atItsSite)
	})
}

func sitesOf(c *forayv1.Candidate) []string { return append([]string{c.Site}, c.OtherSites...) }

// isExcluded reports whether the study leaves a candidate out by its name or its site.
func (l *List) isExcluded(c *forayv1.Candidate) bool {
	return slices.ContainsFunc(l.find.Exclude, func(entry string) bool {
		return isCalled(c, entry) || slices.ContainsFunc(sitesOf(c), func(site string) bool {
			return site != "" && holds(entry, site)
		})
	})
}
