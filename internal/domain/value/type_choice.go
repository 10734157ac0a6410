package value

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/foray/foray/internal/text/cut"
	"github.com/foray/foray/internal/text/tidy"
	"github.com/foray/foray/internal/text/token"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

var yesNoType = &Type{
	Enum: forayv1.AspectType_ASPECT_TYPE_YES_NO, Name: "yes/no", Label: "Yes or no", Implied: true,
	aliases: []string{"bool", "boolean"},
	field:   "yes",
	form:    fixed(`"yes" or "no"`),
	hint:    fixed(`begin with "Yes" or "No,"`),
	parse:   parseYesNo,
	format:  formatYesNo,
	check: func(c Claim) error {
		if said := parseYesNo(nil, c.Value); said != nil && !sameYesNo(said, c.TypedValue) {
			return errDiffers
		}
		return nil
	},
	same:     sameYesNo,
	conflict: unlessSame(sameYesNo),
	show: func(v *forayv1.TypedValue) Display {
		rank := 0.0
		if v.GetYes() {
			rank = 1
		}
		return Display{Label: formatYesNo(v), Rank: &rank, JSON: v.GetYes()}
	},
}

// yesOrNo wants punctuation after a no, because "No information is given" and "No-code tools" are none.
var yesOrNo = regexp.MustCompile(`(?i)^\W*(?:(yes|true)\b|(?:no|false)(?:\s*(?:$|[,.;:(—–])|\s+-|-(?:\PL|$)))`)

func parseYesNo(_ *forayv1.Aspect, answer string) *forayv1.TypedValue {
	m := yesOrNo.FindStringSubmatch(answer)
	if m == nil {
		return nil
	}
	return &forayv1.TypedValue{Value: &forayv1.TypedValue_Yes{Yes: m[1] != ""}}
}

func formatYesNo(v *forayv1.TypedValue) string {
	if v.GetYes() {
		return "yes"
	}
	return "no"
}

func sameYesNo(a, b *forayv1.TypedValue) bool { return a.GetYes() == b.GetYes() }

var choiceType = &Type{
	Enum: forayv1.AspectType_ASPECT_TYPE_CHOICE, Name: "choice", Label: "One of",
	HasChoices: true, Implied: true, Required: true,
	field: "choice",
	form:  func(a *forayv1.Aspect) string { return "one of: " + cut.OneLine(strings.Join(a.Choices, "; ")) },
	hint:  func(a *forayv1.Aspect) string { return "answer with only one of: " + strings.Join(a.Choices, "; ") },
	parse: func(a *forayv1.Aspect, answer string) *forayv1.TypedValue {
		i := slices.IndexFunc(a.Choices, func(choice string) bool { return token.Same(choice, answer) })
		if i < 0 {
			return nil
		}
		return &forayv1.TypedValue{Value: &forayv1.TypedValue_Choice{Choice: a.Choices[i]}}
	},
	format:   (*forayv1.TypedValue).GetChoice,
	check:    checkChoice,
	same:     sameChoice,
	conflict: unlessSame(sameChoice),
	show: func(v *forayv1.TypedValue) Display {
		return Display{Text: v.GetChoice(), Key: v.GetChoice(), JSON: v.GetChoice()}
	},
}

// checkChoice cannot demand the choice's own words, which are the user's and not the page's.
func checkChoice(c Claim) error {
	chosen := c.TypedValue.GetChoice()
	named := slices.DeleteFunc(slices.Clone(c.Choices), func(choice string) bool { return !c.Mentions(choice) })
	switch {
	case len(c.Choices) == 0 && !c.Mentions(chosen), len(c.Choices) > 0 && !slices.Contains(c.Choices, chosen):
		return errors.New("the answer is not one of the choices")
	case len(named) == 1 && named[0] != chosen:
		return errors.New("the quote names another choice than the answer")
	}
	return nil
}

func sameChoice(a, b *forayv1.TypedValue) bool {
	return tidy.Fold(a.GetChoice()) == tidy.Fold(b.GetChoice())
}
