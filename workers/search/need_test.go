package search_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/foray/foray/internal/runtime/llm"
	"github.com/foray/foray/internal/runtime/llm/llmtest"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
)

// followUp returns the task that goes on from a first search.
func followUp(brief *forayv1.Brief, first outcome) *forayv1.Task {
	again := briefFor(brief.Subject)
	again.Aspects = brief.Aspects
	again.FollowUp = true
	return &forayv1.Task{Brief: again, Inputs: []*forayv1.Input{{Kind: "search", Output: first.result.Output}}}
}

// siteAndFolder returns a bench, and two briefs for which it reads the same text: on a site, and in a folder.
// Each is listed with the address of that text.
func siteAndFolder(
	t *testing.T, roles workers.Roles, text string, questions ...string,
) (bench, map[string]*forayv1.Brief) {
	page := html("Acme", text)
	w := newWeb(t, map[string]string{"acme.example/": page})
	dir := folderOf(t, map[string]string{"a.html": page})
	return newBench(t, w.config, roles), map[string]*forayv1.Brief{
		"http://acme.example/": acme(questions...), "file://" + dir + "/a.html": inFolder(dir, questions...),
	}
}

func TestSourcesThatAreReadWholeNeedNoAgent(t *testing.T) {
	t.Parallel()
	model, roles := rounds(t)
	b, briefs := siteAndFolder(t, roles, loginAnswer, loginQuestion)
	for address, brief := range briefs {
		if o := b.search(brief); !o.result.Output.Exhausted || len(model.Requests()) > 0 {
			t.Errorf("%s: exhausted is %v after %d model calls", address, o.result.Output.Exhausted, len(model.Requests()))
		}
	}

	w := newWeb(t, map[string]string{"acme.example/": html("Acme", loginAnswer)})
	w.withBrave(t)
	if o := newBench(t, w.config, roles).search(acme(loginQuestion)); o.result.Output.Exhausted {
		t.Error("a follow-up could still search the web")
	}
	w = newWeb(t, largeSite(100))
	if o := newBench(t, w.config, workers.Roles{}).search(acme(loginQuestion)); o.result.Output.Exhausted {
		t.Error("a follow-up could still follow links")
	}
}

func TestAgentIsAskedOnlyWhatWordsLeave(t *testing.T) {
	t.Parallel()
	model, roles := rounds(t, []llm.Call{pagesCall(1, "SAML provider")})
	w := newWeb(t, map[string]string{"acme.example/": html("Acme", loginAnswer+filler)})
	b := newBench(t, w.config, roles)
	brief := acme(refundQuestion, loginQuestion)
	brief.Aspects[0].Words = []string{"money back"}
	b.search(brief).want(t, 1, loginAnswer)
	if asked := model.Requests()[0].Messages[0].Text; strings.Contains(asked, refundQuestion) {
		t.Errorf("the agent was asked about a question that has words: %s", asked)
	}

	before := len(model.Requests())
	brief = acme(loginQuestion)
	brief.Aspects[0].Words = []string{"OIDC"}
	first := b.search(brief)
	if first.result.Output.Exhausted || len(model.Requests()) > before {
		t.Fatalf("exhausted is %v after %d model calls", first.result.Output.Exhausted, len(model.Requests())-before)
	}
	second := b.run(followUp(brief, first))
	second.want(t, 0, loginAnswer)
	if got := strings.Join(second.Selections[0].Queries, "; "); got != "OIDC; SAML provider" {
		t.Errorf("the words tried are %q", got)
	}
}

func TestAllThatTheAgentFindsIsHandedOn(t *testing.T) {
	t.Parallel()
	const n = 20
	var text strings.Builder
	var calls []llm.Call
	ending := func(i int) string { return fmt.Sprintf("That ends the matter of code%c.", 'a'+i) }
	for i := range n {
		fmt.Fprintf(&text, "<h2>Item</h2><p>Zone%c is described here. %s%s</p>", 'a'+i,
			strings.Repeat(fmt.Sprintf("It has part %d. ", i), 25), ending(i))
		calls = append(calls, pagesCall(1, fmt.Sprintf("zone%c", 'a'+i)))
	}
	model, roles := rounds(t, calls)
	b, briefs := siteAndFolder(t, roles, text.String()+filler, loginQuestion)
	for _, brief := range briefs {
		o := b.run(followUp(brief, b.search(withWords(brief))))
		requests := model.Requests()
		shown := requests[len(requests)-1].Text()
		for i := range n {
			o.want(t, 0, ending(i))
			if !strings.Contains(shown, ending(i)) {
				t.Errorf("the model was not shown the end of passage %d", i)
			}
		}
	}
}

func withWords(brief *forayv1.Brief) *forayv1.Brief {
	for _, a := range brief.Aspects {
		a.Words = []string{"OIDC"}
	}
	return brief
}

func TestAgentOpensAndFindsWithinAPage(t *testing.T) {
	t.Parallel()
	const last = "Kerberos tickets are accepted."
	var address string
	model := llmtest.New(t, func(r llmtest.Request) llmtest.Response {
		if len(r.Messages) > 1 {
			return llmtest.Response{Text: "done"}
		}
		return llmtest.Response{Calls: []llm.Call{
			{Name: "open_page", Args: fmt.Sprintf(`{"question": 1, "url": %q}`, address)},
			{Name: "search_pages", Args: fmt.Sprintf(`{"question": 2, "query": "kerberos", "url": %q}`, address)},
			{Name: "open_page", Args: fmt.Sprintf(`{"question": 1, "url": %q, "part": 999}`, address)},
			{Name: "open_page", Args: `{"question": 1, "url": "http://acme.example/unread"}`},
		}}
	})
	roles := workers.Roles{Strong: modelAt(model)}
	b, briefs := siteAndFolder(t, roles, loginAnswer+filler+last, loginQuestion, staffQuestion)
	for url, brief := range briefs {
		address = url
		o := b.run(followUp(brief, b.search(withWords(brief))))
		o.want(t, 0, loginAnswer)
		o.want(t, 1, last)
		requests := model.Requests()
		results := requests[len(requests)-1].Messages[2].Results
		for i, want := range []string{"Part 1 of ", last, "the page's last part is", "no page that has been read"} {
			if !strings.Contains(results[i].Text, want) {
				t.Errorf("%s: call %d gave %s, want %q", url, i, results[i].Text, want)
			}
		}

		brief.Hints = o.result.Output.Hints
		rerun := b.search(brief)
		rerun.want(t, 0, loginAnswer)
		rerun.want(t, 1, last)
	}
}

func TestLinksAreListedOnceAndOnlyIfTheyFit(t *testing.T) {
	t.Parallel()
	model, roles := rounds(t,
		[]llm.Call{pagesCall(1, "single sign-on"), pagesCall(1, "invoices")}, []llm.Call{pagesCall(1, "sign-on setup")})
	w := newWeb(t, siteWithBuriedAnswer())
	newBench(t, w.config, roles).search(acme(staffQuestion))
	requests := model.Requests()
	messages := requests[len(requests)-1].Messages
	const link = "help/admin/id/single-sign-on"
	if first := messages[2].Results[0].Text; !strings.Contains(first, link) || strings.Contains(first, "/notes/") {
		t.Errorf("the links for a query are %s", first)
	}
	if text := requests[len(requests)-1].Text(); strings.Count(text, link) != 1 || strings.Count(text, "Links not") != 2 {
		t.Errorf("links are repeated in %s", text)
	}
}

func TestTheSameWordsOnTwoPlansPagesAreBothKept(t *testing.T) {
	t.Parallel()
	const included = "<body><main><p>Audit logs are included in this plan at no charge.</p></main></body>"
	w := newWeb(t, map[string]string{
		"acme.example/":         html("Acme", "Hello."+filler, "/team Team", "/business Business"),
		"acme.example/team":     "<title>Team plan</title>" + included,
		"acme.example/business": "<title>Business plan</title>" + included,
	})
	_, roles := rounds(t, []llm.Call{
		{Name: "open_page", Args: `{"question":1,"url":"http://acme.example/team"}`},
		{Name: "open_page", Args: `{"question":1,"url":"http://acme.example/business"}`},
	})
	brief := acme("Which tiers keep a trail?")
	brief.FollowUp = true
	selection := newBench(t, w.config, roles).search(brief).Selections[0]
	for _, path := range []string{"/team", "/business"} {
		onPage := func(e *forayv1.Evidence) bool { return strings.HasSuffix(e.Url, path) }
		if !slices.ContainsFunc(selection.Passages, onPage) {
			t.Errorf("%s is not among %v", path, selection.Passages)
		}
	}
}
