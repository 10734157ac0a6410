package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/foray/foray/internal/domain/page"
	"github.com/foray/foray/internal/domain/passage"
	"github.com/foray/foray/internal/source/fetch"
	"github.com/foray/foray/internal/source/websearch"
	"github.com/foray/foray/internal/text/cut"
	"github.com/foray/foray/internal/text/tidy"
	"github.com/foray/foray/workers"
)

type webArgs struct {
	Query string `json:"query" jsonschema:"A few plain words, with the subject's name"`
	Site  string `json:"site,omitempty" jsonschema:"A domain to stay within"`
}

func (a webArgs) Validate() error {
	if strings.TrimSpace(a.Query) == "" {
		return errors.New("query must not be empty")
	}
	return nil
}

func (s *searcher) webTool() workers.Tool {
	const description = `Search the web, which costs money. ` +
		`Use it when the pages read and the listed links cannot answer a question; then fetch the best result. ` +
		`Do not use it to look within pages already read (use search_pages). ` +
		`Example: {"query": "Acme SAML single sign-on", "site": "acme.example"}`
	tool := s.serviceTool(toolWeb, s.web, description)
	tool.CallsPerAspect = 2
	return tool
}

func (s *searcher) wikipediaTool() workers.Tool {
	const description = `Search Wikipedia. Use it for background such as history and ownership; then fetch the article. ` +
		`Do not use it for prices or current features. Example: {"query": "Acme Corporation"}`
	return s.serviceTool(toolWikipedia, s.wikipedia, description)
}

func (s *searcher) serviceTool(name string, service websearch.Service, description string) workers.Tool {
	tool := workers.NewTool(name, description, func(ctx context.Context, args webArgs) ([]websearch.Hit, error) {
		brief := workers.TaskOf(ctx).Brief
		hits, err := service.Search(ctx, websearch.Query{
			Text: args.Query, Site: args.Site, Language: brief.GetLanguage(),
			MaxAge: brief.GetRules().GetMaxAge().AsDuration(),
		})
		if failure, ok := errors.AsType[*websearch.Error](err); ok {
			return nil, &workers.ToolError{
				Code: failure.Class.String(), Why: failure.Error(), Try: "Go on with the pages that you have.",
				Transient: failure.Class == websearch.Transient,
			}
		}
		rules := s.rulesOf(brief)
		hits = slices.DeleteFunc(hits, func(h websearch.Hit) bool {
			u := parseWeb(h.URL)
			return u == nil || rules.permit(u) != nil
		})
		for i := range hits {
			hits[i].Snippet = cut.Chars(hits[i].Snippet, 300)
		}
		return hits, err
	})
	// The service's client retries by itself.
	tool.Tries = 1
	tool.Timeout = 45 * time.Second
	tool.CostMicros = service.Provider().PriceMicros
	if service.Provider().Hosted {
		tool.SearchesWeb = true
		tool.Timeout = time.Hour // each model call has its own, and the task has its brake on time
	}
	return tool
}

// searchByModel makes the call of a hosted search, as a step of the task that ctx is for.
func searchByModel(ctx context.Context, query, site string) ([]websearch.Hit, error) {
	pages, err := workers.TaskOf(ctx).SearchWeb(ctx, query, site)
	hits := make([]websearch.Hit, len(pages))
	for i, p := range pages {
		hits[i] = websearch.Hit{URL: p.URL, Title: p.Title}
	}
	return hits, err
}

func (r *research) hasWeb() bool { return r.searcher.web != nil && r.task.Limit(toolWeb) > 0 }

func (r *research) hasWikipedia() bool {
	return r.task.Brief.GetRules().GetWikipedia() && r.task.Limit(toolWikipedia) > 0
}

// ask puts a query to a service. After a failure, the task asks that service no more.
func (r *research) ask(ctx context.Context, tool, query string) ([]websearch.Hit, error) {
	if r.stopped || r.left(tool) <= 0 {
		return nil, nil
	}
	r.calls[tool]++
	hits, err := workers.Call[[]websearch.Hit](ctx, r.task, tool, webArgs{Query: strings.TrimSpace(query)})
	if err != nil {
		r.calls[tool] = r.task.Limit(tool)
	}
	if failure, ok := asToolError(err); ok {
		r.noteFailure("the search failed: " + failure.Why)
		r.task.Notice("A search failed, so pages may have been missed: " + failure.Why)
		if failure.Transient {
			r.unread["tool:"+tool] = miss{reason: "the search failed: " + failure.Why, transient: true}
		}
		return nil, nil
	}
	return hits, r.ignoreStop(err)
}

// findSites settles where to crawl, and looks up a subject that has no source.
func (r *research) findSites(ctx context.Context) error {
	brief := r.task.Brief
	subject := brief.GetSubject()
	if subject.GetSite() == "" && subject.GetFolder() == "" && len(brief.GetSources()) == 0 {
		canSearch := r.hasWeb() || r.hasWikipedia()
		switch {
		case !canSearch && r.hasTools():
			r.noteFailure("no tool returned anything to read")
		case !canSearch:
			r.noteFailure("there is nothing to read: give a site or a folder (--subject NAME=URL, --source), " +
				"or set up a web search service")
		case subject != nil && r.hasWeb() && r.foundSite == "":
			if err := r.findOwnSite(ctx); err != nil {
				return err
			}
		}
	}
	if address := cmp.Or(subject.GetSite(), r.foundSite); parseWeb(address) != nil {
		r.sites = append(r.sites, newSite(parseWeb(address), true, r.names))
	} else if address != "" {
		r.fail(address, miss{prospect: startProspect(true), reason: "not an http or https address"})
	}
	for _, source := range brief.GetSources() {
		if u := parseWeb(source); u != nil {
			r.sites = append(r.sites, newSite(u, false, r.names))
		}
	}
	return nil
}

// findOwnSite searches for the subject's site. If several domains bear its name,
// the model or a person chooses. Failing that, it takes the one whose search result
// best matches the goal and the subject's notes.
func (r *research) findOwnSite(ctx context.Context) error {
	subject := r.task.Brief.GetSubject()
	hits, err := r.ask(ctx, toolWeb, subject.GetName()+" official site "+cut.Chars(subject.GetNotes(), 100))
	var homes []*url.URL
	var descriptions []*page.Page
	for _, hit := range hits {
		u := parseWeb(hit.URL)
		sameSite := func(home *url.URL) bool { return fetch.SameSite(home.Host, u.Host) }
		if u == nil || !r.names.resemble(u) || slices.ContainsFunc(homes, sameSite) {
			continue
		}
		home := &url.URL{Scheme: u.Scheme, Host: u.Host}
		homes = append(homes, home)
		text := strings.TrimSpace(hit.Title + " " + hit.Snippet + " " + u.Host)
		descriptions = append(descriptions, &page.Page{URL: home.String(), Blocks: []page.Block{{Text: text}}})
	}
	if len(homes) == 0 {
		return err
	}
	r.foundSite = homes[0].String()
	if len(homes) == 1 {
		return nil
	}
	about := passage.Query{
		Question: r.task.Brief.GetGoal() + " " + subject.GetNotes(), Subject: subject.GetName(), Limit: 1,
	}
	// It fails only if ctx has ended, which the next call reports.
	if best, _ := passage.NewIndex(descriptions).Search(ctx, about); len(best) > 0 {
		r.foundSite = best[0].Page.URL
	}
	chosen, err := r.choose(ctx, descriptions)
	r.foundSite = cmp.Or(chosen, r.foundSite)
	if err != nil || chosen != "" && r.clarification != "" {
		return err
	}
	var others []string
	for _, home := range homes {
		if home.String() != r.foundSite {
			others = append(others, fetch.Domain(home.Host))
		}
	}
	r.task.Notice(fmt.Sprintf("%s was taken to be %s, but could be %s. Give its site to settle it.", subject.GetName(),
		fetch.Domain(r.foundSite), strings.Join(head(others, 3), " or ")))
	return nil
}

// searchWeb asks about each aspect, and reads the best results. It leaves most
// of the fetches to the sites, if there are any.
func (r *research) searchWeb(ctx context.Context) error {
	name := r.task.Brief.GetSubject().GetName()
	var lists [][]*candidate
	search := func(tool, query string, most int) error {
		hits, err := r.ask(ctx, tool, query)
		var list []*candidate
		for _, hit := range hits {
			if c := r.addHit(hit.URL, hit.Title); c != nil && (r.first == nil || !c.tried) {
				c.linked = true
				list = append(list, c)
			}
		}
		seenBefore := func(c *candidate) bool { return c.tried || r.memory.known[c.fingerprint()] }
		lists = append(lists, slices.DeleteFunc(head(list, most), seenBefore))
		return err
	}
	for i, a := range r.aspects {
		if r.hasWikipedia() && (i == 0 || name == "") {
			if err := search(toolWikipedia, cmp.Or(name, a.question), 2); err != nil {
				return err
			}
		}
		if r.hasWeb() {
			if err := search(toolWeb, name+" "+a.question, max(3, 10/len(r.aspects))); err != nil {
				return err
			}
		}
	}
	room := r.left(toolFetch) * 7 / 8
	if len(r.read) > 0 && len(r.sites) > 0 {
		room = r.left(toolFetch) / 3
	}
	return r.visit(ctx, head(tidy.Distinct(interleave(lists...)), max(room, 1)))
}

// addHit adds a search result to the frontier. It returns nil if the page may not be read.
func (r *research) addHit(address, title string) *candidate {
	if c := r.addLink(address, title); c != nil {
		c.weight = max(c.weight, 0.05)
		return c
	}
	u := parseWeb(address)
	if u == nil || !isDocument(u) || r.rules.permit(u) != nil || r.namesake(u) {
		return nil
	}
	return r.frontier.add(u, nil, title)
}

// namesake reports whether u is on a domain that bears the subject's name and is not the subject's.
func (r *research) namesake(u *url.URL) bool {
	return r.names.resemble(u) && slices.ContainsFunc(r.sites, func(s *site) bool { return s.own }) && !r.ownDomain(u)
}

func (r *research) ownDomain(u *url.URL) bool {
	return slices.ContainsFunc(r.sites, func(s *site) bool { return s.own && fetch.SameSite(u.Host, s.start.Host) })
}

// aboutNamesake reports whether a page from elsewhere is a namesake's, or links to one and not to the subject.
func (r *research) aboutNamesake(p *page.Page) (other bool) {
	if u := parseWeb(p.URL); u != nil && r.namesake(u) {
		return true
	}
	for _, link := range p.Links {
		u := parseWeb(link.URL)
		if u == nil {
			continue
		}
		if r.ownDomain(u) {
			return false
		}
		other = other || r.namesake(u)
	}
	return other
}
