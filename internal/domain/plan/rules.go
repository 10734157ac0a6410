package plan

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/foray/foray/internal/domain/subject"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

var (
	// comparison captures the subjects and the aspects of "Compare A and B on x and y".
	comparison = regexp.MustCompile(`(?is)^\s*(?:please\s+)?compare:?\s+(.+?)` +
		`(?:,?\s+(?:on|by|across|regarding|in terms of):?\s+(.+?))?[\s.?!]*$`)
	// "with" and "to" join two subjects, but are ordinary words in an aspect.
	subjectJoin = regexp.MustCompile(`(?i)\s+(?:and|&|vs\.?|versus|with|to|against)\s+`)
	aspectJoin  = regexp.MustCompile(`(?i)\s+(?:and|&)\s+`)
	leadingAnd  = regexp.MustCompile(`(?i)^(?:and|&)\s+`)
)

// maxNameWords tells a list of names from a description.
const maxNameWords = 5

// Matrix returns a study's subjects and aspects. Those that it does not list
// come from a goal of the form "Compare A, B and C on x and y"; subjects
// without aspects are asked the goal itself.
func Matrix(study *forayv1.Study) ([]*forayv1.Subject, []*forayv1.Aspect) {
	subjects, aspects := study.Subjects, study.Aspects
	var names, questions []string
	if m := comparison.FindStringSubmatch(study.Goal); m != nil && len(study.Tasks) == 0 {
		names = splitList(m[1], subjectJoin)
		questions = splitList(m[2], aspectJoin)
	}
	isDescription := func(name string) bool { return len(strings.Fields(name)) > maxNameWords }
	if len(names) < 2 || slices.ContainsFunc(names, isDescription) {
		names = nil
	}
	if len(subjects) == 0 && len(aspects)+len(questions) > 0 {
		for _, name := range names {
			subjects = append(subjects, &forayv1.Subject{Name: name})
		}
	}
	if len(aspects) == 0 && len(subjects) > 0 {
		if len(questions) == 0 {
			questions = []string{study.Goal}
		}
		for _, question := range questions {
			aspects = append(aspects, &forayv1.Aspect{Question: question})
		}
	}
	return subjects, aspects
}

// splitList splits "a, b and c". Where there are commas, only the last item is split
// further, so "backup and restore, price" has two.
func splitList(text string, join *regexp.Regexp) (items []string) {
	parts := strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ';' })
	if len(parts) == 0 {
		return nil
	}
	last := strings.TrimSpace(parts[len(parts)-1])
	tail := join.Split(last, -1)
	if leadingAnd.MatchString(last) {
		tail = []string{leadingAnd.ReplaceAllString(last, "")}
	}
	seen := map[string]bool{"": true}
	for _, item := range append(parts[:len(parts)-1], tail...) {
		if key := subject.Fold(item); !seen[key] {
			seen[key] = true
			items = append(items, strings.TrimSpace(item))
		}
	}
	return items
}

// byRules plans without a model: a matrix if there is one, and otherwise one
// search, one summary and the report.
func byRules(study *forayv1.Study) *forayv1.Event_Planned {
	subjects, aspects := Matrix(study)
	if len(subjects) > 0 {
		p := &forayv1.Event_Planned{Tasks: append(usualResearch(subjects, aspects, nil), reportSpec())}
		if len(study.Subjects) == 0 || len(study.Aspects) == 0 {
			p.Subjects, p.Aspects = subjects, aspects
		}
		return p
	}
	tasks := research("", &forayv1.TaskSpec{Brief: study.Goal, Aspects: questions(aspects)})
	return &forayv1.Event_Planned{Tasks: append(tasks, reportSpec())}
}

func questions(aspects []*forayv1.Aspect) (list []string) {
	for _, aspect := range aspects {
		list = append(list, aspect.Question)
	}
	return list
}

// slugs gives each subject a name of its own that is fit for a task's id.
func slugs(subjects []*forayv1.Subject) map[string]string {
	names := map[string]string{}
	taken := map[string]bool{}
	for i, row := range subjects {
		name := cmp.Or(slug(row.Name), fmt.Sprint(i+1))
		for taken[name] {
			name = fmt.Sprintf("%s-%d", name, i+1)
		}
		names[row.Name] = name
		taken[name] = true
	}
	return names
}

// usualResearch plans a search and a summary for the cells that no required task covers.
func usualResearch(
	subjects []*forayv1.Subject, aspects []*forayv1.Aspect, planned []*forayv1.TaskSpec,
) (specs []*forayv1.TaskSpec) {
	if len(subjects) == 0 {
		return nil
	}
	covered := map[string][]string{}
	taken := map[string]bool{}
	for _, spec := range planned {
		taken[spec.Id] = true
		if !spec.Optional && spec.Kind != KindSearch { // a search gives no findings
			covered[spec.Subject] = append(covered[spec.Subject], questions(aspectsAmong(aspects, spec))...)
		}
	}
	names := slugs(subjects)
	for _, row := range subjects {
		about := &forayv1.TaskSpec{Subject: row.Name, Brief: researchBrief(row.Name)}
		if others := covered[row.Name]; len(others) > 0 {
			about.Aspects = slices.DeleteFunc(questions(aspects), func(q string) bool { return slices.Contains(others, q) })
			if len(about.Aspects) == 0 {
				continue
			}
		}
		suffix := "-" + names[row.Name]
		if taken[KindSearch+suffix] || taken[KindSummarize+suffix] {
			suffix += "__usual"
		}
		specs = append(specs, research(suffix, about)...)
	}
	return specs
}

func researchBrief(name string) string { return "Research " + name + "." }

// research returns a search and its summary.
func research(suffix string, about *forayv1.TaskSpec) []*forayv1.TaskSpec {
	search := &forayv1.TaskSpec{
		Id: KindSearch + suffix, Kind: KindSearch, Subject: about.Subject, Brief: about.Brief, Aspects: about.Aspects,
		DoneWhen: forayv1.DoneWhen_DONE_WHEN_ARTIFACT,
	}
	return []*forayv1.TaskSpec{search, summaryOf(search, KindSummarize+suffix)}
}

func summaryOf(search *forayv1.TaskSpec, id string) *forayv1.TaskSpec {
	return &forayv1.TaskSpec{
		Id: id, Kind: KindSummarize, Subject: search.Subject, Brief: search.Brief, Aspects: search.Aspects,
		Optional: search.Optional, DependsOn: []string{search.Id}, DoneWhen: forayv1.DoneWhen_DONE_WHEN_FINDINGS,
	}
}

func reportSpec() *forayv1.TaskSpec {
	return &forayv1.TaskSpec{Id: KindReport, Kind: KindReport, Brief: "Outline the brief.", Final: true}
}

var notSlug = regexp.MustCompile(`[^a-z0-9]+`)

// slug makes text fit for a task's id, and so for a NATS subject.
func slug(text string) string {
	text = notSlug.ReplaceAllString(strings.ToLower(text), "-")
	return strings.Trim(text[:min(len(text), 32)], "-")
}
