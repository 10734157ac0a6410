package markup

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html/atom"

	"github.com/foray/foray/internal/text/cut"
)

// view says how a visitor comes to see a node.
type view struct {
	// label is the text of the control, if that is known.
	label string
	// tab says that the node is one of several that are shown in turn.
	tab bool
	// period is hasMonthly or hasYearly for what a billing switch shows.
	period contents
	// inline says that the node is one of its line's variants.
	inline bool
}

// resolveHidden gives a view to what a control shows, and drops the rest of what is hidden.
// It reports whether some of the page's prices are left for a script to write.
func resolveHidden(root *node) (scripted bool) {
	controls := findControls(root)
	billing := findBillingSwitch(root)
	wide := wideText{root: root}
	root.walk(func(n *node) bool {
		if n.isText() {
			return false
		}
		if n.hidden && n.view == nil && isShownByScript(n, root) {
			unveil(n)
		}
		if n.hidden && n.view == nil && !n.narrowOnly {
			n.view = revealedBy(n, controls)
		}
		if n.narrowOnly && n.view == nil && wide.lacks(n) {
			n.view = &view{}
		}
		if n.veiled && n.view == nil && n.hidden && keepsColumn(n) {
			n.hidden = false
			n.empty()
		}
		n.dropped = n.hidden && n.view == nil
		if n.dropped {
			return false
		}
		for c := range n.elements() {
			c.hidden = c.hidden || c.concealed && isKeptFromSight(c, controls)
			c.struck = c.struck || !c.hidden && isFormerPrice(c)
		}
		if n.tag == atom.Details && !n.hasAttr("open") {
			foldDetails(n)
		}
		billing.splitByAttributes(n)
		markTabs(n, controls)
		billing.markVariants(n)
		return true
	})
	billing.markChosen(root)
	return billing.dropStalePrices()
}

// keepsColumn reports whether n may be a cell, which holds its place in the row even if it shows nothing.
func keepsColumn(n *node) bool {
	return n.is(hasCell) || n.size <= maxGridCellBytes && (n.parent.across || n.parent.traits.any(namedRow))
}

// empty leaves n a box with nothing in it.
func (n *node) empty() {
	n.blank = true
	n.adopt()
}

// isKeptFromSight tells, of elements that are concealed, one that is hidden from one that an animation brings in.
func isKeptFromSight(n *node, controls *controls) bool {
	if n.size == 0 {
		n.veiled = true
		isPicture := n.tag == atom.Img && !inCell(n) // many fade in once they have loaded
		return n.tag != atom.Input && !isPicture && n.first == nil
	}
	if other := priceBeside(n); other != nil {
		return termsOf(n) == termsOf(other) || periodOfName(n) != 0
	}
	control := controls.of(n)
	if control != nil && (control.tag != atom.A || n.traits.any(namedPanel|namedFold)) {
		return true
	}
	return !n.has(hasHeading) && n.before() != nil && !n.before().concealed && foldControl(n) != nil
}

// isShownByScript reports whether a hidden element is the page itself, which a script shows once it has loaded.
func isShownByScript(n, root *node) bool {
	// React streams content in hidden elements named S:0, S:1 and so on, then moves it into place.
	streamed := strings.HasPrefix(n.id, "S:")
	const minPageBytes = 1000
	isLarge := n.size > minPageBytes
	wrapsPage := n.size*2 > root.size && !n.narrowOnly && (n.has(hasTitle) || isLarge)
	// A web component is veiled until its script has defined it.
	inComponent := n.parent != nil && n.parent.tag == 0 && strings.Contains(n.parent.source.Data, "-")
	awaitsScript := n.veiled && (n.tag == 0 || inComponent || isLarge && n.has(hasHeading))
	return n.has(hasMain) || streamed || wrapsPage || awaitsScript || n.hasAttr("x-cloak") && !n.hasAttr("x-show")
}

// unveil shows n, and what the same style veils within it.
func unveil(n *node) {
	n.hidden = false
	if !n.veiled {
		return
	}
	n.walk(func(c *node) bool {
		c.hidden = c.hidden && (!c.veiled || !slices.ContainsFunc(c.classes.names, n.hasClass))
		return true
	})
}

// foldDetails hides all of a closed details element but its summary.
func foldDetails(details *node) {
	folded := &view{}
	for c := details.first; c != nil; c = c.next {
		if c.tag == atom.Summary {
			folded.label = controlLabel(c)
		} else if !c.hidden {
			c.hidden = true
			c.view = folded
		}
	}
}

// revealedBy returns the view of a hidden element that is no tab, or nil if a visitor has no way to see it.
func revealedBy(n *node, controls *controls) *view {
	if control := controls.of(n); control != nil {
		return &view{label: controlLabel(control)}
	}
	if control := foldControl(n); control != nil {
		return &view{label: controlLabel(control)}
	}
	inSlides := n.closest(2, func(up *node) bool { return up.traits.any(namedSlide) }) != nil
	// What only a style reveals is more often a menu or a form's message than content.
	const minProseBytes = 80
	isContent := n.hasPrice() || n.size >= minProseBytes && !n.isMostlyLinks() && !n.has(hasField)
	isTooltip := n.role == "tooltip" || n.traits.any(namedTooltip)
	isFoldedRow := n.tag == atom.Tr || n.tag == atom.Tbody || n.role == "row" || n.role == "rowgroup"
	switch {
	case n.role == "tabpanel", n.attr("hidden") == "until-found", inSlides, isTooltip:
		return &view{}
	case isContent && (n.revealable || n.veiled && n.parent.size > n.size):
		return &view{}
	case isFoldedRow && n.closest(3, func(up *node) bool { return up.is(hasTable) && up.has(hasControl) }) != nil:
		return &view{}
	}
	return nil
}

var showsMore = regexp.MustCompile(
	`(?i)^\+? ?(?:(?:show|see|view|read|load) (?:\d+ )?(?:more|all|full|details)|more\b|expand)`)

// foldControl returns the question or button beside n that unfolds it, or nil.
func foldControl(n *node) *node {
	inFold := n.closest(3, func(up *node) bool { return up.traits.any(namedFold | namedTab) }) != nil
	// The control may be beside a wrapper of n.
	outer := n
	for outer.parent.parent != nil && outer.parent.size == n.size {
		outer = outer.parent
	}
	if head := outer.before(); head != nil && !head.isText() && !head.hidden && head.size <= maxControlBytes {
		text := head.text()
		asks := strings.HasSuffix(strings.TrimRight(text, " +-–▾▼›"), "?") || strings.HasSuffix(text, "？")
		opens := func(c *node) bool {
			return c.hasAttr("aria-expanded") || c.hasAttr("onclick") || c.traits.any(namedToggle|namedFold)
		}
		isButton := head.unwrapped().tag == atom.Button || head.tag == atom.Button
		if head.attr("aria-expanded") == "false" && n.size > 0 && !n.isMostlyLinks() {
			return head
		}
		if n.has(hasBlock) && (inFold || asks || isButton || head.tag == atom.Dt || head.find(opens) != nil) {
			return head
		}
	}
	for _, beside := range []*node{outer.before(), outer.after(), outer.parent.after()} {
		if beside != nil && beside.size <= maxLabelChars && showsMore.MatchString(beside.text()) {
			return beside
		}
	}
	return nil
}

// Bounds on the text of a control, and on the label that is taken from it.
const (
	maxControlBytes = 300
	maxLabelChars   = 60
)

// controlLabel returns the visible words of a control.
func controlLabel(control *node) string {
	var words []string
	control.walk(func(c *node) bool {
		if c.isText() && c.size > 0 {
			words = append(words, c.text())
		}
		return c == control || !c.hidden
	})
	label := strings.Trim(strings.Join(words, " "), " +▾▼›")
	if label == "" {
		label = cut.OneLine(control.attr("aria-label"))
	}
	return cut.Words(label, 2*maxLabelChars)
}
