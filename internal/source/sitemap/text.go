package sitemap

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/foray/foray/internal/source/extract/line"
)

// maxSummary caps an item's text, in characters. The rest is behind its link.
const maxSummary = 2000

// plain returns what a reader sees of an element, on one line. Atom says
// whether it holds HTML; in RSS it may always.
func (e element) plain() string {
	text := e.Text
	holdsElements := strings.Contains(e.Inner, "</") && !strings.Contains(e.Inner, "<![CDATA[")
	switch {
	case e.Type == "xhtml", holdsElements:
		text = stripTags(e.Inner)
	case strings.Contains(e.Type, "html"), e.XMLName.Space != atomSpace:
		text = stripTags(text)
	}
	isBlank := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }
	return shorten(strings.Join(strings.FieldsFunc(text, isBlank), " "))
}

// shorten cuts text to maxSummary characters.
func shorten(text string) string {
	runes := []rune(text)
	if len(runes) <= maxSummary {
		return text
	}
	// Cutting at a space keeps "$1,500" from becoming "$1,5".
	text = string(runes[:maxSummary])
	if space := strings.LastIndexByte(text, ' '); space > len(text)/2 {
		text = text[:space]
	}
	return text + " …"
}

var (
	unseenTags = []atom.Atom{atom.Script, atom.Style, atom.Iframe, atom.Noscript}
	strikeTags = []atom.Atom{atom.S, atom.Del, atom.Strike}
	inlineTags = []atom.Atom{
		atom.A, atom.B, atom.I, atom.U, atom.Em, atom.Strong, atom.Span, atom.Code, atom.Small, atom.Abbr, atom.Mark,
	}
)

// stripTags returns the visible text of HTML, with a space for each tag that is not inline.
func stripTags(markup string) string {
	var out line.Builder
	hidden := false
	// struck counts the open elements that strike text out, and struckFrom is where the first of them starts.
	struck, struckFrom := 0, 0
	tokens := html.NewTokenizer(strings.NewReader(markup))
	for kind := tokens.Next(); kind != html.ErrorToken; kind = tokens.Next() {
		raw := string(tokens.Raw())
		token := tokens.Token()
		switch tag := token.DataAtom; {
		case kind == html.TextToken && hidden:
		case kind == html.TextToken:
			out.Write(token.Data)
		case kind == html.StartTagToken && tag == 0 && !strings.ContainsAny(token.Data, ":-"):
			out.Write(raw) // no HTML element, so text such as List<T>
		case slices.Contains(unseenTags, tag):
			hidden = kind == html.StartTagToken
		case slices.Contains(strikeTags, tag) && kind == html.StartTagToken:
			if struck == 0 {
				struckFrom = out.Len()
			}
			struck++
			out.Space()
		case slices.Contains(strikeTags, tag) && kind == html.EndTagToken && struck > 0:
			struck--
			if struck == 0 {
				out.Strike(struckFrom)
			}
			out.Space()
		case !slices.Contains(inlineTags, tag):
			out.Space()
		}
	}
	if struck > 0 {
		out.Strike(struckFrom)
	}
	return out.Take()
}
