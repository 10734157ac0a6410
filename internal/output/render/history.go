package render

import (
	"cmp"
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/foray/foray/internal/domain/history"
	"github.com/foray/foray/internal/domain/value"
	"github.com/foray/foray/internal/output/display"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// historyValueWidth is where a value is cut in a terminal, in characters.
const historyValueWidth = 120

// HistoryText writes cells' histories for a terminal. Unless repeats are wanted, it leaves out each
// entry that says what the one before did.
func HistoryText(w io.Writer, cells []*forayv1.CellHistory, repeats bool) error {
	places := map[string]map[string]bool{}
	for _, cell := range cells {
		if places[cell.Subject] == nil {
			places[cell.Subject] = map[string]bool{}
		}
		places[cell.Subject][cell.Place] = true
	}
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for i, cell := range cells {
		if i > 0 {
			fmt.Fprintln(out)
		}
		name := cell.Subject
		if hasNamesake := len(places[name]) > 1; hasNamesake {
			name = display.Join("=", name, cell.Place)
		}
		heading := display.Join(": ", name, cell.Aspect)
		if cell.Dropped {
			heading += " (no longer asked)"
		}
		fmt.Fprintln(out, display.Line(heading))
		for j, e := range cell.Entries {
			if repeats || j == 0 || !history.Repeats(cell.Entries[j-1], e) {
				entryText(out, e)
			}
		}
	}
	return out.Flush()
}

func entryText(w io.Writer, e *forayv1.CellHistory_Entry) {
	mark := " "
	if e.Changed {
		mark = "*"
	}
	text := display.Clip(e.Finding.Value, historyValueWidth)
	if marks := Marks(e.Finding); marks != "" {
		text = display.Join(" ", text, "("+marks+")")
	}
	fmt.Fprintf(w, "%s %s\t%s\t%s\n", mark, e.Time.AsTime().Local().Format(time.DateOnly), display.Line(e.RunId), text)
}

type jsonCellHistory struct {
	Key     string             `json:"key"`
	Subject string             `json:"subject"`
	Place   string             `json:"place"`
	Aspect  string             `json:"aspect"`
	Dropped bool               `json:"dropped"`
	Entries []jsonHistoryEntry `json:"entries"`
}

type jsonHistoryEntry struct {
	RunID      string `json:"run_id"`
	Time       string `json:"time"`
	Changed    bool   `json:"changed"`
	Status     string `json:"status"`
	Value      string `json:"value"`
	TypedValue any    `json:"typed_value"`
	Reason     string `json:"reason"`
	Origin     string `json:"origin"`
	Stale      bool   `json:"stale"`
	Partial    bool   `json:"partial"`
	URL        string `json:"url"`
}

// HistoryJSON writes the histories of a saved study's cells. An entry's fields are named as a finding's in result.json.
func HistoryJSON(w io.Writer, study string, cells []*forayv1.CellHistory) error {
	return encode(w, struct {
		Format int               `json:"format"`
		Study  string            `json:"study"`
		Cells  []jsonCellHistory `json:"cells"`
	}{jsonFormat, study, each(cells, func(c *forayv1.CellHistory) jsonCellHistory {
		return jsonCellHistory{c.Key, c.Subject, c.Place, c.Aspect, c.Dropped, each(c.Entries, historyEntryJSON)}
	})})
}

func historyEntryJSON(e *forayv1.CellHistory_Entry) jsonHistoryEntry {
	f := e.Finding
	out := jsonHistoryEntry{
		RunID: e.RunId, Time: stamp(e.Time, time.RFC3339), Changed: e.Changed,
		Status: findingStatus(f), Value: f.Value, TypedValue: value.Show(f.TypedValue).JSON, Reason: f.Reason,
		Origin: origin(f), Stale: f.Stale, Partial: f.Partial,
	}
	if len(f.Evidence) > 0 {
		out.URL = f.Evidence[0].Url
	}
	return out
}

// StudyRunJSON returns what encodes as a saved study's run, with the changes of its update, which may be nil.
func StudyRunJSON(run *forayv1.StudyRun, update *forayv1.StudyUpdate) map[string]any {
	status := ""
	if run.Status != forayv1.RunStatus_RUN_STATUS_UNSPECIFIED {
		status = Status(run.Status)
	}
	return map[string]any{
		"run_id": run.RunId, "created_at": stamp(run.CreatedAt, time.RFC3339), "started_by": run.StartedBy,
		"status": status, "deleted": run.Deleted, "since": run.Since,
		"usage": UsageJSON(cmp.Or(run.Usage, &forayv1.Usage{})), "cells": run.Cells, "unchecked": run.Unchecked,
		"changes":        each(update.GetChanges(), changeJSON),
		"page_changes":   each(update.GetPageChanges(), pageChangeJSON),
		"pages_compared": run.PagesCompared, "pages_unchecked": run.PagesUnchecked,
	}
}
