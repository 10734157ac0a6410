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
		if shownWhole {
			text = choiceOf(text, w.Choices)
		}
		return forayv1.Verdict_VERDICT_ANSWERED, text, nil
	case approval.MatchString(text) && !standsAlone(l.text+"\n\n"+l.laterText, l.fromName):
		return 0, "", errors.New(`an approval can have no condition or other text (write only "approve", ` +
			`without a signature if need be, or reject it and give the reason)`)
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

// choiceOf returns the choice that a number stands for, or else the text. A number that is itself a choice means that.
func choiceOf(text string, choices []string) string {
	number := strings.TrimSuffix(text, ".")
	n, err := strconv.Atoi(number)
	switch {
	case err != nil || slices.Contains(choices, text):
		return text
	case slices.Contains(choices, number):
		return number
	case n >= 1 && n <= len(choices):
		return choices[n-1]
	}
	return text
}
