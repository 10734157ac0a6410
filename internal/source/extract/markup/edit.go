package markup

import (
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// This file makes and moves nodes. No other sets the links between them.

// newSpan returns an inline element that holds text.
func newSpan(parent *node, text string) *node {
	content := &node{source: &html.Node{Type: html.TextNode, Data: text}, classes: noClasses}
	content.size, content.own = scanText(text)
	content.holds = content.own
	span := &node{source: &html.Node{Type: html.ElementNode}, parent: parent, tag: atom.Span, classes: noClasses}
	span.adopt(content)
	return span
}

// link makes right follow left among the children of n. A nil left makes it the first, and a nil right ends them.
func (n *node) link(left, right *node) {
	if left == nil {
		n.first = right
	} else {
		left.next = right
	}
	if right != nil {
		right.parent = n
		right.prev = left
	}
}

// adopt makes children the only children of n.
func (n *node) adopt(children ...*node) {
	var last *node
	for _, c := range children {
		n.link(last, c)
		last = c
	}
	n.link(last, nil)
	n.sum()
}

// prepend moves c from its parent to the start of n.
func (n *node) prepend(c *node) {
	c.parent.link(c.prev, c.next)
	n.adopt(append([]*node{c}, siblings(n.first, nil)...)...)
}

// append moves c from its parent to the end of n.
func (n *node) append(c *node) {
	c.parent.link(c.prev, c.next)
	n.adopt(append(siblings(n.first, nil), c)...)
}

// siblings returns the nodes from first up to end, or to the last if end is nil.
func siblings(first, end *node) (all []*node) {
	for c := first; c != end; c = c.next {
		all = append(all, c)
	}
	return all
}

// wrapSiblings puts the nodes from first to last in a block, and returns it.
func wrapSiblings(first, last *node) *node {
	parent, before, after := first.parent, first.prev, last.next
	box := newSpan(parent, "")
	box.block = true
	box.own = hasBlock
	box.adopt(siblings(first, after)...)
	parent.link(before, box)
	parent.link(box, after)
	return box
}
