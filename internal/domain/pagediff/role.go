package pagediff

import (
	"net/url"
	"path"
	"regexp"
	"strings"

	"github.com/foray/foray/internal/domain/page"
	"github.com/foray/foray/internal/text/tidy"
)

// Role is what a page is for. A page that has one is watched whatever is asked.
type Role int

// The roles. Pricing is for plans too.
const (
	NoRole Role = iota
	Pricing
	Terms
	Releases
)

// roleNames match all of a name, but for a word or two on either side, such as the vendor's.
var roleNames = []struct {
	role Role
	name *regexp.Regexp
}{
	{Pricing, shortName(`pricing|prices?|price ?list|plans|editions|fees|rate card|tariffs?|preise|preisliste|tarife?|`+
		`tarifs|precios|planes|tarifas|prezzi|preços|planos|prijzen`, `价格|定价|套餐|料金|価格`)},
	{Terms, shortName(`terms|tos|eula|sla|msa|dpa|(?:services?|subscription|level|license|licence) agreement|agb|`+
		`nutzungsbedingungen|cg[uv]|conditions|términos|terminos|condiciones|termini|termos|voorwaarden`, `条款|協議|协议|規約`)},
	{Releases, shortName(`change ?log|changes|releases?|release ?notes|what ?s ?new|product updates|version history|`+
		`versionshinweise|neuerungen|nouveautés|nouveautes|novedades`, `更新日志|更新記録|リリースノート|更新履歴`)},
}

func shortName(spaced, unspaced string) *regexp.Regexp {
	return regexp.MustCompile(`^(?:\S+ ){0,2}(?:` + spaced + `)(?: \S+){0,2}$|^\S{0,8}(?:` + unspaced + `)\S{0,4}$`)
}

var (
	notWord = regexp.MustCompile(`[^\pL\pN]+`)
	// titleBreak parts a page's own name from its site's.
	titleBreak = regexp.MustCompile(` [|·–—-] |: `)
	// article matches the path of a page that only writes about its topic.
	article = regexp.MustCompile(`(?i)/(?:blog|posts?|articles?|tags?|category|glossary|community|forum)/.`)
)

func roleOfNames(names ...string) Role {
	for _, name := range names {
		name = strings.TrimSpace(notWord.ReplaceAllString(tidy.Fold(name), " "))
		for _, r := range roleNames {
			if r.name.MatchString(name) {
				return r.role
			}
		}
	}
	return NoRole
}

// RoleOfLink judges a page that has not been read, by its address and the texts of the links to it.
func RoleOfLink(address string, labels ...string) Role {
	u, err := url.Parse(address)
	if err != nil || IsArticle(address) {
		return NoRole
	}
	name := strings.TrimSuffix(strings.TrimSuffix(u.Path, path.Ext(u.Path)), "/index")
	return roleOfNames(append([]string{path.Base(name)}, labels...)...)
}

// IsArticle reports whether an address is that of a post or the like, which only writes about its topic.
func IsArticle(address string) bool {
	u, err := url.Parse(address)
	return err == nil && u.Scheme != "file" && article.MatchString(u.Path)
}

// RoleOf judges a page by its address, its title and its first heading, or else by its cards of prices.
func RoleOf(p *page.Page) Role {
	labels := titleBreak.Split(p.Title, -1)
	if len(p.Blocks) > 0 && p.Blocks[0].Level > 0 {
		labels = append(labels, p.Blocks[0].Text)
	}
	if role := RoleOfLink(p.URL, labels...); role != NoRole {
		return role
	}
	priced := map[string]bool{}
	for _, b := range p.Blocks {
		if b.Card != "" && !priced[b.Card] && isPriceLine(b.Text) {
			priced[b.Card] = true
		}
	}
	if !IsArticle(p.URL) && len(priced) > 1 {
		return Pricing
	}
	return NoRole
}
