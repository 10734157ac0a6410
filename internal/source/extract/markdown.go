package extract

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	goldhtml "github.com/yuin/goldmark/renderer/html"

	"github.com/foray/foray/internal/domain/page"
	"github.com/foray/foray/internal/domain/value"
	"github.com/foray/foray/internal/source/extract/line"
	"github.com/foray/foray/internal/source/extract/markup"
)

// maxMarkdownBytes is lower than MaxBytes because Markdown takes far longer to parse.
const maxMarkdownBytes = 16 << 20

// maxMarkdownCells is checked before parsing, as the parser fills out every row to the width of its header.
const maxMarkdownCells = maxTags / 2

func readMarkdown(p *page.Page, source string) error {
	if len(source) > maxMarkdownBytes {
		return fmt.Errorf("over %d MiB of Markdown: %w", maxMarkdownBytes>>20, ErrTooLarge)
	}
	source = stripMDX(readFrontMatter(p, source))
	if countCells(source) > maxMarkdownCells {
		return fmt.Errorf("over %d cells, counting empty ones: %w", maxMarkdownCells, ErrTooLarge)
	}
	// The HTML is only parsed for its text, never shown, so raw tags may pass.
	markdown := goldmark.New(
		goldmark.WithExtensions(extension.Table, extension.Strikethrough, extension.TaskList),
		goldmark.WithRendererOptions(goldhtml.WithUnsafe()),
	)
	var rendered strings.Builder
	if err := markdown.Convert([]byte(source), &rendered); err != nil {
		return fmt.Errorf("the Markdown cannot be parsed: %w", err)
	}
	if err := checkTags(rendered.String()); err != nil {
		return err
	}
	return markup.ReadContent(p, rendered.String())
}

// countCells returns the most cells that the tables of a document can have.
func countCells(source string) (cells int) {
	columns := 0
	for text := range strings.Lines(source) {
		switch {
		case strings.Trim(text, " \t\n") == "":
			columns = 0
		case strings.Trim(text, "-|:> \t\n") == "":
			// The line under a header has a run of dashes for each column.
			columns = max(columns, len(strings.FieldsFunc(text, func(r rune) bool { return r != '-' })))
		}
		cells += columns
	}
	return cells
}

var frontMatterField = regexp.MustCompile(`^([\w-]+)\s*[:=]\s*(.*)`)

// readFrontMatter takes the title and date from YAML or TOML front matter and
// returns the rest. It reads by line, as sites accept much that a parser would not.
func readFrontMatter(p *page.Page, source string) string {
	first, rest, _ := strings.Cut(source, "\n")
	fence := strings.TrimSpace(first)
	if fence != "---" && fence != "+++" {
		return source
	}
	fields := map[string]string{}
	for text := range strings.Lines(rest) {
		rest = rest[len(text):]
		text = strings.TrimRight(text, " \t\n")
		if text == fence {
			p.Title = line.Collapse(fields["title"])
			p.Published = value.Timestamp(cmp.Or(fields["date"], fields["pubdate"], fields["published"], fields["lastmod"]))
			return rest
		}
		if match := frontMatterField.FindStringSubmatch(text); match != nil {
			fields[strings.ToLower(match[1])] = strings.Trim(match[2], `"'>|`)
		} else if len(fields) == 0 && text != "" && text[0] != '#' {
			break
		}
	}
	return source
}
