// Package demo holds the study of foray demo: five fictional vendors of
// appointment scheduling, whose sites are built into the binary.
package demo

import forayv1 "github.com/foray/foray/proto/foray/v1"

// Study returns the demo's study. Its sites exist only through Sites.Resolve.
func Study() *forayv1.Study {
	return &forayv1.Study{
		Goal: "Compare five fictional scheduling tools for a chain of clinics",
		Subjects: []*forayv1.Subject{
			{Name: "Alderslot", Site: "http://alderslot.example"},
			{Name: "Brindlebook", Site: "http://brindlebook.example"},
			{Name: "Cadencia", Site: "http://cadencia.example"},
			{Name: "Dayloom", Site: "http://dayloom.example"},
			{Name: "Evenhour", Site: "http://evenhour.example"},
		},
		Aspects: []*forayv1.Aspect{
			{Question: "What does the Team plan cost per month?", Type: forayv1.AspectType_ASPECT_TYPE_PRICE},
			{Question: "Does it offer single sign-on?", Type: forayv1.AspectType_ASPECT_TYPE_YES_NO},
			{Question: "How long is the free trial?", Type: forayv1.AspectType_ASPECT_TYPE_NUMBER, Unit: "days"},
			{Question: "Which calendars does it sync with?", Type: forayv1.AspectType_ASPECT_TYPE_LIST},
			{Question: "Where is customer data hosted?"},
			{Question: "When was the latest version released?", Type: forayv1.AspectType_ASPECT_TYPE_DATE},
		},
	}
}
