package search

import (
	"cmp"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/foray/foray/internal/domain/passage"
	"github.com/foray/foray/internal/source/webpage"
	"github.com/foray/foray/internal/text/cut"
	"github.com/foray/foray/internal/text/token"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
)

const (
	// maxUnread caps the pages and files that one search lists as unread.
	maxUnread      = 100
	maxReasonChars = 400
)

// The likelihood of a place where the user said to start. Any page whose name fits the question is likelier.
const (
	ownStartLikelihood    = 0.2
	sharedStartLikelihood = 0.1
)

// prospect is what is known of a page or file before it is read. The zero value would answer no question.
type prospect struct {
	// labels are what it goes by.
	labels []string
	// least is its likelihood whatever the question.
	least float64
}

// miss is a page or file that was wanted and not read.
type miss struct {
	prospect
	reason string
	// gone says that the site has no such page. That is an answer, so it blocks no cell.
	gone bool
	// partial says that some of the page was read all the same.
	partial bool
	// transient says that a later try may succeed.
	transient bool
}

// fail records something that could not be read.
func (r *research) fail(address string, m miss) {
	r.unread[address] = m
	r.noteFailure(address + ": " + m.reason)
}

func (r *research) noteFailure(why string) { r.firstFailure = cmp.Or(r.firstFailure, why) }

// missOf describes a candidate that was not read.
func (r *research) missOf(c *candidate, reason string) miss {
	return miss{prospect: r.prospectOf(c), reason: reason}
}

// failFetch records a candidate whose fetch failed.
func (r *research) failFetch(c *candidate, failure *workers.ToolError) {
	m := r.missOf(c, failure.Why)
	m.transient = failure.Transient
	r.fail(c.url.String(), m)
}

func (r *research) prospectOf(c *candidate) (p prospect) {
	// Where a subject has a site, a search result from elsewhere is never its likeliest page.
	if c.site == nil && len(r.sites) > 0 || webpage.IsSignIn(c.url) {
		return p
	}
	if c.isStart() {
		p = startProspect(c.site.own)
	}
	p.labels = append([]string{nameOf(c.url)}, c.anchors...)
	return p
}

func startProspect(own bool) prospect {
	if own {
		return prospect{least: ownStartLikelihood}
	}
	return prospect{least: sharedStartLikelihood}
}

// fileProspect goes by the name in a file's URL.
func fileProspect(address string) prospect {
	return prospect{labels: []string{nameOf(&url.URL{Path: readable(address)})}}
}

// nameOf returns the words of the last part of an address, without an extension.
func nameOf(u *url.URL) string {
	name := strings.TrimSuffix(u.Path, path.Ext(u.Path))
	name = strings.TrimSuffix(name, "/index")
	return strings.Join(token.Split(path.Base(name)), " ")
}

func (p prospect) likelihood(question, subject string) float64 {
	return max(p.least, passage.Likelihood(question, subject, p.labels))
}

// likeliestUnread returns the address of the likeliest page for the ith aspect if that page was not read, or else "".
func (r *research) likeliestUnread(i int, unread map[string]string) (address string) {
	question := r.aspects[i].question
	subject := r.task.Brief.GetSubject().GetName()
	best := 0.0
	for _, p := range r.read {
		if p.asked != nil && !p.Undrawn && !p.Pictured {
			best = max(best, r.prospectOf(p.asked).likelihood(question, subject))
		}
	}
	for _, f := range r.folders {
		if i < len(f.Likeliest) {
			best = max(best, f.Likeliest[i])
		}
	}
	for _, other := range slices.Sorted(maps.Keys(r.unread)) {
		likelihood := r.unread[other].likelihood(question, subject)
		if likelihood > best && unread[validUTF8(other)] != "" {
			best = likelihood
			address = validUTF8(other)
		}
	}
	// A follow-up does not try every page again.
	for _, s := range r.first.GetSelections() {
		if s.Aspect == question && unread[s.LikeliestUnread] != "" {
			return s.LikeliestUnread
		}
	}
	return address
}

// unreadReasons returns, by address, why each page that may exist was not read by this search or the one it follows.
func (r *research) unreadReasons() map[string]string {
	reasons := map[string]string{}
	maps.Copy(reasons, r.first.GetUnread())
	for _, p := range r.read {
		delete(reasons, p.URL)
		if p.asked != nil {
			delete(reasons, p.asked.url.String())
		}
	}
	for address, m := range r.unread {
		// What the first search read stays read.
		if !m.gone && (m.partial || !slices.Contains(r.first.GetVisited(), address)) {
			reasons[validUTF8(address)] = validUTF8(m.reason)
		}
	}
	// Earlier evidence may spell a page's address otherwise than today's link to it.
	for _, address := range citedBefore(r.task.Brief) {
		if c := r.frontier.find(address); c != nil && reasons[c.url.String()] != "" {
			reasons[address] = reasons[c.url.String()]
		}
	}
	return reasons
}

func citedBefore(brief *forayv1.Brief) (addresses []string) {
	for _, f := range brief.GetEarlier() {
		for _, e := range f.Evidence {
			addresses = append(addresses, e.Url)
		}
	}
	return addresses
}

// listUnread returns what the reader is told was not read, the likeliest to matter first, and how many more there are.
func (r *research) listUnread(d *forayv1.Dossier) (list []*forayv1.Unread, omitted int) {
	misses := map[string]miss{}
	for _, u := range r.firstOutput.GetUnread() {
		_, wasUnread := r.first.GetUnread()[u.Url]
		if !wasUnread || d.Unread[u.Url] != "" {
			misses[u.Url] = miss{reason: u.Reason, gone: !wasUnread, transient: u.Transient}
		}
	}
	for address, m := range r.unread {
		if m.gone || d.Unread[validUTF8(address)] != "" {
			misses[validUTF8(address)] = m
		}
	}
	importance := map[string]float64{}
	for address, m := range misses {
		importance[address] = importanceOf(r.task.Brief, address, m.prospect)
	}
	addresses := slices.SortedFunc(maps.Keys(misses), func(a, b string) int {
		return cmp.Or(cmp.Compare(importance[b], importance[a]), strings.Compare(a, b))
	})
	for _, address := range head(addresses, maxUnread) {
		m := misses[address]
		reason := cut.Ellipsis(m.reason, maxReasonChars)
		list = append(list, &forayv1.Unread{Url: address, Reason: reason, Transient: m.transient})
	}
	omitted = len(addresses) - len(list)
	for _, f := range r.folders {
		omitted += f.UnreadOmitted
	}
	return list, max(omitted, int(r.firstOutput.GetUnreadOmitted()))
}

// importanceOf ranks a miss: one that answered before is first, and then the likeliest for any question.
func importanceOf(brief *forayv1.Brief, address string, p prospect) (importance float64) {
	const answeredBefore = 100
	if slices.Contains(citedBefore(brief), address) {
		return answeredBefore
	}
	for _, a := range brief.GetAspects() {
		importance = max(importance, p.likelihood(a.Question, brief.GetSubject().GetName()))
	}
	return importance
}
