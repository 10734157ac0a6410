package search

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/domain/changes"
	"github.com/foray/foray/internal/domain/page"
	"github.com/foray/foray/internal/domain/pagediff"
	"github.com/foray/foray/internal/text/cut"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const (
	// maxEdits caps the edits that one search reports, and maxPageEdits those of one page.
	maxEdits     = 150
	maxPageEdits = 50
	// maxCopyAge is for how many runs the copy of a page that is not read is kept.
	maxCopyAge = 26
)

type storedCopy = forayv1.PageCopies_Copy

// comparer sets the pages of a search beside their earlier copies.
type comparer struct {
	*research
	out *forayv1.PageComparison
	// now holds this search's copies, and kept those for the next run, by key.
	now, kept map[string]*storedCopy
	// added holds those of now that the compared run lacked, in the order of their keys.
	added []*storedCopy
	// cited holds the addresses that the compared run's answers rest on.
	cited []string
}

// comparePages stores the pages that were read, and reports their edits since the compared run.
func (r *research) comparePages(ctx context.Context) (*forayv1.PageComparison, error) {
	c := &comparer{research: r, out: &forayv1.PageComparison{}, cited: citedBefore(r.task.Brief)}
	if err := c.takeCopies(ctx); err != nil {
		return nil, err
	}
	if r.task.Brief.GetBaseline() != nil {
		if err := c.compareAll(ctx); err != nil {
			return nil, err
		}
	}
	seen, seenBlob, err := storePrints(ctx, r.task, c.seen())
	if err != nil {
		return nil, err
	}
	list := &forayv1.PageCopies{Copies: copies{byKey: c.kept}.sorted(), Seen: seen, SeenBlob: seenBlob}
	data, err := proto.MarshalOptions{Deterministic: true}.Marshal(list)
	if err == nil {
		c.out.Copies, err = r.task.Store(ctx, data)
	}
	return c.out, err
}

// takeCopies leaves out, in a follow-up, the pages that the first search has compared.
func (c *comparer) takeCopies(ctx context.Context) error {
	list, err := c.copyPages(ctx)
	if err != nil {
		return err
	}
	for _, path := range foldersOf(c.task.Brief) {
		list = append(list, c.folders[path].Copies...)
	}
	var first copies
	if name := c.firstOutput.GetPageComparison().GetCopies(); name != "" {
		first, err = loadCopies(ctx, c.task, name)
	}
	c.now = map[string]*storedCopy{}
	c.kept = map[string]*storedCopy{}
	for _, p := range list {
		if done := first.byKey[p.Key]; done != nil && (done.Age == 0 || done.Doubted) {
			continue
		}
		c.now[p.Key] = p.proto()
		if p.SHA256 != "" {
			c.kept[p.Key] = c.now[p.Key]
		}
	}
	return err
}

func (c *comparer) compareAll(ctx context.Context) error {
	all := copies{byKey: c.now}.sorted()
	c.added = slices.DeleteFunc(slices.Clone(all), func(now *storedCopy) bool { return c.baseline.byKey[now.Key] != nil })
	paired := map[*storedCopy]bool{}
	for _, old := range c.baseline.sorted() {
		now := c.successor(old)
		if now == nil || paired[now] {
			c.settleAbsent(old)
			continue
		}
		paired[now] = true
		if err := c.compare(ctx, old, now); err != nil {
			return err
		}
	}
	for _, now := range all {
		if !paired[now] {
			c.settleFirstRead(now)
		}
	}
	c.listUnreadKeyPages()
	c.out.NeverRead = int32(len(c.frontier.open(c.isUnwatched)))
	changes.RankEdits(c.out.Changes)
	c.markWatched(ctx, head(c.out.Changes, maxEdits))
	changes.RankEdits(c.out.Changes)
	c.out.ChangesOmitted += int32(max(0, len(c.out.Changes)-maxEdits))
	c.out.Changes = head(c.out.Changes, maxEdits)
	return nil
}

// successor returns today's copy of an earlier page, also if the page has moved, or nil.
func (c *comparer) successor(old *storedCopy) *storedCopy {
	if now := c.now[old.Key]; now != nil {
		return now
	}
	if asked := c.frontier.find(old.Url); asked != nil && asked.page != nil && c.baseline.byKey[asked.page.id] == nil {
		return c.now[asked.page.id]
	}
	gone := !old.Gone && old.KeyPage && c.isGone(old, c.frontier.find(old.Url))
	var replacement *storedCopy
	for _, now := range c.added {
		switch {
		case now.Sha256 == old.Sha256:
			return now
		case gone && now.KeyPage && replacement == nil && roleOf(now) == roleOf(old):
			replacement = now
		}
	}
	return replacement
}

func roleOf(p *storedCopy) pagediff.Role {
	return pagediff.RoleOf(&page.Page{URL: p.Url, Title: p.Title})
}

// isWatched reports whether all edits of a page are reported, and any failure to compare it.
func (c *comparer) isWatched(versions ...*storedCopy) bool {
	return slices.ContainsFunc(versions, func(p *storedCopy) bool { return p.KeyPage || slices.Contains(c.cited, p.Url) })
}

// isSubjects reports whether a page is on the subject's own site or in its folder.
func (c *comparer) isSubjects(p *storedCopy) bool {
	if u := parseWeb(p.Url); u != nil {
		return c.isOwn(c.siteOf(u))
	}
	return strings.HasPrefix(p.Key, ownFiles) || len(c.names) == 0
}

func (c *comparer) uncheck(address, reason string, transient bool) {
	reason = cut.Ellipsis(validUTF8(reason), maxReasonChars)
	c.out.Unchecked = append(c.out.Unchecked, &forayv1.Unread{Url: address, Reason: reason, Transient: transient})
}

func (c *comparer) compare(ctx context.Context, old, now *storedCopy) error {
	watched := c.isWatched(old, now)
	if !watched && (!c.isSubjects(now) || pagediff.IsArticle(now.Url)) {
		return nil
	}
	var edits []*forayv1.PageChange
	if old.Sha256 != now.Sha256 {
		var obstacle string
		var err error
		edits, obstacle, err = c.editsBetween(ctx, old, now)
		if err != nil || obstacle != "" {
			if watched {
				c.uncheck(now.Url, obstacle, false)
			}
			return err
		}
	}
	if old.Gone && watched {
		edits = append(edits, wholePage(forayv1.PageChange_KIND_PAGE_NEW, now))
	}
	if m, missed := c.unread[now.Url]; missed && m.partial && watched {
		c.uncheck(now.Url, "compared only in part: "+m.reason, false)
	}
	c.report(old, now, slices.DeleteFunc(edits, func(e *forayv1.PageChange) bool { return !c.matters(e, now, watched) }))
	return nil
}

// editsBetween compares two copies that differ, or says what stands in the way.
func (c *comparer) editsBetween(
	ctx context.Context, old, now *storedCopy,
) (edits []*forayv1.PageChange, obstacle string, err error) {
	if now.Sha256 == "" {
		return nil, "it holds what looks like a key or a password, so no copy of it is kept", nil
	}
	before, err := loadCopy(ctx, c.task, old)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, "its earlier copy has been deleted", nil
	}
	if err != nil {
		return nil, "", err
	}
	after, err := loadCopy(ctx, c.task, now)
	if err != nil {
		return nil, "", err
	}
	switch {
	case before.Page.Extractor != after.Page.Extractor:
		return nil, "its earlier copy was read by another version of foray, whose text may differ", nil
	case !old.Doubted && (pagediff.Collapsed(before.Page, after.Page) || pagediff.Fuller(before.Page, after.Page)):
		// The fault is most likely the site's, and gone by the next run.
		doubted := proto.CloneOf(old)
		doubted.Doubted = true
		doubted.Key = now.Key
		c.kept[now.Key] = doubted
		return nil, "much less of it could be read than before; the next run compares it again", nil
	case pagediff.Fuller(before.Page, after.Page) || pagediff.Fuller(after.Page, before.Page):
		return nil, "only one of its two copies was read whole", nil
	}
	return pagediff.Compare(before, after), "", nil
}

// matters says which edits are reported. Of another's page about many, only those that name the
// subject. Of a page that is not watched, prices, plans, and the text that was edited in place.
func (c *comparer) matters(e *forayv1.PageChange, p *storedCopy, watched bool) bool {
	switch {
	case !c.isSubjects(p) && len(c.names) > 0:
		return c.names.in(p.Title, readable(p.Url[strings.LastIndex(p.Url, "/")+1:]), e.Context, e.Before, e.After)
	case watched, e.Kind == forayv1.PageChange_KIND_PRICE, e.Kind == forayv1.PageChange_KIND_PLAN:
		return true
	}
	return e.Before != "" && e.After != ""
}

// report counts a page as compared, and lists the most important of its edits.
func (c *comparer) report(old, now *storedCopy, edits []*forayv1.PageChange) {
	c.out.Compared = append(c.out.Compared, now.Url)
	changes.RankEdits(edits)
	c.out.ChangesOmitted += int32(max(0, len(edits)-maxPageEdits))
	for _, e := range head(edits, maxPageEdits) {
		e.Url = now.Url
		e.Title = now.Title
		e.BeforeAt = old.GetReadAt()
		c.out.Changes = append(c.out.Changes, e)
	}
}

// wholePage is the edit of a page that is new, or gone.
func wholePage(kind forayv1.PageChange_Kind, p *storedCopy) *forayv1.PageChange {
	e := &forayv1.PageChange{Kind: kind, Important: true}
	if kind == forayv1.PageChange_KIND_PAGE_GONE {
		e.Before = cmp.Or(p.Title, p.Url)
	} else {
		e.After = cmp.Or(p.Title, p.Url)
	}
	return e
}
