// Package history says what a saved study keeps of each run, and lays those
// records out as the history of each cell. It is pure.
package history

import (
	"cmp"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/foray/foray/internal/domain/coverage"
	"github.com/foray/foray/internal/domain/plan"
	"github.com/foray/foray/internal/domain/subject"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// HasResults reports whether a run's research has ended complete or partial.
func HasResults(run *forayv1.Run) bool {
	ended := cmp.Or(run.GetResearch(), run.GetStatus())
	return ended == forayv1.RunStatus_RUN_STATUS_COMPLETE || ended == forayv1.RunStatus_RUN_STATUS_PARTIAL
}

// Listed returns a run as its study lists it. The counts of a summary are zero.
func Listed(run *forayv1.Run) *forayv1.StudyRun {
	listed := &forayv1.StudyRun{
		RunId:       run.Id,
		CreatedAt:   run.CreatedAt,
		Status:      run.Status,
		StartedBy:   cmp.Or(run.Labels[plan.LabelStartedBy], run.User),
		Since:       run.Since,
		Usage:       run.Usage,
		Cells:       int32(len(run.Findings)),
		Changes:     int32(len(run.Changes)),
		PageChanges: int32(len(run.PageChanges)) + run.PageCheck.GetChangesOmitted(),

		PagesCompared:  run.PageCheck.GetCompared(),
		PagesUnchecked: int32(len(run.PageCheck.GetUnchecked())) + run.PageCheck.GetUncheckedOmitted(),
	}
	for _, f := range run.Findings {
		if coverage.Unchecked(f, run.Model) {
			listed.Unchecked++
		}
	}
	return listed
}

// Progressed returns a listed run with the status and the spend of a later summary.
func Progressed(listed *forayv1.StudyRun, summary *forayv1.Run) *forayv1.StudyRun {
	if listed == nil {
		return Listed(summary)
	}
	listed = proto.CloneOf(listed)
	listed.Status = summary.Status
	listed.Usage = summary.Usage
	return listed
}

// Update returns a run's changes as the study keeps them: with their quotes, and
// without the names of stored pages, which would keep those from ever being deleted.
func Update(run *forayv1.Run) *forayv1.StudyUpdate {
	update := proto.CloneOf(&forayv1.StudyUpdate{Changes: run.Changes, PageChanges: run.PageChanges})
	for _, f := range run.Findings {
		if coverage.Unchecked(f, run.Model) && f.Subject != "" {
			update.UncheckedSubjects = appendNew(update.UncheckedSubjects, f.Subject)
		}
	}
	for _, page := range run.PageCheck.GetUnchecked() {
		if page.Subject != "" {
			update.UncheckedSubjects = appendNew(update.UncheckedSubjects, page.Subject)
		}
	}
	_ = protorange.Range(update.ProtoReflect(), func(path protopath.Values) error {
		m, isMessage := path.Index(-1).Value.Interface().(protoreflect.Message)
		if !isMessage {
			return nil
		}
		m.Range(func(field protoreflect.FieldDescriptor, _ protoreflect.Value) bool {
			if strings.HasSuffix(string(field.Name()), "sha256") || field.FullName() == "foray.v1.Finding.judged" {
				m.Clear(field)
			}
			return true
		})
		return nil
	})
	return update
}

// About returns the part of an update that concerns one subject, or with no name all of it.
func About(update *forayv1.StudyUpdate, name string) *forayv1.StudyUpdate {
	if name == "" {
		return update
	}
	name = subject.Fold(name)
	part := &forayv1.StudyUpdate{Run: update.Run}
	for _, c := range update.Changes {
		if subject.Fold(cmp.Or(c.After, c.Before).GetSubject()) == name {
			part.Changes = append(part.Changes, c)
		}
	}
	for _, c := range update.PageChanges {
		if subject.Fold(c.Subject) == name {
			part.PageChanges = append(part.PageChanges, c)
		}
	}
	for _, unchecked := range update.UncheckedSubjects {
		if subject.Fold(unchecked) == name {
			part.UncheckedSubjects = append(part.UncheckedSubjects, unchecked)
		}
	}
	return part
}

// kept returns what a history holds of a finding. It leaves out all that differs
// from run to run while the answer stands, so that a quiet week stores no cell.
func kept(f *forayv1.Finding) *forayv1.Finding {
	slim := &forayv1.Finding{
		Status:        f.Status,
		Reason:        f.Reason,
		Value:         f.Value,
		TypedValue:    proto.CloneOf(f.TypedValue),
		Origin:        f.Origin,
		Stale:         f.Stale,
		SourceChanged: f.SourceChanged,
		Partial:       f.Partial,
		Formula:       f.Formula,
		PinnedBy:      f.PinnedBy,
		PinNote:       f.PinNote,
	}
	for _, row := range slim.TypedValue.GetTable().GetRows() {
		for _, cell := range row.Cells {
			cell.Evidence = nil
		}
	}
	if len(f.Evidence) > 0 {
		slim.Evidence = []*forayv1.Evidence{{Url: f.Evidence[0].Url}}
		// Any other was read at the time of its run.
		if f.Stale {
			slim.Evidence[0].FetchedAt = f.Evidence[0].FetchedAt
		}
	}
	return slim
}
