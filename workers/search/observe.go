package search

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/foray/foray/internal/domain/page"
	"github.com/foray/foray/internal/domain/passage"
	"github.com/foray/foray/internal/source/websearch"
	"github.com/foray/foray/internal/text/cut"
	"github.com/foray/foray/internal/text/tidy"
	"github.com/foray/foray/workers"
)

func (a *agent) observe(ctx context.Context, tool string, raw, result json.RawMessage) (string, error) {
	switch tool {
	case toolPages:
		var args pagesArgs
		var found []snippet
		if err := errors.Join(json.Unmarshal(raw, &args), json.Unmarshal(result, &found)); err != nil {
			return "", err
		}
		a.keep(ctx, a.open[args.Question-1], args.lookup(), len(found) > 0)
		if args.URL != "" {
			return a.report(found), nil
		}
		return a.report(found) + a.links(ctx, []passage.Query{{Question: args.Query}}), nil
	case toolOpen:
		var args openArgs
		var part pagePart
		if err := errors.Join(json.Unmarshal(raw, &args), json.Unmarshal(result, &part)); err != nil {
			return "", err
		}
		a.keep(ctx, a.open[args.Question-1], args.lookup(), true)
		a.report([]snippet{{args.URL, part.Text}})
		return fmt.Sprintf("Part %d of %d:\n%s", args.lookup().Part, part.Parts, part.Text), nil
	case toolFetch:
		doc, err := pageStoreOf(ctx).expand(ctx, result)
		if err != nil {
			return "", err
		}
		c, _ := a.candidateOf(raw)
		return a.observePage(ctx, c, doc)
	case toolAsk:
		a.progressed = true
		return a.recordAnswer(raw, result)
	case toolWeb, toolWikipedia:
		return a.observeHits(result)
	}
	return a.observeOutput(tool, raw, result), nil
}

// keep makes sure that what a look-up showed the model goes into an aspect's passages. Web passages are kept
// as they are, since pages that are read later would rank them otherwise; a folder is asked for them again.
func (a *agent) keep(ctx context.Context, to *aspect, l lookup, found bool) {
	l.Query = a.task.Mask(l.Query)
	if !found {
		to.fruitless = append(to.fruitless, l.Query)
		return
	}
	a.lookedUp = true
	to.lookups = tidy.Distinct(append(to.lookups, l))
	to.found = append(to.found, a.searched.lookUp(ctx, l)...)
	if l.Query != "" && !slices.Contains(to.queries, l.Query) {
		to.queries = append(to.queries, l.Query)
	}
}

// observeOutput reads what one of the operator's tools returned as a page. Like
// a shared source, it counts where it, or the call, names the subject.
func (a *agent) observeOutput(tool string, args, result json.RawMessage) string {
	p, at := page.OfTool(tool, args, result)
	text := p.Text()
	if text == "" {
		return "The tool returned nothing."
	}
	p.Title = a.task.Mask(p.Title)
	same := func(q *readPage) bool { return q.URL == p.URL && q.Title == p.Title && q.text == text }
	if !slices.ContainsFunc(a.read, same) {
		a.read = append(a.read, &readPage{
			Page: p, id: p.URL + " " + p.Title, at: at, fromTool: true, text: text, changed: true,
		})
		a.progressed = true
	}
	return "search_pages now covers this:\n" + text
}

func (a *agent) observeHits(result json.RawMessage) (string, error) {
	var hits []websearch.Hit
	if err := json.Unmarshal(result, &hits); err != nil {
		return "", err
	}
	var found []snippet
	for _, hit := range hits {
		if c := a.addHit(hit.URL, hit.Title); c != nil && !c.tried {
			c.linked = true
			found = append(found, snippet{c.url.String(), hit.Title + ": " + hit.Snippet})
		}
	}
	return a.report(head(found, 6)), nil
}

// observePage shows what a page adds to the best passages.
func (a *agent) observePage(ctx context.Context, c *candidate, doc document) (string, error) {
	delete(a.unread, c.url.String())
	p := a.addDocument(c, doc)
	if doc.Unread != "" {
		return "", &workers.ToolError{Code: codeGone, Why: doc.Unread, Try: "Read another page."}
	}
	var b strings.Builder
	for i, aspect := range a.open {
		best := a.pages().widen(ctx, a.pages().lexical(ctx, aspect.query(), perAspect, nil), aspect.queries, nil)
		at := slices.IndexFunc(best, func(found passage.Passage) bool { return p != nil && found.Page == p.Page })
		if at >= 0 {
			aspect.found = append(aspect.found, best[at])
			fmt.Fprintf(&b, "For question %d:\n%s", i+1, a.report(snippets(a.task, best[at:at+1])))
		}
	}
	if b.Len() == 0 && p != nil && !p.excluded {
		b.WriteString("The page matches no question's words; search_pages and open_page now cover it. It begins:\n")
		b.WriteString(a.report([]snippet{{p.URL, cut.Chars(p.text, passage.MaxChars)}}))
	} else if b.Len() == 0 {
		b.WriteString("There is nothing of use on the page.\n")
	}
	return b.String() + a.links(ctx, a.wordings(a.open)), nil
}

// report shows a list, and counts anything new in it as progress.
func (a *agent) report(list []snippet) string {
	for _, s := range list {
		if !a.seen[s.Text] {
			a.seen[s.Text] = true
			a.progressed = true
		}
	}
	return show(list)
}
