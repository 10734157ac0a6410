package evidence

import (
	"strings"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Form follows a question, and asks for a value from which Parse can read the aspect's type.
func Form(a *forayv1.Aspect) string {
	switch a.Type {
	case forayv1.AspectType_ASPECT_TYPE_YES_NO:
		return ` (begin with "Yes" or "No,")`
	case forayv1.AspectType_ASPECT_TYPE_NUMBER, forayv1.AspectType_ASPECT_TYPE_PRICE:
		return " (begin with the figure and its unit)"
	case forayv1.AspectType_ASPECT_TYPE_CHOICE:
		return " (answer with only one of: " + strings.Join(a.Choices, "; ") + ")"
	case forayv1.AspectType_ASPECT_TYPE_LIST:
		return " (answer with only the items, separated by semicolons)"
	}
	return ""
}
