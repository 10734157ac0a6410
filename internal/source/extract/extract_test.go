package extract_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/foray/foray/internal/domain/page"
	"github.com/foray/foray/internal/source/extract"
	"github.com/foray/foray/internal/source/extract/fault"
	"github.com/foray/foray/internal/source/extract/style"
)

func gzipped(t *testing.T, data []byte) string {
	t.Helper()
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	if _, err := w.Write(data); err != nil || w.Close() != nil {
		t.Fatal("cannot compress")
	}
	return out.String()
}

func zipped(t *testing.T, parts map[string]string) string {
	t.Helper()
	var out strings.Builder
	w := zip.NewWriter(&out)
	for name, content := range parts {
		part, err := w.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store})
		if err == nil {
			_, err = io.WriteString(part, content)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestCharsets(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ charset, text string }{
		{"utf-8", "Café costs €5"},
		{"utf-16le", "Café costs €5"},
		{"utf-16be", "Café costs €5"},
		{"windows-1252", "Café “crème” costs €5, Größe"},
		{"gbk", "专业版每个用户每月的价格是九十九元，我们提供发票。"},
		{"big5", "專業版每個使用者每月的價格是九十九元，我們提供發票。"},
		{"shift_jis", "プロプランの料金は月額九百円です。お支払いはクレジットカードか銀行振込をお選びいただけます。"},
		{"euc-jp", "プロプランの料金は月額九百円です。"},
		{"euc-kr", "프로 요금제의 가격은 한 달에 구천 원입니다."},
		{"windows-1251", "Стоимость профессионального тарифа составляет пятьсот рублей в месяц."},
	} {
		t.Run(c.charset, func(t *testing.T) {
			t.Parallel()
			enc, err := htmlindex.Get(c.charset)
			if err != nil {
				t.Fatal(err)
			}
			check := func(how, name, contentType, prefix string) {
				body, err := enc.NewEncoder().String(prefix + c.text)
				if err != nil {
					t.Fatal(err)
				}
				if got := mustExtract(t, name, contentType, body).Text(); got != c.text {
					t.Errorf("%s: got %q", how, got)
				}
			}
			check("header", "", "text/html; charset="+c.charset, "<p>")
			if strings.HasPrefix(c.charset, "utf") {
				check("byte order mark", "a.md", "", "\ufeff# ")
				check("byte order mark and no name", "", "", "\ufeff<html><p>")
				check("byte order mark and a wrong header", "", "text/html; charset=iso-8859-1", "\ufeff<p>")
			}
			check("meta", "a.html", "", "<meta charset='"+c.charset+"'><p>")
			check("undeclared", "a.html", "", "<html><body><p>")
		})
	}
}

func TestMarkdownHoweverSaved(t *testing.T) {
	t.Parallel()
	const source = "---\ntitle: \"Plans: all\"\ndate: 2025-03-04\n---\nimport Tabs from '@theme/Tabs';\n\n" +
		"## Prices {#prices}\n\n<Promo\n  text=\"a > b\"\n  go={() => 1}\n/>\n\n" +
		"<Tabs>\n  <Tab title=\"Pro\">\n    **Pro** is ~~$20~~ [$15](buy). {/* draft */}\n  </Tab>\n</Tabs>\n\n" +
		":::tip\nPay yearly.\n:::\n\n| Plan | Seats |\n|---|---|\n| Pro | 5 |\n\n```js\nimport a from 'a';\n```\n"
	want := []page.Block{
		{Text: "Prices", Level: 2},
		{Text: "Pro is [struck out: $20] $15."},
		{Text: "Pay yearly."},
		{Text: "Plan\tSeats"},
		{Text: "Pro\t5", Header: "Plan\tSeats", Row: &page.Row{Path: []string{"Pro"}, Cells: []string{"Pro", "5"}}},
		{Text: "import a from 'a';"},
	}
	for name, body := range map[string]string{
		"unix.mdx":     source,
		"WINDOWS.MD":   "\ufeff" + strings.ReplaceAll(source, "\n", "\r\n"),
		"mac.md":       strings.ReplaceAll(source, "\n", "\r"),
		"packed.md.gz": gzipped(t, []byte(source)),
	} {
		p := mustExtract(t, name, "", body)
		if diff := cmp.Diff(want, p.Blocks); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
		if p.Title != "Plans: all" || p.Published.Format(time.DateOnly) != "2025-03-04" || len(p.Links) != 1 {
			t.Errorf("%s: got title %q, date %v, links %v", name, p.Title, p.Published, p.Links)
		}
	}
}

func TestPlainText(t *testing.T) {
	t.Parallel()
	want := []page.Block{{Text: "Limits", Level: 1}, {Text: "======"}, {Text: "Up to <b>5</b>\nseats."}}
	p := mustExtract(t, "README", "", "Limits\n======\n\nUp to <b>5</b>\nseats.\n")
	if diff := cmp.Diff(want, p.Blocks); diff != "" {
		t.Error(diff)
	}
}

func TestFormatHoweverServed(t *testing.T) {
	t.Parallel()
	const csv, sheet = "Plan,Price\r\nPro,$15\r\n", "Plan\tPrice\nPro\t$15"
	docx := zipped(t, map[string]string{"word/document.xml": "<document><p><r><t>Offer</t></r></p></document>"})
	for _, c := range []struct{ name, contentType, body, want string }{
		{"export", "text/csv; charset=utf-8", csv, sheet},
		{"PRICES.CSV", "", "\ufeff" + csv, sheet},
		{"prices.csv", "text/plain", csv, sheet},
		{"prices.csv?v=2", "application/vnd.ms-excel", csv, sheet},
		{"prices.tsv.gz", "", gzipped(t, []byte(sheet)), sheet},
		{"prices.xls", "application/vnd.ms-excel", "<html><p>Saved as a page", "Saved as a page"},
		{"download", "application/zip", docx, "Offer"},
		{"offer.xlsx", "text/html", docx, "Offer"},
	} {
		if got := mustExtract(t, c.name, c.contentType, c.body).Text(); got != c.want {
			t.Errorf("%s as %q: got %q", c.name, c.contentType, got)
		}
	}
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	const png = "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x00\x00\x01"
	for name, c := range map[string]struct {
		contentType, body string
		want              error
	}{
		"logo":        {"image/png", png, extract.ErrUnsupported},
		"logo.txt":    {"", png, extract.ErrUnsupported},
		"app.js":      {"text/javascript", "start()", extract.ErrUnsupported},
		"sheet.ods":   {"", zipped(t, map[string]string{"content.xml": "<a/>"}), extract.ErrUnsupported},
		"huge.txt.gz": {"", strings.Repeat(gzipped(t, make([]byte, 1<<20)), extract.MaxBytes>>20+1), extract.ErrTooLarge},
	} {
		if _, err := extract.Page("https://acme.example/"+name, c.contentType, []byte(c.body)); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func TestAPanicCostsOnlyItsDocument(t *testing.T) {
	t.Parallel()
	load := func(string) []*style.Sheet { panic("no such rule") }
	p, err := extract.StyledPage("https://acme.example/", "text/html", []byte("<link rel=stylesheet href=a.css>"), load)
	if p != nil || !errors.Is(err, fault.ErrReader) || !strings.Contains(err.Error(), "no such rule") {
		t.Errorf("got %v, %v", p, err)
	}
}

func FuzzBlocksAreCleanText(f *testing.F) {
	f.Add("<table><tr><td rowspan=9><s> a <td colspan=99999>\xff</table><pre> \n</pre>")
	f.Add("---\na: b\n<Tab\n\n~~ ~~\n```")
	f.Add("<s><pre>a<h1>b</s>c")
	f.Fuzz(func(t *testing.T, body string) {
		for _, name := range []string{"a.html", "a.md", "a.txt", "a.csv"} {
			p, err := extract.Page(name, "", []byte(body))
			if errors.Is(err, fault.ErrReader) {
				t.Fatal(err)
			}
			if err != nil {
				continue
			}
			for _, b := range p.Blocks {
				cells := strings.Trim(b.Text, "\t")
				if cells == "" || cells != strings.TrimSpace(cells) || !utf8.ValidString(b.Text) {
					t.Errorf("%s: block %q", name, b.Text)
				}
			}
		}
	})
}
