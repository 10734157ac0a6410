package subject

import (
	"fmt"
	"strings"

	"google.golang.org/protobuf/proto"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// maxListed is how many subjects one notice names.
const maxListed = 5

// AliasAdvice tells a user how to make one subject of two namesakes.
const AliasAdvice = "If they are the same, add the other site or folder to the subject's aliases."

// Pair is a subject, and one of the same name that was known before.
type Pair struct{ Now, Then *forayv1.Subject }

// Matching pairs the subjects of a run with those of an earlier one.
type Matching struct {
	// Edited holds the subjects that are the same under another key, and Namesakes those that are not the same.
	Edited, Namesakes []Pair
	// current maps a name of the earlier run to the subject that it is now.
	current map[string]*forayv1.Subject
}

// Match pairs two lists, in each of which a name appears once.
func Match(now, then []Identity) Matching {
	m := Matching{current: map[string]*forayv1.Subject{}}
	byName := map[string]Identity{}
	for _, id := range then {
		byName[Fold(id.Name)] = id
	}
	for _, id := range now {
		earlier, found := byName[Fold(id.Name)]
		if !found {
			continue
		}
		pair := Pair{Now: id.Subject, Then: earlier.Subject}
		if !Same(id, earlier) {
			m.Namesakes = append(m.Namesakes, pair)
			continue
		}
		m.current[earlier.Name] = id.Subject
		if KeyOf(id.Subject) != KeyOf(earlier.Subject) {
			m.Edited = append(m.Edited, pair)
		}
	}
	return m
}

// Declared returns the identities of subjects that have not been researched.
func Declared(subjects []*forayv1.Subject) []Identity {
	identities := make([]Identity, len(subjects))
	for i, s := range subjects {
		identities[i].Subject = s
	}
	return identities
}

// Len counts the subjects that are in both runs.
func (m Matching) Len() int { return len(m.current) }

// Findings returns copies of the earlier run's findings, under the names and
// keys that their subjects have now. Those of other subjects are left out.
func (m Matching) Findings(earlier []*forayv1.Finding) (kept []*forayv1.Finding) {
	for _, f := range earlier {
		now := m.current[f.Subject]
		if now == nil && f.Subject != "" {
			continue
		}
		f = proto.CloneOf(f)
		f.Subject = now.GetName()
		f.Key = KeyOf(now).Finding(f.Aspect)
		kept = append(kept, f)
	}
	return kept
}

// Baselines returns the earlier run's baselines under the names that their subjects have now.
func (m Matching) Baselines(earlier []*forayv1.Baseline) (kept []*forayv1.Baseline) {
	for _, b := range earlier {
		if now := m.current[b.Subject]; now != nil || b.Subject == "" {
			kept = append(kept, &forayv1.Baseline{Subject: now.GetName(), Copies: b.Copies})
		}
	}
	return kept
}

// Notices tells a user where the comparison with a run went by more than the names.
func (m Matching) Notices(run string) (notices []string) {
	if len(m.Edited) > 0 {
		const text = "Compared with run %s, though the site or folder was edited: %s."
		notices = append(notices, fmt.Sprintf(text, run, List(m.Edited, "was")))
	}
	if len(m.Namesakes) > 0 {
		const text = "Not compared with a namesake in run %s: %s. %s"
		notices = append(notices, fmt.Sprintf(text, run, List(m.Namesakes, "is not"), AliasAdvice))
	}
	return notices
}

// List writes the first few pairs for a notice, each with a verb between its two subjects.
func List(pairs []Pair, verb string) string {
	var items []string
	for _, p := range pairs[:min(len(pairs), maxListed)] {
		items = append(items, describe(p.Now)+" "+verb+" "+describe(p.Then))
	}
	if more := len(pairs) - maxListed; more > 0 {
		items = append(items, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(items, "; ")
}

func describe(s *forayv1.Subject) string {
	if !IsPlaced(s) {
		return s.GetName() + " (no site)"
	}
	return Label(s)
}

// IsPlaced reports whether a subject names a site or a folder.
func IsPlaced(s *forayv1.Subject) bool { return s.GetSite() != "" || s.GetFolder() != "" }
