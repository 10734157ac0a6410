package search_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/foray/foray/internal/runtime/llm/llmtest"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
)

const (
	staffQuestion = "Can staff use our company accounts?"
	staffAnswer   = "Workspaces federate through SAML."
)

var staffWords = []string{"single sign-on", "SAML"}

// siteWithBuriedAnswer has more pages than one search fetches, and one that answers in other words than the question's.
func siteWithBuriedAnswer() map[string]string {
	pages := largeSite(200)
	var urls []string
	for i := range 200 {
		urls = append(urls, fmt.Sprint("http://acme.example/notes/n", i))
	}
	pages["acme.example/sitemap.xml"] = sitemapOf(append(urls, "http://acme.example/help/admin/id/single-sign-on")...)
	pages["acme.example/help/admin/id/single-sign-on"] = html("Federation", staffAnswer)
	return pages
}

func TestWordsSteerTheCrawlAndTheRankingWithoutAModel(t *testing.T) {
	t.Parallel()
	b := newBench(t, newWeb(t, siteWithBuriedAnswer()).config, workers.Roles{})
	dir := folderOf(t, map[string]string{"a.md": staffAnswer, "b.md": "Invoices are sent monthly."})
	for _, brief := range []*forayv1.Brief{acme(staffQuestion), inFolder(dir, staffQuestion)} {
		if e := b.search(brief).with(0, staffAnswer); e != nil {
			t.Fatalf("found without words: %v", e)
		}
		brief.Aspects[0].Words = staffWords
		o := b.search(brief)
		o.want(t, 0, staffAnswer)
		if got := o.Selections[0].Queries; !slices.Equal(got, staffWords) {
			t.Errorf("the words tried are %q, want %q", got, staffWords)
		}
	}
}

func TestNewWordsMakeARerunSearchAnew(t *testing.T) {
	t.Parallel()
	b := newBench(t, newWeb(t, siteWithBuriedAnswer()).config, workers.Roles{})
	brief := acme(staffQuestion)
	brief.Hints = b.search(brief).result.Output.Hints
	brief.Aspects[0].Words = staffWords
	b.search(brief).want(t, 0, staffAnswer)
}

const german = "Wir helfen kleinen Praxen dabei, ihre Termine ohne großen Aufwand zu verwalten. Unsere Kunden sparen " +
	"jede Woche mehrere Stunden, weil sich die Patienten selbst eintragen können und rechtzeitig erinnert werden. " +
	"Die Einrichtung dauert nur wenige Minuten, und unser Team steht Ihnen jederzeit zur Seite."

func TestWordsAreTranslatedOnceForSourcesInAnotherLanguage(t *testing.T) {
	t.Parallel()
	const answer = "Eine Erstattung gibt es dreißig Tage lang."
	model := llmtest.New(t, func(llmtest.Request) llmtest.Response {
		return llmtest.Response{Text: `{"questions": [{"question": 1, "words": ["Erstattung"]}]}`}
	})
	pages := largeSite(200)
	pages["acme.example/"] = strings.Replace(pages["acme.example/"], "Acme schedules appointments.", german, 1)
	pages["acme.example/s9"] = strings.Replace(pages["acme.example/s9"], "Note 199", "Erstattung", 1)
	pages["acme.example/notes/n199"] = html("Geld zurück", answer)
	b := newBench(t, newWeb(t, pages).config, workers.Roles{Strong: modelAt(model)})
	dir := folderOf(t, map[string]string{"a.md": strings.Repeat(german+"\n\n", 300), "b.md": answer})
	for i, brief := range []*forayv1.Brief{acme(refundQuestion), inFolder(dir, refundQuestion)} {
		brief.Aspects[0].Words = []string{"money back"}
		first := b.search(brief)
		first.want(t, 0, answer)
		brief.Hints = first.result.Output.Hints
		b.search(brief).want(t, 0, answer)
		requests := model.Requests()
		if asked := requests[i].Text(); len(requests) != i+1 || !strings.Contains(asked, "German") ||
			strings.Contains(asked, "Praxen") {
			t.Errorf("%d calls, with %s; want one more, that names the language and holds no page's text", len(requests), asked)
		}
	}

	asked := inFolder(dir, "Gibt es eine Erstattung, wenn wir nicht zufrieden sind?")
	b.search(withWords(asked)).want(t, 0, answer)
	if n := len(model.Requests()); n != 2 {
		t.Errorf("questions in the language of the sources made %d calls", n-2)
	}
}

func TestALongTranslationLeavesRoomForTheStudysOwnWords(t *testing.T) {
	t.Parallel()
	var words []string
	for letter := 'a'; letter < 'm'; letter++ {
		words = append(words, fmt.Sprintf(`"Wort%c"`, letter))
	}
	reply := `{"questions": [{"question": 1, "words": [` + strings.Join(words, ",") + `]}]}`
	model := llmtest.New(t, func(llmtest.Request) llmtest.Response { return llmtest.Response{Text: reply} })
	b := newBench(t, newWeb(t, map[string]string{}).config, workers.Roles{Strong: modelAt(model)})
	folder := folderOf(t, map[string]string{"a.md": strings.Repeat(german+"\n\n", 300), "b.md": staffAnswer})
	brief := inFolder(folder, staffQuestion)
	brief.Aspects[0].Words = staffWords
	if o := b.search(brief); o.with(0, staffAnswer) == nil {
		t.Errorf("the words %q found nothing", o.Selections[0].Queries)
	}
}
