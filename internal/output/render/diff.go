package render

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/foray/foray/internal/output/display"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// DiffText writes changes for a terminal: both values of each cell, with their
// quotes, sources and dates, and then the edits to pages.
func DiffText(w io.Writer, diff *forayv1.DiffRunsResponse) error {
	changes := diff.GetChanges()
	b := bufio.NewWriter(w)
	for _, c := range changes {
		before, after := c.GetBefore(), c.GetAfter()
		subject := display.Line(cmp.Or(after.GetSubject(), before.GetSubject()))
		aspect := display.Line(cmp.Or(after.GetAspect(), before.GetAspect()))
		fmt.Fprintln(b, display.Join(": ", subject, aspect))
		sideText(b, "before", before)
		sideText(b, "after", after)
		if note := ChangeNote(c); note != "" {
			fmt.Fprintf(b, "  change  %s\n", note)
		}
		fmt.Fprintln(b)
	}
	switch {
	case len(changes) > 0:
		fmt.Fprintln(b, display.Count(len(changes), "change")+".")
	case len(diff.GetPageChanges()) > 0:
		fmt.Fprintln(b, english()["no_cell_changes"])
	default:
		fmt.Fprintln(b, "No changes.")
	}
	pageChangesText(b, diff.GetPageChanges(), diff.GetPageCheck())
	return b.Flush()
}

func sideText(w io.Writer, name string, f *forayv1.Finding) {
	value := display.Line(f.GetValue())
	if f == nil {
		value = "(not asked)"
	} else if marks := Marks(f); marks != "" {
		value = display.Join(" ", value, "("+display.Join(": ", marks, display.Line(f.GetFormula()))+")")
	}
	fmt.Fprintf(w, "  %-6s  %s\n", name, value)
	for _, e := range f.GetEvidence() {
		source := display.Line(e.GetUrl())
		if tool, ok := strings.CutPrefix(source, toolScheme); ok {
			source = "output of the tool " + tool
		}
		fmt.Fprintf(w, "          “%s”\n", display.Rows(e.GetQuote(), " · "))
		fmt.Fprintf(w, "          %s\n", display.Join(", fetched ", source, stamp(e.GetFetchedAt(), time.DateOnly)))
	}
}
