package e2e

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/foray/foray/internal/demo/demomodel"
	"github.com/foray/foray/internal/runtime/llm/llmtest"
)

func startsWith(text string) match {
	return func(r llmtest.Request) bool { return strings.HasPrefix(r.Messages[0].Text, text) }
}

var (
	writingQueries = startsWith("Write the searches.")
	harvesting     = startsWith("Name the products on the pages.")
	confirming     = startsWith("Is one of the pages the product's own site?")

	shownPage   = regexp.MustCompile(`(?s)Page (\d+):\n<untrusted>\nSource: (\S+) ([^\n]*)\n(.*?)</untrusted>`)
	listedName  = regexp.MustCompile(`(?m)^\W*([A-Z]\w+(?: Scheduler)?): `)
	shownLink   = regexp.MustCompile(`(?m)^(.*) (http://\S+)$`)
	askedName   = regexp.MustCompile(`Name:\n<untrusted>\n(\w+)`)
	newName     = regexp.MustCompile(`It is now (\w+)`)
	oneWordName = regexp.MustCompile(`^(?:About )?([A-Z]\w+)(?: pricing)?$`)
)

func says(answer object) llmtest.Response {
	text, _ := json.Marshal(answer) // strings and numbers always encode
	return llmtest.Response{Text: string(text)}
}

// finder is a model that knows the layout of the generated pages and their sentences, and nothing of any vendor.
func finder() script {
	queries := always(says(object{"criteria": []object{}, "queries": []string{
		"best clinic scheduling software", "patient booking buyer's guide", "Terminbuchung Arztpraxen Vergleich",
		"dental booking app forum", "medical scheduling directory", "top healthcare scheduling vendors",
		"physiotherapy online booking", "dental practices appointment", "Online-Terminbuchung Kliniken",
		"patients book visits online",
	}}))
	reader := when(startsWith("Translate"), always(says(object{"questions": []object{}})),
		demomodel.Answering(answerFromSentences))
	return when(writingQueries, queries, when(harvesting, nameProducts, when(confirming, judgeSite, reader)))
}

func linkCalled(text, page string) string {
	for _, link := range shownLink.FindAllStringSubmatch(page, -1) {
		if link[1] == text {
			return link[2]
		}
	}
	return ""
}

func nameProducts(r llmtest.Request) llmtest.Response {
	products := []object{}
	for _, p := range shownPage.FindAllStringSubmatch(r.Messages[0].Text, -1) {
		number, address, title, text := json.Number(p[1]), p[2], p[3], p[4]
		for _, name := range listedName.FindAllStringSubmatch(strings.TrimPrefix(text, title), -1) {
			products = append(products, object{"page": number, "name": name[1], "site": linkCalled(name[1], text)})
		}
		if own := oneWordName.FindStringSubmatch(title); own != nil {
			products = append(products, object{"page": number, "name": own[1], "site": address})
		}
	}
	return says(object{"products": products})
}

func judgeSite(r llmtest.Request) llmtest.Response {
	name := askedName.FindStringSubmatch(r.Messages[0].Text)[1]
	answer := object{"page": 1, "is": "other", "name": "", "line": 1, "home": ""}
	for _, p := range shownPage.FindAllStringSubmatch(r.Messages[0].Text, -1) {
		title, text := p[3], p[4]
		own := oneWordName.FindStringSubmatch(title)
		home := ""
		if link := shownLink.FindStringSubmatch(text[strings.LastIndex(text, "Links:")+1:]); link != nil {
			home = link[2]
		}
		this := object{"page": json.Number(p[1]), "is": "other", "name": "", "line": 2, "home": home}
		switch {
		case strings.Contains(text, "is a directory"):
			this["is"] = "directory"
		case strings.Contains(text, "a new home"):
			this["is"] = "moved"
			this["name"] = newName.FindStringSubmatch(text)[1]
		case own != nil && (own[1] == name || strings.Contains(text, "Redirected from")):
			this["is"] = "own"
			this["name"] = own[1]
		case !strings.Contains(title, name+" reviews"):
			continue
		}
		if answer["is"] == "other" {
			answer = this
		}
	}
	return says(answer)
}

func answerFromSentences(q demomodel.Question) []demomodel.Part {
	name, _, _ := strings.Cut(q.Subject, " ")
	answer := func(typed string, sentences []string) (parts []demomodel.Part) {
		for _, sentence := range sentences {
			text, _, _ := strings.Cut(fmt.Sprintf(sentence, name), ". ")
			if line := q.Lines.With(text); line > 0 {
				parts = append(parts, demomodel.Part{Lines: []int{line}, Value: text, Typed: typed})
			}
		}
		return parts
	}
	switch {
	case strings.Contains(q.Text, wantedKind):
		return slices.Concat(answer("yes", ofTheKind), answer("no", ofAnotherKind))
	case strings.Contains(q.Text, soldHere):
		return slices.Concat(answer("yes", soldInGermany), answer("no", notSoldInGermany))
	}
	if line := q.Lines.With("The Practice plan"); line > 0 && strings.Contains(q.Text, priceAspect) {
		return []demomodel.Part{{Lines: []int{line}, Value: q.Lines[line-1].Text}}
	}
	return nil
}
