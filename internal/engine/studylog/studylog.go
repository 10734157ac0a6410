// Package studylog keeps a saved study's own record of its runs, so that its
// history is read without folding them, and outlives them. A study has these logs:
//
//	study.ID.runs        a line for each run: its status, spend and counts
//	study.ID.cells       each run's matrix, as far as it differs from the one before
//	study.ID.update.KEY  the changes that one run found
package studylog

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/domain/history"
	"github.com/foray/foray/internal/engine/store"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// Record is the latest line about a run.
type Record struct {
	// Key is the run's, or its id if the run was gone before it was ever recorded.
	Key      string
	Revision int64
	*forayv1.HistoryEvent_Listed
}

// Log is one study's logs, for one operation. It is not safe for concurrent use.
type Log struct {
	store  store.Store
	prefix string

	records  map[string]*Record
	runsAt   store.Cursor
	matrices history.Matrices
	cellsAt  store.Cursor
}

// Open reads the list of a study's runs.
func Open(ctx context.Context, st store.Store, studyID string) (*Log, error) {
	l := &Log{store: st, prefix: "study." + studyID + ".", records: map[string]*Record{}}
	return l, l.readRuns(ctx)
}

func (l *Log) updateLog(runKey string) string { return l.prefix + "update." + runKey }

// read visits a log's events after a cursor, and starts over, after a reset, if the log has lost entries.
func (l *Log) read(
	ctx context.Context, name string, at *store.Cursor, reset func(), visit func(*forayv1.HistoryEvent),
) (err error) {
	for {
		*at, err = l.store.Read(ctx, name, *at, func(entry *forayv1.LogEntry) {
			for _, e := range entry.Events {
				visit(e.GetHistory())
			}
		})
		if !errors.Is(err, store.ErrRewound) {
			return err
		}
		*at = store.Cursor{}
		reset()
	}
}

func (l *Log) readRuns(ctx context.Context) error {
	return l.read(ctx, l.prefix+"runs", &l.runsAt, func() { clear(l.records) }, l.list)
}

func (l *Log) list(e *forayv1.HistoryEvent) {
	listed := e.GetListed()
	if old := l.records[e.GetRunKey()]; listed != nil && (old == nil || old.Revision <= e.Revision) {
		l.records[e.RunKey] = &Record{e.RunKey, e.Revision, listed}
	}
}

// Record returns the record of the run with a key, or nil.
func (l *Log) Record(runKey string) *Record { return l.records[runKey] }

// Records returns the records of all runs, the oldest run first.
func (l *Log) Records() []*Record {
	return slices.SortedFunc(maps.Values(l.records), func(a, b *Record) int {
		if order := a.Run.CreatedAt.AsTime().Compare(b.Run.CreatedAt.AsTime()); order != 0 {
			return order
		}
		return strings.Compare(a.Key, b.Key)
	})
}

// Matrices reads the runs' cells.
func (l *Log) Matrices(ctx context.Context) (*history.Matrices, error) {
	reset := func() { l.matrices = history.Matrices{} }
	return &l.matrices, l.read(ctx, l.prefix+"cells", &l.cellsAt, reset, l.matrices.Apply)
}

// Update reads what a run found changed.
func (l *Log) Update(ctx context.Context, r *Record) (*forayv1.StudyUpdate, error) {
	latest, err := l.latestUpdate(ctx, r.Key)
	update := latest.GetUpdate()
	return &forayv1.StudyUpdate{
		Run: r.Run, Changes: update.GetChanges(), PageChanges: update.GetPageChanges(),
		UncheckedSubjects: update.GetUncheckedSubjects(),
	}, err
}

func (l *Log) latestUpdate(ctx context.Context, runKey string) (latest *forayv1.HistoryEvent, err error) {
	err = l.read(ctx, l.updateLog(runKey), &store.Cursor{}, func() { latest = nil }, func(e *forayv1.HistoryEvent) {
		if e.GetRevision() >= latest.GetRevision() {
			latest = e
		}
	})
	return latest, err
}

// Write records a run as it stands at a revision, unless that or a later one is recorded. view returns
// the whole run. A run that was resumed keeps its earlier results until its research has ended again.
func (l *Log) Write(ctx context.Context, summary *forayv1.Run, revision int64, view func() *forayv1.Run) error {
	old := l.records[summary.Key]
	if old == nil {
		old = &Record{Revision: -1}
	}
	if old.Revision >= revision {
		return nil
	}
	listed := &forayv1.HistoryEvent_Listed{
		Finished:   summary.FinishedAt != nil,
		HasResults: old.GetHasResults() || history.HasResults(summary),
		Run:        history.Progressed(old.GetRun(), summary),
	}
	if listed.HasResults && summary.Research != forayv1.RunStatus_RUN_STATUS_UNSPECIFIED {
		run := view()
		listed.Run = history.Listed(run)
		if err := l.writeMatrix(ctx, run, revision); err != nil {
			return err
		}
		if err := l.writeUpdate(ctx, run, revision); err != nil {
			return err
		}
	}
	return l.writeListed(ctx, &Record{summary.Key, revision, listed})
}

// MarkDeleted records that a run is no longer kept.
func (l *Log) MarkDeleted(ctx context.Context, r *Record) error {
	listed := proto.CloneOf(r.HistoryEvent_Listed)
	listed.Finished = true
	listed.Run.Deleted = true
	return l.writeListed(ctx, &Record{r.Key, r.Revision + 1, listed})
}

func (l *Log) writeListed(ctx context.Context, r *Record) error {
	e := &forayv1.HistoryEvent{
		RunKey: r.Key, Revision: r.Revision, Event: &forayv1.HistoryEvent_Listed_{Listed: r.HistoryEvent_Listed},
	}
	if err := l.store.Add(ctx, l.prefix+"runs", entryOf(e)); err != nil {
		return err
	}
	l.list(e)
	return nil
}

// writeMatrix appends by compare-and-swap, since an entry has its meaning only after those that it was made from.
func (l *Log) writeMatrix(ctx context.Context, run *forayv1.Run, revision int64) error {
	for {
		matrices, err := l.Matrices(ctx)
		if err != nil {
			return err
		}
		e := matrices.Next(run, revision)
		if e == nil {
			return nil
		}
		_, err = l.store.Append(ctx, l.prefix+"cells", l.cellsAt, entryOf(e))
		if !errors.Is(err, store.ErrConflict) {
			return err
		}
	}
}

// writeUpdate writes nothing for a quiet run, nor for one whose changes are as they were.
func (l *Log) writeUpdate(ctx context.Context, run *forayv1.Run, revision int64) error {
	latest, err := l.latestUpdate(ctx, run.Key)
	update := history.Update(run)
	if err != nil || proto.Equal(update, latest.GetUpdate()) || latest == nil && proto.Size(update) == 0 {
		return err
	}
	e := &forayv1.HistoryEvent{RunKey: run.Key, Revision: revision, Event: &forayv1.HistoryEvent_Update{Update: update}}
	return l.store.Add(ctx, l.updateLog(run.Key), entryOf(e))
}

func entryOf(e *forayv1.HistoryEvent) *forayv1.LogEntry {
	return store.Entry(time.Now(), &forayv1.Event{Event: &forayv1.Event_History{History: e}})
}

// Delete removes all the study's logs. The list of runs goes last, since it names the others.
func (l *Log) Delete(ctx context.Context) error {
	var names []string
	for _, r := range l.Records() {
		if r.HasResults {
			names = append(names, l.updateLog(r.Key))
		}
	}
	for _, name := range append(names, l.prefix+"cells", l.prefix+"runs") {
		if err := l.empty(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

func (l *Log) empty(ctx context.Context, name string) error {
	for {
		var end store.Cursor
		entries := 0
		err := l.read(ctx, name, &end, func() { entries = 0 }, func(*forayv1.HistoryEvent) { entries++ })
		if err != nil || entries == 0 {
			return err
		}
		if err := l.store.Delete(ctx, name, end); !errors.Is(err, store.ErrConflict) {
			return err
		}
	}
}
