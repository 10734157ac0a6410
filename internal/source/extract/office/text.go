package office

import (
	"slices"
	"strings"

	"github.com/foray/foray/internal/source/extract/line"
	"github.com/foray/foray/internal/source/extract/table"
)

// hiddenLabel goes with what a file holds and its program does not show until asked.
const hiddenLabel = "[hidden]"

// look is how a run of text is set.
type look struct {
	line.Style
	bold, hidden bool
	font         string
	// size is in the format's own unit, or 0 if the run does not say.
	size int
}

// withFont returns l as changed by the properties of a run in DOCX or XLSX, which name them alike.
func (l look) withFont(properties *node) look {
	if properties == nil {
		return l
	}
	for _, p := range properties.children {
		switch p.name {
		case "b":
			l.bold = p.isOn()
		case "strike":
			l.Struck = p.isOn()
		case "dstrike":
			l.Struck = p.isOn() || properties.child("strike").isOn()
		case "vanish":
			l.hidden = p.isOn()
		case "vertAlign":
			l.Raised = p.attr("val") == "superscript"
			l.Lowered = p.attr("val") == "subscript"
		case "position":
			l.Raised = l.Raised || p.number("val") > 3 // half points; less only evens out a line
		case "sz":
			l.size = p.number("val")
		case "rFonts":
			l.font = p.attr("ascii")
		case "rFont", "name":
			l.font = p.attr("val")
		}
	}
	return l
}

// text gathers a paragraph or a cell.
type text struct {
	lines []string
	runs  []line.Run
	last  look
	// plain says that some of it is not bold.
	plain bool
}

func (t *text) write(s string, l look) {
	if s == "" || l.hidden {
		return
	}
	if len(t.runs) > 0 && !l.Raised && !l.Lowered && l.size > 0 {
		l.Small = 5*l.size <= 4*t.last.size || l.size == t.last.size && t.last.Small
	}
	t.plain = t.plain || !l.bold && !l.Raised && strings.TrimSpace(s) != ""
	t.last = l
	first, rest, broken := strings.Cut(s, "\n")
	for broken {
		t.runs = append(t.runs, line.Run{Text: line.InFont(l.font, first), Style: l.Style})
		t.breakLine()
		first, rest, broken = strings.Cut(rest, "\n")
	}
	t.runs = append(t.runs, line.Run{Text: line.InFont(l.font, first), Style: l.Style})
}

func (t *text) breakLine() {
	t.lines = append(t.lines, line.Join(t.runs))
	t.runs = t.runs[:0]
}

func (t *text) String() string {
	return line.JoinLines(append(slices.Clip(t.lines), line.Join(t.runs)))
}

func (t *text) cell() table.Cell { return table.Cell{Text: t.String(), Bold: !t.plain} }

// leadIn follows the paragraphs of a text, to give each item of a list the line that introduces it.
type leadIn struct{ text string }

func (l *leadIn) next(paragraph string, isItem bool) string {
	const maxBytes = 200
	if isItem {
		return l.text
	}
	l.text = ""
	if strings.HasSuffix(paragraph, ":") && len(paragraph) <= maxBytes {
		l.text = paragraph
	}
	return ""
}
