package mailbox

import (
	"regexp"
	"strings"

	"github.com/foray/foray/internal/config/team"
)

// wrappedBytes is the length from which a line may have been broken by a client, so that the next begins no sentence.
const wrappedBytes = 55

var (
	// condition matches the start of a condition or a postscript, a greeting that runs on into one, and any price.
	condition = regexp.MustCompile(`(?i)^\W*(but|only|except|unless|provided|however|as long as|on condition|if|` +
		`p\.? ?s)\b|^(hi|hello|hey|dear)\b.*(\b(but|only|except|unless|if|not|no|never)|n['’]t)\b|[$€£] ?\d|\d ?€`)
	// conditionWithin is for words that look like those before a quotation.
	conditionWithin = regexp.MustCompile(`(?i)(^| )(but|only|except|unless|if) `)
	// footer matches the start of a legal notice.
	footer = regexp.MustCompile(`(?i)^\W*((\pL+ )?(notice|disclaimer): )?(` +
		`if (you|this)\b.*\b((intended|named) (recipient|addressee)|in error|by mistake)|` +
		`(the information .{0,30})?this (e-?mail|message)\b.*\b(confidential|intended|privileged)|` +
		`(\S+ ){0,8}registered in \pL+)`)
)

// standsAlone reports whether a reply that begins with an approval says nothing else. Any words may be a condition,
// in any language, so only a signature or a legal notice may follow, and no line of those may read as one.
// A word between two quotations answers only a part of the notice, or is a quoted line that a client has wrapped.
func standsAlone(text, name string) bool {
	lines := linesOf(text)
	var approved, attributed, quotedAbove, signed bool
	for i := 0; i < len(lines); i++ {
		line := lines[i]
		skip := attributionAt(lines[i:])
		switch {
		case line == "":
		case strings.HasPrefix(line, ">"):
			if approved && quotedAbove {
				return false
			}
			quotedAbove = !approved
		case footerAt(lines[i:]):
			signed = true
		case condition.MatchString(line) && (i == 0 || !isWrapped(lines[i-1])):
			return false
		case strings.Contains(line, team.ReplyMarker):
			return true
		case skip > 0:
			if conditionWithin.MatchString(strings.Join(lines[i:i+skip], " ")) {
				return false
			}
			attributed = true
			i += skip - 1
		case !approved && attributed && !quotedAbove: // it is the earlier message, without quote marks
			return false
		case !approved:
			approved = !greeting.MatchString(line)
		case endOfReply.MatchString(line) || isSignOff(line, name) || isName(line, name):
			signed = true
		case !signed:
			return false
		}
	}
	return true
}

// footerAt reports whether the lines begin with a legal notice, whose first sentence may take two of them.
func footerAt(lines []string) bool {
	if len(lines) > 1 && isWrapped(lines[0]) {
		return footer.MatchString(lines[0] + " " + lines[1])
	}
	return footer.MatchString(lines[0])
}

func isWrapped(line string) bool { return len(line) >= wrappedBytes && !strings.HasPrefix(line, ">") }
