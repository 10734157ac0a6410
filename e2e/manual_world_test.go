//go:build unix

package e2e

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/foray/foray/internal/demo/demomodel"
	"github.com/foray/foray/internal/domain/value"
	"github.com/foray/foray/internal/runtime/llm"
	"github.com/foray/foray/internal/runtime/llm/llmtest"
	"github.com/foray/foray/internal/source/websearch/searchtest"
)

// manualFacts answer the questions that the manual's commands ask. Each has some words of its question, and a
// sentence that takes a vendor's name.
var manualFacts = []struct{ asked, path, sentence, typed string }{
	{"plans and their prices", "/pricing", "The Team plan of %s costs $18 per month.", ""},
	{"cheapest paid plan", "/pricing", "The Solo plan, the cheapest of %s, costs $7 per month.", ""},
	{"free plan", "/pricing", "%s has a free plan for one person.", "yes"},
	{"How long is the free trial", "/pricing", "The free trial of %s lasts 14 days.", "14 days"},
	{"paying yearly", "/pricing", "Paying yearly for %s saves a fifth.", ""},
	{"single sign-on", "/security", "%s offers single sign-on.", "yes"},
	{"certifications", "/security", "%s holds the certifications HIPAA and HITRUST.", "HIPAA; HITRUST"},
	{"encrypted at rest", "/security", "%s keeps all data encrypted at rest.", "yes"},
	{"regions", "/security", "%s stores customer data in Ireland or Canada.", "Ireland; Canada"},
	{"audit log", "/security", "%s keeps an audit log.", "yes"},
	{"commercial product", "/about", "You can ship %s in a commercial product on BSD terms.", ""},
	{"company based", "/about", "The company behind %s is based in Tallinn.", ""},
	{"does the product do", "/", ofTheKind[0], ""},
	{wantedKind, "/", ofTheKind[0], "yes"},
}

// world stands in for all that is outside the reader's machine: vendors' sites, and OpenAI with its web search.
type world struct {
	*web
	model  *llmtest.Strict
	hosted *searchtest.Hosted
	// listed are the vendors of clinic software that a search finds.
	listed []*seller
}

func newWorld(t *testing.T) *world {
	w := &world{web: newWeb(t, 0), model: llmtest.NewOpenAI(t, manualModel())}
	w.model.RequireKey(searchtest.Key)
	w.hosted = searchtest.NewHosted(t, w.model.URL, w.rank)
	return w
}

// desk returns a machine whose settings differ from a newcomer's only as loopback requires. It has no key.
func (w *world) desk() desk {
	// The API is the one that foray picks at OpenAI's own address.
	return newDesk(w.t).with("OPENAI_BASE_URL="+w.hosted.URL, "FORAY_API=responses", "FORAY_ALLOW_PRIVATE=true",
		"FORAY_HOST_RATE=1000")
}

// vendor serves a site that has every fact.
func (w *world) vendor(name string) *seller {
	v := &seller{host: w.addHost(), name: name}
	bodies := map[string]string{
		"/": `<p><a href="/pricing">Pricing</a> <a href="/security">Security</a> <a href="/about">About</a></p>`,
		// No question asks about this.
		"/pricing": "<p>Onboarding costs $99.</p>",
	}
	for _, fact := range manualFacts {
		if paragraph := "<p>" + fmt.Sprintf(fact.sentence, name) + "</p>"; !strings.Contains(bodies[fact.path], paragraph) {
			bodies[fact.path] += paragraph
		}
	}
	for path, body := range bodies {
		v.put(path, strings.TrimSpace(name+" "+path[1:]), body)
	}
	return v
}

// list publishes a ranking of new vendors. From then on, a search finds no other site.
func (w *world) list(names ...string) {
	w.mu.Lock()
	w.hosts = nil
	w.mu.Unlock()
	for _, name := range names {
		w.listed = append(w.listed, w.vendor(name))
	}
	w.addHost().put("/", "The best clinic scheduling software", listOf("Our ranking.", entries("good.", w.listed...)))
}

// manualModel finds vendors, plans one search for a plain goal, passes doctor's tests, and answers from manualFacts.
func manualModel() script {
	reader, rest := demomodel.Answering(answerFromFacts), finder()
	return func(r llmtest.Request) llmtest.Response {
		switch {
		case demomodel.KindOf(r) == demomodel.Extract:
			return reader(r)
		case planning(r):
			return proposes(2)(r)
		case len(r.Tools) == 1 && r.Tools[0] == "get_word" && len(r.Messages) == 1:
			return llmtest.Response{Calls: []llm.Call{{Name: "get_word", Args: `{"number": 1}`}}}
		case strings.Contains(string(r.Schema), `"ok"`):
			return llmtest.Response{Text: `{"ok": true}`}
		}
		return rest(r)
	}
}

var monthlyPrice = regexp.MustCompile(`\$\d+ per month`)

func answerFromFacts(q demomodel.Question) []demomodel.Part {
	for _, fact := range manualFacts {
		if !strings.Contains(q.Text, fact.asked) {
			continue
		}
		// A plain goal has no subject, and is about Acme. A price may have been edited.
		sentence := fmt.Sprintf(fact.sentence, cmp.Or(q.Subject, "Acme"))
		start, _, _ := strings.Cut(sentence, "$")
		line := q.Lines.With(start)
		if line == 0 {
			return nil
		}
		text := q.Lines[line-1].Text
		part := demomodel.Part{Lines: []int{line}, Value: cmp.Or(monthlyPrice.FindString(text), text), Typed: fact.typed}
		if fact.asked == "plans and their prices" {
			part.Row = "Team"
			part.Column = value.PlanMonthly
		}
		return []demomodel.Part{part}
	}
	return nil
}
