package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/spf13/cobra"

	"github.com/foray/foray/internal/app/sources"
	"github.com/foray/foray/internal/domain/page"
)

func readCommand(inv *invocation) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "read URL|FILE", Short: "Print a document's text as foray would store it", Args: takes(1, 1),
		Long: "Print the text that answers are checked against, to see why one was missed. It stores nothing.",
		Example: `  foray read https://acme.example/pricing
  foray read terms.pdf --json`,
		RunE: func(cmd *cobra.Command, args []string) error {
			return readDocument(cmd.Context(), inv, args[0], asJSON)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the text, and each block with its place on the page, as JSON")
	section(cmd.Flags(), "Fetching", inv.settings.SourceFlags)
	hide(cmd, "root", "search", "search-url", "search-price", "wikipedia-url")
	return cmd
}

func readDocument(ctx context.Context, inv *invocation, target string, asJSON bool) error {
	if _, err := sources.Complete(&inv.settings.Search); err != nil {
		return bad(err)
	}
	p, err := readPage(ctx, inv, target)
	if err != nil {
		return err
	}
	if omission := p.Omission(); omission != "" {
		inv.sayf("Note: %s.", omission)
	}
	for _, sheet := range p.Unstyled {
		inv.sayf("The style sheet %s was not read, so what it hides or strikes out reads as plain text.", sheet)
	}
	switch {
	case asJSON:
		return inv.printJSON(documentJSON(p))
	case len(p.Blocks) == 0:
		inv.say("The document has no text.")
	default:
		// Extraction has removed every control character but tabs and line breaks.
		inv.printf("%s\n", p.Text())
	}
	return nil
}

func readPage(ctx context.Context, inv *invocation, target string) (*page.Page, error) {
	if scheme, _, _ := strings.Cut(strings.ToLower(target), "://"); scheme == "http" || scheme == "https" {
		p, err := sources.ReadURL(ctx, inv.settings.Search, target)
		if err != nil {
			return nil, fmt.Errorf("read the document: %w", err)
		}
		return p, nil
	}
	p, err := sources.ReadFile(target)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, badf("the file %q does not exist: correct the path, or start a web address with https://", target)
	}
	return p, bad(err)
}

// jsonDocument is a page with its stored text. Its blocks take the place of the page's terser ones.
type jsonDocument struct {
	*page.Page
	Text   string      `json:"text"`
	Blocks []jsonBlock `json:"blocks"`
}

type jsonBlock struct {
	Text    string    `json:"text"`
	Level   int       `json:"level,omitempty"`
	Page    int       `json:"page,omitempty"`
	Section []string  `json:"section,omitempty"`
	Row     *page.Row `json:"row,omitempty"`
	page.Setting
}

func documentJSON(p *page.Page) jsonDocument {
	blocks := make([]jsonBlock, len(p.Blocks))
	for i, section := range p.Sections() {
		b := p.Blocks[i]
		blocks[i] = jsonBlock{Text: b.Text, Level: b.Level, Page: b.Page, Section: section, Row: b.Row, Setting: b.Setting}
	}
	return jsonDocument{Page: p, Text: p.Text(), Blocks: blocks}
}
