package search_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/foray/foray/internal/runtime/llm"
	"github.com/foray/foray/internal/runtime/llm/llmtest"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
)

func TestTheSameWordsOnTwoPlansPagesAreBothKept(t *testing.T) {
	t.Parallel()
	const included = "<body><main><p>Audit logs are included in this plan at no charge.</p></main></body>"
	w := newWeb(t, map[string]string{
		"acme.example/":         html("Acme", "Hello."+filler, "/team Team", "/business Business"),
		"acme.example/team":     "<title>Team plan</title>" + included,
		"acme.example/business": "<title>Business plan</title>" + included,
	})
	_, roles := rounds(t, []llm.Call{
		{Name: "open_page", Args: `{"question":1,"url":"http://acme.example/team"}`},
		{Name: "open_page", Args: `{"question":1,"url":"http://acme.example/business"}`},
	})
	brief := acme("Which tiers keep a trail?")
	brief.FollowUp = true
	selection := newBench(t, w.config, roles).search(brief).Selections[0]
	for _, path := range []string{"/team", "/business"} {
		onPage := func(e *forayv1.Evidence) bool { return strings.HasSuffix(e.Url, path) }
		if !slices.ContainsFunc(selection.Passages, onPage) {
			t.Errorf("%s is not among %v", path, selection.Passages)
		}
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
