package summarize

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/foray/foray/internal/domain/changes"
	"github.com/foray/foray/internal/text/cut"
	"github.com/foray/foray/internal/text/tidy"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
)

// comparePairs is the most pairs in one call.
const comparePairs = 30

// answerPair is a reworded answer beside an earlier one.
type answerPair struct{ earlier, now *forayv1.Finding }

type comparisons struct {
	Pairs []comparison `json:"pairs"`
}

type comparison struct {
	Pair       int    `json:"pair"`
	Difference string `json:"difference"`
	Verdict    string `json:"verdict" jsonschema:"same, changed or unsure"`
}

// compare has a model judge whether the text answers that were reworded since the compared run
// mean the same, and stores its verdicts with them. An answer that gets none is shown as an edit.
func (j *job) compare(ctx context.Context, cells []*cell) {
	var all, reworded []answerPair
	for _, c := range cells {
		i := slices.IndexFunc(j.Brief.GetComparedWith(), func(f *forayv1.Finding) bool {
			return f.Aspect == c.aspect.Question
		})
		if i < 0 || len(c.findings) == 0 {
			continue
		}
		p := answerPair{j.Brief.ComparedWith[i], c.findings[0]}
		all = append(all, p)
		for _, earlier := range changes.ToJudge(p.earlier, p.now) {
			reworded = append(reworded, answerPair{earlier, p.now})
		}
	}
	same := map[*forayv1.Finding]bool{}
	if j.HasModel() {
		for batch := range slices.Chunk(reworded, comparePairs) {
			j.judgePairs(ctx, batch, same)
		}
	}
	for _, p := range all {
		p.now.Comparison = changes.Record(p.earlier, p.now, same)
	}
}

// judgePairs adds to same the verdicts of which the model is sure, by the earlier finding.
func (j *job) judgePairs(ctx context.Context, pairs []answerPair, same map[*forayv1.Finding]bool) {
	prompt := workers.Prompt{Name: "compare", Small: true, User: j.compareText(pairs), MaxOutput: 768 + 64*len(pairs)}
	reply, err := workers.AskJSON[comparisons](ctx, j.Task, prompt, nil)
	if errors.Is(err, workers.ErrTooLarge) && len(pairs) > 1 {
		j.judgePairs(ctx, pairs[:len(pairs)/2], same)
		j.judgePairs(ctx, pairs[len(pairs)/2:], same)
		return
	}
	if err != nil {
		j.Log.Debug("the comparing call gave no verdicts", "error", err)
		return
	}
	for i, p := range pairs {
		var verdicts []string
		for _, c := range reply.Pairs {
			if c.Pair == i+1 {
				verdicts = append(verdicts, c.verdict())
			}
		}
		if slices.Contains(verdicts, "changed") {
			same[p.earlier] = false
		} else if slices.Equal(slices.Compact(verdicts), []string{"same"}) {
			same[p.earlier] = true
		}
	}
}

// verdict takes "same" beside a difference for doubt.
func (c comparison) verdict() string {
	verdict := strings.ToLower(strings.TrimSpace(c.Verdict))
	if verdict == "same" && strings.TrimSpace(c.Difference) != "" {
		return "unsure"
	}
	return verdict
}

func (j *job) compareText(pairs []answerPair) string {
	var b strings.Builder
	b.WriteString("Compare each pair of answers.\n" + j.subjectLine())
	for i, p := range pairs {
		fmt.Fprintf(&b, "\nPair %d: %s\n", i+1, cut.OneLine(p.now.Aspect))
		fmt.Fprintf(&b, "Earlier:\n%s\nToday:\n%s\n", workers.Fence(sideText(p.earlier)), workers.Fence(sideText(p.now)))
	}
	return b.String()
}

func sideText(f *forayv1.Finding) string {
	lines := []string{"Answer: " + cut.OneLine(f.Value), "Text:"}
	for i, e := range f.Evidence {
		if e.Context != "" && (i == 0 || f.Evidence[i-1].Context != e.Context) {
			lines = append(lines, "§ "+strings.ReplaceAll(e.Context, "\n", "\n§ "))
		}
		lines = append(lines, e.Quote)
	}
	return tidy.Cells(strings.Join(lines, "\n"))
}
