// Package yamlfile reads the YAML files that users write: strictly, and with the line of each error.
package yamlfile

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/foray/foray/internal/config/userfile"
	"github.com/foray/foray/internal/domain/study"
	"github.com/foray/foray/internal/text/tidy"
)

// Node is a YAML node with aliases followed. Scalars are read as they were
// typed, so a subject named 1.10 or No keeps its name.
type Node struct{ *yaml.Node }

// Field is a key of a mapping, and what reads its value.
type Field struct {
	Key  string
	Read func(Node) error
}

// Key returns the field of a key.
func Key(key string, read func(Node) error) Field { return Field{key, read} }

// MaxBytes is the size of the largest file.
const MaxBytes = 4 << 20

// The bounds of a file once its aliases are expanded.
const (
	maxNodes = 10 * study.MaxRows
	maxDepth = 32
)

// ErrEmpty is wrapped by the error for a file with nothing in it.
var ErrEmpty = errors.New("the file holds no study: foray init writes one to start from")

// Parse returns the root of the one document in text that is not empty.
func Parse(text string) (Node, error) {
	// Text copied from a web page is indented with no-break spaces, which YAML would read as part of a key.
	text = strings.ReplaceAll(text, "\u00a0", " ")
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var root Node
	for {
		var doc yaml.Node
		err := decoder.Decode(&doc)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return Node{}, syntaxError(err)
		}
		n := Follow(doc.Content[0])
		if n.IsEmpty() {
			continue
		}
		if root.Node != nil {
			return Node{}, n.locate(errors.New("a second study starts here: keep one study in a file"))
		}
		root = n
	}
	if root.Node == nil {
		return Node{}, ErrEmpty
	}
	budget := maxNodes
	if !fits(root.Node, &budget, 0) {
		return Node{}, errors.New("the file is too large once its aliases (*name) are expanded: split the study")
	}
	return root, nil
}

// fits reports whether a tree, with its aliases expanded, is within a budget of
// nodes. A long scalar counts as several.
func fits(n *yaml.Node, budget *int, depth int) bool {
	n = Follow(n).Node
	*budget -= 1 + len(n.Value)/32
	if *budget < 0 || depth >= maxDepth {
		return false
	}
	for _, child := range n.Content {
		if !fits(child, budget, depth+1) {
			return false
		}
	}
	return true
}

func syntaxError(err error) error {
	const advice = "not valid YAML (%s): " +
		"indent with spaces, and put quotes around text that holds a colon, a comma or brackets"
	bad, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return fmt.Errorf(advice, tidy.Line(err.Error()))
	}
	problem := bad.Message
	if from := bad.ContextMark.Line; from > 0 && from != bad.Mark.Line {
		problem += fmt.Sprintf(", %s from line %d", bad.ContextMsg, from)
	}
	return &userfile.LineError{Line: max(1, bad.Mark.Line), Err: fmt.Errorf(advice, tidy.Line(problem))}
}

// Follow returns what an alias stands for, or any other node as it is.
func Follow(n *yaml.Node) Node {
	if n.Kind == yaml.AliasNode {
		return Node{n.Alias}
	}
	return Node{n}
}

// IsScalar reports whether the node is one value, not a list or a mapping.
func (n Node) IsScalar() bool { return n.Kind == yaml.ScalarNode }

// IsEmpty reports whether the node is null or blank, which counts as unset.
func (n Node) IsEmpty() bool {
	return n.IsScalar() && (n.Tag == "!!null" || strings.TrimSpace(n.Value) == "")
}

// locate gives an error the node's line, unless it has a closer one.
func (n Node) locate(err error) error {
	if _, located := errors.AsType[*userfile.LineError](err); err == nil || located {
		return err
	}
	return &userfile.LineError{Line: n.Line, Err: err}
}

// Pairs visits a mapping's keys in order, then those it merges with "<<".
func (n Node) Pairs(what string, visit func(key string, value Node) error) error {
	if n.IsEmpty() {
		return nil
	}
	if n.Kind != yaml.MappingNode {
		return n.locate(fmt.Errorf("%s must be written as keys and values (key: value)", what))
	}
	seen := map[string]int{}
	var merged []Node
	for pair := range slices.Chunk(n.Content, 2) {
		key, value := Follow(pair[0]), Follow(pair[1])
		if key.Tag == "!!merge" {
			merged = append(merged, value.items()...)
			continue
		}
		if first, again := seen[key.Value]; again {
			return key.locate(fmt.Errorf("the key %s is already on line %d: keep one", tidy.Quote(key.Value), first))
		}
		seen[key.Value] = key.Line
		if err := visit(key.Value, value); err != nil {
			return key.locate(err)
		}
	}
	visitUnlessSet := func(key string, value Node) error {
		if _, set := seen[key]; set {
			return nil
		}
		seen[key] = value.Line
		return visit(key, value)
	}
	for _, base := range merged {
		if err := base.Pairs(what, visitUnlessSet); err != nil {
			return err
		}
	}
	return nil
}

// Fields reads a mapping that has only the given keys. An empty value is unset.
func (n Node) Fields(what string, fields []Field) error {
	return n.Pairs(what, func(key string, value Node) error {
		i := slices.IndexFunc(fields, func(f Field) bool { return f.Key == key })
		if i < 0 {
			return unknownKey(what, key, fields)
		}
		if value.IsEmpty() {
			return nil
		}
		return fields[i].Read(value)
	})
}

func unknownKey(what, key string, fields []Field) error {
	var keys []string
	for _, f := range fields {
		keys = append(keys, f.Key)
	}
	best, edits := Nearest(key, keys)
	if strings.EqualFold(key, "url") && slices.Contains(keys, "site") {
		best, edits = "site", 0
	}
	switch {
	case edits <= 2:
		return fmt.Errorf("unknown key %s in %s: did you mean %q?", tidy.Quote(key), what, best)
	case strings.ContainsAny(key, " ?") || key != strings.ToLower(key):
		return fmt.Errorf("unknown key %s in %s: put quotes around text that holds a colon or a comma, or use one of %s",
			tidy.Quote(key), what, strings.Join(keys, ", "))
	}
	return fmt.Errorf("unknown key %s in %s: the nearest is %q, and the keys are %s",
		tidy.Quote(key), what, best, strings.Join(keys, ", "))
}

// items returns a list's entries. A lone value is a list of one.
func (n Node) items() []Node {
	if n.Kind != yaml.SequenceNode {
		return []Node{n}
	}
	var items []Node
	for _, item := range n.Content {
		if item := Follow(item); !item.IsScalar() || strings.TrimSpace(item.Value) != "" {
			items = append(items, item)
		}
	}
	return items
}
