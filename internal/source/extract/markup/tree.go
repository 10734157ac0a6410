package markup

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/foray/foray/internal/source/extract/style"
)

// newTree copies the elements and texts that can be seen, and styles them.
func newTree(doc *html.Node, meta *metadata) *node {
	cascade := style.NewCascade(meta.sheets, meta.classes.used)
	b := treeBuilder{classes: meta.classes, symbols: meta.symbols, cascade: cascade, nodes: &meta.nodes}
	root := b.newNode(doc, nil)
	b.addChildren(root)
	return root
}

type treeBuilder struct {
	classes *classIndex
	cascade *style.Cascade
	symbols map[string]*html.Node
	nodes   *nodeSupply
}

func (b *treeBuilder) newNode(source *html.Node, parent *node) *node {
	n := b.nodes.take()
	n.source = source
	n.parent = parent
	n.tag = source.DataAtom
	n.classes = noClasses
	return n
}

func (b *treeBuilder) addChildren(parent *node) {
	var last *node
	for source := parent.source.FirstChild; source != nil; source = source.NextSibling {
		n := b.child(source, parent, last)
		if n == nil {
			continue
		}
		parent.link(last, n)
		last = n
	}
	parent.sum()
}

// child returns the node for source, which follows last, or nil if it shows nothing.
func (b *treeBuilder) child(source *html.Node, parent, last *node) *node {
	switch {
	case source.Type == html.TextNode:
		size, kinds := scanText(source.Data)
		besideBlock := last == nil && parent.block || last != nil && last.block
		if size == 0 && besideBlock && !parent.is(hasCode) {
			return nil
		}
		n := b.newNode(source, parent)
		n.size = size
		n.own = kinds
		n.holds = kinds
		return n
	case source.Type != html.ElementNode, isUnseen(source.DataAtom) && !mayShow(source):
		return nil
	}
	n := b.newNode(source, parent)
	s := b.describe(n)
	if n.tag == atom.Svg {
		n.holds = n.own
		n.vector = source
		for c := range source.ChildNodes() {
			if c.Data == "use" && !strings.Contains(attr(source, "class"), "rotate") {
				n.vector = b.symbols[attr(c, "href")]
			}
		}
		return n
	}
	b.addChildren(n)
	// A list to choose from is kept for its prices. Without any, it may still be the control of something else.
	n.dropped = n.tag == atom.Select && (!n.mayHavePrice() || priceRange.MatchString(n.text()))
	if n.tag == atom.Option && n.mayHavePrice() {
		// The parser leaves out the tags within an option, and so joins their texts.
		n.adopt(newSpan(n, fusedPrices.ReplaceAllString(n.text(), "$1 $2")))
	}
	if n.has(hasDigit) && n.size <= maxValueBytes && s.Before+s.After != "" {
		addPriceAffixes(n, s)
	}
	return n
}

// mayShow reports whether an element that is no text of the page's can still give some.
func mayShow(source *html.Node) bool {
	if source.DataAtom != atom.Select {
		// Alpine draws a template when its switch says so.
		return source.DataAtom == atom.Svg ||
			source.DataAtom == atom.Template && periodOfTraits(periodTraits(attr(source, "x-if"))) != 0
	}
	options := 0
	for c := source.FirstChild; c != nil && options <= maxTabs; c = c.NextSibling {
		if c.Type == html.ElementNode {
			options++
		}
	}
	return options <= maxTabs
}

// addPriceAffixes adds the sign or the period that a sheet writes beside a figure.
func addPriceAffixes(n *node, s style.Style) {
	isAffix := func(text string) bool {
		return len(text) <= maxValueBytes && (strings.ContainsFunc(text, isCurrency) || perPeriod.MatchString(text))
	}
	children := siblings(n.first, nil)
	if isAffix(s.Before) {
		children = slices.Insert(children, 0, newSpan(n, s.Before))
	}
	if isAffix(s.After) {
		children = append(children, newSpan(n, s.After))
	}
	n.adopt(children...)
}

// scanText counts the bytes of a text that are not white space, and says what kinds of content it has.
func scanText(text string) (size int, kinds contents) {
	for _, r := range text {
		switch {
		case r <= ' ' || r == '\u00a0':
			continue
		case r >= '0' && r <= '9':
			kinds |= hasDigit
		case r == '$' || r > unicode.MaxASCII && isCurrency(r):
			kinds |= hasCurrency
		}
		size += utf8.RuneLen(r)
	}
	if size == 0 || size > maxPriceBytes {
		return size, kinds
	}
	if namesCurrency(text) {
		kinds |= hasCurrency
	}
	return size, kinds | periodOfOption(text, size)
}

// describe sets what an element's tag, attributes and style say about it, and returns that style.
func (b *treeBuilder) describe(n *node) style.Style {
	var inline string
	hiddenAttribute := false
	for _, a := range n.source.Attr {
		switch a.Key {
		case "class":
			n.classes = b.classes.of(a.Val)
		case "id":
			n.id = a.Val
		case "role":
			n.role = a.Val
		case "style":
			inline = a.Val
		case "hidden", "x-cloak", "x-if":
			hiddenAttribute = true
		default:
			n.traits |= traitsOfState(a)
		}
	}
	n.traits |= n.classes.traits | traitsOf(n.id)
	n.level = headingLevel(n)
	s := b.cascade.Of(n.source, n.id, n.classes.names, inline)
	b.applyStyle(n, s)
	n.hidden = (n.hidden || hiddenAttribute) && n.tag != atom.Body && n.tag != atom.Html
	n.own = kindOf(n)
	return s
}

// traitsOfState reads an attribute that says whether a feature is there.
func traitsOfState(a html.Attribute) traits {
	switch a.Key {
	case "data-included", "data-available", "data-supported":
		if a.Val == "false" {
			return namedExcluded
		}
	case "aria-disabled", "data-disabled":
		if a.Val != "false" {
			return namedGreyed
		}
	}
	return 0
}

func (b *treeBuilder) applyStyle(n *node, s style.Style) {
	classes := n.classes
	display := s.Display
	if classes.hider != "" && !b.cascade.Defines(classes.hider) {
		display = "none"
	}
	// Responsive classes are important, so they override even an inline style.
	display = cmp.Or(classes.wideDisplay, display, classes.display)
	// What is invisible until an animation starts is seen without any action.
	n.hidden = display == "none" || s.Invisible && !n.traits.any(namedAnimated)
	n.veiled = n.hidden && display != "none"
	n.revealable = n.hidden && (classes.revealable || slices.ContainsFunc(classes.names, b.cascade.Reveals))
	n.narrowOnly = display == "none" && (classes.wideDisplay != "" || s.Responsive || n.traits.any(namedMobile))

	isFlex := strings.HasSuffix(display, "flex")
	n.block = isBlockTag(n.tag) || n.level > 0 || n.tag == atom.Option
	n.boxed = display != "" && display != "inline" && display != "contents" || n.parent.across || n.parent.stacked
	n.boxed = n.boxed || n.traits.any(namedBadge) && !n.block
	n.placement = cmp.Or(s.Placement, classes.placement)
	n.columns = cmp.Or(s.Columns, classes.columns)
	n.stacked = isFlex && (s.Stacked || classes.stacked)
	n.across = isFlex && !n.stacked || n.columns > 1 || display == "table-row"
	struckByTag := n.tag == atom.S || n.tag == atom.Del || n.tag == atom.Strike
	n.struck = s.Struck || struckByTag || classes.struck || classes.traits.any(namedStruck)
	isPower := n.parent.source.Data == "msup" && n.parent.firstText() != nil
	n.raised = s.Raised || n.tag == atom.Sup || classes.raised || isPower
	n.concealed = s.Concealed || classes.concealed || s.Invisible && !n.hidden
	n.faded = s.Faded || classes.faded
	n.small = s.Small || classes.small
	n.lifted = s.Lifted || classes.lifted
	n.overlaid = s.Overlaid
	n.forReaders = s.Clipped || classes.forReaders
	n.glyph = cmp.Or(s.Before, s.After)
	n.picture = s.Picture
}

var headingTags = []atom.Atom{atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6}

func headingLevel(n *node) int8 {
	if n.role == "heading" {
		level, _ := strconv.Atoi(n.attr("aria-level"))
		return int8(max(1, min(cmp.Or(level, 2), 6)))
	}
	return int8(slices.Index(headingTags, n.tag) + 1)
}

func kindOf(n *node) (kinds contents) {
	switch n.tag {
	case atom.Main:
		kinds = hasMain
	case atom.Ul, atom.Ol:
		kinds = hasList
	case atom.Table:
		kinds = hasTable
	case atom.Td, atom.Th:
		kinds = hasCell
	case atom.Button, atom.Summary, atom.Label:
		kinds = hasControl
	case atom.Input:
		kinds = hasField
	case atom.Pre, atom.Code:
		kinds = hasCode
	}
	switch n.role {
	case "main":
		kinds |= hasMain
	case "table", "grid", "treegrid":
		kinds |= hasTable
	case "cell", "gridcell", "columnheader", "rowheader":
		kinds |= hasCell
	case "button", "tab", "switch", "radio":
		kinds |= hasControl
	}
	if n.block {
		kinds |= hasBlock
	}
	if n.level > 0 {
		kinds |= hasHeading
	}
	if n.hidden {
		kinds |= hasHidden
	}
	// All that is within code is code.
	return kinds | n.parent.own&hasCode
}
