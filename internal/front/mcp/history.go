package mcp

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/foray/foray/internal/domain/subject"
	"github.com/foray/foray/internal/output/display"
	"github.com/foray/foray/internal/service"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// maxEntries bounds one cell's history, of which the latest entries are kept.
const maxEntries = 60

type historyArgs struct {
	studyArgs
	Subject string `json:"subject,omitempty" jsonschema:"only the cells of this subject"`
	Aspect  string `json:"aspect,omitempty" jsonschema:"only the cells whose question holds this text"`
	Offset  int    `json:"offset,omitempty" jsonschema:"the next_offset of the page before"`
}

type studyHistory struct {
	About      string `json:"about"`
	Matching   int    `json:"matching" jsonschema:"how many cells there are on all pages"`
	NextOffset int    `json:"next_offset,omitempty" jsonschema:"absent on the last page"`
	Untrusted  struct {
		Cells []cellHistory `json:"cells"`
	} `json:"untrusted"`
}

type cellHistory struct {
	Subject string  `json:"subject,omitempty"`
	Place   string  `json:"place,omitempty" jsonschema:"the subject's site or folder"`
	Aspect  string  `json:"aspect"`
	Dropped bool    `json:"dropped,omitempty" jsonschema:"the study no longer asks this"`
	Omitted int     `json:"omitted,omitempty" jsonschema:"how many earlier entries are left out"`
	Entries []entry `json:"entries"`
}

type entry struct {
	RunID   string `json:"run_id"`
	Time    string `json:"time"`
	Status  string `json:"status"`
	Value   string `json:"value,omitempty"`
	Changed bool   `json:"changed,omitempty" jsonschema:"the run reported a change, and not only other words"`
	Stale   bool   `json:"stale,omitempty" jsonschema:"the run could not check it, and kept the earlier value"`
	Partial bool   `json:"partial,omitempty" jsonschema:"part of the answer was refused or left out"`
	URL     string `json:"url,omitempty"`
}

// cellsOf returns a study's collapsed history, and refuses a subject that it has never had.
func (s Server) cellsOf(ctx context.Context, study, name string) ([]*forayv1.CellHistory, error) {
	cells, err := service.History(ctx, s.API, &forayv1.GetStudyHistoryRequest{Name: study, Subject: name, Collapse: true})
	if err == nil && name != "" && len(cells) == 0 {
		err = fmt.Errorf("no run of %s has a subject %.80q (leave it out to see all)", study, name)
	}
	return cells, err
}

func (s Server) studyHistory(ctx context.Context, in historyArgs) (out studyHistory, err error) {
	cells, err := s.cellsOf(ctx, in.Study, in.Subject)
	if err != nil {
		return out, err
	}
	cells = slices.DeleteFunc(cells, func(c *forayv1.CellHistory) bool {
		return !strings.Contains(subject.Fold(c.Aspect), subject.Fold(in.Aspect))
	})
	var all []cellHistory
	for _, c := range cells {
		shown := cellHistory{
			Subject: c.Subject, Place: c.Place, Aspect: c.Aspect, Dropped: c.Dropped,
			Omitted: max(0, len(c.Entries)-maxEntries),
		}
		for _, e := range c.Entries[shown.Omitted:] {
			shown.Entries = append(shown.Entries, entryOf(e))
		}
		all = append(all, shown)
	}
	out = studyHistory{About: aboutUntrusted, Matching: len(all)}
	out.Untrusted.Cells, out.NextOffset, err = page(all, in.Offset)
	return out, err
}

func entryOf(e *forayv1.CellHistory_Entry) entry {
	f := e.Finding
	shown := entry{
		RunID: e.RunId, Time: stamp(e.Time), Status: statusWord(f), Value: display.Line(f.Value),
		Changed: e.Changed, Stale: f.Stale, Partial: f.Partial,
	}
	if len(f.Evidence) > 0 {
		shown.URL = f.Evidence[0].Url
	}
	return shown
}
