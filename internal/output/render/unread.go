package render

import (
	"slices"

	"github.com/foray/foray/internal/output/display"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// unreadShown is how many unread pages a report shows before it folds the rest away.
const unreadShown = 15

// unreadPage is a page or file that was wanted and not read.
type unreadPage struct {
	Subject, Reason string
	// Link is empty when the URL may not be a link.
	URL, Link string
}

func newUnreadPage(u *forayv1.Unread) unreadPage {
	row := unreadPage{Subject: display.Line(u.GetSubject()), Reason: display.Line(u.GetReason())}
	row.URL, row.Link = pageLink(u.GetUrl())
	return row
}

type jsonUnread struct {
	Subject string `json:"subject"`
	URL     string `json:"url"`
	Reason  string `json:"reason"`
}

func unreadJSON(u *forayv1.Unread) jsonUnread {
	return jsonUnread{Subject: u.GetSubject(), URL: u.GetUrl(), Reason: u.GetReason()}
}

func (r *report) addUnread() {
	r.Unread = each(r.run.GetUnread(), newUnreadPage)
	if n := int(r.run.GetUnreadOmitted()); n > 0 {
		r.UnreadOmitted = r.labels.format("unread_omitted", r.labels.count(n))
	}
	counts := map[string]int{}
	for _, row := range r.Unread {
		counts[row.Subject]++
	}
	for _, c := range r.cells {
		if n := counts[c.Subject]; n > 0 {
			c.PagesRead = display.Join(" · ", c.PagesRead, r.labels.pair("unread", r.labels.count(n)))
		}
	}
}

// UnreadList is the unread pages, folded for the template "unread".
func (r *report) UnreadList() any { return fold(r.labels, r.Unread, unreadShown) }

// unreadFor returns the unread pages of a cell's subject.
func (r *report) unreadFor(c *cell) []unreadPage {
	return slices.DeleteFunc(slices.Clone(r.Unread), func(row unreadPage) bool { return row.Subject != c.Subject })
}

func (m markdown) unread() {
	if len(m.Unread) == 0 {
		return
	}
	m.section("unread")
	m.unreadTable(m.Unread, m.UnreadOmitted)
}

func (m markdown) unreadTable(pages []unreadPage, omitted string) {
	l := m.labels
	m.tableHead(l["subject"], l["source"], l["reason"])
	for _, row := range pages {
		m.tableRow(escape(row.Subject), markdownLink(row.URL, row.Link), escape(row.Reason))
	}
	if omitted != "" {
		m.block("%s", escape(omitted))
	}
}

func (s sheets) unreadColumns() []column {
	return []column{{s.Matrix.Corner, 22}, {s.labels["source"], 60}, {s.labels["reason"], 80}}
}

func (s sheets) unreadRows(yield func([]entry) bool) {
	for _, row := range s.Unread {
		if !yield([]entry{subjectEntry(row.Subject), {value: row.URL, link: row.Link}, {value: row.Reason}}) {
			return
		}
	}
	if s.UnreadOmitted != "" {
		yield([]entry{{value: ""}, {value: s.UnreadOmitted}})
	}
}
