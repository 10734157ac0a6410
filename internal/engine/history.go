package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/foray/foray/internal/domain/budget"
	"github.com/foray/foray/internal/domain/history"
	"github.com/foray/foray/internal/engine/studylog"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const (
	defaultUpdates = 20
	maxUpdates     = 200
	// maxEntries ends a page of histories.
	maxEntries = 100_000
)

// openedStudy is a saved study whose log has a record of every run that has ended.
type openedStudy struct {
	studySnapshot
	log *studylog.Log
	// unfinished holds the summaries of the runs that have not ended, by key.
	unfinished map[string]*forayv1.Run
	// current is the run with the current matrix, or "".
	current string
}

// openStudy folds only the runs that have not ended, the current one, and those that have no record
// yet because an older release ended them or a process died. It records what it learns of them.
func (o *Orchestrator) openStudy(ctx context.Context, name string) (*openedStudy, error) {
	snapshot, err := o.snapshot(ctx, name)
	if err != nil {
		return nil, err
	}
	st := &openedStudy{studySnapshot: snapshot, unfinished: map[string]*forayv1.Run{}}
	st.log, err = studylog.Open(ctx, o.store, st.ref.Id)
	if err != nil {
		return nil, err
	}
	latest := map[string]*studylog.Record{}
	for _, r := range st.log.Records() {
		latest[r.Run.RunId] = r
	}
	// Oldest first, since a matrix is stored as its difference from the one before.
	for _, m := range st.members {
		if r := latest[m.id]; r == nil || !r.Finished {
			latest[m.id], err = o.refresh(ctx, st, m, r)
		}
		if err != nil {
			return nil, err
		}
	}
	for _, m := range slices.Backward(st.members) {
		r := latest[m.id]
		if r == nil || !r.HasResults || r.Run.Deleted {
			continue
		}
		r, err = o.refresh(ctx, st, m, r)
		if err != nil {
			return nil, err
		}
		if !r.Run.Deleted {
			st.current = m.id
			break
		}
	}
	return st, nil
}

// refresh brings a run's record up to date, and returns it. A run that is still researching may have none.
func (o *Orchestrator) refresh(
	ctx context.Context, st *openedStudy, m member, old *studylog.Record,
) (*studylog.Record, error) {
	stored, err := o.summarize(ctx, m.id)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return nil, err
	}
	summary := stored.GetRun()
	// Once a run is deleted, its id is free for another.
	if summary.GetSavedStudy() != st.ref.Name || old != nil && old.Key != summary.Key {
		if old == nil {
			listed := &forayv1.StudyRun{RunId: m.id, CreatedAt: timestamppb.New(m.at)}
			old = &studylog.Record{Key: m.id, HistoryEvent_Listed: &forayv1.HistoryEvent_Listed{Run: listed}}
		}
		err := st.log.MarkDeleted(ctx, old)
		return st.log.Record(old.Key), err
	}
	if summary.FinishedAt == nil {
		st.unfinished[summary.Key] = summary
	}
	stale := old == nil || old.Revision < stored.Revision
	if stale && (summary.FinishedAt != nil || old == nil && history.HasResults(summary)) {
		err = o.with(ctx, m.id, func(r *run) error {
			if r.state.Created().GetKey() != summary.Key {
				return nil
			}
			return st.log.Write(ctx, r.state.Summary(), r.state.Revision(), r.state.View)
		})
	}
	return st.log.Record(summary.Key), err
}

// runs returns all the study's runs, the newest first.
func (st *openedStudy) runs() (runs []*forayv1.StudyRun) {
	for _, r := range st.log.Records() {
		if st.unfinished[r.Key] == nil {
			runs = append(runs, r.Run)
		}
	}
	for key, summary := range st.unfinished {
		var listed *forayv1.StudyRun
		if r := st.log.Record(key); r != nil {
			listed = r.Run
		}
		runs = append(runs, history.Progressed(listed, summary))
	}
	slices.SortFunc(runs, func(a, b *forayv1.StudyRun) int {
		return cmp.Or(b.CreatedAt.AsTime().Compare(a.CreatedAt.AsTime()), cmp.Compare(b.RunId, a.RunId))
	})
	return runs
}

// withResults returns the records of the runs that have a matrix and an update, the oldest first.
func (st *openedStudy) withResults() []*studylog.Record {
	return slices.DeleteFunc(st.log.Records(), func(r *studylog.Record) bool { return !r.HasResults })
}

// Study returns a saved study with its runs and its spend. The caller must not change it.
func (o *Orchestrator) Study(ctx context.Context, name string) (*forayv1.GetStudyResponse, error) {
	st, err := o.openStudy(ctx, name)
	if err != nil {
		return nil, err
	}
	res := &forayv1.GetStudyResponse{
		Saved: st.view, Runs: st.runs(), Usage: &forayv1.Usage{}, CurrentRunId: st.current, Audit: st.audit,
	}
	for _, run := range res.Runs {
		if run.Usage != nil {
			budget.Add(res.Usage, run.Usage)
		}
	}
	return res, nil
}

// StudyUpdates returns a page of what a saved study's runs found changed, the newest first.
func (o *Orchestrator) StudyUpdates(
	ctx context.Context, req *forayv1.ListStudyUpdatesRequest,
) (*forayv1.ListStudyUpdatesResponse, error) {
	if req.PageSize < 0 {
		return nil, refuse("the page size cannot be negative")
	}
	st, err := o.openStudy(ctx, req.Name)
	if err != nil {
		return nil, err
	}
	records := st.withResults()
	slices.Reverse(records)
	if req.PageToken != "" {
		i := slices.IndexFunc(records, func(r *studylog.Record) bool { return r.Key == req.PageToken })
		if i < 0 {
			return nil, badPageToken()
		}
		records = records[i:]
	}
	res := &forayv1.ListStudyUpdatesResponse{}
	if size := int(min(cmp.Or(req.PageSize, defaultUpdates), maxUpdates)); len(records) > size {
		res.NextPageToken = records[size].Key
		records = records[:size]
	}
	for _, r := range records {
		update, err := st.log.Update(ctx, r)
		if err != nil {
			return nil, err
		}
		res.Updates = append(res.Updates, history.About(update, req.Subject))
	}
	return res, nil
}

func badPageToken() error {
	return refuse("that is no page token of this study (start again without one)")
}

// StudyHistory returns a page of the values that a saved study's cells have had.
func (o *Orchestrator) StudyHistory(
	ctx context.Context, req *forayv1.GetStudyHistoryRequest,
) (*forayv1.GetStudyHistoryResponse, error) {
	skip, err := strconv.Atoi(cmp.Or(req.PageToken, "0"))
	if err != nil || skip < 0 {
		return nil, badPageToken()
	}
	st, err := o.openStudy(ctx, req.Name)
	if err != nil {
		return nil, err
	}
	matrices, err := st.log.Matrices(ctx)
	if err != nil {
		return nil, err
	}
	var runs []history.Run
	for _, r := range st.withResults() {
		runs = append(runs, history.Run{Key: r.Key, StudyRun: r.Run})
	}
	query := history.Query{Subject: req.Subject, Aspect: req.Aspect, Collapse: req.Collapse, Skip: skip}
	res := &forayv1.GetStudyHistoryResponse{}
	entries := 0
	for cells := range matrices.Histories(runs, query) {
		if entries >= maxEntries {
			res.NextPageToken = strconv.Itoa(skip)
			break
		}
		skip++
		res.Cells = append(res.Cells, cells...)
		for _, cell := range cells {
			entries += len(cell.Entries)
		}
	}
	return res, nil
}

// studySnapshot is a saved study as it stood when the pool's log was read.
type studySnapshot struct {
	ref     *forayv1.StudyRef
	view    *forayv1.SavedStudy
	members []member
	audit   []*forayv1.AuditRecord
}

func (o *Orchestrator) snapshot(ctx context.Context, name string) (snapshot studySnapshot, err error) {
	err = o.updateTriggers(ctx, time.Now(), nil, func() {
		if st := o.triggers.studies[name]; st != nil {
			snapshot = studySnapshot{st.ref, st.view(), slices.Clone(st.members), slices.Clone(st.audit)}
		}
	})
	if err == nil && snapshot.ref == nil {
		err = noStudy(name)
	}
	return snapshot, err
}
