package e2e

import (
	"archive/zip"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// result is result.json as an outside script knows it.
type result struct {
	Format     int
	RunID      string `json:"run_id"`
	TraceID    string `json:"trace_id"`
	Status     string
	StopReason string `json:"stop_reason"`
	Model      string
	Since      string
	Takeaways  []struct {
		Text     string
		Findings []string
	}
	Usage    usage
	Findings []finding
	Changes  []change
	Unread   []struct{ Subject, URL, Reason string }
	Notices  []string

	PageChanges []struct {
		Subject, URL, Before, After, Context, Kind string

		Important bool
	} `json:"page_changes"`
	PageCheck struct {
		Compared, Waiting int
		Unchecked         []struct{ URL, Reason string }
	} `json:"page_check"`

	Discovery found
}

type usage struct {
	ModelCalls   int64    `json:"model_calls"`
	ToolCalls    int64    `json:"tool_calls"`
	InputTokens  int64    `json:"input_tokens"`
	OutputTokens int64    `json:"output_tokens"`
	CostUSD      *float64 `json:"cost_usd"`

	BilledUSD        *float64 `json:"billed_usd"`
	UnconfirmedUSD   *float64 `json:"unconfirmed_usd"`
	UnconfirmedCalls int64    `json:"unconfirmed_calls"`
}

type finding struct {
	ID, Key, Subject, Aspect, Status, Reason, Value, Origin string

	TypedValue    any `json:"typed_value"`
	Stale         bool
	SourceChanged bool `json:"source_changed"`
	PagesRead     int  `json:"pages_read"`
	Evidence      []struct {
		Quote, URL, SHA256 string
		FetchedAt          time.Time `json:"fetched_at"`
	}
}

type change struct{ Subject, Aspect, Before, After string }

// result reads what --json printed.
func (p *process) result() (r result) {
	p.t.Helper()
	p.decode(&r)
	return r
}

// statuses counts the findings of some subjects, or of all, by status.
func (r result) statuses(subjects ...string) map[string]int {
	counts := map[string]int{}
	for _, f := range r.Findings {
		if len(subjects) == 0 || slices.Contains(subjects, f.Subject) {
			counts[f.Status]++
		}
	}
	return counts
}

// wantAll requires n findings of some subjects, or of all, each with that status.
func (r result) wantAll(t testing.TB, n int, status string, subjects ...string) {
	t.Helper()
	if got := r.statuses(subjects...); len(got) != 1 || got[status] != n {
		t.Errorf("findings %v are %v, want %d %s; notices: %q", subjects, got, n, status, r.Notices)
	}
}

func (r result) noticed(text string) bool {
	return strings.Contains(strings.Join(r.Notices, "\n"), text)
}

// outputs returns the text of each file in a folder, a workbook's unzipped.
func (d desk) outputs(folder string) map[string]string {
	d.t.Helper()
	entries, err := os.ReadDir(filepath.Join(d.dir, folder))
	must(d.t, err)
	files := map[string]string{}
	for _, e := range entries {
		text := d.read(filepath.Join(folder, e.Name()))
		if filepath.Ext(e.Name()) == ".xlsx" {
			text = unzip(d.t, text)
		}
		files[e.Name()] = text
	}
	return files
}

func unzip(t testing.TB, data string) string {
	archive, err := zip.NewReader(strings.NewReader(data), int64(len(data)))
	must(t, err)
	var all strings.Builder
	for _, file := range archive.File {
		part, err := file.Open()
		must(t, err)
		_, err = io.Copy(&all, part)
		must(t, err)
	}
	return all.String()
}

// found is the discovery of result.json.
type found struct {
	StopReason string `json:"stop_reason"`
	Candidates []candidate
}

type candidate struct {
	Name, Site, Verdict, Reason, Subject string
	Evidence                             []struct{ Quote, URL string }
}

func (d found) with(verdict string) []candidate {
	return slices.DeleteFunc(slices.Clone(d.Candidates), func(c candidate) bool { return c.Verdict != verdict })
}

// at returns the candidate at a site, or one with no name.
func (d found) at(site string) candidate {
	if at := slices.IndexFunc(d.Candidates, func(c candidate) bool { return c.Site == site }); at >= 0 {
		return d.Candidates[at]
	}
	return candidate{}
}
