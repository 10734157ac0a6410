//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chromedp/chromedp"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// newStudy opens the form, and gives it a subject and a question.
func (m office) newStudy() {
	m.open("/runs")
	m.follow(`.bar [href="/new"]`)
	m.set("list", "Acme, "+m.vendors[0].url)
	m.set("question", topics[0].question)
}

const typedQuestions = `[...document.querySelectorAll("[name=question]")].filter(e => e.value).length`

func (m office) backAndForward() {
	m.newStudy()
	for _, topic := range topics[1:6] {
		m.click(".add-aspect")
		m.do(chromedp.KeyEvent(topic.question))
	}
	m.estimate()
	m.eval("history.back()")
	m.await(typedQuestions + " === 6")
	m.eval("history.forward()")
	m.awaitText(".review", "1 subject × 6 questions")

	m.eval("window.left = true")
	m.do(chromedp.Reload())
	m.await(`!window.left && document.querySelector(".review")`)
	m.click(".review .back")
	m.await(typedQuestions + " === 6")

	m.estimate()
	m.follow(`.bar [href="/new"]`)
	m.is(typedQuestions+` + " of " + document.querySelectorAll(".aspect").length`, "0 of 3")
}

func (m office) fortySubjects() {
	m.newStudy()
	var list strings.Builder
	for i := range 39 {
		fmt.Fprintf(&list, "Vendor %d, %s/%[1]d\n", i, m.vendors[0].url)
	}
	m.set("list", list.String()+"Nowhere")
	m.estimate()
	m.shows(".plan .banner", "No website is given for Nowhere.")
	m.click(".plan summary")
	m.is(`[...document.querySelectorAll(".plan dd:has(.fold) .chips > span")].filter(e => e.checkVisibility()).length`,
		"40")
	m.shows(".unplaced", "Nowhere")
}

// refused asks for the estimate, and requires a refusal beside a field.
func (m office) refused(field, text string) {
	m.t.Helper()
	m.click(".study .primary")
	m.awaitText("#problem", text)
	m.is("document.activeElement.ariaInvalid && document.activeElement.name", field)
	m.isPlain()
}

func (m office) refusals() {
	m.submit("taken", m.vendors[:1], reviewedPlan)
	path := filepath.Join(m.t.TempDir(), "vendors.csv")
	must(m.t, os.WriteFile(path, []byte("%PDF-1.7"), 0o600))
	m.newStudy()
	m.set("goal", "My own words")
	m.set("name", "taken")
	m.set("tokens", "lots")
	m.set("us", "Nobody")
	m.set("sources", "/etc")
	m.do(chromedp.SetUploadFiles(chromedp.CSS("[name=file]"), []string{path}))
	m.refused("file", "Uploaded list: vendors.csv: this is not a plain text file")
	m.is(`document.querySelector("[name=file]").files.length`, "1")
	m.click(".unload button")
	m.refused("tokens", `Tokens: "lots" is not a whole number`)
	m.set("tokens", "")
	m.refused("name", `Name of the run: There is already a run named "taken"`)
	m.set("name", "")
	m.refused("us", `Your own product: It is "Nobody", which is not one of the subjects`)
	m.set("us", "")
	m.refused("sources", "outside those that this deployment may read")
	m.set("sources", "")
	m.estimate()
	m.shows("h1", "My own words")
	m.shows(".byline", "1 subject × 1 question")
}

func (m office) bracketedChoices() {
	m.newStudy()
	m.set("type", fmt.Sprint(int(forayv1.AspectType_ASPECT_TYPE_CHOICE)))
	m.set("detail", "cloud")
	m.refused("detail", "Question 1: A choice needs two or more answers: list them, as in: cloud, on-premises.")
	m.set("detail", "[a, b]")
	m.estimate()
	m.shows(".plan li", "Choice: a · b")
}

func (m office) options() {
	m.newStudy()
	m.cancelLater("options")
	for name, value := range map[string]string{
		"name": "options", "words": "per seat; monthly", "sources": m.vendors[1].url, "deny": "forum.test",
		"max_age": "90 days", "language": "de",
	} {
		m.set(name, value)
	}
	m.click(`[value="sales=digest"]`)
	m.click("[name=review]")
	m.estimate()
	for _, text := range []string{"sales the digest", "German", "Pages older than 90 days", "forum.test"} {
		m.shows(".plan", text)
	}
	m.follow("#start")
	got := m.run("options").Study
	want := &forayv1.Study{}
	must(m.t, protojson.Unmarshal(fmt.Appendf(nil, `{"sources": [%q], "language": "de",
		"rules": {"deny": ["forum.test"], "max_age": "7776000s"},
		"deliver": [{"destination": "sales", "content": "SEND_CONTENT_DIGEST"}]}`, m.vendors[1].url), want))
	picked := &forayv1.Study{Sources: got.Sources, Language: got.Language, Rules: got.Rules, Deliver: got.Deliver}
	if !proto.Equal(picked, want) || !slices.Equal(got.Aspects[0].Words, []string{"per seat", "monthly"}) {
		m.t.Errorf("the study is %v", got)
	}
}
