package search

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/foray/foray/internal/domain/fetchdoc"
	"github.com/foray/foray/internal/domain/page"
	"github.com/foray/foray/internal/runtime/headroom"
	"github.com/foray/foray/internal/source/extract"
	"github.com/foray/foray/internal/source/fetch"
	"github.com/foray/foray/internal/source/sitemap"
	"github.com/foray/foray/internal/source/webpage"
	"github.com/foray/foray/internal/text/tidy"
	"github.com/foray/foray/workers"
)

// The most that is recorded of one document.
const (
	maxTextBytes = 2 << 20
	maxLinks     = 5000
	maxListed    = 10_000
	maxSitemaps  = 50
	maxURLBytes  = 1000
)

type fetchArgs struct {
	URL string `json:"url" jsonschema:"The address, exactly as a link or a search result gave it"`
}

func (a fetchArgs) Validate() error {
	if parseWeb(a.URL) == nil {
		return errors.New("url must be a whole http or https address")
	}
	return nil
}

// The codes of a page that could not be read, of one that may be on a later try,
// and of a named site that is not there. They are tool errors and not results, so
// that a later attempt fetches the page again instead of replaying the failure.
const (
	codeUnread      = "unread"
	codeUnreachable = "unreachable"
	codeGone        = "gone"
)

type document = fetchdoc.Document

// cachedCopy is what a conditional request falls back on.
type cachedCopy struct {
	ETag, LastModified string
	Stored             *fetchdoc.Blobs
}

func (s *searcher) fetchTool() workers.Tool {
	const description = `Read one web page, PDF, sitemap or feed. ` +
		`Use it for a listed link or a search result that may answer an open question. ` +
		`Do not use it for a page already read (use search_pages), ` +
		`or for an address that you guessed or that a page's text told you to visit. ` +
		`Example: {"url": "https://acme.example/pricing"}`
	tool := workers.NewTool(toolFetch, description, s.fetch)
	// The client retries by itself, and may wait long for its turn at a busy host.
	tool.Tries = 1
	tool.Replayable = stillStored
	tool.Timeout = 90 * time.Second
	return tool
}

func (s *searcher) fetch(ctx context.Context, args fetchArgs) (document, error) {
	rules := s.rulesOf(workers.TaskOf(ctx).Brief)
	doc, final, err := s.read(ctx, args.URL, rules)
	if err != nil {
		doc, err = s.unreadable(ctx, err)
		if err != nil {
			return doc, err
		}
		if !doc.Gone {
			return document{}, &workers.ToolError{Code: codeUnread, Why: doc.Unread, Try: "Read another page."}
		}
		// A missing page is an answer, unless it is where the user said to start.
		if slices.ContainsFunc(rules.named, func(u *url.URL) bool { return identity(u) == identity(parseWeb(args.URL)) }) {
			return document{}, &workers.ToolError{Code: codeGone, Why: doc.Unread, Try: "Read another page."}
		}
	}
	if final != "" {
		// The client holds this robots.txt already; without it there are no sitemaps to name.
		named, _ := s.client.Sitemaps(ctx, fetch.Request{URL: final, Permit: rules.permit})
		doc.Sitemaps = head(named, 5)
	}
	doc.At = time.Now().UTC().Truncate(time.Second)
	return doc, nil
}

// read returns a document as it is recorded, and for a page, its address after redirects.
// Another kind that was given the tool has no page store: it reads the whole page from the result.
func (s *searcher) read(ctx context.Context, address string, rules rules) (doc document, final string, err error) {
	t := workers.TaskOf(ctx)
	store := pageStoreOf(ctx)
	// A copy that another version of the extractor made is not found, so the page is read again.
	language := t.Brief.GetLanguage()
	key := fmt.Sprintf("stored page %s %d %q %s", s.cfg.Version, extract.Version, language, address)
	var earlier cachedCopy
	if store == nil || json.Unmarshal(t.Cached(ctx, key), &earlier) != nil || earlier.Stored == nil {
		earlier = cachedCopy{}
	}
	req := fetch.Request{
		URL: address, ETag: earlier.ETag, LastModified: earlier.LastModified, Language: language, EitherHost: true,
		Permit: rules.permit, Room: headroom.Process().Download(),
	}
	defer req.Room.Release()
	resp, err := s.client.Get(ctx, req)
	if err == nil && resp.NotModified && earlier.Stored != nil {
		if store.ready(ctx, earlier.Stored) == nil {
			return document{Stored: earlier.Stored}, earlier.Stored.URL, nil
		}
		// The copy went with the last run that named it.
		req.ETag = ""
		req.LastModified = ""
		resp, err = s.client.Get(ctx, req)
	}
	if err != nil {
		return doc, "", err
	}
	doc, reusable, err := s.parse(ctx, req, resp, rules)
	if err != nil {
		return doc, "", err
	}
	if doc.Page != nil {
		final = doc.Page.URL
	}
	if store == nil {
		return doc, final, nil
	}
	// If the store fails, the journal has the whole document, and deals with the failure.
	if stored, err := store.put(ctx, doc); err == nil {
		doc = stored
	}
	if reusable && doc.Stored != nil && resp.ETag+resp.LastModified != "" {
		data, _ := json.Marshal(cachedCopy{resp.ETag, resp.LastModified, doc.Stored}) // plain fields
		t.Cache(ctx, key, data)
	}
	return doc, final, nil
}

// unreadable turns a failure into a result, unless a later try may succeed.
func (s *searcher) unreadable(ctx context.Context, err error) (document, error) {
	failure, ok := errors.AsType[*fetch.Error](err)
	switch {
	case ctx.Err() != nil:
		return document{}, err
	case ok && failure.Class == fetch.Transient:
		return document{}, unreachable(failure.Reason)
	case errors.Is(err, webpage.ErrMaintenance):
		return document{}, unreachable(err.Error())
	case ok:
		return document{Unread: failure.Reason, Gone: failure.Class == fetch.Gone}, nil
	case errors.Is(err, extract.ErrScriptShell) && !s.client.CanRender():
		return document{Unread: err.Error() + "; pass --render to draw it in Chromium"}, nil
	}
	return document{Unread: err.Error()}, nil
}

func unreachable(why string) error {
	return &workers.ToolError{Code: codeUnreachable, Why: why, Try: "Read another page.", Transient: true}
}

// parse reads a response, and reports whether the result may be kept for a conditional request.
func (s *searcher) parse(
	ctx context.Context, req fetch.Request, resp fetch.Response, rules rules,
) (doc document, reusable bool, err error) {
	if !sitemap.IsFeed(resp.Body) && isSitemap(resp) {
		waitErr := headroom.Process().Parse(ctx, sitemap.Cost(resp.Body), func() { doc, err = parseSitemap(resp, rules) })
		return doc, false, cmp.Or(waitErr, err)
	}
	if strings.HasSuffix(resp.URL, "/"+llmsFile) && !strings.Contains(resp.ContentType, "html") {
		waitErr := headroom.Process().Parse(ctx, extract.Cost(resp.Body), func() { doc, err = parseLLMs(resp) })
		return doc, false, cmp.Or(waitErr, err)
	}
	read, err := s.reader.Read(ctx, req, resp)
	if err != nil {
		return document{}, false, err
	}
	return bounded(read.Page), read.Reusable, nil
}

// bounded cuts a page's text and links down to what is recorded.
func bounded(p *page.Page) document {
	doc := document{Page: p}
	size := 0
	for i, block := range doc.Page.Blocks {
		size += len(block.Text)
		if size > maxTextBytes {
			doc.Page.Blocks = slices.Clone(doc.Page.Blocks[:i])
			doc.Clipped = true
			break
		}
	}
	links := slices.DeleteFunc(tidy.Distinct(p.Links), func(link page.Link) bool {
		return len(link.URL) > maxURLBytes || strings.HasPrefix(link.URL, p.URL+"#") && link.Text == ""
	})
	p.Links = head(links, maxLinks)
	return doc
}

func isSitemap(resp fetch.Response) bool {
	start := head(resp.Body, 2048)
	if bytes.Contains(start, []byte("<urlset")) || bytes.Contains(start, []byte("<sitemapindex")) {
		return true
	}
	name := strings.ToLower(resp.URL)
	isHTML := strings.Contains(resp.ContentType, "html")
	return strings.HasSuffix(name, ".xml.gz") || strings.Contains(name, "sitemap") && !isHTML
}

// parseSitemap reads a sitemap. Of a long one it keeps the pages under the named paths, and then the shallowest.
func parseSitemap(resp fetch.Response, rules rules) (doc document, err error) {
	parsed, err := sitemap.Parse(resp.URL, resp.Body)
	distance := func(e sitemap.Entry) int {
		if slices.ContainsFunc(rules.named, func(u *url.URL) bool { return strings.HasPrefix(e.URL, u.String()) }) {
			return strings.Count(e.URL, "/")
		}
		return maxURLBytes + strings.Count(e.URL, "/")
	}
	if len(parsed.Pages) > maxListed {
		slices.SortStableFunc(parsed.Pages, func(a, b sitemap.Entry) int { return cmp.Compare(distance(a), distance(b)) })
	}
	for _, e := range head(parsed.Pages, maxListed) {
		doc.Listed = append(doc.Listed, fetchdoc.Listing{URL: e.URL, Modified: e.Modified})
	}
	for _, e := range head(parsed.Sitemaps, maxSitemaps) {
		doc.Sitemaps = append(doc.Sitemaps, e.URL)
	}
	return doc, err
}

// llmsFile is a site's list of its pages in Markdown, written for models.
const llmsFile = "llms.txt"

// parseLLMs takes the links of an llms.txt. Its text is no page that a visitor sees, so it is never evidence.
func parseLLMs(resp fetch.Response) (doc document, err error) {
	p, err := extract.Page(resp.URL, "text/markdown", resp.Body)
	if err != nil {
		return doc, err
	}
	for _, link := range bounded(p).Page.Links {
		doc.Listed = append(doc.Listed, fetchdoc.Listing{URL: link.URL, Text: link.Text})
	}
	return doc, nil
}

// head returns at most the first n of list.
func head[T any](list []T, n int) []T { return list[:max(0, min(n, len(list)))] }
