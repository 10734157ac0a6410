package search

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/domain/passage"
	forayv1 "github.com/foray/foray/proto/foray/v1"
	"github.com/foray/foray/workers"
)

// result stores the dossier, and returns it with what the next run should remember.
func (r *research) result(ctx context.Context) (workers.Result, error) {
	r.rank(ctx)
	dossier := r.coverage()
	unread, omitted := r.listUnread(dossier)
	result := workers.Result{
		Site:  r.foundSite,
		Extra: &forayv1.Output{Unread: unread, UnreadOmitted: int32(omitted), Exhausted: r.exhausted()},
	}
	archive := newArchive(r.task)
	for i, a := range r.aspects {
		web := r.pages().include(r.webPassages(ctx, a), a.found)
		passages, err := r.evidence(ctx, archive, i, web)
		if err != nil {
			return result, fmt.Errorf("store a page: %w", err)
		}
		dossier.Selections = append(dossier.Selections, &forayv1.Dossier_Selection{
			Aspect: a.question, Passages: passages, Queries: a.wordings(), Picked: a.picked(),
			LikeliestUnread: r.likeliestUnread(i, dossier.Unread),
		})
		if r.pagesRead() > 0 {
			result.Hints = append(result.Hints, r.hint(a, web))
		}
	}
	if len(result.Hints) > 0 {
		visits := r.visits()
		survey, err := r.survey(ctx, visits)
		if err != nil {
			return result, fmt.Errorf("store the addresses that were seen: %w", err)
		}
		result.Hints[0].Survey = survey
		r.noticeOverdue(visits)
	}
	documents, err := r.documents(ctx, archive)
	if err != nil {
		return result, fmt.Errorf("store a page: %w", err)
	}
	dossier.Documents = documents
	result.Extra.PageComparison, err = r.comparePages(ctx)
	if err != nil {
		return result, fmt.Errorf("compare the pages with their earlier copies: %w", err)
	}
	data, err := proto.MarshalOptions{Deterministic: true}.Marshal(dossier)
	if err != nil {
		return result, workers.Permanent(fmt.Errorf("write the dossier: %w", err))
	}
	result.Artifact, err = r.task.Store(ctx, data)
	return result, err
}

// coverage returns a dossier that says what was and was not read.
func (r *research) coverage() *forayv1.Dossier {
	d := &forayv1.Dossier{Visited: slices.Clone(r.first.GetVisited()), Unread: r.unreadReasons(), Unaided: r.unaided}
	for _, p := range r.read {
		if !slices.Contains(r.first.GetVisited(), p.URL) {
			d.Visited = append(d.Visited, p.URL)
		}
	}
	inFolders := max(r.pagesRead()-len(r.read), int(r.first.GetPagesRead())-len(r.first.GetVisited()))
	d.PagesRead = int32(inFolders + len(d.Visited))
	stop := r.task.Stopped()
	if stop != nil && stop.Capped {
		d.CutShort = stop.Reason
	}
	switch {
	case d.PagesRead > 0 || d.CutShort != "":
	case r.firstFailure == "" && stop != nil:
		d.Blocked = stop.Error() + " before a page was read"
	default:
		d.Blocked = validUTF8(r.firstFailure)
	}
	return d
}

// validUTF8 mends text from a file's name, which protobuf would refuse.
func validUTF8(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

// evidence merges the passages of the ith aspect: those of the subject's folder,
// the web and the shared folders in turn.
func (r *research) evidence(
	ctx context.Context, archive *archive, i int, web []passage.Passage,
) ([]*forayv1.Evidence, error) {
	cited, err := archive.cite(ctx, web)
	if err != nil {
		return nil, err
	}
	var fromOwnFolder, fromWeb []*forayv1.Evidence
	var fromSharedFolders [][]*forayv1.Evidence
	for _, c := range cited {
		isSource := func(p *readPage) bool { return p.URL == c.URL && archive.stored[p.Page].name == c.SHA256 }
		p := r.read[slices.IndexFunc(r.read, isSource)]
		fromWeb = append(fromWeb, c.evidence(p.at, r.partyOf(p)))
	}
	for _, path := range foldersOf(r.task.Brief) {
		found, ok := r.folders[path]
		if !ok {
			continue
		}
		own := path == r.task.Brief.GetSubject().GetFolder()
		var list []*forayv1.Evidence
		for _, c := range found.Passages[i] {
			list = append(list, c.evidence(found.At, r.party(own)))
		}
		if own {
			fromOwnFolder = list
		} else {
			fromSharedFolders = append(fromSharedFolders, list)
		}
	}
	lists := append([][]*forayv1.Evidence{fromOwnFolder, fromWeb}, fromSharedFolders...)
	picked := r.aspects[i].picked()
	var merged []*forayv1.Evidence
	for _, e := range interleave(lists...) {
		repeats := func(m *forayv1.Evidence) bool {
			return m.Quote == e.Quote && (!picked || m.Url == e.Url && m.Context == e.Context)
		}
		if !slices.ContainsFunc(merged, repeats) {
			merged = append(merged, e)
		}
	}
	if picked {
		return merged, nil
	}
	return head(merged, max(perAspect+perQueries, len(cited))), nil
}

// party is unspecified for a plain goal, which has no vendor.
func (r *research) party(own bool) forayv1.Party {
	switch {
	case r.task.Brief.GetSubject() == nil:
		return forayv1.Party_PARTY_UNSPECIFIED
	case own:
		return forayv1.Party_PARTY_VENDOR
	}
	return forayv1.Party_PARTY_THIRD_PARTY
}

// documents lists what a model may read whole of the folders and of the web. A
// page that is only in part about the subject is not among them.
func (r *research) documents(ctx context.Context, archive *archive) (list []*forayv1.Dossier_Document, err error) {
	for _, path := range foldersOf(r.task.Brief) {
		found := r.folders[path]
		party := r.party(path == r.task.Brief.GetSubject().GetFolder())
		for _, d := range found.Documents {
			list = append(list, &forayv1.Dossier_Document{Source: d.Source.evidence(found.At, party), Layout: d.Layout})
		}
	}
	web, err := archive.documents(ctx, r.pages().whole)
	for _, d := range web {
		for _, p := range r.read {
			if p.Page == d.page {
				list = append(list, &forayv1.Dossier_Document{Source: d.Source.evidence(p.at, r.partyOf(p)), Layout: d.Layout})
			}
		}
	}
	return list, err
}

// partyOf is unspecified for what a tool returned.
func (r *research) partyOf(p *readPage) forayv1.Party {
	if p.fromTool {
		return forayv1.Party_PARTY_UNSPECIFIED
	}
	return r.party(p.own)
}
