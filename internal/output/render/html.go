package render

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
)

// The page has no inline handlers or style attributes, so it also runs under a
// server's strict content security policy.
var (
	//go:embed page/*.html
	pageFiles embed.FS
	//go:embed page/base.css
	baseCSS string
	//go:embed page/report.css
	reportCSS string
	//go:embed page/matrix.css
	matrixCSS string
	//go:embed page/parts.css
	partsCSS string
	//go:embed page/matrix.js
	matrixJS string
	//go:embed page/brief.css
	briefCSS string
	//go:embed page/brief.js
	briefJS string
)

// Lists longer than these fold their remainder away.
const (
	changesShown = 8
	gapsShown    = 15
	sourcesShown = 30
)

// maxPrintedColumns is how many aspects fit across a sheet of paper. A wider
// matrix prints subject by subject.
const maxPrintedColumns = 9

// Stacked reports whether the matrix is too wide to print as a table, or its columns too narrow for its answers.
func (m *matrix) Stacked() bool {
	hasLong := func(r row) bool { return slices.ContainsFunc(r.Cells, (*cell).Long) }
	return len(m.Aspects) > maxPrintedColumns || len(m.Aspects) > 4 && slices.ContainsFunc(m.Rows, hasLong)
}

// Long reports whether an answer needs the width of the paper.
func (c *cell) Long() bool { return len(c.Value) > 250 }

// Landscape reports whether the matrix needs the paper turned.
func (m *matrix) Landscape() bool { return len(m.Aspects) > 4 && !m.Stacked() }

// Prose reports whether a column holds sentences, which need more width than values.
func (m *matrix) Prose(col int) bool {
	const sentenceBytes = 70
	long := 0
	for _, row := range m.Rows {
		if len(row.Cells[col].Value) > sentenceBytes {
			long++
		}
	}
	return 3*long >= len(m.Rows)
}

// folded is a list whose Rest starts out closed, behind the label More.
type folded[T any] struct {
	First, Rest []T
	More        string
}

func fold[T any](l labels, items []T, shown int) folded[T] {
	if len(items) <= shown+shown/2 {
		return folded[T]{First: items}
	}
	return folded[T]{items[:shown], items[shown:], l.format("more", l.count(len(items)-shown))}
}

// ChangeList is the changes, folded for the template "changes".
func (r *report) ChangeList() any { return fold(r.labels, r.Changes, changesShown) }

// GapList is the gaps, folded for the template "gaps".
func (r *report) GapList() any { return fold(r.labels, r.Gaps, gapsShown) }

func (l labels) templates() (*template.Template, error) {
	return template.New("").Funcs(template.FuncMap{
		"t":    l.get,
		"pair": l.pair,
		// Links have passed linkable, which unlike the template's own filter allows file URLs.
		"href": func(link string) template.URL { return template.URL(link) },
	}).ParseFS(pageFiles, "page/*.html")
}

// securityPolicy takes the hashes of the style and of the script.
const securityPolicy = "default-src 'none'; img-src data:; style-src %s; script-src %s; " +
	"base-uri 'none'; form-action 'none'"

func (r *report) html(w io.Writer) error {
	t, err := r.labels.templates()
	if err != nil {
		return err
	}
	// A browser hashes the text after it has normalised the line ends.
	style := strings.ReplaceAll(baseCSS+reportCSS+matrixCSS+partsCSS+pageChangesCSS+briefCSS, "\r", "")
	script := strings.ReplaceAll(briefJS+matrixJS, "\r", "")
	return t.ExecuteTemplate(w, "report.html", map[string]any{
		"R":       r,
		"Sources": fold(r.labels, r.Sources, sourcesShown),
		"Style":   template.CSS(style),
		"Script":  template.JS(script),
		"Policy":  fmt.Sprintf(securityPolicy, policyHash(style), policyHash(script)),
	})
}

func policyHash(s string) string {
	sum := sha256.Sum256([]byte(s))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
