package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/foray/foray/internal/domain/brief"
	"github.com/foray/foray/internal/domain/ledger"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
)

const (
	maxOpening       = 7
	maxSentences     = 40
	maxOpenQuestions = 3
)

type sectionReply struct {
	Sentences     []sentence `json:"sentences"`
	OpenQuestions []string   `json:"open_questions,omitempty"`
}

type sentence struct {
	Paragraph int      `json:"paragraph,omitempty"`
	Row       string   `json:"row,omitempty"`
	Column    string   `json:"column,omitempty"`
	Findings  []string `json:"findings"`
	Text      string   `json:"text"`
	Kind      string   `json:"kind" enum:"fact,inference,recommendation"`
}

type rewriteReply struct {
	Rewritten []struct {
		Sentence int      `json:"sentence"`
		Findings []string `json:"findings"`
		Text     string   `json:"text"`
		Kind     string   `json:"kind" enum:"fact,inference,recommendation"`
	} `json:"rewritten"`
}

var kinds = map[string]forayv1.SentenceKind{"inference": brief.Inference, "recommendation": brief.Recommendation}

// draft is a sentence on its way through the checks.
type draft struct {
	ledger.Draft
	// fault says why it cannot stand. It is empty for one that has passed the checks so far.
	fault string
}

func failed(d *draft) bool { return d.fault != "" }

// section writes a section, checks it, and has what failed rewritten and checked once more.
func (w *writer) section(ctx context.Context, plan *forayv1.SectionPlan) error {
	p := workers.Prompt{Name: "section", User: w.header("Write one section of the brief.") + w.assignment(plan)}
	if !plan.Opening {
		p.MaxOutput = 4096
	}
	reply, err := ask[sectionReply](ctx, w, p, w.unanswered(), nil)
	if err != nil {
		return w.excuse(err)
	}
	drafts := w.drafts(plan, reply.Sentences)
	judged, err := w.verify(ctx, plan, drafts)
	if err != nil {
		return err
	}
	if judged && slices.ContainsFunc(drafts, failed) {
		rewritten, err := w.rewrite(ctx, p, drafts)
		if err != nil {
			return err
		}
		if _, err := w.verify(ctx, plan, rewritten); err != nil {
			return err
		}
	}
	var kept []*ledger.Draft
	said := map[string]bool{}
	var thinned []int32
	for _, d := range drafts {
		if failed(d) {
			w.drop(d.Whole(), d.fault)
			thinned = append(thinned, int32(d.Paragraph))
		} else if !said[d.Whole()] {
			said[d.Whole()] = true
			kept = append(kept, &d.Draft)
		}
	}
	// On a rival's page, that nobody leads is a result.
	if kept == nil && (plan.Rival == "" || w.cutShort) {
		return nil
	}
	section := ledger.Section(plan, kept)
	section.Thinned = thinned
	section.LostFirst = len(drafts) > 0 && failed(drafts[0])
	w.part.Sections = append(w.part.Sections, section)
	if plan.Opening {
		return w.addOpenQuestions(ctx, reply.OpenQuestions)
	}
	return nil
}

// assignment tells a writer which section is its own.
func (w *writer) assignment(plan *forayv1.SectionPlan) string {
	us := w.writing.GetUs()
	switch {
	case plan.Opening:
		return "Section: the opening. Its first sentence answers the goal outright, as a recommendation if the goal is " +
			"a decision. Two to four more give the main reasons and the main catch, with the figures that matter most. " +
			"Later sections have the detail. No table. Open questions are wanted.\n"
	case plan.Rival != "":
		// A vendor that was found has chosen its own name.
		return fmt.Sprintf("Section: the page on the rival that is named below. Paragraph 1 lists where %s leads it, and "+
			"paragraph 2 where the rival leads, in up to four sentences each. A lead needs a finding for each of the two, "+
			"cited together. Leave out ties, and leave a paragraph empty if there is no lead. Code adds the price gap and "+
			"what is unknown. Call both by name. No table.\n%s\n", us, workers.Fence("Rival: "+plan.Rival))
	}
	table := "A table is allowed."
	if w.writing.GetMatrixSuffices() {
		table = "No table: the report has one of all the findings."
	}
	about := fmt.Sprintf("Heading: %s\nPurpose: %s\nLeft to other sections: %s", plan.Heading, plan.Purpose,
		strings.Join(append([]string{"the overall answer"}, w.writing.GetHeadings()...), "; "))
	return "Section: one of the body, in up to three paragraphs. " + table + "\n" + workers.Fence(about) + "\n"
}

func (w *writer) drafts(plan *forayv1.SectionPlan, sentences []sentence) (drafts []*draft) {
	most := maxSentences
	if plan.Opening {
		most = maxOpening
	}
	if len(sentences) > most {
		w.drop(sentences[most].Text,
			fmt.Sprintf("the section was cut here, %d sentences before its end", len(sentences)-most))
		sentences = sentences[:most]
	}
	for _, s := range sentences {
		d := &draft{Draft: ledger.Draft{
			Text: ledger.Plain(s.Text), IDs: s.Findings, Kind: kinds[s.Kind], Paragraph: min(max(1, s.Paragraph), most),
			Row: ledger.Plain(s.Row), Column: ledger.Plain(s.Column),
		}}
		if d.Row == "" || d.Column == "" {
			d.Row = ""
			d.Column = ""
		}
		if plan.Opening || plan.Rival != "" {
			d.Text = d.Whole()
			d.Row = ""
			d.Column = ""
		}
		if plan.Rival != "" {
			d.Paragraph = min(d.Paragraph, brief.TheyLead)
		}
		drafts = append(drafts, d)
	}
	return drafts
}

// rewrite replaces the drafts that failed, in place, and returns those for which the model had another try.
func (w *writer) rewrite(ctx context.Context, p workers.Prompt, drafts []*draft) (rewritten []*draft, err error) {
	var lines []string
	for i, d := range drafts {
		line := fmt.Sprintf("Sentence %d [%s]: %s",
			i+1, brief.Clip(strings.Join(d.IDs, ", "), 200), brief.Clip(d.Whole(), 900))
		lines = append(lines, line, "  "+cmp.Or(d.fault, "passed"))
	}
	_, assignment, _ := strings.Cut(p.User, "\n")
	p.User = "Rewrite the sentences that failed.\n" + assignment
	ending := "\nThe section, with each sentence's verdict:\n" + workers.Fence(strings.Join(lines, "\n")) +
		"\nGive each failed sentence again under its number, with its fault mended, saying less if need be. " +
		"For a table's cell give only the text. Leave out one that the findings cannot support.\n"
	reply, err := ask[rewriteReply](ctx, w, p, ending, nil)
	if err != nil {
		return nil, w.excuse(err)
	}
	for _, r := range reply.Rewritten {
		if r.Sentence < 1 || r.Sentence > len(drafts) || ledger.Plain(r.Text) == "" {
			continue
		}
		d := drafts[r.Sentence-1]
		// The same words with the same findings are not judged twice, since a second verdict could differ by chance.
		if !failed(d) || d.Text == ledger.Plain(r.Text) && slices.Equal(d.IDs, r.Findings) {
			continue
		}
		d.Text = ledger.Plain(r.Text)
		d.IDs = r.Findings
		d.Kind = kinds[r.Kind]
		d.fault = ""
		rewritten = append(rewritten, d)
	}
	return rewritten, nil
}

func (w *writer) addOpenQuestions(ctx context.Context, questions []string) error {
	questions = questions[:min(len(questions), maxOpenQuestions)]
	labels, err := w.checkLabels(ctx, questions)
	for _, text := range questions {
		text = labels[text]
		switch {
		case text == "":
		case !strings.HasSuffix(text, "?") && !strings.HasSuffix(text, "？") && !strings.HasSuffix(text, "か。"):
			w.drop(text, "it is listed as an open question, and is not a question")
		default:
			w.part.OpenQuestions = append(w.part.OpenQuestions, text)
		}
	}
	return err
}
