package web

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/foray/foray/internal/domain/value"
	"github.com/foray/foray/internal/output/display"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// typedColumn matches "Since (date)", "Size (number: GB)" and "Tier (choice: hot, cold)".
var typedColumn = regexp.MustCompile(`^(.*)\(([^():]+)(?::([^()]*))?\)\s*$`)

// columnsText spells a table's columns on one line, as readColumns reads them.
func columnsText(columns []*forayv1.Aspect_Column) string {
	var texts []string
	for _, c := range columns {
		text := c.Name
		if t, _ := value.Lookup(c.Type); t != value.Text {
			text += " (" + display.Join(": ", t.Name, cmp.Or(c.Unit, strings.Join(c.Choices, ", "))) + ")"
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, "; ")
}

// readColumns keeps the columns of a study that the text still spells, since their names may hold any punctuation.
func readColumns(text string, base *forayv1.Study) (columns []*forayv1.Aspect_Column) {
	spelt := func(a *forayv1.Aspect) bool { return columnsText(a.Columns) == text }
	if i := slices.IndexFunc(base.Aspects, spelt); i >= 0 {
		return base.Aspects[i].Columns
	}
	for item := range strings.SplitSeq(text, ";") {
		item = strings.TrimSpace(item)
		if item != "" {
			columns = append(columns, readColumn(item))
		}
	}
	return columns
}

// readColumn leaves brackets that name no type in the name, as in "Storage (GB)".
func readColumn(text string) *forayv1.Aspect_Column {
	m := typedColumn.FindStringSubmatch(text)
	if m == nil {
		return &forayv1.Aspect_Column{Name: text}
	}
	t, known := value.Named(m[2])
	switch {
	case !known:
		return &forayv1.Aspect_Column{Name: text}
	case t.HasChoices:
		return &forayv1.Aspect_Column{Name: m[1], Type: t.Enum, Choices: items(m[3])}
	}
	return &forayv1.Aspect_Column{Name: m[1], Type: t.Enum, Unit: m[3]}
}
