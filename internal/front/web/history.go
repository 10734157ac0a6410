package web

import (
	"net/url"
	"slices"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/foray/foray/internal/output/display"
	"github.com/foray/foray/internal/service"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const (
	// spansShown is how many values of a track are listed before the rest fold away.
	spansShown = 6
	// subjectUpdates is how many runs a subject's page looks back for its latest changes.
	subjectUpdates = 200
	// subjectUpdatesShown is how many of those that changed it are shown there.
	subjectUpdatesShown = 5
)

// historyPath is the address of a subject's page in a study or, with an aspect, of a cell's history.
// Names go into the query, since one such as ".." cannot be a part of a path.
func historyPath(study, subject, aspect string) string {
	return studyPath(study) + "/history?" + cellQuery(subject, aspect)
}

// cellPath is the address of a run's cell, for a caller that does not know its number there.
func cellPath(run, subject, aspect string) string {
	return runPath(run) + "/cell?" + cellQuery(subject, aspect)
}

func cellQuery(subject, aspect string) string {
	query := url.Values{}
	if subject != "" {
		query.Set("subject", subject)
	}
	if aspect != "" {
		query.Set("aspect", aspect)
	}
	return query.Encode()
}

// newestSpans is the spans of a track, the newest first. Rest starts out folded.
type newestSpans struct{ First, Rest []*span }

// Newest lists the track for its table.
func (t *track) Newest() newestSpans {
	spans := slices.Clone(t.Spans)
	slices.Reverse(spans)
	if len(spans) <= spansShown+spansShown/2 {
		return newestSpans{First: spans}
	}
	return newestSpans{spans[:spansShown], spans[spansShown:]}
}

// cellHistories returns the study's cells of a subject and an aspect, either of which may be empty.
func (p studyPage) cellHistories(req *forayv1.GetStudyHistoryRequest) (cells []*forayv1.CellHistory, err error) {
	req.Name = p.Saved.Name
	cells, err = service.History(p.ctx, p.ops, req)
	return slices.DeleteFunc(cells, func(c *forayv1.CellHistory) bool { return len(c.Entries) == 0 }), err
}

// subjectRow is a subject in a study's list of them.
type subjectRow struct {
	Name, Place string
	Changes     int
	LastChange  *timestamppb.Timestamp
	// Dropped says that the latest results no longer have it.
	Dropped bool
}

func (p studyPage) subjects() error {
	cells, err := p.cellHistories(&forayv1.GetStudyHistoryRequest{Collapse: true})
	if err != nil {
		return err
	}
	if len(cells) > 0 && !slices.ContainsFunc(cells, func(c *forayv1.CellHistory) bool { return c.Subject != "" }) {
		return p.history("", "") // a plain goal
	}
	var rows []*subjectRow
	byName := map[string]*subjectRow{}
	for _, c := range cells {
		row := byName[c.Subject]
		if row == nil {
			row = &subjectRow{Name: c.Subject, Place: c.Place, Dropped: true}
			byName[c.Subject] = row
			rows = append(rows, row)
		}
		row.Dropped = row.Dropped && c.Dropped
		for _, e := range c.Entries {
			if !e.Changed {
				continue
			}
			row.Changes++
			if e.Time.AsTime().After(row.LastChange.AsTime()) {
				row.LastChange = e.Time
			}
		}
	}
	return p.show("subjects.html", struct {
		studyPage
		Subjects []*subjectRow
	}{p, slices.DeleteFunc(rows, func(row *subjectRow) bool { return row.Name == "" })})
}

// historyPage is a subject's page, or one cell's history.
type historyPage struct {
	studyPage
	Subject, Aspect string
	Cells           []cellTracks
	// Updates are the latest runs in which the subject changed.
	Updates []*feedItem
}

// Namesakes reports whether the cells are of several subjects of one name, as after a change of site.
func (p historyPage) Namesakes() bool {
	return slices.ContainsFunc(p.Cells, func(c cellTracks) bool { return c.Place != p.Cells[0].Place })
}

func (v *visit) history() error {
	p, err := v.visitStudy("history")
	if err != nil {
		return err
	}
	subject, aspect := v.query("subject"), v.query("aspect")
	if subject == "" && aspect == "" {
		return p.subjects()
	}
	return p.history(subject, aspect)
}

func (p studyPage) history(subject, aspect string) error {
	cells, err := p.cellHistories(&forayv1.GetStudyHistoryRequest{Subject: subject, Aspect: aspect})
	if err != nil {
		return err
	}
	page := historyPage{studyPage: p, Subject: subject, Aspect: aspect}
	kept := map[string]bool{}
	for _, run := range p.Runs {
		kept[run.RunId] = !run.Deleted
	}
	for _, c := range cells {
		if subject != "" || c.Subject == "" {
			page.Cells = append(page.Cells, tracksOf(c, func(run string) bool { return kept[run] }))
		}
	}
	if page.Cells == nil {
		return problem(connect.CodeNotFound, "no run of %s has results for that", p.Saved.Name)
	}
	if subject != "" && aspect == "" {
		req := &forayv1.ListStudyUpdatesRequest{Name: p.Saved.Name, Subject: subject, PageSize: subjectUpdates}
		res, err := p.ops.ListStudyUpdates(p.ctx, req)
		if err != nil {
			return err
		}
		for _, u := range res.Updates {
			if len(u.Changes)+len(u.PageChanges) > 0 && len(page.Updates) < subjectUpdatesShown {
				page.Updates = append(page.Updates, p.feedItem(u))
			}
		}
	}
	p.Title = display.Join(" · ", subject, aspect, p.Saved.Name)
	return p.show("history.html", page)
}
