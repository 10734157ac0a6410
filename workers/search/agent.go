package search

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/foray/foray/internal/cut"
	"github.com/foray/foray/internal/page"
	"github.com/foray/foray/internal/passage"
	"github.com/foray/foray/internal/websearch"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
)

const (
	// shownChars is how much of a passage the model sees.
	shownChars = 300
	// maxIdle is how many rounds in a row may bring nothing new.
	maxIdle = 2
	// fewPages is the size of sources that one round of queries covers.
	fewPages = 25
)

type pagesArgs struct {
	Question int    `json:"question" jsonschema:"The number of the question that the search is for"`
	Query    string `json:"query" jsonschema:"Two to five words that the source would use"`
}

func (a pagesArgs) Validate() error {
	if len(passage.Tokens(a.Query)) == 0 || len(a.Query) > 400 {
		return errors.New("query must be a few words")
	}
	return nil
}

// glimpse is a passage as the model sees it.
type glimpse struct {
	URL  string `json:"url"`
	Text string `json:"text"`
}

func (g glimpse) String() string {
	return fmt.Sprintf("- %s (%s)\n", strings.Join(strings.Fields(g.Text), " "), g.URL)
}

func glimpses(t *workers.Task, passages []passage.Passage) (list []glimpse) {
	for _, p := range passages {
		list = append(list, glimpse{p.Page.URL, cut.Chars(t.Mask(p.Text), shownChars)})
	}
	return list
}

// corpusKey holds, in the agent's context, the corpus of the task's web pages.
type corpusKey struct{}

func (s *searcher) pagesTool() workers.Tool {
	tool := workers.NewTool(toolPages, `Search the pages already read and the brief's folders, by words. It is free: use it first, to put a question in the source's own terms. `+
		`Do not use it to find pages that have not been read (use fetch). Example: {"question": 2, "query": "SAML SSO identity provider"}`, s.searchPages)
	tool.CallsPerAspect = 2
	return tool
}

func (s *searcher) searchPages(ctx context.Context, args pagesArgs) ([]glimpse, error) {
	t := workers.TaskOf(ctx)
	var lists [][]passage.Passage
	if web, ok := ctx.Value(corpusKey{}).(*atomic.Pointer[corpus]); ok {
		lists = append(lists, web.Load().lexical(ctx, args.Query, leading, nil))
	}
	for _, path := range foldersOf(t.Brief) {
		// The first search has reported a folder that cannot be read.
		if _, c, err := s.readFolder(ctx, t.Brief, path); err == nil {
			lists = append(lists, c.lexical(ctx, args.Query, leading, nil))
		}
	}
	return glimpses(t, head(interleave(lists...), leading)), nil
}

func (r *research) wantsAgent() bool {
	// Only the model can call the operator's tools, so memory cannot stand in for it.
	return r.task.HasModel() && (r.task.Brief.GetFollowUp() || !r.settled() || r.hasTools())
}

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
// queries and pages; code still picks the passages.
type agent struct {
	*research
	// seen holds the passages and addresses that the model's calls have brought.
	seen map[string]bool
	// idle counts the latest rounds that brought nothing new.
	rounds, idle int
	// asked says that the model has added a query.
	asked bool
}

// consult lets the model go on from the first pass. Its failure is only a notice.
func (r *research) consult(ctx context.Context) error {
	if !r.wantsAgent() || r.stopped || r.pagesRead() == 0 && !r.hasTools() && (!r.hasWeb() || r.left(toolWeb) <= 0) {
		return nil
	}
	r.rank(ctx)
	r.pages()
	a := &agent{research: r, seen: map[string]bool{}}
	said, err := r.task.Loop(context.WithValue(ctx, corpusKey{}, &r.corpus), workers.Agent{
		Prompt: workers.Prompt{Name: "agent", User: a.brief(), Optional: true},
		Facts:  func() string { return a.facts(ctx) },
		Tools:  a.tools(), Allow: a.allow, Done: a.done,
		Observe: func(tool string, args, result json.RawMessage) (string, error) {
			return a.observe(ctx, tool, args, result)
		},
	})
	if err := r.halted(ctx, err); err != nil {
		return err
	}
	if said == "" && a.rounds == 0 {
		r.unaided = unaided(cmp.Or(r.task.Omitted(), r.task.Stopped()), err)
	}
	if a.asked {
		return r.searchFolders(ctx)
	}
	return nil
}

// unaided says why the model never answered, if that was not of its own choice.
func unaided(stop *workers.Stop, err error) *forayv1.Dossier_Unaided {
	switch {
	case err != nil:
		return &forayv1.Dossier_Unaided{Reason: valid(err.Error())}
	case stop != nil && (stop.Capped || stop.Reason == "quota"):
		return &forayv1.Dossier_Unaided{Reason: stop.Error(), Cap: stop.Reason}
	}
	return nil
}

func (a *agent) canFetch() bool {
	return a.left(toolFetch) > 0 && (a.canSearch() || slices.ContainsFunc(a.frontier.leads, func(l *lead) bool { return !l.tried }))
}

func (a *agent) canSearch() bool { return a.hasWeb() && a.left(toolWeb) > 0 || a.hasWikipedia() }

func (a *agent) tools() []string {
	tools := append([]string{toolPages}, a.ownTools()...)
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

func (r *research) brief() string {
	var b strings.Builder
	// The run's goal may name other subjects, so a subject's task leaves it out.
	if subject := r.task.Brief.GetSubject(); subject != nil {
		fmt.Fprintf(&b, "Subject: %s\n", strings.Join(append([]string{subject.Name}, subject.Aliases...), ", also called "))
		if subject.Notes != "" {
			fmt.Fprintf(&b, "Notes: %s\n", cut.Chars(subject.Notes, 500))
		}
	}
	if r.heard != "" {
		b.WriteString(workers.Fence(r.heard) + "\n")
	}
	b.WriteString("Questions:\n")
	for i, aspect := range r.aspects {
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
	for i, aspect := range a.aspects {
		lists := [][]glimpse{glimpses(a.task, head(aspect.plain, 2))}
		for _, path := range foldersOf(a.task.Brief) {
			if found, ok := a.folders[path]; ok {
				var list []glimpse
				for _, c := range head(found.Passages[i], 2) {
					list = append(list, glimpse{c.URL, cut.Chars(c.Quote, shownChars)})
				}
				lists = append(lists, list)
			}
		}
		fmt.Fprintf(&b, "\nBest passages for question %d:\n%s", i+1, show(head(interleave(lists...), max(1, min(2, 24/len(a.aspects))))))
		if tried := slices.Concat(aspect.tried, aspect.queries); len(tried) > 0 {
			fmt.Fprintf(&b, "Already tried: %s\n", strings.Join(tried, "; "))
		}
	}
	b.WriteString(a.links(ctx, a.wordings(a.aspects), 20))
	return b.String()
}

func show(list []glimpse) string {
	if len(list) == 0 {
		return "Nothing matched.\n"
	}
	var b strings.Builder
	for _, g := range list {
		b.WriteString(g.String())
	}
	return b.String()
}

// links lists at most n unread pages that are promising for the wordings.
func (a *agent) links(ctx context.Context, wordings []string, n int) string {
	open := a.frontier.open(func(*lead) bool { return true })
	if len(open) == 0 || a.left(toolFetch) <= 0 {
		return ""
	}
	var list []glimpse
	for _, l := range promising(ctx, open, a.task.Brief.GetSubject().GetName(), wordings, n) {
		list = append(list, glimpse{l.url.String(), cut.Chars(strings.Join(head(l.anchors, 2), "; "), 80)})
	}
	return fmt.Sprintf("\nLinks not yet read (%d fetches left):\n%s", a.left(toolFetch), show(list))
}

// allow keeps the model to the pages that code has seen links to, so that no
// page can send it anywhere else, or pass data out in an address.
func (a *agent) allow(tool string, raw json.RawMessage) error {
	switch tool {
	case toolPages:
		var args pagesArgs
		if json.Unmarshal(raw, &args) != nil || args.Question < 1 || args.Question > len(a.aspects) {
			return fmt.Errorf("question must be a number from 1 to %d", len(a.aspects))
		}
		return nil
	case toolFetch:
		l, exact := a.leadOf(raw)
		switch {
		case l == nil:
			return &workers.ToolError{Why: "that address is neither a link on the subject's site nor a search result", Try: "Fetch one of the listed links."}
		case l.tried:
			return &workers.ToolError{Why: "that page has been tried already", Try: "Use search_pages to look within the pages read."}
		case !exact:
			return &workers.ToolError{Why: "the address is not as it was listed", Try: "Fetch " + l.url.String()}
		case a.left(tool) > 0:
			// A call that fails is not observed.
			l.tried, a.unread[l.url.String()] = true, "the page could not be reached"
		}
	}
	if a.left(tool) <= 0 {
		return &workers.ToolError{Code: "limit", Why: "this tool may not be called again in this task", Try: "Use search_pages, or reply: done"}
	}
	a.calls[tool]++
	return nil
}

func (a *agent) leadOf(raw json.RawMessage) (l *lead, exact bool) {
	var args fetchArgs
	if json.Unmarshal(raw, &args) != nil || args.Validate() != nil {
		return nil, false
	}
	u := parseWeb(args.URL)
	l = a.frontier.byID[identity(u)]
	return l, l != nil && l.url.String() == u.String()
}

func (a *agent) observe(ctx context.Context, tool string, raw, result json.RawMessage) (string, error) {
	switch tool {
	case toolPages:
		var args pagesArgs
		var found []glimpse
		if err := errors.Join(json.Unmarshal(raw, &args), json.Unmarshal(result, &found)); err != nil {
			return "", err
		}
		aspect, query := a.aspects[args.Question-1], a.task.Mask(strings.Join(strings.Fields(args.Query), " "))
		if len(found) > 0 && len(aspect.queries) < aspect.recalled+maxQueries && !slices.Contains(aspect.queries, query) {
			aspect.queries, a.asked = append(aspect.queries, query), true
		}
		return a.tell(found) + a.links(ctx, []string{query}, 4), nil
	case toolFetch:
		var doc document
		if err := json.Unmarshal(result, &doc); err != nil {
			return "", err
		}
		l, _ := a.leadOf(raw)
		return a.observePage(ctx, l, doc)
	case toolAsk:
		a.idle = -1
		return a.hear(raw, result)
	case toolWeb, toolWikipedia:
		return a.observeHits(result)
	}
	return a.observeOutput(tool, raw, result), nil
}

// observeOutput reads what one of the operator's tools returned as a page. Like
// a shared source, it counts where it, or the call, names the subject.
func (a *agent) observeOutput(tool string, args, result json.RawMessage) string {
	p, at := page.OfTool(tool, args, result)
	text := p.Text()
	if text == "" {
		return "The tool returned nothing."
	}
	if p.Title = a.task.Mask(p.Title); !slices.ContainsFunc(a.read, func(q *readPage) bool { return q.URL == p.URL && q.Title == p.Title && q.text == text }) {
		a.read, a.idle = append(a.read, &readPage{Page: p, id: p.URL + " " + p.Title, at: at, fromTool: true, text: text, changed: true}), -1
	}
	a.pages()
	return "search_pages now covers this:\n" + text
}

func (a *agent) observeHits(result json.RawMessage) (string, error) {
	var hits []websearch.Hit
	if err := json.Unmarshal(result, &hits); err != nil {
		return "", err
	}
	var found []glimpse
	for _, hit := range hits {
		if l := a.found(hit.URL, hit.Title); l != nil && !l.tried {
			found = append(found, glimpse{l.url.String(), hit.Title + ": " + hit.Snippet})
		}
	}
	return a.tell(head(found, 6)), nil
}

// observePage shows what a page adds to the best passages.
func (a *agent) observePage(ctx context.Context, l *lead, doc document) (string, error) {
	delete(a.unread, l.url.String())
	p := a.take(l, doc)
	if doc.Unread != "" {
		return "", &workers.ToolError{Code: codeGone, Why: doc.Unread, Try: "Read another page."}
	}
	var b strings.Builder
	for i, aspect := range a.aspects {
		best := a.pages().widen(ctx, a.pages().lexical(ctx, aspect.question, perAspect, nil), aspect.queries, nil)
		if at := slices.IndexFunc(best, func(found passage.Passage) bool { return p != nil && found.Page == p.Page }); at >= 0 {
			fmt.Fprintf(&b, "For question %d:\n%s", i+1, a.tell(glimpses(a.task, best[at:at+1])))
		}
	}
	if b.Len() == 0 && p != nil && !p.unfit {
		fmt.Fprintf(&b, "The page matches no question's words; search_pages now covers it. It begins:\n%s", a.tell([]glimpse{{p.URL, cut.Chars(p.text, shownChars)}}))
	} else if b.Len() == 0 {
		b.WriteString("There is nothing of use on the page.\n")
	}
	return b.String() + a.links(ctx, a.wordings(a.aspects), 6), nil
}

// tell shows a list, and counts anything new in it as progress.
func (a *agent) tell(list []glimpse) string {
	for _, g := range list {
		if !a.seen[g.Text] {
			a.seen[g.Text], a.idle = true, -1
		}
	}
	return show(list)
}

// done ends the loop when rounds stop bringing anything, or when small sources
// have been read whole and every question has had its turn.
func (a *agent) done() bool {
	a.rounds++
	a.idle++
	covered := a.asked && a.rounds*waveSize >= len(a.aspects) && a.pagesRead() <= fewPages && !a.canFetch() && !a.hasTools()
	return covered || a.idle >= maxIdle
}
