package passage_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/foray/foray/internal/domain/page"
	"github.com/foray/foray/internal/domain/passage"
)

// doc makes a page of blocks; one that starts with "# " is a heading.
func doc(name string, blocks ...string) *page.Page {
	p := &page.Page{URL: "https://acme.example/" + name}
	for _, text := range blocks {
		if heading, ok := strings.CutPrefix(text, "# "); ok {
			p.Blocks = append(p.Blocks, page.Block{Text: heading, Level: 1})
		} else {
			p.Blocks = append(p.Blocks, page.Block{Text: text})
		}
	}
	return p
}

func site() []*page.Page {
	contents := doc("contents", "Refund policy", "Refund forms")
	contents.Links = []page.Link{
		{URL: "https://acme.example/x", Text: "Refund policy"},
		{URL: "https://acme.example/y", Text: "Refund forms"},
	}
	return []*page.Page{
		contents,
		doc("terms", "Acme gives a full refund in the first thirty days, under this policy."),
		doc("login", "# Identity", "Acme works with any SAML provider."),
		doc("exports", "Reports are exported each night."),
		doc("ja", "プロプランの月額料金は九百円です。"),
		doc("zh", "专业版支持单点登录。"),
		doc("ko", "환불은 삼십 일 안에 가능합니다."),
	}
}

func search(t *testing.T, pages []*page.Page, q passage.Query) (hits []passage.Hit, names []string) {
	t.Helper()
	hits, err := passage.NewIndex(pages).Search(t.Context(), q)
	if err != nil {
		t.Fatal(err)
	}
	for _, hit := range hits {
		names = append(names, strings.TrimPrefix(hit.Page.URL, "https://acme.example/"))
	}
	return hits, names
}

func TestSearchFinds(t *testing.T) {
	t.Parallel()
	for want, q := range map[string]passage.Query{
		"terms":   {Question: "What is the refund policy?"},
		"exports": {Question: "Does Acme allow exporting a report?", Subject: "Acme"},
		"login":   {Question: "Single sign-on?", Extra: []string{"SAML provider"}},
		"ja":      {Question: "料金は？"},
		"zh":      {Question: "是否支持单点登录"},
		"ko":      {Question: "환불"},
	} {
		if hits, names := search(t, site(), q); !passage.Relevant(hits) || names[0] != want {
			t.Errorf("%s: got %v, relevant %t; want %s first", q.Question, names, passage.Relevant(hits), want)
		}
	}
}

func TestNothingRelevant(t *testing.T) {
	t.Parallel()
	for _, question := range []string{
		"Does Acme have a mobile app?", "Is the telephone hotline staffed at night in Europe?", "", "?",
	} {
		if hits, names := search(t, site(), passage.Query{Question: question, Subject: "Acme"}); passage.Relevant(hits) {
			t.Errorf("%q: got %v", question, names)
		}
	}
	if hits, _ := search(t, nil, passage.Query{Question: "price"}); len(hits) > 0 {
		t.Errorf("no pages: got %v", hits)
	}
}

func TestCopiesFoldAndConflictsStay(t *testing.T) {
	t.Parallel()
	const text = "The Pro plan costs $%d a month for each seat, billed yearly in advance."
	pages := []*page.Page{
		doc("a", fmt.Sprintf(text, 15)), doc("b", fmt.Sprintf(text, 15)), doc("c", fmt.Sprintf(text, 10)),
		doc("d", "Pick a Pro plan."),
	}
	for range 2 {
		_, names := search(t, pages, passage.Query{Question: "Pro plan costs"})
		if !slices.Equal(names, []string{"a", "c", "d"}) {
			t.Errorf("got %v", names)
		}
		slices.Reverse(pages)
	}
}

func TestEmbeddingsFindOtherWordsWithinBudget(t *testing.T) {
	t.Parallel()
	pages := []*page.Page{doc("", "Acme works with any SAML provider.")}
	for i := range 200 {
		pages = append(pages, doc(fmt.Sprint("blog/", i), fmt.Sprintf("A single tip, number %d.", i)))
	}
	embedded := 0
	hits, _ := search(t, pages, passage.Query{
		Question: "Single sign-on?", MaxEmbedded: 100,
		Embed: func(_ context.Context, texts []string) (vectors [][]float32, _ error) {
			for _, text := range texts {
				embedded++
				if strings.Contains(text, "SAML") || strings.Contains(text, "sign-on") {
					vectors = append(vectors, []float32{1, 0})
				} else {
					vectors = append(vectors, []float32{0, 1})
				}
			}
			return vectors, nil
		},
	})
	if hits[0].Page != pages[0] || hits[0].Weak || embedded != 101 {
		t.Errorf("got %+v after %d texts, want the SAML page after the question and 100 passages", hits[0], embedded)
	}
}

func TestBadEmbeddingsAreErrors(t *testing.T) {
	t.Parallel()
	for want, embed := range map[string]passage.Embedder{
		"throttled": func(context.Context, []string) ([][]float32, error) { return nil, errors.New("throttled") },
		"0 vectors": func(context.Context, []string) ([][]float32, error) { return nil, nil },
		"differ in length": func(_ context.Context, texts []string) ([][]float32, error) {
			return slices.Repeat([][]float32{make([]float32, len(texts))}, len(texts)), nil
		},
	} {
		_, err := passage.NewIndex(site()).Search(t.Context(), passage.Query{Question: "refund", Embed: embed})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestBaselineIsPlain(t *testing.T) {
	t.Parallel()
	base := passage.NewBaseline(append(site(), doc("long", strings.Repeat("filler ", 400))))
	if hits := base.Search("export", 3); len(hits) != 0 {
		t.Errorf("matched a stem: %v", hits)
	}
	if hits := base.Search("filler", 3); len(hits) != 3 || len(hits[0].Text) < 450 || len(hits[0].Text) > 750 {
		t.Errorf("got %v", hits)
	}
}

func TestOneSharedWordOfThreeIsWorthShowing(t *testing.T) {
	t.Parallel()
	ix := passage.NewIndex([]*page.Page{
		{URL: "https://acme.example/security", Blocks: []page.Block{{Text: "Acme keeps backups for a year."}}},
		{URL: "https://acme.example/about", Blocks: []page.Block{{Text: "The head office is in Tallinn."}}},
	})
	for question, want := range map[string]bool{"How long are backups kept?": true, "Is there a mobile app?": false} {
		hits, err := ix.Search(t.Context(), passage.Query{Question: question})
		if err != nil || passage.Relevant(hits) != want {
			t.Errorf("%s: got %v, %v; want relevant to be %v", question, hits, err, want)
		}
	}
}

func TestACopyThatIsCutElsewhereComesLast(t *testing.T) {
	t.Parallel()
	var steps []string
	for _, thing := range strings.Fields("ledger invoice receipt voucher statement payslip budget forecast") {
		steps = append(steps, "To archive a "+thing+", open its menu and confirm the choice.")
	}
	pages := []*page.Page{
		doc("html", steps...),
		doc("text", strings.Repeat("Welcome, dear reader. ", 3)+strings.Join(steps, " ")),
		doc("other", "Old mail can go to an archive too, though few people with a small team ever need that."),
	}
	_, names := search(t, pages, passage.Query{Question: "archive menu"})
	if len(names) < 3 || names[1] != "other" {
		t.Errorf("got %v", names)
	}
}

func TestACopyOfPartOfABetterPassageComesLast(t *testing.T) {
	t.Parallel()
	const start = "To archive a ledger, open its menu and confirm the choice before the quarter ends."
	pages := []*page.Page{
		doc("whole", start+
			" The archive menu also restores invoices, receipts, vouchers and forecasts from the archive menu."),
		doc("part", start),
		doc("other", "Old mail can go to an archive too, though few people with a small team ever need that."),
	}
	_, names := search(t, pages, passage.Query{Question: "archive menu"})
	if !slices.Equal(names, []string{"whole", "other", "part"}) {
		t.Errorf("got %v", names)
	}
}
