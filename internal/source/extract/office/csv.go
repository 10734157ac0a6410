package office

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/foray/foray/internal/domain/page"
	"github.com/foray/foray/internal/source/extract/footnote"
	"github.com/foray/foray/internal/source/extract/line"
	"github.com/foray/foray/internal/source/extract/table"
)

// separatorHint is Excel's way to name a file's separator.
var separatorHint = regexp.MustCompile(`^"?(?i:sep)=([,;|\t])"?[,;\t]*\n`)

// ReadSeparated fills in p from values that are separated by commas, semicolons, tabs or bars.
func ReadSeparated(p *page.Page, text string) error {
	separator := findSeparator(text)
	if hint := separatorHint.FindStringSubmatch(text); hint != nil {
		separator = rune(hint[1][0])
		text = "\n" + text[len(hint[0]):] // the lines keep their numbers
	}
	s := &sheet{budget: &cellBudget{}}
	err := s.readSeparated(text, separator)
	if bad, ok := errors.AsType[*csv.ParseError](err); ok {
		return fmt.Errorf(`line %d: a quotation mark is never closed; close it, or write a literal one as ""`, bad.StartLine)
	}
	if err != nil {
		return err
	}
	if err := s.write(p); err != nil {
		return err
	}
	footnote.Attach(p.Blocks, footnote.Hints{})
	return nil
}

func newReader(text string, separator rune) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma = separator
	reader.FieldsPerRecord = -1
	reader.TrimLeadingSpace = separator != '\t'
	return reader
}

// findSeparator returns the separator that gives the most rows one width. A
// comma loses a tie, since it is also found within prices and sentences.
func findSeparator(text string) rune {
	const sampleBytes = 64 << 10
	best, mostRows := ',', 0
	for _, separator := range "\t;|," {
		reader := newReader(text[:min(len(text), sampleBytes)], separator)
		reader.LazyQuotes = true
		records, _ := reader.ReadAll() // lazy reading does not fail
		widths := map[int]int{}
		for _, record := range records {
			widths[len(record)]++
			if len(record) > 1 && widths[len(record)] > mostRows {
				best = separator
				mostRows = widths[len(record)]
			}
		}
	}
	return best
}

func (s *sheet) readSeparated(text string, separator rune) error {
	reader := newReader(text, separator)
	for number := 1; ; number++ {
		start := reader.InputOffset()
		fields, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		raw := text[start:reader.InputOffset()]
		if err != nil {
			fields, err = looseFields(raw, separator, err)
		}
		if err != nil {
			return err
		}
		// The reader passes over blank lines, which may part two tables.
		if strings.HasPrefix(raw, "\n") {
			number++
		}
		row := sheetRow{number: number}
		for i, field := range fields {
			cell := table.Cell{Text: line.JoinLines(strings.Split(field, "\n"))}
			if err := s.budget.spend(cell.Text); err != nil {
				return err
			}
			if cell.Text != "" {
				row.cells = append(row.cells, sheetCell{cell, i + 1})
			}
		}
		if len(row.cells) > 0 {
			s.rows = append(s.rows, row)
		}
	}
}

var spaceAfterQuote = regexp.MustCompile(`" +([,;|\t]|$)`)

// looseFields reads a typed line with stray quotation marks, as in 27" monitor. Where
// they could hide a separator or a line break, it returns the strict reader's error.
func looseFields(raw string, separator rune, strict error) ([]string, error) {
	raw = strings.Trim(raw, "\n")
	reader := newReader(spaceAfterQuote.ReplaceAllString(raw, `"$1`), separator)
	reader.LazyQuotes = !errors.Is(strict, csv.ErrQuote) || strings.Count(raw, `"`)%2 == 0
	fields, err := reader.Read()
	if err != nil || strings.Contains(raw, "\n") {
		return nil, strict
	}
	return fields, nil
}
