package search

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/foray/foray/internal/domain/page"
	"github.com/foray/foray/internal/source/fetch"
	"github.com/foray/foray/internal/text/cut"
	"github.com/foray/foray/workers"
)

// mayAsk reports whether the model may put a question to a person. That follows
// from the brief alone, so no page can bring it about.
func (r *research) mayAsk() bool {
	subject := r.task.Brief.GetSubject()
	return subject != nil && subject.Site == "" && subject.Folder == "" && !r.task.Brief.GetFollowUp() &&
		r.task.HasModel() && r.left(toolAsk) > 0 && !r.choiceAsked
}

// choose has the model, and through it a person, say which of some sites is the
// subject's. It returns "" if they do not.
func (r *research) choose(ctx context.Context, sites []*page.Page) (string, error) {
	if !r.mayAsk() {
		return "", nil
	}
	r.choiceAsked = true
	var found strings.Builder
	for _, site := range sites {
		fmt.Fprintf(&found, "- %s: %s\n", domainOf(site), site.Text())
	}
	goal := cut.Chars(r.task.Brief.GetGoal(), 500)
	var chosen string
	reply, err := r.task.Loop(ctx, workers.Agent{
		Prompt: workers.Prompt{
			Name: "namesakes", Optional: true,
			User: fmt.Sprintf("Goal: %s\n%sSites:\n%s", goal, r.brief(r.aspects), workers.Fence(found.String())),
		},
		Tools: []string{toolAsk},
		Observe: func(_ string, args, result json.RawMessage) (string, error) {
			answer, err := r.recordAnswer(args, result)
			chosen = named(sites, answer)
			return answer, err
		},
		Done: func() bool { return chosen != "" },
	})
	if err := r.fatal(ctx, err); err != nil || chosen != "" {
		return chosen, err
	}
	return named(sites, reply), nil
}

func domainOf(site *page.Page) string { return fetch.Domain(parseWeb(site.URL).Host) }

// named returns the URL of the one site whose domain is a word of text, or "".
func named(sites []*page.Page, text string) (url string) {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
		return strings.ContainsRune(" \t\n/,;()[]<>\"'`*", r)
	})
	for i, word := range words {
		words[i] = strings.TrimPrefix(strings.Trim(word, ".:!?"), "www.")
	}
	for _, site := range sites {
		if !slices.Contains(words, domainOf(site)) {
			continue
		}
		if url != "" {
			return ""
		}
		url = site.URL
	}
	return url
}

// recordAnswer returns the answer to a question, and keeps it for the agent's brief.
func (r *research) recordAnswer(args, result json.RawMessage) (answer string, err error) {
	var q workers.Question
	err = errors.Join(json.Unmarshal(args, &q), json.Unmarshal(result, &answer))
	r.clarification = fmt.Sprintf("The question %q was answered: %s", q.Text, cut.Chars(answer, 500))
	return answer, err
}
