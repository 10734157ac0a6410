package search

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/foray/foray/internal/domain/passage"
	"github.com/foray/foray/internal/text/cut"
	"github.com/foray/foray/internal/text/tidy"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
)

const (
	// maxIdle is how many rounds in a row may bring nothing new.
	maxIdle = 2
	// fewPages is the size of sources that one round of queries covers.
	fewPages = 25
	// The room for one turn of the model, in tokens: for reasoning, and for each question's calls.
	turnOutput            = 2048
	turnOutputPerQuestion = 80
	// firstLinks is how many links the model is shown at the start, and moreLinks how many a call may add.
	firstLinks = 20
	moreLinks  = 4
)

// ownTools names the operator's tools that this task may call.
func (r *research) ownTools() (names []string) {
	for _, tool := range r.searcher.cfg.Tools {
		if r.task.HasModel() && r.task.Limit(tool.Name) > 0 {
			names = append(names, tool.Name)
		}
	}
	return names
}

func (r *research) hasTools() bool { return len(r.ownTools()) > 0 }

// agent is the state of the model's part in a search. The model can only add
// pages and passages to those that code has picked.
type agent struct {
	*research
	// open holds the aspects that the model is asked about. It knows each by its position here, from 1.
	open []*aspect
	// searched is the corpus of the web pages as it was when this round began. The tools look in it.
	searched *corpus
	// listed holds the links that the model has been shown since its context was last begun.
	listed map[*candidate]bool
	// seen holds the passages and addresses that the model's calls have brought.
	seen   map[string]bool
	rounds int
	// progressed says that this round has brought something new.
	progressed bool
	// idle counts the latest rounds that did not.
	idle int
	// lookedUp says that a look-up of the model's has found something.
	lookedUp bool
}

// runAgent lets the model go on from the first pass. Its failure is only a notice.
func (r *research) runAgent(ctx context.Context) error {
	hasMaterial := r.pagesRead() > 0 || r.hasTools() || r.hasWeb() && r.left(toolWeb) > 0
	open := r.leftForAgent()
	if len(open) == 0 || r.stopped || !hasMaterial {
		return nil
	}
	r.rank(ctx)
	a := &agent{research: r, open: open, searched: r.pages(), seen: map[string]bool{}}
	answer, err := r.task.Loop(context.WithValue(ctx, agentKey{}, a), workers.Agent{
		Prompt: workers.Prompt{
			Name: "agent", User: r.brief(open), Optional: true, MaxOutput: turnOutput + turnOutputPerQuestion*len(open),
		},
		Facts: func() string { return a.facts(ctx) },
		Tools: a.tools(), Allow: a.allow, Failed: a.failed, Done: a.done,
		Observe: func(tool string, args, result json.RawMessage) (string, error) {
			return a.observe(ctx, tool, args, result)
		},
	})
	if err := r.fatal(ctx, err); err != nil {
		return err
	}
	if answer == "" && a.rounds == 0 {
		r.unaided = unaided(cmp.Or(r.task.Omitted(), r.task.Stopped()), err)
	}
	if a.lookedUp {
		return r.searchFolders(ctx)
	}
	return nil
}

// unaided returns the error or the cap that kept the model from answering at all, or nil.
func unaided(stop *workers.Stop, err error) *forayv1.Dossier_Unaided {
	switch {
	case err != nil:
		return &forayv1.Dossier_Unaided{Reason: validUTF8(err.Error())}
	case stop != nil && (stop.Capped || stop.Reason == "quota"):
		return &forayv1.Dossier_Unaided{Reason: stop.Error(), Cap: stop.Reason}
	}
	return nil
}

func (a *agent) canFetch() bool {
	untried := slices.ContainsFunc(a.frontier.candidates, func(c *candidate) bool { return !c.tried })
	return a.left(toolFetch) > 0 && (a.canSearch() || untried)
}

func (a *agent) canSearch() bool { return a.hasWeb() && a.left(toolWeb) > 0 || a.hasWikipedia() }

func (a *agent) tools() []string {
	tools := append([]string{toolPages, toolOpen}, a.ownTools()...)
	if a.mayAsk() {
		tools = append(tools, toolAsk)
	}
	if !a.canFetch() {
		return tools
	}
	tools = append(tools, toolFetch)
	if a.hasWeb() && a.left(toolWeb) > 0 {
		tools = append(tools, toolWeb)
	}
	if a.hasWikipedia() {
		tools = append(tools, toolWikipedia)
	}
	return tools
}

// brief is the first message to the model.
func (r *research) brief(aspects []*aspect) string {
	var b strings.Builder
	// The run's goal may name other subjects, so a subject's task leaves it out.
	if subject := r.task.Brief.GetSubject(); subject != nil {
		fmt.Fprintf(&b, "Subject: %s\n", strings.Join(append([]string{subject.Name}, subject.Aliases...), ", also called "))
		if subject.Notes != "" {
			fmt.Fprintf(&b, "Notes: %s\n", cut.Chars(subject.Notes, 500))
		}
	}
	if r.clarification != "" {
		b.WriteString(workers.Fence(r.clarification) + "\n")
	}
	b.WriteString("Questions:\n")
	for i, aspect := range aspects {
		fmt.Fprintf(&b, "%d. %s\n", i+1, aspect.question)
	}
	if r.task.Brief.GetFollowUp() {
		b.WriteString("An earlier search did not answer these. Try other words and other pages.\n")
	}
	return b.String()
}

// facts shows the best passages so far, and the likeliest links.
func (a *agent) facts(ctx context.Context) string {
	var b strings.Builder
	fmt.Fprintf(&b, "Pages read: %d.\n", a.pagesRead())
	for i, aspect := range a.open {
		lists := [][]snippet{snippets(a.task, head(aspect.ranked, 2))}
		for _, path := range foldersOf(a.task.Brief) {
			if found, ok := a.folders[path]; ok {
				var list []snippet
				for _, c := range head(found.Passages[slices.Index(a.aspects, aspect)], 2) {
					list = append(list, snippet{c.URL, c.Quote})
				}
				lists = append(lists, list)
			}
		}
		shown := max(1, min(2, 24/len(a.open)))
		fmt.Fprintf(&b, "\nBest passages for question %d:\n%s", i+1, show(head(interleave(lists...), shown)))
		if tried := aspect.wordings(); len(tried) > 0 {
			fmt.Fprintf(&b, "Already tried: %s\n", strings.Join(tried, "; "))
		}
	}
	a.listed = map[*candidate]bool{}
	subject := a.task.Brief.GetSubject().GetName()
	b.WriteString(a.list(a.frontier.prioritize(ctx, a.unlisted(), subject, a.wordings(a.open), firstLinks)))
	return b.String()
}

func show(list []snippet) string {
	if len(list) == 0 {
		return "Nothing matched.\n"
	}
	var b strings.Builder
	for _, s := range list {
		b.WriteString(s.String())
	}
	return b.String()
}

// unlisted returns the unread pages that the model could fetch and has not been told of.
func (a *agent) unlisted() []*candidate {
	if a.left(toolFetch) <= 0 {
		return nil
	}
	return a.frontier.open(func(c *candidate) bool { return !a.listed[c] })
}

// links lists a few more unread pages, if there are any whose links match the wordings well.
func (a *agent) links(ctx context.Context, wordings []passage.Query) string {
	lists := a.frontier.matchLinks(ctx, a.unlisted(), a.task.Brief.GetSubject().GetName(), wordings, false)
	return a.list(head(tidy.Distinct(interleave(lists...)), moreLinks))
}

func (a *agent) list(candidates []*candidate) string {
	if len(candidates) == 0 {
		return ""
	}
	var list []snippet
	for _, c := range candidates {
		a.listed[c] = true
		list = append(list, snippet{c.url.String(), cut.Chars(strings.Join(head(c.anchors, 2), "; "), 80)})
	}
	return fmt.Sprintf("\nLinks not yet read (%d fetches left):\n%s", a.left(toolFetch), show(list))
}

// allow keeps the model to the pages that code has seen links to, so that no
// page can send it anywhere else, or pass data out in an address.
func (a *agent) allow(tool string, raw json.RawMessage) error {
	switch tool {
	case toolPages, toolOpen:
		var args pagesArgs
		if json.Unmarshal(raw, &args) != nil || args.Question < 1 || args.Question > len(a.open) {
			return fmt.Errorf("question must be a number from 1 to %d", len(a.open))
		}
		return nil
	case toolFetch:
		c, exact := a.candidateOf(raw)
		switch {
		case c == nil:
			return &workers.ToolError{
				Why: "that address is neither a link on the subject's site nor a search result",
				Try: "Fetch one of the listed links.",
			}
		case c.tried:
			return &workers.ToolError{
				Why: "that page has been tried already", Try: "Use search_pages or open_page on the pages read.",
			}
		case !exact:
			return &workers.ToolError{Why: "the address is not as it was listed", Try: "Fetch " + c.url.String()}
		case a.left(tool) > 0:
			// The page counts as unread until its fetch is observed, which a brake may prevent.
			c.tried = true
			a.unread[c.url.String()] = a.missOf(c, "the page could not be reached")
		}
	}
	if a.left(tool) <= 0 {
		return &workers.ToolError{
			Code: "limit", Why: "this tool may not be called again in this task", Try: "Use search_pages, or reply: done",
		}
	}
	a.calls[tool]++
	return nil
}

// failed records why a fetch of the model's gave no page.
func (a *agent) failed(tool string, raw json.RawMessage, failure *workers.ToolError) {
	c, _ := a.candidateOf(raw)
	if tool == toolFetch && c != nil && (failure.Code == codeUnread || failure.Code == codeUnreachable) {
		a.failFetch(c, failure)
	}
}

func (a *agent) candidateOf(raw json.RawMessage) (c *candidate, exact bool) {
	var args fetchArgs
	if json.Unmarshal(raw, &args) != nil || args.Validate() != nil {
		return nil, false
	}
	u := parseWeb(args.URL)
	c = a.frontier.byID[identity(u)]
	return c, c != nil && c.url.String() == u.String()
}

// done ends the loop when rounds stop bringing anything. A first search also ends once few pages are all that
// there is and the model has had its turn at them: a follow-up comes for what then stays unanswered.
func (a *agent) done() bool {
	a.searched = a.pages()
	a.rounds++
	a.idle++
	if a.progressed {
		a.idle = 0
	}
	a.progressed = false
	allRead := a.pagesRead() <= fewPages && !a.canFetch() && !a.hasTools()
	return a.lookedUp && allRead && !a.task.Brief.GetFollowUp() || a.idle >= maxIdle
}
