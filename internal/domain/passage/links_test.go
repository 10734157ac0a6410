package passage

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/foray/foray/internal/domain/page"
)

func TestAShortlistOfLinksRanksAsAllOfThemDo(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	rank := rand.NewZipf(random, 1.1, 5, 800)
	words := func(n int) string {
		var list []string
		for range n {
			r := rank.Uint64()
			list = append(list, fmt.Sprintf("w%c%co", 'a'+r/26%26, 'a'+r%26))
		}
		return strings.Join(list, " ")
	}
	var reader Links
	var links []*Link
	var stubs []*page.Page
	for wave := range 3 {
		for range 800 {
			text := words(1 + random.IntN(7))
			links = append(links, reader.Read(text))
			stubs = append(stubs, &page.Page{URL: "link", Blocks: []page.Block{{Text: text}}})
		}
		var queries []Query
		for range 4 {
			queries = append(queries, Query{Question: words(4), Extra: []string{words(2)}, Limit: 5})
		}
		short, places := reader.Index(links, queries)
		if len(places) > shortlisted*len(queries) {
			t.Errorf("wave %d indexed %d of %d links", wave, len(places), len(links))
		}
		whole := NewIndex(stubs)
		for _, q := range queries {
			got, _ := short.Search(t.Context(), q)
			want, _ := whole.Search(t.Context(), q)
			same := func(x, y Hit) bool { return stubs[places[x.Page]] == y.Page && x.Weak == y.Weak }
			if len(want) == 0 || !slices.EqualFunc(got, want, same) {
				t.Errorf("wave %d, %v:\n got %v\nwant %v", wave, q, got, want)
			}
		}
	}
}
