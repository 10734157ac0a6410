package plan

import (
	"slices"

	"google.golang.org/protobuf/proto"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// AskUsual gives a study that finds its subjects a goal and aspects, if it has none. Its goal is not asked of every
// subject, as another study's is, since it is likelier to be about the market than about one vendor.
func AskUsual(study *forayv1.Study) {
	if study.Find == nil {
		return
	}
	if study.Goal == "" {
		study.Goal = "Find and compare the vendors of " + study.Find.What
	}
	if len(study.Aspects) > 0 {
		return
	}
	_, study.Aspects = Matrix(withStandIn(study))
	if len(study.Aspects) == 0 || study.Aspects[0].Question == study.Goal {
		study.Aspects = usualAspects()
	}
}

// usualAspects suit any market.
func usualAspects() []*forayv1.Aspect {
	return []*forayv1.Aspect{{
		Question: "What does the product do, and who is it for?",
		Words:    []string{"overview", "features", "built for", "helps teams", "platform for"},
	}, {
		Question: "What is the price of the cheapest paid plan?", Type: forayv1.AspectType_ASPECT_TYPE_PRICE,
		Words: []string{"pricing", "per month", "starting at", "billed monthly", "starter", "basic"},
	}, {
		Question: "Is there a free plan or a free trial?", Type: forayv1.AspectType_ASPECT_TYPE_YES_NO,
		Words: []string{"free plan", "free forever", "free trial", "day trial", "try free"},
	}, {
		Question: "Where is the company based?",
		Words:    []string{"headquarters", "based in", "offices", "registered office", "about us"},
	}}
}

// withStandIn returns a study that can be planned before its subjects have been found.
func withStandIn(study *forayv1.Study) *forayv1.Study {
	if study.Find == nil {
		return study
	}
	with := proto.CloneOf(study)
	with.Subjects = slices.Concat(with.Subjects, []*forayv1.Subject{{Name: "(found)"}})
	return with
}
