package mcp

import (
	"cmp"
	"context"
	"fmt"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/foray/foray/internal/domain/timetable"
	"github.com/foray/foray/internal/output/render"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const defaultRuns, maxRuns = 4, 50

func (s Server) addStudyTools(srv *sdk.Server, reads *sdk.ToolAnnotations) {
	add(srv, s.listStudies, &sdk.Tool{
		Name: "list_studies", Annotations: reads,
		Description: "List the saved studies: comparisons that a person keeps, and runs again to see what changes. " +
			"For a study's latest findings, call get_result with its last_run_id.",
	})
	add(srv, s.runStudy, &sdk.Tool{
		Name: "run_study", Annotations: &sdk.ToolAnnotations{DestructiveHint: new(false)},
		Description: "Run a saved study now, and return at once. The run is compared with the study's previous one, " +
			"and joins its history. It may cost money, and sends to whomever the study's owner has chosen, " +
			"so first see with get_study_changes whether the last run is recent enough.",
	})
	add(srv, s.studyChanges, &sdk.Tool{
		Name: "get_study_changes", Annotations: reads,
		Description: "Tell what the latest runs of a saved study found changed, the newest first: " +
			"answers that differ, and edits to watched pages. Nothing is known of a run's unchecked cells, " +
			"so never report those as unchanged.",
	})
	add(srv, s.studyHistory, &sdk.Tool{
		Name: "get_study_history", Annotations: reads,
		Description: "Give the values that a saved study's cells have had, such as a vendor's price, the oldest first. " +
			"A value holds until the next entry, and the last entry is of the cell's latest run.",
	})
}

type studiesArgs struct {
	Offset int `json:"offset,omitempty" jsonschema:"the next_offset of the page before"`
}

type studies struct {
	Studies    []savedStudy `json:"studies"`
	NextOffset int          `json:"next_offset,omitempty" jsonschema:"absent on the last page"`
}

type savedStudy struct {
	Name      string `json:"name"`
	Goal      string `json:"goal,omitempty"`
	Subjects  int    `json:"subjects"`
	Aspects   int    `json:"aspects"`
	Schedule  string `json:"schedule,omitempty"`
	TimeZone  string `json:"time_zone,omitempty"`
	Paused    bool   `json:"paused,omitempty"`
	NextAt    string `json:"next_at,omitempty"`
	LastRunID string `json:"last_run_id,omitempty"`
}

func stamp(at *timestamppb.Timestamp) string {
	if at == nil {
		return ""
	}
	return at.AsTime().Format(time.RFC3339)
}

func (s Server) listStudies(ctx context.Context, in studiesArgs) (out studies, err error) {
	res, err := s.API.ListStudies(ctx, &forayv1.ListStudiesRequest{})
	if err != nil {
		return out, err
	}
	var all []savedStudy
	for _, saved := range res.Saved {
		all = append(all, savedStudy{
			Name: saved.Name, Goal: line(saved.Study.Goal),
			Subjects: len(saved.Study.Subjects), Aspects: len(saved.Study.Aspects),
			Schedule: timetable.Words(saved.Cron), TimeZone: saved.TimeZone, Paused: saved.Paused,
			NextAt: stamp(saved.NextAt), LastRunID: saved.LastRunId,
		})
	}
	out.Studies, out.NextOffset, err = page(all, in.Offset)
	return out, err
}

type studyArgs struct {
	Study string `json:"study" jsonschema:"a name that list_studies gives"`
}

type runStudyArgs struct {
	studyArgs
	RunID string `json:"run_id,omitempty" jsonschema:"a name for the run; the same name again starts nothing new"`
}

func (s Server) runStudy(ctx context.Context, in runStudyArgs) (status, error) {
	req := &forayv1.RunStudyRequest{Name: in.Study, RunId: in.RunID}
	if proto.Size(s.Limits) > 0 {
		st, err := s.API.GetStudy(ctx, &forayv1.GetStudyRequest{Name: in.Study})
		if err != nil {
			return status{}, err
		}
		req.Limits = lowerThan(s.Limits, st.Saved.Study.Limits)
	}
	res, err := s.API.RunStudy(ctx, req)
	if err != nil {
		return status{}, err
	}
	return startedStatus(res.Run, res.Existed), nil
}

// lowerThan returns the operator's caps, without those for which a study has a lower one.
func lowerThan(operator, study *forayv1.Limits) *forayv1.Limits {
	lower := proto.CloneOf(operator)
	study.ProtoReflect().Range(func(field protoreflect.FieldDescriptor, own protoreflect.Value) bool {
		if field.Message() == nil && own.Int() < operator.ProtoReflect().Get(field).Int() {
			lower.ProtoReflect().Clear(field)
		}
		return true
	})
	if study.GetTime() != nil && study.Time.AsDuration() < operator.Time.AsDuration() {
		lower.Time = nil
	}
	return lower
}

type changesArgs struct {
	studyArgs
	Subject string `json:"subject,omitempty" jsonschema:"only the changes of this subject"`
	Runs    int    `json:"runs,omitempty" jsonschema:"how many of the latest runs, up to 50; the default is 4"`
	Offset  int    `json:"offset,omitempty" jsonschema:"the next_offset of the page before"`
}

type studyChanges struct {
	Runs       []studyRun `json:"runs"`
	Earlier    bool       `json:"earlier_runs,omitempty" jsonschema:"the study has more runs than these"`
	About      string     `json:"about"`
	Matching   int        `json:"matching" jsonschema:"how many changes there are on all pages"`
	NextOffset int        `json:"next_offset,omitempty" jsonschema:"absent on the last page"`
	Untrusted  struct {
		Changes []change `json:"changes"`
	} `json:"untrusted"`
}

type studyRun struct {
	RunID     string `json:"run_id"`
	Time      string `json:"time"`
	Status    string `json:"status"`
	Since     string `json:"since,omitempty" jsonschema:"the run it was compared with; without one it shows no change"`
	Cells     int32  `json:"cells"`
	Unchecked int32  `json:"unchecked" jsonschema:"the cells, of any subject, whose sources could not be read"`
	Changes   int    `json:"changes"`
	PageEdits int    `json:"page_edits"`
	Deleted   bool   `json:"deleted,omitempty" jsonschema:"get_result no longer has it"`

	PagesUnchecked int32 `json:"pages_unchecked,omitempty" jsonschema:"the watched pages that could not be compared"`
}

type change struct {
	RunID    string      `json:"run_id"`
	Answer   *finding    `json:"answer,omitempty"`
	Note     string      `json:"note,omitempty" jsonschema:"how far a price moved, or that a person corrected the answer"`
	PageEdit *pageChange `json:"page_edit,omitempty"`
}

func (s Server) studyChanges(ctx context.Context, in changesArgs) (out studyChanges, err error) {
	if in.Runs < 0 || in.Runs > maxRuns {
		return out, fmt.Errorf("runs must be from 1 to %d", maxRuns)
	}
	// A misspelt subject must not read as a quiet one.
	if in.Subject != "" {
		if _, err := s.cellsOf(ctx, in.Study, in.Subject); err != nil {
			return out, err
		}
	}
	res, err := s.API.ListStudyUpdates(ctx, &forayv1.ListStudyUpdatesRequest{
		Name: in.Study, Subject: in.Subject, PageSize: int32(cmp.Or(in.Runs, defaultRuns)),
	})
	if err != nil {
		return out, err
	}
	out = studyChanges{Runs: []studyRun{}, Earlier: res.NextPageToken != "", About: aboutUntrusted}
	var all []change
	for _, u := range res.Updates {
		run := u.Run
		out.Runs = append(out.Runs, studyRun{
			RunID: run.RunId, Time: stamp(run.CreatedAt), Status: render.Status(run.Status), Since: run.Since,
			Cells: run.Cells, Unchecked: run.Unchecked, Changes: len(u.Changes), PageEdits: len(u.PageChanges),
			Deleted: run.Deleted, PagesUnchecked: run.PagesUnchecked,
		})
		for _, c := range u.Changes {
			answer := findingOf(c.After, c.Before, true)
			all = append(all, change{RunID: run.RunId, Answer: &answer, Note: render.ChangeNote(c)})
		}
		for _, c := range u.PageChanges {
			all = append(all, change{RunID: run.RunId, PageEdit: new(pageChangeOf(c))})
		}
	}
	out.Matching = len(all)
	out.Untrusted.Changes, out.NextOffset, err = page(all, in.Offset)
	return out, err
}
