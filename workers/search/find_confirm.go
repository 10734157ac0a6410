package search

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/foray/foray/internal/domain/discovery"
	"github.com/foray/foray/internal/domain/page"
	"github.com/foray/foray/internal/source/websearch"
	"github.com/foray/foray/internal/text/cut"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
)

const (
	// A model is shown topBytes of a page to tell whose it is, and topLinks of its links.
	topBytes = 1_500
	topLinks = 10
	// maxHops is how many links may be followed from the proposed page to the product's own.
	maxHops = 2
	// maxLookedUp is how many search results are considered for a name.
	maxLookedUp = 3
)

// What a page is, in a confirmAnswer.
const (
	pageOwn       = "own"
	pageMoved     = "moved"
	pageDirectory = "directory"
	pageOther     = "other"
)

type confirmAnswer struct {
	Page int    `json:"page"`
	Is   string `json:"is"`
	Name string `json:"name"`
	Line int    `json:"line"`
	Home string `json:"home"`
}

// confirmation is the search for one candidate's own site.
type confirmation struct {
	*finder
	// name is the one that was proposed, until the product's former site gives another.
	name      string
	names     names
	candidate *forayv1.Candidate
	// tried holds the identities of the addresses that have been fetched.
	tried []string
}

// confirm tells from the proposed site, or else from one that a search finds, where a candidate is at home and what
// it is called there. The model sees the candidate's name and these pages, and nothing of the page that proposed it.
func (f *finder) confirm(ctx context.Context) (workers.Result, error) {
	c := &confirmation{finder: f, name: f.step.Name, names: namesFor(f.step.Name), candidate: &forayv1.Candidate{}}
	var err error
	if u := parseWeb(f.step.Site); u != nil {
		err = c.follow(ctx, []*url.URL{u})
	}
	if err == nil && f.step.LookUp && !c.decided() {
		err = c.searchForSite(ctx)
	}
	if err != nil {
		return workers.Result{}, err
	}
	confirmed := &forayv1.FindResult{Candidates: []*forayv1.Candidate{c.candidate}}
	return workers.Result{Extra: &forayv1.Output{Find: confirmed}}, nil
}

func (c *confirmation) decided() bool {
	return c.candidate.Confirmed || c.candidate.Verdict == forayv1.CandidateVerdict_CANDIDATE_VERDICT_NO
}

// doubt keeps the first reason why the site was not confirmed.
func (c *confirmation) doubt(format string, args ...any) {
	if c.candidate.Reason == "" {
		c.candidate.Reason = fmt.Sprintf(format, args...)
	}
}

func (c *confirmation) reject(reason string) {
	c.candidate.Verdict = forayv1.CandidateVerdict_CANDIDATE_VERDICT_NO
	c.candidate.Reason = reason
}

// searchForSite searches for the name with the kind of product, which tells it from its namesakes. A little known
// name is then often buried under lists of that kind, so it is next searched for alone.
func (c *confirmation) searchForSite(ctx context.Context) error {
	c.candidate.LookedUp = true
	for _, query := range []string{c.name + " " + c.step.What, c.name} {
		hits, err := c.search(ctx, query)
		if failure, failed := asToolError(err); failed {
			c.doubt("Its site could not be looked up: %s.", failure.Why)
			return nil
		}
		if err == nil {
			err = c.follow(ctx, c.promising(hits))
		}
		if err != nil || c.decided() {
			return err
		}
	}
	c.doubt("No page links to its site, and a search for its name did not find one.")
	return nil
}

// promising returns the search results whose address or title has the name, one from each domain.
func (c *confirmation) promising(hits []websearch.Hit) []*url.URL {
	var byDomain, byTitle []*url.URL
	for _, hit := range hits {
		u := parseWeb(hit.URL)
		sameHost := func(other *url.URL) bool { return other.Host == u.Host && label(u) != "" }
		switch {
		case u == nil || c.wasTried(c.homeOf(u)) || slices.ContainsFunc(slices.Concat(byDomain, byTitle), sameHost):
		case c.names.resemble(u):
			byDomain = append(byDomain, u)
		case c.names.in(hit.Title):
			byTitle = append(byTitle, u)
		}
	}
	return head(append(byDomain, byTitle...), maxLookedUp)
}

// homeOf returns the start of a site whose domain is the name, perhaps with a few letters more, as getacme.com is.
// Any other address stays as it is, since its host may have other products.
func (c *confirmation) homeOf(u *url.URL) *url.URL {
	if c.names.own(u) || c.names.resemble(u) && strings.Contains(label(u), strings.Join(c.names[0], "")) {
		return &url.URL{Scheme: u.Scheme, Host: u.Host}
	}
	return u
}

// wasTried reports whether an address has been fetched, or is on the site of a namesake that has been judged.
func (c *confirmation) wasTried(u *url.URL) bool {
	return slices.Contains(c.tried, identity(u)) || slices.ContainsFunc(c.step.Skip, func(namesake string) bool {
		start := parseWeb(namesake)
		return start != nil && newSite(start, true, c.names).holds(u)
	})
}

// follow judges some pages, and goes on to the home page that one of them links to.
func (c *confirmation) follow(ctx context.Context, addresses []*url.URL) error {
	for hops := 0; hops <= maxHops; hops++ {
		pages, err := c.readAll(ctx, addresses)
		if err != nil || len(pages) == 0 {
			return err
		}
		answer, err := c.judge(ctx, pages)
		if errors.Is(err, workers.ErrBadReply) {
			c.doubt("Its site could not be confirmed: %v.", err)
			return nil
		}
		if err != nil {
			return err
		}
		v := pages[answer.Page-1]
		if err := c.take(ctx, v, answer); err != nil {
			return err
		}
		home := parseWeb(discovery.PlainSite(addressOn(v.Page, answer.Home)))
		if home == nil || answer.Is == pageDirectory || c.wasTried(c.homeOf(home)) {
			return nil
		}
		addresses = []*url.URL{home}
	}
	return nil
}

// readAll returns the pages that may and can be read, and notes why the others cannot.
func (c *confirmation) readAll(ctx context.Context, addresses []*url.URL) ([]visited, error) {
	var permitted []string
	for _, u := range addresses {
		u = c.homeOf(u)
		c.tried = append(c.tried, identity(u))
		if err := c.rules.permit(u); err == nil {
			permitted = append(permitted, u.String())
		} else if !c.candidate.Confirmed {
			c.reject(fmt.Sprintf("Its site may not be read: %v.", err))
		}
	}
	pages, err := c.visitAll(ctx, permitted)
	for _, v := range pages {
		if v.Page == nil {
			c.doubt("Its site %s could not be read: %s.", v.asked, v.unread)
		} else {
			c.tried = append(c.tried, identity(parseWeb(v.URL)))
		}
	}
	return slices.DeleteFunc(pages, func(v visited) bool { return v.Page == nil }), err
}

// judge asks whose some pages are. The name that the model gives must be on the page.
func (c *confirmation) judge(ctx context.Context, pages []visited) (confirmAnswer, error) {
	var request strings.Builder
	fmt.Fprintf(&request, "Is one of the pages the product's own site?\nKind that is wanted: %s\nName:\n%s\n",
		c.step.What, workers.Fence(c.name))
	for i, v := range pages {
		fmt.Fprintf(&request, "\nPage %d:\n%s\n", i+1, workers.Fence(c.top(v)))
	}
	prompt := workers.Prompt{Name: "find_confirm", User: request.String(), Small: true}
	return workers.AskJSON(ctx, c.task, prompt, func(answer confirmAnswer) error {
		if answer.Page < 1 || answer.Page > len(pages) {
			return fmt.Errorf("there is no page %d", answer.Page)
		}
		p := pages[answer.Page-1]
		name := discovery.PlainName(answer.Name)
		switch {
		case !slices.Contains([]string{pageOwn, pageMoved, pageDirectory, pageOther}, answer.Is):
			return fmt.Errorf("is must be %s, %s, %s or %s", pageOwn, pageMoved, pageDirectory, pageOther)
		case answer.Is != pageOther && (answer.Line < 1 || answer.Line > len(p.Blocks)):
			return fmt.Errorf("page %d has no line %d", answer.Page, answer.Line)
		case answer.Is == pageOwn && lineWith(p.Page, name) < 0 && !namesFor(name).in(p.Title):
			return errors.New("name must be a name of a few words that is on the page")
		}
		return nil
	})
}

// top returns the first lines of a page, a few later ones that have the name, and the links that may lead to its home.
func (c *confirmation) top(v visited) string {
	const laterLines = 3
	var text strings.Builder
	fmt.Fprintf(&text, "Source: %s %s\n", cut.Bytes(v.URL, maxShownURL), cut.Line(v.Title, 100))
	if identity(parseWeb(v.asked)) != identity(parseWeb(v.URL)) {
		fmt.Fprintf(&text, "Redirected from: %s\n", v.asked)
	}
	later := 0
	for i, b := range v.Blocks {
		if text.Len() > topBytes {
			if later == laterLines || !c.names.in(b.Text) {
				continue
			}
			later++
		}
		fmt.Fprintf(&text, "%d %s\n", i+1, cut.Line(b.Text, 300))
	}
	isDeep := strings.Trim(parseWeb(v.URL).Path, "/") != ""
	mayBeHome := func(link page.Link) bool {
		return c.names.in(link.Text) || isDeep && strings.HasPrefix(v.URL, link.URL)
	}
	return strings.TrimSpace(text.String() + linksOf(v.Page, topLinks, mayBeHome))
}

// take records what a page has turned out to be.
func (c *confirmation) take(ctx context.Context, v visited, answer confirmAnswer) error {
	got := c.candidate
	switch answer.Is {
	case pageMoved:
		got.OtherSites = append(got.OtherSites, v.URL)
		if name := discovery.PlainName(answer.Name); lineWith(v.Page, name) >= 0 {
			c.name = name
			c.names = append(namesFor(name), c.names...)
		}
		return nil
	case pageOther:
		c.doubt("The page at %s is not its own.", v.asked)
		return nil
	}
	name := discovery.PlainName(answer.Name)
	e, err := c.quote(ctx, v, answer.Line-1, name)
	if e == nil || answer.Is == pageDirectory && got.Confirmed {
		return err
	}
	e.Party = forayv1.Party_PARTY_VENDOR
	got.Identity = e
	got.Site = v.URL
	if answer.Is == pageDirectory {
		e.Party = forayv1.Party_PARTY_THIRD_PARTY
		c.reject("It is a directory, a review site or a publication, and no vendor.")
		return nil
	}
	got.Confirmed = true
	got.Name = name
	got.Reason = ""
	if u := parseWeb(v.URL); label(u) != "" {
		got.Domain, _ = publicsuffix.EffectiveTLDPlusOne(strings.ToLower(u.Hostname())) // label has parsed it
	}
	return nil
}
