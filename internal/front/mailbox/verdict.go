package mailbox

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

var (
	// An approval stands alone, since any further word may be a condition.
	approval  = regexp.MustCompile(`(?i)^["“*]?(approved?|i approve|yes)["”*]?([,.!]? (thanks|thank you))?[.!]*$`)
	rejection = regexp.MustCompile(`(?i)^["“*]?(?:(?:reject(?:ed)?|i reject)["”*]?(?:$|[ ,.:;!–—-]+)` +
		`|no(?:$|[,.:;!]+ ?))(.*)$`)
	// condition matches a paragraph that limits the one before. Legal footers begin with "If you".
	condition = regexp.MustCompile(`(?i)^\W*(but|only|except|unless|provided|however|as long as|on condition|if)\b`)
	footer    = regexp.MustCompile(`(?i)^\W*if you (are not|have received|received)`)
	// reaction matches what Gmail and Outlook send for an emoji on a message.
	reaction = regexp.MustCompile(`(?i)reacted (via gmail|to your message)`)
)

// answerOf returns what a reply says to a wait. shownWhole says that its notice had all that an approval allows.
func answerOf(l letter, w *forayv1.Wait, shownWhole bool) (verdict forayv1.Verdict, text string, _ error) {
	paragraphs := append(written(l.text, l.fromName), "", "")
	text, next := paragraphs[0], paragraphs[1]
	switch {
	case text == "":
		return 0, "", errors.New("it has no text of yours (write above the quoted notice)")
	case reaction.MatchString(text + " " + next):
		return 0, "", errors.New("it is only a reaction (reply in words)")
	case w.Kind == forayv1.WaitKind_WAIT_KIND_QUESTION:
		n, err := strconv.Atoi(strings.TrimSuffix(text, "."))
		if err == nil && shownWhole && n >= 1 && n <= len(w.Choices) && !slices.Contains(w.Choices, text) {
			text = w.Choices[n-1]
		}
		return forayv1.Verdict_VERDICT_ANSWERED, text, nil
	case approval.MatchString(text) && condition.MatchString(next) && !footer.MatchString(next):
		return 0, "", errors.New("an approval can have no condition (reject it, and give that as the reason)")
	case approval.MatchString(text) && shownWhole:
		return forayv1.Verdict_VERDICT_APPROVED, "", nil
	case approval.MatchString(text):
		return 0, "", errors.New("the notice could not show all that you would approve (open it in foray)")
	case rejection.MatchString(text):
		// Losing a reason would end a run that was to be planned anew.
		return forayv1.Verdict_VERDICT_REJECTED, cmp.Or(rejection.FindStringSubmatch(text)[1], next), nil
	}
	return 0, "", errors.New(`it is neither the one word "approve", with a blank line after it, nor "reject" and a reason`)
}
