package plan

import (
	"fmt"
	"strings"
	"testing"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func TestGoalsThatAreComparisons(t *testing.T) {
	for goal, want := range map[string]string{
		"Compare A, B and C on x and y":                           "A|B|C / x|y",
		"compare AT&T, Ben & Jerry's, and C# on price.":           "AT&T|Ben & Jerry's|C# / price",
		"Compare Acme vs. Birch by backup and restore, and price": "Acme|Birch / backup and restore|price",
		"Compare Acme with Birch in terms of time to deploy?":     "Acme|Birch / time to deploy",
		"Compare A, a and B on x, X":                              "A|B / x",
		"Compare Big Co, big  co and B on x":                      "Big Co|B / x",
		"Compare A and B":                                         " / ",
		"Compare scheduling tools on price":                       " / ",
		"How do A and B compare on price?":                        " / ",
	} {
		subjects, aspects := Matrix(&forayv1.Study{Goal: goal})
		var names, questions []string
		for _, s := range subjects {
			names = append(names, s.Name)
		}
		for _, a := range aspects {
			questions = append(questions, a.Question)
		}
		if got := strings.Join(names, "|") + " / " + strings.Join(questions, "|"); got != want {
			t.Errorf("%q gives %q, want %q", goal, got, want)
		}
	}
}

func TestSubjectsGetDistinctTaskIDs(t *testing.T) {
	seen := map[string]bool{}
	for _, spec := range usualResearch([]*forayv1.Subject{
		{Name: "C"}, {Name: "C#"}, {Name: "c-2"}, {Name: "钉钉"}, {Name: "4"}, {Name: "a.*.>"},
	}, nil, nil) {
		if seen[spec.Id] || strings.ContainsAny(spec.Id, ".*> #") {
			t.Errorf("id %q is repeated or unfit for a subject", spec.Id)
		}
		seen[spec.Id] = true
	}
}

func TestBadProposalsAreRefusedWithTheReason(t *testing.T) {
	known := &forayv1.Planning{Kinds: []*forayv1.Announcement{{Kind: KindSearch}, {Kind: KindSummarize}}}
	task := func(id, kind string, deps ...string) *forayv1.TaskSpec {
		return &forayv1.TaskSpec{Id: id, Kind: kind, Brief: "q", DependsOn: deps}
	}
	var many []string
	for i := range maxProposedTasks + 1 {
		many = append(many, fmt.Sprint(i))
	}
	for want, p := range map[string]*forayv1.Proposal{
		"no tasks":              {},
		"depends on itself":     {Tasks: []*forayv1.TaskSpec{task("a", KindSearch, "b"), task("b", KindSearch, "a")}},
		"no kind":               {Tasks: []*forayv1.TaskSpec{task("a", "shell")}},
		"not in the plan":       {Tasks: []*forayv1.TaskSpec{task("a", KindSearch, "z")}},
		"already in use":        {Tasks: []*forayv1.TaskSpec{task("a", KindSearch), task("a", KindSearch)}},
		"nothing to summarize":  {Tasks: []*forayv1.TaskSpec{task("a", KindSummarize)}},
		"needs a research task": {Tasks: []*forayv1.TaskSpec{task("a", KindReport)}},
		"the most is 10":        searches(many...),
		"not named in the goal": {
			Subjects: []*forayv1.Subject{{Name: "Acme"}, {Name: "Other"}}, Aspects: []*forayv1.Aspect{{Question: "q"}},
		},
	} {
		if _, err := Expand(p, "Acme or Birch?", known); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	p, err := Expand(&forayv1.Proposal{
		Subjects: []*forayv1.Subject{{Name: "Acme", Folder: "/etc"}, {Name: "Birch", Site: "http://x.example"}},
		Aspects:  []*forayv1.Aspect{{Question: "q"}},
	}, "Acme or Birch?", known)
	if err != nil || len(p.Tasks) != 5 || p.Subjects[0].Folder+p.Subjects[1].Site != "" {
		t.Errorf("a proposed matrix became %v, %v", p, err)
	}
}

func TestARespeltQuestionKeepsItsType(t *testing.T) {
	rejected := &forayv1.Proposal{
		Subjects: []*forayv1.Subject{{Name: "Acme"}},
		Aspects:  []*forayv1.Aspect{{Question: "Its price?", Type: forayv1.AspectType_ASPECT_TYPE_PRICE}},
	}
	mended := &forayv1.Proposal{Aspects: []*forayv1.Aspect{{Question: "its  price？"}}}
	p, err := Expand(mended, "g", &forayv1.Planning{Rejected: rejected})
	if err != nil || p.Aspects[0].Type != forayv1.AspectType_ASPECT_TYPE_PRICE {
		t.Errorf("the plan is %v, %v", p, err)
	}
}
