package passage_test

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/foray/foray/internal/domain/page"
	"github.com/foray/foray/internal/domain/passage"
)

func TestPassagesAreUnbrokenAndLoseNothing(t *testing.T) {
	t.Parallel()
	pieces := rapid.SampledFrom([]string{
		"word", " ", ". ", "\n", "\n\n", "\t", "価格。", strings.Repeat("é", 310), strings.Repeat("a word ", 30),
	})
	rapid.Check(t, func(t *rapid.T) {
		p := &page.Page{}
		for range rapid.IntRange(0, 8).Draw(t, "blocks") {
			if text := strings.TrimSpace(strings.Join(rapid.SliceOfN(pieces, 0, 20).Draw(t, "text"), "")); text != "" {
				p.Blocks = append(p.Blocks, page.Block{Text: text, Level: rapid.IntRange(0, 2).Draw(t, "level")})
			}
		}
		var joined string
		passages := passage.Split(p)
		for _, got := range passages {
			joined += got.Text
		}
		squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }
		if squeeze(joined) != squeeze(p.Text()) {
			t.Fatal("the passages do not add up to the page")
		}
		hits, err := passage.NewIndex([]*page.Page{p}).Search(t.Context(), passage.Query{Question: "word", Limit: 2})
		if err != nil {
			t.Fatal(err)
		}
		for _, hit := range hits {
			passages = append(passages, hit.Passage)
		}
		for _, got := range passages {
			if got.Text == "" || strings.TrimLeft(got.Text, "\t") != strings.TrimSpace(got.Text) ||
				!strings.HasPrefix(p.Text()[got.Start:], got.Text) ||
				utf8.RuneCountInString(got.Text) > passage.MaxChars || !utf8.ValidString(got.Text) {
				t.Fatalf("bad passage at %d: %q", got.Start, got.Text)
			}
		}
	})
}

func TestPassagesKnowTheirPlace(t *testing.T) {
	t.Parallel()
	got := passage.Split(&page.Page{Blocks: []page.Block{
		{Text: "Plans", Level: 1, Page: 1},
		{Text: "Free", Level: 2, Page: 1},
		{Text: "One seat.", Page: 1},
		{Text: "Pro", Level: 2, Page: 1},
		{Text: "Five seats.", Page: 1},
		{Text: "SSO\tYes", Header: "Feature\tIncluded", Page: 2},
	}})
	if len(got) != 3 || got[0].Text != "Plans\nFree\nOne seat." ||
		!slices.Equal(got[0].Headings, []string{"Plans", "Free"}) {
		t.Fatalf("got %+v", got)
	}
	row := got[2]
	if !slices.Equal(row.Headings, []string{"Plans", "Pro"}) || row.Header != "Feature\tIncluded" ||
		row.PageNumber != 2 {
		t.Errorf("got %+v", row)
	}
}

func TestALongHeadingIsNotCutInsideAKey(t *testing.T) {
	t.Parallel()
	const key = "sk-live-4f9Qx7Lm2Zr8Tb1Vc6Nd3Hs5"
	for pad := 160; pad < 200; pad++ {
		heading := strings.Repeat("é", pad) + " " + key
		for _, p := range passage.Split(doc("keys", "# "+heading, "Use it with care.")) {
			if context := p.Context(); strings.Contains(context, "sk") && !strings.Contains(context, key) {
				t.Fatalf("after %d characters the context ends %q", pad, context[2*pad:])
			}
		}
	}
}
