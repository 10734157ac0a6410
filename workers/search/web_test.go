package search_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/foray/foray/internal/source/websearch"
	"github.com/foray/foray/internal/source/websearch/searchtest"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
	"github.com/foray/foray/workers/search"
)

// withBrave gives w a search service that always returns hits.
func (w *web) withBrave(t *testing.T, hits ...websearch.Hit) *searchtest.Server {
	server := searchtest.New(t, "brave", searchtest.Always(hits...))
	w.config.WebSearch = "brave"
	w.config.WebSearchURL = server.URL
	w.config.BraveKey = searchtest.Key
	return server
}

func TestListsAreEnforcedOnResultsAndRedirects(t *testing.T) {
	t.Parallel()
	for name, rules := range map[string]*forayv1.SourceRules{
		"deny": {Deny: []string{"gossip.example"}}, "allow": {Allow: []string{"news.example"}},
	} {
		w := newWeb(t, map[string]string{
			"acme.example/":       html("Acme", "Welcome."),
			"news.example/a":      html("Acme reviewed", refundAnswer),
			"news.example/b":      ">http://gossip.example/",
			"gossip.example/":     html("Acme", "The refund policy is a sham."),
			"sub.gossip.example/": html("Acme", "The refund policy is a sham!"),
		})
		w.withBrave(t, websearch.Hit{URL: "http://sub.gossip.example/"}, websearch.Hit{URL: "http://news.example/b"},
			websearch.Hit{URL: "http://news.example/a"})
		brief := acme(refundQuestion)
		brief.Rules = rules
		o := newBench(t, w.config, workers.Roles{}).search(brief)
		e := o.want(t, 0, refundAnswer)
		if w.asked("gossip") > 0 || !strings.Contains(o.Unread["http://news.example/b"], name+" list") ||
			e.Party != forayv1.Party_PARTY_THIRD_PARTY || o.result.Usage[""].CostMicros != 5000 {
			t.Errorf("%s: got %v after %v, for %v", name, o.Dossier, w.requests, o.result.Usage)
		}
	}
}

func TestNamesakes(t *testing.T) {
	t.Parallel()
	w := newWeb(t, map[string]string{
		"acme-anvils.example/": html("Acme", "The refund policy covers anvils."),
		"acme.example/":        html("Acme", refundAnswer),
		"news.example/":        html("Acme in the news", "The refund policy is heavy.", "http://acme-anvils.example/ Acme"),
	})
	w.withBrave(t,
		websearch.Hit{URL: "http://acme-anvils.example/", Title: "Acme", Snippet: "Anvils and rockets."},
		websearch.Hit{URL: "http://news.example/", Title: "Acme in the news"},
		websearch.Hit{URL: "http://acme.example/", Title: "Acme", Snippet: "Scheduling for clinics."})
	b := newBench(t, w.config, workers.Roles{})

	o := b.search(acme(refundQuestion))
	o.want(t, 0, refundAnswer)
	if len(o.quotes(0)) != 1 || o.notices() != "" || o.result.Output.Site != "" {
		t.Errorf("with a domain: got %q, notices %q", o.quotes(0), o.notices())
	}
	brief := briefFor(&forayv1.Subject{Name: "Acme"}, refundQuestion)
	brief.Goal = "Compare scheduling tools"
	o = b.search(brief)
	o.want(t, 0, refundAnswer)
	if len(o.quotes(0)) != 1 || o.result.Output.Site != "http://acme.example" ||
		!strings.Contains(o.notices(), "could be acme-anvils.example") {
		t.Errorf("without: got %q from %q, notices %q", o.quotes(0), o.result.Output.Site, o.notices())
	}
}

func TestAwkwardQueriesArriveAndAnErrorIsNotZeroHits(t *testing.T) {
	t.Parallel()
	w := newWeb(t, map[string]string{})
	service := w.withBrave(t)
	b := newBench(t, w.config, workers.Roles{})
	for _, name := range []string{"AT&T", "C#"} {
		o := b.search(briefFor(&forayv1.Subject{Name: name}, strings.Repeat("refunds ", 50)+"?"))
		calls := service.Calls()
		if last := calls[len(calls)-1].Text; !strings.HasPrefix(last, name+" refunds") || o.Blocked != "" ||
			len(o.quotes(0)) > 0 {
			t.Errorf("asked %q and got %v", last, o.Dossier)
		}
	}
	service.Fail(searchtest.Fault{Status: http.StatusUnauthorized})
	if o := b.search(briefFor(nil, refundQuestion)); !strings.Contains(o.Blocked, "the search failed") {
		t.Errorf("got %v", o.Dossier)
	}
}

func TestASearchServiceThatIsAwayIsListedAsTransient(t *testing.T) {
	t.Parallel()
	w := newWeb(t, map[string]string{})
	away := searchtest.Fault{Status: http.StatusServiceUnavailable}
	w.withBrave(t).Fail(away, away, away, away, away, away)
	o := newBench(t, w.config, workers.Roles{}).search(briefFor(nil, refundQuestion))
	if unread := o.result.Output.Unread; len(unread) != 1 || !unread[0].Transient || o.Blocked == "" {
		t.Errorf("listed %v, with %v", unread, o.Dossier)
	}
}

func TestTheStudysLanguageReachesTheService(t *testing.T) {
	t.Parallel()
	w := newWeb(t, map[string]string{})
	service := w.withBrave(t)
	brief := briefFor(nil, refundQuestion)
	brief.Language = "de"
	newBench(t, w.config, workers.Roles{}).search(brief)
	if calls := service.Calls(); len(calls) != 1 || calls[0].Params.Get("search_lang") != "de" {
		t.Errorf("calls = %v", calls)
	}
}

func TestWikipediaOnlyOnRequest(t *testing.T) {
	t.Parallel()
	service := searchtest.New(t, "wikipedia", searchtest.Always(websearch.Hit{Title: "Acme"}))
	b := newBench(t, search.Config{WikipediaURL: service.URL, AllowPrivate: true}, workers.Roles{})
	brief := briefFor(&forayv1.Subject{Name: "Acme"}, refundQuestion)
	b.search(brief)
	if len(service.Calls()) > 0 {
		t.Error("Wikipedia was asked unbidden")
	}
	brief.Rules = &forayv1.SourceRules{Wikipedia: true}
	if o := b.search(brief); len(service.Calls()) == 0 || service.Calls()[0].Text != "Acme" || o.toolCalls() != 2 {
		t.Errorf("calls %v, %d tool calls; want a search and a fetch", service.Calls(), o.toolCalls())
	}
}

func TestProbe(t *testing.T) {
	t.Parallel()
	w := newWeb(t, map[string]string{})
	if name, err := w.config.Probe(t.Context()); name != "" || err != nil || w.config.HasWebSearch() {
		t.Errorf("with no service: got %q, %v", name, err)
	}
	w.withBrave(t)
	if name, err := w.config.Probe(t.Context()); name != "brave" || err != nil || !w.config.HasWebSearch() {
		t.Errorf("got %q, %v", name, err)
	}
	w.config.BraveKey = "wrong"
	if _, err := w.config.Probe(t.Context()); err == nil {
		t.Error("a wrong key passed")
	}
}
