package search

import (
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/foray/foray/internal/domain/pagediff"
	"github.com/foray/foray/internal/source/folder"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// settleAbsent accounts for an earlier page that this search has no copy of.
func (c *comparer) settleAbsent(old *storedCopy) {
	if c.first != nil {
		return
	}
	carried := proto.CloneOf(old)
	carried.Age++
	asked := c.frontier.find(old.Url)
	m, missed := c.missed(old, asked)
	switch {
	case old.Gone:
	case asked != nil && asked.page != nil && !asked.page.excluded && c.now[asked.page.id].GetSha256() == old.Sha256:
		return // it is another address of a page that is compared
	case c.isGone(old, asked):
		if c.isWatched(old) {
			c.report(old, old, []*forayv1.PageChange{wholePage(forayv1.PageChange_KIND_PAGE_GONE, old)})
		}
		carried.Gone = true
		carried.Age = 0
		// Later than any copy that another search of this run carries over.
		carried.ReadAt = timestamppb.New(old.ReadAt.AsTime().Add(1))
	case !c.isSource(old):
	case c.isWatched(old) && missed:
		c.uncheck(old.Url, m.reason, m.transient)
	case c.isWatched(old):
		c.uncheck(old.Url, "this run did not read it", false)
	case c.isSubjects(old) && !pagediff.IsArticle(old.Url):
		c.out.Waiting = append(c.out.Waiting, old.Url)
	}
	if carried.Age <= maxCopyAge {
		c.kept[old.Key] = carried
	}
}

// isSource reports whether an earlier page may still be read: the study's sources and rules may have been edited.
func (c *comparer) isSource(old *storedCopy) bool {
	if u := parseWeb(old.Url); u != nil {
		return c.rules.permit(u) == nil && (c.siteOf(u) != nil || c.hasWeb() || c.hasWikipedia())
	}
	return c.folderOf(old) != ""
}

// folderOf returns the one of the brief's folders in which an earlier file would be, or "".
func (c *comparer) folderOf(old *storedCopy) string {
	if strings.HasPrefix(old.Key, ownFiles) {
		return c.task.Brief.GetSubject().GetFolder()
	}
	for _, path := range foldersOf(c.task.Brief) {
		if strings.HasPrefix(old.Url+"/", folder.URL(path)+"/") {
			return path
		}
	}
	return ""
}

// missed returns why an earlier page, or else its site or its folder, could not be read.
func (c *comparer) missed(old *storedCopy, asked *candidate) (miss, bool) {
	addresses := []string{old.Url}
	if asked != nil {
		addresses = append(addresses, asked.url.String())
	}
	if path := c.folderOf(old); path != "" {
		addresses = append(addresses, folder.URL(path)+"/"+strings.TrimPrefix(old.Key, ownFiles), folder.URL(path))
	}
	if u := parseWeb(old.Url); u != nil && c.siteIsDown() && c.siteOf(u) != nil {
		addresses = append(addresses, c.siteOf(u).start.String())
	}
	for _, address := range addresses {
		if m, ok := c.unread[address]; ok {
			return m, true
		}
	}
	return miss{}, false
}

// isGone reports whether an earlier page is no more. A site or a folder that gave nothing at all says nothing of it.
func (c *comparer) isGone(old *storedCopy, asked *candidate) bool {
	if parseWeb(old.Url) != nil {
		redirected := asked != nil && asked.page != nil && !asked.page.excluded
		return (redirected || asked != nil && asked.gone) && len(c.read) > 0 && !c.siteIsDown()
	}
	_, missed := c.missed(old, nil)
	found := c.folders[c.folderOf(old)]
	return found.Pages > 0 && found.UnreadOmitted == 0 && !missed
}

// settleFirstRead accounts for a watched page of which the compared run has no copy.
func (c *comparer) settleFirstRead(now *storedCopy) {
	// A crawl with other questions or limits may come upon pages that were always there.
	sameCrawl := c.memory.fetches > 0
	if parseWeb(now.Url) == nil {
		sameCrawl = c.baseline.seen[fingerprint(c.folderKey(c.folderOf(now)))]
	}
	switch {
	case !c.isWatched(now):
	case now.KeyPage && sameCrawl && len(c.baseline.seen) > 0 && !c.baseline.seen[fingerprint(now.Key)]:
		c.report(nil, now, []*forayv1.PageChange{wholePage(forayv1.PageChange_KIND_PAGE_NEW, now)})
	default:
		c.uncheck(now.Url, "the earlier run kept no copy of it to compare with", false)
	}
}

// listUnreadKeyPages names the key pages that neither run could read.
func (c *comparer) listUnreadKeyPages() {
	for _, address := range slices.Sorted(maps.Keys(c.unread)) {
		m := c.unread[address]
		asked := c.frontier.find(address)
		if asked == nil || m.gone || m.partial || c.baseline.byKey[asked.id] != nil {
			continue
		}
		if c.isOwn(asked.site) && asked.role() != pagediff.NoRole {
			c.uncheck(address, m.reason, m.transient)
		}
	}
}

// isUnwatched reports whether a link leads to a page of the subject's that no run has read.
func (c *comparer) isUnwatched(link *candidate) bool {
	return c.isOwn(link.site) && link.linked && c.baseline.byKey[link.id] == nil && !pagediff.IsArticle(link.url.String())
}

// folderKey stands for a folder among the keys that were seen.
func (c *comparer) folderKey(path string) string {
	return fileKey(c.task.Brief, path, folder.URL(path)+"/")
}

// seen returns the fingerprints of the keys that this search or an earlier one has come upon.
func (c *comparer) seen() (seen []uint32) {
	all := map[uint32]bool{}
	add := func(key string) {
		if f := fingerprint(key); !all[f] {
			all[f] = true
			seen = append(seen, f)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(c.now)) {
		add(key)
	}
	for _, path := range foldersOf(c.task.Brief) {
		if c.folders[path].Pages > 0 {
			add(c.folderKey(path))
		}
		for _, u := range c.folders[path].Unread {
			add(fileKey(c.task.Brief, path, u.URL))
		}
	}
	for _, candidate := range c.frontier.candidates {
		if len(c.read) > 0 && !candidate.gone {
			add(candidate.id)
		}
	}
	for _, f := range slices.Sorted(maps.Keys(c.baseline.seen)) {
		if !all[f] {
			seen = append(seen, f)
		}
	}
	return head(seen, 2*maxCandidates)
}
