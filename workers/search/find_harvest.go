package search

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/foray/foray/internal/domain/discovery"
	"github.com/foray/foray/internal/domain/page"
	"github.com/foray/foray/internal/text/cut"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
)

const (
	// parallelCalls is how many searches, or model calls, a harvest makes at once.
	parallelCalls = 4
	// A model is shown at most listBytes of a page's text, and short pages together up to that size.
	listBytes = 12_000
	listLinks = 100
	// maxNamesPerPage keeps one page from crowding out the others.
	maxNamesPerPage = 60
	harvestOutput   = 6_000
)

// lineChars are the lengths that a long page's lines are cut to, until it fits.
// A list names a vendor at a line's start.
var lineChars = []int{600, 240, 120, 60}

type harvestAnswer struct {
	Products []mention `json:"products"`
}

type mention struct {
	Page int    `json:"page"`
	Name string `json:"name"`
	Site string `json:"site"`
}

// listPage is a page with what a model is shown of it.
type listPage struct {
	visited
	shown string
}

// harvest puts a round's queries, reads the results that no round has read, and returns the vendors that they name.
// If a cap stops it, it returns those so far.
func (f *finder) harvest(ctx context.Context) (workers.Result, error) {
	addresses, err := f.results(ctx)
	if err != nil {
		return workers.Result{}, err
	}
	pages, err := f.visitAll(ctx, addresses)
	if err := f.ignoreStop(err); err != nil {
		return workers.Result{}, err
	}
	result := &forayv1.Output{Find: &forayv1.FindResult{}}
	leaveOut := func(v visited, reason string) {
		result.Unread = append(result.Unread, &forayv1.Unread{Url: v.asked, Reason: reason})
	}
	var lists []listPage
	for _, v := range pages {
		switch {
		case v.Page == nil:
			leaveOut(v, v.unread)
			result.Find.Read = append(result.Find.Read, v.asked)
		case tooOld(f.task.Brief, v.Published, v.at):
			f.task.Notice(noticeTooOld)
			result.Find.Read = append(result.Find.Read, v.asked)
		default:
			shown, whole := outline(v.Page)
			if !whole {
				leaveOut(v, "the page is long, and only its start was read for names")
			}
			lists = append(lists, listPage{v, shown})
		}
	}
	batches := inBatches(lists)
	found := make([][]*forayv1.Candidate, len(batches))
	errs := make([]error, len(batches))
	var calls errgroup.Group
	calls.SetLimit(parallelCalls)
	for i, batch := range batches {
		calls.Go(func() error {
			found[i], errs[i] = f.readNames(ctx, batch)
			return nil
		})
	}
	_ = calls.Wait() // each error is in errs
	for i, batch := range batches {
		_, stopped := asStop(errs[i])
		unusable := errors.Is(errs[i], workers.ErrBadReply) || errors.Is(errs[i], workers.ErrTooLarge)
		if errs[i] != nil && !stopped && !unusable {
			return workers.Result{}, errs[i]
		}
		result.Find.Candidates = append(result.Find.Candidates, found[i]...)
		for _, list := range batch {
			if errs[i] == nil {
				result.Find.Read = append(result.Find.Read, list.asked)
			} else {
				leaveOut(list.visited, "it was not read for names: "+errs[i].Error())
			}
		}
	}
	return workers.Result{Extra: result}, nil
}

// results returns the addresses to read: the study's sources, then each query's best result, then each one's
// second best. It fails if there are queries and none was answered.
func (f *finder) results(ctx context.Context) ([]string, error) {
	lists := make([][]string, len(f.step.Queries))
	errs := make([]error, len(lists))
	var searches errgroup.Group
	searches.SetLimit(parallelCalls)
	for i, query := range f.step.Queries {
		searches.Go(func() error {
			hits, err := f.search(ctx, query)
			for _, hit := range hits {
				lists[i] = append(lists[i], hit.URL)
			}
			errs[i] = err
			return nil
		})
	}
	_ = searches.Wait() // each error is in errs
	for _, err := range errs {
		failure, failed := asToolError(err)
		_, stopped := asStop(err)
		switch {
		case err == nil:
		case !slices.Contains(errs, nil) && failed:
			return nil, errors.New("the web search failed: " + failure.Why)
		case !slices.Contains(errs, nil) || !failed && !stopped:
			return nil, err
		case failed:
			f.task.Notice("A search failed, so vendors may have been missed: " + failure.Why)
		default:
			f.task.Notice("A search was left out, so vendors may have been missed: " + err.Error())
		}
	}
	return newDocuments(slices.Concat(f.task.Brief.GetSources(), interleave(lists...)), f.step.Skip), nil
}

// newDocuments returns the first address of each document that is not among those already read.
func newDocuments(addresses, read []string) (unread []string) {
	seen := map[string]bool{}
	for _, address := range read {
		if u := parseWeb(address); u != nil {
			seen[identity(u)] = true
		}
	}
	for _, address := range addresses {
		if u := parseWeb(address); u != nil && isDocument(u) && !seen[identity(u)] {
			seen[identity(u)] = true
			unread = append(unread, address)
		}
	}
	return unread
}

// outline returns a page's text and links as a model sees them, and whether it has some of every line.
func outline(p *page.Page) (shown string, whole bool) {
	var text strings.Builder
	for _, chars := range lineChars {
		text.Reset()
		for _, b := range p.Blocks {
			text.WriteString(cut.Line(strings.ReplaceAll(b.Text, "\t", " | "), chars) + "\n")
		}
		if text.Len() <= listBytes {
			break
		}
	}
	// A link within the site may be to a product, unless it is in a menu, which is not among the text.
	inText := func(link page.Link) bool { return link.Text != "" && strings.Contains(text.String(), link.Text) }
	source := fmt.Sprintf("Source: %s %s\n", cut.Bytes(p.URL, maxShownURL), cut.Line(p.Title, 100))
	return source + cut.Bytes(text.String(), listBytes) + linksOf(p, listLinks, inText), text.Len() <= listBytes
}

func inBatches(lists []listPage) (batches [][]listPage) {
	size := 0
	for _, list := range lists {
		if len(batches) == 0 || size+len(list.shown) > listBytes {
			batches = append(batches, nil)
			size = 0
		}
		batches[len(batches)-1] = append(batches[len(batches)-1], list)
		size += len(list.shown)
	}
	return batches
}

// readNames has the model name the products on some pages, and keeps the names and sites that are on them.
func (f *finder) readNames(ctx context.Context, lists []listPage) (found []*forayv1.Candidate, _ error) {
	var request strings.Builder
	fmt.Fprintf(&request, "Name the products on the pages.\nKind: %s\n", f.step.What)
	for i, list := range lists {
		fmt.Fprintf(&request, "\nPage %d:\n%s\n", i+1, workers.Fence(strings.TrimSpace(list.shown)))
	}
	prompt := workers.Prompt{Name: "find_harvest", User: request.String(), Small: true, MaxOutput: harvestOutput}
	answer, err := workers.AskJSON(ctx, f.task, prompt, func(answer harvestAnswer) error {
		for _, m := range answer.Products {
			if m.Page < 1 || m.Page > len(lists) {
				return fmt.Errorf("there is no page %d", m.Page)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	taken := make([]int, len(lists))
	for _, m := range answer.Products {
		list := lists[m.Page-1]
		name := discovery.PlainName(m.Name)
		line := lineWith(list.Page, name)
		if line < 0 {
			f.task.Notice("A name was left out because it is not on " + list.URL + ", or is no plain name.")
			continue
		}
		taken[m.Page-1]++
		if taken[m.Page-1] > maxNamesPerPage {
			f.task.Notice(fmt.Sprintf("Only the first %d names on %s were taken.", maxNamesPerPage, list.URL))
			continue
		}
		e, err := f.quote(ctx, list.visited, line, name)
		if err != nil {
			return nil, err
		}
		if e != nil {
			site := discovery.PlainSite(addressOn(list.Page, m.Site))
			found = append(found, &forayv1.Candidate{Name: name, Site: site, Mentions: []*forayv1.Evidence{e}})
		}
	}
	return found, nil
}
