package mailbox

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"

	"github.com/foray/foray/internal/config/team"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

var (
	notWritten = cascadia.MustCompile(`head, style, script, blockquote, .gmail_quote, .gmail_signature, .yahoo_quoted, ` +
		`.moz-cite-prefix, .moz-signature, .protonmail_quote, #Signature, #ms-outlook-mobile-signature, [hidden]`)
	// Outlook puts the earlier message after these, and not inside anything.
	endsWritten = cascadia.MustCompile(`hr, #appendonsend, #divRplyFwdMsg`)
	startsLine  = cascadia.MustCompile(`p, div, li, tr, h1, h2, h3, table`)
)

// textOfHTML returns a message's text without what its markup shows to be quoted, or a signature.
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
	var walk func(*html.Node) (ended bool)
	walk = func(n *html.Node) bool {
		switch {
		case n.Type == html.TextNode:
			text.WriteString(strings.ReplaceAll(n.Data, "\n", " "))
		case endsWritten.Match(n):
			return true
		case notWritten.Match(n):
			text.WriteString("\n>\n")
			return false
		case n.Type == html.ElementNode && n.Data == "br":
			text.WriteString("\n")
		case startsLine.Match(n):
			breakLine()
			defer breakLine()
		}
		return slices.ContainsFunc(slices.Collect(n.ChildNodes()), walk)
	}
	walk(root)
	return text.String()
}

var (
	// endOfReply matches a line after which all is a signature, or an earlier message that has no quote marks.
	endOfReply = regexp.MustCompile(`(?i)^(--|—|[_=*-]{5,}|-{2,}.*-{2,}|begin forwarded message:|` +
		`(sent (from|with|via)|get outlook for|envoyé de|enviado d|von meinem) .{1,60}|` +
		`\*?(from|von|de|da|van|差出人|发件人) ?[:：]\*? ?.*(@|foray).*)$`)
	// attribution matches the words before a quotation, which a client may have wrapped.
	attribution = regexp.MustCompile(`(?i)(\d.*(wrote|schrieb|a écrit|escribió|escreveu|ha scritto|schreef|写道)|` +
		`\d.*<[^ ]+@[^ ]+ ?>|@.*(wrote|writes)).*[:：]$`)
	opensAttribution = regexp.MustCompile(`(?i)^(on|am|le|el|em|il|op) .*\d\d?[:h.]\d\d`)
	greeting         = regexp.MustCompile(`(?i)^(hi|hello|hey|dear|hallo|bonjour|hola)\b[^,.!?]{0,20}[,!.]?$`)
	signOff          = regexp.MustCompile(`(?i)^((many )?thanks|thank you|thx|cheers|((best|kind|warm) )?regards|best|` +
		`sincerely|viele grüße|cordialement|saludos)[,.!]?$`)
)

// written returns the first paragraph that a reply's sender wrote, as lines. Whatever follows that
// cannot be told from a signature. name is the sender's, with which they may have signed.
func written(text, name string) (paragraph []string) {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = strings.Join(strings.FieldsFunc(line, isBlank), " ")
	}
	for i := 0; i < len(lines); i++ {
		line := lines[i]
		skip := attributionAt(lines[i:])
		begun := len(paragraph) > 0
		switch {
		case line == "" || strings.HasPrefix(line, ">") || skip > 0:
			if begun {
				return paragraph
			}
			i += max(0, skip-1) // the reply may be below the quotation
		case strings.Contains(line, team.ReplyMarker) || endOfReply.MatchString(line) || signOff.MatchString(line):
			return paragraph
		case begun && isName(line, name):
			return paragraph
		case begun || !greeting.MatchString(line):
			paragraph = append(paragraph, line)
		}
	}
	return paragraph
}

func isBlank(r rune) bool {
	return unicode.IsSpace(r) || unicode.IsControl(r) || r == '\u200b' || r == '\ufeff'
}

// attributionAt returns how many of the first lines are the words before a quotation.
func attributionAt(lines []string) int {
	for n := 1; n <= min(len(lines), 3); n++ {
		if attribution.MatchString(strings.Join(lines[:n], " ")) {
			return n
		}
		if !opensAttribution.MatchString(lines[0]) {
			break
		}
	}
	return 0
}

// isName reports whether all of a line's words are among those of a name.
func isName(line, name string) bool {
	words := func(s string) []string {
		return strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	}
	own, said := words(name), words(line)
	return len(said) > 0 && !slices.ContainsFunc(said, func(word string) bool { return !slices.Contains(own, word) })
}

var (
	// An approval stands alone, since any further word may be a condition.
	approval  = regexp.MustCompile(`(?i)^["“*]?(approved?|i approve|yes)["”*]?([,.!]? (thanks|thank you))?[.!]*$`)
	rejection = regexp.MustCompile(`(?i)^["“*]?(?:(?:reject(?:ed)?|i reject)["”*]?(?:$|[ ,.:;!–—-]+)|no(?:$|[,.:;!]+ ?))(.*)$`)
)

// answerOf returns what a reply says to a wait. shownWhole says that its notice had all that an approval allows.
func answerOf(l letter, w *forayv1.Wait, shownWhole bool) (verdict forayv1.Verdict, text string, _ error) {
	text = strings.Join(written(l.text, l.fromName), " ")
	switch {
	case text == "":
		return 0, "", errors.New("it has no text of yours (write above the quoted notice)")
	case w.Kind == forayv1.WaitKind_WAIT_KIND_QUESTION:
		n, err := strconv.Atoi(strings.TrimSuffix(text, "."))
		if err == nil && shownWhole && n >= 1 && n <= len(w.Choices) && !slices.Contains(w.Choices, text) {
			text = w.Choices[n-1]
		}
		return forayv1.Verdict_VERDICT_ANSWERED, text, nil
	case approval.MatchString(text) && shownWhole:
		return forayv1.Verdict_VERDICT_APPROVED, "", nil
	case approval.MatchString(text):
		return 0, "", errors.New("the notice could not show all that you would approve (open it in foray)")
	case rejection.MatchString(text):
		return forayv1.Verdict_VERDICT_REJECTED, rejection.FindStringSubmatch(text)[1], nil
	}
	return 0, "", errors.New(`it is neither the one word "approve", with a blank line after it, nor "reject" and a reason`)
}
