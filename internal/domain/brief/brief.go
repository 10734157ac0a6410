// Package brief has the shape of a report's prose, and the counts, ranks and gaps that code derives for it.
package brief

import (
	"slices"

	"github.com/foray/foray/internal/text/tidy"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// The kinds of sentence.
const (
	Stated         = forayv1.SentenceKind_SENTENCE_KIND_UNSPECIFIED
	Inference      = forayv1.SentenceKind_SENTENCE_KIND_INFERENCE
	Recommendation = forayv1.SentenceKind_SENTENCE_KIND_RECOMMENDATION
)

// The paragraphs of a rival's page.
const (
	WeLead   = 1
	TheyLead = 2
)

// The bounds of an outline.
const (
	// MaxSections does not count the opening and the pages on rivals.
	MaxSections = 6
	// MaxRivalPages is for how many rivals a model says who leads.
	MaxRivalPages = 50
	// MaxQuestions is how many questions it may have researched.
	MaxQuestions = 3
)

// IsAnswer reports whether a finding has a checked value, and so may be cited.
func IsAnswer(f *forayv1.Finding) bool {
	return f.GetStatus() == forayv1.FindingStatus_FINDING_STATUS_SUPPORTED || IsConflict(f)
}

// IsConflict reports whether the sources of a finding disagree.
func IsConflict(f *forayv1.Finding) bool {
	return f.GetStatus() == forayv1.FindingStatus_FINDING_STATUS_CONFLICTING
}

// MatrixSuffices reports whether a matrix is the best table of its findings. It is not if it has few subjects and
// many long answers, which a section's table can put in a few words each.
func MatrixSuffices(subjects int, findings []*forayv1.Finding) bool {
	const tableColumns, glanceBytes = 4, 200
	long, answers := 0, 0
	for _, f := range findings {
		if !IsAnswer(f) {
			continue
		}
		answers++
		if f.TypedValue == nil && len(f.Value) > glanceBytes {
			long++
		}
	}
	return subjects > tableColumns || subjects > 0 && 5*long <= answers
}

// DerivedOf returns the derived finding that a citation names, or nil.
func DerivedOf(section *forayv1.BriefSection, c *forayv1.Citation) *forayv1.Derived {
	if c.Derived < 1 || int(c.Derived) > len(section.Derived) {
		return nil
	}
	return section.Derived[c.Derived-1]
}

// FindingIDs lists the findings that a sentence rests on, those behind its derived findings included.
func FindingIDs(section *forayv1.BriefSection, s *forayv1.Sentence) (ids []string) {
	for _, c := range s.Citations {
		d := DerivedOf(section, c)
		if d == nil {
			ids = append(ids, c.Finding)
		}
		for _, m := range slices.Concat(d.GetMembers(), d.GetUnlike()) {
			ids = append(ids, m.Citation.GetFinding())
		}
	}
	return tidy.Distinct(ids)
}

// maxTakeaways is as many as a message has room for.
const maxTakeaways = 7

// Takeaways returns the sentences of the opening or, in a brief that has none, the first of each section.
func Takeaways(b *forayv1.WrittenBrief) (takeaways []*forayv1.Takeaway) {
	for _, section := range b.GetSections() {
		sentences := slices.DeleteFunc(slices.Clone(section.Sentences), func(s *forayv1.Sentence) bool { return s.Row != "" })
		if !section.Opening {
			sentences = sentences[:min(len(sentences), 1)]
		}
		for _, s := range sentences {
			takeaways = append(takeaways,
				&forayv1.Takeaway{Text: s.Text, Findings: FindingIDs(section, s), Inference: s.Kind != Stated})
		}
		if section.Opening && takeaways != nil {
			break
		}
	}
	return takeaways[:min(len(takeaways), maxTakeaways)]
}
