package search_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/foray/foray/internal/runtime/llm"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
	"github.com/foray/foray/workers/search"
)

const costQuestion = "How much does a seat cost?"

// unread returns the reasons that the reader is given, by address.
func (o outcome) unread() map[string]string {
	reasons := map[string]string{}
	for _, u := range o.result.Output.Unread {
		reasons[u.Url] = u.Reason
	}
	return reasons
}

func TestEveryWayOfNotReadingAPageIsListed(t *testing.T) {
	t.Parallel()
	home := html("Acme", "Acme schedules appointments.", "/plans Plans", "/about About")
	for reason, body := range map[string]string{
		"HTTP 403":        "!403",
		"HTTP 503":        "!503",
		"--render":        scriptShell,
		"maintenance":     html("We’ll be right back", "Acme is being upgraded."),
		`"not found"`:     html("404", "Nobody lives here."),
		"start page":      ">/",
		"in its place":    home,
		"needs a login":   ">/account/sign-in",
		"off the site":    ">http://shop.example/",
		"has no text":     "<html><body><img src=plans.png></body></html>",
		"challenge":       "<title>Just a moment...</title>",
		"only the data":   `<html><div id="app"></div><script type="application/json">{"name":"Mug","price":"$9"}</script>`,
		"convert it":      "\x00\x01\x02\x03\x04",
		"robots.txt disa": ">/private/plans",
	} {
		w := newWeb(t, map[string]string{
			"acme.example/": home, "acme.example/plans": body, "acme.example/about": html("About", "We are ten."),
			"acme.example/account/sign-in": html("Welcome", "Enter your password."), "shop.example/": html("Shop", "Hi."),
			"acme.example/robots.txt": "User-agent: *\nDisallow: /private",
		})
		o := newBench(t, w.config, workers.Roles{}).search(acme(costQuestion, "Who founded it?"))
		const plans = "http://acme.example/plans"
		if got := o.unread(); len(got) != 1 || !strings.Contains(got[plans], reason) {
			t.Errorf("%s: listed %q", reason, got)
		}
		for _, u := range o.result.Output.Unread {
			if mayPass := reason == "maintenance" || reason == "HTTP 503"; u.Transient != mayPass {
				t.Errorf("%s: transient is %t", reason, u.Transient)
			}
		}
		if o.Selections[0].LikeliestUnread != plans || o.Selections[1].LikeliestUnread != "" {
			t.Errorf("%s: the page should be the likeliest for the cost alone: %v", reason, o.Selections)
		}
	}
}

func TestAPageThatIsCutShortIsListed(t *testing.T) {
	t.Parallel()
	long := html("Acme", strings.Repeat(strings.Repeat("Tulips grow. ", 100)+"</p><p>", 1700))
	w := newWeb(t, map[string]string{"acme.example/": long})
	got := newBench(t, w.config, workers.Roles{}).search(acme(costQuestion)).unread()
	if !strings.Contains(got["http://acme.example/"], "first 2 MiB") {
		t.Errorf("listed %q", got)
	}
}

func TestUnreadPageThatIsNotTheLikeliestBlocksNothing(t *testing.T) {
	t.Parallel()
	w := newWeb(t, map[string]string{
		"acme.example/": html("Acme", "Welcome.", "/pricing Pricing", "/team Team", "/de/pricing Preise", "/home Home",
			"/signup Start a free trial", "/terms Refund policy", "/blog/7 Why our team moved to a small town by the sea"),
		"acme.example/pricing": html("Pricing", "Ask us."), "acme.example/home": ">/",
		"acme.example/team": "!403", "acme.example/de/pricing": "!403", "acme.example/signup": scriptShell,
		"acme.example/blog/7": "!403",
	})
	o := newBench(t, w.config, workers.Roles{}).search(
		acme("What is the price of the Team plan?", "Is there a free trial?", refundQuestion, "Is it by the harbour?"))
	for _, s := range o.Selections {
		if s.LikeliestUnread != "" {
			t.Errorf("%s is blocked by %s", s.Aspect, s.LikeliestUnread)
		}
	}
	// The dead link is listed. The sitemap that was only a guess is not.
	if got := o.unread(); len(got) != 5 || !strings.Contains(got["http://acme.example/terms"], "404") {
		t.Errorf("listed %q", got)
	}
}

func TestEarlierEvidenceIsUnreadUnderItsOwnSpelling(t *testing.T) {
	t.Parallel()
	w := newWeb(t, map[string]string{"acme.example/": html("Acme", "Welcome.", "/faq FAQ"), "acme.example/faq": "!403"})
	brief := acme(refundQuestion)
	cited := []*forayv1.Evidence{{Url: "http://acme.example/faq/"}, {Url: "http://acme.example/withdrawn"}}
	brief.Earlier = []*forayv1.Finding{{Aspect: refundQuestion, Evidence: cited}}
	o := newBench(t, w.config, workers.Roles{}).search(brief)
	if o.Unread[cited[0].Url] == "" || o.Unread[cited[1].Url] != "" || len(o.unread()) != 1 {
		t.Errorf("unread: %q, listed: %q", o.Unread, o.unread())
	}
}

func TestLongListOfUnreadFilesIsCutAndKeepsTheLikeliest(t *testing.T) {
	t.Parallel()
	files := map[string]string{"notes.txt": "Acme schedules appointments.", "the price list 2026.docx": ""}
	for i := range 120 {
		files[fmt.Sprintf("minutes-%d.docx", i)] = "damaged"
	}
	subject := &forayv1.Subject{Name: "Acme", Folder: folderOf(t, files)}
	o := newBench(t, search.Config{}, workers.Roles{}).search(briefFor(subject, costQuestion, refundQuestion))
	out := o.result.Output
	if len(out.Unread) != 100 || out.UnreadOmitted != 21 || !strings.HasSuffix(out.Unread[0].Url, "2026.docx") {
		t.Fatalf("%d listed, %d omitted", len(out.Unread), out.UnreadOmitted)
	}
	if o.Selections[0].LikeliestUnread != out.Unread[0].Url || o.Selections[1].LikeliestUnread != "" {
		t.Errorf("got %v", o.Selections)
	}
}

func TestFailedFetchOfTheAgentKeepsItsReason(t *testing.T) {
	t.Parallel()
	pages := largeSite(200)
	const address = "http://acme.example/notes/n199"
	pages["acme.example/notes/n199"] = scriptShell
	w := newWeb(t, pages)
	_, roles := rounds(t, []llm.Call{fetchCall(address)})
	o := newBench(t, w.config, roles).search(acme(refundQuestion))
	if !strings.Contains(o.unread()[address], "--render") {
		t.Errorf("listed %q", o.unread())
	}
}
