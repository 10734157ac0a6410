package sitemap

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/foray/foray/internal/domain/page"
)

const (
	rssFeed = `<?xml version="1.0"?><rss version="2.0" xmlns:media="urn:media"
xmlns:atom="http://www.w3.org/2005/Atom" xmlns:content="http://purl.org/rss/1.0/modules/content/">
<channel><image><title>Logo</title></image><title>Acme&nbsp;news</title>
<item><title>AT&T and List&lt;T&gt;</title><media:title>Photo</media:title><link>sso</link><atom:link href="/self"/>
<pubDate>Mon, 05 Jan 2026 23:30:00 -0500</pubDate>
<description><![CDATA[<p>Team is <b>$15</b>.</p><script>track()</script><p>SSO &amp; more</p>]]></description></item>
<item><title>Older</title><guid>https://acme.example/old</guid><content:encoded>Plain</content:encoded></item>
</channel></rss>`
	atomFeed = `<feed xmlns="http://www.w3.org/2005/Atom"><title>Acme news</title>
<entry><title>AT&amp;T and List&lt;T&gt;</title><link rel="edit" href="/edit"/><link href="sso"/>
<updated>2026-03-01T00:00:00Z</updated><published>2026-01-05T23:30:00-05:00</published>
<content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml">
<p>Team is <b>$15</b>.</p><p>SSO &amp; more</p></div></content></entry>
<entry xml:base="/"><title>Older</title><link href="old"/>
<summary type="html">&lt;p>Plain&lt;/p></summary></entry></feed>`
	rdfFeed = `<rdf:RDF xmlns:rdf="urn:rdf" xmlns="http://purl.org/rss/1.0/" xmlns:dc="urn:dc">
<channel><title>Acme news</title></channel>
<item><title>AT&amp;T and List&lt;T&gt;</title><link>sso</link><dc:date>2026-01-05T23:30:00-05:00</dc:date>
<description>Team is $15.` + "\x0b" + `SSO &amp; more</description></item>
<item><title>Older</title><link>/old</link><description>Pl<i>ai</i>n</description></item></rdf:RDF>`
)

func TestEveryKindOfFeedGivesTheSamePage(t *testing.T) {
	t.Parallel()
	want := &page.Page{
		URL:       base,
		Title:     "Acme news",
		Published: time.Date(2026, 1, 6, 4, 30, 0, 0, time.UTC),
		Blocks: []page.Block{
			{Text: "AT&T and List<T> (2026-01-05)", Level: 2},
			{Text: "Team is $15. SSO & more"},
			{Text: "Older", Level: 2},
			{Text: "Plain"},
		},
		Links: []page.Link{
			{URL: "https://acme.example/news/sso", Text: "AT&T and List<T>"},
			{URL: "https://acme.example/old", Text: "Older"},
		},
	}
	feeds := map[string]string{"RSS 2": rssFeed, "Atom": atomFeed, "RSS 1": rdfFeed, "gzip": zipped(t, rssFeed)}
	for name, data := range feeds {
		got, err := ParseFeed(base, []byte(data))
		if diff := cmp.Diff(want, got); err != nil || diff != "" || !IsFeed([]byte(data)) {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestAStruckOutPriceStaysMarked(t *testing.T) {
	t.Parallel()
	const summary = "<![CDATA[Team is <del>$20</del> $15<s></s>, Max <s><del>$50</del> $40]]>"
	p, err := ParseFeed(base, []byte("<rss><channel><item><description>"+summary+"</description></item>"))
	if err != nil {
		t.Fatal(err)
	}
	if got := p.Blocks[1].Text; got != "Team is [struck out: $20] $15 , Max [struck out: $50 $40]" {
		t.Errorf("got %q", got)
	}
}

func TestOtherFilesAreNoFeeds(t *testing.T) {
	t.Parallel()
	for _, data := range []string{"", "%PDF-1.7", "<html><feed>", "<urlset/>", "<rdf:RDF/>"} {
		if _, err := ParseFeed(base, []byte(data)); err == nil || IsFeed([]byte(data)) {
			t.Errorf("%q was taken for a feed", data)
		}
	}
}

func TestLongFeedsAreCutBetweenItemsAndWords(t *testing.T) {
	t.Parallel()
	long := "<item><description>" + strings.Repeat("$1,500 ", 2000) + "</description></item>"
	data := []byte("<rss><channel>" + long + strings.Repeat("<item><title>x</title></item>", 2*maxItems))
	p, err := ParseFeed(base, data)
	if err != nil || !IsFeed(data) {
		t.Fatalf("not read as a feed: %v", err)
	}
	summary := p.Blocks[1].Text
	if len(p.Blocks) != maxItems+1 || len(summary) > maxSummary+4 || !strings.HasSuffix(summary, "$1,500 …") {
		t.Errorf("%d blocks, with the summary %q", len(p.Blocks), summary)
	}
}
