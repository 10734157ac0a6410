package mailbox

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/foray/foray/internal/config/team"
)

var (
	// endOfReply matches a line after which all is a signature, or an earlier message that has no quote marks.
	endOfReply = regexp.MustCompile(`(?i)^(--|—|[_=*-]{5,}|-{2,}.*-{2,}|begin forwarded message:|` +
		`(sent (from|with|via)|get outlook for|envoyé de|enviado d|inviato da|von meinem) .{1,60}|` +
		`\*?(from|von|de|da|van|差出人|发件人) ?[:：]\*? ?.*(@|foray).*)$`)
	// attribution matches the words before a quotation, which a client may have wrapped.
	attribution = regexp.MustCompile(`(?i)(\d.*(wrote|schrieb|a écrit|escribió|escreveu|ha scritto|schreef|写道)|` +
		`\d.*<[^ ]+@[^ ]+ ?>|@.*(wrote|writes)).*[:：]$`)
	opensAttribution = regexp.MustCompile(`(?i)^(on|am|le|el|em|il|op) .*(\d\d?[:h.]\d\d|\b20\d\d\b)`)
	datedLeadIn      = regexp.MustCompile(`(\d[:.]\d\d|\b20\d\d|@|^(?i:foray) \pL+).*[:：]$`)
	greeting         = regexp.MustCompile(`(?i)^(hi|hello|hey|dear|hallo|bonjour|hola)\b[^,.!?]{0,20}[,!.]?$`)
	signOff          = regexp.MustCompile(`(?i)^((many )?thanks|thank you|thx|cheers|((best|kind|warm) )?regards|` +
		`(all the )?best|sincerely|(viele|beste) grüße|mit freundlichen grüßen|cordialement|saludos)[,.!]?$`)
)

// written returns the paragraphs that a reply's sender wrote. All but the first may
// be a signature. name is the sender's, with which they may have signed.
func written(text, name string) (paragraphs []string) {
	for paragraph := range strings.SplitSeq(strings.Join(writtenLines(text, name), "\n"), "\n\n") {
		if words := strings.Fields(paragraph); len(words) > 0 {
			paragraphs = append(paragraphs, strings.Join(words, " "))
		}
	}
	return paragraphs
}

// linesOf returns a text's lines with their white space collapsed.
func linesOf(text string) []string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = strings.Join(strings.FieldsFunc(line, isBlank), " ")
	}
	return lines
}

func writtenLines(text, name string) (kept []string) {
	lines := linesOf(text)
	for i := 0; i < len(lines); i++ {
		line := lines[i]
		skip := attributionAt(lines[i:])
		begun := len(kept) > 0
		switch {
		case strings.HasPrefix(line, ">") || skip > 0:
			if begun {
				return kept
			}
			i += max(0, skip-1) // the reply may be below the quotation
		case strings.Contains(line, team.ReplyMarker) || endOfReply.MatchString(line) || isSignOff(line, name):
			return kept
		case begun && isName(line, name):
			return kept
		case begun || line != "" && !greeting.MatchString(line):
			kept = append(kept, line)
		}
	}
	return kept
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
	// In any language, they have a date or an address, and end in a colon.
	if datedLeadIn.MatchString(lines[0]) {
		next := slices.IndexFunc(lines[1:], func(line string) bool { return line != "" })
		if next >= 0 && strings.HasPrefix(lines[1+next], ">") {
			return 1
		}
	}
	return 0
}

// isSignOff reports whether a line is such as "Thanks," or "Thanks, Ann".
func isSignOff(line, name string) bool {
	words, signer, _ := strings.Cut(line, ", ")
	return signOff.MatchString(words) && (signer == "" || isName(signer, name))
}

// isName reports whether all of a line's words are among those of a name.
func isName(line, name string) bool {
	separates := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	words := func(s string) []string { return strings.FieldsFunc(strings.ToLower(s), separates) }
	own, said := words(name), words(line)
	return len(said) > 0 && !slices.ContainsFunc(said, func(word string) bool { return !slices.Contains(own, word) })
}
