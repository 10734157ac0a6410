package mailbox

import (
	"strings"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
)

var (
	invisible = cascadia.MustCompile(`head, style, script, [hidden]`)
	quotation = cascadia.MustCompile(`blockquote, .gmail_quote, .yahoo_quoted, .moz-cite-prefix, .protonmail_quote`)
	// Outlook puts the earlier message after the last three, and not inside anything.
	endsReply = cascadia.MustCompile(`.gmail_signature, .moz-signature, #Signature, #ms-outlook-mobile-signature, ` +
		`hr, #appendonsend, #divRplyFwdMsg`)
	startsLine = cascadia.MustCompile(`p, div, li, tr, h1, h2, h3, table`)
)

// textOfHTML returns a message as plain text, with a bare > for each quotation and dashes before a signature.
func textOfHTML(markup string) string {
	root, err := html.Parse(strings.NewReader(markup))
	if err != nil {
		return ""
	}
	var text strings.Builder
	breakLine := func() {
		if !strings.HasSuffix(strings.TrimRight(text.String(), " "), "\n") {
			text.WriteString("\n")
		}
	}
	var walk func(*html.Node)
	walk = func(n *html.Node) {
		switch {
		case n.Type == html.TextNode:
			text.WriteString(strings.ReplaceAll(n.Data, "\n", " "))
		case endsReply.Match(n):
			text.WriteString("\n--\n")
		case invisible.Match(n):
			return
		case quotation.Match(n):
			text.WriteString("\n>\n")
			return
		case n.Type == html.ElementNode && n.Data == "br":
			text.WriteString("\n")
		case startsLine.Match(n):
			breakLine()
			defer breakLine()
		}
		for child := range n.ChildNodes() {
			walk(child)
		}
	}
	walk(root)
	return text.String()
}
