package e2e

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/foray/foray/internal/demo/demomodel"
	"github.com/foray/foray/internal/runtime/llm/llmtest"
)

type writtenBrief struct {
	Title    string
	Sections []struct {
		Heading   string
		Sentences []struct {
			Text     string
			Findings []string
		}
	}
	OpenQuestions []string `json:"open_questions"`
}

func (p *process) brief() (b writtenBrief) {
	var r struct{ Brief *writtenBrief }
	r.Brief = &b
	p.decode(&r)
	return b
}

func (b writtenBrief) headings() (all []string) {
	for _, s := range b.Sections {
		all = append(all, s.Heading)
	}
	return all
}

func TestAKillInMidWritingRepeatsNoFinishedSection(t *testing.T) {
	t.Parallel()
	onBothStores(t, func(t *testing.T, d desk) {
		// At the kill, the page on Birch is written but not checked, and the other sections are finished.
		h, sites := newHold(1), newMarket(t, 2)
		m := newModel(t, h.at(asks(demomodel.Verify, "where Acme leads"), demomodel.Reader()))
		command := []any{"run", "--id", "r", "--json", "--us", "acme", sites.flags(), aspects(4), m.flags()}
		p := d.start(command...)
		p.await(h.reached)
		for _, section := range []string{"report_1", "report_2", "report_3"} {
			p.awaitSaying(section + " done")
		}
		p.kill()
		h.release()
		before := len(m.Requests())

		got := d.run(0, command...).brief().headings()
		want := []string{"The answer", "The first question", "The other questions", "Acme against Birch"}
		if !slices.Equal(got, want) {
			t.Errorf("the brief has %q", got)
		}
		if after := m.Requests()[before:]; len(after) != 1 || m.repeats() != 1 {
			t.Errorf("%d calls followed the kill, and %d were repeats; want only the one in flight", len(after), m.repeats())
		}

		before = m.count(demomodel.Writes)
		again := d.run(0, "run", "--since", "r", "--json", "--us", "Acme", sites.flags(), aspects(4), m.flags()).brief()
		if calls := m.count(demomodel.Writes) - before; calls != 0 || !slices.Equal(again.headings(), got) {
			t.Errorf("with the same findings, %d calls wrote %q", calls, again.headings())
		}
	})
}

// droppedSentences matches, in each output, the place where a sentence is shown as having failed.
var droppedSentences = map[string]*regexp.Regexp{
	"result.json": regexp.MustCompile(`(?s)"dropped_sentences": \[.*?\n  \]`),
	"report.md":   regexp.MustCompile(`(?s)### Dropped sentences.*?\n## `),
	"report.html": regexp.MustCompile(`(?s)<div id="dropped">.*?</section>`),
}

func TestALiarGetsNothingIntoABrief(t *testing.T) {
	t.Parallel()
	// The research and the opening are honest. The liar outlines, writes the rest, and approves all.
	lies := func(r llmtest.Request) bool {
		return demomodel.Writes(r) && !strings.Contains(r.Text(), demomodel.Opening)
	}
	d, m := newDesk(t), newModel(t, when(lies, demomodel.Liar(), demomodel.Reader()))
	p := d.run(0, "run", "--out", "out", "--json", "--us", "Acme", newMarket(t, 2).flags(), aspects(4), m.flags())
	rewrites := m.count(asks(demomodel.Rewrite, ""))
	if got := p.brief().headings(); !slices.Equal(got, []string{"The answer"}) || rewrites != 3 {
		t.Errorf("the brief has %q after %d rewrites", got, rewrites)
	}
	texts := d.outputs("out")
	for name, dropped := range droppedSentences {
		if !strings.Contains(dropped.FindString(texts[name]), "Zorblatt") {
			t.Errorf("%s does not show what was dropped", name)
		}
		texts[name] = dropped.ReplaceAllString(texts[name], "")
	}
	texts["matrix.xlsx"] = sheetsOtherThan(t, d.read("out/matrix.xlsx"), "")
	texts["the terminal"] = p.stderr.String()
	wantNoInvention(t, texts)
}

func TestAnOutlineHasItsMissingSectionResearched(t *testing.T) {
	t.Parallel()
	outline := fmt.Sprintf(`{"title": "Acme for a clinic", "sections": [
		{"heading": "Price", "purpose": "", "findings": ["f1"]},
		{"heading": "Hosting", "purpose": "", "findings": [], "question": %q, "words": ["hosted"]}]}`, topics[1].question)
	m := newModel(t, when(planning, proposes(0),
		when(asks(demomodel.Outline, ""), always(llmtest.Response{Text: outline}), demomodel.Reader())))
	p := newDesk(t).run(0, plainGoal(t, "Is Acme fit for a clinic?", m.flags())...)
	p.result().wantAnswered(t, 0, 1)
	b := p.brief()
	if b.Title != "Acme for a clinic" || !slices.Equal(b.headings(), []string{"The answer", "Price", "Hosting"}) {
		t.Fatalf("got %+v", b)
	}
	if hosting, _ := json.Marshal(b.Sections[2]); !strings.Contains(string(hosting), "Lisbon") {
		t.Errorf("the section says %s", hosting)
	}
	for _, r := range m.Requests() {
		if asks(demomodel.Section, "Heading: Hosting")(r) && strings.Contains(r.Text(), "$12") {
			t.Errorf("a section saw another's finding:\n%s", r.Text())
		}
	}
	m.wantBill(t, p.result().Usage)
}

func TestUsMustBeASubject(t *testing.T) {
	t.Parallel()
	newDesk(t).run(2, "run", "--us", "Acne", newMarket(t, 2).flags(), aspects(1)).says(`"Acne"`, "not one of the subjects")
}
