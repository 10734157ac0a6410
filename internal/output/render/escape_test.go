package render

import (
	"encoding/csv"
	"html"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	mdhtml "github.com/yuin/goldmark/renderer/html"
	"pgregory.net/rapid"

	"github.com/foray/foray/internal/output/display"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func markdownToHTML(t interface{ Fatal(...any) }, source string) string {
	var out strings.Builder
	md := goldmark.New(
		goldmark.WithExtensions(extension.GFM, extension.Footnote),
		goldmark.WithRendererOptions(mdhtml.WithUnsafe()),
	)
	if err := md.Convert([]byte(source), &out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestEscapedMarkdownReadsAsItself(t *testing.T) {
	t.Parallel()
	pieces := append(strings.Split("\\`*_[]()!<>|~#-+=:&;$@./ a1日", ""),
		"http://", "a.example", "www.", "WWW.b.example", "me@c.example", "mailto:",
		"&amp;", "&#35;", "<b>", "1. ", "---", "    ", "\n")
	rapid.Check(t, func(t *rapid.T) {
		text := display.Line(strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 12).Draw(t, "pieces"), ""))
		if text == "" {
			return
		}
		for _, place := range [][2]string{
			{"%", "<p>%</p>"},
			{"## %", "<h2>%</h2>"},
			{"- %", "<ul><li>%</li></ul>"},
			{"| % |\n|---|", "<table><thead><tr><th>%</th></tr></thead></table>"},
			{"[%](x)", `<p><a href="x">%</a></p>`},
		} {
			got := markdownToHTML(t, strings.Replace(place[0], "%", escape(text), 1))
			got = strings.NewReplacer("<code>", "", "</code>", "", "\n", "").Replace(got)
			if want := strings.Replace(place[1], "%", html.EscapeString(text), 1); got != want {
				t.Fatalf("%q escaped as %q gives %q", text, escape(text), got)
			}
		}
	})
}

func TestAnAddressAfterOtherTextIsNoLink(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"a!me@c.example", "a!www.b@c.example"} {
		if got := markdownToHTML(t, escape(text)); strings.Contains(got, "<a ") {
			t.Errorf("%q gives %q", text, got)
		}
	}
}

func TestOrdinaryTextIsNotEscaped(t *testing.T) {
	t.Parallel()
	const text = "AT&T and C# cost $15 (per seat), 20% off: see max_size > 3.5!"
	if got := escape(text); got != text {
		t.Errorf("escape = %q", got)
	}
}

func TestMarkupInARunStaysTextInMarkdown(t *testing.T) {
	t.Parallel()
	run := runSaying("![i](https://x.example/i) <img src=x> [a](https://x.example) www.x.example me@x.example | b\n# c")
	got := markdownToHTML(t, read(t, written(t, run, "report.md")))
	got = regexp.MustCompile(`<a href="#fn(ref\d*)?:\d+"`).ReplaceAllString(got, "") // the report's own footnotes
	if live := regexp.MustCompile(`<(a|img) .*`).FindString(got); live != "" || strings.Count(got, "<h1>") != 1 {
		t.Errorf("markup came alive: %s", live)
	}
	wantInOrder(t, got, "<td>", "&lt;img src=x&gt;", "| b # c")
}

func TestPassageLink(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ url, quote, want string }{
		{"https://a.example/p", "Sign-on, R&D", "https://a.example/p#:~:text=Sign%2Don%2C%20R%26D"},
		{
			"https://a.example/p#top", "a b c d e f g h i j k",
			"https://a.example/p#top:~:text=a%20b%20c%20d%20e,g%20h%20i%20j%20k",
		},
		{"https://a.example/p", "| Plan | Price |\n| Team | 15 |", "https://a.example/p#:~:text=Plan,15"},
		{"HTTP://me:secret@a.example/a (b)?q=<|>\"5%", "", "http://a.example/a%20%28b%29?q=%3C%7C%3E%225%25"},
		{"file:///docs/a%20b.html", "", "file:///docs/a%20b.html"},
		{"http://[::1]:80/", "", "http://[::1]:80/"},
		{"javascript:alert(1)", "x", ""},
		{" data:text/html,x", "x", ""},
		{"//a.example", "x", ""},
		{"file://server.example/share", "x", ""},
		{"file:////server.example/share", "x", ""},
	} {
		if got := passageLink(&forayv1.Evidence{Url: c.url, Quote: c.quote}); got != c.want {
			t.Errorf("passageLink(%q, %q) = %q, want %q", c.url, c.quote, got, c.want)
		}
	}
}

func TestCSVHoldsNoFormula(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"=1+1": "'=1+1", "\t\r +1+1": "'+1+1", "-1+1": "'-1+1", "@SUM(1)": "'@SUM(1)", "＝1": "'＝1",
		"a;=1+1": "a; =1+1", "-5.5": "-5.5", "日本, \"b\"": "日本, \"b\"",
	} {
		run := runSaying(text)
		run.Changes = nil
		run.Findings[0].Stale = false
		data, ok := strings.CutPrefix(read(t, written(t, run, "matrix.csv")), "\ufeff")
		rows, err := csv.NewReader(strings.NewReader(data)).ReadAll()
		if !ok || err != nil || !strings.HasSuffix(data, "\r\n") {
			t.Fatalf("matrix.csv = %q, %v", data, err)
		}
		if rows[0][1] != want || rows[1][0] != want || rows[1][1] != want {
			t.Errorf("%q gives %q, want %q", text, rows, want)
		}
	}
}
