package search

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/foray/foray/internal/domain/page"
	"github.com/foray/foray/internal/domain/passage"
	"github.com/foray/foray/internal/source/fetch"
	"github.com/foray/foray/internal/source/websearch"
	"github.com/foray/foray/internal/text/cut"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
)

// finder does one step of finding subjects. It only proposes: the orchestrator merges, decides and stops.
type finder struct {
	*research
	step    *forayv1.FindStep
	archive *archive
}

// runOrFind does the step of finding subjects that a brief holds, or else a search.
func (s *searcher) runOrFind(ctx context.Context, t *workers.Task) (workers.Result, error) {
	ctx, release := withPageStore(ctx, t)
	defer release()
	step := t.Brief.GetFind()
	if step == nil {
		return s.run(ctx, t)
	}
	f := &finder{
		research: &research{searcher: s, task: t, rules: s.rulesOf(t.Brief), calls: map[string]int{}},
		step:     step, archive: newArchive(t),
	}
	if !t.HasModel() {
		return workers.Result{}, errors.New("the search worker has no model, which finding subjects needs")
	}
	switch step.Action {
	case forayv1.FindStep_ACTION_QUERIES:
		return f.writeQueries(ctx)
	case forayv1.FindStep_ACTION_HARVEST:
		return f.harvest(ctx)
	case forayv1.FindStep_ACTION_CONFIRM:
		return f.confirm(ctx)
	}
	return workers.Result{}, fmt.Errorf("the search worker does not know the step %v (upgrade it)", step.Action)
}

type queriesAnswer struct {
	Queries  []string `json:"queries"`
	Criteria []struct {
		Criterion int      `json:"criterion"`
		Phrases   []string `json:"phrases"`
	} `json:"criteria"`
}

// writeQueries shows the model the user's text and no page's.
func (f *finder) writeQueries(ctx context.Context) (workers.Result, error) {
	var request strings.Builder
	fmt.Fprintf(&request, "Write the searches.\nKind: %s\n", f.step.What)
	if language := f.task.Brief.GetLanguage(); language != "" {
		fmt.Fprintf(&request, "The report's language: %s\n", language)
	}
	for i, criterion := range f.step.Criteria {
		fmt.Fprintf(&request, "Criterion %d: %s\n", i+1, criterion)
	}
	prompt := workers.Prompt{Name: "find_queries", User: request.String()}
	answer, err := workers.AskJSON(ctx, f.task, prompt, func(answer queriesAnswer) error {
		for _, c := range answer.Criteria {
			if c.Criterion < 1 || c.Criterion > len(f.step.Criteria) {
				return fmt.Errorf("there is no criterion %d", c.Criterion)
			}
		}
		return nil
	})
	if err != nil {
		return workers.Result{}, err
	}
	result := &forayv1.FindResult{Queries: answer.Queries}
	for _, c := range answer.Criteria {
		result.Words = append(result.Words, &forayv1.Aspect{Question: f.step.Criteria[c.Criterion-1], Words: c.Phrases})
	}
	return workers.Result{Extra: &forayv1.Output{Find: result}}, nil
}

func (f *finder) search(ctx context.Context, query string) ([]websearch.Hit, error) {
	if !f.hasWeb() {
		return nil, &workers.ToolError{Why: "the search worker has no web search service, or may not use it"}
	}
	return workers.Call[[]websearch.Hit](ctx, f.task, toolWeb, webArgs{Query: query})
}

// visited is a page that was fetched, or why it could not be.
type visited struct {
	*page.Page
	asked  string
	at     time.Time
	unread string
}

// visitAll fetches as many addresses as the brake allows. Its error is a stop, or one that ends the task.
func (f *finder) visitAll(ctx context.Context, addresses []string) (pages []visited, err error) {
	for wave := range slices.Chunk(addresses, waveSize) {
		for i, result := range f.fetchAll(ctx, wave) {
			v := visited{asked: wave[i], at: result.At, unread: result.Unread}
			failure, failed := asToolError(result.err)
			switch {
			case failed:
				v.unread = failure.Why
			case result.err != nil:
				return pages, result.err
			case result.Page != nil && len(result.Page.Blocks) > 0 && parseWeb(result.Page.URL) != nil:
				v.Page = result.Page
			case v.unread == "":
				v.unread = "the page has no text"
			}
			pages = append(pages, v)
		}
	}
	return pages, nil
}

// quote stores a page, and returns a stretch of one of its lines as evidence: one that has name, if the line does.
// It returns nil if a secret is masked in the stretch.
func (f *finder) quote(ctx context.Context, v visited, line int, name string) (*forayv1.Evidence, error) {
	stored, err := f.archive.store(ctx, v.Page)
	if err != nil {
		return nil, fmt.Errorf("store a page: %w", err)
	}
	text := f.task.Mask(v.Blocks[line].Text)
	if at := strings.Index(text, name); at > passage.MaxChars/2 {
		text = text[at:]
	}
	c := f.archive.source(v.Page, stored)
	c.Quote = strings.TrimSpace(cut.Chars(text, passage.MaxChars/2+len(name)))
	if !strings.Contains(stored.text, c.Quote) {
		return nil, nil
	}
	return c.evidence(v.at, forayv1.Party_PARTY_UNSPECIFIED), nil
}

func namesFor(name string) names { return namesOf(&forayv1.Subject{Name: name}) }

// lineWith returns the index of a page's first line that has a name, other than a heading if there is one, or -1.
func lineWith(p *page.Page, name string) int {
	wanted := namesFor(name)
	if at := slices.IndexFunc(p.Blocks, func(b page.Block) bool { return b.Level == 0 && wanted.in(b.Text) }); at >= 0 {
		return at
	}
	return slices.IndexFunc(p.Blocks, func(b page.Block) bool { return wanted.in(b.Text) })
}

// linksOf lists at most so many of a page's links for a model, those that leave its site first. Of the others it
// has those that keep accepts.
func linksOf(p *page.Page, most int, keep func(page.Link) bool) string {
	own := parseWeb(p.URL)
	var outward, inward []string
	seen := map[string]bool{identity(own): true}
	for _, link := range p.Links {
		u := parseWeb(link.URL)
		if u == nil || seen[identity(u)] || len(link.URL) > maxShownURL {
			continue
		}
		line := strings.TrimSpace(cut.Line(link.Text, 40) + " " + untracked(u).String())
		if !fetch.SameSite(u.Host, own.Host) {
			outward = append(outward, line)
			seen[identity(u)] = true
		} else if keep(link) {
			inward = append(inward, line)
			seen[identity(u)] = true
		}
	}
	lines := head(append(outward, head(inward, most/2)...), most)
	if len(lines) == 0 {
		return ""
	}
	return "Links:\n" + strings.Join(lines, "\n") + "\n"
}

const maxShownURL = 200

// addressOn returns an address that a model copied from a page, in full, or "" if the page does not have it.
func addressOn(p *page.Page, copied string) string {
	copied = strings.TrimSpace(copied)
	u := parseWeb(copied)
	if !strings.Contains(copied, "://") {
		u = parseWeb(parseWeb(p.URL).Scheme + "://" + copied)
	}
	if u == nil {
		return ""
	}
	isHome := strings.Trim(u.Path, "/") == ""
	for _, link := range append([]page.Link{{URL: p.URL}}, p.Links...) {
		has := parseWeb(link.URL)
		if has != nil && identity(has) == identity(u) {
			return has.String()
		}
		if has != nil && isHome && fetch.Domain(has.Host) == fetch.Domain(u.Host) {
			return has.Scheme + "://" + has.Host
		}
	}
	if strings.Contains(u.Host, ".") && spellsOut(p.Text(), identity(u)) {
		return u.String()
	}
	return ""
}

// spellsOut reports whether a text has an address, and not only as a part of another host's name.
func spellsOut(text, address string) bool {
	whole, err := regexp.Compile(`(?i)(?:^|[^\w.-])(?:www\.)?` + regexp.QuoteMeta(address) + `\.?(?:$|[^\w.-])`)
	return err == nil && whole.MatchString(text) // an address that is not UTF-8 does not compile
}
