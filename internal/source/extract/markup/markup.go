// Package markup reads HTML as a person with a wide screen sees it.
//
// The parsed page is copied into a tree of styled nodes. Passes over that tree then mark what is
// furniture, what a visitor can reveal, and what is an icon, a grid or a card. The renderer turns
// the marked tree into blocks.
package markup

import (
	"errors"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/foray/foray/internal/domain/page"
	"github.com/foray/foray/internal/source/extract/style"
)

// ErrScriptShell means that a page is empty until a browser runs its scripts.
var ErrScriptShell = errors.New("the page is empty until a browser runs its scripts")

// SheetLoader returns the style sheet at an absolute URL, after those that it imports. It may return none.
type SheetLoader func(url string) []*style.Sheet

// shellChars is the most text that a page drawn by script shows beforehand.
const shellChars = 200

// ReadPage fills in p from a whole web page, without its menus and banners. load may be nil.
func ReadPage(p *page.Page, source string, load SheetLoader) error {
	doc, err := parse(source)
	if err != nil {
		return err
	}
	meta := readMetadata(p, doc, load)
	defer meta.nodes.release()
	root := newTree(doc, meta)
	dropFurniture(root)
	gaps := render(p, root)
	if len(p.Blocks) == 0 && !meta.mountPoint {
		// A page that is all menu, such as a table of contents, is its menu.
		render(p, newTree(doc, meta))
	}
	if len(shortText(p.Blocks)) <= shellChars {
		addFallback(p, meta.noscripts)
	}
	text := shortText(p.Blocks)
	if len(text) <= shellChars && isShell(strings.ToLower(text), meta) {
		return addShellData(p, meta)
	}
	gaps.report(p, meta.scripted)
	addPriceData(p, meta, root.has(hasCurrency) && !gaps.stale && !p.Undrawn)
	return nil
}

// ReadContent fills in p from HTML that is all content, such as rendered Markdown.
func ReadContent(p *page.Page, source string) error {
	doc, err := parse(source)
	if err != nil {
		return err
	}
	render(p, newTree(doc, readMetadata(p, doc, nil)))
	return nil
}

// render adds the blocks of a tree to p. It returns what the tree has in place of prices.
func render(p *page.Page, root *node) gaps {
	root.measure()
	stale := resolveHidden(root)
	root.measure()
	found := findGaps(root)
	found.stale = stale
	markIcons(root)
	dropCopies(root)
	markGrids(root)
	joinPrices(root)
	markCards(root)
	markLines(root)
	dropCalls(root)
	r := newRenderer(p)
	r.children(root)
	r.flush()
	r.attachFootnotes()
	return found
}

// shortText returns the text of blocks, stopping once it is past shellChars.
func shortText(blocks []page.Block) string {
	var text string
	for _, b := range blocks {
		text += b.Text
		if len(text) > shellChars {
			break
		}
	}
	return text
}

// addFallback adds what a page shows without scripts, if that is more than a request to turn them on.
func addFallback(p *page.Page, noscripts []*html.Node) {
	fallback := *p
	for _, n := range noscripts {
		if n.FirstChild == nil {
			continue
		}
		// With scripting on, as in a browser, the parser leaves this content as text.
		doc, err := parse(n.FirstChild.Data)
		if err != nil {
			continue
		}
		text := sourceText(doc)
		if len(text) > 2*shellChars || !strings.Contains(strings.ToLower(text), "javascript") {
			render(&fallback, newTree(doc, readMetadata(&page.Page{}, doc, nil)))
		}
	}
	if len(shortText(fallback.Blocks[len(p.Blocks):])) > shellChars {
		*p = fallback
	}
}

func isShell(text string, meta *metadata) bool {
	if text == "" {
		return meta.scripted || meta.mountPoint || len(meta.noscripts) > 0
	}
	asksForScripts := strings.Contains(text, "javascript") && containsAny(text, "enable", "requires javascript", "turn on")
	waits := strings.HasPrefix(text, "loading") || strings.HasPrefix(text, "please wait")
	return meta.scripted && (meta.mountPoint || waits || asksForScripts)
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
