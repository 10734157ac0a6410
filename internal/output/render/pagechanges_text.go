package render

import (
	"bufio"
	"fmt"
	"slices"
	"strings"

	"github.com/foray/foray/internal/domain/pagediff"
	"github.com/foray/foray/internal/output/display"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// The most characters of a line's unchanged stretches, and of its changed ones.
const (
	sameChars    = 60
	changedChars = 200
)

// PageChangeLine is an edit as one line of plain text, without its subject or address:
//
//	Pricing › Team: [$27 → $31] per seat · +4 USD, +14.8%
func PageChangeLine(c *forayv1.PageChange) string {
	before := display.Clip(c.GetBefore(), changedChars)
	after := display.Clip(c.GetAfter(), changedChars)
	var text string
	switch kind := c.GetKind(); {
	case kind == forayv1.PageChange_KIND_PAGE_GONE:
		text = "the page “" + before + "” is gone"
	case kind == forayv1.PageChange_KIND_PAGE_NEW:
		text = "the page “" + after + "” is new"
	case before == "":
		text = "added “" + after + "”"
	case after == "":
		text = "removed “" + before + "”"
	default:
		text = markedLine(pagediff.Marks(display.Line(c.GetBefore()), display.Line(c.GetAfter())))
	}
	return display.Join(": ", display.Line(c.GetContext()), display.Join(" · ", text, english().editSize(c)))
}

func markedLine(spans []pagediff.Span) string {
	var line strings.Builder
	for i, s := range spans {
		removed := display.Clip(s.Removed, changedChars)
		added := display.Clip(s.Added, changedChars)
		lead, _, trail := splitSpaces(s.Removed + s.Added)
		switch {
		case s.Same != "":
			line.WriteString(abridge(s.Same, i > 0, i < len(spans)-1))
		case len(spans) == 1:
			line.WriteString(removed + " → " + added)
		case removed == "":
			line.WriteString(lead + "[added: " + added + "]" + trail)
		case added == "":
			line.WriteString(lead + "[removed: " + removed + "]" + trail)
		default:
			line.WriteString(lead + "[" + removed + " → " + added + "]" + trail)
		}
	}
	return line.String()
}

func splitSpaces(text string) (lead, middle, trail string) {
	middle = strings.TrimLeft(text, " ")
	lead = text[:len(text)-len(middle)]
	middle = strings.TrimRight(middle, " ")
	return lead, middle, text[len(lead)+len(middle):]
}

// abridge keeps the ends of a long unchanged stretch that touch a change, in whole words where it has any.
func abridge(text string, keepStart, keepEnd bool) string {
	runes := []rune(text)
	if len(runes) <= 2*sameChars {
		return text
	}
	var start, end string
	if keepStart {
		start = string(runes[:sameChars])
		if space := strings.LastIndex(start, " "); space > 0 {
			start = start[:space+1]
		}
	}
	if keepEnd {
		end = string(runes[len(runes)-sameChars:])
		end = end[max(0, strings.Index(end, " ")):]
	}
	return start + "…" + end
}

// PageCheckLine says how far a run's watched pages were compared, or nothing if it has none.
func PageCheckLine(check *forayv1.PageCheck) string {
	unchecked := len(check.GetUnchecked()) + int(check.GetUncheckedOmitted())
	if int(check.GetCompared())+unchecked == 0 {
		return ""
	}
	line := display.Count(check.GetCompared(), "page") + " compared"
	if unchecked > 0 {
		line += ", " + display.Number(unchecked) + " not compared"
	}
	if n := check.GetWaiting(); n > 0 {
		line += ", " + display.Number(n) + " left for later runs"
	}
	if n := check.GetNeverRead(); n > 0 {
		line += ", " + display.Number(n) + " never read"
	}
	return line + "."
}

// pageChangesText writes all edits for a terminal, page by page, and then the pages that were not compared.
func pageChangesText(b *bufio.Writer, changes []*forayv1.PageChange, check *forayv1.PageCheck) {
	if len(changes) == 0 && PageCheckLine(check) == "" {
		return
	}
	for rest := slices.Clone(changes); len(rest) > 0; {
		first := rest[0]
		onPage := func(c *forayv1.PageChange) bool { return c.Subject == first.Subject && c.Url == first.Url }
		fmt.Fprintf(b, "\n%s\n", display.Join(": ", display.Line(first.Subject), display.Line(first.Url)))
		for _, c := range rest {
			if onPage(c) {
				fmt.Fprintln(b, " ", PageChangeLine(c))
			}
		}
		rest = slices.DeleteFunc(rest, onPage)
	}
	edits := len(changes) + int(check.GetChangesOmitted())
	fmt.Fprintf(b, "\n%s. %s\n", display.Count(edits, "page edit"), PageCheckLine(check))
	if n := check.GetChangesOmitted(); n > 0 {
		fmt.Fprintln(b, english().format("edits_omitted", display.Number(n)))
	}
	for _, u := range check.GetUnchecked() {
		fmt.Fprintln(b, "Not compared:", display.Line(display.Join(": ", u.Subject, u.Url, u.Reason)))
	}
}
