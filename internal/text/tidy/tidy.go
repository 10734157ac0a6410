// Package tidy gives what users type, and what they are shown, one spelling.
package tidy

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/foray/foray/internal/text/cut"
)

var colourCode = regexp.MustCompile(`\x1b\[[0-9;]*m`)

// Paragraph trims text, composes its accents and drops what cannot be seen.
// Line breaks stay.
func Paragraph(s string) string {
	if strings.ContainsRune(s, '\x1b') {
		s = colourCode.ReplaceAllString(s, "")
	}
	return strings.TrimSpace(norm.NFC.String(strings.Map(func(r rune) rune {
		switch {
		case r == '\n':
			return r
		case r == '\r', r == '\ufeff', r == '\u200b', r == '\u200e', r == '\u200f', r == '\u00ad':
			return -1
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r):
			return -1
		}
		return r
	}, s)))
}

// Line is Paragraph on one line.
func Line(s string) string { return strings.ReplaceAll(Paragraph(s), "\n", " ") }

// Fold is equal for texts that differ only in case and spacing.
func Fold(s string) string { return strings.ToLower(cut.OneLine(s)) }

// Quote shows a user's text in a message: on one line, escaped and short.
func Quote(s string) string { return strconv.Quote(cut.Ellipsis(s, 80)) }

// Thousands puts a separator between the groups of three of a whole number, which may have a minus sign.
func Thousands(digits, separator string) string {
	for at := len(digits) - 3; at > 0 && digits[at-1] != '-'; at -= 3 {
		digits = digits[:at] + separator + digits[at:]
	}
	return digits
}

// Distinct returns the items without repeats, each where it first stands.
func Distinct[T comparable](items []T) []T {
	var kept []T
	seen := map[T]bool{}
	for _, item := range items {
		if !seen[item] {
			seen[item] = true
			kept = append(kept, item)
		}
	}
	return kept
}

// List tidies a list and drops its blanks and repeats.
func List(items []string) []string {
	var out []string
	seen := map[string]bool{"": true}
	for _, item := range items {
		item = Line(item)
		if key := Fold(item); !seen[key] {
			seen[key] = true
			out = append(out, item)
		}
	}
	return out
}

// Cells writes the rows of a text with bars between their cells, which shows the empty ones.
func Cells(text string) string { return strings.ReplaceAll(text, "\t", " | ") }
