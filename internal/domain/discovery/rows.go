package discovery

import (
	"cmp"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/domain/subject"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Stop ends the discovery, and gives a row to each match that there is room for.
func (l *List) Stop(reason string) {
	l.StopReason = reason
	for _, c := range l.Candidates {
		c.Subject = ""
		if c.Verdict == undecided && l.stillMatches(c) {
			decide(c, match, keptBecause("It was not checked again."))
		}
	}
	rows := l.all(func(c *forayv1.Candidate) bool { return c.Choice == added || c.Verdict == match })
	slices.SortStableFunc(rows, func(a, b *forayv1.Candidate) int { return cmp.Compare(seniority(b), seniority(a)) })
	taken := foldedNames(l.given)
	for _, c := range rows {
		if len(taken) < MaxSubjects(l.find) || c.Choice == added {
			c.Subject = rowName(c, taken)
			taken[subject.Fold(c.Subject)] = true
		}
	}
}

func foldedNames(subjects []*forayv1.Subject) map[string]bool {
	names := map[string]bool{}
	for _, s := range subjects {
		names[subject.Fold(s.Name)] = true
	}
	return names
}

// seniority puts those that were listed before, or that a person added, ahead of the best known newcomers.
func seniority(c *forayv1.Candidate) int {
	if c.Choice == added {
		return maxMentions + 1
	}
	return priority(c)
}

// rowName returns a name that no other row has. A namesake is told apart by its site.
func rowName(c *forayv1.Candidate, taken map[string]bool) string {
	withHost := fmt.Sprintf("%s (%s)", c.Name, hostOf(c.Site))
	withSite := fmt.Sprintf("%s (%.130s)", c.Name, subject.SiteKey(c.Site))
	names := []string{c.Name, withHost, withSite}
	if at := slices.Index(names, c.EarlierSubject); at > 0 {
		names = names[at:]
	}
	for _, name := range names {
		if !taken[subject.Fold(name)] {
			return name
		}
	}
	return fmt.Sprintf("%s (%d)", c.Name, c.Id)
}

// Subjects returns the rows that a discovery has given, by name.
func Subjects(d *forayv1.Discovery) []*forayv1.Subject {
	return rowsBy(d, (*forayv1.Candidate).GetSubject)
}

// Known returns the rows that the run to compare with had found.
func Known(d *forayv1.Discovery) []*forayv1.Subject {
	return rowsBy(d, (*forayv1.Candidate).GetEarlierSubject)
}

// rowsBy gives a subject nothing but a name and a site: its aliases may have been proposed by others' pages.
func rowsBy(d *forayv1.Discovery, nameOf func(*forayv1.Candidate) string) (rows []*forayv1.Subject) {
	for _, c := range d.GetCandidates() {
		row := &forayv1.Subject{Name: nameOf(c), Site: c.Site}
		if row.Name != c.Name {
			row.Aliases = []string{c.Name}
		}
		if row.Name != "" {
			rows = append(rows, row)
		}
	}
	slices.SortFunc(rows, func(a, b *forayv1.Subject) int {
		return cmp.Compare(subject.Fold(a.Name), subject.Fold(b.Name))
	})
	return rows
}

// Without returns subjects less those that a discovery has given.
func Without(subjects []*forayv1.Subject, d *forayv1.Discovery) []*forayv1.Subject {
	return slices.DeleteFunc(slices.Clone(subjects), func(s *forayv1.Subject) bool {
		return slices.ContainsFunc(d.GetCandidates(), func(c *forayv1.Candidate) bool {
			return c.Subject == s.Name && c.Site == s.Site
		})
	})
}

// Asked returns a copy of a run's study without the subjects that the run found, to be run again or saved.
func Asked(run *forayv1.Run) *forayv1.Study {
	st := proto.CloneOf(run.Study)
	st.Subjects = Without(st.Subjects, run.Discovery)
	return st
}

// Row returns a candidate as a subject whose name none of some others has.
func Row(c *forayv1.Candidate, others []*forayv1.Subject) *forayv1.Subject {
	return &forayv1.Subject{Name: rowName(c, foldedNames(others)), Site: c.Site}
}

// FoundSites returns the names of the rows whose sites the run found, and no person named.
func FoundSites(d *forayv1.Discovery) map[string]bool {
	names := map[string]bool{}
	for _, c := range d.GetCandidates() {
		if c.Subject != "" && c.Choice != added {
			names[c.Subject] = true
		}
	}
	return names
}

// Edit records what a person has made of the list, given all the subjects of the edited plan.
func (l *List) Edit(edited []*forayv1.Subject) {
	rows := l.all(func(c *forayv1.Candidate) bool { return c.Subject != "" })
	kept := map[*forayv1.Candidate]bool{}
	for _, s := range edited {
		if slices.ContainsFunc(l.given, func(given *forayv1.Subject) bool { return given.Name == s.Name }) {
			continue
		}
		c := l.meantBy(s, kept)
		if c == nil {
			c = l.add(&forayv1.Candidate{Name: s.Name, Site: s.Site, Verdict: unclear, Reason: "It was not checked."})
		}
		if c.Subject == "" {
			c.Choice = added
		}
		if c.Subject != s.Name {
			former := c.Name
			c.Name = s.Name
			addNames(c, []string{former}, nil)
		}
		c.Subject = s.Name
		kept[c] = true
	}
	for _, c := range rows {
		if !kept[c] {
			remove(c)
		}
	}
}

// meantBy returns the candidate at a subject's site, or nil. Of several there, it is the one with its name.
func (l *List) meantBy(s *forayv1.Subject, taken map[*forayv1.Candidate]bool) *forayv1.Candidate {
	there := l.all(func(c *forayv1.Candidate) bool { return !taken[c] && sameSite(s.Site, c.Site) })
	for _, c := range there {
		if c.Subject == s.Name || isCalled(c, s.Name) || len(there) == 1 {
			return c
		}
	}
	return nil
}

// Recall returns what a run starts from, given the discovery of the run that it is compared with: the vendors
// whose sites are known, to be checked again, and what people have decided.
func Recall(earlier *forayv1.Discovery) *forayv1.Discovery {
	if earlier == nil {
		return nil
	}
	d := &forayv1.Discovery{Compared: earlier.Compared || earlier.StopReason != "", LastId: earlier.LastId}
	for _, old := range earlier.Candidates {
		isVendor := old.Confirmed || len(old.Criteria) > 0
		if !isVendor && old.Choice == 0 {
			continue
		}
		c := proto.CloneOf(old)
		if earlier.StopReason != "" {
			c.EarlierSubject = c.Subject
		}
		c.Subject = ""
		c.Confirmed = false
		if c.Choice != added && c.Site != "" {
			decide(c, undecided, "")
		}
		d.Candidates = append(d.Candidates, c)
	}
	return d
}

// Continue returns what a fork starts from if it looks for the same as its run: all that has been decided. Its
// rounds begin anew, and pass over the pages that have been read.
func Continue(earlier *forayv1.Discovery) *forayv1.Discovery {
	d := cmp.Or(proto.CloneOf(earlier), &forayv1.Discovery{})
	d.StopReason = ""
	d.Rounds = 0
	d.EmptyRounds = 0
	d.Asked = nil
	d.Queries = nil
	for _, c := range d.Candidates {
		c.Subject = ""
		if c.Reason == reasonExcluded {
			decide(c, undecided, "")
		}
	}
	return d
}
