package search_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
	"github.com/foray/foray/workers/search"
)

func withCanonical(page, address string) string {
	return strings.Replace(page, "<head>", `<head><link rel="canonical" href="`+address+`">`, 1)
}

func TestOnePageUnderManyAddressesIsCitedByItsCleanOne(t *testing.T) {
	t.Parallel()
	terms := html("Terms", refundAnswer)
	for name, c := range map[string]struct {
		query, page string
		linkedBare  bool
		fetches     int
	}{
		"trackers":                     {"gclid=%d&utm_medium=mail", terms, false, 1},
		"referrals":                    {"via=button%d", terms, true, 1},
		"unknown, and the same text":   {"spot=%d", terms, true, 3},
		"unknown, and a canonical one": {"spot=%d", withCanonical(terms, "/terms"), false, 3},
	} {
		pages := map[string]string{"acme.example/terms": c.page}
		var links []string
		for i := range 80 {
			address := "/terms?" + fmt.Sprintf(c.query, i)
			pages["acme.example"+address] = c.page
			links = append(links, address+" Refund policy")
		}
		if c.linkedBare {
			links = append(links, "/terms Terms")
		}
		pages["acme.example/"] = html("Acme", "Welcome.", links...)
		w := newWeb(t, pages)
		o := newBench(t, w.config, workers.Roles{}).search(acme(refundQuestion))
		e := o.want(t, 0, refundAnswer)
		if e.Url != "http://acme.example/terms" || o.PagesRead != 2 || w.asked("/terms") != c.fetches {
			t.Errorf("%s: cited %s of %d pages after %q", name, e.Url, o.PagesRead, w.requests)
		}
	}
}

func TestAPageReadInPartIsListedUnderTheAddressThatIsCited(t *testing.T) {
	t.Parallel()
	const plans = `<html><head></head><div id="app"></div>` +
		`<script type="application/json">{"name":"Mug","price":"$9"}</script>`
	w := newWeb(t, map[string]string{
		"acme.example/":       html("Acme", "Welcome.", "/offers Plans"),
		"acme.example/offers": withCanonical(plans, "/plans"), "acme.example/plans": withCanonical(plans, "/plans"),
	})
	o := newBench(t, w.config, workers.Roles{}).search(acme("What is the price of a mug?"))
	if cited := o.want(t, 0, "$9").Url; len(o.unread()) != 1 || o.unread()[cited] == "" {
		t.Errorf("%s is cited, and these are listed: %q", cited, o.unread())
	}
}

func TestCanonicalLinkToAnotherPageLosesNothing(t *testing.T) {
	t.Parallel()
	first := withCanonical(html("Help", "Nothing yet."), "/help")
	w := newWeb(t, map[string]string{
		"acme.example/": html("Acme", "Welcome.", "/help Help", "/help?page=1 1", "/help?page=2 2", "/help?page=3 3",
			"/offices Offices", "/item?ref=a1 Item"),
		"acme.example/help": first, "acme.example/help?page=1": first,
		"acme.example/help?page=2": withCanonical(html("Help", "Nothing else."), "/help"),
		"acme.example/help?page=3": withCanonical(html("Help", refundAnswer), "/help"),
		"acme.example/offices":     withCanonical(html("Offices", "The head office is in Oslo."), "/"),
		"acme.example/item?ref=a1": html("Item", "The warranty lasts two years."),
	})
	o := newBench(t, w.config, workers.Roles{}).search(acme(refundQuestion, "Where is the head office?", "Any warranty?"))
	for i, c := range [][2]string{{refundAnswer, "/help?page=3"}, {"Oslo", "/offices"}, {"two years", "/item?ref=a1"}} {
		if e := o.want(t, i, c[0]); e.Url != "http://acme.example"+c[1] {
			t.Errorf("%q is cited from %s", c[0], e.Url)
		}
	}
}

func TestRerunKeepsAPassageWhoseAddressIsSpeltAnew(t *testing.T) {
	t.Parallel()
	terms := html("Terms", refundAnswer)
	w := newWeb(t, map[string]string{
		"acme.example/":      html("Acme", "Welcome.", "/terms Terms"),
		"acme.example/terms": terms, "acme.example/terms/": terms,
	})
	brief := acme(refundQuestion)
	brief.Hints = newBench(t, w.config, workers.Roles{}).search(brief).result.Output.Hints
	w.set("acme.example/", html("Acme", "Welcome.", "/terms/ Terms"))
	newBench(t, w.config, workers.Roles{}).search(brief).want(t, 0, refundAnswer)
}

func TestLLMsFileGivesLinksAndNoEvidence(t *testing.T) {
	t.Parallel()
	w := newWeb(t, map[string]string{
		"acme.example/": html("Acme", "Welcome.", "/llms.txt For models"),
		"acme.example/llms.txt": "# Acme\n\n> The refund policy is the best of all.\n\n## Docs\n\n" +
			"- [Refunds](/k/17.md): the rules\n- [A rival](http://other.example/)\n",
		"acme.example/k/17.md": "# Money back\n\n" + refundAnswer, "other.example/": html("Other", "Hello."),
	})
	o := newBench(t, w.config, workers.Roles{}).search(acme(refundQuestion))
	o.want(t, 0, refundAnswer)
	if o.with(0, "best of all") != nil || w.asked("llms.txt") != 1 || w.asked("other.example") > 0 {
		t.Errorf("got %q after %q", o.quotes(0), w.requests)
	}
}

func TestDomainIsTriedWithAndWithoutWWW(t *testing.T) {
	t.Parallel()
	hangsUp := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		panic(http.ErrAbortHandler)
	}))
	t.Cleanup(hangsUp.Close)
	for name, c := range map[string]struct{ named, live, answer string }{
		"no answer at the apex": {"acme.example", "www.acme.example", ""},
		"no answer at www":      {"www.acme.example", "acme.example", ""},
		"no site at the apex":   {"acme.example", "www.acme.example", "!404"},
		"a refusal":             {"acme.example", "www.acme.example", "!403"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWeb(t, map[string]string{
				c.named + "/": c.answer, c.live + "/": html("Acme", "Welcome."),
				c.live + "/sitemap.xml": sitemapOf("http://" + c.live + "/tos"), c.live + "/tos": html("Terms", refundAnswer),
			})
			if c.answer == "" {
				w.config.Resolve[c.named] = hangsUp.Listener.Addr().String()
			}
			subject := &forayv1.Subject{Name: "Acme", Site: "http://" + c.named}
			o := newBench(t, w.config, workers.Roles{}).search(briefFor(subject, refundQuestion))
			if read := o.with(0, refundAnswer) != nil; read == (c.answer == "!403") || read != (len(o.unread()) == 0) {
				t.Errorf("got %v", o.Dossier)
			}
		})
	}
}

func TestPagesAreAskedForInTheStudysLanguage(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// One tag for all languages, as some servers have it: a copy in one must not stand for another.
		w.Header().Set("ETag", `"1"`)
		if r.URL.Path != "/" {
			http.NotFound(w, r)
		} else if r.Header.Get("If-None-Match") != "" {
			w.WriteHeader(http.StatusNotModified)
		} else {
			_, _ = fmt.Fprint(w, html("Terms", "The refund policy in ("+r.Header.Get("Accept-Language")+")."))
		}
	}))
	t.Cleanup(server.Close)
	b := newBench(t, search.Config{AllowPrivate: true}, workers.Roles{})
	for language, want := range map[string]string{
		"": "()", "pt-BR": "(pt-BR,pt;q=0.9,en;q=0.8,*;q=0.7)", "en": "(en,*;q=0.9)",
	} {
		brief := briefFor(&forayv1.Subject{Name: "Acme", Site: server.URL}, refundQuestion)
		brief.Language = language
		b.search(brief).want(t, 0, want)
	}
}
