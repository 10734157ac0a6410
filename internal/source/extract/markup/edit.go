package markup

import (
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// newSpan returns an inline element that holds text.
func newSpan(parent *node, text string) *node {
	span := &node{source: &html.Node{Type: html.ElementNode}, parent: parent, tag: atom.Span, classes: noClasses}
	span.first = &node{source: &html.Node{Type: html.TextNode, Data: text}, parent: span, classes: noClasses}
	span.first.size, span.first.own = scanText(text)
	span.first.holds = span.first.own
	span.sum()
	return span
}

// adopt makes children the only children of n.
func (n *node) adopt(children []*node) {
	var last *node
	for _, c := range children {
		n.link(c, last)
		last = c
	}
	n.sum()
}

// link makes c the last child of n: the one after last, or the only one if last is nil.
func (n *node) link(c, last *node) {
	c.parent = n
	c.prev = last
	c.next = nil
	if last == nil {
		n.first = c
	} else {
		last.next = c
	}
}

// wrapSiblings puts the nodes from first to last in a block, and returns it.
func wrapSiblings(first, last *node) *node {
	box := newSpan(first.parent, "")
	box.block = true
	box.own = hasBlock
	box.prev = first.prev
	box.next = last.next
	var children []*node
	for c := first; c != box.next; c = c.next {
		children = append(children, c)
	}
	box.adopt(children)
	if box.prev == nil {
		box.parent.first = box
	} else {
		box.prev.next = box
	}
	if box.next != nil {
		box.next.prev = box
	}
	return box
}
