package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/foray/foray/internal/domain/brief"
	"github.com/foray/foray/internal/domain/ledger"
	"github.com/foray/foray/internal/text/tidy"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
)

type verifyReply struct {
	Verdicts []struct {
		Sentence int    `json:"sentence"`
		Why      string `json:"why,omitempty"`
		Verdict  string `json:"verdict" enum:"stated,follows,unsupported"`
	} `json:"verdicts"`
}

// maxMembers is how many of the findings behind a derived one the check of meaning is shown.
const maxMembers = 12

// quotesShown is how many quotes of each finding it is shown, in each ever shorter form of its request.
var quotesShown = []int{8, 3, 1}

// verify gives a fault to each draft that fails the checks of code, or else that of meaning.
// judged is false if the model could not be asked. Nothing passes then.
func (w *writer) verify(ctx context.Context, plan *forayv1.SectionPlan, drafts []*draft) (judged bool, err error) {
	var sound []*draft
	for _, d := range drafts {
		if err := w.Check(&d.Draft); err != nil {
			d.fault = err.Error()
		} else if plan.Rival != "" && (!d.Cites(plan.Rival) || !d.Cites(w.writing.GetUs())) {
			d.fault = "it claims a lead without a finding for each of the two"
		} else {
			d.fault = "its meaning could not be checked"
			sound = append(sound, d)
		}
	}
	if sound == nil {
		return true, nil
	}
	var forms []string
	for _, quotes := range quotesShown {
		forms = append(forms, w.verifyRequest(plan, sound, quotes))
	}
	forms = slices.Compact(forms)
	complete := func(reply verifyReply) error {
		if len(reply.Verdicts) < len(sound) {
			return fmt.Errorf("give a verdict for each of the %d sentences", len(sound))
		}
		return nil
	}
	p := workers.Prompt{Name: "verify", User: forms[0], Shorter: forms[1:], MaxOutput: 2048 + 40*len(sound)}
	reply, err := workers.AskJSON(ctx, w.Task, p, complete)
	if err != nil {
		return false, w.excuse(err)
	}
	refused := map[*draft]bool{}
	for _, v := range reply.Verdicts {
		if v.Sentence < 1 || v.Sentence > len(sound) || refused[sound[v.Sentence-1]] {
			continue
		}
		d := sound[v.Sentence-1]
		d.fault = ""
		if v.Verdict == "unsupported" {
			refused[d] = true
			d.fault = "its findings do not bear it out: " + cmp.Or(brief.Clip(v.Why, 200), "no reason was given")
		} else if v.Verdict == "follows" && d.Kind == brief.Stated {
			d.Kind = brief.Inference
		}
	}
	return true, nil
}

func (w *writer) verifyRequest(plan *forayv1.SectionPlan, drafts []*draft, quotes int) string {
	var cited, members []*ledger.Fact
	var sentences []string
	if plan.Heading != "" {
		sentences = append(sentences, "Heading: "+plan.Heading)
	}
	for i, d := range drafts {
		var ids []string
		for _, f := range d.Facts {
			ids = append(ids, f.ID)
			cited = append(cited, f)
			members = append(members, f.Members[:min(len(f.Members), maxMembers)]...)
		}
		sentences = append(sentences, fmt.Sprintf("Sentence %d [%s]: %s", i+1, strings.Join(ids, ", "), w.placed(plan, d)))
	}
	var lines []string
	for _, f := range tidy.Distinct(slices.Concat(cited, members)) {
		lines = append(lines, w.Line(f))
		if f.Derived != nil {
			var ids []string
			for _, m := range f.Members[:min(len(f.Members), maxMembers)] {
				ids = append(ids, m.ID)
			}
			lines = append(lines, "  To cite it is to cite "+strings.Join(ids, ", ")+".")
		}
		if !slices.Contains(cited, f) {
			continue
		}
		for i, e := range f.Evidence[:min(len(f.Evidence), quotes)] {
			if i > 0 && e.Context == "" && f.Evidence[i-1].Context != "" {
				lines = append(lines, "  § (none)") // or it would seem to stand under the heading of the quote before
			}
			lines = append(lines, quoted("  § ", e.Context, 600)...)
			lines = append(lines, quoted("  > ", e.Quote, 2400)...)
		}
	}
	return w.header("Check the sentences against their findings.") +
		"\nFindings:\n" + workers.Fence(strings.Join(lines, "\n")) +
		"\n\nSentences:\n" + workers.Fence(strings.Join(sentences, "\n")) + "\n"
}

// quoted marks the lines of a page's text, of about so many bytes at most. It keeps a table's rows and cells apart,
// since the check must see under which plan a price stands.
func quoted(mark, text string, bytes int) (lines []string) {
	for line := range strings.Lines(tidy.Cells(text)) {
		if bytes <= 0 {
			return append(lines, mark+"…")
		}
		if line = brief.Clip(line, bytes); line != "" {
			lines = append(lines, mark+line)
			bytes -= len(line)
		}
	}
	return lines
}

// placed returns a draft with what its place on a rival's page claims for it.
func (w *writer) placed(plan *forayv1.SectionPlan, d *draft) string {
	switch {
	case plan.Rival == "":
		return d.Whole()
	case d.Paragraph == brief.WeLead:
		return fmt.Sprintf("(under the heading: where %s leads) %s", w.writing.GetUs(), d.Text)
	}
	return fmt.Sprintf("(under the heading: where %s leads) %s", plan.Rival, d.Text)
}
