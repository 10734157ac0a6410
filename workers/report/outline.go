package report

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/foray/foray/internal/domain/brief"
	"github.com/foray/foray/internal/domain/ledger"
	"github.com/foray/foray/internal/domain/studyfield"
	"github.com/foray/foray/internal/text/tidy"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
)

// fewFindings is how many an opening can hold by itself.
const fewFindings = 6

type outlineReply struct {
	Title    string `json:"title"`
	Sections []struct {
		Heading  string   `json:"heading"`
		Purpose  string   `json:"purpose"`
		Findings []string `json:"findings"`
		Question string   `json:"question,omitempty"`
		Words    []string `json:"words,omitempty"`
	} `json:"sections"`
}

// labels returns the texts of an outline that a reader may see.
func (r outlineReply) labels(withQuestions bool) []string {
	labels := []string{r.Title}
	for _, s := range r.Sections {
		labels = append(labels, s.Heading)
		if withQuestions {
			labels = append(labels, s.Question)
		}
	}
	return labels
}

// outline plans the sections. If there is to be only the opening, it writes that itself.
func (w *writer) outline(ctx context.Context) error {
	stated := slices.DeleteFunc(slices.Clone(w.Facts), func(f *ledger.Fact) bool { return f.Derived != nil })
	var sections []*forayv1.SectionPlan
	switch {
	case w.writing == nil:
	case len(stated) <= fewFindings && !w.writing.MayResearch:
	case w.writing.LowBudget:
		w.Notice("The budget is low: the brief has only its opening.")
		w.cutShort = true
	default:
		reply, err := w.askOutline(ctx)
		// After a bad reply there is still the opening to write, but not after a brake.
		if err := w.excuse(err); err != nil || w.Stopped() != nil {
			return err
		}
		labels, err := w.checkLabels(ctx, reply.labels(w.writing.MayResearch))
		if err != nil {
			return err
		}
		w.part.Title = labels[reply.Title]
		sections = w.plans(reply, labels)
	}
	opening := &forayv1.SectionPlan{Opening: true}
	w.part.Outline = w.rivalPages()
	if sections == nil {
		return w.section(ctx, opening)
	}
	w.part.Outline = slices.Concat([]*forayv1.SectionPlan{opening}, sections, w.part.Outline)
	return nil
}

func (w *writer) askOutline(ctx context.Context) (outlineReply, error) {
	request := w.header("Plan the brief.")
	if w.writing.MayResearch {
		request += fmt.Sprintf("Research: allowed, for at most %d questions.\n", brief.MaxQuestions)
	} else {
		request += "Research: not allowed.\n"
	}
	ending := w.unanswered()
	var before []string
	for _, plan := range w.writing.GetEarlier().GetOutline() {
		before = append(before, plan.Question)
	}
	// Another wording would be another cell, and could show no change.
	if before = tidy.List(before); before != nil && w.writing.MayResearch {
		ending += "\nResearched last time. Ask them again, word for word, if they are still needed:\n" +
			workers.Fence(strings.Join(before, "\n")) + "\n"
	}
	// A label is sent back once. If it fails again, the outline does without it.
	first := true
	check := func(reply outlineReply) error {
		if !first {
			return nil
		}
		first = false
		for _, text := range reply.labels(w.writing.MayResearch) {
			if err := w.CheckLabel(ledger.Plain(text)); err != nil {
				return fmt.Errorf("%s cannot stand: %w", tidy.Quote(text), err)
			}
		}
		return nil
	}
	return ask(ctx, w, workers.Prompt{Name: "outline", User: request, MaxOutput: 4096}, ending, check)
}

// plans returns the sections that have findings, or a question that may bring some.
func (w *writer) plans(reply outlineReply, labels map[string]string) (plans []*forayv1.SectionPlan) {
	for _, s := range reply.Sections {
		plan := &forayv1.SectionPlan{Heading: labels[s.Heading], Purpose: brief.Clip(s.Purpose, 400)}
		for _, id := range s.Findings {
			switch f := w.Fact(id); {
			case f == nil:
			case f.Subject != "" || f.Derived != nil:
				plan.Aspects = append(plan.Aspects, f.Aspect)
			default:
				plan.Findings = append(plan.Findings, f.Finding.Id)
			}
		}
		plan.Aspects = tidy.Distinct(plan.Aspects)
		plan.Findings = tidy.Distinct(plan.Findings)
		if w.writing.MayResearch {
			plan.Question = labels[s.Question]
			plan.Words = studyfield.UsableWords(s.Words)
		}
		switch {
		case len(plan.Aspects)+len(plan.Findings) == 0 && plan.Question == "":
			w.drop(plan.Heading, "the section has no findings")
		case len(plans) == brief.MaxSections:
			w.drop(plan.Heading, "the outline has too many sections")
		default:
			plans = append(plans, plan)
		}
	}
	return plans
}

// rivalPages plans a page for each rival that answers a question which our own product answers too.
func (w *writer) rivalPages() (plans []*forayv1.SectionPlan) {
	us := w.writing.GetUs()
	if us == "" || w.writing.LowBudget {
		return nil
	}
	ours := map[string]bool{}
	for _, f := range w.Facts {
		ours[f.Aspect] = ours[f.Aspect] || f.Subject == us
	}
	planned := map[string]bool{us: true, "": true}
	for _, f := range w.Facts {
		if ours[f.Aspect] && !planned[f.Subject] {
			planned[f.Subject] = true
			plans = append(plans, &forayv1.SectionPlan{Rival: f.Subject})
		}
	}
	if len(plans) > brief.MaxRivalPages {
		w.Notice(fmt.Sprintf("The brief says who leads for the first %d rivals. The other pages have only prices and "+
			"what is not known.", brief.MaxRivalPages))
		return plans[:brief.MaxRivalPages]
	}
	return plans
}
