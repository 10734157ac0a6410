// Package display spells text, counts, money and durations for people. Reports,
// the command line, the web page and messages all use it, so they agree.
package display

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/foray/foray/internal/text/cut"
	"github.com/foray/foray/internal/text/tidy"
)

// Line returns text as one line that is safe for a terminal: white space is
// collapsed, and control characters and direction overrides are removed.
func Line(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	spaceDue := false
	for _, r := range text {
		switch {
		case unicode.IsSpace(r):
			spaceDue = out.Len() > 0
		case !unsafeInLine(r):
			if spaceDue {
				out.WriteByte(' ')
				spaceDue = false
			}
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Rows joins the lines of a page's text, each as by Line. Bars part the cells of a table's row,
// or a reader could not tell under which column a value stands.
func Rows(text, separator string) string {
	rows := strings.Split(tidy.Cells(text), "\n")
	for i, row := range rows {
		rows[i] = Line(row)
	}
	return Join(separator, rows...)
}

func unsafeInLine(r rune) bool {
	changesDirection := r >= 0x202a && r <= 0x202e || r >= 0x2066 && r <= 0x2069
	notText := r == 0xfeff || r == 0xfffe || r == 0xffff
	return unicode.IsControl(r) || changesDirection || notText
}

// Clip is Line in at most n characters, the last of which is an ellipsis if any were left out.
func Clip(text string, n int) string { return cut.Line(Line(text), n) }

// Join joins the parts that are not empty.
func Join(separator string, parts ...string) string {
	kept := slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" })
	return strings.Join(kept, separator)
}

// htmlEscapes undoes the escapes that Go's JSON encoder adds for the sake of
// HTML. An escaped backslash is listed so that what follows it is left alone.
var htmlEscapes = strings.NewReplacer(`\\`, `\\`, `\u0026`, "&", `\u003c`, "<", `\u003e`, ">")

// JSON returns a JSON text as a person would have written it.
func JSON(doc string) string { return htmlEscapes.Replace(doc) }

// Exact indents JSON, and leaves the layout of other text alone. Whatever a screen
// would hide or obey is written as an escape, so what a person approves is what they read.
func Exact(doc string) string {
	var indented bytes.Buffer
	if json.Indent(&indented, []byte(doc), "", "  ") == nil {
		doc = JSON(indented.String())
	}
	return Visible(doc)
}

// Visible writes whatever a screen would hide or obey as an escape.
func Visible(text string) string {
	var out strings.Builder
	for _, r := range text {
		if r == '\n' || r == '\t' || visible(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}

// visible leaves out the letters and marks that Unicode calls printable, but draws as nothing.
func visible(r rune) bool {
	return unicode.IsPrint(r) && !unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}
