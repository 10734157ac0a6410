package discovery

import (
	"cmp"
	"slices"

	"github.com/foray/foray/internal/text/cut"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const (
	// maxCandidates bounds the work that pages can propose.
	maxCandidates = 600
	// maxMentions, maxAliases and maxOtherSites bound what is kept of one candidate.
	maxMentions   = 3
	maxAliases    = 8
	maxOtherSites = 8
	maxReason     = 300
)

// TakeHarvest adds the vendors that a round's pages name.
func (l *List) TakeHarvest(result *forayv1.FindResult) {
	l.Read = append(l.Read, result.GetRead()...)
	for _, proposed := range result.GetCandidates() {
		m := &forayv1.Candidate{Name: PlainName(proposed.Name), Site: PlainSite(proposed.Site)}
		if m.Name == "" || len(proposed.Mentions) == 0 || l.isGiven(m) {
			continue
		}
		c := l.first(func(c *forayv1.Candidate) bool { return means(m, c) })
		if c == nil && len(l.Candidates) >= maxCandidates {
			l.Omitted++
			continue
		}
		if c == nil {
			c = l.add(m)
		}
		addMentions(c, proposed.Mentions)
	}
}

// means reports whether a mention is of a candidate, as far as can be told before its site is read.
func means(mention, c *forayv1.Candidate) bool {
	if !isCalled(c, mention.Name) {
		return false
	}
	if mention.Site == "" {
		return c.Site == "" || c.LookedUp
	}
	return slices.ContainsFunc(sitesOf(c), func(site string) bool { return nested(site, mention.Site) })
}

func addMentions(c *forayv1.Candidate, mentions []*forayv1.Evidence) {
	for _, e := range mentions {
		sameHost := func(other *forayv1.Evidence) bool { return hostOf(other.Url) == hostOf(e.Url) }
		if len(c.Mentions) < maxMentions && !slices.ContainsFunc(c.Mentions, sameHost) {
			c.Mentions = append(c.Mentions, e)
		}
	}
}

// addNames keeps names and sites by which a candidate will be known if it is proposed again.
func addNames(c *forayv1.Candidate, names, sites []string) {
	for _, name := range names {
		name = PlainName(name)
		if name != "" && len(c.Aliases) < maxAliases && !isCalled(c, name) {
			c.Aliases = append(c.Aliases, name)
		}
	}
	for _, site := range sites {
		site = PlainSite(site)
		known := slices.ContainsFunc(sitesOf(c), func(own string) bool { return sameSite(own, site) })
		if site != "" && len(c.OtherSites) < maxOtherSites && !known {
			c.OtherSites = append(c.OtherSites, site)
		}
	}
}

// merge makes c a part of another candidate, whose name, site and answers stand.
func (l *List) merge(c, into *forayv1.Candidate) {
	addMentions(into, c.Mentions)
	addNames(into, namesOf(c), sitesOf(c))
	into.LookedUp = into.LookedUp || c.LookedUp
	// A removed vendor stays out under a new name, but cannot take out one that was listed by pointing to it.
	if c.Choice == removed && into.EarlierSubject == "" && into.Choice != added {
		remove(into)
	}
	into.EarlierSubject = cmp.Or(into.EarlierSubject, c.EarlierSubject)
	l.drop(c)
}

// TakeConfirmation takes what a candidate's site says of it, and merges it with any other that it then equals.
func (l *List) TakeConfirmation(id int32, result *forayv1.FindResult) {
	c := Candidate(l.Discovery, id)
	if c == nil || len(result.GetCandidates()) == 0 {
		l.Fail(id, "Its site could not be confirmed.")
		return
	}
	got := result.Candidates[0]
	c.LookedUp = c.LookedUp || got.LookedUp
	shown := &forayv1.Candidate{Name: PlainName(got.Name), Site: PlainSite(got.Site), Domain: got.Domain}
	switch {
	case got.Confirmed && got.Identity != nil && shown.Name != "" && shown.Site != "":
		adopt(c, shown)
		addNames(c, got.Aliases, got.OtherSites)
		c.Identity = got.Identity
		c.Confirmed = true
		l.mergeConfirmed(c)
	case got.Verdict == no && (c.EarlierSubject == "" || got.Identity == nil):
		// Only the study's rules, which need no quote, take out a listed vendor before its criteria are tested.
		c.Identity = got.Identity
		c.Site = cmp.Or(c.Site, shown.Site)
		decide(c, no, cut.Line(got.Reason, maxReason))
	default:
		l.Fail(id, cmp.Or(got.Reason, "Its site could not be confirmed."))
	}
}

// adopt gives a candidate the name and the address that its site shows. One from an earlier run keeps its own
// unless the product has moved or been renamed, since the keys of its cells follow from them.
func adopt(c, shown *forayv1.Candidate) {
	names, sites := namesOf(c), sitesOf(c)
	stays := c.Identity != nil && sameOwner(c, shown)
	if !stays {
		c.Site = shown.Site
		c.Domain = shown.Domain
	}
	if !stays || !isCalled(c, shown.Name) && !extends(c.Name, shown.Name) {
		c.Name = shown.Name
	}
	c.Aliases = nil
	c.OtherSites = nil
	addNames(c, append(names, shown.Name), append(sites, shown.Site))
}

func (l *List) mergeConfirmed(c *forayv1.Candidate) {
	twin := l.first(func(other *forayv1.Candidate) bool {
		isPlaced := other.Identity != nil && (other.Confirmed || other.Verdict == undecided || isListed(other))
		return other != c && (isPlaced || other.Choice != 0) && sameProduct(c, other)
	})
	switch {
	case l.isGiven(c):
		l.drop(c)
	case twin != nil:
		l.merge(c, twin)
	case c.Choice == removed:
		remove(c)
	}
}

// mergeUnlinked settles the names that came without a site. One is taken for a vendor of that name that matches or
// was left out by a person. Beside one that failed the criteria it may be a namesake, and so is looked up first.
func (l *List) mergeUnlinked() {
	for _, c := range l.all(func(c *forayv1.Candidate) bool { return c.Site == "" && c.Choice == 0 }) {
		twin := l.first(func(other *forayv1.Candidate) bool {
			settles := isListed(other) || other.Choice == removed || c.Verdict != undecided
			return other.Site != "" && isCalled(other, c.Name) && settles
		})
		if twin != nil {
			l.merge(c, twin)
		}
	}
}

// mergeNested makes one of two matches if the site of one holds the other's, and they were matched by the same page
// or one name extends the other: a company and its product.
func (l *List) mergeNested(c *forayv1.Candidate) {
	twin := l.first(func(other *forayv1.Candidate) bool {
		isOne := sharePage(c.Criteria[0], other.Criteria) && !sameSite(c.Site, other.Site) || extends(c.Name, other.Name)
		return other != c && other.Verdict == match && nested(c.Site, other.Site) && isOne
	})
	if twin != nil && c.EarlierSubject != "" && twin.EarlierSubject == "" {
		l.merge(twin, c)
	} else if twin != nil {
		l.merge(c, twin)
	}
}

// sharePage reports whether an answer to the first criterion quotes a page that the first of others quotes.
func sharePage(f *forayv1.Finding, others []*forayv1.Finding) bool {
	return len(others) > 0 && slices.ContainsFunc(f.Evidence, func(e *forayv1.Evidence) bool {
		return slices.ContainsFunc(others[0].Evidence, func(other *forayv1.Evidence) bool { return other.Url == e.Url })
	})
}
