package webpage

import (
	"bytes"
	"cmp"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/foray/foray/internal/domain/page"
	"github.com/foray/foray/internal/source/fetch"
)

const (
	// maxStubBytes is the most text of a page that is only there to send its visitor on.
	maxStubBytes = 400
	// maxRefreshSeconds is the longest wait of such a page. A longer one is a timeout on a page that is meant to be read.
	maxRefreshSeconds = 10
)

var (
	// refreshContent matches the content of a refresh: its whole seconds, and its address.
	refreshContent = regexp.MustCompile(`(?i)^\s*(\d*)[\d.]*\s*[;,\s]\s*(?:url\s*=\s*)?['"]?([^'"]+)`)
	asksToWait     = regexp.MustCompile(`(?i)redirect|(?:has|have|'ve) moved|one moment|please wait|\bloading\b`)
	announcesMove  = regexp.MustCompile(`(?i)^(?:please wait\W*)?(?:you (?:are being|will be) )?redirect(?:ing|ed)\b`)
)

// redirectTarget returns where an HTML page sends its visitor by a refresh or a script, or "".
// computed says that a script does so, to an address that only running it would tell.
// p is what was extracted of it, or nil. A page with content of its own is left only by a refresh without delay.
func redirectTarget(resp fetch.Response, p *page.Page) (target string, computed bool) {
	if !fetch.IsHTML(resp.ContentType, resp.Body) {
		return "", false
	}
	found := scanRedirects(resp.Body, isStub(p))
	if found.script.conditional && hasContent(p) {
		found.script = departure{}
	}
	href := cmp.Or(found.refresh, found.script.target)
	if href == "" {
		return "", found.script.leaves
	}
	return otherPage(resp.URL, found.base, href), false
}

// otherPage returns href as an absolute URL, or "" if it leads to no other web page.
func otherPage(pageURL, baseHref, href string) string {
	address, err := url.Parse(pageURL)
	if err != nil {
		return ""
	}
	base, err := address.Parse(baseHref)
	if err != nil {
		return ""
	}
	target, err := base.Parse(strings.TrimSpace(href))
	if err != nil || target.Scheme != "http" && target.Scheme != "https" {
		return ""
	}
	target.Fragment = ""
	if target.String() == address.String() {
		return ""
	}
	return target.String()
}

func isStub(p *page.Page) bool {
	if p == nil {
		return true
	}
	size := 0
	for _, b := range p.Blocks {
		size += len(b.Text)
	}
	return size <= maxStubBytes
}

// hasContent reports whether a page says something other than that its visitor is being sent on.
func hasContent(p *page.Page) bool {
	return p != nil && len(p.Blocks) > 0 && (hasPrice(p.Text()) || !asksToWait.MatchString(p.Text()))
}

// isDeadEnd reports whether a page says that it redirects, and has not even a link to follow.
func isDeadEnd(p *page.Page) bool {
	return isStub(p) && len(p.Links) == 0 && announcesMove.MatchString(p.Text())
}

// redirects holds the first address of each kind in a page's source, as written.
type redirects struct {
	base, refresh string
	script        departure
}

// scanRedirects reads all of a stub, and only the head of any other page.
func scanRedirects(source []byte, stub bool) (found redirects) {
	scripts := newScript()
	var onload string
	tokens := html.NewTokenizer(bytes.NewReader(source))
	for kind := tokens.Next(); kind != html.ErrorToken; kind = tokens.Next() {
		if kind != html.StartTagToken && kind != html.SelfClosingTagToken {
			continue
		}
		tag := tokens.Token()
		switch {
		case tag.DataAtom == atom.Base:
			found.base = cmp.Or(found.base, attribute(tag, "href"))
		case tag.DataAtom == atom.Meta && strings.EqualFold(attribute(tag, "http-equiv"), "refresh"):
			found.refresh = cmp.Or(found.refresh, refreshTarget(attribute(tag, "content"), stub))
		case tag.DataAtom == atom.Body && !stub:
			return found
		case tag.DataAtom == atom.Body:
			onload = attribute(tag, "onload")
		case tag.DataAtom == atom.Script && stub:
			tokens.Next()
			scripts.follow(string(tokens.Text()))
		}
	}
	scripts.follow(onload)
	found.script = scripts.departure
	return found
}

func attribute(tag html.Token, name string) string {
	for _, a := range tag.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

func refreshTarget(content string, stub bool) string {
	match := refreshContent.FindStringSubmatch(content)
	if match == nil {
		return ""
	}
	seconds, err := strconv.Atoi("0" + match[1])
	if err != nil || seconds > maxRefreshSeconds || seconds > 0 && !stub {
		return ""
	}
	return match[2]
}
